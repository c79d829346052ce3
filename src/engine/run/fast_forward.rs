//! Looks ahead after a step: skips the steps whose outcome is known, and ends a run that can never stop.

use super::cycles::{CycleFinder, Skipping};
use super::{Run, StepOutcome, with_what_fires};
use crate::diagnostic::codes::run as codes;
use crate::diagnostic::{Diagnostic, Result};
use crate::engine::FastPaths;
use crate::eval::limits::during;
use crate::program::{INF, NodeId};

impl Run<'_> {
    /// The next time at which a stop may say something else of the same state. `None` is never.
    pub(super) fn next_stop_time(&self) -> Option<i64> {
        let time = self.time();
        let Some(nodes) = &self.skipping.stop_times else { return Some(time + 1) };
        let times = nodes.iter().map(|&node| self.integer(node).unwrap_or(time));
        times.filter(|&at| time <= at && at < INF).map(|at| at.max(time + 1)).min()
    }

    /// The next time that has to be reached by a real step, since something looks at it.
    pub(super) fn horizon(&self, stop_time: Option<i64>) -> i64 {
        let prints = self.gaps.iter().map(|gap| (self.time() / gap + 1).saturating_mul(*gap));
        prints.fold(self.end_of_burst(stop_time), i64::min)
    }

    /// The same for a kernel that makes the prints by itself.
    pub(super) fn end_of_burst(&self, stop_time: Option<i64>) -> i64 {
        self.pause.max(self.time() + 1).min(self.max_steps + 1).min(stop_time.unwrap_or(INF))
    }

    /// Ends a run that can never stop and, if it `may_skip`, skips what is known to come.
    pub(super) fn look_ahead(&mut self, outcome: &StepOutcome, may_skip: bool) -> Result<()> {
        let (program, time) = (self.program(), self.time());
        let may_skip = may_skip && self.machine.world.tuning.allows(FastPaths::SKIP_STEPS);
        self.tidy()?;
        if program.clocked.is_some() || self.role.is_scripted() || outcome.report.drew() {
            self.cycle_finder.last = None;
            return Ok(());
        }
        if outcome.proves_stable() && self.history.is_none() && self.next_stop_time().is_none() {
            return Err(self
                .never_stops(format!("the grid is stable {}, and no stop holds", during(time)))
                .help("add `stop when stable`, with a `{ print ... }` for this case"));
        }
        if outcome.is_still
            && self.skipping.sets_repeat
            && self.skipping.vars_repeat(&self.vars_before, self.machine.world.vars())
        {
            let due = outcome.report.due().unwrap_or(INF);
            let stop_time = self.next_stop_time();
            if due == INF && stop_time.is_none() && self.history.is_none() {
                return Err(self
                    .never_stops(format!(
                        "nothing changes {}, and a rule waits for ever",
                        during(time)
                    ))
                    .help("give `after` a finite time"));
            }
            if may_skip && self.history.is_none() {
                let steps = self.horizon(stop_time).min(due.max(time + 1)) - time - 1;
                let steps = Skipping::advance_vars(&mut self.machine, &self.vars_before, steps);
                self.leap(steps);
            }
            return Ok(());
        }
        if may_skip { self.skip_cycles() } else { Ok(()) }
    }

    fn skip_cycles(&mut self) -> Result<()> {
        let (program, time) = (self.program(), self.time());
        let Some(waits) = &self.skipping.waits else { return Ok(()) };
        let Some(stop_times) = &self.skipping.stop_times else { return Ok(()) };
        if self.history.is_some()
            || !stop_times.iter().all(|&node| program.graph[node].is_constant())
        {
            return Ok(());
        }
        // So near the end, what could be skipped is not worth the memory for a copy of the grid.
        let is_near = |end: i64| end - time < time / 2;
        if self.cycle_finder.last.is_none() && self.next_stop_time().is_some_and(is_near) {
            return Ok(());
        }
        let Some(waits) =
            waits.iter().map(|&wait| self.integer(wait)).collect::<Option<Vec<i64>>>()
        else {
            return Ok(());
        };
        let Some(until) = self.cycle_finder.cycle(&self.machine, &waits) else { return Ok(()) };
        let Some(then) = self.cycle_finder.last.take() else { return Ok(()) };
        let period = time - then.time;
        // The stops must have seen a whole turn as they will see the later ones.
        if stop_times
            .iter()
            .any(|&node| self.integer(node).is_none_or(|at| (then.time..=time).contains(&at)))
        {
            return Ok(());
        }
        let stop_time = self.next_stop_time();
        if stop_time.is_none() && until == INF && self.pause == INF {
            let error = self.never_stops(
                "this run never stops: the grid goes round in a cycle, and no stop holds"
                    .to_owned(),
            );
            let error = error.help(
                "add `stop after N` or `stop when repeated`, or make one of these stop matching",
            );
            return Err(with_what_fires(&mut self.machine, error));
        }
        if self.skipping.vars_repeat(&then.vars, self.machine.world.vars()) {
            // The last turn is made for real, which brings all that follows the steps up to date.
            let turns = (self.horizon(stop_time).min(until) - time - 1) / period - 1;
            let steps = period * Skipping::advance_vars(&mut self.machine, &then.vars, turns);
            then.shift_ages(&mut self.machine, steps)?;
            if steps > 0 {
                // Or each later leap would wait twice as long for its copy as the one before.
                self.cycle_finder = CycleFinder::starting(&self.machine);
            }
            self.leap(steps);
        }
        Ok(())
    }

    fn integer(&self, node: NodeId) -> Option<i64> {
        self.machine.peek(node).map(|value| value.code())
    }

    fn leap(&mut self, steps: i64) {
        self.machine.stats.skipped_steps += steps as u64;
        self.machine.world.set_time(self.time() + steps);
    }

    fn never_stops(&self, message: String) -> Box<Diagnostic> {
        let spans = self.program().stops.iter().filter_map(|stop| stop.span);
        spans.fold(Diagnostic::new(codes::NEVER_STOPS, message), |error, span| {
            error.label(span, "this never holds")
        })
    }
}
