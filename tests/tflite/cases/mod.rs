//! The models that are compared with the oracle.

mod elementwise;
mod layers;
mod movement;
mod stateful;

use std::sync::Arc;

use deeploy_dialects::ir::Element;

use crate::model::Model;

/// A model with random parameters.
#[derive(Clone)]
pub struct Case {
    pub name: String,
    build: Arc<dyn Fn(&mut Model) + Send + Sync>,
}

impl Case {
    pub fn model(&self, seed: u64, is_for_oracle: bool) -> Model {
        let seed =
            self.name.bytes().fold(seed, |seed, byte| seed.wrapping_mul(31) ^ u64::from(byte));
        let mut model = Model::new(seed, is_for_oracle);
        (self.build)(&mut model);
        model
    }
}

#[derive(Default)]
struct Cases(Vec<Case>);

impl Cases {
    /// Adds a case for each element type.
    fn add(
        &mut self,
        name: &str,
        elements: &[Element],
        build: impl Fn(&mut Model, Element) + Copy + Send + Sync + 'static,
    ) {
        self.0.extend(elements.iter().map(|&element| Case {
            name: format!("{}_{element}", name.to_lowercase()),
            build: Arc::new(move |model| build(model, element)),
        }));
    }
}

pub fn all() -> Vec<Case> {
    let mut cases = Cases::default();
    for add in [elementwise::add, layers::add, movement::add, stateful::add] {
        add(&mut cases);
    }
    cases.0
}

mod prelude {
    pub use deeploy_dialects::ir::Element::{self, Bool, F32, I8, I16, I32, I64, U8};

    pub(super) use super::Cases;
    pub use crate::model::Field::{Absent, Byte, Float, Int, Ints, Text};
    pub use crate::model::{ABSENT, Id, Model, NONE, Tensor, plain};

    /// The types that most kernels have.
    pub const USUAL: &[Element] = &[F32, I8, I16];
}
