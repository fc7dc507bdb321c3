//! The import rules, by family.

mod activations;
mod attention;
mod constants;
mod control;
mod convolution;
mod deeploy;
mod einsum;
mod elementwise;
mod grid;
mod indexing;
mod losses;
mod matrix;
mod ml;
mod movement;
mod normalization;
mod pooling;
mod quantized;
mod ranges;
mod recurrent;
mod reductions;
mod resize;
mod sequences;
mod shapes;
mod signal;
mod window;

pub use quantized::use_integer_products;

/// The names that nearly every rule needs.
mod prelude {
    pub use deeploy_dialects::ensure;
    pub use deeploy_dialects::ir::prelude::*;
    pub use deeploy_dialects::nn::Function;
    pub use deeploy_passes::graph::{Graph, Term};
    pub use itertools::{Itertools, izip};

    pub use crate::import::onnx::item::Item;
    pub use crate::import::onnx::node::{Node, axes, axis, dims};
    pub(in crate::import::onnx) use crate::import::onnx::registry::rules;
}
