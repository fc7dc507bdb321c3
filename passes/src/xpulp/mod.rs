//! Xpulp assembly in memory: an assembler for kernel generators, and the two passes that finish
//! what it writes. The `xpulp` dialect carries a [`Routine`] from one pass to the next.

mod allocate;
mod assembler;
mod routine;
mod schedule;

pub use assembler::{Assembler, Count, Loop, Pointer};
pub use routine::{Control, FREE_REGISTERS, Instruction, Item, Register, Routine};
