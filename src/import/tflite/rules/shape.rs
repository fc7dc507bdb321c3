//! Ops that rearrange, join or repeat whole tensors, or that make shapes.

use deeploy_dialects::ir::DYNAMIC;
use deeploy_dialects::nn::broadcast_shape;
use itertools::Itertools;

use super::prelude::*;
use crate::import::tflite::node::Input;

rules! {
    "RESHAPE" [] => reshape;
    "SQUEEZE" [] => squeeze;
    "EXPAND_DIMS" [] => |graph, node| {
        let [position] = node.array(graph, 1)?;
        with_axis(graph, node.value(0)?, position)
    };
    "TRANSPOSE" [] => transpose;
    "CONCATENATION" [] "All tensors have one scale and zero point" => concatenate;
    "PACK" [] => pack;
    "BROADCAST_TO" [] => |graph, node| graph.broadcast(node.value(0)?, node.ints(graph, 1)?);
    "FILL" [] => |graph, node| graph.broadcast(node.value(1)?, node.ints(graph, 0)?);
    "TILE" [] => |graph, node| graph.tile(node.value(0)?, &node.ints(graph, 1)?);
    "ZEROS_LIKE" [] "The stored elements are 0, whatever the zero point" => |graph, node| {
        let ty = graph.ty(node.value(0)?);
        Ok(graph.constant(Dense::splat(ty.shape, ty.element, 0)))
    };
    "SHAPE" [I32, I64] => |graph, node| list(graph, node, graph.shape(node.value(0)?));
    "BROADCAST_ARGS" [I32, I64] => broadcast_arguments;
    "SPACE_TO_DEPTH" [] => space_to_depth;
    "DEPTH_TO_SPACE" [] => depth_to_space;
    "SPACE_TO_BATCH_ND" [] "Pads with the zero point, as LiteRT does" => space_to_batch;
    "BATCH_TO_SPACE_ND" [] => batch_to_space;
}

fn list(graph: &mut Graph<'_>, node: &Node<'_>, sizes: Vec<i64>) -> Result<Value> {
    Ok(graph.constant(Dense::new(vec![sizes.len() as i64], node.output()?.element, sizes)))
}

fn broadcast_arguments(graph: &mut Graph<'_>, node: &Node<'_>) -> Result<Value> {
    let shapes = [node.ints(graph, 0)?, node.ints(graph, 1)?];
    let rank = shapes[0].len().max(shapes[1].len());
    let [first, second] = shapes.map(|shape| [vec![1; rank - shape.len()], shape].concat());
    list(graph, node, broadcast_shape([&first[..], &second])?)
}

fn reshape(graph: &mut Graph<'_>, node: &Node<'_>) -> Result<Value> {
    let (x, declared) = (node.value(0)?, &node.output()?.shape);
    let shape = match node.optional(1) {
        _ if !declared.contains(&DYNAMIC) => declared.clone(),
        Some(_) => node.ints(graph, 1)?,
        None => node.options::<schema::ReshapeOptions>()?.shape.iter().map(i64::from).collect(),
    };
    graph.reshape_inferring(x, shape)
}

fn squeeze(graph: &mut Graph<'_>, node: &Node<'_>) -> Result<Value> {
    let (x, listed) = (node.value(0)?, node.options::<schema::SqueezeOptions>()?.axes);
    let shape = graph.shape(x);
    let axes: Vec<_> = listed.iter().map(|it| axis(it, shape.len())).try_collect()?;
    let goes = |axis, size| if axes.is_empty() { size == 1 } else { axes.contains(&axis) };
    let kept = shape.into_iter().enumerate().filter(|&(axis, size)| !goes(axis, size));
    graph.reshape(x, &kept.map(|(_, size)| size).collect_vec())
}

fn with_axis(graph: &mut Graph<'_>, x: Value, position: i64) -> Result<Value> {
    graph.unsqueeze(x, axis(position, graph.rank(x) + 1)?)
}

fn transpose(graph: &mut Graph<'_>, node: &Node<'_>) -> Result<Value> {
    let order = node.ints(graph, 1)?;
    let resolved = order.iter().map(|&it| axis(it, order.len()).map(|axis| axis as i64));
    graph.transpose(node.value(0)?, resolved.try_collect()?)
}

fn concatenate(graph: &mut Graph<'_>, node: &Node<'_>) -> Result<Value> {
    let options: schema::ConcatOptions = node.options()?;
    ensure!(options.activation == 0, "cannot fuse an activation");
    let output = node.output()?;
    let agrees = |input: &Input| {
        input.declared.encoding().ok().zip(output.encoding().ok()).is_none_or(|(x, y)| x == y)
    };
    ensure!(node.inputs.iter().flatten().all(agrees), "joins tensors of different scales or types");
    let along = axis(options.axis, graph.rank(node.value(0)?))?;
    graph.concat(&node.values()?, along as i64)
}

fn pack(graph: &mut Graph<'_>, node: &Node<'_>) -> Result<Value> {
    let position = node.options::<schema::PackOptions>()?.axis;
    graph.stack(&node.values()?, axis(position, graph.rank(node.value(0)?) + 1)?)
}

/// Views `x` as `split`, reorders those axes, and merges them by the counts in `merged`.
fn shuffle(
    graph: &mut Graph<'_>,
    x: Value,
    split: &[i64],
    order: &[i64],
    merged: &[usize],
) -> Result<Value> {
    let x = graph.reshape(x, split)?;
    let x = graph.transpose(x, order.to_vec())?;
    let mut sizes = graph.shape(x).into_iter();
    let shape = merged.iter().map(|&count| sizes.by_ref().take(count).product()).collect_vec();
    graph.reshape(x, &shape)
}

fn block_size(node: &Node<'_>) -> Result<i64> {
    let size = node.options::<schema::BlockOptions>()?.size;
    ensure!(size > 0, "needs a positive block size");
    Ok(size.into())
}

fn space_to_depth(graph: &mut Graph<'_>, node: &Node<'_>) -> Result<Value> {
    let (x, block) = (node.value(0)?, block_size(node)?);
    let [batch, height, width, depth] = dims(graph, x)?;
    let split = [batch, height / block, block, width / block, block, depth];
    shuffle(graph, x, &split, &[0, 1, 3, 2, 4, 5], &[1, 1, 1, 3])
}

fn depth_to_space(graph: &mut Graph<'_>, node: &Node<'_>) -> Result<Value> {
    let (x, block) = (node.value(0)?, block_size(node)?);
    let [batch, height, width, depth] = dims(graph, x)?;
    let split = [batch, height, width, block, block, depth / (block * block)];
    shuffle(graph, x, &split, &[0, 1, 3, 2, 4, 5], &[1, 2, 2, 1])
}

/// The arguments of the ops that trade space for batch, with one spatial axis widened to two.
struct Blocks {
    x: Value,
    block: [i64; 2],
    low: Vec<i64>,
    high: Vec<i64>,
    is_planar: bool,
}

impl Blocks {
    fn of(graph: &mut Graph<'_>, node: &Node<'_>) -> Result<Self> {
        let (mut x, mut block, mut edges) =
            (node.value(0)?, node.ints(graph, 1)?, node.ints(graph, 2)?);
        let is_planar = block.len() != 1;
        if !is_planar {
            x = with_axis(graph, x, 2)?;
            block.push(1);
            edges.extend([0, 0]);
        }
        let (&[rows, columns], &[top, bottom, left, right]) = (&block[..], &edges[..]) else {
            return Err("needs blocks on one or two spatial axes".into());
        };
        ensure!(rows > 0 && columns > 0, "needs positive block sizes");
        let (low, high) = (vec![0, top, left, 0], vec![0, bottom, right, 0]);
        Ok(Self { x, block: [rows, columns], low, high, is_planar })
    }
}

fn without_width(graph: &mut Graph<'_>, x: Value) -> Result<Value> {
    let [batch, height, _, depth] = dims(graph, x)?;
    graph.reshape(x, &[batch, height, depth])
}

fn space_to_batch(graph: &mut Graph<'_>, node: &Node<'_>) -> Result<Value> {
    let Blocks { x, block: [rows, columns], low, high, is_planar } = Blocks::of(graph, node)?;
    let x = graph.pad(x, low, high, node.output()?.zero())?;
    let [batch, height, width, depth] = dims(graph, x)?;
    let split = [batch, height / rows, rows, width / columns, columns, depth];
    let x = shuffle(graph, x, &split, &[2, 4, 0, 1, 3, 5], &[3, 1, 1, 1])?;
    if is_planar { Ok(x) } else { without_width(graph, x) }
}

fn batch_to_space(graph: &mut Graph<'_>, node: &Node<'_>) -> Result<Value> {
    let Blocks { x, block: [rows, columns], low, high, is_planar } = Blocks::of(graph, node)?;
    let [batch, height, width, depth] = dims(graph, x)?;
    let split = [rows, columns, batch / (rows * columns), height, width, depth];
    let mut x = shuffle(graph, x, &split, &[2, 3, 0, 4, 1, 5], &[1, 2, 2, 1])?;
    for axis in [1, 2] {
        x = graph.narrow(x, axis, low[axis], graph.shape(x)[axis] - low[axis] - high[axis])?;
    }
    if is_planar { Ok(x) } else { without_width(graph, x) }
}
