//! Ops that scale each row, along the last axis, by something that depends on all of it.

use Function::{Add, Max};
use deeploy_dialects::nn::Rounding;

use super::activation::expect_encoding;
use super::prelude::*;

rules! {
    "SOFTMAX" [F32, I8, I16] "An int8 input may give int16" => softmax;
    "LOG_SOFTMAX" [F32, I8] => log_softmax;
    "L2_NORMALIZATION" [F32, I8] "An int8 row has at most 8192 elements" => l2_normalization;
}

/// The exponentials of int8 rows, less each row's greatest element.
#[derive(Clone, Copy)]
struct Exponentials {
    /// Takes a difference to Q5.
    factor: Multiplier,
}

impl Exponentials {
    fn new(input: Encoding, beta: f32) -> Result<Self> {
        let real = f64::from(beta) * f64::from(input.scale) * 2f64.powi(26);
        ensure!(real > 1.0, "needs beta times its input's scale to be over 2^-26");
        Ok(Self { factor: Multiplier::new(real.min(i32::MAX.into()))? })
    }

    /// How far each element is below the greatest of its row.
    fn gaps(x: Term<'_>) -> Term<'_> {
        (x.reduce_rows(Max) - x).cast(Element::U8)
    }

    /// In Q0. Those too small to count are 0.
    fn of(self, gaps: Term<'_>) -> Term<'_> {
        gaps.mapped(|gap| {
            let exponential = fixed_point::exp(self.factor.times(-gap), 5);
            gap.less(self.factor.radius(5) + 1).select(exponential, 0)
        })
    }

    /// Each row's sum, in Q12.
    fn sums(exponentials: Term<'_>) -> Term<'_> {
        let in_q12 = ((exponentials >> 11) + 1) >> 1;
        in_q12.reduce_rows(Add).min(i64::from(i32::MAX))
    }
}

fn softmax(graph: &mut Graph<'_>, node: &Node<'_>) -> Result<Value> {
    let beta = node.options::<schema::SoftmaxOptions>()?.beta;
    let (x, input) = node.encoded(0)?;
    match (input.element, node.output()?.element) {
        (Element::I8, Element::I8 | Element::I16) => {
            softmax_8(graph, x, input, beta, node.result()?)
        }
        (Element::I16, Element::I16) => softmax_16(graph, x, input, beta, node.result()?),
        _ => {
            let last = [axis(-1, graph.rank(x))?];
            graph.formula([node.operand(0)?.0], Element::F32, |[x]| {
                (if beta == 1.0 { x } else { x * beta }).softmax(&last)
            })
        }
    }
}

fn softmax_8(
    graph: &mut Graph<'_>,
    x: Value,
    input: Encoding,
    beta: f32,
    output: Encoding,
) -> Result<Value> {
    let (bits, codomain) = (8 * output.element.bytes(), output.codomain());
    expect_encoding(output, (1 << bits) as f32, codomain.min)?;
    let table = Exponentials::new(input, beta)?;
    graph.formula([x], output.element, |[x]| {
        let exponentials = table.of(Exponentials::gaps(x));
        let (inverse, shift) = fixed_point::reciprocal(Exponentials::sums(exponentials), 12);
        let shares = fixed_point::product(exponentials, inverse);
        shares.rescaled(1, shift + (31 - bits), Rounding::HalfUp, codomain)
    })
}

/// A table for [`Term::interpolated`] of `function`, in 15 fractional bits, on an interval of
/// `width` that `zero_point` places. Each entry moves to halve the error in its step's middle.
fn sampled(function: fn(f32) -> f32, width: f32, zero_point: i32) -> Dense {
    let at = |element: i32| width / 65535.0 * (element - zero_point) as f32;
    let (first, last, unit) = (at(-32768), at(32767), 2.0 / 65535.0);
    let step = (last - first) / 512.0;
    let scaled = |x: f32| function(x) * (65536.0 / (unit * 32767.0 - unit * -32768.0));
    let entries = (0..512).map(|position| {
        let [x, next] = [position, position + 1].map(|position| first + position as f32 * step);
        let sample = scaled(x).round();
        let error = ((scaled(next) + sample) / 2.0).round() - scaled(x + step / 2.0).round();
        sample - (error / 2.0).round()
    });
    Dense::new(vec![513], Element::I16, entries.chain([scaled(last).round()]))
}

fn softmax_16(
    graph: &mut Graph<'_>,
    x: Value,
    input: Encoding,
    beta: f32,
    output: Encoding,
) -> Result<Value> {
    fn look_up<'f>(x: Term<'f>, table: Term<'f>) -> Term<'f> {
        x.clamp(-32768, 32767).interpolated(table).shr_half_up(7).cast(Element::I16)
    }
    expect_encoding(output, 32768.0, 0)?;
    let factor = Multiplier::new(f64::from(input.scale) * f64::from(beta) / (10.0 / 65535.0))?;
    let exp = graph.constant(sampled(libm::expf, 10.0, 32767));
    let inverse = graph.constant(sampled(|x| 1.0 / (1.0 + x), 1.0, -32768));
    graph.formula([x, exp, inverse], Element::I16, |[x, exp, inverse]| {
        let exponentials = look_up(factor.times(x - x.reduce_rows(Max)) + 32767, exp);
        let sums = exponentials.reduce_rows(Add);
        let zeros = sums.leading_zeros();
        let inverses = look_up((sums << (zeros - 1)).shr_half_up(14) - (3 << 15), inverse);
        let codomain = Codomain { min: 0, ..output.codomain() };
        exponentials.rescaled(inverses, 31 - zeros, Rounding::HalfUp, codomain)
    })
}

fn log_softmax(graph: &mut Graph<'_>, node: &Node<'_>) -> Result<Value> {
    let ((x, input), output) = (node.operand(0)?, node.result()?);
    if input.element.is_float() {
        let last = [axis(-1, graph.rank(x))?];
        return graph.formula([x], Element::F32, |[x]| x.log_softmax(&last));
    }
    expect_encoding(output, 16.0, 127)?;
    let table = Exponentials::new(input, 1.0)?;
    graph.formula([x], Element::I8, |[x]| {
        let gaps = Exponentials::gaps(x);
        let logarithms = fixed_point::log(Exponentials::sums(table.of(gaps)));
        // The kernel cuts off the gaps that would overflow; their results saturate anyway.
        let in_q5 = gaps.mapped(|gap| table.factor.times(-gap));
        let result = output.saturate((in_q5 - logarithms).shr_half_away(22));
        gaps.less(table.factor.radius(5) + 1).select(result, -128)
    })
}

fn l2_normalization(graph: &mut Graph<'_>, node: &Node<'_>) -> Result<Value> {
    let ((x, input), output) = (node.operand(0)?, node.result()?);
    let activation = node.options::<schema::ArithmeticOptions>()?.activation;
    ensure!(activation == 0, "cannot fuse an activation");
    if input.element.is_float() {
        return graph.formula([x], Element::F32, |[x]| {
            x / (x * x).reduce_rows(Add).map(Function::Sqrt).max(1e-6)
        });
    }
    expect_encoding(output, 128.0, 0)?;
    ensure!(graph.shape(x).last() <= Some(&8192), "has rows of more than 8192 elements");
    graph.formula([x], Element::I8, |[x]| {
        let x = input.centre(x);
        let (root, shift) = fixed_point::inverse_sqrt((x * x).reduce_rows(Add));
        x.rescaled(root, shift + (31 - 7), Rounding::Double, output.codomain())
    })
}
