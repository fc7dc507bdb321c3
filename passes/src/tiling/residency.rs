//! Which tensors stay in L1 from one layer to the next.
//!
//! Every intermediate tensor starts out there. A layer then evicts the largest of those that are
//! live during it, for as long as it cannot be tiled in what they leave, or would gain more than
//! the eviction costs the other layers.

use deeploy_dialects::ir::prelude::*;
use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};

use super::{Problem, Tiling};
use crate::index::round_up;

/// A tensor's trip to L2 and back costs a cycle for about this many bytes.
const BYTES_PER_EVICTION_CYCLE: i64 = 4;

/// One step of the network.
pub(crate) struct Launch<'a> {
    /// The layer, with everything streamed that would be if it lay in L2.
    pub problem: Problem<'a>,
    /// For each of the problem's operands, the tensor that owns its memory.
    pub tensors: Vec<Value>,
}

/// The outcome for a whole network.
pub(crate) struct Plan {
    /// The tensors that lie in L1.
    pub resident: FxHashSet<Value>,
    /// For each launch, its tiles.
    pub tilings: Vec<Tiling>,
}

impl Launch<'_> {
    /// The layer when `resident` tensors are used where they lie.
    pub fn problem_with(&self, resident: &FxHashSet<Value>) -> Problem<'_> {
        let mut problem = self.problem.clone();
        for (operand, tensor) in problem.operands.iter_mut().zip(&self.tensors) {
            operand.is_streamed &= !resident.contains(tensor);
        }
        problem
    }
}

/// Plans `launches` within `budget` bytes of L1, where the `candidates` may stay, or gives the
/// position of one that does not fit even alone.
pub(crate) fn plan(
    ctx: &Context,
    launches: &[Launch<'_>],
    candidates: &[Value],
    budget: i64,
) -> Result<Plan, usize> {
    let mut resident: FxHashSet<_> = candidates.iter().copied().collect();
    let bytes: FxHashMap<_, _> =
        candidates.iter().map(|&it| (it, round_up(it.tensor(ctx).bytes(), 8))).collect();
    let mut lifetimes = FxHashMap::default();
    for (step, launch) in launches.iter().enumerate() {
        for &tensor in &launch.tensors {
            lifetimes.entry(tensor).or_insert([step; 2])[1] = step;
        }
    }
    let mut live = vec![Vec::new(); launches.len()];
    for &tensor in candidates.iter().sorted_by_key(|tensor| bytes[tensor]) {
        let [first, last] = lifetimes[&tensor];
        live[first..=last].iter_mut().for_each(|live| live.push(tensor));
    }

    // An eviction changes the layers before it too, so repeat until a sweep has none.
    loop {
        let (mut tilings, before) = (Vec::new(), resident.len());
        for (step, (launch, live)) in launches.iter().zip(&live).enumerate() {
            let solve = |resident: &FxHashSet<Value>| {
                let taken: i64 =
                    live.iter().filter(|it| resident.contains(it)).map(|it| bytes[it]).sum();
                (launch.problem_with(resident).solve(budget - taken), taken)
            };
            let (mut tiling, mut taken) = solve(&resident);
            while let Some(&largest) = live.iter().rfind(|it| resident.contains(it)) {
                if tiling.as_ref().is_some_and(|tiling| tiling.bytes + taken <= budget / 2) {
                    break;
                }
                resident.remove(&largest);
                let (without, rest) = solve(&resident);
                let cost = bytes[&largest] / BYTES_PER_EVICTION_CYCLE;
                if tiling.as_ref().is_some_and(|with| {
                    without.as_ref().is_none_or(|it| with.cycles <= it.cycles + cost)
                }) {
                    resident.insert(largest);
                    break;
                }
                (tiling, taken) = (without, rest);
            }
            tilings.push(tiling.ok_or(step)?);
        }
        if resident.len() == before {
            return Ok(Plan { resident, tilings });
        }
    }
}
