//! Quantised models. The expected values follow the specification: dequantise, compute, quantise.

use deeploy_dialects::ir::prelude::*;
use deeploy_opt::import::onnx::proto::NodeProto;
use expect_test::expect;
use itertools::Itertools;

use crate::model::*;
use crate::{Named, named};

pub const CASES: Named<Case> = named![
    qdq_convolution,
    qlinear_convolution,
    unsigned_weights_in_qgemm,
    sixteen_bit_sums_pass_32_bits,
    product_with_a_float_result,
    qlinear_add_broadcasts,
    chain_of_functions,
    padded_average,
    qlinear_softmax,
    concat_of_two_scales,
    blocked_weights,
    ties_go_to_even_and_ends_saturate,
    dynamic_quantisation,
];

pub const CHECKS: Named<()> = named![no_floats_are_left, misfit_parameters_are_refused];

#[derive(Clone, Copy)]
struct Encoding(f32, i64, Element);

const INPUT: Encoding = Encoding(0.043, -7, Element::I8);
const OTHER: Encoding = Encoding(0.0171, 30, Element::I8);
const OUTPUT: Encoding = Encoding(0.061, -20, Element::I8);

impl Encoding {
    fn reals(self, stored: &Dense) -> Dense {
        floats(stored.shape(), stored.ints().map(|it| (it - self.1) as f32 * self.0))
    }

    fn stored(self, shape: &[i64], real: impl Fn(&[i64]) -> f32) -> Dense {
        let steps = indices(shape).map(|at| (real(&at) / self.0).round_ties_even() + self.1 as f32);
        Dense::new(shape.to_vec(), self.2, steps)
    }
}

impl Case {
    /// The constants `NAME_s` and `NAME_z`.
    fn encoding(self, name: &str, Encoding(scale, zero, element): Encoding) -> Self {
        self.constant(&format!("{name}_s"), floats(&[], [scale]))
            .constant(&format!("{name}_z"), Dense::splat(Vec::new(), element, zero))
    }
}

fn microsoft(node: NodeProto) -> NodeProto {
    in_domain("com.microsoft", node)
}

/// `nodes` compute `real` from `a`, between a quantised input `x` and a quantised output `y`.
fn between(nodes: impl IntoIterator<Item = NodeProto>) -> Case {
    let ends = [
        node!("DequantizeLinear", "x, x_s, x_z" -> "a"),
        node!("QuantizeLinear", "real, y_s, y_z" -> "y"),
    ];
    Case::new(21, ends.into_iter().chain(nodes).collect_vec())
}

/// Adds the operands of a padded convolution with a scale for each channel, and its result.
fn convolution(case: Case, floor: f32) -> Case {
    let (x, w) = (random(&[1, 4, 5, 6], Element::I8, 1), random(&[4, 4, 3, 2], Element::I8, 2));
    let (scales, biases) = ([0.0011f32, 0.0023, 0.0007, 0.0019], [900, -20_000, 0, 31_000]);
    let reals = INPUT.reals(&x);
    let y = OUTPUT.stored(&[1, 4, 4, 7], |out| {
        let products = indices(&[4, 3, 2]).map(|tap| {
            let input = get(&reals, &[0, tap[0], out[2] + tap[1] - 1, out[3] + tap[2]]);
            input.unwrap_or(0.0) * at(&w, &[out[1], tap[0], tap[1], tap[2]])
        });
        let channel = out[1] as usize;
        ((products.sum::<f32>() + biases[channel] as f32 * INPUT.0) * scales[channel]).max(floor)
    });
    case.input("x", x)
        .encoding("x", INPUT)
        .encoding("y", OUTPUT)
        .constant("w", w)
        .constant("w_s", floats(&[4], scales))
        .constant("w_z", Dense::splat(vec![4], Element::I8, 0))
        .constant("b", list(&biases).converted(Element::I32))
        .constant("b_s", floats(&[4], scales.map(|scale| scale * INPUT.0)))
        .output("y", y)
}

fn qdq_convolution() -> Case {
    let case = between([
        node!("DequantizeLinear", "w, w_s, w_z" -> "weights", axis = 0),
        node!("DequantizeLinear", "b, b_s" -> "bias", axis = 0),
        node!("Conv", "a, weights, bias" -> "sums", pads = vec![1i64, 0, 0, 2]),
        node!("Relu", "sums" -> "real"),
    ]);
    convolution(case, 0.0)
}

fn qlinear_convolution() -> Case {
    let pads = vec![1i64, 0, 0, 2];
    let node = node!("QLinearConv", "x, x_s, x_z, w, w_s, w_z, y_s, y_z, b" -> "y", pads = pads);
    convolution(Case::new(13, [node]), f32::MIN)
}

/// An element of the product of two matrices.
fn dot(a: &Dense, b: &Dense, [row, column]: [i64; 2]) -> f32 {
    let product = |k| f64::from(at(a, &[row, k])) * f64::from(at(b, &[k, column]));
    (0..a.shape()[1]).map(product).sum::<f64>() as f32
}

fn unsigned_weights_in_qgemm() -> Case {
    let (of_x, of_w) = (Encoding(0.02, 131, Element::U8), Encoding(0.004, 97, Element::U8));
    let (x, w) = (random(&[3, 8], Element::U8, 3), random(&[5, 8], Element::U8, 4));
    let (bias, a, rows) = ([700, -900, 0, 5000, 12], of_x.reals(&x), of_w.reals(&w));
    let b = tabulate(&[8, 5], |i| at(&rows, &[i[1], i[0]]));
    let of_y = Encoding(0.013, 120, Element::U8);
    let y = of_y.stored(&[3, 5], |i| {
        0.5 * (dot(&a, &b, [i[0], i[1]]) + bias[i[1] as usize] as f32 * of_x.0 * of_w.0)
    });
    let node =
        node!("QGemm", "x, x_s, x_z, w, w_s, w_z, b, y_s, y_z" -> "y", transB = 1, alpha = 0.5);
    let case = Case::new(13, [microsoft(node)]).input("x", x).constant("w", w);
    let case = case.constant("b", list(&bias).converted(Element::I32));
    case.encoding("x", of_x).encoding("w", of_w).encoding("y", of_y).output("y", y)
}

fn sixteen_bit_sums_pass_32_bits() -> Case {
    let (wide, of_y) = (Encoding(1.0, 0, Element::I16), Encoding(1e6, 5, Element::I16));
    let (x, w) = (random(&[4, 64], Element::I16, 5), random(&[64, 3], Element::I16, 6));
    let y = of_y.stored(&[4, 3], |i| dot(&x, &w, [i[0], i[1]]));
    assert!(y.ints().any(|steps| steps.abs() * 1_000_000 > 1 << 32));
    let nodes = [node!("DequantizeLinear", "w, x_s" -> "b"), node!("MatMul", "a, b" -> "real")];
    between(nodes)
        .input("x", x)
        .constant("w", w)
        .encoding("x", wide)
        .encoding("y", of_y)
        .output("y", y)
}

fn product_with_a_float_result() -> Case {
    let (x, w) = (random(&[2, 2, 3], Element::I8, 7), random(&[6, 4], Element::I8, 8));
    let (a, b) = (INPUT.reals(&x).reshaped(vec![2, 6]).unwrap(), OTHER.reals(&w));
    let nodes = [
        node!("DequantizeLinear", "x, x_s, x_z" -> "a"),
        node!("DequantizeLinear", "w, w_s, w_z" -> "b"),
        node!("Flatten", "a" -> "rows"),
        node!("MatMul", "rows, b" -> "y"),
    ];
    let case = Case::new(13, nodes).input("x", x).constant("w", w).encoding("x", INPUT);
    case.encoding("w", OTHER).output("y", tabulate(&[2, 4], |i| dot(&a, &b, [i[0], i[1]])))
}

/// Adds the inputs `x` and `v`, and the result that `real` gives for what they stand for.
fn of_two(case: Case, shapes: [&[i64]; 3], real: fn(&Dense, &Dense, &[i64]) -> f32) -> Case {
    let (x, v) = (random(shapes[0], Element::I8, 9), random(shapes[1], Element::I8, 10));
    let (a, b) = (INPUT.reals(&x), OTHER.reals(&v));
    let case = case.input("x", x).input("v", v).encoding("x", INPUT).encoding("v", OTHER);
    case.encoding("y", OUTPUT).output("y", OUTPUT.stored(shapes[2], |i| real(&a, &b, i)))
}

fn qlinear_add_broadcasts() -> Case {
    let node = microsoft(node!("QLinearAdd", "x, x_s, x_z, v, v_s, v_z, y_s, y_z" -> "y"));
    of_two(Case::new(13, [node]), [&[6, 1], &[9], &[6, 9]], |a, b, i| {
        at(a, &[i[0], 0]) + at(b, &i[1..])
    })
}

fn concat_of_two_scales() -> Case {
    let node = node!("QLinearConcat", "y_s, y_z, x, x_s, x_z, v, v_s, v_z" -> "y", axis = 1);
    of_two(Case::new(13, [microsoft(node)]), [&[3, 4], &[3, 5], &[3, 9]], |a, b, i| {
        get(a, i).unwrap_or_else(|| at(b, &[i[0], i[1] - 4]))
    })
}

fn chain_of_functions() -> Case {
    let x = Dense::new(vec![256], Element::I8, -128..128);
    let (a, of_y) = (INPUT.reals(&x), Encoding(0.02, 14, Element::U8));
    let y = of_y.stored(&[256], |i| at(&a, i) / (1.0 + (-at(&a, i)).exp()));
    let case = between([node!("Sigmoid", "a" -> "gate"), node!("Mul", "a, gate" -> "real")]);
    case.input("x", x).encoding("x", INPUT).encoding("y", of_y).output("y", y)
}

fn padded_average() -> Case {
    let x = random(&[1, 2, 7], Element::I8, 11);
    let a = INPUT.reals(&x);
    let y = OTHER.stored(&[1, 2, 7], |i| {
        let inside = (-1..=1).filter_map(|tap| get(&a, &[0, i[1], i[2] + tap])).collect_vec();
        inside.iter().sum::<f32>() / inside.len() as f32
    });
    let pool = node!("AveragePool", "a" -> "real", kernel_shape = vec![3i64], pads = vec![1i64, 1]);
    between([pool]).input("x", x).encoding("x", INPUT).encoding("y", OTHER).output("y", y)
}

fn qlinear_softmax() -> Case {
    let (x, of_y) =
        (random(&[2, 10, 3], Element::I8, 12), Encoding(1.0 / 256.0, -128, Element::I8));
    let a = OTHER.reals(&x);
    let y = of_y.stored(&[2, 10, 3], |i| {
        at(&a, i).exp() / (0..10).map(|class| at(&a, &[i[0], class, i[2]]).exp()).sum::<f32>()
    });
    let node = node!("QLinearSoftmax", "x, x_s, x_z, y_s, y_z" -> "y", axis = 1, opset = 13);
    Case::new(13, [microsoft(node)])
        .input("x", x)
        .encoding("x", OTHER)
        .encoding("y", of_y)
        .output("y", y)
}

/// The scales vary within each sum, so the sums cannot be integers.
fn blocked_weights() -> Case {
    let (x, w) = (random(&[2, 5], Element::I8, 13), random(&[5, 2], Element::I8, 14));
    let scales = floats(&[3, 2], [0.001, 0.002, 0.004, 0.0005, 0.003, 0.006]);
    let b = tabulate(&[5, 2], |i| at(&w, i) * at(&scales, &[i[0] / 2, i[1]]));
    let y = OUTPUT.stored(&[2, 2], |i| dot(&INPUT.reals(&x), &b, [i[0], i[1]]));
    let case = between([
        node!("DequantizeLinear", "w, w_s" -> "b", axis = 0, block_size = 2),
        node!("MatMul", "a, b" -> "real"),
    ]);
    let case = case.input("x", x).constant("w", w).constant("w_s", scales);
    case.encoding("x", INPUT).encoding("y", OUTPUT).output("y", y)
}

fn ties_go_to_even_and_ends_saturate() -> Case {
    Case::new(21, [node!("QuantizeLinear", "x, y_s, y_z" -> "y")])
        .input("x", floats(&[7], [1.0, 3.0, 5.0, -1.0, -3.0, 1e9, -1e9]))
        .encoding("y", Encoding(2.0, 11, Element::U16))
        .output("y", list(&[11, 13, 13, 11, 9, 65535, 0]).converted(Element::U16))
}

/// The input spans 127.5, so the scale is 0.5, and its least value is 55 steps below zero.
fn dynamic_quantisation() -> Case {
    let nodes = [
        node!("DynamicQuantizeLinear", "x" -> "q, s, z"),
        node!("MatMulInteger", "q, w, z, w_z" -> "sums"),
        microsoft(node!("DynamicQuantizeMatMul", "x, w, w_s, w_z" -> "y")),
    ];
    // The steps are -55, 200 and 3. The centred weights are 1, 2, -4 and 0, -1, 5.
    Case::new(13, nodes)
        .input("x", floats(&[1, 3], [-27.5, 100.0, 1.4]))
        .constant("w", ints(&[3, 2], [3, 2, 4, 1, -2, 7]).converted(Element::I8))
        .encoding("w", Encoding(0.25, 2, Element::I8))
        .output("sums", ints(&[1, 2], [333, -185]).converted(Element::I32))
        .output("y", floats(&[1, 2], [41.625, -23.125]))
}

/// The ops of a network, and how many of them give floats.
fn summary(case: &Case) -> String {
    let ctx = &mut Context::new();
    let module = case.import(ctx).unwrap().module;
    let ops = deeploy_passes::network::entry(ctx, module).unwrap().body(ctx).ops(ctx);
    let results =
        ops.iter().filter(|op| op.name(ctx) != "arith.constant").flat_map(|op| op.results(ctx));
    let floats = results.filter(|result| result.tensor(ctx).element.is_float()).count();
    format!("{floats}: {}\n", case.ops().replace("nn.", "").replace("elementwise", "map"))
}

fn no_floats_are_left() {
    let cases = [
        qdq_convolution,
        qlinear_convolution,
        unsigned_weights_in_qgemm,
        sixteen_bit_sums_pass_32_bits,
        qlinear_add_broadcasts,
        chain_of_functions,
        padded_average,
        qlinear_softmax,
        concat_of_two_scales,
        product_with_a_float_result,
    ];
    expect![[r#"
        0: map conv map rescale
        0: map conv map rescale
        0: map matmul map rescale
        0: matmul rescale
        0: tensor.reshape map map map map map rescale
        0: map gather
        0: map pool rescale
        0: reduce map map gather reduce map gather map map map map map map
        0: map gather map gather tensor.concat
        1: tensor.reshape map matmul map
    "#]]
    .assert_eq(&cases.map(|case| summary(&case())).concat());
}

fn misfit_parameters_are_refused() {
    let nodes = [
        node!("DequantizeLinear", "x, three" -> "a"),
        node!("DequantizeLinear", "x, three" -> "b", axis = 0, block_size = 2),
        node!("DequantizeLinear", "three, three" -> "c", axis = 0),
        node!("QuantizeLinear", "three, three" -> "d", axis = 0, output_dtype = 22),
    ];
    let case = Case::new(21, nodes).input("x", random(&[2, 4], Element::I8, 0));
    expect![[r#"
        node "DequantizeLinear_0": DequantizeLinear: cannot apply scales or zero points of tensor<3xf32> to [2, 4] along axis 1; check the node against the ONNX specification and docs/onnx.md
        node "DequantizeLinear_1": DequantizeLinear: cannot apply scales or zero points of tensor<3xf32> to [2, 4] in blocks of 2; check the node against the ONNX specification and docs/onnx.md
        node "DequantizeLinear_2": DequantizeLinear: needs quantised integers, not tensor<3xf32>; check the node against the ONNX specification and docs/onnx.md
        node "QuantizeLinear_3": QuantizeLinear: the data type int4 (22) is not supported; export with floats, Booleans, int64, or integers of 8 to 32 bits"#]].assert_eq(&case.constant("three", counting(&[3])).refusal());
}
