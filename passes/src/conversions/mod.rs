//! Passes that cross from one dialect to another. Each fails if an op that it should have
//! removed is left.

mod copies_to_kernel;
mod kernel_to_code;
pub mod nn_to_kernel;
mod tile;
mod to_emitc;
pub mod tosa_to_nn;

use deeploy_dialects::ir::prelude::*;

/// Refuses `ops`, which a conversion cannot take, and names the pass that deals with them.
fn refuse_leftovers(
    ctx: &Context,
    ops: impl IntoIterator<Item = OpPtr>,
    remedy: &str,
) -> Result<()> {
    let errors =
        ops.into_iter().map(|op| Err::<(), _>(op.error(ctx, "is left unconverted").remedy(remedy)));
    Error::gather(errors).map(drop)
}
