//! From launches on tensors to a program on buffers.
//!
//! [`tiling`](crate::tiling) decides what stays in L1 and how each layer is cut. It counts bytes,
//! so the buffers may still not pack; then it is asked again with a little less.

mod layer;
mod moves;

use deeploy_dialects::builtin::ModuleOp;
use deeploy_dialects::func::{FuncOp, ReturnOp};
use deeploy_dialects::ir::prelude::*;
use deeploy_dialects::kernel::{
    self, AllocOp, BufferType, LaunchOp, Level, PortOp, ProgramOp, Role,
};
use deeploy_dialects::{arith, tensor};
use itertools::{Itertools, izip};
use rustc_hash::{FxHashMap, FxHashSet};

use super::copies_to_kernel::storage_of;
use super::refuse_leftovers;
use crate::analyses::{lifetimes, pack};
use crate::index::round_up;
use crate::kernels::Layers;
use crate::network::{self, Signature};
use crate::pipeline::{Options, PASSES, Pass};
use crate::target::Target;
use crate::tiling::{self, Launch, Plan, Problem};
use crate::transforms::{cse, erase_dead_ops};

#[linkme::distributed_slice(PASSES)]
static PASS: Pass = Pass {
    name: "tile",
    summary: "Keeps tensors in L1 where they fit, and streams the others in double-buffered tiles",
    options: &[],
    run,
};

fn run(ctx: &mut Context, module: ModuleOp, _: &Options) -> Result<()> {
    let (target, function) = (Target::of(ctx, module)?, network::entry(ctx, module)?);
    let known = [LaunchOp::NAME, arith::ConstantOp::NAME, tensor::ReshapeOp::NAME, ReturnOp::NAME];
    let ops = function.body(ctx).ops(ctx);
    let leftovers = ops.iter().copied().filter(|op| !known.contains(&op.name(ctx)));
    refuse_leftovers(
        ctx,
        leftovers,
        "run --bind-kernels, --convert-domains and --bind-copies first",
    )?;
    let signature = Signature::of(ctx, module)?;
    let layers = Layers::load(ctx, module, &target)?;
    let ops = ops.into_iter().filter_map(|op| op.get::<LaunchOp>(ctx)).collect_vec();
    let launches = Error::gather(ops.iter().map(|&op| describe(ctx, op, &ops, &layers, &target)))?;
    let network = Network { function, ops, launches };
    network.check_results(ctx)?;

    let program = network.schedule(ctx, target.l1.as_ref().map(|l1| l1.budget))?;
    cse::merge_equal_ops(ctx, program.op());
    erase_dead_ops(ctx, program)?;
    signature.record(ctx, module);
    module.members::<FuncOp>(ctx).into_iter().for_each(|function| function.erase(ctx));
    Ok(())
}

fn is_constant(ctx: &Context, tensor: Value) -> bool {
    tensor.producer::<arith::ConstantOp>(ctx).is_some()
}

fn describe<'a>(
    ctx: &Context,
    op: LaunchOp,
    ops: &[LaunchOp],
    layers: &'a Layers,
    target: &Target,
) -> Result<Launch<'a>> {
    let values = [op.inputs(ctx), op.results(ctx)].concat();
    let mut problem = Problem::with_types(
        layers.launched(ctx, op)?,
        target,
        values.iter().map(|value| value.tensor(ctx)),
    );
    let tensors = values.iter().map(|&value| storage_of(ctx, value)).collect_vec();
    // The first layer has none before it, and nothing hides the work on the last layer's last tile.
    let is_inner = ops.first() != Some(&op) && ops.last() != Some(&op);
    for (operand, &tensor) in izip!(&mut problem.operands, &tensors) {
        operand.is_early = is_inner && is_constant(ctx, tensor);
    }
    Ok(Launch { problem, tensors })
}

struct Network<'a> {
    function: FuncOp,
    ops: Vec<LaunchOp>,
    launches: Vec<Launch<'a>>,
}

impl Network<'_> {
    /// The tensors that hold the outputs, and those that hold the next state.
    fn results(&self, ctx: &Context) -> (Vec<Value>, Vec<Value>) {
        let mut results = self
            .function
            .body(ctx)
            .yielded(ctx)
            .iter()
            .map(|&value| storage_of(ctx, value))
            .collect_vec();
        let state = results.split_off(results.len() - self.function.state(ctx).len());
        (results, state)
    }

    /// The next state is written in place, so it must come from the last launches.
    fn check_results(&self, ctx: &Context) -> Result<()> {
        let is_filled = |tensor: &Value| tensor.tensor(ctx).count() > 0;
        let (outputs, state) = self.results(ctx);
        let state = state.into_iter().filter(is_filled).collect_vec();
        let last = self.ops.iter().rev().take(state.len()).rev().map(|op| op.result(ctx));
        if last.eq(state)
            && !outputs.iter().any(|output| is_filled(output) && is_constant(ctx, *output))
        {
            return Ok(());
        }
        Err(self
            .function
            .error(ctx, "gives a constant or state that no kernel copies")
            .remedy("run --bind-copies first"))
    }

    fn schedule(&self, ctx: &mut Context, budget: Option<i64>) -> Result<ProgramOp> {
        let (outputs, state) = self.results(ctx);
        let returned: FxHashSet<_> = outputs.into_iter().chain(state).collect();
        let intermediates =
            self.ops.iter().map(|op| op.result(ctx)).filter(|result| !returned.contains(result));
        let intermediates = intermediates.filter(|_| budget.is_some()).collect_vec();
        let budget = budget.unwrap_or(0);
        for candidates in [&intermediates[..], &[]] {
            let rooms = (1..=16).rev().map(|sixteenths| budget * sixteenths / 16);
            for room in rooms {
                let Ok(plan) = tiling::plan(ctx, &self.launches, candidates, room) else { break };
                let program = self.emit(ctx, &plan);
                if pack(&lifetimes(ctx, program), Level::L1).bytes <= budget {
                    return Ok(program);
                }
                program.erase(ctx);
            }
        }
        // With nothing kept or overlapped, no two layers' buffers meet, and each layer's pack exactly.
        let mut plan = tiling::plan(ctx, &self.launches, &[], budget).map_err(|step| {
            let bytes = self
                .launches
                .iter()
                .map(|launch| launch.problem.smallest_bytes())
                .max()
                .unwrap_or(0);
            let error =
                self.ops[step].error(ctx, format!("has no tile that fits in {budget} bytes of L1"));
            error.remedy(format!("--l1 {bytes} would do"))
        })?;
        plan.tilings.iter_mut().for_each(|tiling| tiling.is_double_buffered = false);
        Ok(self.emit(ctx, &plan))
    }

    fn emit(&self, ctx: &mut Context, plan: &Plan) -> ProgramOp {
        let (mut inputs, initial) =
            (self.function.body(ctx).arguments(ctx), self.function.state(ctx));
        let (state, (outputs, next_state)) =
            (inputs.split_off(inputs.len() - initial.len()), self.results(ctx));
        let mut outer = Builder::before(ctx, self.function);
        let program = ProgramOp::build(&mut outer);
        let (mut builder, _) = outer.enter(program, 0, &[]);
        let mut homes = Homes { buffers: FxHashMap::default(), resident: &plan.resident };

        for (number, (tensor, next, initial)) in (0..).zip(izip!(state, next_state, initial)) {
            let buffer = homes.of(&mut builder, tensor);
            homes.buffers.entry(next).or_insert(buffer);
            PortOp::build(&mut builder, buffer, Role::State, number, Some(initial));
        }
        homes.ports(&mut builder, &inputs, Role::Input);
        for (op, launch, tiling) in izip!(&self.ops, &self.launches, &plan.tilings) {
            let buffers =
                launch.tensors.iter().map(|&tensor| homes.of(&mut builder, tensor)).collect_vec();
            layer::emit(&mut builder, *op, &launch.problem_with(&plan.resident), tiling, &buffers);
        }
        homes.ports(&mut builder, &outputs, Role::Output);
        // With the allocations first, moving a transfer keeps their order, and so their packing.
        let (allocations, others): (Vec<_>, Vec<_>) =
            program.body(ctx).ops(ctx).into_iter().partition(|op| op.is::<AllocOp>(ctx));
        allocations.into_iter().for_each(|allocation| allocation.move_before(ctx, others[0]));
        program
    }
}

/// The buffer that holds each whole tensor.
struct Homes<'a> {
    buffers: FxHashMap<Value, Value>,
    resident: &'a FxHashSet<Value>,
}

impl Homes<'_> {
    fn of(&mut self, builder: &mut Builder<'_>, tensor: Value) -> Value {
        *self.buffers.entry(tensor).or_insert_with(|| {
            let ty = tensor.tensor(builder.ctx);
            match arith::known::<Dense>(builder.ctx, tensor).filter(|values| values.count() > 0) {
                Some(values) => {
                    let ty = kernel::ConstantOp::type_of(&values).handle(builder.ctx);
                    kernel::ConstantOp::build(builder, values, ty)
                }
                None => allocate(
                    builder,
                    ty.element,
                    ty.bytes(),
                    if self.resident.contains(&tensor) { Level::L1 } else { Level::L2 },
                ),
            }
        })
    }

    fn ports(&mut self, builder: &mut Builder<'_>, tensors: &[Value], role: Role) {
        for (number, &tensor) in (0..).zip(tensors) {
            let buffer = self.of(builder, tensor);
            PortOp::build(builder, buffer, role, number, None);
        }
    }
}

/// A flat buffer. In L1 it is whole words, so that it can be filled by words.
fn allocate(builder: &mut Builder<'_>, element: Element, bytes: i64, level: Level) -> Value {
    let bytes = if level == Level::L1 { round_up(bytes, 4) } else { bytes };
    let ty = BufferType { element, ..BufferType::bytes(bytes / element.bytes(), level) }
        .handle(builder.ctx);
    AllocOp::build(builder, None, ty)
}
