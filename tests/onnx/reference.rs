//! `docs/onnx.md` is generated from the rules. `UPDATE_EXPECT=1` rewrites it.

use deeploy_opt::import::onnx::{MAX_DEPTH, MAX_NODES, Numbers, OPSETS, RULES, Rule};
use expect_test::expect_file;
use itertools::Itertools;

use crate::{Named, named};

pub const CHECKS: Named<()> = named![each_operator_has_one_rule, reference_page];

fn each_operator_has_one_rule() {
    assert_eq!(RULES.iter().map(|rule| rule.name).duplicates().join(", "), "");
}

fn row(rule: &Rule) -> String {
    let attributes = rule.attributes.iter().map(|name| format!("`{name}`")).join(", ");
    let integers = if rule.numbers == Numbers::Declared { "" } else { "yes" };
    format!("| `{}` | {attributes} | {integers} | {} |\n", rule.name, rule.notes.trim())
}

fn reference_page() {
    let rules =
        RULES.iter().sorted_by_key(|rule| (rule.name.contains('.'), rule.name.to_lowercase()));
    let page = format!(
        include_str!("reference.md.in"),
        oldest = OPSETS.start(),
        newest = OPSETS.end(),
        depth = MAX_DEPTH,
        nodes = MAX_NODES,
        count = RULES.len(),
        rows = rules.map(row).join("").trim_end(),
    );
    expect_file!["../../docs/onnx.md"].assert_eq(&page);
}
