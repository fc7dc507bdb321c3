//! Removes the crossings between layouts that undo each other.
//!
//! For each tensor, all its readers are found through any chain of `kernel.relayout`. A kernel
//! writes any layout, so the producer takes the one that most readers demand, with a border wide
//! enough for them all; readers that take any layout share it. Only what no producer can serve,
//! such as a network's input, keeps a crossing.

use std::cmp::Reverse;

use deeploy_dialects::builtin::ModuleOp;
use deeploy_dialects::ir::Layout;
use deeploy_dialects::ir::prelude::*;
use deeploy_dialects::kernel::{LaunchOp, RelayoutOp};
use itertools::Itertools;
use pliron::operation::Operation;
use rustc_hash::FxHashMap;

use super::erase_dead_ops;
use crate::conversions::nn_to_kernel::cross;
use crate::kernels::{Bound, Layers};
use crate::network;
use crate::pipeline::{Options, PASSES, Pass};
use crate::target::Target;
use crate::tiling::Problem;

#[linkme::distributed_slice(PASSES)]
static PASS: Pass = Pass {
    name: "cancel-relayouts",
    summary: "Has each kernel write the layout that its readers want",
    options: &[],
    run,
};

/// An operand that reads a tensor, and the layout that it demands, if any.
struct Reader {
    op: OpPtr,
    position: usize,
    demand: Option<Layout>,
}

/// Readers that one layout serves.
struct Group<'a> {
    layout: Layout,
    /// Whether a reader needs exactly that layout, so that no border may be added.
    is_fixed: bool,
    readers: Vec<&'a Reader>,
}

fn run(ctx: &mut Context, module: ModuleOp, _: &Options) -> Result<()> {
    let (target, function) = (Target::of(ctx, module)?, network::entry(ctx, module)?);
    let layers = Layers::load(ctx, module, &target)?;
    let (mut source_of, mut readers) =
        (FxHashMap::default(), FxHashMap::<Value, Vec<Reader>>::default());
    let mut sources = Vec::new();
    for op in function.body(ctx).ops(ctx) {
        let source = |operand: Value| source_of.get(&operand).copied().unwrap_or(operand);
        if let Some(relayout) = op.get::<RelayoutOp>(ctx) {
            source_of.insert(relayout.result(ctx), source(relayout.input(ctx)));
            continue;
        }
        let demands = op
            .get::<LaunchOp>(ctx)
            .map(|launch| layers.launched(ctx, launch).map(Bound::demands))
            .transpose()?;
        for (position, operand) in op.operands(ctx).into_iter().enumerate() {
            let Some(ty) = operand.ty(ctx).get::<TensorType>(ctx) else { continue };
            let demand =
                demands.as_ref().map_or(Some(ty.layout()), |demands| demands[position].clone());
            sources.push(source(operand));
            readers.entry(source(operand)).or_default().push(Reader { op, position, demand });
        }
    }
    for source in sources.into_iter().unique() {
        rewire(ctx, source, &readers[&source], &layers, &target);
    }
    erase_dead_ops(ctx, function)
}

fn group<'a>(ctx: &Context, ty: &TensorType, readers: &'a [Reader]) -> Vec<Group<'a>> {
    let mut groups: Vec<Group<'_>> = Vec::new();
    for reader in readers {
        let Some(demand) = &reader.demand else { continue };
        let is_fixed = !reader.op.is::<LaunchOp>(ctx);
        let joined = groups.iter_mut().find_map(|group| {
            let is_same = group.layout.same_bytes(demand, &ty.shape);
            let wider = group.layout.merged(demand).filter(|_| !is_fixed && !group.is_fixed);
            let layout = wider.or(is_same.then(|| group.layout.clone()))?;
            // Axes of size 1 let two orders be the same, but only until a border is added.
            let is_fixed = is_fixed || group.is_fixed || layout.order != demand.order;
            (group.layout, group.is_fixed) = (layout, is_fixed);
            Some(&mut group.readers)
        });
        match joined {
            Some(readers) => readers.push(reader),
            None => groups.push(Group { layout: demand.clone(), is_fixed, readers: vec![reader] }),
        }
    }
    groups.sort_by_key(|group| Reverse(group.readers.len()));
    groups
}

fn rewire(ctx: &mut Context, source: Value, readers: &[Reader], layers: &Layers, target: &Target) {
    let ty = source.tensor(ctx);
    let groups = group(ctx, &ty, readers);
    let producer = source.producer::<LaunchOp>(ctx);
    let home = producer
        .and(groups.first())
        .map_or(ty.clone(), |first| ty.with_layout(first.layout.clone()));
    let direct = readers
        .iter()
        .filter(|reader| reader.demand.is_none())
        .map(|reader| (reader, home.clone()));
    let grouped = groups.iter().flat_map(|group| {
        group.readers.iter().map(|&reader| (reader, ty.with_layout(group.layout.clone())))
    });
    let wiring = direct.chain(grouped).collect_vec();

    // A border makes tiles larger, and no layer may become impossible to tile.
    let still_fits = |launch: LaunchOp| {
        let values = launch.inputs(ctx).into_iter().chain([launch.result(ctx)]);
        let mut types = values
            .map(|value| if value == source { home.clone() } else { value.tensor(ctx) })
            .collect_vec();
        wiring
            .iter()
            .filter(|(reader, _)| reader.op == launch.op())
            .for_each(|(reader, ty)| types[reader.position] = ty.clone());
        let problem =
            Problem::with_types(layers.launched(ctx, launch).expect("checked"), target, types);
        target.l1.as_ref().is_none_or(|l1| problem.smallest_bytes() <= l1.budget)
    };
    if !readers.iter().filter_map(|reader| reader.op.get(ctx)).chain(producer).all(still_fits) {
        return;
    }

    source.set_type(ctx, home.handle(ctx));
    let mut crossed = FxHashMap::default();
    let in_order = readers
        .iter()
        .filter_map(|reader| wiring.iter().find(|(wired, _)| std::ptr::eq(*wired, reader)));
    for (reader, ty) in in_order {
        let value = *crossed
            .entry(ty)
            .or_insert_with(|| cross(&mut Builder::before(ctx, reader.op), source, ty.clone()));
        Operation::replace_operand(reader.op, ctx, reader.position, value);
    }
}
