//! Padding, dilation, groups and transposed convolution, against their definitions.

use deeploy_dialects::ir::prelude::*;

use crate::model::*;
use crate::{Named, named};

pub const CASES: Named<Case> = named![
    conv_with_unequal_pads_dilation_and_groups,
    conv_after_padding_that_is_not_zero,
    conv_with_automatic_padding,
    conv_transpose_with_everything,
    conv_transpose_with_a_stride_past_its_kernel,
    max_pool_of_negative_values_with_indices,
    max_unpool_into_a_stated_shape,
    average_pools_count_what_they_should,
    pads_in_every_mode,
];

fn conv_with_unequal_pads_dilation_and_groups() -> Case {
    let (x, w, b) = (noise(&[2, 4, 7, 6], 1), noise(&[6, 2, 3, 2], 2), noise(&[6], 3));
    let y = tabulate(&[2, 6, 3, 7], |o| {
        let terms = indices(&[2, 3, 2]).map(|t| {
            let place = [o[0], o[1] / 3 * 2 + t[0], o[2] * 2 + t[1] * 2 - 2, o[3] + t[2] * 3 - 1];
            get(&x, &place).unwrap_or(0.0) * at(&w, &[o[1], t[0], t[1], t[2]])
        });
        terms.sum::<f32>() + at(&b, &[o[1]])
    });
    let conv = node!("Conv", "x, w, b" -> "y",
        group = 2, pads = vec![2, 1, 0, 3], strides = vec![2, 1], dilations = vec![2, 3]);
    Case::new(13, [conv]).input("x", x).constant("w", w).constant("b", b).output("y", y)
}

fn conv_after_padding_that_is_not_zero() -> Case {
    let nodes = [
        node!("Pad", "x" -> "p", pads = vec![0, 0, 1, 0, 0, 0], value = -7.0),
        node!("Conv", "p, w" -> "y", pads = vec![1, 1]),
    ];
    // The samples are 0, -7, 1, 2, 3, 0.
    Case::new(10, nodes)
        .whole_input("x", floats(&[1, 1, 3], [1, 2, 3]), Element::U8)
        .constant("w", floats(&[1, 1, 2], [10, 1]))
        .output("y", floats(&[1, 1, 5], [-7, -69, 12, 23, 30]).converted(Element::I32))
}

fn conv_with_automatic_padding() -> Case {
    let nodes = [
        node!("Conv", "x, w" -> "upper", auto_pad = "SAME_UPPER"),
        node!("Conv", "x, w" -> "lower", auto_pad = "SAME_LOWER"),
        node!("Conv", "x, w" -> "valid", auto_pad = "VALID"),
    ];
    Case::new(11, nodes)
        .input("x", floats(&[1, 1, 3], [1, 2, 3]))
        .constant("w", floats(&[1, 1, 2], [10, 1]))
        .output("upper", floats(&[1, 1, 3], [12, 23, 30]))
        .output("lower", floats(&[1, 1, 3], [1, 12, 23]))
        .output("valid", floats(&[1, 1, 2], [12, 23]))
}

fn conv_transpose_with_everything() -> Case {
    let (x, w) = (noise(&[2, 4, 3, 4], 4), noise(&[4, 3, 3, 2], 5));
    let y = tabulate(&[2, 6, 9, 10], |o| {
        let lands = |t: &Vec<i64>| t[1] * 2 + t[3] * 2 - 1 == o[2] && t[2] * 3 + t[4] == o[3];
        let terms = indices(&[2, 3, 4, 3, 2]).filter(lands).map(|t| {
            let channel = o[1] / 3 * 2 + t[0];
            at(&x, &[o[0], channel, t[1], t[2]]) * at(&w, &[channel, o[1] % 3, t[3], t[4]])
        });
        terms.sum()
    });
    let conv = node!("ConvTranspose", "x, w" -> "y", group = 2, strides = vec![2, 3],
        dilations = vec![2, 1], pads = vec![1, 0, 0, 2], output_padding = vec![1, 1]);
    Case::new(13, [conv]).input("x", x).constant("w", w).output("y", y)
}

fn conv_transpose_with_a_stride_past_its_kernel() -> Case {
    Case::new(13, [node!("ConvTranspose", "x, w, b" -> "y", strides = vec![3])])
        .input("x", floats(&[1, 1, 2], [1, 2]))
        .constant("w", floats(&[1, 1, 2], [10, 20]))
        .constant("b", floats(&[1], [1]))
        .output("y", floats(&[1, 1, 5], [11, 21, 1, 21, 41]))
}

fn max_pool_of_negative_values_with_indices() -> Case {
    let pool = node!("MaxPool", "x" -> "y, i",
        kernel_shape = vec![2], strides = vec![2], pads = vec![1, 0], ceil_mode = 1);
    Case::new(12, [pool])
        .input("x", floats(&[1, 2, 4], [-5, -3, -3, -9, -1, -8, -2, -4]))
        .output("y", floats(&[1, 2, 3], [-5, -3, -9, -1, -2, -4]))
        .output("i", ints(&[1, 2, 3], [0, 1, 3, 4, 6, 7]))
}

fn max_unpool_into_a_stated_shape() -> Case {
    let unpool =
        node!("MaxUnpool", "x, i, shape" -> "y", kernel_shape = vec![2], strides = vec![2]);
    Case::new(11, [unpool])
        .input("x", floats(&[1, 2, 1], [7, 8]))
        .input("i", ints(&[1, 2, 1], [1, 3]))
        .constant("shape", list(&[1, 2, 3]))
        .output("y", floats(&[1, 2, 3], [0, 7, 0, 8, 0, 0]))
}

fn average_pools_count_what_they_should() -> Case {
    let nodes = [
        node!("AveragePool", "x" -> "without",
            kernel_shape = vec![2], strides = vec![2], pads = vec![1, 0], ceil_mode = 1),
        node!("AveragePool", "x" -> "with", count_include_pad = 1,
            kernel_shape = vec![2], strides = vec![2], pads = vec![1, 0], ceil_mode = 1),
    ];
    Case::new(19, nodes)
        .input("x", floats(&[1, 1, 4], [2, 4, 6, 8]))
        .output("without", floats(&[1, 1, 3], [2, 5, 8]))
        .output("with", floats(&[1, 1, 3], [1, 5, 8]))
}

fn pads_in_every_mode() -> Case {
    let nodes = [
        node!("Pad", "x, pads, value" -> "constant"),
        node!("Pad", "x, pads" -> "edge", mode = "edge"),
        node!("Pad", "x, pads" -> "reflect", mode = "reflect"),
        node!("Pad", "x, pads" -> "wrap", mode = "wrap"),
        node!("Pad", "x, cuts, value" -> "cut"),
    ];
    Case::new(19, nodes)
        .input("x", floats(&[3], [1, 2, 3]))
        .constant("pads", list(&[2, 1]))
        .constant("cuts", list(&[-1, 2]))
        .constant("value", floats(&[], [9]))
        .output("constant", floats(&[6], [9, 9, 1, 2, 3, 9]))
        .output("edge", floats(&[6], [1, 1, 1, 2, 3, 3]))
        .output("reflect", floats(&[6], [3, 2, 1, 2, 3, 2]))
        .output("wrap", floats(&[6], [2, 3, 1, 2, 3, 1]))
        .output("cut", floats(&[4], [2, 3, 9, 9]))
}
