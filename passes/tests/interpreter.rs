//! The interpreter against values that are worked out by hand.

use deeploy_dialects::ir::prelude::*;
use deeploy_dialects::ir::verify;
use deeploy_dialects::text::read_module;
use deeploy_passes::interpreter::Interpreter;
use deeploy_passes::network;
use itertools::Itertools;

/// A tensor from its type and its values in row-major order: `2x2xi8: 1 2 3 4`.
fn tensor(text: &str) -> Dense {
    let (ty, values) = text.split_once(':').unwrap();
    let mut parts = ty.split('x').collect_vec();
    let element: Element = parts.pop().unwrap().parse().unwrap();
    let values = values.split_whitespace().map(|value| match element {
        Element::F32 => Scalar::Float(value.parse().unwrap()),
        _ => Scalar::Int(value.parse().unwrap()),
    });
    Dense::new(parts.iter().map(|size| size.parse().unwrap()).collect(), element, values)
}

/// The outputs of a function for the inputs of each call.
fn interpret(text: &str, calls: &[Vec<Dense>]) -> Result<Vec<Vec<Dense>>> {
    let ctx = &mut Context::new();
    let module = read_module(ctx, text)?;
    verify(ctx, module.op())?;
    let mut interpreter = Interpreter::new(ctx, network::entry(ctx, module)?);
    calls.iter().map(|inputs| interpreter.run(inputs)).collect()
}

/// Checks one op, whose operands are `%a`, `%b` and so on. `TYPES` stands for its signature.
#[track_caller]
fn check(op: &str, inputs: &[&str], expected: &str) {
    let (inputs, expected) = (inputs.iter().copied().map(tensor).collect_vec(), tensor(expected));
    let (types, result) = (inputs.iter().map(TensorType::of), TensorType::of(&expected));
    let arguments =
        ('a'..).zip(types.clone()).map(|(name, ty)| format!("%{name}: {ty}")).join(", ");
    let op = op.replace("TYPES", &format!(": ({}) -> {result}", types.format(", ")));
    let text =
        format!("func.func @f({arguments}) -> {result} {{ %r = {op} return %r : {result} }}");
    let outputs = interpret(&text, &[inputs]).unwrap_or_else(|error| panic!("{error}"));
    assert_eq!(outputs[0][0].values().join(" "), expected.values().join(" "), "{op}");
}

fn window([strides, dilations, low, high]: [&str; 4]) -> String {
    format!(
        "window = {{strides = array<i64: {strides}>, dilations = array<i64: {dilations}>, \
         low = array<i64: {low}>, high = array<i64: {high}>}}"
    )
}

fn rescale(rounding: &str) -> String {
    format!("nn.rescale {rounding} %a, %b, %c, %d {{min = -128, max = 127, zero_point = 0}} TYPES")
}

#[test]
fn rescale_rounds_quarters() {
    // -2.5, -1.75, -1.5, -1.25, -0.5, 0.5, 1.25, 1.5, 1.75 and 2.5
    let quarters = "10xi32: -10 -7 -6 -5 -2 2 5 6 7 10";
    let cases = [
        ("floor", "10xi8: -3 -2 -2 -2 -1 0 1 1 1 2"),
        ("half_up", "10xi8: -2 -2 -1 -1 0 1 1 2 2 3"),
        ("half_even", "10xi8: -2 -2 -2 -1 0 0 1 2 2 2"),
        // Up to a shift of 31 there is only the first rounding.
        ("double", "10xi8: -2 -2 -1 -1 0 1 1 2 2 3"),
    ];
    for (rounding, expected) in cases {
        check(&rescale(rounding), &[quarters, "1xi32: 1", "1xi32: 0", "1xi8: 2"], expected);
        // With no shift there is nothing to round.
        let whole = ["4xi32: -3 -2 2 3", "1xi32: 1", "1xi32: 0", "1xi8: 0"];
        check(&rescale(rounding), &whole, "4xi8: -3 -2 2 3");
    }
}

#[test]
fn double_rounding_differs_from_single() {
    // Eighths. Rounding twice, 3/8 is 1.5/4, then 2/4, then 1; and -4/8 is -2/4, then -1.
    let inputs = ["8xi32: -12 -5 -4 -3 2 3 4 11", "1xi32: 1073741824", "1xi32: 0", "1xi8: 33"];
    check(&rescale("double"), &inputs, "8xi8: -2 -1 -1 0 0 1 1 2");
    check(&rescale("half_up"), &inputs, "8xi8: -1 -1 0 0 0 0 1 1");
}

#[test]
fn rescale_offsets_then_shifts_then_centres_then_clamps() {
    check(
        "nn.rescale floor %a, %b, %c, %d {min = 3, max = 200, zero_point = 10} TYPES",
        &["2x3xi32: -100 4 2147483647 -1 0 1", "2x1xi32: 3 -8", "2x1xi32: 4 16", "2x1xi8: 1 3"],
        "2x3xui8: 3 18 200 13 12 11",
    );
}

#[test]
fn integer_functions() {
    let operands = ["5xi8: -7 7 -7 5 -128", "5xi8: 2 -2 -2 0 -1"];
    let cases = [
        ("div", "5xi32: -3 -3 3 0 128"),
        ("floor_div", "5xi32: -4 -4 3 0 128"),
        ("rem", "5xi32: -1 1 -1 0 0"),
        ("shr", "5xi32: -2 7 -7 5 -128"),
        ("less", "5xi1: 1 0 1 0 1"),
        // The sum is exact, and wraps only into the result's type.
        ("add", "5xi16: -5 5 -9 5 -129"),
        ("add", "5xi8: -5 5 -9 5 127"),
    ];
    for (function, expected) in cases {
        check(&format!("nn.elementwise {function} %a, %b TYPES"), &operands, expected);
    }
}

#[test]
fn floats_round_and_saturate() {
    let ties = ["4xf32: -2.5 -0.5 1.5 2.5"];
    check("nn.elementwise round %a TYPES", &ties, "4xf32: -3 -1 2 3");
    check("nn.elementwise roundeven %a TYPES", &ties, "4xf32: -2 -0 2 2");
    check("nn.elementwise identity %a TYPES", &["4xf32: -1.9 300 -inf NaN"], "4xi8: -1 127 -128 0");
    check(
        "nn.elementwise max %a, %b TYPES",
        &["3xf32: NaN 1 1", "3xf32: 0 NaN 2"],
        "3xf32: NaN NaN 2",
    );
}

#[test]
fn both_sides_broadcast() {
    check(
        "nn.elementwise sub %a, %b TYPES",
        &["2x1xi8: 10 20", "1x3xi8: 1 2 3"],
        "2x3xi8: 9 8 7 19 18 17",
    );
    check(
        "nn.matmul %a, %b TYPES",
        &["2x1x2xi8: 1 2 3 4", "1x2x2xi8: 5 6 7 -8"],
        "2x1x2xi32: 19 -10 43 -14",
    );
}

const IMAGE: &str = "1x1x3x3xi8: 1 2 3 4 5 6 7 8 9";

#[test]
fn conv_with_strides_and_unequal_padding() {
    // With p as padding, the windows are [p p; 1 2], [p p; 3 p], [4 5; 7 8] and [6 p; 9 p].
    let window = window(["2, 2", "1, 1", "1, 0", "0, 1"]);
    let inputs = [IMAGE, "1x1x2x2xi16: 1000 100 10 1"];
    let conv = |more| format!("nn.conv %a, %b {{groups = 1, {window}{more}}} TYPES");
    check(&conv(""), &inputs, "1x1x2x2xi32: 12 30 4578 6090");
    check(&conv(", pad_value = 2"), &inputs, "1x1x2x2xi32: 2212 2232 4578 6292");
}

#[test]
fn conv_with_dilation() {
    let window = window(["1, 1", "2, 1", "0, 0", "0, 0"]);
    let conv = format!("nn.conv %a, %b {{groups = 1, {window}}} TYPES");
    check(&conv, &[IMAGE, "1x1x2x2xi16: 1000 100 10 1"], "1x1x1x2xi32: 1278 2389");
}

#[test]
fn conv_with_groups_in_both_layouts() {
    let conv = |more| {
        format!("nn.conv %a, %b {{groups = 2, {}{more}}} TYPES", window(["1", "1", "0", "0"]))
    };
    let weight = "4x2x1xi8: 10 1 1 10 10 1 -1 0";
    check(&conv(""), &["1x4x2xi8: 1 2 3 4 5 6 7 8", weight], "1x4x2xi32: 13 24 31 42 57 68 -5 -6");
    let transposed = ["1x2x4xi8: 1 3 5 7 2 4 6 8", weight];
    check(&conv(", channels_last"), &transposed, "1x2x4xi32: 13 31 57 -5 24 42 68 -6");
}

#[test]
fn padding_takes_no_part_in_a_pool() {
    // The windows are [-4], [-2 -3] and [-1].
    let window = window(["2", "1", "1", "1"]);
    let cases = [("max", "-4 -2 -1"), ("min", "-4 -3 -1"), ("add", "-4 -5 -1"), ("mul", "-4 6 -1")];
    for ((function, values), element) in cases.into_iter().cartesian_product(["i8", "f32"]) {
        let pool = format!("nn.pool {function} %a {{size = array<i64: 2>, {window}}} TYPES");
        check(&pool, &[&format!("4x{element}: -4 -2 -3 -1")], &format!("3x{element}: {values}"));
    }
}

#[test]
fn reductions_keep_their_axes() {
    check(
        "nn.reduce add %a along [0, 2] TYPES",
        &["2x2x2xi8: 1 2 3 4 5 6 7 127"],
        "1x2x1xi32: 14 141",
    );
    check("nn.reduce mul %a along [1] TYPES", &["2x0xf32:"], "2x1xf32: 1 1");
}

#[test]
fn gather_clamps_its_indices() {
    let data = "2x3xi8: 1 2 3 4 5 6";
    check(
        "nn.gather %a[%b] along 1 TYPES",
        &[data, "2x2xi32: 2 1 -1 9"],
        "2x2x2xi8: 3 2 1 3 6 5 4 6",
    );
    check("nn.gather %a[%b] along 0 TYPES", &[data, "i64: 1"], "3xi8: 4 5 6");
}

#[test]
fn elements_move() {
    let data = "2x3xi8: 1 2 3 4 5 6";
    check(
        "nn.transpose %a by [2, 0, 1] TYPES",
        &["2x1x3xi8: 1 2 3 4 5 6"],
        "3x2x1xi8: 1 4 2 5 3 6",
    );
    check("nn.broadcast %a to [2, 2] TYPES", &["2x1xi8: 1 2"], "2x2xi8: 1 1 2 2");
    let parts = [data, "2x0xi8:", "2x1xi8: 7 8"];
    check("tensor.concat dim(1) %a, %b, %c TYPES", &parts, "2x4xi8: 1 2 3 7 4 5 6 8");
    let extract = "tensor.extract_slice %a[1, 0] [1, 2] [1, 2] : tensor<2x3xi8> to tensor<1x2xi8>";
    check(extract, &[data], "1x2xi8: 4 6");
    let insert = "tensor.insert_slice %a into %b[1] [2] [2] : tensor<2xi8> into tensor<6xi8>";
    check(insert, &["2xi8: -1 -2", "6xi8: 1 2 3 4 5 6"], "6xi8: 1 -1 3 -2 5 6");
    let pad = "tensor.pad %a low[1] high[2] {
        ^bb0(%i: index): %nine = arith.constant 9 : i8 tensor.yield %nine : i8
    } : tensor<2xi8> to tensor<5xi8>";
    check(pad, &["2xi8: 1 2"], "5xi8: 9 1 2 9 9");
}

#[test]
fn a_fused_body_keeps_its_intermediate_types() {
    let fused = "nn.fused %a TYPES { ^bb0(%x: tensor<2xi8>):
        %sum = nn.reduce add %x along [0] : (tensor<2xi8>) -> tensor<1xi8>
        %wide = nn.elementwise abs %sum : (tensor<1xi8>) -> tensor<1xi32>
        nn.yield %wide : tensor<1xi32>
    }";
    check(fused, &["2xi8: 100 100"], "1xi32: 56");
}

#[test]
fn state_carries_over() {
    let accumulator = "!t = tensor<i8>
        func.func @f(%x: !t, %sum: !t) -> (!t, !t) attributes {nn.state = [dense<10> : !t]} {
          %next = nn.elementwise add %x, %sum : (!t, !t) -> !t
          return %next, %next : !t, !t
        }";
    let calls = |values: [&str; 2]| values.map(|value| vec![tensor(value)]);
    let outputs = interpret(accumulator, &calls(["i8: 1", "i8: 2"])).unwrap();
    assert_eq!(outputs, calls(["i8: 11", "i8: 13"]));
    assert!(interpret(accumulator, &calls(["i8: 1", "i32: 2"])).is_err());
}
