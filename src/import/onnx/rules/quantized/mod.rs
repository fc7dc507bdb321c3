//! Quantised models.
//!
//! Every form takes one path. `DequantizeLinear` multiplies integers by a scale, the standard
//! rules build float ops on that, and a `QLinear` operator is by definition those steps and a
//! `QuantizeLinear`. That looks back at the ops behind its input, and computes the same from the
//! integers, with one rounding. The float ops are then unused, and are erased. Where it finds no
//! such way they stay, so the result is right either way.
//!
//! | Module | Job |
//! |---|---|
//! | [`encoding`] | Scales and zero points; quantises and dequantises |
//! | [`linear`] | Reads floats as sums of scaled integers |
//! | [`requantize`] | Chooses the integer ops that replace a quantisation |
//! | [`rescale`], [`tables`] | Build those ops |
//! | [`operators`], [`dynamic`] | The rules for static and for dynamic quantisation |

pub mod dynamic;
mod encoding;
mod linear;
mod operators;
mod requantize;
mod rescale;
mod tables;

pub use linear::use_integer_products;
