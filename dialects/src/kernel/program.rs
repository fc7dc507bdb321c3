//! The program: buffers, transfers and calls.

use super::buffer::{expect_buffer, expect_i32};
use super::{BufferType, FutureType, Level, schedule};
use crate::ir::prelude::*;
use crate::ir::{Draft, MAX_ELEMENTS, Symbol, Syntax};
use crate::{ensure, keywords, op};

op! {
    /// One inference, as a schedule of transfers and calls.
    ///
    /// Its verifier steps through the schedule, loops included, and proves that:
    /// - every view lies inside its allocation, and nothing reads one that was never written;
    /// - each future is awaited once, and nothing touches its buffers meanwhile;
    /// - inside `kernel.fork`, a barrier separates any two accesses that conflict;
    /// - once offsets are assigned, no buffer is overwritten while it is live.
    ProgramOp = "kernel.program"() {} -> Nothing;
    regions: 1,
    isolated: true,
    syntax: Syntax::Format("attr-list region");
}

/// An op whose contents are checked together, with errors at the op at fault.
#[pliron_derive::op_interface]
pub trait Scheduled: crate::ir::Declared {
    /// Proves the schedule safe.
    fn verify(op: &dyn Op, ctx: &Context) -> pliron::result::Result<()>
    where
        Self: Sized,
    {
        Ok(schedule::check(ctx, op.get_operation())?)
    }
}

#[pliron_derive::op_interface_impl]
impl Scheduled for ProgramOp {}

fn check_in_program(ctx: &Context, op: impl OpExt) -> Verdict {
    ensure!(
        op.parent(ctx).is_some_and(|it| it.is::<ProgramOp>(ctx)),
        "must stand directly in 'kernel.program'"
    );
    Ok(())
}

op! {
    /// Memory that is the buffer's while it is live. `offset` is its place in its level's arena.
    AllocOp = "kernel.alloc"() { offset: Option<i64> } -> Value;
    syntax: Syntax::Format("{at $offset} attr-dict : type(results)");
    @verify(op, ctx) {
        let buffer = expect_buffer(ctx, op.result(ctx))?;
        ensure!(buffer.is_dense(), "needs a dense buffer");
        let (offset, alignment) = (op.offset(ctx).unwrap_or(0), buffer.element.bytes());
        ensure!(
            (0..=MAX_ELEMENTS).contains(&offset) && offset % alignment == 0,
            "needs an offset of zero or more that is a multiple of {alignment}"
        );
        check_in_program(ctx, op)
    }
}

op! {
    /// Values in L2 that nothing writes: weights and tables.
    ConstantOp = "kernel.constant"() { value: Dense } -> Value;
    pure: true,
    syntax: Syntax::Format("attr-dict $value"),
    result_type: Some(|ctx, draft| Some(ConstantOp::type_of(&Dense::from_attr(draft.attrs.get("value"))?).handle(ctx)));
    @verify(op, ctx) {
        let ty = ConstantOp::type_of(&op.value(ctx));
        ensure!(expect_buffer(ctx, op.result(ctx))? == ty, "gives a flat buffer of its values in L2");
        check_in_program(ctx, op)
    }
}

impl ConstantOp {
    /// The type of the buffer that holds `values`.
    pub fn type_of(values: &Dense) -> BufferType {
        BufferType { element: values.element(), ..BufferType::bytes(values.count(), Level::L2) }
    }
}

keywords! {
    /// What the caller does with a buffer.
    pub enum Role {
        /// Fills it before each run.
        Input = "input",
        /// Reads it after each run.
        Output = "output",
        /// Leaves it alone between runs.
        State = "state",
    }
}

op! {
    /// Makes an allocation the network's input, output or state number `number`. Inputs and
    /// state come before any work, and outputs after the last write. State has an `initial` value.
    PortOp = "kernel.port"(buffer) { role: Role, number: i64, initial: Option<Dense> } -> Nothing;
    syntax: Syntax::Format("$role $number, $buffer attr-dict");
    @verify(op, ctx) {
        let buffer = expect_buffer(ctx, op.buffer(ctx))?;
        let is_allocation = op.buffer(ctx).producer::<AllocOp>(ctx).is_some();
        ensure!(is_allocation && buffer.level == Level::L2, "needs an allocation in L2");
        let initial = op.initial(ctx).map(|values| values.count() * values.element().bytes());
        ensure!(
            initial == (op.role(ctx) == Role::State).then(|| buffer.span()),
            "has an initial value of its buffer's size exactly when it is state"
        );
        check_in_program(ctx, op)
    }
}

op! {
    /// Any view that starts `offset` bytes into a buffer.
    ViewOp = "kernel.view"(buffer, offset) {} -> Value;
    pure: true,
    syntax: Syntax::Format("$buffer[$offset] attr-dict : type(results)");
    @verify(op, ctx) {
        let (from, to) = (expect_buffer(ctx, op.buffer(ctx))?, expect_buffer(ctx, op.result(ctx))?);
        ensure!(from.level == to.level, "cannot view {} as {}", from.level, to.level);
        expect_i32(ctx, op.offset(ctx), "offset")
    }
}

keywords! {
    /// What carries out a transfer.
    pub enum Engine {
        /// The cluster's DMA, between L2 and a dense buffer in L1.
        ClusterDma = "cluster_dma",
    }
}

fn future(ctx: &Context, _: &Draft) -> Option<TypeHandle> {
    Some(FutureType.handle(ctx))
}

fn expect_future(ctx: &Context, value: Value) -> Verdict {
    value.expect::<FutureType>(ctx, "a future").map(drop)
}

op! {
    /// Starts a copy. Until its future is awaited, nothing may touch the destination or write
    /// the source.
    TransferOp = "kernel.transfer"(source, destination) { engine: Engine } -> Value;
    syntax: Syntax::Format("$source to $destination on $engine attr-dict"),
    result_type: Some(future);
    @verify(op, ctx) {
        let (from, to) = (expect_buffer(ctx, op.source(ctx))?, expect_buffer(ctx, op.destination(ctx))?);
        ensure!(
            (&from.shape, from.element) == (&to.shape, to.element) && from.span() > 0,
            "needs two buffers of one shape and element type, not empty"
        );
        ensure!(from.level != to.level, "copies between L1 and L2");
        ensure!(if from.level == Level::L1 { from } else { to }.is_dense(), "needs its L1 side to be dense");
        expect_future(ctx, op.result(ctx))
    }
}

op! {
    /// A future with no work behind it, to start or end a loop that carries futures.
    ReadyOp = "kernel.ready"() {} -> Value;
    pure: true,
    syntax: Syntax::Format("attr-dict"),
    result_type: Some(future);
    @verify(op, ctx) { expect_future(ctx, op.result(ctx)) }
}

op! {
    /// Waits for a future. Inside `kernel.fork`, the other cores learn of it at the next barrier.
    WaitOp = "kernel.wait"(future) {} -> Nothing;
    syntax: Syntax::Format("$future attr-dict");
    @verify(op, ctx) { expect_future(ctx, op.future(ctx)) }
}

op! {
    /// Computes one tile, with every core taking its share.
    ///
    /// The arguments are the input windows, the output tile, and then the tile's origin along
    /// each of `tiled_axes`. The callee is a `kernel.layer`, and later the code generated for it.
    CallOp = "kernel.call"(; arguments) { callee: Symbol, tiled_axes: Vec<i64> } -> Nothing;
    syntax: Syntax::Format("$callee($arguments) tiles $tiled_axes attr-dict");
    @verify(op, ctx) {
        let arguments = op.arguments(ctx);
        let origins = op.tiled_axes(ctx).len();
        ensure!(arguments.len() > origins, "needs an output, and an origin for each tiled axis");
        op.buffers(ctx).into_iter().try_for_each(|buffer| expect_buffer(ctx, buffer).map(drop))?;
        op.origin(ctx).into_iter().try_for_each(|index| expect_i32(ctx, index, "origin"))
    }
}

impl CallOp {
    /// The inputs, then the output.
    pub fn buffers(self, ctx: &Context) -> Vec<Value> {
        let mut arguments = self.arguments(ctx);
        arguments.truncate(arguments.len() - self.tiled_axes(ctx).len());
        arguments
    }

    /// The tile's origin along each tiled axis.
    pub fn origin(self, ctx: &Context) -> Vec<Value> {
        self.arguments(ctx).split_off(self.buffers(ctx).len())
    }
}

op! {
    /// Sets every byte of a run of words in L1, with every core taking its share.
    FillOp = "kernel.fill"(buffer) { value: i64 } -> Nothing;
    syntax: Syntax::Format("$buffer with $value attr-dict");
    @verify(op, ctx) {
        let buffer = expect_buffer(ctx, op.buffer(ctx))?;
        ensure!(
            buffer.level == Level::L1 && buffer.is_dense() && buffer.span() > 0 && buffer.span() % 4 == 0,
            "needs a run of whole words in L1"
        );
        ensure!((-128..256).contains(&op.value(ctx)), "needs a value that is one byte");
        Ok(())
    }
}

op! {
    /// Runs its body on `cores` cores at once, and joins them. One of them drives the engines.
    ForkOp = "kernel.fork"() { cores: i64 } -> Nothing;
    regions: 1,
    syntax: Syntax::Format("$cores attr-list region");
    @verify(op, ctx) {
        ensure!(op.cores(ctx) > 0, "needs at least one core");
        ensure!(op.body(ctx).arguments(ctx).is_empty(), "takes no block arguments");
        check_in_program(ctx, op)
    }
}

op! {
    /// Waits until every forked core has arrived.
    BarrierOp = "kernel.barrier"() {} -> Nothing;
    syntax: Syntax::Format("attr-dict");
    @verify(op, ctx) {
        let mut ancestors = std::iter::successors(op.parent(ctx), |op| op.parent(ctx));
        ensure!(ancestors.any(|op| op.is::<ForkOp>(ctx)), "must stand inside 'kernel.fork'");
        Ok(())
    }
}
