//! Functions, registers, instructions and loops.

use std::fmt;

use super::Mnemonic;
use crate::builtin::SymbolDefinition;
use crate::ir::Syntax;
use crate::ir::prelude::*;
use crate::text::Reader;
use crate::{ensure, ir_type, op};

/// The registers by their ABI names. The first is always 0, and the next eight are the arguments.
pub const REGISTERS: [&str; 31] = [
    "zero", "a0", "a1", "a2", "a3", "a4", "a5", "a6", "a7", "t0", "t1", "t2", "t3", "t4", "t5",
    "t6", "s0", "s1", "s2", "s3", "s4", "s5", "s6", "s7", "s8", "s9", "s10", "s11", "ra", "gp",
    "tp",
];

/// The most pointers that a kernel takes.
pub const MAX_POINTERS: usize = 7;
/// The fewest instructions in a hardware loop, by the rules of CV32E40P.
pub const MIN_LOOP_BODY: usize = 3;
/// The most instructions in a hardware loop.
pub const MAX_LOOP_BODY: usize = 1023;
/// The fewest instructions between the ends of two nested hardware loops.
pub const MIN_LOOP_TAIL: usize = 2;

ir_type! {
    "xpulp.register",
    /// A 32-bit register: `!xpulp.register`.
    pub struct RegisterType;
}

impl TypeSyntax for RegisterType {
    fn read(_: &mut Reader<'_, '_>) -> Result<Self> {
        Ok(Self)
    }

    fn write(&self, _: &Context, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("!xpulp.register")
    }
}

op! {
    /// A kernel in assembly. It starts with the core's number in `a0` and its pointers from `a1`
    /// on, and may overwrite every register. Once `scheduled`, it is ready to print: its
    /// registers all have names, and its hardware loops keep the strict rules of the cores.
    FuncOp = "xpulp.func"() { sym_name: SymbolDefinition, scheduled: bool } -> Nothing;
    regions: 1,
    isolated: true,
    syntax: Syntax::Format("$sym_name {scheduled$scheduled} attr-list region");
    @verify(op, ctx) { check_contents(ctx, op.body(ctx)) }
}

fn check_contents(ctx: &Context, block: Block) -> Verdict {
    ensure!(block.arguments(ctx).is_empty(), "takes no block arguments");
    let stranger = block
        .ops(ctx)
        .into_iter()
        .find(|op| op.spec(ctx).dialect() != "xpulp" || op.is::<FuncOp>(ctx));
    stranger.map_or(Ok(()), |op| Err(format!("cannot hold '{}'", op.name(ctx))))
}

/// Whether the function around `op` is scheduled.
fn is_scheduled(ctx: &Context, op: impl OpExt) -> Verdict<bool> {
    let mut ancestors = std::iter::successors(op.parent(ctx), |op| op.parent(ctx));
    let function =
        ancestors.find(|op| op.is::<FuncOp>(ctx)).ok_or("must stand inside 'xpulp.func'")?;
    Ok(function.attr(ctx, "scheduled") == Some(true))
}

fn check_registers(ctx: &Context, op: impl OpExt) -> Verdict {
    let declared = op.op().deref(ctx).operands().all(|it| it.producer::<RegisterOp>(ctx).is_some());
    ensure!(declared, "takes only registers");
    Ok(())
}

op! {
    /// A register. Without a `physical` name it is virtual, and the allocator will give it one.
    RegisterOp = "xpulp.register"() { physical: Option<String> } -> Value;
    syntax: Syntax::Format("{named $physical} attr-dict"),
    result_type: Some(|ctx, _| Some(RegisterType.handle(ctx)));
    @verify(op, ctx) {
        op.result(ctx).expect::<RegisterType>(ctx, "to give a register")?;
        let is_scheduled = is_scheduled(ctx, op)?;
        match op.physical(ctx) {
            Some(name) => { ensure!(REGISTERS.contains(&name.as_str()), "names the unknown register '{name}'"); }
            None => { ensure!(!is_scheduled, "needs a name in a scheduled function"); }
        }
        Ok(())
    }
}

op! {
    /// One instruction, with its registers in the assembler's order; a store's value is first.
    InstructionOp = "xpulp.instruction"(; registers) { mnemonic: Mnemonic, immediate: Option<i64> } -> Nothing;
    syntax: Syntax::Format("$mnemonic $registers {#$immediate} attr-dict");
    @verify(op, ctx) {
        let mnemonic = op.mnemonic(ctx);
        let (expected, count) = (mnemonic.operands(), op.op().deref(ctx).get_num_operands());
        ensure!(count == expected.registers.len(), "{mnemonic} takes {} registers, not {count}", expected.registers.len());
        match (expected.immediate, op.immediate(ctx)) {
            (None, given) => { ensure!(given.is_none(), "{mnemonic} takes no immediate"); }
            (Some(range), given) => {
                ensure!(given.is_some_and(|it| range.contains(&it)), "{mnemonic} takes an immediate in {range:?}");
            }
        }
        check_registers(ctx, op)
    }
}

op! {
    /// A hardware loop: runs its body `count` times, which must be at least once.
    /// It holds no branch, and no loop but that loop 1 may hold loop 0.
    RepeatOp = "xpulp.repeat"(count) { level: i64 } -> Nothing;
    regions: 1,
    syntax: Syntax::Format("$count level $level attr-list region");
    @verify(op, ctx) {
        check_region(ctx, op)?;
        check_hardware_loop(ctx, op, op.level(ctx))
    }
}

fn check_region(ctx: &Context, op: impl OpExt) -> Verdict {
    check_registers(ctx, op)?;
    check_contents(ctx, op.body(ctx))
}

impl RepeatOp {
    /// The instructions in the body of a hardware loop.
    pub fn length(self, ctx: &Context) -> usize {
        self.walk(ctx)[1..].iter().filter(|op| !op.is::<RegisterOp>(ctx)).count()
    }
}

fn check_hardware_loop(ctx: &Context, op: RepeatOp, level: i64) -> Verdict {
    ensure!(level == 0 || level == 1, "is hardware loop 0 or 1, not {level}");
    let mut body = op.body(ctx).ops(ctx);
    body.retain(|op| !op.is::<RegisterOp>(ctx));
    let may_nest = |inner: RepeatOp| inner.level(ctx) < level;
    ensure!(
        body.iter().all(|op| op.is::<InstructionOp>(ctx) || op.get(ctx).is_some_and(may_nest)),
        "is a hardware loop, so it holds no branch and only hardware loops of a lower level"
    );
    if is_scheduled(ctx, op)? {
        let length = op.length(ctx);
        ensure!(
            (MIN_LOOP_BODY..=MAX_LOOP_BODY).contains(&length),
            "is a hardware loop of {length} instructions, not {MIN_LOOP_BODY} to {MAX_LOOP_BODY}"
        );
        ensure!(
            body.iter().rev().take(MIN_LOOP_TAIL).all(|op| op.is::<InstructionOp>(ctx)),
            "must end at least {MIN_LOOP_TAIL} instructions after its inner loop"
        );
    }
    Ok(())
}

op! {
    /// Runs its body if `condition` is greater than 0.
    IfPositiveOp = "xpulp.if_positive"(condition) {} -> Nothing;
    regions: 1,
    syntax: Syntax::Format("$condition attr-list region");
    @verify(op, ctx) { check_region(ctx, op) }
}

op! {
    /// Runs its body, and again for as long as the body leaves `condition` other than 0.
    DoWhileOp = "xpulp.do_while"(condition) {} -> Nothing;
    regions: 1,
    syntax: Syntax::Format("$condition attr-list region");
    @verify(op, ctx) { check_region(ctx, op) }
}
