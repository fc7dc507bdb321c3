//! The tuned kernels for Xpulpv2, each generated for its layer's shape.
//!
//! None needs scratch memory. Padding is a border that the producer leaves around its result,
//! and each kernel stores with the strides that the next one wants, so there is no im2col.

mod blocks;
mod conv;
mod depthwise;
mod epilogue;
mod fill;
mod geometry;
mod loops;
mod requantize;
mod select;
mod staircase;

pub(crate) use fill::fill;
