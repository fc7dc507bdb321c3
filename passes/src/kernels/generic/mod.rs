//! The generic kernel: any loop nest, as `scf` loops over `arith` and `math`.
//!
//! A reduction computes a small block of outputs at once, so that they share loads and loop
//! overhead. The block is the one that the nest's own dependencies make cheapest.

mod loops;
mod scalars;

use deeploy_dialects::func::{FuncOp, ReturnOp};
use deeploy_dialects::ir::FunctionType;
use deeploy_dialects::ir::prelude::*;
use deeploy_dialects::nn::{Id, LoopNest, Node};
use itertools::{Itertools, iproduct, izip};
use loops::{Loops, View};

use super::{CANDIDATES, Candidate, Cycles, Demand, Input, Kernel, Layer, Tile};
use crate::index::{Index, ceil_div};
use crate::target::InstructionSet;
use crate::tiling::Window;

/// What compiled C takes for one node of a formula, with its share of the addressing.
const CYCLES_PER_NODE: i64 = 2;
/// What a read takes more when it may be outside its tensor.
const GUARD_CYCLES: i64 = 10;
/// One turn of a loop.
const LOOP_CYCLES: i64 = 5;
/// The call, and the loops' set-up.
const CALL_CYCLES: i64 = 80;
/// What a small function costs the first time.
const COLD_CYCLES: i64 = 400;
/// The most outputs in a block; their sums must stay in registers.
const MAX_LANES: i64 = 8;
/// A block's outputs are finished one after another, in this many nodes at most.
const LONGEST_FINISH: i64 = 160;

#[linkme::distributed_slice(CANDIDATES)]
static CANDIDATE: Candidate = Candidate {
    name: "generic",
    signature: "any layer, of any types",
    needs: InstructionSet::C,
    accept: |layer| Ok(Box::new(Generic::new(layer))),
};

struct Generic {
    nest: LoopNest,
    /// How each argument is taken, and its window unless it is absorbed.
    inputs: Vec<(Input, Option<Window>)>,
    /// For each node, a bit for each axis of the result that it depends on.
    dependencies: Vec<u32>,
    cores: i64,
    /// Whether the cores multiply and add floats in one instruction.
    has_fma: bool,
}

impl Generic {
    fn new(layer: &Layer<'_>) -> Self {
        let nest = layer.nest.clone();
        let is_xpulp = layer.instruction_set == InstructionSet::Xpulpv2;
        let input = |(argument, ty): (usize, TensorType)| {
            // A border spares a reduction its tests, where there is a kernel to fill one.
            let padding = Demand::padding(&nest, argument, &ty)
                .filter(|_| is_xpulp && nest.reduction.is_some());
            let input = if layer.reads(argument) {
                padding.map_or(Input::AnyLayout, Input::Needs)
            } else {
                Input::Absorbed
            };
            let window = input.window(&nest, argument, &ty.shape);
            (input, window)
        };
        let inputs = layer.argument_types().into_iter().enumerate().map(input).collect();
        let mut dependencies: Vec<u32> = Vec::new();
        for node in (0..nest.size()).map(|id| nest.node(Id(id))) {
            dependencies.push(match node {
                Node::Index(affine) => affine
                    .terms
                    .iter()
                    .filter(|term| term.axis < nest.rank())
                    .fold(0, |axes, term| axes | 1 << term.axis),
                Node::Reduced => u32::MAX,
                _ => node.operands().iter().fold(0, |axes, operand| axes | dependencies[operand.0]),
            });
        }
        Self { nest, inputs, dependencies, cores: layer.cores, has_fma: is_xpulp }
    }

    /// The cycles of `steps` for all the outputs of a block.
    fn formula_cycles(&self, steps: &[Id], block: &[i64]) -> i64 {
        let cycles = |&id: &Id| {
            let sizes = block
                .iter()
                .enumerate()
                .filter(|(axis, _)| self.dependencies[id.0] >> axis & 1 == 1);
            let each = match self.nest.node(id) {
                Node::Constant(_) | Node::Index(_) | Node::Reduced => 0,
                Node::Read { operand, outside: Some(_), .. }
                    if matches!(self.inputs[*operand].0, Input::AnyLayout) =>
                {
                    CYCLES_PER_NODE + GUARD_CYCLES
                }
                _ => CYCLES_PER_NODE,
            };
            each * sizes.map(|(_, size)| size).product::<i64>()
        };
        LOOP_CYCLES + steps.iter().map(cycles).sum::<i64>()
    }

    /// The best block that divides a tile, along two axes at most, and the tile's cycles.
    fn blocking(&self, tile: &[i64]) -> (Vec<i64>, i64) {
        let nest = &self.nest;
        let (term, finish) =
            (nest.reduction.as_ref().map(|it| nest.steps(it.term)), nest.steps(nest.result));
        let terms = nest.extents[nest.rank()..]
            .iter()
            .fold(1i64, |terms, &extent| terms.saturating_mul(extent));
        let most =
            if term.is_some() { MAX_LANES.min(LONGEST_FINISH / finish.len() as i64) } else { 1 };
        let along = iproduct!(0..tile.len(), 2..=most)
            .filter(|&(axis, size)| tile[axis] % size == 0)
            .collect_vec();
        let pairs =
            along.iter().tuple_combinations().filter(|(a, b)| a.0 != b.0 && a.1 * b.1 <= most);
        let choices = [vec![]]
            .into_iter()
            .chain(along.iter().map(|only| vec![only]))
            .chain(pairs.map(|(a, b)| vec![a, b]));
        let priced = choices.map(|sizes| {
            let mut block = vec![1; tile.len()];
            sizes.into_iter().for_each(|&(axis, size)| block[axis] = size);
            let lanes: i64 = block.iter().product();
            // Each lane's value is then added to its sum, or stored.
            let cycles =
                |steps: &[Id]| self.formula_cycles(steps, &block) + lanes * CYCLES_PER_NODE;
            let reduction = term.as_ref().map_or(0, |term| terms.saturating_mul(cycles(term)));
            let each = reduction.saturating_add(cycles(&finish));
            (
                block,
                ceil_div(tile.iter().product::<i64>() / lanes, self.cores)
                    .saturating_mul(each)
                    .min(1 << 40),
            )
        });
        priced.min_by_key(|(_, cycles)| *cycles).expect("a block of one output is possible")
    }
}

impl Kernel for Generic {
    fn inputs(&self) -> Vec<Input> {
        self.inputs.iter().map(|(input, _)| input.clone()).collect()
    }

    fn reaches_l2(&self) -> bool {
        true
    }

    fn cycles(&self, tile: &[i64]) -> Cycles {
        Cycles { warm: CALL_CYCLES + self.blocking(tile).1, cold: COLD_CYCLES }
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
        let view = |(input, window): &(Input, Option<Window>)| {
            let (window, (&buffer, ty)) = (window.as_ref()?, given.next()?);
            let starts = izip!(&window.spans, &ty.shape)
                .map(|(span, &size)| span.start(&mut builder, &origin, size));
            Some(View {
                buffer,
                ty: ty.clone(),
                start: starts.collect(),
                has_border: matches!(input, Input::Needs(_)),
            })
        };
        let inputs = self.inputs.iter().map(view).collect();
        let output = View {
            buffer: buffers[tile.inputs.len()],
            ty: tile.output.clone(),
            start: origin.clone(),
            has_border: false,
        };
        Loops::new(self, inputs, output, origin).share(&mut builder, core);
        ReturnOp::build(&mut builder, &[]);
        function.op()
    }
}
