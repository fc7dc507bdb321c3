//! Writes ops and regions.

use std::cell::RefCell;
use std::fmt;
use std::rc::Rc;

use pliron::identifier::Identifier;
use pliron::operation::Operation;
use pliron::printable::State;
use rustc_hash::FxHashMap;

use super::attributes::{write_dense, write_dict};
use super::{Format, NODE, Quoted, SEGMENTS};
use crate::ir::prelude::*;
use crate::ir::{Attrs, FunctionType, Syntax, node_name};

const SESSION: Identifier = Identifier::new("mlir_writer");

/// Which of an op's two forms is printed.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Form {
    /// Each op's own.
    #[default]
    Custom,
    /// The one that any MLIR tool reads, whether it knows the op or not.
    Generic,
}

#[derive(Clone, Copy)]
enum Name {
    Argument(usize),
    Result(usize),
    OneOf(usize, usize),
}

/// What outlives one op's printer. It travels in the printer state's auxiliary data.
#[derive(Default)]
struct Session {
    form: Form,
    names: FxHashMap<Value, Name>,
    /// The numbers of the next result and the next block argument.
    next: (usize, usize),
    depth: usize,
}

/// Writes MLIR text. `write!` works on it.
pub struct Writer<'a, 'f> {
    /// The context that owns the IR.
    pub ctx: &'a Context,
    pub(super) f: &'a mut fmt::Formatter<'f>,
    state: &'a State,
    session: Rc<RefCell<Session>>,
}

/// The text of a verified op.
pub fn to_text(ctx: &Context, op: impl OpExt, form: Form) -> String {
    let state = State::default();
    session(&state).borrow_mut().form = form;
    format!("{}\n", Operation::get_op_dyn(op.op(), ctx).print(ctx, &state))
}

/// The body of every op's `Printable`.
pub fn print_op(
    op: OpPtr,
    ctx: &Context,
    state: &State,
    f: &mut fmt::Formatter<'_>,
) -> fmt::Result {
    Writer { ctx, f, state, session: session(state) }.op(op)
}

fn session(state: &State) -> Rc<RefCell<Session>> {
    let fresh = || Box::new(Rc::<RefCell<Session>>::default()) as Box<dyn std::any::Any>;
    let mut stored = state.aux_data_mut();
    Rc::clone(stored.entry(SESSION).or_insert_with(fresh).downcast_ref().expect("stored here"))
}

impl fmt::Write for Writer<'_, '_> {
    fn write_str(&mut self, text: &str) -> fmt::Result {
        self.f.write_str(text)
    }
}

impl Writer<'_, '_> {
    fn op(&mut self, op: OpPtr) -> fmt::Result {
        let (spec, results) = (op.spec(self.ctx), op.results(self.ctx));
        self.results(&results)?;
        let Session { form, next, .. } = *self.session.borrow();
        match spec.syntax {
            Syntax::Format(text) if form == Form::Custom => {
                self.f.write_str(spec.name)?;
                Format::of(spec, text).write(self, op)?;
            }
            Syntax::Custom(_, write) if form == Form::Custom => {
                self.f.write_str(spec.name.strip_prefix("builtin.").unwrap_or(spec.name))?;
                write(self, op)?;
            }
            _ => self.generic(op)?,
        }
        if spec.isolated && results.is_empty() {
            self.session.borrow_mut().next = next;
        }
        Ok(())
    }

    fn results(&mut self, results: &[Value]) -> fmt::Result {
        let session = &mut *self.session.borrow_mut();
        let number = session.next.0;
        match results {
            [] => return Ok(()),
            [only] => {
                session.names.insert(*only, Name::Result(number));
                write!(self.f, "%{number} = ")?;
            }
            _ => {
                let names = (0..).map(|position| Name::OneOf(number, position));
                session.names.extend(results.iter().copied().zip(names));
                write!(self.f, "%{number}:{} = ", results.len())?;
            }
        }
        session.next.0 += 1;
        Ok(())
    }

    fn generic(&mut self, op: OpPtr) -> fmt::Result {
        let spec = op.spec(self.ctx);
        write!(self.f, "{}(", Quoted(spec.name))?;
        self.values(&op.operands(self.ctx))?;
        self.f.write_str(")")?;
        let (mut properties, others): (Attrs, Attrs) =
            self.attrs(op).into_iter().partition(|(name, _)| spec.attribute(name).is_some());
        if !spec.segments.is_empty() {
            properties.insert(SEGMENTS.into(), Attr::Array(spec.segments.to_vec(), Element::I32));
        }
        if !properties.is_empty() {
            self.dict(" <", &properties)?;
            self.f.write_str(">")?;
        }
        for region in 0..spec.regions {
            self.f.write_str(if region == 0 { " (" } else { ", " })?;
            match op.block(self.ctx, region) {
                Some(block) => self.block(block, true, true)?,
                None => self.f.write_str("{}")?,
            }
        }
        self.f.write_str(if spec.regions > 0 { ")" } else { "" })?;
        self.dict(" ", &others)?;
        self.f.write_str(" : ")?;
        self.functional_type(op)
    }

    /// `%name`. A block argument gets its name here when it has none yet.
    pub fn value(&mut self, value: Value) -> fmt::Result {
        let Session { names, next, .. } = &mut *self.session.borrow_mut();
        let name = names.entry(value).or_insert_with(|| {
            next.1 += 1;
            Name::Argument(next.1 - 1)
        });
        match *name {
            Name::Argument(number) => write!(self.f, "%arg{number}"),
            Name::Result(number) => write!(self.f, "%{number}"),
            Name::OneOf(number, position) => write!(self.f, "%{number}#{position}"),
        }
    }

    /// Items separated by commas.
    pub fn separated<T>(
        &mut self,
        items: impl IntoIterator<Item = T>,
        mut write: impl FnMut(&mut Self, T) -> fmt::Result,
    ) -> fmt::Result {
        items.into_iter().enumerate().try_for_each(|(position, item)| {
            self.f.write_str(if position == 0 { "" } else { ", " })?;
            write(self, item)
        })
    }

    /// `%a, %b`
    pub fn values(&mut self, values: &[Value]) -> fmt::Result {
        self.separated(values.iter().copied(), Self::value)
    }

    /// The types of values, separated by commas.
    pub fn types(&mut self, values: &[Value]) -> fmt::Result {
        self.separated(values, |it, value| write!(it.f, "{}", value.ty(it.ctx).text(it.ctx)))
    }

    /// `%name: type`
    pub fn argument(&mut self, value: Value) -> fmt::Result {
        self.value(value)?;
        self.f.write_str(": ")?;
        self.types(&[value])
    }

    /// `(operand types) -> result types`
    pub fn functional_type(&mut self, op: OpPtr) -> fmt::Result {
        let operation = op.deref(self.ctx);
        let inputs = operation.operand_types(self.ctx).collect();
        FunctionType { inputs, results: operation.result_types().collect() }.write(self.ctx, self.f)
    }

    /// `dense<...>`, without the type.
    pub fn dense(&mut self, dense: &Dense) -> fmt::Result {
        write_dense(dense, self.f)
    }

    /// `prefix{key = value}`, or nothing for an empty dictionary.
    pub fn dict(&mut self, prefix: &str, attrs: &Attrs) -> fmt::Result {
        if attrs.is_empty() {
            return Ok(());
        }
        self.f.write_str(prefix)?;
        write_dict(attrs, self.ctx, self.f)
    }

    /// An attribute.
    pub fn attr(&mut self, attr: &Attr) -> fmt::Result {
        super::write_attr(attr, self.ctx, self.f)
    }

    /// The attributes of an op, with the name of its node.
    pub fn attrs(&self, op: OpPtr) -> Attrs {
        let mut attrs = op.attrs(self.ctx);
        if let Some(name) = node_name(op.deref(self.ctx).loc()) {
            attrs.insert(NODE.into(), Attr::String(name.into()));
        }
        attrs
    }

    /// The [dictionary](Self::dict) of the attributes that the op's syntax has not `shown`.
    pub fn attr_dict(&mut self, prefix: &str, op: OpPtr, shown: &[&str]) -> fmt::Result {
        let mut attrs = self.attrs(op);
        attrs.retain(|name, _| !shown.contains(&name.as_str()));
        self.dict(prefix, &attrs)
    }

    /// A region in custom form. With `label`, the block's arguments are declared inside it.
    pub fn region(&mut self, block: Block, label: bool) -> fmt::Result {
        let ctx = self.ctx;
        let is_implied =
            |op: OpPtr| op.name(ctx).ends_with(".yield") && op.operands(ctx).is_empty();
        self.block(block, label, !block.last(ctx).is_some_and(is_implied))
    }

    fn block(&mut self, block: Block, label: bool, with_last: bool) -> fmt::Result {
        self.f.write_str("{")?;
        let (arguments, ops) = (block.arguments(self.ctx), block.ops(self.ctx));
        if label && (!arguments.is_empty() || ops.is_empty()) {
            self.new_line()?;
            self.f.write_str("^bb0(")?;
            self.separated(arguments, Self::argument)?;
            self.f.write_str("):")?;
        }
        self.session.borrow_mut().depth += 1;
        for &op in &ops[..ops.len() - usize::from(!with_last)] {
            self.new_line()?;
            Operation::get_op_dyn(op, self.ctx).fmt(self.ctx, self.state, self.f)?;
        }
        self.session.borrow_mut().depth -= 1;
        self.new_line()?;
        self.f.write_str("}")
    }

    fn new_line(&mut self) -> fmt::Result {
        write!(self.f, "\n{:width$}", "", width = 2 * self.session.borrow().depth)
    }
}
