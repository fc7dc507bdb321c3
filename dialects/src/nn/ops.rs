//! The ops of `nn` that slide no window.

use itertools::Itertools;
use pliron_derive::op_interface_impl;

use super::windows::check_reducing;
use super::{Computation, Function, Id, LoopNest, NestBuilder, broadcast_shape, operand_types};
use crate::ir::Syntax;
use crate::ir::prelude::*;
use crate::{ensure, keywords, op};

fn common_shape(ctx: &Context, op: impl OpExt) -> Verdict<Vec<i64>> {
    broadcast_shape(operand_types(ctx, op).iter().map(|operand| &operand.shape[..]))
}

pub(super) fn check_integers(ctx: &Context, values: &[Value]) -> Verdict {
    let float =
        values.iter().map(|value| value.tensor(ctx)).find(|tensor| tensor.element.is_float());
    float.map_or(Ok(()), |float| Err(format!("expects integers, not {float}")))
}

pub(super) fn check_axis(axis: i64, tensor: &TensorType) -> Verdict<usize> {
    ensure!((0..tensor.rank() as i64).contains(&axis), "names axis {axis} of {tensor}");
    Ok(axis as usize)
}

op! {
    /// Applies a scalar function. The operands have one rank, and their axes of size 1 repeat.
    ElementwiseOp = "nn.elementwise"(; inputs) { function: Function } -> Value;
    pure: true,
    syntax: Syntax::Format("$function $inputs attr-dict : functional-type");
}

#[op_interface_impl]
impl Computation for ElementwiseOp {
    fn shape(&self, ctx: &Context) -> Verdict<Vec<i64>> {
        let (function, inputs) = (self.function(ctx), self.inputs(ctx));
        let (arity, count) = (function.arity(), inputs.len());
        ensure!(count == arity, "applies {function} to {arity} operands, not {count}");
        if function.needs_integers() {
            check_integers(ctx, &inputs)?;
        }
        common_shape(ctx, *self)
    }

    fn element_at(&self, nest: &mut NestBuilder<'_>, at: &[Id]) -> Id {
        let inputs =
            self.inputs(nest.ctx).iter().map(|&input| nest.read_broadcast(input, at)).collect_vec();
        nest.apply(self.function(nest.ctx), &inputs)
    }
}

keywords! {
    /// How `nn.rescale` rounds when it shifts.
    pub enum Rounding {
        /// Down.
        Floor = "floor",
        /// To the nearest, with ties up: Deeploy's rule, and TOSA's `SINGLE_ROUND`.
        HalfUp = "half_up",
        /// To the nearest, with ties to even: ONNX's rule.
        HalfEven = "half_even",
        /// First to 31 bits with ties up, then with ties away from zero: TFLite Micro's rule,
        /// and TOSA's `DOUBLE_ROUND`.
        Double = "double",
    }
}

op! {
    /// Requantises integers, with operands that broadcast:
    /// `clamp(round((input * multiplier + offset) / 2^shift) + zero_point, min, max)`.
    RescaleOp = "nn.rescale"(input, multiplier, offset, shift) {
        rounding: Rounding,
        zero_point: i64,
        min: i64,
        max: i64,
    } -> Value;
    pure: true,
    syntax: Syntax::Format("$rounding $operands attr-dict : functional-type");
}

#[op_interface_impl]
impl Computation for RescaleOp {
    fn shape(&self, ctx: &Context) -> Verdict<Vec<i64>> {
        check_integers(ctx, &self.operands(ctx))?;
        let (min, max, element) =
            (self.min(ctx), self.max(ctx), self.result(ctx).tensor(ctx).element);
        ensure!(
            min <= max && element.holds(min, max),
            "clamps to {min}..={max}, which is no range of {element}"
        );
        common_shape(ctx, *self)
    }

    fn element_at(&self, nest: &mut NestBuilder<'_>, at: &[Id]) -> Id {
        use Function::{Add, And, Less, Min, Select, Shl, Shr, Sub};
        let ctx = nest.ctx;
        let read = self.operands(ctx).into_iter().map(|operand| nest.read_broadcast(operand, at));
        let (input, multiplier, offset, shift) = read.collect_tuple().expect("four operands");
        let [zero, one] = [0, 1].map(|value| nest.constant(value));
        let unit = nest.apply(Shl, &[one, shift]);
        let half = nest.apply(Shr, &[unit, one]);
        let nudge = match self.rounding(ctx) {
            Rounding::Floor => zero,
            Rounding::HalfUp => half,
            Rounding::HalfEven => {
                let floor = nest.scale(input, multiplier, offset, shift);
                let is_odd = nest.apply(And, &[floor, one]);
                let is_even = nest.apply(Sub, &[one, is_odd]);
                let withheld = nest.apply(Min, &[is_even, half]);
                nest.apply(Sub, &[half, withheld])
            }
            Rounding::Double => {
                let [down, up, first_shift] =
                    [-1 << 30, 1 << 30, 31].map(|value| nest.constant(value));
                let is_negative = nest.apply(Less, &[input, zero]);
                let outward = nest.apply(Select, &[is_negative, down, up]);
                let rounds_twice = nest.apply(Less, &[first_shift, shift]);
                let extra = nest.apply(Select, &[rounds_twice, outward, zero]);
                nest.apply(Add, &[half, extra])
            }
        };
        let addend = nest.apply(Add, &[offset, nudge]);
        let scaled = nest.scale(input, multiplier, addend, shift);
        let centred = nest.apply_to(Add, scaled, self.zero_point(ctx));
        nest.clamp(centred, self.min(ctx), self.max(ctx))
    }
}

op! {
    /// Multiplies `[..., m, k]` by `[..., k, n]`. The leading axes broadcast.
    MatmulOp = "nn.matmul"(lhs, rhs) {} -> Value;
    pure: true;
}

#[op_interface_impl]
impl Computation for MatmulOp {
    fn shape(&self, ctx: &Context) -> Verdict<Vec<i64>> {
        let (lhs, rhs) = (self.lhs(ctx).tensor(ctx), self.rhs(ctx).tensor(ctx));
        match (&lhs.shape[..], &rhs.shape[..]) {
            ([lhs_batch @ .., m, k], [rhs_batch @ .., depth, n]) if k == depth => {
                Ok([broadcast_shape([lhs_batch, rhs_batch])?, vec![*m, *n]].concat())
            }
            _ => Err(format!("cannot multiply {lhs} by {rhs}")),
        }
    }

    fn element_at(&self, nest: &mut NestBuilder<'_>, at: &[Id]) -> Id {
        let (lhs, rhs) = (self.lhs(nest.ctx), self.rhs(nest.ctx));
        let (batch, last) = at.split_at(at.len() - 2);
        nest.reduce(Function::Add, &lhs.tensor(nest.ctx).shape[at.len() - 1..], |nest, k| {
            let left = nest.read_broadcast(lhs, &[batch, &[last[0], k[0]]].concat());
            let right = nest.read_broadcast(rhs, &[batch, &[k[0], last[1]]].concat());
            nest.apply(Function::Mul, &[left, right])
        })
    }
}

op! {
    /// Reduces along `axes` with `function`: `add`, `mul`, `min` or `max`. They keep size 1.
    ReduceOp = "nn.reduce"(input) { function: Function, axes: Vec<i64> } -> Value;
    pure: true,
    syntax: Syntax::Format("$function $input along $axes attr-dict : functional-type");
}

#[op_interface_impl]
impl Computation for ReduceOp {
    fn shape(&self, ctx: &Context) -> Verdict<Vec<i64>> {
        check_reducing(self.function(ctx))?;
        let (input, axes) = (self.input(ctx).tensor(ctx), self.axes(ctx));
        ensure!(axes.iter().all_unique(), "names an axis twice");
        let mut shape = input.shape.clone();
        for axis in axes {
            shape[check_axis(axis, &input)?] = 1;
        }
        Ok(shape)
    }

    fn element_at(&self, nest: &mut NestBuilder<'_>, at: &[Id]) -> Id {
        let ctx = nest.ctx;
        let (input, axes) = (self.input(ctx), self.axes(ctx));
        let shape = input.tensor(ctx).shape;
        let extents = axes.iter().map(|&axis| shape[axis as usize]).collect_vec();
        nest.reduce(self.function(ctx), &extents, |nest, counters| {
            let mut index = at.to_vec();
            axes.iter().zip(counters).for_each(|(&axis, &counter)| index[axis as usize] = counter);
            nest.read(input, &index)
        })
    }
}

op! {
    /// Picks slices of `data` along `axis`, which the axes of `indices` replace in the result.
    /// An index is clamped to the axis. With one axis of data, this is a table look-up.
    GatherOp = "nn.gather"(data, indices) { axis: i64 } -> Value;
    pure: true,
    syntax: Syntax::Format("$data[$indices] along $axis attr-dict : functional-type");
}

#[op_interface_impl]
impl Computation for GatherOp {
    fn shape(&self, ctx: &Context) -> Verdict<Vec<i64>> {
        check_integers(ctx, &[self.indices(ctx)])?;
        let (data, indices) = (self.data(ctx).tensor(ctx), self.indices(ctx).tensor(ctx));
        let axis = check_axis(self.axis(ctx), &data)?;
        Ok([&data.shape[..axis], &indices.shape, &data.shape[axis + 1..]].concat())
    }

    fn element_at(&self, nest: &mut NestBuilder<'_>, at: &[Id]) -> Id {
        let ctx = nest.ctx;
        let (data, indices, axis) = (self.data(ctx), self.indices(ctx), self.axis(ctx) as usize);
        let after = axis + indices.tensor(ctx).rank();
        let index = nest.read(indices, &at[axis..after]);
        let index = nest.clamp(index, 0, data.tensor(ctx).shape[axis] - 1);
        nest.read(data, &[&at[..axis], &[index], &at[after..]].concat())
    }
}

op! {
    /// Reorders axes: axis `i` of the result is axis `permutation[i]` of the input.
    TransposeOp = "nn.transpose"(input) { permutation: Vec<i64> } -> Value;
    pure: true,
    syntax: Syntax::Format("$input by $permutation attr-dict : functional-type");
}

#[op_interface_impl]
impl Computation for TransposeOp {
    fn shape(&self, ctx: &Context) -> Verdict<Vec<i64>> {
        let (input, permutation) = (self.input(ctx).tensor(ctx), self.permutation(ctx));
        ensure!(
            permutation.iter().copied().sorted().eq(0..input.rank() as i64),
            "needs a permutation of {} axes, not {permutation:?}",
            input.rank()
        );
        Ok(permutation.iter().map(|&axis| input.shape[axis as usize]).collect())
    }

    fn element_at(&self, nest: &mut NestBuilder<'_>, at: &[Id]) -> Id {
        let by_input_axis = self.permutation(nest.ctx).into_iter().zip(at).sorted();
        nest.read(self.input(nest.ctx), &by_input_axis.map(|(_, &id)| id).collect_vec())
    }
}

op! {
    /// Repeats the input's axes of size 1 to `sizes`.
    BroadcastOp = "nn.broadcast"(input) { sizes: Vec<i64> } -> Value;
    pure: true,
    syntax: Syntax::Format("$input to $sizes attr-dict : functional-type");
}

#[op_interface_impl]
impl Computation for BroadcastOp {
    fn shape(&self, ctx: &Context) -> Verdict<Vec<i64>> {
        let (input, sizes) = (self.input(ctx).tensor(ctx), self.sizes(ctx));
        ensure!(
            broadcast_shape([&sizes[..], &input.shape])? == sizes,
            "cannot shrink {input} to {sizes:?}"
        );
        Ok(sizes)
    }

    fn element_at(&self, nest: &mut NestBuilder<'_>, at: &[Id]) -> Id {
        nest.read_broadcast(self.input(nest.ctx), at)
    }
}

op! {
    /// Ops that run as one loop nest, so that their intermediate tensors never exist.
    /// The body takes the operands, and holds one reduction at most.
    FusedOp = "nn.fused"(; inputs) {} -> Value;
    pure: true,
    regions: 1,
    isolated: true,
    terminator: Some(YieldOp::NAME),
    syntax: Syntax::Format("$inputs attr-dict : functional-type region");
}

op! {
    /// Ends the body of `nn.fused` or `kernel.layer` with its result.
    YieldOp = "nn.yield"(value) {} -> Nothing;
    syntax: Syntax::Format("$value attr-dict : type($value)");
}

/// The type that the body of `nn.fused` or `kernel.layer` yields, if it is one loop nest.
pub(crate) fn check_body(ctx: &Context, body: Block) -> Verdict<TensorType> {
    let yielded = body.yielded(ctx);
    ensure!(yielded.len() == 1, "needs its body to yield one value");
    for value in body.arguments(ctx).into_iter().chain(yielded) {
        super::computation::canonical(ctx, value)?;
    }
    Ok(LoopNest::of_block(ctx, body, &|_| None)?.result_type)
}

#[op_interface_impl]
impl Computation for FusedOp {
    fn shape(&self, ctx: &Context) -> Verdict<Vec<i64>> {
        let yielded = check_body(ctx, self.body(ctx))?;
        let arguments =
            self.body(ctx).arguments(ctx).into_iter().map(|argument| argument.tensor(ctx));
        ensure!(arguments.eq(operand_types(ctx, *self)), "needs its body to take its operands");
        ensure!(
            yielded.element == self.result(ctx).tensor(ctx).element,
            "needs its body to yield its result"
        );
        Ok(yielded.shape)
    }

    fn element_at(&self, nest: &mut NestBuilder<'_>, at: &[Id]) -> Id {
        let (ctx, body) = (nest.ctx, self.body(nest.ctx));
        for (argument, operand) in body.arguments(ctx).into_iter().zip(self.inputs(ctx)) {
            nest.alias(argument, operand);
        }
        nest.read(body.yielded(ctx)[0], at)
    }
}
