//! Checks outputs against expected ones.

use std::fmt;

use deeploy_dialects::ir::{Dense, Scalar};

use super::{Array, ArrayError, Number};

const ABSOLUTE_TOLERANCE: f64 = 1e-4;
const RELATIVE_TOLERANCE: f64 = 1e-4;

/// How many values of an output are wrong, and the first of them.
#[derive(Clone, Debug, PartialEq)]
pub struct Differences {
    /// The number of wrong values.
    pub count: usize,
    /// The number of all values.
    pub total: usize,
    /// The row-major position of the first wrong value.
    pub position: usize,
    /// That value.
    pub actual: Scalar,
    /// What it should be.
    pub expected: Number,
}

impl fmt::Display for Differences {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { count, total, position, actual, expected } = self;
        write!(f, "{count} of {total} values differ; [{position}] is {actual}, expected {expected}")
    }
}

/// Compares an output with an array of as many elements; `None` if they agree.
///
/// An integer output must be equal. A float may be off by 1e-4 plus 1e-4 of the expected value,
/// and NaN equals NaN.
pub fn compare(actual: &Dense, expected: &Array) -> Result<Option<Differences>, ArrayError> {
    expected.check_reshapes_to(actual.shape())?;
    let total = expected.numbers().len();
    let pairs = actual.values().zip(expected.numbers()).enumerate();
    let mut wrong = pairs.filter(|&(_, (actual, expected))| !agrees(actual, expected));
    Ok(wrong.next().map(|(position, (actual, expected))| Differences {
        count: 1 + wrong.count(),
        total,
        position,
        actual,
        expected,
    }))
}

fn agrees(actual: Scalar, expected: Number) -> bool {
    let (actual, expected) = match actual {
        Scalar::Int(actual) => return expected.as_whole() == Some(actual.into()),
        Scalar::Float(actual) => (f64::from(actual), expected.as_float()),
    };
    if expected.is_finite() {
        (actual - expected).abs() <= ABSOLUTE_TOLERANCE + RELATIVE_TOLERANCE * expected.abs()
    } else {
        actual == expected || actual.is_nan() && expected.is_nan()
    }
}

#[cfg(test)]
mod tests {
    use deeploy_dialects::ir::Element;

    use super::super::tests::{floats, ints};
    use super::*;

    #[test]
    fn integers_must_be_equal() {
        let actual = Dense::new(vec![1, 3], Element::I32, [5, 1_000_000, 7]);
        assert_eq!(compare(&actual, &floats(&[5.0, 1e6, 7.0])).unwrap(), None);
        let differences = compare(&actual, &ints(&[5, 1_000_001, 8])).unwrap().unwrap();
        let expected = "2 of 3 values differ; [1] is 1000000, expected 1000001";
        assert_eq!(differences.to_string(), expected);
        assert!(compare(&actual, &ints(&[5])).is_err());
    }

    #[test]
    fn floats_may_be_close() {
        let cases = [
            (9e-5, 0.0, true),
            (2e-4, 0.0, false),
            (1000.09, 1000.0, true),
            (1000.2, 1000.0, false),
            (f32::NAN, f64::NAN, true),
            (f32::NAN, 0.0, false),
            (0.0, f64::NAN, false),
            (f32::INFINITY, f64::INFINITY, true),
            (1.0, f64::INFINITY, false),
        ];
        for (actual, expected, close) in cases {
            assert_eq!(
                agrees(actual.into(), Number::Float(expected)),
                close,
                "{actual} {expected}"
            );
        }
    }
}
