//! The element types that only TOSA has, and the [`Element`]s that hold their values.

use std::fmt;

use half::{bf16, f16};

use super::prelude::*;
use super::{ForeignType, ScalarType};
use crate::ir_type;
use crate::text::{Reader, ShapePrefix};

/// How an element is stored.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs)]
pub enum Storage {
    Plain(Element),
    I4,
    I48,
    F16,
    BF16,
}

impl Storage {
    /// That of a scalar type. For `!quant.uniform<i8:f32, ...>`, it is the type before the colon.
    pub fn of(ctx: &Context, ty: TypeHandle) -> Option<Self> {
        if let Some(ScalarType(element)) = ty.get(ctx) {
            return Some(Self::Plain(element));
        }
        let ForeignType(text) = ty.get(ctx)?;
        let quantized =
            text.strip_prefix("!quant.uniform<").and_then(|it| it.split([':', '<']).next());
        Some(match quantized.unwrap_or(&text).trim() {
            "i4" => Self::I4,
            "i48" => Self::I48,
            "f16" => Self::F16,
            "bf16" => Self::BF16,
            "u8" => Self::Plain(Element::U8),
            "u16" => Self::Plain(Element::U16),
            name => Self::Plain(name.parse().ok()?),
        })
    }

    /// The shape and the storage of a tensor type of either kind.
    pub fn of_tensor(ctx: &Context, ty: TypeHandle) -> Option<(Vec<i64>, Self)> {
        if let Some(TensorType { shape, element, layout: None }) = ty.get(ctx) {
            return Some((shape, Self::Plain(element)));
        }
        let ForeignTensorType { shape, element } = ty.get(ctx)?;
        Some((shape, Self::of(ctx, element)?))
    }

    /// The type that holds every value.
    pub fn element(self) -> Element {
        match self {
            Self::Plain(element) => element,
            Self::I4 => Element::I8,
            Self::I48 => Element::I64,
            Self::F16 | Self::BF16 => Element::F32,
        }
    }

    /// Whether this is a float of 16 bits.
    pub fn is_half(self) -> bool {
        matches!(self, Self::F16 | Self::BF16)
    }

    /// The width of one element.
    pub fn bits(self) -> i64 {
        match self {
            Self::Plain(element) => 8 * element.bytes(),
            Self::I4 => 4,
            Self::I48 => 48,
            Self::F16 | Self::BF16 => 16,
        }
    }

    /// The size of one element in hexadecimal text.
    pub(crate) fn bytes(self) -> usize {
        (self.bits() as usize).div_ceil(8)
    }

    /// The value whose low bits are `bits`, unless this is `f32`.
    pub(crate) fn decode(self, bits: i64) -> Scalar {
        match self {
            Self::F16 => f16::from_bits(bits as u16).to_f32().into(),
            Self::BF16 => bf16::from_bits(bits as u16).to_f32().into(),
            _ => (bits << (64 - self.bits()) >> (64 - self.bits())).into(),
        }
    }

    /// The bits of the nearest value.
    pub(crate) fn encode(self, value: Scalar) -> i64 {
        match self {
            Self::F16 => f16::from_f32(value.as_float()).to_bits().into(),
            Self::BF16 => bf16::from_f32(value.as_float()).to_bits().into(),
            _ => value.bits() & (u64::MAX >> (64 - self.bits())) as i64,
        }
    }
}

ir_type! {
    "builtin.foreign_tensor",
    /// A tensor whose element type has a [`Storage`], but is no [`Element`].
    pub struct ForeignTensorType {
        /// The size of each axis, or [`DYNAMIC`](super::DYNAMIC).
        pub shape: Vec<i64>,
        /// The element type, as it was written.
        pub element: TypeHandle,
    }
}

impl TypeSyntax for ForeignTensorType {
    fn read(reader: &mut Reader<'_, '_>) -> Result<Self> {
        let ty = reader.tensor_type()?;
        Ok(ty.get(reader.ctx()).ok_or("expected a tensor of one of TOSA's own element types")?)
    }

    fn write(&self, ctx: &Context, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "tensor<{}{}>", ShapePrefix(&self.shape), self.element.text(ctx))
    }
}
