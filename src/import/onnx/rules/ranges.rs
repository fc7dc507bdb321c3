//! Bounds on integer tensors, for rules whose decomposition depends on them.

use deeploy_dialects::nn::{LoopNest, Range};

use super::prelude::*;

/// How many ops back the bounds are followed. Before that, an element type bounds the values.
const DEPTH: usize = 4;

/// A range that holds every element of an integer tensor.
pub fn range(graph: &Graph<'_>, value: Value) -> Range {
    follow(graph, value, DEPTH).unwrap_or(Range::ANY)
}

fn follow(graph: &Graph<'_>, value: Value, depth: usize) -> Option<Range> {
    if let Some(values) = graph.known(value) {
        return Range::of_values(&values);
    }
    let whole = Range::of_element(graph.element(value))?;
    let derived = value.defining_op().filter(|_| depth > 0).and_then(|op| {
        let operands = |operand| follow(graph, operand, depth - 1);
        let nest = LoopNest::with_ranges(graph.builder.ctx, op, &operands)?;
        nest.range(nest.result)
    });
    Some(derived.unwrap_or(whole))
}
