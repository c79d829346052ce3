//! `--save`: a grid, or a per-cell expression, as a file.

use std::io::Write;
use std::path::{Path, PathBuf};

use super::console::{self, Outcome, usage};
use super::files::{self, NewFile};
use super::job::Job;
use super::new;
use super::target::Target;
use crate::diagnostic::Result;
use crate::engine::Run;
use crate::input::GridFile;
use crate::input::formats::FileFormat;
use crate::output::files::{Snapshot, must_fit, write};
use crate::output::picture::{Canvas, Cells, Motif, write_png};
use crate::program::NodeId;

#[derive(clap::Args)]
#[command(next_help_heading = "Results in files")]
pub(super) struct SaveArgs {
    /// Write the last grid, or a per-cell expression, in the format that the extension names
    #[arg(long, value_name = "[EXPR=]FILE", value_parser = Target::parse)]
    pub save: Vec<Target>,
    /// Draw a cell of a picture so many pixels wide [default: to suit the grid]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u16).range(1..))]
    pub scale: Option<u16>,
    /// Save a .png as data: a pixel a cell, whose grey is its integer
    #[arg(long, requires = "save")]
    pub grey: bool,
}

pub(super) struct Save {
    path: PathBuf,
    contents: Contents,
}

enum Contents {
    Grid(FileFormat, Snapshot),
    Picture { motif: Motif, scale: Option<u16> },
}

impl Save {
    /// Takes one of `probes` for each expression, and refuses now what could not be saved later.
    pub fn prepare_all(
        args: &SaveArgs,
        probes: &mut impl Iterator<Item = NodeId>,
        job: &mut Job,
    ) -> Outcome<Vec<Save>> {
        let mut prepare = |target: &Target| {
            let node = target.expression.as_ref().and_then(|_| probes.next());
            let contents = if files::format_of(&target.path) == Some(FileFormat::Png) && !args.grey
            {
                Contents::Picture { motif: Motif::new(&mut job.program, node)?, scale: args.scale }
            } else {
                let format = writable_format(&target.path, job)?;
                Contents::Grid(format, Snapshot::new(&mut job.program, node, format)?)
            };
            NewFile::try_out(&target.path)?;
            Ok(Save { path: target.path.clone(), contents })
        };
        args.save.iter().map(&mut prepare).collect()
    }

    pub fn write(&self, run: &Run, job: &Job) -> Result<()> {
        let (format, snapshot) = match &self.contents {
            Contents::Grid(format, snapshot) => (*format, snapshot),
            Contents::Picture { motif, scale } => {
                return write_picture(&self.path, &Cells::of_run(run, *motif)?, *scale, job);
            }
        };
        let grid = snapshot.take(run, job.grid_files(), job.grids.margin)?;
        if let Some(legend) = snapshot.legend(&job.program) {
            console::note(&format!("in {}, {legend}", self.path.display()));
        }
        write_grid(&self.path, format, grid, job)
    }
}

pub(super) fn writable_format(path: &Path, job: &Job) -> Result<FileFormat> {
    match files::needed_format_of(path)? {
        format if job.program.is_3d && format != FileFormat::Npy => {
            let message = format!("{} cannot hold a grid of layers", path.display());
            Err(usage(message, "save it as .npy"))
        }
        format => Ok(format),
    }
}

pub(super) fn write_picture(
    path: &Path,
    cells: &Cells,
    scale: Option<u16>,
    job: &Job,
) -> Result<()> {
    let (canvas, palette) =
        (Canvas::new(cells.corner, cells.size, scale), cells.palette(&job.program));
    let name = path.display().to_string();
    canvas.must_fit(&name, 2, job.max_bytes())?;
    files::write(path, |out| write_png(&canvas, cells, &palette, out))?;
    palette.in_words().inspect(|words| console::note(&format!("in {name}, {words}")));
    Ok(())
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
