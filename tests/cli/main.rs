//! The two programs, as a user meets them: exit statuses, messages and files.

mod opt;
mod run;

use std::fs;
use std::path::PathBuf;
use std::process::Command;

use expect_test::Expect;
use tempfile::TempDir;

/// Adds each input to its state, and gives the sum.
const ACCUMULATOR: &str = r#"!t = tensor<2xi8>
func.func @f(%x: !t {nn.name = "x"}, %sum: !t) -> (!t {nn.name = "sum"}, !t)
    attributes {nn.state = [dense<0> : !t]} {
  %next = nn.elementwise add %x, %sum : (!t, !t) -> !t
  return %next, %next : !t, !t
}
"#;

/// A folder to work in, with the [`ACCUMULATOR`] as `net.mlir`.
struct Folder(TempDir);

impl Folder {
    fn new() -> Self {
        let folder = Self(TempDir::new().unwrap());
        folder.write("net.mlir", ACCUMULATOR);
        folder
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    fn write(&self, name: &str, contents: impl AsRef<[u8]>) {
        fs::write(self.path(name), contents).unwrap();
    }

    fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    /// A command line that starts with `deeploy-opt` or `deeploy-run`.
    fn command(&self, line: &str) -> Command {
        let words = shell_words::split(line).unwrap();
        let mut command = Command::new(match words[0].as_str() {
            "deeploy-opt" => env!("CARGO_BIN_EXE_deeploy-opt"),
            "deeploy-run" => env!("CARGO_BIN_EXE_deeploy-run"),
            other => panic!("{other} is not one of our programs"),
        });
        command.args(&words[1..]).current_dir(self.0.path());
        command.env("NO_COLOR", "1").env("RUST_BACKTRACE", "1");
        command
    }

    /// What a command prints, its standard error first. It must end with `status`.
    #[track_caller]
    fn run(&self, line: &str, status: i32) -> String {
        let output = self.command(line).output().unwrap();
        let printed = String::from_utf8([output.stderr, output.stdout].concat()).unwrap();
        assert_eq!(output.status.code(), Some(status), "{line}\n{printed}");
        printed
    }

    #[track_caller]
    fn check(&self, line: &str, status: i32, printed: Expect) {
        printed.assert_eq(&self.run(line, status));
    }
}
