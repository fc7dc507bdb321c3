//! `deeploy-run`

use deeploy_dialects::ir::{Dense, Element};
use deeploy_opt::arrays;
use expect_test::expect;

use crate::Folder;

const RUN: &str = "deeploy-run net.mlir --on interpreter --inputs in.npz";

impl Folder {
    /// Saves arrays of floats, from their shapes and values.
    fn save(&self, name: &str, arrays: &[(&[i64], &[f32])]) {
        let named = arrays.iter().enumerate().map(|(index, (shape, values))| {
            (
                format!("arr_{index}"),
                Dense::new(shape.to_vec(), Element::F32, values.iter().copied()),
            )
        });
        self.write(name, arrays::encode(&named.collect::<Vec<_>>()).unwrap());
    }
}

#[test]
fn arrays_conform_and_surplus_ones_are_noted() {
    let folder = Folder::new();
    folder.save("in.npz", &[(&[2, 1], &[1.0, -2.0]), (&[], &[0.5])]);
    folder.check(
        RUN,
        0,
        expect![[r#"
        note: the network has no input for these arrays, so they are ignored: arr_1
        output 0 ("sum", tensor<2xi8>): [1, -2]
    "#]],
    );
}

#[test]
fn steps_carry_state_and_are_saved_on_a_leading_axis() {
    let folder = Folder::new();
    folder.save("in.npz", &[(&[3, 2], &[1.0, 2.0, 10.0, 20.0, -1.0, -1.0])]);
    folder.check(&format!("{RUN} --steps --save out.npz --json figures.json"), 0, expect![""]);
    let sums = Dense::new(vec![3, 2], Element::I8, [1, 2, 11, 22, 10, 21]);
    let saved = std::fs::read(folder.path("out.npz")).unwrap();
    assert_eq!(saved, arrays::encode(&[("sum".into(), sums)]).unwrap());
    assert_eq!(folder.read("figures.json"), "{}\n");
    folder.check(
        &format!("{RUN} --steps --expect out.npz"),
        0,
        expect![[r#"
        outputs match: 6 of 6 values
    "#]],
    );
}

#[test]
fn outputs_that_differ_are_named() {
    let folder = Folder::new();
    folder.save("in.npz", &[(&[2], &[1.0, 2.0])]);
    folder.save("values.npz", &[(&[2], &[1.0, 3.0])]);
    folder.check(
        &format!("{RUN} --expect values.npz"),
        3,
        expect![[r#"
        error: output 0 ("sum", tensor<2xi8>): 1 of 2 values differ; [1] is 2, expected 3.0
    "#]],
    );
    folder.save("shape.npz", &[(&[1], &[1.0])]);
    folder.check(&format!("{RUN} --expect shape.npz"), 3, expect![[r#"
        error: output 0 ("sum", tensor<2xi8>): array 'arr_0' has shape [1], which cannot be reshaped to [2]
    "#]]);
    folder.save("none.npz", &[]);
    folder.check(
        &format!("{RUN} --expect none.npz"),
        3,
        expect![[r#"
        error: the network has 1 outputs, and 0 are expected
    "#]],
    );
}

#[test]
fn inputs_that_do_not_suit_are_refused() {
    let folder = Folder::new();
    folder.check(
        "deeploy-run net.mlir --on interpreter",
        1,
        expect![[r#"
        error: there is no array for input 0 ("x", tensor<2xi8>)
         |
         = help: give --inputs FILE.npz, with one array for each input, in order
    "#]],
    );
    folder.save("in.npz", &[(&[2], &[1.0, 200.0])]);
    folder.check(RUN, 1, expect![[r#"
        error: input 0 ("x", tensor<2xi8>): array 'arr_0' holds 200.0 at position 1, which is not a value of i8
         |
         = help: check the order of the arrays, and give values of the input's type
    "#]]);
    folder.save("in.npz", &[(&[2, 2], &[1.0])]);
    folder.check(RUN, 1, expect![[r#"
        error: input 0 ("x", tensor<2xi8>): array 'arr_0' has shape [2, 2], which cannot be reshaped to [2]
         |
         = help: check the order of the arrays; for a sequence of calls, give --steps
    "#]]);
    folder.save("in.npz", &[(&[0, 2], &[])]);
    folder.check(
        &format!("{RUN} --steps"),
        1,
        expect![[r#"
        error: the inputs have [0] steps
         |
         = help: give each input a leading axis of the same size, at least 1, or drop --steps
    "#]],
    );
}

#[test]
fn a_missing_tool_says_what_to_install() {
    let folder = Folder::new();
    folder.save("in.npz", &[(&[2], &[1.0, 2.0])]);
    let mut command = folder.command("deeploy-run net.mlir --inputs in.npz --on gvsoc");
    let output = command.env("PATH", folder.path(".")).output().unwrap();
    assert_eq!(output.status.code(), Some(4));
    expect![[r#"
        error: 'riscv64-unknown-elf-gcc' is not on PATH; install it with picolibc (on Debian: gcc-riscv64-unknown-elf and picolibc-riscv64-unknown-elf)
    "#]].assert_eq(str::from_utf8(&output.stderr).unwrap());
}

#[test]
fn a_case_folder_needs_no_flag_and_its_ir_runs_alike() {
    let folder = Folder::new();
    let digits = concat!(env!("CARGO_MANIFEST_DIR"), "/examples/digits");
    std::os::unix::fs::symlink(digits, folder.path("case")).unwrap();
    folder.check(
        "deeploy-run case --on interpreter",
        0,
        expect![[r#"
        outputs match: 10 of 10 values
    "#]],
    );
    let passes = "--canonicalize --narrow-types --fuse";
    folder.run(
        &format!("deeploy-opt case/network.onnx --input-type image=u8 {passes} -o net.mlir"),
        0,
    );
    let samples = "--steps --inputs case/samples_inputs.npz --expect case/samples_outputs.npz";
    folder.check(
        &format!("deeploy-run net.mlir --on interpreter {samples}"),
        0,
        expect![[r#"
        outputs match: 320 of 320 values
    "#]],
    );
    folder.check("deeploy-opt case/network.onnx", 1, expect![[r#"
        error: node "conv_requant": RequantShift: works on integers, but "conv_out" holds floats
        --> case/network.onnx
         = help: Deeploy's graphs declare integers as floats: give the inputs' real types with --types-from inputs.npz or --input-type NAME=i8
    "#]]);
}
