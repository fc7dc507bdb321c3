//! The ops that compute tensors, in families that differ only in their names.

use super::signature;
use super::syntax::{COMMON, NanMode, ResizeMode, RoundingMode, ShapeType};
use crate::ir::prelude::*;
use crate::ir::{Storage, Syntax};
use crate::{ensure, op};

/// Declares families of ops: `operands attributes "signature" -> results { the ops }`.
/// See [`signature`] for the notation.
macro_rules! families {
    ($($operands:tt $attributes:tt $signature:literal -> $results:ident {
        $($(#[doc = $doc:literal])+ $type:ident = $name:literal,)+
    })+) => {$($(
        op! {
            $(#[doc = $doc])+
            $type = $name $operands $attributes -> $results;
            pure: true,
            syntax: COMMON;
            @verify(op, ctx) {
                signature::check(ctx, op.op(), $signature)?;
                signature::check_attributes(ctx, op.op())
            }
        }
    )+)+};
}

families! {
    (input) {} "T* -> T*" -> Value {
        /// The magnitude.
        AbsOp = "tosa.abs",
        /// The input itself.
        IdentityOp = "tosa.identity",
    }
    (input) {} "I* -> I*" -> Value {
        /// Flips each bit.
        BitwiseNotOp = "tosa.bitwise_not",
    }
    (input) {} "i* -> i*" -> Value {
        /// Counts leading zeros.
        ClzOp = "tosa.clz",
    }
    (input) {} "b* -> b*" -> Value {
        /// Logical not.
        LogicalNotOp = "tosa.logical_not",
    }
    (input) {} "F* -> F*" -> Value {
        /// Rounds up.
        CeilOp = "tosa.ceil",
        /// The cosine.
        CosOp = "tosa.cos",
        /// The error function.
        ErfOp = "tosa.erf",
        /// `e^x`
        ExpOp = "tosa.exp",
        /// Rounds down.
        FloorOp = "tosa.floor",
        /// The natural logarithm.
        LogOp = "tosa.log",
        /// `1 / x`
        ReciprocalOp = "tosa.reciprocal",
        /// `1 / sqrt(x)`
        RsqrtOp = "tosa.rsqrt",
        /// `1 / (1 + e^-x)`
        SigmoidOp = "tosa.sigmoid",
        /// The sine.
        SinOp = "tosa.sin",
        /// The hyperbolic tangent.
        TanhOp = "tosa.tanh",
    }
    (input) {} "T* -> U*" -> Value {
        /// Converts each element. A float is rounded to the nearest integer, and saturates.
        CastOp = "tosa.cast",
    }
    (input) { min_val: Attr, max_val: Attr, nan_mode: Option<NanMode> } "T* -> T*" -> Value {
        /// The nearest value from `min_val` to `max_val`.
        ClampOp = "tosa.clamp",
    }
    (input, input_zp, output_zp) {} "T* T. T. -> T*" -> Value {
        /// `output_zp - (input - input_zp)`, which saturates.
        NegateOp = "tosa.negate",
    }
    (input, multiplier, shift, input_zp, output_zp) {
        scale32: bool,
        rounding_mode: RoundingMode,
        per_channel: bool,
        input_unsigned: bool,
        output_unsigned: bool,
    } "I* M1 c1 Z. O. -> J*" -> Value {
        /// `(input - input_zp) * multiplier / 2^shift + output_zp`, rounded, which saturates.
        RescaleOp = "tosa.rescale",
    }
    (input, table) {} "I* I1 -> J*" -> Value {
        /// Looks up 8 bits in 256 entries, or interpolates 16 bits between 513.
        TableOp = "tosa.table",
    }

    (lhs, rhs) {} "T* T* -> T*" -> Value {
        /// The sum.
        AddOp = "tosa.add",
        /// The difference.
        SubOp = "tosa.sub",
    }
    (lhs, rhs) {} "I* I* -> I*" -> Value {
        /// Bitwise and.
        BitwiseAndOp = "tosa.bitwise_and",
        /// Bitwise or.
        BitwiseOrOp = "tosa.bitwise_or",
        /// Bitwise exclusive or.
        BitwiseXorOp = "tosa.bitwise_xor",
        /// The quotient, rounded toward zero.
        IntDivOp = "tosa.intdiv",
        /// Shifts to the left.
        LogicalLeftShiftOp = "tosa.logical_left_shift",
        /// Shifts to the right, and fills with zeros.
        LogicalRightShiftOp = "tosa.logical_right_shift",
    }
    (lhs, rhs) { round: bool } "I* I* -> I*" -> Value {
        /// Shifts to the right, and keeps the sign.
        ArithmeticRightShiftOp = "tosa.arithmetic_right_shift",
    }
    (lhs, rhs) {} "b* b* -> b*" -> Value {
        /// Logical and.
        LogicalAndOp = "tosa.logical_and",
        /// Logical or.
        LogicalOrOp = "tosa.logical_or",
        /// Logical exclusive or.
        LogicalXorOp = "tosa.logical_xor",
    }
    (lhs, rhs) {} "F* F* -> F*" -> Value {
        /// `lhs^rhs`
        PowOp = "tosa.pow",
    }
    (lhs, rhs) { nan_mode: Option<NanMode> } "T* T* -> T*" -> Value {
        /// The greater.
        MaximumOp = "tosa.maximum",
        /// The lesser.
        MinimumOp = "tosa.minimum",
    }
    (lhs, rhs, shift) {} "T* T* c. -> U*" -> Value {
        /// `lhs * rhs / 2^shift`, rounded.
        MulOp = "tosa.mul",
    }
    (lhs, rhs) {} "T* T* -> b*" -> Value {
        /// `lhs == rhs`
        EqualOp = "tosa.equal",
        /// `lhs > rhs`
        GreaterOp = "tosa.greater",
        /// `lhs >= rhs`
        GreaterEqualOp = "tosa.greater_equal",
    }
    (condition, if_true, if_false) {} "b* T* T* -> T*" -> Value {
        /// One of two elements, by a condition.
        SelectOp = "tosa.select",
    }

    (input) { axis: i64 } "bn -> bn" -> Value {
        /// Whether all are true along an axis.
        ReduceAllOp = "tosa.reduce_all",
        /// Whether any is true along an axis.
        ReduceAnyOp = "tosa.reduce_any",
    }
    (input) { axis: i64 } "Tn -> Tn" -> Value {
        /// The product along an axis.
        ReduceProductOp = "tosa.reduce_product",
        /// The sum along an axis.
        ReduceSumOp = "tosa.reduce_sum",
        /// Reverses an axis.
        ReverseOp = "tosa.reverse",
    }
    (input) { axis: i64, nan_mode: Option<NanMode> } "Tn -> Tn" -> Value {
        /// The greatest along an axis.
        ReduceMaxOp = "tosa.reduce_max",
        /// The least along an axis.
        ReduceMinOp = "tosa.reduce_min",
    }
    (input) { axis: i64, nan_mode: Option<NanMode> } "T? -> I?" -> Value {
        /// The first position of the greatest along an axis.
        ArgMaxOp = "tosa.argmax",
    }

    (input, weight, bias, input_zp, weight_zp) {
        pad: Vec<i64>,
        stride: Vec<i64>,
        dilation: Vec<i64>,
        acc_type: TypeHandle,
        local_bound: bool,
    } "T4 W4 A1 T. W. -> A4" -> Value {
        /// A convolution, with channels last.
        Conv2dOp = "tosa.conv2d",
        /// A convolution of each channel by itself.
        DepthwiseConv2dOp = "tosa.depthwise_conv2d",
    }
    (input, weight, bias, input_zp, weight_zp) {
        pad: Vec<i64>,
        stride: Vec<i64>,
        dilation: Vec<i64>,
        acc_type: TypeHandle,
        local_bound: bool,
    } "T5 W5 A1 T. W. -> A5" -> Value {
        /// A convolution on three spatial axes.
        Conv3dOp = "tosa.conv3d",
    }
    (input, weight, bias, input_zp, weight_zp) {
        out_pad: Vec<i64>,
        stride: Vec<i64>,
        acc_type: TypeHandle,
        local_bound: bool,
    } "T4 W4 A1 T. W. -> A4" -> Value {
        /// The transpose of a convolution.
        TransposeConv2dOp = "tosa.transpose_conv2d",
    }
    (lhs, rhs, lhs_zp, rhs_zp) {} "T3 W3 T. W. -> A3" -> Value {
        /// A batch of products of matrices.
        MatmulOp = "tosa.matmul",
    }
    (input, input_zp, output_zp) {
        kernel: Vec<i64>,
        stride: Vec<i64>,
        pad: Vec<i64>,
        acc_type: TypeHandle,
    } "T4 T. T. -> T4" -> Value {
        /// The mean of each window, whose padding does not count.
        AvgPool2dOp = "tosa.avg_pool2d",
    }
    (input) {
        kernel: Vec<i64>,
        stride: Vec<i64>,
        pad: Vec<i64>,
        nan_mode: Option<NanMode>,
    } "T4 -> T4" -> Value {
        /// The greatest of each window.
        MaxPool2dOp = "tosa.max_pool2d",
    }
    (input, scale, offset, border) { mode: ResizeMode } "T4 s4 s2 s2 -> U4" -> Value {
        /// Resamples the two spatial axes.
        ResizeOp = "tosa.resize",
    }
    (real, imaginary) { inverse: bool, local_bound: bool } "F3 F3 -> F3 F3" -> Values {
        /// The Fourier transform of complex planes.
        Fft2dOp = "tosa.fft2d",
    }
    (real) { local_bound: bool } "F3 -> F3 F3" -> Values {
        /// The Fourier transform of real planes.
        Rfft2dOp = "tosa.rfft2d",
    }

    (first; rest) { axis: i64 } "Tn -> Tn" -> Value {
        /// Joins tensors along an axis.
        ConcatOp = "tosa.concat",
    }
    (input, padding, value) {} "Tn s? T. -> Tn" -> Value {
        /// Surrounds a tensor with a value.
        PadOp = "tosa.pad",
    }
    (input, sizes) {} "T? sn -> Tn" -> Value {
        /// The same elements in another shape. One size may be -1.
        ReshapeOp = "tosa.reshape",
    }
    (input, start, size) {} "Tn sn sn -> Tn" -> Value {
        /// A box of a tensor. A size of -1 reaches the end.
        SliceOp = "tosa.slice",
    }
    (input, multiples) {} "Tn sn -> Tn" -> Value {
        /// Repeats a tensor along each axis.
        TileOp = "tosa.tile",
    }
    (input) { perms: Vec<i64> } "Tn -> Tn" -> Value {
        /// Reorders axes.
        TransposeOp = "tosa.transpose",
    }
    (values, indices) {} "T3 I2 -> T3" -> Value {
        /// In each batch, picks rows.
        GatherOp = "tosa.gather",
    }
    (values, indices, input) {} "T3 I2 T3 -> T3" -> Value {
        /// In each batch, replaces rows.
        ScatterOp = "tosa.scatter",
    }
}

op! {
    /// An op that the specification leaves to others.
    CustomOp = "tosa.custom"(; inputs) {
        operator_name: String,
        domain_name: String,
        implementation_attrs: String,
    } -> Values;
}

op! {
    /// A tensor that is known at compile time.
    ConstOp = "tosa.const"() { values: Attr } -> Value;
    pure: true,
    syntax: Syntax::Generic;
    @verify(op, ctx) {
        let values = op.values(ctx).elements().ok_or("needs dense elements")?;
        let ty = op.result(ctx).ty(ctx);
        // The integers of a quantised tensor may be written with the other sign.
        let fits = |(shape, storage): (Vec<i64>, Storage)| {
            let (from, to) = (values.element(), storage.element());
            shape == values.shape() && (from.bytes(), from.is_float()) == (to.bytes(), to.is_float())
        };
        ensure!(Storage::of_tensor(ctx, ty).is_some_and(fits), "needs elements of {}", ty.text(ctx));
        Ok(())
    }
}

op! {
    /// A list of sizes.
    ConstShapeOp = "tosa.const_shape"() { values: Dense } -> Value;
    pure: true,
    syntax: COMMON;
    @verify(op, ctx) {
        let ShapeType(length) = op.result(ctx).expect(ctx, "a !tosa.shape")?;
        let values = op.values(ctx);
        // Upstream writes the empty list with one element too.
        let fits = values.shape() == [length as i64] || length == 0 && values.shape() == [1];
        ensure!(fits && values.element() == Element::Index, "needs a list of {length} indices");
        Ok(())
    }
}
