//! A transfer as commands to the DMA.

use deeploy_dialects::emitc;
use deeploy_dialects::ir::prelude::*;
use deeploy_dialects::kernel::{Level, TransferOp};
use itertools::Itertools;

use super::code::future_type;
use super::program::buffer_type;
use super::{advanced, byte_pointer, call, number};
use crate::target::Target;
use crate::tiling::{Region, regions};

/// The DMA copies rows that are evenly spaced in L2, so further axes are loops of commands.
pub(super) fn transfer(
    builder: &mut Builder<'_>,
    target: &Target,
    op: TransferOp,
    operands: &[Value],
) -> Value {
    let (from, to) = (
        buffer_type(builder.ctx, op.source(builder.ctx)),
        buffer_type(builder.ctx, op.destination(builder.ctx)),
    );
    let (verb, near, far, pointers) = match to.level {
        Level::L1 => ("pulp_load", to, from, [operands[1], operands[0]]),
        Level::L2 => ("pulp_store", from, to, [operands[0], operands[1]]),
    };
    let steps = near.axes_inside_out().into_iter().map(|axis| (far.shape[axis], far.step(axis)));
    let join = |(count, step): (i64, i64), outer: (i64, i64)| {
        if outer.1 == count * step {
            Ok((count * outer.0, step))
        } else {
            Err(((count, step), outer))
        }
    };
    let mut axes =
        [(near.element.bytes(), 1)].into_iter().chain(steps).coalesce(join).collect_vec();
    let (limit, future) =
        (target.dma.as_ref().map_or(i64::MAX, |dma| dma.max_bytes), Some(future_type(builder.ctx)));
    if let [(bytes, _)] = axes[..]
        && bytes <= limit
    {
        let bytes = number(builder, Element::I32, bytes);
        return call(builder, verb, &[pointers[0], pointers[1], bytes], future).result(builder.ctx);
    }
    axes.resize(axes.len().max(2), (1, 0));
    let future = call(builder, "pulp_transfer", &[], future).result(builder.ctx);
    commands(builder, &format!("{verb}_rows"), &axes, pointers, limit);
    future
}

/// `axes` are the counts and L2 steps, from the bytes of a row outwards; `pointers` are L1 and L2.
fn commands(
    builder: &mut Builder<'_>,
    callee: &str,
    axes: &[(i64, i64)],
    pointers: [Value; 2],
    limit: i64,
) {
    let ((row, _), (rows, stride)) = (axes[0], axes[1]);
    if let [inner @ .., (count, step)] = axes
        && axes.len() > 2
    {
        let steps = [inner.iter().map(|(count, _)| count).product(), *step];
        return for_each(builder, *count, pointers, steps, |builder, pointers| {
            commands(builder, callee, inner, pointers, limit)
        });
    }
    if row > limit && rows > 1 {
        return for_each(builder, rows, pointers, [row, stride], |builder, pointers| {
            commands(builder, callee, &[(row, 1), (1, 0)], pointers, limit)
        });
    }
    // A row that is too long for one command is cut into bytes; otherwise, rows are grouped.
    let (unit, count, step) = if row > limit { (1, row, 1) } else { (row, rows, stride) };
    for Region { origin, tile, counts } in regions(&[count], &[limit / unit]) {
        let first = [
            advanced(builder, pointers[0], origin[0] * unit),
            advanced(builder, pointers[1], origin[0] * step),
        ];
        let bytes = tile[0] * unit;
        for_each(builder, counts[0], first, [bytes, tile[0] * step], |builder, pointers| {
            let sizes =
                [bytes, row.min(bytes), stride].map(|size| number(builder, Element::I32, size));
            call(builder, callee, &[&pointers[..], &sizes].concat(), None);
        });
    }
}

/// Runs `body` `count` times, with each pointer moved by its step.
fn for_each(
    builder: &mut Builder<'_>,
    count: i64,
    pointers: [Value; 2],
    steps: [i64; 2],
    body: impl FnOnce(&mut Builder<'_>, [Value; 2]),
) {
    if count == 1 {
        return body(builder, pointers);
    }
    let [lower, upper, step] = [0, count, 1].map(|bound| number(builder, Element::I32, bound));
    let (op, ty) = (emitc::ForOp::build(builder, lower, upper, step), lower.ty(builder.ctx));
    let (mut inner, counter) = builder.enter(op, 0, &[ty]);
    let moved = [0, 1].map(|side| {
        let step = number(&mut inner, Element::I32, steps[side]);
        let (offset, bytes) =
            (emitc::MulOp::build(&mut inner, counter[0], step, ty), byte_pointer(inner.ctx));
        emitc::AddOp::build(&mut inner, pointers[side], offset, bytes)
    });
    body(&mut inner, moved);
    emitc::YieldOp::build(&mut inner);
}
