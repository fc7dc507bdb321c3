//! The interface of ops that describe their result element by element.

use pliron::op::op_cast;
use pliron::operation::Operation;
use pliron_derive::op_interface;

use super::{Id, NestBuilder};
use crate::ensure;
use crate::ir::prelude::*;
use crate::ir::{Declared, check_shape};

/// An op with one tensor result, which it describes element by element.
#[op_interface]
pub trait Computation: Declared {
    /// The shape of the result, or the rule that the operands or attributes break.
    /// Every tensor operand has a static shape.
    fn shape(&self, ctx: &Context) -> Verdict<Vec<i64>>;

    /// The result's element at the index `at`, before it is converted to the result's type.
    fn element_at(&self, nest: &mut NestBuilder<'_>, at: &[Id]) -> Id;

    /// Checks that the result has the shape that the op describes.
    fn verify(op: &dyn Op, ctx: &Context) -> pliron::result::Result<()>
    where
        Self: Sized,
    {
        let op = op.get_operation();
        let check = || {
            let result = canonical(ctx, op.result(ctx))?;
            let shape = checked_shape(ctx, op)?;
            ensure!(result.shape == shape, "computes the shape {shape:?}, not that of {result}");
            Ok(())
        };
        Ok(op.judge(ctx, check())?)
    }
}

/// Calls `visit` with `op`, if it is a [`Computation`].
pub fn as_computation<R>(
    ctx: &Context,
    op: OpPtr,
    visit: impl FnOnce(&dyn Computation) -> R,
) -> Option<R> {
    op_cast::<dyn Computation>(&*Operation::get_op_dyn(op, ctx)).map(visit)
}

pub(super) fn canonical(ctx: &Context, value: Value) -> Verdict<TensorType> {
    let tensor: TensorType = value.expect(ctx, "a tensor")?;
    ensure!(tensor.is_static(), "needs a static shape, not {tensor}");
    ensure!(tensor.layout.is_none(), "works in the canonical domain, not on {tensor}");
    Ok(tensor)
}

fn checked_shape(ctx: &Context, op: OpPtr) -> Verdict<Vec<i64>> {
    op.operands(ctx).into_iter().try_for_each(|operand| canonical(ctx, operand).map(drop))?;
    let shape = as_computation(ctx, op, |op| op.shape(ctx)).expect("a computation")?;
    ensure!(
        shape.iter().all(|&size| size >= 0),
        "computes the shape {shape:?}, with a negative size"
    );
    check_shape(&shape)?;
    Ok(shape)
}

/// Inserts a [`Computation`] whose result has the type `element` and the shape that the op
/// describes. `build` inserts the op with the result type that it is given.
///
/// An op that breaks a rule is erased again, and the error names the rule.
pub fn infer(
    builder: &mut Builder<'_>,
    element: Element,
    build: impl FnOnce(&mut Builder<'_>, TypeHandle) -> Value,
) -> Result<Value> {
    let result = build(builder, TensorType::new(Vec::new(), element).handle(builder.ctx));
    let (ctx, op) = (&mut *builder.ctx, result.defining_op().expect("just built"));
    let shape = op.judge(ctx, checked_shape(ctx, op)).inspect_err(|_| op.erase(ctx))?;
    result.set_type(ctx, TensorType::new(shape, element).handle(ctx));
    Ok(result)
}

/// The types of the operands of a [`Computation`].
pub fn operand_types(ctx: &Context, op: impl OpExt) -> Vec<TensorType> {
    op.operands(ctx).iter().map(|operand| operand.tensor(ctx)).collect()
}

/// The shape that `shapes`, all of one rank, broadcast to.
pub fn broadcast_shape<'a>(shapes: impl IntoIterator<Item = &'a [i64]>) -> Verdict<Vec<i64>> {
    let mut shapes = shapes.into_iter();
    let mut result = shapes.next().unwrap_or_default().to_vec();
    for shape in shapes {
        let agree = result.iter().zip(shape).all(|(&a, &b)| a == b || a == 1 || b == 1);
        ensure!(agree && shape.len() == result.len(), "cannot broadcast {result:?} with {shape:?}");
        result = result.iter().zip(shape).map(|(&a, &b)| if a == 1 { b } else { a }).collect();
    }
    Ok(result)
}
