//! 32-bit index arithmetic that emits ops only for what is not known.

use deeploy_dialects::arith::{self, NoSignedWrap};
use deeploy_dialects::ir::prelude::*;
use deeploy_dialects::nn::Affine;
use deeploy_dialects::scf::ForOp;

/// A constant plus a sum of multiples of `i32` values. Equal and opposite terms cancel.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Index {
    constant: i64,
    terms: Vec<(Value, i64)>,
}

impl From<i64> for Index {
    fn from(constant: i64) -> Self {
        Self { constant, terms: Vec::new() }
    }
}

impl From<Value> for Index {
    fn from(value: Value) -> Self {
        Self { constant: 0, terms: vec![(value, 1)] }
    }
}

type BinaryOp = fn(&mut Builder<'_>, Value, Value, TypeHandle) -> Value;

impl Index {
    /// The value, if it is known at compile time.
    pub fn known(&self) -> Option<i64> {
        self.terms.is_empty().then_some(self.constant)
    }

    /// `self + factor * other`
    pub fn plus(mut self, factor: i64, other: &Self) -> Self {
        self.constant += factor * other.constant;
        for &(value, multiple) in &other.terms {
            match self.terms.iter_mut().find(|(same, _)| *same == value) {
                Some((_, sum)) => *sum += factor * multiple,
                None => self.terms.push((value, factor * multiple)),
            }
        }
        self.terms.retain(|&(_, multiple)| multiple != 0);
        self
    }

    /// `affine` at `counters`, which are not negative.
    pub fn of(builder: &mut Builder<'_>, affine: &Affine, counters: &[Self]) -> Self {
        affine.terms.iter().fold(affine.constant.into(), |sum: Self, term| {
            sum.plus(term.factor, &counters[term.axis].div(builder, term.divisor))
        })
    }

    /// Emits the sum.
    pub fn emit(&self, builder: &mut Builder<'_>) -> Value {
        let ty = Element::I32.handle(builder.ctx);
        let number =
            |builder: &mut Builder<'_>, value: i64| arith::scalar(builder, Element::I32, value);
        let mut sum = None;
        let mut accumulate = |builder: &mut Builder<'_>, sign: i64, magnitude: Value| {
            sum = Some(match sum {
                None if sign >= 0 => magnitude,
                Some(sum) if sign >= 0 => {
                    arith::AddIOp::build(builder, sum, magnitude, Some(NoSignedWrap), ty)
                }
                _ => {
                    let sum = sum.unwrap_or_else(|| number(builder, 0));
                    arith::SubIOp::build(builder, sum, magnitude, Some(NoSignedWrap), ty)
                }
            });
        };
        for &(mut value, multiple) in &self.terms {
            if multiple.abs() != 1 {
                let factor = number(builder, multiple.abs());
                value = arith::MulIOp::build(builder, value, factor, Some(NoSignedWrap), ty);
            }
            accumulate(builder, multiple, value);
        }
        if self.constant != 0 && !self.terms.is_empty() {
            let magnitude = number(builder, self.constant.abs());
            accumulate(builder, self.constant, magnitude);
        }
        sum.unwrap_or_else(|| number(builder, self.constant))
    }

    fn with(
        &self,
        builder: &mut Builder<'_>,
        other: i64,
        fold: fn(i64, i64) -> i64,
        build: BinaryOp,
    ) -> Self {
        if let Some(known) = self.known() {
            return fold(known, other).into();
        }
        let (left, right) = (self.emit(builder), Self::from(other).emit(builder));
        build(builder, left, right, Element::I32.handle(builder.ctx)).into()
    }

    /// `self / divisor`, where neither is negative.
    pub fn div(&self, builder: &mut Builder<'_>, divisor: i64) -> Self {
        if divisor == 1 {
            self.clone()
        } else {
            self.with(builder, divisor, |a, b| a / b, arith::DivSIOp::build)
        }
    }

    /// The lesser of this and `bound`.
    pub fn at_most(&self, builder: &mut Builder<'_>, bound: i64) -> Self {
        self.with(builder, bound, i64::min, arith::MinSIOp::build)
    }

    /// The greater of this and `bound`.
    pub fn at_least(&self, builder: &mut Builder<'_>, bound: i64) -> Self {
        self.with(builder, bound, i64::max, arith::MaxSIOp::build)
    }

    /// The row-major index, in a box of `extents`, of the point whose position is `self`.
    pub fn digits(&self, builder: &mut Builder<'_>, extents: &[i64]) -> Vec<Self> {
        let digit = |axis: usize| {
            if extents[axis] == 1 {
                return Self::default();
            }
            let quotient = self.div(builder, extents[axis + 1..].iter().product());
            if extents[..axis].iter().all(|&outer| outer == 1) {
                return quotient;
            }
            quotient.with(builder, extents[axis], |a, b| a % b, arith::RemSIOp::build)
        };
        (0..extents.len()).map(digit).collect()
    }
}

/// Emits a loop from `start` to below `end` that carries values, or just its body if that is
/// known to run once.
pub fn repeat(
    builder: &mut Builder<'_>,
    [start, end]: [Index; 2],
    initial: &[Value],
    body: impl FnOnce(&mut Builder<'_>, Index, &[Value]) -> Vec<Value>,
) -> Vec<Value> {
    if end.clone().plus(-1, &start).known() == Some(1) {
        return body(builder, start, initial);
    }
    let bounds = [start, end, 1.into()].map(|bound| bound.emit(builder));
    ForOp::carrying(builder, bounds, initial, |builder, counter, carried| {
        body(builder, counter.into(), carried)
    })
}

/// `a / b`, rounded up, for sizes.
pub fn ceil_div(a: i64, b: i64) -> i64 {
    (a + b - 1) / b
}

/// The least multiple of `unit` that is at least `size`.
pub fn round_up(size: i64, unit: i64) -> i64 {
    ceil_div(size, unit) * unit
}
