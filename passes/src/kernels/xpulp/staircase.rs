//! Replaces a channel's 64-bit requantisation by one that 16-bit multipliers can do.
//!
//! To 8 bits, a requantisation is a staircase of 255 steps at most. Any rising line that steps at
//! the same sums is equal to it for every input, and each step bounds that line's offset from both
//! sides. So the search is also the proof.

use deeploy_dialects::nn::Range;

use super::epilogue::Line;

/// The fraction bits of the slope.
const FRACTION: u32 = 40;
/// The low bits of the product, which the cores drop before the offset is added.
const DROPPED: u32 = 16;

/// With `a = clamp(sum + bias, 0, span)`, the output is the low byte of
/// `(((a * slope) >> 16) + offset) >> 24`.
pub(super) struct Staircase {
    pub bias: i64,
    pub span: i64,
    pub slope: i128,
    pub offset: i128,
}

impl Staircase {
    /// The staircase of `line` held within `clamp`, if there is one with a span of `longest` at most.
    pub fn fit(line: &Line, clamp: Range, longest: i64) -> Option<Self> {
        if line.multiplier == 0 && line.outward == 0 {
            let offset =
                line.at(0).clamp(clamp.min.into(), clamp.max.into()) << (FRACTION - DROPPED);
            return Some(Self { bias: 0, span: 0, slope: 0, offset });
        }
        if line.outward != 0 || !(1..1 << line.shift).contains(&line.multiplier) {
            return None;
        }
        // Channels with one scale share their parameters, unless their own ranges cut the stairs.
        let whole = Range::spanning([first_at(line, clamp.min + 1) - 1, first_at(line, clamp.max)]);
        let reached =
            Range { min: whole.min.max(line.sums.min), max: whole.max.min(line.sums.max) };
        let is_short = |sums: &Range| {
            (0..=longest.into()).contains(&(i128::from(sums.max) - i128::from(sums.min)))
        };
        [whole, reached].into_iter().filter(is_short).find_map(|sums| Self::over(line, sums))
    }

    fn over(line: &Line, sums: Range) -> Option<Self> {
        let (lowest, highest) = (line.at(sums.min) as i64, line.at(sums.max) as i64);
        // For each output, the first and the last `a` that gives it.
        let starts =
            (lowest + 1..=highest).map(|output| first_at(line, output) - i128::from(sums.min));
        let edges: Vec<_> =
            [0].into_iter().chain(starts).chain([i128::from(sums.max - sums.min) + 1]).collect();
        let exact = (line.multiplier << FRACTION) >> line.shift;
        [exact, exact + 1, exact - 1].into_iter().filter(|&slope| slope > 0).find_map(|slope| {
            let (mut least, mut greatest) = (i128::MIN, i128::MAX);
            for (output, step) in (i128::from(lowest)..).zip(edges.windows(2)) {
                least =
                    least.max((output << (FRACTION - DROPPED)) - ((step[0] * slope) >> DROPPED));
                greatest = greatest.min(
                    ((output + 1) << (FRACTION - DROPPED))
                        - 1
                        - (((step[1] - 1) * slope) >> DROPPED),
                );
            }
            (least <= greatest).then_some(Self {
                bias: -sums.min,
                span: sums.max - sums.min,
                slope,
                offset: least,
            })
        })
    }
}

/// The least sum for which a rising line gives `output` or more.
fn first_at(line: &Line, output: i64) -> i128 {
    let needed = (i128::from(output) << line.shift) - line.offset;
    (needed + line.multiplier - 1).div_euclid(line.multiplier) - i128::from(line.bias)
}
