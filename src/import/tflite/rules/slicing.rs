//! Ops that cut parts out of a tensor, or put a border around it.

use deeploy_passes::graph::Border;
use itertools::{Itertools, izip};

use super::prelude::*;

rules! {
    "SLICE" [] "The start and size are constants" => |graph, node| {
        graph.slice_to_end(node.value(0)?, node.ints(graph, 1)?, node.ints(graph, 2)?)
    };
    "STRIDED_SLICE" [] "The bounds and strides are constants" => strided_slice;
    "SPLIT" [] => split;
    "SPLIT_V" [] => split_unevenly;
    "UNPACK" [] => unpack;
    "REVERSE_V2" [] => reverse;
    "PAD" [] => pad;
    "PADV2" [] "The value is a constant" => pad;
    "MIRROR_PAD" [] => mirror_pad;
}

/// Slices as NumPy does. Each entry of the lists is a range, an index, a new axis or an ellipsis.
fn strided_slice(graph: &mut Graph<'_>, node: &Node<'_>) -> Result<Value> {
    let options: schema::StridedSliceOptions = node.options()?;
    let (mut x, mut shape) = (node.value(0)?, Vec::new());
    let (begins, ends, strides) =
        (node.ints(graph, 1)?, node.ints(graph, 2)?, node.ints(graph, 3)?);
    let count = begins.len();
    ensure!(
        count < 32 && [ends.len(), strides.len()] == [count; 2],
        "needs three lists of one length"
    );
    let extents = graph.shape(x);
    let mut axes = extents.iter().copied().enumerate();
    for (entry, (begin, end, stride)) in izip!(begins, ends, strides).enumerate() {
        let has = |mask: i32| mask >> entry & 1 != 0;
        if has(options.ellipsis_mask) {
            let later = (entry + 1..count).filter(|entry| options.new_axis_mask >> entry & 1 == 0);
            let spanned = axes.len().saturating_sub(later.count());
            shape.extend(axes.by_ref().take(spanned).map(|(_, extent)| extent));
            continue;
        }
        if has(options.new_axis_mask) {
            shape.push(1);
            continue;
        }
        let (axis, extent) = axes.next().ok_or("has more entries than its input has axes")?;
        ensure!(stride != 0, "has a stride of 0");
        let (first, last) = if stride > 0 { (0, extent) } else { (extent - 1, -1) };
        let bound = |index: i64| {
            (if index < 0 { index + extent } else { index }).clamp(first.min(last), first.max(last))
        };
        let begin = if has(options.begin_mask) { first } else { bound(begin) };
        let end = if options.end_is_offset { begin + end } else { end };
        let end = if has(options.end_mask) { last } else { bound(end) };
        let size = if has(options.shrink_mask) {
            1
        } else {
            *shape.push_mut(((end - begin + stride - stride.signum()) / stride).max(0))
        };
        x = graph.stride(x, axis, (begin, size, stride))?;
    }
    shape.extend(axes.map(|(_, extent)| extent));
    graph.reshape(x, &shape)
}

fn split(graph: &mut Graph<'_>, node: &Node<'_>) -> Result<Vec<Value>> {
    let (x, [along], count) = (node.value(1)?, node.array(graph, 0)?, node.outputs.len());
    let along = axis(along, graph.rank(x))?;
    graph.split(x, along, &vec![graph.shape(x)[along] / count.max(1) as i64; count])
}

fn split_unevenly(graph: &mut Graph<'_>, node: &Node<'_>) -> Result<Vec<Value>> {
    let (x, mut sizes, [along]) = (node.value(0)?, node.ints(graph, 1)?, node.array(graph, 2)?);
    let along = axis(along, graph.rank(x))?;
    if let Some(open) = sizes.iter().position(|&size| size == -1) {
        sizes[open] += graph.shape(x)[along] - sizes.iter().sum::<i64>();
    }
    graph.split(x, along, &sizes)
}

fn unpack(graph: &mut Graph<'_>, node: &Node<'_>) -> Result<Vec<Value>> {
    let (x, position) = (node.value(0)?, node.options::<schema::PackOptions>()?.axis);
    let mut shape = graph.shape(x);
    let along = axis(position, shape.len())?;
    shape.remove(along);
    let parts = graph.split(x, along, &vec![1; node.outputs.len()])?;
    parts.into_iter().map(|part| graph.reshape(part, &shape)).collect()
}

fn reverse(graph: &mut Graph<'_>, node: &Node<'_>) -> Result<Value> {
    let axes = node.ints(graph, 1)?;
    let reverse = |x, along| graph.reverse(x, axis(along, graph.rank(x))?);
    axes.into_iter().try_fold(node.value(0)?, reverse)
}

/// The padding before and after each axis.
fn edges(graph: &Graph<'_>, node: &Node<'_>) -> Result<(Vec<i64>, Vec<i64>)> {
    let (sizes, rank) = (node.ints(graph, 1)?, graph.rank(node.value(0)?));
    ensure!(sizes.len() == 2 * rank, "needs two amounts of padding for each axis");
    Ok(sizes.into_iter().tuples::<(_, _)>().unzip())
}

fn pad(graph: &mut Graph<'_>, node: &Node<'_>) -> Result<Value> {
    let value = match node.optional(2) {
        Some(value) => {
            graph.known(value.value).and_then(|it| it.as_splat()).ok_or("needs a constant value")?
        }
        None => node.output()?.zero(),
    };
    let (low, high) = edges(graph, node)?;
    graph.pad(node.value(0)?, low, high, value)
}

fn mirror_pad(graph: &mut Graph<'_>, node: &Node<'_>) -> Result<Value> {
    let border = match node.options::<schema::MirrorPadOptions>()?.mode {
        0 => Border::Reflect,
        1 => Border::Symmetric,
        _ => return Err("has an unknown mode".into()),
    };
    let (x, (low, high)) = (node.value(0)?, edges(graph, node)?);
    let fits = |(&low, &high, size): (&i64, &i64, i64)| low.min(high) >= 0 && low.max(high) <= size;
    ensure!(izip!(&low, &high, graph.shape(x)).all(fits), "pads by more than it can mirror");
    graph.extend(x, &low, &high, border)
}
