//! Decides which values of `emitc` are printed inside their user, and drops the unused ones.
//!
//! A value with one use in its own block joins that expression, unless it reads memory and a
//! statement in between could write it, or the line would grow too long to read.

use deeploy_dialects::emitc::{
    self, CallOpaqueOp, ForOp, FuncOp, GetGlobalOp, LiteralOp, LoadOp, SubscriptOp, VerbatimOp,
};
use deeploy_dialects::ir::prelude::*;
use rustc_hash::FxHashMap;

use crate::pipeline::{PASSES, Pass};

/// The most operators in one expression.
const LONGEST: usize = 10;

#[linkme::distributed_slice(PASSES)]
static PASS: Pass = Pass {
    name: "form-expressions",
    summary: "Groups emitc ops into expressions, and removes unused values",
    options: &[],
    run: |ctx, module, _| {
        for function in module.members::<FuncOp>(ctx) {
            erase_unused(ctx, function.body(ctx));
            function
                .walk(ctx)
                .into_iter()
                .flat_map(|op| op.blocks(ctx))
                .for_each(|block| form(ctx, block));
            mark_unused_parameters(ctx, function);
        }
        Ok(())
    },
};

fn has_effect(ctx: &Context, op: OpPtr) -> bool {
    let is_pure_call = op.is::<CallOpaqueOp>(ctx) && op.attr(ctx, emitc::PURE) == Some(true);
    !(op.spec(ctx).pure || op.is::<LoadOp>(ctx) || is_pure_call)
}

fn erase_unused(ctx: &mut Context, block: Block) {
    for op in block.ops(ctx).into_iter().rev() {
        op.blocks(ctx).into_iter().for_each(|inner| erase_unused(ctx, inner));
        if !op.deref(ctx).has_use() && !has_effect(ctx, op) {
            op.erase(ctx);
        }
    }
}

/// What an expression holds.
#[derive(Clone, Copy, Default)]
struct Tree {
    operators: usize,
    /// If it reads memory, the number of effects that came before its earliest read.
    reads_after: Option<usize>,
}

fn form(ctx: &Context, block: Block) {
    let (mut trees, mut effects) = (FxHashMap::<Value, Tree>::default(), 0);
    for op in block.ops(ctx) {
        let mut tree = Tree { operators: 0, reads_after: op.is::<LoadOp>(ctx).then_some(effects) };
        for operand in op.operands(ctx) {
            let Some(inner) = trees.remove(&operand) else { continue };
            let producer = operand.defining_op().expect("an op of this block");
            let is_current = inner.reads_after.is_none_or(|after| after == effects);
            // A loop would work its bounds out again in every turn, and an lvalue is printed at
            // each of its uses, wherever they are.
            let is_repeated = op.is::<ForOp>(ctx)
                || op.is::<SubscriptOp>(ctx)
                    && (inner.reads_after.is_some() || op.result(ctx).num_uses(ctx) > 1);
            let joins = is_current && !is_repeated && tree.operators + inner.operators < LONGEST;
            if joins && !producer.is::<SubscriptOp>(ctx) {
                producer.set_attr(ctx, emitc::INLINE, true);
            }
            if joins || producer.is::<SubscriptOp>(ctx) {
                tree = Tree {
                    operators: tree.operators + inner.operators,
                    reads_after: tree.reads_after.or(inner.reads_after),
                };
            }
        }
        if has_effect(ctx, op) {
            effects += 1;
        } else if let [result] = op.results(ctx)[..]
            && result.num_uses(ctx) == 1
            && !op.is::<LiteralOp>(ctx)
            && !op.is::<GetGlobalOp>(ctx)
        {
            let is_operator =
                ![LoadOp::NAME, SubscriptOp::NAME, emitc::CastOp::NAME].contains(&op.name(ctx));
            trees.insert(
                result,
                Tree { operators: tree.operators + usize::from(is_operator), ..tree },
            );
        }
    }
}

/// `(void)name;` keeps the compiler from warning.
fn mark_unused_parameters(ctx: &mut Context, function: FuncOp) {
    let (names, body) = (
        function.attr::<Vec<Attr>>(ctx, emitc::PARAMETERS).unwrap_or_default(),
        function.body(ctx),
    );
    let first = body.ops(ctx)[0];
    for (name, parameter) in names.iter().zip(body.arguments(ctx)) {
        if let (Attr::String(name), false) = (name, parameter.is_used(ctx)) {
            VerbatimOp::build(&mut Builder::before(ctx, first), format!("(void){name};"));
        }
    }
}
