//! `--mean`: each cell's mean over the runs.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;
use std::path::Path;

use unicode_normalization::UnicodeNormalization;

use super::design::Design;
use crate::cli::console::usage;
use crate::cli::drawing::{LookArgs, write_picture};
use crate::cli::job::Job;
use crate::cli::save::{writable_format, write_grid};
use crate::cli::target::Target;
use crate::diagnostic::{Result, quoted};
use crate::grid::{Column, Width};
use crate::input::formats::FileFormat;
use crate::input::{GridFile, Meaning};
use crate::library::Run;
use crate::output::files::Snapshot;
use crate::output::picture::CellBox;
use crate::program::{Edges, Type};

/// A piece of a file's name.
enum Piece {
    Text(String),
    /// `{NAME}`, for the nth of the varied params.
    Varied(usize),
}

fn pieces(mut name: &str, design: &Design) -> Result<Vec<Piece>> {
    let mut pieces = Vec::new();
    while let Some((text, rest)) = name.split_once('{')
        && let Some((param, rest)) = rest.split_once('}')
    {
        let nth = design.names().position(|varied| varied.nfc().eq(param.trim().nfc()));
        let nth = nth.ok_or_else(|| {
            let known: Vec<_> = design.names().map(|name| format!("`{{{name}}}`")).collect();
            let help = match known[..] {
                [] => "drop the braces, or give the param several values with `--vary`".into(),
                _ => format!("the name may hold {}", known.join(", ")),
            };
            usage(format!("{} in the name of a mean is no varied param", quoted(param)), help)
        })?;
        pieces.extend([Piece::Text(text.into()), Piece::Varied(nth)]);
        name = rest;
    }
    pieces.push(Piece::Text(name.into()));
    Ok(pieces)
}

pub(super) struct Mean {
    name: Vec<Piece>,
    format: FileFormat,
    snapshot: Snapshot,
}

impl Mean {
    pub fn parse(text: &str) -> std::result::Result<Target, &'static str> {
        let target = Target::parse(text)?;
        target.expression.is_some().then_some(target).ok_or("write an expression, `=` and a file")
    }

    pub fn prepare_all(
        targets: &[Target],
        design: &Design,
        runs: Range<u64>,
        job: &mut Job,
    ) -> Result<Vec<Mean>> {
        let mut means = Vec::new();
        for (target, node) in targets.iter().zip(job.rules.program().probes.clone()) {
            let format = writable_format(&target.path, job)?;
            if matches!(format, FileFormat::Rle | FileFormat::Cells) {
                let message = format!("{} cannot hold fractions", target.path.display());
                return Err(usage(message, "write the mean as .asc, .csv or .npy"));
            }
            if !matches!(job.rules.program().graph[node].ty, Type::Truth | Type::Int | Type::Float)
            {
                let help = "give a number or a truth, such as a kind's name";
                return Err(usage("`--mean` needs a number for each cell", help));
            }
            if matches!(job.rules.program().edges, Edges::Grow(_)) {
                let message = "`--mean` needs the same cells in every run, and this grid grows";
                return Err(usage(
                    message,
                    "write `edges KIND` in its place, with a `--pad` that the pattern never crosses",
                ));
            }
            let snapshot = Snapshot::new(job.rules.program(), node, FileFormat::Npy)?;
            let mean =
                Mean { name: pieces(&target.path.to_string_lossy(), design)?, format, snapshot };
            mean.claim_files(design, runs.clone(), job)?;
            means.push(mean);
        }
        Ok(means)
    }

    /// Claims each file that these runs add to. Two that get one name are refused as any others are.
    fn claim_files(&self, design: &Design, runs: Range<u64>, job: &mut Job) -> Result<()> {
        let combinations = if self.name.len() > 1 { design.combinations } else { 1 };
        let mut claimed = BTreeSet::new();
        for index in runs.take(combinations.try_into().unwrap_or(usize::MAX)) {
            if claimed.insert(self.name_for(design, index)) {
                job.claims.result(Path::new(&self.path_for(design, index)), "--mean", None)?;
            }
        }
        Ok(())
    }

    fn name_for(&self, design: &Design, index: u64) -> Vec<String> {
        let values: Vec<_> = design.settings(index).map(|(_, value)| value).collect();
        let text = |piece: &Piece| match piece {
            Piece::Text(text) => text.clone(),
            Piece::Varied(nth) => values[*nth].to_string(),
        };
        self.name.iter().map(text).collect()
    }

    fn path_for(&self, design: &Design, index: u64) -> String {
        self.name_for(design, index).concat()
    }

    pub fn sample(&self, run: &Run, job: &Job) -> Result<GridFile> {
        self.snapshot.take(run.inner(), job.grids.iter(), job.grids.margin)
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
    pub fn add(&mut self, design: &Design, index: u64, mut grid: GridFile) -> Result<()> {
        grid.values.widen(Width::F64);
        grid.name = self.mean.path_for(design, index);
        let Some((total, count)) = self.files.get_mut(&grid.name) else {
            self.files.insert(grid.name.clone(), (grid, 1));
            return Ok(());
        };
        grid.must_have_size(total.size, "that of the runs before").map_err(|error| {
            error.help("a mean needs grids of one size; put `{NAME}` in the file's name")
        })?;
        if let (Column::F64(total), Column::F64(values)) = (&mut total.values, &grid.values) {
            total.iter_mut().zip(values).for_each(|(total, value)| *total += value);
        }
        // A mean over only the runs that have a value would be biased.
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
        if self.files.is_empty() {
            let message = "no case was run, so there is no mean to write";
            return Err(usage(message, "check the input, and that each shard gets a run"));
        }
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
                return write_picture(
                    Path::new(&path),
                    &CellBox::of_floats(grid),
                    "",
                    &LookArgs::default(),
                    job,
                );
            }
            grid.meaning = Meaning::Numbers;
            write_grid(Path::new(&path), self.mean.format, grid, job)
        })
    }
}
