//! The fixed-point arithmetic of TFLite Micro's integer kernels, bit for bit.
//!
//! A number in Q*n* is a 32-bit integer with *n* bits before the point, not counting the sign.
//! The functions are formulas on tensors: on constants they fold into tables, and otherwise they
//! run on the device, mostly once for each row of a tensor.

use deeploy_dialects::ensure;
use deeploy_dialects::ir::prelude::*;
use deeploy_dialects::nn::{Function, Rounding};
use deeploy_passes::graph::{Codomain, Operand, Term};

/// The nearest that Q0 comes to 1.
const ONE: i64 = i32::MAX as i64;

/// A real factor as `mantissa * 2^(exponent - 31)`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Multiplier {
    pub mantissa: i64,
    pub exponent: i64,
}

impl Multiplier {
    pub fn new(real: impl Into<f64>) -> Result<Self> {
        let real = real.into();
        ensure!(
            (0.0..=ONE as f64).contains(&real),
            "its scales give the factor {real:e}, which is out of range"
        );
        let (fraction, exponent) = libm::frexp(real);
        Ok(match (fixed(fraction, 0), i64::from(exponent)) {
            (0x8000_0000, exponent @ -32..) => Self { mantissa: 1 << 30, exponent: exponent + 1 },
            (mantissa, exponent @ -31..) => Self { mantissa, exponent },
            _ => Self { mantissa: 0, exponent: 0 },
        })
    }

    /// The right shift that goes with the mantissa.
    pub fn shift(self) -> i64 {
        31 - self.exponent
    }

    /// The mantissa in 16 bits.
    pub fn short_mantissa(self) -> i64 {
        ((self.mantissa + (1 << 15)) >> 16).min(i16::MAX.into())
    }

    /// `x` times this, rounded twice, in `codomain`.
    pub fn rescale(self, x: Term<'_>, codomain: Codomain) -> Term<'_> {
        x.rescaled(self.mantissa, self.shift(), Rounding::Double, codomain)
    }

    /// `x` times this, rounded twice, in 32 bits.
    pub fn times(self, x: Term<'_>) -> Term<'_> {
        self.rescale(x, Codomain::whole(Element::I32, 0))
    }

    /// The largest magnitude whose product with this stays inside Q`bits`.
    pub fn radius(self, bits: i64) -> i64 {
        let limit = ((1 << bits) - 1) << (31 - bits);
        (limit << 31) >> (31 + self.exponent)
    }
}

/// `real` in Q`bits`.
fn fixed(real: f64, bits: i64) -> i64 {
    (real * (1i64 << (31 - bits)) as f64).round() as i64
}

/// The product of Q*m* and Q*n*, in Q(*m* + *n*).
pub fn product(x: Term<'_>, y: impl Operand) -> Term<'_> {
    x.rescaled(y, 31, Rounding::HalfUp, Codomain::whole(Element::I32, 0))
}

fn saturating_shl(x: Term<'_>, amount: impl Operand) -> Term<'_> {
    (x << amount).clamp(-ONE - 1, ONE)
}

/// `e^x` in Q0, for `x <= 0` in Q`bits`, with `bits` at most 5.
pub fn exp(x: Term<'_>, bits: i64) -> Term<'_> {
    let quarter = 1 << (29 - bits);
    let fraction = (x & (quarter - 1)) - quarter;
    // Four terms of the series around -1/8.
    let y = (fraction << bits) + fixed(0.125, 0);
    let square = product(y, y);
    let higher = product(square, square).shr_half_away(2) + product(square, y);
    let series = y + (product(higher, fixed(1.0 / 3.0, 0)) + square).shr_half_away(1);
    let centre = fixed(libm::exp(-0.125), 0);
    let result = (-2..bits).fold(product(series, centre) + centre, |result, power| {
        let factor = fixed(libm::exp(-libm::exp2(power as f64)), 0);
        ((fraction - x) & (quarter << (power + 2))).select(product(result, factor), result)
    });
    x.equals(0).select(ONE, result)
}

/// `2 / (1 + x)` in Q2, for `x >= 0` in Q0, by three steps of Newton's method.
fn two_over_one_plus(x: Term<'_>) -> Term<'_> {
    let half = ((x + (1 << 31)) >> 1).cast(Element::I32);
    let guess = product(half, fixed(-32.0 / 17.0, 2)) + fixed(48.0 / 17.0, 2);
    (0..3).fold(guess, |guess, _| {
        let error = (fixed(1.0, 2) - product(half, guess)).cast(Element::I32);
        (guess + saturating_shl(product(guess, error), 2)).cast(Element::I32)
    })
}

/// `1 / (1 + x)` for `x >= 0`, both in Q0.
fn one_over_one_plus(x: Term<'_>) -> Term<'_> {
    saturating_shl(two_over_one_plus(x), 1)
}

/// For a positive `x` in Q`bits`, `1 / x` as a mantissa in Q0 and a right shift.
pub fn reciprocal(x: Term<'_>, bits: i64) -> (Term<'_>, Term<'_>) {
    let zeros = x.leading_zeros();
    (one_over_one_plus((x << zeros) & ONE), bits - zeros)
}

/// The logistic function in Q0, of `x` in Q4.
pub fn logistic(x: Term<'_>) -> Term<'_> {
    let of_magnitude = one_over_one_plus(exp(-x.map(Function::Abs), 4));
    x.equals(0).select(1 << 30, x.less(0).select(ONE - of_magnitude, of_magnitude))
}

/// The hyperbolic tangent in Q0, of `x` in Q4.
pub fn tanh(x: Term<'_>) -> Term<'_> {
    let quotient = two_over_one_plus(exp(-x.map(Function::Abs), 5)) - fixed(1.0, 2);
    let of_magnitude = saturating_shl(quotient, 2);
    x.equals(0).select(0, x.less(0).select(-of_magnitude, of_magnitude))
}

/// For an integer `x < 2^29`, `1 / sqrt(x)` as a mantissa in Q0 and a right shift.
pub fn inverse_sqrt(x: Term<'_>) -> (Term<'_>, Term<'_>) {
    let pairs = ((x.max(1).leading_zeros() - 1) >> 1) - 1;
    let half = ((x << (pairs * 2)) >> 1).cast(Element::I32).shr_half_away(1);
    let root = (0..5).fold(x.lift(fixed(1.0, 3)), |guess, _| {
        let cube = saturating_shl(product(product(guess, guess), guess), 6);
        saturating_shl(product(guess, fixed(1.5, 3)) - product(half, cube), 3)
    });
    let (root, shift) = (product(root, fixed(0.5f64.sqrt(), 0)), 11 - pairs);
    let (root, is_trivial) = ((root << (-shift).max(0)).cast(Element::I32), x.less(2));
    (is_trivial.select(ONE, root), is_trivial.select(0, shift.max(0)))
}

/// The natural logarithm in Q5, of `x >= 1` in Q12: a power of two, and a rational function of
/// what is left.
pub fn log(x: Term<'_>) -> Term<'_> {
    let (root, sqrt_half) = (2f64.sqrt().sqrt(), fixed(0.5f64.sqrt(), 0));
    let (zeros, other_zeros) = (x.leading_zeros(), product(x, sqrt_half).leading_zeros());
    let normalised = saturating_shl(product(saturating_shl(x, zeros - 1), sqrt_half), 1);
    let rest = normalised.min(saturating_shl(x, other_zeros - 1));
    let quarter = fixed(0.25, 6);
    let power = (((12 - zeros) << 25) + quarter).max(((13 - other_zeros) << 25) - quarter);

    let centre = fixed(1.0 / root, 0);
    let (p, q) = ((rest + centre + 1) >> 1, (rest - centre) * 2);
    let square = product(q, q);
    let numerator = product(q, rest) + product(product(q, square), fixed(11.0 / 240.0 * root, 0));
    let inner = q + fixed(2.0 / root - root, 0) + product(square, fixed(root / 20.0, 0));
    let excess = (product(p, inner) + product(q, fixed(root / 4.0, 0))).cast(Element::I32);
    let fraction = product(numerator.shr_half_away(6), one_over_one_plus(excess));
    saturating_shl(product(power, fixed(std::f64::consts::LN_2, 0)) + fraction, 1)
}

/// The entries of TFLite Micro's table of the logistic function that are one more than the
/// rounded value, which evens out the error of interpolating.
const RAISED: [i64; 44] = [
    4, 8, 12, 14, 15, 16, 17, 19, 20, 21, 22, 25, 27, 28, 29, 30, 31, 33, 34, 35, 37, 39, 40, 41,
    43, 44, 45, 46, 49, 50, 54, 62, 63, 64, 66, 82, 86, 93, 100, 103, 112, 116, 135, 255,
];

/// The logistic function of `x >= 0` in steps of `1 / (24 * 2^bits)`, times `2^(16 + bits)`;
/// `beyond` past the end of the table.
fn interpolated_logistic(x: Term<'_>, bits: i64, beyond: i64) -> Term<'_> {
    let table = x.then(|graph, _| {
        let exact = |step: i64| 65536.0 / (1.0 + libm::exp(step as f64 / -24.0));
        let entry = |step: i64| exact(step).round() as i64 + i64::from(RAISED.contains(&step));
        Ok(graph.constant(Dense::new(vec![256], Element::U16, (0..256).map(entry))))
    });
    let step = x >> bits;
    let (base, next) = (step.index_into(table), (step + 1).index_into(table));
    step.less(255).select((base << bits) + (next - base) * (x & ((1 << bits) - 1)), beyond)
}

/// The logistic function in 15 fractional bits, of `x` in steps of `1 / (3 * 4096)`.
pub fn logistic_16(x: Term<'_>) -> Term<'_> {
    let y = interpolated_logistic(x.map(Function::Abs), 9, 0x7FFF << 10);
    (x.less(0).select((1 << 25) - 1 - y, y) + (1 << 9)) >> 10
}

/// The hyperbolic tangent in 15 fractional bits, of `x` in steps of `1 / (3 * 4096)`.
pub fn tanh_16(x: Term<'_>) -> Term<'_> {
    let y = interpolated_logistic(x.map(Function::Abs), 8, 0xFFFF << 8) - (1 << 23);
    (x.less(0).select(-1 - y, y) + (1 << 7)) >> 8
}
