//! C's operators.

use super::{ArrayType, LValueType, PointerType};
use crate::arith::{expect_boolean, verify_choice};
use crate::ir::prelude::*;
use crate::ir::{ScalarType, Syntax};
use crate::{ensure, keywords, op};

fn check_values(ctx: &Context, op: impl OpExt) -> Verdict {
    let mut types = op.operands(ctx).into_iter().chain(op.results(ctx)).map(|value| value.ty(ctx));
    let is_place =
        |ty: TypeHandle| ty.get::<LValueType>(ctx).is_some() || ty.get::<ArrayType>(ctx).is_some();
    ensure!(!types.any(is_place), "works on values, not on lvalues or arrays");
    Ok(())
}

macro_rules! binary_operators {
    ($($type:ident = $name:literal, $spelling:literal;)+) => {
        $(op! {
            #[doc = concat!("`lhs ", $spelling, " rhs`")]
            $type = $name(lhs, rhs) {} -> Value;
            pure: true;
            @verify(op, ctx) { check_values(ctx, op) }
        })+

        /// How C spells the binary operator of the op called `name`.
        pub(super) fn binary_spelling(name: &str) -> Option<&'static str> {
            match name {
                $($name => Some($spelling),)+
                _ => None,
            }
        }
    };
}

binary_operators! {
    AddOp = "emitc.add", "+";
    SubOp = "emitc.sub", "-";
    MulOp = "emitc.mul", "*";
    DivOp = "emitc.div", "/";
    RemOp = "emitc.rem", "%";
    BitwiseAndOp = "emitc.bitwise_and", "&";
    BitwiseOrOp = "emitc.bitwise_or", "|";
    BitwiseXorOp = "emitc.bitwise_xor", "^";
    BitwiseLeftShiftOp = "emitc.bitwise_left_shift", "<<";
    BitwiseRightShiftOp = "emitc.bitwise_right_shift", ">>";
}

keywords! {
    /// How `emitc.cmp` compares.
    pub enum Predicate numbered {
        Equal = "eq",
        NotEqual = "ne",
        Less = "lt",
        LessOrEqual = "le",
        Greater = "gt",
        GreaterOrEqual = "ge",
    }
}

op! {
    /// `lhs < rhs` and the other comparisons.
    CmpOp = "emitc.cmp"(lhs, rhs) { predicate: Predicate } -> Value;
    pure: true,
    syntax: Syntax::Format("$predicate, $lhs, $rhs attr-dict : functional-type");
    @verify(op, ctx) {
        check_values(ctx, op)?;
        expect_boolean(ctx, op.result(ctx), "result")
    }
}

op! {
    /// `condition ? if_true : if_false`
    ConditionalOp = "emitc.conditional"(condition, if_true, if_false) {} -> Value;
    pure: true,
    syntax: Syntax::Format("$condition, $if_true, $if_false attr-dict : type(results)");
    @verify(op, ctx) { verify_choice(op.op(), ctx) }
}

op! {
    /// `(type)source`
    CastOp = "emitc.cast"(source) {} -> Value;
    pure: true,
    syntax: Syntax::Format("$source attr-dict : type($source) to type(results)");
    @verify(op, ctx) { check_values(ctx, op) }
}

op! {
    /// `base[index]`, of an array or a pointer.
    SubscriptOp = "emitc.subscript"(base, index) {} -> Value;
    pure: true,
    syntax: Syntax::Format("$base[$index] attr-dict : functional-type");
    @verify(op, ctx) {
        let base = op.base(ctx).ty(ctx);
        let in_array = || Some(base.get::<ArrayType>(ctx)?.element.handle(ctx));
        let element = base.get::<PointerType>(ctx).map(|pointer| pointer.0).or_else(in_array);
        let place = op.result(ctx).ty(ctx).get::<LValueType>(ctx);
        ensure!(element.is_some() && element == place.map(|it| it.0), "gives an lvalue of an array's or pointer's element");
        let index = op.index(ctx).expect::<ScalarType>(ctx, "an integer index")?;
        ensure!(!index.0.is_float(), "expects an integer index");
        Ok(())
    }
}

op! {
    /// `&place`
    AddressOfOp = "emitc.address_of"(place) {} -> Value;
    pure: true,
    syntax: Syntax::Format("$place : type($place) attr-dict"),
    result_type: Some(|ctx, draft| Some(PointerType(draft.operands[0].ty(ctx).get::<LValueType>(ctx)?.0).handle(ctx)));
    @verify(op, ctx) {
        let place = op.place(ctx).expect::<LValueType>(ctx, "an lvalue")?;
        ensure!(op.result(ctx).ty(ctx) == PointerType(place.0).handle(ctx), "gives a pointer to its operand");
        Ok(())
    }
}
