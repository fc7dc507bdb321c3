//! `deeploy-opt`

use std::os::unix::fs::symlink;
use std::{fs, io};

use deeploy_dialects::text::MAX_NESTING;
use expect_test::expect;

use crate::{ACCUMULATOR, Folder};

#[test]
fn an_error_has_its_place_reason_and_remedy() {
    let folder = Folder::new();
    folder.write("bad.mlir", "func.func @\"é\"() { func.call @g() }\n");
    folder.check(
        "deeploy-opt bad.mlir",
        1,
        expect![[r#"
        error: unknown op 'func.call'
         --> bad.mlir:1:20
          |
        1 | func.func @"é"() { func.call @g() }
          |                    ^
          |
          = help: use one of func.func, func.return
    "#]],
    );
}

#[test]
fn every_part_reports_with_its_own_line_and_node() {
    let folder = Folder::new();
    let broken = ACCUMULATOR.replace("add %x, %sum", "abs %x, %sum {node = \"layer/1\"}");
    folder.write("parts.mlir", format!("module {{ ? }}\n// -----\n{broken}// -----\nmodule {{\n"));
    folder.check(
        "deeploy-opt parts.mlir --split-input-file",
        1,
        expect![[r#"
        error: expected an op, found '?'
         --> parts.mlir:1:10
          |
        1 | module { ? }
          |          ^

        error: node "layer/1": 'nn.elementwise' op applies abs to 1 operands, not 2
         --> parts.mlir:6:3
          |
        6 |   %next = nn.elementwise abs %x, %sum {node = "layer/1"} : (!t, !t) -> !t
          |   ^

        error: expected an op, found the end of the file
          --> parts.mlir:11:1
           |
        11 |
           | ^
    "#]],
    );
}

#[test]
fn files_that_are_not_text_are_refused() {
    let folder = Folder::new();
    folder.write("model.h5", b"\x89HDF\r\n");
    folder.check(
        "deeploy-opt model.h5",
        1,
        expect![[r#"
        error: model.h5 is not MLIR text: byte 0 is not UTF-8
         |
         = help: save text as UTF-8, and give a model the extension of its format, such as .onnx
    "#]],
    );
    folder.check(
        "deeploy-opt missing.mlir",
        1,
        expect![[r#"
        error: cannot read missing.mlir: No such file or directory (os error 2)
    "#]],
    );
}

#[test]
fn windows_text_gives_the_same_ir() {
    let folder = Folder::new();
    let text = format!("\u{feff}// é\n{ACCUMULATOR}").replace('\n', "\r\n").replace("  ", "\t");
    folder.write("réseau.mlir", text);
    assert_eq!(folder.run("deeploy-opt réseau.mlir", 0), folder.run("deeploy-opt net.mlir", 0));
}

#[test]
fn wrong_usage_has_its_own_status() {
    let folder = Folder::new();
    let mistakes = [
        "--no-such-pass",
        "--pass-pipeline no-such-pass",
        "--stop-after no-such-pass",
        "--cores many",
        "--lower-to-c --lower-to-pulp",
        "--lower-to-c --cores 2",
    ];
    for flags in mistakes {
        assert!(folder.run(&format!("deeploy-opt net.mlir {flags}"), 2).starts_with("error: "));
    }
}

#[test]
fn a_bad_target_file_is_quoted() {
    let folder = Folder::new();
    folder.write("chip.toml", "name = \"chip\"\ncores = \"eight\"\n");
    folder.check(
        "deeploy-opt net.mlir --target chip.toml",
        1,
        expect![[r#"
            error: in the target chip.toml: TOML parse error at line 2, column 9
              |
            2 | cores = "eight"
              |         ^^^^^^^
            invalid type: string "eight", expected i64
        "#]],
    );
}

#[test]
fn output_is_replaced_whole_or_not_at_all() {
    let folder = Folder::new();
    folder.write("out.mlir", "earlier");
    symlink("out.mlir", folder.path("link.mlir")).unwrap();
    folder.run("deeploy-opt net.mlir --cores 9 -o out.mlir", 1);
    assert_eq!(folder.read("out.mlir"), "earlier");
    assert_eq!(folder.run("deeploy-opt net.mlir -o link.mlir", 0), "");
    assert_eq!(folder.read("out.mlir"), folder.run("deeploy-opt net.mlir", 0));
    assert_eq!(fs::read_dir(folder.path(".")).unwrap().count(), 3);
    folder.check(
        "deeploy-opt net.mlir -o missing/out.mlir",
        1,
        expect![[r#"
            error: cannot write missing/out.mlir: No such file or directory (os error 2)
        "#]],
    );
}

#[test]
fn a_closed_pipe_is_no_error() {
    let (reader, writer) = io::pipe().unwrap();
    drop(reader);
    let folder = Folder::new();
    let mut command = folder.command("deeploy-opt net.mlir --cse --print-ir-after-all");
    assert!(command.stdout(writer.try_clone().unwrap()).stderr(writer).status().unwrap().success());
}

#[test]
fn nesting_works_up_to_its_limit() {
    let folder = Folder::new();
    let nested = |depth| {
        let (open, close) = ("scf.if %c {\n".repeat(depth), "}\n".repeat(depth));
        format!("func.func @f(%c: i1) {{\n{open}{close}return\n}}")
    };
    folder.write("deep.mlir", nested(MAX_NESTING));
    let printed = folder.run("deeploy-opt deep.mlir --canonicalize --fuse", 0);
    assert_eq!(printed.matches("scf.if").count(), MAX_NESTING);
    folder.write("deep.mlir", nested(1000 * MAX_NESTING));
    assert!(folder.run("deeploy-opt deep.mlir", 1).contains("nesting is past the limit"));
}
