//! Tensors that keep their values from one call to the next.

use std::fmt::{self, Write};

use crate::builtin::SymbolDefinition;
use crate::ir::prelude::*;
use crate::ir::{Draft, ForeignTensorType, ScalarType, Storage, Syntax, check_shape};
use crate::text::{Reader, ShapePrefix, SymbolName, Writer};
use crate::{ensure, op};

/// The attribute of a variable that holds its element type.
const ELEMENT: &str = "type";

op! {
    /// Declares a variable: `tosa.variable @name = dense<0> : tensor<4xi8>`.
    VariableOp = "tosa.variable"() {
        sym_name: SymbolDefinition,
        var_shape: Dense,
        initial_value: Option<Attr>,
    } -> Nothing;
    syntax: Syntax::Custom(read_variable, write_variable);
    @verify(op, ctx) {
        let ty = op.held(ctx).ok_or("needs a static shape, and an element type")?;
        let fits = |attr: Attr| attr.elements().is_some_and(|values| TensorType::of(&values) == ty);
        ensure!(op.initial_value(ctx).is_none_or(fits), "needs an initial value of its type");
        Ok(())
    }
}

op! {
    /// The value of a variable.
    VariableReadOp = "tosa.variable_read"() { name: SymbolDefinition } -> Value;
    syntax: Syntax::Format("$name attr-dict : type(results)");
    @verify(op, ctx) { check_tensor(ctx, op.result(ctx)) }
}

op! {
    /// Gives a variable a new value.
    VariableWriteOp = "tosa.variable_write"(input) { name: SymbolDefinition } -> Nothing;
    syntax: Syntax::Format("$name attr-dict, $input : type($input)");
    @verify(op, ctx) { check_tensor(ctx, op.input(ctx)) }
}

fn check_tensor(ctx: &Context, value: Value) -> Verdict {
    let ty = value.ty(ctx);
    ensure!(Storage::of_tensor(ctx, ty).is_some(), "expects a tensor, not {}", ty.text(ctx));
    Ok(())
}

impl VariableOp {
    /// The type that holds the variable's values.
    pub fn held(self, ctx: &Context) -> Option<TensorType> {
        let shape: Vec<_> = self.var_shape(ctx).ints().take(64).collect();
        let ty = TensorType::new(shape, Storage::of(ctx, self.attr(ctx, ELEMENT)?)?.element());
        (check_shape(&ty.shape).is_ok() && ty.is_static()).then_some(ty)
    }
}

fn read_variable(reader: &mut Reader<'_, '_>, draft: &mut Draft) -> Result<()> {
    draft.set("sym_name", reader.symbol()?);
    reader.optional_dict(&mut draft.attrs)?;
    let ty = if reader.eat("=") {
        let initial = reader.attr()?;
        let ty = match &initial {
            Attr::Dense(values) => TensorType::of(values).handle(reader.ctx()),
            Attr::ForeignDense(_, ty) => *ty,
            _ => return Err("a variable's initial value must be dense elements".into()),
        };
        draft.set("initial_value", initial);
        ty
    } else {
        reader.expect(":")?;
        reader.ty()?
    };
    let ctx = &*reader.ctx();
    let ForeignTensorType { shape, element } = match ty.get::<TensorType>(ctx) {
        Some(TensorType { shape, element, .. }) => {
            ForeignTensorType { shape, element: ScalarType(element).handle(ctx) }
        }
        None => ty.get(ctx).ok_or("a variable must be a tensor")?,
    };
    draft.set("var_shape", Dense::new(vec![shape.len() as i64], Element::Index, shape));
    draft.set(ELEMENT, element);
    Ok(())
}

fn write_variable(writer: &mut Writer<'_, '_>, op: OpPtr) -> fmt::Result {
    let ctx = writer.ctx;
    let variable: VariableOp = op.get(ctx).ok_or(fmt::Error)?;
    write!(writer, " {}", SymbolName(&variable.sym_name(ctx).0))?;
    writer.attr_dict(" ", op, &["sym_name", "var_shape", "initial_value", ELEMENT])?;
    if let Some(initial) = variable.initial_value(ctx) {
        writer.write_str(" = ")?;
        return writer.attr(&initial);
    }
    let shape: Vec<_> = variable.var_shape(ctx).ints().collect();
    let element: TypeHandle = op.attr(ctx, ELEMENT).ok_or(fmt::Error)?;
    write!(writer, " : tensor<{}{}>", ShapePrefix(&shape), element.text(ctx))
}
