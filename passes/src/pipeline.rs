//! Passes by name, and lists of them.

use std::collections::BTreeMap;
use std::str::FromStr;

use deeploy_dialects::builtin::ModuleOp;
use deeploy_dialects::ir::prelude::*;
use deeploy_dialects::ir::verify;
use itertools::Itertools;

/// The module's attribute that names the last of [`LOWERING`] to have run on it.
const STAGE: &str = "kernel.stage";

/// The passes on canonical ops. Running them again changes nothing.
const OPTIMIZATION: &[&str] = &["tosa-to-nn", "canonicalize", "narrow-types", "fuse"];

/// The passes from canonical ops to `emitc`. Each runs once, and follows the module's target.
const LOWERING: &[&str] = &[
    "bind-kernels",
    "convert-domains",
    "cancel-relayouts",
    "bind-copies",
    "tile",
    "prefetch",
    "plan-memory",
    "fork-cores",
    "generate-kernels",
    "allocate-registers",
    "schedule-instructions",
    "convert-to-emitc",
    "form-expressions",
];

/// A pass's entry in the registry.
pub struct Pass {
    /// The name on the command line.
    pub name: &'static str,
    /// What it does, in one line.
    pub summary: &'static str,
    /// The name of each option, and what it does.
    pub options: &'static [(&'static str, &'static str)],
    /// The pass itself. It gets a verified module, and must leave one.
    pub run: fn(&mut Context, ModuleOp, &Options) -> Result<()>,
}

/// Every pass. Register one with `#[linkme::distributed_slice(PASSES)]`.
#[linkme::distributed_slice]
pub static PASSES: [Pass];

/// Every pass, sorted by name.
pub fn all_passes() -> Vec<&'static Pass> {
    PASSES.iter().sorted_by_key(|pass| pass.name).collect()
}

/// The options that a pass was given.
#[derive(Clone, Debug, Default)]
pub struct Options(BTreeMap<String, String>);

impl Options {
    /// The value of an option, if it was given.
    pub fn get<T: FromStr>(&self, name: &str) -> Result<Option<T>> {
        let parse = |text: &String| {
            text.parse().map_err(|_| format!("'{text}' is no value for option '{name}'"))
        };
        Ok(self.0.get(name).map(parse).transpose()?)
    }
}

/// A pass with its options.
#[derive(Clone)]
pub struct Step {
    /// The pass.
    pub pass: &'static Pass,
    /// Its options.
    pub options: Options,
}

impl Step {
    /// The pass called `name`, with `options` as MLIR writes them: `a=1 b=2`.
    pub fn new(name: &str, options: &str) -> Result<Self> {
        let pass = PASSES.iter().find(|pass| pass.name == name).ok_or_else(|| {
            let known = all_passes().iter().map(|pass| pass.name).join(", ");
            Error::new(format!("unknown pass '{name}'")).remedy(format!("use one of {known}"))
        })?;
        let options = options.split_whitespace().map(|option| {
            let (key, value) = option.split_once('=').unwrap_or((option, "true"));
            if pass.options.iter().any(|(known, _)| *known == key) {
                return Ok((key.into(), value.into()));
            }
            let known = pass.options.iter().map(|(known, _)| known).join(", ");
            let remedy = if known.is_empty() {
                "it takes none".into()
            } else {
                format!("use one of {known}")
            };
            Err(Error::new(format!("pass '{name}' has no option '{key}'")).remedy(remedy))
        });
        Ok(Self { pass, options: Options(options.try_collect()?) })
    }

    /// Runs the pass, and verifies what it leaves.
    pub fn run(&self, ctx: &mut Context, module: ModuleOp) -> Result<()> {
        let name = self.pass.name;
        (self.pass.run)(ctx, module, &self.options)?;
        // A later pass that finds nothing to do has not begun the lowering.
        if name == LOWERING[0] || LOWERING.contains(&name) && is_lowering(ctx, module) {
            module.set_attr(ctx, STAGE, name.to_string());
        }
        verify(ctx, module.op())
            .map_err(|error| error.remedy(format!("pass '{name}' left this invalid IR")))
    }
}

/// Reads `a,b{x=1 y=2}`. MLIR's anchors, as in `builtin.module(func.func(a))`, are accepted:
/// every pass runs on the module.
pub fn parse_pipeline(text: &str) -> Result<Vec<Step>> {
    let malformed = |reason| {
        Error::new(format!("the pipeline '{text}' {reason}")).remedy("write it as 'a,b{x=1}'")
    };
    let (mut steps, mut rest, mut depth) = (Vec::new(), text, 0usize);
    loop {
        let (name, after) = rest.split_at(rest.find([',', '{', '(', ')']).unwrap_or(rest.len()));
        let (name, mut options) = (name.trim(), "");
        rest = after;
        if let Some(inner) = rest.strip_prefix('(') {
            if !["builtin.module", "func.func", "any"].contains(&name) {
                return Err(malformed("nests passes under an unknown op"));
            }
            (rest, depth) = (inner, depth + 1);
            continue;
        }
        if let Some(inner) = rest.strip_prefix('{') {
            (options, rest) =
                inner.split_once('}').ok_or_else(|| malformed("never closes a '{'"))?;
        }
        if !name.is_empty() || !options.is_empty() {
            steps.push(Step::new(name, options)?);
        }
        while let Some(outer) = rest.trim_start().strip_prefix(')') {
            (rest, depth) =
                (outer, depth.checked_sub(1).ok_or_else(|| malformed("has a stray ')'"))?);
        }
        match rest.trim_start().strip_prefix(',') {
            Some(next) => rest = next,
            None if !rest.trim().is_empty() => return Err(malformed("lacks a comma")),
            None if depth > 0 => return Err(malformed("never closes a '('")),
            None => return Ok(steps),
        }
    }
}

/// Whether lowering has begun, so that the module is tied to its target.
pub fn is_lowering(ctx: &Context, module: ModuleOp) -> bool {
    module.attr::<String>(ctx, STAGE).is_some()
}

/// The passes that take `module` from where it stands to `emitc`.
pub fn remaining_steps(ctx: &Context, module: ModuleOp) -> Vec<Step> {
    let all = [OPTIMIZATION, LOWERING].concat();
    let stage = module.attr::<String>(ctx, STAGE);
    let done =
        all.iter().position(|&name| Some(name) == stage.as_deref()).map_or(0, |last| last + 1);
    all[done..].iter().map(|name| Step::new(name, "").expect("registered")).collect()
}
