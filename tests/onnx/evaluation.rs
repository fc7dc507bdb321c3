//! What is evaluated during import, and the little that it leaves.

use deeploy_dialects::ir::prelude::*;
use deeploy_opt::import::onnx::proto::{AttributeProto, FunctionProto};
use deeploy_passes::network::Signature;

use crate::model::*;
use crate::{Named, named};

pub const CASES: Named<Case> = named![
    shape_chain,
    branch_on_a_set_input,
    branch_on_data,
    functions_with_attributes,
    sequences,
    loop_with_scan_output,
    loop_that_data_ends,
    scan_backwards,
    open_bounds_as_onnxruntime_reads_them,
];

pub const CHECKS: Named<()> = named![
    known_values_leave_no_code,
    sizes_come_from_set_then_arrays_then_one,
    sequence_outputs_are_flattened,
];

fn known_values_leave_no_code() {
    assert_eq!(shape_chain().ops(), "tensor.reshape");
    assert_eq!(branch_on_a_set_input().ops(), "nn.elementwise");
    assert_eq!(sequences().ops(), "tensor.concat");
    // The form that the tuned kernels match.
    assert_eq!(crate::forms::requantised_layer().ops(), "nn.matmul nn.elementwise nn.rescale");
}

fn shape_chain() -> Case {
    let nodes = [
        node!("Shape", "x" -> "shape"),
        node!("Gather", "shape, last" -> "width"),
        node!("Unsqueeze", "width, zero" -> "widths"),
        node!("Concat", "widths, open" -> "sizes", axis = 0),
        node!("Reshape", "x, sizes" -> "y"),
    ];
    Case::new(13, nodes)
        .input("x", counting(&[2, 2, 3]))
        .constant("last", ints(&[], [-1]))
        .constant("zero", list(&[0]))
        .constant("open", list(&[-1]))
        .output("y", counting(&[3, 4]))
}

fn branch_on_a_set_input() -> Case {
    let branch = node!("If", "is_fast" -> "y",
        then_branch = graph("", "t", [node!("Neg", "x" -> "t")]),
        else_branch = graph("", "e", [node!("NoSuchOp", "x" -> "e")]));
    Case::new(13, [node!("Greater", "rate, limit" -> "is_fast"), branch])
        .declare("rate", &[])
        .set("rate", "16000")
        .input("x", floats(&[2], [1, 2]))
        .constant("limit", floats(&[], [8000]))
        .output("y", floats(&[2], [-1, -2]))
}

/// The branches read `t`, which a later node of the outer graph computes.
fn branch_on_data() -> Case {
    let (negated, same) = (graph("", "n", [node!("Neg", "t" -> "n")]), graph("", "t", []));
    let nodes = [
        node!("If", "yes" -> "a", then_branch = negated.clone(), else_branch = same.clone()),
        node!("If", "no" -> "b", then_branch = negated, else_branch = same),
        node!("Abs", "x" -> "t"),
    ];
    Case::new(13, nodes)
        .input("yes", truth(true))
        .input("no", truth(false))
        .input("x", floats(&[2], [-1, 2]))
        .output("a", floats(&[2], [-1, -2]))
        .output("b", floats(&[2], [1, 2]))
}

fn functions_with_attributes() -> Case {
    let leak = FunctionProto {
        name: "Leak".into(),
        input: names("in"),
        output: names("out"),
        attribute_proto: vec![AttributeProto { name: "slope".into(), ..0.5.attribute() }],
        node: vec![node!("LeakyRelu", "in" -> "out", alpha = Argument("slope"))],
        ..FunctionProto::default()
    };
    let twice = FunctionProto {
        name: "Twice".into(),
        attribute: names("first"),
        attribute_proto: Vec::new(),
        node: vec![
            node!("Leak", "in" -> "x", slope = Argument("first")),
            node!("Leak", "x" -> "out"),
        ],
        ..leak.clone()
    };
    let mut case =
        Case::new(16, [node!("Twice", "x" -> "y", first = 3.0), node!("Twice", "x" -> "z")]);
    case.model.functions = vec![twice, leak];
    case.input("x", floats(&[2], [-4, 4]))
        .output("y", floats(&[2], [-6, 4]))
        .output("z", floats(&[2], [-1, 4]))
}

fn sequences() -> Case {
    let nodes = [
        node!("SequenceConstruct", "a, a" -> "pair"),
        node!("SequenceInsert", "pair, b, zero" -> "three"),
        node!("SequenceErase", "three" -> "two"),
        node!("Optional", "two" -> "maybe"),
        node!("OptionalGetElement", "maybe" -> "surely"),
        node!("ConcatFromSequence", "surely" -> "y", axis = 0),
        node!("SequenceLength", "three" -> "length"),
    ];
    Case::new(18, nodes)
        .input("a", floats(&[1], [1]))
        .input("b", floats(&[2], [2, 3]))
        .constant("zero", ints(&[], [0]))
        .output("y", floats(&[3], [2, 3, 1]))
        .output("length", ints(&[], [3]))
}

fn loop_with_scan_output() -> Case {
    let body = [node!("Gather", "x, i" -> "term"), node!("Add", "sum, term" -> "next")];
    let body = graph("i, go, sum", "go, next, next", body);
    Case::new(13, [node!("Loop", "trips, , start" -> "total, partial", body = body)])
        .input("x", floats(&[4], [1, 2, 3, 4]))
        .constant("trips", ints(&[], [3]))
        .constant("start", floats(&[], [10]))
        .output("total", floats(&[], [16]))
        .output("partial", floats(&[3], [11, 13, 16]))
}

fn loop_that_data_ends() -> Case {
    let body = [node!("Add", "v, v" -> "twice"), node!("Less", "twice, limit" -> "more")];
    Case::new(
        13,
        [node!("Loop", "trips, go, x" -> "y", body = graph("i, c, v", "more, twice", body))],
    )
    .input("x", floats(&[], [3]))
    .constant("trips", ints(&[], [6]))
    .constant("go", truth(true))
    .constant("limit", floats(&[], [10]))
    .output("y", floats(&[], [12]))
}

fn open_bounds_as_onnxruntime_reads_them() -> Case {
    let nodes = [
        node!("Slice", "x, last, end, one, last" -> "reversed"),
        node!("Squeeze", "reversed, none" -> "y"),
    ];
    Case::new(13, nodes)
        .input("x", floats(&[1, 3], [1, 2, 3]))
        .constant("last", ints(&[1], [-1]))
        .constant("end", Dense::splat(vec![1], Element::I64, i64::MAX))
        .constant("one", ints(&[1], [1]))
        .constant("none", ints(&[0], []))
        .output("y", floats(&[3], [3, 2, 1]))
}

fn scan_backwards() -> Case {
    let scan = node!("Scan", "start, x" -> "total, partial",
        body = graph("sum, column", "next, next", [node!("Add", "sum, column" -> "next")]),
        num_scan_inputs = 1, scan_input_axes = vec![1], scan_input_directions = vec![1],
        scan_output_axes = vec![-1], scan_output_directions = vec![1]);
    Case::new(16, [scan])
        .input("x", counting(&[2, 3]))
        .constant("start", floats(&[2], [0, 0]))
        .output("total", floats(&[2], [3, 12]))
        .output("partial", floats(&[2, 3], [3, 3, 2, 12, 9, 5]))
}

/// The signature of the imported network, and the notes.
fn signature(case: &Case) -> (Signature, Vec<String>) {
    let ctx = &mut Context::new();
    let imported = case.import(ctx).unwrap();
    (Signature::of(ctx, imported.module).unwrap(), imported.notes)
}

fn sizes_come_from_set_then_arrays_then_one() {
    let case = Case::new(13, []).declare("x", &["batch", "seq", ""]).declare("y", &["seq"]);
    let mut case = case.set("seq", "5").set("x:2", "7");
    let shapes = |case: &Case| {
        let (signature, notes) = signature(case);
        (signature.inputs.into_iter().map(|port| port.ty.shape).collect::<Vec<_>>(), notes.len())
    };
    assert_eq!(shapes(&case), (vec![vec![1, 5, 7], vec![5]], 1));
    case.options.array_shapes = vec![vec![3, 9, 9]];
    assert_eq!(shapes(&case), (vec![vec![3, 5, 7], vec![5]], 0));
    case.options.array_shapes = vec![vec![70]];
    assert_eq!(shapes(&case), (vec![vec![2, 5, 7], vec![5]], 0));
}

fn sequence_outputs_are_flattened() {
    let case = Case::new(13, [node!("SplitToSequence", "x" -> "rows", keepdims = 0)]);
    let case = case.input("x", counting(&[2, 3])).output("rows", counting(&[3]));
    let ports =
        signature(&case).0.outputs.into_iter().map(|port| (port.name.unwrap(), port.ty.shape));
    assert_eq!(ports.collect::<Vec<_>>(), [("rows.0".into(), vec![3]), ("rows.1".into(), vec![3])]);
}
