//! Kernels: the table of candidates, and the generators behind them.
//!
//! A [`Candidate`] looks at a [`Layer`] and either refuses it, with a reason, or gives a
//! [`Kernel`] for it. That fixes the kernel's layouts, blocking, requantisation and packed
//! constants. Code is generated much later, once for each shape of tile.

mod bound;
mod generic;
mod input;
mod layer;
pub(crate) mod xpulp;

pub use bound::{BINDING, Binding, Bound, Layers, Outcome, bind};
use deeploy_dialects::ir::prelude::*;
use deeploy_dialects::ir::{Attrs, Layout};
use deeploy_dialects::kernel::BufferType;
pub use input::{Demand, Input};
pub use layer::Layer;

use crate::target::InstructionSet;

/// An entry in the table of kernels.
pub struct Candidate {
    /// The name in the IR and on the command line.
    pub name: &'static str,
    /// The layers that it takes, with their types.
    pub signature: &'static str,
    /// What the cores must be able to run.
    pub needs: InstructionSet,
    /// The kernel for a layer, or the reason for refusing it. When the layer has
    /// [`choices`](Layer::choices), the kernel is the one that made them.
    pub accept: fn(&Layer<'_>) -> Verdict<Box<dyn Kernel>>,
}

/// Every candidate. Register one with `#[linkme::distributed_slice(CANDIDATES)]`.
#[linkme::distributed_slice]
pub static CANDIDATES: [Candidate];

/// The shape of a kernel's packed constants: a row of bytes for each index of one result axis.
#[derive(Clone, Copy, Debug)]
#[allow(missing_docs)]
pub struct Packing {
    pub axis: usize,
    pub row_bytes: i64,
}

/// The buffers of one call. Each starts at the first element of its window.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Tile {
    /// The inputs that are not absorbed, then any packed constants.
    pub inputs: Vec<BufferType>,
    /// The part of the result to compute.
    pub output: BufferType,
    /// The axes along which that part may start anywhere.
    pub tiled_axes: Vec<i64>,
}

/// An estimate of the time for one tile.
#[derive(Clone, Copy, Debug)]
pub struct Cycles {
    /// For every call.
    pub warm: i64,
    /// For the first call only, to bring the code into the instruction cache.
    pub cold: i64,
}

impl Cycles {
    /// The time of the first call.
    pub fn first(self) -> i64 {
        self.warm + self.cold
    }
}

/// One way to compute one layer. Every kernel writes its result with any strides.
pub trait Kernel {
    /// What was decided from the layer's constants, and cannot be told without them.
    fn choices(&self) -> Attrs {
        Attrs::new()
    }

    /// How it takes each argument of the layer.
    fn inputs(&self) -> Vec<Input>;

    /// The layout that it writes best, where that is not row-major.
    fn result_layout(&self) -> Option<Layout> {
        None
    }

    /// The shape of its packed constants, if it has any.
    fn packing(&self) -> Option<Packing> {
        None
    }

    /// The packed constants, from a layer that still has its own.
    fn pack(&self, _layer: &Layer<'_>) -> Verdict<Vec<u8>> {
        Ok(Vec::new())
    }

    /// Tiles start at multiples of this along a result axis.
    fn granule(&self, _axis: usize) -> i64 {
        1
    }

    /// Whether it can also read operands that lie in L2.
    fn reaches_l2(&self) -> bool {
        false
    }

    /// An estimate of the cycles that the cores take for one tile of the result.
    fn cycles(&self, tile: &[i64]) -> Cycles;

    /// Inserts the function `name`, which computes one core's share of a tile.
    fn generate(&self, builder: &mut Builder<'_>, name: &str, tile: &Tile) -> OpPtr;
}
