//! Starts the loads of constants during earlier layers.
//!
//! From the last load to the first, each moves back over calls until the time that they leave the
//! DMA free covers it, or L1 has no room for its buffer. Starting no earlier than that keeps the
//! loads in the order in which they are needed, and leaves memory for the others.

use deeploy_dialects::ir::prelude::*;
use deeploy_dialects::kernel::{self, BufferType, Level, ProgramOp, TransferOp, ViewOp};
use itertools::Itertools;
use rustc_hash::FxHashMap;

use crate::analyses::{Lifetime, lifetimes, pack};
use crate::conversions::DMA_IDLE;
use crate::pipeline::{PASSES, Pass};
use crate::target::Target;

/// The loads that may be pending early at one time; layers need the DMA's other ids.
const MAX_EARLY: usize = 4;
/// The cycles that a load needs beyond its bytes, and a margin for the estimates.
const SPARE_CYCLES: i64 = 100;

#[linkme::distributed_slice(PASSES)]
static PASS: Pass = Pass {
    name: "prefetch",
    summary: "Starts each layer's first loads of constants during the layers before it",
    options: &[],
    run: |ctx, module, _| {
        if let Target { l1: Some(l1), dma: Some(dma), .. } = Target::of(ctx, module)? {
            module
                .members(ctx)
                .into_iter()
                .for_each(|program| prefetch(ctx, program, l1.budget, dma.bytes_per_cycle));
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
    cycles: i64,
}

fn prefetch(ctx: &Context, program: ProgramOp, budget: i64, bytes_per_cycle: i64) {
    let (steps, lifetimes) = (program.body(ctx).ops(ctx), lifetimes(ctx, program));
    let buffers: FxHashMap<_, _> =
        lifetimes.iter().enumerate().map(|(buffer, it)| (it.op.result(ctx), buffer)).collect();
    let viewed =
        |value: Value| value.producer::<ViewOp>(ctx).map_or(value, |view| view.buffer(ctx));
    let as_load = |(step, op): (usize, &OpPtr)| {
        let transfer = op.get::<TransferOp>(ctx)?;
        viewed(transfer.source(ctx)).producer::<kernel::ConstantOp>(ctx)?;
        let buffer = *buffers
            .get(&viewed(transfer.destination(ctx)))
            .filter(|&&it| lifetimes[it].first == step)?;
        let bytes = transfer.destination(ctx).ty(ctx).get::<BufferType>(ctx)?.span();
        Some(Load { step, buffer, cycles: bytes / bytes_per_cycle + SPARE_CYCLES })
    };
    let loads = steps.iter().enumerate().filter_map(as_load).collect_vec();
    let idle = steps.iter().map(|op| op.attr(ctx, DMA_IDLE)).collect_vec();

    // Bytes that add up may still not pack. With no room at all, nothing moves.
    let attempts = (0..=16).rev().map(|sixteenths| {
        advance(&loads, lifetimes.clone(), idle.clone(), budget * sixteenths / 16)
    });
    let Some(advanced) =
        attempts.into_iter().find(|advanced| pack(advanced, Level::L1).bytes <= budget)
    else {
        return;
    };
    let mut positions: FxHashMap<_, _> =
        steps.iter().enumerate().map(|(step, &op)| (op, step)).collect();
    for load in loads.iter().filter(|load| advanced[load.buffer].first < load.step) {
        let step = advanced[load.buffer].first;
        hoist(ctx, steps[load.step], (step, steps[step]), &mut positions);
    }
}

/// The lifetimes once each load has moved, with `room` bytes of L1 live at most.
fn advance(
    loads: &[Load],
    mut lifetimes: Vec<Lifetime>,
    mut idle: Vec<Option<i64>>,
    room: i64,
) -> Vec<Lifetime> {
    let (mut live, mut early) = (vec![0; idle.len()], vec![0; idle.len()]);
    for lifetime in lifetimes.iter().filter(|lifetime| lifetime.level == Level::L1) {
        live[lifetime.first..=lifetime.last].iter_mut().for_each(|live| *live += lifetime.bytes);
    }
    for load in loads.iter().rev() {
        let (Lifetime { first, bytes, .. }, mut owed) = (&mut lifetimes[load.buffer], load.cycles);
        for step in (0..load.step)
            .rev()
            .take_while(|&step| live[step] + *bytes <= room && early[step] < MAX_EARLY)
        {
            let Some(idle) = &mut idle[step] else { continue };
            let used = owed.min(*idle);
            (*idle, owed, *first) = (*idle - used, owed - used, step);
            if owed == 0 {
                break;
            }
        }
        for step in *first..load.step {
            (live[step], early[step]) = (live[step] + *bytes, early[step] + 1);
        }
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
