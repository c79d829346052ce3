//! Tells why a cell changed, or why it did not.
//!
//! Nothing is recorded while a run is made. A run can be repeated exactly, so the fast plans replay
//! it, and the reference is asked only about the few cells of the story.

mod chain;
mod fold;
mod origin;
mod parts;
mod pass_time;
mod past;
mod phrasing;
mod readings;
mod telling;
mod terms;
mod value;
mod verdict;

use chain::End;
use fold::Folded;
use origin::{SetUp, origin};
pub(crate) use pass_time::{Change, Checkpoint, PassTime, State, follow, step_watched};
pub(crate) use phrasing::Phrasing;
use phrasing::indented;
pub(crate) use telling::Inquiry;
pub(crate) use value::{Shown, picked_cell};
use verdict::Scene;
pub(crate) use verdict::{Account, account};

use crate::diagnostic::{Result, counted};
use crate::engine::Run;
use crate::grid::Pos;
use crate::output::Unprinted;
use crate::program::Phase;

/// A cell is followed step by step, so of a run that only skipping can finish, just the end is.
const MOST_STEPS: i64 = 2_000_000;
/// How many changes, and how many causes, are told at each end of a long list.
const ENDS: usize = 3;

struct Question<'a, 'p> {
    /// The run before its first step.
    pub start: &'a Run<'p>,
    pub set_up: SetUp<'a>,
    pub words: Phrasing<'a>,
    pub cell: Pos,
    /// The story ends with this step, which the run is known to make.
    pub last_step: i64,
    /// That step is of interest in itself, and not only as the end.
    pub is_about_step: bool,
    pub is_unfolded: bool,
}

impl<'p> Question<'_, 'p> {
    /// The story, in paragraphs of lines.
    pub fn answer(&self) -> Result<Vec<Vec<String>>> {
        let (was, mut history) = origin(self.cell, self.start, self.set_up, self.words);
        let opening = format!("Cell {} is {was}.", self.words.position(self.cell));
        let skipped = (self.last_step - MOST_STEPS).max(0);
        if skipped > 0 {
            history
                .push(format!("... the steps up to {skipped} are left out; `--time` goes there"));
        }
        let mut run = self.start.clone();
        run.run_until(skipped, &mut Unprinted)?;
        let changes = self.changes(run.clone(), skipped)?;
        let mut last_phase = None;
        for change in changes.iter() {
            let Some(change) = change else {
                history.push(left_out(changes.left_out, "more change"));
                continue;
            };
            run.run_until(change.moment.time - 1, &mut Unprinted)?;
            if let Some((account, phase)) = account(change, &run, self.words)? {
                history.push(format!("{}: {}", account.when, account.difference));
                history
                    .extend(indented([account.rule].into_iter().chain(indented(account.reasons))));
                last_phase = Some(phase);
            }
        }
        let mut story = vec![vec![opening], history];
        if let Some((change, phase)) = changes.last().zip(last_phase) {
            story.push(self.causes(change, phase)?);
        }
        if changes.last().map_or(0, |change| change.moment.time) < self.last_step {
            run.run_until(self.last_step - 1, &mut Unprinted)?;
            story.push(self.stillness(run, self.is_about_step || changes.last().is_none())?);
        }
        story.retain(|paragraph| !paragraph.is_empty());
        Ok(story)
    }

    fn ends(&self) -> usize {
        if self.is_unfolded { usize::MAX } else { ENDS }
    }

    fn changes(&self, mut run: Run, time: i64) -> Result<Folded<Change>> {
        let mut changes = Folded::new(self.ends());
        for _ in time..self.last_step {
            follow(&mut run, self.cell, |change| changes.push(change))?;
        }
        Ok(changes)
    }

    fn causes(&self, change: &Change, phase: &'p Phase) -> Result<Vec<String>> {
        let chain = chain::trace(change, phase, self.start, self.words, self.ends())?;
        let mut lines = Vec::new();
        for link in chain.links.iter() {
            match link {
                Some(link) => lines.extend(link.lines(self.start, self.words)?),
                None => lines.push(left_out(chain.links.left_out, "more cause")),
            }
        }
        match chain.end {
            End::SetUp(cell) if cell == self.cell && lines.is_empty() => return Ok(lines),
            End::SetUp(cell) => {
                let (was, starts) = origin(cell, self.start, self.set_up, self.words);
                lines.push(format!("{} is {was}", self.words.position(cell)));
                lines.extend(indented(starts));
            }
            End::GivenUp(cell, time) => {
                let cell = self.words.position(cell);
                lines.push(format!("... and further back: ask for `--cell {cell} --time {time}`"));
            }
        }
        let heading = format!("What led to the change in step {}:", chain.time);
        Ok([heading].into_iter().chain(indented(lines)).collect())
    }

    /// Why the next step leaves the cell alone. Unless `is_asked`, only if a rule is meant for it.
    fn stillness(&self, mut run: Run, is_asked: bool) -> Result<Vec<String>> {
        let (words, phases) = (self.words, &self.words.program.phases);
        let state = words.state(&State::of(run.world(), self.cell));
        // Of the passes of an `until stable`, the last is told.
        let (mut failures, mut is_concerned) = (vec![None; phases.len()], false);
        step_watched(&mut run, |_, eval, phase| {
            let scene = Scene { eval, phase, words };
            if eval.world.turn().is_some_and(|turn| turn.cell.pos != self.cell) {
                return;
            }
            is_concerned |= scene.concerns(self.cell);
            let slots =
                phases.iter().zip(&mut failures).filter(|(each, _)| each.span == phase.span);
            slots.for_each(|(_, slot)| *slot = Some(scene.failures(self.cell)));
        })?;
        if words.program.rules().next().is_none() {
            return Ok(vec!["The file has no rule that could change it.".into()]);
        }
        if !is_asked && !is_concerned && failures.iter().all(Option::is_some) {
            return Ok(vec![format!("It stays {state}, which no rule is for.")]);
        }
        let told = phases.iter().zip(failures).filter(|(phase, _)| !phase.rules.is_empty());
        let lines = told.flat_map(|(phase, failures)| {
            let skipped = || vec![words.statement(phase.span), "  its `when` is false".into()];
            failures.unwrap_or_else(skipped)
        });
        let heading = format!("In step {} it stays {state}:", self.last_step);
        Ok([heading].into_iter().chain(indented(lines)).collect())
    }
}

fn left_out(count: usize, noun: &str) -> String {
    format!("... {}; `--all` tells each", counted(count, noun))
}
