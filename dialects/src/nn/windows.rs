//! Ops that slide a window over a tensor.

use itertools::izip;
use pliron_derive::op_interface_impl;

use super::{Computation, Function, Id, NestBuilder, Range};
use crate::ir::MAX_ELEMENTS;
use crate::ir::prelude::*;
use crate::{ensure, op, record};

record! {
    /// How a window moves, with an entry for each axis that it moves along.
    pub struct Window {
        /// The distance between two windows.
        pub strides: Vec<i64>,
        /// The distance between two taps.
        pub dilations: Vec<i64>,
        /// The padding before the input.
        pub low: Vec<i64>,
        /// The padding after the input.
        pub high: Vec<i64>,
    }
}

impl Window {
    /// Steps of 1 and no padding.
    pub fn unit(rank: usize) -> Self {
        Self {
            strides: vec![1; rank],
            dilations: vec![1; rank],
            low: vec![0; rank],
            high: vec![0; rank],
        }
    }

    /// Whether there is any padding.
    pub fn pads(&self) -> bool {
        self.low.iter().chain(&self.high).any(|&size| size > 0)
    }

    /// For each axis, how many places a window of `taps` has on `input`.
    pub fn places(&self, input: &[i64], taps: &[i64]) -> Verdict<Vec<i64>> {
        let rank = input.len();
        let fields = [
            (&self.strides[..], 1),
            (&self.dilations, 1),
            (taps, 1),
            (&self.low, 0),
            (&self.high, 0),
        ];
        for (values, least) in fields {
            ensure!(values.len() == rank, "needs a window with {rank} axes");
            ensure!(
                values.iter().all(|value| (least..MAX_ELEMENTS).contains(value)),
                "needs positive sizes, strides and dilations, and no negative padding"
            );
        }
        izip!(input, taps, &self.strides, &self.dilations, &self.low, &self.high)
            .map(|(size, taps, stride, dilation, low, high)| {
                let (padded, span) = (low + size + high, (taps - 1) * dilation + 1);
                ensure!(span <= padded, "has a window of {span} on an axis of {padded}");
                Ok((padded - span) / stride + 1)
            })
            .collect()
    }

    /// The index of the input under `tap` of the window at `place`.
    fn index(&self, nest: &mut NestBuilder<'_>, place: &[Id], tap: &[Id]) -> Vec<Id> {
        izip!(place, tap, &self.strides, &self.dilations, &self.low)
            .map(|(&place, &tap, &stride, &dilation, low)| {
                nest.linear(-low, &[(stride, place), (dilation, tap)])
            })
            .collect()
    }
}

op! {
    /// Convolution over any number of spatial axes, with no bias.
    ///
    /// The input is `[batch, channels, spatial...]`, or with `channels_last`
    /// `[batch, spatial..., channels]`, and so is the result. The weight is always
    /// `[output channels, channels / groups, taps...]`. The padding holds `pad_value`, or else 0.
    ConvOp = "nn.conv"(input, weight) {
        window: Window,
        groups: i64,
        channels_last: bool,
        pad_value: Option<i64>,
    } -> Value;
    pure: true;
}

impl ConvOp {
    /// The position of the channel axis, and the positions of the spatial axes.
    pub fn axes(self, ctx: &Context) -> (usize, std::ops::Range<usize>) {
        let rank = self.input(ctx).tensor(ctx).rank();
        if self.channels_last(ctx) { (rank - 1, 1..rank - 1) } else { (1, 2..rank) }
    }
}

#[op_interface_impl]
impl Computation for ConvOp {
    fn shape(&self, ctx: &Context) -> Verdict<Vec<i64>> {
        let (input, weight) = (self.input(ctx).tensor(ctx), self.weight(ctx).tensor(ctx));
        ensure!(
            input.rank() >= 3 && weight.rank() == input.rank(),
            "needs an input and a weight of one rank, 3 or more"
        );
        let ((channel, spatial), groups) = (self.axes(ctx), self.groups(ctx));
        ensure!(
            groups > 0
                && weight.shape[0] % groups == 0
                && weight.shape[1].checked_mul(groups) == Some(input.shape[channel]),
            "cannot apply {weight} to {} channels in {groups} groups",
            input.shape[channel]
        );
        let places = self.window(ctx).places(&input.shape[spatial.clone()], &weight.shape[2..])?;
        let mut shape = input.shape;
        shape[channel] = weight.shape[0];
        shape[spatial].copy_from_slice(&places);
        Ok(shape)
    }

    fn element_at(&self, nest: &mut NestBuilder<'_>, at: &[Id]) -> Id {
        let ctx = nest.ctx;
        let (weight, (channel, spatial)) = (self.weight(ctx).tensor(ctx).shape, self.axes(ctx));
        let group = nest.apply_to(Function::FloorDiv, at[channel], weight[0] / self.groups(ctx));
        nest.reduce(Function::Add, &weight[1..], |nest, tap| {
            let mut index = at.to_vec();
            index[channel] = nest.linear(0, &[(weight[1], group), (1, tap[0])]);
            let place = self.window(ctx).index(nest, &at[spatial.clone()], &tap[1..]);
            index[spatial].copy_from_slice(&place);
            let padding = Scalar::Int(self.pad_value(ctx).unwrap_or(0));
            let input = nest.read_or(self.input(ctx), &index, Some(padding));
            let weight = nest.read(self.weight(ctx), &[&[at[channel]], tap].concat());
            nest.apply(Function::Mul, &[input, weight])
        })
    }
}

op! {
    /// Reduces each window of `size` elements with `function`: `add`, `mul`, `min` or `max`.
    ///
    /// The window has all the input's axes, with size 1 along batch and channels. The padding
    /// takes no part. An average is a sum followed by a division.
    PoolOp = "nn.pool"(input) { function: Function, size: Vec<i64>, window: Window } -> Value;
    pure: true,
    syntax: crate::ir::Syntax::Format("$function $input attr-dict : functional-type");
}

pub(super) fn check_reducing(function: Function) -> Verdict {
    ensure!(function.neutral(None).is_some(), "reduces with add, mul, min or max, not {function}");
    Ok(())
}

#[op_interface_impl]
impl Computation for PoolOp {
    fn shape(&self, ctx: &Context) -> Verdict<Vec<i64>> {
        check_reducing(self.function(ctx))?;
        self.window(ctx).places(&self.input(ctx).tensor(ctx).shape, &self.size(ctx))
    }

    fn element_at(&self, nest: &mut NestBuilder<'_>, at: &[Id]) -> Id {
        let ctx = nest.ctx;
        let (function, input) = (self.function(ctx), self.input(ctx));
        nest.reduce(function, &self.size(ctx), |nest, tap| {
            let index = self.window(ctx).index(nest, at, tap);
            nest.read_or(
                input,
                &index,
                function.neutral(Range::of_element(input.tensor(ctx).element)),
            )
        })
    }
}
