//! Kinds of graph that compilers tend to get wrong.

use deeploy_dialects::ir::prelude::*;

use crate::model::*;
use crate::{Named, named};

pub const CASES: Named<Case> = named![
    gemm_with_every_shape_of_bias,
    both_operands_broadcast,
    one_weight_in_two_layouts,
    tensor_outlives_its_view,
    outputs_that_are_inputs_or_constants,
    scalars_and_empty_tensors,
    nodes_out_of_order_with_odd_names,
    meanings_of_opset_9,
    meanings_of_opset_18,
    requantised_layer,
    deeploys_integers_meet_floats,
    true_integers_wrap_and_truncate,
    declared_outputs_tell_the_losses_apart,
];

fn gemm_with_every_shape_of_bias() -> Case {
    let (a, b) = (noise(&[4, 2], 1), noise(&[3, 4], 2));
    let product = |o: &[i64]| (0..4).map(|k| at(&a, &[k, o[0]]) * at(&b, &[o[1], k])).sum::<f32>();
    let mut case = Case::new(13, [node!("Gemm", "a, b" -> "plain", transA = 1, transB = 1)])
        .output("plain", tabulate(&[2, 3], product));
    for (seed, shape) in (3..).zip([&[][..], &[1], &[3], &[1, 1], &[1, 3], &[2, 1], &[2, 3]]) {
        let (bias, names) = (noise(shape, seed), [format!("c{seed}"), format!("y{seed}")]);
        let y = tabulate(&[2, 3], |o| {
            let index = o[2 - shape.len()..].iter().zip(shape).map(|(at, size)| at % size);
            0.5 * product(o) - 2.0 * at(&bias, &index.collect::<Vec<_>>())
        });
        let mut gemm =
            node!("Gemm", "a, b" -> "", transA = 1, transB = 1, alpha = 0.5, beta = -2.0);
        gemm.input.push(names[0].clone());
        gemm.output.push(names[1].clone());
        case.graph().node.push(gemm);
        case = case.constant(&names[0], bias).output(&names[1], y);
    }
    case.input("a", a).constant("b", b)
}

fn both_operands_broadcast() -> Case {
    let (a, b, c) = (noise(&[2, 1, 2, 3], 1), noise(&[4, 3, 1], 2), noise(&[3], 3));
    let nodes = [
        node!("MatMul", "a, b" -> "product"),
        node!("Sub", "c, b" -> "difference"),
        node!("MatMul", "c, b" -> "row"),
    ];
    let dot =
        |left: &dyn Fn(i64) -> f32, batch| (0..3).map(|k| left(k) * at(&b, &[batch, k, 0])).sum();
    Case::new(13, nodes)
        .output("product", tabulate(&[2, 4, 2, 1], |o| dot(&|k| at(&a, &[o[0], 0, o[2], k]), o[1])))
        .output("difference", tabulate(&[4, 3, 3], |o| at(&c, &[o[2]]) - at(&b, &[o[0], o[1], 0])))
        .output("row", tabulate(&[4, 1], |o| dot(&|k| at(&c, &[k]), o[0])))
        .input("a", a)
        .input("b", b)
        .constant("c", c)
}

fn one_weight_in_two_layouts() -> Case {
    Case::new(13, [node!("Gemm", "x, w" -> "code", transB = 1), node!("MatMul", "code, w" -> "y")])
        .input("x", floats(&[1, 3], [1, 0, -1]))
        .constant("w", floats(&[2, 3], [1, 2, 3, 4, 6, 5]))
        .output("y", floats(&[1, 3], [-6, -10, -11]))
}

/// `t` is viewed, used twice by one op, read again afterwards, and given as an output.
fn tensor_outlives_its_view() -> Case {
    let nodes = [
        node!("Neg", "x" -> "t"),
        node!("Flatten", "t" -> "view", axis = 0),
        node!("Abs", "view" -> "flat"),
        node!("MatMul", "t, t" -> "square"),
        node!("Add", "square, t" -> "y"),
    ];
    Case::new(13, nodes)
        .input("x", floats(&[2, 2], [1, 2, 3, 4]))
        .output("flat", floats(&[1, 4], [1, 2, 3, 4]))
        .output("t", floats(&[2, 2], [-1, -2, -3, -4]))
        .output("y", floats(&[2, 2], [6, 8, 12, 18]))
}

fn outputs_that_are_inputs_or_constants() -> Case {
    Case::new(13, [node!("Relu", "x" -> "y"), node!("Identity", "y" -> "again")])
        .input("unused", counting(&[5]))
        .input("x", floats(&[2], [-1, 2]))
        .constant("c", list(&[7, 8]))
        .output("x", floats(&[2], [-1, 2]))
        .output("c", list(&[7, 8]))
        .output("y", floats(&[2], [0, 2]))
        .output("again", floats(&[2], [0, 2]))
}

fn scalars_and_empty_tensors() -> Case {
    let nodes = [
        node!("Concat", "empty, x" -> "joined", axis = 0),
        node!("ReduceSum", "joined" -> "sum", keepdims = 0),
        node!("Clip", "sum, , s" -> "clipped"),
        node!("ReduceSum", "empty" -> "nothing", keepdims = 0),
        node!("Mul", "empty, s" -> "still_empty"),
    ];
    Case::new(13, nodes)
        .input("empty", counting(&[0, 2]))
        .input("x", floats(&[1, 2], [3, 4]))
        .input("s", floats(&[], [5]))
        .output("clipped", floats(&[], [5]))
        .output("nothing", floats(&[], [0]))
        .output("still_empty", counting(&[0, 2]))
}

fn nodes_out_of_order_with_odd_names() -> Case {
    let mut nodes =
        [node!("Add", "*/, int" -> "größe"), node!("Abs", "0" -> "*/"), node!("Neg", "int" -> "0")];
    nodes[0].name = "*/ \"\\\n#error".into();
    Case::new(13, nodes).input("int", floats(&[2], [-1, 2])).output("größe", floats(&[2], [0, 4]))
}

fn meanings_of_opset_9() -> Case {
    let nodes = [
        node!("Softmax", "zeros" -> "softmax"),
        node!("Clip", "x" -> "clip", min = 1.0, max = 2.0),
        node!("Slice", "x" -> "slice", starts = vec![1], ends = vec![9], axes = vec![1]),
        node!("ReduceSum", "x" -> "sum", axes = vec![0]),
        node!("Upsample", "x, scales" -> "resized", mode = "linear"),
    ];
    Case::new(9, nodes)
        .input("zeros", floats(&[1, 2, 2], [0; 4]))
        .input("x", counting(&[2, 2]))
        .constant("scales", floats(&[2], [1, 2]))
        .output("softmax", floats(&[1, 2, 2], [0.25; 4]))
        .output("clip", floats(&[2, 2], [1, 1, 2, 2]))
        .output("slice", floats(&[2, 1], [1, 3]))
        .output("sum", floats(&[1, 2], [2, 4]))
        .output("resized", floats(&[2, 4], [0.0, 0.5, 1.0, 1.0, 2.0, 2.5, 3.0, 3.0]))
}

fn meanings_of_opset_18() -> Case {
    let nodes = [
        node!("Softmax", "zeros" -> "softmax", axis = 1),
        node!("Slice", "x, one, far, one, back" -> "slice"),
        node!("ReduceMean", "x, one" -> "mean"),
        node!("ReduceSum", "x" -> "same", noop_with_empty_axes = 1),
        node!("Resize", "x, , scales" -> "resized", mode = "linear"),
    ];
    Case::new(18, nodes)
        .input("zeros", floats(&[1, 2, 2], [0; 4]))
        .input("x", counting(&[2, 2]))
        .constant("one", list(&[1]))
        .constant("far", list(&[i64::MIN]))
        .constant("back", list(&[-1]))
        .constant("scales", floats(&[2], [1, 2]))
        .output("softmax", floats(&[1, 2, 2], [0.5; 4]))
        .output("slice", floats(&[2, 2], [1, 0, 3, 2]))
        .output("mean", floats(&[2, 1], [0.5, 2.5]))
        .output("same", counting(&[2, 2]))
        .output("resized", floats(&[2, 4], [0.0, 0.25, 0.75, 1.0, 2.0, 2.25, 2.75, 3.0]))
}

/// A dense layer as Deeploy writes it.
pub fn requantised_layer() -> Case {
    let nodes = [
        node!("Gemm", "x, w, b" -> "sums", transB = 1),
        node!("RequantShift", "sums, mul, add" -> "y", div = 4, n_levels_out = 256, signed = 1),
    ];
    // The sums are 10, -10 and 20000. Two land on a tie, which goes up.
    Case::new(13, nodes)
        .whole_input("x", floats(&[1, 2], [200, 1]), Element::U8)
        .constant("w", floats(&[3, 2], [0, 7, 0, -7, 100, 0]))
        .constant("b", floats(&[3], [3, -3, 0]))
        .constant("mul", floats(&[3], [1, 3, 1]))
        .constant("add", floats(&[3], [0, 4, 0]))
        .output("y", ints(&[1, 3], [3, -6, 127]).converted(Element::I8))
}

fn deeploys_integers_meet_floats() -> Case {
    let nodes = [
        node!("Add", "x, x" -> "sum"),
        node!("Mul", "x, half" -> "scaled"),
        node!("Div", "x, two" -> "quotient"),
        node!("ReduceMean", "x" -> "mean"),
    ];
    Case::new(13, nodes)
        .whole_input("x", floats(&[2], [-128, 5]), Element::I8)
        .constant("half", floats(&[], [0.5]))
        .constant("two", floats(&[], [2]))
        .output("sum", list(&[-256, 10]).converted(Element::I32))
        .output("scaled", floats(&[2], [-64.0, 2.5]))
        .output("quotient", floats(&[2], [-64.0, 2.5]))
        .output("mean", list(&[-61]).converted(Element::I32))
}

fn true_integers_wrap_and_truncate() -> Case {
    let bytes = |values: &[i64]| list(values).converted(Element::I8);
    let nodes = [
        node!("Add", "x, x" -> "sum"),
        node!("Div", "x, d" -> "quotient"),
        node!("Mod", "x, d" -> "modulo"),
        node!("Pow", "big, three" -> "power"),
    ];
    Case::new(14, nodes)
        .input("x", bytes(&[100, -7]))
        .input("big", list(&[1001, -3]))
        .input("three", list(&[5, 3]))
        .constant("d", bytes(&[-3, 2]))
        .output("sum", bytes(&[-56, -14]))
        .output("quotient", bytes(&[-33, -3]))
        .output("modulo", bytes(&[-2, 1]))
        .output("power", list(&[1001i64.pow(5), -27]))
}

fn declared_outputs_tell_the_losses_apart() -> Case {
    let nodes = [
        node!("SoftmaxCrossEntropyLoss", "x, labels" -> "standard"),
        node!("SoftmaxCrossEntropyLoss", "x, labels" -> "deeploys"),
    ];
    Case::new(13, nodes)
        .input("x", floats(&[1, 2], [0.0, 3f32.ln()]))
        .input("labels", list(&[0]))
        .output("standard", floats(&[], [4f32.ln()]))
        .output("deeploys", floats(&[1, 2], [0.25f32.ln(), 0.75f32.ln()]))
}
