//! When each allocation of a program is live.

use deeploy_dialects::ir::prelude::*;
use deeploy_dialects::kernel::{AllocOp, BufferType, Level, PortOp, ProgramOp, Role, ViewOp};
use itertools::Itertools;
use rustc_hash::FxHashMap;

/// An allocation, and the steps from its first use to its last. A step is one of the program's
/// own ops, so a loop is one step.
#[derive(Clone)]
#[allow(missing_docs)]
pub struct Lifetime {
    pub op: AllocOp,
    pub level: Level,
    pub bytes: i64,
    pub alignment: i64,
    pub first: usize,
    pub last: usize,
}

/// The lifetime of each allocation that is used, in the order of their ops.
///
/// A future keeps its transfer's buffers live until the wait. State is live throughout, and all
/// inputs are live together, since the caller fills them in any order.
pub fn lifetimes(ctx: &Context, program: ProgramOp) -> Vec<Lifetime> {
    let steps = program.body(ctx).ops(ctx);
    let role = |op: OpPtr| op.get::<PortOp>(ctx).map(|port| port.role(ctx));
    let last_input = steps.iter().rposition(|&op| role(op) == Some(Role::Input));
    let mut lifetimes = Vec::new();
    let mut behind: FxHashMap<Value, Vec<usize>> = FxHashMap::default();
    for (step, &op) in steps.iter().enumerate() {
        if let Some(op) = op.get::<AllocOp>(ctx) {
            let ty: BufferType = op.result(ctx).ty(ctx).get(ctx).expect("verified");
            let (level, bytes, alignment) = (ty.level, ty.span(), ty.element.bytes().max(4));
            behind.insert(op.result(ctx), vec![lifetimes.len()]);
            lifetimes.push(Lifetime { op, level, bytes, alignment, first: usize::MAX, last: 0 });
            continue;
        }
        let operands = op.walk(ctx).into_iter().flat_map(|op| op.operands(ctx));
        let used = operands
            .filter_map(|operand| behind.get(&operand))
            .flatten()
            .copied()
            .unique()
            .collect_vec();

        for &allocation in used.iter().filter(|_| !op.is::<ViewOp>(ctx)) {
            let Lifetime { first, last, .. } = &mut lifetimes[allocation];
            let (from, to) = match role(op) {
                Some(Role::State) => (0, steps.len() - 1),
                Some(Role::Input) => (0, last_input.unwrap_or(step)),
                _ => (step, step),
            };
            (*first, *last) = (from.min(*first), to.max(*last));
        }
        behind.extend(op.results(ctx).into_iter().map(|result| (result, used.clone())));
    }
    lifetimes.retain(|lifetime| lifetime.first <= lifetime.last);
    lifetimes
}
