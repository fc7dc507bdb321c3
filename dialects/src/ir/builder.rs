//! Creating ops.

use pliron::basic_block::BasicBlock;
use pliron::context::Context;
use pliron::irbuild::cloning::{IrMapping, clone_operation};
use pliron::irbuild::listener::DummyListener;
use pliron::irbuild::rewriter::IRRewriter;
use pliron::location::Location;
use pliron::operation::Operation;
use pliron::r#type::TypeHandle;
use pliron::value::Value;

use super::{AttrValue, Attrs, Block, BlockExt, OpExt, OpPtr, OpSpec, ValueExt};

/// The parts of an op that does not exist yet.
pub struct Draft {
    /// Which op it is.
    pub spec: &'static OpSpec,
    /// The operands.
    pub operands: Vec<Value>,
    /// The attributes.
    pub attrs: Attrs,
    /// The types of the results.
    pub results: Vec<TypeHandle>,
    /// For each region, its block, if it has one yet.
    pub regions: Vec<Option<Block>>,
}

impl Draft {
    /// An op with nothing but empty regions.
    pub fn new(spec: &'static OpSpec) -> Self {
        let regions = vec![None; spec.regions];
        Self { spec, operands: Vec::new(), attrs: Attrs::new(), results: Vec::new(), regions }
    }

    /// Sets an attribute, unless `value` is stored as an absence.
    pub fn set(&mut self, name: &str, value: impl AttrValue) {
        self.attrs.extend(value.to_attr().map(|attr| (name.into(), attr)));
    }

    /// Creates the op, outside any block.
    pub fn create(self, ctx: &mut Context) -> OpPtr {
        let Self { spec, operands, attrs, results, regions } = self;
        let op = Operation::new(ctx, (spec.info)(), results, operands, Vec::new(), regions.len());
        op.set_attrs(ctx, attrs);
        for (position, block) in regions.into_iter().enumerate() {
            let region = op.deref(ctx).get_region(position);
            block.inspect(|block| block.insert_at_back(region, ctx));
        }
        op
    }
}

#[derive(Clone, Copy)]
enum Place {
    EndOf(Block),
    Before(OpPtr),
}

/// Inserts ops at one place, and gives each the same location.
pub struct Builder<'a> {
    /// The context that owns the IR.
    pub ctx: &'a mut Context,
    /// The location of new ops.
    pub location: Location,
    place: Place,
}

impl<'a> Builder<'a> {
    /// Appends to `block`.
    pub fn at_end(ctx: &'a mut Context, block: Block) -> Self {
        Self { ctx, location: Location::Unknown, place: Place::EndOf(block) }
    }

    /// Inserts in front of `op`, with its location.
    pub fn before(ctx: &'a mut Context, op: impl OpExt) -> Self {
        Self { location: op.location(ctx), ctx, place: Place::Before(op.op()) }
    }

    /// The block that ops go into.
    pub fn block(&self) -> Block {
        match self.place {
            Place::EndOf(block) => block,
            Place::Before(op) => op.deref(self.ctx).get_parent_block().expect("in a block"),
        }
    }

    /// Creates an op here.
    pub fn insert(&mut self, draft: Draft) -> OpPtr {
        let op = draft.create(self.ctx);
        op.deref_mut(self.ctx).set_loc(self.location.clone());
        self.place(op)
    }

    /// Copies an op here, with its operands looked up in `mapping` and its results added to it.
    pub fn copy(&mut self, op: OpPtr, mapping: &mut IrMapping) -> OpPtr {
        let copy =
            clone_operation(op, self.ctx, &mut IRRewriter::<DummyListener>::default(), mapping);
        self.place(copy)
    }

    fn place(&mut self, op: OpPtr) -> OpPtr {
        match self.place {
            Place::EndOf(block) => op.insert_at_back(block, self.ctx),
            Place::Before(next) => op.insert_before(self.ctx, next),
        }
        op
    }

    /// Gives a region of `op` its block, and returns the block's arguments and a builder for it.
    pub fn enter(
        &mut self,
        op: impl OpExt,
        region: usize,
        arguments: &[TypeHandle],
    ) -> (Builder<'_>, Vec<Value>) {
        let block = BasicBlock::new(self.ctx, None, arguments.to_vec());
        let region = op.op().deref(self.ctx).get_region(region);
        block.insert_at_back(region, self.ctx);
        let arguments = block.arguments(self.ctx);
        (Builder::at_end(self.ctx, block), arguments)
    }

    /// The types of `values`.
    pub fn types(&self, values: &[Value]) -> Vec<TypeHandle> {
        values.iter().map(|value| value.ty(self.ctx)).collect()
    }
}
