//! NumPy arrays: a network's sample inputs and its expected outputs.

mod compare;
mod npz;

use std::fmt;

use deeploy_dialects::ir::{Dense, Element, Scalar};
use npyz::half::f16;

pub use compare::{Differences, compare};
pub use npz::{NpzError, decode, encode, read};

/// An array as a file holds it, before it is given a type of the IR.
#[derive(Clone, Debug, PartialEq)]
pub struct Array {
    name: String,
    shape: Vec<i64>,
    kind: Kind,
    width: usize,
    /// Little-endian and row-major.
    bytes: Vec<u8>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Kind {
    Unsigned,
    Signed,
    Float,
}

/// The exact value of an element of any [`Array`].
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Number {
    /// An integer or a Boolean.
    Int(i128),
    /// A float.
    Float(f64),
}

/// Why an array does not suit a tensor.
#[derive(Debug, thiserror::Error)]
#[allow(missing_docs)]
pub enum ArrayError {
    #[error("array '{name}' has shape {found:?}, which cannot be reshaped to {wanted:?}")]
    Shape { name: String, found: Vec<i64>, wanted: Vec<i64> },
    #[error(
        "array '{name}' holds {value} at position {position}, which is not a value of {element}"
    )]
    Value { name: String, position: usize, value: Number, element: Element },
    #[error("array '{name}' has no leading axis of steps; give it one, or drop --steps")]
    NoSteps { name: String },
}

impl Array {
    /// Its name in the archive.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The size of each axis.
    pub fn shape(&self) -> &[i64] {
        &self.shape
    }

    /// Every element, in row-major order.
    pub fn numbers(&self) -> impl ExactSizeIterator<Item = Number> + Clone {
        self.bytes.chunks_exact(self.width).map(|bytes| {
            let bits = bytes.iter().rfold(0, |bits, &byte| bits << 8 | u64::from(byte));
            let unused = 64 - 8 * self.width;
            match (self.kind, self.width) {
                (Kind::Unsigned, _) => Number::Int(bits.into()),
                (Kind::Signed, _) => Number::Int(((bits << unused) as i64 >> unused).into()),
                (Kind::Float, 2) => Number::Float(f16::from_bits(bits as u16).into()),
                (Kind::Float, 4) => Number::Float(f32::from_bits(bits as u32).into()),
                (Kind::Float, _) => Number::Float(f64::from_bits(bits)),
            }
        })
    }

    /// The slices along the leading axis.
    pub fn steps(&self) -> Result<impl ExactSizeIterator<Item = Self>, ArrayError> {
        let no_steps = || ArrayError::NoSteps { name: self.name.clone() };
        let (&count, shape) = self.shape.split_first().ok_or_else(no_steps)?;
        let size = self.bytes.len().checked_div(count as usize).unwrap_or(0);
        Ok((0..count as usize).map(move |step| Self {
            name: format!("{}[{step}]", self.name),
            shape: shape.to_vec(),
            bytes: self.bytes[step * size..][..size].to_vec(),
            ..*self
        }))
    }

    fn check_reshapes_to(&self, shape: &[i64]) -> Result<(), ArrayError> {
        if element_count(shape) == Some(self.numbers().len()) {
            return Ok(());
        }
        let (name, found) = (self.name.clone(), self.shape.clone());
        Err(ArrayError::Shape { name, found, wanted: shape.to_vec() })
    }
}

fn element_count(shape: &[i64]) -> Option<usize> {
    shape.iter().try_fold(1usize, |count, &size| count.checked_mul(size.try_into().ok()?))
}

impl Number {
    fn as_float(self) -> f64 {
        match self {
            Self::Int(value) => value as f64,
            Self::Float(value) => value,
        }
    }

    fn as_whole(self) -> Option<i128> {
        match self {
            Self::Int(value) => Some(value),
            Self::Float(value) => (value.fract() == 0.0).then_some(value as i128),
        }
    }

    /// The same value in another type. A float may round, but not to an infinity.
    fn to_scalar(self, element: Element) -> Option<Scalar> {
        if !element.is_float() {
            let whole = i64::try_from(self.as_whole()?).ok()?;
            return element.holds(whole, whole).then_some(whole.into());
        }
        let rounded = self.as_float() as f32;
        let is_faithful = match self {
            Self::Int(value) => rounded as i128 == value,
            Self::Float(value) => rounded.is_finite() == value.is_finite(),
        };
        is_faithful.then_some(rounded.into())
    }
}

impl fmt::Display for Number {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Self::Int(value) => value.fmt(f),
            // Most floats were stored in 32 bits, and have a shorter decimal form there.
            Self::Float(value) if f64::from(value as f32) == value => {
                write!(f, "{:?}", value as f32)
            }
            Self::Float(value) => write!(f, "{value:?}"),
        }
    }
}

/// The array as a tensor of the given type.
///
/// It is reshaped if the number of elements agrees. Floats round to 32 bits; any other conversion
/// must change no value.
pub fn conform(array: &Array, shape: &[i64], element: Element) -> Result<Dense, ArrayError> {
    array.check_reshapes_to(shape)?;
    let convert = |(position, value): (usize, Number)| {
        let refuse = || ArrayError::Value { name: array.name.clone(), position, value, element };
        value.to_scalar(element).ok_or_else(refuse)
    };
    let values: Vec<_> = array.numbers().enumerate().map(convert).collect::<Result<_, _>>()?;
    Ok(Dense::new(shape.to_vec(), element, values))
}

/// The type that a sample implies, by Deeploy's convention, or `None` if it is empty.
///
/// Whole numbers get the [narrowest](Element::narrowest) type that holds them, however they are
/// stored. Anything else is `f32`, and so are floats that are all zero.
pub fn infer_element(array: &Array) -> Option<Element> {
    let widen = |(min, max): (i64, i64), number: Number| {
        let whole = i64::try_from(number.as_whole()?).ok()?;
        Some((min.min(whole), max.max(whole)))
    };
    (!array.bytes.is_empty()).then(|| match array.numbers().try_fold((0, 0), widen) {
        None => Element::F32,
        Some((0, 0)) if array.kind == Kind::Float => Element::F32,
        Some((min, max)) => Element::narrowest(min, max),
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn vector(kind: Kind, words: impl Iterator<Item = [u8; 8]>) -> Array {
        let bytes: Vec<u8> = words.flatten().collect();
        Array { name: "x".into(), shape: vec![bytes.len() as i64 / 8], kind, width: 8, bytes }
    }

    pub(super) fn ints(values: &[i64]) -> Array {
        vector(Kind::Signed, values.iter().map(|value| value.to_le_bytes()))
    }

    pub(super) fn floats(values: &[f64]) -> Array {
        vector(Kind::Float, values.iter().map(|value| value.to_le_bytes()))
    }

    #[test]
    fn conforming_reshapes_and_converts() {
        let whole = conform(&floats(&[-128.0, 127.0]), &[2, 1], Element::I8).unwrap();
        assert_eq!(whole, Dense::new(vec![2, 1], Element::I8, [-128, 127]));
        let rounded = conform(&floats(&[0.1, f64::INFINITY]), &[2], Element::F32).unwrap();
        assert_eq!(rounded, Dense::new(vec![2], Element::F32, [0.1f32, f32::INFINITY]));
        assert_eq!(conform(&ints(&[]), &[3, 0], Element::U8).unwrap().count(), 0);
    }

    #[test]
    fn conforming_changes_no_value() {
        let refused = [
            (ints(&[256]), Element::U8),
            (ints(&[2]), Element::Bool),
            (ints(&[(1 << 24) + 1]), Element::F32),
            (floats(&[0.5]), Element::I32),
            (floats(&[f64::NAN]), Element::I32),
            (floats(&[2f64.powi(63)]), Element::I64),
            (floats(&[1e39]), Element::F32),
        ];
        for (array, element) in refused {
            let result = conform(&array, &[1], element);
            assert!(matches!(result, Err(ArrayError::Value { .. })), "{array:?} as {element}");
        }
        let error = conform(&ints(&[1]), &[2, 2], Element::U8).unwrap_err().to_string();
        assert_eq!(error, "array 'x' has shape [1], which cannot be reshaped to [2, 2]");
    }

    #[test]
    fn values_decide_the_type() {
        let cases = [
            (floats(&[0.0, 255.0]), Some(Element::U8)),
            (ints(&[-1, 127]), Some(Element::I8)),
            (ints(&[-1, 128]), Some(Element::I16)),
            (ints(&[0]), Some(Element::U8)),
            (floats(&[0.0]), Some(Element::F32)),
            (floats(&[1.0, 1e-4]), Some(Element::F32)),
            (floats(&[1e30]), Some(Element::F32)),
            (floats(&[]), None),
        ];
        for (array, element) in cases {
            assert_eq!(infer_element(&array), element, "{array:?}");
        }
    }

    #[test]
    fn steps_slice_the_leading_axis() {
        let array = Array { shape: vec![2, 2], ..ints(&[1, 2, 3, 4]) };
        let steps: Vec<_> = array.steps().unwrap().collect();
        assert_eq!(steps.len(), 2);
        assert_eq!(steps[1], Array { name: "x[1]".into(), ..ints(&[3, 4]) });
        assert!(Array { shape: vec![], ..ints(&[1]) }.steps().is_err());
    }
}
