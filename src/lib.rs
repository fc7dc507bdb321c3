//! Compiles neural networks into static-memory C.

pub mod arrays;
pub mod compile;
pub mod driver;
pub mod evaluate;
pub mod import;
pub mod run;
pub mod runtime;
