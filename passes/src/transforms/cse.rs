//! Common subexpression elimination.

use deeploy_dialects::ir::Attrs;
use deeploy_dialects::ir::prelude::*;
use rustc_hash::FxHashMap;

use crate::pipeline::{PASSES, Pass};

#[linkme::distributed_slice(PASSES)]
static PASS: Pass = Pass {
    name: "cse",
    summary: "Merges pure ops that compute the same thing",
    options: &[],
    run: |ctx, module, _| {
        merge_equal_ops(ctx, module.op());
        Ok(())
    },
};

type Key = (&'static str, Vec<Value>, Attrs, TypeHandle);

/// Replaces each pure op under `root` by an equal one that is in its sight.
pub(crate) fn merge_equal_ops(ctx: &mut Context, root: OpPtr) {
    merge_inside(ctx, root, &mut Vec::new());
}

fn merge_inside(ctx: &mut Context, owner: OpPtr, outer: &mut Vec<FxHashMap<Key, Value>>) {
    let mut fresh = Vec::new();
    let scopes = if owner.spec(ctx).isolated { &mut fresh } else { outer };
    for block in owner.blocks(ctx) {
        scopes.push(FxHashMap::default());
        for op in block.ops(ctx) {
            let spec = op.spec(ctx);
            if spec.regions > 0 {
                merge_inside(ctx, op, scopes);
            } else if let ([result], true) = (&op.results(ctx)[..], spec.pure) {
                let key = (spec.name, op.operands(ctx), op.attrs(ctx), result.ty(ctx));
                match scopes.iter().find_map(|scope| scope.get(&key)) {
                    Some(&earlier) => op.replace(ctx, &[earlier]),
                    None => drop(scopes.last_mut().expect("pushed above").insert(key, *result)),
                }
            }
        }
        scopes.pop();
    }
}
