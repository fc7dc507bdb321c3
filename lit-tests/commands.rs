//! The commands of a `RUN` line.

use std::io::{Seek, Write};
use std::path::{Path, PathBuf};
use std::process::{Command, Output};

use litcheck::reporting::PrintDiagnostic;
use litcheck_filecheck::{Config, Test, source_file};

const OPT: &str = env!("CARGO_BIN_EXE_deeploy-opt");
const RUN: &str = env!("CARGO_BIN_EXE_deeploy-run");

/// What a command printed, or why the test fails.
type Outcome = Result<String, String>;

/// MLIR 22's own tool, if it is installed.
pub fn mlir_opt() -> Option<PathBuf> {
    ["mlir-opt-22", "mlir-opt"].into_iter().find_map(|name| which::which(name).ok())
}

/// Runs the lines of one test.
pub struct Runner {
    pub file: PathBuf,
    /// Whether the test may use `mlir-opt`.
    pub with_mlir: bool,
}

impl Runner {
    pub fn run(&self, line: &str) -> Result<(), String> {
        let folder = self.file.parent().expect("in the tests' folder");
        let substitute = |word: String| match word.strip_prefix("%S/") {
            Some(path) => folder.join(path).display().to_string(),
            None if word == "%s" => self.file.display().to_string(),
            None => word,
        };
        let words = shell_words::split(line).map_err(|error| error.to_string())?;
        let words: Vec<_> = words.into_iter().map(substitute).collect();
        let words: Vec<_> = words.iter().map(String::as_str).collect();
        let mut commands = words.split(|&word| word == "|");
        commands.try_fold(String::new(), |input, command| self.command(command, &input)).map(drop)
    }

    fn command(&self, words: &[&str], input: &str) -> Outcome {
        match words {
            ["FileCheck", file, options @ ..] => file_check(file, options, input),
            ["roundtrip", arguments @ ..] => self.round_trip(arguments, input, false),
            ["roundtrip-upstream", arguments @ ..] => self.round_trip(arguments, input, true),
            _ => self.program(words, input),
        }
    }

    fn program(&self, mut words: &[&str], input: &str) -> Outcome {
        let must_fail = words.first() == Some(&"not") && words.split_off_first().is_some();
        let merges = words.last() == Some(&"2>&1") && words.split_off_last().is_some();
        let path = match words.first().copied() {
            Some("deeploy-opt") => OPT.into(),
            Some("deeploy-run") => RUN.into(),
            Some("mlir-opt") => {
                mlir_opt().filter(|_| self.with_mlir).ok_or("this needs 'REQUIRES: mlir-opt'")?
            }
            _ => return Err(format!("{words:?} is not a known command")),
        };
        let Output { status, stdout, stderr } =
            start(&path, &words[1..], input).map_err(|error| error.to_string())?;
        let (stdout, stderr) = (String::from_utf8_lossy(&stdout), String::from_utf8_lossy(&stderr));
        match (status.code(), must_fail) {
            (Some(0), false) | (Some(1 | 2), true) if merges => Ok((stderr + stdout).into()),
            (Some(0), false) | (Some(1 | 2), true) => Ok(stdout.into()),
            _ => Err(format!("{} ended with {status}\n{stderr}", words.join(" "))),
        }
    }

    fn round_trip(&self, arguments: &[&str], input: &str, is_upstream: bool) -> Outcome {
        let custom = self.program(&[&["deeploy-opt"], arguments].concat(), input)?;
        let generic = self.program(&["deeploy-opt", "--emit", "generic"], &custom)?;
        let mut texts =
            vec![("the custom form", custom.clone()), ("the generic form", generic.clone())];
        if self.with_mlir {
            let mlir = |flags: &[&str], text| {
                self.program(&[&["mlir-opt", "--allow-unregistered-dialect"], flags].concat(), text)
            };
            texts.push(("mlir-opt's custom form", mlir(&[], &generic)?));
            texts.push(("mlir-opt's generic form", mlir(&["--mlir-print-op-generic"], &generic)?));
            if is_upstream {
                texts.push(("mlir-opt's reading of the custom form", mlir(&[], &custom)?));
            }
        }
        for (route, text) in texts {
            let again = self.program(&["deeploy-opt", "-"], &text)?;
            if again != custom {
                let change = custom.lines().zip(again.lines()).find(|(old, new)| old != new);
                return Err(format!("the IR changes on its way through {route}: {change:#?}"));
            }
        }
        Ok(custom)
    }
}

/// The input comes from a file, so that no full pipe can block either side.
fn start(program: &Path, arguments: &[&str], input: &str) -> std::io::Result<Output> {
    let mut stdin = tempfile::tempfile()?;
    stdin.write_all(input.as_bytes())?;
    stdin.rewind()?;
    Command::new(program).args(arguments).stdin(stdin).env("NO_COLOR", "1").output()
}

fn file_check(file: &str, options: &[&str], input: &str) -> Outcome {
    let mut config = Config::default();
    let prefix = |option: &&str| match option.strip_prefix("--check-prefix=") {
        Some(prefix) => Ok(litcheck::Symbol::intern(prefix)),
        None => Err(format!("FileCheck has no option {option}")),
    };
    if !options.is_empty() {
        config.options.check_prefixes = options.iter().map(prefix).collect::<Result<_, _>>()?;
    }
    let verdict = Test::from_file(file, &config).verify(source_file!(config, input.to_string()));
    verdict.map(|_| String::new()).map_err(|error| PrintDiagnostic::new(error).to_string())
}
