//! The attributes that convolutions and pools share.

use deeploy_dialects::ir::MAX_ELEMENTS;
use deeploy_dialects::nn::Window;

use super::prelude::*;

/// The attribute `auto_pad`.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum AutoPad {
    Explicit,
    Valid,
    SameUpper,
    SameLower,
}

impl AutoPad {
    pub fn of(node: &Node<'_>) -> Result<Self> {
        let choices = [
            ("NOTSET", Self::Explicit),
            ("", Self::Explicit),
            ("VALID", Self::Valid),
            ("SAME_UPPER", Self::SameUpper),
            ("SAME_LOWER", Self::SameLower),
        ];
        node.choice("auto_pad", &choices)
    }

    pub fn is_same(self) -> bool {
        matches!(self, Self::SameUpper | Self::SameLower)
    }

    /// Splits padding into what goes before and what goes after.
    pub fn split(self, total: i64) -> (i64, i64) {
        let (less, more) = (total.div_euclid(2), total - total.div_euclid(2));
        if self == Self::SameUpper { (less, more) } else { (more, less) }
    }
}

/// An attribute of `count` sizes, none under `least`, which is also their default.
pub fn sizes(node: &Node<'_>, name: &str, count: usize, least: i64) -> Result<Vec<i64>> {
    let values = node.attr_or(name, vec![least; count])?;
    ensure!(
        values.len() == count && values.iter().all(|value| (least..MAX_ELEMENTS).contains(value)),
        "needs {count} {name} of {least} or more, not {values:?}"
    );
    Ok(values)
}

/// The window of `taps` on the spatial sizes `input`, from `strides`, `dilations`, `pads` and
/// `auto_pad`.
pub fn window(node: &Node<'_>, input: &[i64], taps: &[i64]) -> Result<Window> {
    let (rank, auto_pad) = (input.len(), AutoPad::of(node)?);
    ensure!(taps.len() == rank, "has a kernel of {} axes for {rank} spatial axes", taps.len());
    let (strides, dilations) =
        (sizes(node, "strides", rank, 1)?, sizes(node, "dilations", rank, 1)?);
    let stated = sizes(node, "pads", 2 * rank, 0)?;
    let mut low = stated.clone();
    let mut high = low.split_off(rank);
    for axis in (0..rank).filter(|_| auto_pad != AutoPad::Explicit) {
        let last_start = (input[axis] - 1).div_euclid(strides[axis]) * strides[axis];
        let total = last_start + (taps[axis] - 1) * dilations[axis] + 1 - input[axis];
        (low[axis], high[axis]) = auto_pad.split(if auto_pad.is_same() { total.max(0) } else { 0 });
    }
    if stated.iter().any(|&pad| pad != 0) && !low.iter().chain(&high).eq(&stated) {
        return Err(Error::new(format!("has the pads {stated:?}, which its auto_pad contradicts"))
            .remedy("export it with only one of the two"));
    }
    Ok(Window { strides, dilations, low, high })
}

/// The spatial sizes of a `[batch, channels, spatial...]` tensor.
pub fn spatial(graph: &Graph<'_>, value: Value) -> Result<Vec<i64>> {
    let ty = graph.ty(value);
    ensure!(ty.rank() >= 3, "needs batch, channel and spatial axes, not {ty}");
    Ok(ty.shape[2..].to_vec())
}

/// One value for each channel, shaped to broadcast along axis 1 of `rank` axes.
pub fn per_channel(graph: &mut Graph<'_>, values: Value, rank: usize) -> Result<Value> {
    let mut shape = vec![1; rank.max(2)];
    shape[1] = graph.ty(values).count();
    graph.reshape(values, &shape)
}
