//! Deeploy's float operators, most of which are for training.
//!
//! Some have the name of one of onnxruntime's training operators. Those take other inputs, by
//! which they are told apart and refused.

use super::rows;
use crate::import::onnx::rules::normalization::trailing_axes;
use crate::import::onnx::rules::prelude::*;

rules! {
    /// Deeploy's.
    "RMSNorm" [eps] => |graph, node| {
        let ((row, _), epsilon) = (rows(graph, node)?, node.attr_or("eps", 1e-6)?);
        graph.formula(exactly(node)?, Element::F32, |[x, w]| x.rms_normalized(&row, epsilon) * w)
    };
    /// Deeploy's.
    "SGD" [lr] => |graph, node| {
        let rate: f32 = node.required("lr")?;
        graph.formula(exactly(node)?, Element::F32, |[weight, gradient]| weight - rate * gradient)
    };
    /// Deeploy's: the derivative of `x * sigmoid(1.702 * x)`.
    "GeluGrad" [] => |graph, node| {
        graph.formula(exactly(node)?, Element::F32, |[dy, x]| {
            let steep = x * 1.702;
            let gate = steep.sigmoid();
            dy * (gate + steep * gate * (1.0 - gate))
        })
    };
    /// Over `axis` and the axes after it.
    "com.microsoft.SoftmaxGrad" [axis] => |graph, node| {
        let axes = trailing_axes(graph, node)?;
        graph.formula(exactly(node)?, Element::F32, |[dy, y]| y * (dy - (dy * y).sum(&axes)))
    };
    /// Deeploy's, with two inputs. It divides by the square of the batch size, whatever `reduction` is.
    "com.microsoft.SoftmaxCrossEntropyLossGrad" [reduction] => cross_entropy_gradient;
    /// Deeploy's, with four inputs and one output. Its formula is not the true gradient.
    "com.microsoft.LayerNormalizationGrad" [axis, epsilon, stash_type] => layer_norm_gradient;
}

/// The inputs, of which there must be `N`.
fn exactly<const N: usize>(node: &Node<'_>) -> Result<[Value; N]> {
    let count = node.inputs.len();
    ensure!(count == N, "is supported in Deeploy's form, which has {N} inputs, not {count}");
    node.first()
}

fn cross_entropy_gradient(graph: &mut Graph<'_>, node: &Node<'_>) -> Result<Value> {
    let [logs, labels] = exactly(node)?;
    let [batch, classes] = dims(graph, logs)?;
    let terms = [logs, graph.reshape(labels, &[batch, 1])?, graph.iota(&[batch, classes], 1)];
    graph.formula(terms, Element::F32, |[logs, labels, classes]| {
        (logs.map(Function::Exp) - labels.equals(classes)) / (batch * batch)
    })
}

fn layer_norm_gradient(graph: &mut Graph<'_>, node: &Node<'_>) -> Result<Value> {
    let (axes, epsilon) = (trailing_axes(graph, node)?, node.attr_or("epsilon", 1e-5)?);
    graph.formula(exactly(node)?, Element::F32, |[dy, x, scale, _bias]| {
        let (mean, variance) = x.moments(&axes);
        let inverse = variance.inverse_root(epsilon);
        let standard = (x - mean) * inverse;
        let along = standard * inverse * (dy * scale * standard).mean(&axes);
        inverse * scale * (dy - dy.mean(&axes) - along)
    })
}
