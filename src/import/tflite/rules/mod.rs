//! The registry of rules: for each builtin op, the canonical ops that it stands for.

use deeploy_dialects::ir::prelude::*;
use deeploy_passes::graph::Graph;
use itertools::Itertools;

use super::node::Node;
use super::tensor::type_name;

/// Registers rules: `"OP" [result types] "note" => function;`. No types means any.
macro_rules! rules {
    ($($op:literal [$($element:ident),*] $($note:literal)? => $import:expr;)+) => {$(
        const _: () = {
            use super::{TFLITE_RULES, Results, Rule};

            #[linkme::distributed_slice(TFLITE_RULES)]
            static RULE: Rule = Rule {
                op: $op,
                results: &[$(Element::$element),*],
                note: concat!("" $(, $note)?),
                import: |graph, node| {
                    let import: fn(&mut Graph<'_>, &Node<'_>) -> Result<_> = $import;
                    import(graph, node).map(Results::into_values)
                },
            };
        };
    )+};
}

mod activation;
mod arithmetic;
mod control;
mod fused;
mod indexing;
mod layers;
mod normalization;
mod recurrent;
mod reduction;
mod resize;
mod shape;
mod slicing;
pub mod state;

/// How one builtin op is imported.
pub struct Rule {
    /// The op's name in the format.
    pub op: &'static str,
    /// The element types that its result may have; any if there are none.
    pub results: &'static [Element],
    /// Its limits, for the reference page.
    pub note: &'static str,
    import: fn(&mut Graph<'_>, &Node<'_>) -> Result<Vec<Value>>,
}

#[linkme::distributed_slice]
pub static TFLITE_RULES: [Rule];

/// The rule for the op called `op`.
pub fn find(op: &str) -> Result<&'static Rule> {
    TFLITE_RULES.iter().find(|rule| rule.op == op).ok_or_else(|| {
        Error::new("this op is not supported")
            .remedy("build the model from the ops in docs/tflite.md, or cut it before this node")
    })
}

impl Rule {
    /// The result types, in words.
    pub fn result_names(&self) -> String {
        match self.results {
            [] => "any".into(),
            results => results.iter().copied().map(type_name).join(", "),
        }
    }

    /// Builds the node's outputs.
    pub fn apply(&self, graph: &mut Graph<'_>, node: &Node<'_>) -> Result<Vec<Value>> {
        if !self.results.is_empty() && !self.results.contains(&node.output()?.element) {
            let reason = format!("is not supported on {}", type_name(node.output()?.element));
            let remedy = format!("convert the model so that it gives {}", self.result_names());
            return Err(Error::new(reason).remedy(remedy));
        }
        (self.import)(graph, node)
    }
}

/// What a rule's function may return.
trait Results {
    fn into_values(self) -> Vec<Value>;
}

impl Results for () {
    fn into_values(self) -> Vec<Value> {
        Vec::new()
    }
}

impl Results for Value {
    fn into_values(self) -> Vec<Value> {
        vec![self]
    }
}

impl Results for Vec<Value> {
    fn into_values(self) -> Vec<Value> {
        self
    }
}

/// The names that every file of rules needs.
mod prelude {
    pub use deeploy_dialects::ensure;
    pub use deeploy_dialects::ir::prelude::*;
    pub use deeploy_dialects::nn::Function;
    pub use deeploy_passes::graph::{Codomain, Graph, Term};

    pub use super::fused::Output;
    pub(super) use crate::import::tflite::fixed_point::{self, Multiplier};
    pub(super) use crate::import::tflite::node::{Node, axis, dims};
    pub(super) use crate::import::tflite::schema;
    pub(super) use crate::import::tflite::tensor::Encoding;
}
