//! The one place that writes files. Each is written under a temporary name, and then renamed.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::fs::{self, File, Metadata};
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, PoisonError};

use tempfile::TempPath;

use super::cannot_write;
use super::place::{Place, standard_stream};
use crate::cli::process::{account, ending, signals, watchdog};
use crate::diagnostic::codes::run::INTERRUPTED;
use crate::diagnostic::{Diagnostic, Result};

type Unfinished = BTreeMap<PathBuf, TempPath>;

/// Owns every temporary file, so that any thread that ends the process can remove them.
static UNFINISHED: Mutex<Unfinished> = Mutex::new(BTreeMap::new());

thread_local! {
    /// The changes that wait for the end of [`together`].
    static WAITING: RefCell<Option<Vec<Change>>> = const { RefCell::new(None) };
}

fn with_unfinished<T>(work: impl FnOnce(&mut Unfinished) -> T) -> T {
    account::exempt(|| work(&mut UNFINISHED.lock().unwrap_or_else(PoisonError::into_inner)))
}

/// Removes the temporary files. While the lock that this gives is held, no file is made or replaced.
pub(in crate::cli) fn discard_unfinished() -> Option<MutexGuard<'static, Unfinished>> {
    // A slow disk may take a while over the renames, which must not be cut short.
    let mut unfinished = (0..40).find_map(|_| ending::lock_if_free(&UNFINISHED))?;
    unfinished.clear();
    Some(unfinished)
}

/// A key of [`UNFINISHED`].
struct Temporary(PathBuf);

impl Temporary {
    fn beside(target: &Path) -> io::Result<(Temporary, File)> {
        watchdog::start();
        let folder = target.parent().unwrap_or(target);
        with_unfinished(|unfinished| {
            // The default would be a private file, and an error that names the temporary one.
            let create = |path: &Path| File::create_new(path);
            let made = tempfile::Builder::new()
                .prefix(".gridrule-")
                .suffix(".tmp")
                .make_in(folder, create);
            let (file, path) = made?.into_parts();
            let key = path.to_path_buf();
            unfinished.insert(key.clone(), path);
            Ok((Temporary(key), file))
        })
    }
}

impl Drop for Temporary {
    fn drop(&mut self) {
        with_unfinished(|unfinished| unfinished.remove(&self.0).map(drop));
    }
}

/// A file for another program to read. It is gone once this is dropped, or the process ends.
pub(in crate::cli) struct Scratch(Temporary);

impl Scratch {
    pub fn holding(bytes: &[u8]) -> Result<Scratch> {
        let folder = std::env::temp_dir();
        let made = Temporary::beside(&folder.join("scratch"));
        let written = made.and_then(|(name, mut file)| file.write_all(bytes).map(|()| name));
        written.map(Scratch).map_err(|error| cannot_write(&folder, &error))
    }

    pub fn path(&self) -> &Path {
        &self.0.0
    }
}

struct Change {
    /// As the user named it.
    name: PathBuf,
    target: PathBuf,
    /// `None` removes the file.
    new: Option<Temporary>,
}

impl Change {
    fn submit(self) -> Result<()> {
        let mut change = Some(self);
        WAITING.with_borrow_mut(|waiting| waiting.as_mut().map(|all| all.extend(change.take())));
        change.map_or(Ok(()), |change| apply(&[change]))
    }

    fn apply(&self, unfinished: &mut Unfinished) -> io::Result<()> {
        let Some(Temporary(key)) = &self.new else {
            return fs::remove_file(&self.target).or_else(|error| match error.kind() {
                io::ErrorKind::NotFound => Ok(()),
                _ => Err(error),
            });
        };
        Ok(unfinished.remove(key).ok_or(io::ErrorKind::NotFound)?.persist(&self.target)?)
    }
}

fn apply(changes: &[Change]) -> Result<()> {
    if signals::has_come() {
        return Err(Diagnostic::new(INTERRUPTED, "interrupted"));
    }
    with_unfinished(|unfinished| {
        changes.iter().try_for_each(|change| {
            change.apply(unfinished).map_err(|error| cannot_write(&change.name, &error))
        })
    })
}

/// The last work of a command. The files that it writes take their places only if all of it succeeds.
pub(in crate::cli) fn together(work: impl FnOnce() -> Result<()>) -> Result<()> {
    WAITING.set(Some(Vec::new()));
    let (done, changes) = (work(), WAITING.take().unwrap_or_default());
    done?;
    watchdog::allow(None);
    apply(&changes)
}

/// A file that takes its place only when it is whole. Dropped before that, it leaves nothing.
pub(in crate::cli) struct NewFile {
    pub writer: BufWriter<File>,
    /// As the user named it.
    name: PathBuf,
    change: Option<Change>,
}

impl NewFile {
    pub fn create(path: &Path) -> Result<NewFile> {
        let (file, change) = open(path).map_err(|error| cannot_write(path, &error))?;
        Ok(NewFile { writer: BufWriter::new(file), name: path.into(), change })
    }

    /// Finds out before a long run whether its result can be written.
    pub fn try_out(path: &Path) -> Result<()> {
        match Place::of(path) {
            // To open a pipe and close it would send its reader away.
            Ok(Place::Descriptor(_) | Place::Other) if path.exists() => Ok(()),
            _ => Self::create(path).map(drop),
        }
    }

    /// Whether it is written in place, as a device, a pipe or standard output is.
    pub fn is_stream(&self) -> bool {
        self.change.is_none()
    }

    pub fn failure(&self, error: &io::Error) -> Box<Diagnostic> {
        cannot_write(&self.name, error)
    }

    pub fn commit(mut self) -> Result<()> {
        self.writer.flush().map_err(|error| self.failure(&error))?;
        drop(self.writer);
        self.change.map_or(Ok(()), Change::submit)
    }
}

fn open(path: &Path) -> io::Result<(File, Option<Change>)> {
    let append = || File::options().append(true).open(path);
    let target = match Place::of(path)? {
        Place::Descriptor(number) => {
            return Ok((standard_stream(number).unwrap_or_else(append)?, None));
        }
        Place::Other => return Ok((File::create(path)?, None)),
        Place::File(target) => target,
    };
    let old = match target.metadata() {
        Ok(old) if old.permissions().readonly() => {
            return Err(io::ErrorKind::PermissionDenied.into());
        }
        // A rename asks only for the right to write to the folder.
        Ok(old) => append().map(|_| Some(old))?,
        Err(error) if error.kind() == io::ErrorKind::NotFound => None,
        Err(error) => return Err(error),
    };
    let (new, file) = Temporary::beside(&target)?;
    old.inspect(|old| take_after(old, &file));
    Ok((file, Some(Change { name: path.into(), target, new: Some(new) })))
}

/// Copies the group, the owner and the permissions, as far as the user and the file system can.
fn take_after(old: &Metadata, file: &File) {
    #[cfg(unix)]
    {
        use std::os::unix::fs::{MetadataExt, fchown};
        let _ = fchown(file, None, Some(old.gid()));
        let _ = fchown(file, Some(old.uid()), None);
    }
    let _ = file.set_permissions(old.permissions());
}

/// Writes a whole file, or leaves the old one as it was.
pub(in crate::cli) fn write(
    path: &Path,
    contents: impl FnOnce(&mut BufWriter<File>) -> io::Result<()>,
) -> Result<()> {
    let mut file = NewFile::create(path)?;
    contents(&mut file.writer).map_err(|error| file.failure(&error))?;
    file.commit()
}

/// Removes a file that describes one which is being replaced, if it is there.
pub(in crate::cli) fn remove(path: &Path) -> Result<()> {
    if !path.is_file() {
        return Ok(());
    }
    Change { name: path.into(), target: path.into(), new: None }.submit()
}
