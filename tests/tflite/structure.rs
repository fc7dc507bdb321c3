//! What is refused and how, and which ops a model becomes.

use deeploy_dialects::ir::Element::{F32, I8, I32, U8};
use deeploy_dialects::ir::prelude::*;
use deeploy_dialects::text::{Form, to_text};
use deeploy_opt::import::{Options, tflite};
use expect_test::expect;
use itertools::Itertools;
use libtest_mimic::Trial;

use crate::model::Field::{Absent, Byte, Int};
use crate::model::{Model, NONE, Tensor, plain};
use crate::{cases, import};

pub fn trials() -> Vec<Trial> {
    let tests: [(&str, fn()); 6] = [
        ("every_rule_has_a_case", every_rule_has_a_case),
        ("lists_every_refused_node", lists_every_refused_node),
        ("refuses_endless_subgraphs", refuses_endless_subgraphs),
        ("survives_damaged_files", survives_damaged_files),
        ("layers_have_the_form_of_the_kernels", layers_have_the_form_of_the_kernels),
        ("takes_the_batch_from_the_options", takes_the_batch_from_the_options),
    ];
    let trial = |(name, test): (&str, fn())| {
        Trial::test(name, move || {
            test();
            Ok(())
        })
    };
    tests.map(trial).into()
}

fn refusal(model: &Model) -> String {
    import(&mut Context::new(), &model.file()).err().expect("refused").to_string()
}

fn every_rule_has_a_case() {
    let used = cases::all().iter().flat_map(|case| case.model(0, false).ops).collect_vec();
    let untested = tflite::supported_ops().into_iter().map(|(op, ..)| op);
    assert_eq!(untested.filter(|op| !used.iter().any(|it| it == op)).collect_vec(), [""; 0]);
}

fn lists_every_refused_node() {
    let m = &mut Model::new(0, false);
    let (real, byte) = (plain(F32, &[1, 4]), plain(I8, &[1, 4]).encoded(0.1, 0));
    let (x, q, sizes) = (m.input(&real), m.input(&byte), m.input(&plain(I32, &[2])));
    let x = m.value("TOPK_V2", NONE, &[x], &real);
    let x = m.value("MyOp", NONE, &[x], &real);
    let x = m.value("ADD", (11, &[Byte(4)]), &[x, x], &real);
    let x = m.value("ADD", (11, &[Absent, Absent, Int(1)]), &[x, x], &real);
    let x = m.value("TILE", NONE, &[x, sizes], &real);
    let text = m.value("CAST", NONE, &[x], &Tensor { stored_as: Some(5), ..real.clone() });
    let x = m.value("CAST", NONE, &[text], &real);
    m.output("SIN", NONE, &[x], &plain(F32, &[5]));
    m.output("LOGISTIC", NONE, &[q], &byte);
    m.output("RELU", NONE, &[q], &plain(U8, &[1, 4]));
    m.output("RELU", NONE, &[q], &byte.encoded(0.0, 0));
    expect![[r#"
        node "t3": TOPK_V2: this op is not supported; build the model from the ops in docs/tflite.md, or cut it before this node
        node "t4": custom op "MyOp": this op is not supported; build the model from the ops in docs/tflite.md, or cut it before this node
        node "t5": ADD: fuses an activation other than RELU, RELU6 or RELU_N1_TO_1; make the activation an op of its own
        node "t6": ADD: sets option 2, which is unknown; see docs/tflite.md for the forms that are supported
        node "t7": TILE: needs input 1, "t2", to be known at compile time; make it a constant
        node "t8": CAST: the tensor "t8" holds string, which is not supported; convert the model with dense float32, int8 or 16x8 tensors
        node "t10": SIN: computes a tensor<1x4xf32>, but the file declares a tensor<5xf32>; see docs/tflite.md for the forms that are supported
        node "t11": LOGISTIC: needs its result to have the scale 1/256 and the zero point -128; see docs/tflite.md for the forms that are supported
        node "t12": RELU: is not supported on uint8; convert the model so that it gives float32, int8, int16
        node "t13": RELU: the tensor "t13" has the scale 0; see docs/tflite.md for the forms that are supported"#]].assert_eq(&refusal(m));
}

fn refuses_endless_subgraphs() {
    let m = &mut Model::new(0, false);
    m.op("CALL_ONCE", (103, &[Int(0)]), &[], &[]);
    expect![[r#"node "call_once": CALL_ONCE: nests subgraphs past the limit of 16 levels; see docs/tflite.md for the forms that are supported"#]].assert_eq(&refusal(m));

    let m = &mut Model::new(0, false);
    let flag = plain(Element::Bool, &[1]);
    let same = m.subgraph(|m| {
        let x = m.input(&flag);
        m.expose(x, &flag);
    });
    for start in [m.input(&flag), m.with_bytes(&flag, vec![1])] {
        m.output("WHILE", (93, &[same.clone(), same.clone()]), &[start], &flag);
    }
    expect![[r#"
        node "t2": WHILE: its number of iterations is not known at compile time; loop on a counter with constant bounds, or unroll the loop
        node "t3": WHILE: unrolls to more than 100000 ops; see docs/tflite.md for the forms that are supported"#]].assert_eq(&refusal(m));
}

/// Any outcome but a panic will do.
fn survives_damaged_files() {
    let (mut rng, mut refused) = (fastrand::Rng::with_seed(0), 0);
    let rounds = std::env::var("TFLITE_DAMAGE").map_or(10, |count| count.parse().unwrap());
    for case in cases::all() {
        let file = case.model(0, false).file();
        assert!(import(&mut Context::new(), &file[..file.len() / 2]).is_err());
        for _ in 0..rounds {
            let (mut damaged, at) = (file.clone(), rng.usize(..file.len() / 4) * 4);
            let word = rng.choice([0, 1, 2, 3, 7, -1, -2, i32::MIN, i32::MAX]).unwrap();
            damaged[at..at + 4].copy_from_slice(&word.to_le_bytes());
            refused += usize::from(import(&mut Context::new(), &damaged).is_err());
        }
    }
    assert!(refused > 0);
}

fn layers_have_the_form_of_the_kernels() {
    let m = &mut Model::new(0, false);
    let tensor = |shape: &[i64], scale, zero_point| plain(I8, shape).encoded(scale, zero_point);
    let x = m.input(&tensor(&[1, 2, 2, 1], 0.5, 3));
    let filter = Tensor { scales: vec![0.25, 0.375], ..plain(I8, &[2, 1, 2, 1]) };
    let inputs = [x, m.with_bytes(&filter, vec![1, 2, 3, 4]), m.ints(&[5, 6])];
    let x = m.value(
        "CONV_2D",
        (1, &[Byte(1), Int(1), Int(1), Byte(3)]),
        &inputs,
        &tensor(&[1, 2, 1, 2], 1.0, -4),
    );
    let inputs = [x, m.with_bytes(&tensor(&[1, 4], 0.5, 0), vec![1, 2, 3, 4]), m.ints(&[7])];
    m.output("FULLY_CONNECTED", (8, &[]), &inputs, &tensor(&[1, 1], 2.0, 0));
    let ctx = &mut Context::new();
    let module = import(ctx, &m.file()).unwrap();
    let text = to_text(ctx, module, Form::Custom);
    let ops = text.lines().filter(|line| !line.contains("arith.constant"));
    expect![[r#"
        module {
        func.func @main(%arg0: tensor<1x2x2x1xi8> {nn.name = "t0"}) -> (tensor<1x1xi8> {nn.name = "t6"}) {
        %2 = nn.elementwise sub %arg0, %1 {node = "t3"}
        %3 = nn.conv %2, %0 {channels_last, groups = 1, node = "t3", window = {dilations = array<i64: 1, 1>, high = array<i64: 0, 0>, low = array<i64: 0, 0>, strides = array<i64: 1, 1>}}
        %5 = nn.elementwise add %3, %4 {node = "t3"}
        %9 = nn.rescale double %5, %6, %7, %8 {max = 2, min = -4, node = "t3", zero_point = -4}
        %12 = tensor.reshape %9(%11) {node = "t6"}
        %14 = nn.elementwise sub %12, %13 {node = "t6"}
        %15 = nn.matmul %14, %10 {node = "t6"}
        %17 = nn.elementwise add %15, %16 {node = "t6"}
        %21 = nn.rescale double %17, %18, %19, %20 {max = 127, min = -128, node = "t6", zero_point = 0}
        func.return %21 : tensor<1x1xi8>
        }
        }"#]].assert_eq(&ops.map(|line| line.split(" : (").next().unwrap().trim()).join("\n"));
}

fn takes_the_batch_from_the_options() {
    let case = cases::all().into_iter().find(|case| case.name == "open_batch_f32").unwrap();
    let options = Options { set: vec![("t0:0".into(), "5".into())], ..Options::default() };
    let ctx = &mut Context::new();
    let module = tflite::import(ctx, &case.model(0, false).file(), &options).unwrap().module;
    let signature = deeploy_passes::network::Signature::of(ctx, module).unwrap();
    assert_eq!(signature.outputs[0].ty.shape, [5, 6]);
}
