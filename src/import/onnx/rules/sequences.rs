//! Sequences and optionals. They exist only during import, so lengths and positions are known.

use super::movement::{chunks, join};
use super::prelude::*;

rules! {
    "SequenceEmpty" [dtype] => |_, _| Ok(Item::Sequence(Vec::new()));
    "SequenceConstruct" [] => |_, node| Ok(Item::Sequence(node.inputs.clone()));
    "SequenceLength" [] => |graph, node| Ok(graph.scalar(Element::I64, items(node)?.len() as i64));
    "SequenceAt" [] => |_, node| {
        let mut items = items(node)?;
        Ok(items.swap_remove(position(node, 1, items.len(), items.len())?))
    };
    "SequenceInsert" [] => |_, node| {
        let mut items = items(node)?;
        items.insert(position(node, 2, items.len(), items.len() + 1)?, node.input(1)?.into());
        Ok(Item::Sequence(items))
    };
    "SequenceErase" [] => |_, node| {
        let mut items = items(node)?;
        items.remove(position(node, 1, items.len(), items.len())?);
        Ok(Item::Sequence(items))
    };
    "SequenceMap" [body] => map;
    "SplitToSequence" [axis, keepdims] => split;
    "ConcatFromSequence" [axis, new_axis] => concat;

    "Optional" [type] => |_, node| Ok(node.item(0).clone());
    "OptionalHasElement" [] => |graph, node| {
        Ok(graph.scalar(Element::Bool, i64::from(!matches!(node.item(0), Item::Absent))))
    };
    "OptionalGetElement" [] => |_, node| match node.item(0) {
        Item::Absent => Err("takes the element of an empty optional".into()),
        item => Ok(item.clone()),
    };
}

/// The sequence that is the first input.
fn items(node: &Node<'_>) -> Result<Vec<Item>> {
    match node.item(0) {
        Item::Sequence(items) => Ok(items.clone()),
        _ => Err("expects a sequence".into()),
    }
}

/// The position that an input gives in a sequence of `length`, or else the last of `places`.
fn position(node: &Node<'_>, input: usize, length: usize, places: usize) -> Result<usize> {
    let stated = node.known_scalar(input)?.map_or(places as i64 - 1, Scalar::as_int);
    let position = if stated < 0 { stated + length as i64 } else { stated };
    ensure!((0..places as i64).contains(&position), "names position {stated} of {length} tensors");
    Ok(position as usize)
}

fn map(graph: &mut Graph<'_>, node: &Node<'_>) -> Result<Vec<Item>> {
    let mut outputs = vec![Vec::new(); node.subgraph("body")?.output.len()];
    for position in 0..items(node)?.len() {
        let inputs = node.inputs.iter().map(|input| match input {
            Item::Sequence(items) => items.get(position).cloned().ok_or("has unequal sequences"),
            item => Ok(item.clone()),
        });
        for (output, item) in izip!(&mut outputs, node.run(graph, "body", inputs.try_collect()?)?) {
            output.push(item);
        }
    }
    Ok(outputs.into_iter().map(Item::Sequence).collect())
}

fn split(graph: &mut Graph<'_>, node: &Node<'_>) -> Result<Item> {
    let (input, stated) = (node.input(0)?, node.optional_known(1)?);
    let axis = node.axis(0, graph.rank(input))?;
    let extent = graph.shape(input)[axis];
    let sizes = match &stated {
        Some(sizes) if sizes.shape().is_empty() => chunks(extent, sizes.get(0).as_int()),
        Some(sizes) => sizes.ints().collect(),
        None => chunks(extent, 1),
    };
    let dropped =
        if stated.is_some() || node.attr_or("keepdims", true)? { vec![] } else { vec![axis] };
    let parts = graph.split(input, axis, &sizes)?.into_iter();
    Ok(Item::Sequence(
        parts.map(|part| graph.squeeze(part, &dropped).map(Item::Tensor)).try_collect()?,
    ))
}

fn concat(graph: &mut Graph<'_>, node: &Node<'_>) -> Result<Value> {
    let parts: Vec<_> = items(node)?.iter().map(Item::tensor).try_collect()?;
    let stated = node.required("axis")?;
    match parts.first() {
        Some(&first) if node.attr_or("new_axis", false)? => {
            graph.stack(&parts, axis(stated, graph.rank(first) + 1)?)
        }
        _ => join(graph, &parts, stated),
    }
}
