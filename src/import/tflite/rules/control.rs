//! Ops that call other subgraphs, which are inlined.

use super::prelude::*;

rules! {
    "IF" [] "On a run-time condition both branches run, and neither may write a variable" => branch;
    "WHILE" [] "Unrolled: the condition must be known at compile time" => repeat;
}

/// A condition, if it is known at compile time.
fn truth(graph: &Graph<'_>, condition: Value) -> Result<Option<bool>> {
    ensure!(graph.ty(condition).count() == 1, "needs a condition of one element");
    Ok(graph.known(condition).map(|known| known.get(0).as_int() != 0))
}

fn branch(graph: &mut Graph<'_>, node: &Node<'_>) -> Result<Vec<Value>> {
    let schema::IfOptions { then_subgraph, else_subgraph } = node.options()?;
    let (condition, inputs, importer) =
        (node.value(0)?, node.values()?.split_off(1), node.importer);
    if let Some(holds) = truth(graph, condition)? {
        return importer.call(graph, if holds { then_subgraph } else { else_subgraph }, &inputs);
    }
    let writes = importer.store.borrow().writes;
    let if_true = importer.call(graph, then_subgraph, &inputs)?;
    let if_false = importer.call(graph, else_subgraph, &inputs)?;
    ensure!(importer.store.borrow().writes == writes, "writes a variable on a run-time condition");
    let condition = graph.reshape(condition, &[])?;
    let choose = |(first, second)| {
        ensure!(graph.ty(first) == graph.ty(second), "needs its branches to give the same types");
        graph.apply(Function::Select, &[condition, first, second], graph.element(first))
    };
    if_true.into_iter().zip(if_false).map(choose).collect()
}

fn repeat(graph: &mut Graph<'_>, node: &Node<'_>) -> Result<Vec<Value>> {
    let schema::WhileOptions { condition, body } = node.options()?;
    let mut carried = node.values()?;
    loop {
        let verdicts = node.importer.call(graph, condition, &carried)?;
        let goes_on =
            truth(graph, *verdicts.first().ok_or("has no condition")?)?.ok_or_else(|| {
                Error::new("its number of iterations is not known at compile time")
                    .remedy("loop on a counter with constant bounds, or unroll the loop")
            })?;
        if !goes_on {
            return Ok(carried);
        }
        carried = node.importer.call(graph, body, &carried)?;
    }
}
