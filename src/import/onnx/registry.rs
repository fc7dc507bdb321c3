//! The table of import rules.

use deeploy_dialects::ir::prelude::*;
use deeploy_passes::graph::Graph;

use super::item::{Item, Outputs};
use super::node::Node;

/// How a rule treats [integers that are declared as floats](Item::Whole).
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Numbers {
    /// It gets them as the floats that they are declared to be.
    Declared,
    /// It gets them as integers if its other floats are whole constants, which become integers too.
    Whole,
    /// It is one of Deeploy's integer operators: whole constants always become integers.
    Integer,
}

/// How one operator becomes canonical ops.
pub struct Rule {
    /// The operator, after its domain and a dot unless that is the default domain.
    pub name: &'static str,
    /// The attributes that it honours. Any other refuses the node.
    pub attributes: &'static [&'static str],
    /// The form in which it gets Deeploy's integers.
    pub numbers: Numbers,
    /// Its limits, for the reference page.
    pub notes: &'static str,
    /// Builds the outputs. It may give more of them than the node has.
    pub build: fn(&mut Graph<'_>, &Node<'_>) -> Result<Vec<Item>>,
}

/// Every rule. Register them with `rules!`.
#[linkme::distributed_slice]
pub static RULES: [Rule];

/// The domain's name in rules. Deeploy's operators turn up in several, and go by name alone.
fn canonical_domain(domain: &str) -> &str {
    if ["ai.onnx", "ai.onnx.contrib", "PACTOps"].contains(&domain) { "" } else { domain }
}

/// The name that the rule for an operator has.
pub fn qualified(domain: &str, op: &str) -> String {
    match canonical_domain(domain) {
        "" => op.into(),
        domain => format!("{domain}.{op}"),
    }
}

/// Calls a rule's function, whichever form of outputs it returns.
pub fn call<T: Outputs>(
    graph: &mut Graph<'_>,
    node: &Node<'_>,
    build: impl FnOnce(&mut Graph<'_>, &Node<'_>) -> Result<T>,
) -> Result<Vec<Item>> {
    build(graph, node).map(T::into_items)
}

/// Registers rules, each as `"Name" [attributes] Numbers => function;`.
///
/// [`Numbers`] may be left out for `Declared`. A doc comment states the rule's limits.
macro_rules! rules {
    ($($(#[doc = $note:literal])* $name:literal [$($attribute:ident),*] $($numbers:ident)?
       => $build:expr;)+) => {$(
        const _: () = {
            use $crate::import::onnx::registry::{Numbers, RULES, Rule, call};

            #[linkme::distributed_slice(RULES)]
            static RULE: Rule = Rule {
                name: $name,
                attributes: &[$(stringify!($attribute)),*],
                numbers: [$(Numbers::$numbers,)? Numbers::Declared][0],
                notes: concat!($($note),*),
                build: |graph, node| call(graph, node, $build),
            };
        };
    )+};
}

pub(super) use rules;
