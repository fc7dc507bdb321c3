//! Bad models and bad files: each is refused with its cause, and none panics.

use std::fs;
use std::path::Path;

use deeploy_dialects::ir::prelude::*;
use deeploy_opt::evaluate::Platform;
use deeploy_opt::import::onnx::proto::{FunctionProto, StringStringEntryProto, TensorProto};
use deeploy_opt::import::{Options, onnx};
use expect_test::expect;
use prost::Message;

use crate::model::*;
use crate::{Named, named};

pub const CHECKS: Named<()> = named![
    one_run_lists_every_refused_node,
    an_inner_node_is_refused_by_its_own_operator,
    missing_types_name_their_flags,
    options_that_do_not_fit,
    broken_graphs,
    pads_that_contradict_auto_pad,
    a_loop_whose_condition_is_in_doubt,
    endless_models,
    other_files_are_named,
    every_truncation_is_refused,
    external_data_stays_in_the_folder,
];

fn one_run_lists_every_refused_node() {
    let mut nodes = [
        node!("Mystery", "x" -> "a"),
        node!("Relu", "a" -> "b"),
        node!("Relu", "b" -> "c", leak = 0.1),
        node!("Gelu", "x" -> "d", approximate = "cubic"),
        node!("Reshape", "x, sizes" -> "e"),
    ];
    nodes[0].name = "first".into();
    let case = Case::new(20, nodes).input("x", counting(&[2])).input("sizes", list(&[2]));
    expect![[r#"
        node "first": Mystery: this operator is not supported; express it with those in docs/onnx.md, or cut the model before it
        node "Relu_2": Relu: the attribute "leak" is not supported; export the node with only the attributes that docs/onnx.md lists
        node "Gelu_3": Gelu: does not support approximate = "cubic"; use one of none, tanh
        node "Reshape_4": Reshape: needs its input "sizes" at compile time, but it depends on data; export it as a constant, or fix a scalar input with --set NAME=VALUE"#]].assert_eq(&case.refusal());
}

fn an_inner_node_is_refused_by_its_own_operator() {
    let body = graph("i, go, v", "go, w", [node!("Mystery", "v" -> "w")]);
    let case = Case::new(13, [node!("Loop", ", , x" -> "y", body = body)]);
    expect![[r#"node "Loop_0/Mystery_0": Mystery: this operator is not supported; express it with those in docs/onnx.md, or cut the model before it"#]].assert_eq(&case.input("x", counting(&[1])).refusal());
}

fn missing_types_name_their_flags() {
    let mut case = crate::forms::requantised_layer();
    case.options = Options::default();
    expect![[r#"node "RequantShift_1": RequantShift: works on integers, but "sums" holds floats; Deeploy's graphs declare integers as floats: give the inputs' real types with --types-from inputs.npz or --input-type NAME=i8"#]].assert_eq(&case.refusal());
}

fn options_that_do_not_fit() {
    let case = || Case::new(13, []).declare("x", &["batch", "seq"]).declare("rate", &[]);
    expect![[r#"the dimension "seq" has no size; fix it with --set seq=N"#]]
        .assert_eq(&case().refusal());
    expect![[r#"
        --set names "len", which is no open dimension or scalar input; it has "batch", "seq", "rate"
        --set seq=-1: that is no size
        --set rate=fast: that is no value of f32"#]]
    .assert_eq(&case().set("len", "3").set("seq", "-1").set("rate", "fast").refusal());
    let mut typed = case().set("seq", "1");
    typed.options.input_types.push(("y".into(), Element::U8));
    expect![[r#"--input-type names "y", which is no input; the inputs are "x", "rate""#]]
        .assert_eq(&typed.refusal());
}

fn broken_graphs() {
    let refusal = |opset, nodes: &[_]| Case::new(opset, nodes).input("x", counting(&[2])).refusal();
    let refusals = [
        refusal(13, &[node!("Neg", "a" -> "b"), node!("Neg", "b" -> "a")]),
        refusal(13, &[node!("Neg", "x" -> "a"), node!("Abs", "x" -> "a")]),
        refusal(13, &[node!("Add", "x, lost" -> "a")]),
        refusal(13, &[node!("Softmax", "x" -> "a", axis = 1)]),
        refusal(6, &[]),
    ];
    expect![[r#"
        ["b"] depend on a cycle of nodes
        two nodes compute the tensor "a"
        node "Add_0": Add: nothing defines the tensor "lost"; the model is incomplete: export it again
        node "Softmax_0": Softmax: names axis 1 of a tensor of rank 1; check the node against the ONNX specification and docs/onnx.md
        the model uses opset 6; export it for an opset from 7 to 29, or convert it with onnx.version_converter"#]].assert_eq(&refusals.join("\n"));
}

fn pads_that_contradict_auto_pad() {
    let conv = node!("Conv", "x, x" -> "y", auto_pad = "VALID", pads = vec![1, 1]);
    expect![[r#"node "Conv_0": Conv: has the pads [1, 1], which its auto_pad contradicts; export it with only one of the two"#]].assert_eq(&Case::new(13, [conv]).input("x", counting(&[1, 1, 3])).refusal());
}

fn a_loop_whose_condition_is_in_doubt() {
    let body = graph("i, go, v", "more, v", [node!("Less", "v, v" -> "more")]);
    let case = Case::new(13, [node!("Loop", ", , x" -> "y", body = body)]);
    expect![[r#"node "Loop_0": Loop: has no condition, but its body gives one that may fail; give the loop a condition that starts true"#]].assert_eq(&case.input("x", counting(&[1])).refusal());
}

fn endless_models() {
    let forever = node!("Loop", ", , x" -> "y", body = graph("i, go, v", "go, v", []));
    expect![[r#"node "Loop_0": Loop: runs more than 1024 iterations, the most that are unrolled; export one step, and call it from your program"#]].assert_eq(&Case::new(13, [forever]).input("x", counting(&[1])).refusal());

    let mut recursive = Case::new(13, [node!("F", "" -> "")]);
    let node = vec![node!("F", "" -> "")];
    recursive.model.functions =
        vec![FunctionProto { name: "F".into(), node, ..Default::default() }];
    assert!(recursive.refusal().contains("more than 32 deep"));
}

fn refusal_of(bytes: &[u8]) -> String {
    let imported =
        onnx::import(&mut Context::new(), bytes, Path::new("m.onnx"), &Options::default());
    imported.err().expect("a refusal").to_string()
}

fn other_files_are_named() {
    let files: [&[u8]; 6] = [
        b"",
        b"version https://git-lfs.github.com/spec/v1\noid sha256:0\nsize 1\n",
        b"\x89HDF\r\n\x1a\n",
        b"PK\x03\x04\0\0",
        b"\x80\x02\x8a\x0a",
        b"\x1c\0\0\0TFL3",
    ];
    expect![[r#"
        m.onnx is empty; copy or export it again
        m.onnx is a Git LFS pointer, not an ONNX model; fetch the model with `git lfs pull`
        m.onnx is a Keras HDF5 file, not an ONNX model; convert it to TFLite or ONNX
        m.onnx is a zip archive, as PyTorch and Keras save, not an ONNX model; export the model to ONNX
        m.onnx is a pickle, as PyTorch saves, not an ONNX model; export the model with torch.onnx.export
        m.onnx is a TFLite model, not an ONNX model; give it the extension .tflite"#]].assert_eq(&files.map(refusal_of).join("\n"));
}

fn every_truncation_is_refused() {
    let bytes = crate::forms::requantised_layer().model.encode_to_vec();
    for length in 1..bytes.len() {
        let refusal = refusal_of(&bytes[..length]);
        assert!(refusal.contains("truncated"), "{length} bytes: {refusal}");
    }
}

fn external_data_stays_in_the_folder() {
    let root = tempfile::tempdir().unwrap();
    let (folder, weights) = (root.path().join("model"), floats(&[2], [10, 20]));
    fs::create_dir(&folder).unwrap();
    for place in [folder.join("weights"), root.path().join("outside")] {
        fs::write(place, [&b"pad"[..], &weights.to_bytes()].concat()).unwrap();
    }
    let case = |location: &str, offset: &str| {
        let entry = |(key, value): (&str, &str)| StringStringEntryProto {
            key: key.into(),
            value: value.into(),
        };
        let external_data = [("location", location), ("offset", offset)].map(entry).to_vec();
        let mut case = Case::new(13, [node!("Add", "x, w" -> "y")]);
        let stored = TensorProto {
            external_data,
            data_location: 1,
            raw_data: Vec::new(),
            ..tensor("w", &weights)
        };
        case.graph().initializer.push(stored);
        case.input("x", counting(&[2])).output("y", floats(&[2], [10, 21]))
    };
    case("weights", "3").check_in(Platform::Interpreter, &folder);
    let absolute = root.path().join("outside").display().to_string();
    for (location, offset, cause) in [
        ("missing", "0", "cannot read the external data \"missing\""),
        ("weights", "4", "is cut short"),
        ("../outside", "3", "no file inside the model's folder"),
        (&absolute, "3", "no file inside the model's folder"),
    ] {
        let error = case(location, offset).import_in(&mut Context::new(), &folder).err();
        let refusal = error.expect("a refusal").to_string();
        assert!(refusal.contains(cause), "{refusal}");
    }
}
