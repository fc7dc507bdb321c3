//! The scalar functions that formulas are made of.

use super::Range;
use crate::ir::Scalar;
use crate::keywords;

keywords! {
    /// A function of scalars. Comparisons give 0 or 1.
    pub enum Function {
        /// The operand itself: with another result type, a cast.
        Identity = "identity",
        Add = "add",
        Sub = "sub",
        Mul = "mul",
        /// Integers are rounded toward zero; an integer over 0 is 0.
        Div = "div",
        /// Rounded down; an integer over 0 is 0.
        FloorDiv = "floor_div",
        /// The remainder of `div`; an integer modulo 0 is 0.
        Rem = "rem",
        /// NaN if either is.
        Min = "min",
        /// NaN if either is.
        Max = "max",
        Abs = "abs",
        And = "and",
        Or = "or",
        Xor = "xor",
        /// The amount is clamped to 0..=63.
        Shl = "shl",
        /// Keeps the sign. The amount is clamped to 0..=63.
        Shr = "shr",
        Equal = "equal",
        Less = "less",
        LessOrEqual = "less_or_equal",
        /// The second operand where the first is not zero, else the third.
        Select = "select",
        Pow = "pow",
        Acos = "acos",
        Acosh = "acosh",
        Asin = "asin",
        Asinh = "asinh",
        Atan = "atan",
        Atanh = "atanh",
        Ceil = "ceil",
        Cos = "cos",
        Cosh = "cosh",
        Erf = "erf",
        Exp = "exp",
        ExpM1 = "expm1",
        Floor = "floor",
        Log = "log",
        Log1p = "log1p",
        /// Ties go away from zero.
        Round = "round",
        RoundEven = "roundeven",
        Sin = "sin",
        Sinh = "sinh",
        Sqrt = "sqrt",
        Tan = "tan",
        Tanh = "tanh",
    }
}

impl Function {
    /// The function itself, if it takes one float and is the op of the same name in `math`.
    pub fn as_math(self) -> Option<fn(f32) -> f32> {
        Some(match self {
            Self::Acos => libm::acosf,
            Self::Acosh => libm::acoshf,
            Self::Asin => libm::asinf,
            Self::Asinh => libm::asinhf,
            Self::Atan => libm::atanf,
            Self::Atanh => libm::atanhf,
            Self::Ceil => libm::ceilf,
            Self::Cos => libm::cosf,
            Self::Cosh => libm::coshf,
            Self::Erf => libm::erff,
            Self::Exp => libm::expf,
            Self::ExpM1 => libm::expm1f,
            Self::Floor => libm::floorf,
            Self::Log => libm::logf,
            Self::Log1p => libm::log1pf,
            Self::Round => libm::roundf,
            Self::RoundEven => f32::round_ties_even,
            Self::Sin => libm::sinf,
            Self::Sinh => libm::sinhf,
            Self::Sqrt => libm::sqrtf,
            Self::Tan => libm::tanf,
            Self::Tanh => libm::tanhf,
            _ => return None,
        })
    }

    /// The number of operands.
    pub fn arity(self) -> usize {
        match self {
            Self::Select => 3,
            Self::Identity | Self::Abs => 1,
            _ if self.as_math().is_some() => 1,
            _ => 2,
        }
    }

    /// Whether integer operands are first made floats.
    pub fn needs_floats(self) -> bool {
        self == Self::Pow || self.as_math().is_some()
    }

    /// Whether float operands are an error.
    pub fn needs_integers(self) -> bool {
        matches!(self, Self::And | Self::Or | Self::Xor | Self::Shl | Self::Shr)
    }

    /// Whether the result is 0 or 1.
    pub fn is_comparison(self) -> bool {
        matches!(self, Self::Equal | Self::Less | Self::LessOrEqual)
    }

    /// The value that changes nothing when a reduction takes it in, if this function can reduce.
    /// `range` is that of the terms, or `None` for floats.
    pub fn neutral(self, range: Option<Range>) -> Option<Scalar> {
        let (int, float) = match self {
            Self::Add => (0, 0.0),
            Self::Mul => (1, 1.0),
            Self::Min => (range.map_or(0, |range| range.max), f32::INFINITY),
            Self::Max => (range.map_or(0, |range| range.min), f32::NEG_INFINITY),
            _ => return None,
        };
        Some(if range.is_some() { Scalar::Int(int) } else { Scalar::Float(float) })
    }

    /// The value at `operands`. They are all integers or all floats, but for the condition of
    /// `select`, and there are at least [`Self::arity`] of them.
    #[inline]
    pub fn apply(self, operands: &[Scalar]) -> Scalar {
        let second = operands.get(1).unwrap_or(&operands[0]);
        match (self, operands[0]) {
            (Self::Select, condition) => operands[if condition.as_int() != 0 { 1 } else { 2 }],
            (_, Scalar::Int(first)) => Scalar::Int(self.on_integers(first, second.as_int())),
            (_, Scalar::Float(first)) => self.on_floats(first, second.as_float()),
        }
    }

    #[inline]
    fn on_integers(self, a: i64, b: i64) -> i64 {
        match self {
            Self::Identity => a,
            Self::Add => a.wrapping_add(b),
            Self::Sub => a.wrapping_sub(b),
            Self::Mul => a.wrapping_mul(b),
            Self::Div | Self::FloorDiv | Self::Rem if b == 0 => 0,
            Self::Div => a.wrapping_div(b),
            Self::FloorDiv => {
                a.wrapping_div(b) - i64::from(a.wrapping_rem(b) != 0 && (a < 0) != (b < 0))
            }
            Self::Rem => a.wrapping_rem(b),
            Self::Min => a.min(b),
            Self::Max => a.max(b),
            Self::Abs => a.wrapping_abs(),
            Self::And => a & b,
            Self::Or => a | b,
            Self::Xor => a ^ b,
            Self::Shl => a << b.clamp(0, 63),
            Self::Shr => a >> b.clamp(0, 63),
            Self::Equal => (a == b).into(),
            Self::Less => (a < b).into(),
            Self::LessOrEqual => (a <= b).into(),
            _ => unreachable!("{self} takes floats"),
        }
    }

    #[inline]
    fn on_floats(self, a: f32, b: f32) -> Scalar {
        Scalar::Float(match self {
            Self::Identity => a,
            Self::Add => a + b,
            Self::Sub => a - b,
            Self::Mul => a * b,
            Self::Div => a / b,
            Self::FloorDiv => (a / b).floor(),
            Self::Rem => a % b,
            Self::Min if b < a || b.is_nan() => b,
            Self::Max if b > a || b.is_nan() => b,
            Self::Min | Self::Max => a,
            Self::Abs => a.abs(),
            Self::Equal => return Scalar::Int((a == b).into()),
            Self::Less => return Scalar::Int((a < b).into()),
            Self::LessOrEqual => return Scalar::Int((a <= b).into()),
            Self::Pow => libm::powf(a, b),
            _ => self.as_math().expect("the others take integers")(a),
        })
    }

    /// A range that holds the result for any integer operands in these ranges.
    pub fn range(self, operands: &[Range]) -> Range {
        let (a, b) = (operands[0], *operands.get(1).unwrap_or(&operands[0]));
        let truth =
            |always: bool, never: bool| Range::spanning([i64::from(always), i64::from(!never)]);
        let exact =
            |left: i128, right: i128| i128::from(self.on_integers(left as i64, right as i64));
        match self {
            Self::Identity => a,
            Self::Add => a.corners(b, |a, b| a + b),
            Self::Sub => a.corners(b, |a, b| a - b),
            Self::Mul => a.corners(b, |a, b| a * b),
            Self::Div | Self::FloorDiv if b.min > 0 => a.corners(b, exact),
            Self::Div | Self::FloorDiv if a.min >= 0 && b.min >= 0 => Range::spanning([0, a.max]),
            Self::Div | Self::FloorDiv => Range::spanning([-a.magnitude(), a.magnitude()]),
            Self::Rem => {
                let most = (b.magnitude() - 1).max(0);
                Range::spanning([
                    0,
                    i128::from(a.min).max(-most).min(0),
                    i128::from(a.max).min(most),
                ])
            }
            Self::Min | Self::Max | Self::Shr => a.corners(b, exact),
            Self::Abs if a.min >= 0 => a,
            Self::Abs => Range::spanning([0, a.magnitude()]),
            Self::And if a.min >= 0 && b.min >= 0 => Range::spanning([0, a.max.min(b.max)]),
            Self::And if a.min >= 0 || b.min >= 0 => {
                Range::spanning([0, if a.min >= 0 { a.max } else { b.max }])
            }
            Self::And | Self::Or | Self::Xor => {
                let both = a.union(b);
                let bound = (both.max.max(!both.min) as u128 + 1).next_power_of_two() as i128;
                Range::spanning([if both.min < 0 { -bound } else { 0 }, bound - 1])
            }
            Self::Shl => a.corners(b, |a, b| a << b.clamp(0, 63)),
            Self::Equal => truth(a.min == a.max && a == b, a.max < b.min || b.max < a.min),
            Self::Less => truth(a.max < b.min, a.min >= b.max),
            Self::LessOrEqual => truth(a.max <= b.min, a.min > b.max),
            Self::Select => b.union(operands[2]),
            _ => unreachable!("{self} takes floats"),
        }
    }
}

#[cfg(test)]
mod tests {
    use itertools::iproduct;

    use super::*;

    #[test]
    fn ranges_hold_every_result() {
        let edges = [i64::MIN, -70, -3, -1, 0, 1, 2, 5, 64, i64::MAX];
        let ranges: Vec<_> = iproduct!(edges, edges).filter(|(min, max)| min <= max).collect();
        let on_integers = Function::ALL.iter().filter(|it| !it.needs_floats() && it.arity() < 3);
        for (function, &(a_min, a_max), &(b_min, b_max)) in iproduct!(on_integers, &ranges, &ranges)
        {
            let (a, b) = (Range { min: a_min, max: a_max }, Range { min: b_min, max: b_max });
            let range = function.range(&[a, b]);
            for (x, y) in iproduct!(edges, edges).filter(|&(x, y)| a.contains(x) && b.contains(y)) {
                let result = function.on_integers(x, y);
                assert!(
                    range.contains(result),
                    "{function}({x}, {y}) = {result} is not in {range:?}"
                );
            }
        }
    }
}
