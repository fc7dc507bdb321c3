//! The `math` dialect: the functions of C's `math.h`, on scalars.

use crate::arith::uniform_ops;

uniform_ops! {
    Float, (input) {} "$input attr-dict : type(results)":
    /// The magnitude.
    AbsFOp = "math.absf",
    /// The arc cosine.
    AcosOp = "math.acos",
    /// The inverse hyperbolic cosine.
    AcoshOp = "math.acosh",
    /// The arc sine.
    AsinOp = "math.asin",
    /// The inverse hyperbolic sine.
    AsinhOp = "math.asinh",
    /// The arc tangent.
    AtanOp = "math.atan",
    /// The inverse hyperbolic tangent.
    AtanhOp = "math.atanh",
    /// Rounds up.
    CeilOp = "math.ceil",
    /// The cosine.
    CosOp = "math.cos",
    /// The hyperbolic cosine.
    CoshOp = "math.cosh",
    /// The error function.
    ErfOp = "math.erf",
    /// e to the power of the operand.
    ExpOp = "math.exp",
    /// `exp(x) - 1`, precise near zero.
    ExpM1Op = "math.expm1",
    /// Rounds down.
    FloorOp = "math.floor",
    /// The natural logarithm.
    LogOp = "math.log",
    /// `log(1 + x)`, precise near zero.
    Log1pOp = "math.log1p",
    /// Rounds to the nearest, with ties away from zero.
    RoundOp = "math.round",
    /// Rounds to the nearest, with ties to even.
    RoundEvenOp = "math.roundeven",
    /// The sine.
    SinOp = "math.sin",
    /// The hyperbolic sine.
    SinhOp = "math.sinh",
    /// The square root.
    SqrtOp = "math.sqrt",
    /// The tangent.
    TanOp = "math.tan",
    /// The hyperbolic tangent.
    TanhOp = "math.tanh",
}

uniform_ops! {
    Float, (lhs, rhs) {} "$lhs, $rhs attr-dict : type(results)":
    /// The first operand to the power of the second.
    PowFOp = "math.powf",
}

uniform_ops! {
    Float, (lhs, rhs, addend) {} "$lhs, $rhs, $addend attr-dict : type(results)":
    /// `lhs * rhs + addend`, rounded once.
    FmaOp = "math.fma",
}
