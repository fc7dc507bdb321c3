//! Makes the module that every importer gives: one function, `main`, with named ports.

use deeploy_dialects::builtin::ModuleOp;
use deeploy_dialects::func::{FuncOp, ReturnOp, STATE};
use deeploy_dialects::ir::prelude::*;
use deeploy_dialects::ir::{FunctionType, verify};
use deeploy_passes::graph::Graph;
use deeploy_passes::transforms::erase_dead_ops;
use itertools::Itertools;

use super::inputs::Input;

/// What one call of a network gives.
#[derive(Default)]
pub struct Results {
    /// The outputs, with their names.
    pub outputs: Vec<(String, Value)>,
    /// For each tensor of state, its initial value and its next one.
    pub state: Vec<(Dense, Value)>,
}

/// Builds and verifies a network.
///
/// `body` gets a value for each of `inputs`. It adds an argument for each tensor of state, as
/// [`Variables`](deeploy_passes::variables::Variables) does.
pub fn build(
    ctx: &mut Context,
    inputs: &[Input],
    body: impl FnOnce(&mut Graph<'_>, &[Value]) -> Result<Results>,
) -> Result<ModuleOp> {
    let fed = inputs.iter().filter(|input| input.value.is_none()).collect_vec();
    let types = fed.iter().map(|input| input.ty.clone().handle(ctx)).collect_vec();
    let module = ModuleOp::empty(ctx);
    let mut builder = Builder::at_end(ctx, module.body(ctx));
    let signature = FunctionType { inputs: types.clone(), results: Vec::new() };
    let function = FuncOp::declare(&mut builder, "main", signature);
    let (builder, mut values) = builder.enter(function, 0, &types);
    let mut graph = Graph { builder };
    for (position, input) in inputs.iter().enumerate() {
        if let Some(value) = &input.value {
            values.insert(position, graph.constant(value.clone()));
        }
    }
    let results = body(&mut graph, &values)?;
    let (mut output_names, outputs): (Vec<_>, Vec<_>) = results.outputs.into_iter().unzip();
    let (state, next): (Vec<_>, Vec<_>) = results.state.into_iter().unzip();
    graph.builder.location = pliron::location::Location::Unknown;
    ReturnOp::build(&mut graph.builder, &[outputs, next].concat());

    let state_names = (0..state.len()).map(|position| format!("state_{position}"));
    let input_names = fed.iter().map(|input| input.name.clone()).chain(state_names.clone());
    output_names.extend(state_names);
    function.update_signature(ctx);
    function.name_ports(ctx, &input_names.collect_vec(), &output_names);
    let initial = state.iter().cloned().map(Attr::Dense).collect_vec();
    function.set_attr(ctx, STATE, (!state.is_empty()).then_some(initial));
    erase_dead_ops(ctx, function)?;
    verify(ctx, module.op())?;
    Ok(module)
}
