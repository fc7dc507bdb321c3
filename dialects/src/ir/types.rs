//! The built-in types, and the way a dialect declares its own.

use std::fmt;

use itertools::Itertools;
use pliron::context::Context;
use pliron::r#type::{Type, TypeHandle};

use super::{Dense, Element, Layout, Result, TypeExt, Verdict};
use crate::ensure;
use crate::text::{Reader, ShapePrefix};

/// The size of an axis that is known only at run time: `?` in text.
pub const DYNAMIC: i64 = i64::MIN;
/// The most axes that a tensor may have.
pub const MAX_RANK: usize = 12;
/// The most elements that a tensor may have. Sums and small multiples of sizes cannot overflow.
pub const MAX_ELEMENTS: i64 = 1 << 31;

/// Refuses a shape that is past [`MAX_RANK`] or [`MAX_ELEMENTS`], or has a negative size.
pub fn check_shape(shape: &[i64]) -> Verdict {
    ensure!(shape.len() <= MAX_RANK, "a rank of {} is past the limit of {MAX_RANK}", shape.len());
    let mut known = shape.iter().filter(|&&size| size != DYNAMIC);
    ensure!(known.clone().all(|&size| size >= 0), "the shape {shape:?} has a negative size");
    let count = known.try_fold(1i64, |count, &size| count.checked_mul(size.max(1)));
    ensure!(
        count.is_some_and(|count| count <= MAX_ELEMENTS),
        "the shape {shape:?} is past the limit of {MAX_ELEMENTS} elements"
    );
    Ok(())
}

/// The MLIR text of a type declared with [`ir_type!`](crate::ir_type).
pub trait TypeSyntax: Type + Sized {
    /// Reads what follows the type's name.
    fn read(reader: &mut Reader<'_, '_>) -> Result<Self>;

    /// Writes the whole type.
    fn write(&self, ctx: &Context, f: &mut fmt::Formatter<'_>) -> fmt::Result;

    /// The uniqued type.
    fn handle(self, ctx: &Context) -> TypeHandle {
        Type::instantiate(self, ctx).into()
    }
}

/// A type's entry in the registry.
pub struct TypeSpec {
    /// `dialect.name`
    pub name: &'static str,
    /// Reads what follows the name.
    pub read: fn(&mut Reader<'_, '_>) -> Result<TypeHandle>,
}

/// Every declared type.
#[linkme::distributed_slice]
pub static TYPES: [TypeSpec];

/// Declares a pliron type whose text is given by its [`TypeSyntax`].
#[macro_export]
macro_rules! ir_type {
    ($name:literal, $(#[$meta:meta])* pub struct $type:ident $($body:tt)*) => {
        #[::pliron::derive::pliron_type(name = $name, verifier = "succ")]
        $(#[$meta])*
        #[derive(Clone, Debug, PartialEq, Eq, Hash)]
        pub struct $type $($body)*

        const _: () = {
            use ::pliron::{context::Context, parsable, printable, r#type};
            use $crate::ir::TypeSyntax;

            #[::linkme::distributed_slice($crate::ir::TYPES)]
            static SPEC: $crate::ir::TypeSpec = $crate::ir::TypeSpec {
                name: $name,
                read: |reader| Ok($type::read(reader)?.handle(reader.ctx())),
            };

            impl printable::Printable for $type {
                fn fmt(
                    &self,
                    ctx: &Context,
                    _: &printable::State,
                    f: &mut std::fmt::Formatter<'_>,
                ) -> std::fmt::Result {
                    self.write(ctx, f)
                }
            }

            impl parsable::Parsable for $type {
                type Arg = ();
                type Parsed = r#type::TypedHandle<Self>;

                fn parse<'a>(
                    stream: &mut parsable::StateStream<'a>,
                    (): (),
                ) -> parsable::ParseResult<'a, Self::Parsed> {
                    $crate::text::Reader::parse(stream, |reader| {
                        Ok(r#type::Type::instantiate(Self::read(reader)?, reader.ctx()))
                    })
                }
            }
        };
    };
}

ir_type! {
    "builtin.scalar",
    /// `i32`, `f32`, `index` and the like.
    pub struct ScalarType(pub Element);
}

impl TypeSyntax for ScalarType {
    fn read(reader: &mut Reader<'_, '_>) -> Result<Self> {
        reader.element().map(Self)
    }

    fn write(&self, _: &Context, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}", self.0)
    }
}

impl Element {
    /// The type of one such scalar.
    pub fn handle(self, ctx: &Context) -> TypeHandle {
        ScalarType(self).handle(ctx)
    }
}

ir_type! {
    "builtin.tensor",
    /// `tensor<1x?x8xi8>`, with a [`Layout`] as its encoding once it has crossed to a kernel.
    pub struct TensorType {
        /// The size of each axis, or [`DYNAMIC`].
        pub shape: Vec<i64>,
        /// The type of the elements.
        pub element: Element,
        /// `None` for the canonical domain, which is dense and row-major.
        pub layout: Option<Layout>,
    }
}

impl TensorType {
    /// A tensor in the canonical domain.
    pub fn new(shape: Vec<i64>, element: Element) -> Self {
        Self { shape, element, layout: None }
    }

    /// The type of `values`.
    pub fn of(values: &Dense) -> Self {
        Self::new(values.shape().to_vec(), values.element())
    }

    /// The number of axes.
    pub fn rank(&self) -> usize {
        self.shape.len()
    }

    /// Whether every size is known.
    pub fn is_static(&self) -> bool {
        !self.shape.contains(&DYNAMIC)
    }

    /// The number of elements of a static tensor.
    pub fn count(&self) -> i64 {
        self.shape.iter().product()
    }

    /// The layout in memory.
    pub fn layout(&self) -> Layout {
        self.layout.clone().unwrap_or_else(|| Layout::dense(self.rank()))
    }

    /// The same values in another layout.
    pub fn with_layout(&self, layout: Layout) -> Self {
        let is_dense = layout.same_bytes(&Layout::dense(self.rank()), &self.shape);
        Self { layout: (!is_dense).then_some(layout), ..self.clone() }
    }

    /// The size in memory of a static tensor, border included.
    pub fn bytes(&self) -> i64 {
        self.layout().bordered(&self.shape).iter().product::<i64>() * self.element.bytes()
    }
}

impl TypeSyntax for TensorType {
    fn read(reader: &mut Reader<'_, '_>) -> Result<Self> {
        let ty = reader.tensor_type()?;
        let ctx = &*reader.ctx();
        Ok(ty.get(ctx).ok_or_else(|| format!("only TOSA has the type {}", ty.text(ctx)))?)
    }

    fn write(&self, _: &Context, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{self}")
    }
}

impl fmt::Display for TensorType {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "tensor<{}{}", ShapePrefix(&self.shape), self.element)?;
        self.layout.iter().try_for_each(|layout| write!(f, ", {layout}"))?;
        f.write_str(">")
    }
}

ir_type! {
    "builtin.signature",
    /// `(i32, i32) -> f32`
    pub struct FunctionType {
        /// The types of the arguments.
        pub inputs: Vec<TypeHandle>,
        /// The types of the results.
        pub results: Vec<TypeHandle>,
    }
}

impl TypeSyntax for FunctionType {
    fn read(reader: &mut Reader<'_, '_>) -> Result<Self> {
        let inputs = reader.list("(", ")", Reader::ty)?;
        reader.expect("->")?;
        Ok(Self { inputs, results: reader.result_types()? })
    }

    fn write(&self, ctx: &Context, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let list = |types: &[TypeHandle]| types.iter().map(|ty| ty.text(ctx)).join(", ");
        write!(f, "({}) -> ", list(&self.inputs))?;
        match self.results[..] {
            [only] if only.get::<Self>(ctx).is_none() => write!(f, "{}", only.text(ctx)),
            _ => write!(f, "({})", list(&self.results)),
        }
    }
}

ir_type! {
    "builtin.foreign",
    /// A type that no op here computes with, kept as its text.
    pub struct ForeignType(pub String);
}

impl TypeSyntax for ForeignType {
    fn read(reader: &mut Reader<'_, '_>) -> Result<Self> {
        reader.string().map(Self)
    }

    fn write(&self, _: &Context, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}
