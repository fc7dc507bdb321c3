//! The `ai.onnx.ml` operators that scikit-learn puts around a multi-layer perceptron.
//!
//! Features are on the last axis.

use super::normalization::p_norm;
use super::prelude::*;

rules! {
    "ai.onnx.ml.Scaler" [offset, scale] => |graph, node| {
        let [offset, scale] = [features(graph, node, "offset", 0.0)?, features(graph, node, "scale", 1.0)?];
        graph.formula(node.first()?, Element::F32, |[x]| (x - offset) * scale)
    };
    "ai.onnx.ml.Binarizer" [threshold] => |graph, node| {
        let (input, threshold) = (node.input(0)?, node.attr_or("threshold", 0f32)?);
        graph.formula([input], graph.element(input), |[x]| x.lift(threshold).less(x))
    };
    "ai.onnx.ml.Normalizer" [norm] => normalize;
    "ai.onnx.ml.Imputer" [
        imputed_value_floats, imputed_value_int64s, replaced_value_float, replaced_value_int64
    ] => impute;
    "ai.onnx.ml.ArrayFeatureExtractor" [] => extract;
    /// Gives the scores as a tensor, with a column for each label in order.
    "ai.onnx.ml.ZipMap" [classlabels_int64s, classlabels_strings] => |_, node| node.input(0);
}

/// An attribute with one value, or one for each feature.
fn features(graph: &mut Graph<'_>, node: &Node<'_>, name: &str, default: f32) -> Result<Value> {
    let values: Dense = node.attr_or(name, Dense::splat(Vec::new(), Element::F32, default))?;
    let (count, features) = (values.count(), graph.shape(node.input(0)?).pop().unwrap_or(1));
    ensure!(
        count == 1 || count == features,
        "has {count} values of {name} for {features} features"
    );
    let values = graph.constant(values);
    graph.reshape(values, if count == 1 { &[] } else { std::slice::from_ref(&count) })
}

fn normalize(graph: &mut Graph<'_>, node: &Node<'_>) -> Result<Value> {
    let input = graph.cast(node.input(0)?, Element::F32)?;
    let row = [axis(-1, graph.rank(input))?];
    let p = node.choice("norm", &[("MAX", None), ("L1", Some(1.0)), ("L2", Some(2.0))])?;
    graph.formula([input], Element::F32, |[x]| {
        let norm = match p {
            Some(p) => p_norm(x, p, |powers| powers.sum(&row)),
            None => x.reduce(Function::Max, &row),
        };
        norm.equals(0).select(x, x / norm)
    })
}

fn impute(graph: &mut Graph<'_>, node: &Node<'_>) -> Result<Value> {
    let input = node.input(0)?;
    let element = graph.element(input);
    let [imputed, replaced] = match element {
        Element::F32 => ["imputed_value_floats", "replaced_value_float"],
        _ => ["imputed_value_int64s", "replaced_value_int64"],
    };
    node.required::<Dense>(imputed)?;
    let terms =
        [input, features(graph, node, imputed, 0.0)?, features(graph, node, replaced, 0.0)?];
    graph.formula(terms, element, |[x, imputed, replaced]| {
        let either_is_a_number = x.equals(x).max(replaced.equals(replaced));
        either_is_a_number.select(x.equals(replaced), 1).select(imputed, x)
    })
}

/// A vector counts as a matrix of one row.
fn extract(graph: &mut Graph<'_>, node: &Node<'_>) -> Result<Value> {
    let [mut data, indices] = node.first()?;
    if graph.rank(data) == 1 {
        data = graph.unsqueeze(data, 0)?;
    }
    let indices = graph.reshape(indices, &[graph.ty(indices).count()])?;
    graph.gather(data, indices, axis(-1, graph.rank(data))? as i64)
}
