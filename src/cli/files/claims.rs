//! What each file is to a command, so that no result replaces an input or another result.

use std::path::Path;

use rustc_hash::FxHashMap;

use super::place::{Identity, Place};
use super::{NewFile, format_of};
use crate::diagnostic::{Result, usage};
use crate::input::formats::{FileFormat, Sidecar};
use crate::program::FieldId;

/// What a file holds of a run. A result may replace an input that holds the same.
#[derive(Clone, Copy, PartialEq)]
pub(in crate::cli) enum Part {
    Grid,
    Field(FieldId),
}

enum Role {
    /// With the format that it is read in, if its name decides that.
    Read(Vec<Part>, Option<FileFormat>),
    Replaced(Option<Part>, Option<FileFormat>),
    /// Written to in place, so that several writers can share it.
    Stream,
    /// It describes a raster, and all rasters of a run lie in the same place.
    Sidecar,
}

impl Role {
    fn goes_with(&self, later: &Role) -> bool {
        match (self, later) {
            (Role::Read(parts, read), Role::Replaced(Some(part), written)) => {
                parts.contains(part) && (read.is_none() || read == written)
            }
            (Role::Read(..), Role::Read(..))
            | (Role::Stream, Role::Stream)
            | (Role::Sidecar, Role::Sidecar) => true,
            _ => false,
        }
    }
}

/// Each file's roles, with the words for them. Inputs are claimed first.
#[derive(Default)]
pub(in crate::cli) struct Claims(FxHashMap<Identity, Vec<(Role, String)>>);

impl Claims {
    /// A file that is read as `what`.
    pub fn input(&mut self, path: &Path, what: &str, parts: Vec<Part>) -> Result<()> {
        let name = path.display();
        let role = Role::Read(parts, format_of(path));
        self.add(Identity::of(path), role, format!("{what} ({name})"))?;
        self.sidecars(path)
    }

    pub fn standard_input(&mut self, parts: Vec<Part>) -> Result<()> {
        self.add(Identity::of_stream(0), Role::Read(parts, None), "standard input".into())
    }

    pub fn standard_outputs(&mut self) -> Result<()> {
        self.add(Identity::of_stream(1), Role::Stream, "standard output".into())?;
        self.add(Identity::of_stream(2), Role::Stream, "standard error".into())
    }

    /// A file that a flag asks for. Fails before a long run if it could not be written after it.
    pub fn result(&mut self, path: &Path, flag: &str, part: Option<Part>) -> Result<()> {
        let role = match Place::of(path) {
            Ok(Place::Descriptor(_)) => Role::Stream,
            _ => Role::Replaced(part, format_of(path)),
        };
        self.add(Identity::of(path), role, format!("the file of `{flag}` ({})", path.display()))?;
        self.sidecars(path)?;
        NewFile::try_out(path)
    }

    fn sidecars(&mut self, path: &Path) -> Result<()> {
        let sidecars = format_of(path).map_or(&[][..], Sidecar::all_of);
        sidecars.iter().flat_map(|sidecar| sidecar.paths(path)).try_for_each(|sidecar| {
            let words = format!("the sidecar of {} ({})", path.display(), sidecar.display());
            self.add(Identity::of(&sidecar), Role::Sidecar, words)
        })
    }

    fn add(&mut self, file: Option<Identity>, role: Role, words: String) -> Result<()> {
        let Some(file) = file else { return Ok(()) };
        let roles = self.0.entry(file).or_default();
        if let Some((_, earlier)) = roles.iter().find(|(earlier, _)| !earlier.goes_with(&role)) {
            let message = format!("{words} and {earlier} are the same file");
            return Err(usage(message, "write each result to a file of its own"));
        }
        roles.push((role, words));
        Ok(())
    }
}
