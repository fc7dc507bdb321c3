//! What every dialect is made of: values, attributes, types, op declarations and the verifier.

mod attribute;
mod builder;
mod declare;
mod dense;
mod element;
mod error;
mod handles;
mod layout;
mod storage;
mod types;
mod verify;

pub use attribute::{Attr, AttrValue, Attrs, Symbol};
pub use builder::{Builder, Draft};
pub use declare::{AttrSpec, Declared, OPS, OpSpec, Results, Syntax, Verdict, all_ops, find_op};
pub use dense::Dense;
pub use element::{Element, Scalar};
pub use error::{Diagnostic, Error, Result, named_location, node_name};
pub use handles::{Block, BlockExt, OpExt, OpPtr, TypeExt, ValueExt};
pub use layout::{Layout, dense_strides};
pub use storage::{ForeignTensorType, Storage};
pub use types::{
    DYNAMIC, ForeignType, FunctionType, MAX_ELEMENTS, MAX_RANK, ScalarType, TYPES, TensorType,
    TypeSpec, TypeSyntax, check_shape,
};
pub use verify::verify;

/// The names that nearly all code on the IR needs.
pub mod prelude {
    pub use pliron::context::Context;
    pub use pliron::op::Op;
    pub use pliron::r#type::TypeHandle;
    pub use pliron::value::Value;

    pub use super::{
        Attr, AttrValue, Block, BlockExt, Builder, Dense, Element, Error, OpExt, OpPtr, Result,
        Scalar, TensorType, TypeExt, TypeSyntax, ValueExt, Verdict,
    };
}
