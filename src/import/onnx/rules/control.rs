//! Branches and loops. None is left in the network: branches are chosen, and loops unrolled.

use super::elementwise::select;
use super::prelude::*;

/// The most iterations that are unrolled.
pub const MAX_TRIPS: i64 = 1024;

rules! {
    /// On a condition that depends on data, both branches run, and must give equal shapes.
    "If" [else_branch, then_branch] => branch;
    /// Unrolled, up to 1024 iterations. A condition that depends on data needs a known trip
    /// count, carried values of constant shape, and no scan outputs.
    "Loop" [body] => repeat;
    /// Unrolled, up to 1024 iterations. In opset 8, without `sequence_lens`.
    "Scan" [
        body, directions, num_scan_inputs, scan_input_axes, scan_input_directions,
        scan_output_axes, scan_output_directions
    ] => |graph, node| match node.opset {
        ..9 => batched_scan(graph, node),
        _ => scan(graph, node, &node.all()?),
    };
}

/// Whether a condition holds, if that is known.
fn truth(graph: &Graph<'_>, condition: Value) -> Result<Option<bool>> {
    ensure!(graph.ty(condition).count() == 1, "has {} as a condition", graph.ty(condition));
    Ok(graph.known(condition).map(|known| known.get(0).as_int() != 0))
}

/// Each of `chosen` if `condition` holds at run time, and otherwise each of `others`.
fn merge(
    graph: &mut Graph<'_>,
    condition: Value,
    chosen: &[Item],
    others: &[Item],
) -> Result<Vec<Item>> {
    let differs = |what: String| {
        Error::new(format!("chooses between {what} on a condition that depends on data"))
            .remedy("if that is a scalar input, fix it with --set NAME=VALUE")
    };
    if chosen.len() != others.len() {
        return Err(differs("different numbers of tensors".into()));
    }
    let condition = graph.reshape(condition, &[])?;
    let merged = izip!(chosen, others).map(|pair| match pair {
        (Item::Absent, Item::Absent) => Ok(Item::Absent),
        (Item::Sequence(a), Item::Sequence(b)) => merge(graph, condition, a, b).map(Item::Sequence),
        (a, b) => {
            let (a, b) = (a.tensor()?, b.tensor()?);
            if graph.shape(a) != graph.shape(b) {
                return Err(differs(format!("{} and {}", graph.ty(a), graph.ty(b))));
            }
            select(graph, condition, [a, b]).map(Item::Tensor)
        }
    });
    merged.collect()
}

fn branch(graph: &mut Graph<'_>, node: &Node<'_>) -> Result<Vec<Item>> {
    let condition = node.input(0)?;
    let branches = ["then_branch", "else_branch"];
    if let Some(holds) = truth(graph, condition)? {
        return node.run(graph, branches[usize::from(!holds)], Vec::new());
    }
    let outputs = Error::gather(branches.map(|name| node.run(graph, name, Vec::new())))?;
    merge(graph, condition, &outputs[0], &outputs[1])
}

fn too_long() -> Error {
    Error::new(format!("runs more than {MAX_TRIPS} iterations, the most that are unrolled"))
        .remedy("export one step, and call it from your program")
}

/// Stacks the slices that each iteration gave for one output.
fn stack_output(
    graph: &mut Graph<'_>,
    steps: &[Vec<Item>],
    output: usize,
    stated_axis: i64,
) -> Result<(Value, usize)> {
    let slices: Vec<_> = steps.iter().map(|step| step[output].tensor()).try_collect()?;
    let first = slices.first().ok_or("never runs, so its scan outputs have no shape")?;
    let axis = axis(stated_axis, graph.rank(*first) + 1)?;
    Ok((graph.stack(&slices, axis)?, axis))
}

fn repeat(graph: &mut Graph<'_>, node: &Node<'_>) -> Result<Vec<Item>> {
    let trips = node.known_scalar(0)?.map(Scalar::as_int);
    let mut carried = node.inputs.get(2..).unwrap_or_default().to_vec();
    let scanned = node.subgraph("body")?.output.len().checked_sub(1 + carried.len());
    let scanned = scanned.ok_or("has a body with too few outputs")?;
    let mut condition = node.optional(1)?.unwrap_or_else(|| graph.scalar(Element::Bool, 1));
    let mut steps = Vec::new();
    for trip in 0..trips.unwrap_or(i64::MAX) {
        let holds = truth(graph, condition)?;
        if holds == Some(false) {
            break;
        } else if holds.is_none() && (trips.is_none() || scanned > 0) {
            return Err(Error::new("runs a number of iterations that depends on data")
                .remedy("export it with a constant trip count and no early exit"));
        } else if trip == MAX_TRIPS {
            return Err(too_long());
        }
        let counters = vec![graph.scalar(Element::I64, trip).into(), condition.into()];
        let mut next = node.run(graph, "body", [counters, carried.clone()].concat())?;
        let goes_on = next.remove(0).tensor()?;
        steps.push(next.split_off(carried.len()));
        // Once the condition has failed at run time, the later iterations change nothing.
        carried = if holds.is_some() { next } else { merge(graph, condition, &next, &carried)? };
        if node.optional(1)?.is_some() {
            condition = graph.apply(Function::And, &[condition, goes_on], Element::Bool)?;
        } else if truth(graph, goes_on)? != Some(true) {
            // The specification ignores the body's condition then, and onnxruntime obeys it.
            return Err(Error::new("has no condition, but its body gives one that may fail")
                .remedy("give the loop a condition that starts true"));
        }
    }
    for output in 0..scanned {
        carried.push(stack_output(graph, &steps, output, 0)?.0.into());
    }
    Ok(carried)
}

fn scan(graph: &mut Graph<'_>, node: &Node<'_>, inputs: &[Value]) -> Result<Vec<Item>> {
    let count = node.required::<i64>("num_scan_inputs")? as usize;
    ensure!((1..=inputs.len()).contains(&count), "cannot scan {count} of {} inputs", inputs.len());
    let (state, sequences) = inputs.split_at(inputs.len() - count);
    let scanned = node.subgraph("body")?.output.len().checked_sub(state.len());
    let scanned = scanned.ok_or("has a body with too few outputs")?;
    let list = |name, count| super::window::sizes(node, name, count, 0);
    let stated_axes = |name, count| -> Result<Vec<i64>> {
        let axes = node.attr_or(name, vec![0; count])?;
        ensure!(axes.len() == count, "needs {count} {name}");
        Ok(axes)
    };
    let directions = if node.opset < 9 { "directions" } else { "scan_input_directions" };
    let mut slices = Vec::new();
    for (&sequence, stated, backwards) in
        izip!(sequences, stated_axes("scan_input_axes", count)?, list(directions, count)?)
    {
        let axis = axis(stated, graph.rank(sequence))?;
        let length = graph.shape(sequence)[axis];
        if length > MAX_TRIPS {
            return Err(too_long());
        }
        let indices = (0..length).map(|step| if backwards == 0 { step } else { length - 1 - step });
        slices.push(Error::gather(indices.map(|index| graph.pick(sequence, axis, index)))?);
    }
    ensure!(slices.iter().map(Vec::len).all_equal(), "scans inputs of different lengths");

    let mut carried = state.iter().copied().map(Item::Tensor).collect_vec();
    let mut steps = Vec::new();
    for step in 0..slices[0].len() {
        carried.extend(slices.iter().map(|slices| Item::Tensor(slices[step])));
        carried = node.run(graph, "body", carried)?;
        steps.push(carried.split_off(state.len()));
    }
    let layouts =
        izip!(stated_axes("scan_output_axes", scanned)?, list("scan_output_directions", scanned)?);
    for (output, (stated, backwards)) in layouts.enumerate() {
        let (stacked, axis) = stack_output(graph, &steps, output, stated)?;
        carried.push(if backwards == 0 { stacked } else { graph.reverse(stacked, axis)? }.into());
    }
    Ok(carried)
}

/// In opset 8, every tensor has a leading batch axis.
fn batched_scan(graph: &mut Graph<'_>, node: &Node<'_>) -> Result<Vec<Item>> {
    ensure!(node.optional(0)?.is_none(), "has sequence_lens, which opset 9 dropped");
    let inputs: Vec<_> = (1..node.inputs.len().max(2)).map(|at| node.input(at)).try_collect()?;
    ensure!(inputs.iter().all(|&input| graph.rank(input) > 0), "needs a batch axis");
    let mut samples = Vec::new();
    for sample in 0..graph.shape(inputs[0])[0] {
        let slices: Vec<_> = inputs.iter().map(|&it| graph.pick(it, 0, sample)).try_collect()?;
        samples.push(scan(graph, node, &slices)?);
    }
    let outputs = 0..node.subgraph("body")?.output.len();
    outputs.map(|output| Ok(stack_output(graph, &samples, output, 0)?.0.into())).collect()
}
