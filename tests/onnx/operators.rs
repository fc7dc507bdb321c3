//! Operators whose decomposition is more than a formula.

use crate::model::*;
use crate::{Named, named};

pub const CASES: Named<Case> = named![
    einsum_forms,
    gathers_with_negative_indices,
    scatters_with_repeated_indices,
    rankings_with_ties,
    running_totals,
    normalisations,
    causal_attention_with_shared_heads,
    rearrangements,
    fourier_transform,
    grid_sampling,
];

fn einsum_forms() -> Case {
    let (a, b) = (noise(&[2, 3, 3], 1), noise(&[4, 3], 2));
    let nodes = [
        node!("Einsum", "a, b" -> "product", equation = "...ij, kj -> k...i"),
        node!("Einsum", "a" -> "traces", equation = "...ii"),
        node!("Einsum", "b, a, b" -> "forms", equation = "ki,nij,kj->kn"),
    ];
    let product = |o: &[i64]| (0..3).map(|j| at(&a, &[o[1], o[2], j]) * at(&b, &[o[0], j])).sum();
    let form = |o: &[i64]| (0..3).map(|i| at(&b, &[o[0], i]) * product(&[o[0], o[1], i])).sum();
    Case::new(12, nodes)
        .output("product", tabulate(&[4, 2, 3], product))
        .output("traces", tabulate(&[2], |o| (0..3).map(|i| at(&a, &[o[0], i, i])).sum()))
        .output("forms", tabulate(&[4, 2], form))
        .input("a", a)
        .input("b", b)
}

fn gathers_with_negative_indices() -> Case {
    let nodes = [
        node!("Gather", "x, i" -> "slices", axis = 1),
        node!("GatherElements", "x, i" -> "elements", axis = 1),
        node!("GatherND", "x, i" -> "points"),
    ];
    Case::new(13, nodes)
        .input("x", counting(&[2, 3]))
        .input("i", ints(&[2, 2], [-1, 0, 0, -2]))
        .output("slices", floats(&[2, 2, 2], [2, 0, 0, 1, 5, 3, 3, 4]))
        .output("elements", floats(&[2, 2], [2, 0, 3, 4]))
        .output("points", floats(&[2], [3, 1]))
}

fn scatters_with_repeated_indices() -> Case {
    let nodes = [
        node!("ScatterElements", "x, i, u" -> "sums", axis = 1, reduction = "add"),
        node!("ScatterElements", "x, i, u" -> "maxima", axis = 1, reduction = "max"),
        node!("ScatterElements", "x, i, u" -> "replaced", axis = 1),
        node!("ScatterND", "x, row, u" -> "rows"),
    ];
    Case::new(18, nodes)
        .input("x", counting(&[2, 3]))
        .input("i", ints(&[1, 3], [2, -1, 0]))
        .input("u", floats(&[1, 3], [20, 10, -5]))
        .input("row", ints(&[1, 1], [1]))
        .output("sums", floats(&[2, 3], [-5, 1, 32, 3, 4, 5]))
        .output("maxima", floats(&[2, 3], [0, 1, 20, 3, 4, 5]))
        .output("replaced", floats(&[2, 3], [-5, 1, 10, 3, 4, 5]))
        .output("rows", floats(&[2, 3], [0, 1, 2, 20, 10, -5]))
}

fn rankings_with_ties() -> Case {
    let nodes = [
        node!("ArgMax", "x" -> "first", keepdims = 0),
        node!("ArgMax", "x" -> "last", select_last_index = 1),
        node!("TopK", "x, k" -> "values, indices"),
    ];
    let lowest = f32::NEG_INFINITY;
    Case::new(13, nodes)
        .input("x", floats(&[4], [lowest, 5.0, lowest, 5.0]))
        .constant("k", list(&[4]))
        .output("first", ints(&[], [1]))
        .output("last", list(&[3]))
        .output("values", floats(&[4], [5.0, 5.0, lowest, lowest]))
        .output("indices", list(&[1, 3, 0, 2]))
}

fn running_totals() -> Case {
    let nodes = [
        node!("CumSum", "x, axis" -> "forwards"),
        node!("CumSum", "x, axis" -> "backwards", exclusive = 1, reverse = 1),
    ];
    Case::new(14, nodes)
        .input("x", floats(&[5], 1..=5))
        .constant("axis", ints(&[], [-1]))
        .output("forwards", floats(&[5], [1, 3, 6, 10, 15]))
        .output("backwards", floats(&[5], [14, 12, 9, 5, 0]))
}

fn normalisations() -> Case {
    let nodes = [
        node!("LayerNormalization", "x, scale, bias" -> "layer", epsilon = 0.0),
        node!("InstanceNormalization", "x, scale, bias" -> "instance", epsilon = 0.0),
        node!("BatchNormalization", "x, scale, bias, bias, variance" -> "batch", epsilon = 1.0),
        node!("Softmax", "huge" -> "softmax"),
    ];
    Case::new(17, nodes)
        .input("x", floats(&[1, 2, 2], [1, 3, 10, 2]))
        .input("huge", floats(&[2], [1000, 1000]))
        .constant("scale", floats(&[2], [2, 3]))
        .constant("bias", floats(&[2], [0, 1]))
        .constant("variance", floats(&[2], [3, 8]))
        .output("layer", floats(&[1, 2, 2], [-2, 4, 2, -2]))
        .output("instance", floats(&[1, 2, 2], [-2, 2, 4, -2]))
        .output("batch", floats(&[1, 2, 2], [1, 3, 10, 2]))
        .output("softmax", floats(&[2], [0.5, 0.5]))
}

fn causal_attention_with_shared_heads() -> Case {
    // The first head weighs the two keys alike, and the second 1 to 3.
    Case::new(23, [node!("Attention", "q, k, v" -> "y", is_causal = 1)])
        .input("q", floats(&[1, 2, 2, 1], [0, 0, 1, 1]))
        .input("k", floats(&[1, 1, 2, 1], [0.0, 3f32.ln()]))
        .input("v", floats(&[1, 1, 2, 1], [4, 8]))
        .output("y", floats(&[1, 2, 2, 1], [4, 6, 4, 7]))
}

fn rearrangements() -> Case {
    let nodes = [
        node!("DepthToSpace", "depth" -> "space", blocksize = 2),
        node!("SpaceToDepth", "space" -> "back", blocksize = 2),
        node!("Tile", "x, times" -> "tiled"),
        node!("Trilu", "x" -> "lower", upper = 0),
        node!("Split", "x" -> "left, right", axis = 1, num_outputs = 2),
    ];
    Case::new(18, nodes)
        .input("depth", counting(&[1, 8, 1, 1]))
        .input("x", floats(&[2, 3], 1..=6))
        .constant("times", list(&[1, 2]))
        .output("space", floats(&[1, 2, 2, 2], [0, 2, 4, 6, 1, 3, 5, 7]))
        .output("back", counting(&[1, 8, 1, 1]))
        .output("tiled", floats(&[2, 6], [1, 2, 3, 1, 2, 3, 4, 5, 6, 4, 5, 6]))
        .output("lower", floats(&[2, 3], [1, 0, 0, 4, 5, 0]))
        .output("right", floats(&[2, 1], [3, 6]))
}

fn fourier_transform() -> Case {
    let nodes = [
        node!("DFT", "x" -> "spectrum", onesided = 1),
        node!("DFT", "spectrum" -> "back", onesided = 1, inverse = 1),
    ];
    Case::new(20, nodes)
        .input("x", floats(&[1, 4, 1], 1..=4))
        .output("spectrum", floats(&[1, 3, 2], [10, 0, -2, 2, -2, 0]))
        .output("back", floats(&[1, 4, 1], 1..=4))
}

fn grid_sampling() -> Case {
    Case::new(20, [node!("GridSample", "x, grid" -> "y", align_corners = 1)])
        .input("x", floats(&[1, 1, 2, 2], [2, 4, 6, 8]))
        .input("grid", floats(&[1, 1, 3, 2], [0, 0, 1, -1, 2, 1]))
        .output("y", floats(&[1, 1, 1, 3], [5, 4, 4]))
}
