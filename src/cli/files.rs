//! Finds, reads and writes files.

use std::fs::{self, File};
use std::io::{self, BufWriter, Read, Write};
use std::path::{Path, PathBuf};

use super::console::usage;
use crate::diagnostic::codes::input::{CANNOT_READ, CANNOT_WRITE, INPUT_TOO_LARGE};
use crate::diagnostic::{Diagnostic, Result};
use crate::input::formats::FileFormat;

pub(super) fn cannot_read(path: &Path, error: &io::Error) -> Box<Diagnostic> {
    let help = match error.kind() {
        io::ErrorKind::NotFound => "check the name, and the folder that you are in",
        io::ErrorKind::IsADirectory => "name a file inside it",
        _ => "check that you may read it",
    };
    Diagnostic::new(CANNOT_READ, format!("cannot read {}: {error}", path.display())).help(help)
}

pub(super) fn cannot_write(path: &Path, error: &io::Error) -> Box<Diagnostic> {
    Diagnostic::new(CANNOT_WRITE, format!("cannot write {}: {error}", path.display()))
        .help("check that its folder exists, that you may write there, and that it has room")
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
pub(super) fn rule_files(paths: &[PathBuf]) -> Result<Vec<PathBuf>> {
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

/// A file that takes its place only when it is whole. Dropped before that, it leaves nothing.
pub(super) struct NewFile {
    /// As the user named it.
    path: PathBuf,
    /// The temporary file and the one that it will replace, unless that is a device or a pipe.
    swap: Option<(PathBuf, PathBuf)>,
    pub writer: BufWriter<File>,
}

impl NewFile {
    pub fn create(path: &Path) -> Result<NewFile> {
        Self::beside(path).map_err(|error| cannot_write(path, &error))
    }

    fn beside(path: &Path) -> io::Result<NewFile> {
        // A link is followed, so that it stays a link.
        let target = path.canonicalize().unwrap_or_else(|_| path.into());
        let old = target.metadata().ok();
        if old.as_ref().is_some_and(|old| !old.is_file()) {
            let writer = BufWriter::new(File::create(path)?);
            return Ok(NewFile { path: path.into(), swap: None, writer });
        }
        if old.as_ref().is_some_and(|old| old.permissions().readonly()) {
            return Err(io::ErrorKind::PermissionDenied.into());
        }
        for attempt in 0.. {
            let name = format!(".gridrule-{}-{attempt}.tmp", std::process::id());
            let temporary = target.with_file_name(name);
            match File::create_new(&temporary) {
                Err(error) if error.kind() == io::ErrorKind::AlreadyExists => {}
                created => {
                    let (writer, swap) = (BufWriter::new(created?), Some((temporary, target)));
                    let new = NewFile { path: path.into(), swap, writer };
                    if let Some(old) = old {
                        new.writer.get_ref().set_permissions(old.permissions())?;
                    }
                    return Ok(new);
                }
            }
        }
        Err(io::ErrorKind::AlreadyExists.into())
    }

    /// Finds out before a long run whether its result can be written.
    pub fn try_out(path: &Path) -> Result<()> {
        let is_device = path.metadata().is_ok_and(|old| !old.is_file() && !old.is_dir());
        if is_device { Ok(()) } else { Self::create(path).map(drop) }
    }

    pub fn failure(&self, error: &io::Error) -> Box<Diagnostic> {
        cannot_write(&self.path, error)
    }

    pub fn commit(mut self) -> Result<()> {
        self.writer.flush().map_err(|error| self.failure(&error))?;
        if let Some((temporary, target)) = &self.swap {
            fs::rename(temporary, target).map_err(|error| self.failure(&error))?;
        }
        self.swap = None;
        Ok(())
    }
}

impl Drop for NewFile {
    fn drop(&mut self) {
        if let Some((temporary, _)) = &self.swap {
            let _ = fs::remove_file(temporary);
        }
    }
}

/// Writes a whole file, or leaves the old one as it was.
pub(super) fn write(
    path: &Path,
    contents: impl FnOnce(&mut BufWriter<File>) -> io::Result<()>,
) -> Result<()> {
    let mut file = NewFile::create(path)?;
    contents(&mut file.writer).map_err(|error| file.failure(&error))?;
    file.commit()
}

/// Removes a file that describes one which is being replaced, if it is there.
pub(super) fn remove(path: &Path) -> Result<()> {
    match fs::remove_file(path) {
        Err(error) if error.kind() != io::ErrorKind::NotFound => Err(cannot_write(path, &error)),
        _ => Ok(()),
    }
}
