//! Verifies a tree of ops in one walk.
//!
//! pliron's own dominance check is quadratic when constants come first. Our regions have one
//! block, so a set of the values in sight is enough.

use pliron::context::Context;
use pliron::operation::Operation;
use pliron::value::Value;
use rustc_hash::FxHashSet;

use super::{BlockExt, OPS, OpExt, OpPtr, Result};

/// Checks `root` and all that it holds. An op's own verifier runs after those of its contents.
pub fn verify(ctx: &Context, root: OpPtr) -> Result<()> {
    let terminators = OPS.iter().filter_map(|spec| spec.terminator).collect();
    Verifier { ctx, terminators }.op(root, &mut root.operands(ctx).into_iter().collect())
}

struct Verifier<'a> {
    ctx: &'a Context,
    terminators: FxHashSet<&'static str>,
}

impl Verifier<'_> {
    fn op(&self, op: OpPtr, visible: &mut FxHashSet<Value>) -> Result<()> {
        let ctx = self.ctx;
        if let Some(position) = op.deref(ctx).operands().position(|value| !visible.contains(&value))
        {
            return Err(op.error(ctx, format!("uses operand {position} out of its scope")));
        }
        if op.deref(ctx).num_regions() > 0 {
            let mut fresh = FxHashSet::default();
            self.regions(op, if op.spec(ctx).isolated { &mut fresh } else { visible })?;
        }
        let typed = Operation::get_op_dyn(op, ctx);
        typed.verify_interfaces(ctx)?;
        Ok(typed.verify(ctx)?)
    }

    fn regions(&self, op: OpPtr, visible: &mut FxHashSet<Value>) -> Result<()> {
        let ctx = self.ctx;
        if op.block(ctx, 0).is_none() {
            return Err(op.error(ctx, "needs a body"));
        }
        let terminator = op.spec(ctx).terminator;
        for block in op.blocks(ctx) {
            let mut defined = block.arguments(ctx);
            visible.extend(&defined);
            let last = block.last(ctx);
            if let Some(name) =
                terminator.filter(|&name| last.is_none_or(|op| op.name(ctx) != name))
            {
                return Err(op.error(ctx, format!("needs its region to end in '{name}'")));
            }
            for inner in block.ops(ctx) {
                let may_end = terminator.is_some() && Some(inner) == last;
                if !may_end && self.terminators.contains(inner.name(ctx)) {
                    return Err(inner.error(ctx, "must end a region of its own dialect"));
                }
                self.op(inner, visible)?;
                visible.extend(inner.deref(ctx).results());
                defined.extend(inner.deref(ctx).results());
            }
            for value in defined {
                visible.remove(&value);
            }
        }
        Ok(())
    }
}
