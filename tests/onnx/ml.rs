//! The operators around a scikit-learn perceptron.

use crate::model::*;
use crate::{Named, named};

pub const CASES: Named<Case> = named![preprocessing, labels_and_scores];

const DOMAIN: &str = "ai.onnx.ml";

fn preprocessing() -> Case {
    let nodes = [
        node!("Imputer", "x" -> "full", imputed_value_floats = vec![9f32, 4.0], replaced_value_float = f32::NAN),
        node!("Scaler", "full" -> "scaled", offset = vec![1f32, 2.0], scale = vec![2f32]),
        node!("Normalizer", "scaled" -> "unit", norm = "L2"),
        node!("Binarizer", "scaled" -> "bits", threshold = 3.0),
    ];
    Case::new(17, nodes.map(|node| in_domain(DOMAIN, node)))
        .input("x", floats(&[2, 2], [2.5, f32::NAN, 1.0, 2.0]))
        .output("unit", floats(&[2, 2], [0.6, 0.8, 0.0, 0.0]))
        .output("bits", floats(&[2, 2], [0, 1, 0, 0]))
}

fn labels_and_scores() -> Case {
    let scores = floats(&[2, 3], [0.1, 0.2, 0.7, 0.5, 0.3, 0.2]);
    let nodes = [
        node!("ArgMax", "x" -> "best", axis = 1),
        in_domain(DOMAIN, node!("ArrayFeatureExtractor", "classes, best" -> "label")),
        in_domain(DOMAIN, node!("ZipMap", "x" -> "scores", classlabels_int64s = vec![4i64, 7, 9])),
    ];
    let case =
        Case::new(17, nodes).input("x", scores.clone()).constant("classes", list(&[4, 7, 9]));
    case.output("label", ints(&[1, 2], [9, 4])).output("scores", scores)
}
