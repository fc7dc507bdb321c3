//! The C that lies under generated code, embedded from `runtime/`.

/// A file of the runtime.
#[derive(Clone, Copy, Debug)]
pub struct File {
    /// Its path under `runtime/`.
    pub path: &'static str,
    /// Its contents.
    pub text: &'static str,
}

macro_rules! embed {
    ($($path:literal),*) => {
        &[$(File { path: $path, text: include_str!(concat!("../runtime/", $path)) }),*]
    };
}

/// The ports, which generated code reaches by including `pulp.h`.
pub const HEADERS: &[File] =
    embed!["pulp.h", "bare_metal.h", "emulated.h", "xpulp.h", "xpulp_native.h", "xpulp_emulated.h"];

/// What a bare-metal program needs besides its `main`.
pub const BOOT: &[File] = embed!["bare_metal/boot.S", "bare_metal/console.c", "bare_metal/link.ld"];

/// The `main` that runs a network on given inputs, and its platforms.
pub const HARNESS: &[File] =
    embed!["harness/harness.h", "harness/main.c", "harness/host.c", "harness/cluster.c"];

/// What provides fork, barrier and DMA to generated PULP code.
#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub enum Port {
    /// The chip, with no SDK. Compiled for anything but RISC-V, the same file is emulated.
    BareMetal,
    /// Threads on the host, whatever its architecture.
    Emulated,
}

/// Replaces each line of `c` that includes one of the [`HEADERS`] by that file, recursively.
pub fn self_contained(c: &str, port: Port) -> String {
    let mut text = String::with_capacity(c.len());
    expand(c, port, &mut text);
    text
}

fn expand(c: &str, port: Port, text: &mut String) {
    for line in c.split_inclusive('\n') {
        let Some(header) = included_header(line) else {
            text.push_str(line);
            continue;
        };
        if header.path == "pulp.h" && port == Port::Emulated {
            text.push_str("#define PULP_EMULATED 1\n");
        }
        expand(header.text, port, text);
    }
}

fn included_header(line: &str) -> Option<&'static File> {
    let path = line.trim().strip_prefix("#include \"")?.strip_suffix('"')?;
    HEADERS.iter().find(|header| header.path == path)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_runtime_is_inlined() {
        let text = self_contained("#include \"pulp.h\"\n#include \"mine.h\"\n", Port::BareMetal);
        let left: Vec<_> = text.lines().filter(|line| line.starts_with("#include \"")).collect();
        assert_eq!(left, ["#include \"mine.h\""]);
        assert!(!text.contains("#define PULP_EMULATED"));
    }

    #[test]
    fn the_emulated_port_is_selected_only_where_a_port_is_used() {
        let pulp = self_contained("#include \"pulp.h\"\n", Port::Emulated);
        assert!(pulp.starts_with("#define PULP_EMULATED 1\n"));
        assert_eq!(self_contained("int x;\n", Port::Emulated), "int x;\n");
    }
}
