//! `test`: a file's own examples, or a judge's cases.

mod cases;

use std::ffi::OsString;
use std::io::{self, Write};
use std::path::PathBuf;
use std::time::Duration;

use similar::TextDiff;

use super::args::EngineArgs;
use super::console::{self, CommandResult, Failure};
use super::files;
use super::job::EXAMPLE_NAME;
use super::judge::{JudgeArgs, must_have_started, trimmed};
use super::process::child::Words;
use super::process::watchdog;
use super::rule_file::RuleFile;
use super::stress::remarks;
use crate::diagnostic::{Diagnostic, Result, printable, render};
use crate::input::Input;
use crate::library::{Options, Rules};
use crate::output::TextPrinter;
pub(super) use cases::inputs_in;
use cases::{Case, cases_in};

const TIME_FOR_EACH: Duration = Duration::from_secs(60);
const DIFF_LINES: usize = 40;
const DIFF_COLUMNS: usize = 200;

const EXAMPLES: &str = "\
Examples:
  gridrule test mine.rules
  gridrule test rules/
  gridrule test mine.rules --cases data/
  gridrule test mine.rules --cases finds/ -- python3 mine.py";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
#[command(group = clap::ArgGroup::new("judging").multiple(true).requires("cases")
    .args(["tolerance", "checker", "command"]))]
pub(super) struct TestArgs {
    /// Rule files, or folders of them
    #[arg(required = true, value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// Run each NAME.in in and below this folder against its NAME.ans or NAME.out, and no example
    #[arg(long, value_name = "DIR")]
    cases: Option<PathBuf>,
    #[command(flatten)]
    pub engine: EngineArgs,
    /// Run this program on the cases, in place of the rule file. No shell runs it
    #[arg(last = true, help_heading = None)]
    #[arg(conflicts_with_all = ["set", "seed", "plan", "without", "threads", "max_steps", "timeout"])]
    command: Vec<OsString>,
    #[command(flatten)]
    judge: JudgeArgs,
}

#[derive(Default)]
struct Tally {
    passed: usize,
    failed: usize,
}

pub(super) fn test(args: &TestArgs) -> CommandResult {
    let cases = args.cases.as_deref().map(cases_in).transpose()?;
    let (mut tally, mut outcome) = (Tally::default(), Ok(()));
    let paths = files::rule_files(&args.paths)?;
    if paths.len() > 1 && !args.command.is_empty() {
        let message = "a command takes the place of one rule file, and there are several";
        return Err(console::usage(message, "name the one that the cases are for").into());
    }
    for path in paths {
        watchdog::allow(args.engine.timeout);
        let mut file = RuleFile::load(&path, &[], args.engine.text)?;
        let rules = match file.take_program() {
            Ok(program) => Rules::new(program, &*file.text),
            Err(failure) => {
                outcome = outcome.and(Err(failure));
                continue;
            }
        };
        // A wrong `--set` is refused even if the file has no example.
        let _ = args.engine.options(rules.program(), None)?;
        let (engine, judge) = (&args.engine, &args.judge);
        let command = (!args.command.is_empty()).then(|| Words(args.command.clone()));
        let mut tester =
            Tester { file: &file, rules: &rules, args: engine, judge, command, tally: &mut tally };
        match &cases {
            Some(cases) => cases.iter().try_for_each(|case| tester.case(case)),
            None => tester.examples(),
        }?;
    }
    console::print(format!("{} passed, {} failed\n", tally.passed, tally.failed))?;
    outcome.and(if tally.failed > 0 { Err(Failure::DIFFERENCE) } else { Ok(()) })
}

struct Tester<'a> {
    file: &'a RuleFile,
    rules: &'a Rules,
    args: &'a EngineArgs,
    judge: &'a JudgeArgs,
    /// What is tested in place of the file.
    command: Option<Words>,
    tally: &'a mut Tally,
}

impl Tester<'_> {
    fn examples(&mut self) -> CommandResult {
        if self.rules.program().examples.is_empty() {
            console::note(&format!("{} has no `example` to run", self.file.name));
        }
        for example in &self.rules.program().examples {
            let options = self.args.options(self.rules.program(), Some(example))?;
            let wanted = example.output.as_deref();
            let fault = match self.output(Input::text(example.input.as_bytes()), options, wanted) {
                Ok(printed) => wanted.and_then(|wanted| diff(wanted, &printed)),
                Err(error) => Some(self.rendered(&error, EXAMPLE_NAME)),
            };
            self.record(&example.name, fault)?;
        }
        Ok(())
    }

    fn case(&mut self, Case { input, answer }: &Case) -> CommandResult {
        watchdog::allow(self.args.timeout);
        let options = self.args.options(self.rules.program(), None)?;
        let max_bytes = options.max_bytes();
        let read = |path| files::read_all(files::open(path)?, path, max_bytes);
        let wanted = self.args.text.text(&answer.to_string_lossy(), read(answer)?)?;
        let name = input.to_string_lossy();
        let differences =
            |printed: &str| diff(&trimmed(&wanted), &trimmed(printed)).unwrap_or_default();
        if let Some(command) = &self.command {
            let trial =
                self.judge.try_out(command, &read(input)?, &wanted, self.judge.time_limit())?;
            if self.tally.passed == 0 {
                must_have_started(command, &trial.ran)?;
            }
            let details = trial.fault.as_ref().map(|_| match trial.ran.mishap() {
                Some(mishap) => format!("it {mishap}\n"),
                None => differences(&String::from_utf8_lossy(&trial.ran.output)),
            });
            return self.record(&name, details.map(|details| details + &remarks(&trial)));
        }
        let fault =
            match self.output(self.args.text.input(files::open(input)?), options, Some(&wanted)) {
                Ok(printed) => {
                    watchdog::allow(None);
                    let given =
                        if self.judge.checker.is_some() { read(input)? } else { Vec::new() };
                    let objection = self.judge.objection(&given, &printed, &wanted)?;
                    objection.map(|remark| differences(&printed) + &printable(&remark))
                }
                Err(error) => Some(self.rendered(&error, &name)),
            };
        self.record(&name, fault)
    }

    fn output(&self, input: Input, options: Options, wanted: Option<&str>) -> Result<String> {
        let timeout = self.args.timeout.unwrap_or(TIME_FOR_EACH);
        watchdog::allow_run(Some(timeout));
        let room = wanted.map(|wanted| self.judge.room_for(wanted));
        let mut out = TextPrinter::new(Capture { bytes: Vec::new(), room });
        match self.rules.open(input, &options.timeout(timeout))?.finish_all(&mut out) {
            // Without this mark, a flood of blank lines would be trimmed and pass.
            Err(_) if out.is_closed => out.writer.bytes.extend("…\n".as_bytes()),
            finished => finished?,
        }
        Ok(String::from_utf8_lossy(&out.writer.bytes).into_owned())
    }

    fn rendered(&self, error: &Diagnostic, input_name: &str) -> String {
        render(error, &self.file.sources(input_name), console::style_of(&io::stdout()))
    }

    fn record(&mut self, name: &str, fault: Option<String>) -> CommandResult {
        watchdog::allow(self.args.timeout);
        let (verdict, count) = match fault {
            None => ("ok    ", &mut self.tally.passed),
            Some(_) => ("FAILED", &mut self.tally.failed),
        };
        *count += 1;
        let tested = self.command.as_ref().map_or(self.file.name.clone(), Words::name);
        let heading = printable(&format!("{verdict} {tested}: {name}"));
        let details = fault.iter().flat_map(|fault| fault.lines());
        console::print(details.fold(heading + "\n", |text, line| text + "    " + line + "\n"))
    }
}

/// Keeps what is printed until it has no more room, or nothing if it has `None`.
struct Capture {
    bytes: Vec<u8>,
    room: Option<usize>,
}

impl Write for Capture {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        match self.room {
            Some(room) if self.bytes.len() > room => Err(io::ErrorKind::BrokenPipe.into()),
            Some(_) => self.bytes.write(bytes),
            None => Ok(bytes.len()),
        }
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

fn diff(wanted: &str, printed: &str) -> Option<String> {
    if wanted == printed {
        return None;
    }
    let diff = TextDiff::configure().timeout(Duration::from_secs(1)).diff_lines(wanted, printed);
    let diff = diff.unified_diff().context_radius(2).header("wanted", "printed").to_string();
    let shown = |line: &str| match line.char_indices().nth(DIFF_COLUMNS) {
        Some((end, _)) => format!("{}…\n", &line[..end]),
        None if line.len() > 1 && line.ends_with(' ') => format!("{line}⏎\n"),
        None => format!("{line}\n"),
    };
    let mut text: String = diff.lines().take(DIFF_LINES).map(shown).collect();
    if let more @ 1.. = diff.lines().count().saturating_sub(DIFF_LINES) {
        text += &format!("… and {more} more lines\n");
    }
    Some(printable(&text))
}
