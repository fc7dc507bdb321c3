//! Two ops of other dialects that converters leave among TOSA's. Neither changes a bit.

use crate::ir::prelude::*;
use crate::ir::{DYNAMIC, Storage, Syntax};
use crate::{ensure, op};

op! {
    /// Gives a TOSA tensor another type whose elements are as wide, such as a quantised one.
    ConversionCastOp = "builtin.unrealized_conversion_cast"(input) {} -> Value;
    pure: true,
    syntax: Syntax::Format("$input : type($input) to type(results) attr-dict");
    @verify(op, ctx) { check_view(ctx, op.op()) }
}

op! {
    /// Says more or less about the sizes of a TOSA tensor.
    TensorCastOp = "tensor.cast"(input) {} -> Value;
    pure: true,
    syntax: Syntax::Format("$input attr-dict : type($input) to type(results)");
    @verify(op, ctx) { check_view(ctx, op.op()) }
}

fn check_view(ctx: &Context, op: OpPtr) -> Verdict {
    let [from, to] = [op.operands(ctx)[0], op.result(ctx)].map(|value| value.ty(ctx));
    let bits = |it: Storage| (it.bits(), it.element().is_float());
    let agrees = |(&a, &b): (&i64, &i64)| a == b || a == DYNAMIC || b == DYNAMIC;
    let both = Storage::of_tensor(ctx, from).zip(Storage::of_tensor(ctx, to));
    let keeps_bits = both.is_some_and(|((old_shape, old), (shape, new))| {
        (bits(old), old_shape.len()) == (bits(new), shape.len())
            && old_shape.iter().zip(&shape).all(agrees)
    });
    ensure!(keeps_bits, "cannot view {} as {}", from.text(ctx), to.text(ctx));
    Ok(())
}
