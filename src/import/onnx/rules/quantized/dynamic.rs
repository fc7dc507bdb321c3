//! The operators of dynamic quantisation, whose scales and zero points depend on the data.

use super::encoding::Granularity::{Axis, Tensor};
use super::encoding::{Encoding, centred, rounded};
use crate::import::onnx::rules::convolution::geometry;
use crate::import::onnx::rules::matrix::matmul;
use crate::import::onnx::rules::prelude::*;

rules! {
    "DynamicQuantizeLinear" [] => |graph, node| {
        let (stored, Encoding { scale, zero_point }) = quantize(graph, node.input(0)?)?;
        Ok([stored, scale].into_iter().chain(zero_point).collect_vec())
    };
    "ConvInteger" [auto_pad, dilations, group, kernel_shape, pads, strides] => conv;
    "MatMulInteger" [] => |graph, node| sums_of_inputs(graph, node, 2);
    "com.microsoft.MatMulIntegerToFloat" [] => |graph, node| {
        let ([lhs, rhs], sums) = (node.first()?, sums_of_inputs(graph, node, 4)?);
        let of_rows = Axis(-2).spread(graph, node.input(2)?, lhs)?;
        let scales = [of_rows, Axis(-1).spread(graph, node.input(3)?, rhs)?];
        let product = graph.formula(scales, Element::F32, |[a, b]| a.lift(sums) * (a * b))?;
        with_bias(graph, product, node.optional(6)?)
    };
    "com.microsoft.DynamicQuantizeMatMul" [] => |graph, node| {
        let [lhs, rhs] = node.first()?;
        let Encoding { scale, zero_point } = Encoding::of(graph, node, 2, rhs, Axis(-1))?;
        let product = Weights::new(graph, rhs, scale, zero_point)?.times(graph, lhs)?;
        with_bias(graph, product, node.optional(4)?)
    };
}

/// A quantised matrix, whose inputs are quantised when they meet it.
#[derive(Clone, Copy)]
pub struct Weights {
    centred: Value,
    scale: Value,
}

impl Weights {
    /// The scale and the zero point are those of the whole matrix, or of each column.
    pub fn new(
        graph: &mut Graph<'_>,
        stored: Value,
        scale: Value,
        zero_point: Option<Value>,
    ) -> Result<Self> {
        Ok(Self { centred: centred(graph, stored, zero_point)?, scale })
    }

    /// The product of the floats `input` and this matrix.
    pub fn times(self, graph: &mut Graph<'_>, input: Value) -> Result<Value> {
        let (stored, encoding) = quantize(graph, input)?;
        let terms = [sums(graph, stored, encoding.zero_point, self.centred)?, encoding.scale];
        graph.formula(terms, Element::F32, |[sums, scale]| sums * (scale * self.scale))
    }
}

/// `input` in 8 unsigned bits, which span its values and zero.
fn quantize(graph: &mut Graph<'_>, input: Value) -> Result<(Value, Encoding)> {
    let all = (0..graph.rank(input)).collect_vec();
    let mut end = |function| {
        let end = graph
            .formula([input], Element::F32, |[x]| x.reduce(function, &all).zip(function, 0.0))?;
        graph.reshape(end, &[])
    };
    let (low, high) = (end(Function::Min)?, end(Function::Max)?);
    let scale = graph.formula([low, high], Element::F32, |[low, high]| {
        low.equals(high).select(1.0, (high - low) / 255.0)
    })?;
    let zero_point = graph.formula([low], Element::U8, |[low]| rounded(-low, scale, 0))?;
    let encoding = Encoding { scale, zero_point: Some(zero_point) };
    Ok((encoding.quantize(graph, input, Element::U8)?, encoding))
}

/// `(stored - zero_point) * weights`, as matrices.
fn sums(
    graph: &mut Graph<'_>,
    stored: Value,
    zero_point: Option<Value>,
    weights: Value,
) -> Result<Value> {
    let are_matrices = graph.rank(stored) >= 2 && graph.rank(weights) >= 2;
    match zero_point.filter(|&zero| graph.known(zero).is_none()) {
        // This leaves the kernel its 8-bit operands, although the zero point is not known.
        Some(zero) if are_matrices && graph.known(weights).is_some() => {
            let (raw, depth) = (centred(graph, stored, None)?, graph.rank(weights) - 2);
            let terms = [matmul(graph, raw, weights, Element::I32)?, weights];
            graph.formula(terms, Element::I32, |[raw, weights]| raw - weights.sum(&[depth]) * zero)
        }
        _ => {
            let input = centred(graph, stored, zero_point)?;
            matmul(graph, input, weights, Element::I32)
        }
    }
}

/// The product of the first two inputs, whose zero points are at `position` and after it.
fn sums_of_inputs(graph: &mut Graph<'_>, node: &Node<'_>, position: usize) -> Result<Value> {
    let [lhs, rhs] = node.first()?;
    let of_rows = Axis(-2).parameter(graph, node, position, lhs)?;
    let of_columns = Axis(-1).parameter(graph, node, position + 1, rhs)?;
    let weights = centred(graph, rhs, of_columns)?;
    sums(graph, lhs, of_rows, weights)
}

fn with_bias(graph: &mut Graph<'_>, product: Value, bias: Option<Value>) -> Result<Value> {
    bias.map_or(Ok(product), |bias| graph.apply(Function::Add, &[product, bias], Element::F32))
}

fn conv(graph: &mut Graph<'_>, node: &Node<'_>) -> Result<Value> {
    let [input, weight] = node.first()?;
    let how = geometry(graph, node, input, weight)?;
    let of_input = Tensor.parameter(graph, node, 2, input)?;
    let of_weight = Axis(0).parameter(graph, node, 3, weight)?;
    let (input, weight) = (centred(graph, input, of_input)?, centred(graph, weight, of_weight)?);
    graph.conv(input, weight, how, Element::I32)
}
