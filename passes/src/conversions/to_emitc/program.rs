//! The program's own ops to C: addresses, calls, and the port's transfers and barriers.

use deeploy_dialects::emitc::{self, GlobalOp};
use deeploy_dialects::ir::prelude::*;
use deeploy_dialects::kernel::{
    AllocOp, BarrierOp, BufferType, CallOp, ConstantOp, Level, PortOp, ProgramOp, ReadyOp,
    TransferOp, ViewOp, WaitOp,
};
use deeploy_dialects::{arith, ensure, func, xpulp};
use itertools::{Itertools, izip};

use super::code::{Code, future_type, parameter_types};
use super::{
    File, address_of, advanced, byte_pointer, call, call_with_function, cast, line, number,
};
use crate::conversions::kernel_to_code::LAYER;
use crate::names::Names;
use crate::tiling::{Region, regions};

/// What the program's code has to work with.
#[derive(Clone, Copy)]
pub(super) struct Arenas {
    pub l2: Value,
    /// Present inside the fork.
    pub l1: Option<Value>,
    pub core: Value,
}

/// Defines an array for each constant of the program.
pub(super) fn constants(builder: &mut Builder<'_>, file: &mut File, program: ProgramOp) {
    for op in program.find_all::<ConstantOp>(builder.ctx) {
        let (name, values) =
            (format!("{}_constant_{}", file.prefix, file.constants.len()), op.value(builder.ctx));
        if values.count() > 0 && op.result(builder.ctx).is_used(builder.ctx) {
            let array = GlobalOp::define(builder, &name, &values);
            file.constants.insert(op.result(builder.ctx), (name, array));
        }
    }
}

impl Code<'_> {
    /// Whether the op leaves no statement. An address is worked out where it is used, so that it
    /// takes no register in between.
    pub(super) fn is_address(&self, ctx: &Context, op: OpPtr) -> bool {
        self.arenas.is_some()
            && [AllocOp::NAME, ConstantOp::NAME, ViewOp::NAME, PortOp::NAME].contains(&op.name(ctx))
    }

    /// The converted value.
    pub(super) fn value(&self, builder: &mut Builder<'_>, value: Value) -> Result<Value> {
        self.address(builder, value, 0)
    }

    fn address(&self, builder: &mut Builder<'_>, value: Value, offset: i64) -> Result<Value> {
        if let Some(&converted) = self.values.get(&value) {
            return Ok(advanced(builder, converted, offset));
        }
        let (ctx, op) = (&*builder.ctx, value.defining_op().expect("arguments are converted"));
        let bytes = byte_pointer(ctx);
        if let Some(view) = op.get::<ViewOp>(ctx) {
            let (buffer, further) = (view.buffer(ctx), view.offset(ctx));
            if let Some(further) = arith::known::<i64>(ctx, further) {
                return self.address(builder, buffer, offset + further);
            }
            let base = self.address(builder, buffer, offset)?;
            return Ok(emitc::AddOp::build(builder, base, self.values[&further], bytes));
        }
        if let Some((name, array)) = self.file.constants.get(&value) {
            let first = address_of(builder, name, array);
            let first = cast(builder, first, bytes);
            return Ok(advanced(builder, first, offset));
        }
        let arenas = self.arenas.expect("only the program has addresses");
        let arena =
            if buffer_type(ctx, value).level == Level::L1 { arenas.l1 } else { Some(arenas.l2) };
        let placed = arena.zip(op.get::<AllocOp>(ctx).and_then(|op| op.offset(ctx)));
        let (arena, start) = placed.ok_or_else(|| {
            op.error(ctx, "has no address").remedy("run --plan-memory and --fork-cores first")
        })?;
        Ok(advanced(builder, arena, start + offset))
    }

    /// Converts one of the program's own ops.
    pub(super) fn step(
        &self,
        builder: &mut Builder<'_>,
        op: OpPtr,
        operands: &[Value],
    ) -> Result<Vec<Value>> {
        let is_forked = self.arenas.is_some_and(|arenas| arenas.l1.is_some());
        match op.name(builder.ctx) {
            CallOp::NAME if self.arenas.is_some() => {
                let called = self.call_kernel(builder, CallOp::from_operation(op), operands);
                op.judge(builder.ctx, called)?;
            }
            BarrierOp::NAME if is_forked => drop(call(builder, "pulp_barrier", &[], None)),
            WaitOp::NAME if is_forked => drop(call(builder, "pulp_wait", operands, None)),
            ReadyOp::NAME if is_forked => {
                return Ok(vec![emitc::LiteralOp::build(
                    builder,
                    "PULP_READY".into(),
                    future_type(builder.ctx),
                )]);
            }
            TransferOp::NAME if is_forked => {
                return Ok(vec![self.transfer(builder, TransferOp::from_operation(op), operands)]);
            }
            _ => {
                return Err(op
                    .error(builder.ctx, "is left unconverted")
                    .remedy("run the passes of --print-pipeline, in their order"));
            }
        }
        Ok(Vec::new())
    }

    fn call_kernel(&self, builder: &mut Builder<'_>, op: CallOp, arguments: &[Value]) -> Verdict {
        let (symbol, arenas) = (op.callee(builder.ctx).0, self.arenas.expect("in the program"));
        let kernel = *self.file.kernels.get(&symbol).ok_or("names no function")?;
        if let Some(layer) = op.attr::<String>(builder.ctx, LAYER).filter(|layer| *layer != symbol)
        {
            line(builder, format!("/* {} */", Names::default().fresh(&layer)));
        }
        let (ctx, name) = (&*builder.ctx, self.file.kernel_name(&symbol));
        let Some(kernel) = kernel.get::<func::FuncOp>(ctx) else {
            let is_near = |argument: &Value| {
                argument.ty(ctx).get::<BufferType>(ctx).is_some_and(|it| it.level == Level::L1)
            };
            let fits =
                arguments.len() <= xpulp::MAX_POINTERS && op.arguments(ctx).iter().all(is_near);
            ensure!(
                fits,
                "passes assembly up to {} buffers in L1, and nothing else",
                xpulp::MAX_POINTERS
            );
            call_with_function(builder, "xpulp_call", name, arguments, None);
            return Ok(());
        };
        let given = [Element::I32.handle(ctx)].into_iter().chain(builder.types(&op.arguments(ctx)));
        ensure!(
            given.eq(builder.types(&kernel.body(ctx).arguments(ctx))),
            "needs its callee to take the core and then its arguments"
        );
        let arguments = izip!(
            [&arenas.core].into_iter().chain(arguments),
            parameter_types(ctx, self.file, kernel)
        );
        let arguments = arguments.map(|(&argument, ty)| cast(builder, argument, ty)).collect_vec();
        call(builder, &name, &arguments, None);
        Ok(())
    }

    /// The DMA copies rows that are evenly spaced in L2, so further axes are loops of commands.
    fn transfer(&self, builder: &mut Builder<'_>, op: TransferOp, operands: &[Value]) -> Value {
        let (from, to) = (
            buffer_type(builder.ctx, op.source(builder.ctx)),
            buffer_type(builder.ctx, op.destination(builder.ctx)),
        );
        let (verb, near, far, pointers) = match to.level {
            Level::L1 => ("pulp_load", to, from, [operands[1], operands[0]]),
            Level::L2 => ("pulp_store", from, to, [operands[0], operands[1]]),
        };
        let steps =
            near.axes_inside_out().into_iter().map(|axis| (far.shape[axis], far.step(axis)));
        let join = |(count, step): (i64, i64), outer: (i64, i64)| {
            if outer.1 == count * step {
                Ok((count * outer.0, step))
            } else {
                Err(((count, step), outer))
            }
        };
        let mut axes =
            [(near.element.bytes(), 1)].into_iter().chain(steps).coalesce(join).collect_vec();
        let (limit, future) = (
            self.file.target.dma.as_ref().map_or(i64::MAX, |dma| dma.max_bytes),
            Some(future_type(builder.ctx)),
        );
        if let [(bytes, _)] = axes[..]
            && bytes <= limit
        {
            let bytes = number(builder, Element::I32, bytes);
            return call(builder, verb, &[pointers[0], pointers[1], bytes], future)
                .result(builder.ctx);
        }
        axes.resize(axes.len().max(2), (1, 0));
        let future = call(builder, "pulp_transfer", &[], future).result(builder.ctx);
        commands(builder, &format!("{verb}_rows"), &axes, pointers, limit);
        future
    }
}

fn buffer_type(ctx: &Context, buffer: Value) -> BufferType {
    buffer.ty(ctx).get(ctx).expect("verified")
}

/// `axes` are the counts and L2 steps, from the bytes of a row outwards; `pointers` are L1 and L2.
fn commands(
    builder: &mut Builder<'_>,
    callee: &str,
    axes: &[(i64, i64)],
    pointers: [Value; 2],
    limit: i64,
) {
    let ((row, _), (rows, stride)) = (axes[0], axes[1]);
    if let [inner @ .., (count, step)] = axes
        && axes.len() > 2
    {
        let steps = [inner.iter().map(|(count, _)| count).product(), *step];
        return for_each(builder, *count, pointers, steps, |builder, pointers| {
            commands(builder, callee, inner, pointers, limit)
        });
    }
    if row > limit && rows > 1 {
        return for_each(builder, rows, pointers, [row, stride], |builder, pointers| {
            commands(builder, callee, &[(row, 1), (1, 0)], pointers, limit)
        });
    }
    // A row that is too long for one command is cut into bytes; otherwise, rows are grouped.
    let (unit, count, step) = if row > limit { (1, row, 1) } else { (row, rows, stride) };
    for Region { origin, tile, counts } in regions(&[count], &[limit / unit]) {
        let first = [
            advanced(builder, pointers[0], origin[0] * unit),
            advanced(builder, pointers[1], origin[0] * step),
        ];
        let bytes = tile[0] * unit;
        for_each(builder, counts[0], first, [bytes, tile[0] * step], |builder, pointers| {
            let sizes =
                [bytes, row.min(bytes), stride].map(|size| number(builder, Element::I32, size));
            call(builder, callee, &[&pointers[..], &sizes].concat(), None);
        });
    }
}

/// Runs `body` `count` times, with each pointer moved by its step.
fn for_each(
    builder: &mut Builder<'_>,
    count: i64,
    pointers: [Value; 2],
    steps: [i64; 2],
    body: impl FnOnce(&mut Builder<'_>, [Value; 2]),
) {
    if count == 1 {
        return body(builder, pointers);
    }
    let [lower, upper, step] = [0, count, 1].map(|bound| number(builder, Element::I32, bound));
    let (op, ty) = (emitc::ForOp::build(builder, lower, upper, step), lower.ty(builder.ctx));
    let (mut inner, counter) = builder.enter(op, 0, &[ty]);
    let moved = [0, 1].map(|side| {
        let step = number(&mut inner, Element::I32, steps[side]);
        let (offset, bytes) =
            (emitc::MulOp::build(&mut inner, counter[0], step, ty), byte_pointer(inner.ctx));
        emitc::AddOp::build(&mut inner, pointers[side], offset, bytes)
    });
    body(&mut inner, moved);
    emitc::YieldOp::build(&mut inner);
}
