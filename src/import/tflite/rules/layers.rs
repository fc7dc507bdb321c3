//! Convolutions and products of matrices: a weighted sum, a bias, and one requantisation.

use deeploy_dialects::nn::{Rounding, Window};
use deeploy_passes::graph::Conv;
use itertools::Itertools;

use super::prelude::*;
use crate::import::tflite::tensor::{INT32, type_name};

rules! {
    "CONV_2D" [F32, I8, I16] "With groups and dilation" => conv;
    "DEPTHWISE_CONV_2D" [F32, I8, I16] => depthwise_conv;
    "TRANSPOSE_CONV" [F32, I8, I16] => transpose_conv;
    "FULLY_CONNECTED" [F32, I8, I16] "Weights in the default format" => fully_connected;
    "BATCH_MATMUL" [F32, I8, I16] => batch_matmul;
}

/// What turns weighted sums into a layer's result. The channels are the last axis.
pub struct Epilogue {
    /// What a sum of 1 stands for, in each channel or in them all.
    pub scales: Vec<f64>,
    pub bias: Option<Value>,
    /// The type of the sums. With 64 bits, the kernels round once, and by a 16-bit multiplier.
    pub accumulator: Element,
    pub output: Output,
}

impl Epilogue {
    pub fn apply(&self, graph: &mut Graph<'_>, mut sums: Value) -> Result<Value> {
        let (channels, output) = (vec![self.scales.len() as i64], self.output);
        if self.accumulator.is_float() && self.scales.iter().any(|&scale| scale != 1.0) {
            let scales = self.scales.iter().map(|&scale| scale as f32);
            let scales = graph.constant(Dense::new(channels.clone(), Element::F32, scales));
            sums = graph.apply(Function::Mul, &[sums, scales], Element::F32)?;
        }
        if let Some(bias) = self.bias {
            let is_float = graph.element(bias).is_float();
            ensure!(is_float == self.accumulator.is_float(), "has a bias of the wrong type");
            sums = graph.apply(Function::Add, &[sums, bias], self.accumulator)?;
        }
        if self.accumulator.is_float() {
            return graph.formula([sums], Element::F32, |[sums]| output.activate(sums));
        }
        let factor = |scale| Multiplier::new(scale / f64::from(output.encoding.scale));
        let factors: Vec<_> = self.scales.iter().map(factor).try_collect()?;
        let is_wide = self.accumulator == Element::I64;
        let rounding = if is_wide { Rounding::HalfUp } else { Rounding::Double };
        let parts = |it: &Multiplier| {
            if is_wide { (it.short_mantissa(), it.shift() - 16) } else { (it.mantissa, it.shift()) }
        };
        let (multipliers, shifts): (Vec<_>, Vec<_>) = factors.iter().map(parts).unzip();
        ensure!(shifts.iter().all(|&shift| shift >= 0), "its result's scale is too small");
        let multipliers = graph.constant(Dense::new(channels.clone(), Element::I32, multipliers));
        let shifts = graph.constant(Dense::new(channels, Element::I8, shifts));
        graph.formula([sums], output.element(), |[sums]| {
            sums.rescaled(multipliers, shifts, rounding, output.codomain())
        })
    }
}

/// Which family of kernels uses a tensor of weights.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Kernel {
    /// Takes no zero point for the weights.
    Convolution,
    /// With one scale for all weights, takes a zero point for them.
    Dense,
}

/// The weights at `position` less their zero point, and [`Epilogue::scales`] for them.
/// `channels` is the axis of the output channels, which may be counted from the end.
pub fn weights(
    graph: &mut Graph<'_>,
    node: &Node<'_>,
    (position, channels): (usize, i64),
    input: Encoding,
    kernel: Kernel,
) -> Result<(Value, Vec<f64>)> {
    let weights = node.input(position)?;
    let (encodings, shape) = (weights.declared.encodings()?, graph.shape(weights.value));
    let (first, channels) = (encodings[0], axis(channels, shape.len())?);
    ensure!(
        first.element == input.element || first.element == Element::I8,
        "cannot apply {} weights to {}",
        type_name(first.element),
        type_name(input.element)
    );
    if encodings.len() == 1 && kernel == Kernel::Dense {
        let centred = graph.centred(weights.value, first.zero_point)?;
        return Ok((centred, vec![f64::from(input.scale) * f64::from(first.scale)]));
    }
    ensure!(encodings.iter().all(|it| it.zero_point == 0), "needs weights whose zero point is 0");
    ensure!(
        encodings.len() == 1
            || weights.declared.axis == channels as i64
                && encodings.len() as i64 == shape[channels],
        "needs one scale for its weights, or one for each output channel"
    );
    let scale = |it: &Encoding| f64::from(input.scale) * f64::from(it.scale);
    Ok((weights.value, encodings.iter().map(scale).collect()))
}

/// The type that a kernel sums in. `bias_type` is the option that decides when there is no bias.
pub fn accumulator(
    graph: &Graph<'_>,
    input: Encoding,
    bias: Option<Value>,
    bias_type: i8,
) -> Element {
    let is_narrow = bias.map_or(bias_type == INT32, |bias| graph.element(bias) == Element::I32);
    match input.element {
        Element::F32 => Element::F32,
        Element::I16 if !is_narrow => Element::I64,
        _ => Element::I32,
    }
}

/// The bias at `position`, as a list.
pub fn bias(graph: &mut Graph<'_>, node: &Node<'_>, position: usize) -> Result<Option<Value>> {
    let flat = |bias| graph.reshape(bias, &[graph.ty(bias).count()]);
    node.optional(position).map(|bias| bias.value).map(flat).transpose()
}

/// The window of an op with the `padding` `SAME` or `VALID`, on a plane of `sizes`.
pub fn window(
    padding: i8,
    sizes: [i64; 2],
    taps: [i64; 2],
    strides: [i32; 2],
    dilations: [i32; 2],
) -> Result<Window> {
    ensure!(matches!(padding, 0 | 1), "has an unknown kind of padding");
    ensure!(strides.iter().all(|&stride| stride > 0), "needs positive strides");
    let [strides, dilations] = [strides, dilations].map(|pair| pair.map(i64::from).to_vec());
    let total = |axis: usize| {
        let last_start = (sizes[axis] - 1) / strides[axis] * strides[axis];
        let overhang = last_start + (taps[axis] - 1) * dilations[axis] + 1 - sizes[axis];
        if padding == 0 { overhang.max(0) } else { 0 }
    };
    let (low, high) = [0, 1].map(total).into_iter().map(|it| (it / 2, it - it / 2)).unzip();
    Ok(Window { strides, dilations, low, high })
}

/// `order` takes the weights to `[output channels, channels / groups, height, width]`.
fn convolve(
    graph: &mut Graph<'_>,
    node: &Node<'_>,
    options: schema::ConvOptions,
    order: [i64; 4],
) -> Result<Value> {
    let (x, input) = node.operand(0)?;
    let (weights, scales) = weights(graph, node, (1, order[0]), input, Kernel::Convolution)?;
    let weights = graph.transpose(weights, order.to_vec())?;
    let ([_, height, width, channels], [_, depth, taps @ ..]) =
        (dims(graph, x)?, dims::<4>(graph, weights)?);
    let strides = [options.stride_h, options.stride_w];
    let dilations = [options.dilation_h, options.dilation_w];
    let window = window(options.padding, [height, width], taps, strides, dilations)?;
    let how = Conv { window, groups: channels / depth.max(1), channels_last: true };

    let bias = bias(graph, node, 2)?;
    let accumulator = accumulator(graph, input, bias, options.bias_type);
    let x = graph.centred(x, input.zero_point)?;
    let sums = graph.conv(x, weights, how, accumulator)?;
    Epilogue { scales, bias, accumulator, output: Output::of(node, options.activation)? }
        .apply(graph, sums)
}

fn conv(graph: &mut Graph<'_>, node: &Node<'_>) -> Result<Value> {
    convolve(graph, node, node.options()?, [0, 3, 1, 2])
}

fn depthwise_conv(graph: &mut Graph<'_>, node: &Node<'_>) -> Result<Value> {
    let schema::DepthwiseOptions {
        padding,
        stride_w,
        stride_h,
        activation,
        dilation_w,
        dilation_h,
        ..
    } = node.options()?;
    let options = schema::ConvOptions {
        padding,
        stride_w,
        stride_h,
        activation,
        dilation_w,
        dilation_h,
        bias_type: 0,
    };
    convolve(graph, node, options, [3, 0, 1, 2])
}

fn transpose_conv(graph: &mut Graph<'_>, node: &Node<'_>) -> Result<Value> {
    let options: schema::TransposeConvOptions = node.options()?;
    let (x, input) = node.operand(2)?;
    let (weights, scales) = weights(graph, node, (1, 0), input, Kernel::Convolution)?;
    let ([_, height, width, _], [_, rows, columns, _]) =
        (node.array(graph, 0)?, dims(graph, weights)?);
    let strides = [options.stride_h, options.stride_w];
    // The padding is that of the convolution that this one undoes.
    let mut window = window(options.padding, [height, width], [rows, columns], strides, [1, 1])?;
    let [_, extents @ .., _] = dims::<4>(graph, x)?;
    for (axis, (size, taps)) in [(height, rows), (width, columns)].into_iter().enumerate() {
        let whole = (extents[axis] - 1) * window.strides[axis] + taps;
        window.high[axis] = whole - window.low[axis] - size;
    }

    let (x, accumulator) =
        (graph.centred(x, input.zero_point)?, accumulator(graph, input, None, 0));
    let sums = graph.channels_last_conv_transpose(x, weights, &window, accumulator)?;
    let (bias, output) = (bias(graph, node, 3)?, Output::of(node, options.activation)?);
    Epilogue { scales, bias, accumulator, output }.apply(graph, sums)
}

fn fully_connected(graph: &mut Graph<'_>, node: &Node<'_>) -> Result<Value> {
    let options: schema::DenseOptions = node.options()?;
    ensure!(options.weights_format == 0, "has shuffled weights");
    let (x, input) = node.operand(0)?;
    let (weights, scales) = weights(graph, node, (1, 0), input, Kernel::Dense)?;
    let ([units, depth], ty) = (dims(graph, weights)?, graph.ty(x));
    let weights = graph.transpose(weights, vec![1, 0])?;
    let rows = graph.reshape(x, &[ty.count() / depth.max(1), depth])?;

    let bias = bias(graph, node, 2)?;
    let accumulator = accumulator(graph, input, bias, options.bias_type);
    let rows = graph.centred(rows, input.zero_point)?;
    let sums = graph.matmul(rows, weights, accumulator)?;
    let output = Output::of(node, options.activation)?;
    let result = Epilogue { scales, bias, accumulator, output }.apply(graph, sums)?;
    match ty.shape.split_last() {
        Some((_, leading)) if options.keep_dims => {
            graph.reshape(result, &[leading, &[units]].concat())
        }
        _ => Ok(result),
    }
}

fn batch_matmul(graph: &mut Graph<'_>, node: &Node<'_>) -> Result<Value> {
    let options: schema::BatchMatmulOptions = node.options()?;
    let (lhs, input) = node.operand(0)?;
    let columns = if options.transpose_rhs { -2 } else { -1 };
    let (rhs, scales) = weights(graph, node, (1, columns), input, Kernel::Dense)?;
    let mut oriented = |matrix, is_transposed: bool| {
        let rank = graph.rank(matrix) as i64;
        ensure!(rank >= 2, "needs matrices");
        let order = (0..rank - 2).chain([rank - 1, rank - 2]).collect();
        if is_transposed { graph.transpose(matrix, order) } else { Ok(matrix) }
    };
    let (lhs, rhs) = (oriented(lhs, options.transpose_lhs)?, oriented(rhs, options.transpose_rhs)?);
    let accumulator = accumulator(graph, input, None, 0);
    let lhs = graph.centred(lhs, input.zero_point)?;
    let sums = graph.matmul(lhs, rhs, accumulator)?;
    Epilogue { scales, bias: None, accumulator, output: Output::plain(node.result()?) }
        .apply(graph, sums)
}
