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
#[derive(Default)]
struct Tree {
    operators: usize,
    /// The variables that it reads; `None` stands for any memory.
    reads: Vec<Option<Value>>,
}

/// The variable that a load or an assignment is about, unless it is about memory.
fn variable_of(ctx: &Context, op: OpPtr) -> Option<Value> {
    let place = op.operands(ctx).first().copied();
    place.filter(|place| place.producer::<emitc::VariableOp>(ctx).is_some())
}

fn form(ctx: &Context, block: Block) {
    // The values that could still join their user.
    let mut open = FxHashMap::<Value, Tree>::default();
    for op in block.ops(ctx) {
        let mut tree = Tree::default();
        for operand in op.operands(ctx) {
            let Some(inner) = open.remove(&operand) else { continue };
            // A loop would work its bounds out again in every turn, and an lvalue is printed at
            // each of its uses, wherever they are.
            let is_repeated = op.is::<ForOp>(ctx)
                || op.is::<SubscriptOp>(ctx)
                    && (!inner.reads.is_empty() || op.result(ctx).num_uses(ctx) > 1);
            let is_lvalue = operand.producer::<SubscriptOp>(ctx).is_some();
            if is_lvalue || !is_repeated && tree.operators + inner.operators < LONGEST {
                operand.defining_op().expect("an op of this block").set_attr(
                    ctx,
                    emitc::INLINE,
                    !is_lvalue,
                );
                tree.operators += inner.operators;
                tree.reads.extend(inner.reads);
            }
        }
        match op.name(ctx) {
            LiteralOp::NAME | GetGlobalOp::NAME | emitc::VariableOp::NAME => {}
            emitc::AssignOp::NAME | CallOpaqueOp::NAME if has_effect(ctx, op) => {
                let written = variable_of(ctx, op);
                open.retain(|_, tree| !tree.reads.contains(&written));
            }
            _ if has_effect(ctx, op) => open.retain(|_, tree| tree.reads.is_empty()),
            name if op.deref(ctx).num_uses() == 1 => {
                tree.reads.extend((name == LoadOp::NAME).then(|| variable_of(ctx, op)));
                tree.operators += usize::from(
                    ![LoadOp::NAME, SubscriptOp::NAME, emitc::CastOp::NAME].contains(&name),
                );
                open.insert(op.result(ctx), tree);
            }
            _ => {}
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
