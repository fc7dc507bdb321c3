//! The operators that only Deeploy's graphs have.
//!
//! A *row* is the last axis. Integer results are exact for every input.

mod arithmetic;
mod floats;
mod norms;
mod requant_shift;
mod softmax;

use super::prelude::*;

/// An integer attribute that must be within `range`.
fn bounded(node: &Node<'_>, name: &str, range: std::ops::RangeInclusive<i64>) -> Result<i64> {
    let value = node.required(name)?;
    ensure!(range.contains(&value), "needs {name} in {range:?}, not {value}");
    Ok(value)
}

/// An integer attribute that a 32-bit kernel could hold.
fn word(node: &Node<'_>, name: &str) -> Result<i64> {
    bounded(node, name, i32::MIN.into()..=i32::MAX.into())
}

/// An integer attribute that a 32-bit kernel could divide by.
fn divisor(node: &Node<'_>, name: &str) -> Result<i64> {
    bounded(node, name, 1..=i32::MAX.into())
}

/// The first `N` inputs, which must hold integers.
fn integers<const N: usize>(graph: &Graph<'_>, node: &Node<'_>) -> Result<[Value; N]> {
    (0..N).try_for_each(|position| node.integer(graph, position).map(drop))?;
    node.first()
}

/// The axis of the first input's rows, and their length.
fn rows(graph: &Graph<'_>, node: &Node<'_>) -> Result<([usize; 1], i64)> {
    let shape = graph.shape(node.input(0)?);
    match shape.last() {
        Some(&length @ 1..) => Ok(([shape.len() - 1], length)),
        _ => Err(format!("needs rows of one element or more, not the shape {shape:?}").into()),
    }
}

/// `x / divisor` rounded down, for a positive divisor.
fn floor_div(x: Term<'_>, divisor: i64) -> Term<'_> {
    match divisor.count_ones() {
        1 => x >> i64::from(divisor.ilog2()),
        _ => x.zip(Function::FloorDiv, divisor),
    }
}
