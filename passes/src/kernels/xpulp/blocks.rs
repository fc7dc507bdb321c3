//! Cuts a tile into register blocks, shares them among the cores, and prices that.

use deeploy_dialects::xpulp::Mnemonic;
use itertools::{Itertools, izip};

use crate::index::ceil_div;
use crate::kernels::Cycles;
use crate::tiling::regions;
use crate::xpulp::{Assembler, Count, Loop, Pointer, Register};

/// The instructions that a core's own cache holds.
const CACHED_INSTRUCTIONS: f64 = 128.0;
/// What an instruction costs more when it comes from the shared cache.
const SHARED_CACHE_CYCLES: f64 = 0.5;
/// What it costs to bring an instruction from L2.
const COLD_CYCLES: f64 = 5.5;
/// The instructions that find a core's share and start its loops.
const SET_UP_INSTRUCTIONS: i64 = 24;
/// The call, and the barrier after it.
const CALL_CYCLES: i64 = 60;

/// One axis of a tile.
#[derive(Clone, Debug)]
pub(super) struct Axis {
    pub extent: i64,
    /// The elements that a block takes along it.
    pub block: i64,
    /// For each of the kernel's pointers, the bytes from one element to the next.
    pub steps: Vec<i64>,
}

/// Drops axes of one element, and joins those that every pointer runs through as one.
pub(super) fn flatten(axes: impl IntoIterator<Item = Axis>) -> Vec<Axis> {
    let join = |outer: Axis, inner: Axis| {
        if izip!(&outer.steps, &inner.steps).all(|(&outer, step)| outer == step * inner.extent) {
            return Ok(Axis { extent: outer.extent * inner.extent, ..inner });
        }
        Err((outer, inner))
    };
    axes.into_iter().filter(|axis| axis.extent > 1).coalesce(join).collect()
}

impl Axis {
    /// A loop over every element.
    pub fn whole(&self, pointers: &[Pointer]) -> Loop {
        Loop {
            count: Count::Known(self.extent),
            steps: izip!(pointers, &self.steps).map(|(&it, &step)| (it, step)).collect(),
        }
    }
}

/// How a grid of blocks is shared. Only one axis may be cut unevenly; it becomes the outermost
/// loop, so that all the others have a known count.
struct Split {
    uneven: usize,
    /// The number of shares along each axis.
    parts: Vec<i64>,
    /// The blocks of the busiest core.
    blocks: i64,
}

impl Split {
    fn best(counts: &[i64], cores: i64) -> Self {
        let total: i64 = counts.iter().product();
        let mut best = Self { uneven: 0, parts: vec![1; counts.len()], blocks: total };
        for (across, uneven) in itertools::iproduct!((1..=cores).rev(), 0..counts.len()) {
            let (mut parts, mut spare) = (vec![1; counts.len()], cores / across);
            for axis in (0..counts.len()).filter(|&axis| axis != uneven) {
                parts[axis] = (1..=spare).rfind(|parts| counts[axis] % parts == 0).unwrap_or(1);
                spare /= parts[axis];
            }
            parts[uneven] = across;
            let blocks =
                izip!(counts, &parts).map(|(&count, &parts)| ceil_div(count, parts)).product();
            if blocks < best.blocks {
                best = Self { uneven, parts, blocks };
            }
            if best.blocks * cores < total + cores {
                break;
            }
        }
        best
    }
}

/// One core's part of a region of equal blocks.
pub(super) struct Share {
    /// The kernel's pointers, at the first block.
    pub pointers: Vec<Pointer>,
    /// The size of a block along each axis.
    pub block: Vec<i64>,
    /// The loops over the blocks, outermost first.
    pub loops: Vec<Loop>,
}

/// Calls `write` for each region of equal blocks: the full ones, then those at the edges.
pub(super) fn share_blocks(
    asm: &mut Assembler,
    cores: i64,
    axes: &[Axis],
    mut write: impl FnMut(&mut Assembler, &Share),
) {
    let (extents, blocks): (Vec<_>, Vec<_>) =
        axes.iter().map(|axis| (axis.extent, axis.block)).unzip();
    let (regions, arguments) = (regions(&extents, &blocks), axes[0].steps.len());
    for (number, region) in regions.iter().enumerate() {
        let start = |argument: usize| {
            let offset = izip!(axes, &region.origin)
                .map(|(axis, origin)| origin * axis.steps[argument])
                .sum();
            let is_last_use = number + 1 == regions.len();
            let register = if is_last_use && offset == 0 {
                return Register::argument(argument);
            } else {
                asm.register()
            };
            asm.add_constant(register, Register::argument(argument), offset);
            register
        };
        let registers = (0..arguments).map(start).collect_vec();
        let grid = izip!(axes, &region.counts, &region.tile).map(|(axis, &extent, size)| Axis {
            extent,
            block: 1,
            steps: axis.steps.iter().map(|step| step * size).collect(),
        });
        let mut grid = flatten(grid);
        if grid.is_empty() {
            grid.push(Axis { extent: 1, block: 1, steps: vec![0; arguments] });
        }
        let (outermost, count, has_work) = take_share(asm, cores, &mut grid, &registers);
        let pointers = registers.iter().map(|&register| asm.pointer(register)).collect_vec();
        let mut loops = grid.iter().map(|axis| axis.whole(&pointers)).collect_vec();
        loops[..=outermost].rotate_right(1);
        loops[0].count = count;
        let share = Share { pointers, block: region.tile.clone(), loops };
        match has_work {
            Some(condition) => asm.if_positive(condition, |asm| write(asm, &share)),
            None => write(asm, &share),
        }
        asm.drop_pointers();
    }
}

/// Narrows `grid` to this core's share and moves `pointers` to its start. Returns the uneven axis,
/// its count, and, if a core can be idle, a register that is positive when this one is not.
fn take_share(
    asm: &mut Assembler,
    cores: i64,
    grid: &mut [Axis],
    pointers: &[Register],
) -> (usize, Count, Option<Register>) {
    let Split { uneven, parts, .. } =
        Split::best(&grid.iter().map(|axis| axis.extent).collect_vec(), cores);
    let total = grid[uneven].extent;
    let mut narrow = |asm: &mut Assembler, axis: usize, place: Register| {
        let Axis { extent, steps, .. } = &mut grid[axis];
        *extent = ceil_div(*extent, parts[axis]);
        for (&pointer, step) in
            izip!(pointers, &*steps).filter(|(_, step)| **step != 0 && parts[axis] > 1)
        {
            let distance = asm.variable(*extent * step);
            asm.emit(Mnemonic::Mac, &[pointer, place, distance], None);
        }
        *extent
    };
    let mut rest = Register::CORE;
    for axis in (0..parts.len()).filter(|&axis| axis != uneven && parts[axis] > 1) {
        let place;
        (rest, place) = divide_core(asm, rest, parts[axis]);
        narrow(asm, axis, place);
    }
    let each = narrow(asm, uneven, rest);
    if parts.iter().product::<i64>() == cores && total % parts[uneven] == 0 {
        return (uneven, Count::Known(each), None);
    }
    let (left, most) = (asm.variable(total), asm.variable(each));
    asm.emit(Mnemonic::Msu, &[left, rest, most], None);
    if total % each == 0 {
        return (uneven, Count::Known(each), Some(left));
    }
    (uneven, Count::In(asm.compute(Mnemonic::Min, &[left, most], None)), Some(left))
}

/// The quotient and remainder of a core's number, without the slow divider.
fn divide_core(asm: &mut Assembler, core: Register, parts: i64) -> (Register, Register) {
    if parts.count_ones() == 1 {
        let quotient = asm.compute(Mnemonic::Srli, &[core], Some(parts.ilog2().into()));
        return (quotient, asm.compute(Mnemonic::Andi, &[core], Some(parts - 1)));
    }
    let (reciprocal, divisor) = (asm.variable(ceil_div(256, parts)), asm.variable(parts));
    let (quotient, remainder) =
        (asm.compute(Mnemonic::MuluN, &[core, reciprocal], Some(8)), asm.copy(core));
    asm.emit(Mnemonic::Msu, &[remainder, quotient, divisor], None);
    (quotient, remainder)
}

/// What one block takes.
#[derive(Clone, Copy, Debug)]
pub(super) struct Cost {
    /// The cycles, with all its code in the core's cache.
    pub cycles: f64,
    /// The instructions in its code.
    pub length: i64,
}

impl Cost {
    /// The cycles with the misses of a loop too long for the cache, whose lines are replaced at
    /// random. The curve is fitted to GVSoC.
    pub fn with_misses(self) -> f64 {
        let length = self.length as f64;
        self.cycles
            + length * SHARED_CACHE_CYCLES * (1.0 - (CACHED_INSTRUCTIONS / length).powi(3)).max(0.0)
    }
}

/// The cycles of a tile of `extents`, in blocks of `block` whose price `cost` gives.
pub(super) fn tile_cycles(
    extents: &[i64],
    block: &[i64],
    cores: i64,
    cost: impl Fn(&[i64]) -> Option<Cost>,
) -> Option<Cycles> {
    regions(extents, block).iter().try_fold(
        Cycles { warm: CALL_CYCLES, cold: 0 },
        |cycles, region| {
            let (cost, blocks) = (cost(&region.tile)?, Split::best(&region.counts, cores).blocks);
            let cold = COLD_CYCLES * (cost.length + SET_UP_INSTRUCTIONS) as f64;
            let warm = SET_UP_INSTRUCTIONS + (blocks as f64 * cost.with_misses()) as i64;
            Some(Cycles { warm: cycles.warm + warm, cold: cycles.cold + cold as i64 })
        },
    )
}
