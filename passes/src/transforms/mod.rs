//! Passes that rewrite within a dialect.

pub(crate) mod bind_kernels;
mod cancel_relayouts;
pub mod canonicalize;
pub(crate) mod cse;
mod fork_cores;
mod form_expressions;
mod fuse;
mod narrow_types;
mod patterns;
mod plan_memory;
mod prefetch;

use deeploy_dialects::ir::prelude::*;

/// Erases the pure ops under `root` whose results are unused.
pub fn erase_dead_ops(ctx: &mut Context, root: impl OpExt) -> Result<()> {
    Ok(pliron::opts::dce::dce(root.op(), ctx).map(drop)?)
}
