//! `--mean`: each cell's mean over the runs.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;
use std::path::Path;

use unicode_normalization::UnicodeNormalization;

use super::condition::Probe;
use super::design::Design;
use crate::cli::console::usage;
use crate::cli::drawing::{LookArgs, Medium, write_picture};
use crate::cli::grids::{writable_format, write_grid};
use crate::cli::job::Job;
use crate::cli::target::Target;
use crate::diagnostic::{Result, quoted};
use crate::grid::{Column, Width};
use crate::input::formats::FileFormat;
use crate::input::{GridFile, Meaning};
use crate::library::Run;
use crate::output::files::Snapshot;
use crate::output::picture::CellBox;
use crate::program::{Edges, Type, Value};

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

#[derive(Clone, Copy)]
enum Output {
    Grid(FileFormat),
    Picture(Medium),
}

pub(super) struct Mean {
    name: Vec<Piece>,
    output: Output,
    /// As the user wrote it, for a legend.
    subject: String,
    snapshot: Snapshot,
    /// Where a run counts, if it does not count everywhere.
    condition: Option<Snapshot>,
}

/// What one run adds to a mean.
pub(super) struct Sample {
    /// It is 0 where the run does not count.
    values: GridFile,
    /// Whether the run counts at each cell. It is empty if there is no condition.
    counts_at: Vec<bool>,
}

impl Mean {
    pub fn parse(text: &str) -> std::result::Result<Target, &'static str> {
        let target = Target::parse(text)?;
        target.expression.is_some().then_some(target).ok_or("write an expression, `=` and a file")
    }

    pub fn prepare_all(
        targets: &[Target],
        probes: &[Probe],
        design: &Design,
        runs: Range<u64>,
        job: &mut Job,
    ) -> Result<Vec<Mean>> {
        let mut means = Vec::new();
        for (target, &Probe { value: node, condition }) in targets.iter().zip(probes) {
            let output = match Medium::of(&target.path) {
                Some(Medium::Svg) => Output::Picture(Medium::Svg),
                _ => match writable_format(&target.path, job)? {
                    FileFormat::Png => Output::Picture(Medium::Png),
                    format => Output::Grid(format),
                },
            };
            if matches!(output, Output::Grid(FileFormat::Rle | FileFormat::Cells)) {
                let message = format!("{} cannot hold fractions", target.path.display());
                return Err(usage(message, "write the mean as .tif, .asc, .csv or .npy"));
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
            if condition.is_some_and(|node| job.rules.program().graph[node].ty != Type::Truth) {
                let help = "give a kind's name or a comparison, as in `arrival where burnt`";
                return Err(usage("`where` in `--mean` needs a truth for each cell", help));
            }
            let snapshot_of = |node| Snapshot::new(job.rules.program(), node, FileFormat::Npy);
            let mean = Mean {
                name: pieces(&target.path.to_string_lossy(), design)?,
                output,
                subject: format!("mean of {}", target.expression.as_deref().unwrap_or_default()),
                snapshot: snapshot_of(node)?,
                condition: condition.map(snapshot_of).transpose()?,
            };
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

    pub fn picture(&self) -> Option<(Medium, Type)> {
        if let Output::Picture(medium) = self.output { Some((medium, Type::Float)) } else { None }
    }

    pub fn sample(&self, run: &Run, job: &Job) -> Result<Sample> {
        let take = |of: &Snapshot| of.take(run.inner(), job.grids.iter(), job.grids.margin);
        let mut values = take(&self.snapshot)?;
        let Some(condition) = self.condition.as_ref().map(take).transpose()? else {
            return Ok(Sample { values, counts_at: Vec::new() });
        };
        let holds = |index| !condition.is_missing(index) && condition.values.code(index) != 0;
        let counts_at: Vec<bool> = (0..condition.values.len()).map(holds).collect();
        for index in (0..counts_at.len()).filter(|&index| !counts_at[index]) {
            values.values.set(index, &Value::Int(0));
        }
        values.missing.iter_mut().zip(&counts_at).for_each(|(gap, counts)| *gap &= counts);
        Ok(Sample { values, counts_at })
    }

    pub fn sums(&self) -> Sums<'_> {
        Sums { mean: self, files: BTreeMap::new() }
    }
}

/// Runs are added in the sweep's order, so the means do not depend on the threads.
pub(super) struct Sums<'a> {
    mean: &'a Mean,
    files: BTreeMap<String, Total>,
}

struct Total {
    grid: GridFile,
    runs: u64,
    /// Under a condition, how many of the runs counted at each cell.
    runs_at: Vec<u64>,
}

impl Sums<'_> {
    pub fn add(&mut self, design: &Design, index: u64, sample: Sample) -> Result<()> {
        let Sample { values: mut grid, counts_at } = sample;
        grid.values.widen(Width::F64);
        grid.name = self.mean.path_for(design, index);
        let Some(Total { grid: total, runs, runs_at }) = self.files.get_mut(&grid.name) else {
            let runs_at = counts_at.into_iter().map(u64::from).collect();
            self.files.insert(grid.name.clone(), Total { grid, runs: 1, runs_at });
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
        runs_at.iter_mut().zip(counts_at).for_each(|(runs, counts)| *runs += u64::from(counts));
        *runs += 1;
        Ok(())
    }

    pub fn write(self, look: &LookArgs, job: &Job) -> Result<()> {
        if self.files.is_empty() {
            let message = "no case was run, so there is no mean to write";
            return Err(usage(message, "check the input, and that each shard gets a run"));
        }
        self.files.into_iter().try_for_each(|(path, Total { mut grid, runs, runs_at })| {
            if let Column::F64(totals) = &mut grid.values {
                for (index, total) in totals.iter_mut().enumerate() {
                    *total /= *runs_at.get(index).unwrap_or(&runs) as f64;
                }
                // No runs have no mean, and nor have `inf` and `-inf` together.
                if totals.iter().any(|mean| mean.is_nan()) {
                    grid.missing.resize(totals.len(), false);
                    grid.missing
                        .iter_mut()
                        .zip(totals)
                        .for_each(|(gap, mean)| *gap |= mean.is_nan());
                }
            }
            let path = Path::new(&path);
            grid.meaning = Meaning::Numbers;
            match self.mean.output {
                Output::Grid(format) => write_grid(path, format, grid, job),
                Output::Picture(_) => {
                    write_picture(path, &CellBox::of_floats(grid), &self.mean.subject, look, job)
                }
            }
        })
    }
}
