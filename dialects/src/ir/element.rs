//! Element types and their values.

use std::fmt;
use std::hash::{Hash, Hasher};
use std::str::FromStr;

/// The type of a scalar, or of the elements of a tensor or buffer.
///
/// MLIR's signless integers are read as signed, as TOSA reads them.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[allow(missing_docs)]
pub enum Element {
    Bool,
    U8,
    I8,
    U16,
    I16,
    I32,
    U32,
    I64,
    Index,
    F32,
}

impl Element {
    /// The integer types that hold tensors, narrowest first.
    pub const INTEGERS: [Self; 7] =
        [Self::U8, Self::I8, Self::U16, Self::I16, Self::I32, Self::U32, Self::I64];

    /// The name in MLIR text.
    pub fn name(self) -> &'static str {
        match self {
            Self::Bool => "i1",
            Self::U8 => "ui8",
            Self::I8 => "i8",
            Self::U16 => "ui16",
            Self::I16 => "i16",
            Self::I32 => "i32",
            Self::U32 => "ui32",
            Self::I64 => "i64",
            Self::Index => "index",
            Self::F32 => "f32",
        }
    }

    /// The type that stores one element in C.
    pub fn c_name(self) -> &'static str {
        match self {
            Self::Bool | Self::U8 => "uint8_t",
            Self::I8 => "int8_t",
            Self::U16 => "uint16_t",
            Self::I16 => "int16_t",
            Self::I32 => "int32_t",
            Self::U32 => "uint32_t",
            Self::I64 | Self::Index => "int64_t",
            Self::F32 => "float",
        }
    }

    /// The size of one element in memory.
    pub fn bytes(self) -> i64 {
        match self {
            Self::Bool | Self::U8 | Self::I8 => 1,
            Self::U16 | Self::I16 => 2,
            Self::I32 | Self::U32 | Self::F32 => 4,
            Self::I64 | Self::Index => 8,
        }
    }

    /// Whether this is a floating-point type.
    pub fn is_float(self) -> bool {
        self == Self::F32
    }

    /// The least and the greatest value of an integer type.
    pub fn limits(self) -> Option<(i64, i64)> {
        let bits = 8 * self.bytes();
        match self {
            Self::F32 => None,
            Self::Bool => Some((0, 1)),
            Self::U8 | Self::U16 | Self::U32 => Some((0, (1 << bits) - 1)),
            _ => Some((i64::MIN >> (64 - bits), i64::MAX >> (64 - bits))),
        }
    }

    /// Whether every integer from `min` to `max` is a value of this type.
    pub fn holds(self, min: i64, max: i64) -> bool {
        self.limits().is_some_and(|(least, greatest)| least <= min && max <= greatest)
    }

    /// The narrowest integer type for `min..=max`; of two 8-bit or 16-bit types, the unsigned.
    pub fn narrowest(min: i64, max: i64) -> Self {
        Self::INTEGERS.into_iter().find(|element| element.holds(min, max)).unwrap_or(Self::I64)
    }

    /// Converts a value to this type. Between integers it wraps. A float is truncated and
    /// saturates, with NaN as 0. Anything but zero is a true `Bool`.
    pub fn convert(self, value: Scalar) -> Scalar {
        let integer = match (value, self.limits()) {
            (Scalar::Float(_), Some((least, greatest))) => value.as_int().clamp(least, greatest),
            _ => value.as_int(),
        };
        Scalar::Int(match self {
            Self::F32 => return Scalar::Float(value.as_float()),
            Self::Bool => i64::from(value.as_float() != 0.0),
            Self::U8 => i64::from(integer as u8),
            Self::I8 => i64::from(integer as i8),
            Self::U16 => i64::from(integer as u16),
            Self::I16 => i64::from(integer as i16),
            Self::I32 => i64::from(integer as i32),
            Self::U32 => i64::from(integer as u32),
            Self::I64 | Self::Index => integer,
        })
    }
}

impl fmt::Display for Element {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name())
    }
}

impl FromStr for Element {
    type Err = String;

    fn from_str(name: &str) -> Result<Self, String> {
        let mut all = Self::INTEGERS.into_iter().chain([Self::F32, Self::Bool, Self::Index]);
        all.find(|element| element.name() == name)
            .ok_or_else(|| format!("'{name}' is not a supported element type"))
    }
}

/// One value of any [`Element`] type. Floats are equal when their bits are.
#[derive(Clone, Copy, Debug)]
pub enum Scalar {
    /// An integer or a Boolean.
    Int(i64),
    /// A float.
    Float(f32),
}

impl Scalar {
    /// The value, with a float truncated.
    pub fn as_int(self) -> i64 {
        match self {
            Self::Int(value) => value,
            Self::Float(value) => value as i64,
        }
    }

    /// The value, with an integer rounded.
    pub fn as_float(self) -> f32 {
        match self {
            Self::Int(value) => value as f32,
            Self::Float(value) => value,
        }
    }

    /// Whether this is a float.
    pub fn is_float(self) -> bool {
        matches!(self, Self::Float(_))
    }

    /// The little-endian bits; a narrower type keeps the low ones.
    pub fn bits(self) -> i64 {
        match self {
            Self::Int(value) => value,
            Self::Float(value) => value.to_bits().into(),
        }
    }
}

impl PartialEq for Scalar {
    fn eq(&self, other: &Self) -> bool {
        (self.is_float(), self.bits()) == (other.is_float(), other.bits())
    }
}

impl Eq for Scalar {}

impl Hash for Scalar {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.bits().hash(state);
    }
}

impl From<i64> for Scalar {
    fn from(value: i64) -> Self {
        Self::Int(value)
    }
}

impl From<f32> for Scalar {
    fn from(value: f32) -> Self {
        Self::Float(value)
    }
}

impl fmt::Display for Scalar {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Int(value) => value.fmt(f),
            Self::Float(value) => write!(f, "{value:?}"),
        }
    }
}
