//! The `shape` dialect: sizes that are known only at run time.

use crate::arith;
use crate::func::FuncOp;
use crate::ir::prelude::*;
use crate::ir::{DYNAMIC, Syntax};
use crate::{ensure, op};

op! {
    /// The run-time size of an axis of the network's input number `cube_shape_buffer_idx`.
    ///
    /// It has no tensor operand, so it keeps no buffer alive and may be recreated anywhere.
    ShapeOp = "shape.extent"(axis) { cube_shape_buffer_idx: i64 } -> Value;
    pure: true,
    syntax: Syntax::Format("$axis attr-dict"),
    result_type: Some(|ctx, _| Some(Element::Index.handle(ctx)));
    @verify(op, ctx) {
        let is_index = |value: Value| value.scalar(ctx) == Some(Element::Index);
        ensure!(is_index(op.axis(ctx)) && is_index(op.result(ctx)), "takes and gives an index");
        let number = op.cube_shape_buffer_idx(ctx);
        let buffer = op.buffer(ctx).ok_or(format!("names input {number}, which is not a tensor input"))?;
        check_axis(ctx, op.axis(ctx), &buffer)
    }
}

impl ShapeOp {
    /// Makes the op read another input.
    pub fn set_cube_shape_buffer_idx(self, ctx: &Context, buffer: i64) {
        self.set_attr(ctx, "cube_shape_buffer_idx", buffer);
    }

    /// The type of the input that the op reads.
    pub fn buffer(self, ctx: &Context) -> Option<TensorType> {
        let mut ancestors = std::iter::successors(self.parent(ctx), |op| op.parent(ctx));
        let inputs = ancestors.find_map(|op| op.get::<FuncOp>(ctx))?.body(ctx).arguments(ctx);
        inputs.get(usize::try_from(self.cube_shape_buffer_idx(ctx)).ok()?)?.ty(ctx).get(ctx)
    }
}

pub(crate) fn check_axis(ctx: &Context, axis: Value, tensor: &TensorType) -> Verdict {
    if let Some(axis) = arith::known::<i64>(ctx, axis) {
        ensure!((0..tensor.rank() as i64).contains(&axis), "asks for axis {axis} of {tensor}");
    }
    Ok(())
}

/// The size of `axis` of `tensor`, if both are known at compile time.
pub fn static_size(ctx: &Context, axis: Value, tensor: &TensorType) -> Option<i64> {
    let size = *tensor.shape.get(usize::try_from(arith::known::<i64>(ctx, axis)?).ok()?)?;
    (size != DYNAMIC).then_some(size)
}
