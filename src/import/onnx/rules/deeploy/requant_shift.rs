//! Deeploy's requantisation.

use deeploy_dialects::nn::Rounding;
use deeploy_passes::graph::Rescale;

use crate::import::onnx::rules::prelude::*;
use crate::import::onnx::rules::window::per_channel;

rules! {
    /// Deeploy's. `div` is a power of two.
    "RequantShift" [div, n_levels, n_levels_out, signed] Integer => requant_shift;
}

fn requant_shift(graph: &mut Graph<'_>, node: &Node<'_>) -> Result<Value> {
    let input = node.integer(graph, 0)?;
    let divisor: i64 = node.required("div")?;
    ensure!(divisor > 0 && divisor.count_ones() == 1, "needs a power of two as div, not {divisor}");
    let levels: i64 = node.attr("n_levels_out")?.map_or_else(|| node.required("n_levels"), Ok)?;
    ensure!((2..=1 << 32).contains(&levels), "cannot have {levels} levels");
    let min = if node.required("signed")? { -levels / 2 } else { 0 };
    let max = min + levels - 1;
    let how = Rescale {
        multiplier: parameter(graph, node, 1)?,
        offset: parameter(graph, node, 2)?,
        shift: graph.scalar(Element::I8, i64::from(divisor.ilog2())),
        rounding: Rounding::HalfUp,
        zero_point: 0,
        min,
        max,
    };
    graph.rescale(input, how, Element::narrowest(min, max))
}

/// Deeploy writes `[channels, 1, 1]` for the channels of a 1-D convolution too.
fn parameter(graph: &mut Graph<'_>, node: &Node<'_>, position: usize) -> Result<Value> {
    let values = node.integer(graph, position)?;
    match (&graph.shape(values)[..], &graph.shape(node.input(0)?)[..]) {
        ([count, 1, 1], [batch, channels, _]) if count == channels && count != batch => {
            per_channel(graph, values, 3)
        }
        _ => Ok(values),
    }
}
