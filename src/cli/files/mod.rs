//! Finds, reads and writes files.

mod claims;
mod place;
mod writing;

use std::fs::{self, File};
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use super::console::usage;
use crate::diagnostic::codes::input::{CANNOT_READ, CANNOT_WRITE, INPUT_TOO_LARGE};
use crate::diagnostic::{Diagnostic, Result};
use crate::input::formats::FileFormat;
pub(super) use claims::{Claims, Part};
pub(super) use writing::{NewFile, Scratch, discard_unfinished, remove, together, write};

pub(super) fn cannot_read(path: &Path, error: &io::Error) -> Box<Diagnostic> {
    let help = match error.kind() {
        io::ErrorKind::NotFound => "check the name, and the folder that you are in",
        io::ErrorKind::IsADirectory => "name a file inside it",
        _ => "check that you may read it",
    };
    Diagnostic::new(CANNOT_READ, format!("cannot read {}: {error}", path.display())).help(help)
}

pub(super) fn cannot_write(path: &Path, error: &io::Error) -> Box<Diagnostic> {
    let help = match error.kind() {
        io::ErrorKind::NotFound | io::ErrorKind::NotADirectory => "check that its folder exists",
        io::ErrorKind::IsADirectory => "name a file inside it",
        io::ErrorKind::BrokenPipe => "whatever reads it must read to the end",
        io::ErrorKind::PermissionDenied => "check that you may write to it, and to its folder",
        _ => "check that you may write there, and that there is room",
    };
    Diagnostic::new(CANNOT_WRITE, format!("cannot write {}: {error}", path.display())).help(help)
}

pub(super) fn open(path: &Path) -> Result<File> {
    let file = File::open(path).and_then(|file| match file.metadata()?.is_dir() {
        true => Err(io::ErrorKind::IsADirectory.into()),
        false => Ok(file),
    });
    file.map_err(|error| cannot_read(path, &error))
}

/// At most `limit` bytes and one more, which shows that there are too many.
pub(super) fn read_up_to(source: impl Read, limit: u64) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::with_capacity(4096);
    source.take(limit.saturating_add(1)).read_to_end(&mut bytes)?;
    Ok(bytes)
}

/// All of a source, which may take half of the memory allowed.
pub(super) fn read_all(source: impl Read, path: &Path, max_bytes: u64) -> Result<Vec<u8>> {
    let bytes = read_up_to(source, max_bytes / 2).map_err(|error| cannot_read(path, &error))?;
    if bytes.len() as u64 > max_bytes / 2 {
        let message = format!("{} is too large for the memory allowed", path.display());
        return Err(Diagnostic::new(INPUT_TOO_LARGE, message).help("raise `--max-memory`"));
    }
    Ok(bytes)
}

/// The format that a file's extension names.
pub(super) fn format_of(path: &Path) -> Option<FileFormat> {
    FileFormat::of_extension(path.extension()?.to_str()?)
}

pub(super) fn needed_format_of(path: &Path) -> Result<FileFormat> {
    format_of(path).ok_or_else(|| {
        let known = FileFormat::ALL.map(|(extension, _)| format!(".{extension}")).join(" ");
        usage(
            format!("the name {} does not say which format it has", path.display()),
            format!("a grid file ends in one of {known}"),
        )
    })
}

/// The entries of a folder, by name.
pub(super) fn entries(folder: &Path) -> Result<Vec<PathBuf>> {
    let paths = fs::read_dir(folder).and_then(|all| all.map(|entry| Ok(entry?.path())).collect());
    let mut paths: Vec<PathBuf> = paths.map_err(|error| cannot_read(folder, &error))?;
    paths.sort();
    Ok(paths)
}

/// The paths, with each folder replaced by the rule files anywhere inside it.
pub(crate) fn rule_files(paths: &[PathBuf]) -> Result<Vec<PathBuf>> {
    fn gather(folder: &Path, found: &mut Vec<PathBuf>) -> Result<()> {
        for path in entries(folder)? {
            if path.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b".")) {
                continue;
            }
            if path.is_dir() && !path.is_symlink() {
                gather(&path, found)?;
            } else if path.extension().is_some_and(|extension| extension == "rules") {
                found.push(path);
            }
        }
        Ok(())
    }
    let mut found = Vec::new();
    for path in paths {
        let before = found.len();
        if !path.is_dir() {
            found.push(path.clone());
            continue;
        }
        gather(path, &mut found)?;
        if found.len() == before {
            let message = format!("there is no rule file in {}", path.display());
            return Err(usage(message, "a rule file's name ends in .rules"));
        }
    }
    Ok(found)
}
