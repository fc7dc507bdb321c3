//! Losses.

use super::prelude::*;

rules! {
    "NegativeLogLikelihoodLoss" [ignore_index, reduction] => |graph, node| {
        likelihood_loss(graph, node, node.input(0)?)
    };
    /// A single output that is declared with the rank of the scores is Deeploy's: their log-softmax.
    "SoftmaxCrossEntropyLoss" [ignore_index, reduction] => cross_entropy;
}

fn cross_entropy(graph: &mut Graph<'_>, node: &Node<'_>) -> Result<Vec<Value>> {
    let scores = node.input(0)?;
    let rank = graph.rank(scores);
    // A loss has fewer axes than its scores, so no standard graph is taken for Deeploy's.
    let is_deeploys = node.output_count() == 1 && node.declared_rank(0) == Some(rank);
    let classes = axis(if is_deeploys { -1 } else { 1 }, rank)?;
    let logs = graph.formula([scores], Element::F32, |[x]| x.log_softmax(&[classes]))?;
    Ok(if is_deeploys { vec![logs] } else { vec![likelihood_loss(graph, node, logs)?, logs] })
}

#[derive(Clone, Copy)]
enum Reduction {
    Mean,
    Sum,
    None,
}

fn likelihood_loss(graph: &mut Graph<'_>, node: &Node<'_>, logs: Value) -> Result<Value> {
    let (labels, rank) = (node.input(1)?, graph.rank(logs));
    ensure!(rank >= 2 && graph.rank(labels) == rank - 1, "needs one label for each row of scores");
    let choices = [("mean", Reduction::Mean), ("sum", Reduction::Sum), ("none", Reduction::None)];
    let (reduction, ignored) = (node.choice("reduction", &choices)?, node.attr("ignore_index")?);
    let labels = graph.unsqueeze(labels, 1)?;
    let picked = graph.gather_elements(logs, labels, 1)?;
    let ones = graph.full(vec![graph.shape(logs)[1]], Element::F32, 1)?;
    let weights = graph.gather(node.optional(2)?.unwrap_or(ones), labels, 0)?;
    let all = (0..rank).collect_vec();
    let loss =
        graph.formula([picked, weights, labels], Element::F32, |[picked, weights, labels]| {
            let counted =
                |term| ignored.map_or(term, |it: i64| labels.equals(it).select(0.0, term));
            let losses = counted(-picked * weights);
            match reduction {
                Reduction::Mean => losses.sum(&all) / counted(weights).sum(&all),
                Reduction::Sum => losses.sum(&all),
                Reduction::None => losses,
            }
        })?;
    graph.squeeze(loss, if matches!(reduction, Reduction::None) { &[1] } else { &all })
}
