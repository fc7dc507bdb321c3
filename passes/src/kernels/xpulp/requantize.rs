//! The instructions that turn a sum into an output, in the cheapest form that is exact.
//!
//! A form is taken only if, for every channel, nothing overflows over the whole range of its
//! sums; then it equals the [`Line`] by algebra, or step by step as a [`Staircase`].

use deeploy_dialects::ir::prelude::*;
use deeploy_dialects::nn::Range;
use deeploy_dialects::xpulp::Mnemonic;
use deeploy_dialects::{ensure, keywords, record};
use itertools::{Itertools, izip};

use super::epilogue::{Epilogue, Line};
use super::staircase::Staircase;
use crate::xpulp::{Assembler, Register};

keywords! {
    /// A sequence of instructions, with its parameters for each channel. Cheapest first.
    pub enum Form {
        /// `sum + b`
        Bias = "bias",
        /// `(sum * k + b) >> shift`
        Narrow = "narrow",
        /// The same, after clamping the sum to where the output does not saturate.
        Clamped = "clamped",
        /// A [`Staircase`] whose span has 16 bits.
        Stairs = "stairs",
        /// Any other.
        LongStairs = "long_stairs",
        /// `(high_word(((sum + bias) << shift) * k) + b) >> n`
        Wide = "wide",
        /// The same, with another `b` for negative values.
        Signed = "signed",
    }
}

record! {
    /// What all channels share.
    pub struct Requantization {
        form: Form,
        shift: i64,
        min: i64,
        max: i64,
        /// For each parameter, its value if that is the same for all channels, and else `unit`.
        shared: Vec<Attr>,
    }
}

impl Form {
    fn parameters(self) -> usize {
        match self {
            Self::Bias => 1,
            Self::Narrow => 2,
            Self::Clamped | Self::Wide => 4,
            Self::Stairs | Self::LongStairs | Self::Signed => 5,
        }
    }
}

fn word(value: i128) -> Option<i32> {
    value.try_into().ok()
}

impl Line {
    /// The same function with a greater shift.
    fn widened(self, by: i64) -> Self {
        let [multiplier, offset, outward] =
            [self.multiplier, self.offset, self.outward].map(|it| it << by);
        Self { multiplier, offset, outward, shift: self.shift + by, ..self }
    }

    /// The same function with a multiplier of 31 bits.
    fn normalized(self) -> Self {
        let spare = i64::from(self.multiplier.unsigned_abs().leading_zeros()) - (128 - 31);
        self.widened(spare.max(0))
    }
}

impl Requantization {
    /// The cheapest form that is exact for every channel.
    pub(super) fn choose(epilogue: &Epilogue) -> Verdict<Self> {
        let lines = &epilogue.lines;
        let greatest = lines.iter().map(|line| line.shift).max().unwrap_or(0);
        let least = lines
            .iter()
            .filter(|line| line.multiplier != 0)
            .map(|line| line.normalized().shift)
            .min();
        let with_form = |&form: &Form| {
            let shift = match form {
                Form::Wide | Form::Signed => (33 - least.unwrap_or(31)).max(2),
                Form::Stairs | Form::LongStairs => 24,
                _ => greatest,
            };
            let mut chosen = Self {
                form,
                shift,
                min: epilogue.clamp.min,
                max: epilogue.clamp.max,
                shared: vec![Attr::Unit; form.parameters()],
            };
            chosen.check().ok()?;
            let all: Vec<_> =
                lines.iter().map(|line| chosen.parameters(line)).collect::<Option<_>>()?;
            for (position, shared) in chosen.shared.iter_mut().enumerate() {
                if let Ok(value) =
                    all.iter().map(|parameters| parameters[position]).all_equal_value()
                {
                    *shared = Attr::Number(Scalar::Int(value.into()), Element::I32);
                }
            }
            Some(chosen)
        };
        let suits =
            |form: &&Form| epilogue.is_bytes || !matches!(form, Form::Stairs | Form::LongStairs);
        Ok(Form::ALL
            .iter()
            .filter(suits)
            .find_map(with_form)
            .ok_or("has no exact requantisation in 32-bit registers")?)
    }

    /// Refuses values that no instruction takes.
    pub(super) fn check(&self) -> Verdict {
        ensure!(
            (0..32).contains(&self.shift) && Element::I32.holds(self.min, self.max),
            "needs a requantisation within 32 bits"
        );
        ensure!(
            self.shared.len() == self.form.parameters(),
            "needs an entry for each parameter of its requantisation"
        );
        Ok(())
    }

    /// The registers that hold a channel's parameters.
    pub(super) fn registers(&self) -> i64 {
        self.shared.len() as i64
    }

    /// The words of parameters that are packed for each channel.
    pub(super) fn words(&self) -> i64 {
        self.shared.iter().filter(|shared| **shared == Attr::Unit).count() as i64
    }

    /// A channel's parameters, given its packed words.
    pub(super) fn with_shared(&self, asm: &mut Assembler, words: &[Register]) -> Vec<Register> {
        let mut words = words.iter();
        let register = |shared: &Attr| match i64::from_attr(Some(shared)) {
            Some(value) => asm.constant(value),
            None => words.next().copied().unwrap_or(Register::ZERO),
        };
        self.shared.iter().map(register).collect()
    }

    /// Whether [`Self::finish`] overwrites the sums.
    pub(super) fn destroys_sums(&self) -> bool {
        self.form == Form::Narrow
    }

    /// The instructions for one output, its store included, and the cycles that they take more.
    pub(super) fn price(&self) -> (i64, i64) {
        let mut asm = Assembler::hoisting_constants();
        let parameters = self.with_shared(&mut asm, &[Register::CORE; 5]);
        self.finish(&mut asm, &parameters, &[Register::CORE]);
        (asm.length() + 1, if matches!(self.form, Form::Wide | Form::Signed) { 4 } else { 0 })
    }

    /// Appends a channel's parameters to the packed constants.
    pub(super) fn pack(&self, line: &Line, packed: &mut Vec<u8>) -> Verdict {
        let parameters = self.parameters(line).ok_or("has a requantisation that is not exact")?;
        for (parameter, shared) in izip!(parameters, &self.shared) {
            match i64::from_attr(Some(shared)) {
                Some(value) => {
                    ensure!(value == parameter.into(), "has a requantisation that is not exact");
                }
                None => packed.extend(parameter.to_le_bytes()),
            }
        }
        Ok(())
    }

    fn parameters(&self, line: &Line) -> Option<Vec<i32>> {
        match self.form {
            Form::Bias => {
                let is_sum = (line.multiplier, line.outward, line.shift) == (1, 0, 0);
                word(line.at(line.sums.min))
                    .and(word(line.at(line.sums.max)))
                    .filter(|_| is_sum)?;
                Some(vec![word(line.at(0))?])
            }
            Form::Narrow | Form::Clamped => self.narrow_parameters(line),
            Form::Stairs | Form::LongStairs => self.stair_parameters(line),
            Form::Wide | Form::Signed => self.wide_parameters(line),
        }
    }

    fn narrow_parameters(&self, line: &Line) -> Option<Vec<i32>> {
        let line = (line.outward == 0 && line.shift <= self.shift)
            .then(|| line.widened(self.shift - line.shift))?;
        let (k, b) = (line.multiplier, line.offset + line.multiplier * i128::from(line.bias));
        let mut ends = [line.sums.min, line.sums.max].map(i128::from);
        if self.form == Form::Clamped && k != 0 {
            // One sum past where the line leaves the clamp, on either side.
            let crossings =
                [self.min, self.max].map(|bound| ((i128::from(bound) << self.shift) - b) / k);
            let (low, high) =
                (crossings[0].min(crossings[1]) - 1, crossings[0].max(crossings[1]) + 1);
            let margin = (1 << self.shift) / k.abs() + 1;
            ends = [low - margin, high + margin].map(|end| end.clamp(ends[0], ends[1]));
        }
        // The product may wrap, as long as the whole does not. `p.mac` adds the sum once more.
        ends.iter().try_for_each(|end| word(end * k + b).map(drop))?;
        let clamps = ends.into_iter().filter(|_| self.form == Form::Clamped);
        Some(clamps.chain([k - 1, b]).map(|parameter| parameter as i32).collect())
    }

    fn stair_parameters(&self, line: &Line) -> Option<Vec<i32>> {
        let clamp = Some(Range { min: self.min, max: self.max })
            .filter(|it| (1..256).contains(&(it.max - it.min)))?;
        let longest = if self.form == Form::Stairs { u16::MAX.into() } else { i32::MAX.into() };
        let Staircase { bias, span, slope, offset } = Staircase::fit(line, clamp, longest)?;
        word((line.sums.min + bias).into()).and(word((line.sums.max + bias).into()))?;
        // The slope's low half stands in both halves of a word, for each half of the span.
        let parameters =
            [bias.into(), span.into(), (slope & 0xFFFF) * 0x1_0001, slope >> 16, offset];
        Some(parameters.map(|parameter| parameter as i32).to_vec())
    }

    fn wide_parameters(&self, line: &Line) -> Option<Vec<i32>> {
        let words = self.form.parameters();
        if line.multiplier == 0 {
            return Some([0, 0, word(line.at(0))?, 0, 0][..words].to_vec())
                .filter(|_| line.outward == 0);
        }
        let (line, dropped) = (line.normalized(), 32 - self.shift);
        let exactly =
            |value: i128| (value >> dropped << dropped == value).then_some(value >> dropped);
        let (b, negative) = (exactly(line.offset + line.outward)?, exactly(2 * line.outward)?);
        for sum in [line.sums.min, line.sums.max] {
            let x = i128::from(word(i128::from(sum + line.bias) << self.shift)?);
            let high = (x * line.multiplier) >> 32;
            word(high + b).and(word(high + b - negative))?;
        }
        let n = Some(line.shift - dropped)
            .filter(|n| (0..32).contains(n) && (negative == 0 || self.form == Form::Signed))?;
        [line.bias.into(), line.multiplier, b, n.into(), negative][..words]
            .iter()
            .map(|&it| word(it))
            .collect()
    }

    /// Turns sums of one channel into outputs. It goes step by step over all of them, so that
    /// no instruction waits for the one before.
    pub(super) fn finish(
        &self,
        asm: &mut Assembler,
        parameters: &[Register],
        sums: &[Register],
    ) -> Vec<Register> {
        let each =
            |asm: &mut Assembler, values: &[Register], mnemonic, others: &[Register], immediate| {
                values
                    .iter()
                    .map(|&value| asm.compute(mnemonic, &[&[value], others].concat(), immediate))
                    .collect_vec()
            };
        let scaled = match (self.form, parameters) {
            (Form::Bias, &[b]) => each(asm, sums, Mnemonic::Add, &[b], None),
            (Form::Narrow | Form::Clamped, &[ref clamps @ .., k, b]) => {
                let bounds = izip!([Mnemonic::Max, Mnemonic::Min], clamps);
                let sums = bounds.fold(sums.to_vec(), |sums, (mnemonic, &bound)| {
                    each(asm, &sums, mnemonic, &[bound], None)
                });
                sums.iter().for_each(|&sum| asm.emit(Mnemonic::Mac, &[sum, sum, k], None));
                each(asm, &sums, Mnemonic::AddN, &[b], Some(self.shift))
            }
            (Form::Stairs | Form::LongStairs, &[bias, span, low, high, offset]) => {
                let biased = each(asm, sums, Mnemonic::Add, &[bias], None);
                let held = each(asm, &biased, Mnemonic::Clipur, &[span], None);
                let scale = |a: Register| {
                    let product = asm.compute(Mnemonic::MuluN, &[a, low], Some(16));
                    if self.form == Form::LongStairs {
                        asm.emit(Mnemonic::Machhu, &[product, a, low], None);
                    }
                    asm.emit(Mnemonic::Mac, &[product, a, high], None);
                    asm.compute(Mnemonic::AddN, &[product, offset], Some(self.shift))
                };
                return held.into_iter().map(scale).collect();
            }
            (_, &[bias, k, b, n, ref negative @ ..]) => {
                let biased = if bias == Register::ZERO {
                    sums.to_vec()
                } else {
                    each(asm, sums, Mnemonic::Add, &[bias], None)
                };
                let raised = each(asm, &biased, Mnemonic::Slli, &[], Some(self.shift));
                let high = |&x: &Register| {
                    let high = asm.compute(Mnemonic::Mulh, &[x, k], None);
                    for &negative in negative {
                        let sign = asm.compute(Mnemonic::Srai, &[x], Some(31));
                        asm.emit(Mnemonic::Mac, &[high, sign, negative], None);
                    }
                    high
                };
                let high = raised.iter().map(high).collect_vec();
                high.iter().for_each(|&high| asm.emit(Mnemonic::AddNr, &[high, b, n], None));
                high
            }
            _ => unreachable!("as many parameters as the form has"),
        };
        scaled.into_iter().map(|value| asm.clamp(value, self.min, self.max)).collect()
    }
}
