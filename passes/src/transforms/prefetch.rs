//! Starts the loads of constants during earlier layers.
//!
//! Each load, in the order in which they are needed, moves back as far as L1 has room for its
//! buffer, but never past the load before it. So the DMA has work for as long as memory allows,
//! and always the most urgent first.

use deeploy_dialects::ir::prelude::*;
use deeploy_dialects::kernel::{self, CallOp, Level, ProgramOp, TransferOp, ViewOp};
use deeploy_dialects::scf::ForOp;
use itertools::Itertools;
use rustc_hash::FxHashMap;

use crate::analyses::{Lifetime, lifetimes, pack};
use crate::pipeline::{PASSES, Pass};
use crate::target::Target;
use crate::tiling::MAX_STREAMS;

/// The commands that the DMA queues; one more would stall the core that gives it.
const MAX_PENDING: usize = 10;

#[linkme::distributed_slice(PASSES)]
static PASS: Pass = Pass {
    name: "prefetch",
    summary: "Starts each layer's loads of constants during the layers before it",
    options: &[],
    run: |ctx, module, _| {
        if let Some(l1) = Target::of(ctx, module)?.l1 {
            module.members(ctx).into_iter().for_each(|program| prefetch(ctx, program, l1.budget));
        }
        Ok(())
    },
};

/// A load that is the first use of its buffer.
struct Load {
    /// The position of its op.
    step: usize,
    /// The position of its buffer among the lifetimes.
    buffer: usize,
}

fn prefetch(ctx: &Context, program: ProgramOp, budget: i64) {
    let (steps, lifetimes) = (program.body(ctx).ops(ctx), lifetimes(ctx, program));
    let buffers: FxHashMap<_, _> =
        lifetimes.iter().enumerate().map(|(buffer, it)| (it.op.result(ctx), buffer)).collect();
    let viewed =
        |value: Value| value.producer::<ViewOp>(ctx).map_or(value, |view| view.buffer(ctx));
    let as_load = |(step, op): (usize, &OpPtr)| {
        let transfer = op.get::<TransferOp>(ctx)?;
        viewed(transfer.source(ctx)).producer::<kernel::ConstantOp>(ctx)?;
        let buffer = *buffers.get(&viewed(transfer.destination(ctx)))?;
        (lifetimes[buffer].first == step).then_some(Load { step, buffer })
    };
    let loads = steps.iter().enumerate().filter_map(as_load).collect_vec();
    let computes = steps.iter().map(|op| op.is::<CallOp>(ctx) || op.is::<ForOp>(ctx)).collect_vec();
    let mut positions: FxHashMap<_, _> =
        steps.iter().enumerate().map(|(step, &op)| (op, step)).collect();
    let pending = pending(ctx, &steps, &positions);

    // Bytes that add up may still not pack. With no room at all, nothing moves.
    let mut attempts = (0..=16).rev().map(|sixteenths| {
        advance(&loads, lifetimes.clone(), &computes, pending.clone(), budget * sixteenths / 16)
    });
    let Some(advanced) = attempts.find(|advanced| pack(advanced, Level::L1).bytes <= budget) else {
        return;
    };
    for load in &loads {
        let step = advanced[load.buffer].first;
        hoist(ctx, steps[load.step], (step, steps[step]), &mut positions);
    }
}

/// The transfers that are pending at each step.
fn pending(ctx: &Context, steps: &[OpPtr], positions: &FxHashMap<OpPtr, usize>) -> Vec<usize> {
    let mut pending =
        steps.iter().map(|op| if op.is::<ForOp>(ctx) { 2 * MAX_STREAMS } else { 0 }).collect_vec();
    for (step, op) in steps.iter().enumerate().filter(|(_, op)| op.is::<TransferOp>(ctx)) {
        let awaited =
            op.result(ctx).users(ctx).iter().filter_map(|user| positions.get(user).copied()).max();
        pending[step..awaited.unwrap_or(steps.len())].iter_mut().for_each(|count| *count += 1);
    }
    pending
}

/// The lifetimes once each load has moved in front of a step that `computes`, with `room` bytes of
/// L1 live at most.
fn advance(
    loads: &[Load],
    mut lifetimes: Vec<Lifetime>,
    computes: &[bool],
    mut pending: Vec<usize>,
    room: i64,
) -> Vec<Lifetime> {
    let mut live = vec![0; computes.len()];
    for lifetime in lifetimes.iter().filter(|lifetime| lifetime.level == Level::L1) {
        live[lifetime.first..=lifetime.last].iter_mut().for_each(|live| *live += lifetime.bytes);
    }
    let mut previous = 0;
    for load in loads {
        let Lifetime { first, bytes, .. } = &mut lifetimes[load.buffer];
        let open = (previous..load.step)
            .rev()
            .take_while(|&step| live[step] + *bytes <= room && pending[step] < MAX_PENDING);
        *first = open.filter(|&step| computes[step]).last().unwrap_or(load.step);
        for step in *first..load.step {
            (live[step], pending[step]) = (live[step] + *bytes, pending[step] + 1);
        }
        previous = *first;
    }
    lifetimes
}

/// Moves `op` in front of the step `to`, after any later op that it needs.
fn hoist(ctx: &Context, op: OpPtr, to: (usize, OpPtr), positions: &mut FxHashMap<OpPtr, usize>) {
    if positions[&op] > to.0 {
        for needed in op.operands(ctx).iter().filter_map(|operand| operand.defining_op()) {
            hoist(ctx, needed, to, positions);
        }
        op.move_before(ctx, to.1);
        positions.insert(op, to.0);
    }
}
