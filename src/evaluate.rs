//! Runs a module's network on any back end, in one call.

use deeploy_dialects::builtin::ModuleOp;
use deeploy_dialects::ir::prelude::*;
use deeploy_passes::interpreter::Interpreter;
use deeploy_passes::network::{self, Footprint, Signature};
use deeploy_passes::target::Target;

use crate::compile;
use crate::run::{self, Backend, Chip, Program, RunError};
use crate::runtime::Port;

/// What a network runs on.
#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub enum Platform {
    /// The reference interpreter, on the IR as it is
    Interpreter,
    /// Portable C, on this machine
    Host,
    /// PULP C on this machine, with threads as cores
    PulpEmulated,
    /// PULP C on the GVSoC simulator, counting cycles
    Gvsoc,
}

impl Platform {
    /// Whether it runs code for a PULP cluster.
    pub fn is_cluster(self) -> bool {
        matches!(self, Self::PulpEmulated | Self::Gvsoc)
    }

    /// Checks that the programs that it starts for `target` are installed.
    pub fn check_tools(self, target: &Target) -> Result<(), EvaluationError> {
        Ok(self.backend(target)?.map_or(Ok(()), |backend| backend.check_tools())?)
    }

    /// What builds and runs the C for `target`. The interpreter needs none.
    fn backend(self, target: &Target) -> Result<Option<Backend>> {
        Ok(Some(match (self, &target.l1) {
            (Self::Interpreter, _) => return Ok(None),
            (Self::Host, _) => Backend::Host,
            (Self::PulpEmulated, Some(_)) => Backend::PulpEmulated,
            (Self::Gvsoc, Some(l1)) => Backend::Gvsoc(Chip {
                target: target.name.clone(),
                l1_bytes: l1.size as u64,
                l2_bytes: target.l2.size as u64,
            }),
            (_, None) => {
                let reason = format!("the target {} is not a PULP cluster", target.name);
                return Err(Error::new(reason).remedy("run it on the host"));
            }
        }))
    }
}

/// A network's outputs, and the figures that its platform gives.
#[derive(Clone, Debug, Default)]
pub struct Evaluation {
    /// The outputs of each step.
    pub outputs: Vec<Vec<Dense>>,
    /// On GVSoC, the cycles of the first step.
    pub cycles: Option<u64>,
    /// On the host, the time of the fastest step.
    pub nanoseconds: Option<u64>,
    /// For generated code, the size of the arena, less the state.
    pub activation_bytes: Option<u64>,
}

/// Why there is no [`Evaluation`].
#[derive(Debug, thiserror::Error)]
pub enum EvaluationError {
    /// The network cannot be compiled or interpreted.
    #[error(transparent)]
    Refused(#[from] Error),
    /// The generated code failed to build or run.
    #[error(transparent)]
    Failed(#[from] RunError),
}

/// Calls the network of a verified module once on the inputs of each step, carrying state over.
///
/// Except on the interpreter, the module is left lowered for `target`. On the host, a target
/// that is a cluster gives way to [`Target::portable`], so one target serves every platform.
pub fn evaluate(
    ctx: &mut Context,
    module: ModuleOp,
    target: &Target,
    platform: Platform,
    steps: &[Vec<Dense>],
    options: &run::Options,
) -> Result<Evaluation, EvaluationError> {
    let Some(backend) = platform.backend(target)? else {
        let mut interpreter = Interpreter::new(ctx, network::entry(ctx, module)?);
        let outputs = steps.iter().map(|inputs| interpreter.run(inputs)).collect::<Result<_>>()?;
        return Ok(Evaluation { outputs, ..Evaluation::default() });
    };
    backend.check_tools()?;
    let suits = platform.is_cluster() == target.is_cluster();
    compile::lower(ctx, module, &if suits { target.clone() } else { Target::portable() })?;
    let run::Outcome { outputs, cycles, nanoseconds } =
        run::execute(&backend, &program(ctx, module)?, steps, options)?;
    let activation_bytes = Footprint::of(ctx, module).map(|it| (it.arena - it.state) as u64);
    Ok(Evaluation { outputs, cycles, nanoseconds, activation_bytes })
}

fn program(ctx: &Context, module: ModuleOp) -> Result<Program> {
    let Signature { inputs, outputs } = Signature::of(ctx, module)?;
    let types = |ports: Vec<network::Port>| {
        ports.into_iter().map(|port| (port.ty.shape, port.ty.element)).collect()
    };
    Ok(Program {
        // The very file that ships: the emulated back end selects its port when it builds.
        source: compile::to_c(ctx, module, Port::BareMetal)?,
        prefix: network::prefix(ctx, module)?,
        inputs: types(inputs),
        outputs: types(outputs),
    })
}
