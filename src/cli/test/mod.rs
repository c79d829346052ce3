//! `test`: a file's own examples, or a judge's cases.

mod cases;

use std::io::{self, Write};
use std::path::PathBuf;
use std::time::Duration;

use similar::TextDiff;

use super::args::EngineArgs;
use super::console::{self, CommandResult, Failure};
use super::files;
use super::job::EXAMPLE_NAME;
use super::process::watchdog;
use super::rule_file::RuleFile;
use crate::diagnostic::{Diagnostic, Result, printable, render};
use crate::input::Input;
use crate::library::{Options, Rules};
use crate::output::TextPrinter;
use cases::{Case, cases_in};

const TIME_FOR_EACH: Duration = Duration::from_secs(60);
/// A run that has printed this much more than twice what is wanted is not let go on.
const SPARE_OUTPUT: usize = 64 << 10;
const DIFF_LINES: usize = 40;
const DIFF_COLUMNS: usize = 200;

const EXAMPLES: &str = "\
Examples:
  gridrule test mine.rules
  gridrule test rules/
  gridrule test mine.rules --cases data/";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub(super) struct TestArgs {
    /// Rule files, or folders of them
    #[arg(required = true, value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// Run each NAME.in in and below this folder against its NAME.ans or NAME.out, and no example
    #[arg(long, value_name = "DIR")]
    cases: Option<PathBuf>,
    #[command(flatten)]
    pub engine: EngineArgs,
}

#[derive(Default)]
struct Tally {
    passed: usize,
    failed: usize,
}

pub(super) fn test(args: &TestArgs) -> CommandResult {
    let cases = args.cases.as_deref().map(cases_in).transpose()?;
    let (mut tally, mut outcome) = (Tally::default(), Ok(()));
    for path in files::rule_files(&args.paths)? {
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
        let mut tester =
            Tester { file: &file, rules: &rules, args: &args.engine, tally: &mut tally };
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

    /// As at a judge, white space at the ends of the lines and of the output does not count.
    fn case(&mut self, Case { input, answer }: &Case) -> CommandResult {
        let trimmed = |text: &str| -> String {
            text.trim_end().lines().flat_map(|line| [line.trim_end(), "\n"]).collect()
        };
        watchdog::allow(self.args.timeout);
        let options = self.args.options(self.rules.program(), None)?;
        let bytes = files::read_all(files::open(answer)?, answer, options.max_bytes())?;
        let wanted = self.args.text.text(&answer.to_string_lossy(), bytes)?;
        let name = input.to_string_lossy();
        let fault =
            match self.output(self.args.text.input(files::open(input)?), options, Some(&wanted)) {
                Ok(printed) => diff(&trimmed(&wanted), &trimmed(&printed)),
                Err(error) => Some(self.rendered(&error, &name)),
            };
        self.record(&name, fault)
    }

    fn output(&self, input: Input, options: Options, wanted: Option<&str>) -> Result<String> {
        let timeout = self.args.timeout.unwrap_or(TIME_FOR_EACH);
        watchdog::allow_run(Some(timeout));
        let room = wanted.map(|wanted| 2 * wanted.len() + SPARE_OUTPUT);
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
        let heading = printable(&format!("{verdict} {}: {name}", self.file.name));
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
