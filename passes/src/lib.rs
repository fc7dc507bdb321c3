//! The passes of deeploy-opt, and the models that they work from.
//!
//! [`pipeline`] runs passes by name. A pass in [`transforms`] rewrites within a dialect, and one
//! in [`conversions`] crosses from one to another.

pub mod analyses;
pub mod conversions;
pub mod graph;
pub mod index;
pub mod interpreter;
pub mod kernels;
mod names;
pub mod network;
pub mod pipeline;
pub mod target;
pub mod tiling;
pub mod transforms;
pub mod variables;
pub mod xpulp;
