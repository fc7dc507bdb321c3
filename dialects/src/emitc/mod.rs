//! The `emitc` dialect: a subset of upstream's, and its printer.
//!
//! The printer decides nothing. An op is part of its user's expression only if it is a literal or
//! an lvalue, or has the attribute [`INLINE`]; any other result gets a variable. The output is C99.

mod operators;
mod ops;
mod printer;
mod types;

pub use operators::*;
pub use ops::*;
pub use printer::{number_in_c, to_c};
pub use types::{ArrayType, LValueType, Opaque, OpaqueType, PointerType};

/// The flag on an op that is printed where its one use is.
pub const INLINE: &str = "inline";
/// The attribute of `emitc.func` that lists the names of its parameters.
pub const PARAMETERS: &str = "parameters";
