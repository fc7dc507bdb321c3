//! The passes of deeploy-opt, and the models that they work from.
//!
//! [`pipeline`] runs passes by name. A pass in [`transforms`] rewrites within a dialect, and one
//! in [`conversions`] crosses from one to another.

pub mod graph;
pub mod interpreter;
pub mod network;
pub mod pipeline;
pub mod target;
pub mod transforms;
