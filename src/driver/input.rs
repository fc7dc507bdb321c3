//! The file that a program is given: MLIR text, or a model to import.

use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::{fs, mem};

use deeploy_dialects::builtin::ModuleOp;
use deeploy_dialects::ir::prelude::*;
use deeploy_dialects::ir::verify;
use deeploy_dialects::text::read_module;
use deeploy_passes::conversions::tosa_to_nn::tosa_ops;
use deeploy_passes::network;

use super::diagnostics::note;
use super::options::ImportOptions;
use crate::import::{self, Format};

/// The line between two parts of a file under `--split-input-file`.
pub const SPLIT_MARKER: &str = "// -----";

/// A file, or one part of it.
#[derive(Clone)]
pub struct Input {
    /// What messages call it.
    pub name: String,
    /// Its text, unless it is a model.
    pub text: Option<String>,
    path: PathBuf,
}

impl Input {
    /// Anything that is not named as a model is read as text; `-` is the standard input.
    pub fn open(path: &Path) -> Result<Self> {
        let is_stdin = path == Path::new("-");
        let name = if is_stdin { "<stdin>".into() } else { path.display().to_string() };
        if Format::of_path(path).is_some() {
            return Ok(Self { name, text: None, path: path.into() });
        }
        let bytes = if is_stdin { read_stdin() } else { fs::read(path) };
        let bytes = bytes.map_err(|error| format!("cannot read {name}: {error}"))?;
        let text = str::from_utf8(&bytes).map_err(|error| {
            let offset = error.valid_up_to();
            Error::new(format!("{name} is not MLIR text: byte {offset} is not UTF-8")).remedy(
                "save text as UTF-8, and give a model the extension of its format, such as .onnx",
            )
        })?;
        Ok(Self { name, text: Some(text.trim_start_matches('\u{feff}').into()), path: path.into() })
    }

    /// The parts between [`SPLIT_MARKER`]s. Empty lines stand for what comes before each, so
    /// that its lines keep their numbers.
    pub fn split(&self) -> Vec<Self> {
        let Some(text) = &self.text else { return vec![self.clone()] };
        let (mut parts, mut part) = (Vec::new(), String::new());
        for (index, line) in text.split_inclusive('\n').enumerate() {
            if line.trim() == SPLIT_MARKER {
                parts.push(mem::replace(&mut part, "\n".repeat(index + 1)));
            } else {
                part += line;
            }
        }
        parts.push(part);
        let input =
            |text| Self { name: self.name.clone(), text: Some(text), path: self.path.clone() };
        parts.into_iter().map(input).collect()
    }

    /// The verified module. `array_shapes` are those of the network's inputs, if they are known.
    /// TOSA text keeps its open sizes, unless there are options or the caller `converts_tosa`.
    pub fn load(
        &self,
        ctx: &mut Context,
        options: &ImportOptions,
        array_shapes: Vec<Vec<i64>>,
        converts_tosa: bool,
    ) -> Result<ModuleOp> {
        if let Some(format) = Format::of_path(&self.path) {
            let imported =
                import::import(ctx, format, &self.path, &options.resolve(array_shapes)?)?;
            imported.notes.iter().for_each(|message| note(message));
            return Ok(imported.module);
        }
        let module = read_module(ctx, self.text.as_deref().unwrap_or_default())?;
        verify(ctx, module.op())?;
        let has_options = *options != ImportOptions::default();
        if tosa_ops(ctx, module).is_empty() {
            if has_options {
                note("MLIR text has its types and sizes, so the options for models are ignored");
            }
        } else if has_options || converts_tosa && network::entry(ctx, module).is_ok() {
            let notes = import::tosa::settle_inputs(ctx, module, &options.resolve(array_shapes)?)?;
            notes.iter().for_each(|message| note(message));
        }
        Ok(module)
    }
}

fn read_stdin() -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    io::stdin().read_to_end(&mut bytes).map(|_| bytes)
}
