//! What is built on reductions: means, softmax, norms and rankings. Reduced axes keep size 1.

use deeploy_dialects::ensure;
use deeploy_dialects::ir::prelude::*;
use deeploy_dialects::nn::{Function, Window};

use super::{Graph, Term, only_at};

/// The greatest `k` of [`Graph::top_k`], whose code grows with it.
pub const MAX_TOP_K: i64 = 256;

impl Term<'_> {
    /// The reduction along `axes`.
    pub fn reduce(self, function: Function, axes: &[usize]) -> Self {
        self.then(|graph, value| {
            let element = match (function, graph.element(value)) {
                (Function::Min | Function::Max, element) | (_, element @ Element::F32) => element,
                _ => Element::I64,
            };
            graph.reduce(function, value, axes.iter().map(|&axis| axis as i64).collect(), element)
        })
    }

    /// The sum along `axes`.
    pub fn sum(self, axes: &[usize]) -> Self {
        self.reduce(Function::Add, axes)
    }

    /// The number of elements along `axes`.
    pub fn count(self, axes: &[usize]) -> Self {
        self.then(|graph, value| {
            let shape = graph.shape(value);
            Ok(graph.scalar(Element::I64, axes.iter().map(|&axis| shape[axis]).product::<i64>()))
        })
    }

    /// The mean along `axes`. That of integers is rounded toward zero.
    pub fn mean(self, axes: &[usize]) -> Self {
        self.sum(axes) / self.count(axes)
    }

    /// The mean along `axes`, and the variance about it.
    pub fn moments(self, axes: &[usize]) -> (Self, Self) {
        let mean = self.mean(axes);
        let centred = self - mean;
        (mean, (centred * centred).mean(axes))
    }

    /// `1 / sqrt(x + epsilon)`
    pub fn inverse_root(self, epsilon: f32) -> Self {
        1.0 / (self + epsilon).map(Function::Sqrt)
    }

    /// The values with mean 0 and variance 1 along `axes`.
    pub fn standardized(self, axes: &[usize], epsilon: f32) -> Self {
        let (mean, variance) = self.moments(axes);
        (self - mean) * variance.inverse_root(epsilon)
    }

    /// The values with a mean square of 1 along `axes`.
    pub fn rms_normalized(self, axes: &[usize], epsilon: f32) -> Self {
        self * (self * self).mean(axes).inverse_root(epsilon)
    }

    /// The softmax over `axes`.
    pub fn softmax(self, axes: &[usize]) -> Self {
        let powers = (self - self.reduce(Function::Max, axes)).map(Function::Exp);
        powers / powers.sum(axes)
    }

    /// The logarithm of the softmax over `axes`.
    pub fn log_softmax(self, axes: &[usize]) -> Self {
        let shifted = self - self.reduce(Function::Max, axes);
        shifted - shifted.map(Function::Exp).sum(axes).map(Function::Log)
    }

    /// `log(sum(e^x))` along `axes`.
    pub fn log_sum_exp(self, axes: &[usize]) -> Self {
        let peak = self.reduce(Function::Max, axes).clamp(f32::MIN, f32::MAX);
        (self - peak).map(Function::Exp).sum(axes).map(Function::Log) + peak
    }

    /// 1 where this is `extreme`. A NaN is the extreme of any values that it is among.
    pub fn attains(self, extreme: Self) -> Self {
        self.equals(self).select(self.equals(extreme), 1)
    }

    /// The first index along `axis` at which this is not zero, or else the last such index.
    fn find(self, axis: usize, last: bool) -> Self {
        let indices = self.then(|graph, value| Ok(graph.iota(&graph.shape(value), axis)));
        if last {
            self.select(indices, 0).reduce(Function::Max, &[axis])
        } else {
            self.select(indices, self.count(&[axis])).reduce(Function::Min, &[axis])
        }
    }

    /// The index of the `min` or `max` along `axis`: the first of equals, or else the last.
    pub fn arg_extreme(self, function: Function, axis: usize, last: bool) -> Self {
        self.attains(self.reduce(function, &[axis])).find(axis, last)
    }
}

impl Graph<'_> {
    /// The indices of the `k` least (`min`) or greatest (`max`) along `axis`, the most extreme
    /// first, and equals in their order.
    pub fn top_k(
        &mut self,
        function: Function,
        input: Value,
        axis: usize,
        k: i64,
    ) -> Result<Value> {
        let mut ty = self.ty(input);
        ensure!((0..=ty.shape[axis]).contains(&k), "cannot take {k} along axis {axis} of {ty}");
        ensure!(k <= MAX_TOP_K, "takes {k} elements, which is past the limit of {MAX_TOP_K}");
        let range = deeploy_dialects::nn::Range::of_element(ty.element);
        let worst = self.scalar(ty.element, function.neutral(range).ok_or("ranks by min or max")?);
        let (places, mut taken) = (self.iota(&ty.shape, axis), self.scalar(Element::Bool, 0));
        ty.shape[axis] = 0;
        let mut found = vec![self.full(ty.shape, Element::I64, 0)?];
        for _ in 0..k {
            let index = self.formula([input, taken], Element::I64, |[x, taken]| {
                let best = taken.select(worst, x).reduce(function, &[axis]);
                taken.select(0, x.attains(best)).find(axis, false)
            })?;
            taken =
                self.formula([taken, index], Element::Bool, |[old, i]| old.max(i.equals(places)))?;
            found.push(index);
        }
        self.concat(&found, axis as i64)
    }

    /// The mean of each window of floats; see [`Self::pool`]. `counted` holds, for each axis, how
    /// much of the padding before and after it counts as zeros.
    pub fn average_pool(
        &mut self,
        input: Value,
        size: Vec<i64>,
        window: Window,
        counted: &[(i64, i64)],
    ) -> Result<Value> {
        let extents = self.shape(input);
        let mut result =
            self.pool(Function::Add, input, size.clone(), window.clone(), Element::F32)?;
        // A window's count is the product of its counts along each axis.
        let mut common = 1.0;
        for (axis, places) in self.shape(result).into_iter().enumerate() {
            let inside = -counted[axis].0..extents[axis] + counted[axis].1;
            let counts = (0..places).map(|place| {
                let first = place * window.strides[axis] - window.low[axis];
                let taps = (0..size[axis]).map(|tap| first + tap * window.dilations[axis]);
                taps.filter(|index| inside.contains(index)).count() as f32
            });
            let counts = Dense::new(only_at(axis, places, 1, extents.len()), Element::F32, counts);
            if let Some(count) = counts.as_splat() {
                common *= count.as_float();
            } else {
                let counts = self.constant(counts);
                result = self.apply(Function::Div, &[result, counts], Element::F32)?;
            }
        }
        self.formula([result], Element::F32, |[sums]| sums / common)
    }
}
