//! The options that both programs take.

use std::fs;

use clap::Args;
use deeploy_dialects::builtin::ModuleOp;
use deeploy_dialects::ir::prelude::*;
use deeploy_passes::network;
use deeploy_passes::target::Target;
use itertools::Itertools;

/// How to read a network, and what to compile it for.
#[derive(Args)]
pub struct Shared {
    /// The prefix of every public name in the C [default: network]
    #[arg(long, value_name = "PREFIX")]
    name: Option<String>,
    #[command(flatten)]
    pub target: TargetOptions,
}

impl Shared {
    /// Gives the module the name that was asked for, if any.
    pub fn apply_name(&self, ctx: &Context, module: ModuleOp) -> Result<()> {
        let Some(name) = &self.name else { return Ok(()) };
        module.set_attr(ctx, network::PREFIX, name.clone());
        network::prefix(ctx, module).map(drop)
    }
}

/// A target, and changes to it.
#[derive(Args, Default, PartialEq)]
#[command(next_help_heading = "Target")]
pub struct TargetOptions {
    #[arg(long, value_name = "NAME|FILE.toml", help = target_help())]
    target: Option<String>,
    /// The number of cores that share the work
    #[arg(long, value_name = "N")]
    cores: Option<u32>,
    /// The bytes of L1 that the network may use
    #[arg(long, value_name = "BYTES")]
    l1: Option<u32>,
    /// The bytes of L2 that the network may use
    #[arg(long, value_name = "BYTES")]
    l2: Option<u32>,
}

fn target_help() -> String {
    let (names, default) = (Target::built_in_names().join(", "), Target::default().name);
    format!("One of {names}, or a target file [default: the one in the IR, else {default}]")
}

impl TargetOptions {
    /// Whether a flag is given that means nothing to portable C.
    pub fn describes_cluster(&self) -> bool {
        self.target.is_some() || self.cores.is_some() || self.l1.is_some()
    }

    /// The target that the flags make of the module's own.
    pub fn resolve(&self, ctx: &Context, module: ModuleOp) -> Result<Target> {
        let mut target = match &self.target {
            Some(name) => Target::built_in(name).map_or_else(|| read_target(name), Ok)?,
            None => Target::of(ctx, module)?,
        };
        target.cores = self.cores.map_or(target.cores, i64::from);
        if let Some(budget) = self.l1 {
            let missing = || Error::new(format!("{} has no L1", target.name)).remedy("drop --l1");
            target.l1.as_mut().ok_or_else(missing)?.budget = budget.into();
        }
        self.with_l2(target)
    }

    /// The target of portable C: the module's own, unless that is a cluster.
    pub fn resolve_portable(&self, ctx: &Context, module: ModuleOp) -> Result<Target> {
        let recorded = Target::recorded(ctx, module)?.filter(|target| !target.is_cluster());
        self.with_l2(recorded.unwrap_or_else(Target::portable))
    }

    fn with_l2(&self, mut target: Target) -> Result<Target> {
        target.l2.budget = self.l2.map_or(target.l2.budget, i64::from);
        target.check().map(|()| target)
    }
}

fn read_target(path: &str) -> Result<Target> {
    let text = fs::read_to_string(path).map_err(|error| {
        let names = Target::built_in_names().join(", ");
        Error::new(format!("cannot read the target {path}: {error}"))
            .remedy(format!("name a TOML file, or one of {names}"))
    })?;
    Ok(Target::from_toml(&text).map_err(|error| format!("in the target {path}: {error}"))?)
}
