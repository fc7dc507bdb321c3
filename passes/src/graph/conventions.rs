//! Ops in the conventions that TFLite and TOSA share: channels come last, and -1 is an open size.

use deeploy_dialects::ensure;
use deeploy_dialects::ir::MAX_ELEMENTS;
use deeploy_dialects::ir::prelude::*;
use deeploy_dialects::nn::Window;
use deeploy_dialects::tensor::Slice;
use itertools::{Itertools, izip};

use super::Graph;

/// The size and the window that [`Graph::pool`] takes, from those on the spatial axes.
pub fn channels_last_window(taps: &[i64], spatial: &Window) -> (Vec<i64>, Window) {
    let widen = |values: &[i64], edge: i64| [&[edge], values, &[edge]].concat();
    let Window { strides, dilations, low, high } = spatial;
    let (strides, dilations) = (widen(strides, 1), widen(dilations, 1));
    (widen(taps, 1), Window { strides, dilations, low: widen(low, 0), high: widen(high, 0) })
}

impl Graph<'_> {
    /// [`Self::conv_transpose`] on two spatial axes, with weights of
    /// `[output channels, height, width, channels]`.
    pub fn channels_last_conv_transpose(
        &mut self,
        input: Value,
        weights: Value,
        window: &Window,
        element: Element,
    ) -> Result<Value> {
        let is_small = |it: &i64| (-MAX_ELEMENTS..MAX_ELEMENTS).contains(it);
        ensure!(
            window.strides.iter().all(|it| *it > 0 && is_small(it))
                && window.low.iter().chain(&window.high).all(is_small),
            "has a stride or padding that is out of range"
        );
        let input = self.transpose(input, vec![0, 3, 1, 2])?;
        let weights = self.transpose(weights, vec![3, 0, 1, 2])?;
        let result = self.conv_transpose(input, weights, window, 1, element)?;
        self.transpose(result, vec![0, 2, 3, 1])
    }

    /// Linear interpolation along `axis` at `places`, which are in steps of `1 / unit` and are
    /// clamped to the axis. Integers come out exact, in the same steps.
    pub fn interpolate_linearly(
        &mut self,
        input: Value,
        axis: usize,
        places: impl Iterator<Item = i64>,
        unit: i64,
    ) -> Result<Value> {
        let ty = self.ty(input);
        let inside = |index: i64| index.min(ty.shape[axis] - 1).max(0);
        let blends = places.map(|place| {
            let (below, share) = (place.div_euclid(unit), place.rem_euclid(unit));
            [(inside(below), unit - share), (inside(below + 1), share)]
        });
        if ty.element.is_float() {
            let real = |(index, weight)| (index, weight as f32 / unit as f32);
            return self.interpolate(
                input,
                axis,
                &blends.map(|it| it.map(real).into()).collect_vec(),
            );
        }
        self.interpolate(input, axis, &blends.map(Vec::from).collect_vec())
    }

    /// [`Self::reshape`], where one size may be -1: whatever is left.
    pub fn reshape_inferring(&mut self, input: Value, mut shape: Vec<i64>) -> Result<Value> {
        if let Ok(open) = shape.iter().positions(|&size| size == -1).exactly_one() {
            let others = shape.iter().filter(|&&it| it != -1).fold(1, |a, &b| b.saturating_mul(a));
            shape[open] = self
                .ty(input)
                .count()
                .checked_div(others)
                .ok_or("cannot infer a size beside a zero")?;
        }
        self.reshape(input, &shape)
    }

    /// A box of the input, in which a size of -1 reaches the end of its axis.
    pub fn slice_to_end(
        &mut self,
        input: Value,
        offsets: Vec<i64>,
        mut sizes: Vec<i64>,
    ) -> Result<Value> {
        for (size, offset, extent) in izip!(&mut sizes, &offsets, self.shape(input)) {
            *size = if *size == -1 { extent - offset } else { *size };
        }
        self.slice(input, Slice { strides: vec![1; offsets.len()], offsets, sizes })
    }

    /// [`Self::gather`], where the first `shared` axes of `indices` are those of `data`.
    pub fn batched_gather(
        &mut self,
        data: Value,
        indices: Value,
        axis: usize,
        shared: usize,
    ) -> Result<Value> {
        let (shape, picks) = (self.shape(data), self.shape(indices));
        ensure!(
            shared <= axis && axis < shape.len() && picks.get(..shared) == shape.get(..shared),
            "cannot index {shape:?} with {picks:?}"
        );
        let result = [&shape[..axis], &picks[shared..], &shape[axis + 1..]].concat();
        let [batch, outer, inner, count] =
            [&shape[..shared], &shape[shared..axis], &shape[axis + 1..], &picks[shared..]]
                .map(|sizes| sizes.iter().product::<i64>());
        let gathered = if batch == 1 {
            self.gather(data, indices, axis as i64)?
        } else {
            let lists = self.iota(&[batch * outer], 0);
            let lists = self.reshape(lists, &[batch, outer, 1])?;
            let indices = self.reshape(indices, &[batch, 1, count])?;
            let rows = self.formula([lists, indices], Element::I32, |[lists, indices]| {
                lists * shape[axis] + indices.clamp(0, shape[axis] - 1)
            })?;
            let data = self.reshape(data, &[batch * outer * shape[axis], inner])?;
            self.gather(data, rows, 0)?
        };
        self.reshape(gathered, &result)
    }
}
