//! Writing results and notes.

use std::fmt::Display;
use std::fs::{self, File};
use std::io::{self, BufWriter, ErrorKind, Write};
use std::path::Path;

use super::failure::Failure;

/// Writes to standard output.
pub fn print(text: impl Display) -> Result<(), Failure> {
    unless_closed(write_buffered(&mut io::stdout(), &text))
        .map_err(|error| Failure::new(format!("cannot write to standard output: {error}")))
}

pub fn print_json(value: &impl serde::Serialize) -> Result<(), Failure> {
    print(serde_json::to_string_pretty(value).map_err(Failure::new)? + "\n")
}

/// Writes a line to standard error. If that fails, there is nowhere to say so.
pub fn tell(line: impl Display) {
    let _ = writeln!(io::stderr(), "{line}");
}

pub fn note(message: impl Display) {
    tell(format_args!("note: {message}"));
}

/// Writes all of `text` to a file, or else leaves the file as it is. `-` is standard output.
pub fn write(path: &Path, text: impl Display) -> Result<(), Failure> {
    write_any(path, &text)
}

fn write_any(path: &Path, text: &dyn Display) -> Result<(), Failure> {
    if path == Path::new("-") {
        return print(text);
    }
    let written = if is_stream(path) {
        File::options().append(true).open(path).and_then(|mut stream| write_buffered(&mut stream, text))
    } else {
        replace(path, text)
    };
    unless_closed(written).map_err(|error| Failure::cannot("write", path, error))
}

/// Fails as [`write`] would, so that a long run does not end with nowhere to put its result.
pub fn check_writable(path: &Path) -> Result<(), Failure> {
    if path == Path::new("-") || is_stream(path) && !path.is_dir() {
        return Ok(());
    }
    let tried = match File::options().append(true).open(path) {
        Err(error) if error.kind() == ErrorKind::NotFound => std::path::absolute(path)
            .and_then(|whole| tempfile::tempfile_in(whole.parent().unwrap_or(&whole))),
        opened => opened,
    };
    tried.map(drop).map_err(|error| Failure::cannot("write", path, error))
}

/// Whether it is a device, a pipe or an open descriptor, none of which can be replaced.
fn is_stream(path: &Path) -> bool {
    path.starts_with("/dev/fd")
        || path.parent() == Some(Path::new("/dev"))
        || fs::metadata(path).is_ok_and(|metadata| !metadata.is_file())
}

/// Writes beside the file, then renames. A link keeps pointing to it, and it keeps its permissions.
fn replace(path: &Path, text: &dyn Display) -> io::Result<()> {
    let (path, permissions) = match File::options().write(true).open(path) {
        Ok(old) => (fs::canonicalize(path)?, Some(old.metadata()?.permissions())),
        Err(error) if error.kind() == ErrorKind::NotFound => match fs::read_link(path) {
            Ok(target) => return replace(&path.with_file_name("").join(target), text),
            Err(_) => (std::path::absolute(path)?, None),
        },
        Err(error) => return Err(error),
    };
    let folder = path.parent().unwrap_or(&path);
    // Made like any other file, it gets the permissions that the user's mask allows.
    let draft = tempfile::Builder::new().prefix(".eqopt").make_in(folder, |path| File::create_new(path))?;
    write_buffered(&mut draft.as_file(), text)?;
    if let Some(permissions) = permissions {
        draft.as_file().set_permissions(permissions)?;
    }
    draft.persist(&path).map(drop).map_err(|failed| failed.error)
}

fn write_buffered(stream: &mut dyn Write, text: &dyn Display) -> io::Result<()> {
    let mut stream = BufWriter::with_capacity(1 << 16, stream);
    write!(stream, "{text}")?;
    stream.flush()
}

/// A reader that closes the pipe has had all that it wants.
fn unless_closed(written: io::Result<()>) -> io::Result<()> {
    written.or_else(|error| if error.kind() == ErrorKind::BrokenPipe { Ok(()) } else { Err(error) })
}
