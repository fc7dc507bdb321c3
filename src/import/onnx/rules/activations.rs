//! Activations.

use super::elementwise::{binary, unary};
use super::prelude::*;

rules! {
    "Relu" [] Whole => |graph, node| {
        let input = node.input(0)?;
        graph.formula([input], graph.element(input), |[x]| x.max(0))
    };
    "LeakyRelu" [alpha] => with([("alpha", 0.01)], |x, [alpha]| x.leaky_relu(alpha));
    "PRelu" [] => |graph, node| binary(graph, node, |x, slope| x.leaky_relu(slope));
    "ThresholdedRelu" [alpha] => with([("alpha", 1.0)], |x, [alpha]| {
        x.lift(alpha).less(x).select(x, 0.0)
    });
    "Elu" [alpha] => with([("alpha", 1.0)], |x, [alpha]| x.elu(alpha));
    "Celu" [alpha] => with([("alpha", 1.0)], |x, [alpha]| {
        x.max(0.0) + ((x / alpha).map(Function::ExpM1) * alpha).min(0.0)
    });
    "Selu" [alpha, gamma] => with([("alpha", 1.673_263_2), ("gamma", 1.050_701)], |x, [alpha, gamma]| {
        x.elu(alpha) * gamma
    });
    "Shrink" [bias, lambd] => with([("bias", 0.0), ("lambd", 0.5)], |x, [bias, limit]| {
        x.less(-limit).select(x + bias, x.lift(limit).less(x).select(x - bias, 0.0))
    });
    "Sigmoid" [] => with([], |x, []| x.sigmoid());
    "HardSigmoid" [alpha, beta] => with([("alpha", 0.2), ("beta", 0.5)], |x, [alpha, beta]| {
        x.hard_sigmoid(alpha, beta)
    });
    /// Deeploy's exporter leaves its integer form's attributes here, where they mean nothing.
    "HardSwish" [one_over_six, six, three] => with([], |x, []| x.hard_swish());
    "Swish" [alpha] => with([("alpha", 1.0)], |x, [alpha]| x.swish(alpha));
    "Softplus" [] => with([], |x, []| x.softplus());
    "Softsign" [] => with([], |x, []| x.softsign());
    "Mish" [] => with([], |x, []| x * x.softplus().map(Function::Tanh));
    "Gelu" [approximate] => gelu;
    "com.microsoft.Gelu" [approximate] => gelu;
    "GeGLU" [approximate] => |graph, node| {
        let approximate = is_approximate(node)?;
        binary(graph, node, |gate, value| gate.gelu(approximate) * value)
    };
    "SwiGLU" [alpha] => |graph, node| {
        let alpha = node.attr_or("alpha", 1.0)?;
        binary(graph, node, |gate, value| gate.swish(alpha) * value)
    };
    /// Inference only, in which nothing is dropped.
    "Dropout" [ratio, seed] Whole => dropout;
}

/// A formula of the input and of float attributes, which are listed with their defaults.
fn with<const N: usize>(
    parameters: [(&str, f32); N],
    body: impl for<'f> FnOnce(Term<'f>, [f32; N]) -> Term<'f>,
) -> impl FnOnce(&mut Graph<'_>, &Node<'_>) -> Result<Value> {
    move |graph, node| {
        let mut values = [0.0; N];
        for (value, (name, default)) in izip!(&mut values, parameters) {
            *value = node.attr_or(name, default)?;
        }
        unary(graph, node, |x| body(x, values))
    }
}

fn is_approximate(node: &Node<'_>) -> Result<bool> {
    node.choice("approximate", &[("none", false), ("tanh", true)])
}

fn gelu(graph: &mut Graph<'_>, node: &Node<'_>) -> Result<Value> {
    let approximate = is_approximate(node)?;
    unary(graph, node, |x| x.gelu(approximate))
}

fn dropout(graph: &mut Graph<'_>, node: &Node<'_>) -> Result<Vec<Value>> {
    let input = node.input(0)?;
    if node.known_scalar(2)?.is_some_and(|is_training| is_training.as_int() != 0) {
        return Err(Error::new("drops values at random").remedy("export the model for inference"));
    }
    let mask_element = if node.opset < 10 { Element::F32 } else { Element::Bool };
    Ok(vec![input, graph.full(graph.shape(input), mask_element, 1)?])
}
