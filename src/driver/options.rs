//! The options that both programs take.

use std::fs;
use std::path::PathBuf;

use clap::Args;
use deeploy_dialects::builtin::ModuleOp;
use deeploy_dialects::ir::prelude::*;
use deeploy_passes::network;
use deeploy_passes::target::Target;
use itertools::Itertools;

use super::samples;
use crate::{arrays, import};

/// How to read a network, and what to compile it for.
#[derive(Args)]
pub struct Shared {
    /// The prefix of every public name in the C [default: network]
    #[arg(long, value_name = "PREFIX")]
    name: Option<String>,
    #[command(flatten)]
    pub import: ImportOptions,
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

/// What a model's file leaves open.
#[derive(Args, Default, PartialEq)]
#[command(next_help_heading = "Models")]
pub struct ImportOptions {
    /// Fix a symbolic dimension or a scalar input; an unnamed dimension is INPUT:AXIS
    #[arg(long, value_name = "NAME=VALUE", value_parser = assignment)]
    set: Vec<(String, String)>,
    /// Give the type, such as u8 or i16, of an input that Deeploy declares as float
    #[arg(long, value_name = "NAME=TYPE", value_parser = typed_name)]
    input_type: Vec<(String, Element)>,
    /// Take those types from the values of sample inputs
    #[arg(long, value_name = "FILE.npz")]
    pub types_from: Option<PathBuf>,
}

impl ImportOptions {
    /// The importer's options, with the samples read.
    pub fn resolve(&self, array_shapes: Vec<Vec<i64>>) -> Result<import::Options> {
        let samples =
            self.types_from.as_deref().map(samples::read).transpose()?.unwrap_or_default();
        Ok(import::Options {
            set: self.set.clone(),
            input_types: self.input_type.clone(),
            types_from: samples.iter().map(arrays::infer_element).collect(),
            array_shapes,
        })
    }
}

/// A name in a model may hold `=`, and a value may not.
fn assignment(text: &str) -> Verdict<(String, String)> {
    let (name, value) = text.rsplit_once('=').ok_or("it has no '='")?;
    Ok((name.into(), value.into()))
}

/// Takes the spellings of MLIR, Rust, NumPy and C: `ui8`, `u8`, `uint8` and `uint8_t`.
fn typed_name(text: &str) -> Verdict<(String, Element)> {
    let (name, spelling) = assignment(text)?;
    let short = spelling.trim_end_matches("_t").replace("int", "i").replace("float", "f");
    let mlir = match short.as_str() {
        "f" => "f32".into(),
        "bool" => "i1".into(),
        _ if short.starts_with('u') && !short.starts_with("ui") => short.replacen('u', "ui", 1),
        _ => short,
    };
    let unknown = |_| "the types are u8, i8, u16, i16, u32, i32, i64, f32 and bool";
    Ok((name, mlir.parse().map_err(unknown)?))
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn types_have_many_spellings() {
        let cases = [
            ("u8 ui8 uint8 uint8_t", Element::U8),
            ("i16 int16 int16_t", Element::I16),
            ("f32 float float32 float32_t", Element::F32),
            ("bool i1", Element::Bool),
        ];
        for (spellings, element) in cases {
            for spelling in spellings.split(' ') {
                assert_eq!(typed_name(&format!("a=b={spelling}")), Ok(("a=b".into(), element)));
            }
        }
        assert!(typed_name("x=float64").is_err());
        assert!(typed_name("u8").is_err());
    }
}
