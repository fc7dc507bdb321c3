//! Convolutions.

use deeploy_passes::graph::Conv;

use super::prelude::*;
use super::window::{per_channel, spatial, window};

rules! {
    "Conv" [auto_pad, dilations, group, kernel_shape, pads, strides] Whole => conv;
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
    let element = if graph.element(input).is_float() { Element::F32 } else { Element::I32 };
    let sums = graph.conv(input, weight, how, element)?;
    add_bias(graph, sums, node.optional(2)?)
}
