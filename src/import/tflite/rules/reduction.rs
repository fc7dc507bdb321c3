//! Reductions along axes and over windows.

use Function::{Add, Max, Min, Mul};
use deeploy_dialects::nn::Window;
use deeploy_passes::graph::channels_last_window;
use itertools::Itertools;

use super::arithmetic::requantize_total;
use super::layers::window;
use super::prelude::*;

rules! {
    "AVERAGE_POOL_2D" [F32, I8, I16] "An int16 window has under 16384 elements" => average_pool;
    "MAX_POOL_2D" [F32, I8, I16] => max_pool;
    "L2_POOL_2D" [F32] => l2_pool;
    "MEAN" [F32, I8, I16] => |graph, node| sum(graph, node, true);
    "SUM" [F32, I8, I16, I32] => |graph, node| sum(graph, node, false);
    "REDUCE_MAX" [] => |graph, node| reduce(graph, node, Max);
    "REDUCE_MIN" [] => |graph, node| reduce(graph, node, Min);
    "REDUCE_PROD" [F32, I32] => |graph, node| reduce(graph, node, Mul);
    "REDUCE_ALL" [Bool] => |graph, node| reduce(graph, node, Mul);
    "REDUCE_ANY" [Bool] => |graph, node| reduce(graph, node, Add);
    "ARG_MAX" [I32, I64] => |graph, node| position_of(graph, node, Max);
    "ARG_MIN" [I32, I64] => |graph, node| position_of(graph, node, Min);
    "CUMSUM" [F32, I8] "As in TFLite Micro, an int8 sum takes off the zero point once too often"
        => cumulative_sum;
}

/// A pooling op's input, its window on all four axes, and its result.
fn pooling(graph: &Graph<'_>, node: &Node<'_>) -> Result<(Value, Vec<i64>, Window, Output)> {
    let options: schema::PoolOptions = node.options()?;
    let (x, _) = node.operand(0)?;
    let ([_, height, width, _], taps) =
        (dims(graph, x)?, [options.height, options.width].map(i64::from));
    let strides = [options.stride_h, options.stride_w];
    let plane = window(options.padding, [height, width], taps, strides, [1, 1])?;
    let (size, window) = channels_last_window(&taps, &plane);
    Ok((x, size, window, Output::of(node, options.activation)?))
}

fn max_pool(graph: &mut Graph<'_>, node: &Node<'_>) -> Result<Value> {
    let (x, size, window, output) = pooling(graph, node)?;
    let greatest = graph.pool(Max, x, size, window, output.element())?;
    graph.formula([greatest], output.element(), |[greatest]| output.activate(greatest))
}

fn average_pool(graph: &mut Graph<'_>, node: &Node<'_>) -> Result<Value> {
    let (x, size, window, output) = pooling(graph, node)?;
    if output.encoding.is_quantized() {
        let most = (1 << 30) >> (8 * output.element().bytes());
        ensure!(size[1] * size[2] < most, "needs a window of under {most} elements");
        // The kernel averages the stored elements.
        let codomain = Codomain { zero_point: 0, ..output.codomain() };
        return graph.integer_average_pool(x, size, window, codomain);
    }
    let means = graph.average_pool(x, size, window, &[(0, 0); 4])?;
    graph.formula([means], Element::F32, |[means]| output.activate(means))
}

fn l2_pool(graph: &mut Graph<'_>, node: &Node<'_>) -> Result<Value> {
    let (x, size, window, output) = pooling(graph, node)?;
    let squares = graph.apply(Mul, &[x, x], Element::F32)?;
    let means = graph.average_pool(squares, size, window, &[(0, 0); 4])?;
    graph.formula([means], Element::F32, |[means]| output.activate(means.map(Function::Sqrt)))
}

/// The axes that input 1 names, and the shape that is left.
fn reduced_axes(
    graph: &Graph<'_>,
    node: &Node<'_>,
    keep_dims: bool,
) -> Result<(Vec<usize>, Vec<i64>)> {
    let shape = graph.shape(node.value(0)?);
    let axes = node.ints(graph, 1)?.into_iter().map(|it| axis(it, shape.len()));
    let axes = axes.collect::<Result<Vec<_>>>()?.into_iter().sorted().dedup().collect_vec();
    let size =
        |(axis, size)| if axes.contains(&axis) { keep_dims.then_some(1) } else { Some(size) };
    let left = (0..).zip(shape).filter_map(size).collect();
    Ok((axes, left))
}

fn reduce(graph: &mut Graph<'_>, node: &Node<'_>, function: Function) -> Result<Value> {
    let (axes, shape) =
        reduced_axes(graph, node, node.options::<schema::ReduceOptions>()?.keep_dims)?;
    let (x, input) = node.operand(0)?;
    ensure!(input == node.result()?, "needs its result to have its input's scale and zero point");
    let reduced = graph.formula([x], input.element, |[x]| x.reduce(function, &axes))?;
    graph.reshape(reduced, &shape)
}

fn sum(graph: &mut Graph<'_>, node: &Node<'_>, is_mean: bool) -> Result<Value> {
    let (axes, shape) =
        reduced_axes(graph, node, node.options::<schema::ReduceOptions>()?.keep_dims)?;
    let ((x, input), output) = (node.operand(0)?, node.result()?);
    let result =
        if input.is_quantized() {
            let count: i64 = axes.iter().map(|&axis| graph.shape(x)[axis]).product();
            let mut factor = Multiplier::new(input.over(output))?;
            if is_mean && count > 0 {
                let bits = i64::from(count.ilog2()).min(31 + factor.exponent);
                factor = Multiplier {
                    mantissa: (factor.mantissa << bits) / count,
                    exponent: factor.exponent - bits,
                };
            }
            graph.formula([x], output.element, |[x]| {
                factor.rescale(x.sum(&axes) + -input.zero_point * count, output.codomain())
            })?
        } else {
            graph.formula([x], output.element, |[x]| {
                if is_mean { x.mean(&axes) } else { x.sum(&axes) }
            })?
        };
    graph.reshape(result, &shape)
}

fn position_of(graph: &mut Graph<'_>, node: &Node<'_>, extreme: Function) -> Result<Value> {
    let (axes, shape) = reduced_axes(graph, node, false)?;
    ensure!(axes.len() == 1, "needs one axis");
    let positions = graph.formula([node.value(0)?], node.output()?.element, |[x]| {
        x.arg_extreme(extreme, axes[0], false)
    })?;
    graph.reshape(positions, &shape)
}

fn cumulative_sum(graph: &mut Graph<'_>, node: &Node<'_>) -> Result<Value> {
    let schema::CumsumOptions { exclusive, reverse } = node.options()?;
    let ((x, input), [along]) = (node.operand(0)?, node.array(graph, 1)?);
    let along = axis(along, graph.rank(x))?;
    let wide = if input.is_quantized() { Element::I32 } else { Element::F32 };
    let oriented = |graph: &mut Graph<'_>, x| if reverse { graph.reverse(x, along) } else { Ok(x) };
    let (x, skipped) = (graph.centred(x, input.zero_point)?, i64::from(exclusive));
    let x = oriented(graph, x)?;
    let x = graph.pad_axis(x, along, (skipped, -skipped), Scalar::Int(0))?;
    let sums =
        graph.prefix_scan(x, along, Scalar::Int(0), |graph, both| graph.apply(Add, &both, wide))?;
    let sums = oriented(graph, sums)?;
    if input.is_quantized() {
        requantize_total(graph, sums, input, node.result()?)
    } else {
        Ok(sums)
    }
}
