//! `--mean`: each cell's mean over the runs.

use std::collections::BTreeMap;
use std::path::Path;

use super::design::Design;
use crate::cli::console::usage;
use crate::cli::files::NewFile;
use crate::cli::job::Job;
use crate::cli::save::{writable_format, write_grid, write_picture};
use crate::cli::target::Target;
use crate::diagnostic::codes::run::MEMORY_LIMIT;
use crate::diagnostic::{Diagnostic, Result};
use crate::engine::Run;
use crate::grid::{Column, Width};
use crate::input::formats::FileFormat;
use crate::input::{GridFile, Meaning};
use crate::output::files::Snapshot;
use crate::output::picture::Cells;
use crate::program::{Edges, Type};

pub(super) struct Mean {
    /// It may hold `{NAME}` for a varied param.
    path: String,
    format: FileFormat,
    snapshot: Snapshot,
}

impl Mean {
    pub fn parse(text: &str) -> std::result::Result<Target, &'static str> {
        let target = Target::parse(text)?;
        target.expression.is_some().then_some(target).ok_or("write an expression, `=` and a file")
    }

    pub fn prepare_all(targets: &[Target], design: &Design, job: &mut Job) -> Result<Vec<Mean>> {
        let mut means = Vec::new();
        for (target, node) in targets.iter().zip(job.program.probes.clone()) {
            let format = writable_format(&target.path, job)?;
            if matches!(format, FileFormat::Rle | FileFormat::Cells) {
                let message = format!("{} cannot hold fractions", target.path.display());
                return Err(usage(message, "write the mean as .asc, .csv or .npy"));
            }
            if !matches!(job.program.graph[node].ty, Type::Truth | Type::Int | Type::Float) {
                let help = "give a number or a truth, such as a kind's name";
                return Err(usage("`--mean` needs a number for each cell", help));
            }
            if matches!(job.program.edges, Edges::Grow(_)) {
                let message = "`--mean` needs the same cells in every run, and this grid grows";
                return Err(usage(message, "drop `edges grow`, and make room with `--pad`"));
            }
            let snapshot = Snapshot::new(&mut job.program, Some(node), FileFormat::Npy)?;
            let mean = Mean { path: target.path.to_string_lossy().into(), format, snapshot };
            NewFile::try_out(Path::new(&mean.path_for(design, 0)))?;
            means.push(mean);
        }
        Ok(means)
    }

    fn path_for(&self, design: &Design, index: u64) -> String {
        let settings = design.names().zip(design.settings(index));
        settings.fold(self.path.clone(), |path, (name, (_, value))| {
            path.replace(&format!("{{{name}}}"), &value.to_string())
        })
    }

    pub fn sample(&self, run: &Run, job: &Job) -> Result<GridFile> {
        self.snapshot.take(run, job.grid_files(), job.grids.margin)
    }

    pub fn sums(&self) -> Sums<'_> {
        Sums { mean: self, files: BTreeMap::new() }
    }
}

/// Runs are added in the sweep's order, so the means do not depend on the threads.
pub(super) struct Sums<'a> {
    mean: &'a Mean,
    /// For each file, its cells' totals and how many runs are in them.
    files: BTreeMap<String, (GridFile, u64)>,
}

impl Sums<'_> {
    pub fn add(
        &mut self,
        design: &Design,
        index: u64,
        mut grid: GridFile,
        job: &Job,
    ) -> Result<()> {
        grid.values.widen(Width::F64);
        grid.name = self.mean.path_for(design, index);
        let Some((total, count)) = self.files.get_mut(&grid.name) else {
            if (self.files.len() as u64 + 1) * 8 * grid.values.len() as u64 > job.max_bytes() {
                return Err(Diagnostic::new(
                    MEMORY_LIMIT,
                    "the means need more memory than is allowed",
                )
                .help("write fewer files, or raise `--max-memory`"));
            }
            self.files.insert(grid.name.clone(), (grid, 1));
            return Ok(());
        };
        grid.must_have_size(total.size, "that of the runs before").map_err(|error| {
            error.help("a mean needs grids of one size; put `{NAME}` in the file's name")
        })?;
        if let (Column::F64(total), Column::F64(values)) = (&mut total.values, &grid.values) {
            total.iter_mut().zip(values).for_each(|(total, value)| *total += value);
        }
        total.missing.resize(total.missing.len().max(grid.missing.len()), false);
        total
            .missing
            .iter_mut()
            .zip(grid.missing)
            .for_each(|(total, is_missing)| *total |= is_missing);
        *count += 1;
        Ok(())
    }

    pub fn write(self, job: &Job) -> Result<()> {
        self.files.into_iter().try_for_each(|(path, (mut grid, count))| {
            if let Column::F64(totals) = &mut grid.values {
                totals.iter_mut().for_each(|total| *total /= count as f64);
                // `inf` and `-inf` together have no mean.
                if totals.iter().any(|mean| mean.is_nan()) {
                    grid.missing.resize(totals.len(), false);
                    grid.missing
                        .iter_mut()
                        .zip(totals)
                        .for_each(|(gap, mean)| *gap |= mean.is_nan());
                }
            }
            if self.mean.format == FileFormat::Png {
                return write_picture(Path::new(&path), &Cells::of_floats(grid), None, job);
            }
            grid.meaning = Meaning::Numbers;
            write_grid(Path::new(&path), self.mean.format, grid, job)
        })
    }
}
