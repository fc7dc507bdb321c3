//! The `kernel` dialect: layers bound to kernels, and the program that runs them.
//!
//! It has two levels. On tensors, `kernel.launch` runs a `kernel.layer` whole, and
//! `kernel.relayout` crosses between layouts. On buffers, a `kernel.program` moves tiles between
//! memories and calls kernels on them; its verifier proves the schedule safe.

mod buffer;
mod layer;
mod program;
mod schedule;

pub use buffer::{BufferType, FutureType, Level, LoadOp, StoreOp, register_type};
pub use layer::{LaunchOp, LayerOp, RelayoutOp};
pub use program::*;
pub use schedule::MAX_PENDING_TRANSFERS;
