//! Asks TFLite Micro for a model's outputs, and keeps its answers.

use std::ffi::OsString;
use std::fs;
use std::process::Command;

use deeploy_dialects::ir::prelude::*;
use itertools::Itertools;

use crate::cases::Case;

const FOLDER: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/tflite");

/// Every element of every output of every step.
pub type Answer = Vec<Scalar>;

fn python() -> Command {
    Command::new(std::env::var_os("PYTHON").unwrap_or_else(|| OsString::from("python3")))
}

pub fn is_installed() -> bool {
    let probe = "import importlib.util as u; assert u.find_spec('tflite_micro') and u.find_spec('ai_edge_litert')";
    python().args(["-c", probe]).output().is_ok_and(|output| output.status.success())
}

/// The oracle's answer for each case.
pub fn ask(cases: &[Case], seed: u64) -> Vec<Answer> {
    let folder = tempfile::tempdir().unwrap();
    let models = cases.iter().map(|case| {
        let model = case.model(seed, true);
        let name =
            format!("{}{}.tflite", case.name, if model.needs_litert { ".litert" } else { "" });
        let inputs = model.feed().concat().iter().flat_map(Dense::to_bytes).collect_vec();
        let path = folder.path().join(name);
        fs::write(&path, model.file()).unwrap();
        fs::write(path.with_extension("in"), inputs).unwrap();
        (model, path.with_extension("out"))
    });
    let models = models.collect_vec();
    let script = format!("{FOLDER}/oracle.py");
    let log = python().arg(script).arg(folder.path()).output().unwrap().stderr;
    let refused =
        models.iter().filter(|(_, path)| !path.exists()).map(|(_, path)| path).collect_vec();
    assert!(refused.is_empty(), "no answer for {refused:?}:\n{}", String::from_utf8_lossy(&log));

    let answer = |(model, path): &(crate::model::Model, _)| {
        let mut bytes = &fs::read(path).unwrap()[..];
        let outputs = (0..model.steps).flat_map(|_| &model.outputs).flat_map(|output| {
            let size = output.shape.iter().product::<i64>() * output.element.bytes();
            let own = bytes.split_off(..size as usize).unwrap();
            Dense::from_bytes(output.shape.clone(), output.element, own)
                .unwrap()
                .values()
                .collect_vec()
        });
        outputs.collect()
    };
    models.iter().map(answer).collect()
}

/// The text of `recorded.txt`: a line for each case. Floats keep five digits.
pub fn record(cases: &[Case], answers: &[Answer]) -> String {
    let text = |value: &Scalar| match value {
        Scalar::Int(value) => value.to_string(),
        Scalar::Float(value) => format!("{value:.4e}"),
    };
    let line = |(case, answer): (&Case, &Answer)| {
        format!("{} {}\n", case.name, answer.iter().map(text).join(" "))
    };
    cases.iter().zip(answers).map(line).collect()
}

/// What the oracle gave for the case, with the seed 0.
pub fn recorded(case: &Case) -> Option<Answer> {
    let text = fs::read_to_string(format!("{FOLDER}/recorded.txt")).unwrap();
    let line = text.lines().find_map(|line| line.strip_prefix(&case.name)?.strip_prefix(' '))?;
    let value = |text: &str| {
        text.parse().map_or_else(|_| Scalar::Float(text.parse().unwrap()), Scalar::Int)
    };
    Some(line.split(' ').map(value).collect())
}
