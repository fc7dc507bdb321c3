//! The operators of static quantisation.

use super::encoding::Encoding;
use super::encoding::Granularity::{self, Axis, Blocks, Tensor};
use crate::import::onnx::rules::prelude::*;

rules! {
    /// To integers of 8 or 16 bits. `saturate` concerns 8-bit floats, which are refused.
    "QuantizeLinear" [axis, block_size, output_dtype, precision, saturate] => quantize;
    /// From integers of 8 to 32 bits.
    "DequantizeLinear" [axis, block_size, output_dtype] => dequantize;
    "com.microsoft.QuantizeLinear" [axis] => quantize;
    "com.microsoft.DequantizeLinear" [axis] => dequantize;

    "QLinearConv" [auto_pad, dilations, group, kernel_shape, pads, strides] => conv;
    "com.microsoft.QLinearConv" [
        auto_pad, channels_last, dilations, group, kernel_shape, pads, strides
    ] => conv;
    "QLinearMatMul" [] => |graph, node| {
        let operands = [real(graph, node, 0, Axis(-2))?, real(graph, node, 3, Axis(-1))?];
        let product = node.as_operator(graph, "MatMul", &operands)?;
        stored(graph, node, 6, product, node.input(0)?)
    };
    "com.microsoft.QGemm" [alpha, transA, transB] => gemm;

    "com.microsoft.QLinearAdd" [] => standard("Add", 2);
    "com.microsoft.QLinearMul" [] => standard("Mul", 2);
    "com.microsoft.QLinearSigmoid" [] => standard("Sigmoid", 1);
    "com.microsoft.QLinearLeakyRelu" [alpha] => standard("LeakyRelu", 1);
    "com.microsoft.QLinearReduceMean" [axes, keepdims] => standard("ReduceMean", 1);
    "com.microsoft.QLinearGlobalAveragePool" [channels_last] => standard("GlobalAveragePool", 1);
    "com.microsoft.QLinearAveragePool" [
        auto_pad, ceil_mode, channels_last, count_include_pad, kernel_shape, pads, strides
    ] => standard("AveragePool", 1);
    "com.microsoft.QLinearSoftmax" [axis, opset] => |graph, node| {
        let (inputs, constants) = (node.inputs.clone(), node.constants.clone());
        let node = Node { opset: node.required("opset")?, inputs, constants, ..*node };
        standard("Softmax", 1)(graph, &node)
    };
    "com.microsoft.QLinearConcat" [axis] => |graph, node| {
        let positions = (2..node.inputs.len().max(3)).step_by(3);
        let parts: Vec<_> = positions.map(|at| real(graph, node, at, Tensor)).try_collect()?;
        let joined = node.as_operator(graph, "Concat", &parts)?;
        stored(graph, node, 0, joined, node.input(2)?)
    };
    "com.microsoft.QLinearWhere" [] => |graph, node| {
        let operands = [node.input(0)?, real(graph, node, 1, Tensor)?, real(graph, node, 4, Tensor)?];
        let chosen = node.as_operator(graph, "Where", &operands)?;
        stored(graph, node, 7, chosen, node.input(1)?)
    };
}

fn granularity(node: &Node<'_>) -> Result<Granularity> {
    let axis = node.attr_or("axis", 1)?;
    match node.attr_or("block_size", 0)? {
        0 => Ok(Axis(axis)),
        size @ 1.. => Ok(Blocks { axis, size }),
        size => Err(format!("cannot have blocks of {size}").into()),
    }
}

fn check_float(node: &Node<'_>, attribute: &str) -> Result<()> {
    let element = node.data_type(attribute)?.unwrap_or(Element::F32);
    ensure!(element.is_float(), "needs a type of floats as {attribute}, not {element}");
    Ok(())
}

fn quantize(graph: &mut Graph<'_>, node: &Node<'_>) -> Result<Value> {
    check_float(node, "precision")?;
    let input = node.input(0)?;
    let encoding = Encoding::of(graph, node, 1, input, granularity(node)?)?;
    let implied = encoding.zero_point.map(|zero_point| graph.element(zero_point));
    let element = node.data_type("output_dtype")?.or(implied).unwrap_or(Element::U8);
    encoding.quantize(graph, input, element)
}

fn dequantize(graph: &mut Graph<'_>, node: &Node<'_>) -> Result<Value> {
    check_float(node, "output_dtype")?;
    real(graph, node, 0, granularity(node)?)
}

/// What an input stands for, by the scale and the zero point that follow it.
fn real(
    graph: &mut Graph<'_>,
    node: &Node<'_>,
    position: usize,
    granularity: Granularity,
) -> Result<Value> {
    let stored = node.input(position)?;
    Encoding::of(graph, node, position + 1, stored, granularity)?.dequantize(graph, stored)
}

/// `result`, quantised by the scale at `position`: to the zero point's type, or that of `like`.
fn stored(
    graph: &mut Graph<'_>,
    node: &Node<'_>,
    position: usize,
    result: Value,
    like: Value,
) -> Result<Value> {
    let encoding = Encoding::of(graph, node, position, result, Tensor)?;
    encoding.quantize(graph, result, graph.element(encoding.zero_point.unwrap_or(like)))
}

/// A standard operator, on the layout that the attribute `channels_last` states.
fn in_layout(
    graph: &mut Graph<'_>,
    node: &Node<'_>,
    operator: &str,
    mut operands: Vec<Value>,
) -> Result<Value> {
    if !node.attr_or("channels_last", false)? {
        return node.as_operator(graph, operator, &operands);
    }
    let rank = graph.rank(operands[0]);
    ensure!(rank >= 3, "needs batch, spatial and channel axes, not {}", graph.ty(operands[0]));
    operands[0] = graph.move_axis(operands[0], rank - 1, 1)?;
    let result = node.as_operator(graph, operator, &operands)?;
    graph.move_axis(result, 1, rank - 1)
}

/// The quantised form of a standard operator with `arity` inputs.
fn standard(
    operator: &str,
    arity: usize,
) -> impl FnOnce(&mut Graph<'_>, &Node<'_>) -> Result<Value> {
    move |graph, node| {
        let operands = (0..arity).map(|at| real(graph, node, 3 * at, Tensor)).try_collect()?;
        let result = in_layout(graph, node, operator, operands)?;
        stored(graph, node, 3 * arity, result, node.input(0)?)
    }
}

/// The bias at `position`, if there is one. It has the scale of the sums, times `factor`.
fn bias(
    graph: &mut Graph<'_>,
    node: &Node<'_>,
    position: usize,
    factor: f32,
) -> Result<Option<Value>> {
    let Some(bias) = node.optional(position)? else { return Ok(None) };
    let terms = [bias, node.input(1)?, node.input(4)?];
    graph
        .formula(terms, Element::F32, |[bias, input, weight]| bias * (input * weight * factor))
        .map(Some)
}

fn conv(graph: &mut Graph<'_>, node: &Node<'_>) -> Result<Value> {
    let mut operands = vec![real(graph, node, 0, Tensor)?, real(graph, node, 3, Axis(0))?];
    operands.extend(bias(graph, node, 8, 1.0)?);
    let sums = in_layout(graph, node, "Conv", operands)?;
    stored(graph, node, 6, sums, node.input(0)?)
}

fn gemm(graph: &mut Graph<'_>, node: &Node<'_>) -> Result<Value> {
    let columns = Axis(if node.attr_or("transB", false)? { 0 } else { 1 });
    let mut operands = vec![real(graph, node, 0, Tensor)?, real(graph, node, 3, columns)?];
    operands.extend(bias(graph, node, 6, node.attr_or("alpha", 1.0)?)?);
    let sums = node.as_operator(graph, "Gemm", &operands)?;
    match node.optional(7)? {
        Some(_) => stored(graph, node, 7, sums, node.input(0)?),
        None => Ok(sums),
    }
}
