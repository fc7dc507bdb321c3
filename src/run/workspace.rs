//! The folder in which a program is built, and the commands that run there.

use std::fs::{self, File};
use std::io;
use std::os::unix::process::CommandExt;
use std::path::{self, Path, PathBuf};
use std::process::{Command, ExitStatus, Stdio};
use std::time::Duration;

use rustix::process::{Pid, Signal, kill_process_group};
use tempfile::TempDir;
use wait_timeout::ChildExt;

use super::{Options, RunError, harness};

/// The folder to keep, or else one that is removed with this value.
pub struct Workspace {
    folder: PathBuf,
    timeout: Duration,
    _temporary: Option<TempDir>,
}

impl Workspace {
    pub fn new(options: &Options) -> Result<Self, RunError> {
        let (folder, temporary) = match &options.keep {
            Some(folder) => (path::absolute(folder).map_err(at(folder))?, None),
            None => {
                let temporary = TempDir::new().map_err(at(&std::env::temp_dir()))?;
                (temporary.path().into(), Some(temporary))
            }
        };
        Ok(Self { folder, timeout: options.timeout, _temporary: temporary })
    }

    pub fn write(&self, name: &str, contents: impl AsRef<[u8]>) -> Result<(), RunError> {
        let path = self.folder.join(name);
        let parent = path.parent().unwrap_or(&self.folder);
        fs::create_dir_all(parent).map_err(at(parent))?;
        fs::write(&path, contents).map_err(at(&path))
    }

    /// Runs a command and returns what it printed. `ACTION.sh` and `ACTION.log` record both.
    pub fn run(&self, action: &'static str, arguments: &[String]) -> Result<String, RunError> {
        let command = shell_words::join(arguments);
        self.write(&format!("{action}.sh"), format!("{command}\n"))?;
        let log = self.folder.join(format!("{action}.log"));
        let file = File::create(&log).map_err(at(&log))?;
        let status = self.wait_for(arguments, file).map_err(at(Path::new(&arguments[0])))?;
        let printed = String::from_utf8_lossy(&fs::read(&log).map_err(at(&log))?).into_owned();
        if status.is_some_and(|status| status.success()) {
            return Ok(printed);
        }
        let output = harness::messages(&printed);
        Err(match status {
            Some(status) => {
                RunError::Failed { action, status: status.to_string(), command, output }
            }
            None => RunError::TimedOut { action, timeout: self.timeout, command, output },
        })
    }

    /// How a command ended, or `None` if it ran out of time.
    fn wait_for(&self, arguments: &[String], log: File) -> io::Result<Option<ExitStatus>> {
        // Compilers and the simulator start other programs: a group lets us stop them all.
        let mut child = Command::new(&arguments[0])
            .args(&arguments[1..])
            .current_dir(&self.folder)
            .stdin(Stdio::null())
            .stdout(log.try_clone()?)
            .stderr(log)
            .process_group(0)
            .spawn()?;
        let status = child.wait_timeout(self.timeout)?;
        if status.is_none() {
            kill_process_group(Pid::from_child(&child), Signal::KILL)?;
            child.wait()?;
        }
        Ok(status)
    }
}

fn at(path: &Path) -> impl FnOnce(io::Error) -> RunError {
    move |error| RunError::Io { path: path.into(), error }
}
