//! `deeploy-run`: compiles, builds and runs a network, and checks its outputs.

use std::path::PathBuf;
use std::process::ExitCode;

use clap::Parser;
use deeploy_dialects::builtin::ModuleOp;
use deeploy_dialects::ir::prelude::*;
use deeploy_passes::conversions::tosa_to_nn;
use deeploy_passes::network::{Port, Signature};
use deeploy_passes::pipeline::Step;
use deeploy_passes::target::Target;
use itertools::{Itertools, izip};

use super::diagnostics::note;
use super::input::Input;
use super::options::Shared;
use super::{Failure, Status, conclude, output, samples};
use crate::arrays::Array;
use crate::evaluate::{Evaluation, EvaluationError, Platform, evaluate};
use crate::run;

/// How many values of each output are printed.
const PREVIEW: usize = 10;

const EXAMPLES: &str = "\
Examples:
  Check a model on this machine:
    deeploy-run network.onnx --inputs inputs.npz --expect outputs.npz
  Count its cycles on a simulated PULP cluster:
    deeploy-run network.onnx --inputs inputs.npz --on gvsoc --cores 4
  Run one of Deeploy's test cases:
    deeploy-run Tests/Models/CNN_Linear2

The host's C compiler is $CC, or else cc, and it also gets $CFLAGS.

Exit status: 0 done, 1 input refused, 2 wrong usage, 3 outputs differ from --expect,
4 the generated code failed to build or run.";

/// Compiles, builds and runs a neural network, and checks its outputs.
#[derive(Parser)]
#[command(name = "deeploy-run", version, after_help = EXAMPLES, arg_required_else_help = true)]
struct Arguments {
    /// A model, MLIR text, or a folder with network.onnx, inputs.npz and outputs.npz
    model: PathBuf,
    /// One array for each input, in order
    #[arg(long, value_name = "FILE.npz")]
    inputs: Option<PathBuf>,
    /// Where to run
    #[arg(long, value_name = "BACK END", default_value = "host")]
    on: Platform,
    /// Take the arrays' leading axis as a sequence of calls, with state carried over
    #[arg(long)]
    steps: bool,
    /// Compare the outputs with these arrays: integers exactly, floats within 1e-4
    #[arg(long, value_name = "FILE.npz")]
    expect: Option<PathBuf>,
    /// Save the outputs
    #[arg(long, value_name = "FILE.npz")]
    save: Option<PathBuf>,
    /// Save the figures: cycles (gvsoc), nanoseconds (host) and activation_bytes
    #[arg(long, value_name = "FILE")]
    json: Option<PathBuf>,
    /// Leave the C, the commands and their logs in a folder
    #[arg(long, value_name = "DIR")]
    keep: Option<PathBuf>,
    #[command(flatten)]
    shared: Shared,
}

/// Runs the program on the process's arguments.
pub fn main() -> ExitCode {
    conclude(|| Arguments::parse().with_case_folder().run())
}

impl Arguments {
    /// Fills in what a folder in Deeploy's layout implies.
    fn with_case_folder(mut self) -> Self {
        if self.model.is_dir() {
            let file = |name| Some(self.model.join(name)).filter(|path| path.exists());
            if self.inputs.is_none() {
                self.inputs = file("inputs.npz");
                self.expect = self.expect.or(file("outputs.npz"));
            }
            self.shared.import.types_from = self.shared.import.types_from.or(file("inputs.npz"));
            self.model.push("network.onnx");
        }
        self
    }

    fn run(&self) -> Result<(), Failure> {
        let input = Input::open(&self.model)?;
        let arrays = self.inputs.as_deref().map(samples::read).transpose()?.unwrap_or_default();
        let expected = self.expect.as_deref().map(samples::read).transpose()?;

        let ctx = &mut Context::new();
        let (module, signature) = self.load(ctx, &input, &arrays).map_err(|it| input.refuse(it))?;
        let target = self.target(ctx, module).map_err(|error| input.refuse(error))?;
        let calls = samples::calls(&arrays, &signature.inputs, self.steps)?;
        let options = run::Options { keep: self.keep.clone(), ..run::Options::default() };
        let evaluation =
            evaluate(ctx, module, &target, self.on, &calls, &options).map_err(|it| match it {
                EvaluationError::Refused(error) => input.refuse(error),
                EvaluationError::Failed(error) => Status::Failed.because(error.to_string()),
            })?;
        self.report(&evaluation, &signature.outputs, expected.as_deref())
    }

    fn load(
        &self,
        ctx: &mut Context,
        input: &Input,
        arrays: &[Array],
    ) -> Result<(ModuleOp, Signature)> {
        let shape = |array: &Array| array.shape().iter().skip(self.steps.into()).copied().collect();
        let module =
            input.load(ctx, &self.shared.import, arrays.iter().map(shape).collect(), true)?;
        Step::new(tosa_to_nn::NAME, "")?.run(ctx, module)?;
        self.shared.apply_name(ctx, module)?;
        Ok((module, Signature::of(ctx, module)?))
    }

    fn target(&self, ctx: &Context, module: ModuleOp) -> Result<Target> {
        let flags = &self.shared.target;
        if self.on.is_cluster() {
            return flags.resolve(ctx, module);
        }
        if flags.describes_cluster() {
            note("--target, --cores and --l1 apply only on pulp-emulated and gvsoc");
        }
        flags.resolve_portable(ctx, module)
    }

    fn report(
        &self,
        evaluation: &Evaluation,
        ports: &[Port],
        expected: Option<&[Array]>,
    ) -> Result<(), Failure> {
        let calls = &evaluation.outputs;
        let outputs = if self.steps { &samples::stack(calls, ports) } else { &calls[0] };
        if let Some(path) = &self.save {
            output::write(path, samples::encode(outputs, ports)?)?;
        }
        if let Some(path) = &self.json {
            let object: serde_json::Value = figures(evaluation).collect();
            output::write(path, format!("{object:#}\n"))?;
        }
        output::print(figures(evaluation).map(|(name, n)| format!("{name}: {n}\n")).join(""))?;
        if let Some(expected) = expected {
            samples::compare(outputs, expected, ports).map_err(|it| Status::Differs.because(it))?;
            let count: i64 = outputs.iter().map(Dense::count).sum();
            output::print(format!("outputs match: {count} of {count} values\n"))?;
        } else if self.save.is_none() {
            output::print(izip!(0.., outputs, ports).map(preview).join(""))?;
        }
        Ok(())
    }
}

fn figures(evaluation: &Evaluation) -> impl Iterator<Item = (&'static str, u64)> {
    let Evaluation { cycles, nanoseconds, activation_bytes, .. } = *evaluation;
    [("cycles", cycles), ("nanoseconds", nanoseconds), ("activation_bytes", activation_bytes)]
        .into_iter()
        .filter_map(|(name, figure)| Some((name, figure?)))
}

fn preview((index, output, port): (usize, &Dense, &Port)) -> String {
    let more = if output.count() > PREVIEW as i64 { ", ..." } else { "" };
    let values = output.values().take(PREVIEW).join(", ");
    format!("{}: [{values}{more}]\n", samples::label("output", index, port))
}
