//! `arith` and `math` to `emitc`, with nothing that C leaves undefined.

use deeploy_dialects::arith::{self, FloatPredicate, NoSignedWrap};
use deeploy_dialects::emitc::{self, Predicate};
use deeploy_dialects::ir::prelude::*;

use super::{call, cast, number, opaque};

type Binary = fn(&mut Builder<'_>, Value, Value, TypeHandle) -> Value;

/// Whether the op becomes a call into `math.h`.
pub(super) fn calls_libm(ctx: &Context, op: OpPtr) -> bool {
    op.spec(ctx).dialect() == "math" || op.is::<arith::RemFOp>(ctx)
}

/// The op's result, given its converted operands; `None` if this is no such op.
pub(super) fn convert(builder: &mut Builder<'_>, op: OpPtr, operands: &[Value]) -> Option<Value> {
    let ctx = &*builder.ctx;
    let (name, ty) = (op.name(ctx), op.results(ctx).first()?.ty(ctx));
    if op.is::<arith::SelectOp>(ctx) {
        let ty = operands[1].ty(ctx);
        return Some(emitc::ConditionalOp::build(
            builder,
            operands[0],
            operands[1],
            operands[2],
            ty,
        ));
    }
    let element = op.result(ctx).scalar(ctx)?;
    if calls_libm(ctx, op) {
        let callee = match name.split_once('.')?.1 {
            "absf" => "fabsf".into(),
            "powf" => "powf".into(),
            "remf" => "fmodf".into(),
            "roundeven" => "nearbyintf".into(),
            other => format!("{other}f"),
        };
        let call = call(builder, &callee, operands, Some(ty));
        call.set_attr(builder.ctx, emitc::PURE, true);
        return Some(call.result(builder.ctx));
    }
    match *operands {
        [] => op
            .get::<arith::ConstantOp>(ctx)?
            .attr::<Scalar>(ctx, "value")
            .map(|value| number(builder, element, value)),
        [input] => {
            let from = input.scalar(ctx)?;
            let input = match name {
                arith::ExtUIOp::NAME if from != Element::Bool => {
                    as_unsigned(builder, input, from.bytes())
                }
                arith::ExtUIOp::NAME => input,
                // C's `_Bool` has no sign, and takes every bit into account.
                _ if [from, element].contains(&Element::Bool) => return None,
                arith::ExtSIOp::NAME
                | arith::TruncIOp::NAME
                | arith::SIToFPOp::NAME
                | arith::FPToSIOp::NAME => input,
                _ => return None,
            };
            Some(cast(builder, input, ty))
        }
        [a, b] => binary(builder, op, a, b, element),
        _ => None,
    }
}

fn as_unsigned(builder: &mut Builder<'_>, value: Value, bytes: i64) -> Value {
    cast(builder, value, opaque(builder.ctx, &format!("uint{}_t", 8 * bytes)))
}

fn compare(builder: &mut Builder<'_>, predicate: Predicate, a: Value, b: Value) -> Value {
    emitc::CmpOp::build(builder, a, b, predicate, Element::Bool.handle(builder.ctx))
}

fn binary(
    builder: &mut Builder<'_>,
    op: OpPtr,
    a: Value,
    b: Value,
    element: Element,
) -> Option<Value> {
    let ctx = &*builder.ctx;
    let (name, ty) = (op.name(ctx), element.handle(ctx));
    let build: Binary = match name {
        arith::AddIOp::NAME | arith::AddFOp::NAME => emitc::AddOp::build,
        arith::SubIOp::NAME | arith::SubFOp::NAME => emitc::SubOp::build,
        arith::MulIOp::NAME | arith::MulFOp::NAME => emitc::MulOp::build,
        arith::DivSIOp::NAME | arith::DivFOp::NAME => emitc::DivOp::build,
        arith::RemSIOp::NAME => emitc::RemOp::build,
        arith::AndIOp::NAME => emitc::BitwiseAndOp::build,
        arith::OrIOp::NAME => emitc::BitwiseOrOp::build,
        arith::XOrIOp::NAME => emitc::BitwiseXorOp::build,
        arith::ShLIOp::NAME => emitc::BitwiseLeftShiftOp::build,
        arith::ShRSIOp::NAME => emitc::BitwiseRightShiftOp::build,
        arith::MinSIOp::NAME | arith::MaxSIOp::NAME => {
            let is_first = compare(
                builder,
                if name == arith::MinSIOp::NAME { Predicate::Less } else { Predicate::Greater },
                a,
                b,
            );
            return Some(emitc::ConditionalOp::build(builder, is_first, a, b, ty));
        }
        arith::CmpIOp::NAME => {
            let predicate =
                Predicate::ALL[arith::CmpIOp::from_operation(op).predicate(ctx) as usize];
            return Some(compare(builder, predicate, a, b));
        }
        _ => {
            let predicate = match op.get::<arith::CmpFOp>(ctx)?.predicate(ctx) {
                FloatPredicate::Never => return Some(number(builder, Element::Bool, 0)),
                FloatPredicate::Equal => Predicate::Equal,
                FloatPredicate::Greater => Predicate::Greater,
                FloatPredicate::GreaterOrEqual => Predicate::GreaterOrEqual,
                FloatPredicate::Less => Predicate::Less,
                FloatPredicate::LessOrEqual => Predicate::LessOrEqual,
            };
            return Some(compare(builder, predicate, a, b));
        }
    };
    // C lets only unsigned integers wrap, and only they may be shifted left when negative.
    let may_wrap = op.spec(ctx).attribute("overflowFlags").is_some()
        && op.attr::<NoSignedWrap>(ctx, "overflowFlags").is_none();
    if !may_wrap && name != arith::ShLIOp::NAME {
        return Some(build(builder, a, b, ty));
    }
    let [a, b] = [a, b].map(|value| as_unsigned(builder, value, element.bytes().max(4)));
    let unsigned = build(builder, a, b, a.ty(builder.ctx));
    Some(cast(builder, unsigned, ty))
}
