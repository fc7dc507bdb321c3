//! Reductions, running totals and rankings.

use deeploy_dialects::nn::Function::{Abs, Add, Log, Max, Min, Mul, Sqrt};

use super::elementwise::unary;
use super::prelude::*;

rules! {
    "ReduceSum" [axes, keepdims, noop_with_empty_axes] Whole => reduction(|x, axes| x.sum(axes));
    "ReduceProd" [axes, keepdims, noop_with_empty_axes] => reduction(|x, axes| x.reduce(Mul, axes));
    "ReduceMin" [axes, keepdims, noop_with_empty_axes] Whole
        => reduction(|x, axes| x.reduce(Min, axes));
    "ReduceMax" [axes, keepdims, noop_with_empty_axes] Whole
        => reduction(|x, axes| x.reduce(Max, axes));
    /// On Deeploy's integers, it rounds to the nearest, with ties up.
    "ReduceMean" [axes, keepdims, noop_with_empty_axes] Whole => |graph, node| {
        reduction(|x, axes| match node.is_whole {
            true => (x.sum(axes) + x.count(axes) / 2).zip(Function::FloorDiv, x.count(axes)),
            false => x.mean(axes),
        })(graph, node)
    };
    "ReduceSumSquare" [axes, keepdims, noop_with_empty_axes]
        => reduction(|x, axes| (x * x).sum(axes));
    "ReduceL1" [axes, keepdims, noop_with_empty_axes] => reduction(|x, axes| x.map(Abs).sum(axes));
    "ReduceL2" [axes, keepdims, noop_with_empty_axes]
        => reduction(|x, axes| (x * x).sum(axes).map(Sqrt));
    "ReduceLogSum" [axes, keepdims, noop_with_empty_axes]
        => reduction(|x, axes| x.sum(axes).map(Log));
    "ReduceLogSumExp" [axes, keepdims, noop_with_empty_axes]
        => reduction(|x, axes| x.log_sum_exp(axes));

    /// In a model that imports Deeploy's domain `PACTOps`, the default axis is the last in any opset.
    "Softmax" [axis] => |graph, node| over_classes(graph, node, |x, axes| x.softmax(axes));
    "LogSoftmax" [axis] => |graph, node| over_classes(graph, node, |x, axes| x.log_softmax(axes));
    "Hardmax" [axis] => hardmax;

    "ArgMin" [axis, keepdims, select_last_index] Whole => |graph, node| arg(graph, node, Min);
    "ArgMax" [axis, keepdims, select_last_index] Whole => |graph, node| arg(graph, node, Max);
    /// `k` is known, and at most 256. The result is always sorted.
    "TopK" [axis, k, largest, sorted] Whole => top_k;

    "CumSum" [exclusive, reverse] => |graph, node| cumulative(graph, node, Add, 0);
    "CumProd" [exclusive, reverse] => |graph, node| cumulative(graph, node, Mul, 1);
    "LogCumSumExp" [axis] => |graph, node| {
        let input = node.input(0)?;
        let axis = node.axis(0, graph.rank(input))?;
        graph.prefix_scan(input, axis, f32::NEG_INFINITY.into(), |graph, pair| {
            graph.formula(pair, Element::F32, |[a, b]| a.log_add_exp(b))
        })
    };
}

fn reduction(
    body: impl for<'f> FnOnce(Term<'f>, &[usize]) -> Term<'f>,
) -> impl FnOnce(&mut Graph<'_>, &Node<'_>) -> Result<Value> {
    move |graph, node| {
        let rank = graph.rank(node.input(0)?);
        let mut axes = axes(&node.ints("axes", 1)?.unwrap_or_default(), rank)?;
        if axes.is_empty() && !node.attr_or("noop_with_empty_axes", false)? {
            axes = (0..rank).collect();
        }
        axes.sort_unstable();
        let reduced = unary(graph, node, |x| body(x, &axes))?;
        keep_dims(graph, node, reduced, &axes)
    }
}

fn keep_dims(
    graph: &mut Graph<'_>,
    node: &Node<'_>,
    value: Value,
    axes: &[usize],
) -> Result<Value> {
    if node.attr_or("keepdims", true)? { Ok(value) } else { graph.squeeze(value, axes) }
}

/// Before opset 13, the classes span `axis` and all axes after it.
fn class_axes(node: &Node<'_>, rank: usize) -> Result<Vec<usize>> {
    Ok(match node.opset {
        ..13 => {
            let default = if rank <= 1 || node.scope.is_deeploys() { -1 } else { 1 };
            (node.axis(default, rank)?..rank).collect()
        }
        _ => vec![node.axis(-1, rank)?],
    })
}

fn over_classes(
    graph: &mut Graph<'_>,
    node: &Node<'_>,
    body: impl for<'f> FnOnce(Term<'f>, &[usize]) -> Term<'f>,
) -> Result<Value> {
    let axes = class_axes(node, graph.rank(node.input(0)?))?;
    unary(graph, node, |x| body(x, &axes))
}

fn hardmax(graph: &mut Graph<'_>, node: &Node<'_>) -> Result<Value> {
    let input = node.input(0)?;
    let shape = graph.shape(input);
    let axes = class_axes(node, shape.len())?;
    let (first, end) = (axes[0], axes[0] + axes.len());
    let grouped =
        [&shape[..first], &shape[first..end], &shape[end..]].map(|it| it.iter().product());
    let terms = [graph.reshape(input, &grouped)?, graph.iota(&grouped, 1)];
    let hot =
        graph.formula(terms, Element::F32, |[x, i]| x.arg_extreme(Max, 1, false).equals(i))?;
    graph.reshape(hot, &shape)
}

fn arg(graph: &mut Graph<'_>, node: &Node<'_>, function: Function) -> Result<Value> {
    let input = node.input(0)?;
    let (axis, last) =
        (node.axis(0, graph.rank(input))?, node.attr_or("select_last_index", false)?);
    let indices =
        graph.formula([input], Element::I64, |[x]| x.arg_extreme(function, axis, last))?;
    keep_dims(graph, node, indices, &[axis])
}

fn top_k(graph: &mut Graph<'_>, node: &Node<'_>) -> Result<Vec<Value>> {
    let input = node.input(0)?;
    let axis = node.axis(-1, graph.rank(input))?;
    let k = node.known_scalar(1)?.map_or_else(|| node.required("k"), |k| Ok(k.as_int()))?;
    let function = if node.attr_or("largest", true)? { Max } else { Min };
    let indices = graph.top_k(function, input, axis, k)?;
    Ok(vec![graph.gather_elements(input, indices, axis)?, indices])
}

fn cumulative(
    graph: &mut Graph<'_>,
    node: &Node<'_>,
    function: Function,
    neutral: i64,
) -> Result<Value> {
    let (input, is_reversed) = (node.input(0)?, node.attr_or("reverse", false)?);
    let axis = axis(node.known_scalar(1)?.ok_or("lacks its axis")?.as_int(), graph.rank(input))?;
    let element = graph.element(input);
    let mut terms = if is_reversed { graph.reverse(input, axis)? } else { input };
    if node.attr_or("exclusive", false)? && graph.shape(input)[axis] > 0 {
        terms = graph.pad_axis(terms, axis, (1, -1), neutral.into())?;
    }
    let combine = |graph: &mut Graph<'_>, pair: [Value; 2]| graph.apply(function, &pair, element);
    let totals = graph.prefix_scan(terms, axis, neutral.into(), combine)?;
    if is_reversed { graph.reverse(totals, axis) } else { Ok(totals) }
}
