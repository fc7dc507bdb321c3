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
use super::dma;
use super::{File, address_of, advanced, byte_pointer, call, call_with_function, cast, line};
use crate::conversions::kernel_to_code::LAYER;
use crate::names::Names;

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
                return Ok(vec![dma::transfer(
                    builder,
                    &self.file.target,
                    TransferOp::from_operation(op),
                    operands,
                )]);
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
}

pub(super) fn buffer_type(ctx: &Context, buffer: Value) -> BufferType {
    buffer.ty(ctx).get(ctx).expect("verified")
}
