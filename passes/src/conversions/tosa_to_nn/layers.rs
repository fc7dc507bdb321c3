//! The rules for convolutions, products of matrices, pooling and reductions.

use Function::{Add, Max, Min, Mul};
use deeploy_dialects::ir::prelude::*;
use deeploy_dialects::nn::{Function, Window};
use deeploy_dialects::tensor::ExtractSliceOp;
use deeploy_dialects::tosa::*;
use itertools::Itertools;

use super::Rule;
use super::source::Source;
use crate::graph::{Codomain, Conv, Graph, Term, channels_last_window};

pub const RULES: &[Rule] = &[
    (Conv2dOp::NAME, conv),
    (Conv3dOp::NAME, conv),
    (DepthwiseConv2dOp::NAME, depthwise_conv),
    (TransposeConv2dOp::NAME, transpose_conv),
    (MatmulOp::NAME, |graph, op| {
        let (lhs, rhs) = (op.centred(graph, 0, 2)?, op.centred(graph, 1, 3)?);
        graph.matmul(lhs, rhs, op.element)
    }),
    (AvgPool2dOp::NAME, average_pool),
    (MaxPool2dOp::NAME, max_pool),
    (ReduceAllOp::NAME, |graph, op| reduce(graph, op, Min)),
    (ReduceAnyOp::NAME, |graph, op| reduce(graph, op, Max)),
    (ReduceMaxOp::NAME, |graph, op| reduce(graph, op, Max)),
    (ReduceMinOp::NAME, |graph, op| reduce(graph, op, Min)),
    (ReduceProductOp::NAME, |graph, op| reduce(graph, op, Mul)),
    (ReduceSumOp::NAME, |graph, op| reduce(graph, op, Add)),
    (ArgMaxOp::NAME, arg_max),
];

/// The window on the spatial axes, with its padding in the attribute `padding`.
fn window(op: &Source, padding: &str) -> Window {
    let strides: Vec<i64> = op.attr("stride");
    let (low, high) = op.attr::<Vec<i64>>(padding).into_iter().tuples::<(_, _)>().unzip();
    Window { dilations: vec![1; strides.len()], strides, low, high }
}

fn with_bias(graph: &mut Graph<'_>, op: &Source, sums: Value) -> Result<Value> {
    graph.apply(Add, &[sums, op.operands[2]], op.element)
}

/// TOSA's windows must end where the input does, so converters slice off the rest. This is the
/// input before such a slice.
fn unsliced(graph: &Graph<'_>, input: Value, taps: &[i64], window: &Window) -> Option<Value> {
    let ctx = &*graph.builder.ctx;
    let slice = input.producer::<ExtractSliceOp>(ctx)?;
    let (size, window) = channels_last_window(taps, window);
    let [whole, part] = [slice.source(ctx), input].map(|value| graph.shape(value));
    let is_unread = |axis: usize| whole[axis] == part[axis] || window.high[axis] == 0;
    let is_corner = slice.static_offsets(ctx).iter().all(|&offset| offset == 0)
        && slice.static_strides(ctx).iter().all(|&stride| stride == 1);
    (is_corner
        && (0..whole.len()).all(is_unread)
        && window.places(&whole, &size) == window.places(&part, &size))
    .then(|| slice.source(ctx))
}

/// `weights` are `[output channels, channels / groups, taps...]`.
fn convolve(graph: &mut Graph<'_>, op: &Source, weights: Value) -> Result<Value> {
    let window = Window { dilations: op.attr("dilation"), ..window(op, "pad") };
    let (mut shape, filter, zero_point) =
        (graph.shape(op.input()), graph.shape(weights), op.zero_point(graph, 3)?);
    let channels = shape.pop().expect("verified");
    let is_dense = shape[1..].iter().chain(&filter[2..]).all(|&size| size == 1);
    if is_dense && !window.pads() && filter[1] == channels {
        let rows = graph.reshape(op.input(), &[shape[0], channels])?;
        let weights = graph.reshape(weights, &filter[..2])?;
        let (rows, weights) =
            (graph.centred(rows, zero_point)?, graph.transpose(weights, vec![1, 0])?);
        let sums = graph.matmul(rows, weights, op.element)?;
        let sums = with_bias(graph, op, sums)?;
        return graph.reshape(sums, &[&shape[..], &filter[..1]].concat());
    }
    let input = unsliced(graph, op.input(), &filter[2..], &window).unwrap_or(op.input());
    let input = graph.centred(input, zero_point)?;
    let how = Conv { window, groups: channels / filter[1].max(1), channels_last: true };
    let sums = graph.conv(input, weights, how, op.element)?;
    with_bias(graph, op, sums)
}

fn conv(graph: &mut Graph<'_>, op: &Source) -> Result<Value> {
    let weights = op.centred(graph, 1, 4)?;
    let weights = graph.move_axis(weights, graph.rank(weights) - 1, 1)?;
    convolve(graph, op, weights)
}

fn depthwise_conv(graph: &mut Graph<'_>, op: &Source) -> Result<Value> {
    let weights = op.centred(graph, 1, 4)?;
    let shape = graph.shape(weights);
    let weights = graph.reshape(weights, &[1, shape[0], shape[1], shape[2] * shape[3]])?;
    let weights = graph.move_axis(weights, 3, 0)?;
    convolve(graph, op, weights)
}

fn transpose_conv(graph: &mut Graph<'_>, op: &Source) -> Result<Value> {
    let mut window = window(op, "out_pad");
    window.low.iter_mut().chain(&mut window.high).for_each(|added| *added = -*added);
    let (input, weights) = (op.centred(graph, 0, 3)?, op.centred(graph, 1, 4)?);
    let sums = graph.channels_last_conv_transpose(input, weights, &window, op.element)?;
    with_bias(graph, op, sums)
}

/// A pooling op's input, and its window on all axes.
fn pooling(graph: &Graph<'_>, op: &Source) -> (Value, Vec<i64>, Window) {
    let (taps, window): (Vec<i64>, _) = (op.attr("kernel"), window(op, "pad"));
    let input = unsliced(graph, op.input(), &taps, &window).unwrap_or(op.input());
    let (size, window) = channels_last_window(&taps, &window);
    (input, size, window)
}

fn average_pool(graph: &mut Graph<'_>, op: &Source) -> Result<Value> {
    let (input, size, window) = pooling(graph, op);
    let input = graph.centred(input, op.zero_point(graph, 1)?)?;
    let codomain = Codomain::whole(op.element, op.zero_point(graph, 2)?);
    match op.element {
        Element::F32 => graph.average_pool(input, size, window, &[(0, 0); 4]),
        _ => graph.integer_average_pool(input, size, window, codomain),
    }
}

/// `x`, with each NaN replaced by a value that `function` passes over.
fn without_nans(x: Term<'_>, function: Function) -> Term<'_> {
    x.equals(x).select(x, function.neutral(None).expect("it reduces").as_float())
}

/// What `reduce` gives for the values that are no NaN, or NaN if there are none.
fn ignoring_nans<'f>(
    x: Term<'f>,
    function: Function,
    reduce: impl Fn(Term<'f>, Function) -> Term<'f>,
) -> Term<'f> {
    reduce(x.equals(x), Max).select(reduce(without_nans(x, function), function), f32::NAN)
}

fn max_pool(graph: &mut Graph<'_>, op: &Source) -> Result<Value> {
    let (input, size, window) = pooling(graph, op);
    let pool = |graph: &mut Graph<'_>, x| {
        graph.pool(Max, x, size.clone(), window.clone(), graph.element(x))
    };
    if op.ignores_nans(graph) {
        return graph
            .formula([input], op.element, |[x]| ignoring_nans(x, Max, |x, _| x.then(pool)));
    }
    pool(graph, input)
}

fn reduce(graph: &mut Graph<'_>, op: &Source, function: Function) -> Result<Value> {
    let axes = if graph.rank(op.input()) == 0 { Vec::new() } else { vec![op.axis(graph)?] };
    if matches!(function, Min | Max) && op.ignores_nans(graph) {
        return op.formula(graph, |[x]| {
            ignoring_nans(x, function, |x, function| x.reduce(function, &axes))
        });
    }
    graph.reduce(function, op.input(), axes.iter().map(|&axis| axis as i64).collect(), op.element)
}

fn arg_max(graph: &mut Graph<'_>, op: &Source) -> Result<Value> {
    let (axis, ignores_nans) = (op.axis(graph)?, op.ignores_nans(graph));
    let positions = op.formula(graph, |[x]| {
        let ranked =
            if ignores_nans { x.equals(without_nans(x, Max).reduce(Max, &[axis])) } else { x };
        ranked.arg_extreme(Max, axis, false)
    })?;
    graph.squeeze(positions, &[axis])
}
