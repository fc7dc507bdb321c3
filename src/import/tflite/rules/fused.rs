//! The activation that many ops apply to their result.

use super::prelude::*;

/// The code of the fused activation `TANH`.
pub const TANH: i8 = 4;

/// A result's encoding, and the real interval that its fused activation keeps it in.
#[derive(Clone, Copy)]
pub struct Output {
    pub encoding: Encoding,
    min: Option<f32>,
    max: Option<f32>,
}

impl Output {
    /// With no activation.
    pub fn plain(encoding: Encoding) -> Self {
        Self { encoding, min: None, max: None }
    }

    /// The node's first output, with the activation whose code is given.
    pub fn of(node: &Node<'_>, activation: i8) -> Result<Self> {
        let (min, max) = match activation {
            0 => (None, None),
            1 => (Some(0.0), None),
            2 => (Some(-1.0), Some(1.0)),
            3 => (Some(0.0), Some(6.0)),
            _ => {
                let reason = "fuses an activation other than RELU, RELU6 or RELU_N1_TO_1";
                return Err(Error::new(reason).remedy("make the activation an op of its own"));
            }
        };
        Ok(Self { encoding: node.result()?, min, max })
    }

    pub fn element(self) -> Element {
        self.encoding.element
    }

    /// The integers that the result may be.
    pub fn codomain(self) -> Codomain {
        let whole = Codomain::whole(self.element(), self.encoding.zero_point);
        let bound = |real: Option<f32>| real.map(|real| self.encoding.nearest(real));
        let (min, max) = (bound(self.min), bound(self.max));
        Codomain { min: min.unwrap_or(whole.min), max: max.unwrap_or(whole.max), ..whole }
    }

    /// The activation of elements that are already in the result's encoding.
    pub fn activate(self, x: Term<'_>) -> Term<'_> {
        let bound = |real: f32| match self.element() {
            Element::F32 => x.lift(real),
            _ => x.lift(self.encoding.nearest(real)),
        };
        let x = self.min.map_or(x, |min| x.max(bound(min)));
        self.max.map_or(x, |max| x.min(bound(max)))
    }
}
