//! Moves data along axes. An axis that is passed in is one of the tensor's.

use deeploy_dialects::ensure;
use deeploy_dialects::ir::check_shape;
use deeploy_dialects::ir::prelude::*;
use deeploy_dialects::tensor::Slice;
use itertools::{Itertools, izip};

use super::Graph;

/// What lies beyond the ends of an axis.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Border {
    /// The end repeats: `a a | a b c`.
    Edge,
    /// A mirror image about the end: `c b | a b c`.
    Reflect,
    /// A mirror image that includes the end: `b a | a b c`.
    Symmetric,
    /// The other end: `b c | a b c`.
    Wrap,
}

impl Border {
    /// The index, within an axis of `size`, whose element appears at `index`.
    fn source(self, index: i64, size: i64) -> i64 {
        let mirrored = |period: i64, turn: i64| {
            let phase = index.rem_euclid(period.max(1));
            if phase < size { phase } else { turn - phase }
        };
        match self {
            Self::Edge => index.clamp(0, size - 1),
            Self::Reflect => mirrored(2 * size - 2, 2 * size - 2),
            Self::Symmetric => mirrored(2 * size, 2 * size - 1),
            Self::Wrap => index.rem_euclid(size),
        }
    }
}

/// `rank` times `others`, but `value` at `axis`.
pub fn only_at(axis: usize, value: i64, others: i64, rank: usize) -> Vec<i64> {
    (0..rank).map(|each| if each == axis { value } else { others }).collect()
}

impl Graph<'_> {
    /// The number of a tensor's axes.
    pub fn rank(&self, value: Value) -> usize {
        self.ty(value).rank()
    }

    /// A constant whose elements all equal `value`.
    pub fn full(
        &mut self,
        shape: Vec<i64>,
        element: Element,
        value: impl Into<Scalar>,
    ) -> Result<Value> {
        ensure!(shape.iter().all(|&size| size >= 0), "the shape {shape:?} has a negative size");
        check_shape(&shape)?;
        Ok(self.constant(Dense::splat(shape, element, value)))
    }

    /// The index along one axis of `shape`, as a constant that broadcasts to it.
    pub fn iota(&mut self, shape: &[i64], axis: usize) -> Value {
        let (size, rank) = (shape[axis], shape.len());
        self.constant(Dense::new(
            only_at(axis, size, 1, rank),
            Element::narrowest(0, size),
            0..size,
        ))
    }

    /// `values`, in one element type that holds them all.
    pub fn promoted(&mut self, values: &[Value]) -> Result<Vec<Value>> {
        let elements = values.iter().map(|&value| self.element(value)).collect_vec();
        if elements.iter().all_equal() {
            return Ok(values.to_vec());
        }
        let limits = elements.iter().map(|element| element.limits());
        let span = limits.reduce(|a, b| a.zip(b).map(|(a, b)| (a.0.min(b.0), a.1.max(b.1))));
        let element =
            span.flatten().map_or(Element::F32, |(min, max)| Element::narrowest(min, max));
        values.iter().map(|&value| self.cast(value, element)).collect()
    }

    /// [`Self::transpose`], unless no axis moves.
    pub fn permute(&mut self, input: Value, order: &[usize]) -> Result<Value> {
        if order.iter().copied().eq(0..self.rank(input)) {
            return Ok(input);
        }
        self.transpose(input, order.iter().map(|&axis| axis as i64).collect())
    }

    /// The input in the shape `split`, with those axes in `order`, in the shape `joined`.
    pub fn shuffle(
        &mut self,
        input: Value,
        split: &[i64],
        order: &[usize],
        joined: &[i64],
    ) -> Result<Value> {
        let split = self.reshape(input, split)?;
        let ordered = self.permute(split, order)?;
        self.reshape(ordered, joined)
    }

    /// The input with the axis `from` at the position `to`.
    pub fn move_axis(&mut self, input: Value, from: usize, to: usize) -> Result<Value> {
        let mut order = (0..self.rank(input)).filter(|&axis| axis != from).collect_vec();
        order.insert(to, from);
        self.permute(input, &order)
    }

    /// The elements of the input as one axis.
    pub fn flatten(&mut self, input: Value) -> Result<Value> {
        self.reshape(input, &[self.ty(input).count()])
    }

    /// The input with an axis of size 1 at the position `axis`.
    pub fn unsqueeze(&mut self, input: Value, axis: usize) -> Result<Value> {
        let mut shape = self.shape(input);
        shape.insert(axis, 1);
        self.reshape(input, &shape)
    }

    /// The input without `axes`, which have size 1.
    pub fn squeeze(&mut self, input: Value, axes: &[usize]) -> Result<Value> {
        let shape = self.shape(input);
        ensure!(
            axes.iter().all(|&axis| shape[axis] == 1),
            "cannot drop axes {axes:?} of {shape:?}"
        );
        let kept = (0..shape.len()).filter(|axis| !axes.contains(axis)).map(|axis| shape[axis]);
        self.reshape(input, &kept.collect_vec())
    }

    /// `count` elements along `axis`, from `start` on and `step` apart. The step may be negative.
    pub fn stride(
        &mut self,
        input: Value,
        axis: usize,
        (start, count, step): (i64, i64, i64),
    ) -> Result<Value> {
        let mut sizes = self.shape(input);
        let (start, step) = (if count == 0 { 0 } else { start }, if count <= 1 { 1 } else { step });
        if step < 0 {
            return self.take(input, axis, (0..count).map(|at| start + at * step).collect());
        }
        if (start, count, step) == (0, sizes[axis], 1) {
            return Ok(input);
        }
        sizes[axis] = count;
        let rank = sizes.len();
        let (offsets, strides) = (only_at(axis, start, 0, rank), only_at(axis, step, 1, rank));
        self.slice(input, Slice { offsets, sizes, strides })
    }

    /// `count` elements along `axis`, from `start` on.
    pub fn narrow(&mut self, input: Value, axis: usize, start: i64, count: i64) -> Result<Value> {
        self.stride(input, axis, (start, count, 1))
    }

    /// The slice at `index` along `axis`, without that axis.
    pub fn pick(&mut self, input: Value, axis: usize, index: i64) -> Result<Value> {
        let slice = self.narrow(input, axis, index, 1)?;
        self.squeeze(slice, &[axis])
    }

    /// The slices at `indices` along `axis`, which are inside it.
    pub fn take(&mut self, input: Value, axis: usize, indices: Vec<i64>) -> Result<Value> {
        let count = indices.len() as i64;
        match indices.iter().tuple_windows().map(|(a, b)| b - a).all_equal_value() {
            Ok(step @ 1..) => self.stride(input, axis, (indices[0], count, step)),
            Err(None) => self.narrow(input, axis, indices.first().copied().unwrap_or(0), count),
            _ => {
                let element = Element::narrowest(0, self.shape(input)[axis] - 1);
                let indices = self.constant(Dense::new(vec![count], element, indices));
                self.gather(input, indices, axis as i64)
            }
        }
    }

    /// The input, backwards along `axis`.
    pub fn reverse(&mut self, input: Value, axis: usize) -> Result<Value> {
        self.take(input, axis, (0..self.shape(input)[axis]).rev().collect())
    }

    /// The input cut along `axis` into parts of `sizes`.
    pub fn split(&mut self, input: Value, axis: usize, sizes: &[i64]) -> Result<Vec<Value>> {
        let extent = self.shape(input)[axis];
        ensure!(
            sizes.iter().all(|size| (0..=extent).contains(size))
                && sizes.iter().sum::<i64>() == extent,
            "cannot split an axis of {extent} into {sizes:?}"
        );
        let starts = sizes.iter().scan(0, |end, size| Some(std::mem::replace(end, *end + size)));
        izip!(starts, sizes).map(|(start, &size)| self.narrow(input, axis, start, size)).collect()
    }

    /// The inputs joined along a new axis.
    pub fn stack(&mut self, inputs: &[Value], axis: usize) -> Result<Value> {
        let ranks = inputs.iter().map(|&input| self.rank(input));
        ensure!(ranks.clone().all(|rank| axis <= rank), "cannot stack tensors of differing ranks");
        let slices: Vec<_> = inputs.iter().map(|&it| self.unsqueeze(it, axis)).try_collect()?;
        self.concat(&slices, axis as i64)
    }

    /// The input repeated `times[axis]` along each axis.
    pub fn tile(&mut self, mut input: Value, times: &[i64]) -> Result<Value> {
        let mut shape = self.shape(input);
        ensure!(times.len() == shape.len(), "cannot repeat {shape:?} by {times:?}");
        for (axis, &times) in times.iter().enumerate().filter(|(_, times)| **times != 1) {
            let (outer, inner) = (shape[..axis].iter().product(), shape[axis..].iter().product());
            let rows = self.reshape(input, &[outer, 1, inner])?;
            let repeated = self.broadcast(rows, vec![outer, times, inner])?;
            shape[axis] *= times;
            input = self.reshape(repeated, &shape)?;
        }
        Ok(input)
    }

    /// The input with `value` before and after it along `axis`. A negative amount cuts.
    pub fn pad_axis(
        &mut self,
        input: Value,
        axis: usize,
        (low, high): (i64, i64),
        value: Scalar,
    ) -> Result<Value> {
        let rank = self.rank(input);
        self.pad_or_cut(input, &only_at(axis, low, 0, rank), &only_at(axis, high, 0, rank), value)
    }

    /// [`Self::pad`], where a negative amount cuts.
    pub fn pad_or_cut(
        &mut self,
        mut input: Value,
        low: &[i64],
        high: &[i64],
        value: Scalar,
    ) -> Result<Value> {
        if low.iter().chain(high).any(|&amount| amount > 0) {
            let added = |amounts: &[i64]| amounts.iter().map(|&amount| amount.max(0)).collect();
            input = self.pad(input, added(low), added(high), value)?;
        }
        for (axis, (&low, &high, size)) in izip!(low, high, self.shape(input)).enumerate() {
            let count = size.saturating_add(low.min(0)).saturating_add(high.min(0));
            ensure!(count >= 0, "cuts more than the {size} elements of axis {axis}");
            input = self.narrow(input, axis, -low.min(0), count)?;
        }
        Ok(input)
    }

    /// The input continued before and after each axis by these amounts, which are not negative.
    pub fn extend(
        &mut self,
        mut input: Value,
        low: &[i64],
        high: &[i64],
        border: Border,
    ) -> Result<Value> {
        let shape = self.shape(input);
        let sizes =
            izip!(low, &shape, high).map(|(a, b, c)| a.saturating_add(*b).saturating_add(*c));
        check_shape(&sizes.collect_vec())?;
        for (axis, (&low, &high, size)) in izip!(low, high, shape).enumerate() {
            if (low, high) != (0, 0) {
                ensure!(size > 0, "cannot continue an empty axis");
                let sources = (-low..size + high).map(|index| border.source(index, size));
                input = self.take(input, axis, sources.collect())?;
            }
        }
        Ok(input)
    }

    /// At each place along `axis`, all elements up to it, joined by the associative `combine`.
    /// Each step doubles the reach, so there are few, and none needs more room than the input.
    pub fn prefix_scan(
        &mut self,
        mut input: Value,
        axis: usize,
        neutral: Scalar,
        combine: impl Fn(&mut Self, [Value; 2]) -> Result<Value>,
    ) -> Result<Value> {
        let size = self.shape(input)[axis];
        for reach in (0..).map(|step| 1 << step).take_while(|&reach| reach < size) {
            let earlier = self.pad_axis(input, axis, (reach, -reach), neutral)?;
            input = combine(self, [earlier, input])?;
        }
        Ok(input)
    }
}
