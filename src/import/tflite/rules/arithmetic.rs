//! Elementwise ops of several operands, and conversions between encodings.

use Function::{Add, And, Equal, FloorDiv, Less, LessOrEqual, Max, Min, Or, Pow, Rem, Sub};

use super::prelude::*;

rules! {
    "ADD" [F32, I8, I16, I32, I64] => |graph, node| add_or_subtract(graph, node, Add);
    "SUB" [F32, I8, I16, I32, I64] => |graph, node| add_or_subtract(graph, node, Sub);
    "MUL" [F32, I8, I16, I32, I64] => multiply;
    "DIV" [F32, I8, I32] "An int32 over 0 is 0" => divide;
    "ADD_N" [F32, I8] "As in TFLite Micro, an int8 sum takes off the zero point once too often"
        => add_all;
    "SQUARED_DIFFERENCE" [F32, I8, I16, I32] => squared_difference;
    "PRELU" [F32, I8, I16] => prelu;
    "MAXIMUM" [] => |graph, node| stored(graph, node, |x, y| x.zip(Max, y));
    "MINIMUM" [] => |graph, node| stored(graph, node, |x, y| x.zip(Min, y));
    "POW" [F32] => |graph, node| stored(graph, node, |x, y| x.zip(Pow, y));
    "FLOOR_DIV" [F32, I32] => |graph, node| stored(graph, node, |x, y| x.zip(FloorDiv, y));
    "FLOOR_MOD" [F32, I32] => |graph, node| stored(graph, node, |x, y| {
        let rest = x.zip(Rem, y);
        rest.equals(0).zip(Or, rest.less(0).equals(y.less(0))).select(rest, rest + y)
    });
    "LOGICAL_AND" [Bool] => |graph, node| stored(graph, node, |x, y| x.zip(And, y));
    "LOGICAL_OR" [Bool] => |graph, node| stored(graph, node, |x, y| x.zip(Or, y));
    "EQUAL" [Bool] => |graph, node| compare(graph, node, |x, y| x.zip(Equal, y));
    "NOT_EQUAL" [Bool] => |graph, node| compare(graph, node, |x, y| x.zip(Equal, y).equals(0));
    "LESS" [Bool] => |graph, node| compare(graph, node, |x, y| x.zip(Less, y));
    "LESS_EQUAL" [Bool] => |graph, node| compare(graph, node, |x, y| x.zip(LessOrEqual, y));
    "GREATER" [Bool] => |graph, node| compare(graph, node, |x, y| y.zip(Less, x));
    "GREATER_EQUAL" [Bool] => |graph, node| compare(graph, node, |x, y| y.zip(LessOrEqual, x));
    "SELECT_V2" [] => |graph, node| {
        let operands = [node.value(0)?, node.value(1)?, node.value(2)?];
        graph.apply(Function::Select, &operands, node.output()?.element)
    };
    "CAST" [] => |graph, node| graph.cast(node.value(0)?, node.output()?.element);
    "QUANTIZE" [I8, U8, I16, I32] => quantize;
    "DEQUANTIZE" [F32] "Also of constants that are float16 or quantised by channel"
        => |graph, node| dequantize(graph, node, 0);
}

type Binary = for<'f> fn(Term<'f>, Term<'f>) -> Term<'f>;

/// A function of the stored elements, whatever they stand for.
fn stored(graph: &mut Graph<'_>, node: &Node<'_>, function: Binary) -> Result<Value> {
    let operands = [node.value(0)?, node.value(1)?];
    graph.formula(operands, node.output()?.element, |[x, y]| function(x, y))
}

/// A formula on two tensors. If it depends on only one, and that has 8 bits, it is a table.
fn pairwise(
    graph: &mut Graph<'_>,
    [x, y]: [Value; 2],
    element: Element,
    body: impl for<'f> FnOnce([Term<'f>; 2]) -> Term<'f>,
) -> Result<Value> {
    let single = |value| graph.known(value)?.reshaped(Vec::new());
    let (varying, fixed) = match [x, y].map(single) {
        [None, Some(second)] => (x, graph.constant(second)),
        [Some(first), None] => (y, graph.constant(first)),
        _ if x == y => (x, x),
        _ => return graph.formula([x, y], element, body),
    };
    graph.formula([varying, fixed], element, |[term, fixed]| {
        term.mapped(|term| body([x, y].map(|it| if it == varying { term } else { fixed })))
    })
}

fn fused_output(node: &Node<'_>) -> Result<Output> {
    Output::of(node, node.options::<schema::ArithmeticOptions>()?.activation)
}

/// A function of floats or plain integers, and then the fused activation.
fn unscaled(graph: &mut Graph<'_>, node: &Node<'_>, function: Function) -> Result<Value> {
    let output = fused_output(node)?;
    let result = graph.apply(function, &[node.value(0)?, node.value(1)?], output.element())?;
    graph.formula([result], output.element(), |[result]| output.activate(result))
}

/// `x` less its zero point, with `bits` more bits, times `factor`.
fn on_common_scale(x: Term<'_>, encoding: Encoding, bits: i64, factor: Multiplier) -> Term<'_> {
    x.mapped(|x| factor.times(encoding.centre(x) * (1 << bits)))
}

fn add_or_subtract(graph: &mut Graph<'_>, node: &Node<'_>, function: Function) -> Result<Value> {
    let ((x, first), (y, second)) = (node.operand(0)?, node.operand(1)?);
    if !first.is_quantized() {
        return unscaled(graph, node, function);
    }
    let output = fused_output(node)?;
    let bits = if first.element == Element::I16 { 15 } else { 20 };
    let common = 2.0 * first.scale.max(second.scale);
    let ratio = |over: f32, under: f32| Multiplier::new(f64::from(over) / f64::from(under));
    let (of_x, of_y) = (ratio(first.scale, common)?, ratio(second.scale, common)?);
    let of_sum = ratio(common, (1 << bits) as f32 * output.encoding.scale)?;
    pairwise(graph, [x, y], output.element(), |[x, y]| {
        let (x, y) =
            (on_common_scale(x, first, bits, of_x), on_common_scale(y, second, bits, of_y));
        of_sum.rescale(x.zip(function, y), output.codomain())
    })
}

/// Requantises the sum of `count` stored elements as `ADD_N` and `CUMSUM` do. They start from the
/// negated zero point rather than from 0.
pub fn requantize_total(
    graph: &mut Graph<'_>,
    centred_sum: Value,
    input: Encoding,
    output: Encoding,
) -> Result<Value> {
    let factor = Multiplier::new(input.over(output) / 2f64.powi(19))?;
    graph.formula([centred_sum], output.element, |[sum]| {
        factor.rescale((input.centre(sum) << 19).cast(Element::I32), output.codomain())
    })
}

fn add_all(graph: &mut Graph<'_>, node: &Node<'_>) -> Result<Value> {
    let (first, encoding) = node.operand(0)?;
    let wide = if encoding.is_quantized() { Element::I32 } else { Element::F32 };
    let mut sum = graph.centred(first, encoding.zero_point)?;
    for position in 1..node.inputs.len() {
        let (term, other) = node.operand(position)?;
        ensure!(other == encoding, "needs all its inputs to have one scale and zero point");
        sum = graph.formula([sum, term], wide, |[sum, term]| sum + encoding.centre(term))?;
    }
    if encoding.is_quantized() {
        requantize_total(graph, sum, encoding, node.result()?)
    } else {
        Ok(sum)
    }
}

/// The factor that takes a product of two elements to the encoding of `output`.
pub fn of_product(first: Encoding, second: Encoding, output: Encoding) -> Result<Multiplier> {
    Multiplier::new(f64::from(first.scale) * f64::from(second.scale) / f64::from(output.scale))
}

fn multiply(graph: &mut Graph<'_>, node: &Node<'_>) -> Result<Value> {
    let ((x, first), (y, second)) = (node.operand(0)?, node.operand(1)?);
    if !first.is_quantized() {
        return unscaled(graph, node, Function::Mul);
    }
    let output = fused_output(node)?;
    let factor = of_product(first, second, output.encoding)?;
    pairwise(graph, [x, y], output.element(), |[x, y]| {
        factor.rescale(first.centre(x) * second.centre(y), output.codomain())
    })
}

fn divide(graph: &mut Graph<'_>, node: &Node<'_>) -> Result<Value> {
    let ((x, first), (y, second)) = (node.operand(0)?, node.operand(1)?);
    if !first.is_quantized() {
        return unscaled(graph, node, Function::Div);
    }
    let output = fused_output(node)?;
    let factor = Multiplier::new(first.scale / (second.scale * output.encoding.scale))?;
    pairwise(graph, [x, y], output.element(), |[x, y]| {
        let reciprocal =
            |y| fixed_point::reciprocal(second.centre(y).map(Function::Abs).max(1), 31);
        let (inverse, inverse_shift) =
            (y.mapped(|y| reciprocal(y).0), y.mapped(|y| reciprocal(y).1));
        let x = first.centre(x);
        let x = y.less(second.zero_point).select(-x, x);
        let headroom = x.tabulated(-255, 255, |x| x.max(-1 - x).leading_zeros() - 1);
        let quotient = fixed_point::product((x << headroom).cast(Element::I32), inverse);
        let shift = (inverse_shift + headroom - factor.exponent).max(0);
        let scaled = fixed_point::product(quotient, factor.mantissa).shr_half_away(shift.min(40));
        output.activate(output.encoding.saturate(scaled))
    })
}

fn squared_difference(graph: &mut Graph<'_>, node: &Node<'_>) -> Result<Value> {
    let ((x, first), (y, second), output) = (node.operand(0)?, node.operand(1)?, node.result()?);
    if !first.is_quantized() {
        return stored(graph, node, |x, y| (x - y) * (x - y));
    }
    let bits = if first.element == Element::I16 { 0 } else { 7 };
    let common = 2.0 * f64::from(first.scale.max(second.scale));
    let of_x = Multiplier::new(f64::from(first.scale) / common)?;
    let of_y = Multiplier::new(f64::from(second.scale) / common)?;
    let of_square =
        Multiplier::new(common * common / f64::from((1 << (2 * bits)) as f32 * output.scale))?;
    pairwise(graph, [x, y], output.element, |[x, y]| {
        let gap = on_common_scale(x, first, bits, of_x) - on_common_scale(y, second, bits, of_y);
        of_square.rescale(gap * gap, output.codomain())
    })
}

fn prelu(graph: &mut Graph<'_>, node: &Node<'_>) -> Result<Value> {
    let ((x, input), (slope, slopes), output) =
        (node.operand(0)?, node.encoded(1)?, node.result()?);
    ensure!(input.is_quantized() == slopes.is_quantized(), "mixes floats and integers");
    if !input.is_quantized() {
        return stored(graph, node, |x, slope| x.leaky_relu(slope));
    }
    let of_positive = Multiplier::new(input.over(output))?;
    let of_negative = of_product(input, slopes, output)?;
    pairwise(graph, [x, slope], output.element, |[x, slope]| {
        let negative =
            of_negative.rescale(input.centre(x) * slopes.centre(slope), output.codomain());
        let positive = x.mapped(|x| of_positive.rescale(input.centre(x), output.codomain()));
        x.less(input.zero_point).select(negative, positive)
    })
}

fn compare(graph: &mut Graph<'_>, node: &Node<'_>, relation: Binary) -> Result<Value> {
    let ((x, first), (y, second)) = (node.encoded(0)?, node.encoded(1)?);
    if [first.element, second.element] != [Element::I8; 2] {
        ensure!(first == second, "needs two int8 inputs, or two of one type, scale and zero point");
        return stored(graph, node, relation);
    }
    let (of_x, of_y) = (Multiplier::new(first.scale)?, Multiplier::new(second.scale)?);
    pairwise(graph, [x, y], Element::Bool, |[x, y]| {
        relation(on_common_scale(x, first, 8, of_x), on_common_scale(y, second, 8, of_y))
    })
}

fn quantize(graph: &mut Graph<'_>, node: &Node<'_>) -> Result<Value> {
    let ((x, input), output) = (node.encoded(0)?, node.result()?);
    if input.element.is_float() {
        return graph.formula([x], output.element, |[x]| {
            (x / output.scale).map(Function::Round) + output.zero_point
        });
    }
    let factor = Multiplier::new(input.over(output))?;
    graph.formula([x], output.element, |[x]| {
        x.mapped(|x| factor.rescale(input.centre(x), output.codomain()))
    })
}

/// The numbers that an input stands for.
pub fn dequantize(graph: &mut Graph<'_>, node: &Node<'_>, position: usize) -> Result<Value> {
    let input = node.input(position)?;
    if input.declared.element.is_float() {
        return Ok(input.value);
    }
    let (encodings, rank) = (input.declared.encodings()?, graph.rank(input.value));
    let mut shape = vec![1; rank];
    if encodings.len() > 1 {
        shape[axis(input.declared.axis, rank)?] = encodings.len() as i64;
    }
    let scales = Dense::new(shape.clone(), Element::F32, encodings.iter().map(|it| it.scale));
    let zeros = Dense::new(shape, Element::I32, encodings.iter().map(|it| it.zero_point));
    let operands = [input.value, graph.constant(scales), graph.constant(zeros)];
    graph.formula(operands, Element::F32, |[x, scale, zero]| (x - zero) * scale)
}
