//! A convolution or a product with a constant matrix, as the dot-product kernels see it.

use deeploy_dialects::ensure;
use deeploy_dialects::ir::prelude::*;
use deeploy_dialects::ir::{Layout, dense_strides};
use deeploy_dialects::nn::{ConvOp, MatmulOp, Range};
use deeploy_dialects::xpulp::Mnemonic;
use itertools::{Itertools, izip};

use crate::kernels::{Demand, Input, Layer};

/// How the window moves along one axis other than the channels'.
#[derive(Clone, Copy, Debug)]
pub(super) struct Slide {
    /// The position among the axes, the same in the input and the result.
    pub axis: usize,
    pub taps: i64,
    pub stride: i64,
    pub dilation: i64,
    low: i64,
}

impl Slide {
    fn still(axis: usize) -> Self {
        Self { axis, taps: 1, stride: 1, dilation: 1, low: 0 }
    }

    /// The input's elements from the first tap to the last.
    pub fn span(self) -> i64 {
        (self.taps - 1) * self.dilation + 1
    }
}

/// A matrix product is a convolution whose windows are single pixels.
#[derive(Clone, Debug)]
pub(super) struct Geometry {
    /// The position of the activations among the layer's arguments, and their number.
    argument: (usize, usize),
    pub input: TensorType,
    pub result: TensorType,
    /// The axis of the channels.
    pub channel: usize,
    /// The other axes, in order. The last are the columns, and any before that the rows.
    pub slides: Vec<Slide>,
    pub groups: i64,
    pad_value: i64,
}

/// A layer's weights, as bytes.
pub(super) struct Weights {
    values: Vec<i8>,
    /// The distance between output channels, between input channels, and along each slide.
    strides: (i64, i64, Vec<i64>),
    /// The weights of one output channel.
    depth: i64,
}

impl Geometry {
    pub fn of(layer: &Layer<'_>) -> Verdict<Self> {
        let ctx = layer.ctx;
        let is_product = |op: &OpPtr| op.is::<ConvOp>(ctx) || op.is::<MatmulOp>(ctx);
        let anchor = layer
            .ops()
            .first()
            .copied()
            .filter(is_product)
            .ok_or("takes convolutions and matrix products")?;
        let (input, weight) =
            anchor.operands(ctx).into_iter().collect_tuple().expect("two operands");
        let argument = layer.argument(input).ok_or("needs an input that is not a splat")?;
        let (input, weight, result) =
            (input.tensor(ctx), weight.tensor(ctx), layer.nest.result_type.clone());
        ensure!(
            matches!(input.element, Element::U8 | Element::I8),
            "needs 8-bit activations, not {}",
            input.element
        );
        ensure!(
            input.count() > 0 && layer.reads(argument),
            "needs a result that depends on its input"
        );
        ensure!(
            !result.element.is_float() && result.element.bytes() <= 4,
            "cannot store {}",
            result.element
        );
        ensure!(
            anchor.result(ctx).tensor(ctx).shape == result.shape,
            "needs an epilogue that keeps the shape"
        );

        let conv = anchor.get::<ConvOp>(ctx);
        let channel = conv.map_or(input.rank() - 1, |conv| conv.axes(ctx).0);
        let mut slides =
            (0..input.rank()).filter(|&axis| axis != channel).map(Slide::still).collect_vec();
        let (mut groups, mut pad_value) = (1, 0);
        if let Some(conv) = conv {
            let window = conv.window(ctx);
            for (slide, &taps, stride, dilation, low) in izip!(
                &mut slides[1..],
                &weight.shape[2..],
                window.strides,
                window.dilations,
                window.low
            ) {
                *slide = Slide { axis: slide.axis, taps, stride, dilation, low };
            }
            (groups, pad_value) = (conv.groups(ctx), conv.pad_value(ctx).unwrap_or(0));
        } else {
            ensure!(
                weight.shape.iter().rev().skip(2).all(|&size| size == 1),
                "needs one matrix of weights for the whole batch"
            );
        }
        ensure!(
            input.element.holds(pad_value, pad_value),
            "cannot pad {} with {pad_value}",
            input.element
        );
        let argument = (argument, layer.nest.operands.len());
        Ok(Self { argument, input, result, channel, slides, groups, pad_value })
    }

    pub fn columns(&self) -> Slide {
        self.slides[self.slides.len() - 1]
    }

    /// The slides before the columns.
    pub fn outer(&self) -> &[Slide] {
        &self.slides[..self.slides.len() - 1]
    }

    /// The input's layout in `order`, with a border that holds the padding and `overread`.
    pub fn demand(&self, order: Vec<usize>, overread: Vec<i64>) -> Demand {
        let (mut layout, mut is_padded) = (Layout::ordered(order), false);
        layout.high[self.channel] = overread[self.channel];
        for slide @ &Slide { axis, stride, low, .. } in &self.slides {
            let past_end = (self.result.shape[axis] - 1) * stride + slide.span()
                - low
                - self.input.shape[axis];
            (layout.low[axis], layout.high[axis]) = (low, (past_end + overread[axis]).max(0));
            is_padded |= low > 0 || past_end > 0;
        }
        layout.fill = is_padded.then_some(self.pad_value);
        Demand { layout, overread }
    }

    /// The activations as `demand` says; every other argument is packed.
    pub fn inputs(&self, demand: Demand) -> Vec<Input> {
        let mut inputs = vec![Input::Absorbed; self.argument.1];
        inputs[self.argument.0] = Input::Needs(demand);
        inputs
    }

    /// Pixels outside, channels inside.
    pub fn channels_last(&self) -> Vec<usize> {
        self.slides.iter().map(|slide| slide.axis).chain([self.channel]).collect()
    }

    /// The dot product of a word of activations with one of weights, which may add to a sum.
    pub fn dot(&self, accumulates: bool) -> Mnemonic {
        match (self.input.element, accumulates) {
            (Element::U8, false) => Mnemonic::Dotusp,
            (Element::U8, true) => Mnemonic::Sdotusp,
            (_, false) => Mnemonic::Dotsp,
            (_, true) => Mnemonic::Sdotsp,
        }
    }

    pub fn weights(&self, layer: &Layer<'_>) -> Verdict<Weights> {
        let (ctx, anchor) = (layer.ctx, layer.ops()[0]);
        let values = layer.constant(anchor.operands(ctx)[1]).ok_or("needs constant weights")?;
        ensure!(
            Range::of_values(&values).is_some_and(|range| range.fits(Element::I8)),
            "needs weights that fit in i8"
        );
        let (dense, channels) = (dense_strides(values.shape()), self.result.shape[self.channel]);
        let strides = match anchor.is::<ConvOp>(ctx) {
            true => (dense[0], dense[1], [&[0], &dense[2..]].concat()),
            false => (1, channels, vec![0; self.slides.len()]),
        };
        Ok(Weights {
            values: values.ints().map(|value| value as i8).collect(),
            strides,
            depth: values.count() / channels,
        })
    }
}

impl Weights {
    /// The weight between two channels, at one tap of each slide.
    pub fn get(&self, output: i64, input: i64, taps: impl IntoIterator<Item = i64>) -> u8 {
        let (between_outputs, between_inputs, slides) = &self.strides;
        let along: i64 = izip!(taps, slides).map(|(tap, stride)| tap * stride).sum();
        self.values[(output * between_outputs + input * between_inputs + along) as usize] as u8
    }

    /// The range of an output channel's sum, for any activations of type `element`.
    pub fn sum_range(&self, output: i64, element: Element) -> Range {
        let (least, greatest) = element.limits().expect("8 bits");
        let between_terms = if self.strides.0 == 1 { self.strides.1 } else { 1 };
        let terms = self.values[(output * self.strides.0) as usize..]
            .iter()
            .step_by(between_terms as usize);
        terms.take(self.depth as usize).fold(Range { min: 0, max: 0 }, |sum, &weight| {
            let ends = [least, greatest].map(|end| end * i64::from(weight));
            Range { min: sum.min + ends[0].min(ends[1]), max: sum.max + ends[0].max(ends[1]) }
        })
    }
}
