//! `--save`: a grid, or a per-cell expression, as a file.

use std::io::Write;
use std::path::{Path, PathBuf};

use super::console::{self, CommandResult, usage};
use super::files;
use super::grids::projection_of;
use super::job::Job;
use super::new;
use super::target::Target;
use crate::diagnostic::Result;
use crate::input::GridFile;
use crate::input::formats::FileFormat;
use crate::library::Run;
use crate::output::files::{Lossless, Snapshot, must_fit, write};
use crate::output::picture::{Canvas, CellBox, Motif, write_png};
use crate::program::{NodeId, Type};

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
    Grid(FileFormat, Lossless),
    Expression(FileFormat, Snapshot),
    /// One of the grid itself is to read back, as its kinds do from a pattern file.
    Picture {
        motif: Motif,
        scale: Option<u16>,
        as_kinds: Option<Lossless>,
    },
}

impl Save {
    /// Takes one of `probes` for each expression, and refuses now what could not be saved later.
    pub fn prepare_all(
        args: &SaveArgs,
        probes: &mut impl Iterator<Item = NodeId>,
        job: &Job,
    ) -> CommandResult<Vec<Save>> {
        let (program, readouts) = (job.rules.program(), job.rules.readouts());
        let mut prepare = |target: &Target| {
            let node = target.expression.as_ref().and_then(|_| probes.next());
            let is_picture = files::format_of(&target.path) == Some(FileFormat::Png) && !args.grey;
            let contents = if is_picture {
                let motif = Motif::new(program, readouts, node)?;
                let is_grid = node.is_none() && motif.ty == Type::Kind;
                let as_kinds = is_grid.then(|| Lossless::new(program, readouts, FileFormat::Rle));
                Contents::Picture { motif, scale: args.scale, as_kinds }
            } else {
                let format = writable_format(&target.path, job)?;
                let grid = Lossless::new(program, readouts, format);
                // A grid with no kinds is just its values.
                match node.or(grid.values().filter(|_| program.kinds[0].name.is_empty())) {
                    Some(node) => {
                        Contents::Expression(format, Snapshot::new(program, node, format)?)
                    }
                    None => Contents::Grid(format, grid),
                }
            };
            Ok(Save { path: target.path.clone(), contents })
        };
        args.save.iter().map(&mut prepare).collect()
    }

    pub fn write(&self, run: &Run, job: &Job) -> Result<()> {
        let (name, run) = (self.path.display().to_string(), run.inner());
        let take = |grid: &Lossless| grid.take(&name, run, job.grids.files(), job.grids.margin);
        match &self.contents {
            Contents::Grid(format, grid) => write_grid(&self.path, *format, take(grid)?, job),
            Contents::Expression(format, snapshot) => {
                let grid = snapshot.take(run, job.grids.iter(), job.grids.margin)?;
                write_grid(&self.path, *format, grid, job)?;
                let legend = snapshot.legend(job.rules.program());
                legend.inspect(|legend| console::note(&format!("in {name}, {legend}")));
                Ok(())
            }
            Contents::Picture { motif, scale, as_kinds } => {
                let mut cells = CellBox::of_run(run, *motif)?;
                if let Some(grid) = as_kinds {
                    cells.must_tell_kinds_apart(&name, job.rules.program())?;
                    cells.has_hidden_values = grid.values().is_some() && take(grid).is_err();
                }
                write_picture(&self.path, &cells, *scale, job)
            }
        }
    }
}

pub(super) fn writable_format(path: &Path, job: &Job) -> Result<FileFormat> {
    match files::needed_format_of(path)? {
        format if job.rules.program().is_3d && format != FileFormat::Npy => {
            let message = format!("{} cannot hold a grid of layers", path.display());
            Err(usage(message, "save it as .npy"))
        }
        // Such a file belongs to another dataset, which must keep it, and this one must not take it.
        FileFormat::Asc
            if !path.exists()
                && let Some(prj) = projection_of(path)
                && std::fs::read(&prj).ok()
                    != job.grids.projection().map(|ours| ours.bytes.clone()) =>
        {
            let message = format!(
                "{} would take its projection from {}, which is another's",
                path.display(),
                prj.display()
            );
            Err(usage(message, "choose another name, or remove that file"))
        }
        format => Ok(format),
    }
}

pub(super) fn write_picture(
    path: &Path,
    cells: &CellBox,
    scale: Option<u16>,
    job: &Job,
) -> Result<()> {
    let (canvas, palette) =
        (Canvas::new(cells.corner, cells.size, scale), cells.palette(job.rules.program()));
    let name = path.display().to_string();
    canvas.must_fit(&name, 2, job.max_bytes())?;
    files::write(path, |out| write_png(&canvas, cells, &palette, out))?;
    remove_statistics(path)?;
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
    remove_statistics(path)?;
    if format != FileFormat::Asc {
        return Ok(());
    }
    match (grid.header.projection, projection_of(path)) {
        (Some(projection), old) => {
            let prj = old.unwrap_or_else(|| path.with_extension("prj"));
            files::write(&prj, |out| out.write_all(&projection.bytes))
        }
        (None, Some(stale)) => files::remove(&stale),
        (None, None) => Ok(()),
    }
}

/// GDAL keeps a raster's statistics beside it, and would trust those of the file that is replaced.
fn remove_statistics(path: &Path) -> Result<()> {
    let mut statistics = path.as_os_str().to_owned();
    statistics.push(".aux.xml");
    files::remove(Path::new(&statistics))
}
