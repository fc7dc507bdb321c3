//! The `tosa` dialect: the Tensor Operator Set Architecture 1.0, as MLIR 22 writes it.
//!
//! These ops are read, checked and printed; the pass `tosa-to-nn` gives them their meaning. Sizes
//! may be unknown here, so the verifier checks types, ranks and attributes, and that pass checks
//! the sizes.

mod casts;
mod ops;
mod signature;
mod syntax;
mod variables;

pub use casts::{ConversionCastOp, TensorCastOp};
pub use ops::*;
pub use syntax::{NanMode, ResizeMode, RoundingMode, ShapeType};
pub use variables::{VariableOp, VariableReadOp, VariableWriteOp};

/// The part of each op's name before the dot.
pub const DIALECT: &str = "tosa";
