//! A rule file as a problem: the inputs that it allows, and its answer to each.

use std::io::Write;
use std::path::{Path, PathBuf};
use std::time::Duration;

use crate::cli::args::{seconds, size};
use crate::cli::assignments::{self, assignment, settings};
use crate::cli::console::{CommandResult, Failure};
use crate::cli::encoding::EncodingArgs;
use crate::cli::files::{self, Claims};
use crate::cli::rule_file::RuleFile;
use crate::diagnostic::{Diagnostic, Result};
use crate::generate::Generator;
use crate::input::Input;
use crate::library::{Options, Rules};
use crate::output::KeptText;

const TIME_FOR_EACH: Duration = Duration::from_secs(60);

#[derive(clap::Args)]
pub(in crate::cli) struct ModelArgs {
    /// A rule file, or the name of a bundled one
    rules: PathBuf,
    /// Give a param another value
    #[arg(long, value_name = "NAME=VALUE", value_parser = assignment)]
    set: Vec<(String, String)>,
    #[command(flatten)]
    pub text: EncodingArgs,
    /// Fail if the rule file takes longer on one input [default: 60]
    #[arg(long, value_name = "SECONDS", value_parser = seconds, help_heading = "Limits")]
    timeout: Option<Duration>,
    /// Such as 512M or 4G [default: 75% of what the process may use]
    #[arg(long, value_name = "SIZE", value_parser = size, help_heading = "Limits")]
    pub max_memory: Option<u64>,
}

pub(super) struct Model {
    pub file: RuleFile,
    pub options: Options,
    rules: Rules,
}

impl ModelArgs {
    pub(super) fn load(&self) -> CommandResult<Model> {
        let mut file = RuleFile::load(&self.rules, &[], self.text)?;
        let rules = Rules::new(file.take_program()?, &*file.text);
        assignments::must_differ(assignments::names("--set", &self.set))?;
        let options = Options::new().timeout(self.timeout.unwrap_or(TIME_FOR_EACH));
        let mut options = self.max_memory.into_iter().fold(options, Options::max_memory);
        options.set_params(settings(rules.program(), &self.set)?);
        Ok(Model { file, options, rules })
    }

    /// The files that no result may replace.
    pub(super) fn claims(&self) -> Result<Claims> {
        let mut claims = Claims::default();
        if self.rules.is_file() {
            claims.input(&self.rules, "the rule file", Vec::new())?;
        }
        claims.standard_outputs().map(|()| claims)
    }
}

impl Model {
    pub fn generator(&self) -> Generator<'_> {
        Generator::new(&self.rules, self.options.clone())
    }

    pub fn answer(&self, input: &str) -> Result<String> {
        let mut output = KeptText { text: String::new(), max_bytes: self.options.max_bytes() };
        self.rules.open(Input::text(input.as_bytes()), &self.options)?.finish_all(&mut output)?;
        Ok(output.text)
    }

    pub fn fail(&self, error: &Diagnostic) -> Failure {
        self.file.fail(error, "input")
    }
}

pub(super) fn answer_path(input: &Path) -> PathBuf {
    input.with_extension("ans")
}

/// Writes an input, and its answer beside it.
pub(super) fn write_case(path: &Path, input: &str, answer: &str) -> Result<()> {
    files::write(path, |file| file.write_all(input.as_bytes()))?;
    files::write(&answer_path(path), |file| file.write_all(answer.as_bytes()))
}
