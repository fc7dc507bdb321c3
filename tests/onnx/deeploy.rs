//! Deeploy's own operators, against their formulas in plain arithmetic.

use deeploy_dialects::ir::prelude::*;
use deeploy_opt::import::onnx::proto::{NodeProto, OperatorSetIdProto};
use expect_test::expect;
use itertools::{Itertools, izip};

use crate::model::*;
use crate::{Named, named};

pub const CASES: Named<Case> = named![
    polynomial_softmax,
    polynomial_softmax_of_16_bits,
    ita_softmax,
    ita_softmax_in_groups,
    ita_softmax_with_a_short_group,
    integer_gelu,
    integer_hard_swish,
    integer_layer_norm,
    integer_rms_norm,
    integer_rms_norm_of_16_bits,
    no_norm_wraps,
    integer_divisions_and_mean,
    empty_cache,
    softmax_of_rows_in_an_old_opset,
    training_step,
    activation_and_norm_gradients,
];

pub const CHECKS: Named<()> = named![other_forms_are_refused];

const LENGTH: i64 = 12;

/// A node from `x` to `y` that applies `formula` to each row. The rows are random, or extreme.
fn on_rows(
    node: NodeProto,
    [from, to]: [Element; 2],
    formula: impl Fn(&[i64]) -> Vec<i64>,
) -> Case {
    let (min, max) = from.limits().unwrap();
    let mut values = random(&[20, LENGTH], from, 1).ints().collect_vec();
    let extremes: [&dyn Fn(i64) -> i64; 6] = [
        &|_| min,
        &|_| max,
        &|_| 0,
        &|at| if at % 2 == 0 { min } else { max },
        &|at| if at == LENGTH - 1 { max } else { min },
        &|at| at - 7,
    ];
    values.extend(extremes.iter().flat_map(|row| (0..LENGTH).map(row)));
    let shape = [values.len() as i64 / LENGTH, LENGTH];
    let results = ints(&shape, values.chunks(LENGTH as usize).flat_map(formula));
    Case::new(10, [node])
        .whole_input("x", ints(&shape, values), from)
        .output("y", results.converted(to))
}

fn greatest(row: &[i64]) -> i64 {
    *row.iter().max().unwrap()
}

fn polynomial(from: Element) -> Case {
    let node = node!("iSoftmax", "x" -> "y", coeffA = 2, coeffB = 19, coeffC = 190.0, log2 = 7, n_levels = 256);
    on_rows(node, [from, Element::U8], |row| {
        let powers = row.iter().map(|x| {
            let gap = x - greatest(row);
            let octaves = (-gap / 7).min(31);
            (2 * (gap + octaves * 7 + 19).pow(2) + 190) >> octaves
        });
        let total: i64 = powers.clone().sum();
        powers.map(|power| power * 255 / total).collect()
    })
}

fn polynomial_softmax() -> Case {
    polynomial(Element::I8)
}

fn polynomial_softmax_of_16_bits() -> Case {
    polynomial(Element::I16)
}

fn halvings(gap: i64) -> i64 {
    (gap + 16) / 32
}

fn ita_softmax() -> Case {
    on_rows(node!("ITAMax", "x" -> "y", n_levels = 256), [Element::I8, Element::U8], |row| {
        let shifts = row.iter().map(|x| halvings(greatest(row) - x));
        let total: i64 = shifts.clone().map(|shift| 256 >> shift).sum();
        shifts.map(|shift| (255 * 256 / total) >> shift).collect()
    })
}

fn streamed(width: i64) -> Case {
    let node = node!("ITAPartialMax", "x" -> "y", n_levels = 256, group_width = width);
    on_rows(node, [Element::I8, Element::U8], |row| {
        let (mut total, mut peak) = (0, -128);
        for group in row.chunks(width as usize) {
            let next = greatest(group).max(peak);
            total >>= halvings(next - peak);
            total += group.iter().map(|x| 256 >> halvings(next - x)).sum::<i64>();
            peak = next;
        }
        row.iter().map(|x| (127 * 256 / total) >> halvings(greatest(row) - x)).collect()
    })
}

fn ita_softmax_in_groups() -> Case {
    streamed(3)
}

fn ita_softmax_with_a_short_group() -> Case {
    streamed(5)
}

fn integer_gelu() -> Case {
    on_rows(node!("iGELU", "x" -> "y", b = -42, one = 1929), [Element::I8, Element::I32], |row| {
        let curve = |x: i64| 1929 + x.signum() * (1929 - (x.abs().min(42) - 42).pow(2));
        row.iter().map(|&x| x * curve(x).div_euclid(2)).collect()
    })
}

fn integer_hard_swish() -> Case {
    let node = node!("iHardswish", "x" -> "y", three = 50, six = 101, one_over_six = 42);
    on_rows(node, [Element::I8, Element::I32], |row| {
        row.iter().map(|x| x * (x + 50).clamp(0, 101) * 42).collect()
    })
}

fn deviation(row: &[i64]) -> i64 {
    (row.iter().map(|x| x * x).sum::<i64>() / LENGTH + 1).isqrt()
}

fn weights() -> impl Iterator<Item = i64> {
    (0..LENGTH).map(|at| 1001 * at - 3000)
}

fn with_parameters(case: Case) -> Case {
    case.constant("w", ints(&[LENGTH], weights()).converted(Element::F32))
        .constant("b", floats(&[1], [-77]))
}

/// A small `D` shows how the quotients are rounded, and makes some results wrap.
fn integer_layer_norm() -> Case {
    let node = node!("iLayerNorm", "x, w, b" -> "y", D = 4, n_levels = 256);
    with_parameters(on_rows(node, [Element::I8, Element::I8], |row| {
        let centred = row.iter().map(|x| x - row.iter().sum::<i64>() / LENGTH).collect_vec();
        izip!(&centred, weights())
            .map(|(c, w)| (c * w / deviation(&centred) - 77).div_euclid(4))
            .collect()
    }))
}

fn rms_norm(from: Element) -> Case {
    let node = node!("iRMSNorm", "x, w" -> "y", D = 32, n_levels = 256);
    with_parameters(on_rows(node, [from, Element::I8], |row| {
        let scaled = izip!(row, weights()).map(|(x, w)| (x * w / deviation(row)).div_euclid(32));
        scaled.map(|y| y.clamp(-128, 127)).collect()
    }))
}

fn integer_rms_norm() -> Case {
    rms_norm(Element::I8)
}

fn integer_rms_norm_of_16_bits() -> Case {
    rms_norm(Element::I16)
}

fn no_norm_wraps() -> Case {
    let node = node!("iNoNorm", "x, w, b" -> "y", D = 1024, mul = 5, n_levels = 256);
    with_parameters(on_rows(node, [Element::I8, Element::I8], |row| {
        izip!(row, weights()).map(|(x, w)| ((x * w - 77) * 5).div_euclid(1024)).collect()
    }))
}

fn words(shape: &[i64], values: impl IntoIterator<Item = i64>) -> Dense {
    Dense::new(shape.to_vec(), Element::I32, values)
}

fn integer_divisions_and_mean() -> Case {
    let nodes = [
        node!("TrueIntegerDiv", "x" -> "half", Delta = 16384, eta = 200_000, eps = 1, y = 2),
        in_domain(
            "PACTOps",
            node!("IntegerDiv", "x, four" -> "quarter", Delta = 1, eta = 3, eps = 0),
        ),
        node!("IntegerMean", "x" -> "mean", axes = 1, keepdims = 0),
    ];
    Case::new(10, nodes)
        .whole_input("x", ints(&[2, 2], [-6, 1, 6, 9]), Element::I8)
        .constant("four", floats(&[], [4]))
        .output("half", words(&[2, 2], [-6, 1, 6, 9].map(|x| x * 8191)))
        .output("quarter", words(&[2, 2], [-2, 0, 2, 2]))
        .output("mean", words(&[2], [-2, 8]))
}

fn empty_cache() -> Case {
    let x = ints(&[1, 2], [3, -4]);
    Case::new(10, [node!("Concat", "cache, x" -> "y", axis = 0)])
        .input("cache", counting(&[0, 2]))
        .whole_input("x", x.clone(), Element::I8)
        .output("y", x.converted(Element::I8))
}

fn softmax_of_rows_in_an_old_opset() -> Case {
    let mut case = Case::new(10, [node!("Softmax", "x" -> "y")]);
    case.model.opset_import.push(OperatorSetIdProto { domain: "PACTOps".into(), version: 1 });
    case.input("x", floats(&[1, 2, 2], [1, 1, 5, 5])).output("y", floats(&[1, 2, 2], [0.5; 4]))
}

fn training_step() -> Case {
    let nodes = [
        in_domain("com.microsoft", node!("SoftmaxCrossEntropyLossGrad", "logs, labels" -> "g")),
        node!("SGD", "w, g" -> "next", lr = 2.0),
        in_domain("com.microsoft", node!("SoftmaxGrad", "w, p" -> "dx", axis = 1)),
    ];
    let shares = [0.25, 0.75, 0.5, 0.5];
    Case::new(19, nodes)
        .input("logs", floats(&[2, 2], shares.map(f64::ln)))
        .input("labels", list(&[1, 0]))
        .input("p", floats(&[2, 2], shares))
        .constant("w", floats(&[2, 2], [4, 0, 1, 3]))
        .output("next", floats(&[2, 2], [3.875, 0.125, 1.25, 2.75]))
        .output("dx", floats(&[2, 2], [0.75, -0.75, -0.5, 0.5]))
}

/// The input has a mean of 1, a variance of 4, and a mean square of 5.
fn activation_and_norm_gradients() -> Case {
    let nodes = [
        node!("GeluGrad", "dy, x" -> "gelu"),
        in_domain(
            "com.microsoft",
            node!("LayerNormalizationGrad", "dy, x, w, w" -> "norm", epsilon = 0.0),
        ),
        node!("RMSNorm", "x, w" -> "rms", eps = 11.0),
    ];
    let gelu = |x: f64| x / (1.0 + (-1.702 * x).exp());
    let slope = |x: f64| (gelu(x + 1e-6) - gelu(x - 1e-6)) / 2e-6;
    Case::new(19, nodes)
        .input("dy", floats(&[1, 2], [2, 6]))
        .input("x", floats(&[1, 2], [-1, 3]))
        .constant("w", floats(&[2], [1, 3]))
        .output("gelu", floats(&[1, 2], [2.0 * slope(-1.0), 6.0 * slope(3.0)]))
        .output("norm", floats(&[1, 2], [1, -3]))
        .output("rms", floats(&[1, 2], [-0.25, 2.25]))
}

fn other_forms_are_refused() {
    let nodes = [
        node!("iRMSNorm", "x, x" -> "a", D = 8, n_levels = 16),
        node!("iSoftmax", "x" -> "b", coeffA = 1, coeffB = 1, coeffC = 1, log2 = 0, n_levels = 256),
        in_domain("com.microsoft", node!("SoftmaxCrossEntropyLossGrad", "x, x, x" -> "c")),
    ];
    let case = Case::new(10, nodes).whole_input("x", counting(&[2, 2]), Element::I8);
    expect![[r#"
        node "iRMSNorm_0": iRMSNorm: needs n_levels in 256..=256, not 16; check the node against the ONNX specification and docs/onnx.md
        node "iSoftmax_1": iSoftmax: needs log2 in 1..=2147483647, not 0; check the node against the ONNX specification and docs/onnx.md
        node "SoftmaxCrossEntropyLossGrad_2": com.microsoft.SoftmaxCrossEntropyLossGrad: is supported in Deeploy's form, which has 2 inputs, not 3; check the node against the ONNX specification and docs/onnx.md"#]].assert_eq(&case.refusal());
}
