//! Applies the registered patterns until none matches.

use deeploy_dialects::func::FuncOp;
use deeploy_dialects::ir::prelude::*;
use itertools::Itertools;

use super::{cse, erase_dead_ops};
use crate::pipeline::{PASSES, Pass};

/// A local rewrite of an op with one result.
pub struct Pattern {
    /// Patterns are tried in the order of their names.
    pub name: &'static str,
    /// Inserts, with a builder in front of the op, what replaces its result; `None` if the
    /// pattern does not match. Ops that it leaves unused are erased.
    pub rewrite: fn(&mut Builder<'_>, OpPtr) -> Option<Value>,
}

/// Every pattern. Register one with `#[linkme::distributed_slice(PATTERNS)]`.
#[linkme::distributed_slice]
pub static PATTERNS: [Pattern];

#[linkme::distributed_slice(PASSES)]
static PASS: Pass = Pass {
    name: "canonicalize",
    summary: "Folds constants, simplifies, merges equal ops and erases dead ones",
    options: &[("max-iterations", "the most sweeps over a function (default 10)")],
    run: |ctx, module, options| {
        let sweeps = options.get("max-iterations")?.unwrap_or(10);
        let functions = module.members::<FuncOp>(ctx);
        functions.into_iter().try_for_each(|function| canonicalize(ctx, function, sweeps))
    },
};

fn canonicalize(ctx: &mut Context, function: FuncOp, sweeps: usize) -> Result<()> {
    let patterns = PATTERNS.iter().sorted_by_key(|pattern| pattern.name).collect_vec();
    for _ in 0..sweeps {
        cse::merge_equal_ops(ctx, function.op());
        erase_dead_ops(ctx, function)?;
        let mut changed = false;
        for op in function.body(ctx).ops(ctx) {
            if op.results(ctx).len() != 1 {
                continue;
            }
            let mut builder = Builder::before(ctx, op);
            if let Some(value) =
                patterns.iter().find_map(|pattern| (pattern.rewrite)(&mut builder, op))
            {
                op.replace(ctx, &[value]);
                changed = true;
            }
        }
        if !changed {
            break;
        }
    }
    erase_dead_ops(ctx, function)
}
