//! Operators that change or read a shape, and leave the elements in their order.

use super::prelude::*;

rules! {
    "Identity" [] Whole => |_, node| Ok(node.item(0).clone());
    "Reshape" [allowzero] Whole => reshape;
    "Flatten" [axis] Whole => flatten;
}

fn reshape(graph: &mut Graph<'_>, node: &Node<'_>) -> Result<Value> {
    let input = node.input(0)?;
    let (ty, mut shape) = (graph.ty(input), node.known(1)?.ints().collect_vec());
    if !node.attr_or("allowzero", false)? {
        izip!(&mut shape, &ty.shape)
            .filter(|(new, _)| **new == 0)
            .for_each(|(new, old)| *new = *old);
    }
    if let Ok(open) = shape.iter().positions(|&size| size == -1).exactly_one() {
        let others = shape.iter().filter(|&&size| size != -1).fold(1, |a, &b| b.saturating_mul(a));
        shape[open] = ty.count().checked_div(others).unwrap_or(0);
    }
    graph.reshape(input, &shape)
}

fn flatten(graph: &mut Graph<'_>, node: &Node<'_>) -> Result<Value> {
    let input = node.input(0)?;
    let (shape, stated) = (graph.shape(input), node.attr_or("axis", 1)?);
    let split = if stated == shape.len() as i64 { shape.len() } else { axis(stated, shape.len())? };
    graph.reshape(input, &[shape[..split].iter().product(), shape[split..].iter().product()])
}
