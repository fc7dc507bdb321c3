//! Reads ops, regions and whole files.

use std::cell::RefCell;
use std::rc::Rc;

use itertools::Itertools;
use pliron::basic_block::BasicBlock;
use pliron::combine::easy;
use pliron::identifier::Identifier;
use pliron::location::{Location, Source};
use pliron::op::OpObj;
use pliron::operation::Operation;
use pliron::parsable::{
    IntoParseResult, ParseResult, State, StateStream, state_stream_from_iterator,
};
use rustc_hash::FxHashMap;

use super::resources::{self, Resources};
use super::{Format, NODE, SEGMENTS};
use crate::builtin::ModuleOp;
use crate::ensure;
use crate::ir::prelude::*;
use crate::ir::{Attrs, Draft, FunctionType, OpSpec, Syntax, all_ops, find_op, named_location};

/// How deep regions, attributes and types may nest.
pub const MAX_NESTING: usize = 100;

/// How many uses of aliases one alias may expand to. Each level could double their number.
const MAX_ALIAS_USES: usize = 1000;

const SESSION: Identifier = Identifier::new("mlir_reader");

/// What outlives one op's parser. It travels in the stream's auxiliary data.
#[derive(Default)]
struct Session {
    /// For each open region, the values by name, and whether outer names are hidden.
    scopes: Vec<(FxHashMap<String, Vec<Value>>, bool)>,
    /// The dialect of each open region, whose ops may leave out its name.
    dialects: Vec<&'static str>,
    aliases: FxHashMap<String, (Attr, Expansion)>,
    /// That of the text since the start of the latest alias's definition.
    expansion: Expansion,
    /// MLIR prints the aliases of locations last, so names are resolved at the end.
    location_aliases: FxHashMap<String, NodeName>,
    resources: Resources,
    located: Vec<(OpPtr, NodeName)>,
    depth: usize,
}

/// The extent of some text, were its aliases written out.
#[derive(Clone, Copy, Default)]
struct Expansion {
    depth: usize,
    alias_uses: usize,
}

/// What we keep of a location.
#[derive(Clone)]
enum NodeName {
    Name(String),
    Alias(String),
    None,
}

/// A block argument that an op's custom form declares before its region.
pub struct Argument {
    /// The name after `%`.
    pub name: String,
    /// The type.
    pub ty: TypeHandle,
}

/// A cursor in MLIR text.
pub struct Reader<'s, 'a> {
    pub(super) stream: &'s mut StateStream<'a>,
    session: Rc<RefCell<Session>>,
}

/// Reads a file. Ops at its top level are put in a module, unless they are one.
/// The result is not verified.
pub fn read_module(ctx: &mut Context, text: &str) -> Result<ModuleOp> {
    // Resources are used before they are given, so they are read first, on their own lines.
    let (text, section) = resources::split(text);
    let lines = if section.is_empty() { 0 } else { text.matches('\n').count() };
    let section = std::iter::repeat_n('\n', lines).chain(section.chars());
    let resources = {
        let mut stream = state_stream_from_iterator(section, State::new(ctx, Source::InMemory));
        Reader::new(&mut stream).resource_section()?
    };
    let mut stream = state_stream_from_iterator(text.chars(), State::new(ctx, Source::InMemory));
    let mut reader = Reader::new(&mut stream);
    reader.session.borrow_mut().resources = resources;
    reader.file()
}

/// The body of every op's `Parsable`: reads what follows the op's name.
pub fn parse_custom<'a>(
    stream: &mut StateStream<'a>,
    spec: &'static OpSpec,
) -> ParseResult<'a, OpObj> {
    Reader::parse(stream, |reader| {
        let mut draft = Draft::new(spec);
        reader.session.borrow_mut().dialects.push(spec.dialect());
        match spec.syntax {
            Syntax::Format(text) => Format::of(spec, text).read(reader, &mut draft)?,
            Syntax::Custom(read, _) => read(reader, &mut draft)?,
            Syntax::Generic => {
                return Err(format!("'{}' has only the generic form", spec.name).into());
            }
        }
        reader.session.borrow_mut().dialects.pop();
        if let Some(result_type) = spec.result_type {
            let ty = result_type(reader.ctx(), &draft);
            draft.results =
                vec![ty.ok_or(format!("cannot tell the type of this '{}'", spec.name))?];
        }
        let op = reader.create(draft);
        Ok(Operation::get_op_dyn(op, reader.ctx()))
    })
}

impl<'s, 'a> Reader<'s, 'a> {
    fn new(stream: &'s mut StateStream<'a>) -> Self {
        let fresh = || Box::new(Rc::<RefCell<Session>>::default()) as Box<dyn std::any::Any>;
        let stored = stream.state.aux_data.entry(SESSION).or_insert_with(fresh);
        let session = Rc::clone(stored.downcast_ref().expect("stored just above"));
        Self { stream, session }
    }

    /// Runs `read` as a pliron parser.
    pub fn parse<T>(
        stream: &'s mut StateStream<'a>,
        read: impl FnOnce(&mut Self) -> Result<T>,
    ) -> ParseResult<'a, T> {
        read(&mut Self::new(stream)).map_err(pliron::result::Error::from).into_parse_result()
    }

    /// The context that the IR is read into.
    pub fn ctx(&mut self) -> &mut Context {
        self.stream.state.ctx
    }

    pub(super) fn nested<T>(&mut self, read: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        self.reach(1)?;
        self.session.borrow_mut().depth += 1;
        let result = read(self);
        self.session.borrow_mut().depth -= 1;
        result
    }

    /// Checks that the text may nest `levels` deeper than here.
    fn reach(&mut self, levels: usize) -> Result<()> {
        let depth = self.session.borrow().depth + levels;
        if depth > MAX_NESTING {
            return Err(self.error(format!("nesting is past the limit of {MAX_NESTING} levels")));
        }
        let expansion = &mut self.session.borrow_mut().expansion;
        expansion.depth = expansion.depth.max(depth);
        Ok(())
    }

    pub(super) fn alias(&mut self, name: &str) -> Result<Attr> {
        let alias = self.session.borrow().aliases.get(name).cloned();
        let (value, expansion) = alias.ok_or_else(|| format!("the alias {name} is not defined"))?;
        self.session.borrow_mut().expansion.alias_uses += 1 + expansion.alias_uses;
        self.reach(expansion.depth).map(|()| value)
    }

    pub(super) fn resource(&self, name: &str) -> Result<Vec<u8>> {
        self.session.borrow().resources.get(name).cloned().ok_or_else(|| {
            Error::new(format!("the file does not hold the resource {name}"))
                .remedy("print it again without eliding large constants or resources")
        })
    }

    fn file(&mut self) -> Result<ModuleOp> {
        self.session.borrow_mut().scopes.push(Default::default());
        let mut ops = Vec::new();
        while let Some(next) = self.peek() {
            match next {
                '#' => self.alias_definition("#")?,
                '!' => self.alias_definition("!")?,
                _ => ops.push(self.op()?),
            }
        }
        self.name_located_ops();
        let ctx = self.ctx();
        if let Some(module) = ops.iter().exactly_one().ok().and_then(|op| op.get(ctx)) {
            return Ok(module);
        }
        let module = ModuleOp::empty(ctx);
        ops.iter().for_each(|op| op.insert_at_back(module.body(ctx), ctx));
        Ok(module)
    }

    fn alias_definition(&mut self, sigil: &str) -> Result<()> {
        let start = self.location();
        let name = format!("{sigil}{}", self.suffix(sigil)?);
        self.expect("=")?;
        if let Some(location) = self.optional_location()? {
            self.session.borrow_mut().location_aliases.insert(name, location);
        } else {
            self.session.borrow_mut().expansion = Expansion::default();
            let value = if sigil == "!" { Attr::Type(self.ty()?) } else { self.attr()? };
            let Session { aliases, expansion, .. } = &mut *self.session.borrow_mut();
            if expansion.alias_uses > MAX_ALIAS_USES {
                let reason =
                    format!("{name} is past the limit of {MAX_ALIAS_USES} uses of aliases");
                return Err(Error::new(reason).at(&start));
            }
            aliases.insert(name, (value, *expansion));
        }
        Ok(())
    }

    fn name_located_ops(&mut self) {
        let Session { located, location_aliases, .. } = self.session.take();
        for (op, location) in located {
            let follow = |location: &&NodeName| match location {
                NodeName::Alias(alias) => location_aliases.get(alias),
                _ => None,
            };
            let last = std::iter::successors(Some(&location), follow).take(MAX_NESTING).last();
            if let Some(NodeName::Name(name)) = last {
                let source = op.location(self.ctx());
                op.deref_mut(self.ctx()).set_loc(named_location(name, source));
            }
        }
    }

    /// Skips `loc(...)` if it comes next.
    pub fn skip_location(&mut self) -> Result<()> {
        self.optional_location().map(drop)
    }

    fn optional_location(&mut self) -> Result<Option<NodeName>> {
        if !self.eat("loc") {
            return Ok(None);
        }
        Ok(self.list("(", ")", Self::location_body)?.pop())
    }

    fn location_body(&mut self) -> Result<NodeName> {
        let first = |parts: Vec<NodeName>| {
            parts.into_iter().find(|part| !matches!(part, NodeName::None)).unwrap_or(NodeName::None)
        };
        if self.peek() == Some('#') {
            Ok(NodeName::Alias(format!("#{}", self.suffix("#")?)))
        } else if self.eat("unknown") {
            Ok(NodeName::None)
        } else if self.eat("fused") {
            if self.peek() == Some('<') {
                self.angled()?;
            }
            self.list("[", "]", Self::location_body).map(first)
        } else if self.eat("callsite") {
            let calls = self.list("(", ")", |reader| {
                let callee = reader.location_body()?;
                reader.expect("at")?;
                reader.location_body().map(|_| callee)
            });
            calls.map(first)
        } else {
            let name = self.string()?;
            if self.peek() == Some(':') {
                self.take_while(|c| c.is_ascii_digit() || " :to".contains(c));
                return Ok(NodeName::None);
            }
            if self.peek() == Some('(') {
                self.list("(", ")", Self::location_body)?;
            }
            Ok(NodeName::Name(name))
        }
    }

    fn op(&mut self) -> Result<OpPtr> {
        let location = self.location();
        self.unplaced_op(&location).map_err(|error| error.at(&location))
    }

    fn unplaced_op(&mut self, location: &Location) -> Result<OpPtr> {
        let mut names = Vec::new();
        if self.peek() == Some('%') {
            names = self.separated(|reader| {
                Ok((reader.value_name()?, if reader.eat(":") { reader.integer()? } else { 1 }))
            })?;
            self.expect("=")?;
        }
        let op = if self.peek() == Some('"') { self.generic_op()? } else { self.custom_op()? };
        op.deref_mut(self.ctx()).set_loc(location.clone());

        let mut node = self.optional_location()?;
        if let Some(name) = op.attr::<String>(self.ctx(), NODE) {
            op.set_attr(self.ctx(), NODE, None::<String>);
            node = Some(NodeName::Name(name));
        }
        self.session.borrow_mut().located.extend(node.map(|node| (op, node)));

        let results = op.results(self.ctx());
        let named = names.iter().map(|&(_, count)| i128::from(count.max(1))).sum::<i128>();
        ensure!(
            names.is_empty() || named == results.len() as i128,
            "{named} results are named, but the op has {}",
            results.len()
        );
        let mut results = results.into_iter();
        for (name, count) in names {
            self.define(name, results.by_ref().take(count.max(1) as usize).collect())?;
        }
        Ok(op)
    }

    fn find_op(&self, name: &str) -> Result<&'static OpSpec> {
        let enclosing = self.session.borrow().dialects.last().copied();
        let mut implied = enclosing.into_iter().chain(["builtin", "func", "emitc"]);
        let spec =
            find_op(name).or_else(|| implied.find_map(|it| find_op(&format!("{it}.{name}"))));
        spec.ok_or_else(|| {
            let dialect = name.split('.').next().unwrap_or_default();
            let ops = all_ops();
            let siblings =
                ops.iter().filter(|op| op.dialect() == dialect).map(|op| op.name).join(", ");
            Error::new(format!("unknown op '{name}'")).remedy(if siblings.is_empty() {
                let dialects = ops.iter().map(|op| op.dialect()).dedup().join(", ");
                format!("convert it to one of these dialects: {dialects}")
            } else {
                format!("use one of {siblings}")
            })
        })
    }

    fn custom_op(&mut self) -> Result<OpPtr> {
        let name = self.word().map_err(|_| self.unexpected("an op"))?;
        let spec = self.find_op(&name)?;
        (spec.parse)(self.stream).map(|(op, _)| op.get_operation()).map_err(|errors| {
            let ours = errors.into_inner().error.errors.into_iter().find_map(|error| match error {
                easy::Error::Other(error) => error.downcast::<Error>().ok(),
                _ => None,
            });
            *ours.expect("`parse_custom` fails only with our errors")
        })
    }

    fn generic_op(&mut self) -> Result<OpPtr> {
        let name = self.string()?;
        let mut draft = Draft::new(self.find_op(&name)?);
        draft.operands = self.list("(", ")", Self::operand)?;
        if self.eat("<") {
            self.optional_dict(&mut draft.attrs)?;
            self.expect(">")?;
        }
        draft.regions.clear();
        if self.peek() == Some('(') {
            draft.regions =
                self.list("(", ")", |reader| reader.optional_block(draft.spec, Vec::new()))?;
        }
        self.optional_dict(&mut draft.attrs)?;
        self.expect(":")?;
        self.functional_type(&mut draft)?;
        Ok(self.create(draft))
    }

    fn create(&mut self, mut draft: Draft) -> OpPtr {
        draft.attrs.remove(SEGMENTS);
        // Upstream spells out default flags, such as `#arith.fastmath<none>`, in the generic form.
        draft.attrs.retain(|_, attr| !matches!(attr, Attr::Dialect(_, flags) if flags == "none"));
        draft.create(self.ctx())
    }

    /// `(operand types) -> result types`, checked against the draft's operands.
    pub fn functional_type(&mut self, draft: &mut Draft) -> Result<()> {
        let location = self.location();
        let FunctionType { inputs, results } = FunctionType::read(self)?;
        draft.results = results;
        self.check_types(&draft.operands, &inputs).map_err(|error| error.at(&location))
    }

    /// Refuses written types that are not those of `values`.
    pub fn check_types(&mut self, values: &[Value], types: &[TypeHandle]) -> Result<()> {
        let ctx = &*self.ctx();
        ensure!(values.len() == types.len(), "{} types for {} operands", types.len(), values.len());
        for (value, &written) in values.iter().zip(types) {
            let actual = value.ty(ctx);
            ensure!(
                actual == written,
                "an operand of type {} is used as {}",
                actual.text(ctx),
                written.text(ctx)
            );
        }
        Ok(())
    }

    /// `%name`, where it is being declared.
    pub fn value_name(&mut self) -> Result<String> {
        self.suffix("%")
    }

    /// `%name` or `%name#1`, where it is used.
    pub fn operand(&mut self) -> Result<Value> {
        let location = self.location();
        let name = self.value_name()?;
        let position = if self.take_if(|c| c == '#').is_some() { self.integer()? } else { 0 };
        let value = self.lookup(&name, |values| values.get(position as usize).copied());
        value.ok_or_else(|| Error::new(format!("%{name} is not defined here")).at(&location))
    }

    fn lookup<T>(&self, name: &str, pick: impl FnOnce(&[Value]) -> Option<T>) -> Option<T> {
        let session = self.session.borrow();
        let mut in_sight =
            session.scopes.iter().rev().take_while_inclusive(|(_, isolated)| !isolated);
        pick(in_sight.find_map(|(values, _)| values.get(name))?)
    }

    fn define(&mut self, name: String, values: Vec<Value>) -> Result<()> {
        ensure!(self.lookup(&name, |_| Some(())).is_none(), "%{name} is defined twice");
        let mut session = self.session.borrow_mut();
        session
            .scopes
            .last_mut()
            .ok_or("values are defined only in a file")?
            .0
            .insert(name, values);
        Ok(())
    }

    /// `%name: type {attributes}`, with the attributes added to `attrs`.
    pub fn argument(&mut self, attrs: &mut Attrs) -> Result<Argument> {
        let name = self.value_name()?;
        self.expect(":")?;
        let ty = self.ty()?;
        self.optional_dict(attrs)?;
        self.skip_location()?;
        Ok(Argument { name, ty })
    }

    /// A region of `owner` in custom form. It gets the terminator that the text may leave out.
    pub fn region(&mut self, owner: &OpSpec, arguments: Vec<Argument>) -> Result<Option<Block>> {
        let block = self.optional_block(owner, arguments)?;
        let ctx = self.ctx();
        let block = block.unwrap_or_else(|| BasicBlock::new(ctx, None, Vec::new()));
        if let Some(name) = owner.terminator.filter(|name| name.ends_with(".yield"))
            && block.last(ctx).is_none_or(|last| last.name(ctx) != name)
        {
            Builder::at_end(ctx, block).insert(Draft::new(find_op(name).expect("declared")));
        }
        Ok(Some(block))
    }

    fn optional_block(
        &mut self,
        owner: &OpSpec,
        mut arguments: Vec<Argument>,
    ) -> Result<Option<Block>> {
        self.expect("{")?;
        if arguments.is_empty() {
            if self.eat("}") {
                return Ok(None);
            }
            if self.peek() == Some('^') {
                self.suffix("^")?;
                if self.peek() == Some('(') {
                    arguments = self.list("(", ")", |reader| reader.argument(&mut Attrs::new()))?;
                }
                self.expect(":")?;
            }
        }
        let block = BasicBlock::new(self.ctx(), None, arguments.iter().map(|it| it.ty).collect());
        self.session.borrow_mut().scopes.push((FxHashMap::default(), owner.isolated));
        for (argument, value) in arguments.into_iter().zip(block.arguments(self.ctx())) {
            self.define(argument.name, vec![value])?;
        }
        while !self.eat("}") {
            if self.peek() == Some('^') {
                let error = self.error("a region has one block at most");
                return Err(error.remedy("write control flow with the scf dialect"));
            }
            self.nested(Self::op)?.insert_at_back(block, self.ctx());
        }
        self.session.borrow_mut().scopes.pop();
        Ok(Some(block))
    }
}
