//! The generic kernel: any loop nest, as `scf` loops over `arith` and `math`.

mod scalars;

use deeploy_dialects::func::{FuncOp, ReturnOp};
use deeploy_dialects::ir::FunctionType;
use deeploy_dialects::ir::prelude::*;
use deeploy_dialects::kernel::{BufferType, LoadOp, StoreOp, register_type};
use deeploy_dialects::nn::{Function, Id, LoopNest, Node, Range};
use itertools::{Itertools, izip};
use scalars::Number;

use super::{CANDIDATES, Candidate, Cycles, Input, Kernel, Layer, Tile};
use crate::index::{Index, ceil_div, repeat};
use crate::target::InstructionSet;
use crate::tiling::Window;

/// What compiled C takes for one node of a formula, loop overhead included.
const CYCLES_PER_NODE: i64 = 4;
/// The call, and the loops' set-up.
const CALL_CYCLES: i64 = 80;
/// What a small function costs the first time.
const COLD_CYCLES: i64 = 400;
/// Outer axes are merged until each core has this many of their points, so that shares are even.
const POINTS_PER_CORE: i64 = 8;

#[linkme::distributed_slice(CANDIDATES)]
static CANDIDATE: Candidate = Candidate {
    name: "generic",
    signature: "any layer, of any types",
    needs: InstructionSet::C,
    accept: |layer| Ok(Box::new(Generic::new(layer))),
};

struct Generic {
    nest: LoopNest,
    /// For each argument that is read, its window.
    windows: Vec<Option<Window>>,
    cores: i64,
    cycles_per_element: i64,
}

impl Generic {
    fn new(layer: &Layer<'_>) -> Self {
        let nest = layer.nest.clone();
        let window = |(argument, ty): (usize, TensorType)| {
            layer.reads(argument).then(|| Window::inside(&nest, argument, &ty.shape))
        };
        let windows = layer.argument_types().into_iter().enumerate().map(window).collect();
        let cycles = |root| {
            let is_work = |id: &Id| !matches!(nest.node(*id), Node::Constant(_) | Node::Index(_));
            CYCLES_PER_NODE * (1 + nest.steps(root).into_iter().filter(is_work).count() as i64)
        };
        let terms: i64 = nest.extents[nest.rank()..].iter().product();
        let cycles_per_element =
            cycles(nest.result) + nest.reduction.as_ref().map_or(0, |it| terms * cycles(it.term));
        Self { nest, windows, cores: layer.cores, cycles_per_element }
    }
}

impl Kernel for Generic {
    fn inputs(&self) -> Vec<Input> {
        self.windows
            .iter()
            .map(|window| if window.is_some() { Input::AnyLayout } else { Input::Absorbed })
            .collect()
    }

    fn reaches_l2(&self) -> bool {
        true
    }

    fn cycles(&self, tile: &[i64]) -> Cycles {
        let cycles =
            ceil_div(tile.iter().product(), self.cores).saturating_mul(self.cycles_per_element);
        Cycles { warm: CALL_CYCLES + cycles.min(1 << 40), cold: COLD_CYCLES }
    }

    /// The function takes the core's number, then the arguments of the call.
    fn generate(&self, builder: &mut Builder<'_>, name: &str, tile: &Tile) -> OpPtr {
        let index_type = Element::I32.handle(builder.ctx);
        let buffers = tile
            .inputs
            .iter()
            .chain([&tile.output])
            .map(|buffer| buffer.clone().handle(builder.ctx));
        let inputs = [index_type]
            .into_iter()
            .chain(buffers)
            .chain(tile.tiled_axes.iter().map(|_| index_type))
            .collect_vec();
        let function = FuncOp::declare(
            builder,
            name,
            FunctionType { inputs: inputs.clone(), results: Vec::new() },
        );
        function.set_attr(builder.ctx, "sym_visibility", String::from("private"));
        let (mut builder, arguments) = builder.enter(function, 0, &inputs);
        let (core, (buffers, origins)) =
            (arguments[0], arguments[1..].split_at(tile.inputs.len() + 1));

        let mut origin = vec![Index::default(); self.nest.extents.len()];
        izip!(&tile.tiled_axes, origins)
            .for_each(|(&axis, &value)| origin[axis as usize] = value.into());
        let mut given = izip!(buffers, &tile.inputs);
        let mut view = |window: &Window| {
            let (&buffer, ty) = given.next().expect("one for each window");
            let starts = izip!(&window.spans, &ty.shape)
                .map(|(span, &size)| span.start(&mut builder, &origin, size));
            View { buffer, ty: ty.clone(), start: starts.collect() }
        };
        let inputs = self.windows.iter().map(|window| window.as_ref().map(&mut view)).collect();
        let output = View {
            buffer: buffers[tile.inputs.len()],
            ty: tile.output.clone(),
            start: origin.clone(),
        };
        let values = vec![None; self.nest.size()];
        let mut loops = Loops { nest: &self.nest, inputs, output, counters: origin, values };
        loops.share(&mut builder, core, self.cores);
        ReturnOp::build(&mut builder, &[]);
        function.op()
    }
}

/// A buffer that holds a box of a tensor.
struct View {
    buffer: Value,
    ty: BufferType,
    /// The tensor's index of the buffer's first element.
    start: Vec<Index>,
}

impl View {
    fn position(&self, at: &[Index]) -> Index {
        let along = izip!(at, &self.start, &self.ty.strides);
        along.fold(Index::default(), |sum, (index, start, &stride)| {
            sum.plus(stride, index).plus(-stride, start)
        })
    }
}

struct Loops<'a> {
    nest: &'a LoopNest,
    inputs: Vec<Option<View>>,
    output: View,
    /// The nest's counters, in the whole result's terms.
    counters: Vec<Index>,
    /// The nodes that have been emitted and are in sight.
    values: Vec<Option<Number>>,
}

impl Loops<'_> {
    /// Loops over one core's run of the outermost axes, and over all of the others.
    fn share(&mut self, builder: &mut Builder<'_>, core: Value, cores: i64) {
        let (shape, mut inner) = (self.output.ty.shape.clone(), self.output.ty.axes_inside_out());
        let (mut outer, mut points) = (Vec::new(), 1);
        while cores > 1
            && (points % cores != 0 && points < POINTS_PER_CORE * cores)
            && let Some(axis) = inner.pop()
        {
            points *= shape[axis];
            outer.push(axis);
        }
        let each = ceil_div(points, cores);
        let start = Index::default().plus(if cores > 1 { each } else { 0 }, &core.into());
        let end = Index::from(each).plus(1, &start);
        let end = if points % cores == 0 { end } else { end.at_most(builder, points) };
        repeat(builder, [start, end], &[], |builder, point, _| {
            let digits =
                point.digits(builder, &outer.iter().map(|&axis| shape[axis]).collect_vec());
            izip!(&outer, digits).for_each(|(&axis, digit)| self.step(axis, &digit));
            let inner = inner.iter().rev().map(|&axis| (axis, shape[axis])).collect_vec();
            self.nested(builder, &inner, &[], &mut |loops, builder, _| loops.element(builder))
        });
    }

    fn step(&mut self, axis: usize, by: &Index) {
        self.counters[axis] = std::mem::take(&mut self.counters[axis]).plus(1, by);
    }

    /// Loops over `axes`, each with its extent, and carries values through them all.
    fn nested(
        &mut self,
        builder: &mut Builder<'_>,
        axes: &[(usize, i64)],
        carried: &[Value],
        body: &mut LoopBody<'_>,
    ) -> Vec<Value> {
        let Some((&(axis, extent), inner)) = axes.split_first() else {
            return body(self, builder, carried);
        };
        repeat(builder, [0.into(), extent.into()], carried, |builder, counter, carried| {
            self.step(axis, &counter);
            self.nested(builder, inner, carried, body)
        })
    }

    fn element(&mut self, builder: &mut Builder<'_>) -> Vec<Value> {
        let nest = self.nest;
        if let Some(reduction) = &nest.reduction {
            let (varies, range) = (nest.varies_in_reduction(), nest.range(reduction.outcome));
            let is_fixed_read =
                |id: &Id| !varies[id.0] && matches!(nest.node(*id), Node::Read { .. });
            for read in nest.steps(reduction.term).into_iter().filter(is_fixed_read) {
                self.value(builder, read);
            }
            let (outside, width) = (self.values.clone(), Number::width_of(range));
            let initial = Number::constant(builder, reduction.initial).as_type(builder, width);
            let axes = (nest.rank()..nest.extents.len())
                .map(|axis| (axis, nest.extents[axis]))
                .collect_vec();
            let outcome = self.nested(builder, &axes, &[initial], &mut |loops, builder, so_far| {
                let operands =
                    [Number::new(builder, so_far[0], range), loops.value(builder, reduction.term)];
                vec![
                    scalars::apply(builder, reduction.function, &operands, range)
                        .as_type(builder, width),
                ]
            });
            self.values = outside;
            self.values[reduction.outcome.0] = Some(Number::new(builder, outcome[0], range));
        }
        let stored = self
            .value(builder, nest.stored())
            .as_type(builder, register_type(self.output.ty.element));
        let position = self.output.position(&self.counters[..nest.rank()]).emit(builder);
        StoreOp::build(builder, stored, self.output.buffer, position);
        Vec::new()
    }

    fn value(&mut self, builder: &mut Builder<'_>, id: Id) -> Number {
        if let Some(known) = self.values[id.0] {
            return known;
        }
        let (nest, range) = (self.nest, self.nest.range(id));
        let number = match nest.node(id) {
            Node::Constant(value) => Number::constant(builder, *value),
            Node::Index(_) => {
                let value = self.index(builder, id).emit(builder);
                Number::new(builder, value, range)
            }
            Node::Read { operand, at, outside } => {
                self.read(builder, *operand, at, *outside, range)
            }
            Node::Apply(function, operands) => {
                let operands =
                    operands.iter().map(|&operand| self.value(builder, operand)).collect_vec();
                scalars::apply(builder, *function, &operands, range)
            }
            Node::Convert(element, operand) => {
                let operand = self.value(builder, *operand);
                scalars::convert(builder, *element, operand)
            }
            Node::Reduced => unreachable!("emitted before its users"),
        };
        *self.values[id.0].insert(number)
    }

    fn index(&mut self, builder: &mut Builder<'_>, id: Id) -> Index {
        match self.nest.affine(id) {
            Some(affine) => Index::of(builder, &affine, &self.counters),
            None => self.value(builder, id).as_type(builder, Element::I32).into(),
        }
    }

    /// Outside the tensor, it loads the buffer's first element and drops it, so there is no branch.
    fn read(
        &mut self,
        builder: &mut Builder<'_>,
        operand: usize,
        at: &[Id],
        outside: Option<Scalar>,
        range: Option<Range>,
    ) -> Number {
        let index = at.iter().map(|&id| self.index(builder, id)).collect_vec();
        let view = self.inputs[operand].as_ref().expect("it is read");
        let (buffer, ty) = (view.buffer, register_type(view.ty.element).handle(builder.ctx));
        let position = view.position(&index).emit(builder);
        let Some(outside) = outside else {
            let loaded = LoadOp::build(builder, buffer, position, ty);
            return Number::new(builder, loaded, range);
        };
        let [zero, mut is_inside] =
            [0, 1].map(|value| Number::constant(builder, Scalar::Int(value)));
        for (&id, size) in izip!(at, self.nest.operands[operand].tensor(builder.ctx).shape) {
            let (index, size) =
                (self.value(builder, id), Number::constant(builder, Scalar::Int(size)));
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

type LoopBody<'f> = dyn FnMut(&mut Loops<'_>, &mut Builder<'_>, &[Value]) -> Vec<Value> + 'f;
