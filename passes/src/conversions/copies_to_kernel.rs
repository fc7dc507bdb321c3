//! Gives a kernel to every copy that is left.
//!
//! Those are the crossings that did not cancel, outputs that are constants or state, and the next
//! state, which overwrites the present one once nothing reads that any more.

use deeploy_dialects::arith;
use deeploy_dialects::builtin::ModuleOp;
use deeploy_dialects::ir::prelude::*;
use deeploy_dialects::ir::{named_location, node_name};
use deeploy_dialects::kernel::{LaunchOp, RelayoutOp};
use deeploy_dialects::nn::{FusedOp, YieldOp};
use deeploy_dialects::tensor::ReshapeOp;
use itertools::Itertools;
use pliron::location::Location;
use pliron::operation::Operation;

use super::nn_to_kernel::launch_all;
use crate::network;
use crate::pipeline::{Options, PASSES, Pass};
use crate::target::Target;
use crate::transforms::bind_kernels::bind_all;

#[linkme::distributed_slice(PASSES)]
static PASS: Pass = Pass {
    name: "bind-copies",
    summary: "Turns the remaining relayouts, and updates of state, into kernel launches",
    options: &[],
    run,
};

/// The tensor whose memory `value` shares.
pub(super) fn storage_of(ctx: &Context, value: Value) -> Value {
    let source = |value: &Value| Some(value.producer::<ReshapeOp>(ctx)?.source(ctx));
    std::iter::successors(Some(value), source).last().unwrap_or(value)
}

fn run(ctx: &mut Context, module: ModuleOp, _: &Options) -> Result<()> {
    let (target, function) = (Target::of(ctx, module)?, network::entry(ctx, module)?);
    let (body, states) = (function.body(ctx), function.state(ctx).len());
    let (exit, arguments) = (body.last(ctx).expect("verified"), body.arguments(ctx));
    let is_borrowed = |ctx: &Context, value: Value| {
        let storage = storage_of(ctx, value);
        storage.producer::<arith::ConstantOp>(ctx).is_some()
            || arguments[arguments.len() - states..].contains(&storage)
    };
    let results = exit.operands(ctx).len();
    let borrowed = (0..results)
        .filter(|&position| is_borrowed(ctx, exit.operands(ctx)[position]))
        .collect_vec();
    for position in borrowed.into_iter().chain(results - states..results) {
        let (value, ty) = (exit.operands(ctx)[position], exit.operands(ctx)[position].tensor(ctx));
        if ty.count() > 0 {
            let ty = ty.handle(ctx);
            let copy = RelayoutOp::build(&mut Builder::before(ctx, exit), value, ty);
            Operation::replace_operand(exit, ctx, position, copy);
        }
    }

    // Each is bound as a canonical copy, and its launch then takes over the relayout's types.
    let relayouts =
        body.ops(ctx).into_iter().filter_map(|op| op.get::<RelayoutOp>(ctx)).collect_vec();
    let copies = relayouts.iter().map(|&relayout| canonical_copy(ctx, relayout)).collect_vec();
    bind_all(ctx, &copies, &target, &[])?;
    launch_all(ctx, module, &copies)?;
    for relayout in relayouts {
        let launch: LaunchOp = relayout.input(ctx).producer(ctx).expect("a copy writes row-major");
        let entry: RelayoutOp =
            launch.inputs(ctx)[0].producer(ctx).expect("inserted with the copy");
        launch.result(ctx).set_type(ctx, relayout.result(ctx).ty(ctx));
        let (source, result) = (entry.input(ctx), launch.result(ctx));
        entry.replace(ctx, &[source]);
        relayout.replace(ctx, &[result]);
    }
    Ok(())
}

/// Puts an `nn.fused` that yields its operand in front of `relayout`.
fn canonical_copy(ctx: &mut Context, relayout: RelayoutOp) -> OpPtr {
    let (input, location) = (relayout.input(ctx), relayout.location(ctx));
    let ty = TensorType { layout: None, ..input.tensor(ctx) }.handle(ctx);
    let mut builder = Builder::before(ctx, relayout);
    builder.location = node_name(&location).map_or(location.clone(), |node| {
        named_location(format!("{node} input"), Location::Unknown)
    });
    let canonical = RelayoutOp::build(&mut builder, input, ty);
    let copy = FusedOp::build(&mut builder, &[canonical], ty);
    let op = copy.defining_op().expect("just built");
    let (mut inner, arguments) = builder.enter(op, 0, &[ty]);
    YieldOp::build(&mut inner, arguments[0]);
    Operation::replace_operand(relayout.op(), ctx, 0, copy);
    op
}
