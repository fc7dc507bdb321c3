//! Reads what a layer does after its sums: biases, a requantisation, and clamps.

use deeploy_dialects::ensure;
use deeploy_dialects::ir::prelude::*;
use deeploy_dialects::nn::{ElementwiseOp, Function, Range, RescaleOp, Rounding};
use itertools::{Itertools, izip};

use super::geometry::{Geometry, Weights};
use crate::kernels::Layer;

/// One output channel, before the clamp: with `x = sum + bias`,
/// `(x * multiplier + offset + (if x < 0 { -outward } else { outward })) >> shift`.
#[derive(Clone, Copy, Debug)]
pub(super) struct Line {
    /// The range of the sum.
    pub sums: Range,
    pub bias: i64,
    pub multiplier: i128,
    /// Holds the rounding's half and the zero point too.
    pub offset: i128,
    pub outward: i128,
    pub shift: i64,
}

impl Line {
    pub fn at(&self, sum: i64) -> i128 {
        let x = i128::from(sum + self.bias);
        (x * self.multiplier + self.offset + if x < 0 { -self.outward } else { self.outward })
            >> self.shift
    }

    /// The same function with the least shift that it can have.
    pub fn simplified(mut self, clamp: Range) -> Self {
        let clamped = |line: &Self, sum| line.at(sum).clamp(clamp.min.into(), clamp.max.into());
        let is_monotone = self.multiplier >= 0 || self.outward == 0;
        if is_monotone && clamped(&self, self.sums.min) == clamped(&self, self.sums.max) {
            return Self {
                bias: 0,
                multiplier: 0,
                offset: clamped(&self, self.sums.min),
                outward: 0,
                shift: 0,
                ..self
            };
        }
        // Where every negative `x` ends at the lower clamp either way, its sign need not be tested.
        let unsigned = Self { offset: self.offset + self.outward, outward: 0, ..self };
        if self.multiplier >= 0
            && (self.sums.min + self.bias >= 0 || unsigned.at(-1 - self.bias) <= clamp.min.into())
        {
            self = unsigned;
        }
        let twos = self.shift.min((self.multiplier | self.outward).trailing_zeros().into());
        let [multiplier, offset, outward] =
            [self.multiplier, self.offset, self.outward].map(|it| it >> twos);
        Self { multiplier, offset, outward, shift: self.shift - twos, ..self }
    }
}

/// All that follows a layer's sums.
pub(super) struct Epilogue {
    /// One for each output channel.
    pub lines: Vec<Line>,
    pub clamp: Range,
    /// Whether only the low byte of an output counts.
    pub is_bytes: bool,
}

impl Epilogue {
    pub fn of(layer: &Layer<'_>, geometry: &Geometry, weights: &Weights) -> Verdict<Self> {
        let (ctx, ops) = (layer.ctx, layer.ops());
        let channels = geometry.result.shape[geometry.channel];
        let per_channel = |value: Value| {
            let values = layer.constant(value).filter(|values| !values.element().is_float());
            let values =
                values.ok_or("needs an epilogue whose other operands are constant integers")?;
            let is_per_channel =
                values.as_splat().is_some() || values.shape()[geometry.channel] == values.count();
            ensure!(is_per_channel, "needs an epilogue whose constants vary only with the channel");
            let ints: Vec<_> = (0..channels).map(|channel| values.get(channel).as_int()).collect();
            ensure!(
                ints.iter().all(|value| value.unsigned_abs() < 1 << 48),
                "needs an epilogue with constants below 2^48"
            );
            Verdict::Ok(ints)
        };
        let plain = |channel| {
            let sums = weights.sum_range(channel, geometry.input.element);
            Line { sums, bias: 0, multiplier: 1, offset: 0, outward: 0, shift: 0 }
        };
        let mut epilogue = Self {
            lines: (0..channels).map(plain).collect(),
            clamp: Range::of_element(Element::I32).expect("integers"),
            is_bytes: geometry.result.element.bytes() == 1,
        };
        let mut is_sum = true;
        epilogue.check_held(ctx, ops[0], is_sum)?;
        for (&previous, &op) in ops.iter().tuple_windows() {
            let operands = op.operands(ctx);
            let position = operands.iter().position(|&operand| operand == previous.result(ctx));
            let function = op.get::<ElementwiseOp>(ctx).map(|op| op.function(ctx));
            match (function, op.get::<RescaleOp>(ctx), position) {
                (Some(Function::Add), _, Some(position)) if is_sum => {
                    izip!(&mut epilogue.lines, per_channel(operands[1 - position])?)
                        .for_each(|(line, bias)| line.bias += bias);
                }
                (Some(function @ (Function::Min | Function::Max)), _, Some(position)) => {
                    let bound = per_channel(operands[1 - position])?.into_iter().all_equal_value();
                    let bound =
                        Range::spanning([bound.map_err(|_| "needs one clamp for all channels")?]);
                    (epilogue.clamp, is_sum) = (function.range(&[epilogue.clamp, bound]), false);
                }
                (Some(Function::Identity), ..) => {}
                (_, Some(rescale), Some(0)) if is_sum => {
                    let parameters = [
                        per_channel(operands[1])?,
                        per_channel(operands[2])?,
                        per_channel(operands[3])?,
                    ];
                    epilogue.rescale(ctx, rescale, parameters)?;
                    is_sum = false;
                }
                _ => return Err("needs an epilogue of biases, then a rescale, then clamps".into()),
            }
            epilogue.check_held(ctx, op, is_sum)?;
        }
        ensure!(
            layer.body.yielded(ctx) == ops[ops.len() - 1].results(ctx),
            "needs the layer to yield its last op"
        );
        epilogue.lines.iter_mut().for_each(|line| *line = line.simplified(epilogue.clamp));
        Ok(epilogue)
    }

    /// Refuses an op whose result could wrap, in its own type or in a register.
    fn check_held(&self, ctx: &Context, op: OpPtr, is_sum: bool) -> Verdict {
        let ends = self
            .lines
            .iter()
            .flat_map(|line| [line.sums.min, line.sums.max].map(|sum| line.at(sum)));
        let range = match is_sum {
            true => Range::spanning(ends),
            false => Range::spanning(
                ends.map(|end| end.clamp(self.clamp.min.into(), self.clamp.max.into())),
            ),
        };
        let fits_register = range.fits(Element::I32) && self.clamp.fits(Element::I32);
        ensure!(
            fits_register && range.fits(op.result(ctx).tensor(ctx).element),
            "needs sums that cannot wrap"
        );
        Ok(())
    }

    fn rescale(
        &mut self,
        ctx: &Context,
        op: RescaleOp,
        [multipliers, offsets, shifts]: [Vec<i64>; 3],
    ) -> Verdict {
        let (rounding, zero_point) = (op.rounding(ctx), i128::from(op.zero_point(ctx)));
        self.clamp = Range { min: op.min(ctx), max: op.max(ctx) };
        let reach = (zero_point - i128::from(self.clamp.min))
            .abs()
            .max((zero_point - i128::from(self.clamp.max)).abs());
        for (line, multiplier, offset, shift) in
            izip!(&mut self.lines, multipliers, offsets, shifts)
        {
            ensure!(
                i32::try_from(multiplier).is_ok()
                    && (0..63).contains(&shift)
                    && zero_point.abs() < 1 << 31,
                "needs multipliers and a zero point of 32 bits, and shifts below 63"
            );
            if rounding == Rounding::HalfEven {
                // A tie is an odd multiple of half the multiplier's odd part. If the least of those
                // is clamped anyway, ties may as well go up.
                let twos = multiplier.trailing_zeros().min(63);
                let has_no_ties = i64::from(twos) >= shift
                    || i128::from(multiplier >> twos).abs() > 2 * reach + 2;
                ensure!(offset == 0 && has_no_ties, "cannot round ties to even");
            }
            let half = if rounding == Rounding::Floor { 0 } else { 1 << shift >> 1 };
            let outward = if rounding == Rounding::Double && shift > 31 { 1 << 30 } else { 0 };
            let offset = i128::from(offset) + half + (zero_point << shift);
            *line = Line { multiplier: multiplier.into(), offset, outward, shift, ..*line };
        }
        Ok(())
    }
}
