//! Attributes, and the Rust types that are stored as attributes.

use std::collections::BTreeMap;
use std::fmt;

use itertools::Itertools;
use pliron::context::Context;
use pliron::parsable::{Parsable, ParseResult, StateStream};
use pliron::printable::{Printable, State};
use pliron::r#type::TypeHandle;
use pliron_derive::pliron_attr;

use super::{Dense, Element, Result, Scalar};
use crate::text::{self, Reader};

/// Attributes by name, in the order in which MLIR prints them.
pub type Attrs = BTreeMap<String, Attr>;

/// An attribute, as MLIR has them.
#[pliron_attr(name = "builtin.mlir", verifier = "succ")]
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Attr {
    /// `unit`: only its presence counts.
    Unit,
    /// `3 : i32`, `0.5 : f32` or `true`.
    Number(Scalar, Element),
    /// `"text"`
    String(String),
    /// `@name`
    Symbol(String),
    /// A type.
    Type(TypeHandle),
    /// `[a, b]`
    List(Vec<Attr>),
    /// `array<i64: 1, 2>`
    Array(Vec<i64>, Element),
    /// `{key = value}`
    Dict(Attrs),
    /// `dense<[1, 2]> : tensor<2xi8>`
    Dense(Dense),
    /// Dense elements of a [`ForeignTensorType`](super::ForeignTensorType), and that type.
    ForeignDense(Dense, TypeHandle),
    /// `#dialect.name<body>`, as its name and the text of its body.
    Dialect(String, String),
    /// A literal of a type that no op here uses, such as `1.0 : f64`, kept as text.
    Foreign(String),
}

impl Attr {
    /// The values of dense elements of either kind.
    pub fn elements(&self) -> Option<Dense> {
        match self {
            Self::Dense(values) | Self::ForeignDense(values, _) => Some(values.clone()),
            _ => None,
        }
    }
}

impl Printable for Attr {
    fn fmt(&self, ctx: &Context, _: &State, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        text::write_attr(self, ctx, f)
    }
}

impl Parsable for Attr {
    type Arg = ();
    type Parsed = Self;

    fn parse<'a>(stream: &mut StateStream<'a>, (): ()) -> ParseResult<'a, Self> {
        Reader::parse(stream, |reader| reader.attr())
    }
}

/// A Rust type that is stored as an attribute. `None` stands for an absent attribute.
pub trait AttrValue: Sized {
    /// The attribute that stores this value.
    fn to_attr(&self) -> Option<Attr>;

    /// The stored value, or `None` if the attribute stores no such thing.
    fn from_attr(attr: Option<&Attr>) -> Option<Self>;

    /// What [`Self::from_attr`] accepts, for messages.
    fn expected() -> String;

    /// Reads the short form used where an op's syntax already tells the type.
    fn read_bare(reader: &mut Reader<'_, '_>) -> Result<Attr> {
        reader.attr()
    }

    /// Writes what [`Self::read_bare`] reads.
    fn write_bare(attr: &Attr, ctx: &Context, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        text::write_attr(attr, ctx, f)
    }
}

/// The name of a function or global.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Symbol(pub String);

macro_rules! stored_as {
    ($type:ty, $expected:literal, $pattern:pat => $read:expr, |$value:ident| $write:expr
     $(, $($methods:tt)+)?) => {
        impl AttrValue for $type {
            fn to_attr(&self) -> Option<Attr> {
                let $value = self;
                Some($write)
            }

            fn from_attr(attr: Option<&Attr>) -> Option<Self> {
                #[allow(unreachable_patterns)]
                match attr? {
                    $pattern => Some($read),
                    _ => None,
                }
            }

            fn expected() -> String {
                $expected.into()
            }

            $($($methods)+)?
        }
    };
}

stored_as!(Attr, "an attribute", attr => attr.clone(), |attr| attr.clone());
stored_as!(Attrs, "a dictionary", Attr::Dict(dict) => dict.clone(), |dict| Attr::Dict(dict.clone()));
stored_as!(Dense, "dense elements", Attr::Dense(dense) => dense.clone(), |dense| Attr::Dense(dense.clone()));
stored_as!(String, "a string", Attr::String(text) => text.clone(), |text| Attr::String(text.clone()));
stored_as!(Symbol, "a symbol", Attr::Symbol(name) => Self(name.clone()), |name| Attr::Symbol(name.0.clone()));
stored_as!(TypeHandle, "a type", Attr::Type(ty) => *ty, |ty| Attr::Type(*ty));
stored_as!(Vec<Attr>, "a list", Attr::List(list) => list.clone(), |list| Attr::List(list.clone()));
stored_as!(
    Scalar, "a number", Attr::Number(value, _) => *value,
    |value| Attr::Number(*value, if value.is_float() { Element::F32 } else { Element::I64 })
);
stored_as!(
    i64, "an integer", Attr::Number(Scalar::Int(value), _) => *value,
    |value| Attr::Number(Scalar::Int(*value), Element::I64),

    fn read_bare(reader: &mut Reader<'_, '_>) -> Result<Attr> {
        Ok(Attr::Number(Scalar::Int(reader.integer()?), Element::I64))
    }

    fn write_bare(attr: &Attr, _: &Context, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}", Self::from_attr(Some(attr)).ok_or(fmt::Error)?)
    }
);
stored_as!(
    Vec<i64>, "an array<i64: ...>", Attr::Array(values, _) => values.clone(),
    |values| Attr::Array(values.clone(), Element::I64),

    fn read_bare(reader: &mut Reader<'_, '_>) -> Result<Attr> {
        Ok(Attr::Array(reader.integers()?, Element::I64))
    }

    fn write_bare(attr: &Attr, _: &Context, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "[{}]", Self::from_attr(Some(attr)).ok_or(fmt::Error)?.iter().format(", "))
    }
);

/// A flag: present as `unit` when true. In an op's syntax, a keyword before it says it all.
impl AttrValue for bool {
    fn to_attr(&self) -> Option<Attr> {
        self.then_some(Attr::Unit)
    }

    fn from_attr(attr: Option<&Attr>) -> Option<Self> {
        match attr {
            None => Some(false),
            Some(Attr::Unit) => Some(true),
            Some(Attr::Number(value, Element::Bool)) => Some(value.as_int() != 0),
            Some(_) => None,
        }
    }

    fn expected() -> String {
        "a flag".into()
    }

    fn read_bare(_: &mut Reader<'_, '_>) -> Result<Attr> {
        Ok(Attr::Unit)
    }

    fn write_bare(_: &Attr, _: &Context, _: &mut fmt::Formatter<'_>) -> fmt::Result {
        Ok(())
    }
}

impl<T: AttrValue> AttrValue for Option<T> {
    fn to_attr(&self) -> Option<Attr> {
        self.as_ref()?.to_attr()
    }

    fn from_attr(attr: Option<&Attr>) -> Option<Self> {
        attr.map_or(Some(None), |attr| T::from_attr(Some(attr)).map(Some))
    }

    fn expected() -> String {
        T::expected()
    }

    fn read_bare(reader: &mut Reader<'_, '_>) -> Result<Attr> {
        T::read_bare(reader)
    }

    fn write_bare(attr: &Attr, ctx: &Context, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        T::write_bare(attr, ctx, f)
    }
}

/// Declares a struct that is stored as a dictionary attribute, with an entry for each field.
#[macro_export]
macro_rules! record {
    ($(#[$meta:meta])* $visibility:vis struct $name:ident {
        $($(#[$field_meta:meta])* $field_visibility:vis $field:ident: $type:ty,)*
    }) => {
        $(#[$meta])*
        #[derive(Clone, Debug, PartialEq, Eq, Hash)]
        $visibility struct $name {
            $($(#[$field_meta])* $field_visibility $field: $type,)*
        }

        impl $crate::ir::AttrValue for $name {
            fn to_attr(&self) -> Option<$crate::ir::Attr> {
                let fields = [$((stringify!($field), $crate::ir::AttrValue::to_attr(&self.$field))),*];
                let present = fields.into_iter().filter_map(|(key, attr)| Some((key.into(), attr?)));
                Some($crate::ir::Attr::Dict(present.collect()))
            }

            fn from_attr(attr: Option<&$crate::ir::Attr>) -> Option<Self> {
                let $crate::ir::Attr::Dict(dict) = attr? else { return None };
                if !dict.keys().all(|key| [$(stringify!($field)),*].contains(&key.as_str())) {
                    return None;
                }
                Some(Self {
                    $($field: $crate::ir::AttrValue::from_attr(dict.get(stringify!($field)))?,)*
                })
            }

            fn expected() -> String {
                format!("a dictionary of {}", [$(stringify!($field)),*].join(", "))
            }
        }
    };
}

/// Declares an enum whose values are words in text. It is stored as that word in a string,
/// or, with `numbered`, as its position, which is how upstream stores predicates.
#[macro_export]
macro_rules! keywords {
    ($(#[$meta:meta])* $visibility:vis enum $name:ident $($numbered:ident)? {
        $($(#[$variant_meta:meta])* $variant:ident = $word:literal,)*
    }) => {
        $(#[$meta])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        $visibility enum $name {
            $(#[doc = concat!("`", $word, "`")] $(#[$variant_meta])* $variant,)*
        }

        impl $name {
            /// Every value.
            pub const ALL: &[Self] = &[$(Self::$variant),*];

            /// The word in text.
            pub fn word(self) -> &'static str {
                [$($word),*][self as usize]
            }

            /// The value that `word` names.
            pub fn from_word(word: &str) -> Option<Self> {
                Self::ALL.iter().copied().find(|value| value.word() == word)
            }
        }

        impl std::fmt::Display for $name {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                f.write_str(self.word())
            }
        }

        impl $crate::ir::AttrValue for $name {
            fn to_attr(&self) -> Option<$crate::ir::Attr> {
                match stringify!($($numbered)?) {
                    "numbered" => $crate::ir::AttrValue::to_attr(&(*self as i64)),
                    _ => Some($crate::ir::Attr::String(self.word().into())),
                }
            }

            fn from_attr(attr: Option<&$crate::ir::Attr>) -> Option<Self> {
                match attr? {
                    $crate::ir::Attr::String(word) => Self::from_word(word),
                    $crate::ir::Attr::Number(position, _) => {
                        Self::ALL.get(usize::try_from(position.as_int()).ok()?).copied()
                    }
                    _ => None,
                }
            }

            fn expected() -> String {
                format!("one of {}", [$($word),*].join(", "))
            }

            fn read_bare(reader: &mut $crate::text::Reader<'_, '_>) -> $crate::ir::Result<$crate::ir::Attr> {
                let unknown = reader.error(format!("expected {}", Self::expected()));
                Self::from_word(&reader.word()?).and_then(|value| value.to_attr()).ok_or(unknown)
            }

            fn write_bare(
                attr: &$crate::ir::Attr,
                _: &$crate::ir::prelude::Context,
                f: &mut std::fmt::Formatter<'_>,
            ) -> std::fmt::Result {
                f.write_str(Self::from_attr(Some(attr)).ok_or(std::fmt::Error)?.word())
            }
        }
    };
}
