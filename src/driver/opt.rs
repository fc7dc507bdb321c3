//! `deeploy-opt`: reads a network, runs passes on it, and prints IR or C.

use std::path::PathBuf;
use std::process::ExitCode;

use clap::{CommandFactory, FromArgMatches, Parser, ValueEnum};
use deeploy_dialects::builtin::ModuleOp;
use deeploy_dialects::ir::prelude::*;
use deeploy_dialects::text::{Form, to_text};
use deeploy_passes::pipeline::Step;

use super::input::{Input, SPLIT_MARKER};
use super::options::{Shared, TargetOptions};
use super::passes::{self, Instruments, Lowering, Plan};
use super::{Failure, Status, conclude, expectations, output};
use crate::compile;
use crate::runtime::Port;

const EXAMPLES: &str = "\
Examples:
  Compile a model for a PULP cluster, or for any machine:
    deeploy-opt --lower-to-pulp --l1 64000 network.onnx -o network.c
    deeploy-opt --lower-to-c network.onnx -o network.c
  Import a graph of Deeploy's, and run two passes on it:
    deeploy-opt network.onnx --types-from inputs.npz | deeploy-opt --canonicalize --fuse

Exit status: 0 done, 1 input refused, 2 wrong usage.";

/// Compiles a neural network into C with static memory. With no pass, prints its IR.
#[derive(Parser)]
#[command(name = "deeploy-opt", version, after_help = EXAMPLES, arg_required_else_help = true)]
struct Arguments {
    /// A model, MLIR text, or - for text on the standard input
    #[arg(default_value = "-")]
    file: PathBuf,
    /// The file to write, which is replaced whole or not at all
    #[arg(short, long, value_name = "FILE", default_value = "-")]
    output: PathBuf,
    /// What to write [default: c after a whole pipeline, else mlir]
    #[arg(long)]
    emit: Option<Emit>,
    /// The same as --emit generic
    #[arg(long, conflicts_with = "emit", hide_short_help = true)]
    mlir_print_op_generic: bool,
    /// What provides fork, barrier and DMA to PULP code
    #[arg(long, default_value = "bare-metal")]
    port: Port,
    #[command(flatten)]
    shared: Shared,
    #[command(flatten)]
    instruments: Instruments,
    /// List every pass with its options
    #[arg(long)]
    list_passes: bool,
    /// Print the passes that would run on the input, as --pass-pipeline takes them
    #[arg(long, conflicts_with = "stop_after")]
    print_pipeline: bool,
    /// Treat the parts between lines of "// -----" as separate inputs
    #[arg(long)]
    split_input_file: bool,
    /// Succeed if the errors are exactly those that "expected-error" comments describe
    #[arg(long)]
    verify_diagnostics: bool,
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
enum Emit {
    /// MLIR text
    Mlir,
    /// MLIR text in the generic form, which any MLIR tool reads
    Generic,
    /// One self-contained C file
    C,
}

/// Runs the program on the process's arguments.
pub fn main() -> ExitCode {
    conclude(|| {
        let matches = Plan::add_flags(Arguments::command()).get_matches();
        let arguments = Arguments::from_arg_matches(&matches).unwrap_or_else(|error| error.exit());
        if arguments.list_passes {
            return Ok(output::print(passes::list())?);
        }
        let plan = Plan::from_flags(&matches).map_err(|error| Status::Usage.because(error))?;
        if let Some(name) = &arguments.instruments.stop_after {
            Step::new(name, "").map_err(|error| Status::Usage.because(error))?;
        }
        arguments.process_file(&plan)
    })
}

impl Arguments {
    fn process_file(&self, plan: &Plan) -> Result<(), Failure> {
        let input = Input::open(&self.file)?;
        let parts =
            if self.split_input_file { &input.split() } else { std::slice::from_ref(&input) };
        let texts = Error::gather(parts.iter().map(|part| self.process_part(plan, part)));
        let texts = texts.map_err(|error| input.refuse(error))?;
        Ok(output::write(&self.output, texts.join(&format!("{SPLIT_MARKER}\n")))?)
    }

    fn process_part(&self, plan: &Plan, part: &Input) -> Result<String> {
        let outcome = self.translate(plan, part);
        if !self.verify_diagnostics {
            return outcome;
        }
        let produced = outcome.as_ref().err().map_or(Vec::new(), |error| error.0.clone());
        expectations::check(part.text.as_deref().unwrap_or_default(), produced)?;
        Ok(outcome.unwrap_or_default())
    }

    fn translate(&self, plan: &Plan, input: &Input) -> Result<String> {
        let ctx = &mut Context::new();
        let module = input.load(ctx, &self.shared.import, Vec::new(), plan.converts_tosa())?;
        self.shared.apply_name(ctx, module)?;
        self.apply_target(ctx, module, plan.lowering)?;
        if self.print_pipeline {
            return plan.describe(ctx, module);
        }
        let emit = self.emit(plan);
        let form = if emit == Emit::Generic { Form::Generic } else { Form::Custom };
        self.instruments.run(plan, ctx, module, form)?;
        match emit {
            Emit::C => compile::to_c(ctx, module, self.port),
            Emit::Mlir | Emit::Generic => Ok(to_text(ctx, module, form)),
        }
    }

    fn apply_target(
        &self,
        ctx: &Context,
        module: ModuleOp,
        lowering: Option<Lowering>,
    ) -> Result<()> {
        let flags = &self.shared.target;
        let target = match lowering {
            None if *flags == TargetOptions::default() => return Ok(()),
            Some(Lowering::Portable) => flags.resolve_portable(ctx, module)?,
            _ => flags.resolve(ctx, module)?,
        };
        if lowering == Some(Lowering::Pulp) && !target.is_cluster() {
            let reason = format!("the target {} is not a PULP cluster", target.name);
            return Err(Error::new(reason).remedy("use --lower-to-c, or give another --target"));
        }
        compile::retarget(ctx, module, &target)
    }

    fn emit(&self, plan: &Plan) -> Emit {
        let reaches_c = plan.lowering.is_some() && self.instruments.stop_after.is_none();
        match self.emit {
            Some(emit) => emit,
            None if self.mlir_print_op_generic => Emit::Generic,
            None if reaches_c => Emit::C,
            None => Emit::Mlir,
        }
    }
}
