//! What passes work out about a program, without changing it.

mod lifetimes;
mod packing;

pub use lifetimes::{Lifetime, lifetimes};
pub use packing::{Placement, pack};
