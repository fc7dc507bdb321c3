//! The `tensor` dialect: upstream's structural ops, with static sizes.

use itertools::izip;
use pliron_derive::op_interface_impl;

use crate::ir::prelude::*;
use crate::ir::{MAX_ELEMENTS, Syntax, dense_strides};
use crate::nn::{self, Computation, Function, Id, NestBuilder, operand_types};
use crate::{arith, ensure, op, shape};

fn check_same_element(ctx: &Context, op: impl OpExt, operands: &[Value]) -> Verdict {
    let element = op.result(ctx).tensor(ctx).element;
    let differs =
        operands.iter().map(|operand| operand.tensor(ctx)).find(|it| it.element != element);
    differs
        .map_or(Ok(()), |operand| Err(format!("cannot turn {operand} into elements of {element}")))
}

op! {
    /// The size of one axis of a tensor.
    DimOp = "tensor.dim"(source, index) {} -> Value;
    pure: true,
    syntax: Syntax::Format("attr-dict $source, $index : type($source)"),
    result_type: Some(|ctx, _| Some(Element::Index.handle(ctx)));
    @verify(op, ctx) {
        let is_index = |value: Value| value.scalar(ctx) == Some(Element::Index);
        ensure!(is_index(op.index(ctx)) && is_index(op.result(ctx)), "takes and gives an index");
        shape::check_axis(ctx, op.index(ctx), &op.source(ctx).expect(ctx, "a tensor")?)
    }
}

op! {
    /// The same elements, in row-major order, in the shape that the constant `sizes` holds.
    ReshapeOp = "tensor.reshape"(source, sizes) {} -> Value;
    pure: true,
    syntax: Syntax::Format("$source($sizes) attr-dict : functional-type");
}

/// Inserts a reshape, unless `source` has that shape.
pub fn reshape(builder: &mut Builder<'_>, source: Value, shape: &[i64]) -> Result<Value> {
    let ty = source.tensor(builder.ctx);
    if ty.shape == shape {
        return Ok(source);
    }
    let sizes = Dense::new(vec![shape.len() as i64], Element::I64, shape.iter().copied());
    let sizes = arith::tensor(builder, sizes);
    nn::infer(builder, ty.element, |builder, ty| ReshapeOp::build(builder, source, sizes, ty))
}

#[op_interface_impl]
impl Computation for ReshapeOp {
    fn shape(&self, ctx: &Context) -> Verdict<Vec<i64>> {
        check_same_element(ctx, *self, &[self.source(ctx)])?;
        let sizes = arith::known::<Dense>(ctx, self.sizes(ctx));
        let sizes = sizes.filter(|sizes| sizes.shape().len() == 1 && sizes.count() <= 64);
        let shape: Vec<_> = sizes.ok_or("needs a constant list of sizes")?.ints().collect();
        let source = self.source(ctx).tensor(ctx);
        let count = shape.iter().try_fold(1i64, |count, &size| count.checked_mul(size));
        ensure!(count == Some(source.count()), "cannot give {source} the shape {shape:?}");
        Ok(shape)
    }

    fn element_at(&self, nest: &mut NestBuilder<'_>, at: &[Id]) -> Id {
        let (source, result) = (self.source(nest.ctx), self.result(nest.ctx).tensor(nest.ctx));
        let terms: Vec<_> =
            dense_strides(&result.shape).into_iter().zip(at.iter().copied()).collect();
        let (position, shape) = (nest.linear(0, &terms), source.tensor(nest.ctx).shape);
        let index = izip!(dense_strides(&shape), shape).map(|(stride, size)| {
            let whole = nest.apply_to(Function::FloorDiv, position, stride);
            nest.apply_to(Function::Rem, whole, size)
        });
        let index: Vec<_> = index.collect();
        nest.read(source, &index)
    }
}

/// Evenly spaced elements along each axis of a tensor.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Slice {
    /// The first index.
    pub offsets: Vec<i64>,
    /// The number of elements.
    pub sizes: Vec<i64>,
    /// The distance between them, which is positive.
    pub strides: Vec<i64>,
}

impl Slice {
    fn of(ctx: &Context, op: impl OpExt) -> Self {
        let [offsets, sizes, strides] = ["static_offsets", "static_sizes", "static_strides"]
            .map(|name| op.attr(ctx, name).expect("declared"));
        Self { offsets, sizes, strides }
    }

    fn check(&self, whole: &TensorType) -> Verdict {
        let Self { offsets, sizes, strides } = self;
        let has_rank = [offsets, sizes, strides].iter().all(|list| list.len() == whole.rank());
        let inside =
            izip!(offsets, sizes, strides, &whole.shape).all(|(offset, size, stride, extent)| {
                [offset, size, stride].iter().all(|it| (0..=MAX_ELEMENTS).contains(it))
                    && *stride > 0
                    && (*size == 0 || offset + (size - 1) * stride < *extent)
            });
        ensure!(
            has_rank && inside,
            "has a slice {offsets:?} {sizes:?} {strides:?} that is not inside {whole}"
        );
        Ok(())
    }

    /// Inserts an op that takes this slice of `source`.
    pub fn extract(self, builder: &mut Builder<'_>, source: Value) -> Result<Value> {
        let Self { offsets, sizes, strides } = self;
        nn::infer(builder, source.tensor(builder.ctx).element, |builder, ty| {
            ExtractSliceOp::build(builder, source, offsets, sizes, strides, ty)
        })
    }

    /// Inserts an op that gives `dest` with this slice replaced by `source`.
    pub fn insert(self, builder: &mut Builder<'_>, source: Value, dest: Value) -> Result<Value> {
        let Self { offsets, sizes, strides } = self;
        nn::infer(builder, dest.tensor(builder.ctx).element, |builder, ty| {
            InsertSliceOp::build(builder, source, dest, offsets, sizes, strides, ty)
        })
    }
}

op! {
    /// A slice of a tensor, of the same rank.
    ExtractSliceOp = "tensor.extract_slice"(source) {
        static_offsets: Vec<i64>,
        static_sizes: Vec<i64>,
        static_strides: Vec<i64>,
    } -> Value;
    pure: true,
    syntax: Syntax::Format(
        "$source$static_offsets $static_sizes $static_strides attr-dict : type($source) to type(results)"
    ),
    segments: &[1, 0, 0, 0];
}

#[op_interface_impl]
impl Computation for ExtractSliceOp {
    fn shape(&self, ctx: &Context) -> Verdict<Vec<i64>> {
        check_same_element(ctx, *self, &self.operands(ctx))?;
        Slice::of(ctx, *self).check(&self.source(ctx).tensor(ctx))?;
        Ok(self.static_sizes(ctx))
    }

    fn element_at(&self, nest: &mut NestBuilder<'_>, at: &[Id]) -> Id {
        let slice = Slice::of(nest.ctx, *self);
        let index = izip!(slice.offsets, slice.strides, at)
            .map(|(offset, stride, &id)| nest.linear(offset, &[(stride, id)]));
        let index: Vec<_> = index.collect();
        nest.read(self.source(nest.ctx), &index)
    }
}

op! {
    /// `dest`, with a slice of it replaced by `source`.
    InsertSliceOp = "tensor.insert_slice"(source, dest) {
        static_offsets: Vec<i64>,
        static_sizes: Vec<i64>,
        static_strides: Vec<i64>,
    } -> Value;
    pure: true,
    syntax: Syntax::Format(
        "$source into $dest$static_offsets $static_sizes $static_strides attr-dict \
         : type($source) into type($dest)"
    ),
    result_type: Some(|ctx, draft| Some(draft.operands.get(1)?.ty(ctx))),
    segments: &[1, 1, 0, 0, 0];
}

#[op_interface_impl]
impl Computation for InsertSliceOp {
    fn shape(&self, ctx: &Context) -> Verdict<Vec<i64>> {
        check_same_element(ctx, *self, &self.operands(ctx))?;
        let (source, dest) = (self.source(ctx).tensor(ctx), self.dest(ctx).tensor(ctx));
        Slice::of(ctx, *self).check(&dest)?;
        ensure!(
            source.shape == self.static_sizes(ctx),
            "needs {source} to have the size of the slice"
        );
        Ok(dest.shape)
    }

    fn element_at(&self, nest: &mut NestBuilder<'_>, at: &[Id]) -> Id {
        let (ctx, slice) = (nest.ctx, Slice::of(nest.ctx, *self));
        let (mut index, mut remainders) = (Vec::new(), Vec::new());
        for (offset, stride, &id) in izip!(slice.offsets, slice.strides, at) {
            let distance = nest.linear(-offset, &[(1, id)]);
            index.push(nest.apply_to(Function::FloorDiv, distance, stride));
            remainders.push(nest.apply_to(Function::Rem, distance, stride));
        }
        let bounds = [slice.sizes, vec![1; at.len()]].concat();
        let is_replaced = nest.is_inside(&[&index[..], &remainders].concat(), &bounds);
        let new = nest.read_or(self.source(ctx), &index, Some(Scalar::Int(0)));
        let old = nest.read(self.dest(ctx), at);
        nest.apply(Function::Select, &[is_replaced, new, old])
    }
}

op! {
    /// Joins tensors along the axis `dim`.
    ConcatOp = "tensor.concat"(; inputs) { dim: i64 } -> Value;
    pure: true,
    syntax: Syntax::Format("dim($dim) $inputs attr-dict : functional-type");
}

#[op_interface_impl]
impl Computation for ConcatOp {
    fn shape(&self, ctx: &Context) -> Verdict<Vec<i64>> {
        check_same_element(ctx, *self, &self.inputs(ctx))?;
        let (inputs, axis) = (operand_types(ctx, *self), self.dim(ctx) as usize);
        let first = inputs.first().filter(|first| axis < first.rank());
        let mut shape =
            first.ok_or(format!("needs inputs that have an axis {}", self.dim(ctx)))?.shape.clone();
        for input in &inputs[1..] {
            let agrees = |other| other == axis || input.shape[other] == shape[other];
            ensure!(
                input.rank() == shape.len() && (0..shape.len()).all(agrees),
                "cannot join {input} to {}",
                inputs[0]
            );
            shape[axis] += input.shape[axis];
        }
        Ok(shape)
    }

    fn element_at(&self, nest: &mut NestBuilder<'_>, at: &[Id]) -> Id {
        let (ctx, axis) = (nest.ctx, self.dim(nest.ctx) as usize);
        let (mut start, mut joined) = (0, nest.constant(0));
        for input in self.inputs(ctx) {
            let mut index = at.to_vec();
            index[axis] = nest.linear(-start, &[(1, at[axis])]);
            let part = nest.read_or(input, &index, Some(Scalar::Int(0)));
            let is_earlier = nest.apply_to(Function::Less, at[axis], start);
            joined = nest.apply(Function::Select, &[is_earlier, joined, part]);
            start += input.tensor(ctx).shape[axis];
        }
        joined
    }
}

op! {
    /// Surrounds a tensor with the constant that the region yields.
    PadOp = "tensor.pad"(source) {
        static_low: Vec<i64>,
        static_high: Vec<i64>,
    } -> Value;
    pure: true,
    regions: 1,
    terminator: Some(YieldOp::NAME),
    syntax: Syntax::Format(
        "$source low$static_low high$static_high region attr-dict : type($source) to type(results)"
    ),
    segments: &[1, 0, 0];
}

op! {
    /// Ends the region of `tensor.pad` with the padding's value.
    YieldOp = "tensor.yield"(value) {} -> Nothing;
    syntax: Syntax::Format("$value attr-dict : type($value)");
}

/// Inserts an op that pads `source` with `value`.
pub fn pad(
    builder: &mut Builder<'_>,
    source: Value,
    low: Vec<i64>,
    high: Vec<i64>,
    value: Scalar,
) -> Result<Value> {
    let ty = source.tensor(builder.ctx);
    nn::infer(builder, ty.element, |builder, result| {
        let padded = PadOp::build(builder, source, low, high, result);
        let indices = vec![Element::Index.handle(builder.ctx); ty.rank()];
        let (mut inner, _) = builder.enter(padded.defining_op().expect("just built"), 0, &indices);
        // `arith.constant` makes only signless scalars, but tensors of any element type.
        let value = arith::tensor(&mut inner, Dense::splat(Vec::new(), ty.element, value));
        let scalar = ty.element.handle(inner.ctx);
        let value = ExtractOp::build(&mut inner, value, scalar);
        YieldOp::build(&mut inner, value);
        padded
    })
}

impl PadOp {
    /// The value of the padding, if it is a constant of the tensor's element type.
    pub fn padding(self, ctx: &Context) -> Option<Scalar> {
        let (value, element) =
            (self.body(ctx).yielded(ctx)[0], self.source(ctx).tensor(ctx).element);
        let value = value.producer::<ExtractOp>(ctx).map_or(value, |extract| extract.source(ctx));
        match arith::known(ctx, value)? {
            Attr::Number(value, ty) if ty == element => Some(value),
            Attr::Dense(values) if values.element() == element => values.as_splat(),
            _ => None,
        }
    }
}

op! {
    /// The only element of a tensor of rank 0.
    ExtractOp = "tensor.extract"(source) {} -> Value;
    pure: true,
    syntax: Syntax::Format("$source[] attr-dict : type($source)"),
    result_type: Some(|ctx, draft| Some(draft.operands[0].ty(ctx).get::<TensorType>(ctx)?.element.handle(ctx)));
    @verify(op, ctx) {
        let source: TensorType = op.source(ctx).expect(ctx, "a tensor")?;
        ensure!(
            source.rank() == 0 && op.result(ctx).scalar(ctx) == Some(source.element),
            "takes the element of a tensor of rank 0"
        );
        Ok(())
    }
}

#[op_interface_impl]
impl Computation for PadOp {
    fn shape(&self, ctx: &Context) -> Verdict<Vec<i64>> {
        check_same_element(ctx, *self, &self.operands(ctx))?;
        ensure!(self.padding(ctx).is_some(), "needs a constant of its element type as padding");
        let (source, low, high) =
            (self.source(ctx).tensor(ctx), self.static_low(ctx), self.static_high(ctx));
        let is_padding = |sizes: &[i64]| {
            sizes.len() == source.rank()
                && sizes.iter().all(|size| (0..=MAX_ELEMENTS).contains(size))
        };
        ensure!(
            is_padding(&low) && is_padding(&high),
            "needs padding of zero or more for each axis"
        );
        Ok(izip!(low, source.shape, high).map(|(low, size, high)| low + size + high).collect())
    }

    fn element_at(&self, nest: &mut NestBuilder<'_>, at: &[Id]) -> Id {
        let ctx = nest.ctx;
        let index: Vec<_> = izip!(self.static_low(ctx), at)
            .map(|(low, &id)| nest.linear(-low, &[(1, id)]))
            .collect();
        nest.read_or(self.source(ctx), &index, self.padding(ctx))
    }
}
