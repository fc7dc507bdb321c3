//! C's declarations and statements.

use std::fmt::{self, Write};

use pliron::identifier::Identifier;

use super::{ArrayType, LValueType, Opaque};
use crate::builtin::SymbolDefinition;
use crate::func::{read_function, verify_function, write_function};
use crate::ir::prelude::*;
use crate::ir::{Draft, Symbol, Syntax};
use crate::text::{Quoted, Reader, SymbolName, Writer};
use crate::{ensure, op, scf};

fn check_identifier(name: &str) -> Verdict {
    ensure!(Identifier::is_valid(name), "needs a C identifier, not {name:?}");
    Ok(())
}

op! {
    /// `#include <name>` or `#include "name"`.
    IncludeOp = "emitc.include"() { include: String, is_standard_include: bool } -> Nothing;
    syntax: Syntax::Custom(
        |reader, draft| {
            let is_standard = reader.eat("<");
            draft.set("is_standard_include", is_standard);
            draft.set("include", reader.string()?);
            if is_standard { reader.expect(">") } else { Ok(()) }
        },
        |writer, op| {
            let op = IncludeOp::from_operation(op);
            let (open, close) = if op.is_standard_include(writer.ctx) { ("<", ">") } else { ("", "") };
            write!(writer, " {open}{}{close}", Quoted(&op.include(writer.ctx)))
        },
    );
}

op! {
    /// A line as it stands, such as a `#define` or a comment.
    VerbatimOp = "emitc.verbatim"() { value: String } -> Nothing;
    syntax: Syntax::Format("$value attr-dict");
}

op! {
    /// A constant array at file scope.
    GlobalOp = "emitc.global"() {
        sym_name: SymbolDefinition,
        initial_value: Dense,
        static_specifier: bool,
        const_specifier: bool,
    } -> Nothing;
    syntax: Syntax::Custom(read_global, write_global);
    @verify(op, ctx) {
        let declared = op.attr::<TypeHandle>(ctx, "type").and_then(|ty| ty.get::<ArrayType>(ctx));
        let tensor = declared.map(|array| TensorType::new(vec![array.length], array.element));
        ensure!(tensor == Some(TensorType::of(&op.initial_value(ctx))), "needs 'type' to be the array that its value fills");
        check_identifier(&op.sym_name(ctx).0)
    }
}

impl GlobalOp {
    /// Inserts `static const T name[] = {values}`, and returns its type. `values` is not empty.
    pub fn define(builder: &mut Builder<'_>, name: &str, values: &Dense) -> ArrayType {
        let array = ArrayType { length: values.count(), element: values.element() };
        let flat = values.reshaped(vec![array.length]).expect("as many elements");
        let global = Self::build(builder, SymbolDefinition(name.into()), flat, true, true);
        global.set_attr(builder.ctx, "type", array.clone().handle(builder.ctx));
        array
    }
}

fn read_global(reader: &mut Reader<'_, '_>, draft: &mut Draft) -> Result<()> {
    draft.set("static_specifier", reader.eat("static"));
    draft.set("const_specifier", reader.eat("const"));
    draft.set("sym_name", reader.symbol()?);
    reader.expect(":")?;
    let ty = reader.ty()?;
    let array: ArrayType = ty.get(reader.ctx()).ok_or("a global is an array")?;
    draft.set("type", ty);
    reader.expect("=")?;
    reader.expect("dense")?;
    draft.set("initial_value", reader.dense(TensorType::new(vec![array.length], array.element))?);
    reader.optional_dict(&mut draft.attrs)
}

fn write_global(writer: &mut Writer<'_, '_>, op: OpPtr) -> fmt::Result {
    let (ctx, global) = (writer.ctx, GlobalOp::from_operation(op));
    writer.write_str(if global.static_specifier(ctx) { " static" } else { "" })?;
    writer.write_str(if global.const_specifier(ctx) { " const" } else { "" })?;
    let ty: TypeHandle = op.attr(ctx, "type").ok_or(fmt::Error)?;
    write!(writer, " {} : {} = ", SymbolName(&global.sym_name(ctx).0), ty.text(ctx))?;
    writer.dense(&global.initial_value(ctx))?;
    writer.attr_dict(
        " ",
        op,
        &["sym_name", "type", "initial_value", "static_specifier", "const_specifier"],
    )
}

op! {
    /// The array that an `emitc.global` defines.
    GetGlobalOp = "emitc.get_global"() { name: Symbol } -> Value;
    pure: true,
    syntax: Syntax::Format("$name : type(results) attr-dict");
    @verify(op, ctx) {
        op.result(ctx).expect::<ArrayType>(ctx, "to give an array")?;
        check_identifier(&op.name(ctx).0)
    }
}

op! {
    /// A function. `specifiers` are the words before its result type.
    FuncOp = "emitc.func"() {
        sym_name: SymbolDefinition,
        function_type: TypeHandle,
        specifiers: Option<Vec<Attr>>,
    } -> Nothing;
    regions: 1,
    isolated: true,
    terminator: Some(ReturnOp::NAME),
    syntax: Syntax::Custom(read_function, write_function);
    @verify(op, ctx) {
        ensure!(op.body(ctx).yielded(ctx).len() <= 1, "has one result at most");
        check_identifier(&op.sym_name(ctx).0)?;
        verify_function(op.op(), ctx)
    }
}

op! {
    /// `return value;`, or the end of a `void` function.
    ReturnOp = "emitc.return"(; value) {} -> Nothing;
    syntax: Syntax::Format("attr-dict $value {: type($value)}");
}

op! {
    /// A call of a function or macro by name. With `args`, those are the arguments: numbers,
    /// opaque values, and operands by their position as an `index`. A `pure` call has no effect.
    CallOpaqueOp = "emitc.call_opaque"(; arguments) { callee: String, args: Option<Vec<Attr>> } -> Values;
    syntax: Syntax::Format("$callee($arguments) attr-dict : functional-type");
    @verify(op, ctx) {
        ensure!(op.results(ctx).len() <= 1, "has one result at most");
        let operands = op.arguments(ctx).len() as i64;
        let is_argument = |arg: &Attr| match arg {
            Attr::Number(position, Element::Index) => (0..operands).contains(&position.as_int()),
            _ => matches!(arg, Attr::Number(..)) || Opaque::from_attr(Some(arg)).is_some(),
        };
        ensure!(op.args(ctx).iter().flatten().all(is_argument), "needs 'args' to be numbers, opaque values or positions of operands");
        check_identifier(&op.callee(ctx))
    }
}

/// The flag on an `emitc.call_opaque` whose result depends only on its arguments.
pub const PURE: &str = "pure";

op! {
    /// A number or a name, as C spells it.
    LiteralOp = "emitc.literal"() { value: String } -> Value;
    pure: true,
    syntax: Syntax::Format("$value attr-dict : type(results)");
    @verify(op, ctx) {
        ensure!(!op.value(ctx).is_empty(), "needs some text");
        Ok(())
    }
}

op! {
    /// A local variable, with the initial `value` unless that is empty.
    VariableOp = "emitc.variable"() { value: Opaque } -> Value;
    syntax: Syntax::Generic;
    @verify(op, ctx) { op.result(ctx).expect::<LValueType>(ctx, "to give an lvalue").map(drop) }
}

fn check_holds(ctx: &Context, place: Value, value: Value) -> Verdict {
    let held = place.expect::<LValueType>(ctx, "an lvalue")?.0;
    ensure!(held == value.ty(ctx), "needs a value of type {}", held.text(ctx));
    Ok(())
}

/// Reads `: !emitc.lvalue<type>`, where upstream leaves out the name, and returns `type`.
fn read_place_type(reader: &mut Reader<'_, '_>, place: Value) -> Result<TypeHandle> {
    reader.expect(":")?;
    reader.eat("!emitc.lvalue");
    let LValueType(held) = LValueType::read(reader)?;
    let written = LValueType(held).handle(reader.ctx());
    reader.check_types(&[place], &[written]).map(|()| held)
}

op! {
    /// The value that an lvalue holds.
    LoadOp = "emitc.load"(place) {} -> Value;
    syntax: Syntax::Custom(
        |reader, draft| {
            draft.operands = vec![reader.operand()?];
            reader.optional_dict(&mut draft.attrs)?;
            draft.results = vec![read_place_type(reader, draft.operands[0])?];
            Ok(())
        },
        |writer, op| {
            writer.write_str(" ")?;
            writer.values(&op.operands(writer.ctx))?;
            writer.attr_dict(" ", op, &[])?;
            writer.write_str(" : ")?;
            writer.types(&op.operands(writer.ctx))
        },
    );
    @verify(op, ctx) { check_holds(ctx, op.place(ctx), op.result(ctx)) }
}

op! {
    /// `place = value;`
    AssignOp = "emitc.assign"(place, value) {} -> Nothing;
    syntax: Syntax::Custom(
        |reader, draft| {
            let value = reader.operand()?;
            reader.expect(":")?;
            let ty = reader.ty()?;
            reader.check_types(&[value], &[ty])?;
            reader.expect("to")?;
            let place = reader.operand()?;
            read_place_type(reader, place)?;
            draft.operands = vec![place, value];
            reader.optional_dict(&mut draft.attrs)
        },
        |writer, op| {
            let op = AssignOp::from_operation(op);
            for (text, value) in [(" ", op.value(writer.ctx)), (" to ", op.place(writer.ctx))] {
                writer.write_str(text)?;
                writer.value(value)?;
                writer.write_str(" : ")?;
                writer.types(&[value])?;
            }
            writer.attr_dict(" ", op.op(), &[])
        },
    );
    @verify(op, ctx) { check_holds(ctx, op.place(ctx), op.value(ctx)) }
}

op! {
    /// `for (i = lower; i < upper; i += step)`
    ForOp = "emitc.for"(lower, upper, step) {} -> Nothing;
    regions: 1,
    terminator: Some(YieldOp::NAME),
    syntax: Syntax::Custom(scf::read_for, scf::write_for);
    @verify(op, ctx) { scf::verify_for(op.op(), ctx) }
}

op! {
    /// `if (condition)`, with an `else` if the second region has a block.
    IfOp = "emitc.if"(condition) {} -> Nothing;
    regions: 2,
    terminator: Some(YieldOp::NAME),
    syntax: Syntax::Custom(scf::read_if, scf::write_if);
    @verify(op, ctx) { scf::verify_if(op.op(), ctx) }
}

op! {
    /// Ends a region of `emitc.for` or `emitc.if`.
    YieldOp = "emitc.yield"() {} -> Nothing;
    syntax: Syntax::Format("attr-dict");
}
