//! The example network, through whole pipelines. A test whose tools are missing shows as ignored.

mod interface;
mod resuming;
mod snapshots;

use std::collections::BTreeMap;
use std::fs;
use std::process::Command;

use deeploy_opt::run::{Backend, Chip};
use libtest_mimic::{Arguments, Trial};
use tempfile::TempDir;

const DIGITS: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/examples/digits");
/// A target on which the example's layers must be cut into tiles, and shared unevenly.
const TIGHT: &str = "--l1 600 --cores 3";

/// A folder to work in, with the example's folder as `digits` and its IR as `in.mlir`.
struct Folder(TempDir);

impl Folder {
    fn new() -> Self {
        let folder = Self(TempDir::new().unwrap());
        std::os::unix::fs::symlink(DIGITS, folder.0.path().join("digits")).unwrap();
        folder.run("deeploy-opt digits/network.onnx --types-from digits/inputs.npz -o in.mlir");
        folder
    }

    fn write(&self, name: &str, text: &str) {
        fs::write(self.0.path().join(name), text).unwrap();
    }

    fn read(&self, name: &str) -> String {
        fs::read_to_string(self.0.path().join(name)).unwrap()
    }

    /// The standard output and error of a command, which must end with `status`.
    #[track_caller]
    fn finish(&self, line: &str, status: i32) -> [String; 2] {
        let words = shell_words::split(line).unwrap();
        let mut command = Command::new(match words[0].as_str() {
            "deeploy-opt" => env!("CARGO_BIN_EXE_deeploy-opt"),
            "deeploy-run" => env!("CARGO_BIN_EXE_deeploy-run"),
            other => other,
        });
        command.args(&words[1..]).current_dir(self.0.path()).env("NO_COLOR", "1");
        let output = command.env("CFLAGS", "-Werror").output().unwrap();
        let printed = [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
        assert_eq!(output.status.code(), Some(status), "{line}\n{}", printed[1]);
        printed
    }

    /// The output of a command that must succeed.
    #[track_caller]
    fn run(&self, line: &str) -> String {
        let [output, _] = self.finish(line, 0);
        output
    }
}

fn trial(name: &str, has_tools: bool, test: impl FnOnce(&Folder) + Send + 'static) -> Trial {
    let trial = Trial::test(name, || {
        test(&Folder::new());
        Ok(())
    });
    trial.with_ignored_flag(!has_tools)
}

fn has_c_compiler() -> bool {
    Backend::Host.check_tools().is_ok()
}

/// The example gives its recorded outputs on each back end, which reports the figures it has.
fn back_ends() -> Vec<Trial> {
    let chip = Chip { target: "siracusa".into(), l1_bytes: 256 << 10, l2_bytes: 2 << 20 };
    let has_gvsoc = Backend::Gvsoc(chip).check_tools().is_ok();
    let cases: [(_, _, _, &[&str]); _] = [
        ("interpreter", "", true, &[]),
        ("host", "", has_c_compiler(), &["activation_bytes", "nanoseconds"]),
        ("pulp-emulated", "", has_c_compiler(), &["activation_bytes"]),
        ("pulp-emulated", TIGHT, has_c_compiler(), &["activation_bytes"]),
        ("gvsoc", "", has_gvsoc, &["activation_bytes", "cycles"]),
        ("gvsoc", TIGHT, has_gvsoc, &["activation_bytes", "cycles"]),
    ];
    let trials = cases.map(|(on, flags, has_tools, names)| {
        let name = format!("values::{on}{}", if flags == TIGHT { "::tight" } else { "" });
        trial(&name, has_tools, move |folder| {
            let arrays = "--inputs digits/samples_inputs.npz --expect digits/samples_outputs.npz";
            let line = format!("deeploy-run in.mlir --on {on} {flags} --steps {arrays} --json out");
            let printed = folder.finish(&line, 0).concat();
            assert!(printed.contains("outputs match: 320 of 320 values"), "{printed}");
            let figures: BTreeMap<String, u64> = serde_json::from_str(&folder.read("out")).unwrap();
            assert_eq!(Vec::from_iter(figures.keys()), names);
            assert!(figures.values().all(|&figure| figure > 0), "{figures:?}");
        })
    });
    trials.into()
}

fn main() {
    let trials = [back_ends(), resuming::trials(), snapshots::trials(), interface::trials()];
    libtest_mimic::run(&Arguments::from_args(), trials.into_iter().flatten().collect()).exit();
}
