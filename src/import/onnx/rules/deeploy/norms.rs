//! Integer normalisation, to 8 signed bits.

use super::{bounded, divisor, floor_div, integers, rows, word};
use crate::import::onnx::rules::prelude::*;
use crate::import::onnx::rules::ranges::range;

rules! {
    /// Deeploy's, with 256 levels. The result wraps.
    "iLayerNorm" [D, n_levels] Integer => layer;
    /// Deeploy's, with 256 levels. The result saturates.
    "iRMSNorm" [D, n_levels] Integer => root_mean_square;
    /// Deeploy's, with 256 levels. The result wraps.
    "iNoNorm" [D, mul, n_levels] Integer => |graph, node| {
        let (divisor, multiplier) = (last_divisor(node)?, word(node, "mul")?);
        graph.formula(integers(graph, node)?, Element::I8, |[x, weight, bias]| {
            floor_div((x * weight + bias) * multiplier, divisor)
        })
    };
}

/// The attribute `D`, which brings the result to its 256 levels.
fn last_divisor(node: &Node<'_>) -> Result<i64> {
    if node.attr::<i64>("n_levels")?.is_some() {
        bounded(node, "n_levels", 256..=256)?;
    }
    divisor(node, "D")
}

/// The greatest integer whose square does not exceed `value`, if that is `bound` at most.
/// It is found bit by bit from the top.
fn integer_sqrt(value: Term<'_>, bound: i128) -> Term<'_> {
    let bits = (bound.ilog2() + 1).min(31);
    (0..bits).rev().fold(value.lift(0), |root, bit| {
        let trial = root + (1i64 << bit);
        value.less(trial * trial).select(root, trial)
    })
}

/// `isqrt(sum(x^2) // length + 1)` for each row, where no `|x|` exceeds `magnitude`.
fn deviation(x: Term<'_>, (axis, length): ([usize; 1], i64), magnitude: i128) -> Term<'_> {
    let root = integer_sqrt(floor_div((x * x).sum(&axis), length) + 1, magnitude.max(1));
    // It is never less, and saying so lets the range analysis bound the quotients.
    root.max(1)
}

fn layer(graph: &mut Graph<'_>, node: &Node<'_>) -> Result<Value> {
    let (inputs, rows, divisor) = (integers(graph, node)?, rows(graph, node)?, last_divisor(node)?);
    let values = range(graph, inputs[0]);
    let spread = i128::from(values.max) - i128::from(values.min);
    graph.formula(inputs, Element::I8, |[x, weight, bias]| {
        let centred = x - x.mean(&rows.0);
        floor_div(centred * weight / deviation(centred, rows, spread) + bias, divisor)
    })
}

fn root_mean_square(graph: &mut Graph<'_>, node: &Node<'_>) -> Result<Value> {
    let (inputs, rows, divisor) = (integers(graph, node)?, rows(graph, node)?, last_divisor(node)?);
    let magnitude = range(graph, inputs[0]).magnitude();
    graph.formula(inputs, Element::I8, |[x, weight]| {
        floor_div(x * weight / deviation(x, rows, magnitude), divisor).clamp(-128, 127)
    })
}
