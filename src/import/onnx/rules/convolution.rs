//! Convolutions.

use deeploy_dialects::ir::MAX_ELEMENTS;
use deeploy_dialects::nn::Window;
use deeploy_passes::graph::Conv;

use super::prelude::*;
use super::window::{AutoPad, per_channel, sizes, spatial, window};

rules! {
    "Conv" [auto_pad, dilations, group, kernel_shape, pads, strides] Whole => conv;
    "ConvTranspose" [
        auto_pad, dilations, group, kernel_shape, output_padding, output_shape, pads, strides
    ] Whole => conv_transpose;
    "CausalConvWithState" [activation, dilation] => causal_conv;
}

/// The attributes of a convolution of `input` with `weight`.
pub fn geometry(graph: &Graph<'_>, node: &Node<'_>, input: Value, weight: Value) -> Result<Conv> {
    let taps = spatial(graph, weight)?;
    let stated = node.attr_or("kernel_shape", taps.clone())?;
    ensure!(stated == taps, "has the kernel_shape {stated:?}, but a weight of {taps:?}");
    let window = window(node, &spatial(graph, input)?, &taps)?;
    Ok(Conv { window, groups: node.attr_or("group", 1)?, channels_last: false })
}

/// `sums`, plus a bias for each channel if there is one.
pub fn add_bias(graph: &mut Graph<'_>, sums: Value, bias: Option<Value>) -> Result<Value> {
    let Some(bias) = bias else { return Ok(sums) };
    let bias = per_channel(graph, bias, graph.ty(sums).rank())?;
    graph.apply(Function::Add, &[sums, bias], graph.element(sums))
}

fn conv(graph: &mut Graph<'_>, node: &Node<'_>) -> Result<Value> {
    let [input, weight] = node.first()?;
    let how = geometry(graph, node, input, weight)?;
    let sums = graph.conv(input, weight, how, node.sum_element(graph, input))?;
    add_bias(graph, sums, node.optional(2)?)
}

fn conv_transpose(graph: &mut Graph<'_>, node: &Node<'_>) -> Result<Value> {
    let [input, weight] = node.first()?;
    let Conv { mut window, groups, .. } = geometry(graph, node, input, weight)?;
    let (extents, taps) = (spatial(graph, input)?, spatial(graph, weight)?);
    let (rank, auto_pad) = (extents.len(), AutoPad::of(node)?);
    let extra = sizes(node, "output_padding", rank, 0)?;
    let stated: Option<Vec<i64>> = node.attr("output_shape")?;
    let stated = stated.map(|shape| shape.into_iter().tail(rank).collect_vec());
    let is_valid = |sizes: &Vec<i64>| {
        sizes.len() == rank && sizes.iter().all(|size| (0..MAX_ELEMENTS).contains(size))
    };
    ensure!(stated.iter().all(is_valid), "needs an output_shape of {rank} sizes");
    for axis in 0..rank {
        let same = auto_pad.is_same().then(|| extents[axis] * window.strides[axis]);
        if let Some(size) = stated.as_ref().map(|sizes| sizes[axis]).or(same) {
            let span = (taps[axis] - 1) * window.dilations[axis] + 1;
            let excess = (extents[axis] - 1) * window.strides[axis] + span + extra[axis] - size;
            (window.low[axis], window.high[axis]) =
                if excess < 0 { (0, excess) } else { auto_pad.split(excess) };
        }
        window.high[axis] -= extra[axis];
    }
    let sums =
        graph.conv_transpose(input, weight, &window, groups, node.sum_element(graph, input))?;
    add_bias(graph, sums, node.optional(2)?)
}

fn causal_conv(graph: &mut Graph<'_>, node: &Node<'_>) -> Result<Vec<Value>> {
    let [input, weight] = node.first()?;
    let ([batch, channels, length], [_, _, taps]) = (dims(graph, input)?, dims(graph, weight)?);
    let dilations = sizes(node, "dilation", 1, 1)?;
    let memory = (taps - 1) * dilations[0];
    let zeros = graph.full(vec![batch, channels, memory], Element::F32, 0)?;
    let samples = graph.concat(&[node.optional(3)?.unwrap_or(zeros), input], 2)?;
    let window = Window { dilations, ..Window::unit(1) };
    let how = Conv { window, groups: channels, channels_last: false };
    let sums = graph.conv(samples, weight, how, Element::F32)?;
    let sums = add_bias(graph, sums, node.optional(2)?)?;
    let is_gated =
        node.choice("activation", &[("none", false), ("silu", true), ("swish", true)])?;
    let output =
        graph.formula([sums], Element::F32, |[x]| if is_gated { x.swish(1.0) } else { x })?;
    Ok(vec![output, graph.narrow(samples, 2, length, memory)?])
}
