//! MLIR's syntax, custom and generic, and no other.
//!
//! Each op's `Parsable` and `Printable` cover what follows its name. This module owns the rest:
//! comments, value names and their scopes, regions, aliases and locations.
//!
//! Of a location, only the name of the model's node is printed, as the attribute `node`, so that
//! it survives tools that drop locations. `loc("name")` is read to the same effect.

mod attributes;
mod format;
mod lexer;
mod reader;
mod resources;
mod writer;

pub(crate) use attributes::write_attr;
pub use format::Format;
pub use lexer::{Quoted, ShapePrefix, SymbolName, unquote};
pub use reader::{Argument, MAX_NESTING, Reader, parse_custom, read_module};
pub use writer::{Form, Writer, print_op, to_text};

/// The attribute that carries the name in an op's location.
const NODE: &str = "node";
/// See [`OpSpec::segments`](crate::ir::OpSpec::segments).
const SEGMENTS: &str = "operandSegmentSizes";
