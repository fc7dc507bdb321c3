//! The `arith` dialect: constants, and arithmetic on scalars.

use std::fmt;

use itertools::Itertools;

use crate::ir::prelude::*;
use crate::ir::{Draft, Syntax};
use crate::text::Reader;
use crate::{ensure, keywords, op};

op! {
    /// A scalar or a tensor that is known at compile time.
    ConstantOp = "arith.constant"() { value: Attr } -> Value;
    pure: true,
    syntax: Syntax::Format("attr-dict $value"),
    result_type: Some(|ctx, draft| type_of(draft.attrs.get("value")?, ctx));
    @verify(op, ctx) {
        ensure!(
            type_of(&op.value(ctx), ctx) == Some(op.result(ctx).ty(ctx)),
            "needs a number or dense elements of its result's type"
        );
        Ok(())
    }
}

fn type_of(value: &Attr, ctx: &Context) -> Option<TypeHandle> {
    match value {
        Attr::Number(_, element) => Some(element.handle(ctx)),
        Attr::Dense(dense) => Some(TensorType::of(dense).handle(ctx)),
        _ => None,
    }
}

fn constant(builder: &mut Builder<'_>, value: Attr) -> Value {
    let ty = type_of(&value, builder.ctx).expect("a number or dense elements");
    ConstantOp::build(builder, value, ty)
}

/// Inserts a constant tensor.
pub fn tensor(builder: &mut Builder<'_>, values: Dense) -> Value {
    constant(builder, Attr::Dense(values))
}

/// Inserts a constant scalar.
pub fn scalar(builder: &mut Builder<'_>, element: Element, value: impl Into<Scalar>) -> Value {
    constant(builder, Attr::Number(element.convert(value.into()), element))
}

/// What `value` holds, if it is a constant: a [`Dense`], a [`Scalar`] or an `i64`.
pub fn known<T: AttrValue>(ctx: &Context, value: Value) -> Option<T> {
    value.producer::<ConstantOp>(ctx)?.attr(ctx, "value")
}

/// `overflow<nsw>`: the promise that signed arithmetic does not wrap.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct NoSignedWrap;

impl AttrValue for NoSignedWrap {
    fn to_attr(&self) -> Option<Attr> {
        Some(Attr::Dialect("arith.overflow".into(), "nsw".into()))
    }

    fn from_attr(attr: Option<&Attr>) -> Option<Self> {
        (attr == Self.to_attr().as_ref()).then_some(Self)
    }

    fn expected() -> String {
        "#arith.overflow<nsw>".into()
    }

    fn read_bare(reader: &mut Reader<'_, '_>) -> Result<Attr> {
        ["<", "nsw", ">"].into_iter().try_for_each(|token| reader.expect(token))?;
        Ok(Self.to_attr().expect("always stored"))
    }

    fn write_bare(_: &Attr, _: &Context, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("<nsw>")
    }
}

/// The kind of scalar that an op computes with.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Domain {
    Integer,
    Float,
}

impl Domain {
    /// The one scalar type of all `values`.
    pub(crate) fn check(self, ctx: &Context, values: &[Value]) -> Verdict<Element> {
        let only = values.iter().map(|value| value.scalar(ctx)).all_equal_value().ok().flatten();
        let fits = |element: &Element| match element {
            Element::U8 | Element::U16 | Element::U32 => false,
            _ => element.is_float() == (self == Self::Float),
        };
        only.filter(fits).ok_or_else(|| {
            let kind = if self == Self::Float { "float" } else { "signless integer" };
            let types = values.iter().map(|value| value.ty(ctx).text(ctx)).format(", ");
            format!("expects scalars of one {kind} type, not {types}")
        })
    }
}

/// Declares ops whose operands and result share one scalar type.
macro_rules! uniform_ops {
    ($domain:ident, $operands:tt $attributes:tt $format:literal:
     $($(#[doc = $doc:literal])+ $type:ident = $name:literal,)+) => {$(
        $crate::op! {
            $(#[doc = $doc])+
            $type = $name $operands $attributes -> Value;
            pure: true,
            syntax: $crate::ir::Syntax::Format($format);
            @verify(op, ctx) {
                let values = [op.operands(ctx), op.results(ctx)].concat();
                $crate::arith::Domain::$domain.check(ctx, &values).map(drop)
            }
        }
    )+};
}
pub(crate) use uniform_ops;

uniform_ops! {
    Integer, (lhs, rhs) { overflowFlags: Option<NoSignedWrap> }
    "$lhs, $rhs {overflow$overflowFlags} attr-dict : type(results)":
    /// Integer addition, which wraps.
    AddIOp = "arith.addi",
    /// Integer subtraction, which wraps.
    SubIOp = "arith.subi",
    /// Integer multiplication, which wraps.
    MulIOp = "arith.muli",
    /// Shift to the left.
    ShLIOp = "arith.shli",
}

uniform_ops! {
    Integer, (lhs, rhs) {} "$lhs, $rhs attr-dict : type(results)":
    /// Signed division, rounded toward zero.
    DivSIOp = "arith.divsi",
    /// The remainder of `arith.divsi`.
    RemSIOp = "arith.remsi",
    /// The lesser of two signed integers.
    MinSIOp = "arith.minsi",
    /// The greater of two signed integers.
    MaxSIOp = "arith.maxsi",
    /// Bitwise and.
    AndIOp = "arith.andi",
    /// Bitwise or.
    OrIOp = "arith.ori",
    /// Bitwise exclusive or.
    XOrIOp = "arith.xori",
    /// Shift to the right that keeps the sign.
    ShRSIOp = "arith.shrsi",
}

uniform_ops! {
    Float, (lhs, rhs) {} "$lhs, $rhs attr-dict : type(results)":
    /// Float addition.
    AddFOp = "arith.addf",
    /// Float subtraction.
    SubFOp = "arith.subf",
    /// Float multiplication.
    MulFOp = "arith.mulf",
    /// Float division.
    DivFOp = "arith.divf",
    /// The remainder of a float division, with the sign of the dividend.
    RemFOp = "arith.remf",
}

keywords! {
    /// How `arith.cmpi` compares.
    pub enum IntPredicate numbered {
        Equal = "eq",
        NotEqual = "ne",
        Less = "slt",
        LessOrEqual = "sle",
        Greater = "sgt",
        GreaterOrEqual = "sge",
    }
}

keywords! {
    /// How `arith.cmpf` compares. Each is false when an operand is NaN.
    pub enum FloatPredicate numbered {
        Never = "false",
        Equal = "oeq",
        Greater = "ogt",
        GreaterOrEqual = "oge",
        Less = "olt",
        LessOrEqual = "ole",
    }
}

fn boolean(ctx: &Context, _: &Draft) -> Option<TypeHandle> {
    Some(Element::Bool.handle(ctx))
}

pub(crate) fn expect_boolean(ctx: &Context, value: Value, role: &str) -> Verdict {
    ensure!(value.scalar(ctx) == Some(Element::Bool), "needs its {role} to be an i1");
    Ok(())
}

macro_rules! comparisons {
    ($($(#[doc = $doc:literal])+ $type:ident = $name:literal, $predicate:ty, $domain:ident;)+) => {$(
        op! {
            $(#[doc = $doc])+
            $type = $name(lhs, rhs) { predicate: $predicate } -> Value;
            pure: true,
            syntax: Syntax::Format("$predicate, $lhs, $rhs attr-dict : type($lhs)"),
            result_type: Some(boolean);
            @verify(op, ctx) {
                Domain::$domain.check(ctx, &op.operands(ctx))?;
                expect_boolean(ctx, op.result(ctx), "result")
            }
        }
    )+};
}

comparisons! {
    /// Compares two signed integers.
    CmpIOp = "arith.cmpi", IntPredicate, Integer;
    /// Compares two floats.
    CmpFOp = "arith.cmpf", FloatPredicate, Float;
}

op! {
    /// One of two values, by a condition.
    SelectOp = "arith.select"(condition, if_true, if_false) {} -> Value;
    pure: true,
    syntax: Syntax::Format("$condition, $if_true, $if_false attr-dict : type(results)");
    @verify(op, ctx) { verify_choice(op.op(), ctx) }
}

pub(crate) fn verify_choice(op: OpPtr, ctx: &Context) -> Verdict {
    let (operands, ty) = (op.operands(ctx), op.result(ctx).ty(ctx));
    ensure!(
        operands[1..].iter().all(|value| value.ty(ctx) == ty),
        "needs both values of its result's type"
    );
    expect_boolean(ctx, operands[0], "condition")
}

macro_rules! casts {
    ($($(#[doc = $doc:literal])+ $type:ident = $name:literal, $from:ident -> $to:ident, $allowed:expr;)+) => {$(
        op! {
            $(#[doc = $doc])+
            $type = $name(input) {} -> Value;
            pure: true,
            syntax: Syntax::Format("$input attr-dict : type($input) to type(results)");
            @verify(op, ctx) {
                let from = Domain::$from.check(ctx, &op.operands(ctx))?;
                let to = Domain::$to.check(ctx, &op.results(ctx))?;
                let allowed: fn(Element, Element) -> bool = $allowed;
                ensure!(allowed(from, to), "cannot turn {from} into {to}");
                Ok(())
            }
        }
    )+};
}

fn widens(from: Element, to: Element) -> bool {
    let greatest = |element: Element| element.limits().map(|(_, greatest)| greatest);
    greatest(from) < greatest(to) && to != Element::Index
}

casts! {
    /// Widens an integer with its sign.
    ExtSIOp = "arith.extsi", Integer -> Integer, widens;
    /// Widens an integer with zeros.
    ExtUIOp = "arith.extui", Integer -> Integer, widens;
    /// Keeps the low bits of an integer.
    TruncIOp = "arith.trunci", Integer -> Integer, |from, to| widens(to, from);
    /// Rounds a signed integer to a float.
    SIToFPOp = "arith.sitofp", Integer -> Float, |from, _| from != Element::Index;
    /// Truncates a float, which must be in range, to a signed integer.
    FPToSIOp = "arith.fptosi", Float -> Integer, |_, to| to != Element::Index;
}
