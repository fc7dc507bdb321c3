//! Functions of one operand. On 8 bits, each becomes a table.

use Function::{Abs, Ceil, Cos, Exp, Floor, Log, RoundEven, Sin, Sqrt, Tanh};

use super::prelude::*;

rules! {
    "CEIL" [F32] => |graph, node| unary(graph, node, |x| x.map(Ceil));
    "COS" [F32] => |graph, node| unary(graph, node, |x| x.map(Cos));
    "EXP" [F32] => |graph, node| unary(graph, node, |x| x.map(Exp));
    "FLOOR" [F32] => |graph, node| unary(graph, node, |x| x.map(Floor));
    "LOG" [F32] => |graph, node| unary(graph, node, |x| x.map(Log));
    "LOGICAL_NOT" [Bool] => |graph, node| unary(graph, node, |x| x.equals(0));
    "NEG" [F32, I32] => |graph, node| unary(graph, node, |x| -x);
    "ROUND" [F32] => |graph, node| unary(graph, node, |x| x.map(RoundEven));
    "SIN" [F32] => |graph, node| unary(graph, node, |x| x.map(Sin));
    "SQRT" [F32] => |graph, node| unary(graph, node, |x| x.map(Sqrt));
    "SQUARE" [F32] => |graph, node| unary(graph, node, |x| x * x);
    "RELU_0_TO_1" [F32] => |graph, node| unary(graph, node, |x| x.clamp(0.0, 1.0));
    "RELU_N1_TO_1" [F32] => |graph, node| unary(graph, node, |x| x.clamp(-1.0, 1.0));
    "ABS" [F32, I8, I16] => abs;
    "ELU" [F32, I8] => elu;
    "HARD_SWISH" [F32, I8] => hard_swish;
    "LEAKY_RELU" [F32, I8, I16] => leaky_relu;
    "LOGISTIC" [F32, I8, I16] => logistic;
    "RELU" [F32, I8, I16] => relu;
    "RELU6" [F32, I8, I16] "As in TFLite Micro, integers keep the input's scale" => relu6;
    "RSQRT" [F32, I8] "A negative int8 gives the greatest result" => rsqrt;
    "TANH" [F32, I8, I16] => tanh;
}

fn unary(
    graph: &mut Graph<'_>,
    node: &Node<'_>,
    function: impl for<'f> FnOnce(Term<'f>) -> Term<'f>,
) -> Result<Value> {
    let (x, input) = node.operand(0)?;
    graph.formula([x], input.element, |[x]| x.mapped(function))
}

/// The encodings of the input and the result.
fn encodings(node: &Node<'_>) -> Result<(Encoding, Encoding)> {
    Ok((node.operand(0)?.1, node.result()?))
}

/// Refuses a result whose encoding is not the one that the kernel writes.
pub fn expect_encoding(output: Encoding, steps: f32, zero_point: i64) -> Result<()> {
    ensure!(
        (output.scale * steps - 1.0).abs() < 1e-3 && output.zero_point == zero_point,
        "needs its result to have the scale 1/{steps} and the zero point {zero_point}"
    );
    Ok(())
}

fn abs(graph: &mut Graph<'_>, node: &Node<'_>) -> Result<Value> {
    if node.output()?.scales.is_empty() {
        return graph.apply(Abs, &[node.value(0)?], node.output()?.element);
    }
    let (input, output) = encodings(node)?;
    let factor = Multiplier::new(input.over(output))?;
    unary(graph, node, |x| match input.element {
        Element::F32 => x.map(Abs),
        _ => factor.rescale(input.centre(x).map(Abs), output.codomain()),
    })
}

fn relu(graph: &mut Graph<'_>, node: &Node<'_>) -> Result<Value> {
    let (input, output) = encodings(node)?;
    let factor = Multiplier::new(input.over(output))?;
    unary(graph, node, |x| match input.element {
        Element::F32 => x.max(0.0),
        _ if input == output => x.max(output.zero_point),
        _ => factor
            .rescale(input.centre(x), Codomain { min: output.zero_point, ..output.codomain() }),
    })
}

fn relu6(graph: &mut Graph<'_>, node: &Node<'_>) -> Result<Value> {
    let (_, input) = node.operand(0)?;
    unary(graph, node, |x| match input.element {
        Element::F32 => x.clamp(0.0, 6.0),
        _ => x.clamp(input.zero_point, input.nearest(6.0)),
    })
}

fn leaky_relu(graph: &mut Graph<'_>, node: &Node<'_>) -> Result<Value> {
    let (alpha, (input, output)) =
        (node.options::<schema::LeakyReluOptions>()?.alpha, encodings(node)?);
    if input.element.is_float() {
        return unary(graph, node, |x| x.leaky_relu(alpha));
    }
    let of_positive = Multiplier::new(input.over(output))?;
    let of_negative = Multiplier::new(input.over(output) * f64::from(alpha.abs()))?;
    unary(graph, node, |x| {
        let x = input.centre(x);
        let negative = of_negative.times(x) * alpha.signum() as i64;
        output.saturate(x.less(0).select(negative, of_positive.times(x)))
    })
}

fn elu(graph: &mut Graph<'_>, node: &Node<'_>) -> Result<Value> {
    let (input, output) = encodings(node)?;
    unary(graph, node, |x| {
        if input.element.is_float() {
            return x.elu(1.0);
        }
        let x = input.centre(x) * input.scale;
        let y = x.less(0.0).select(x.map(Exp) - 1.0, x) * (1.0 / output.scale);
        output.saturate(y.map(Function::Round).cast(Element::I32))
    })
}

fn hard_swish(graph: &mut Graph<'_>, node: &Node<'_>) -> Result<Value> {
    let (input, output) = encodings(node)?;
    if input.element.is_float() {
        return unary(graph, node, |x| x.hard_swish());
    }
    // The kernel works in 16 bits, on the input with 7 more bits.
    let fine_scale = input.scale / 128.0;
    let to_output = Multiplier::new(fine_scale / output.scale)?;
    let to_ramp = Multiplier::new(fine_scale / (3.0 / 32768.0))?;
    ensure!(to_output.exponent <= 0, "needs its result's scale to be over 1/128 of its input's");
    fn saturated(x: Term<'_>) -> Term<'_> {
        x.clamp(-32768, 32767)
    }
    fn times(x: Term<'_>, factor: Multiplier) -> Term<'_> {
        saturated((x * factor.short_mantissa()).shr_half_up(15))
    }
    unary(graph, node, |x| {
        let fine = input.centre(x) * 128;
        let ramp = match to_ramp.exponent {
            left @ 1.. => saturated(times(saturated(fine << (left - 1)), to_ramp) * 2),
            right => times(fine, to_ramp).shr_half_away(-right),
        };
        let product = ((ramp + 32768) >> 1) * times(fine, to_output) / 32768;
        output.saturate(product.shr_half_away(-to_output.exponent))
    })
}

fn rsqrt(graph: &mut Graph<'_>, node: &Node<'_>) -> Result<Value> {
    /// The fractional bits of the inverse root.
    const BITS: i64 = 20;
    let (input, output) = encodings(node)?;
    if input.element.is_float() {
        return unary(graph, node, |x| 1.0 / x.map(Sqrt));
    }
    let mut factor = Multiplier::new(1.0 / f64::from(input.scale.sqrt() * output.scale))?;
    factor.exponent = (factor.exponent - BITS).max(-31);
    unary(graph, node, |x| {
        let x = input.centre(x);
        let (root, shift) = fixed_point::inverse_sqrt(x.max(1));
        let scaled = factor.rescale(root.shr_half_up(shift + 31 - BITS), output.codomain());
        x.less(1).select(output.codomain().max, scaled)
    })
}

/// An int8 function that saturates, given in Q0 for arguments in Q4, with `bits` in its result.
fn saturating_8(
    graph: &mut Graph<'_>,
    node: &Node<'_>,
    function: fn(Term<'_>) -> Term<'_>,
    bits: i64,
) -> Result<Value> {
    let (input, output) = encodings(node)?;
    let to_q4 = Multiplier::new(f64::from(input.scale) * 2f64.powi(27))?;
    let radius = to_q4.radius(4);
    unary(graph, node, |x| {
        let x = input.centre(x);
        let inside = output.saturate(function(to_q4.times(x)).shr_half_away(31 - bits));
        x.less(1 - radius).select(-128, x.less(radius).select(inside, 127))
    })
}

/// An int16 function of arguments in steps of `1 / (3 * 4096)`. A scale that is close to
/// `2^-12` times one of `exact_ratios` is taken to be just that.
fn saturating_16(
    graph: &mut Graph<'_>,
    node: &Node<'_>,
    function: fn(Term<'_>) -> Term<'_>,
    exact_ratios: &[i64],
) -> Result<Value> {
    let (input, output) = encodings(node)?;
    expect_encoding(output, 32768.0, 0)?;
    ensure!(input.zero_point == 0, "needs its int16 input to have the zero point 0");
    let is_close = |&&ratio: &&i64| (input.scale * 4096.0 / ratio as f32).log2().abs() < 1e-3;
    let (multiplier, shift) = match exact_ratios.iter().find(is_close) {
        Some(ratio) => (3 * ratio, 0),
        None => {
            let scaled = |shift: i32| f64::from(input.scale) * 4096.0 * 3.0 * 2f64.powi(shift);
            let shift = (0..31).find(|&shift| scaled(shift) > 32767.0 / 2.0).unwrap_or(31);
            (i64::from(scaled(shift) as i32), i64::from(shift))
        }
    };
    unary(graph, node, |x| function((x * multiplier).shr_half_up(shift)))
}

fn logistic(graph: &mut Graph<'_>, node: &Node<'_>) -> Result<Value> {
    match node.output()?.element {
        Element::I8 => {
            expect_encoding(node.result()?, 256.0, -128)?;
            saturating_8(graph, node, fixed_point::logistic, 8)
        }
        Element::I16 => saturating_16(graph, node, fixed_point::logistic_16, &[1]),
        _ => unary(graph, node, |x| x.sigmoid()),
    }
}

fn tanh(graph: &mut Graph<'_>, node: &Node<'_>) -> Result<Value> {
    match node.output()?.element {
        Element::I8 => {
            expect_encoding(node.result()?, 128.0, 0)?;
            saturating_8(graph, node, fixed_point::tanh, 7)
        }
        Element::I16 => saturating_16(graph, node, fixed_point::tanh_16, &[1, 2]),
        _ => unary(graph, node, |x| x.map(Tanh)),
    }
}
