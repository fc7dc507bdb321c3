//! Builds canonical ops for importers and conversions, and evaluates at once what is known.

mod activations;
mod axes;
mod conventions;
mod formula;
mod indexing;
mod integer;
mod resample;
mod statistics;

pub use axes::{Border, only_at};
pub use conventions::channels_last_window;
pub use formula::{Operand, Term};
pub use integer::Codomain;
pub use statistics::MAX_TOP_K;

use deeploy_dialects::ir::prelude::*;
use deeploy_dialects::nn::{self, Function, Rounding, Window};
use deeploy_dialects::tensor::{self, Slice};
use deeploy_dialects::{arith, ensure};
use itertools::Itertools;

use crate::interpreter::fold;

/// A builder of tensors. An op on constants becomes a constant, so it leaves no code.
///
/// Every method checks its op, and an error names the rule that the operands break.
/// Unused constants are left for [`erase_dead_ops`](crate::transforms::erase_dead_ops).
pub struct Graph<'a> {
    /// Where ops go, and the location that they get.
    pub builder: Builder<'a>,
}

/// The parameters of [`nn::RescaleOp`].
#[derive(Clone, Copy, Debug)]
#[allow(missing_docs)]
pub struct Rescale {
    pub multiplier: Value,
    pub offset: Value,
    pub shift: Value,
    pub rounding: Rounding,
    pub zero_point: i64,
    pub min: i64,
    pub max: i64,
}

/// The attributes of [`nn::ConvOp`].
#[derive(Clone, Debug)]
#[allow(missing_docs)]
pub struct Conv {
    pub window: Window,
    pub groups: i64,
    pub channels_last: bool,
}

impl Graph<'_> {
    /// The type of a tensor.
    pub fn ty(&self, value: Value) -> TensorType {
        value.tensor(self.builder.ctx)
    }

    /// The shape of a tensor.
    pub fn shape(&self, value: Value) -> Vec<i64> {
        self.ty(value).shape
    }

    /// The element type of a tensor.
    pub fn element(&self, value: Value) -> Element {
        self.ty(value).element
    }

    /// The values of a tensor, if they are known at compile time.
    pub fn known(&self, value: Value) -> Option<Dense> {
        arith::known(self.builder.ctx, value)
    }

    /// A constant tensor.
    pub fn constant(&mut self, values: Dense) -> Value {
        arith::tensor(&mut self.builder, values)
    }

    /// A constant of rank 0, which broadcasts to anything.
    pub fn scalar(&mut self, element: Element, value: impl Into<Scalar>) -> Value {
        self.constant(Dense::splat(Vec::new(), element, value))
    }

    /// Any computation; see [`nn::infer`].
    pub fn compute(
        &mut self,
        element: Element,
        build: impl FnOnce(&mut Builder<'_>, TypeHandle) -> Value,
    ) -> Result<Value> {
        let value = nn::infer(&mut self.builder, element, build)?;
        Ok(self.folded(value))
    }

    fn folded(&mut self, value: Value) -> Value {
        let Some(op) = value.defining_op() else { return value };
        let Some(values) = fold(self.builder.ctx, op) else { return value };
        op.erase(self.builder.ctx);
        self.constant(values)
    }

    /// `values`, with leading axes of size 1 added until all have one rank, as NumPy does.
    pub fn aligned(&mut self, values: &[Value]) -> Result<Vec<Value>> {
        let rank = values.iter().map(|&value| self.ty(value).rank()).max().unwrap_or(0);
        let widen = |&value: &Value| {
            let shape = self.shape(value);
            self.reshape(value, &[vec![1; rank - shape.len()], shape].concat())
        };
        values.iter().map(widen).try_collect()
    }

    /// A scalar function of operands that broadcast as NumPy's do.
    pub fn apply(
        &mut self,
        function: Function,
        operands: &[Value],
        element: Element,
    ) -> Result<Value> {
        let operands = self.aligned(operands)?;
        self.compute(element, |builder, ty| {
            nn::ElementwiseOp::build(builder, &operands, function, ty)
        })
    }

    /// The values [converted](Element::convert) to `element`.
    pub fn cast(&mut self, value: Value, element: Element) -> Result<Value> {
        if self.element(value) == element {
            Ok(value)
        } else {
            self.apply(Function::Identity, &[value], element)
        }
    }

    /// A requantisation, whose parameters broadcast as NumPy's do.
    pub fn rescale(&mut self, input: Value, how: Rescale, element: Element) -> Result<Value> {
        let Rescale { multiplier, offset, shift, rounding, zero_point, min, max } = how;
        let aligned = self.aligned(&[input, multiplier, offset, shift])?;
        let (input, multiplier, offset, shift) = aligned.into_iter().collect_tuple().expect("four");
        self.compute(element, |builder, ty| {
            nn::RescaleOp::build(
                builder, input, multiplier, offset, shift, rounding, zero_point, min, max, ty,
            )
        })
    }

    /// A convolution that pads with zeros.
    pub fn conv(
        &mut self,
        input: Value,
        weight: Value,
        how: Conv,
        element: Element,
    ) -> Result<Value> {
        let Conv { window, groups, channels_last } = how;
        self.compute(element, |builder, ty| {
            nn::ConvOp::build(builder, input, weight, window, groups, channels_last, None, ty)
        })
    }

    /// A product of matrices, whose leading axes broadcast as NumPy's do.
    pub fn matmul(&mut self, lhs: Value, rhs: Value, element: Element) -> Result<Value> {
        let aligned = self.aligned(&[lhs, rhs])?;
        self.compute(element, |builder, ty| {
            nn::MatmulOp::build(builder, aligned[0], aligned[1], ty)
        })
    }

    /// A reduction of each window; `size` and `window` cover every axis.
    pub fn pool(
        &mut self,
        function: Function,
        input: Value,
        size: Vec<i64>,
        window: Window,
        element: Element,
    ) -> Result<Value> {
        self.compute(element, |builder, ty| {
            nn::PoolOp::build(builder, input, function, size, window, ty)
        })
    }

    /// A reduction along `axes`, which keep size 1.
    pub fn reduce(
        &mut self,
        function: Function,
        input: Value,
        axes: Vec<i64>,
        element: Element,
    ) -> Result<Value> {
        self.compute(element, |builder, ty| nn::ReduceOp::build(builder, input, function, axes, ty))
    }

    /// The slices of `data` that `indices` pick along `axis`. Indices are clamped.
    pub fn gather(&mut self, data: Value, indices: Value, axis: i64) -> Result<Value> {
        self.compute(self.element(data), |builder, ty| {
            nn::GatherOp::build(builder, data, indices, axis, ty)
        })
    }

    /// Axis `i` of the result is axis `permutation[i]` of the input.
    pub fn transpose(&mut self, input: Value, permutation: Vec<i64>) -> Result<Value> {
        self.compute(self.element(input), |builder, ty| {
            nn::TransposeOp::build(builder, input, permutation, ty)
        })
    }

    /// The input repeated to `sizes`, as NumPy broadcasts.
    pub fn broadcast(&mut self, input: Value, sizes: Vec<i64>) -> Result<Value> {
        let shape = self.shape(input);
        ensure!(shape.len() <= sizes.len(), "cannot broadcast {shape:?} to {sizes:?}");
        let input = self.reshape(input, &[vec![1; sizes.len() - shape.len()], shape].concat())?;
        self.compute(self.element(input), |builder, ty| {
            nn::BroadcastOp::build(builder, input, sizes, ty)
        })
    }

    /// The same elements in another shape.
    pub fn reshape(&mut self, input: Value, shape: &[i64]) -> Result<Value> {
        let reshaped = tensor::reshape(&mut self.builder, input, shape)?;
        Ok(if reshaped == input { input } else { self.folded(reshaped) })
    }

    /// A slice of the input.
    pub fn slice(&mut self, input: Value, slice: Slice) -> Result<Value> {
        slice.extract(&mut self.builder, input).map(|value| self.folded(value))
    }

    /// `dest`, with a slice replaced by `source`.
    pub fn update(&mut self, dest: Value, slice: Slice, source: Value) -> Result<Value> {
        slice.insert(&mut self.builder, source, dest).map(|value| self.folded(value))
    }

    /// The inputs joined along `axis`.
    pub fn concat(&mut self, inputs: &[Value], axis: i64) -> Result<Value> {
        let element = self.element(*inputs.first().ok_or("there is nothing to join")?);
        self.compute(element, |builder, ty| tensor::ConcatOp::build(builder, inputs, axis, ty))
    }

    /// The input with `value` around it.
    pub fn pad(
        &mut self,
        input: Value,
        low: Vec<i64>,
        high: Vec<i64>,
        value: Scalar,
    ) -> Result<Value> {
        tensor::pad(&mut self.builder, input, low, high, value).map(|value| self.folded(value))
    }
}
