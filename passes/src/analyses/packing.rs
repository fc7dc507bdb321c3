//! Places buffers in one arena, so that those that are live together lie apart.

use std::cmp::Reverse;

use deeploy_dialects::kernel::{AllocOp, Level};
use itertools::Itertools;

use super::Lifetime;
use crate::index::round_up;

/// The offsets of one level's allocations.
pub struct Placement {
    /// Each allocation, with its offset.
    pub offsets: Vec<(AllocOp, i64)>,
    /// The size of the arena.
    pub bytes: i64,
}

/// The smallest of three greedy placements: largest first, earliest first and latest first.
///
/// The outcome depends only on the order of `lifetimes`, their sizes and which overlap, so a pass
/// can try a schedule out and be sure that `plan-memory` will find the same.
pub fn pack(lifetimes: &[Lifetime], level: Level) -> Placement {
    let buffers = lifetimes.iter().filter(|lifetime| lifetime.level == level).collect_vec();
    let neighbours = overlaps(&buffers);
    let earliest = (0..buffers.len()).collect_vec();
    let largest =
        earliest.iter().copied().sorted_by_key(|&buffer| Reverse(buffers[buffer].bytes)).collect();
    let latest = earliest.iter().copied().rev().collect();
    let placements =
        [largest, earliest, latest].map(|order: Vec<usize>| place(&buffers, &neighbours, &order));
    placements.into_iter().min_by_key(|packing| packing.bytes).expect("three")
}

/// For each buffer, those that are live with it.
fn overlaps(buffers: &[&Lifetime]) -> Vec<Vec<usize>> {
    let (mut neighbours, mut live) = (vec![Vec::new(); buffers.len()], Vec::<usize>::new());
    for buffer in (0..buffers.len()).sorted_by_key(|&buffer| buffers[buffer].first) {
        live.retain(|&other| buffers[other].last >= buffers[buffer].first);
        live.iter().for_each(|&other| neighbours[other].push(buffer));
        neighbours[buffer].extend(&live);
        live.push(buffer);
    }
    neighbours
}

/// Puts each buffer in turn at the lowest offset that is free.
fn place(buffers: &[&Lifetime], neighbours: &[Vec<usize>], order: &[usize]) -> Placement {
    let mut offsets = vec![None; buffers.len()];
    for &buffer in order {
        let Lifetime { bytes, alignment, .. } = *buffers[buffer];
        let placed = neighbours[buffer]
            .iter()
            .filter_map(|&other| Some((offsets[other]?, buffers[other].bytes)));
        offsets[buffer] =
            Some(placed.sorted().fold(0, |offset: i64, (start, size): (i64, i64)| {
                if offset + bytes <= start {
                    offset
                } else {
                    offset.max(round_up(start + size, alignment))
                }
            }));
    }
    let placed = buffers.iter().zip(offsets.into_iter().flatten());
    let bytes = placed.clone().map(|(buffer, offset)| offset + buffer.bytes).max().unwrap_or(0);
    Placement { offsets: placed.map(|(buffer, offset)| (buffer.op, offset)).collect(), bytes }
}
