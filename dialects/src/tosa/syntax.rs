//! The dialect's type, its enums, and the custom form that nearly all its ops share.

use std::fmt::{self, Write};

use crate::ir::prelude::*;
use crate::ir::{Draft, MAX_RANK, Syntax};
use crate::text::{Reader, Writer};
use crate::{ensure, ir_type};

ir_type! {
    "tosa.shape",
    /// `!tosa.shape<4>`: a list of that many sizes, known at compile time.
    pub struct ShapeType(pub usize);
}

impl TypeSyntax for ShapeType {
    fn read(reader: &mut Reader<'_, '_>) -> Result<Self> {
        reader.expect("<")?;
        let (length, most) = (reader.integer()?, 2 * MAX_RANK as i64);
        ensure!((0..=most).contains(&length), "a !tosa.shape has from 0 to {most} entries");
        reader.expect(">").map(|()| Self(length as usize))
    }

    fn write(&self, _: &Context, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "!tosa.shape<{}>", self.0)
    }
}

/// Declares enums. A value is a bare word in the custom form, `#tosa.name<WORD>` in the generic
/// form, and a string in older files.
macro_rules! enums {
    ($($(#[$meta:meta])* $name:ident = $kind:literal under $key:literal {
        $($variant:ident = $word:literal),+
    })+) => {
        /// For each enum, the attribute that holds it, and its name.
        const ENUMS: &[(&str, &str)] = &[$(($key, $kind)),+];
        $(
            $(#[$meta])*
            #[derive(Clone, Copy, Debug, PartialEq, Eq)]
            pub enum $name {
                $(#[doc = concat!("`", $word, "`")] $variant,)+
            }

            impl AttrValue for $name {
                fn to_attr(&self) -> Option<Attr> {
                    Some(Attr::Dialect($kind.into(), [$($word),+][*self as usize].into()))
                }

                fn from_attr(attr: Option<&Attr>) -> Option<Self> {
                    match word_of(attr?, $kind)? {
                        $($word => Some(Self::$variant),)+
                        _ => None,
                    }
                }

                fn expected() -> String {
                    format!("one of {}", [$($word),+].join(", "))
                }
            }
        )+
    };
}

enums! {
    /// Whether a NaN among other values is the result, which is the default, or is passed over.
    NanMode = "tosa.nan_mode" under "nan_mode" { Propagate = "PROPAGATE", Ignore = "IGNORE" }
    /// How `tosa.resize` samples.
    ResizeMode = "tosa.resize_mode" under "mode" { Nearest = "NEAREST_NEIGHBOR", Bilinear = "BILINEAR" }
    /// How `tosa.rescale` rounds.
    RoundingMode = "tosa.rounding_mode" under "rounding_mode" {
        Single = "SINGLE_ROUND", Inexact = "INEXACT_ROUND", Double = "DOUBLE_ROUND"
    }
}

fn word_of<'a>(attr: &'a Attr, kind: &str) -> Option<&'a str> {
    match attr {
        Attr::Dialect(name, word) if name == kind => Some(word.trim()),
        Attr::String(word) => Some(word),
        _ => None,
    }
}

/// The name of the enum that an op declares under `key`.
fn kind_of(spec: &crate::ir::OpSpec, key: &str) -> Option<&'static str> {
    spec.attribute(key)?;
    ENUMS.iter().find(|(known, _)| *known == key).map(|(_, kind)| *kind)
}

/// `%a, %b {mode = WORD} : (types) -> types`
pub(super) const COMMON: Syntax = Syntax::Custom(read, write);

fn read(reader: &mut Reader<'_, '_>, draft: &mut Draft) -> Result<()> {
    if reader.peek() == Some('%') {
        draft.operands = reader.separated(Reader::operand)?;
    }
    let spec = draft.spec;
    reader.optional_dict_with(&mut draft.attrs, |reader, key| match kind_of(spec, key) {
        Some(kind) if reader.peek() != Some('#') => {
            Ok(Attr::Dialect(kind.into(), reader.word_or_string()?))
        }
        _ => reader.attr(),
    })?;
    reader.expect(":")?;
    reader.functional_type(draft)
}

fn write(writer: &mut Writer<'_, '_>, op: OpPtr) -> fmt::Result {
    let (ctx, operands) = (writer.ctx, op.operands(writer.ctx));
    writer.write_str(if operands.is_empty() { "" } else { " " })?;
    writer.values(&operands)?;
    let mut attrs = writer.attrs(op);
    attrs.retain(|key, attr| {
        let word = kind_of(op.spec(ctx), key).and_then(|kind| word_of(attr, kind));
        // Upstream leaves the default out of the custom form, and puts it into the generic one.
        let is_default = word == Some("PROPAGATE");
        if let Some(word) = word {
            *attr = Attr::Foreign(word.into());
        }
        !is_default
    });
    writer.dict(" ", &attrs)?;
    writer.write_str(" : ")?;
    writer.functional_type(op)
}
