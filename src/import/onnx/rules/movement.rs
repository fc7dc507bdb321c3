//! Operators that move elements to places that are known at compile time.

use deeploy_dialects::ir::MAX_ELEMENTS;
use deeploy_dialects::nn::broadcast_shape;
use deeploy_passes::graph::Border;

use super::prelude::*;

rules! {
    "Transpose" [perm] Whole => |graph, node| {
        let input = node.input(0)?;
        let backwards = (0..graph.rank(input) as i64).rev().collect();
        graph.transpose(input, node.attr_or("perm", backwards)?)
    };
    "Concat" [axis] Whole => concat;
    "Split" [axis, num_outputs, split] Whole => split;
    "Slice" [axes, ends, starts] Whole => slice;
    "Expand" [] Whole => expand;
    "Tile" [] Whole => |graph, node| graph.tile(node.input(0)?, &node.known(1)?.ints().collect_vec());
    /// The amounts and the value are known.
    "Pad" [mode, pads, value] Whole => pad;
    "CenterCropPad" [axes] Whole => center_crop_pad;
    "DepthToSpace" [blocksize, mode] Whole => depth_to_space;
    "SpaceToDepth" [blocksize, mode] Whole => space_to_depth;
    "Trilu" [upper] Whole => triangle;
}

/// `inputs` joined along an axis that may count from the end.
pub fn join(graph: &mut Graph<'_>, inputs: &[Value], stated_axis: i64) -> Result<Value> {
    let rank = inputs.iter().map(|&input| graph.rank(input)).max().ok_or("has nothing to join")?;
    let axis = axis(stated_axis, rank)?;
    // An empty tensor adds nothing, whichever type it was given.
    let mut parts = inputs.iter().copied().filter(|&it| graph.ty(it).count() > 0).collect_vec();
    if parts.is_empty() {
        parts = inputs.to_vec();
    }
    match graph.promoted(&parts)?[..] {
        [only] => Ok(only),
        ref parts => graph.concat(parts, axis as i64),
    }
}

fn concat(graph: &mut Graph<'_>, node: &Node<'_>) -> Result<Value> {
    join(graph, &node.all()?, node.required("axis")?)
}

/// `extent` cut into parts of `size`, and what is left.
pub fn chunks(extent: i64, size: i64) -> Vec<i64> {
    (0..extent).step_by(size.max(1) as usize).map(|start| size.min(extent - start)).collect()
}

fn split(graph: &mut Graph<'_>, node: &Node<'_>) -> Result<Vec<Value>> {
    let (input, count) = (node.input(0)?, node.output_count());
    let axis = node.axis(0, graph.rank(input))?;
    let stated = node.attr_or("num_outputs", count as i64)?;
    ensure!(count > 0 && stated == count as i64, "has {count} outputs, not {stated}");
    let sizes = node.ints("split", 1)?.filter(|sizes| !sizes.is_empty()).unwrap_or_else(|| {
        let extent = graph.shape(input)[axis];
        chunks(extent, (extent + stated - 1) / stated).into_iter().pad_using(count, |_| 0).collect()
    });
    ensure!(sizes.len() == count, "has {count} outputs for the sizes {sizes:?}");
    graph.split(input, axis, &sizes)
}

/// The axes that the attribute `axes` or an input names, or else the first `count`.
fn chosen_axes(node: &Node<'_>, position: usize, count: usize, rank: usize) -> Result<Vec<usize>> {
    let stated = node.ints("axes", position)?.unwrap_or((0..count as i64).collect());
    ensure!(stated.len() == count, "has {count} entries for the axes {stated:?}");
    axes(&stated, rank)
}

fn slice(graph: &mut Graph<'_>, node: &Node<'_>) -> Result<Value> {
    let mut value = node.input(0)?;
    let (starts, ends) =
        node.ints("starts", 1)?.zip(node.ints("ends", 2)?).ok_or("lacks bounds")?;
    let (shape, count) = (graph.shape(value), starts.len());
    let steps = node.ints("steps", 4)?.unwrap_or(vec![1; count]);
    ensure!(ends.len() == count && steps.len() == count, "needs as many ends and steps as starts");
    ensure!(!steps.contains(&0), "has a step of 0");
    for (axis, start, end, step) in
        izip!(chosen_axes(node, 3, count, shape.len())?, starts, ends, steps)
    {
        let (size, step) = (shape[axis], step.clamp(-MAX_ELEMENTS, MAX_ELEMENTS));
        let [start, end] = [start, end].map(|bound| if bound < 0 { bound + size } else { bound });
        let (start, end) = match step {
            1.. => (start.clamp(0, size), end.clamp(0, size)),
            // Exporters write the greatest integer for "to the end" in either direction.
            _ if end == i64::MAX || end == i64::from(i32::MAX) => (start.max(0).min(size - 1), -1),
            _ => (start.max(0).min(size - 1), end.clamp(-1, size - 1)),
        };
        let count = ((end - start + step - step.signum()) / step).max(0);
        value = graph.stride(value, axis, (start, count, step))?;
    }
    Ok(value)
}

fn expand(graph: &mut Graph<'_>, node: &Node<'_>) -> Result<Value> {
    let input = node.input(0)?;
    let shapes = [graph.shape(input), node.known(1)?.ints().collect()];
    let rank = shapes[0].len().max(shapes[1].len());
    let shapes = shapes.map(|shape| [vec![1; rank - shape.len()], shape].concat());
    graph.broadcast(input, broadcast_shape(shapes.iter().map(Vec::as_slice))?)
}

fn pad(graph: &mut Graph<'_>, node: &Node<'_>) -> Result<Value> {
    let (mut input, amounts) = (node.input(0)?, node.ints("pads", 1)?.ok_or("lacks its pads")?);
    let (rank, (before, after)) = (graph.rank(input), amounts.split_at(amounts.len() / 2));
    ensure!(
        before.len() == after.len() && (before.len() == rank || node.optional(3)?.is_some()),
        "needs two pads for each axis, not {amounts:?}"
    );
    let (mut low, mut high) = (vec![0; rank], vec![0; rank]);
    for (axis, &before, &after) in izip!(chosen_axes(node, 3, before.len(), rank)?, before, after) {
        (low[axis], high[axis]) = (before, after);
    }
    let modes = [
        ("constant", None),
        ("edge", Some(Border::Edge)),
        ("reflect", Some(Border::Reflect)),
        ("wrap", Some(Border::Wrap)),
    ];
    if let Some(border) = node.choice("mode", &modes)? {
        let part = |keep: fn(i64, i64) -> i64| {
            [&low, &high].map(|amounts| amounts.iter().map(|&it| keep(it, 0)).collect_vec())
        };
        let ([cut_low, cut_high], [low, high]) = (part(i64::min), part(i64::max));
        let kept = graph.pad_or_cut(input, &cut_low, &cut_high, Scalar::Int(0))?;
        return graph.extend(kept, &low, &high, border);
    }
    let given = node.optional_known(2)?.and_then(|value| value.as_splat());
    let value = given.unwrap_or(Scalar::Float(node.attr_or("value", 0.0)?));
    if node.is_whole && graph.element(input).convert(value).as_float() != value.as_float() {
        let fits = Element::I32.convert(value).as_float() == value.as_float();
        input = graph.cast(input, if fits { Element::I32 } else { Element::F32 })?;
    }
    graph.pad_or_cut(input, &low, &high, value)
}

fn center_crop_pad(graph: &mut Graph<'_>, node: &Node<'_>) -> Result<Value> {
    let (mut value, sizes) = (node.input(0)?, node.known(1)?.ints().collect_vec());
    let shape = graph.shape(value);
    for (axis, size) in izip!(chosen_axes(node, 2, sizes.len(), shape.len())?, &sizes) {
        let change = size.saturating_sub(shape[axis]);
        value = graph.pad_axis(value, axis, (change / 2, change - change / 2), Scalar::Int(0))?;
    }
    Ok(value)
}

/// The size of a block, and whether the channels vary fastest within the depth.
fn blocks(node: &Node<'_>) -> Result<(i64, bool)> {
    let size = node.required("blocksize")?;
    ensure!((1..MAX_ELEMENTS).contains(&size), "cannot have blocks of {size}");
    Ok((size, node.choice("mode", &[("DCR", true), ("CRD", false)])?))
}

fn depth_to_space(graph: &mut Graph<'_>, node: &Node<'_>) -> Result<Value> {
    let (input, (block, channels_last)) = (node.input(0)?, blocks(node)?);
    let [batch, depth, height, width] = dims(graph, input)?;
    let channels = depth / (block * block);
    let (split, order) = match channels_last {
        true => ([batch, block, block, channels, height, width], [0, 3, 4, 1, 5, 2]),
        false => ([batch, channels, block, block, height, width], [0, 1, 4, 2, 5, 3]),
    };
    graph.shuffle(input, &split, &order, &[batch, channels, height * block, width * block])
}

fn space_to_depth(graph: &mut Graph<'_>, node: &Node<'_>) -> Result<Value> {
    let (input, (block, channels_last)) = (node.input(0)?, blocks(node)?);
    let [batch, channels, height, width] = dims(graph, input)?;
    let (rows, columns) = (height / block, width / block);
    let order = if channels_last { [0, 3, 5, 1, 2, 4] } else { [0, 1, 3, 5, 2, 4] };
    let shape = [batch, channels.saturating_mul(block * block), rows, columns];
    graph.shuffle(input, &[batch, channels, rows, block, columns, block], &order, &shape)
}

fn triangle(graph: &mut Graph<'_>, node: &Node<'_>) -> Result<Value> {
    let (input, is_upper) = (node.input(0)?, node.attr_or("upper", true)?);
    let ty = graph.ty(input);
    ensure!(ty.rank() >= 2, "needs a matrix, not {ty}");
    let diagonal = node.optional(1)?.unwrap_or_else(|| graph.scalar(Element::I64, 0));
    let places = [2, 1].map(|back| graph.iota(&ty.shape, ty.rank() - back));
    graph.formula(places, ty.element, |[row, column]| {
        let edge = row + diagonal;
        (if is_upper { column.less(edge) } else { edge.less(column) }).select(0, input)
    })
}
