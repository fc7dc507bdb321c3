//! Reads a framework's model file as canonical ops.
//!
//! Each format has a folder. They share [`inputs`], which settles the type of each input, and
//! [`network`], which makes the module.

pub mod inputs;
pub mod network;
pub mod onnx;
pub mod tflite;
pub mod tosa;

use std::path::Path;

use deeploy_dialects::builtin::ModuleOp;
use deeploy_dialects::ir::prelude::*;

/// A kind of model file.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Format {
    /// `.onnx`
    Onnx,
    /// `.tflite`
    Tflite,
}

impl Format {
    /// The format that a file's extension names.
    pub fn of_path(path: &Path) -> Option<Self> {
        match path.extension()?.to_ascii_lowercase().to_str()? {
            "onnx" => Some(Self::Onnx),
            "tflite" => Some(Self::Tflite),
            _ => None,
        }
    }
}

/// What the user says about a model's inputs. Positions count the inputs that `set` leaves.
#[derive(Clone, Debug, Default)]
pub struct Options {
    /// `--set NAME=VALUE`: a dimension, `INPUT:AXIS`, or a scalar input.
    pub set: Vec<(String, String)>,
    /// `--input-type NAME=TYPE`
    pub input_types: Vec<(String, Element)>,
    /// `--types-from`: by position, the narrowest type of each sample that has one.
    pub types_from: Vec<Option<Element>>,
    /// By position, the shapes of the arrays that the network is about to run on.
    pub array_shapes: Vec<Vec<i64>>,
}

/// A model as IR.
pub struct Imported {
    /// A verified module whose function `main` is the network.
    pub module: ModuleOp,
    /// What was assumed, for the user to read.
    pub notes: Vec<String>,
}

/// Reads the model at `path`. The error lists every node that is refused.
pub fn import(
    ctx: &mut Context,
    format: Format,
    path: &Path,
    options: &Options,
) -> Result<Imported> {
    let bytes =
        std::fs::read(path).map_err(|error| format!("cannot read {}: {error}", path.display()))?;
    match format {
        Format::Onnx => onnx::import(ctx, &bytes, path, options),
        Format::Tflite => tflite::import(ctx, &bytes, options),
    }
}
