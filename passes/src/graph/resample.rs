//! Changes the resolution of spatial axes.

use deeploy_dialects::ensure;
use deeploy_dialects::ir::check_shape;
use deeploy_dialects::ir::prelude::*;
use deeploy_dialects::nn::Window;
use itertools::{Itertools, chain, izip};

use super::{Conv, Graph, only_at};

impl Graph<'_> {
    /// Resizes one axis. Each of `blends` lists the indices and weights that make one element.
    /// With integer weights, the result is exact.
    pub fn interpolate<Weight: Into<Scalar> + Copy + Default>(
        &mut self,
        input: Value,
        axis: usize,
        blends: &[Vec<(i64, Weight)>],
    ) -> Result<Value> {
        let shape = only_at(axis, blends.len() as i64, 1, self.rank(input));
        let element = if Weight::default().into().is_float() { Element::F32 } else { Element::I64 };
        let mut sum = None;
        for tap in 0..blends.iter().map(Vec::len).max().unwrap_or(0) {
            let taps = blends.iter().map(|blend| blend.get(tap).copied().unwrap_or_default());
            let (indices, weights): (Vec<_>, Vec<_>) = taps.unzip();
            let picked = self.take(input, axis, indices)?;
            let weights = self.constant(Dense::new(shape.clone(), element, weights));
            sum = Some(self.formula([picked, weights], element, |[picked, weights]| {
                sum.map_or(picked * weights, |sum: Value| picked * weights + sum)
            })?);
        }
        sum.map_or_else(|| self.narrow(input, axis, 0, 0), Ok)
    }

    /// The transpose of a convolution, on `[batch, channels, spatial...]` with a weight of
    /// `[channels, output channels / groups, taps...]`. The window's padding is cut off the
    /// result; where it is negative, zeros are added.
    ///
    /// The outputs whose indices are equal modulo the stride use the same taps. So one plain
    /// convolution computes each such phase as a channel, and never multiplies inserted zeros.
    pub fn conv_transpose(
        &mut self,
        input: Value,
        weight: Value,
        window: &Window,
        groups: i64,
        element: Element,
    ) -> Result<Value> {
        let (shape, strides) = (self.shape(input), &window.strides);
        let rank = strides.len();
        let (phased, reach) = self.phase_weights(weight, window, groups)?;
        let (low, high) = (reach.clone(), reach);
        let how = Conv {
            window: Window { low, high, ..Window::unit(rank) },
            groups,
            channels_last: false,
        };
        let phases = self.conv(input, phased, how, element)?;

        let (places, taps) = (self.shape(phases).split_off(2), self.shape(weight));
        let leading = [shape[0], taps[1] * groups];
        let phases = self.reshape(phases, &[&leading, &strides[..], &places].concat())?;
        let order = chain(0..2, (2..2 + rank).flat_map(|axis| [axis + rank, axis]));
        let woven = self.permute(phases, &order.collect_vec())?;
        let sizes = izip!(&places, strides).map(|(places, stride)| places * stride).collect_vec();
        let woven = self.reshape(woven, &[&leading, &sizes[..]].concat())?;

        let (mut low, mut high) = (vec![0; 2], vec![0; 2]);
        for axis in 0..rank {
            let span = (taps[axis + 2] - 1) * window.dilations[axis] + 1;
            let whole = (shape[axis + 2] - 1) * strides[axis] + span;
            low.push(-window.low[axis]);
            high.push(whole - sizes[axis] - window.high[axis]);
        }
        self.pad_or_cut(woven, &low, &high, Scalar::Int(0))
    }

    /// The weight of the convolution that gives the phases, and how far back it reaches.
    fn phase_weights(
        &mut self,
        mut weight: Value,
        window: &Window,
        groups: i64,
    ) -> Result<(Value, Vec<i64>)> {
        let (shape, rank) = (self.shape(weight), window.strides.len());
        ensure!(
            shape.len() == rank + 2 && groups > 0 && shape[0] % groups == 0 && !shape.contains(&0),
            "cannot use a weight of shape {shape:?} in {groups} groups"
        );
        let (mut split, mut lengths) = (vec![groups, shape[0] / groups, shape[1]], Vec::new());
        for (axis, &stride, &dilation) in izip!(2.., &window.strides, &window.dilations) {
            let (taps, length) = (shape[axis], (shape[axis] - 1) * dilation / stride + 1);
            split.extend([stride, length]);
            check_shape(&split)?;
            lengths.push(length);
            // The added zero stands for the taps that a phase lacks.
            let padded = self.pad_axis(weight, axis, (0, 1), Scalar::Int(0))?;
            let offsets = (0..stride).cartesian_product((0..length).rev());
            let offsets = offsets.map(|(phase, back)| back * stride + phase);
            let tap =
                |offset| if offset % dilation == 0 { taps.min(offset / dilation) } else { taps };
            weight = self.take(padded, axis, offsets.map(tap).collect())?;
        }
        let weight = self.reshape(weight, &split)?;
        let every_other = |first: usize| (first..).step_by(2).take(rank);
        let order = chain!([0, 2], every_other(3), [1], every_other(4));
        let weight = self.permute(weight, &order.collect_vec())?;
        let outputs = groups * shape[1] * window.strides.iter().product::<i64>();
        let weight = self.reshape(weight, &[&[outputs, split[1]], &lengths[..]].concat())?;
        Ok((weight, lengths.iter().map(|length| length - 1).collect()))
    }
}
