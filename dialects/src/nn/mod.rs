//! The `nn` dialect: canonical computation on tensors, in few ops.
//!
//! An op's meaning is written once, as a [`Computation`]: the shape of its result, and the
//! formula for one element. Shape inference, value ranges, the interpreter, folding, fusion,
//! tiling and the generic kernels all work from the [`LoopNest`] that this yields.
//!
//! Integers are computed exactly, in 64 bits, and then wrap to the result's element type. So
//! operands of different integer types mix freely, and a type may be narrowed wherever the range
//! of the values allows. An integer that meets a float becomes a float.

mod affine;
mod computation;
mod function;
mod nest;
mod ops;
mod range;
mod scatter;
mod windows;

pub use affine::{Affine, Term};
pub use computation::{Computation, as_computation, broadcast_shape, infer, operand_types};
pub use function::Function;
pub use nest::{Id, LoopNest, NestBuilder, Node, Reduction};
pub use ops::*;
pub use range::Range;
pub use scatter::ScatterOp;
pub use windows::{ConvOp, PoolOp, Window};
