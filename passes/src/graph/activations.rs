//! Activations and other functions of floats, in forms that do not overflow.

use std::f32::consts::{FRAC_1_SQRT_2, FRAC_2_SQRT_PI};

use deeploy_dialects::nn::Function;

use super::Term;

impl Term<'_> {
    /// `1 / (1 + e^-x)`
    pub fn sigmoid(self) -> Self {
        1.0 / (1.0 + (-self).map(Function::Exp))
    }

    /// `slope * x + offset`, kept from 0 to 1.
    pub fn hard_sigmoid(self, slope: f32, offset: f32) -> Self {
        (self * slope + offset).clamp(0.0, 1.0)
    }

    /// `x * hard_sigmoid(x)`, with a slope of 1/6.
    pub fn hard_swish(self) -> Self {
        self * self.hard_sigmoid(1.0 / 6.0, 0.5)
    }

    /// `x * sigmoid(alpha * x)`
    pub fn swish(self, alpha: f32) -> Self {
        self * (if alpha == 1.0 { self } else { self * alpha }).sigmoid()
    }

    /// `x` where that is not negative, and elsewhere `slope * x`.
    pub fn leaky_relu(self, slope: impl super::Operand) -> Self {
        self.less(0).select(self * slope, self)
    }

    /// `x` where that is not negative, and elsewhere `alpha * (e^x - 1)`.
    pub fn elu(self, alpha: f32) -> Self {
        self.less(0).select(self.map(Function::ExpM1) * alpha, self)
    }

    /// `log(1 + e^x)`
    pub fn softplus(self) -> Self {
        self.max(0.0) + (-self.map(Function::Abs)).map(Function::Exp).map(Function::Log1p)
    }

    /// `x / (1 + |x|)`
    pub fn softsign(self) -> Self {
        self / (1.0 + self.map(Function::Abs))
    }

    /// `x` times the normal distribution function, or times its approximation by `tanh`.
    pub fn gelu(self, approximate: bool) -> Self {
        let curve = if approximate {
            let cubic = self + self * self * self * 0.044715;
            (cubic * (FRAC_2_SQRT_PI * FRAC_1_SQRT_2)).map(Function::Tanh)
        } else {
            (self * FRAC_1_SQRT_2).map(Function::Erf)
        };
        self * 0.5 * (1.0 + curve)
    }

    /// `log(e^x + e^other)`
    pub fn log_add_exp(self, other: Self) -> Self {
        let (greater, lesser) = (self.max(other), self.min(other));
        // Equal infinities have no difference.
        let gap = self.equals(other).select(0.0, lesser - greater);
        greater + gap.map(Function::Exp).map(Function::Log1p)
    }
}
