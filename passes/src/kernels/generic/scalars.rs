//! A formula's functions as `arith` and `math` ops.
//!
//! An integer is an `i32` where its range allows, and a guard against an undefined case, such as
//! a zero divisor, is emitted only where the range does not rule it out.

use deeploy_dialects::arith::{self, FloatPredicate, IntPredicate, NoSignedWrap};
use deeploy_dialects::ir::prelude::*;
use deeploy_dialects::ir::{Draft, find_op};
use deeploy_dialects::nn::{Function, Range};
use itertools::Itertools;

/// A scalar value, and its range if it is an integer.
#[derive(Clone, Copy)]
pub(super) struct Number {
    value: Value,
    ty: Element,
    range: Option<Range>,
}

const TRUTH: Option<Range> = Some(Range { min: 0, max: 1 });

impl Number {
    pub fn new(builder: &Builder<'_>, value: Value, range: Option<Range>) -> Self {
        Self { value, ty: value.scalar(builder.ctx).expect("a scalar"), range }
    }

    pub fn constant(builder: &mut Builder<'_>, value: Scalar) -> Self {
        let range = (!value.is_float()).then(|| Range::spanning([value.as_int()]));
        let value = arith::scalar(builder, Self::width_of(range), value);
        Self::new(builder, value, range)
    }

    /// The type that holds numbers in `range`.
    pub fn width_of(range: Option<Range>) -> Element {
        range.map_or(Element::F32, |range| {
            if range.fits(Element::I32) { Element::I32 } else { Element::I64 }
        })
    }

    fn known(self) -> Option<i64> {
        self.range.filter(|range| range.min == range.max).map(|range| range.min)
    }

    /// The value in another type of its kind; an `i1` says whether it is not zero.
    pub fn as_type(self, builder: &mut Builder<'_>, ty: Element) -> Value {
        let cast = match (self.ty, ty, self.known()) {
            _ if self.ty == ty => return self.value,
            (.., Some(known)) => return arith::scalar(builder, ty, known),
            (_, Element::Bool, _) => {
                let zero = arith::scalar(builder, self.ty, 0);
                return arith::CmpIOp::build(
                    builder,
                    self.value,
                    zero,
                    IntPredicate::NotEqual,
                    ty.handle(builder.ctx),
                );
            }
            (Element::Bool, ..) => arith::ExtUIOp::build,
            _ if self.ty.bytes() < ty.bytes() => arith::ExtSIOp::build,
            _ => arith::TruncIOp::build,
        };
        cast(builder, self.value, ty.handle(builder.ctx))
    }
}

/// A function of integers, with the range that theirs give it.
pub(super) fn compose(
    builder: &mut Builder<'_>,
    function: Function,
    operands: &[Number],
) -> Number {
    let ranges = operands.iter().map(|operand| operand.range.expect("an integer")).collect_vec();
    let range = function.range(&ranges);
    match (function, operands) {
        _ if range.min == range.max => Number::constant(builder, range.min.into()),
        (Function::Min, &[a, _]) if ranges[0].max <= ranges[1].min => a,
        (Function::Min, &[_, b]) if ranges[1].max <= ranges[0].min => b,
        _ => apply(builder, function, operands, Some(range)),
    }
}

fn compose_with(builder: &mut Builder<'_>, function: Function, left: Number, right: i64) -> Number {
    let right = Number::constant(builder, right.into());
    compose(builder, function, &[left, right])
}

/// A function whose result is known to lie in `range`.
pub(super) fn apply(
    builder: &mut Builder<'_>,
    function: Function,
    operands: &[Number],
    range: Option<Range>,
) -> Number {
    let value = match (function, operands) {
        (Function::Select, &[condition, a, b]) => {
            let (condition, ty) =
                (condition.as_type(builder, Element::Bool), Number::width_of(range));
            let (a, b) = (a.as_type(builder, ty), b.as_type(builder, ty));
            select(builder, condition, a, b)
        }
        _ if operands[0].range.is_none() => {
            on_floats(builder, function, &operands.iter().map(|it| it.value).collect_vec())
        }
        (Function::Abs, &[a]) => {
            let zero = Number::constant(builder, Scalar::Int(0));
            let negated = compose(builder, Function::Sub, &[zero, a]);
            compose(builder, Function::Max, &[a, negated]).value
        }
        (Function::Div | Function::FloorDiv | Function::Rem, &[a, b]) => {
            divide(builder, function, a, b).value
        }
        _ => on_integers(builder, function, operands[0], operands[1], range.expect("an integer")),
    };
    Number::new(builder, value, range)
}

fn select(builder: &mut Builder<'_>, condition: Value, a: Value, b: Value) -> Value {
    arith::SelectOp::build(builder, condition, a, b, a.ty(builder.ctx))
}

fn uniform(builder: &mut Builder<'_>, mut draft: Draft, operands: &[Value]) -> Value {
    (draft.operands, draft.results) = (operands.to_vec(), builder.types(&operands[..1]));
    builder.insert(draft).result(builder.ctx)
}

fn on_integers(
    builder: &mut Builder<'_>,
    function: Function,
    a: Number,
    mut b: Number,
    range: Range,
) -> Value {
    let mut ranges = [a.range, b.range, Some(range)].into_iter().flatten().collect_vec();
    if matches!(function, Function::Shl | Function::Shr) && !ranges[1].is_within(0, 31) {
        ranges.push(Range::ANY);
        if !ranges[1].is_within(0, 63) {
            b = compose_with(builder, Function::Max, b, 0);
            b = compose_with(builder, Function::Min, b, 63);
        }
    }
    if (function, a.ty, b.ty) == (Function::Min, Element::Bool, Element::Bool) {
        return uniform(builder, arith::AndIOp::draft(), &[a.value, b.value]);
    }
    let ty = Number::width_of(ranges.into_iter().reduce(Range::union));
    let (a, b, boolean) =
        (a.as_type(builder, ty), b.as_type(builder, ty), Element::Bool.handle(builder.ctx));
    let mut draft = match function {
        Function::Equal => {
            return arith::CmpIOp::build(builder, a, b, IntPredicate::Equal, boolean);
        }
        Function::Less => return arith::CmpIOp::build(builder, a, b, IntPredicate::Less, boolean),
        Function::LessOrEqual => {
            return arith::CmpIOp::build(builder, a, b, IntPredicate::LessOrEqual, boolean);
        }
        Function::Add => arith::AddIOp::draft(),
        Function::Sub => arith::SubIOp::draft(),
        Function::Mul => arith::MulIOp::draft(),
        Function::Div => arith::DivSIOp::draft(),
        Function::Rem => arith::RemSIOp::draft(),
        Function::Min => arith::MinSIOp::draft(),
        Function::Max => arith::MaxSIOp::draft(),
        Function::And => arith::AndIOp::draft(),
        Function::Or => arith::OrIOp::draft(),
        Function::Xor => arith::XOrIOp::draft(),
        Function::Shl => arith::ShLIOp::draft(),
        Function::Shr => arith::ShRSIOp::draft(),
        _ => unreachable!("{function} is composed of others, or takes floats"),
    };
    if draft.spec.attribute("overflowFlags").is_some() && range != Range::ANY {
        draft.set("overflowFlags", NoSignedWrap);
    }
    uniform(builder, draft, &[a, b])
}

fn divide(builder: &mut Builder<'_>, function: Function, a: Number, b: Number) -> Number {
    use Function::{Div, Equal, FloorDiv, Less, Min, Mul, Or, Rem, Select, Shr, Sub, Xor};
    let (dividends, divisors) = a.range.zip(b.range).expect("integers");
    if let (FloorDiv, Some(power @ 1..)) = (function, b.known())
        && power.count_ones() == 1
    {
        return compose_with(builder, Shr, a, power.trailing_zeros().into());
    }
    // Division by 0 traps, and so does the least integer over -1. Both divide by 1 instead, and
    // then multiply by the divisor.
    let mut is_special = compose_with(builder, Equal, b, 0);
    if dividends.min == i64::MIN {
        let is_minus_one = compose_with(builder, Equal, b, -1);
        is_special = compose(builder, Or, &[is_special, is_minus_one]);
    }
    let [one, mut divisor] = [Number::constant(builder, Scalar::Int(1)), b];
    if is_special.known() != Some(0) {
        divisor = compose(builder, Select, &[is_special, one, b]);
    }
    // The quotient's range sets the width for the remainder too: it is the one that can overflow.
    let divided = |builder: &mut Builder<'_>, function: Function| {
        let value = on_integers(builder, function, a, divisor, Div.range(&[dividends, divisors]));
        Number::new(builder, value, Some(function.range(&[dividends, divisors])))
    };
    if function == Rem {
        return divided(builder, Rem);
    }
    let mut quotient = divided(builder, Div);
    if function == FloorDiv && dividends.union(divisors).min < 0 {
        let (remainder, signs) = (divided(builder, Rem), compose(builder, Xor, &[a, b]));
        let (is_exact, signs_differ) =
            (compose_with(builder, Equal, remainder, 0), compose_with(builder, Less, signs, 0));
        let is_inexact = compose_with(builder, Equal, is_exact, 0);
        let is_too_high = compose(builder, Min, &[is_inexact, signs_differ]);
        quotient = compose(builder, Sub, &[quotient, is_too_high]);
    }
    if is_special.known() != Some(0) {
        let factor = compose(builder, Select, &[is_special, b, one]);
        let factor = Number {
            range: Some(Range { min: -i64::from(dividends.min == i64::MIN), max: 1 }),
            ..factor
        };
        quotient = compose(builder, Mul, &[quotient, factor]);
    }
    quotient
}

fn compare(builder: &mut Builder<'_>, predicate: FloatPredicate, a: Value, b: Value) -> Value {
    arith::CmpFOp::build(builder, a, b, predicate, Element::Bool.handle(builder.ctx))
}

fn on_floats(builder: &mut Builder<'_>, function: Function, operands: &[Value]) -> Value {
    let (a, b) = (operands[0], operands[operands.len() - 1]);
    let math = |name: &str| Draft::new(find_op(&format!("math.{name}")).expect("declared"));
    let draft = match function {
        Function::Equal => return compare(builder, FloatPredicate::Equal, a, b),
        Function::Less => return compare(builder, FloatPredicate::Less, a, b),
        Function::LessOrEqual => return compare(builder, FloatPredicate::LessOrEqual, a, b),
        Function::Min | Function::Max => {
            let beyond = if function == Function::Min {
                FloatPredicate::Less
            } else {
                FloatPredicate::Greater
            };
            let is_beyond = compare(builder, beyond, b, a);
            let extreme = select(builder, is_beyond, b, a);
            if arith::known::<Scalar>(builder.ctx, b)
                .is_some_and(|bound| !bound.as_float().is_nan())
            {
                return extreme;
            }
            let is_number = compare(builder, FloatPredicate::Equal, b, b);
            return select(builder, is_number, extreme, b);
        }
        Function::FloorDiv => {
            let quotient = on_floats(builder, Function::Div, operands);
            return on_floats(builder, Function::Floor, &[quotient]);
        }
        Function::Add => arith::AddFOp::draft(),
        Function::Sub => arith::SubFOp::draft(),
        Function::Mul => arith::MulFOp::draft(),
        Function::Div => arith::DivFOp::draft(),
        Function::Rem => arith::RemFOp::draft(),
        Function::Abs => math("absf"),
        Function::Pow => math("powf"),
        _ => math(function.word()),
    };
    uniform(builder, draft, operands)
}

/// The ops of [`Element::convert`].
pub(super) fn convert(builder: &mut Builder<'_>, element: Element, number: Number) -> Number {
    let range = Range::of_element(element);
    let value = match (number.range, range) {
        (None, _) if element == Element::Bool => {
            let zero = arith::scalar(builder, Element::F32, 0.0);
            let is_zero = compare(builder, FloatPredicate::Equal, number.value, zero);
            compose_with(builder, Function::Equal, Number::new(builder, is_zero, TRUTH), 0).value
        }
        (None, Some(range)) => saturate(builder, number.value, range),
        (_, None) => {
            let integer = number.as_type(builder, Number::width_of(number.range));
            arith::SIToFPOp::build(builder, integer, element.handle(builder.ctx))
        }
        (_, Some(range)) if range.min == 0 && element != Element::Bool => {
            compose_with(builder, Function::And, number, range.max).value
        }
        _ => number.as_type(builder, element),
    };
    Number::new(builder, value, range)
}

/// Truncates a float, which is first made a number that the integer type holds.
fn saturate(builder: &mut Builder<'_>, float: Value, range: Range) -> Value {
    let (ty, rounded) = (Number::width_of(Some(range)), range.max as f32);
    let is_exact = rounded as i128 == range.max.into();
    let bounds = [0.0, range.min as f32, if is_exact { rounded } else { rounded.next_down() }];
    let [zero, low, high] = bounds.map(|bound| arith::scalar(builder, Element::F32, bound));
    let is_number = compare(builder, FloatPredicate::Equal, float, float);
    let number = select(builder, is_number, float, zero);
    let raised = on_floats(builder, Function::Max, &[number, low]);
    let clamped = on_floats(builder, Function::Min, &[raised, high]);
    let truncated = arith::FPToSIOp::build(builder, clamped, ty.handle(builder.ctx));
    if is_exact {
        return truncated;
    }
    let (is_above, greatest) = (
        compare(builder, FloatPredicate::Greater, float, high),
        arith::scalar(builder, ty, range.max),
    );
    select(builder, is_above, greatest, truncated)
}
