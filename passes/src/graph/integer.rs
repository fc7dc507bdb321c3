//! Integer recipes that TFLite and TOSA share.

use deeploy_dialects::ir::prelude::*;
use deeploy_dialects::nn::{Function, Rounding, Window};

use super::{Graph, Operand, Rescale, Term};

/// Where a requantisation puts its results.
#[derive(Clone, Copy, Debug)]
#[allow(missing_docs)]
pub struct Codomain {
    pub element: Element,
    pub zero_point: i64,
    pub min: i64,
    pub max: i64,
}

impl Codomain {
    /// All of an integer type.
    pub fn whole(element: Element, zero_point: i64) -> Self {
        let (min, max) = element.limits().unwrap_or((i64::MIN, i64::MAX));
        Self { element, zero_point, min, max }
    }
}

impl Term<'_> {
    /// `self * multiplier / 2^shift`, rounded, in `codomain`.
    pub fn rescaled(
        self,
        multiplier: impl Operand,
        shift: impl Operand,
        rounding: Rounding,
        codomain: Codomain,
    ) -> Self {
        let Codomain { element, zero_point, min, max } = codomain;
        self.then(|graph, input| {
            let (multiplier, shift) = (multiplier.tensor_in(graph), shift.tensor_in(graph));
            let offset = 0.tensor_in(graph);
            let how = Rescale { multiplier, offset, shift, rounding, zero_point, min, max };
            graph.rescale(input, how, element)
        })
    }

    /// `self / 2^amount`, with ties rounded up.
    pub fn shr_half_up(self, amount: impl Operand) -> Self {
        (self + ((1 << self.lift(amount)) >> 1)) >> amount
    }

    /// `self / 2^amount`, with ties rounded away from zero.
    pub fn shr_half_away(self, amount: impl Operand) -> Self {
        let half = (1 << self.lift(amount)) >> 1;
        (self + half - self.less(0).min(half)) >> amount
    }

    /// The number of leading zeros of the low 32 bits.
    pub fn leading_zeros(self) -> Self {
        let bits = self & 0xFFFF_FFFF;
        let exceeds = |bytes: i64| self.lift((1 << (8 * bytes)) - 1).less(bits);
        let skipped = (exceeds(1) + exceeds(2) + exceeds(3)) * 8;
        let of_top_byte = self.then(|graph, _| {
            let counts = (0..256u32).map(|byte| i64::from(byte.leading_zeros()));
            Ok(graph.constant(Dense::new(vec![256], Element::U8, counts)))
        });
        (bits >> skipped).index_into(of_top_byte) - skipped
    }

    /// For a 16-bit argument, the line between two of `table`'s 513 entries, times 128.
    pub fn interpolated(self, table: impl Operand) -> Self {
        let position = (self >> 7) + 256;
        let (base, next) = (position.index_into(table), (position + 1).index_into(table));
        (base << 7) + (next - base) * (self & 127)
    }
}

impl Graph<'_> {
    /// `input - zero_point`, in the form that the kernels of convolutions and products match.
    pub fn centred(&mut self, input: Value, zero_point: i64) -> Result<Value> {
        let element = self.element(input);
        let Some((min, max)) = element.limits().filter(|_| zero_point != 0) else {
            return Ok(input);
        };
        let [min, max] = [min, max].map(|limit| limit.saturating_sub(zero_point));
        let wide = [Element::I16, Element::I32].into_iter().find(|it| it.holds(min, max));
        self.formula([input], wide.unwrap_or(Element::I64), |[input]| input - zero_point)
    }

    /// The mean of the part of each window that is inside the input, with ties rounded away from
    /// zero. The multiplier is a little more than `2^shift / count`, which decides the ties, and
    /// is near enough to decide nothing else while a sum stays below 2^29.
    pub fn integer_average_pool(
        &mut self,
        input: Value,
        size: Vec<i64>,
        window: Window,
        codomain: Codomain,
    ) -> Result<Value> {
        let shape = self.shape(input);
        let sums = self.pool(Function::Add, input, size.clone(), window.clone(), Element::I32)?;
        let taps = size.iter().fold(1i64, |taps, &size| taps.saturating_mul(size));
        let counts = if window.pads() {
            let moves = |axis: usize| size[axis] > 1 || window.strides[axis] > 1;
            let plane = (0..shape.len()).map(|axis| if moves(axis) { shape[axis] } else { 1 });
            let ones = self.constant(Dense::splat(plane.collect(), Element::I32, 1));
            self.pool(Function::Add, ones, size, window, Element::I32)?
        } else {
            self.scalar(Element::I32, taps)
        };
        self.formula([sums, counts], codomain.element, |[sums, counts]| {
            let bits = 32 - (counts.max(1) - 1).leading_zeros();
            let multiplier = ((((1 << 30) + 1) << bits) / counts).cast(Element::I32);
            sums.rescaled(multiplier, (bits + 30).cast(Element::I8), Rounding::HalfUp, codomain)
        })
    }
}
