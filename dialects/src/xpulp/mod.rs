//! The `xpulp` dialect: the cluster core's instructions, for inner loops.
//!
//! A value of type `!xpulp.register` is a register, not its content: instructions read and write
//! it in place, as the machine does. Accumulators and post-incremented pointers then need no
//! loop-carried values.

mod instructions;
mod ops;

pub use instructions::{Effect, Memory, Mnemonic, Operands};
pub use ops::*;
