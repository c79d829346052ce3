//! A run that can go to any time, forwards or back.
//!
//! Going back is going forward from a checkpoint. When the checkpoints grow too many or too large,
//! every other one is dropped.

use std::collections::VecDeque;
use std::time::{Duration, Instant};

use super::{Printer, Run};
use crate::diagnostic::codes::run::INTERRUPTED;
use crate::diagnostic::{Diagnostic, Result, Span};
use crate::grid::Pos;
use crate::output::KeptText;
use crate::program::{INF, Phase, Value};
use crate::why::{self, Account, Checkpoint, PassTime, Phrasing};

const MOST_CHECKPOINTS: usize = 64;
const MOST_BYTES: u64 = 256 << 20;
const KEPT_LINES: usize = 4;
/// Steps are made in lots that take about so long, between which keys are heard.
const LOT: Duration = Duration::from_millis(15);

/// The last lines that a run has printed.
#[derive(Clone, Default)]
struct Tail(VecDeque<String>);

impl Printer for Tail {
    fn line(&mut self, print: Span, values: &[Value]) -> Result<()> {
        let mut kept = KeptText { text: String::new(), max_bytes: u64::MAX };
        kept.line(print, values)?;
        self.0.push_back(kept.text.trim_end().chars().take(1000).collect());
        if self.0.len() > KEPT_LINES {
            self.0.pop_front();
        }
        Ok(())
    }
}

#[derive(Clone)]
struct Point<'p> {
    run: Run<'p>,
    printed: Tail,
}

/// Part of the way through a step.
pub(crate) struct Midway<'p> {
    run: Run<'p>,
    /// How many passes are made, and the phase of the last.
    pub passes: usize,
    pub phase: &'p Phase,
}

pub(crate) enum LastChange {
    Told(Account),
    None,
    /// The search was called off.
    Unknown,
}

pub(crate) struct Timeline<'p> {
    /// The nth is at the time `n * spacing`.
    checkpoints: Vec<Point<'p>>,
    spacing: i64,
    max_bytes: u64,
    now: Point<'p>,
    /// In the step after `now`.
    pub midway: Option<Midway<'p>>,
    goal: i64,
    steps_a_lot: i64,
    /// The last time, once that is known, and what comes of it.
    limit: i64,
    end: Option<Point<'p>>,
    failure: Option<Box<Diagnostic>>,
}

impl<'p> Timeline<'p> {
    pub fn new(run: Run<'p>, max_bytes: u64) -> Timeline<'p> {
        let mut now = Point { run, printed: Tail::default() };
        let begun = now.run.begin_into(&mut now.printed);
        Timeline {
            checkpoints: vec![now.clone()],
            spacing: 1,
            max_bytes: MOST_BYTES.min(max_bytes / 4),
            now,
            midway: None,
            goal: 0,
            steps_a_lot: 1,
            limit: if begun == Ok(true) { INF } else { 0 },
            end: None,
            failure: begun.err(),
        }
    }

    pub fn shown(&self) -> &Run<'p> {
        self.midway.as_ref().map_or(&self.now.run, |midway| &midway.run)
    }

    /// That of the last whole step.
    pub fn time(&self) -> i64 {
        self.now.run.now()
    }

    pub fn moment(&self) -> PassTime {
        PassTime {
            time: self.time() + 1,
            pass: self.midway.as_ref().map_or(0, |midway| midway.passes),
        }
    }

    pub fn printed(&self) -> impl DoubleEndedIterator<Item = &String> {
        self.now.printed.0.iter()
    }

    pub fn is_at_end(&self) -> bool {
        self.time() >= self.limit
    }

    /// The error that keeps the run from going on from here.
    pub fn failure(&self) -> Option<&Diagnostic> {
        self.failure.as_deref().filter(|_| self.is_at_end())
    }

    /// Whether [`Timeline::work`] has steps to make.
    pub fn is_on_its_way(&self) -> bool {
        self.time() < self.goal
    }

    pub fn head_for(&mut self, time: i64) {
        (self.goal, self.midway) = (time.clamp(0, self.limit), None);
        let nearest = match &self.end {
            Some(end) if self.goal == self.limit => end,
            _ => {
                &self.checkpoints
                    [((self.goal / self.spacing) as usize).min(self.checkpoints.len() - 1)]
            }
        };
        if self.time() > self.goal || self.time() < nearest.run.now() {
            self.now = nearest.clone();
        }
    }

    pub fn halt(&mut self) {
        self.goal = self.time();
    }

    /// Makes steps towards the goal for about so long. Only an interruption is an error.
    pub fn work(&mut self, patience: Duration) -> Result<()> {
        let started = Instant::now();
        while self.is_on_its_way() && started.elapsed() < patience {
            let (from, begun) = (self.time(), Instant::now());
            self.advance(self.steps_a_lot)?;
            let made = self.time() - from;
            let steps = if begun.elapsed() < LOT { made.saturating_mul(2) } else { made / 2 };
            self.steps_a_lot = steps.max(1);
        }
        Ok(())
    }

    /// Makes at most so many steps towards the goal. Only an interruption is an error.
    pub fn advance(&mut self, steps: i64) -> Result<()> {
        let due = Some(self.due()).filter(|&due| due > self.time()).unwrap_or(INF);
        self.go_to(self.goal.min(due).min(self.time().saturating_add(steps)))
    }

    /// Goes to the goal at once. Past the next checkpoint, that leaves the run without any.
    #[cfg(feature = "playground")]
    pub fn leap(&mut self) -> Result<()> {
        self.go_to(self.goal)
    }

    /// The time of the next checkpoint.
    fn due(&self) -> i64 {
        self.spacing.saturating_mul(self.checkpoints.len() as i64)
    }

    fn go_to(&mut self, to: i64) -> Result<()> {
        let from = self.time();
        match self.now.run.run_into(to, &mut self.now.printed) {
            Err(error) if error.code == INTERRUPTED => return Err(error),
            Err(error) => {
                (self.limit, self.failure) = ((self.time() - 1).clamp(from, to - 1), Some(error));
                self.now = self.checkpoints[0].clone();
                self.head_for(self.limit);
            }
            Ok(()) if self.now.run.ended_by().is_some() => {
                (self.limit, self.goal) = (self.time(), self.time());
                self.end = Some(self.now.clone());
            }
            Ok(()) if to == self.due() => self.keep_checkpoint(),
            Ok(()) => {}
        }
        Ok(())
    }

    fn keep_checkpoint(&mut self) {
        self.checkpoints.push(self.now.clone());
        let bytes: u64 = self.checkpoints.iter().map(|point| point.run.stats().grid_bytes).sum();
        if self.checkpoints.len() > MOST_CHECKPOINTS || bytes > self.max_bytes {
            self.checkpoints =
                std::mem::take(&mut self.checkpoints).into_iter().step_by(2).collect();
            self.spacing = self.spacing.saturating_mul(2);
        }
    }

    pub fn pass_forward(&mut self) {
        self.halt();
        if !self.is_at_end() {
            self.stand_after(self.moment().pass + 1);
            if self.midway.is_none() {
                self.head_for(self.time() + 1);
            }
        }
    }

    pub fn pass_back(&mut self) -> Result<()> {
        let mut passes = self.moment().pass;
        if passes == 0 && self.time() > 0 {
            self.head_for(self.time() - 1);
            self.work(Duration::MAX)?;
            why::step_watched(self.now.run.clone().inner_mut(), |_, _, _| passes += 1)?;
        }
        self.stand_after(passes.saturating_sub(1));
        Ok(())
    }

    /// Stands midway if the next step has more passes than these, and else before it.
    fn stand_after(&mut self, passes: usize) {
        let (mut phase, mut checkpoint) = (None, None);
        // A step that fails does so again when it is made for real.
        let _ = why::step_watched(self.now.run.clone().inner_mut(), |moment, eval, next| {
            if moment.pass + 1 == passes {
                phase = Some(next);
            } else if moment.pass == passes {
                checkpoint = Some(Checkpoint::of(eval.world));
            }
        });
        let midway = |(phase, checkpoint): (_, Checkpoint)| {
            let mut run = self.now.run.clone();
            checkpoint.put_back(run.inner_mut());
            Midway { run, passes, phase }
        };
        self.midway = phase.zip(checkpoint).map(midway);
    }

    /// Looks for a cell's last change, from checkpoint to earlier checkpoint, while it `may_go_on`.
    pub fn last_change(
        &self,
        cell: Pos,
        words: Phrasing,
        mut may_go_on: impl FnMut() -> bool,
    ) -> Result<LastChange> {
        let mut last_step = self.shown().now();
        for point in self.checkpoints.iter().rev() {
            let (mut run, mut last) = (None, None);
            for _ in point.run.now()..last_step {
                if !may_go_on() {
                    return Ok(LastChange::Unknown);
                }
                why::follow(
                    run.get_or_insert_with(|| point.run.clone()).inner_mut(),
                    cell,
                    |change| {
                        if change.moment < self.moment() {
                            last = Some(change);
                        }
                    },
                )?;
            }
            if let Some(change) = last {
                let told = why::account(&change, point.run.inner(), words)?;
                return Ok(
                    told.map_or(LastChange::Unknown, |(account, _)| LastChange::Told(account))
                );
            }
            last_step = last_step.min(point.run.now());
        }
        Ok(LastChange::None)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::library::{Options, Rules};

    #[test]
    fn any_time_is_reached_from_anywhere_in_bounded_memory() {
        let rules = include_str!("../../rules/examples/forest-fire.rules");
        let rules = Rules::compile(rules).unwrap();
        let start = rules.start("8 8 300", &Options::new()).unwrap();
        let (mut run, mut grids) = (start.clone(), vec![start.kinds().unwrap()]);
        while grids.len() <= 300 {
            run.step().unwrap();
            grids.push(run.kinds().unwrap());
        }
        for room in [1, 5, 1000] {
            let mut timeline = Timeline::new(start.clone(), 4 * room * start.stats().grid_bytes);
            for time in [7, 6, 250, 3, 999, 299, 0, 300, 128] {
                timeline.head_for(time);
                timeline.work(Duration::MAX).unwrap();
                assert_eq!(timeline.shown().kinds().unwrap(), grids[time.min(300) as usize]);
                assert_eq!(timeline.shown().ended_by().is_some(), time >= 300);
                assert!(timeline.checkpoints.len() <= MOST_CHECKPOINTS.min(room as usize));
            }
        }
    }
}
