//! Normalisation. Statistics are always computed in float32, which is what `stash_type` asks.

use deeploy_dialects::nn::Window;
use deeploy_passes::graph::only_at;

use super::elementwise::unary;
use super::prelude::*;
use super::window::{per_channel, spatial};

rules! {
    "BatchNormalization" [epsilon, momentum, spatial, training_mode] => batch;
    "InstanceNormalization" [epsilon] => |graph, node| {
        let channels = graph.shape(node.input(0)?).get(1).copied();
        groups(graph, node, channels.unwrap_or(1))
    };
    "GroupNormalization" [epsilon, num_groups, stash_type] => |graph, node| {
        groups(graph, node, node.required("num_groups")?)
    };
    "LayerNormalization" [axis, epsilon, stash_type] => layer;
    "RMSNormalization" [axis, epsilon, stash_type] => |graph, node| {
        let (axes, epsilon) = (trailing_axes(graph, node)?, epsilon(node)?);
        graph.formula(node.first()?, Element::F32, |[x, w]| x.rms_normalized(&axes, epsilon) * w)
    };
    "MeanVarianceNormalization" [axes] => |graph, node| {
        let axes = axes(&node.attr_or("axes", vec![0, 2, 3])?, graph.rank(node.input(0)?))?;
        unary(graph, node, |x| {
            let (mean, variance) = x.moments(&axes);
            (x - mean) / (variance.map(Function::Sqrt) + 1e-9)
        })
    };
    "LpNormalization" [axis, p] => |graph, node| {
        let (axis, p) = (node.axis(-1, graph.rank(node.input(0)?))?, node.attr_or("p", 2.0)?);
        unary(graph, node, |x| {
            let norm = p_norm(x, p, |powers| powers.sum(&[axis]));
            norm.equals(0).select(0.0, x / norm)
        })
    };
    "LRN" [alpha, beta, bias, size] => local_response;
}

/// The `p`-norm of the groups of values that `sum` adds up.
pub fn p_norm<'f>(x: Term<'f>, p: f32, sum: impl FnOnce(Term<'f>) -> Term<'f>) -> Term<'f> {
    match p {
        1.0 => sum(x.map(Function::Abs)),
        2.0 => sum(x * x).map(Function::Sqrt),
        _ => sum(x.map(Function::Abs).zip(Function::Pow, p)).zip(Function::Pow, 1.0 / p),
    }
}

fn epsilon(node: &Node<'_>) -> Result<f32> {
    node.attr_or("epsilon", 1e-5)
}

/// The attribute `axis` and the axes after it, in the first input.
pub fn trailing_axes(graph: &Graph<'_>, node: &Node<'_>) -> Result<Vec<usize>> {
    let rank = graph.rank(node.input(0)?);
    Ok((node.axis(-1, rank)?..rank).collect())
}

fn batch(graph: &mut Graph<'_>, node: &Node<'_>) -> Result<Vec<Value>> {
    let (input, epsilon) = (node.input(0)?, epsilon(node)?);
    let (rank, is_spatial) = (graph.rank(input), node.attr_or("spatial", true)?);
    let mut parameter = |position| match node.input(position)? {
        values if is_spatial && rank > 1 => per_channel(graph, values, rank),
        values => Ok(values),
    };
    let [scale, bias, mut mean, mut variance] =
        [parameter(1)?, parameter(2)?, parameter(3)?, parameter(4)?];
    let mut running = Vec::new();
    if node.attr_or("training_mode", false)? {
        let axes = (0..rank).filter(|&axis| axis != 1).collect_vec();
        let momentum: f32 = node.attr_or("momentum", 0.9)?;
        let before = [mean, variance];
        mean = unary(graph, node, |x| x.mean(&axes))?;
        variance = unary(graph, node, |x| (x - mean).zip(Function::Mul, x - mean).mean(&axes))?;
        for pair in izip!(before, [mean, variance]) {
            let blend = graph.formula(pair.into(), Element::F32, |[old, new]| {
                old * momentum + new * (1.0 - momentum)
            })?;
            running.push(graph.flatten(blend)?);
        }
    }
    // With stored statistics, the factor and the offset fold to constants.
    let output = unary(graph, node, |x| {
        let factor = x.lift(variance).inverse_root(epsilon) * scale;
        x * factor + (x.lift(bias) - factor * mean)
    })?;
    Ok([vec![output], running].concat())
}

fn groups(graph: &mut Graph<'_>, node: &Node<'_>, count: i64) -> Result<Value> {
    let (input, epsilon) = (node.input(0)?, epsilon(node)?);
    let shape = graph.shape(input);
    ensure!(
        shape.len() >= 2 && count > 0 && shape[1] % count == 0,
        "cannot split the channels of {shape:?} into {count} groups"
    );
    let grouped = [shape[0], count, shape[1] / count, shape[2..].iter().product()];
    let mut terms = [graph.reshape(input, &grouped)?; 3];
    for position in [1, 2] {
        // Opset 18 has a scale and a bias for each group, and opset 21 for each channel.
        let values = node.input(position)?;
        terms[position] = graph.reshape(values, &[count, graph.ty(values).count() / count, 1])?;
    }
    let normalized = graph.formula(terms, Element::F32, |[x, scale, bias]| {
        x.standardized(&[2, 3], epsilon) * scale + bias
    })?;
    graph.reshape(normalized, &shape)
}

fn layer(graph: &mut Graph<'_>, node: &Node<'_>) -> Result<Vec<Value>> {
    let (axes, epsilon, bias) = (trailing_axes(graph, node)?, epsilon(node)?, node.optional(2)?);
    let output = graph.formula(node.first()?, Element::F32, |[x, scale]| {
        let scaled = x.standardized(&axes, epsilon) * scale;
        bias.map_or(scaled, |bias| scaled + bias)
    })?;
    let mean = unary(graph, node, |x| x.mean(&axes))?;
    Ok(vec![output, mean, unary(graph, node, |x| x.moments(&axes).1.inverse_root(epsilon))?])
}

fn local_response(graph: &mut Graph<'_>, node: &Node<'_>) -> Result<Value> {
    let rank = spatial(graph, node.input(0)?)?.len() + 2;
    let size: i64 = node.required("size")?;
    ensure!(size > 0, "needs a positive size");
    let (alpha, beta) = (node.attr_or("alpha", 1e-4f32)?, node.attr_or("beta", 0.75f32)?);
    let bias = node.attr_or("bias", 1f32)?;
    let (low, high) = (only_at(1, (size - 1) / 2, 0, rank), only_at(1, size / 2, 0, rank));
    let squares = unary(graph, node, |x| x * x)?;
    let window = Window { low, high, ..Window::unit(rank) };
    let sums =
        graph.pool(Function::Add, squares, only_at(1, size, 1, rank), window, Element::F32)?;
    unary(graph, node, |x| {
        x / (x.lift(sums) * (alpha / size as f32) + bias).zip(Function::Pow, beta)
    })
}
