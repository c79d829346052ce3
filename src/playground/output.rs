//! What the file prints for the whole input, a lot of steps at a time.

use self_cell::self_cell;
use serde_json::{Value, json};

use super::job::{Compiled, Job, is_leaping};
use super::problem::Problems;
use crate::diagnostic::codes::run::MEMORY_LIMIT;
use crate::diagnostic::{Diagnostic, Result, Span};
use crate::library::{Cases, Printer, Purpose, Run};
use crate::output::KeptText;
use crate::program::{self, INF};

/// A page slows to a halt on much more text.
const MOST_BYTES: usize = 1 << 20;

self_cell! {
    pub(super) struct Output {
        owner: Compiled,
        #[not_covariant]
        dependent: Progress,
    }
}

struct Progress<'r> {
    cases: Cases<'r, 'r>,
    cases_begun: u64,
    run: Option<Run<'r>>,
    printed: Printed,
}

struct Printed(KeptText);

impl Printer for Printed {
    fn line(&mut self, print: Span, values: &[program::Value]) -> Result<()> {
        let before = self.0.text.len();
        self.0.line(print, values)?;
        if self.0.text.len() <= MOST_BYTES {
            return Ok(());
        }
        self.0.text.truncate(before);
        Err(Diagnostic::new(
            MEMORY_LIMIT,
            "the output is over 1 MiB, which is all that a page shows",
        )
        .label(print, "stopped here"))
    }
}

impl Output {
    pub fn open(job: Job) -> std::result::Result<Output, Problems> {
        Output::try_new(job.compiled(false)?, |compiled| {
            let cases =
                compiled.cases(&compiled.rules).map_err(|error| compiled.problems(&error))?;
            let printed = Printed(KeptText { text: String::new(), max_bytes: u64::MAX });
            Ok(Progress {
                cases: cases.meant_to(Purpose::Print),
                cases_begun: 0,
                run: None,
                printed,
            })
        })
    }

    /// Makes about so many steps, and gives what they have printed. An error ends the output.
    pub fn print(&mut self, steps: i64) -> Value {
        self.with_dependent_mut(|compiled, progress| {
            let before = progress.printed.0.text.len();
            let goes_on = progress.advance(steps);
            json!({
                "text": progress.printed.0.text[before..],
                "cases": progress.cases_begun,
                "time": progress.run.as_ref().map_or(0, Run::now),
                "isOver": goes_on != Ok(true),
                "problems": goes_on.err().map_or(Vec::new(), |error| compiled.problems(&error).0),
            })
        })
    }
}

impl Progress<'_> {
    /// Says whether there is more to do. Setting up a case counts as a step.
    fn advance(&mut self, mut steps: i64) -> Result<bool> {
        while steps > 0 {
            match self.run.as_mut().filter(|run| !run.has_ended()) {
                Some(run) => {
                    let from = run.now();
                    let until = if is_leaping(run) { INF } else { from.saturating_add(steps) };
                    run.run_into(until, &mut self.printed)?;
                    steps -= (run.now() - from).max(1);
                }
                None => {
                    self.run = None;
                    let Some(run) = self.cases.set_up_next()? else { return Ok(false) };
                    (self.cases_begun, steps) = (self.cases_begun + 1, steps - 1);
                    self.run.insert(run).begin_into(&mut self.printed)?;
                }
            }
        }
        Ok(true)
    }
}
