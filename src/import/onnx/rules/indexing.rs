//! Operators whose indices may depend on data.

use deeploy_dialects::ir::{MAX_ELEMENTS, dense_strides};
use deeploy_passes::graph::only_at;

use super::elementwise::select;
use super::prelude::*;

rules! {
    "Gather" [axis] Whole => gather;
    "GatherElements" [axis] Whole => |graph, node| {
        let [data, indices] = node.first()?;
        let axis = node.axis(0, graph.rank(data))?;
        let indices = from_front(graph, indices, graph.shape(data)[axis])?;
        graph.gather_elements(data, indices, axis)
    };
    "GatherND" [batch_dims] Whole => gather_nd;
    "Scatter" [axis] => scatter_elements;
    "ScatterElements" [axis, reduction] => scatter_elements;
    "ScatterND" [reduction] => scatter_nd;
    "TensorScatter" [axis, mode] => tensor_scatter;
    "OneHot" [axis] => one_hot;
    "ReverseSequence" [batch_axis, time_axis] Whole => reverse_sequence;
    /// The condition is known.
    "Compress" [axis] Whole => compress;
    /// The input is known.
    "NonZero" [] => non_zero;
}

/// Indices into an axis of `size`, of which the negative ones count from its end.
fn from_front(graph: &mut Graph<'_>, indices: Value, size: i64) -> Result<Value> {
    let known = graph.known(indices).into_iter().flat_map(|it| it.stored_values().collect_vec());
    if let Some(index) = known.map(Scalar::as_int).find(|index| !(-size..size).contains(index)) {
        return Err(format!("has the index {index} for an axis of {size}").into());
    }
    graph.formula([indices], Element::I32, |[index]| index.less(0).select(index + size, index))
}

fn gather(graph: &mut Graph<'_>, node: &Node<'_>) -> Result<Value> {
    let [data, indices] = node.first()?;
    let shape = graph.shape(data);
    let axis = node.axis(0, shape.len())?;
    let indices = from_front(graph, indices, shape[axis])?;
    let Some(known) = graph.known(indices) else { return graph.gather(data, indices, axis as i64) };
    let taken = graph.take(data, axis, known.ints().collect())?;
    graph.reshape(taken, &[&shape[..axis], known.shape(), &shape[axis + 1..]].concat())
}

/// `data` with the axes that `indices` address joined into one, and the positions along that.
/// The last axis of `indices` holds one index; the first `batch` axes are shared.
fn flattened(
    graph: &mut Graph<'_>,
    [data, indices]: [Value; 2],
    batch: usize,
) -> Result<(Value, Value)> {
    let (shape, mut places) = (graph.shape(data), graph.shape(indices));
    let end = batch.saturating_add(places.pop().unwrap_or(0) as usize);
    ensure!(
        batch < end && end <= shape.len() && places.starts_with(&shape[..batch]),
        "cannot index {shape:?} with {}",
        graph.ty(indices)
    );
    let mut index = (0..batch).map(|axis| graph.iota(&places, axis)).collect_vec();
    for (part, &size) in izip!(0.., &shape[batch..end]) {
        let part = graph.pick(indices, places.len(), part)?;
        index.push(from_front(graph, part, size)?);
    }
    let rows = [&[shape[..end].iter().product()], &shape[end..]].concat();
    Ok((graph.reshape(data, &rows)?, graph.position(&index, &shape[..end])?))
}

fn gather_nd(graph: &mut Graph<'_>, node: &Node<'_>) -> Result<Value> {
    let batch = node.attr_or("batch_dims", 0i64)? as usize;
    let (rows, positions) = flattened(graph, node.first()?, batch)?;
    graph.gather(rows, positions, 0)
}

fn scatter_function(node: &Node<'_>) -> Result<Option<Function>> {
    use Function::{Add, Max, Min, Mul};
    let choices = [
        ("none", None),
        ("add", Some(Add)),
        ("mul", Some(Mul)),
        ("min", Some(Min)),
        ("max", Some(Max)),
    ];
    node.choice("reduction", &choices)
}

fn scatter_elements(graph: &mut Graph<'_>, node: &Node<'_>) -> Result<Value> {
    let [data, indices, updates] = node.first()?;
    let (shape, places) = (graph.shape(data), graph.shape(indices));
    let axis = node.axis(0, shape.len())?;
    let mut missing = izip!(&shape, &places).map(|(size, used)| size - used).collect_vec();
    ensure!(
        places == graph.shape(updates)
            && places.len() == shape.len()
            && missing.iter().enumerate().all(|(other, &count)| other == axis || count >= 0),
        "cannot put {} into {shape:?} with indices of shape {places:?}",
        graph.ty(updates)
    );
    missing[axis] = 0;
    let (indices, none) = (from_front(graph, indices, shape[axis])?, vec![0; shape.len()]);
    let indices = graph.pad_or_cut(indices, &none, &missing, Scalar::Int(-1))?;
    let updates = graph.pad_or_cut(updates, &none, &missing, Scalar::Int(0))?;
    graph.scatter(scatter_function(node)?, [data, indices, updates], axis)
}

fn scatter_nd(graph: &mut Graph<'_>, node: &Node<'_>) -> Result<Value> {
    let [data, indices, updates] = node.first()?;
    let (rows, positions) = flattened(graph, [data, indices], 0)?;
    let (count, shape) = (graph.ty(positions).count(), graph.shape(rows));
    let width = shape[1..].iter().product();
    let operands = [
        graph.reshape(rows, &[shape[0], width])?,
        graph.reshape(positions, &[count, 1])?,
        graph.reshape(updates, &[count, width])?,
    ];
    let updated = graph.scatter(scatter_function(node)?, operands, 0)?;
    graph.reshape(updated, &graph.shape(data))
}

/// One value for each of a batch, shaped to broadcast along `axis` of `rank` axes.
pub fn along(graph: &mut Graph<'_>, values: Value, axis: usize, rank: usize) -> Result<Value> {
    graph.reshape(values, &only_at(axis, graph.ty(values).count(), 1, rank))
}

fn tensor_scatter(graph: &mut Graph<'_>, node: &Node<'_>) -> Result<Value> {
    let [cache, update] = node.first()?;
    let shape = graph.shape(cache);
    let axis = node.axis(-2, shape.len())?;
    ensure!(graph.rank(update) == shape.len(), "needs an update of the cache's rank");
    let wraps = node.choice("mode", &[("linear", false), ("circular", true)])?;
    let starts = node.optional(2)?.unwrap_or_else(|| graph.scalar(Element::I64, 0));
    let terms = [graph.iota(&shape, axis), along(graph, starts, 0, shape.len())?];
    let source = graph.formula(terms, Element::I32, |[place, start]| match wraps {
        true => (place + shape[axis] - start.zip(Function::Rem, shape[axis]))
            .zip(Function::Rem, shape[axis]),
        false => place - start,
    })?;
    let length = graph.shape(update)[axis];
    let is_new =
        graph.formula([source], Element::Bool, |[it]| it.lift(-1).less(it).min(it.less(length)))?;
    let source = graph.broadcast(source, shape)?;
    let new = graph.gather_elements(update, source, axis)?;
    select(graph, is_new, [new, cache])
}

fn one_hot(graph: &mut Graph<'_>, node: &Node<'_>) -> Result<Value> {
    let [indices, _, values] = node.first()?;
    let depth = node.known_scalar(1)?.expect("checked to be there").as_int();
    ensure!((1..MAX_ELEMENTS).contains(&depth), "cannot have a depth of {depth}");
    let (rank, wraps) = (graph.rank(indices) + 1, node.opset >= 11);
    let axis = node.axis(-1, rank)?;
    let values = graph.reshape(values, &[2])?;
    let (off, on) = (graph.pick(values, 0, 0)?, graph.pick(values, 0, 1)?);
    let terms = [graph.unsqueeze(indices, axis)?, graph.iota(&vec![depth; rank], axis)];
    graph.formula(terms, graph.element(values), |[index, class]| {
        let index = index.cast(Element::I64);
        let index = if wraps { index.less(0).select(index + depth, index) } else { index };
        index.equals(class).select(on, off)
    })
}

fn reverse_sequence(graph: &mut Graph<'_>, node: &Node<'_>) -> Result<Value> {
    let [input, lengths] = node.first()?;
    let shape = graph.shape(input);
    let stated = [node.attr_or("batch_axis", 1)?, node.attr_or("time_axis", 0)?];
    let (batch, time) = axes(&stated, shape.len())?.into_iter().collect_tuple().expect("two");
    let terms = [graph.iota(&shape, time), along(graph, lengths, batch, shape.len())?];
    let source = graph.formula(terms, Element::I32, |[step, length]| {
        step.less(length).select(length - 1 - step, step)
    })?;
    let source = graph.broadcast(source, shape)?;
    graph.gather_elements(input, source, time)
}

fn true_positions(values: &Dense) -> Vec<i64> {
    (0..values.count()).filter(|&position| values.get(position).as_float() != 0.0).collect()
}

fn compress(graph: &mut Graph<'_>, node: &Node<'_>) -> Result<Value> {
    let (mut input, kept) = (node.input(0)?, true_positions(&node.known(1)?));
    if node.attr::<i64>("axis")?.is_none() {
        input = graph.flatten(input)?;
    }
    let axis = node.axis(0, graph.rank(input))?;
    let size = graph.shape(input)[axis];
    ensure!(kept.iter().all(|&index| index < size), "has a condition that is longer than {size}");
    graph.take(input, axis, kept)
}

fn non_zero(graph: &mut Graph<'_>, node: &Node<'_>) -> Result<Value> {
    let values = node.known(0)?;
    let (found, shape) = (true_positions(&values), values.shape());
    let axes = izip!(dense_strides(shape), shape);
    let indices = axes.flat_map(|(stride, size)| found.iter().map(move |it| it / stride % size));
    Ok(graph.constant(Dense::new(
        vec![shape.len() as i64, found.len() as i64],
        Element::I64,
        indices,
    )))
}
