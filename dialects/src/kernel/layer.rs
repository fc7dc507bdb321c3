//! Kernels on whole tensors.

use crate::builtin::SymbolDefinition;
use crate::ir::prelude::*;
use crate::ir::{Attrs, Symbol, Syntax};
use crate::{ensure, nn, op};

op! {
    /// A layer of the network, bound to a kernel. The body is its meaning, in canonical ops.
    ///
    /// `binding` names the kernel and holds what was fixed when it was chosen, and why the
    /// other candidates were discarded.
    LayerOp = "kernel.layer"() { sym_name: SymbolDefinition, binding: Attrs } -> Nothing;
    regions: 1,
    isolated: true,
    terminator: Some(nn::YieldOp::NAME),
    syntax: Syntax::Format("$sym_name attr-list region");
    @verify(op, ctx) { nn::check_body(ctx, op.body(ctx)).map(drop) }
}

fn static_tensor(ctx: &Context, value: Value) -> Verdict<TensorType> {
    let tensor: TensorType = value.expect(ctx, "a tensor")?;
    ensure!(tensor.is_static(), "needs a static shape, not {tensor}");
    Ok(tensor)
}

op! {
    /// Runs a layer. The operands are in its kernel's layouts, with any packed constants last.
    /// The result may have any layout.
    LaunchOp = "kernel.launch"(; inputs) { layer: Symbol } -> Value;
    pure: true,
    syntax: Syntax::Format("$layer($inputs) attr-dict : functional-type");
    @verify(op, ctx) {
        let mut values = op.inputs(ctx).into_iter().chain([op.result(ctx)]);
        values.try_for_each(|value| static_tensor(ctx, value).map(drop))
    }
}

op! {
    /// The same values in another layout.
    RelayoutOp = "kernel.relayout"(input) {} -> Value;
    pure: true,
    syntax: Syntax::Format("$input attr-dict : type($input) to type(results)");
    @verify(op, ctx) {
        let (from, to) = (static_tensor(ctx, op.input(ctx))?, static_tensor(ctx, op.result(ctx))?);
        ensure!((&from.shape, from.element) == (&to.shape, to.element), "cannot turn {from} into {to}");
        Ok(())
    }
}
