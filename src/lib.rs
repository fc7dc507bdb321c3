//! Compiles neural networks into static-memory C.

pub mod arrays;
pub mod run;
pub mod runtime;
