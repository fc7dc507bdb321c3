//! Sampling at coordinates that depend on data.

use deeploy_dialects::ir::{check_shape, dense_strides};

use super::prelude::*;

rules! {
    "AffineGrid" [align_corners] => affine_grid;
    /// Nearest and linear, on up to three spatial axes.
    "GridSample" [align_corners, mode, padding_mode] => grid_sample;
}

fn affine_grid(graph: &mut Graph<'_>, node: &Node<'_>) -> Result<Value> {
    let (matrices, sizes) = (node.input(0)?, node.known(1)?.ints().skip(2).collect_vec());
    let ([batch, rank, _], aligns) =
        (dims(graph, matrices)?, node.attr_or("align_corners", false)?);
    check_shape(&sizes)?;
    ensure!(sizes.len() as i64 == rank, "needs a matrix with a row for each spatial axis");
    let mut column = |index| {
        let values = graph.pick(matrices, 2, index)?;
        graph.reshape(values, &[&[batch], &vec![1; sizes.len()][..], &[rank]].concat())
    };
    let columns: Vec<_> = (0..=rank).map(&mut column).try_collect()?;
    let (shape, mut grid) = ([&[1], &sizes[..], &[1]].concat(), columns[sizes.len()]);
    for (axis, &column) in (1..=sizes.len()).rev().zip(&columns) {
        let (places, size) = (graph.iota(&shape, axis), shape[axis] as f32);
        grid = graph.formula([places], Element::F32, |[place]| {
            let fraction =
                if aligns { place / (size - 1.0).max(1.0) } else { (place + 0.5) / size };
            (fraction * 2.0 - 1.0) * column + grid
        })?;
    }
    Ok(grid)
}

#[derive(Clone, Copy, PartialEq)]
enum Outside {
    Zeros,
    Border,
    Reflection,
}

/// A coordinate from -1 to 1 as a place on an axis of `size`.
fn place(coordinate: Term<'_>, size: f32, aligns: bool, outside: Outside) -> Term<'_> {
    let (start, span) = if aligns { (0.0, size - 1.0) } else { (-0.5, size) };
    let mut distance = (coordinate + 1.0) * (span / 2.0);
    if outside == Outside::Reflection && span > 0.0 {
        let phase = distance.map(Function::Abs).zip(Function::Rem, 2.0 * span);
        distance = phase.min(2.0 * span - phase);
    }
    match outside {
        Outside::Zeros => (distance + start).clamp(-2.0, size + 1.0),
        _ => (distance + start).clamp(0.0, size - 1.0),
    }
}

fn grid_sample(graph: &mut Graph<'_>, node: &Node<'_>) -> Result<Value> {
    let [input, grid] = node.first()?;
    let (shape, sizes) = (graph.shape(input), super::window::spatial(graph, input)?);
    let (rank, places) = (sizes.len(), graph.shape(grid));
    ensure!(
        rank <= 3 && places.len() == shape.len() && places[rank + 1] == rank as i64,
        "cannot sample {shape:?} with a grid of shape {places:?}"
    );
    let blends =
        node.choice("mode", &[("linear", true), ("bilinear", true), ("nearest", false)])?;
    let choices = [
        ("zeros", Outside::Zeros),
        ("border", Outside::Border),
        ("reflection", Outside::Reflection),
    ];
    let (outside, aligns) =
        (node.choice("padding_mode", &choices)?, node.attr_or("align_corners", false)?);
    let count = places[1..=rank].iter().product();
    let points = graph.reshape(grid, &[shape[0], 1, count, rank as i64])?;
    let planes = graph.reshape(input, &[shape[0], shape[1], sizes.iter().product()])?;
    // The grid lists the last axis first.
    let coordinates: Vec<_> =
        (0..rank as i64).rev().map(|at| graph.pick(points, 3, at)).try_collect()?;

    let corners = (0..rank).map(|_| 0..=i64::from(blends)).multi_cartesian_product();
    let samples = graph.formula([planes], graph.element(input), |[values]| {
        let sample = |corner: Vec<i64>| {
            let (mut position, mut weight) = (values.lift(0), values.lift(1.0));
            for (&coordinate, &size, stride, step) in
                izip!(&coordinates, &sizes, dense_strides(&sizes), corner)
            {
                let place = place(values.lift(coordinate), size as f32, aligns, outside);
                let index =
                    place.map(if blends { Function::Floor } else { Function::RoundEven }) + step;
                let share =
                    if blends { 1.0 - (place - index).map(Function::Abs) } else { index.lift(1.0) };
                let inside = index.clamp(0, size - 1);
                weight = inside.equals(index).select(weight * share, 0.0);
                position = position + inside.cast(Element::I32) * stride;
            }
            weight
                * position.then(|graph, position| {
                    let positions = graph.broadcast(position, vec![shape[0], shape[1], count])?;
                    graph.gather_elements(planes, positions, 2)
                })
        };
        corners.map(sample).reduce(|sum, next| sum + next).expect("there is a corner")
    })?;
    graph.reshape(samples, &[&shape[..2], &places[1..=rank]].concat())
}
