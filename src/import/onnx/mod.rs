//! The ONNX importer.
//!
//! It *evaluates* the graph. Each name stands for an item: a constant, a value of the network or
//! a composite of those. A rule builds a node's outputs from canonical ops, and ops on constants
//! fold at once. So shape arithmetic, known conditions, functions and sequences leave no code,
//! and every shape is inferred from the ops themselves, never taken from the file.

mod attributes;
mod file;
mod item;
mod node;
mod order;
pub mod proto;
mod registry;
mod rules;
mod scope;
mod tensors;
mod whole;

use std::collections::HashSet;
use std::ops::RangeInclusive;
use std::path::Path;

use deeploy_dialects::ir::prelude::*;
use deeploy_passes::graph::Graph;
use itertools::izip;

use self::item::Item;
use self::proto::{Dimension, GraphProto, ModelProto, ValueInfoProto};
pub use self::registry::{Numbers, RULES, Rule};
use self::scope::Model;
pub use self::scope::{MAX_DEPTH, MAX_NODES};
use super::inputs::{self, Declared, Size};
use super::network::{self, Results};
use super::{Imported, Options};

/// The versions of the default operator set that are read.
pub const OPSETS: RangeInclusive<i64> = 7..=29;

/// Imports the model in `bytes`. Its external data is beside `path`.
pub fn import(ctx: &mut Context, bytes: &[u8], path: &Path, options: &Options) -> Result<Imported> {
    let proto = file::decode(bytes, path)?;
    let main = proto.graph.as_ref().expect("checked when decoded");
    check_opset(&proto)?;
    let folder = path.parent().filter(|folder| !folder.as_os_str().is_empty());
    let model = Model::new(&proto, folder.unwrap_or(Path::new(".")));
    let declared = Error::gather(fed_inputs(main).map(|input| declare(&model, input)))?;
    let mut notes = Vec::new();
    let inputs = inputs::resolve(&declared, options, &mut notes)?;
    let module = network::build(ctx, &inputs, |graph, values| {
        let items = izip!(&declared, values).map(|(input, &value)| input_item(graph, input, value));
        let items = Error::gather(items)?;
        let mut results = Results::default();
        for (output, item) in izip!(&main.output, model.scope().run_graph(graph, main, items)?) {
            item.flatten(output.name.clone(), &mut results.outputs);
        }
        Ok(results)
    })?;
    rules::use_integer_products(ctx, module)?;
    notes.extend(model.notes.take());
    Ok(Imported { module, notes })
}

/// Operators change their meaning between versions, so one that is unknown is not guessed at.
fn check_opset(model: &ModelProto) -> Result<()> {
    let (oldest, newest) = (OPSETS.start(), OPSETS.end());
    let reason = match scope::opset(&model.opset_import, "") {
        Some(version) if !OPSETS.contains(&version) => format!("uses opset {version}"),
        None if model.opset_import.is_empty() => "names no opset, so it may be truncated".into(),
        _ => return Ok(()),
    };
    Err(Error::new(format!("the model {reason}")).remedy(format!(
        "export it for an opset from {oldest} to {newest}, or convert it with onnx.version_converter"
    )))
}

/// The inputs of a graph that have no initialiser.
fn fed_inputs(graph: &GraphProto) -> impl Iterator<Item = &ValueInfoProto> {
    let stored: HashSet<_> = graph.initializer.iter().map(|tensor| &tensor.name).collect();
    graph.input.iter().filter(move |input| !stored.contains(&input.name))
}

fn declare(model: &Model<'_>, input: &ValueInfoProto) -> Result<Declared> {
    let name = input.name.clone();
    // A buffer cannot be absent, so an optional input is taken as given.
    let ty = input.r#type.as_ref();
    let content = ty.and_then(|ty| ty.optional_type.as_ref()?.elem_type.as_deref());
    let tensor = content.or(ty).and_then(|ty| ty.tensor_type.as_ref());
    let Some((code, shape)) = tensor.and_then(|it| Some((it.elem_type.into(), it.shape.as_ref()?)))
    else {
        return Err(Error::new(format!("the input {name:?} is not a tensor of known rank"))
            .remedy("export the model with a tensor type and a shape for each input"));
    };
    model.note_precision(code);
    let element = tensors::element(code).map_err(|error| format!("input {name:?}: {error}"))?;
    let size = |dimension: &Dimension| match (dimension.dim_value, dimension.dim_param.as_str()) {
        (Some(size @ 0..), _) => Size::Fixed(size),
        (_, "" | "?") => Size::Unnamed,
        (_, symbol) => Size::Named(symbol.into()),
    };
    Ok(Declared { name, element, shape: shape.dim.iter().map(size).collect() })
}

/// What the graph sees of an argument, whose type the user may have changed.
fn input_item(graph: &mut Graph<'_>, declared: &Declared, value: Value) -> Result<Item> {
    if declared.element.is_float() && !graph.element(value).is_float() {
        return Ok(Item::Whole(value));
    }
    graph.cast(value, declared.element).map(Item::Tensor)
}
