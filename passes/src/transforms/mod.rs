//! Passes that rewrite within a dialect.

pub mod canonicalize;
mod cse;
mod fuse;
mod narrow_types;
mod patterns;

use deeploy_dialects::ir::prelude::*;

/// Erases the pure ops under `root` whose results are unused.
pub fn erase_dead_ops(ctx: &mut Context, root: impl OpExt) -> Result<()> {
    Ok(pliron::opts::dce::dce(root.op(), ctx).map(drop)?)
}
