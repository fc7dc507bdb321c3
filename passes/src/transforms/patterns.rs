//! The built-in patterns of `canonicalize`.

use deeploy_dialects::ir::prelude::*;
use deeploy_dialects::nn::{
    self, ConvOp, ElementwiseOp, Function, LoopNest, MatmulOp, Node, Range,
};
use deeploy_dialects::shape::{self, ShapeOp};
use deeploy_dialects::tensor::{self, DimOp, PadOp, ReshapeOp};
use deeploy_dialects::{arith, func};
use itertools::{Itertools, izip};

use super::canonicalize::{PATTERNS, Pattern};
use crate::interpreter::fold;

macro_rules! register {
    ($($rewrite:ident),+) => {$(
        const _: () = {
            #[linkme::distributed_slice(PATTERNS)]
            static PATTERN: Pattern = Pattern { name: stringify!($rewrite), rewrite: $rewrite };
        };
    )+};
}

register!(constant, dimension, identity, padded_conv, reshapes, transposes, zero_point);

/// A computation on constants, or one whose result is empty or always the same, is a constant.
fn constant(builder: &mut Builder<'_>, op: OpPtr) -> Option<Value> {
    let values = fold(builder.ctx, op).or_else(|| {
        let nest = LoopNest::of(builder.ctx, op)?;
        let value = match nest.node(nest.result) {
            Node::Constant(value) => *value,
            _ if nest.result_type.count() == 0 => Scalar::Int(0),
            _ => return None,
        };
        Some(Dense::splat(nest.result_type.shape, nest.result_type.element, value))
    })?;
    Some(arith::tensor(builder, values))
}

/// A static size is a constant, and a run-time size of an input is read by `ShapeOp`.
fn dimension(builder: &mut Builder<'_>, op: OpPtr) -> Option<Value> {
    let ctx = &*builder.ctx;
    let (axis, tensor, source) = match (op.get::<DimOp>(ctx), op.get::<ShapeOp>(ctx)) {
        (Some(dim), _) => (dim.index(ctx), dim.source(ctx).tensor(ctx), Some(dim.source(ctx))),
        (_, Some(extent)) => (extent.axis(ctx), extent.buffer(ctx)?, None),
        _ => return None,
    };
    if let Some(size) = shape::static_size(ctx, axis, &tensor) {
        return Some(arith::scalar(builder, Element::Index, size));
    }
    let inputs = op.parent(ctx)?.get::<func::FuncOp>(ctx)?.body(ctx).arguments(ctx);
    let buffer = inputs.iter().position(|&input| Some(input) == source)?;
    let ty = op.result(ctx).ty(ctx);
    Some(ShapeOp::build(builder, axis, buffer as i64, ty))
}

/// An op that gives each element of one operand in its own place is that operand.
fn identity(builder: &mut Builder<'_>, op: OpPtr) -> Option<Value> {
    let nest = LoopNest::of(builder.ctx, op)?;
    let Node::Read { operand, at, outside: None } = nest.node(nest.result) else { return None };
    let input = nest.operands[*operand];
    (input.tensor(builder.ctx) == nest.result_type && nest.is_result_index(at)).then_some(input)
}

fn reshapes(builder: &mut Builder<'_>, op: OpPtr) -> Option<Value> {
    let ctx = &*builder.ctx;
    let source = op.get::<ReshapeOp>(ctx)?.source(ctx);
    let shape = op.result(ctx).tensor(ctx).shape;
    let first = source.producer::<ReshapeOp>(ctx).map(|first| first.source(ctx));
    let source = first.or((source.tensor(ctx).shape == shape).then_some(source))?;
    tensor::reshape(builder, source, &shape).ok()
}

/// Two transposes are one, and one that moves only axes of size 1 is a reshape.
fn transposes(builder: &mut Builder<'_>, op: OpPtr) -> Option<Value> {
    let ctx = &*builder.ctx;
    let second = op.get::<nn::TransposeOp>(ctx)?;
    let (input, result) = (second.input(ctx), op.result(ctx).tensor(ctx));
    let (ty, permutation) = (input.tensor(ctx), second.permutation(ctx));
    if ty.element != result.element {
        return None;
    }
    if permutation.iter().filter(|&&axis| ty.shape[axis as usize] != 1).is_sorted() {
        return tensor::reshape(builder, input, &result.shape).ok();
    }
    let first = input.producer::<nn::TransposeOp>(ctx)?;
    let (source, earlier) = (first.input(ctx), first.permutation(ctx));
    let permutation = permutation.iter().map(|&axis| earlier[axis as usize]).collect();
    let ty = result.handle(ctx);
    Some(nn::TransposeOp::build(builder, source, permutation, ty))
}

/// A convolution takes over the padding of its input.
fn padded_conv(builder: &mut Builder<'_>, op: OpPtr) -> Option<Value> {
    let ctx = &*builder.ctx;
    let conv = op.get::<ConvOp>(ctx)?;
    let pad = conv.input(ctx).producer::<PadOp>(ctx)?;
    let ((channel, spatial), mut window) = (conv.axes(ctx), conv.window(ctx));
    let (low, high, padding) = (pad.static_low(ctx), pad.static_high(ctx), pad.padding(ctx)?);
    let value = padding.as_int();
    if [0, channel].iter().any(|&axis| low[axis] + high[axis] > 0)
        || padding.is_float() && padding.as_float() != 0.0
        || window.pads() && conv.pad_value(ctx).unwrap_or(0) != value
    {
        return None;
    }
    for (axis, before, after) in izip!(spatial, &mut window.low, &mut window.high) {
        (*before, *after) = (*before + low[axis], *after + high[axis]);
    }
    let (source, weight, ty) = (pad.source(ctx), conv.weight(ctx), op.result(ctx).ty(ctx));
    let (groups, channels_last) = (conv.groups(ctx), conv.channels_last(ctx));
    Some(ConvOp::build(
        builder,
        source,
        weight,
        window,
        groups,
        channels_last,
        (value != 0).then_some(value),
        ty,
    ))
}

/// `(x - zero) * w` summed is `x * w` summed, less a constant for each output channel.
/// The kernels then work on the stored 8-bit values.
fn zero_point(builder: &mut Builder<'_>, op: OpPtr) -> Option<Value> {
    let ctx = &*builder.ctx;
    let conv = op.get::<ConvOp>(ctx);
    if conv.is_none() && !op.is::<MatmulOp>(ctx) {
        return None;
    }
    let (centred, weight) = op.operands(ctx).into_iter().collect_tuple()?;
    let (input, zero) = as_offset(ctx, centred)?;
    let (weights, result) = (arith::known::<Dense>(ctx, weight)?, op.result(ctx).tensor(ctx));
    if weights.element().is_float() || result.element.bytes() < 4 || result.element.is_float() {
        return None;
    }
    let rank = result.rank();
    let (axes, sums_shape) = match conv {
        Some(conv) => {
            let mut shape = vec![1; rank];
            shape[conv.axes(ctx).0] = weights.shape()[0];
            ((1..rank as i64).collect(), Some(shape))
        }
        None => (vec![rank as i64 - 2], None),
    };
    let pad_value = conv.and_then(|conv| conv.pad_value(ctx)).unwrap_or(0).checked_add(zero)?;
    let mut draft = deeploy_dialects::ir::Draft::new(op.spec(ctx));
    (draft.operands, draft.attrs, draft.results) =
        (vec![input, weight], op.attrs(ctx), vec![op.result(ctx).ty(ctx)]);
    if conv.is_some() {
        draft.set("pad_value", pad_value);
    }
    let raw = builder.insert(draft).result(builder.ctx);
    let sums = nn::infer(builder, Element::I64, |builder, ty| {
        nn::ReduceOp::build(builder, weight, Function::Add, axes, ty)
    });
    let sums = fold(builder.ctx, sums.ok()?.defining_op()?)?;
    let shape = sums_shape.unwrap_or_else(|| sums.shape().to_vec());
    let corrections = Dense::new(
        shape,
        result.element,
        sums.ints().map(|sum| sum.wrapping_mul(zero).wrapping_neg()),
    );
    let (corrections, ty) = (arith::tensor(builder, corrections), result.handle(builder.ctx));
    Some(ElementwiseOp::build(builder, &[raw, corrections], Function::Add, ty))
}

/// `value` as `input - zero`, where `input` is an 8-bit tensor and nothing wraps.
fn as_offset(ctx: &Context, value: Value) -> Option<(Value, i64)> {
    let op = value.producer::<ElementwiseOp>(ctx).filter(|op| op.function(ctx) == Function::Sub)?;
    let (input, zero) = op.inputs(ctx).into_iter().collect_tuple()?;
    let Scalar::Int(zero) = arith::known::<Dense>(ctx, zero)?.as_splat()? else { return None };
    let (from, to) = (input.tensor(ctx), value.tensor(ctx));
    let range = Function::Sub.range(&[Range::of_element(from.element)?, Range::spanning([zero])]);
    (from.element.bytes() == 1 && from.shape == to.shape && range.fits(to.element))
        .then_some((input, zero))
}
