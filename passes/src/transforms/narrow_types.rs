//! Gives each integer tensor the narrowest type that holds its values.
//!
//! Ranges flow forward through each op's loop nest. `nn` ops compute exactly whatever their
//! operands' types, so narrowing changes no value. The network's inputs and outputs keep theirs.

use deeploy_dialects::arith::{self, ConstantOp};
use deeploy_dialects::func::FuncOp;
use deeploy_dialects::ir::prelude::*;
use deeploy_dialects::nn::{ConvOp, FusedOp, LoopNest, MatmulOp, PoolOp, Range, RescaleOp};
use deeploy_dialects::tensor::ReshapeOp;
use rustc_hash::FxHashMap;

use crate::pipeline::{PASSES, Pass};

#[linkme::distributed_slice(PASSES)]
static PASS: Pass = Pass {
    name: "narrow-types",
    summary: "Gives each integer tensor the narrowest type that holds its range",
    options: &[],
    run: |ctx, module, _| {
        module.members::<FuncOp>(ctx).into_iter().for_each(|function| narrow(ctx, function));
        Ok(())
    },
};

fn narrow(ctx: &Context, function: FuncOp) {
    let mut ranges = FxHashMap::default();
    for op in function.body(ctx).ops(ctx) {
        let Some(range) = range_of(ctx, op, &ranges) else { continue };
        let result = op.result(ctx);
        ranges.insert(result, range);
        let stated = op
            .get::<RescaleOp>(ctx)
            .map(|rescale| Range::spanning([rescale.min(ctx), rescale.max(ctx)]));
        let Range { min, max } = stated.unwrap_or(range);
        let element = Element::narrowest(min, max);
        if element.bytes() >= result.tensor(ctx).element.bytes()
            || !(mixes_types(ctx, op) || op.is::<ConstantOp>(ctx))
        {
            continue;
        }
        let Some(views) = views_if_free(ctx, result) else { continue };
        if let Some(values) = arith::known::<Dense>(ctx, result) {
            op.set_attr(ctx, "value", values.converted(element));
        }
        for view in views {
            view.set_type(ctx, TensorType { element, ..view.tensor(ctx) }.handle(ctx));
        }
    }
}

fn range_of(ctx: &Context, op: OpPtr, ranges: &FxHashMap<Value, Range>) -> Option<Range> {
    if op.is::<ConstantOp>(ctx) {
        return Range::of_values(&op.attr(ctx, "value")?);
    }
    // A kernel sees only the types of its activations, and must still find that no sum can wrap.
    let is_product = op.is::<ConvOp>(ctx) || op.is::<MatmulOp>(ctx);
    let nest = LoopNest::with_ranges(ctx, op, &|value| {
        ranges.get(&value).copied().filter(|_| !is_product)
    })?;
    nest.range(nest.result)
}

/// Whether the op's meaning is the same whatever types hold its values.
fn mixes_types(ctx: &Context, op: OpPtr) -> bool {
    op.spec(ctx).dialect() == "nn" && !op.is::<FusedOp>(ctx)
}

/// `value` and its reshapes, if no user depends on their element type.
fn views_if_free(ctx: &Context, value: Value) -> Option<Vec<Value>> {
    let (mut views, mut next) = (vec![value], 0);
    while let Some(&view) = views.get(next) {
        next += 1;
        for user in view.users(ctx) {
            // A window that lies wholly in the padding gives the least or greatest of the type.
            let pads = |pool: PoolOp| pool.window(ctx).pads();
            match user.get::<ReshapeOp>(ctx) {
                Some(reshape) if reshape.sizes(ctx) != view => views.push(reshape.result(ctx)),
                _ if mixes_types(ctx, user) && !user.get(ctx).is_some_and(pads) => {}
                _ => return None,
            }
        }
    }
    Some(views)
}
