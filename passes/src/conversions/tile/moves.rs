//! Views and transfers, and the border of a tensor in L2.

use deeploy_dialects::ir::prelude::*;
use deeploy_dialects::kernel::{
    BufferType, Engine, FillOp, FutureType, Level, ReadyOp, TransferOp, ViewOp, WaitOp,
};
use itertools::Itertools;

use super::allocate;
use crate::index::{Index, repeat};
use crate::tiling::{Region, regions};

pub(super) fn view(
    builder: &mut Builder<'_>,
    buffer: Value,
    ty: BufferType,
    offset: &Index,
) -> Value {
    let (offset, ty) = (offset.emit(builder), ty.handle(builder.ctx));
    ViewOp::build(builder, buffer, offset, ty)
}

pub(super) fn transfer(builder: &mut Builder<'_>, source: Value, destination: Value) -> Value {
    TransferOp::build(
        builder,
        source,
        destination,
        Engine::ClusterDma,
        FutureType.handle(builder.ctx),
    )
}

pub(super) fn ready(builder: &mut Builder<'_>) -> Value {
    ReadyOp::build(builder, FutureType.handle(builder.ctx))
}

pub(super) fn wait(builder: &mut Builder<'_>, futures: &[Value]) {
    for &future in futures {
        WaitOp::build(builder, future);
    }
}

/// Tiles carry the border of the axes that are not tiled. The rest is copied from a filled buffer:
/// the two ends of the tensor if only its outermost axis has one, and otherwise all of it.
pub(super) fn fill_border_in_l2(
    builder: &mut Builder<'_>,
    ty: &TensorType,
    home: Value,
    tiled_axes: &[usize],
    room: i64,
    value: i64,
) {
    let (layout, bytes) = (ty.layout(), ty.bytes());
    let sizes = layout.bordered(&ty.shape);
    let bordered = tiled_axes.iter().filter(|&&axis| sizes[axis] > ty.shape[axis]).collect_vec();
    let runs = match bordered[..] {
        [] => return,
        [&axis] if layout.order.iter().find(|&&axis| sizes[axis] > 1) == Some(&axis) => {
            let [before, after] =
                [layout.low[axis], layout.high[axis]].map(|rows| rows * bytes / sizes[axis]);
            vec![(0, before), (bytes - after, after)]
        }
        _ => vec![(0, bytes)],
    };
    let chunk = runs.iter().map(|&(_, length)| length).max().unwrap_or(0).min(room / 4 * 4);
    let filled = allocate(builder, Element::I8, chunk, Level::L1);
    FillOp::build(builder, filled, value);
    for (start, length) in runs {
        for Region { origin, tile, counts } in regions(&[length], &[chunk]) {
            repeat(builder, [0.into(), counts[0].into()], &[], |builder, turn, _| {
                let source =
                    view(builder, filled, BufferType::bytes(tile[0], Level::L1), &0.into());
                let offset = Index::from(start + origin[0]).plus(chunk, &turn);
                let destination =
                    view(builder, home, BufferType::bytes(tile[0], Level::L2), &offset);
                let future = transfer(builder, source, destination);
                wait(builder, &[future]);
                Vec::new()
            });
        }
    }
}
