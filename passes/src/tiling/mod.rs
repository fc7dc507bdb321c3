//! How a layer is cut into tiles that fit L1.
//!
//! A tile is a box of the result. Each operand's [`Window`] follows from the layer's loop nest,
//! so no op has tiling rules of its own. Where a size does not divide its axis, the rest is a
//! [`Region`] of smaller tiles, with its own code; so every size is known at compile time.

mod residency;
mod search;
mod window;

pub(crate) use residency::{Launch, Plan, plan};
pub use search::{Operand, Problem, Region, Tiling, regions};
pub use window::{Span, Window};

/// The most operands of a layer whose transfers are pending together. Each has two when it is
/// double buffered, which leaves a third of the DMA's ids for the next layers' constants.
pub(crate) const MAX_STREAMS: usize = deeploy_dialects::kernel::MAX_PENDING_TRANSFERS / 3;
