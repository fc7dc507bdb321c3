//! Pools.

use deeploy_dialects::ir::dense_strides;
use deeploy_dialects::nn::Window;
use deeploy_passes::graph::only_at;

use super::elementwise::unary;
use super::normalization::p_norm;
use super::prelude::*;
use super::window::{sizes, spatial, window};

rules! {
    "MaxPool" [auto_pad, ceil_mode, dilations, kernel_shape, pads, storage_order, strides] Whole
        => max_pool;
    /// What `ceil_mode` adds is not counted as padding, as in onnxruntime and PyTorch. ONNX's
    /// reference counts it, so a dilated pool, which PyTorch lacks, is refused where they differ.
    "AveragePool" [auto_pad, ceil_mode, count_include_pad, dilations, kernel_shape, pads, strides]
        => |graph, node| average_pool(graph, node, node.input(0)?);
    "LpPool" [auto_pad, ceil_mode, dilations, kernel_shape, p, pads, strides] => lp_pool;
    "MaxUnpool" [kernel_shape, pads, strides] => max_unpool;
    "GlobalMaxPool" [] Whole => |graph, node| {
        let (input, axes) = (node.input(0)?, spatial_axes(graph, node)?);
        graph.formula([input], graph.element(input), |[x]| x.reduce(Function::Max, &axes))
    };
    "GlobalAveragePool" [] => |graph, node| {
        let axes = spatial_axes(graph, node)?;
        unary(graph, node, |x| x.mean(&axes))
    };
    "GlobalLpPool" [p] => |graph, node| {
        let (axes, p) = (spatial_axes(graph, node)?, node.attr_or("p", 2.0)?);
        unary(graph, node, |x| p_norm(x, p, |powers| powers.sum(&axes)))
    };
}

/// The size and window of a pool over all the axes of its input.
pub struct Pool {
    pub size: Vec<i64>,
    /// With the padding that `ceil_mode` adds.
    pub window: Window,
    /// The padding before and after each axis, without that.
    pub stated_pads: Vec<(i64, i64)>,
}

impl Pool {
    pub fn of(graph: &Graph<'_>, node: &Node<'_>, input: Value) -> Result<Self> {
        let extents = spatial(graph, input)?;
        node.required::<Vec<i64>>("kernel_shape")?;
        let taps = sizes(node, "kernel_shape", extents.len(), 1)?;
        let Window { strides, dilations, low, mut high } = window(node, &extents, &taps)?;
        let stated_pads = [vec![(0, 0); 2], izip!(low.clone(), high.clone()).collect()].concat();
        if node.attr_or("ceil_mode", false)? {
            for (axis, high) in high.iter_mut().enumerate() {
                let end = low[axis] + extents[axis];
                let slack = end + *high - ((taps[axis] - 1) * dilations[axis] + 1);
                let missing = (-slack).rem_euclid(strides[axis]);
                // A last window that would start in the padding is dropped.
                let starts_inside = slack + missing < end;
                *high = (*high + missing - if starts_inside { 0 } else { strides[axis] }).max(0);
            }
        }
        let all = |neutral, spatial: Vec<i64>| [vec![neutral; 2], spatial].concat();
        let (strides, dilations) = (all(1, strides), all(1, dilations));
        let window = Window { strides, dilations, low: all(0, low), high: all(0, high) };
        Ok(Self { size: all(1, taps), window, stated_pads })
    }
}

fn spatial_axes(graph: &Graph<'_>, node: &Node<'_>) -> Result<Vec<usize>> {
    Ok((2..).take(spatial(graph, node.input(0)?)?.len()).collect())
}

/// The mean of each window of `input`, by the attributes of `AveragePool`.
pub fn average_pool(graph: &mut Graph<'_>, node: &Node<'_>, input: Value) -> Result<Value> {
    let Pool { size, window, stated_pads } = Pool::of(graph, node, input)?;
    let counts_pads = node.attr_or("count_include_pad", false)?;
    let overhangs = izip!(&window.high, &stated_pads).any(|(high, stated)| *high > stated.1);
    if counts_pads && overhangs && window.dilations.iter().any(|&dilation| dilation > 1) {
        return Err(Error::new(
            "has dilated windows past its padding, which runtimes count differently",
        )
        .remedy("set count_include_pad to 0, or state the padding and set ceil_mode to 0"));
    }
    let counted = if counts_pads { stated_pads } else { vec![(0, 0); size.len()] };
    graph.average_pool(input, size, window, &counted)
}

fn lp_pool(graph: &mut Graph<'_>, node: &Node<'_>) -> Result<Value> {
    let Pool { size, window, .. } = Pool::of(graph, node, node.input(0)?)?;
    let p = node.attr_or("p", 2.0)?;
    let sum = |graph: &mut Graph<'_>, powers| {
        graph.pool(Function::Add, powers, size.clone(), window.clone(), Element::F32)
    };
    unary(graph, node, |x| p_norm(x, p, |powers| powers.then(sum)))
}

fn max_pool(graph: &mut Graph<'_>, node: &Node<'_>) -> Result<Vec<Value>> {
    let input = node.input(0)?;
    let pool = Pool::of(graph, node, input)?;
    let (size, window) = (pool.size.clone(), pool.window.clone());
    let maxima = graph.pool(Function::Max, input, size, window, graph.element(input))?;
    if !node.has_output(1) {
        return Ok(vec![maxima]);
    }
    let mut strides = dense_strides(&graph.shape(input));
    if node.attr_or("storage_order", false)? {
        let backwards = spatial(graph, input)?.into_iter().rev().collect_vec();
        strides.splice(2.., dense_strides(&backwards).into_iter().rev());
    }
    Ok(vec![maxima, positions(graph, [input, maxima], &pool, &strides)?])
}

fn max_unpool(graph: &mut Graph<'_>, node: &Node<'_>) -> Result<Value> {
    let [values, indices] = node.first()?;
    let Pool { size, window, .. } = Pool::of(graph, node, values)?;
    let ty = graph.ty(values);
    let shape = izip!(&ty.shape, size, window.strides, window.low, window.high)
        .map(|(places, taps, stride, low, high)| (places - 1) * stride + taps - low - high)
        .collect_vec();
    let shape = node.ints("output_shape", 2)?.unwrap_or(shape);
    let zeros = graph.full(shape.clone(), ty.element, 0)?;
    let flat: Vec<_> =
        [zeros, indices, values].iter().map(|&it| graph.flatten(it)).try_collect()?;
    let filled = graph.scatter(None, [flat[0], flat[1], flat[2]], 0)?;
    graph.reshape(filled, &shape)
}

/// Where each window first holds its maximum, in a tensor that is stored with `strides`.
fn positions(
    graph: &mut Graph<'_>,
    [input, maxima]: [Value; 2],
    Pool { size, window, .. }: &Pool,
    strides: &[i64],
) -> Result<Value> {
    const MAX_TAPS: i64 = 1024;
    let taps = size.iter().fold(1i64, |count, &taps| count.saturating_mul(taps));
    ensure!(taps <= MAX_TAPS, "gives indices for windows of {MAX_TAPS} elements at most");
    let (extents, places) = (graph.shape(input), graph.shape(maxima));
    let mut found = graph.scalar(Element::I64, 0);
    let backwards = size.iter().map(|&taps| (0..taps).rev()).multi_cartesian_product();
    for tap in backwards {
        // A tap in the padding moves to the nearest one that is not, which it can only repeat.
        let (mut values, mut position) = (input, graph.scalar(Element::I32, 0));
        for (axis, &tap) in tap.iter().enumerate() {
            let indices = (0..places[axis]).map(|place| {
                let first = place * window.strides[axis] - window.low[axis];
                let index = |tap| first + tap * window.dilations[axis];
                let inside = (0..size[axis]).filter(|&it| (0..extents[axis]).contains(&index(it)));
                inside.min_by_key(|it| it.abs_diff(tap)).map_or(0, index)
            });
            let indices = indices.collect_vec();
            let shape = only_at(axis, places[axis], 1, places.len());
            let offsets =
                Dense::new(shape, Element::I32, indices.iter().map(|it| it * strides[axis]));
            let offsets = graph.constant(offsets);
            position = graph.apply(Function::Add, &[position, offsets], Element::I32)?;
            values = graph.take(values, axis, indices)?;
        }
        found = graph.formula([values], Element::I64, |[x]| {
            x.attains(x.lift(maxima)).select(position, found)
        })?;
    }
    Ok(found)
}
