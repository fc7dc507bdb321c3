//! The rules for constants, and for ops that move elements.

use deeploy_dialects::ensure;
use deeploy_dialects::ir::prelude::*;
use deeploy_dialects::tosa::*;
use itertools::{Itertools, izip};

use super::Rule;
use super::source::Source;
use crate::graph::Graph;

/// The longest spatial axis that `tosa.resize` may give.
const MAX_RESIZED: i64 = 16384;

pub const RULES: &[Rule] = &[
    (ConstOp::NAME, |graph, op| {
        let values = op.attr::<Attr>("values").elements().expect("verified");
        let is_typed = values.element() == op.element;
        Ok(graph.constant(if is_typed { values } else { values.converted(op.element) }))
    }),
    (ConstShapeOp::NAME, |graph, op| Ok(graph.constant(op.attr("values")))),
    (IdentityOp::NAME, |_, op| Ok(op.input())),
    (TensorCastOp::NAME, |_, op| Ok(op.input())),
    (ConversionCastOp::NAME, |graph, op| graph.cast(op.input(), op.element)),
    (ConcatOp::NAME, |graph, op| graph.concat(&op.operands, op.attr("axis"))),
    (ReverseOp::NAME, |graph, op| graph.reverse(op.input(), op.axis(graph)?)),
    (TileOp::NAME, |graph, op| graph.tile(op.input(), &op.sizes(graph, 1)?)),
    (TransposeOp::NAME, |graph, op| graph.transpose(op.input(), op.attr("perms"))),
    (GatherOp::NAME, |graph, op| graph.batched_gather(op.input(), op.operands[1], 1, 1)),
    (ScatterOp::NAME, |graph, op| {
        let indices = graph.unsqueeze(op.operands[1], 2)?;
        let indices = match graph.shape(op.operands[2]) {
            shape if shape[0] > 1 => graph.broadcast(indices, shape)?,
            _ => indices,
        };
        graph.scatter(None, [op.input(), indices, op.operands[2]], 1)
    }),
    (PadOp::NAME, |graph, op| {
        let (low, high) = op.sizes(graph, 1)?.into_iter().tuples::<(_, _)>().unzip();
        graph.pad(op.input(), low, high, op.scalar(graph, 2)?)
    }),
    (ReshapeOp::NAME, |graph, op| {
        // Upstream may write the shape of a scalar as one size.
        let is_scalar = op.rank == 0;
        graph
            .reshape_inferring(op.input(), if is_scalar { Vec::new() } else { op.sizes(graph, 1)? })
    }),
    (SliceOp::NAME, |graph, op| {
        graph.slice_to_end(op.input(), op.sizes(graph, 1)?, op.sizes(graph, 2)?)
    }),
    (ResizeOp::NAME, resize),
];

fn resize(graph: &mut Graph<'_>, op: &Source) -> Result<Value> {
    let (scales, offsets, borders) =
        (op.sizes(graph, 1)?, op.sizes(graph, 2)?, op.sizes(graph, 3)?);
    let mut x = op.input();
    for (axis, (unit, step), offset, border) in
        izip!(1.., scales.into_iter().tuples(), offsets, borders)
    {
        let last = graph.shape(x)[axis] - 1;
        ensure!(unit > 0 && step > 0 && last >= 0, "it needs positive scales and sizes");
        let size = (last * unit - offset + border) / step + 1;
        ensure!((1..=MAX_RESIZED).contains(&size), "it gives an axis the size {size}");
        let places = (0..size).map(|position| position * step + offset);
        x = match op.attr("mode") {
            ResizeMode::Bilinear => graph.interpolate_linearly(x, axis, places, unit)?,
            ResizeMode::Nearest => {
                let nearest = |place: i64| (place + unit / 2).div_euclid(unit).clamp(0, last);
                graph.take(x, axis, places.map(nearest).collect())?
            }
        };
    }
    graph.cast(x, op.element)
}
