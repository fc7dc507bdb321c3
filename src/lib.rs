//! Compiles neural networks into static-memory C.

pub mod run;
pub mod runtime;
