//! The rules for ops whose result depends, at each place, only on the operands there.

use Function::{
    Abs, Add, And, Ceil, Cos, Div, Equal, Erf, Exp, Floor, LessOrEqual, Log, Max, Min, Mul, Or,
    Pow, RoundEven, Shl, Sin, Sqrt, Sub, Tanh, Xor,
};
use deeploy_dialects::ir::prelude::*;
use deeploy_dialects::nn::{self, Function, Rounding};
use deeploy_dialects::tosa::*;
use deeploy_dialects::{ensure, tensor};

use super::Rule;
use super::source::Source;
use crate::graph::{Codomain, Graph};

pub const RULES: &[Rule] = &[
    (AbsOp::NAME, |graph, op| apply(graph, op, Abs)),
    (AddOp::NAME, |graph, op| apply(graph, op, Add)),
    (BitwiseAndOp::NAME, |graph, op| apply(graph, op, And)),
    (BitwiseOrOp::NAME, |graph, op| apply(graph, op, Or)),
    (BitwiseXorOp::NAME, |graph, op| apply(graph, op, Xor)),
    (CeilOp::NAME, |graph, op| apply(graph, op, Ceil)),
    (CosOp::NAME, |graph, op| apply(graph, op, Cos)),
    (EqualOp::NAME, |graph, op| apply(graph, op, Equal)),
    (ErfOp::NAME, |graph, op| apply(graph, op, Erf)),
    (ExpOp::NAME, |graph, op| apply(graph, op, Exp)),
    (FloorOp::NAME, |graph, op| apply(graph, op, Floor)),
    (IntDivOp::NAME, |graph, op| apply(graph, op, Div)),
    (LogOp::NAME, |graph, op| apply(graph, op, Log)),
    (LogicalAndOp::NAME, |graph, op| apply(graph, op, And)),
    (LogicalLeftShiftOp::NAME, |graph, op| apply(graph, op, Shl)),
    (LogicalOrOp::NAME, |graph, op| apply(graph, op, Or)),
    (LogicalXorOp::NAME, |graph, op| apply(graph, op, Xor)),
    (PowOp::NAME, |graph, op| apply(graph, op, Pow)),
    (SelectOp::NAME, |graph, op| apply(graph, op, Function::Select)),
    (SinOp::NAME, |graph, op| apply(graph, op, Sin)),
    (SubOp::NAME, |graph, op| apply(graph, op, Sub)),
    (TanhOp::NAME, |graph, op| apply(graph, op, Tanh)),
    (BitwiseNotOp::NAME, |graph, op| op.formula(graph, |[x]| x.zip(Xor, -1))),
    (ClzOp::NAME, |graph, op| op.formula(graph, |[x]| x.leading_zeros())),
    (GreaterOp::NAME, |graph, op| op.formula(graph, |[x, y]| y.less(x))),
    (GreaterEqualOp::NAME, |graph, op| op.formula(graph, |[x, y]| y.zip(LessOrEqual, x))),
    (LogicalNotOp::NAME, |graph, op| op.formula(graph, |[x]| x.equals(0))),
    (ReciprocalOp::NAME, |graph, op| op.formula(graph, |[x]| 1.0 / x)),
    (RsqrtOp::NAME, |graph, op| op.formula(graph, |[x]| 1.0 / x.map(Sqrt))),
    (SigmoidOp::NAME, |graph, op| op.formula(graph, |[x]| x.sigmoid())),
    (ArithmeticRightShiftOp::NAME, |graph, op| {
        op.formula(graph, |[x, y]| if op.attr("round") { x.shr_half_up(y) } else { x >> y })
    }),
    (LogicalRightShiftOp::NAME, |graph, op| {
        let mask = u64::MAX >> (64 - 8 * op.element.bytes());
        ensure!(op.element.bytes() <= 4, "it shifts integers of more than 32 bits");
        op.formula(graph, |[x, y]| (x & mask as i64) >> y)
    }),
    (MaximumOp::NAME, |graph, op| extreme(graph, op, Max)),
    (MinimumOp::NAME, |graph, op| extreme(graph, op, Min)),
    (CastOp::NAME, cast),
    (ClampOp::NAME, |graph, op| before_reshape(graph, op, clamp)),
    (MulOp::NAME, multiply),
    (NegateOp::NAME, negate),
    (RescaleOp::NAME, |graph, op| before_reshape(graph, op, rescale)),
    (TableOp::NAME, table),
];

/// How many of an op's first operands broadcast to its result. The others are parameters.
pub fn broadcast_operands(name: &str) -> usize {
    match name {
        NegateOp::NAME | RescaleOp::NAME | TableOp::NAME => 1,
        MulOp::NAME => 2,
        _ => usize::MAX,
    }
}

fn apply(graph: &mut Graph<'_>, op: &Source, function: Function) -> Result<Value> {
    graph.apply(function, &op.operands, op.element)
}

fn extreme(graph: &mut Graph<'_>, op: &Source, function: Function) -> Result<Value> {
    if !op.ignores_nans(graph) {
        return apply(graph, op, function);
    }
    op.formula(graph, |[x, y]| x.equals(x).select(y.equals(y).select(x.zip(function, y), x), y))
}

fn cast(graph: &mut Graph<'_>, op: &Source) -> Result<Value> {
    let rounds = graph.element(op.input()).is_float()
        && ![Element::F32, Element::Bool].contains(&op.element);
    op.formula(graph, |[x]| if rounds { x.map(RoundEven) } else { x })
}

fn multiply(graph: &mut Graph<'_>, op: &Source) -> Result<Value> {
    let shift = op.scalar(graph, 2)?.as_int();
    ensure!(
        shift == 0 || (0..64).contains(&shift) && op.element == Element::I32,
        "it cannot shift by {shift}"
    );
    if shift == 0 {
        return graph.apply(Mul, &op.operands[..2], op.element);
    }
    op.formula(graph, |[x, y]| {
        x.rescaled(y, shift, Rounding::HalfUp, Codomain::whole(op.element, 0))
    })
}

fn negate(graph: &mut Graph<'_>, op: &Source) -> Result<Value> {
    let zero_points = op.zero_point(graph, 1)? + op.zero_point(graph, 2)?;
    op.formula(graph, |[x]| match op.element.limits() {
        Some((min, max)) => (zero_points - x).clamp(min, max),
        None => -x,
    })
}

fn table(graph: &mut Graph<'_>, op: &Source) -> Result<Value> {
    let table = op.operands[1];
    match (graph.element(op.input()), graph.ty(table).count()) {
        (Element::I8, 256) => op.formula(graph, |[x]| (x + 128).index_into(table)),
        (Element::I16, 513) => op.formula(graph, |[x]| x.interpolated(table)),
        _ => Err("it needs 256 entries for i8, or 513 for i16".into()),
    }
}

/// Applies `rule` in front of a reshape that keeps the channels, and so next to the layer.
fn before_reshape(
    graph: &mut Graph<'_>,
    op: &Source,
    rule: fn(&mut Graph<'_>, &Source) -> Result<Value>,
) -> Result<Value> {
    let (ctx, shape) = (&*graph.builder.ctx, graph.shape(op.input()));
    let earlier = op.input().producer::<tensor::ReshapeOp>(ctx).map(|it| it.source(ctx));
    let Some(earlier) =
        earlier.filter(|&it| op.owns_input && graph.shape(it).last() == shape.last())
    else {
        return rule(graph, op);
    };
    let mut moved = op.clone();
    (moved.operands[0], moved.owns_input) = (earlier, earlier.users(ctx).len() == 1);
    let result = rule(graph, &moved)?;
    graph.reshape(result, &shape)
}

fn clamp(graph: &mut Graph<'_>, op: &Source) -> Result<Value> {
    let bound = |name| {
        let given = Scalar::from_attr(Some(&op.attr(name)))
            .filter(|it| it.is_float() == op.element.is_float());
        given.map(|it| op.element.convert(it)).ok_or("it needs bounds of its element type")
    };
    let (low, high, ctx) = (bound("min_val")?, bound("max_val")?, &*graph.builder.ctx);
    let Some((least, greatest)) = op.element.limits() else {
        let (low, high, ignores_nans) = (low.as_float(), high.as_float(), op.ignores_nans(graph));
        ensure!(low <= high, "its bounds are out of order");
        return op.formula(graph, |[x]| {
            let x = if ignores_nans { x.equals(x).select(x, low) } else { x };
            let x = if low > f32::NEG_INFINITY { x.max(low) } else { x };
            if high < f32::INFINITY { x.min(high) } else { x }
        });
    };
    let (low, high) = (low.as_int(), high.as_int());
    ensure!(low <= high, "its bounds are out of order");
    if let Some(rescale) = op.input().producer::<nn::RescaleOp>(ctx).filter(|_| op.owns_input) {
        rescale.set_attr(ctx, "min", rescale.min(ctx).clamp(low, high));
        rescale.set_attr(ctx, "max", rescale.max(ctx).clamp(low, high));
        return Ok(op.input());
    }
    op.formula(graph, |[x]| {
        let x = if low > least { x.max(low) } else { x };
        if high < greatest { x.min(high) } else { x }
    })
}

/// TOSA's integers have no sign; the op says how it reads them.
fn with_sign(element: Element, is_unsigned: bool) -> Result<Element> {
    Ok(match (element.bytes(), is_unsigned) {
        (1, false) => Element::I8,
        (1, true) => Element::U8,
        (2, false) => Element::I16,
        (2, true) => Element::U16,
        (_, false) => element,
        (_, true) => return Err("only 8 or 16 bits may be unsigned".into()),
    })
}

fn rescale(graph: &mut Graph<'_>, op: &Source) -> Result<Value> {
    let from = with_sign(graph.element(op.input()), op.attr("input_unsigned"))?;
    let to = with_sign(op.element, op.attr("output_unsigned"))?;
    let input_zero = from.convert(op.zero_point(graph, 3)?.into()).as_int();
    let codomain = Codomain::whole(to, to.convert(op.zero_point(graph, 4)?.into()).as_int());
    let rounding = match (op.attr("rounding_mode"), op.attr("scale32")) {
        (RoundingMode::Double, true) => Rounding::Double,
        (RoundingMode::Double, false) => return Err("only a 32-bit multiplier rounds twice".into()),
        _ => Rounding::HalfUp,
    };
    let channels = graph.shape(op.input()).last().copied().filter(|_| op.attr("per_channel"));
    let mut parameter = |position: usize| {
        let (list, count) = (op.operands[position], graph.ty(op.operands[position]).count());
        ensure!(count == 1 || Some(count) == channels, "it has {count} multipliers or shifts");
        if count == 1 { graph.reshape(list, &[]) } else { Ok(list) }
    };
    let (multiplier, shift) = (parameter(1)?, parameter(2)?);
    op.formula(graph, |[x]| {
        let centred = x.cast(from).then(|graph, x| graph.centred(x, input_zero));
        centred.rescaled(multiplier, shift, rounding, codomain)
    })
}
