//! What every dialect is made of.

mod dense;
mod element;

pub use dense::Dense;
pub use element::{Element, Scalar};
