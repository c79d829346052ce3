//! The commands. What stands in the doc comments here is the text of `--help`.

use clap::{Parser, Subcommand};

use super::args::{EngineArgs, JobArgs};
use super::check::CheckArgs;
use super::fmt::FmtArgs;
use super::run::RunArgs;
use super::serve::ServeArgs;
use super::stress::{GenArgs, StressArgs, ValidateArgs};
use super::sweep::SweepArgs;
use super::test::TestArgs;
use super::watch::WatchArgs;
use super::why::WhyArgs;

const EXAMPLES: &str = "\
Examples:
  gridrule list                          see the bundled rule files
  gridrule run iceberg --example         run one on the input of its example
  gridrule show iceberg > mine.rules     start your own from one
  gridrule test mine.rules               run the examples inside it
  gridrule run mine.rules input.txt      run it on an input
  gridrule stress mine.rules -- ./mine   find an input that breaks your program
  gridrule run life glider.rle --steps 40 --save later.rle

Exit codes:
  0 done   1 a test failed   2 wrong usage, or a file cannot be read or written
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

// Building the flags of every command would be a seventh of a short run.
#[derive(Subcommand)]
#[command(defer = true)]
pub(super) enum Command {
    /// Run a rule file on an input
    Run(RunArgs),
    /// Report every error and warning in rule files, without running them
    Check(CheckArgs),
    /// Run the examples in rule files, or a judge's cases
    Test(TestArgs),
    /// Print a valid input for a rule file, or write many with their answers
    Gen(GenArgs),
    /// Check that inputs keep to what a rule file reads and assumes
    Validate(ValidateArgs),
    /// Find a small input on which your program and a rule file disagree
    Stress(StressArgs),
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

    pub fn max_memory(&self) -> Option<u64> {
        match self {
            Command::Gen(GenArgs { model, .. })
            | Command::Validate(ValidateArgs { model, .. })
            | Command::Stress(StressArgs { model, .. }) => model.max_memory,
            _ => self.engine()?.max_memory,
        }
    }
}

#[cfg(test)]
mod tests {
    use clap::CommandFactory;

    use super::*;

    #[test]
    fn the_arguments_are_well_formed() {
        Args::command().debug_assert();
    }
}
