//! The size of a layer's tiles: the fastest that fits, by a model of compute and DMA.

use deeploy_dialects::ir::prelude::*;
use itertools::{Itertools, izip};

use super::{MAX_STREAMS, Window};
use crate::index::{ceil_div, round_up};
use crate::kernels::{Bound, Cycles, Kernel};
use crate::target::Target;

/// Cycles for a region's control code to come into the instruction cache.
const REGION_CYCLES: i64 = 150;
/// Cycles for the control code of one tile in a loop.
const TILE_CYCLES: i64 = 120;
/// Cycles to start a transfer and await it.
const TRANSFER_CYCLES: i64 = 40;

/// Earlier layers are taken to have room for a tile that is this small a share of the free L1.
const EARLY_SHARE: i64 = 4;
/// Tile buffers are counted in multiples of the widest alignment.
const ALIGNMENT: i64 = 8;

/// An input of a layer, or its result.
#[derive(Clone, Debug)]
pub struct Operand {
    /// The whole tensor.
    pub ty: TensorType,
    /// What a tile reads or writes of it.
    pub window: Window,
    /// Whether its tiles pass through buffers in L1, rather than being used where they lie.
    pub is_streamed: bool,
    /// Whether its first tile can be loaded while earlier layers run.
    pub is_early: bool,
}

impl Operand {
    /// For each axis, whether a transfer takes all of it with its border, rather than the window.
    /// That makes rows longer, and carries the border of a result.
    pub fn whole_axes(&self, tile: &[i64], extents: &[i64]) -> Vec<bool> {
        let is_whole = |(span, &size): (&super::Span, &i64)| {
            !span.follows(|axis| tile[axis] < extents[axis]) && 2 * span.size(tile, extents) > size
        };
        self.window.spans.iter().zip(&self.ty.shape).map(is_whole).collect()
    }

    /// The size of the box that is transferred for a tile.
    pub fn transferred(&self, tile: &[i64], extents: &[i64]) -> Vec<i64> {
        let bordered = self.ty.layout().bordered(&self.ty.shape);
        izip!(self.whole_axes(tile, extents), bordered, self.window.sizes(tile, extents))
            .map(|(is_whole, whole, window)| if is_whole { whole } else { window })
            .collect()
    }

    /// Whether its window differs between the tiles of a region.
    pub fn moves_in(&self, region: &Region) -> bool {
        self.window.spans.iter().any(|span| span.follows(|axis| region.counts[axis] > 1))
    }
}

/// A grid of equal tiles.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Region {
    /// The origin of the first tile.
    pub origin: Vec<i64>,
    /// The size of each.
    pub tile: Vec<i64>,
    /// How many there are along each axis.
    pub counts: Vec<i64>,
}

impl Region {
    /// The number of tiles.
    pub fn count(&self) -> i64 {
        self.counts.iter().product()
    }
}

/// Covers a box of `extents` with tiles: first the full ones, then what is left along each axis.
pub fn regions(extents: &[i64], tile: &[i64]) -> Vec<Region> {
    let mut regions = vec![Region {
        origin: vec![0; tile.len()],
        tile: tile.to_vec(),
        counts: vec![1; tile.len()],
    }];
    for (axis, (&extent, &size)) in extents.iter().zip(tile).enumerate() {
        regions.iter_mut().for_each(|region| region.counts[axis] = extent / size);
        let (rest, full) = (extent % size, regions.len());
        if rest > 0 {
            regions.extend_from_within(..);
            for edge in &mut regions[full..] {
                (edge.origin[axis], edge.tile[axis], edge.counts[axis]) = (extent - rest, rest, 1);
            }
        }
    }
    regions.retain(|region| region.count() > 0);
    regions
}

/// One way to tile a layer.
#[derive(Clone, Debug)]
pub struct Tiling {
    /// The size of a full tile.
    pub tile: Vec<i64>,
    /// Whether the next tile's transfers overlap this tile's work.
    pub is_double_buffered: bool,
    /// The L1 that its tile buffers take.
    pub bytes: i64,
    /// The estimated cycles of the layer.
    pub cycles: i64,
}

/// A layer to be tiled.
#[derive(Clone)]
pub struct Problem<'a> {
    kernel: &'a dyn Kernel,
    bytes_per_cycle: i64,
    /// The inputs, then the result.
    pub operands: Vec<Operand>,
}

impl<'a> Problem<'a> {
    /// The layer with every operand in L2, in the kernel's own layouts.
    pub fn streaming(bound: &'a Bound, target: &Target) -> Self {
        let types = bound.operands.iter().map(|(ty, _)| ty).chain([&bound.result]).cloned();
        Self::with_types(bound, target, types)
    }

    /// The layer with every operand in L2, and these types for the inputs and the result.
    pub fn with_types(
        bound: &'a Bound,
        target: &Target,
        types: impl IntoIterator<Item = TensorType>,
    ) -> Self {
        let windows = bound
            .operands
            .iter()
            .map(|(_, window)| window.clone())
            .chain([Window::tile(bound.result.rank())]);
        let operand = |(ty, window): (TensorType, Window)| {
            // Looking a few rows up in a large table is cheaper than bringing it in.
            let is_looked_up =
                |budget| window.is_sparse && bound.kernel.reaches_l2() && 4 * ty.bytes() > budget;
            let is_streamed = target.l1.as_ref().is_some_and(|l1| !is_looked_up(l1.budget));
            Operand { ty, window, is_streamed, is_early: false }
        };
        let bytes_per_cycle = target.dma.as_ref().map_or(1, |dma| dma.bytes_per_cycle);
        Self {
            kernel: &*bound.kernel,
            bytes_per_cycle,
            operands: types.into_iter().zip(windows).map(operand).collect(),
        }
    }

    /// The shape of the result.
    pub fn extents(&self) -> &[i64] {
        &self.operands[self.operands.len() - 1].ty.shape
    }

    fn streamed(&self) -> impl Iterator<Item = &Operand> {
        self.operands.iter().filter(|operand| operand.is_streamed)
    }

    fn tile_bytes(&self, operand: &Operand, tile: &[i64]) -> i64 {
        let elements: i64 = operand.transferred(tile, self.extents()).iter().product();
        round_up(elements * operand.ty.element.bytes(), ALIGNMENT)
    }

    fn bytes(&self, tile: &[i64], is_double_buffered: bool) -> i64 {
        let main = &regions(self.extents(), tile)[0];
        let buffers = |operand: &Operand| {
            let copies = if is_double_buffered && operand.moves_in(main) { 2 } else { 1 };
            copies * self.tile_bytes(operand, tile)
        };
        self.streamed().map(buffers).sum()
    }

    /// The L1 that the smallest tile takes.
    pub fn smallest_bytes(&self) -> i64 {
        let smallest = self
            .extents()
            .iter()
            .enumerate()
            .map(|(axis, &extent)| self.kernel.granule(axis).min(extent));
        self.bytes(&smallest.collect_vec(), false)
    }

    /// The DMA's cycles for one tile of an operand. It moves one row in a cycle at best.
    fn transfer_cycles(&self, operand: &Operand, tile: &[i64]) -> i64 {
        let (sizes, layout) = (operand.transferred(tile, self.extents()), operand.ty.layout());
        let bordered = layout.bordered(&operand.ty.shape);
        let contiguous =
            layout.order.iter().rev().take_while_inclusive(|&&axis| sizes[axis] == bordered[axis]);
        let row: i64 = contiguous.map(|&axis| sizes[axis]).product();
        let rows = sizes.iter().product::<i64>() / row.max(1);
        TRANSFER_CYCLES + rows * ceil_div(row * operand.ty.element.bytes(), self.bytes_per_cycle)
    }

    /// The single and the double buffered way to use tiles of this size, with `budget` bytes free.
    fn evaluate(&self, tile: &[i64], budget: i64) -> [Tiling; 2] {
        let (mut serial, mut overlapped, mut transfers, mut hidden) = (0, 0, 0, None);
        for region in regions(self.extents(), tile) {
            let count = region.count();
            let Cycles { warm, cold } = self.kernel.cycles(&region.tile);
            let compute = warm + if count > 1 { TILE_CYCLES } else { 0 };
            let (mut once, mut each, mut early) = (0, 0, 0);
            for operand in self.streamed() {
                let cycles = self.transfer_cycles(operand, &region.tile);
                *(if operand.moves_in(&region) { &mut each } else { &mut once }) += cycles;
                let has_room = EARLY_SHARE * self.tile_bytes(operand, &region.tile) <= budget;
                early += if operand.is_early && has_room { cycles } else { 0 };
            }
            hidden.get_or_insert(early);
            serial += REGION_CYCLES + cold + once + count * (compute + each);
            overlapped +=
                REGION_CYCLES + cold + once + count * compute.max(each) + compute.min(each);
            transfers += once + count * each;
        }
        let can_overlap = self.streamed().count() <= MAX_STREAMS;
        [(false, serial), if can_overlap { (true, overlapped) } else { (false, serial) }].map(
            |(is_double_buffered, cycles)| Tiling {
                tile: tile.to_vec(),
                is_double_buffered,
                bytes: self.bytes(tile, is_double_buffered),
                cycles: transfers.max(cycles - hidden.unwrap_or(0)),
            },
        )
    }

    /// The sizes worth trying along an axis, largest first: near-equal parts, and powers of two,
    /// which share well among cores.
    fn sizes(&self, axis: usize) -> Vec<i64> {
        let (extent, granule) = (self.extents()[axis], self.kernel.granule(axis));
        let granules = ceil_div(extent, granule);
        let parts = std::iter::successors(Some(1), |&parts| {
            (parts < granules).then_some(parts + 1 + parts / 5)
        });
        let sizes = parts
            .map(|parts| ceil_div(granules, parts))
            .chain((0..=granules.ilog2()).map(|power| 1 << power));
        sizes.map(|size| extent.min(size * granule)).sorted().rev().dedup().collect()
    }

    /// The fastest tiling whose buffers take `budget` bytes at most.
    ///
    /// From the whole layer, each step shrinks the axis that saves most memory for its cost in
    /// time. That ends at the smallest tile, so a tiling is found whenever there is one.
    pub fn solve(&self, budget: i64) -> Option<Tiling> {
        if self.smallest_bytes() > budget {
            return None;
        }
        let sizes = (0..self.extents().len()).map(|axis| self.sizes(axis)).collect_vec();
        let mut best: Option<Tiling> = None;
        let mut steps = vec![self.extents().to_vec()];
        loop {
            let tried = steps.iter().map(|tile| self.evaluate(tile, budget)).collect_vec();
            let fitting = tried.iter().flatten().filter(|tiling| tiling.bytes <= budget).cloned();
            best = best.into_iter().chain(fitting).min_by_key(|tiling| tiling.cycles);
            let merit = |[single, double]: &&[Tiling; 2]| {
                i128::from(single.bytes) * i128::from(double.cycles).pow(2)
            };
            let Some([_, next]) = tried.iter().min_by_key(merit) else { return best };
            let is_past_best =
                |best: &Tiling| next.bytes <= budget && next.cycles > best.cycles + best.cycles / 2;
            if next.bytes == 0 || best.as_ref().is_some_and(is_past_best) {
                return best;
            }
            let shrunk = |axis: usize| {
                let mut tile = next.tile.clone();
                tile[axis] = *sizes[axis].iter().find(|&&size| size < tile[axis])?;
                Some(tile)
            };
            steps = (0..sizes.len()).filter_map(shrunk).collect();
        }
    }
}
