//! Ops whose positions are data. An index that is out of range is clamped.

use deeploy_dialects::ir::dense_strides;
use deeploy_dialects::tensor::Slice;
use deeploy_passes::graph::only_at;
use itertools::izip;

use super::arithmetic::dequantize;
use super::prelude::*;

rules! {
    "GATHER" [] => gather;
    "GATHER_ND" [] => gather_nd;
    "EMBEDDING_LOOKUP" [] "An int8 table may give float32" => embedding_lookup;
    "DYNAMIC_UPDATE_SLICE" [] => update_slice;
}

fn gather(graph: &mut Graph<'_>, node: &Node<'_>) -> Result<Value> {
    let options: schema::GatherOptions = node.options()?;
    let (data, indices) = (node.value(0)?, node.value(1)?);
    let (along, rank) = (axis(options.axis, graph.rank(data))?, graph.rank(indices));
    let shared = options.batch_dims + if options.batch_dims < 0 { rank as i32 } else { 0 };
    ensure!((0..=along.min(rank) as i32).contains(&shared), "has too many batch axes");
    graph.batched_gather(data, indices, along, shared as usize)
}

fn gather_nd(graph: &mut Graph<'_>, node: &Node<'_>) -> Result<Value> {
    let (data, indices) = (node.value(0)?, node.value(1)?);
    let (shape, mut outer) = (graph.shape(data), graph.shape(indices));
    let depth = outer.pop().ok_or("needs a list of indices")?;
    let (indexed, inner) = shape.split_at_checked(depth as usize).ok_or("has too many indices")?;
    let mut per_axis =
        |values: Vec<i64>| graph.constant(Dense::new(vec![depth], Element::I64, values));
    let operands = [indices, per_axis(indexed.to_vec()), per_axis(dense_strides(indexed))];
    let rows = graph.formula(operands, Element::I32, |[indices, extents, strides]| {
        (indices.clamp(0, extents - 1) * strides).reduce_rows(Function::Add)
    })?;
    let rows = graph.reshape(rows, &outer)?;
    let data = graph.reshape(data, &[&[indexed.iter().product()], inner].concat())?;
    graph.gather(data, rows, 0)
}

fn embedding_lookup(graph: &mut Graph<'_>, node: &Node<'_>) -> Result<Value> {
    let (indices, table) = (node.value(0)?, node.input(1)?);
    if table.declared.element == node.output()?.element {
        return graph.gather(table.value, indices, 0);
    }
    let Ok(encoding) = table.declared.encoding() else {
        let table = dequantize(graph, node, 1)?;
        return graph.gather(table, indices, 0);
    };
    let rows = graph.gather(table.value, indices, 0)?;
    graph.formula([rows], Element::F32, |[rows]| encoding.centre(rows) * encoding.scale)
}

fn update_slice(graph: &mut Graph<'_>, node: &Node<'_>) -> Result<Value> {
    let (dest, mut update, starts) = (node.value(0)?, node.value(1)?, node.value(2)?);
    let (shape, sizes) = (graph.shape(dest), graph.shape(update));
    let rank = shape.len();
    ensure!(
        sizes.len() == rank
            && graph.shape(starts) == [rank as i64]
            && izip!(&sizes, &shape).all(|(x, y)| x <= y),
        "needs an update that fits, and a start on each axis"
    );
    if let Some(starts) = graph.known(starts) {
        let clamped = izip!(starts.ints(), &shape, &sizes).map(|(at, x, y)| at.clamp(0, x - y));
        return graph.update(
            dest,
            Slice { offsets: clamped.collect(), sizes, strides: vec![1; rank] },
            update,
        );
    }
    let mut is_replaced = graph.scalar(Element::Bool, 1);
    for axis in (0..rank).filter(|&axis| sizes[axis] < shape[axis]) {
        let operands =
            [graph.iota(&shape[axis..=axis], 0), graph.narrow(starts, 0, axis as i64, 1)?];
        let inner = graph.formula(operands, Element::I32, |[position, start]| {
            position - start.clamp(0, shape[axis] - sizes[axis])
        })?;
        update = graph.gather(update, inner, axis as i64)?;
        let inner = graph.reshape(inner, &only_at(axis, shape[axis], 1, rank))?;
        is_replaced = graph.formula([is_replaced, inner], Element::Bool, |[so_far, inner]| {
            so_far & inner.equals(inner.clamp(0, sizes[axis] - 1))
        })?;
    }
    graph.apply(Function::Select, &[is_replaced, update, dest], graph.element(dest))
}
