//! Decodes a model file, and names the cause when it is something else.

use std::path::Path;

use deeploy_dialects::ir::prelude::*;
use prost::Message;

use super::proto::ModelProto;

/// Files that get mistaken for ONNX: an offset, the bytes there, what it is, and the remedy.
const LOOKALIKES: [(usize, &[u8], &str, &str); 7] = [
    (0, b"version https://git-lfs", "a Git LFS pointer", "fetch the model with `git lfs pull`"),
    (0, b"\x89HDF", "a Keras HDF5 file", "convert it to TFLite or ONNX"),
    (0, b"PK\x03\x04", "a zip archive, as PyTorch and Keras save", "export the model to ONNX"),
    (0, b"\x80\x02", "a pickle, as PyTorch saves", "export the model with torch.onnx.export"),
    (0, b"<!DOCTYPE", "a web page", "download the raw file"),
    (4, b"TFL3", "a TFLite model", "give it the extension .tflite"),
    (4, b"ORTM", "in onnxruntime's own format", "use the .onnx file that it was made from"),
];

/// The model in `bytes`, which has a graph.
pub fn decode(bytes: &[u8], path: &Path) -> Result<ModelProto> {
    let refuse = |what: &str, remedy: &str| {
        Err(Error::new(format!("{} is {what}", path.display())).remedy(remedy))
    };
    for (offset, magic, what, remedy) in LOOKALIKES {
        if bytes.get(offset..).is_some_and(|rest| rest.starts_with(magic)) {
            return refuse(&format!("{what}, not an ONNX model"), remedy);
        }
    }
    let again = "copy or export it again";
    match ModelProto::decode(bytes) {
        _ if bytes.is_empty() => refuse("empty", again),
        Ok(model) if model.graph.is_some() => Ok(model),
        Ok(_) => refuse("truncated or not an ONNX model: it has no graph", again),
        Err(error) => refuse(&format!("truncated or not an ONNX model ({error})"), again),
    }
}
