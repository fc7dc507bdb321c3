//! The loops of the generic kernel, and its reads.

use deeploy_dialects::ir::prelude::*;
use deeploy_dialects::kernel::{BufferType, LoadOp, StoreOp, register_type};
use deeploy_dialects::math::FmaOp;
use deeploy_dialects::nn::{Function, Id, Node, Range, Reduction};
use itertools::{Itertools, izip};
use rustc_hash::FxHashMap;

use super::Generic;
use super::scalars::{self, Number};
use crate::index::{Index, ceil_div, repeat};

/// Outer axes are merged until each core has this many of their points, so that shares are even.
const POINTS_PER_CORE: i64 = 8;

/// A buffer that holds a box of a tensor.
pub(super) struct View {
    pub buffer: Value,
    pub ty: BufferType,
    /// The tensor's index of the buffer's first element.
    pub start: Vec<Index>,
    /// Whether the box reaches into a border that holds what is read outside the tensor.
    pub has_border: bool,
}

impl View {
    fn position(&self, at: &[Index]) -> Index {
        let along = izip!(at, &self.start, &self.ty.strides);
        along.fold(Index::default(), |sum, (index, start, &stride)| {
            sum.plus(stride, index).plus(-stride, start)
        })
    }
}

/// One output of a block, by its offset along each axis.
type Lane = Vec<i64>;
/// An axis of the nest, the turns of its loop, and how far each turn goes.
type Level = (usize, i64, i64);
type Body<'f> = dyn FnMut(&mut Loops<'_>, &mut Builder<'_>, &[Value]) -> Vec<Value> + 'f;

pub(super) struct Loops<'a> {
    kernel: &'a Generic,
    inputs: Vec<Option<View>>,
    output: View,
    block: Vec<i64>,
    /// The nest's counters at a block's first output, in the whole result's terms.
    counters: Vec<Index>,
    /// The nodes that have been emitted and are in sight. Lanes share those that are equal.
    values: FxHashMap<(Id, Lane), Number>,
}

impl<'a> Loops<'a> {
    pub fn new(
        kernel: &'a Generic,
        inputs: Vec<Option<View>>,
        output: View,
        origin: Vec<Index>,
    ) -> Self {
        let (block, _) = kernel.blocking(&output.ty.shape);
        Self { kernel, inputs, output, block, counters: origin, values: FxHashMap::default() }
    }

    /// Loops over one core's run of the outermost axes, and over all of the others.
    pub fn share(&mut self, builder: &mut Builder<'_>, core: Value) {
        let level =
            |axis: usize| (axis, self.output.ty.shape[axis] / self.block[axis], self.block[axis]);
        let levels = self.output.ty.axes_inside_out().into_iter().rev().map(level).collect_vec();
        let (cores, mut shared, mut points) = (self.kernel.cores, 0, 1);
        while shared < levels.len() && points % cores != 0 && points < POINTS_PER_CORE * cores {
            (points, shared) = (points * levels[shared].1, shared + 1);
        }
        let ((outer, inner), each) = (levels.split_at(shared), ceil_div(points, cores));
        let start = Index::default().plus(if cores > 1 { each } else { 0 }, &core.into());
        let end = Index::from(each).plus(1, &start);
        let end = if points % cores == 0 { end } else { end.at_most(builder, points) };
        repeat(builder, [start, end], &[], |builder, point, _| {
            let digits =
                point.digits(builder, &outer.iter().map(|&(_, turns, _)| turns).collect_vec());
            izip!(outer, digits).for_each(|(&level, digit)| self.step(level, &digit));
            self.nested(builder, inner, &[], &mut |loops, builder, _| {
                loops.compute_block(builder);
                Vec::new()
            })
        });
    }

    fn step(&mut self, (axis, _, size): Level, turn: &Index) {
        self.counters[axis] = std::mem::take(&mut self.counters[axis]).plus(size, turn);
    }

    /// Nests loops, and carries values through them all.
    fn nested(
        &mut self,
        builder: &mut Builder<'_>,
        levels: &[Level],
        carried: &[Value],
        body: &mut Body<'_>,
    ) -> Vec<Value> {
        let Some((&level, inner)) = levels.split_first() else {
            return body(self, builder, carried);
        };
        repeat(builder, [0.into(), level.1.into()], carried, |builder, turn, carried| {
            self.step(level, &turn);
            self.nested(builder, inner, carried, body)
        })
    }

    fn compute_block(&mut self, builder: &mut Builder<'_>) {
        let nest = &self.kernel.nest;
        let lanes = self.block.iter().map(|&size| 0..size).multi_cartesian_product().collect_vec();
        if let Some(reduction) = &nest.reduction {
            self.reduce(builder, reduction, &lanes);
        }
        for lane in &lanes {
            let stored = self
                .value(builder, nest.stored(), lane)
                .as_type(builder, register_type(self.output.ty.element));
            let position = self.output.position(&self.counters_of(lane)).emit(builder);
            StoreOp::build(builder, stored, self.output.buffer, position);
        }
    }

    fn reduce(&mut self, builder: &mut Builder<'_>, reduction: &Reduction, lanes: &[Lane]) {
        let nest = &self.kernel.nest;
        let (varies, range) = (nest.varies_in_reduction(), nest.range(reduction.outcome));
        let is_fixed_read = |id: &Id| !varies[id.0] && matches!(nest.node(*id), Node::Read { .. });
        for (read, lane) in
            nest.steps(reduction.term).into_iter().filter(is_fixed_read).cartesian_product(lanes)
        {
            self.value(builder, read, lane);
        }
        let (outside, width) = (self.values.clone(), Number::width_of(range));
        let initial =
            vec![Number::constant(builder, reduction.initial).as_type(builder, width); lanes.len()];
        // The longest loop goes innermost, where the C compiler does most for it.
        let levels = (nest.rank()..nest.extents.len()).map(|axis| (axis, nest.extents[axis], 1));
        let levels = levels.sorted_by_key(|&(_, turns, _)| turns).collect_vec();
        let outcomes = self.nested(builder, &levels, &initial, &mut |loops, builder, so_far| {
            izip!(so_far, lanes)
                .map(|(&so_far, lane)| loops.take_term(builder, reduction, so_far, lane))
                .collect()
        });
        self.values = outside;
        for (outcome, lane) in izip!(outcomes, lanes) {
            self.values
                .insert((reduction.outcome, lane.clone()), Number::new(builder, outcome, range));
        }
    }

    fn take_term(
        &mut self,
        builder: &mut Builder<'_>,
        reduction: &Reduction,
        so_far: Value,
        lane: &Lane,
    ) -> Value {
        let nest = &self.kernel.nest;
        let (range, ty) = (nest.range(reduction.outcome), so_far.ty(builder.ctx));
        if let (Function::Add, Node::Apply(Function::Mul, factors), None) =
            (reduction.function, nest.node(reduction.term), range)
            && self.kernel.has_fma
        {
            let [a, b] = [0, 1].map(|factor| {
                self.value(builder, factors[factor], lane).as_type(builder, Element::F32)
            });
            return FmaOp::build(builder, a, b, so_far, ty);
        }
        let operands =
            [Number::new(builder, so_far, range), self.value(builder, reduction.term, lane)];
        scalars::apply(builder, reduction.function, &operands, range)
            .as_type(builder, Number::width_of(range))
    }

    fn counters_of(&self, lane: &Lane) -> Vec<Index> {
        let offsets = lane.iter().copied().chain(std::iter::repeat(0));
        izip!(&self.counters, offsets)
            .map(|(counter, offset)| Index::from(offset).plus(1, counter))
            .collect()
    }

    fn value(&mut self, builder: &mut Builder<'_>, id: Id, lane: &Lane) -> Number {
        let depends_on = |axis: usize| i64::from(self.kernel.dependencies[id.0] >> axis & 1);
        let key =
            (id, lane.iter().enumerate().map(|(axis, offset)| offset * depends_on(axis)).collect());
        if let Some(&known) = self.values.get(&key) {
            return known;
        }
        let (nest, range) = (&self.kernel.nest, self.kernel.nest.range(id));
        let number = match nest.node(id) {
            Node::Constant(value) => Number::constant(builder, *value),
            Node::Index(_) => {
                let value = self.index(builder, id, lane).emit(builder);
                Number::new(builder, value, range)
            }
            Node::Read { operand, at, outside } => {
                self.read(builder, (*operand, at, *outside), range, lane)
            }
            Node::Apply(function, operands) => {
                let operands = operands
                    .iter()
                    .map(|&operand| self.value(builder, operand, lane))
                    .collect_vec();
                scalars::apply(builder, *function, &operands, range)
            }
            Node::Convert(element, operand) => {
                let operand = self.value(builder, *operand, lane);
                scalars::convert(builder, *element, operand)
            }
            Node::Reduced => unreachable!("emitted before its users"),
        };
        self.values.insert(key, number);
        number
    }

    fn index(&mut self, builder: &mut Builder<'_>, id: Id, lane: &Lane) -> Index {
        match self.kernel.nest.affine(id) {
            Some(affine) => Index::of(builder, &affine, &self.counters_of(lane)),
            None => self.value(builder, id, lane).as_type(builder, Element::I32).into(),
        }
    }

    /// Outside the tensor, it loads the buffer's first element and drops it, so there is no branch.
    fn read(
        &mut self,
        builder: &mut Builder<'_>,
        (operand, at, outside): (usize, &[Id], Option<Scalar>),
        range: Option<Range>,
        lane: &Lane,
    ) -> Number {
        let index = at.iter().map(|&id| self.index(builder, id, lane)).collect_vec();
        let view = self.inputs[operand].as_ref().expect("it is read");
        let (buffer, ty) = (view.buffer, register_type(view.ty.element).handle(builder.ctx));
        let position = view.position(&index).emit(builder);
        let Some(outside) = outside.filter(|_| !view.has_border) else {
            let loaded = LoadOp::build(builder, buffer, position, ty);
            return Number::new(builder, loaded, range);
        };
        let [zero, mut is_inside] =
            [0, 1].map(|value| Number::constant(builder, Scalar::Int(value)));
        for (&id, size) in izip!(at, self.kernel.nest.operands[operand].tensor(builder.ctx).shape) {
            let (index, size) =
                (self.value(builder, id, lane), Number::constant(builder, Scalar::Int(size)));
            for (function, operands) in
                [(Function::LessOrEqual, [zero, index]), (Function::Less, [index, size])]
            {
                let test = scalars::compose(builder, function, &operands);
                is_inside = scalars::compose(builder, Function::Min, &[is_inside, test]);
            }
        }
        let position = Number::new(builder, position, Range::of_element(Element::I32));
        let position = scalars::compose(builder, Function::Select, &[is_inside, position, zero])
            .as_type(builder, Element::I32);
        let loaded = LoadOp::build(builder, buffer, position, ty);
        let operands =
            [is_inside, Number::new(builder, loaded, range), Number::constant(builder, outside)];
        scalars::apply(builder, Function::Select, &operands, range)
    }
}
