//! The references in `docs/` are generated from the registries. `UPDATE_EXPECT=1` rewrites them.

// An op or a pass is registered only if its crate is linked.
use deeploy_opt as _;

use deeploy_dialects::ir::{AttrSpec, OpSpec, Results, Syntax, all_ops};
use deeploy_dialects::{builtin::ModuleOp, ir::prelude::Context};
use deeploy_passes::pipeline::{Pass, all_passes, remaining_steps};
use expect_test::expect_file;
use itertools::Itertools;

const NOTICE: &str = "<!-- Generated: UPDATE_EXPECT=1 cargo test --test reference -->";

fn describe_op(op: &OpSpec) -> String {
    let doc = op.doc.lines().map(|line| line.strip_prefix(' ').unwrap_or(line)).join("\n");
    let operands = op.operands.iter().map(|name| format!("`{name}`"));
    let operands = operands.chain(op.variadic.map(|name| format!("`{name}`..."))).join(", ");
    let attribute = |attribute: &AttrSpec| {
        let optional = if attribute.is_optional() { ", optional" } else { "" };
        let expected = (attribute.expected)().replace('<', "\\<");
        format!("`{}` ({expected}{optional})", attribute.name)
    };
    let syntax = match op.syntax {
        Syntax::Format(format) => format!("`{} {format}`", op.name),
        Syntax::Generic => "generic only".into(),
        Syntax::Custom(..) => String::new(),
    };
    let results = match op.results {
        Results::None => "",
        Results::One => "one",
        Results::Any => "any number",
    };
    let regions = match (op.regions, op.terminator) {
        (0, _) => String::new(),
        (count, None) => count.to_string(),
        (count, Some(terminator)) => format!("{count}, ending in `{terminator}`"),
    };
    let facts = [
        ("Syntax", syntax),
        ("Operands", operands),
        ("Attributes", op.attributes.iter().map(attribute).join("; ")),
        ("Results", results.into()),
        ("Regions", regions),
    ];
    let facts = facts.iter().filter(|(_, fact)| !fact.is_empty());
    let facts = facts.map(|(label, fact)| format!("- {label}: {fact}\n")).join("");
    format!("### `{}`\n\n{doc}\n\n{facts}", op.name)
}

#[test]
fn dialects() {
    let ops = all_ops();
    let dialects = ops.chunk_by(|left, right| left.dialect() == right.dialect());
    let index = dialects.clone().map(|ops| format!("[`{0}`](#{0})", ops[0].dialect())).join(", ");
    let section = |ops: &[&OpSpec]| {
        format!("## {}\n\n{}", ops[0].dialect(), ops.iter().map(|op| describe_op(op)).join("\n"))
    };
    let page = format!(
        "{NOTICE}\n\n# Dialects\n\n{index}\n\n\
         Syntax is given in the notation of MLIR's `assemblyFormat`, with optional parts in braces.\n\
         An op that upstream MLIR has keeps upstream's syntax. Any op may have the attribute `node`,\n\
         the name of the model's node that it came from.\n\n{}",
        dialects.map(section).join("\n")
    );
    expect_file!["../docs/dialects.md"].assert_eq(&page);
}

fn describe_pass(pass: &Pass) -> String {
    let options = pass.options.iter().map(|(name, meaning)| format!("`{name}`: {meaning}"));
    format!("| `--{}` | {} | {} |\n", pass.name, pass.summary, options.format("; "))
}

#[test]
fn passes() {
    let ctx = &mut Context::new();
    let module = ModuleOp::empty(ctx);
    let steps = (1..).zip(remaining_steps(ctx, module));
    let page = format!(
        "{NOTICE}\n\n# Passes\n\n\
         Each pass starts from text and ends in text, and the verifier runs after it. Give options as\n\
         `--PASS='a=1 b=2'`, or as `--pass-pipeline 'PASS{{a=1 b=2}}'`.\n\n\
         | Flag | What it does | Options |\n|---|---|---|\n{}\n\
         ## The whole pipeline\n\n\
         `--lower-to-pulp` and `--lower-to-c` run these passes, each for its own target. On IR that is\n\
         partly lowered, they run those that are left.\n\n{}",
        all_passes().into_iter().map(describe_pass).join(""),
        steps.map(|(number, step)| format!("{number}. `{}`\n", step.pass.name)).join("")
    );
    expect_file!["../docs/passes.md"].assert_eq(&page);
}

/// Checks the table that ends a page, after the heading "Supported ops".
fn check_supported_ops(page: &str, table: &str) {
    const HEADING: &str = "## Supported ops\n\n";
    let path = format!("{}/docs/{page}", env!("CARGO_MANIFEST_DIR"));
    let text = std::fs::read_to_string(&path).unwrap();
    let (prose, _) = text.split_once(HEADING).expect("the heading");
    expect_file![path].assert_eq(&format!("{prose}{HEADING}{NOTICE}\n\n{table}"));
}

#[test]
fn tflite_ops() {
    let row = |(op, results, note)| format!("| `{op}` | {results} | {note} |\n");
    let rows = deeploy_opt::import::tflite::supported_ops().into_iter().map(row).join("");
    check_supported_ops("tflite.md", &format!("| Op | Result | Notes |\n|---|---|---|\n{rows}"));
}

#[test]
fn tosa_ops() {
    let converted = deeploy_passes::conversions::tosa_to_nn::supported_ops();
    let row = |op: &OpSpec| {
        let support =
            if converted.contains(&op.name) { "yes" } else { "no: only read and printed" };
        format!("| `{}` | {support} | {} |\n", op.name, op.doc.trim())
    };
    let rows = all_ops().into_iter().filter(|op| op.dialect() == "tosa").map(row).join("");
    check_supported_ops("tosa.md", &format!("| Op | Converted | Meaning |\n|---|---|---|\n{rows}"));
}
