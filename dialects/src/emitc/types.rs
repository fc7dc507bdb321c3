//! C's types, beyond the scalars.

use std::fmt;

use crate::ir::prelude::*;
use crate::text::{Quoted, Reader, ShapePrefix, unquote};
use crate::{ensure, ir_type};

fn angled<T>(
    reader: &mut Reader<'_, '_>,
    read: impl FnOnce(&mut Reader<'_, '_>) -> Result<T>,
) -> Result<T> {
    reader.expect("<")?;
    let inner = read(reader)?;
    reader.expect(">").map(|()| inner)
}

ir_type! {
    "emitc.ptr",
    /// `!emitc.ptr<i32>`
    pub struct PointerType(pub TypeHandle);
}

impl TypeSyntax for PointerType {
    fn read(reader: &mut Reader<'_, '_>) -> Result<Self> {
        angled(reader, |reader| reader.ty()).map(Self)
    }

    fn write(&self, ctx: &Context, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "!emitc.ptr<{}>", self.0.text(ctx))
    }
}

ir_type! {
    "emitc.lvalue",
    /// Something that can be assigned to: `!emitc.lvalue<i32>`.
    pub struct LValueType(pub TypeHandle);
}

impl TypeSyntax for LValueType {
    fn read(reader: &mut Reader<'_, '_>) -> Result<Self> {
        angled(reader, |reader| reader.ty()).map(Self)
    }

    fn write(&self, ctx: &Context, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "!emitc.lvalue<{}>", self.0.text(ctx))
    }
}

ir_type! {
    "emitc.opaque",
    /// A type by its name in C: `!emitc.opaque<"pulp_future">`.
    pub struct OpaqueType(pub String);
}

impl TypeSyntax for OpaqueType {
    fn read(reader: &mut Reader<'_, '_>) -> Result<Self> {
        angled(reader, |reader| reader.string()).map(Self)
    }

    fn write(&self, _: &Context, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "!emitc.opaque<{}>", Quoted(&self.0))
    }
}

ir_type! {
    "emitc.array",
    /// An array of one axis: `!emitc.array<16xi8>`.
    pub struct ArrayType {
        /// The number of elements.
        pub length: i64,
        /// Their type.
        pub element: Element,
    }
}

impl TypeSyntax for ArrayType {
    fn read(reader: &mut Reader<'_, '_>) -> Result<Self> {
        let (shape, element) =
            angled(reader, |reader| Ok((reader.shape_prefix()?, reader.element()?)))?;
        ensure!(
            matches!(shape[..], [length] if length > 0),
            "an array has one axis, of positive size"
        );
        Ok(Self { length: shape[0], element })
    }

    fn write(&self, _: &Context, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "!emitc.array<{}{}>", ShapePrefix(&[self.length]), self.element)
    }
}

/// A value by its spelling in C: `#emitc.opaque<"t0">`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Opaque(pub String);

impl AttrValue for Opaque {
    fn to_attr(&self) -> Option<Attr> {
        Some(Attr::Dialect("emitc.opaque".into(), Quoted(&self.0).to_string()))
    }

    fn from_attr(attr: Option<&Attr>) -> Option<Self> {
        match attr? {
            Attr::Dialect(name, body) if name == "emitc.opaque" => unquote(body).map(Self),
            _ => None,
        }
    }

    fn expected() -> String {
        "#emitc.opaque<\"...\">".into()
    }
}
