//! The schedule of one layer: its tile loops, transfers and calls.
//!
//! A double-buffered loop carries two buffers and a future for each operand that moves:
//!
//! ```text
//! start the loads of tile 0
//! for each tile:
//!     start the loads of the next tile, if there is one
//!     await this tile's loads; call the kernel
//!     await the previous tile's store; start this tile's
//!     swap the buffers
//! await the last store
//! ```

use deeploy_dialects::arith::{self, IntPredicate};
use deeploy_dialects::ir::Symbol;
use deeploy_dialects::ir::prelude::*;
use deeploy_dialects::kernel::{BufferType, CallOp, FillOp, FutureType, LaunchOp, Level};
use deeploy_dialects::scf::IfOp;
use itertools::{Itertools, izip};

use super::allocate;
use super::moves::{fill_border_in_l2, ready, transfer, view, wait};
use crate::index::{Index, repeat};
use crate::tiling::{MAX_STREAMS, Operand, Problem, Region, Tiling, regions};

/// Up to this many tiles get no loop.
const MOST_WRITTEN_OUT: i64 = 10;

/// `homes` are the buffers that hold each whole operand.
pub(super) fn emit(
    builder: &mut Builder<'_>,
    op: LaunchOp,
    problem: &Problem<'_>,
    tiling: &Tiling,
    homes: &[Value],
) {
    let (result, home) = (&problem.operands[homes.len() - 1], homes[homes.len() - 1]);
    let tiled_axes = izip!(&tiling.tile, problem.extents())
        .positions(|(tile, extent)| tile < extent)
        .collect_vec();
    match result.ty.layout().fill {
        Some(value) if result.is_streamed => {
            fill_border_in_l2(builder, &result.ty, home, &tiled_axes, tiling.bytes, value)
        }
        Some(value) => drop(FillOp::build(builder, home, value)),
        None => {}
    }
    for region in regions(problem.extents(), &tiling.tile) {
        let tiles =
            Tiles { layer: op.layer(builder.ctx), problem, homes, tiled_axes: &tiled_axes, region };
        match tiles.region.count() {
            2..=MOST_WRITTEN_OUT if tiling.is_double_buffered => tiles.written_out(builder),
            2.. if tiling.is_double_buffered => tiles.overlapped(builder),
            _ => tiles.serial(builder),
        }
    }
}

/// One region of a layer. Operands go by their position; the result is the last.
struct Tiles<'a> {
    layer: Symbol,
    problem: &'a Problem<'a>,
    homes: &'a [Value],
    tiled_axes: &'a [usize],
    region: Region,
}

impl Tiles<'_> {
    fn operand(&self, position: usize) -> &Operand {
        &self.problem.operands[position]
    }

    fn result(&self) -> usize {
        self.homes.len() - 1
    }

    /// The streamed inputs that change from tile to tile, or those that do not.
    fn loads(&self, moving: bool) -> Vec<usize> {
        let is_wanted =
            |operand: &Operand| operand.is_streamed && operand.moves_in(&self.region) == moving;
        self.problem.operands[..self.result()].iter().positions(is_wanted).collect()
    }

    fn origin(&self, builder: &mut Builder<'_>, turn: &Index) -> Vec<Index> {
        let Region { origin, tile, counts } = &self.region;
        izip!(origin, tile, turn.digits(builder, counts))
            .map(|(&first, &size, digit)| Index::from(first).plus(size, &digit))
            .collect()
    }

    /// A new tile buffer for a streamed operand, or the home of any other.
    fn buffer(&self, builder: &mut Builder<'_>, position: usize) -> Value {
        let operand = self.operand(position);
        if !operand.is_streamed {
            return self.homes[position];
        }
        let sizes = operand.transferred(&self.region.tile, self.problem.extents());
        let buffer = allocate(
            builder,
            operand.ty.element,
            sizes.iter().product::<i64>() * operand.ty.element.bytes(),
            Level::L1,
        );
        if let Some(value) = operand
            .ty
            .layout()
            .fill
            .filter(|_| position == self.result() && sizes != self.region.tile)
        {
            FillOp::build(builder, buffer, value);
        }
        buffer
    }

    /// The window's first index along each axis, counted from the start of the border.
    fn window_start(
        &self,
        builder: &mut Builder<'_>,
        position: usize,
        origin: &[Index],
    ) -> Vec<Index> {
        let Operand { ty, window, .. } = self.operand(position);
        let sizes = window.sizes(&self.region.tile, self.problem.extents());
        izip!(&window.spans, sizes, ty.layout().low)
            .map(|(span, size, low)| Index::from(low).plus(1, &span.start(builder, origin, size)))
            .collect()
    }

    /// A box of `shape` at `start` within a buffer that holds a box of `held` of the operand.
    fn part(
        &self,
        builder: &mut Builder<'_>,
        position: usize,
        (buffer, held): (Value, &[i64]),
        shape: Vec<i64>,
        start: &[Index],
    ) -> Value {
        let (tensor, level) = (
            &self.operand(position).ty,
            buffer.ty(builder.ctx).get::<BufferType>(builder.ctx).expect("a buffer").level,
        );
        let ty = BufferType {
            shape,
            element: tensor.element,
            strides: tensor.layout().strides(held),
            level,
        };
        let offset = start
            .iter()
            .enumerate()
            .fold(Index::default(), |offset, (axis, index)| offset.plus(ty.step(axis), index));
        view(builder, buffer, ty, &offset)
    }

    /// The window's start along the axes that are transferred whole, or along the others.
    fn partial_start(
        &self,
        builder: &mut Builder<'_>,
        position: usize,
        origin: &[Index],
        along_whole: bool,
    ) -> Vec<Index> {
        let whole = self.operand(position).whole_axes(&self.region.tile, self.problem.extents());
        let start = izip!(self.window_start(builder, position, origin), whole);
        start
            .map(|(index, is_whole)| if is_whole == along_whole { index } else { Index::default() })
            .collect()
    }

    /// Starts the transfer of an operand's tile, into or out of `buffer`.
    fn start(
        &self,
        builder: &mut Builder<'_>,
        position: usize,
        buffer: Value,
        origin: &[Index],
    ) -> Value {
        let operand = self.operand(position);
        let (sizes, whole) = (
            operand.transferred(&self.region.tile, self.problem.extents()),
            operand.ty.layout().bordered(&operand.ty.shape),
        );
        let start = self.partial_start(builder, position, origin, false);
        let far =
            self.part(builder, position, (self.homes[position], &whole), sizes.clone(), &start);
        let near = self.part(builder, position, (buffer, &sizes), sizes.clone(), &[]);
        if position == self.result() {
            transfer(builder, near, far)
        } else {
            transfer(builder, far, near)
        }
    }

    fn start_all(
        &self,
        builder: &mut Builder<'_>,
        positions: &[usize],
        buffers: &[Value],
        origin: &[Index],
    ) -> Vec<Value> {
        positions
            .iter()
            .map(|&position| self.start(builder, position, buffers[position], origin))
            .collect()
    }

    fn load_now(
        &self,
        builder: &mut Builder<'_>,
        positions: &[usize],
        buffers: &[Value],
        origin: &[Index],
    ) {
        for some in positions.chunks(MAX_STREAMS) {
            let futures = self.start_all(builder, some, buffers, origin);
            wait(builder, &futures);
        }
    }

    fn call(&self, builder: &mut Builder<'_>, buffers: &[Value], origin: &[Index]) {
        let (tile, extents) = (&self.region.tile, self.problem.extents());
        let mut arguments = Vec::new();
        for (position, (operand, &buffer)) in izip!(&self.problem.operands, buffers).enumerate() {
            let (held, start) = match operand.is_streamed {
                true => (
                    operand.transferred(tile, extents),
                    self.partial_start(builder, position, origin, true),
                ),
                false => (
                    operand.ty.layout().bordered(&operand.ty.shape),
                    self.window_start(builder, position, origin),
                ),
            };
            arguments.push(self.part(
                builder,
                position,
                (buffer, &held),
                operand.window.sizes(tile, extents),
                &start,
            ));
        }
        arguments.extend(self.tiled_axes.iter().map(|&axis| origin[axis].emit(builder)));
        let tiled_axes = self.tiled_axes.iter().map(|&axis| axis as i64).collect();
        CallOp::build(builder, &arguments, self.layer.clone(), tiled_axes);
    }

    fn serial(&self, builder: &mut Builder<'_>) {
        let buffers =
            (0..self.homes.len()).map(|position| self.buffer(builder, position)).collect_vec();
        let first = self.origin(builder, &0.into());
        self.load_now(builder, &self.loads(false), &buffers, &first);
        repeat(builder, [0.into(), self.region.count().into()], &[], |builder, turn, _| {
            let origin = self.origin(builder, &turn);
            self.load_now(builder, &self.loads(true), &buffers, &origin);
            self.call(builder, &buffers, &origin);
            if self.operand(self.result()).is_streamed {
                let future = self.start(builder, self.result(), buffers[self.result()], &origin);
                wait(builder, &[future]);
            }
            Vec::new()
        });
    }

    /// The turns of [`Self::overlapped`] one after another. Each tile has buffers of its own, so
    /// `prefetch` can start its loads earlier still.
    fn written_out(&self, builder: &mut Builder<'_>) {
        let (loads, stores) = (self.loads(true), self.operand(self.result()).is_streamed);
        let mut buffers =
            (0..self.homes.len()).map(|position| self.buffer(builder, position)).collect_vec();
        let mut origin = self.origin(builder, &0.into());
        let mut awaited = self.start_all(
            builder,
            &[self.loads(false), loads.clone()].concat(),
            &buffers,
            &origin,
        );
        let mut store = None;
        for next_turn in 1..=self.region.count() {
            let (mut next_buffers, next_origin) =
                (buffers.clone(), self.origin(builder, &next_turn.into()));
            let next_loads = if next_turn < self.region.count() { &loads[..] } else { &[] };
            next_loads
                .iter()
                .for_each(|&position| next_buffers[position] = self.buffer(builder, position));
            let started = self.start_all(builder, next_loads, &next_buffers, &next_origin);
            wait(builder, &std::mem::replace(&mut awaited, started));
            self.call(builder, &buffers, &origin);
            wait(builder, store.as_slice());
            store =
                stores.then(|| self.start(builder, self.result(), buffers[self.result()], &origin));
            if next_turn < self.region.count() {
                next_buffers[self.result()] = self.buffer(builder, self.result());
            }
            (buffers, origin) = (next_buffers, next_origin);
        }
        wait(builder, store.as_slice());
    }

    fn overlapped(&self, builder: &mut Builder<'_>) {
        let (loads, stores) = (self.loads(true), self.operand(self.result()).is_streamed);
        let swapped = loads.iter().copied().chain(stores.then_some(self.result())).collect_vec();
        let buffers =
            (0..self.homes.len()).map(|position| self.buffer(builder, position)).collect_vec();
        let spares = swapped.iter().map(|&position| self.buffer(builder, position)).collect_vec();
        let first = self.origin(builder, &0.into());
        let fixed = self.start_all(builder, &self.loads(false), &buffers, &first);
        let mut futures = self.start_all(builder, &loads, &buffers, &first);
        futures.extend(stores.then(|| ready(builder)));
        wait(builder, &fixed);

        let initial = swapped
            .iter()
            .map(|&position| buffers[position])
            .chain(spares)
            .chain(futures)
            .collect_vec();
        let with = |chosen: &[Value]| {
            let mut all = buffers.clone();
            izip!(&swapped, chosen).for_each(|(&position, &buffer)| all[position] = buffer);
            all
        };
        let last =
            repeat(
                builder,
                [0.into(), self.region.count().into()],
                &initial,
                |builder, turn, carried| {
                    let (present, rest) = carried.split_at(swapped.len());
                    let (spare, futures) = rest.split_at(swapped.len());
                    let mut started = self.start_next(builder, &loads, &with(spare), &turn);
                    wait(builder, &futures[..loads.len()]);
                    let (origin, buffers) = (self.origin(builder, &turn), with(present));
                    self.call(builder, &buffers, &origin);
                    wait(builder, &futures[loads.len()..]);
                    started.extend(stores.then(|| {
                        self.start(builder, self.result(), buffers[self.result()], &origin)
                    }));
                    [spare, present, &started].concat()
                },
            );
        wait(builder, &last[2 * swapped.len() + loads.len()..]);
    }

    /// Starts the loads of the tile after `turn`, if there is one.
    fn start_next(
        &self,
        builder: &mut Builder<'_>,
        loads: &[usize],
        buffers: &[Value],
        turn: &Index,
    ) -> Vec<Value> {
        if loads.is_empty() {
            return Vec::new();
        }
        let [present, last] =
            [turn, &Index::from(self.region.count() - 1)].map(|index| index.emit(builder));
        let has_next = arith::CmpIOp::build(
            builder,
            present,
            last,
            IntPredicate::Less,
            Element::Bool.handle(builder.ctx),
        );
        let types = vec![FutureType.handle(builder.ctx); loads.len()];
        IfOp::choosing(builder, has_next, &types, |builder, has_next| {
            if !has_next {
                return vec![ready(builder); loads.len()];
            }
            let origin = self.origin(builder, &Index::from(1).plus(1, turn));
            self.start_all(builder, loads, buffers, &origin)
        })
    }
}
