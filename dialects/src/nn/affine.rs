//! Indices that are linear in the counters of a loop nest.

use super::Range;

/// `factor * (counter[axis] / divisor)`
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[allow(missing_docs)]
pub struct Term {
    pub axis: usize,
    pub divisor: i64,
    pub factor: i64,
}

/// A constant plus a sum of [`Term`]s.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Affine {
    /// The value when every counter is 0.
    pub constant: i64,
    /// Sorted, with no zero factor.
    pub terms: Vec<Term>,
}

impl Affine {
    /// One counter.
    pub fn counter(axis: usize) -> Self {
        Self { constant: 0, terms: vec![Term { axis, divisor: 1, factor: 1 }] }
    }

    /// A constant.
    pub fn constant(constant: i64) -> Self {
        Self { constant, terms: Vec::new() }
    }

    /// `self + factor * other`, unless that overflows.
    pub fn plus(&self, factor: i64, other: &Self) -> Option<Self> {
        let mut sum = self.clone();
        sum.constant = sum.constant.checked_add(factor.checked_mul(other.constant)?)?;
        for term in &other.terms {
            let added = term.factor.checked_mul(factor)?;
            match sum.terms.iter_mut().find(|it| (it.axis, it.divisor) == (term.axis, term.divisor))
            {
                Some(same) => same.factor = same.factor.checked_add(added)?,
                None => sum.terms.push(Term { factor: added, ..*term }),
            }
        }
        sum.terms.retain(|term| term.factor != 0);
        sum.terms.sort();
        Some(sum)
    }

    /// `self / divisor`, rounded down, if this is a plain counter.
    pub fn floor_div(&self, divisor: i64) -> Option<Self> {
        match self.terms[..] {
            [term @ Term { divisor: 1, factor: 1, .. }] if self.constant == 0 && divisor > 0 => {
                Some(Self { constant: 0, terms: vec![Term { divisor, ..term }] })
            }
            _ => None,
        }
    }

    /// What one step of the counter `axis` adds, if every step adds the same.
    pub fn step(&self, axis: usize) -> Option<i64> {
        let mut terms = self.terms.iter().filter(|term| term.axis == axis);
        terms.try_fold(0, |step, term| (term.divisor == 1).then_some(step + term.factor))
    }

    /// The value at `counters`.
    #[inline]
    pub fn at(&self, counters: &[i64]) -> i64 {
        self.terms.iter().fold(self.constant, |sum, term| {
            let counter = counters[term.axis];
            let quotient = if term.divisor == 1 { counter } else { counter / term.divisor };
            sum.wrapping_add(term.factor.wrapping_mul(quotient))
        })
    }

    /// The values taken while each counter runs from 0 to below its extent.
    pub fn range(&self, extents: &[i64]) -> Range {
        let (mut min, mut max) = (i128::from(self.constant), i128::from(self.constant));
        for term in &self.terms {
            let last = (extents[term.axis] - 1).max(0) / term.divisor;
            let reach = i128::from(term.factor) * i128::from(last);
            (min, max) = (min + reach.min(0), max + reach.max(0));
        }
        Range::spanning([min, max])
    }
}
