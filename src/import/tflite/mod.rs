//! Reads TensorFlow Lite models. Integer results are those of TFLite Micro's reference kernels.
//!
//! `schema` declares the file's tables, `subgraph` walks its ops, and `rules` holds what each op
//! means. A quantised tensor stays the integers that the file stores; its scale and zero point go
//! into the constants of the ops that use it.

pub mod builtins;
mod fixed_point;
mod node;
mod rules;
mod schema;
mod subgraph;
mod tensor;

use deeploy_dialects::ensure;
use deeploy_dialects::ir::prelude::*;
use itertools::Itertools;

use self::schema::{IDENTIFIER, Model, Part, damaged, entry};
use self::subgraph::Importer;
use self::tensor::Declared;
use super::inputs;
use super::network::{self, Results};
use super::{Imported, Options};

/// The version of the format.
const VERSION: u32 = 3;

/// Reads the model in `file`. Its first subgraph is the network.
pub fn import(ctx: &mut Context, file: &[u8], options: &Options) -> Result<Imported> {
    if file.get(4..8) != Some(IDENTIFIER) {
        return Err(Error::new("this is not a TFLite model: it lacks the mark TFL3")
            .remedy("give the file that the TFLite converter wrote"));
    }
    let model: Model<'_> = Part::root(file).read().map_err(damaged)?;
    ensure!(
        model.version == VERSION,
        "the TFLite file has version {}, not {VERSION}",
        model.version
    );
    let main = entry(model.subgraphs, 0, "subgraph")?;
    let declared = |tensor| Declared::read(file, &model, &entry(main.tensors, tensor, "tensor")?);
    let port = |it: Declared| inputs::Declared::with_open_sizes(it.name, it.element, &it.shape);
    let ports = main.inputs.iter().map(|tensor| declared(tensor).map(port));

    let mut notes = Vec::new();
    let inputs = inputs::resolve(&Error::gather(ports)?, options, &mut notes)?;
    let module = network::build(ctx, &inputs, |graph, arguments| {
        let importer = Importer::new(file, model, graph.builder.block());
        let values = importer.call(graph, 0, arguments)?;
        let names: Vec<_> =
            main.outputs.iter().map(|it| declared(it).map(|it| it.name)).try_collect()?;
        let state = importer.store.into_inner().variables.finish();
        Ok(Results { outputs: names.into_iter().zip(values).collect(), state })
    })?;
    Ok(Imported { module, notes })
}

/// Each supported op in the order of the names, with the types of its result and its limits.
pub fn supported_ops() -> Vec<(&'static str, String, &'static str)> {
    rules::TFLITE_RULES
        .iter()
        .map(|rule| (rule.op, rule.result_names(), rule.note))
        .sorted()
        .collect()
}
