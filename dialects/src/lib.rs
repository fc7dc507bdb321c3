//! The IR of deeploy-opt: types, ops, verifiers, MLIR text and the C printer.
//!
//! This crate knows no pass and no target. [`ir`] has what every dialect is made of, [`text`]
//! reads and writes it, and each other module is a dialect. An op that upstream MLIR has keeps
//! upstream's name and syntax.

pub mod arith;
pub mod builtin;
pub mod emitc;
pub mod func;
pub mod ir;
pub mod kernel;
pub mod math;
pub mod nn;
pub mod scf;
pub mod shape;
pub mod tensor;
pub mod text;
pub mod tosa;
pub mod xpulp;
