//! An `xpulp.func` as plain data.

use deeploy_dialects::builtin::{ModuleOp, SymbolDefinition};
use deeploy_dialects::ir::prelude::*;
use deeploy_dialects::xpulp::{
    DoWhileOp, Effect, FuncOp, IfPositiveOp, InstructionOp, Mnemonic, REGISTERS, RegisterOp,
    RegisterType, RepeatOp,
};
use rustc_hash::FxHashMap;

/// The registers that a kernel may use.
pub const FREE_REGISTERS: i64 = REGISTERS.len() as i64 - 1;

/// A register: one of [`REGISTERS`] by its position, or past them a virtual one.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Register(pub(super) usize);

impl Register {
    /// Always reads as 0.
    pub const ZERO: Self = Self(0);
    /// Holds the core's number at the start.
    pub const CORE: Self = Self(1);

    /// Holds the kernel's pointer number `position` at the start.
    pub fn argument(position: usize) -> Self {
        Self(2 + position)
    }

    pub(super) fn is_virtual(self) -> bool {
        self.0 >= REGISTERS.len()
    }
}

/// One instruction.
#[derive(Clone, Debug)]
#[allow(missing_docs)]
pub struct Instruction {
    pub mnemonic: Mnemonic,
    pub registers: Vec<Register>,
    pub immediate: Option<i64>,
}

impl Instruction {
    /// Each register, with what happens to it.
    pub fn effects(&self) -> impl Iterator<Item = (Register, Effect)> {
        self.registers.iter().copied().zip(self.mnemonic.operands().registers.iter().copied())
    }

    /// Whether the instruction reads `register`.
    pub fn reads(&self, register: Register) -> bool {
        self.effects().any(|(used, effect)| used == register && effect != Effect::Write)
    }
}

/// How a register controls a body.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Control {
    /// `xpulp.repeat`, at this level.
    Repeat(i64),
    /// `xpulp.do_while`
    DoWhile,
    /// `xpulp.if_positive`
    IfPositive,
}

/// A step of a routine.
#[derive(Clone, Debug)]
pub enum Item {
    /// One instruction.
    Instruction(Instruction),
    /// A loop or a condition, its register and its body.
    Region(Control, Register, Vec<Item>),
}

/// The body of a kernel.
#[derive(Clone, Debug, Default)]
pub struct Routine {
    /// The steps, in order.
    pub items: Vec<Item>,
    /// See [`FuncOp`].
    pub is_scheduled: bool,
}

impl Routine {
    /// The body of a verified function.
    pub fn read(ctx: &Context, function: FuncOp) -> Self {
        let items = read_block(ctx, function.body(ctx), &mut FxHashMap::default());
        Self { items, is_scheduled: function.scheduled(ctx) }
    }

    /// Inserts a function with this body.
    pub fn write(&self, builder: &mut Builder<'_>, name: &str) -> FuncOp {
        let function = FuncOp::build(builder, SymbolDefinition(name.into()), self.is_scheduled);
        let (mut builder, _) = builder.enter(function, 0, &[]);
        let (mut values, ty) = (FxHashMap::default(), RegisterType.handle(builder.ctx));
        let mut declare = |register: Register| {
            let physical = REGISTERS.get(register.0).map(|name| name.to_string());
            values.entry(register).or_insert_with(|| RegisterOp::build(&mut builder, physical, ty));
        };
        visit_registers(&self.items, &mut declare);
        write_items(&mut builder, &self.items, &values);
        function
    }

    /// Replaces the body of every `xpulp.func` that is not yet scheduled.
    pub(super) fn rewrite_all(
        ctx: &mut Context,
        module: ModuleOp,
        rewrite: fn(Self) -> Verdict<Self>,
    ) -> Result<()> {
        for function in module.members::<FuncOp>(ctx) {
            if !function.scheduled(ctx) {
                let routine = function.judge(ctx, rewrite(Self::read(ctx, function)))?;
                let name = function.sym_name(ctx).0;
                routine.write(&mut Builder::before(ctx, function), &name);
                function.erase(ctx);
            }
        }
        Ok(())
    }
}

/// Calls `visit` with every mention of a register.
pub(super) fn visit_registers(items: &[Item], visit: &mut impl FnMut(Register)) {
    for item in items {
        match item {
            Item::Instruction(instruction) => {
                instruction.registers.iter().copied().for_each(&mut *visit)
            }
            Item::Region(_, register, body) => {
                visit(*register);
                visit_registers(body, visit);
            }
        }
    }
}

fn read_block(
    ctx: &Context,
    block: Block,
    registers: &mut FxHashMap<Value, Register>,
) -> Vec<Item> {
    let mut items = Vec::new();
    for op in block.ops(ctx) {
        let operands: Vec<_> =
            op.deref(ctx).operands().map(|operand| registers[&operand]).collect();
        if let Some(op) = op.get::<InstructionOp>(ctx) {
            let (mnemonic, immediate) = (op.mnemonic(ctx), op.immediate(ctx));
            items.push(Item::Instruction(Instruction { mnemonic, registers: operands, immediate }));
        } else if let Some(op) = op.get::<RegisterOp>(ctx) {
            let physical =
                op.physical(ctx).and_then(|name| REGISTERS.iter().position(|&it| it == name));
            registers.insert(
                op.result(ctx),
                Register(physical.unwrap_or(REGISTERS.len() + registers.len())),
            );
        } else {
            let control = match op.get::<RepeatOp>(ctx) {
                Some(repeat) => Control::Repeat(repeat.level(ctx)),
                None if op.is::<DoWhileOp>(ctx) => Control::DoWhile,
                None => Control::IfPositive,
            };
            items.push(Item::Region(
                control,
                operands[0],
                read_block(ctx, op.body(ctx), registers),
            ));
        }
    }
    items
}

fn write_items(builder: &mut Builder<'_>, items: &[Item], values: &FxHashMap<Register, Value>) {
    for item in items {
        match item {
            Item::Instruction(Instruction { mnemonic, registers, immediate }) => {
                let registers: Vec<_> = registers.iter().map(|register| values[register]).collect();
                InstructionOp::build(builder, &registers, *mnemonic, *immediate);
            }
            Item::Region(control, register, body) => {
                let op = match *control {
                    Control::Repeat(level) => {
                        RepeatOp::build(builder, values[register], level).op()
                    }
                    Control::DoWhile => DoWhileOp::build(builder, values[register]).op(),
                    Control::IfPositive => IfPositiveOp::build(builder, values[register]).op(),
                };
                write_items(&mut builder.enter(op, 0, &[]).0, body, values);
            }
        }
    }
}
