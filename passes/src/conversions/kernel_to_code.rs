//! Generates each layer's kernel, once for each shape of tile. Equal code is shared.

use deeploy_dialects::builtin::ModuleOp;
use deeploy_dialects::ir::Symbol;
use deeploy_dialects::ir::prelude::*;
use deeploy_dialects::kernel::{BufferType, CallOp, FillOp, LayerOp, Level, ProgramOp};
use deeploy_dialects::{ensure, xpulp};
use itertools::{Itertools, izip};
use pliron::irbuild::cloning::IrMapping;
use pliron::irbuild::equivalence::{EqResult, IGNORE_LOC_NAMES, region_eq, region_hash};
use pliron::location::Location;
use rustc_hash::FxHashMap;

use super::refuse_leftovers;
use crate::kernels::{self, Bound, Layers, Tile};
use crate::names::Names;
use crate::network;
use crate::pipeline::{Options, PASSES, Pass};
use crate::target::{InstructionSet, Target};
use crate::transforms::{cse, erase_dead_ops};

/// The attribute of a call that keeps its layer's name, since the callee may be another's too.
pub(super) const LAYER: &str = "layer";

#[linkme::distributed_slice(PASSES)]
static PASS: Pass = Pass {
    name: "generate-kernels",
    summary: "Generates the code of each kernel for its tiles, and shares what is equal",
    options: &[],
    run,
};

fn run(ctx: &mut Context, module: ModuleOp, _: &Options) -> Result<()> {
    let (target, program) = (Target::of(ctx, module)?, network::program(ctx, module)?);
    let (layers, symbols) = (Layers::load(ctx, module, &target)?, module.symbols(ctx));
    let mut functions =
        Functions { program, names: Names::default(), by_hash: FxHashMap::default() };
    symbols
        .iter()
        .filter(|(_, op)| !op.is::<LayerOp>(ctx))
        .for_each(|(name, _)| functions.names.reserve(name.clone()));

    for call in program.find_all::<CallOp>(ctx) {
        let Symbol(layer) = call.callee(ctx);
        let Some(bound) = layers.get(&layer) else { continue };
        let tile = call.judge(ctx, tile_of(ctx, call, bound))?;
        let location = symbols[&layer].location(ctx);
        let function = functions.add(ctx, &layer, location, |builder, name| {
            bound.kernel.generate(builder, name, &tile)
        })?;
        replace(ctx, call.op(), function, call.buffers(ctx), Some(layer));
    }
    for fill in program
        .find_all::<FillOp>(ctx)
        .into_iter()
        .filter(|_| target.instruction_set == InstructionSet::Xpulpv2)
    {
        let bytes = fill.buffer(ctx).ty(ctx).get::<BufferType>(ctx).expect("verified").span();
        let routine = kernels::xpulp::fill(bytes, fill.value(ctx), target.cores);
        let function =
            functions.add(ctx, &format!("fill_{bytes}"), Location::Unknown, |builder, name| {
                routine.write(builder, name).op()
            })?;
        replace(ctx, fill.op(), function, vec![fill.buffer(ctx)], None);
    }
    module.members::<LayerOp>(ctx).into_iter().for_each(|layer| layer.erase(ctx));
    refuse_leftovers(
        ctx,
        program.find_all::<FillOp>(ctx).into_iter().map(OpExt::op),
        "choose a target with Xpulpv2",
    )?;
    erase_dead_ops(ctx, program)
}

/// The buffers of a call, if they are the windows that the kernel reads.
fn tile_of(ctx: &Context, call: CallOp, bound: &Bound) -> Verdict<Tile> {
    let mut inputs: Vec<BufferType> =
        call.buffers(ctx).iter().filter_map(|buffer| buffer.ty(ctx).get(ctx)).collect();
    let (output, extents, tiled_axes) =
        (inputs.pop().expect("verified"), &bound.result.shape, call.tiled_axes(ctx));
    let is_tile = output.shape.len() == extents.len()
        && output.element == bound.result.element
        && izip!(&output.shape, extents).all(|(size, &extent)| (1..=extent).contains(size))
        && izip!(&output.shape, extents)
            .positions(|(size, extent)| size < extent)
            .map(|axis| axis as i64)
            .eq(tiled_axes.clone());
    ensure!(is_tile, "needs its output to be a tile of {}", bound.result);
    let windows = bound
        .operands
        .iter()
        .map(|(ty, window)| (window.sizes(&output.shape, extents), ty.element));
    ensure!(
        inputs.iter().map(|input| (input.shape.clone(), input.element)).eq(windows),
        "needs its inputs to be the tile's windows"
    );
    let is_near = inputs.iter().chain([&output]).all(|buffer| buffer.level == Level::L1);
    ensure!(is_near || bound.kernel.reaches_l2(), "needs its buffers in L1");
    Ok(Tile { inputs, output, tiled_axes })
}

/// Replaces `op` by a call of `function`. Assembly takes only the buffers.
fn replace(
    ctx: &mut Context,
    op: OpPtr,
    function: OpPtr,
    buffers: Vec<Value>,
    layer: Option<String>,
) {
    let (arguments, tiled_axes) = match op.get::<CallOp>(ctx) {
        Some(call) if !function.is::<xpulp::FuncOp>(ctx) => {
            (call.arguments(ctx), call.tiled_axes(ctx))
        }
        _ => (buffers, Vec::new()),
    };
    let callee = Symbol(function.attr(ctx, "sym_name").expect("a function"));
    CallOp::build(&mut Builder::before(ctx, op), &arguments, callee, tiled_axes)
        .set_attr(ctx, LAYER, layer);
    op.erase(ctx);
}

/// The functions that have been generated.
struct Functions {
    program: ProgramOp,
    names: Names,
    by_hash: FxHashMap<u64, Vec<OpPtr>>,
}

impl Functions {
    /// The function that `generate` inserts, or an equal one that was there before.
    fn add(
        &mut self,
        ctx: &mut Context,
        name: &str,
        location: Location,
        generate: impl FnOnce(&mut Builder<'_>, &str) -> OpPtr,
    ) -> Result<OpPtr> {
        let mut builder = Builder::before(ctx, self.program);
        builder.location = location;
        let function = generate(&mut builder, name);
        if !function.is::<xpulp::FuncOp>(ctx) {
            cse::merge_equal_ops(ctx, function);
            erase_dead_ops(ctx, function)?;
        }
        let region = |op: OpPtr| op.deref(ctx).get_region(0);
        let similar =
            self.by_hash.entry(region_hash(ctx, region(function), &IGNORE_LOC_NAMES)).or_default();
        let is_equal = |&other: &OpPtr| {
            matches!(
                region_eq(
                    ctx,
                    &mut IrMapping::new(),
                    region(function),
                    region(other),
                    &IGNORE_LOC_NAMES
                ),
                EqResult::Eq
            )
        };
        if let Some(earlier) = similar.iter().copied().find(is_equal) {
            function.erase(ctx);
            return Ok(earlier);
        }
        function.set_attr(ctx, "sym_name", self.names.fresh(name));
        Ok(*similar.push_mut(function))
    }
}
