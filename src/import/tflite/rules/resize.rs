//! Ops that resample the two spatial axes.

use super::prelude::*;

rules! {
    "RESIZE_NEAREST_NEIGHBOR" [] => nearest;
    "RESIZE_BILINEAR" [F32, I8, I16] => bilinear;
}

/// The longest spatial axis of a result.
const MAX_SIZE: i64 = 1 << 16;
/// The fractional bits of a position, for integer tensors.
const BITS: i64 = 10;

/// Each spatial axis, its new size, and the two lengths whose ratio is the step in the input.
fn axes(
    graph: &Graph<'_>,
    node: &Node<'_>,
    align_corners: bool,
) -> Result<[(usize, i64, i64, i64); 2]> {
    let (shape, sizes) = (dims::<4>(graph, node.value(0)?)?, node.array::<2>(graph, 1)?);
    ensure!(
        sizes.iter().all(|size| (1..=MAX_SIZE).contains(size)),
        "needs sizes from 1 to {MAX_SIZE}"
    );
    ensure!(!shape.contains(&0), "cannot resize an empty tensor");
    Ok([1, 2].map(|axis| {
        let size = sizes[axis - 1];
        let trimmed = i64::from(align_corners && size > 1);
        (axis, size, shape[axis] - trimmed, size - trimmed)
    }))
}

fn nearest(graph: &mut Graph<'_>, node: &Node<'_>) -> Result<Value> {
    let schema::NearestOptions { align_corners, half_pixel_centers } = node.options()?;
    let offset = if half_pixel_centers { 0.5 } else { 0.0 };
    let round = if align_corners { f32::round } else { f32::floor };
    axes(graph, node, align_corners)?.into_iter().try_fold(
        node.value(0)?,
        |x, (axis, size, from, to)| {
            let step = from as f32 / to as f32;
            let last = graph.shape(x)[axis] - 1;
            let source = |position| (round((position as f32 + offset) * step) as i64).min(last);
            graph.take(x, axis, (0..size).map(source).collect())
        },
    )
}

fn bilinear(graph: &mut Graph<'_>, node: &Node<'_>) -> Result<Value> {
    let schema::BilinearOptions { align_corners, half_pixel_centers, .. } = node.options()?;
    ensure!(!(align_corners && half_pixel_centers), "aligns both corners and centres");
    let (mut x, input) = node.operand(0)?;
    for (axis, size, from, to) in axes(graph, node, align_corners)? {
        let (step, unit) = match input.element {
            Element::F32 => (2 * from, 2 * to),
            _ => (((from << BITS) + to / 2) / to, 1 << BITS),
        };
        let offset = if half_pixel_centers { step / 2 - unit / 2 } else { 0 };
        x = graph.interpolate_linearly(x, axis, (0..size).map(|it| it * step + offset), unit)?;
    }
    if !input.is_quantized() {
        return Ok(x);
    }
    graph.formula([x], input.element, |[x]| x.shr_half_away(2 * BITS))
}
