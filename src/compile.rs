//! From a module to C.

use deeploy_dialects::builtin::ModuleOp;
use deeploy_dialects::emitc;
use deeploy_dialects::ir::prelude::*;
use deeploy_passes::pipeline;
use deeploy_passes::target::Target;

use crate::runtime::{self, Port};

/// Makes `target` the module's target, unless lowering has begun for another.
pub fn retarget(ctx: &Context, module: ModuleOp, target: &Target) -> Result<()> {
    target.check()?;
    let current = Target::of(ctx, module)?;
    if pipeline::is_lowering(ctx, module) && current != *target {
        let (current, target) = (describe(&current), describe(target));
        let reason = format!("this IR is being lowered for {current}, not for {target}");
        return Err(Error::new(reason)
            .remedy("keep its target, or start again from the IR before lowering"));
    }
    target.record(ctx, module);
    Ok(())
}

fn describe(target: &Target) -> String {
    let Target { name, cores, l1, l2, .. } = target;
    match l1 {
        Some(l1) => format!("{name} (--cores {cores} --l1 {} --l2 {})", l1.budget, l2.budget),
        None => format!("{name} (--l2 {})", l2.budget),
    }
}

/// Runs every pass that is left between a verified module and `emitc`.
pub fn lower(ctx: &mut Context, module: ModuleOp, target: &Target) -> Result<()> {
    retarget(ctx, module, target)?;
    pipeline::remaining_steps(ctx, module).iter().try_for_each(|step| step.run(ctx, module))
}

/// A [lowered](lower) module as one self-contained C file.
pub fn to_c(ctx: &Context, module: ModuleOp, port: Port) -> Result<String> {
    Ok(runtime::self_contained(&emitc::to_c(ctx, module)?, port))
}
