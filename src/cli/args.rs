//! The flags that several commands share. Their doc comments are the text of `--help`.

use std::path::PathBuf;
use std::time::Duration;

use clap::ValueEnum;
use clap::builder::{PossibleValuesParser, TypedValueParser};

use super::assignments::{self, assignment, settings};
use super::encoding::EncodingArgs;
use crate::diagnostic;
use crate::input::formats::{DecimalMark, TableOptions};
use crate::library::{FastPaths, Options, Plan};
use crate::program::{Example, Program};

// What to run, and on what.
#[derive(clap::Args)]
pub(super) struct JobArgs {
    /// A rule file, or the name of a bundled one
    pub rules: PathBuf,
    /// Text, or a .rle .cells .csv .tsv .asc .tif .npy or .png grid [default: standard input]
    pub input: Option<PathBuf>,
    /// Take the input, params and seed of the file's Nth example [default: the first]
    #[arg(long, value_name = "N", num_args = 0..=1, default_missing_value = "1")]
    #[arg(value_parser = example_number, conflicts_with = "input")]
    pub example: Option<usize>,
    /// Replace the file's stops with `stop after N`
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(i64).range(0..i64::MAX))]
    #[arg(allow_negative_numbers = true)]
    pub steps: Option<i64>,
    #[command(flatten)]
    pub engine: EngineArgs,
    #[command(flatten)]
    pub grids: GridArgs,
}

#[derive(clap::Args)]
pub(super) struct EngineArgs {
    /// Give a param another value
    #[arg(long, value_name = "NAME=VALUE", value_parser = assignment)]
    pub set: Vec<(String, String)>,
    /// Seed the random draws [default: the example's seed, or 0]
    #[arg(long, value_name = "N", allow_negative_numbers = true)]
    pub seed: Option<u64>,
    #[command(flatten)]
    pub text: EncodingArgs,
    /// How to compute; every plan prints the same bytes
    #[arg(long, value_enum, default_value_t = Plan::Auto)]
    pub plan: Plan,
    /// Switch fast paths off, to measure them; the output stays the same
    #[arg(long, value_name = "PATH,...", value_delimiter = ',', value_parser = fast_path())]
    #[arg(hide_short_help = true)]
    pub without: Vec<FastPaths>,
    /// Use at most so many threads [default: all cores]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u16).range(1..))]
    pub threads: Option<u16>,
    /// Fail a run that takes more steps
    #[arg(long, value_name = "N", help_heading = "Limits")]
    pub max_steps: Option<u64>,
    /// Fail if it takes longer; `sweep` and `test` give each run so long
    #[arg(long, value_name = "SECONDS", value_parser = seconds, help_heading = "Limits")]
    pub timeout: Option<Duration>,
    /// Such as 512M or 4G [default: 75% of what the process may use]
    #[arg(long, value_name = "SIZE", value_parser = size, help_heading = "Limits")]
    pub max_memory: Option<u64>,
}

impl EngineArgs {
    /// The options for a program, or for one of its examples. A flag wins over the example.
    pub fn options(
        &self,
        program: &Program,
        example: Option<&Example>,
    ) -> diagnostic::Result<Options> {
        assignments::must_differ(assignments::names("--set", &self.set))?;
        let mut options = Options::new()
            .plan(self.plan)
            .without(self.without.iter().copied().collect())
            .seed(self.seed.or(example.map(|example| example.seed)).unwrap_or(0))
            .threads(self.threads.map_or(0, usize::from));
        options = self.max_steps.into_iter().fold(options, Options::max_steps);
        options = self.timeout.into_iter().fold(options, Options::timeout);
        options = self.max_memory.into_iter().fold(options, Options::max_memory);
        options.set_params(example.into_iter().flat_map(|example| example.params.clone()));
        options.set_params(settings(program, &self.set)?);
        Ok(options)
    }
}

#[derive(clap::Args)]
#[command(next_help_heading = "Grid files")]
pub(super) struct GridArgs {
    /// Fill a field from a grid file
    #[arg(long, value_name = "NAME=FILE", value_parser = assignment)]
    pub field: Vec<(String, String)>,
    /// Supply a `read table` from a CSV, whose header names the columns; repeat it for the next
    #[arg(long, value_name = "FILE.csv", conflicts_with = "example")]
    pub table: Vec<PathBuf>,
    /// Add a margin of the first kind around the grid
    #[arg(long, value_name = "N", default_value_t = 0)]
    pub pad: u32,
    /// Whether a CSV's first row names the columns
    #[arg(long, value_enum)]
    header: Option<Answer>,
    /// Whether a CSV's first column names the rows
    #[arg(long, value_enum)]
    index: Option<Answer>,
    /// Whether a CSV's rows and columns that look like totals are to be left out
    #[arg(long, value_enum)]
    totals: Option<Answer>,
    /// Whether the empty rows and columns around a CSV are a margin, and not missing cells
    #[arg(long, value_enum)]
    margin: Option<Answer>,
    /// What starts a fraction in a CSV
    #[arg(long, value_enum)]
    decimal: Option<Decimal>,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Answer {
    Yes,
    No,
}

#[derive(Clone, Copy, ValueEnum)]
enum Decimal {
    Point,
    Comma,
}

impl GridArgs {
    pub fn table_options(&self) -> TableOptions {
        TableOptions {
            has_header: self.header.map(|answer| answer == Answer::Yes),
            has_index: self.index.map(|answer| answer == Answer::Yes),
            has_totals: self.totals.map(|answer| answer == Answer::Yes),
            has_margin: self.margin.map(|answer| answer == Answer::Yes),
            decimal: self.decimal.map(|mark| match mark {
                Decimal::Point => DecimalMark::Point,
                Decimal::Comma => DecimalMark::Comma,
            }),
        }
    }
}

fn fast_path() -> impl TypedValueParser<Value = FastPaths> {
    let spelled = |name: &str| name.to_lowercase().replace('_', "-");
    let names = FastPaths::all().iter_names().map(|(name, _)| &*spelled(name).leak());
    PossibleValuesParser::new(names).map(move |given| {
        let named = FastPaths::all().iter_names().filter(|(name, _)| spelled(name) == given);
        named.map(|(_, path)| path).collect()
    })
}

fn example_number(text: &str) -> Result<usize, &'static str> {
    (text.parse().ok().filter(|&number| number > 0))
        .ok_or("examples count from 1; for the first, write `--example` after the rule file")
}

pub(super) fn seconds(text: &str) -> Result<Duration, &'static str> {
    let seconds = text.strip_suffix('s').unwrap_or(text).parse().ok().filter(|&n: &f64| n > 0.0);
    (seconds.and_then(|seconds| Duration::try_from_secs_f64(seconds).ok()))
        .ok_or("write a number of seconds above 0, such as 10 or 0.5")
}

pub(super) fn size(text: &str) -> Result<u64, &'static str> {
    const HELP: &str = "write a number of bytes, perhaps with K, M, G or T, such as 512M";
    let text = text.to_ascii_uppercase();
    let (number, unit) = text.split_at(text.find(char::is_alphabetic).unwrap_or(text.len()));
    let unit = unit.strip_suffix("IB").or(unit.strip_suffix('B')).unwrap_or(unit);
    let power = ["", "K", "M", "G", "T"].iter().position(|&known| known == unit).ok_or(HELP)?;
    let bytes = number.trim().parse::<f64>().map_err(|_| HELP)? * (1u64 << (10 * power)) as f64;
    if bytes >= 1.0 { Ok(bytes as u64) } else { Err(HELP) }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn sizes_take_the_usual_units() {
        for text in ["1536k", "1.5M", "1.5 MiB", "1.5mb", "1572864", "1572864B"] {
            assert_eq!(size(text), Ok(3 << 19), "{text}");
        }
        for text in ["", "0", "-1M", "M", "1X", "1e3", "inf"] {
            assert!(size(text).is_err(), "{text}");
        }
    }
}
