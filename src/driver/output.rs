//! Files and standard streams.

use std::fs::{self, Permissions};
use std::io::{self, ErrorKind, Write};
use std::os::unix::fs::PermissionsExt;
use std::path::Path;

use deeploy_dialects::ir::Result;

/// Writes to the standard error, in colour only on a terminal.
pub fn log(text: &str) {
    // There is nowhere left to report a failure.
    let _ = anstream::stderr().write_all(text.as_bytes());
}

/// Writes to the standard output. A reader that has seen enough, such as `head`, is no error.
pub fn print(bytes: impl AsRef<[u8]>) -> Result<()> {
    let mut stdout = io::stdout().lock();
    match stdout.write_all(bytes.as_ref()).and_then(|()| stdout.flush()) {
        Err(error) if error.kind() != ErrorKind::BrokenPipe => {
            Err(format!("cannot write to the standard output: {error}").into())
        }
        _ => Ok(()),
    }
}

/// Replaces a file whole or not at all; `-` is the standard output.
pub fn write(path: &Path, bytes: impl AsRef<[u8]>) -> Result<()> {
    if path == Path::new("-") {
        return print(bytes);
    }
    let written = replace(path, bytes.as_ref());
    Ok(written.map_err(|error| format!("cannot write {}: {error}", path.display()))?)
}

fn replace(path: &Path, bytes: &[u8]) -> io::Result<()> {
    let (path, permissions) = match fs::metadata(path) {
        // A device or a pipe must stay what it is.
        Ok(existing) if !existing.is_file() => return fs::write(path, bytes),
        Ok(existing) => (fs::canonicalize(path)?, existing.permissions()),
        Err(_) => (std::path::absolute(path)?, Permissions::from_mode(0o666)),
    };
    let folder = path.parent().unwrap_or(&path);
    fs::metadata(folder)?;
    // Only the kind is kept, because the message names the temporary file.
    let file = tempfile::Builder::new().permissions(permissions).tempfile_in(folder);
    let mut file = file.map_err(|error| error.kind())?;
    file.write_all(bytes)?;
    Ok(file.persist(&path).map(drop)?)
}
