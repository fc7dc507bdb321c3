//! Pools.

use deeploy_dialects::nn::Window;

use super::prelude::*;
use super::window::{sizes, spatial, window};

rules! {
    "MaxPool" [auto_pad, ceil_mode, dilations, kernel_shape, pads, storage_order, strides] Whole
        => max_pool;
}

/// The size and window of a pool over all the axes of its input.
pub struct Pool {
    pub size: Vec<i64>,
    /// With the padding that `ceil_mode` adds.
    pub window: Window,
}

impl Pool {
    pub fn of(graph: &Graph<'_>, node: &Node<'_>, input: Value) -> Result<Self> {
        let extents = spatial(graph, input)?;
        let taps = sizes(node, "kernel_shape", extents.len(), 1)?;
        let Window { strides, dilations, low, mut high } = window(node, &extents, &taps)?;
        if node.attr_or("ceil_mode", false)? {
            for (axis, high) in high.iter_mut().enumerate() {
                let (end, span) =
                    (low[axis] + extents[axis], (taps[axis] - 1) * dilations[axis] + 1);
                let missing = (span - end - *high).rem_euclid(strides[axis]);
                // A window that would start in the padding is dropped.
                if end + *high + missing - span < end {
                    *high += missing;
                }
            }
        }
        let all = |neutral, spatial: Vec<i64>| [vec![neutral; 2], spatial].concat();
        let (strides, dilations) = (all(1, strides), all(1, dilations));
        let window = Window { strides, dilations, low: all(0, low), high: all(0, high) };
        Ok(Self { size: all(1, taps), window })
    }
}

fn max_pool(graph: &mut Graph<'_>, node: &Node<'_>) -> Result<Value> {
    let input = node.input(0)?;
    let Pool { size, window } = Pool::of(graph, node, input)?;
    graph.pool(Function::Max, input, size, window, graph.element(input))
}
