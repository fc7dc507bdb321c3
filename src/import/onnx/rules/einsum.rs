//! `Einsum`, as transposes, sums and products of matrices.

use std::collections::BTreeMap;

use super::prelude::*;

rules! {
    "Einsum" [equation] Whole => einsum;
}

/// What names an axis. The axes of an ellipsis are numbered from its end.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
enum Label {
    Ellipsis(usize),
    Letter(char),
}

/// A tensor with a label for each axis.
struct Factor {
    value: Value,
    labels: Vec<Label>,
}

/// The labels of one term of an equation, whose ellipsis stands for `spare` axes.
fn labels(term: &str, spare: usize) -> Result<Vec<Label>> {
    let (before, after) = term.split_once("...").unwrap_or((term, ""));
    let is_valid = before.chars().chain(after.chars()).all(|it| it.is_ascii_alphabetic());
    ensure!(is_valid, "cannot read the term {term:?}");
    let middle = (0..if term.contains("...") { spare } else { 0 }).rev().map(Label::Ellipsis);
    let [before, after] = [before, after].map(|letters| letters.chars().map(Label::Letter));
    Ok(itertools::chain!(before, middle, after).collect())
}

fn einsum(graph: &mut Graph<'_>, node: &Node<'_>) -> Result<Value> {
    let (equation, inputs) = (node.required::<String>("equation")?.replace(' ', ""), node.all()?);
    let (terms, stated) =
        equation.split_once("->").map_or((&*equation, None), |it| (it.0, Some(it.1)));
    ensure!(
        terms.split(',').count() == inputs.len(),
        "needs a term for each input in {equation:?}"
    );
    let (mut factors, mut sizes) = (Vec::new(), BTreeMap::new());
    for (term, &value) in izip!(terms.split(','), &inputs) {
        let shape = graph.shape(value);
        let labels = labels(term, (shape.len() + "...".len()).saturating_sub(term.len()))?;
        ensure!(labels.len() == shape.len(), "has the term {term:?} for the shape {shape:?}");
        for (&label, size) in izip!(&labels, shape) {
            sizes
                .entry(label)
                .and_modify(|it| *it = if *it == 1 { size } else { *it })
                .or_insert(size);
        }
        factors.push(Factor { value, labels });
    }
    let spare = sizes.keys().filter(|label| matches!(label, Label::Ellipsis(_))).count();
    let output = labels(&stated.map_or_else(|| implied_output(terms), String::from), spare)?;
    ensure!(
        output.iter().all_unique() && output.iter().all(|label| sizes.contains_key(label)),
        "has an output in {equation:?} that its inputs cannot give"
    );

    let element = node.sum_element(graph, inputs[0]);
    let mut product: Option<Factor> = None;
    for (position, factor) in factors.iter().enumerate() {
        let later = factors[position + 1..].iter().flat_map(|factor| &factor.labels);
        let needed = later.chain(&output).copied().collect_vec();
        let shared = product.iter().flat_map(|product| &product.labels).chain(&needed);
        let value =
            graph.broadcast(factor.value, factor.labels.iter().map(|it| sizes[it]).collect())?;
        let factor = Factor { value, labels: factor.labels.clone() }.diagonal(graph)?;
        let factor = factor.summed(graph, &shared.copied().collect_vec(), element)?;
        product = Some(match product {
            Some(product) => product.times(graph, &factor, &needed, &sizes, element)?,
            None => factor,
        });
    }
    product.expect("there is an input").arranged(graph, &output)
}

/// With no arrow, the output has the ellipsis and then the letters that occur once, sorted.
fn implied_output(terms: &str) -> String {
    let is_single =
        |letter: &char| letter.is_ascii_alphabetic() && terms.matches(*letter).count() == 1;
    "...".chars().chain(terms.chars().filter(is_single).sorted()).collect()
}

impl Factor {
    /// The tensor with its axes in the order of `labels`.
    fn arranged(&self, graph: &mut Graph<'_>, labels: &[Label]) -> Result<Value> {
        let order = labels.iter().filter_map(|label| self.labels.iter().position(|it| it == label));
        graph.permute(self.value, &order.collect_vec())
    }

    /// Keeps the elements whose indices agree wherever a label repeats.
    fn diagonal(mut self, graph: &mut Graph<'_>) -> Result<Self> {
        while let Some(label) = self.labels.iter().copied().duplicates().next() {
            let pair = self.labels.iter().positions(|&it| it == label).take(2).collect_vec();
            let (shape, rest) = (graph.shape(self.value), 0..self.labels.len());
            let (size, rest) = (shape[pair[0]], rest.filter(|it| !pair.contains(it)).collect_vec());
            let joined = rest.iter().map(|&axis| shape[axis]).chain([size * size]).collect_vec();
            let squares =
                graph.shuffle(self.value, &shape, &[&rest[..], &pair].concat(), &joined)?;
            self.value = graph.stride(squares, rest.len(), (0, size, size + 1))?;
            self.labels = rest.iter().map(|&axis| self.labels[axis]).chain([label]).collect();
        }
        Ok(self)
    }

    /// Sums along the axes whose labels are not `kept`.
    fn summed(mut self, graph: &mut Graph<'_>, kept: &[Label], element: Element) -> Result<Self> {
        let axes = self.labels.iter().positions(|label| !kept.contains(label)).collect_vec();
        if !axes.is_empty() {
            let sums = graph.formula([self.value], element, |[x]| x.sum(&axes))?;
            self.value = graph.squeeze(sums, &axes)?;
            self.labels.retain(|label| kept.contains(label));
        }
        Ok(self)
    }

    /// The product, summed along the shared axes that are not `needed` later.
    fn times(
        &self,
        graph: &mut Graph<'_>,
        other: &Self,
        needed: &[Label],
        sizes: &BTreeMap<Label, i64>,
        element: Element,
    ) -> Result<Self> {
        let (shared, rows): (Vec<_>, Vec<_>) =
            self.labels.iter().partition(|label| other.labels.contains(label));
        let columns = other.labels.iter().copied().filter(|it| !shared.contains(it)).collect_vec();
        let (batch, depth): (Vec<_>, Vec<_>) = shared.iter().partition(|it| needed.contains(it));
        let shape = |labels: &[Label]| labels.iter().map(|label| sizes[label]).collect_vec();
        let mut matrices = |factor: &Self, groups: [&[Label]; 3]| {
            let arranged = factor.arranged(graph, &groups.concat())?;
            let sizes = groups.map(|group| shape(group).iter().product());
            graph.reshape(arranged, &sizes[usize::from(batch.is_empty())..])
        };
        let lhs = matrices(self, [&batch, &rows, &depth])?;
        let rhs = matrices(other, [&batch, &depth, &columns])?;
        let (product, labels) = (graph.matmul(lhs, rhs, element)?, [batch, rows, columns].concat());
        Ok(Self { value: graph.reshape(product, &shape(&labels))?, labels })
    }
}
