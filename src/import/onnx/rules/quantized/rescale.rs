//! Rounds a sum of scaled integers to a quantised tensor, with one `nn.rescale`.
//!
//! Errors are measured in steps of the result, before it is rounded. They stay far below half a
//! step, so the result is never more than one step from that of exact arithmetic.

use deeploy_dialects::nn::{ConvOp, MatmulOp, Rounding};
use deeploy_passes::graph::{Codomain, Rescale};

use super::linear::{Linear, Scaled};
use super::requantize::Target;
use crate::import::onnx::rules::prelude::*;
use crate::import::onnx::rules::ranges::range;

/// The greatest error that a cheaper form may have.
const TOLERANCE: f64 = 1.0 / 16.0;
/// The bits of a sum's magnitude in a word of 32 or 64, which leaves room to round it.
const SUM_BITS: [i32; 2] = [30, 62];

/// The quantisation of `linear`, or `None` if its scales are unknown or too far from the target's.
pub fn rescale(graph: &mut Graph<'_>, linear: &Linear, target: Target) -> Option<Value> {
    let of_sums = match linear.terms[..] {
        [term] => of_accumulators(graph, term, linear.offset, target),
        _ => None,
    };
    of_sums.or_else(|| weighted_sum(graph, linear, target))
}

/// Constants in steps of a target.
struct Steps {
    shape: Vec<i64>,
    values: Vec<f64>,
}

impl Steps {
    fn of(graph: &Graph<'_>, reals: Value, step: f32) -> Option<Self> {
        let reals = graph.known(reals)?;
        let in_steps = |real: Scalar| f64::from(real.as_float()) / f64::from(step);
        let values = reals.stored_values().map(in_steps).collect_vec();
        values.iter().all(|it| it.is_finite()).then(|| Self { shape: reals.shape().into(), values })
    }

    fn greatest(&self, measure: impl Fn(f64) -> f64) -> f64 {
        self.values.iter().map(|&value| measure(value).abs()).fold(0.0, f64::max)
    }

    /// A constant of the integers that are nearest to a function of the values.
    fn constant(&self, graph: &mut Graph<'_>, element: Element, map: impl Fn(f64) -> f64) -> Value {
        let integers = self.values.iter().map(|&value| map(value).round_ties_even() as i64);
        graph.constant(Dense::new(self.shape.clone(), element, integers))
    }
}

/// The least `n` for which `|value| < 2^n`.
fn exponent(value: f64) -> i32 {
    libm::frexp(value).1
}

fn finish(graph: &mut Graph<'_>, operands: [Value; 4], codomain: Codomain) -> Option<Value> {
    let ([input, multiplier, offset, shift], rounding) = (operands, Rounding::HalfEven);
    let Codomain { element, zero_point, min, max } = codomain;
    let how = Rescale { multiplier, offset, shift, rounding, zero_point, min, max };
    graph.rescale(input, how, element).ok()
}

/// The epilogue that the tuned kernels match: a bias, then a multiplier and a shift for each
/// channel. The multiplier has 31 bits, unless the sums have more than 32.
fn of_accumulators(
    graph: &mut Graph<'_>,
    term: Scaled,
    offset: Option<Value>,
    target: Target,
) -> Option<Value> {
    let (ctx, mut sums) = (&*graph.builder.ctx, term.stored);
    sums.defining_op().filter(|op| op.is::<ConvOp>(ctx) || op.is::<MatmulOp>(ctx))?;
    let factors = Steps::of(graph, term.scale, target.scale).filter(|_| term.zero_point == 0)?;
    let largest = factors.greatest(|factor| factor);
    if let Some(offset) = offset {
        let bias = graph.apply(Function::Div, &[offset, term.scale], Element::F32).ok()?;
        let bias = Steps::of(graph, bias, 1.0)?;
        let error = largest * bias.greatest(|bias| bias - bias.round());
        (error <= TOLERANCE && bias.greatest(|bias| bias) <= i32::MAX.into()).then_some(())?;
        let terms = [sums, bias.constant(graph, Element::I32, |bias| bias)];
        let exact = Function::Add.range(&terms.map(|term| range(graph, term)));
        let element = if exact.fits(Element::I32) { Element::I32 } else { Element::I64 };
        sums = graph.apply(Function::Add, &terms, element).ok()?;
    }
    let bits = (62 - exponent(range(graph, sums).magnitude() as f64)).min(31);
    (bits >= 20 && largest < 2f64.powi(bits - 1)).then_some(())?;
    let shift = |factor: f64| (bits - exponent(factor)).min(62);
    let limit = f64::from(i32::MAX);
    let multiplier = |factor: f64| libm::ldexp(factor, shift(factor)).clamp(-limit, limit);
    let multipliers = factors.constant(graph, Element::I32, multiplier);
    let shifts = factors.constant(graph, Element::I8, |factor| shift(factor).into());
    let zero = graph.scalar(Element::I32, 0);
    finish(graph, [sums, multipliers, zero, shifts], target.codomain)
}

/// Any sum, with one shift for all terms: in 32 bits if they are precise enough.
fn weighted_sum(graph: &mut Graph<'_>, linear: &Linear, target: Target) -> Option<Value> {
    let offset = linear.offset.unwrap_or_else(|| graph.scalar(Element::F32, 0));
    let offset = Steps::of(graph, offset, target.scale)?;
    let (mut terms, mut reach, mut weight) = (Vec::new(), offset.greatest(|it| it), 1.0);
    for term in &linear.terms {
        let (integers, factors) =
            (term.centred(graph)?, Steps::of(graph, term.scale, target.scale)?);
        let magnitude = (range(graph, integers).magnitude() as f64).max(1.0);
        reach += magnitude * factors.greatest(|factor| factor);
        weight += magnitude;
        terms.push((integers, factors));
    }
    // Each multiplier, and the offset, is off by half a unit at most.
    let is_precise = |shift: i32| libm::ldexp(weight / 2.0, -shift) <= TOLERANCE;
    let words = izip!(SUM_BITS, [Element::I32, Element::I64]);
    let (shift, word) = words
        .map(|(bits, word)| (bits - exponent(reach).max(0), word))
        .find(|(shift, _)| is_precise(*shift))?;
    let mut fixed = |steps: &Steps| steps.constant(graph, word, |it| libm::ldexp(it, shift));
    let offset = fixed(&offset);
    let products =
        terms.iter().map(|(integers, factors)| [*integers, fixed(factors)]).collect_vec();
    let [input, multiplier] = match products[..] {
        [] => return None,
        [only] => only,
        [first, ref others @ ..] => {
            let sum = graph.formula(first, word, |[x, multiplier]| {
                let add = |sum, &[y, multiplier]: &[Value; 2]| x.lift(y) * multiplier + sum;
                others.iter().fold(x * multiplier, add)
            });
            [sum.ok()?, graph.scalar(Element::I32, 1)]
        }
    };
    let shift = graph.scalar(Element::I8, i64::from(shift));
    finish(graph, [input, multiplier, offset, shift], target.codomain)
}
