//! Puts nodes in an order in which each comes after those whose outputs it reads.

use std::cmp::Reverse;
use std::collections::{BinaryHeap, HashMap, HashSet};

use deeploy_dialects::ir::prelude::*;

use super::proto::{GraphProto, NodeProto};

/// The positions of `nodes`, sorted. Nodes that are already in order stay in it.
pub fn sorted(nodes: &[NodeProto]) -> Result<Vec<usize>> {
    let mut producers = HashMap::new();
    for (position, node) in nodes.iter().enumerate() {
        for name in node.output.iter().filter(|name| !name.is_empty()) {
            if producers.insert(name.as_str(), position).is_some() {
                return Err(format!("two nodes compute the tensor {name:?}").into());
            }
        }
    }
    let (mut users, mut waits) = (vec![Vec::new(); nodes.len()], vec![0; nodes.len()]);
    for (position, node) in nodes.iter().enumerate() {
        for &producer in reads(node).iter().filter_map(|name| producers.get(name)) {
            users[producer].push(position);
            waits[position] += 1;
        }
    }
    let mut ready: BinaryHeap<_> =
        (0..nodes.len()).filter(|&position| waits[position] == 0).map(Reverse).collect();
    let mut order = Vec::new();
    while let Some(Reverse(position)) = ready.pop() {
        order.push(position);
        for &user in &users[position] {
            waits[user] -= 1;
            ready.extend((waits[user] == 0).then_some(Reverse(user)));
        }
    }
    match waits.iter().position(|&count| count > 0) {
        Some(stuck) => Err(format!("{:?} depend on a cycle of nodes", nodes[stuck].output).into()),
        None => Ok(order),
    }
}

/// The names that a node reads, itself or from within its graphs.
pub fn reads(node: &NodeProto) -> Vec<&str> {
    let graphs = node.attribute.iter().filter_map(|attribute| attribute.g.as_ref());
    let names = node.input.iter().map(String::as_str).chain(graphs.flat_map(captures));
    names.filter(|name| !name.is_empty()).collect()
}

fn captures(graph: &GraphProto) -> impl Iterator<Item = &str> {
    let own: HashSet<&str> = itertools::chain!(
        graph.input.iter().map(|input| input.name.as_str()),
        graph.initializer.iter().map(|tensor| tensor.name.as_str()),
        graph.node.iter().flat_map(|node| &node.output).map(String::as_str),
    )
    .collect();
    let outputs = graph.output.iter().map(|output| output.name.as_str());
    graph.node.iter().flat_map(reads).chain(outputs).filter(move |name| !own.contains(name))
}
