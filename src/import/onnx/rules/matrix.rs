//! Products of matrices.

use super::prelude::*;

rules! {
    /// The operands may have batch axes, as in Deeploy's graphs.
    "Gemm" [alpha, beta, transA, transB] Whole => gemm;
    "MatMul" [] Whole => |graph, node| {
        let [lhs, rhs] = node.first()?;
        matmul(graph, lhs, rhs, node.sum_element(graph, lhs))
    };
}

/// NumPy's `matmul`, in which either operand may be a vector.
pub fn matmul(graph: &mut Graph<'_>, lhs: Value, rhs: Value, element: Element) -> Result<Value> {
    let (left, right) = (graph.shape(lhs), graph.shape(rhs));
    ensure!(!left.is_empty() && !right.is_empty(), "cannot multiply scalars as matrices");
    let lhs = if let [size] = left[..] { graph.reshape(lhs, &[1, size])? } else { lhs };
    let rhs = if let [size] = right[..] { graph.reshape(rhs, &[size, 1])? } else { rhs };
    let product = graph.matmul(lhs, rhs, element)?;
    let mut shape = graph.shape(product);
    if left.len() == 1 {
        shape.remove(shape.len() - 2);
    }
    if right.len() == 1 {
        shape.pop();
    }
    graph.reshape(product, &shape)
}

/// A matrix, with its last two axes swapped if the attribute `flag` says so.
pub fn oriented(
    graph: &mut Graph<'_>,
    node: &Node<'_>,
    matrix: Value,
    flag: &str,
) -> Result<Value> {
    let rank = graph.ty(matrix).rank();
    if rank >= 2 && node.attr_or(flag, false)? {
        return graph.move_axis(matrix, rank - 1, rank - 2);
    }
    Ok(matrix)
}

fn gemm(graph: &mut Graph<'_>, node: &Node<'_>) -> Result<Value> {
    let [lhs, rhs] = node.first()?;
    let (lhs, rhs) = (oriented(graph, node, lhs, "transA")?, oriented(graph, node, rhs, "transB")?);
    let (alpha, beta) = (node.attr_or("alpha", 1.0f32)?, node.attr_or("beta", 1.0f32)?);
    let is_exact = alpha.fract() == 0.0 && beta.fract() == 0.0;
    let element = if is_exact { node.sum_element(graph, lhs) } else { Element::F32 };
    let scale = |graph: &mut Graph<'_>, value, factor| {
        if factor == 1.0 {
            return Ok(value);
        }
        let factor = graph.scalar(element, factor);
        graph.apply(Function::Mul, &[value, factor], element)
    };
    let product = matmul(graph, lhs, rhs, element)?;
    let product = scale(graph, product, alpha)?;
    let Some(bias) = node.optional(2)?.filter(|_| beta != 0.0) else { return Ok(product) };
    let bias = scale(graph, bias, beta)?;
    graph.apply(Function::Add, &[product, bias], element)
}
