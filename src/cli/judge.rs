//! Decides whether an output is right, alike for `stress` and `test --cases`.

use std::ffi::OsString;
use std::path::Path;
use std::time::Duration;

use super::args::seconds;
use super::console::usage;
use super::files::Scratch;
use super::process::child::{self, End, Ran, Words};
use crate::diagnostic::{Diagnostic, Result};

const TIME_LIMIT: Duration = Duration::from_secs(10);
/// What the user's checker and generator get, since they are not on trial.
pub(super) const TIME_FOR_A_TOOL: Duration = Duration::from_secs(60);
/// An output that is this much longer than twice the answer is not let go on.
const SPARE_OUTPUT: usize = 64 << 10;
/// The same, where a right output need not look like the answer.
const SPARE_OUTPUT_OF_ANY_FORM: usize = 64 << 20;
/// The exit code with which a testlib checker says that the fault is its own, or the answer's.
const CHECKER_FAILED: i32 = 3;

#[derive(clap::Args)]
#[command(next_help_heading = "Judging")]
pub(super) struct JudgeArgs {
    /// Accept a float that is so close to the answer's, absolutely or relatively
    #[arg(long, value_name = "X", value_parser = tolerance, conflicts_with = "checker")]
    pub tolerance: Option<f64>,
    /// Let this judge: it gets the paths of the input, the output and the answer, and exits with 0 to accept
    #[arg(long, value_name = "PROGRAM", value_parser = child::words)]
    pub checker: Option<Words>,
    /// COMMAND hangs if it takes longer [default: 10]
    #[arg(long, value_name = "SECONDS", value_parser = seconds, requires = "command")]
    time_limit: Option<Duration>,
}

fn tolerance(text: &str) -> std::result::Result<f64, &'static str> {
    let tolerance = text.parse().ok().filter(|x: &f64| x.is_finite() && *x >= 0.0);
    tolerance.ok_or("write a number that is not negative, such as 1e-6")
}

/// One run of the user's program.
pub(super) struct Trial {
    pub ran: Ran,
    /// What it did wrong, as it goes on after the program's name.
    pub fault: Option<String>,
    /// What the checker said of it.
    pub remark: String,
}

/// As at a judge, white space at the ends of the lines and of the output does not count.
pub(super) fn trimmed(text: &str) -> String {
    text.trim_end().lines().flat_map(|line| [line.trim_end(), "\n"]).collect()
}

impl JudgeArgs {
    pub fn time_limit(&self) -> Duration {
        self.time_limit.unwrap_or(TIME_LIMIT)
    }

    pub fn room_for(&self, answer: &str) -> usize {
        let is_exact = self.tolerance.is_none() && self.checker.is_none();
        2 * answer.len() + if is_exact { SPARE_OUTPUT } else { SPARE_OUTPUT_OF_ANY_FORM }
    }

    pub fn try_out(
        &self,
        command: &Words,
        input: &[u8],
        answer: &str,
        limit: Duration,
    ) -> Result<Trial> {
        let ran = command.run(&[], input, limit, self.room_for(answer))?;
        let (fault, remark) = match ran.mishap() {
            Some(mishap) => (Some(mishap), String::new()),
            None => match self.objection(input, &String::from_utf8_lossy(&ran.output), answer)? {
                Some(remark) => (Some("gave a wrong answer".into()), remark),
                None => (None, String::new()),
            },
        };
        Ok(Trial { ran, fault, remark })
    }

    /// `None` if the output is right, and else what the checker said, if there is one.
    pub fn objection(&self, input: &[u8], output: &str, answer: &str) -> Result<Option<String>> {
        let Some(checker) = &self.checker else {
            let (output, answer) = (trimmed(output), trimmed(answer));
            let is_close =
                self.tolerance.is_some_and(|tolerance| are_close(&output, &answer, tolerance));
            return Ok((output != answer && !is_close).then(String::new));
        };
        let files = [input, output.as_bytes(), answer.as_bytes()].into_iter().map(Scratch::holding);
        let files = files.collect::<Result<Vec<_>>>()?;
        let paths: Vec<OsString> = files.iter().map(|file| file.path().into()).collect();
        let ran = checker.run(&paths, &[], TIME_FOR_A_TOOL, SPARE_OUTPUT_OF_ANY_FORM)?;
        must_have_started(checker, &ran)?;
        match ran.end {
            End::Exited(status) if status.code().is_some_and(|code| code != CHECKER_FAILED) => {
                let said =
                    String::from_utf8_lossy(&ran.output) + String::from_utf8_lossy(&ran.errors);
                Ok((!status.success()).then(|| said.into_owned()))
            }
            _ => Err(tool_failed(
                "the checker",
                checker,
                &ran,
                "mend it; exit code 0 accepts, and 1 rejects",
            )),
        }
    }
}

/// Two integers must still be equal.
fn are_close(output: &str, answer: &str, tolerance: f64) -> bool {
    let is_whole =
        |word: &str| word.trim_start_matches(['-', '+']).bytes().all(|byte| byte.is_ascii_digit());
    let words_agree =
        |(given, wanted): (&str, &str)| match (given.parse::<f64>(), wanted.parse::<f64>()) {
            (Ok(x), Ok(y)) if y.is_finite() && !(is_whole(given) && is_whole(wanted)) => {
                // The slack keeps a difference of exactly the tolerance, in decimals, within it.
                (x - y).abs() <= (tolerance + 2.0 * f64::EPSILON) * y.abs().max(1.0)
            }
            _ => given == wanted,
        };
    let lines_agree = |(given, wanted): (&str, &str)| {
        let (given, wanted) = (given.split_whitespace(), wanted.split_whitespace());
        given.clone().count() == wanted.clone().count() && given.zip(wanted).all(words_agree)
    };
    output.lines().count() == answer.lines().count()
        && output.lines().zip(answer.lines()).all(lines_agree)
}

fn last_words(ran: &Ran) -> String {
    let errors = String::from_utf8_lossy(&ran.errors);
    errors.trim_end().lines().last().map(|line| format!(": {}", line.trim())).unwrap_or_default()
}

pub(super) fn tool_failed(what: &str, tool: &Words, ran: &Ran, help: &str) -> Box<Diagnostic> {
    let mishap = ran.mishap().unwrap_or_default();
    usage(format!("{what}, {}, {mishap}{}", tool.name(), last_words(ran)), help)
}

/// Refuses the run of an interpreter or a wrapper that did not find the program which it was given.
pub(super) fn must_have_started(command: &Words, ran: &Ran) -> Result<()> {
    let End::Exited(status) = ran.end else { return Ok(()) };
    let errors = String::from_utf8_lossy(&ran.errors);
    let is_missing = |word: &OsString| {
        let (path, word) = (Path::new(word), word.to_string_lossy());
        path.extension().is_some_and(|extension| {
            extension.as_encoded_bytes().iter().all(u8::is_ascii_alphabetic)
        }) && !word.contains([' ', '(', '='])
            && !path.exists()
            && errors.contains(&*word)
            && ["No such file", "not found", "annot find"]
                .iter()
                .any(|words| errors.contains(words))
    };
    let is_unfound = matches!(status.code(), Some(126 | 127)) && !errors.is_empty();
    if !status.success()
        && ran.output.is_empty()
        && (is_unfound || command.0[1..].iter().any(is_missing))
    {
        let message = format!("{} cannot be started{}", command.name(), last_words(ran));
        return Err(usage(message, "check the names in it, and the folder that you are in"));
    }
    Ok(())
}
