//! The tools and the commands of each back end.

use std::env;

use super::RunError;

const CROSS_COMPILER: &str = "riscv64-unknown-elf-gcc";
const SIMULATOR: &str = "gvsoc";

/// Contraction is off so that floats round as they do in the interpreter.
const COMMON_FLAGS: &str = "-std=c99 -Wall -Wextra -ffp-contract=off";

/// A cluster core has 2 KiB of stack and nothing that guards it, so large frames are refused.
const CHIP_FLAGS: &str = "-O2 -march=rv32imfc -mabi=ilp32f -misa-spec=2.2 \
    -Werror=frame-larger-than=1536 --specs=picolibc.specs -DPICOLIBC_INTEGER_PRINTF_SCANF \
    -nostartfiles";

/// Where generated C runs.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Backend {
    /// Portable C on this machine, built by `$CC` or `cc` with `$CFLAGS`.
    Host,
    /// PULP C on this machine, over the emulated port; built likewise.
    PulpEmulated,
    /// PULP C on the simulator, over the bare-metal port.
    Gvsoc(Chip),
}

/// A chip that GVSoC simulates.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Chip {
    /// GVSoC's name for it, such as `siracusa`.
    pub target: String,
    /// The size of all its L1, the stacks' 16 KiB included.
    pub l1_bytes: u64,
    /// The size of all its L2.
    pub l2_bytes: u64,
}

impl Backend {
    /// Checks that the programs that this back end starts are installed.
    pub fn check_tools(&self) -> Result<(), RunError> {
        let require = |tool: &str, remedy| match which::which(tool) {
            Ok(_) => Ok(()),
            Err(_) => Err(RunError::MissingTool { tool: tool.into(), remedy }),
        };
        if !matches!(self, Self::Gvsoc(_)) {
            return require(&host_compiler()[0], "install gcc or clang, or name a compiler in CC");
        }
        require(
            CROSS_COMPILER,
            "install it with picolibc (on Debian: gcc-riscv64-unknown-elf and \
             picolibc-riscv64-unknown-elf)",
        )?;
        require(
            SIMULATOR,
            "install GVSoC from https://github.com/gvsoc/gvsoc, or use --on pulp-emulated",
        )
    }

    pub(super) fn build_command(&self, more_flags: &[String]) -> Vec<String> {
        let (mut command, flags) = match self {
            Self::Host => (host_compiler(), host_flags("-O2")),
            // Optimising thousands of emulated instructions takes longer than running them.
            Self::PulpEmulated => (host_compiler(), host_flags("-O0 -DPULP_EMULATED")),
            Self::Gvsoc(chip) => (words(CROSS_COMPILER), chip.flags()),
        };
        command.extend(words(COMMON_FLAGS));
        command.extend(flags);
        command.extend_from_slice(more_flags);
        command.extend(words("table.c harness/main.c -lm -o program"));
        command
    }

    pub(super) fn run_command(&self) -> Vec<String> {
        match self {
            Self::Host | Self::PulpEmulated => words("./program"),
            Self::Gvsoc(chip) => [
                vec![SIMULATOR.into(), format!("--target={}", chip.target)],
                // GVSoC reads the program from within its work folder.
                words("--work-dir=. --binary=program run"),
            ]
            .concat(),
        }
    }
}

impl Chip {
    fn flags(&self) -> Vec<String> {
        let Self { l1_bytes, l2_bytes, .. } = self;
        words(&format!(
            "{CHIP_FLAGS} -Wl,--defsym=pulp_l1_bytes={l1_bytes},--defsym=pulp_l2_bytes={l2_bytes} \
             -T bare_metal/link.ld bare_metal/boot.S bare_metal/console.c harness/cluster.c"
        ))
    }
}

fn host_compiler() -> Vec<String> {
    let command = variable("CC");
    if command.is_empty() { words("cc") } else { command }
}

fn host_flags(level: &str) -> Vec<String> {
    [words(level), variable("CFLAGS"), words("-pthread harness/host.c")].concat()
}

fn variable(name: &str) -> Vec<String> {
    words(&env::var(name).unwrap_or_default())
}

fn words(text: &str) -> Vec<String> {
    text.split_whitespace().map(String::from).collect()
}
