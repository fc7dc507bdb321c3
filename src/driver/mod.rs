//! The two programs, as library calls.
//!
//! Ops and passes register themselves when they are linked, so a `main` that calls [`opt::main`]
//! is a `deeploy-opt` that also has those of its own crate.

mod diagnostics;
mod expectations;
mod input;
pub mod opt;
mod options;
mod output;
mod passes;
pub mod run;
mod samples;

use std::process::ExitCode;
use std::{panic, thread};

use deeploy_dialects::ir::Error;

use input::Input;

/// Ample for IR at the nesting limit, whatever the shell's limit on the main stack.
const STACK_BYTES: usize = 64 << 20;

/// Why a program stops early. The value is the exit status.
#[derive(Clone, Copy, Debug)]
enum Status {
    Refused = 1,
    Usage = 2,
    Differs = 3,
    Failed = 4,
}

/// An exit status, and the messages that explain it.
struct Failure {
    status: Status,
    messages: String,
}

impl Status {
    /// A failure that is not about a place in the input.
    fn because(self, error: impl Into<Error>) -> Failure {
        Failure { status: self, messages: diagnostics::render(&error.into(), None) }
    }
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        Status::Refused.because(error)
    }
}

impl Input {
    /// A refusal whose messages quote this input.
    fn refuse(&self, error: Error) -> Failure {
        Failure { status: Status::Refused, messages: diagnostics::render(&error, Some(self)) }
    }
}

/// Runs a program to its end, and prints what stopped it.
fn conclude(program: fn() -> Result<(), Failure>) -> ExitCode {
    let worker = thread::Builder::new().stack_size(STACK_BYTES).spawn(program);
    let outcome = match worker {
        Ok(worker) => worker.join().unwrap_or_else(|payload| panic::resume_unwind(payload)),
        Err(error) => Err(Status::Refused.because(format!("cannot start a thread: {error}"))),
    };
    let Err(Failure { status, messages }) = outcome else { return ExitCode::SUCCESS };
    output::log(&messages);
    ExitCode::from(status as u8)
}
