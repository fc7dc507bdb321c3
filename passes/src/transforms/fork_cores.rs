//! Runs the whole program on all cores, forked once, and places the barriers.
//!
//! One core drives the DMA. So a call must come after a barrier that follows any wait, and both
//! calls and transfers after one that follows any call.

use deeploy_dialects::builtin::ModuleOp;
use deeploy_dialects::ir::prelude::*;
use deeploy_dialects::kernel::{
    AllocOp, BarrierOp, CallOp, ConstantOp, FillOp, ForkOp, PortOp, Role, TransferOp, WaitOp,
};
use deeploy_dialects::scf::{ForOp, IfOp};

use crate::network;
use crate::pipeline::{Options, PASSES, Pass};
use crate::target::Target;

#[linkme::distributed_slice(PASSES)]
static PASS: Pass = Pass {
    name: "fork-cores",
    summary: "Forks the cores once around the program, and places the barriers",
    options: &[],
    run,
};

fn run(ctx: &mut Context, module: ModuleOp, _: &Options) -> Result<()> {
    let (target, program) = (Target::of(ctx, module)?, network::program(ctx, module)?);
    if !target.is_cluster() || !program.find_all::<ForkOp>(ctx).is_empty() {
        return Ok(());
    }
    let (body, ops) = (program.body(ctx), program.body(ctx).ops(ctx));
    let mut builder = Builder::at_end(ctx, body);
    let fork = ForkOp::build(&mut builder, target.cores);
    builder.enter(fork, 0, &[]);
    for op in ops {
        match op.name(ctx) {
            PortOp::NAME if op.attr(ctx, "role") == Some(Role::Output) => op.move_to_end(ctx, body),
            PortOp::NAME | AllocOp::NAME | ConstantOp::NAME => {}
            _ => op.move_to_end(ctx, fork.body(ctx)),
        }
    }
    place_barriers(ctx, fork.body(ctx), Unshared::default(), true);
    Ok(())
}

/// What may have happened since the last barrier.
#[derive(Clone, Copy, Default)]
struct Unshared {
    computed: bool,
    awaited: bool,
}

impl Unshared {
    fn or(self, other: Self) -> Self {
        Self { computed: self.computed || other.computed, awaited: self.awaited || other.awaited }
    }
}

/// Returns the state at the end of `block`. Without `insert`, it only works that out.
fn place_barriers(ctx: &mut Context, block: Block, mut state: Unshared, insert: bool) -> Unshared {
    for op in block.ops(ctx) {
        let name = op.name(ctx);
        let needs_barrier = match name {
            CallOp::NAME | FillOp::NAME => state.computed || state.awaited,
            TransferOp::NAME | ForOp::NAME => state.computed,
            _ => false,
        };
        if needs_barrier {
            state = Unshared::default();
            insert.then(|| BarrierOp::build(&mut Builder::before(ctx, op)));
        }
        match name {
            CallOp::NAME | FillOp::NAME => state.computed = true,
            WaitOp::NAME => state.awaited = true,
            ForOp::NAME => {
                let after_a_turn = place_barriers(
                    ctx,
                    op.body(ctx),
                    Unshared { computed: true, awaited: true },
                    false,
                );
                let entry = state.or(after_a_turn);
                state = entry.or(place_barriers(ctx, op.body(ctx), entry, insert));
            }
            IfOp::NAME => {
                let ends = op
                    .blocks(ctx)
                    .into_iter()
                    .map(|branch| place_barriers(ctx, branch, state, insert));
                state = ends.collect::<Vec<_>>().into_iter().fold(state, Unshared::or);
            }
            _ => {}
        }
    }
    state
}
