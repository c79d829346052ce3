//! The commands and their flags. What stands in the doc comments here is the text of `--help`.

use std::path::PathBuf;
use std::time::Duration;

use clap::builder::{PossibleValuesParser, TypedValueParser};
use clap::{Parser, Subcommand, ValueEnum};

use super::check::CheckArgs;
use super::encoding::EncodingArgs;
use super::flags;
use super::fmt::FmtArgs;
use super::grids::GridArgs;
use super::rule_file::settings;
use super::run::RunArgs;
use super::serve::ServeArgs;
use super::sweep::SweepArgs;
use super::test::TestArgs;
use super::watch::WatchArgs;
use super::why::WhyArgs;
use crate::diagnostic;
use crate::engine::{FastPaths, Limits, Options, PlanChoice, Tuning};
use crate::program::{Example, Program};

const EXAMPLES: &str = "\
Examples:
  gridrule list                          see the bundled rule files
  gridrule run iceberg --example         run one on the input of its example
  gridrule show iceberg > mine.rules     start your own from one
  gridrule test mine.rules               run the examples inside it
  gridrule run mine.rules input.txt      run it on an input
  gridrule run life glider.rle --steps 40 --save later.rle

Exit codes:
  0 done   1 an example failed   2 wrong usage, or a file cannot be read or written
  3 error in the rule file   4 error in the input   5 run error   6 a limit was reached";

const PLAN_EXAMPLES: &str = "\
Examples:
  gridrule plan earthquake
  gridrule plan mine.rules input.txt";

const COMPLETIONS_EXAMPLES: &str = "\
Examples:
  source <(gridrule completions bash)    in ~/.bashrc
  gridrule completions zsh > ~/.zfunc/_gridrule
  gridrule completions fish > ~/.config/fish/completions/gridrule.fish";

const NEW_EXAMPLES: &str = "\
Examples:
  gridrule new B36/S23 > highlife.rules
  gridrule new B3/S23:T80,40             on a torus of 80 columns and 40 rows
  gridrule new 345/2/4                   Generations: survive/birth/states
  gridrule new R5,C2,S33-57,B34-45       Larger than Life";

/// Runs grid problems, cellular automata and spread models from a short file of rules.
#[derive(Parser)]
#[command(name = "gridrule", version, after_help = EXAMPLES)]
pub(super) struct Args {
    #[command(subcommand)]
    pub command: Command,
}

#[derive(Subcommand)]
pub(super) enum Command {
    /// Run a rule file on an input
    Run(RunArgs),
    /// Report every error and warning in rule files, without running them
    Check(CheckArgs),
    /// Run the examples in rule files, or a judge's cases
    Test(TestArgs),
    /// Say which plan a rule file gets, and why
    #[command(after_help = PLAN_EXAMPLES)]
    Plan(JobArgs),
    /// Play a run in the terminal, forwards and backwards
    Watch(WatchArgs),
    /// Tell why a cell changed, or why it did not
    Why(WhyArgs),
    /// Run every combination of params with many seeds, and print a CSV row for each run
    Sweep(SweepArgs),
    /// Print a rule file for a Life-like, Generations or Larger than Life rule string
    #[command(after_help = NEW_EXAMPLES)]
    New {
        /// Such as B3/S23
        rulestring: String,
    },
    /// List the bundled rule files
    List,
    /// Print a bundled rule file, as the start of your own
    Show {
        /// One of those that `gridrule list` names
        name: String,
    },
    /// Explain an error or a warning, with a wrong and a mended example
    Explain {
        /// The name in a message's brackets, such as row-length; leave it out to list them
        code: Option<String>,
    },
    /// Lay rule files out in the one style
    Fmt(FmtArgs),
    /// Serve an editor, by the Language Server Protocol on standard input and output
    Lsp(ServeArgs),
    /// Print a completion script for a shell
    #[command(after_help = COMPLETIONS_EXAMPLES)]
    Completions { shell: clap_complete::Shell },
}

impl Command {
    /// The flags of a run, if the command makes any.
    pub fn engine(&self) -> Option<&EngineArgs> {
        match self {
            Command::Run(RunArgs { job, .. })
            | Command::Plan(job)
            | Command::Watch(WatchArgs { job, .. })
            | Command::Why(WhyArgs { job, .. })
            | Command::Sweep(SweepArgs { job, .. }) => Some(&job.engine),
            Command::Test(args) => Some(&args.engine),
            _ => None,
        }
    }
}

// What to run, and on what.
#[derive(clap::Args)]
pub(super) struct JobArgs {
    /// A rule file, or the name of a bundled one
    pub rules: PathBuf,
    /// Text, or a .rle .cells .csv .tsv .asc .npy or .png grid [default: standard input]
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

#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub(super) enum Plan {
    Auto,
    Bfs,
    Stepwise,
    Bytecode,
    Reference,
}

impl EngineArgs {
    /// The options for a program, or for one of its examples. A flag wins over the example.
    pub fn options(
        &self,
        program: &Program,
        example: Option<&Example>,
    ) -> diagnostic::Result<Options> {
        flags::must_differ(flags::names("--set", &self.set))?;
        let mut params = example.map_or(Vec::new(), |example| example.params.clone());
        params.extend(settings(program, &self.set)?);
        let plan = match self.plan {
            Plan::Auto => PlanChoice::Auto,
            Plan::Bfs => PlanChoice::Bfs,
            Plan::Stepwise => PlanChoice::Stepwise,
            Plan::Bytecode => PlanChoice::Bytecode,
            Plan::Reference => PlanChoice::Reference,
        };
        let fast_paths = !self.without.iter().copied().collect::<FastPaths>();
        Ok(Options {
            plan,
            tuning: Tuning { fast_paths, ..Tuning::default() },
            params,
            seed: self.seed.or(example.map(|example| example.seed)).unwrap_or(0),
            threads: self.threads.map_or(0, usize::from),
            limits: self.limits(),
            ..Options::default()
        })
    }

    pub fn limits(&self) -> Limits {
        let max_memory = self.max_memory.or_else(crate::memory::default_limit);
        Limits { max_steps: self.max_steps, timeout: self.timeout, max_memory }
    }
}

pub(super) fn assignment(text: &str) -> Result<(String, String), &'static str> {
    let (name, value) = text.split_once('=').ok_or("write a name, then `=`, then its value")?;
    Ok((name.trim().into(), value.into()))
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

fn seconds(text: &str) -> Result<Duration, &'static str> {
    let seconds = text.strip_suffix('s').unwrap_or(text).parse().ok().filter(|&n: &f64| n > 0.0);
    (seconds.and_then(|seconds| Duration::try_from_secs_f64(seconds).ok()))
        .ok_or("write a number of seconds above 0, such as 10 or 0.5")
}

fn size(text: &str) -> Result<u64, &'static str> {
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
    use clap::CommandFactory;

    use super::*;

    #[test]
    fn the_arguments_are_well_formed() {
        Args::command().debug_assert();
    }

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
