//! Groups ops into `nn.fused`, so that their intermediate tensors never exist.
//!
//! There are two kinds of group:
//! 1. A reduction and its *epilogue*: the chain of elementwise ops after it whose other operands
//!    are constants, up to a requantisation and its clamps. That is what a kernel can finish
//!    while its sums are in registers.
//! 2. Elementwise ops of one shape whose results are used only among themselves, with the
//!    transposes, slices and broadcasts that feed only them.

use deeploy_dialects::arith;
use deeploy_dialects::func::FuncOp;
use deeploy_dialects::ir::prelude::*;
use deeploy_dialects::nn::{self, ElementwiseOp, Function, FusedOp, GatherOp, RescaleOp};
use deeploy_dialects::tensor::ExtractSliceOp;
use itertools::Itertools;
use pliron::irbuild::cloning::IrMapping;
use rustc_hash::{FxHashMap, FxHashSet};

use super::erase_dead_ops;
use crate::pipeline::{PASSES, Pass};

/// Bounds the depth of a formula, and the size of a kernel's inner loop.
const MAX_MEMBERS: usize = 64;
/// Each operand costs a pointer and a tile in L1.
const MAX_OPERANDS: usize = 6;

#[linkme::distributed_slice(PASSES)]
static PASS: Pass = Pass {
    name: "fuse",
    summary: "Fuses epilogues into reductions, and chains of elementwise ops",
    options: &[],
    run: |ctx, module, _| {
        for function in module.members::<FuncOp>(ctx) {
            let ops = function.body(ctx).ops(ctx);
            let epilogues = ops.iter().filter_map(|&op| with_epilogue(ctx, op)).collect_vec();
            let taken: FxHashSet<_> = epilogues.iter().flatten().copied().collect();
            let chains = elementwise_groups(ctx, ops.into_iter().filter(|op| !taken.contains(op)));
            for group in epilogues.iter().chain(&chains).filter(|group| group.len() > 1) {
                fuse(ctx, group);
            }
            erase_dead_ops(ctx, function)?;
        }
        Ok(())
    },
};

fn shape_of(ctx: &Context, op: OpPtr) -> Vec<i64> {
    op.result(ctx).tensor(ctx).shape
}

fn is_constant(ctx: &Context, value: Value) -> bool {
    value.producer::<arith::ConstantOp>(ctx).is_some()
}

/// Whether each element of the result depends only on the same element of what is not constant.
fn is_elementwise(ctx: &Context, op: OpPtr) -> bool {
    let is_table = |gather: GatherOp| {
        is_constant(ctx, gather.data(ctx)) && gather.data(ctx).tensor(ctx).rank() == 1
    };
    op.is::<ElementwiseOp>(ctx) || op.is::<RescaleOp>(ctx) || op.get(ctx).is_some_and(is_table)
}

fn with_epilogue(ctx: &Context, anchor: OpPtr) -> Option<Vec<OpPtr>> {
    let reduces = [nn::ConvOp::NAME, nn::MatmulOp::NAME, nn::PoolOp::NAME, nn::ReduceOp::NAME];
    let mut group = reduces.contains(&anchor.name(ctx)).then(|| vec![anchor])?;
    let (mut value, mut is_requantised) = (anchor.result(ctx), false);
    while let Ok(user) = value.users(ctx).into_iter().exactly_one() {
        let clamps = |op: ElementwiseOp| matches!(op.function(ctx), Function::Min | Function::Max);
        let fits = group.len() < MAX_MEMBERS
            && user.parent(ctx) == anchor.parent(ctx)
            && is_elementwise(ctx, user)
            && shape_of(ctx, user) == shape_of(ctx, anchor)
            && user
                .operands(ctx)
                .iter()
                .all(|&operand| operand == value || is_constant(ctx, operand))
            && (!is_requantised || user.get(ctx).is_some_and(clamps));
        if !fits {
            break;
        }
        is_requantised |= user.is::<RescaleOp>(ctx);
        value = user.result(ctx);
        group.push(user);
    }
    Some(group)
}

/// Walks backwards: an op joins the group that holds all its users.
fn elementwise_groups(
    ctx: &Context,
    ops: impl DoubleEndedIterator<Item = OpPtr>,
) -> Vec<Vec<OpPtr>> {
    let mut groups: Vec<Vec<OpPtr>> = Vec::new();
    let mut open_group_of = FxHashMap::default();
    for op in ops.rev() {
        let elementwise = is_elementwise(ctx, op);
        let moves = [nn::TransposeOp::NAME, nn::BroadcastOp::NAME, ExtractSliceOp::NAME];
        if !elementwise && !moves.contains(&op.name(ctx)) {
            continue;
        }
        let users = op.result(ctx).users(ctx);
        let shared = users.iter().map(|user| open_group_of.get(user).copied()).all_equal_value();
        let joined = shared.ok().flatten().filter(|&group: &usize| {
            let members = [&[op], &groups[group][..]].concat();
            members.len() <= MAX_MEMBERS
                && (!elementwise || shape_of(ctx, op) == shape_of(ctx, members[members.len() - 1]))
                && outside_operands(ctx, &members).len() <= MAX_OPERANDS
        });
        let group = joined.unwrap_or_else(|| {
            groups.push(Vec::new());
            groups.len() - 1
        });
        groups[group].insert(0, op);
        open_group_of.extend(elementwise.then_some((op, group)));
    }
    groups
}

fn is_splat(ctx: &Context, value: Value) -> bool {
    arith::known::<Dense>(ctx, value).is_some_and(|values| values.as_splat().is_some())
}

/// What `ops` read from outside, other than splats.
fn outside_operands(ctx: &Context, ops: &[OpPtr]) -> Vec<Value> {
    let is_inside = |value: &Value| value.defining_op().is_some_and(|op| ops.contains(&op));
    let operands = ops.iter().flat_map(|op| op.operands(ctx)).unique();
    operands.filter(|value| !is_inside(value) && !is_splat(ctx, *value)).collect()
}

/// Gives `owner` a body that takes `operands` and yields the result of the last of `ops`.
/// Any other constant that they use is copied in.
fn fill_body(builder: &mut Builder<'_>, owner: OpPtr, operands: &[Value], ops: &[OpPtr]) {
    let types = builder.types(operands);
    let (mut inner, arguments) = builder.enter(owner, 0, &types);
    let mut mapping = IrMapping::new();
    operands
        .iter()
        .zip(arguments)
        .for_each(|(&operand, argument)| mapping.map_value(operand, argument));
    for &op in ops {
        for operand in op.walk(inner.ctx).iter().flat_map(|op| op.operands(inner.ctx)).collect_vec()
        {
            if let (None, Some(constant)) =
                (mapping.lookup_value(operand), operand.producer::<arith::ConstantOp>(inner.ctx))
            {
                inner.copy(constant.op(), &mut mapping);
            }
        }
        inner.copy(op, &mut mapping);
    }
    let result = mapping.lookup_value_or_default(ops[ops.len() - 1].result(inner.ctx));
    nn::YieldOp::build(&mut inner, result);
}

/// Replaces the last op of `group` by an `nn.fused` of them all.
pub(super) fn fuse(ctx: &mut Context, group: &[OpPtr]) -> OpPtr {
    let (root, operands) = (group[group.len() - 1], outside_operands(ctx, group));
    let (ty, location) = (root.result(ctx).ty(ctx), group[0].location(ctx));
    let mut builder = Builder::before(ctx, root);
    builder.location = location;
    let fused = FusedOp::build(&mut builder, &operands, ty);
    let op = fused.defining_op().expect("just built");
    fill_body(&mut builder, op, &operands, group);
    root.replace(ctx, &[fused]);
    op
}
