//! Integer softmaxes, whose results are unsigned.

use super::{bounded, divisor, integers, rows, word};
use crate::import::onnx::rules::control::MAX_TRIPS;
use crate::import::onnx::rules::prelude::*;
use crate::import::onnx::rules::ranges::range;

rules! {
    /// Deeploy's. `coeffA` and `coeffC` are not negative.
    "iSoftmax" [coeffA, coeffB, coeffC, log2, n_levels] Integer => polynomial;
    /// Deeploy's.
    "ITAMax" [n_levels] Integer => shifted;
    /// Deeploy's. A row has at most 1024 groups.
    "ITAPartialMax" [group_width, n_levels] Integer => streamed;
}

/// What ITA counts for the greatest score.
const ONE: i64 = 256;

fn levels(node: &Node<'_>) -> Result<i64> {
    bounded(node, "n_levels", 2..=1 << 16)
}

/// How far each score is below the greatest of its row: in 8 bits, if the scores span no more.
fn gaps(graph: &mut Graph<'_>, node: &Node<'_>) -> Result<Value> {
    let ([scores], (row, _)) = (integers(graph, node)?, rows(graph, node)?);
    let values = range(graph, scores);
    let element = Element::narrowest(0, values.max.saturating_sub(values.min));
    graph.formula([scores], element, |[x]| x.reduce(Function::Max, &row) - x)
}

/// A power is a parabola within each octave, shifted by the number of octaves.
fn polynomial(graph: &mut Graph<'_>, node: &Node<'_>) -> Result<Value> {
    let [a, c] = ["coeffA", "coeffC"].map(|name| bounded(node, name, 0..=i32::MAX.into()));
    let (a, b, c, octave) = (a?, word(node, "coeffB")?, c?, divisor(node, "log2")?);
    let (top, (row, _)) = (levels(node)? - 1, rows(graph, node)?);
    let gaps = gaps(graph, node)?;
    graph.formula([gaps], Element::narrowest(0, top), |[gaps]| {
        let powers = gaps.mapped(|gap| {
            let octaves = (gap / octave).min(31);
            let rest = octaves * octave - gap + b;
            (a * rest * rest + c) >> octaves
        });
        powers * top / powers.sum(&row)
    })
}

/// ITA halves a score's weight for every 32 that it is below the greatest.
fn halvings(gap: Term<'_>) -> Term<'_> {
    (gap + 16) >> 5
}

fn shifted(graph: &mut Graph<'_>, node: &Node<'_>) -> Result<Value> {
    let (top, (row, _), gaps) = (levels(node)? - 1, rows(graph, node)?, gaps(graph, node)?);
    graph.formula([gaps], Element::narrowest(0, top), |[gaps]| {
        let total = gaps.mapped(|gap| ONE >> halvings(gap)).sum(&row);
        (top * ONE / total) >> halvings(gaps)
    })
}

/// The total is taken group by group, and is shifted whenever the greatest so far grows.
fn streamed(graph: &mut Graph<'_>, node: &Node<'_>) -> Result<Value> {
    const FIRST_PEAK: i64 = -128;
    let (top, ([axis], length)) = (levels(node)? / 2 - 1, rows(graph, node)?);
    let (gaps, width) = (gaps(graph, node)?, divisor(node, "group_width")?.min(length));
    let count = (length + width - 1) / width;
    ensure!(count <= MAX_TRIPS, "has {count} groups in a row, past the limit of {MAX_TRIPS}");
    // A last group that is short is filled with scores too low to have any weight.
    let missing = count * width - length;
    let filler = if missing > 0 { FIRST_PEAK - 2 * ONE } else { FIRST_PEAK };
    let values = range(graph, node.input(0)?);
    let element = Element::narrowest(values.min.min(filler), values.max);
    let scores = graph.cast(node.input(0)?, element)?;
    let scores = graph.pad_axis(scores, axis, (0, missing), filler.into())?;
    let shape = graph.shape(scores);
    let groups = graph.reshape(scores, &[&shape[..axis], &[count, width]].concat())?;
    let within = [axis + 1];
    let peaks =
        graph.formula([groups], element, |[x]| x.reduce(Function::Max, &within).max(FIRST_PEAK))?;
    let greater =
        |graph: &mut Graph<'_>, pair: [Value; 2]| graph.apply(Function::Max, &pair, element);
    let peaks = graph.prefix_scan(peaks, axis, FIRST_PEAK.into(), greater)?;
    let earlier = graph.pad_axis(peaks, axis, (1, -1), FIRST_PEAK.into())?;
    let drops = graph.formula([peaks, earlier], Element::I32, |[new, old]| halvings(new - old))?;
    let sums = graph.formula([peaks, groups], Element::I32, |[peak, x]| {
        (ONE >> halvings(peak - x)).sum(&within)
    })?;
    let mut total = graph.pick(sums, axis, 0)?;
    for group in 1..count {
        let terms = [total, graph.pick(drops, axis, group)?, graph.pick(sums, axis, group)?];
        total = graph.formula(terms, Element::I32, |[total, drop, sum]| (total >> drop) + sum)?;
    }
    graph.formula([total, gaps], Element::narrowest(0, top), |[total, gaps]| {
        (top * ONE / total) >> halvings(gaps)
    })
}
