//! `xpulp` to `emitc`: one macro call for each instruction, which the port expands.

use deeploy_dialects::emitc::{CallOpaqueOp, Opaque};
use deeploy_dialects::ir::prelude::*;
use deeploy_dialects::xpulp::{DoWhileOp, FuncOp, InstructionOp, RegisterOp, RepeatOp};

use super::{File, function};

pub(super) fn convert(builder: &mut Builder<'_>, file: &File, kernel: FuncOp) -> Result<()> {
    if !kernel.scheduled(builder.ctx) {
        return Err(kernel
            .error(builder.ctx, "is not scheduled")
            .remedy("run --allocate-registers and --schedule-instructions first"));
    }
    let name = file.kernel_name(&kernel.sym_name(builder.ctx).0);
    function(builder, &["static", "XPULP_KERNEL"], name, &[], |builder, _| {
        invoke(builder, "XPULP_BEGIN", []);
        block(builder, kernel.body(builder.ctx), &mut 0);
        invoke(builder, "XPULP_END", []);
        Ok(None)
    })
}

fn invoke(builder: &mut Builder<'_>, name: &str, arguments: impl IntoIterator<Item = Attr>) {
    CallOpaqueOp::build(builder, &[], name.into(), Some(arguments.into_iter().collect()), &[]);
}

fn number(value: i64) -> Attr {
    Attr::Number(value.into(), Element::I32)
}

fn block(builder: &mut Builder<'_>, body: Block, labels: &mut i64) {
    for op in body
        .ops(builder.ctx)
        .into_iter()
        .filter(|op| !op.is::<RegisterOp>(builder.ctx))
        .collect::<Vec<_>>()
    {
        let ctx = &*builder.ctx;
        let name = |register: &Value| {
            Opaque(register.producer::<RegisterOp>(ctx)?.physical(ctx)?).to_attr()
        };
        let mut registers: Vec<_> = op.operands(ctx).iter().filter_map(name).collect();
        if let Some(instruction) = op.get::<InstructionOp>(ctx) {
            let name = instruction.mnemonic(ctx).word().to_uppercase().replace('.', "_");
            registers.extend(instruction.immediate(ctx).map(number));
            invoke(builder, &name, registers);
            continue;
        }
        let (register, inner) = (registers.remove(0), op.body(ctx));
        if let Some(repeat) = op.get::<RepeatOp>(ctx) {
            let (level, length) = (number(repeat.level(ctx)), number(repeat.length(ctx) as i64));
            invoke(builder, "LP_BEGIN", [level.clone(), register, length]);
            block(builder, inner, labels);
            invoke(builder, "LP_END", [level]);
            continue;
        }
        *labels += 1;
        let label = number(*labels);
        if op.is::<DoWhileOp>(ctx) {
            invoke(builder, "XPULP_LABEL", [label.clone()]);
            block(builder, inner, labels);
            invoke(builder, "BNEZ", [register, label]);
        } else {
            invoke(builder, "BLEZ", [register, label.clone()]);
            block(builder, inner, labels);
            invoke(builder, "XPULP_LABEL", [label]);
        }
    }
}
