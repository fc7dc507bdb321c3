//! Settles the inputs of TOSA text, which is read as any MLIR is, and converted by `tosa-to-nn`.

use deeploy_dialects::arith;
use deeploy_dialects::builtin::ModuleOp;
use deeploy_dialects::ensure;
use deeploy_dialects::func::FuncOp;
use deeploy_dialects::ir::prelude::*;
use deeploy_dialects::ir::{Attrs, Storage};
use deeploy_passes::network;
use itertools::{Itertools, izip};
use pliron::basic_block::BasicBlock;

use super::Options;
use super::inputs::{self, Declared};

/// Where the TFLite converter lists the names of the inputs and outputs.
const CONVERTER_NAMES: &str = "tf.entry_function";

/// Gives the network's arguments static shapes, and its ports names. Returns what was assumed.
pub fn settle_inputs(
    ctx: &mut Context,
    module: ModuleOp,
    options: &Options,
) -> Result<Vec<String>> {
    let function = network::entry(ctx, module)?;
    let (body, outputs) =
        (function.body(ctx), names(ctx, function, "output", function.output_names(ctx)));
    let inputs = names(ctx, function, "input", function.input_names(ctx));
    let declared = Error::gather(izip!(inputs, body.arguments(ctx)).map(|(name, argument)| {
        let ty = argument.ty(ctx);
        let tensor = Storage::of_tensor(ctx, ty).filter(|(_, storage)| !storage.is_half());
        let (shape, storage) = tensor.ok_or_else(|| {
            let reason = format!("takes a {} as {name:?}", ty.text(ctx));
            function.error(ctx, reason).remedy("make it a tensor of integers or f32")
        })?;
        Ok(Declared::with_open_sizes(name, storage.element(), &shape))
    }))?;

    let mut notes = Vec::new();
    let settled = inputs::resolve(&declared, options, &mut notes)?;
    for (position, (input, declared)) in settled.iter().zip(&declared).enumerate().rev() {
        ensure!(
            input.ty.element == declared.element,
            "TOSA fixes the type of the input {:?}",
            input.name
        );
        let argument = body.arguments(ctx)[position];
        argument.set_type(ctx, input.ty.clone().handle(ctx));
        if let Some(value) = &input.value {
            let constant =
                arith::tensor(&mut Builder::before(ctx, body.ops(ctx)[0]), value.clone());
            argument.replace_all_uses_with(ctx, &constant);
            BasicBlock::remove_argument(body, ctx, position);
        }
    }
    let fed = settled.into_iter().filter(|input| input.value.is_none());
    function.name_ports(ctx, &fed.map(|input| input.name).collect_vec(), &outputs);
    function.update_signature(ctx);
    Ok(notes)
}

/// For each `kind` of port, its own name, else the converter's, else one from its position.
fn names(ctx: &Context, function: FuncOp, kind: &str, own: Vec<Option<String>>) -> Vec<String> {
    let lists: Attrs = function.attr(ctx, CONVERTER_NAMES).unwrap_or_default();
    let list = String::from_attr(lists.get(&format!("{kind}s"))).unwrap_or_default();
    let listed = list.split(',').filter(|name| !name.is_empty()).collect_vec();
    let listed = if listed.len() == own.len() { listed } else { Vec::new() };
    let name = |(position, own): (usize, Option<String>)| {
        let listed = listed.get(position).map(|name| name.to_string());
        own.or(listed).unwrap_or_else(|| format!("{kind}_{position}"))
    };
    own.into_iter().enumerate().map(name).collect()
}
