//! Builds a generated network with the harness in `runtime/harness`, and runs it.
//!
//! A network is one C file. With the prefix `network`, it defines:
//!
//! ```c
//! #define NETWORK_ARENA_BYTES 1024
//! int8_t *network_input_0(void *arena);  /* one for each input, dense and row-major */
//! int8_t *network_output_0(void *arena); /* one for each output */
//! void network_reset(void *arena);       /* called once, before the first run */
//! int network_run(void *arena);          /* 0 is success; may destroy the inputs */
//! ```

mod backend;
mod harness;
mod workspace;

use std::io;
use std::path::PathBuf;
use std::time::Duration;

use deeploy_dialects::ir::{Dense, Element};

pub use backend::{Backend, Chip};
use workspace::Workspace;

/// A generated network and its interface.
#[derive(Clone, Debug)]
pub struct Program {
    /// The C file. It may include `pulp.h`, or be [self-contained](crate::runtime::self_contained).
    pub source: String,
    /// What the names of its functions start with.
    pub prefix: String,
    /// The shape and element type of each input.
    pub inputs: Vec<(Vec<i64>, Element)>,
    /// The shape and element type of each output.
    pub outputs: Vec<(Vec<i64>, Element)>,
}

/// How to build and run.
#[derive(Clone, Debug)]
pub struct Options {
    /// A folder in which to leave the files, the commands and their output.
    pub keep: Option<PathBuf>,
    /// More flags for the C compiler. They come last, so they override the others.
    pub c_flags: Vec<String>,
    /// How long the build, and then the run, may take.
    pub timeout: Duration,
}

impl Default for Options {
    fn default() -> Self {
        Self { keep: None, c_flags: Vec::new(), timeout: Duration::from_secs(600) }
    }
}

/// What a run gave.
#[derive(Clone, Debug)]
pub struct Outcome {
    /// The outputs of each step.
    pub outputs: Vec<Vec<Dense>>,
    /// On GVSoC, the cycles of the first step, from a cold instruction cache.
    pub cycles: Option<u64>,
    /// On [`Backend::Host`], the time of the fastest step.
    pub nanoseconds: Option<u64>,
}

/// Why a program gave no [`Outcome`].
#[derive(Debug, thiserror::Error)]
#[allow(missing_docs)]
pub enum RunError {
    #[error("'{tool}' is not on PATH; {remedy}")]
    MissingTool { tool: String, remedy: &'static str },
    #[error("the inputs of step {step} do not have the network's shapes and types")]
    WrongInputs { step: usize },
    #[error("{action} failed ({status})\n$ {command}\n{output}")]
    Failed { action: &'static str, status: String, command: String, output: String },
    #[error("{action} was stopped after {timeout:?}\n$ {command}\n{output}")]
    TimedOut { action: &'static str, timeout: Duration, command: String, output: String },
    #[error("the program ended without printing all its outputs\n{output}")]
    Incomplete { output: String },
    #[error("{}: {error}", path.display())]
    Io { path: PathBuf, error: io::Error },
}

/// Builds `program`, resets it, and runs it once on the inputs of each step.
pub fn execute(
    backend: &Backend,
    program: &Program,
    steps: &[Vec<Dense>],
    options: &Options,
) -> Result<Outcome, RunError> {
    backend.check_tools()?;
    let workspace = Workspace::new(options)?;
    harness::write(&workspace, program, steps)?;
    workspace.run("build", &backend.build_command(&options.c_flags))?;
    let printed = workspace.run("run", &backend.run_command())?;
    let (outputs, times) = harness::parse(&printed, program, steps.len())
        .ok_or_else(|| RunError::Incomplete { output: harness::messages(&printed) })?;
    Ok(Outcome {
        outputs,
        cycles: times.first().copied().filter(|_| matches!(backend, Backend::Gvsoc(_))),
        nanoseconds: times.into_iter().min().filter(|_| *backend == Backend::Host),
    })
}
