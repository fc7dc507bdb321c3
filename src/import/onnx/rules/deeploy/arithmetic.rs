//! Integer activations, divisions and means. Their results have 32 bits.

use super::{integers, word};
use crate::import::onnx::rules::prelude::*;

rules! {
    /// Deeploy's.
    "iGELU" [b, one] Integer => gelu;
    /// Deeploy's.
    "iHardswish" [one_over_six, six, three] Integer => hard_swish;
    /// Deeploy's.
    "TrueIntegerDiv" [Delta, eps, eta, y] Integer => divide_by_constant;
    /// Deeploy's.
    "IntegerDiv" [Delta, eps, eta] Integer => divide;
    /// Deeploy's. It rounds to the nearest, with ties up.
    "IntegerMean" [axes, keepdims] Integer => |graph, node| {
        let input = integers::<1>(graph, node)?;
        node.as_operator(graph, "ReduceMean", &input)
    };
}

fn gelu(graph: &mut Graph<'_>, node: &Node<'_>) -> Result<Value> {
    let (b, one) = (word(node, "b")?, word(node, "one")?);
    graph.formula(integers(graph, node)?, Element::I32, |[x]| {
        x.mapped(|x| {
            let q = x.map(Function::Abs).min(-b) + b;
            x * ((one + x.clamp(-1, 1) * (one - q * q)) >> 1)
        })
    })
}

fn hard_swish(graph: &mut Graph<'_>, node: &Node<'_>) -> Result<Value> {
    let (three, six) = (word(node, "three")?, word(node, "six")?);
    let one_over_six = word(node, "one_over_six")?;
    graph.formula(integers(graph, node)?, Element::I32, |[x]| {
        x.mapped(|x| x * (x + three).clamp(0, six) * one_over_six)
    })
}

/// The reciprocal is rounded down, and then multiplies.
fn divide_by_constant(graph: &mut Graph<'_>, node: &Node<'_>) -> Result<Value> {
    let (eta, delta) = (word(node, "eta")?, word(node, "Delta")?);
    let denominator = word(node, "y")? * eta + word(node, "eps")?;
    ensure!(denominator != 0, "divides by zero");
    graph.formula(integers(graph, node)?, Element::I32, |[x]| {
        x * x.lift(delta * eta).zip(Function::FloorDiv, denominator)
    })
}

fn divide(graph: &mut Graph<'_>, node: &Node<'_>) -> Result<Value> {
    let (eta, delta, eps) = (word(node, "eta")?, word(node, "Delta")?, word(node, "eps")?);
    graph.formula(integers(graph, node)?, Element::I32, |[a, b]| {
        let (numerator, denominator) = (a * (delta * eta), b * eta + eps);
        let half = denominator >> 1;
        numerator.less(0).select(numerator - half, numerator + half) / denominator
    })
}
