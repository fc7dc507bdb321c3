//! Chooses each layer's kernel from the table of candidates.

use deeploy_dialects::builtin::ModuleOp;
use deeploy_dialects::ir::prelude::*;
use deeploy_dialects::nn::{FusedOp, as_computation};
use deeploy_dialects::tensor::ReshapeOp;
use deeploy_dialects::{arith, ensure, func};
use itertools::Itertools;

use super::{erase_dead_ops, fuse};
use crate::kernels::{BINDING, CANDIDATES, Outcome, bind};
use crate::network::{self, Signature};
use crate::pipeline::{Options, PASSES, Pass};
use crate::target::Target;

#[linkme::distributed_slice(PASSES)]
static PASS: Pass = Pass {
    name: "bind-kernels",
    summary: "Binds each layer to the cheapest kernel that takes it and can be tiled",
    options: &[("forbid", "kernels that may not be chosen, joined by '+'")],
    run,
};

fn run(ctx: &mut Context, module: ModuleOp, options: &Options) -> Result<()> {
    let forbidden: String = options.get("forbid")?.unwrap_or_default();
    let forbidden = forbidden.split_terminator('+').collect_vec();
    for name in &forbidden {
        let known = CANDIDATES.iter().map(|candidate| candidate.name).sorted().collect_vec();
        ensure!(
            known.contains(name),
            "there is no kernel '{name}'; the kernels are {}",
            known.join(", ")
        );
    }
    let (target, function) = (Target::of(ctx, module)?, network::entry(ctx, module)?);
    Signature::of(ctx, module)?;
    target.record(ctx, module);
    erase_dead_ops(ctx, function)?;

    let layers =
        Error::gather(function.body(ctx).ops(ctx).into_iter().map(|op| as_layer(ctx, op)))?;
    let layers = layers.into_iter().flatten().collect_vec();
    erase_dead_ops(ctx, function)?;
    bind_all(ctx, &layers, &target, &forbidden)
}

/// The op as an `nn.fused`, unless it needs no kernel.
fn as_layer(ctx: &mut Context, op: OpPtr) -> Result<Option<OpPtr>> {
    match op.name(ctx) {
        arith::ConstantOp::NAME | ReshapeOp::NAME | func::ReturnOp::NAME => Ok(None),
        FusedOp::NAME => Ok(Some(op)),
        _ if as_computation(ctx, op, |_| ()).is_some() => Ok(Some(fuse::fuse(ctx, &[op]))),
        _ => Err(op
            .error(ctx, "has no lowering")
            .remedy("write the network with 'nn' and 'tensor' ops on static shapes")),
    }
}

/// Gives each `nn.fused` its binding. If L1 is too small, the error names the size that would do
/// for them all.
pub(crate) fn bind_all(
    ctx: &Context,
    layers: &[OpPtr],
    target: &Target,
    forbidden: &[&str],
) -> Result<()> {
    let outcomes = Error::gather(layers.iter().map(|&layer| bind(ctx, layer, target, forbidden)))?;
    let mut too_large = Vec::new();
    for (&layer, outcome) in layers.iter().zip(outcomes) {
        match outcome {
            Outcome::Fits(binding) => layer.set_attr(ctx, BINDING, binding),
            Outcome::NeedsL1(bytes) => too_large.push((bytes, layer)),
        }
    }
    let Some((bytes, layer)) = too_large.into_iter().max_by_key(|(bytes, _)| *bytes) else {
        return Ok(());
    };
    let budget = target.l1.as_ref().map_or(0, |l1| l1.budget);
    let reason = format!(
        "the smallest tile of this layer needs {bytes} bytes of L1, and the budget is {budget}"
    );
    Err(Error::new(reason).remedy(format!("--l1 {bytes} would do")).at(&layer.location(ctx)))
}
