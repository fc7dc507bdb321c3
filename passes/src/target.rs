//! A target is data: cores, memories, DMA limits and an instruction set.

use deeploy_dialects::builtin::ModuleOp;
use deeploy_dialects::ir::prelude::*;
use deeploy_dialects::{ensure, keywords, record};
use serde::Deserialize;

/// The module's attribute that holds its target.
pub const TARGET: &str = "kernel.target";

/// The built-in target files. The first is the default.
const BUILT_IN: [(&str, &str); 2] = [
    ("siracusa", include_str!("../targets/siracusa.toml")),
    ("pulp-open", include_str!("../targets/pulp-open.toml")),
];

/// The ports start this many cores at most.
const MAX_CORES: i64 = 8;
/// Offsets into a memory are 32-bit signed integers.
const MAX_MEMORY: i64 = i32::MAX as i64;

keywords! {
    /// What the cores can run.
    #[derive(Deserialize)]
    #[serde(rename_all = "lowercase")]
    pub enum InstructionSet {
        /// Whatever a C compiler makes.
        C = "c",
        /// RV32IM with PULP's SIMD, hardware loops and post-increment.
        Xpulpv2 = "xpulpv2",
    }
}

record! {
    /// One level of memory.
    #[derive(Deserialize)]
    #[serde(deny_unknown_fields)]
    pub struct Memory {
        /// Its size on the chip, in bytes.
        pub size: i64,
        /// The bytes that a network may use.
        pub budget: i64,
    }
}

record! {
    /// The engine that copies between L2 and L1.
    #[derive(Deserialize)]
    #[serde(deny_unknown_fields)]
    pub struct Dma {
        /// The most bytes in one command.
        pub max_bytes: i64,
        /// Its speed on long rows.
        pub bytes_per_cycle: i64,
    }
}

record! {
    /// The machine that a network is compiled for.
    #[derive(Deserialize)]
    #[serde(deny_unknown_fields)]
    pub struct Target {
        /// The name, which is also GVSoC's for it.
        pub name: String,
        /// The cores that share the work.
        pub cores: i64,
        /// What they can run.
        pub instruction_set: InstructionSet,
        /// The cluster's scratchpad. Without one, kernels work in L2.
        pub l1: Option<Memory>,
        /// Main memory: the home of inputs, outputs and constants.
        pub l2: Memory,
        /// Present exactly when L1 is.
        pub dma: Option<Dma>,
    }
}

impl Target {
    /// The names of the built-in targets.
    pub fn built_in_names() -> impl Iterator<Item = &'static str> {
        BUILT_IN.iter().map(|(name, _)| *name)
    }

    /// The built-in target called `name`.
    pub fn built_in(name: &str) -> Option<Self> {
        let (_, file) = BUILT_IN.iter().find(|(known, _)| *known == name)?;
        Some(Self::from_toml(file).expect("built-in targets are valid"))
    }

    /// Any machine with a C compiler: one core and one memory, with constants elsewhere.
    pub fn portable() -> Self {
        Self {
            name: "portable".into(),
            cores: 1,
            instruction_set: InstructionSet::C,
            l1: None,
            l2: Memory { size: MAX_MEMORY, budget: MAX_MEMORY },
            dma: None,
        }
    }

    /// Reads a target file.
    pub fn from_toml(text: &str) -> Result<Self> {
        let target: Self = toml::from_str(text).map_err(|error| error.to_string())?;
        target.check().map(|()| target)
    }

    /// Refuses a target that no port can run.
    pub fn check(&self) -> Result<()> {
        let cores = self.cores;
        ensure!(
            (1..=MAX_CORES).contains(&cores),
            "a target has 1 to {MAX_CORES} cores, not {cores}"
        );
        for (level, memory) in [("L1", self.l1.as_ref()), ("L2", Some(&self.l2))] {
            let Some(&Memory { size, budget }) = memory else { continue };
            ensure!(
                size <= MAX_MEMORY,
                "an {level} of {size} bytes is past the limit of {MAX_MEMORY}"
            );
            ensure!(
                (0..=size).contains(&budget),
                "{} has {size} bytes of {level}, so its budget cannot be {budget}",
                self.name
            );
        }
        ensure!(
            self.l1.is_some() == self.dma.is_some(),
            "a target has both [l1] and [dma], or neither"
        );
        ensure!(
            self.is_cluster() || (cores == 1 && self.instruction_set == InstructionSet::C),
            "a target without L1 has one core and the instruction set \"c\""
        );
        ensure!(
            self.dma.as_ref().is_none_or(|dma| dma.max_bytes >= 8 && dma.bytes_per_cycle >= 1),
            "a DMA moves at least 8 bytes in a command and 1 in a cycle"
        );
        Ok(())
    }

    /// Whether this is a PULP cluster, whose cores work in L1.
    pub fn is_cluster(&self) -> bool {
        self.l1.is_some()
    }

    /// The target that a module names, if it names one.
    pub fn recorded(ctx: &Context, module: ModuleOp) -> Result<Option<Self>> {
        let malformed =
            || module.error(ctx, format!("needs '{TARGET}' to be {}", Self::expected()));
        let target: Option<Self> = module.attr(ctx, TARGET).ok_or_else(malformed)?;
        target.iter().try_for_each(Self::check).map(|()| target)
    }

    /// The target that a module names, or else the default.
    pub fn of(ctx: &Context, module: ModuleOp) -> Result<Self> {
        Ok(Self::recorded(ctx, module)?.unwrap_or_default())
    }

    /// Makes this the module's target.
    pub fn record(&self, ctx: &Context, module: ModuleOp) {
        module.set_attr(ctx, TARGET, self.clone());
    }
}

impl Default for Target {
    fn default() -> Self {
        Self::built_in(BUILT_IN[0].0).expect("listed")
    }
}
