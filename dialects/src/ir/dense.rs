//! The values of a tensor.

use std::sync::Arc;

use super::{Element, Scalar};

/// A tensor's values, in row-major order. Clones share them, and a splat stores only one.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Dense {
    shape: Vec<i64>,
    element: Element,
    stored: Arc<[u8]>,
}

impl Dense {
    /// A tensor of little-endian elements, or `None` if `bytes` holds neither all of them nor one.
    pub fn from_bytes(shape: Vec<i64>, element: Element, bytes: &[u8]) -> Option<Self> {
        let count = shape
            .iter()
            .try_fold(1i64, |count, &size| count.checked_mul(size).filter(|_| size >= 0))?;
        let width = element.bytes() as usize;
        if bytes.len() != width && Some(bytes.len() as i64) != count.checked_mul(element.bytes()) {
            return None;
        }
        let stored = match count {
            0 => &[],
            _ if bytes[width..] == bytes[..bytes.len() - width] => &bytes[..width],
            _ => bytes,
        };
        let stored = match element {
            Element::Bool => stored.iter().map(|&byte| u8::from(byte != 0)).collect(),
            _ => stored.into(),
        };
        Some(Self { shape, element, stored })
    }

    /// A tensor of `values`, each [converted](Element::convert) to `element`.
    ///
    /// # Panics
    /// If `values` holds neither all the elements nor one.
    pub fn new<T: Into<Scalar>>(
        shape: Vec<i64>,
        element: Element,
        values: impl IntoIterator<Item = T>,
    ) -> Self {
        let mut bytes = Vec::new();
        for value in values {
            let bits = element.convert(value.into()).bits().to_le_bytes();
            bytes.extend_from_slice(&bits[..element.bytes() as usize]);
        }
        Self::from_bytes(shape, element, &bytes).expect("one value, or one for each element")
    }

    /// A tensor whose elements all equal `value`.
    pub fn splat(shape: Vec<i64>, element: Element, value: impl Into<Scalar>) -> Self {
        Self::new(shape, element, [value])
    }

    /// The size of each axis.
    pub fn shape(&self) -> &[i64] {
        &self.shape
    }

    /// The type of the elements.
    pub fn element(&self) -> Element {
        self.element
    }

    /// The number of elements.
    pub fn count(&self) -> i64 {
        self.shape.iter().product()
    }

    /// The value of every element, if there are some and they are all equal.
    pub fn as_splat(&self) -> Option<Scalar> {
        self.is_splat().then(|| self.get(0))
    }

    fn is_splat(&self) -> bool {
        self.stored.len() == self.element.bytes() as usize
    }

    /// The element at a row-major position.
    #[inline]
    pub fn get(&self, position: i64) -> Scalar {
        fn word<const N: usize>(bytes: &[u8], position: usize) -> [u8; N] {
            bytes.as_chunks().0[position]
        }
        let (bytes, at) = (&*self.stored, if self.is_splat() { 0 } else { position as usize });
        Scalar::Int(match self.element {
            Element::Bool | Element::U8 => bytes[at].into(),
            Element::I8 => (bytes[at] as i8).into(),
            Element::U16 => u16::from_le_bytes(word(bytes, at)).into(),
            Element::I16 => i16::from_le_bytes(word(bytes, at)).into(),
            Element::I32 => i32::from_le_bytes(word(bytes, at)).into(),
            Element::U32 => u32::from_le_bytes(word(bytes, at)).into(),
            Element::I64 | Element::Index => i64::from_le_bytes(word(bytes, at)),
            Element::F32 => return Scalar::Float(f32::from_le_bytes(word(bytes, at))),
        })
    }

    /// Every element.
    pub fn values(&self) -> impl Iterator<Item = Scalar> + Clone {
        (0..self.count()).map(|position| self.get(position))
    }

    /// Every element, as an integer.
    pub fn ints(&self) -> impl Iterator<Item = i64> + Clone {
        self.values().map(Scalar::as_int)
    }

    /// Every element, but only the first of a splat.
    pub fn stored_values(&self) -> impl Iterator<Item = Scalar> + Clone {
        self.values().take(self.stored.len() / self.element.bytes() as usize)
    }

    /// The little-endian bytes of [`Self::stored_values`].
    pub fn stored_bytes(&self) -> &[u8] {
        &self.stored
    }

    /// The little-endian bytes of every element.
    pub fn to_bytes(&self) -> Vec<u8> {
        self.stored.repeat(if self.is_splat() { self.count() as usize } else { 1 })
    }

    /// The same elements in another shape, or `None` if their number differs.
    pub fn reshaped(&self, shape: Vec<i64>) -> Option<Self> {
        (shape.iter().product::<i64>() == self.count()).then(|| Self { shape, ..self.clone() })
    }

    /// The elements [converted](Element::convert) to another type.
    pub fn converted(&self, element: Element) -> Self {
        Self::new(self.shape.clone(), element, self.stored_values())
    }
}
