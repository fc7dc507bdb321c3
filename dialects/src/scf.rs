//! The `scf` dialect: loops and conditions.

use std::fmt::{self, Write};

use crate::arith::{Domain, expect_boolean};
use crate::ir::prelude::*;
use crate::ir::{Draft, Syntax};
use crate::text::{Argument, Reader, Writer};
use crate::{ensure, op};

op! {
    /// A counted loop. Its body takes the counter and the carried values, and yields the next
    /// carried values; the last ones are the results.
    ForOp = "scf.for"(lower, upper, step; initial) {} -> Values;
    regions: 1,
    terminator: Some(YieldOp::NAME),
    syntax: Syntax::Custom(read_for, write_for);
    @verify(op, ctx) { verify_for(op.op(), ctx) }
}

op! {
    /// Runs one of two regions, whose yielded values are the results.
    IfOp = "scf.if"(condition) {} -> Values;
    regions: 2,
    terminator: Some(YieldOp::NAME),
    syntax: Syntax::Custom(read_if, write_if);
    @verify(op, ctx) { verify_if(op.op(), ctx) }
}

op! {
    /// Ends a region of `scf.for` or `scf.if`.
    YieldOp = "scf.yield"(; values) {} -> Nothing;
    syntax: Syntax::Format("attr-dict $values {: type($values)}");
}

impl ForOp {
    /// Inserts a loop over `[lower, upper, step]`. `body` gets the counter and the carried
    /// values, and returns the next ones. Returns the last ones.
    pub fn carrying(
        builder: &mut Builder<'_>,
        [lower, upper, step]: [Value; 3],
        initial: &[Value],
        body: impl FnOnce(&mut Builder<'_>, Value, &[Value]) -> Vec<Value>,
    ) -> Vec<Value> {
        let types = builder.types(&[&[lower], initial].concat());
        let op = Self::build(builder, lower, upper, step, initial, &types[1..]);
        let (mut inner, arguments) = builder.enter(op, 0, &types);
        let next = body(&mut inner, arguments[0], &arguments[1..]);
        YieldOp::build(&mut inner, &next);
        op.results(builder.ctx)
    }
}

impl IfOp {
    /// Inserts a choice. `branch` is called with `true` and then `false`, and returns what that
    /// region yields.
    pub fn choosing(
        builder: &mut Builder<'_>,
        condition: Value,
        results: &[TypeHandle],
        mut branch: impl FnMut(&mut Builder<'_>, bool) -> Vec<Value>,
    ) -> Vec<Value> {
        let op = Self::build(builder, condition, results);
        for region in 0..2 {
            let (mut inner, _) = builder.enter(op, region, &[]);
            let values = branch(&mut inner, region == 0);
            YieldOp::build(&mut inner, &values);
        }
        op.results(builder.ctx)
    }
}

fn same_types(ctx: &Context, left: &[Value], right: &[Value]) -> bool {
    left.iter().map(|value| value.ty(ctx)).eq(right.iter().map(|value| value.ty(ctx)))
}

pub(crate) fn verify_for(op: OpPtr, ctx: &Context) -> Verdict {
    let (operands, results, body) = (op.operands(ctx), op.results(ctx), op.body(ctx));
    Domain::Integer.check(ctx, &operands[..3])?;
    ensure!(same_types(ctx, &operands[3..], &results), "needs an initial value for each result");
    ensure!(
        same_types(ctx, &body.arguments(ctx), &operands[2..]),
        "needs its body to take the counter and the carried values"
    );
    ensure!(
        same_types(ctx, &body.yielded(ctx), &results),
        "needs its body to yield its results' types"
    );
    Ok(())
}

pub(crate) fn verify_if(op: OpPtr, ctx: &Context) -> Verdict {
    let (results, blocks) = (op.results(ctx), op.blocks(ctx));
    ensure!(results.is_empty() || blocks.len() == 2, "needs an else region to have results");
    for block in blocks {
        ensure!(block.arguments(ctx).is_empty(), "takes no block arguments");
        ensure!(
            same_types(ctx, &block.yielded(ctx), &results),
            "needs each region to yield its results' types"
        );
    }
    expect_boolean(ctx, op.operands(ctx)[0], "condition")
}

pub(crate) fn read_for(reader: &mut Reader<'_, '_>, draft: &mut Draft) -> Result<()> {
    let mut names = vec![reader.value_name()?];
    for token in ["=", "to", "step"] {
        reader.expect(token)?;
        draft.operands.push(reader.operand()?);
    }
    if reader.eat("iter_args") {
        reader.list("(", ")", |reader| {
            names.push(reader.value_name()?);
            reader.expect("=")?;
            reader.operand().map(|initial| draft.operands.push(initial))
        })?;
        reader.expect("->")?;
        draft.results = reader.result_types()?;
    }
    let counter = if reader.eat(":") { reader.ty()? } else { Element::Index.handle(reader.ctx()) };
    let types = [&[counter], &draft.results[..]].concat();
    reader.check_types(&draft.operands[2..], &types)?;
    let arguments = names.into_iter().zip(types).map(|(name, ty)| Argument { name, ty }).collect();
    draft.regions[0] = reader.region(draft.spec, arguments)?;
    reader.optional_dict(&mut draft.attrs)
}

pub(crate) fn write_for(writer: &mut Writer<'_, '_>, op: OpPtr) -> fmt::Result {
    let ctx = writer.ctx;
    let (operands, arguments) = (op.operands(ctx), op.body(ctx).arguments(ctx));
    let header = [arguments[0], operands[0], operands[1], operands[2]];
    for (text, value) in [" ", " = ", " to ", " step "].into_iter().zip(header) {
        writer.write_str(text)?;
        writer.value(value)?;
    }
    if operands.len() > 3 {
        writer.write_str(" iter_args(")?;
        writer.separated(
            arguments[1..].iter().zip(&operands[3..]),
            |writer, (&name, &initial)| {
                writer.value(name)?;
                writer.write_str(" = ")?;
                writer.value(initial)
            },
        )?;
        writer.write_str(")")?;
    }
    write_result_types(writer, op)?;
    if arguments[0].scalar(ctx) != Some(Element::Index) {
        writer.write_str(" : ")?;
        writer.types(&arguments[..1])?;
    }
    writer.write_str(" ")?;
    writer.region(op.body(ctx), false)?;
    writer.attr_dict(" ", op, &[])
}

fn write_result_types(writer: &mut Writer<'_, '_>, op: OpPtr) -> fmt::Result {
    let results = op.results(writer.ctx);
    if results.is_empty() {
        return Ok(());
    }
    writer.write_str(" -> (")?;
    writer.types(&results)?;
    writer.write_str(")")
}

pub(crate) fn read_if(reader: &mut Reader<'_, '_>, draft: &mut Draft) -> Result<()> {
    draft.operands.push(reader.operand()?);
    if reader.eat("->") {
        draft.results = reader.result_types()?;
    }
    draft.regions[0] = reader.region(draft.spec, Vec::new())?;
    if reader.eat("else") {
        draft.regions[1] = reader.region(draft.spec, Vec::new())?;
    }
    reader.optional_dict(&mut draft.attrs)
}

pub(crate) fn write_if(writer: &mut Writer<'_, '_>, op: OpPtr) -> fmt::Result {
    writer.write_str(" ")?;
    writer.values(&op.operands(writer.ctx))?;
    write_result_types(writer, op)?;
    for (text, block) in [" ", " else "].into_iter().zip(op.blocks(writer.ctx)) {
        writer.write_str(text)?;
        writer.region(block, false)?;
    }
    writer.attr_dict(" ", op, &[])
}
