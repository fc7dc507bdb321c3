//! Depthwise convolution.
//!
//! The input has its columns innermost, so a word is four neighbouring pixels of one channel, and
//! one dot product covers a row of taps. A channel's weights stay in registers, once for each
//! place that a window can have in a word: for three taps, `(a, b, c, 0)` and `(0, a, b, c)`. A
//! block walks down its rows, and each loaded word serves every output that it is under.

use deeploy_dialects::ir::prelude::*;
use deeploy_dialects::ir::{Attrs, Layout};
use deeploy_dialects::{ensure, record};
use itertools::{Itertools, iproduct};
use rustc_hash::FxHashMap;

use super::blocks::{Axis, Cost, Share, share_blocks, tile_cycles};
use super::epilogue::Epilogue;
use super::geometry::{Geometry, Slide};
use super::requantize::Requantization;
use crate::index::{ceil_div, round_up};
use crate::kernels::{CANDIDATES, Candidate, Cycles, Input, Kernel, Layer, Packing, Tile};
use crate::target::InstructionSet;
use crate::xpulp::{Assembler, FREE_REGISTERS, Register};

#[linkme::distributed_slice(CANDIDATES)]
static CANDIDATE: Candidate = Candidate {
    name: "xpulp.depthwise",
    signature: "a depthwise convolution, on one or two axes, of 8-bit activations and constant i8 weights",
    needs: InstructionSet::Xpulpv2,
    accept: |layer| Ok(Box::new(Depthwise::new(layer)?)),
};

/// The most rows and columns of outputs in a block.
const BLOCK_PIXELS: (i64, i64) = (12, 12);
/// The most instructions in a block of more than one output.
const LONGEST_BLOCK: i64 = 200;

record! {
    struct Choices {
        requantization: Requantization,
    }
}

struct Depthwise {
    geometry: Geometry,
    choices: Choices,
    cores: i64,
    rows: Slide,
    columns: Slide,
    /// The words that hold one row of a window.
    words: i64,
    /// The neighbouring outputs whose windows lie in the same words.
    group: i64,
    /// See [`Requantization::price`].
    output_price: (i64, i64),
}

impl Depthwise {
    fn new(layer: &Layer<'_>) -> Verdict<Self> {
        let geometry = Geometry::of(layer)?;
        let channels =
            [&geometry.input, &geometry.result].map(|tensor| tensor.shape[geometry.channel]);
        ensure!(
            channels == [geometry.groups; 2],
            "needs one input and one output channel in each group"
        );
        ensure!((2..=3).contains(&geometry.slides.len()), "takes windows on one or two axes");
        let choices = layer.choices_or(|| {
            let epilogue = Epilogue::of(layer, &geometry, &geometry.weights(layer)?)?;
            Ok(Choices { requantization: Requantization::choose(&epilogue)? })
        })?;
        choices.requantization.check()?;
        let (rows, columns) = (geometry.slides[geometry.slides.len() - 2], geometry.columns());
        let words = ceil_div(columns.span(), 4);
        let registers = |group: i64| {
            let sums = group * ceil_div(rows.span(), rows.stride).min(rows.taps * rows.dilation);
            (rows.taps * group + 2) * words + sums + choices.requantization.registers() + 2
        };
        let widest = (4 * words - columns.span()) / columns.stride + 1;
        let group = (1..=widest).rfind(|&group| registers(group) < FREE_REGISTERS).unwrap_or(1);
        // A block of one row has one sum, so any window whose weights fit can be done.
        ensure!(
            rows.taps * words + choices.requantization.registers() <= 2 * FREE_REGISTERS / 3 + 4,
            "has too many weights for the registers"
        );
        let output_price = choices.requantization.price();
        Ok(Self {
            geometry,
            choices,
            cores: layer.cores,
            rows,
            columns,
            words,
            group,
            output_price,
        })
    }

    fn weight_words(&self) -> i64 {
        self.rows.taps * self.group * self.words
    }

    fn channel_words(&self) -> i64 {
        self.weight_words() + self.choices.requantization.words()
    }

    /// The input's rows that `height` rows of outputs read.
    fn read_rows(&self, height: i64) -> Vec<i64> {
        let Slide { taps, stride, dilation, .. } = self.rows;
        iproduct!(0..height, 0..taps)
            .map(|(row, tap)| row * stride + tap * dilation)
            .sorted()
            .dedup()
            .collect()
    }

    /// The channels come first, so that their weights are loaded seldom.
    fn axes(&self) -> Vec<usize> {
        [self.geometry.channel]
            .into_iter()
            .chain(self.geometry.slides.iter().map(|slide| slide.axis))
            .collect()
    }

    /// The price of a block whose last sizes are its rows and columns, in a tile of `extents`.
    fn block_cost(&self, block: &[i64], extents: &[i64]) -> Option<Cost> {
        let (&width, &height) = block.iter().rev().take(2).collect_tuple()?;
        let (&columns, &rows) = extents.iter().rev().take(2).collect_tuple()?;
        let (loads, outputs) = (self.read_rows(height).len() as i64 * self.words, height * width);
        let starts =
            (0..width).step_by(self.group as usize).map(|column| column * self.columns.stride);
        // The block's own start moves through the word unless its width is a multiple of one.
        let phases = if width == columns { 1 } else { 4 };
        let at_phase = iproduct!(0..phases, starts.clone())
            .filter(|(phase, start)| (phase * width * self.columns.stride + start) % 4 != 0);
        let misaligned = at_phase.count() as f64 / phases as f64;
        let (instructions, slow) = self.output_price;
        let length = starts.count() as i64 * loads
            + outputs * (self.rows.taps * self.words + instructions)
            + 2;
        let blocks_in_channel = ((rows / height) * (columns / width)).max(1);
        let per_channel = (self.channel_words() + 8) as f64 / blocks_in_channel as f64;
        let per_row =
            if width < columns && height < rows { 4.0 / (columns / width) as f64 } else { 0.0 };
        let sums = self.group * height.min(ceil_div(self.rows.span(), self.rows.stride));
        let fits = self.weight_words()
            + self.choices.requantization.registers()
            + sums
            + 2 * self.words
            + 2
            <= FREE_REGISTERS
            && length <= LONGEST_BLOCK;
        let cycles =
            (length + outputs * slow) as f64 + misaligned * loads as f64 + per_channel + per_row;
        let length = if blocks_in_channel == 1 { length + self.channel_words() } else { length };
        (fits || outputs == 1).then_some(Cost { cycles, length })
    }

    /// The best block for a tile, along [`Self::axes`], and the tile's cycles.
    fn blocking(&self, tile: &[i64]) -> (Vec<i64>, Cycles) {
        let extents = self.axes().into_iter().map(|axis| tile[axis]).collect_vec();
        let (rows, columns) = (tile[self.rows.axis], tile[self.columns.axis]);
        let blocks = iproduct!(1..=rows.min(BLOCK_PIXELS.0), 1..=columns.min(BLOCK_PIXELS.1));
        let priced = blocks
            .filter(|(height, width)| 4 * height * width <= LONGEST_BLOCK)
            .filter_map(|(height, width)| {
                let block = [&vec![1; extents.len() - 2][..], &[height, width]].concat();
                let cycles = tile_cycles(&extents, &block, self.cores, |block| {
                    self.block_cost(block, &extents)
                })?;
                Some((block, cycles))
            });
        priced.min_by_key(|(_, cycles)| cycles.first()).expect("a block of one output is possible")
    }

    /// `constants` are the channel's packed words.
    fn write_block(&self, asm: &mut Assembler, tile: &Tile, share: &Share, constants: &[Register]) {
        let (input, _, output) =
            share.pointers.iter().copied().collect_tuple().expect("three pointers");
        let (&width, &height) =
            share.block.iter().rev().take(2).collect_tuple().expect("two slides");
        let ((weights, words), rows) =
            (constants.split_at(self.weight_words() as usize), self.rows);
        let parameters = &self.choices.requantization.with_shared(asm, words);
        let turns = iproduct!((0..width).step_by(self.group as usize), self.read_rows(height))
            .collect_vec();
        let load = |asm: &mut Assembler, &(column, row): &(i64, i64)| {
            let start = row * tile.inputs[0].step(rows.axis) + column * self.columns.stride;
            (0..self.words).map(|word| asm.load_word(input, start + 4 * word)).collect_vec()
        };
        let (mut sums, mut next) = (FxHashMap::default(), load(asm, &turns[0]));
        for (turn, &(first_column, input_row)) in turns.iter().enumerate() {
            let following =
                turns.get(turn + 1).map_or(Vec::new(), |following| load(asm, following));
            let loaded = std::mem::replace(&mut next, following);
            let members = 0..self.group.min(width - first_column);
            let under = iproduct!(0..height, 0..rows.taps)
                .filter(|(row, tap)| row * rows.stride + tap * rows.dilation == input_row);
            for (row, tap) in under {
                for (member, (word, &x)) in iproduct!(members.clone(), loaded.iter().enumerate()) {
                    let w = weights[((tap * self.group + member) * self.words) as usize + word];
                    let sum =
                        *sums.entry((row, first_column + member)).or_insert_with(|| asm.register());
                    asm.emit(self.geometry.dot(tap > 0 || word > 0), &[sum, x, w], None);
                }
                if tap + 1 == rows.taps {
                    let finished = members
                        .clone()
                        .map(|member| sums[&(row, first_column + member)])
                        .collect_vec();
                    for (column, value) in (first_column..)
                        .zip(self.choices.requantization.finish(asm, parameters, &finished))
                    {
                        let offset = row * tile.output.step(rows.axis)
                            + column * tile.output.step(self.columns.axis);
                        asm.store(tile.output.element, value, output, offset);
                    }
                }
            }
        }
    }
}

impl Kernel for Depthwise {
    fn choices(&self) -> Attrs {
        Attrs::from_attr(self.choices.to_attr().as_ref()).expect("a record")
    }

    fn inputs(&self) -> Vec<Input> {
        let (geometry, columns) = (&self.geometry, self.columns.axis);
        let mut overread = vec![0; geometry.input.rank()];
        overread[columns] = 4 * self.words - self.columns.span();
        let order =
            geometry.outer().iter().map(|slide| slide.axis).chain([geometry.channel, columns]);
        let mut demand = geometry.demand(order.collect(), overread);
        // Every line starts on a word.
        let line = demand.layout.bordered(&geometry.input.shape)[columns];
        demand.layout.high[columns] += round_up(line, 4) - line;
        geometry.inputs(demand)
    }

    fn result_layout(&self) -> Option<Layout> {
        Some(Layout::ordered(self.geometry.channels_last()))
    }

    fn packing(&self) -> Option<Packing> {
        Some(Packing { axis: self.geometry.channel, row_bytes: 4 * self.channel_words() })
    }

    fn pack(&self, layer: &Layer<'_>) -> Verdict<Vec<u8>> {
        let weights = self.geometry.weights(layer)?;
        let Slide { taps, stride, dilation, .. } = self.columns;
        let (mut packed, slides) = (Vec::new(), self.geometry.slides.len());
        for (channel, line) in (0..).zip(Epilogue::of(layer, &self.geometry, &weights)?.lines) {
            for (row, member, byte) in
                iproduct!(0..self.rows.taps, 0..self.group, 0..4 * self.words)
            {
                let tap = (0..taps).find(|tap| member * stride + tap * dilation == byte);
                packed.push(tap.map_or(0, |tap| {
                    weights.get(channel, 0, [0, row, tap].into_iter().skip(3 - slides))
                }));
            }
            self.choices.requantization.pack(&line, &mut packed)?;
        }
        Ok(packed)
    }

    fn cycles(&self, tile: &[i64]) -> Cycles {
        self.blocking(tile).1
    }

    fn generate(&self, builder: &mut Builder<'_>, name: &str, tile: &Tile) -> OpPtr {
        let (geometry, input, output) = (&self.geometry, &tile.inputs[0], &tile.output);
        let pixels = geometry
            .slides
            .iter()
            .map(|slide| (slide.axis, slide.stride * input.step(slide.axis), 0));
        let channels = (geometry.channel, input.step(geometry.channel), 4 * self.channel_words());
        let axes = [channels].into_iter().chain(pixels).zip(self.blocking(&output.shape).0);
        let axes = axes.map(|((axis, input, weights), block)| Axis {
            extent: output.shape[axis],
            block,
            steps: vec![input, weights, output.step(axis)],
        });
        let mut asm = Assembler::hoisting_constants();
        share_blocks(&mut asm, self.cores, &axes.collect_vec(), |asm, share| {
            let packed = share.pointers[1];
            let over_channels = share.loops.iter().rposition(|it| {
                it.steps.iter().any(|&(pointer, step)| pointer == packed && step != 0)
            });
            let (outer, inner) =
                share.loops.split_at(over_channels.map_or(0, |position| position + 1));
            asm.nest(outer, &mut |asm| {
                let constants = (0..self.channel_words())
                    .map(|word| asm.load_word(packed, 4 * word))
                    .collect_vec();
                asm.seek(packed, 4 * self.channel_words());
                asm.nest(inner, &mut |asm| self.write_block(asm, tile, share, &constants));
            });
        });
        asm.finish().write(builder, name).op()
    }
}
