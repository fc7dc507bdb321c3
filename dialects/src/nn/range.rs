//! Intervals of integers.

use crate::ir::{Dense, Element};

/// The integers from `min` to `max`, both included.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[allow(missing_docs)]
pub struct Range {
    pub min: i64,
    pub max: i64,
}

impl Range {
    /// Any 64-bit value.
    pub const ANY: Self = Self { min: i64::MIN, max: i64::MAX };

    /// The smallest range that holds `values`; [`Self::ANY`] if one of them would wrap.
    pub fn spanning<T: Into<i128>>(values: impl IntoIterator<Item = T>) -> Self {
        let mut values = values.into_iter().map(Into::into);
        let first = values.next().unwrap_or(0);
        let (min, max) = values.fold((first, first), |(min, max), it| (min.min(it), max.max(it)));
        match (min.try_into(), max.try_into()) {
            (Ok(min), Ok(max)) => Self { min, max },
            _ => Self::ANY,
        }
    }

    /// The values of an integer type.
    pub fn of_element(element: Element) -> Option<Self> {
        element.limits().map(|(min, max)| Self { min, max })
    }

    /// The values in an integer tensor.
    pub fn of_values(values: &Dense) -> Option<Self> {
        let ints = values.stored_values().map(|value| value.as_int());
        (!values.element().is_float()).then(|| Self::spanning(ints))
    }

    /// The smallest range that holds both.
    pub fn union(self, other: Self) -> Self {
        Self { min: self.min.min(other.min), max: self.max.max(other.max) }
    }

    /// Whether `value` is in the range.
    pub fn contains(self, value: i64) -> bool {
        (self.min..=self.max).contains(&value)
    }

    /// Whether every value is in `min..=max`.
    pub fn is_within(self, min: i64, max: i64) -> bool {
        min <= self.min && self.max <= max
    }

    /// Whether every value is one of `element`'s.
    pub fn fits(self, element: Element) -> bool {
        element.holds(self.min, self.max)
    }

    /// The range of a function that is monotone in each argument.
    pub fn corners(self, other: Self, function: impl Fn(i128, i128) -> i128) -> Self {
        let pairs = itertools::iproduct!([self.min, self.max], [other.min, other.max]);
        Self::spanning(pairs.map(|(left, right)| function(left.into(), right.into())))
    }

    /// The greatest magnitude.
    pub fn magnitude(self) -> i128 {
        i128::from(self.min).abs().max(i128::from(self.max).abs())
    }
}
