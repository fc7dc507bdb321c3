//! The import rules, by family.

mod convolution;
mod elementwise;
mod matrix;
mod pooling;
mod requant_shift;
mod shapes;
mod window;

/// The names that nearly every rule needs.
mod prelude {
    pub use deeploy_dialects::ensure;
    pub use deeploy_dialects::ir::prelude::*;
    pub use deeploy_dialects::nn::Function;
    pub use deeploy_passes::graph::Graph;
    pub use itertools::{Itertools, izip};

    pub use crate::import::onnx::item::Item;
    pub use crate::import::onnx::node::{Node, axes, axis};
    pub(in crate::import::onnx) use crate::import::onnx::registry::rules;
}
