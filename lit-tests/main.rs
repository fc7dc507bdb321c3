//! Each `.mlir` file under this folder is a test, in the manner of LLVM's `lit`.
//!
//! A `// RUN:` line is a pipeline, all of whose commands must succeed; a `\` at its end continues
//! it on the next. There is no shell. These are all the words that it may use:
//!
//! | Word | Meaning |
//! |---|---|
//! | `%s`, `%S` | The file, and its folder |
//! | `deeploy-opt`, `deeploy-run`, `mlir-opt` | That program |
//! | `FileCheck FILE` | Matches its input against `CHECK` lines; takes `--check-prefix=NAME` |
//! | `roundtrip` | `deeploy-opt`, whose output must then survive printing and reading in each form |
//! | `roundtrip-upstream` | The same, for IR whose custom form `mlir-opt` must also read |
//! | `not` | The command must be refused, with exit status 1 or 2 |
//! | `2>&1` | The command's standard error goes down the pipe, ahead of its output |
//!
//! Unlike LLVM's, this `FileCheck` does not take a run of spaces as one.
//!
//! A file with a round trip is a second test, `FILE::mlir-opt`, that also sends the IR through
//! `mlir-opt`. It is ignored without that program, as is a file with `// REQUIRES: mlir-opt`.

mod commands;

use std::fs;
use std::path::{Path, PathBuf};

use commands::{Runner, mlir_opt};
use libtest_mimic::{Arguments, Trial};
use walkdir::WalkDir;

fn main() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("lit-tests");
    let files = WalkDir::new(&root).sort_by_file_name().into_iter();
    let files = files.map(|entry| entry.expect("a readable folder").into_path());
    let tests = files.filter(|path| path.extension().is_some_and(|it| it == "mlir"));
    let trials = tests.flat_map(|path| trials(&root, path)).collect();
    libtest_mimic::run(&Arguments::from_args(), trials).exit();
}

fn trials(root: &Path, file: PathBuf) -> Vec<Trial> {
    let name = file.strip_prefix(root).expect("found there").display().to_string();
    let text = fs::read_to_string(&file).expect("a readable test");
    let pipelines = directives(&text, "RUN");
    let needs_mlir = match &directives(&text, "REQUIRES")[..] {
        [] => false,
        [tool] if tool == "mlir-opt" => true,
        other => panic!("{name} requires {other:?}, and only mlir-opt is known"),
    };
    let trial = |name: String, pipelines: Vec<String>, with_mlir: bool| {
        let runner = Runner { file: file.clone(), with_mlir };
        let trial = Trial::test(name, move || {
            assert!(!pipelines.is_empty(), "there is no RUN line");
            let run = |line| runner.run(line).map_err(|reason| format!("RUN: {line}\n{reason}"));
            Ok(pipelines.iter().map(String::as_str).try_for_each(run)?)
        });
        trial.with_ignored_flag(with_mlir && mlir_opt().is_none())
    };
    let trips: Vec<_> = pipelines.iter().filter(|it| it.contains("roundtrip")).cloned().collect();
    let mut trials = vec![trial(name.clone(), pipelines, needs_mlir)];
    if !needs_mlir && !trips.is_empty() {
        trials.push(trial(format!("{name}::mlir-opt"), trips, true));
    }
    trials
}

/// What follows each `// KEYWORD:`, with continued lines joined.
fn directives(text: &str, keyword: &str) -> Vec<String> {
    let prefix = format!("// {keyword}:");
    let lines: Vec<_> =
        text.lines().filter_map(|it| Some(it.strip_prefix(&prefix)?.trim())).collect();
    lines.join("\n").replace("\\\n", " ").lines().map(String::from).collect()
}
