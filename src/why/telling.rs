//! All that `why` says, from the run's start.

use super::origin::SetUp;
use super::value::{Asking, Shown};
use super::{Phrasing, Question};
use crate::diagnostic::codes::run::STEP_LIMIT;
use crate::diagnostic::{Class, Diagnostic, Result};
use crate::engine::Run;
use crate::grid::Pos;
use crate::output::Unprinted;
use crate::program::{INF, StopTest};

pub(crate) struct Inquiry<'a, 'p> {
    /// The run before its first step.
    pub start: &'a Run<'p>,
    pub set_up: SetUp<'a>,
    pub words: Phrasing<'a>,
    pub cell: Pos,
    /// The step that is asked about, if not the last.
    pub time: Option<i64>,
    pub shown: Option<Shown<'a>>,
    pub is_unfolded: bool,
}

impl Inquiry<'_, '_> {
    /// A run that fails is told as far as it got, and then comes its error.
    pub fn tell(&self) -> Result<(String, Option<Box<Diagnostic>>)> {
        let Inquiry { start, set_up, words, cell, is_unfolded, .. } = *self;
        let mut run = start.clone();
        let failure = match run.run_until(self.time.unwrap_or(INF), &mut Unprinted) {
            Err(error) if error.code.class != Class::Run && error.code != STEP_LIMIT => {
                return Err(error);
            }
            ran => ran.err(),
        };
        let (time, stop) = (run.time(), run.ended_by().filter(|_| failure.is_none()));
        let last_step = match stop {
            _ if failure.is_some() => (time - 1).max(0),
            // The step that proves a grid stable shows why nothing more happens.
            Some(stop) if stop.test == StopTest::Stable => time + 1,
            _ => time,
        };
        let chosen = (!start.choices().is_empty())
            .then(|| format!("This is the run with {}.", start.choices().join("; ")));
        let mut paragraphs: Vec<Vec<String>> = chosen.into_iter().map(|line| vec![line]).collect();
        let (mut tells_changes, has_steps) = (true, !words.program.phases.is_empty());
        if let Some(shown) = self.shown {
            if failure.is_some() {
                run = start.clone();
                // At time 0 this fails again, and leaves the grid as it was set up.
                let _ = run.run_until(last_step, &mut Unprinted);
            }
            let explanation = Asking { run: &run, words, is_unfolded }.explain(shown, cell)?;
            paragraphs.extend(explanation.paragraphs);
            tells_changes = explanation.reads_the_cell
                && (has_steps || words.program.starts().next().is_some());
        }
        drop(run);
        if tells_changes {
            let is_about_step = self.time.is_some();
            let question =
                Question { start, set_up, words, cell, last_step, is_about_step, is_unfolded };
            paragraphs.extend(question.answer()?);
        }
        if let Some(stop) = stop.filter(|_| tells_changes || has_steps) {
            paragraphs.push(vec![format!("The run ends at time {time}, by {}.", words.stop(stop))]);
        }
        let paragraphs: Vec<String> = paragraphs.iter().map(|lines| lines.join("\n")).collect();
        Ok((paragraphs.join("\n\n") + "\n", failure))
    }
}
