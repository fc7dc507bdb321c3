//! Kernels that follow a layer's own loop nest: elementwise ops, copies and pooling.
//!
//! A block is a few neighbouring elements, the lanes, whose formulas are interleaved. Where bytes
//! are summed or their maximum is taken, four lanes share a register.

use deeploy_dialects::ensure;
use deeploy_dialects::ir::Layout;
use deeploy_dialects::ir::prelude::*;
use deeploy_dialects::nn::{Affine, Function, LoopNest, Node, Reduction};
use deeploy_dialects::xpulp::{MAX_POINTERS, Mnemonic};
use itertools::{Itertools, izip};

use super::blocks::{Axis, Cost, Share, flatten, share_blocks, tile_cycles};
use super::select::{self, Lanes, Selector, Source};
use crate::kernels::{CANDIDATES, Candidate, Cycles, Demand, Input, Kernel, Layer, Tile};
use crate::target::InstructionSet;
use crate::xpulp::{Assembler, Loop, Register};

#[linkme::distributed_slice(CANDIDATES)]
static LOOPS: Candidate = Candidate {
    name: "xpulp.loops",
    signature: "any layer of integers within 32 bits whose indices are linear: add, copy, table, reduce",
    needs: InstructionSet::Xpulpv2,
    accept: |layer| Ok(Box::new(Loops::new(layer)?)),
};

#[linkme::distributed_slice(CANDIDATES)]
static POOL: Candidate = Candidate {
    name: "xpulp.pool",
    signature: "a sum or maximum over windows of 8-bit values, with channels in multiples of 4",
    needs: InstructionSet::Xpulpv2,
    accept: |layer| Ok(Box::new(Loops::new(layer)?.with_byte_lanes(layer)?)),
};

/// The most nodes in a formula; more could need too many registers.
const MAX_NODES: usize = 48;
/// Lanes are added while a block's code stays within this many instructions.
const BLOCK_LENGTH: i64 = 100;
const MAX_LANES: i64 = 4;

/// How an operand is read.
#[derive(Clone)]
struct Walk {
    /// For each axis of the operand, its least index; `None` where that is looked up.
    indices: Vec<Option<Affine>>,
    input: Input,
}

struct Loops {
    nest: LoopNest,
    /// For each argument that is read.
    walks: Vec<Option<Walk>>,
    cores: i64,
    /// The result's axis along which four bytes are reduced at once, if any.
    byte_lanes: Option<usize>,
    /// The instructions for one element: in a term of the reduction, and after it.
    instructions: (i64, i64),
}

impl Walk {
    fn of(nest: &LoopNest, argument: usize, ty: &TensorType) -> Verdict<Self> {
        let reads = nest.reads_of(argument);
        let index = |axis: usize| {
            let all = reads.iter().map(|(at, _)| nest.affine(at[axis])).collect_vec();
            let terms =
                all.iter().map(|index| index.as_ref().map(|index| &index.terms)).all_equal_value();
            let is_linear = terms.is_ok_and(|terms| {
                terms.into_iter().flatten().all(|term| term.divisor == 1 && term.factor > 0)
            });
            ensure!(is_linear, "needs each operand to be read along one line");
            Verdict::Ok(all.into_iter().flatten().min_by_key(|index| index.constant))
        };
        let indices: Vec<_> = (0..ty.rank()).map(index).try_collect()?;
        ensure!(ty.element.bytes() <= 4, "takes no 64-bit operands");
        if reads.iter().all(|(_, outside)| outside.is_none()) {
            return Ok(Self { indices, input: Input::AnyLayout });
        }
        let padding = Demand::padding(nest, argument, ty)
            .ok_or("pads only operands that are read once, with a repeated byte")?;
        Ok(Self { indices, input: Input::Needs(padding) })
    }
}

impl Loops {
    fn new(layer: &Layer<'_>) -> Verdict<Self> {
        let nest = layer.nest.clone();
        let roots = nest.reduction.iter().map(|reduction| reduction.term).chain([nest.stored()]);
        let nodes = roots.flat_map(|root| select::computed(&nest, root)).collect_vec();
        nodes.iter().try_for_each(|&id| select::check(&nest, id))?;
        ensure!(nodes.len() <= MAX_NODES, "takes formulas of {MAX_NODES} nodes at most");
        ensure!(nest.result_type.element.bytes() <= 4, "stores no 64-bit results");
        ensure!(
            nest.reduction.as_ref().is_none_or(|it| nodes.contains(&it.outcome)),
            "needs its reduction to be used"
        );
        let walk = |(argument, ty): (usize, TensorType)| {
            layer.reads(argument).then(|| Walk::of(&nest, argument, &ty)).transpose()
        };
        let walks: Vec<_> =
            layer.argument_types().into_iter().enumerate().map(walk).try_collect()?;
        ensure!(
            walks.iter().flatten().count() < MAX_POINTERS,
            "takes fewer than {MAX_POINTERS} operands"
        );
        let count = |root| {
            1 + select::computed(&nest, root)
                .into_iter()
                .map(|id| select::cycles(&nest, id))
                .sum::<i64>()
        };
        let instructions =
            (nest.reduction.as_ref().map_or(0, |it| count(it.term)), count(nest.stored()));
        Ok(Self { nest, walks, cores: layer.cores, byte_lanes: None, instructions })
    }

    fn with_byte_lanes(mut self, layer: &Layer<'_>) -> Verdict<Self> {
        let nest = &self.nest;
        let reduction = nest
            .reduction
            .as_ref()
            .filter(|it| matches!(it.function, Function::Add | Function::Max));
        let Some(&Node::Read { operand, .. }) =
            reduction.map(|reduction| nest.node(reduction.term))
        else {
            return Err("takes sums and maxima of plain elements".into());
        };
        let (ty, walk) =
            (&layer.argument_types()[operand], self.walks[operand].as_mut().expect("it is read"));
        ensure!(
            matches!(ty.element, Element::U8 | Element::I8),
            "needs 8-bit values, not {}",
            ty.element
        );
        let is_channel = |&axis: &usize| {
            let own = walk.indices.iter().flatten().filter(|index| index.step(axis) != Some(0));
            walk.indices.get(axis) == Some(&Some(Affine::counter(axis)))
                && own.count() == 1
                && nest.extents[axis] % 4 == 0
        };
        let channel = (0..nest.rank()).filter(is_channel).max_by_key(|&axis| nest.extents[axis]);
        let channel = channel
            .filter(|_| !walk.indices.contains(&None))
            .ok_or("needs channels in a multiple of 4")?;
        let order = (0..ty.rank()).filter(|&axis| axis != channel).chain([channel]).collect();
        let layout = match &walk.input {
            Input::Needs(demand) => Layout { order, ..demand.layout.clone() },
            _ => Layout::ordered(order),
        };
        walk.input = Input::Needs(Demand { layout, overread: vec![0; ty.rank()] });
        Ok(Self { byte_lanes: Some(channel), ..self })
    }

    /// The lanes in a block, along an axis of `extent`.
    fn lanes(&self, extent: i64, others: i64) -> i64 {
        let (term, finish) = self.instructions;
        match self.byte_lanes {
            Some(_)
                if 8 * finish <= BLOCK_LENGTH
                    && extent % 8 == 0
                    && extent * others >= 8 * self.cores =>
            {
                8
            }
            Some(_) => 4,
            None => (BLOCK_LENGTH / (term + finish))
                .clamp(1, MAX_LANES)
                .min(extent * others / self.cores)
                .clamp(1, extent),
        }
    }

    /// One loop of the nest, with the bytes that each pointer moves along it.
    fn axis(&self, tile: &Tile, axis: usize) -> Axis {
        let inputs = izip!(self.walks.iter().flatten(), &tile.inputs).map(|(walk, buffer)| {
            let factors = walk
                .indices
                .iter()
                .map(|index| index.as_ref().and_then(|index| index.step(axis)).unwrap_or(0));
            factors.enumerate().map(|(own, factor)| factor * buffer.step(own)).sum()
        });
        let (extent, output) = match tile.output.shape.get(axis) {
            Some(&extent) => (extent, tile.output.step(axis)),
            None => (self.nest.extents[axis], 0),
        };
        Axis { extent, block: 1, steps: inputs.chain([output]).collect() }
    }

    /// The result's axes, with that of the lanes last.
    fn parallel_axes(&self, tile: &Tile) -> Vec<Axis> {
        let outside_in = tile.output.axes_inside_out().into_iter().rev();
        let mut axes = flatten(
            outside_in
                .filter(|&axis| Some(axis) != self.byte_lanes)
                .map(|axis| self.axis(tile, axis)),
        );
        // Lanes go where the addresses move least, so that each step is a post-increment.
        let nearest = axes.iter().position_min_by_key(|axis| {
            (axis.extent < MAX_LANES, axis.steps.iter().max().copied())
        });
        let mut lanes = match (self.byte_lanes, nearest) {
            (Some(channel), _) => self.axis(tile, channel),
            (None, Some(nearest)) => axes.remove(nearest),
            (None, None) => Axis { extent: 1, block: 1, steps: vec![0; tile.inputs.len() + 1] },
        };
        lanes.block = self.lanes(lanes.extent, axes.iter().map(|axis| axis.extent).product());
        axes.push(lanes);
        axes
    }

    fn write_block(&self, asm: &mut Assembler, tile: &Tile, share: &Share, lane_steps: &[i64]) {
        let (nest, lanes) = (&self.nest, share.block[share.block.len() - 1]);
        let mut given = izip!(&tile.inputs, &share.pointers, lane_steps);
        let mut source = |walk: &Walk| {
            let (buffer, &pointer, &lane_step) = given.next().expect("one for each walk");
            let start = walk
                .indices
                .iter()
                .map(|index| index.as_ref().map_or(0, |index| index.constant))
                .collect();
            let steps = (0..buffer.shape.len()).map(|axis| buffer.step(axis)).collect();
            Source { pointer, element: buffer.element, steps, start, lane_step }
        };
        let sources = self.walks.iter().map(|walk| walk.as_ref().map(&mut source)).collect_vec();
        let mut selector = Selector::new(nest, &sources, lanes);
        if let Some(reduction) = &nest.reduction {
            let axes = flatten((nest.rank()..nest.extents.len()).map(|axis| self.axis(tile, axis)));
            let loops = axes.iter().map(|axis| axis.whole(&share.pointers)).collect_vec();
            let outcome = match *nest.node(reduction.term) {
                Node::Read { operand, .. } if self.byte_lanes.is_some() => reduce_bytes(
                    asm,
                    reduction,
                    sources[operand].as_ref().expect("it is read"),
                    &loops,
                    lanes,
                ),
                _ => reduce(asm, nest, reduction, &sources, &loops, lanes),
            };
            selector.define(reduction.outcome, outcome);
        }
        let (output, step) = (share.pointers[tile.inputs.len()], lane_steps[tile.inputs.len()]);
        for (lane, value) in (0..).zip(selector.lanes(asm, nest.stored())) {
            asm.store(tile.output.element, value, output, lane * step);
        }
    }
}

fn reduce(
    asm: &mut Assembler,
    nest: &LoopNest,
    reduction: &Reduction,
    sources: &[Option<Source>],
    loops: &[Loop],
    lanes: i64,
) -> Lanes {
    let so_far = (0..lanes).map(|_| asm.variable(reduction.initial.as_int())).collect_vec();
    asm.nest(loops, &mut |asm| {
        let mut selector = Selector::new(nest, sources, lanes);
        if let (Function::Add, Node::Apply(Function::Mul, factors)) =
            (reduction.function, nest.node(reduction.term))
        {
            let factors = [0, 1].map(|factor| selector.lanes(asm, factors[factor]));
            return izip!(&so_far, &factors[0], &factors[1])
                .for_each(|(&sum, &a, &b)| asm.emit(Mnemonic::Mac, &[sum, a, b], None));
        }
        let combine = match reduction.function {
            Function::Add => Mnemonic::Add,
            Function::Mul => Mnemonic::Mul,
            Function::Min => Mnemonic::Min,
            _ => Mnemonic::Max,
        };
        for (&so_far, term) in izip!(&so_far, selector.lanes(asm, reduction.term)) {
            asm.emit(combine, &[so_far, so_far, term], None);
        }
    });
    so_far
}

/// A maximum is taken of four bytes at once; a sum picks each byte with a dot product.
fn reduce_bytes(
    asm: &mut Assembler,
    reduction: &Reduction,
    source: &Source,
    loops: &[Loop],
    lanes: i64,
) -> Lanes {
    let is_sum = reduction.function == Function::Add;
    let (dot, max, extract) = match source.element {
        Element::U8 => (Mnemonic::Sdotusp, Mnemonic::MaxuBytes, Mnemonic::Extractu),
        _ => (Mnemonic::Sdotsp, Mnemonic::MaxBytes, Mnemonic::Extract),
    };
    let initial = (reduction.initial.as_int() & 0xFF) * 0x0101_0101;
    let so_far =
        (0..if is_sum { lanes } else { lanes / 4 }).map(|_| asm.variable(initial)).collect_vec();
    asm.nest(loops, &mut |asm| {
        let words =
            (0..lanes).step_by(4).map(|lane| asm.load_word(source.pointer, lane)).collect_vec();
        for (position, &so_far) in so_far.iter().enumerate() {
            if is_sum {
                let pick = asm.constant(1 << (8 * (position % 4)));
                asm.emit(dot, &[so_far, words[position / 4], pick], None);
            } else {
                asm.emit(max, &[so_far, so_far, words[position]], None);
            }
        }
    });
    let byte = |(&word, lane): (&Register, i64)| asm.compute(extract, &[word], Some(lane));
    if is_sum { so_far } else { itertools::iproduct!(&so_far, 0..4).map(byte).collect() }
}

impl Kernel for Loops {
    fn inputs(&self) -> Vec<Input> {
        self.walks
            .iter()
            .map(|walk| walk.as_ref().map_or(Input::Absorbed, |walk| walk.input.clone()))
            .collect()
    }

    fn granule(&self, axis: usize) -> i64 {
        if Some(axis) == self.byte_lanes { 4 } else { 1 }
    }

    fn cycles(&self, tile: &[i64]) -> Cycles {
        let (elements, (term, finish)) = (tile.iter().product(), self.instructions);
        let terms = self.nest.extents[self.nest.rank()..].iter().product::<i64>() as f64;
        let sums = self
            .nest
            .reduction
            .as_ref()
            .is_some_and(|reduction| reduction.function == Function::Add);
        let per_term = self.byte_lanes.map_or(term as f64, |_| if sums { 1.25 } else { 0.6 });
        let cost = |block: &[i64]| {
            Some(Cost {
                cycles: block[0] as f64 * (terms * per_term + finish as f64) + 1.0,
                length: block[0] * (term + finish),
            })
        };
        tile_cycles(&[elements], &[self.lanes(elements, 1)], self.cores, cost)
            .expect("any block is possible")
    }

    fn generate(&self, builder: &mut Builder<'_>, name: &str, tile: &Tile) -> OpPtr {
        let (mut asm, axes) = (Assembler::hoisting_constants(), self.parallel_axes(tile));
        share_blocks(&mut asm, self.cores, &axes, |asm, share| {
            asm.nest(&share.loops, &mut |asm| {
                self.write_block(asm, tile, share, &axes[axes.len() - 1].steps)
            });
        });
        asm.finish().write(builder, name).op()
    }
}
