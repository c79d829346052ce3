//! `check`: every error and warning, without a run.

use std::io::{self, IsTerminal};
use std::path::PathBuf;

use super::console::{self, CommandResult, Failure};
use super::encoding::EncodingArgs;
use super::files;
use super::rule_file::RuleFile;
use crate::diagnostic::{Class, counted, to_json};

const EXAMPLES: &str = "\
Examples:
  gridrule check mine.rules
  gridrule check rules/ --deny-warnings
  gridrule check mine.rules --format json";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub(super) struct CheckArgs {
    /// Rule files, or folders of them
    #[arg(required = true)]
    rules: Vec<PathBuf>,
    /// With json, one object a line goes to standard output
    #[arg(long, value_enum, default_value_t = Format::Text)]
    format: Format,
    /// Fail on a warning too
    #[arg(long)]
    deny_warnings: bool,
    #[command(flatten)]
    text: EncodingArgs,
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum Format {
    Text,
    Json,
}

pub(super) fn check(args: &CheckArgs) -> CommandResult {
    let (paths, mut outcome) = (files::rule_files(&args.rules)?, Ok(()));
    let mut first_code = None;
    for path in &paths {
        let file = match RuleFile::load(path, &[], args.text) {
            Ok(file) => file,
            Err(error) => {
                outcome = outcome.and(Err(Failure::Exit(Failure::from(error).report())));
                continue;
            }
        };
        match args.format {
            Format::Text => file.show_diagnostics(),
            Format::Json => (file.diagnostics.iter())
                .try_for_each(|each| console::print(to_json(each, &file.sources("")) + "\n"))?,
        }
        first_code = first_code.or(file.diagnostics.first().map(|first| first.code.name));
        if file.program.is_none() {
            outcome = outcome.and(Err(file.failure()));
        } else if args.deny_warnings && !file.diagnostics.is_empty() {
            outcome = outcome.and(Err(Failure::of_class(Class::Rules)));
        }
    }
    if args.format == Format::Text && io::stderr().is_terminal() {
        match first_code {
            Some(code) => console::note(&format!("for an example, run `gridrule explain {code}`")),
            None if outcome.is_ok() => {
                console::note(&format!("no mistakes in {}", counted(paths.len(), "file")));
            }
            None => {}
        }
    }
    outcome
}
