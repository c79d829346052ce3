//! `--save`: a grid, or a per-cell expression, as a file.

use std::io::Write;
use std::path::{Path, PathBuf};

use super::console::{self, Outcome, usage};
use super::files::{self, NewFile};
use super::job::Job;
use super::new;
use crate::diagnostic::Result;
use crate::engine::Run;
use crate::input::GridFile;
use crate::input::formats::FileFormat;
use crate::output::files::{Snapshot, must_fit, write};
use crate::program::NodeId;

/// `[EXPR=]FILE`, as it was given.
#[derive(Clone)]
pub(super) struct Target {
    pub expression: Option<String>,
    pub path: PathBuf,
}

impl Target {
    /// An expression may hold `==`, so the last `=` divides.
    pub fn parse(text: &str) -> std::result::Result<Target, &'static str> {
        let (expression, path) = text.rsplit_once('=').unwrap_or(("", text));
        let expression = Some(expression.trim().to_owned()).filter(|text| !text.is_empty());
        if path.is_empty() {
            return Err("name a file after the `=`");
        }
        Ok(Target { expression, path: path.into() })
    }

    /// What to check with the rule file, as its probes.
    pub fn expressions(targets: &[Target]) -> impl Iterator<Item = &str> {
        targets.iter().filter_map(|target| target.expression.as_deref())
    }
}

pub(super) struct Save {
    path: PathBuf,
    format: FileFormat,
    snapshot: Snapshot,
}

impl Save {
    /// Takes one of `probes` for each expression, and refuses now what could not be saved later.
    pub fn prepare_all(
        targets: &[Target],
        probes: &mut impl Iterator<Item = NodeId>,
        job: &mut Job,
    ) -> Outcome<Vec<Save>> {
        let mut prepare = |target: &Target| {
            let format = writable_format(&target.path, job)?;
            NewFile::try_out(&target.path)?;
            let node = target.expression.as_ref().and_then(|_| probes.next());
            let snapshot = Snapshot::new(&mut job.program, node, format)?;
            Ok(Save { path: target.path.clone(), format, snapshot })
        };
        targets.iter().map(&mut prepare).collect()
    }

    pub fn write(&self, run: &Run, job: &Job) -> Result<()> {
        let grid = self.snapshot.take(run, job.grid_files(), job.margin)?;
        if let Some(legend) = self.snapshot.legend(&job.program) {
            console::note(&format!("in {}, {legend}", self.path.display()));
        }
        write_grid(&self.path, self.format, grid, job)
    }
}

pub(super) fn writable_format(path: &Path, job: &Job) -> Result<FileFormat> {
    match files::needed_format_of(path)? {
        FileFormat::Png => Err(usage("a PNG can be read, but not written", "save it as .csv")),
        format if job.program.is_3d && format != FileFormat::Npy => {
            let message = format!("{} cannot hold a grid of layers", path.display());
            Err(usage(message, "save it as .npy"))
        }
        format => Ok(format),
    }
}

pub(super) fn write_grid(
    path: &Path,
    format: FileFormat,
    mut grid: GridFile,
    job: &Job,
) -> Result<()> {
    grid.name = path.display().to_string();
    grid.header.rule = new::declared_rule(&job.file).map(String::from).or(grid.header.rule);
    must_fit(format, &grid)?;
    files::write(path, |out| write(format, &grid, out))?;

    // An .asc has its map projection in a file beside it.
    let mut placed = job.grid_files().filter(|file| file.header.georeference.is_some());
    let projection =
        |file: &GridFile| std::fs::read(Path::new(&file.name).with_extension("prj")).ok();
    match placed.find_map(projection).filter(|_| format == FileFormat::Asc) {
        Some(bytes) => files::write(&path.with_extension("prj"), |out| out.write_all(&bytes)),
        None => Ok(()),
    }
}
