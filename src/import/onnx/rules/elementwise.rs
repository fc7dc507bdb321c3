//! Arithmetic, comparisons, logic and casts.

use deeploy_dialects::nn::Function::*;

use super::prelude::*;

rules! {
    "Add" [] Whole => |graph, node| binary(graph, node, |a, b| a + b);
    "Sub" [] Whole => |graph, node| binary(graph, node, |a, b| a - b);
    "Mul" [] Whole => |graph, node| binary(graph, node, |a, b| a * b);
    /// Deeploy's exporter leaves its integer division's attributes here, where they mean nothing.
    "Div" [Delta, eps, eta] => |graph, node| binary(graph, node, |a, b| a / b);
    "Mod" [fmod] => modulo;
    "Pow" [] => power;
    "Neg" [] Whole => |graph, node| unary(graph, node, |x| -x);
    "Abs" [] Whole => |graph, node| unary(graph, node, |x| x.map(Abs));
    "Reciprocal" [] => |graph, node| unary(graph, node, |x| 1.0 / x);
    "Sign" [] => |graph, node| unary(graph, node, |x| {
        x.less(0).select(-1, x.lift(0).less(x).select(1, x))
    });

    "Sum" [] Whole => |graph, node| variadic(graph, node, Add);
    "Min" [] Whole => |graph, node| variadic(graph, node, Min);
    "Max" [] Whole => |graph, node| variadic(graph, node, Max);
    "Mean" [] => |graph, node| {
        let sum = variadic(graph, node, Add)?;
        graph.formula([sum], Element::F32, |[sum]| sum / node.inputs.len() as f32)
    };
    "Clip" [max, min] Whole => clip;
    "Where" [] Whole => |graph, node| {
        let [condition, if_true, if_false] = node.first()?;
        select(graph, condition, [if_true, if_false])
    };

    "Acos" [] => math(Acos);
    "Acosh" [] => math(Acosh);
    "Asin" [] => math(Asin);
    "Asinh" [] => math(Asinh);
    "Atan" [] => math(Atan);
    "Atanh" [] => math(Atanh);
    "Ceil" [] => math(Ceil);
    "Cos" [] => math(Cos);
    "Cosh" [] => math(Cosh);
    "Erf" [] => math(Erf);
    "Exp" [] => math(Exp);
    "Expm1" [] => math(ExpM1);
    "Floor" [] => math(Floor);
    "Log" [] => math(Log);
    "Log1p" [] => math(Log1p);
    "Round" [] => math(RoundEven);
    "Sin" [] => math(Sin);
    "Sinh" [] => math(Sinh);
    "Sqrt" [] => math(Sqrt);
    "Tan" [] => math(Tan);
    "Tanh" [] => math(Tanh);

    "Equal" [] Whole => |graph, node| test(graph, node, |[a, b]| a.equals(b));
    "Less" [] Whole => |graph, node| test(graph, node, |[a, b]| a.less(b));
    "Greater" [] Whole => |graph, node| test(graph, node, |[a, b]| b.less(a));
    "LessOrEqual" [] Whole => |graph, node| test(graph, node, |[a, b]| a.zip(LessOrEqual, b));
    "GreaterOrEqual" [] Whole => |graph, node| test(graph, node, |[a, b]| b.zip(LessOrEqual, a));
    "IsNaN" [] => |graph, node| test(graph, node, |[x]| x.equals(x).equals(0));
    "IsInf" [detect_negative, detect_positive] => is_infinite;

    "Not" [] => |graph, node| test(graph, node, |[x]| x.equals(0));
    "And" [] => |graph, node| variadic(graph, node, And);
    "Or" [] => |graph, node| variadic(graph, node, Or);
    "Xor" [] => |graph, node| variadic(graph, node, Xor);
    "BitwiseNot" [] => |graph, node| unary(graph, node, |x| x.zip(Xor, -1));
    "BitwiseAnd" [] => |graph, node| variadic(graph, node, And);
    "BitwiseOr" [] => |graph, node| variadic(graph, node, Or);
    "BitwiseXor" [] => |graph, node| variadic(graph, node, Xor);
    "BitShift" [direction] => bit_shift;

    /// `saturate` and `round_mode` concern 8-bit floats, which are refused.
    "Cast" [round_mode, saturate, to] => |graph, node| {
        graph.cast(node.input(0)?, node.data_type("to")?.ok_or("lacks the attribute \"to\"")?)
    };
    "CastLike" [round_mode, saturate] => |graph, node| {
        graph.cast(node.input(0)?, graph.element(node.input(1)?))
    };
}

/// A formula of the first input, with its type.
pub fn unary(
    graph: &mut Graph<'_>,
    node: &Node<'_>,
    body: impl for<'f> FnOnce(Term<'f>) -> Term<'f>,
) -> Result<Value> {
    let input = node.input(0)?;
    graph.formula([input], node.sum_element(graph, input), |[x]| body(x))
}

/// A formula of the first two inputs, with the type of the first.
pub fn binary(
    graph: &mut Graph<'_>,
    node: &Node<'_>,
    body: impl for<'f> FnOnce(Term<'f>, Term<'f>) -> Term<'f>,
) -> Result<Value> {
    let inputs = node.first()?;
    // Without their real types, Deeploy's graphs can give an integer a float to meet.
    let float = inputs.into_iter().find(|&input| graph.element(input).is_float());
    graph.formula(inputs, node.sum_element(graph, float.unwrap_or(inputs[0])), |[a, b]| body(a, b))
}

/// The first of `choices` where `condition` holds, and elsewhere the second.
pub fn select(graph: &mut Graph<'_>, condition: Value, choices: [Value; 2]) -> Result<Value> {
    let choices = graph.promoted(&choices)?;
    graph.apply(Select, &[condition, choices[0], choices[1]], graph.element(choices[0]))
}

fn test<const N: usize>(
    graph: &mut Graph<'_>,
    node: &Node<'_>,
    body: impl for<'f> FnOnce([Term<'f>; N]) -> Term<'f>,
) -> Result<Value> {
    graph.formula(node.first()?, Element::Bool, body)
}

fn math(function: Function) -> impl FnOnce(&mut Graph<'_>, &Node<'_>) -> Result<Value> {
    move |graph, node| unary(graph, node, |x| x.map(function))
}

fn variadic(graph: &mut Graph<'_>, node: &Node<'_>, function: Function) -> Result<Value> {
    let inputs = node.all()?;
    let element = node.sum_element(graph, inputs[0]);
    let combine = |so_far, &next| graph.apply(function, &[so_far, next], element);
    inputs[1..].iter().try_fold(inputs[0], combine)
}

fn modulo(graph: &mut Graph<'_>, node: &Node<'_>) -> Result<Value> {
    if node.attr_or("fmod", false)? {
        return binary(graph, node, |a, b| a.zip(Rem, b));
    }
    binary(graph, node, |a, b| {
        let rest = a.zip(Rem, b);
        rest.equals(0).max(rest.less(0).equals(b.less(0))).select(rest, rest + b)
    })
}

fn power(graph: &mut Graph<'_>, node: &Node<'_>) -> Result<Value> {
    let [base, exponent] = node.first()?;
    let constant = graph.known(exponent).filter(|it| it.shape().len() <= graph.rank(base));
    let constant = constant.filter(|it| it.count() == 1).map(|it| it.get(0).as_float());
    let has_floats = [base, exponent].iter().any(|&value| graph.element(value).is_float());
    match constant {
        Some(2.0) => unary(graph, node, |x| x * x),
        Some(3.0) => unary(graph, node, |x| x * x * x),
        _ if has_floats => graph.apply(Pow, &[base, exponent], graph.element(base)),
        _ => binary(graph, node, integer_power),
    }
}

/// By squaring. Past an exponent of 63, only a base of 0, 1 or -1 does not overflow.
fn integer_power<'f>(base: Term<'f>, exponent: Term<'f>) -> Term<'f> {
    let bits = exponent.map(Abs).min(62 + (exponent & 1));
    let (mut square, mut product) = (base, base.lift(1));
    for bit in 0..6 {
        product = (bits & (1 << bit)).select(product * square, product);
        square = square * square;
    }
    exponent.less(0).select(1 / product, product)
}

/// The bounds are attributes before opset 11, and inputs from then on.
fn clip(graph: &mut Graph<'_>, node: &Node<'_>) -> Result<Value> {
    let mut value = node.input(0)?;
    for (function, name, position) in [(Max, "min", 1), (Min, "max", 2)] {
        let stated = node.attr::<f32>(name)?.map(|bound| {
            let is_whole = node.is_whole && bound.fract() == 0.0;
            graph.scalar(if is_whole { Element::I32 } else { Element::F32 }, bound)
        });
        if let Some(bound) = node.optional(position)?.or(stated) {
            let is_float = graph.element(bound).is_float();
            let element = if is_float { Element::F32 } else { node.sum_element(graph, value) };
            value = graph.apply(function, &[value, bound], element)?;
        }
    }
    Ok(value)
}

fn is_infinite(graph: &mut Graph<'_>, node: &Node<'_>) -> Result<Value> {
    // Nothing equals NaN.
    let sought =
        |name, infinity| node.attr_or(name, true).map(|on| if on { infinity } else { f32::NAN });
    let low = sought("detect_negative", f32::NEG_INFINITY)?;
    let high = sought("detect_positive", f32::INFINITY)?;
    test(graph, node, |[x]| x.equals(low).max(x.equals(high)))
}

/// An amount that is negative or too great shifts every bit out.
fn bit_shift(graph: &mut Graph<'_>, node: &Node<'_>) -> Result<Value> {
    let is_left = node.choice("direction", &[("LEFT", true), ("RIGHT", false)])?;
    binary(graph, node, |x, amount| {
        let amount = amount.less(0).select(64, amount);
        if is_left { amount.less(64).select(x << amount, 0) } else { x >> amount }
    })
}
