//! Writes a grid file, and keeps the files beside it true.

use std::io::Write;
use std::path::Path;

use super::sidecar_of;
use crate::cli::console::usage;
use crate::cli::job::Job;
use crate::cli::{files, new};
use crate::diagnostic::Result;
use crate::input::GridFile;
use crate::input::formats::{FileFormat, Sidecar};
use crate::output::files::{must_fit, must_hold_projection, write};

/// The format that a name asks for, unless it is plain before the run that it will not do.
pub(in crate::cli) fn writable_format(path: &Path, job: &Job) -> Result<FileFormat> {
    let (format, name) = (files::needed_format_of(path)?, path.display().to_string());
    if job.rules.program().is_3d && format != FileFormat::Npy {
        return Err(usage(format!("{name} cannot hold a grid of layers"), "save it as .npy"));
    }
    let projection = job.grids.projection();
    must_hold_projection(format, &name, projection)?;
    // Such a file belongs to another dataset, which must keep it, and this one must not take it.
    let foreign = match format {
        _ if path.exists() => None,
        FileFormat::Asc => sidecar_of(path, Sidecar::Projection)
            .filter(|prj| {
                std::fs::read(prj).ok().as_deref() != projection.and_then(|ours| ours.prj())
            })
            .zip(Some("projection")),
        FileFormat::Tiff if job.grids.iter().all(|file| file.header.georeference.is_none()) => {
            sidecar_of(path, Sidecar::World).zip(Some("position"))
        }
        _ => None,
    };
    foreign.map_or(Ok(format), |(sidecar, what)| {
        let message =
            format!("{name} would take its {what} from {}, which is another's", sidecar.display());
        Err(usage(message, "choose another name, or remove that file"))
    })
}

pub(in crate::cli) fn write_grid(
    path: &Path,
    format: FileFormat,
    mut grid: GridFile,
    job: &Job,
) -> Result<()> {
    grid.name = path.display().to_string();
    grid.header.rule = new::declared_rule(&job.file).map(String::from).or(grid.header.rule);
    must_fit(format, &grid)?;
    let old_prj = sidecar_of(path, Sidecar::Projection);
    let is_new = !path.exists();
    files::write(path, |out| write(format, &grid, out))?;
    let prj = grid.header.projection.as_ref().and_then(|projection| projection.prj());
    Sidecar::all_of(format).iter().try_for_each(|&sidecar| match (sidecar, prj) {
        (Sidecar::Projection, Some(prj)) => {
            let target = old_prj.clone().unwrap_or_else(|| path.with_extension("prj"));
            files::write(&target, |out| out.write_all(prj))
        }
        (Sidecar::World, _) if is_new => Ok(()),
        _ => remove_sidecar(path, sidecar),
    })
}

/// Other programs would trust what it says of the file that is replaced.
pub(in crate::cli) fn remove_sidecar(raster: &Path, sidecar: Sidecar) -> Result<()> {
    sidecar.paths(raster).iter().try_for_each(|path| files::remove(path))
}
