//! Gives every allocation its offset. The program's verifier then checks the plan on its own.

use deeploy_dialects::builtin::ModuleOp;
use deeploy_dialects::ir::prelude::*;
use deeploy_dialects::kernel::{AllocOp, BufferType, ConstantOp, Level, PortOp, Role};

use crate::analyses::{lifetimes, pack};
use crate::network::{self, Footprint};
use crate::pipeline::{Options, PASSES, Pass};
use crate::target::Target;

#[linkme::distributed_slice(PASSES)]
static PASS: Pass = Pass {
    name: "plan-memory",
    summary: "Gives every buffer a static offset, and checks the budgets",
    options: &[],
    run,
};

fn run(ctx: &mut Context, module: ModuleOp, _: &Options) -> Result<()> {
    let (target, program) = (Target::of(ctx, module)?, network::program(ctx, module)?);
    program.find_all::<AllocOp>(ctx).iter().for_each(|unused| unused.set_attr(ctx, "offset", 0));
    let lifetimes = lifetimes(ctx, program);
    let [l1, arena] = [Level::L1, Level::L2].map(|level| {
        let packing = pack(&lifetimes, level);
        packing.offsets.iter().for_each(|&(op, offset)| op.set_attr(ctx, "offset", offset));
        packing.bytes
    });
    let bytes = |buffer: Value| buffer.ty(ctx).get::<BufferType>(ctx).expect("verified").span();
    let constants =
        program.find_all::<ConstantOp>(ctx).iter().map(|op| bytes(op.result(ctx))).sum();
    let ports = program.find_all::<PortOp>(ctx).into_iter();
    let state = ports
        .filter(|port| port.role(ctx) == Role::State)
        .map(|port| bytes(port.buffer(ctx)))
        .sum();
    Footprint { arena, state, constants, l1 }.record(ctx, module);

    // Off a cluster, constants stay in flash.
    let (l2, contents) = match target.is_cluster() {
        true => (arena + constants, format!(" ({constants} of constants and {arena} of tensors)")),
        false => (arena, String::new()),
    };
    let l1_budget = target.l1.map_or(0, |l1| l1.budget);
    for (level, needed, contents, budget) in
        [(Level::L1, l1, "", l1_budget), (Level::L2, l2, &contents, target.l2.budget)]
    {
        if needed > budget {
            let name = level.word().to_uppercase();
            let error = Error::new(format!(
                "the network needs {needed} bytes of {name}{contents}, and the budget is {budget}"
            ));
            return Err(error
                .remedy(format!("--{level} {needed} would do, on a target that has that much")));
        }
    }
    Ok(())
}
