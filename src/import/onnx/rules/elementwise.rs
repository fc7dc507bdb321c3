//! Arithmetic, comparisons and logic.

use super::prelude::*;

rules! {
    "Add" [] Whole => |graph, node| arithmetic(graph, node, Function::Add);
    "Sub" [] Whole => |graph, node| arithmetic(graph, node, Function::Sub);
    "Mul" [] Whole => |graph, node| arithmetic(graph, node, Function::Mul);
}

fn arithmetic(graph: &mut Graph<'_>, node: &Node<'_>, function: Function) -> Result<Value> {
    let operands = node.first::<2>()?;
    graph.apply(function, &operands, node.sum_element(graph, operands[0]))
}
