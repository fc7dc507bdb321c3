//! Convolution, pointwise, matrix and matrix-vector products, on SIMD dot products.
//!
//! The input has its channels innermost. A block of pixels by output channels keeps its sums in
//! registers. Each step of the inner loop loads one word of four input channels for each pixel,
//! and one word of weights for each output channel, and multiplies all pairs. The weights and the
//! requantisation's parameters are packed in the order that they are read.

use deeploy_dialects::ir::prelude::*;
use deeploy_dialects::ir::{Attrs, Layout};
use deeploy_dialects::{ensure, keywords, record};
use itertools::{Itertools, iproduct};

use super::blocks::{Axis, Cost, Share, flatten, share_blocks, tile_cycles};
use super::epilogue::Epilogue;
use super::geometry::{Geometry, Slide};
use super::requantize::Requantization;
use crate::index::{ceil_div, round_up};
use crate::kernels::{CANDIDATES, Candidate, Cycles, Input, Kernel, Layer, Packing, Tile};
use crate::target::InstructionSet;
use crate::xpulp::{Assembler, FREE_REGISTERS, Register};

#[linkme::distributed_slice(CANDIDATES)]
static CANDIDATE: Candidate = Candidate {
    name: "xpulp.conv",
    signature: "a convolution or matrix product of 8-bit activations and constant i8 weights",
    needs: InstructionSet::Xpulpv2,
    accept: |layer| Ok(Box::new(Conv::new(layer)?)),
};

/// The output channels that a block may have. More would leave cores idle on small tiles.
const BLOCK_CHANNELS: [i64; 4] = [4, 2, 3, 1];
/// The most rows and columns of pixels in a block.
const BLOCK_PIXELS: (i64, i64) = (4, 12);
/// The most instructions in a reduction that is written out.
const LONGEST_UNROLLED: i64 = 160;
/// The pointers, and the two registers that loaded words pass through.
const FIXED_REGISTERS: i64 = 4;
/// The output pointer and the outer counters, which are spilled if need be.
const OUTER_REGISTERS: i64 = 3;

keywords! {
    /// How the taps along a row are walked.
    pub enum Taps {
        /// They and their channels are one run of bytes.
        Merged = "merged",
        /// In a loop of their own.
        Looped = "looped",
        /// All in each step, so that a loaded word serves each tap that falls on it.
        Sliding = "sliding",
    }
}

record! {
    struct Choices {
        /// The output channels in a block.
        channels: i64,
        taps: Taps,
        /// The bytes from one pixel of the input to the next.
        pitch: i64,
        requantization: Requantization,
    }
}

/// How the sums of a block get their first value.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Start {
    /// They are set to zero before the loops.
    Zeroed,
    /// The first step is written out, and does not accumulate.
    Peeled,
    /// So are all the others.
    Unrolled,
}

struct Conv {
    geometry: Geometry,
    choices: Choices,
    cores: i64,
    /// See [`Requantization::price`].
    output_price: (i64, i64),
}

impl Conv {
    fn new(layer: &Layer<'_>) -> Verdict<Self> {
        let geometry = Geometry::of(layer)?;
        ensure!(geometry.groups == 1, "takes no groups");
        let with = |choices: Choices| {
            let output_price = choices.requantization.price();
            Self { geometry: geometry.clone(), choices, cores: layer.cores, output_price }
        };
        let depth = geometry.input.shape[geometry.channel];
        let choices = layer.choices_or(|| {
            let requantization = Requantization::choose(&Epilogue::of(
                layer,
                &geometry,
                &geometry.weights(layer)?,
            )?)?;
            let pitches = [round_up(depth, 4), depth].into_iter().dedup();
            let all =
                iproduct!(BLOCK_CHANNELS, Taps::ALL, pitches).map(|(channels, &taps, pitch)| {
                    with(Choices { channels, taps, pitch, requantization: requantization.clone() })
                });
            let best = all
                .filter(Self::is_possible)
                .min_by_key(|conv| conv.cycles(&geometry.result.shape).first());
            Ok(best.expect("looped taps with one channel always are").choices)
        })?;
        choices.requantization.check()?;
        let conv = with(choices);
        ensure!(conv.is_possible(), "cannot be generated with these choices");
        Ok(conv)
    }

    fn is_possible(&self) -> bool {
        let (Choices { channels, taps, pitch, .. }, columns) =
            (&self.choices, self.geometry.columns());
        let depth = self.geometry.input.shape[self.geometry.channel];
        let walks = match taps {
            Taps::Merged => columns.span() == columns.taps,
            Taps::Looped => pitch % 4 == 0 && columns.span() > columns.taps,
            Taps::Sliding => pitch % 4 == 0 && (2..=7).contains(&columns.taps),
        };
        walks
            && BLOCK_CHANNELS.contains(channels)
            && (depth..depth + 8).contains(pitch)
            && self.block_cost(&[1, 1, *channels]).is_some()
    }

    /// The bytes that the innermost loop runs through.
    fn run(&self) -> i64 {
        let Choices { taps, pitch, .. } = self.choices;
        let depth = self.geometry.input.shape[self.geometry.channel];
        if taps == Taps::Merged {
            (self.geometry.columns().taps - 1) * pitch + depth
        } else {
            depth
        }
    }

    /// The slides whose taps have loops, outermost first.
    fn looped(&self) -> &[Slide] {
        if self.choices.taps == Taps::Looped {
            &self.geometry.slides
        } else {
            self.geometry.outer()
        }
    }

    /// The taps in one step.
    fn step_taps(&self) -> i64 {
        if self.choices.taps == Taps::Sliding { self.geometry.columns().taps } else { 1 }
    }

    fn steps(&self) -> i64 {
        self.looped().iter().map(|slide| slide.taps).product::<i64>() * ceil_div(self.run(), 4)
    }

    fn row_bytes(&self) -> i64 {
        4 * (self.steps() * self.step_taps() + self.choices.requantization.words())
    }

    /// The input's columns that a step reads for `width` outputs.
    fn read_columns(&self, width: i64) -> Vec<i64> {
        let Slide { stride, dilation, .. } = self.geometry.columns();
        iproduct!(0..width, 0..self.step_taps())
            .map(|(column, tap)| column * stride + tap * dilation)
            .sorted()
            .dedup()
            .collect()
    }

    /// The cheapest start for a block whose last sizes are its rows, columns and channels.
    fn block_cost(&self, block: &[i64]) -> Option<(Start, Cost)> {
        let (&channels, &width) = block.iter().rev().take(2).collect_tuple()?;
        let height = block.iter().rev().nth(2).copied().unwrap_or(1);
        let (sums, columns) = (height * width * channels, self.read_columns(width));
        let (pixels, weights) = (height * columns.len() as i64, channels * self.step_taps());
        let requantization = &self.choices.requantization;
        let (words, parameters) = (requantization.words(), requantization.registers());
        let spare =
            FREE_REGISTERS - sums - (FIXED_REGISTERS + pixels.min(weights)).max(parameters + 4);
        if spare < 0 {
            return None;
        }

        let (pitch, steps) = (self.choices.pitch, self.steps());
        let row = pitch * self.geometry.input.shape[self.geometry.columns().axis];
        let reach = pitch * columns[columns.len() - 1]
            + (height - 1) * row * self.geometry.outer().last().map_or(0, |rows| rows.stride);
        let far_moves = if reach > 2000 { 2 * (reach / 2000).min(pixels) } else { 0 };
        let step = sums * self.step_taps() + pixels + weights + far_moves;
        let misaligned = if pitch % 4 == 0 { 0.0 } else { 0.75 * pixels as f64 };
        let lone_load = if pixels * weights == 1 { 1.0 } else { 0.0 };
        let (instructions, slow) = self.output_price;
        let around = sums * instructions
            + channels * words
            + 2 * (parameters - words)
            + 3
            + 3 * (OUTER_REGISTERS - spare).max(0);
        let cycles =
            steps as f64 * (step as f64 + misaligned + lone_load) + (around + sums * slow) as f64;

        let turns = steps / ceil_div(self.run(), 4);
        let (loop_cycles, loop_length) = if turns > 1 { (4 * turns + 6, 8) } else { (2, 2) };
        let starts = [
            (Start::Zeroed, true, sums + loop_cycles, step + sums + loop_length),
            (Start::Peeled, turns == 1 && steps > 2, loop_cycles, 2 * step + loop_length),
            (Start::Unrolled, steps * step <= LONGEST_UNROLLED, 0, steps * step),
        ];
        let priced = starts.into_iter().filter(|(_, is_possible, ..)| *is_possible).map(
            |(start, _, more, length)| {
                (start, Cost { cycles: cycles + more as f64, length: length + around })
            },
        );
        priced.min_by(|(_, a), (_, b)| a.with_misses().total_cmp(&b.with_misses()))
    }

    /// The best block for a tile, along [`Geometry::channels_last`], and the tile's cycles.
    fn blocking(&self, tile: &[i64]) -> (Vec<i64>, Cycles) {
        let extents =
            self.geometry.channels_last().into_iter().map(|axis| tile[axis]).collect_vec();
        let rank = extents.len();
        let (rows, columns) = (if rank > 2 { extents[rank - 3] } else { 1 }, extents[rank - 2]);
        let blocks = iproduct!(1..=rows.min(BLOCK_PIXELS.0), 1..=columns.min(BLOCK_PIXELS.1));
        let priced = blocks
            .filter(|(height, width)| height * width * self.choices.channels < FREE_REGISTERS)
            .filter_map(|(height, width)| {
                let sizes = [self.choices.channels.min(extents[rank - 1]), width, height];
                let block = (0..rank)
                    .rev()
                    .map(|inner| sizes.get(inner).copied().unwrap_or(1))
                    .collect_vec();
                let cycles = tile_cycles(&extents, &block, self.cores, |block| {
                    Some(self.block_cost(block)?.1)
                })?;
                Some((block, cycles))
            });
        priced.min_by_key(|(_, cycles)| cycles.first()).expect("a block of one pixel is possible")
    }

    fn write_block(&self, asm: &mut Assembler, tile: &Tile, share: &Share) {
        let (input, weights, output) =
            share.pointers.iter().copied().collect_tuple().expect("three pointers");
        let (geometry, rows) = (&self.geometry, self.geometry.outer().last());
        let mut sizes = share.block.iter().rev().copied();
        let [channels, width, height] = [(); 3].map(|()| sizes.next().unwrap_or(1));
        let (start, _) = self.block_cost(&share.block).expect("priced when it was chosen");
        let (columns, source) = (geometry.columns(), &tile.inputs[0]);
        let sums = (0..channels * height * width).map(|_| asm.register()).collect_vec();
        let sum = |channel: i64, row: i64, column: i64| {
            sums[((channel * height + row) * width + column) as usize]
        };

        let pixels = iproduct!(0..height, self.read_columns(width)).collect_vec();
        let filters = iproduct!(0..self.step_taps(), 0..channels).collect_vec();
        let step_bytes = 4 * filters.len() as i64;
        let step = |asm: &mut Assembler, at: i64, number: i64, mut is_started: Vec<bool>| {
            let load_pixel = |asm: &mut Assembler, pixel: usize| {
                let (row, column) = pixels[pixel];
                let down = rows.map_or(0, |rows| rows.stride * source.step(rows.axis));
                asm.load_word(input, at + row * down + column * source.step(columns.axis))
            };
            let load_filter = |asm: &mut Assembler, filter: usize| {
                asm.load_word(weights, number * step_bytes + 4 * filter as i64)
            };
            let mut multiply = |asm: &mut Assembler,
                                (pixel, x): (usize, Register),
                                (filter, w): (usize, Register)| {
                let ((row, column), (tap, channel)) = (pixels[pixel], filters[filter]);
                let place = column - tap * columns.dilation;
                if place % columns.stride == 0 && (0..width).contains(&(place / columns.stride)) {
                    let sum = sum(channel, row, place / columns.stride);
                    let position = sums.iter().position(|&it| it == sum).expect("one of them");
                    asm.emit(
                        geometry.dot(std::mem::replace(&mut is_started[position], true)),
                        &[sum, x, w],
                        None,
                    );
                }
            };
            if pixels.len() < filters.len() {
                all_pairs(
                    asm,
                    (pixels.len(), &load_pixel),
                    (filters.len(), &load_filter),
                    |asm, x, w| multiply(asm, x, w),
                );
            } else {
                all_pairs(
                    asm,
                    (filters.len(), &load_filter),
                    (pixels.len(), &load_pixel),
                    |asm, w, x| multiply(asm, x, w),
                );
            }
        };

        let taps = self
            .looped()
            .iter()
            .map(|slide| (slide.taps, slide.dilation * source.step(slide.axis)));
        let mut walk = taps
            .chain([(ceil_div(self.run(), 4), 4)])
            .filter(|&(count, _)| count > 1)
            .collect_vec();
        let written_out = match start {
            Start::Zeroed => Vec::new(),
            Start::Peeled => {
                walk[0].0 -= 1;
                vec![0]
            }
            Start::Unrolled => walk.drain(..).fold(vec![0], |outer, (count, step)| {
                iproduct!(outer, 0..count).map(|(outer, turn)| outer + turn * step).collect()
            }),
        };
        for (number, &at) in written_out.iter().enumerate() {
            step(asm, at, number as i64, vec![number > 0; sums.len()]);
        }
        if start != Start::Unrolled {
            let first = written_out.len() as i64;
            for &sum in sums.iter().filter(|_| start == Start::Zeroed) {
                asm.add_constant(sum, Register::ZERO, 0);
            }
            let mut weight_bytes = step_bytes;
            let inside_out = walk.iter().rev().map(|&(extent, step)| {
                weight_bytes *= extent;
                Axis { extent, block: 1, steps: vec![step, weight_bytes / extent] }
            });
            let loops = flatten(inside_out.collect_vec().into_iter().rev())
                .iter()
                .map(|axis| axis.whole(&[input, weights]))
                .collect_vec();
            asm.seek(input, 4 * first);
            asm.seek(weights, step_bytes * first);
            asm.nest(&loops, &mut |asm| step(asm, 4 * first, first, vec![true; sums.len()]));
        }

        let requantization = &self.choices.requantization;
        let mut parameters = (self.steps() * step_bytes..).step_by(4);
        for channel in 0..channels {
            let offsets = parameters.by_ref().take(requantization.words() as usize);
            let words = offsets.map(|offset| asm.load_word(weights, offset)).collect_vec();
            let parameters = requantization.with_shared(asm, &words);
            let places = iproduct!(0..height, 0..width).collect_vec();
            let sums = places.iter().map(|&(row, column)| sum(channel, row, column)).collect_vec();
            for ((row, column), value) in
                places.into_iter().zip(requantization.finish(asm, &parameters, &sums))
            {
                let down = rows.map_or(0, |rows| tile.output.step(rows.axis));
                let offset = channel * tile.output.step(geometry.channel)
                    + row * down
                    + column * tile.output.step(columns.axis);
                asm.store(tile.output.element, value, output, offset);
            }
        }
    }
}

type Loads<'a> = (usize, &'a dyn Fn(&mut Assembler, usize) -> Register);

/// Loads `held` into registers, and passes `streamed` by them, each loaded one turn early.
fn all_pairs(
    asm: &mut Assembler,
    held: Loads<'_>,
    streamed: Loads<'_>,
    mut pair: impl FnMut(&mut Assembler, (usize, Register), (usize, Register)),
) {
    let mut next = streamed.1(asm, 0);
    let held = (0..held.0).map(|position| held.1(asm, position)).collect_vec();
    for position in 0..streamed.0 {
        let current = (position, next);
        if position + 1 < streamed.0 {
            next = streamed.1(asm, position + 1);
        }
        held.iter().copied().enumerate().for_each(|held| pair(asm, held, current));
    }
}

impl Kernel for Conv {
    fn choices(&self) -> Attrs {
        Attrs::from_attr(self.choices.to_attr().as_ref()).expect("a record")
    }

    fn inputs(&self) -> Vec<Input> {
        let (geometry, pitch) = (&self.geometry, self.choices.pitch);
        let mut overread = vec![0; geometry.input.rank()];
        overread[geometry.channel] = pitch - geometry.input.shape[geometry.channel];
        overread[geometry.columns().axis] =
            ceil_div(round_up(self.run(), 4), pitch) - ceil_div(self.run(), pitch);
        geometry.inputs(geometry.demand(geometry.channels_last(), overread))
    }

    fn result_layout(&self) -> Option<Layout> {
        Some(Layout::ordered(self.geometry.channels_last()))
    }

    fn packing(&self) -> Option<Packing> {
        Some(Packing { axis: self.geometry.channel, row_bytes: self.row_bytes() })
    }

    fn pack(&self, layer: &Layer<'_>) -> Verdict<Vec<u8>> {
        let (geometry, pitch) = (&self.geometry, self.choices.pitch);
        let weights = geometry.weights(layer)?;
        let epilogue = Epilogue::of(layer, geometry, &weights)?;
        let (depth, channels) =
            (geometry.input.shape[geometry.channel], geometry.result.shape[geometry.channel]);
        let taps =
            self.looped().iter().map(|slide| 0..slide.taps).multi_cartesian_product().collect_vec();
        let mut packed = Vec::with_capacity((channels * self.row_bytes()) as usize);
        for block in &(0..channels).chunks(self.choices.channels as usize) {
            let block = block.collect_vec();
            let words = (0..self.run()).step_by(4);
            for (looped, word, tap, &channel) in
                iproduct!(&taps, words, 0..self.step_taps(), &block)
            {
                packed.extend((word..word + 4).map(|byte| {
                    match byte < self.run() && byte % pitch < depth {
                        true => weights.get(
                            channel,
                            byte % pitch,
                            looped.iter().copied().chain([tap + byte / pitch]),
                        ),
                        false => 0,
                    }
                }));
            }
            for channel in block {
                self.choices.requantization.pack(&epilogue.lines[channel as usize], &mut packed)?;
            }
        }
        Ok(packed)
    }

    fn granule(&self, axis: usize) -> i64 {
        if axis == self.geometry.channel { self.choices.channels } else { 1 }
    }

    fn cycles(&self, tile: &[i64]) -> Cycles {
        self.blocking(tile).1
    }

    fn generate(&self, builder: &mut Builder<'_>, name: &str, tile: &Tile) -> OpPtr {
        let (geometry, output) = (&self.geometry, &tile.output);
        let pixels = geometry
            .slides
            .iter()
            .map(|slide| (slide.axis, slide.stride * tile.inputs[0].step(slide.axis), 0));
        let axes = pixels
            .chain([(geometry.channel, 0, self.row_bytes())])
            .zip(self.blocking(&output.shape).0);
        let axes = axes.map(|((axis, input, weights), block)| Axis {
            extent: output.shape[axis],
            block,
            steps: vec![input, weights, output.step(axis)],
        });
        let mut asm = Assembler::default();
        share_blocks(&mut asm, self.cores, &axes.collect_vec(), |asm, share| {
            asm.nest(&share.loops, &mut |asm| self.write_block(asm, tile, share));
        });
        asm.finish().write(builder, name).op()
    }
}
