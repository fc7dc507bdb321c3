//! Operators that change or read a shape, and leave the elements in their order.

use super::prelude::*;

rules! {
    "Identity" [] Whole => |_, node| Ok(node.item(0).clone());
    "Reshape" [allowzero] Whole => reshape;
    "Flatten" [axis] Whole => flatten;
    "Squeeze" [axes] Whole => squeeze;
    "Unsqueeze" [axes] Whole => unsqueeze;
    "Shape" [end, start] Whole => shape;
    "Size" [] Whole => |graph, node| Ok(graph.scalar(Element::I64, graph.ty(node.input(0)?).count()));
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
        shape[open] = ty.count().checked_div(others).ok_or("cannot infer a size beside a zero")?;
    }
    graph.reshape(input, &shape)
}

fn flatten(graph: &mut Graph<'_>, node: &Node<'_>) -> Result<Value> {
    let input = node.input(0)?;
    let (shape, stated) = (graph.shape(input), node.attr_or("axis", 1)?);
    let split = if stated == shape.len() as i64 { shape.len() } else { axis(stated, shape.len())? };
    graph.reshape(input, &[shape[..split].iter().product(), shape[split..].iter().product()])
}

fn squeeze(graph: &mut Graph<'_>, node: &Node<'_>) -> Result<Value> {
    let input = node.input(0)?;
    let shape = graph.shape(input);
    let axes = match node.ints("axes", 1)? {
        Some(stated) if !stated.is_empty() => axes(&stated, shape.len())?,
        _ => shape.iter().positions(|&size| size == 1).collect(),
    };
    graph.squeeze(input, &axes)
}

fn unsqueeze(graph: &mut Graph<'_>, node: &Node<'_>) -> Result<Value> {
    let (input, stated) = (node.input(0)?, node.ints("axes", 1)?.ok_or("lacks its axes")?);
    let mut shape = graph.shape(input);
    for axis in axes(&stated, shape.len() + stated.len())?.into_iter().sorted() {
        shape.insert(axis, 1);
    }
    graph.reshape(input, &shape)
}

fn shape(graph: &mut Graph<'_>, node: &Node<'_>) -> Result<Value> {
    let sizes = graph.shape(node.input(0)?);
    let rank = sizes.len() as i64;
    let clamp = |bound: i64| (if bound < 0 { bound + rank } else { bound }).clamp(0, rank) as usize;
    let (start, end) = (clamp(node.attr_or("start", 0)?), clamp(node.attr_or("end", rank)?));
    let sizes = sizes.get(start..end).unwrap_or_default();
    Ok(graph.constant(Dense::new(vec![sizes.len() as i64], Element::I64, sizes.to_vec())))
}
