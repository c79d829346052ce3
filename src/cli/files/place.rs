//! Where a path leads, through any spelling or link.

use std::fs::Metadata;
use std::io;
use std::path::{Path, PathBuf};

/// As many as Linux follows.
const MOST_LINKS: usize = 40;

pub(super) enum Place {
    /// A regular file, or the name that a new one would get, without links.
    File(PathBuf),
    /// A file that the process has open, such as `/dev/stdout`. Others write to it too.
    Descriptor(u32),
    /// A device or a pipe.
    Other,
}

impl Place {
    /// A link is followed even if it leads to nothing yet, so that it stays a link.
    pub fn of(path: &Path) -> io::Result<Place> {
        let mut path = path.to_owned();
        for _ in 0..MOST_LINKS {
            let is_folder = path.is_dir() || path.as_os_str().as_encoded_bytes().ends_with(b"/");
            let name =
                path.file_name().filter(|_| !is_folder).ok_or(io::ErrorKind::IsADirectory)?;
            let folder = Path::new(".").join(path.parent().unwrap_or(&path)).canonicalize()?;
            let number = name.to_str().and_then(|name| name.parse().ok());
            if let Some(number) = number
                && Path::new("/dev/fd").canonicalize().is_ok_and(|own| own == folder)
            {
                return Ok(Place::Descriptor(number));
            }
            let file = folder.join(name);
            match file.read_link() {
                Ok(target) => path = folder.join(target),
                Err(_) if file.exists() && !file.is_file() => return Ok(Place::Other),
                Err(_) => return Ok(Place::File(file)),
            }
        }
        Err(io::Error::other("too many levels of symbolic links"))
    }
}

/// Equal for all names of one regular file. Devices and pipes have none, as they can be shared.
#[derive(PartialEq, Eq, Hash)]
pub(super) enum Identity {
    #[cfg(unix)]
    Inode(u64, u64),
    Path(PathBuf),
}

impl Identity {
    pub fn of(path: &Path) -> Option<Identity> {
        path.metadata().ok().and_then(Identity::of_file).or_else(|| match Place::of(path) {
            Ok(Place::File(path)) => Some(Identity::Path(path)),
            _ => None,
        })
    }

    #[cfg(unix)]
    fn of_file(about: Metadata) -> Option<Identity> {
        use std::os::unix::fs::MetadataExt;
        about.is_file().then(|| Identity::Inode(about.dev(), about.ino()))
    }

    #[cfg(not(unix))]
    fn of_file(_: Metadata) -> Option<Identity> {
        None
    }

    /// Of the file that a standard stream is redirected to.
    pub fn of_stream(number: u32) -> Option<Identity> {
        Identity::of_file(standard_stream(number)?.ok()?.metadata().ok()?)
    }
}

/// A second handle on a standard stream, which shares its position in the file.
#[cfg(unix)]
pub(super) fn standard_stream(number: u32) -> Option<io::Result<std::fs::File>> {
    use std::os::fd::AsFd;
    let copy = match number {
        0 => io::stdin().as_fd().try_clone_to_owned(),
        1 => io::stdout().as_fd().try_clone_to_owned(),
        2 => io::stderr().as_fd().try_clone_to_owned(),
        _ => return None,
    };
    Some(copy.map(Into::into))
}

#[cfg(not(unix))]
pub(super) fn standard_stream(_: u32) -> Option<io::Result<std::fs::File>> {
    None
}
