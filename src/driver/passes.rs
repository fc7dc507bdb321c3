//! Which passes `deeploy-opt` runs, and what it shows of them.

use std::time::{Duration, Instant};

use clap::{Arg, ArgAction, ArgMatches, Args, Command};
use deeploy_dialects::builtin::ModuleOp;
use deeploy_dialects::ir::prelude::*;
use deeploy_dialects::text::{Form, to_text};
use deeploy_passes::conversions::tosa_to_nn;
use deeploy_passes::pipeline::{self, Step, all_passes};
use itertools::Itertools;

use super::output;

const PIPELINE: &str = "pass-pipeline";
const TO_PULP: &str = "lower-to-pulp";
const TO_C: &str = "lower-to-c";

/// A whole pipeline. Both have the same passes, which follow the target.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Lowering {
    Pulp,
    Portable,
}

/// The passes on a command line.
pub struct Plan {
    /// Single passes, up to a whole pipeline if there is one.
    pub before: Vec<Step>,
    pub lowering: Option<Lowering>,
    /// Single passes that follow the whole pipeline.
    pub after: Vec<Step>,
}

impl Plan {
    /// Adds a flag for each whole pipeline and each registered pass.
    pub fn add_flags(command: Command) -> Command {
        let flag = |name: &'static str| Arg::new(name).long(name);
        let singles = all_passes().into_iter().map(|pass| {
            let optional_value = flag(pass.name).num_args(0..=1).require_equals(true);
            let repeated = optional_value.default_missing_value("").action(ArgAction::Append);
            repeated.value_name("OPTIONS").help(pass.summary).hide_short_help(true)
        });
        let to_pulp = flag(TO_PULP).help("Compile to one C file for a PULP cluster");
        let to_c = flag(TO_C).help("Compile to one file of portable C");
        let pipeline = flag(PIPELINE).help("Run passes in order, written as 'a,b{x=1}'");
        command
            .next_help_heading("Passes")
            .arg(to_pulp.action(ArgAction::SetTrue))
            .arg(
                to_c.action(ArgAction::SetTrue)
                    .conflicts_with_all([TO_PULP, "target", "cores", "l1"]),
            )
            .arg(pipeline.value_name("PASSES").action(ArgAction::Append))
            .args(singles)
    }

    /// Reads [those flags](Self::add_flags), in the order in which they were given.
    pub fn from_flags(matches: &ArgMatches) -> Result<Self> {
        let uses = |name| {
            let indices = matches.indices_of(name).into_iter().flatten();
            indices.zip(matches.get_many::<String>(name).into_iter().flatten())
        };
        let mut placed = Vec::new();
        for (index, text) in uses(PIPELINE) {
            placed.extend(pipeline::parse_pipeline(text)?.into_iter().map(|step| (index, step)));
        }
        for pass in all_passes() {
            for (index, options) in uses(pass.name) {
                placed.push((index, Step::new(pass.name, options)?));
            }
        }
        placed.sort_by_key(|&(index, _)| index);
        let whole = [(TO_PULP, Lowering::Pulp), (TO_C, Lowering::Portable)]
            .into_iter()
            .find(|(name, _)| matches.get_flag(name));
        let border = whole.and_then(|(name, _)| matches.index_of(name)).unwrap_or(usize::MAX);
        let before = placed.extract_if(.., |(index, _)| *index < border).map(|it| it.1).collect();
        let after = placed.into_iter().map(|it| it.1).collect();
        Ok(Self { before, lowering: whole.map(|(_, lowering)| lowering), after })
    }

    /// Whether `tosa-to-nn` is among the passes.
    pub fn converts_tosa(&self) -> bool {
        self.lowering.is_some() || self.before.iter().any(|step| step.pass.name == tosa_to_nn::NAME)
    }

    /// What follows [`Self::before`], which depends on how far those took the module.
    pub fn rest(&self, ctx: &Context, module: ModuleOp) -> Vec<Step> {
        let whole = self.lowering.map(|_| pipeline::remaining_steps(ctx, module));
        [whole.unwrap_or_default(), self.after.clone()].concat()
    }

    /// Every pass, as `--pass-pipeline` takes them.
    pub fn describe(&self, ctx: &mut Context, module: ModuleOp) -> Result<String> {
        if self.lowering.is_some() {
            self.before.iter().try_for_each(|step| step.run(ctx, module))?;
        }
        Ok(self.before.iter().chain(&self.rest(ctx, module)).map(describe_step).join(",") + "\n")
    }
}

fn describe_step(Step { pass, options }: &Step) -> String {
    let given =
        |&(key, _): &(&str, _)| Some(format!("{key}={}", options.get::<String>(key).ok()??));
    match pass.options.iter().filter_map(given).join(" ") {
        options if options.is_empty() => pass.name.into(),
        options => format!("{}{{{options}}}", pass.name),
    }
}

/// Each pass and its options, with a line on each.
pub fn list() -> String {
    let width = all_passes().iter().map(|pass| pass.name.len()).max().unwrap_or(0);
    let mut text = String::new();
    for pass in all_passes() {
        text += &format!("{:width$}  {}\n", pass.name, pass.summary);
        for (option, meaning) in pass.options {
            text += &format!("{:width$}    {option}: {meaning}\n", "");
        }
    }
    text
}

/// Ways to watch a pipeline.
#[derive(Args)]
#[command(next_help_heading = "Looking inside")]
pub struct Instruments {
    /// Stop after the first run of a pass, and print the IR
    #[arg(long, value_name = "PASS")]
    pub stop_after: Option<String>,
    /// Print the IR to the standard error after each pass
    #[arg(long, alias = "mlir-print-ir-after-all")]
    print_ir_after_all: bool,
    /// Print the time that each pass takes to the standard error
    #[arg(long, alias = "mlir-timing")]
    timing: bool,
}

impl Instruments {
    /// Runs a plan. Dumps of the IR are in the given form.
    pub fn run(&self, plan: &Plan, ctx: &mut Context, module: ModuleOp, form: Form) -> Result<()> {
        let mut times = Vec::new();
        let mut stops_in = |steps: &[Step], ctx: &mut Context| -> Result<bool> {
            for step in steps {
                let (name, start) = (step.pass.name, Instant::now());
                step.run(ctx, module)?;
                times.push((name, start.elapsed()));
                if self.print_ir_after_all {
                    let text = to_text(ctx, module, form);
                    output::log(&format!("// -----// IR Dump After {name} //----- //\n{text}\n"));
                }
                if self.stop_after.as_deref() == Some(name) {
                    return Ok(true);
                }
            }
            Ok(false)
        };
        let stopped = stops_in(&plan.before, ctx)? || stops_in(&plan.rest(ctx, module), ctx)?;
        if self.timing {
            output::log(&timing_report(&times));
        }
        match &self.stop_after {
            Some(name) if !stopped => Err(Error::new(format!("no pass called '{name}' ran"))
                .remedy("give --stop-after one of those that --print-pipeline shows")),
            _ => Ok(()),
        }
    }
}

fn timing_report(times: &[(&str, Duration)]) -> String {
    let total = ("total", times.iter().map(|(_, time)| time).sum());
    let row = |(name, time): &(&str, Duration)| format!("{:9.4} s  {name}\n", time.as_secs_f64());
    times.iter().chain([&total]).map(row).collect()
}
