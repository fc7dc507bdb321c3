//! The `builtin` dialect: the module.

use pliron::basic_block::BasicBlock;
use rustc_hash::FxHashMap;

use crate::ir::Syntax;
use crate::ir::prelude::*;
use crate::text::SymbolName;
use crate::{ensure, op};

op! {
    /// The root of the IR: a list of functions and globals, whose names differ.
    ModuleOp = "builtin.module"() { sym_name: Option<SymbolDefinition> } -> Nothing;
    regions: 1,
    isolated: true,
    syntax: Syntax::Custom(
        |reader, draft| {
            if reader.peek() == Some('@') {
                draft.set("sym_name", reader.symbol()?);
            }
            if reader.eat("attributes") {
                reader.optional_dict(&mut draft.attrs)?;
            }
            draft.regions[0] = reader.region(draft.spec, Vec::new())?;
            Ok(())
        },
        |writer, op| {
            use std::fmt::Write;
            if let Some(name) = op.attr::<String>(writer.ctx, "sym_name") {
                write!(writer, " {}", SymbolName(&name))?;
            }
            writer.attr_dict(" attributes ", op, &["sym_name"])?;
            writer.write_str(" ")?;
            writer.region(op.body(writer.ctx), false)
        },
    );
    @verify(op, ctx) {
        ensure!(op.body(ctx).arguments(ctx).is_empty(), "takes no block arguments");
        let mut names = rustc_hash::FxHashSet::default();
        for name in op.body(ctx).ops(ctx).iter().filter_map(|op| op.attr::<String>(ctx, "sym_name")) {
            ensure!(names.insert(name.clone()), "defines {} twice", SymbolName(&name));
        }
        Ok(())
    }
}

impl ModuleOp {
    /// A module with nothing in it.
    pub fn empty(ctx: &mut Context) -> Self {
        let mut draft = Self::draft();
        draft.regions[0] = Some(BasicBlock::new(ctx, None, Vec::new()));
        Self::from_operation(draft.create(ctx))
    }

    /// The ops that define a symbol, by its name.
    pub fn symbols(self, ctx: &Context) -> FxHashMap<String, OpPtr> {
        let ops = self.body(ctx).ops(ctx).into_iter();
        ops.filter_map(|op| Some((op.attr(ctx, "sym_name")?, op))).collect()
    }

    /// The ops of type `T` at the top level.
    pub fn members<T: Op>(self, ctx: &Context) -> Vec<T> {
        self.body(ctx).ops(ctx).into_iter().filter_map(|op| op.get(ctx)).collect()
    }
}

/// The name that an op defines: a string attribute, written `@name` in a custom form.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct SymbolDefinition(pub String);

impl AttrValue for SymbolDefinition {
    fn to_attr(&self) -> Option<Attr> {
        self.0.to_attr()
    }

    fn from_attr(attr: Option<&Attr>) -> Option<Self> {
        String::from_attr(attr).map(Self)
    }

    fn expected() -> String {
        String::expected()
    }

    fn read_bare(reader: &mut crate::text::Reader<'_, '_>) -> Result<Attr> {
        reader.symbol().map(Attr::String)
    }

    fn write_bare(attr: &Attr, _: &Context, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{}", SymbolName(&String::from_attr(Some(attr)).ok_or(std::fmt::Error)?))
    }
}
