//! One step: each phase in turn, with its `set`s.

use std::collections::BTreeMap;

use super::Watcher;
use super::cycles::CycleFinder;
use crate::diagnostic::codes::run as codes;
use crate::diagnostic::{Diagnostic, Result, Span};
use crate::engine::machine::Machine;
use crate::engine::tables::Request;
use crate::eval::reference::{Cells, Eval, rule_label};
use crate::eval::{PassReport, Place};
use crate::program::{Order, Phase, Update};

/// Most phases are stable within so many passes, and then need no search for a cycle.
const PASSES_BEFORE_A_LOOK: i64 = 16;

/// What a step did.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct StepReport {
    pub passes: PassReport,
    /// How many phases changed a kind or a field. With more than one, the changes may cancel.
    pub busy_phases: usize,
    pub steered: bool,
}

impl Machine<'_> {
    #[inline]
    pub(super) fn run_phases(&mut self, mut watcher: Option<Watcher>) -> Result<StepReport> {
        let mut step = StepReport::default();
        for (number, phase) in self.world.program.phases.iter().enumerate() {
            if !self.allows(phase.condition, phase.span)? {
                continue;
            }
            let (report, steered) = match phase.update {
                Update::Once => self.pass_with_sets((number, phase), &mut watcher)?,
                Update::UntilStable => self.run_to_fixpoint(number, &mut watcher)?,
            };
            step.steered |= steered;
            step.busy_phases += usize::from(report.changed_state());
            step.passes.absorb(report);
        }
        Ok(step)
    }

    /// Also says whether a var that steers changed.
    #[inline(always)]
    fn pass_with_sets(
        &mut self,
        (number, phase): (usize, &Phase),
        watcher: &mut Option<Watcher>,
    ) -> Result<(PassReport, bool)> {
        if let Some(watcher) = watcher {
            watcher(self.reference(), phase);
        }
        if let Order::InTurn(keys) = &phase.order {
            return self.pass_in_turn(number, keys, watcher);
        } else if !phase.sets.is_empty() {
            self.evaluate_sets(phase)?;
        }
        Ok((self.pass(number)?, self.world.write_vars()))
    }

    fn evaluate_sets(&mut self, phase: &Phase) -> Result<()> {
        self.world.pending.clear();
        for set in &phase.sets {
            if self.world.pending.iter().all(|write| write.0 != set.var)
                && self.allows(set.condition, set.span)?
            {
                let value = self.whole(set.value, set.span)?;
                self.world.pending.push((set.var, value));
            }
        }
        Ok(())
    }

    /// Makes the passes of an `until stable`, and says whether a var that steers changed.
    #[inline(never)]
    fn run_to_fixpoint(
        &mut self,
        phase: usize,
        watcher: &mut Option<Watcher>,
    ) -> Result<(PassReport, bool)> {
        let (declared, is_watched) = (&self.world.program.phases[phase], watcher.is_some());
        let limit = (16 * self.world.grid.size.iter().product::<usize>() as i64).max(1_000_000);
        let (mut report, mut steered) = (PassReport::default(), false);
        let (mut cycle_finder, mut passes) = (None, 0);
        loop {
            let request = Request { phase, most: limit - passes, as_steps: false };
            let burst = if is_watched { None } else { self.burst(request)? };
            let is_busy = if let Some(burst) = burst {
                passes += burst.passes;
                report.absorb(burst.report);
                burst.last_busy == burst.passes
            } else {
                let (pass, steers) = self.pass_with_sets((phase, declared), watcher)?;
                (passes, steered) = (passes + 1, steered | steers);
                report.absorb(pass);
                pass.changed_state() || steers
            };
            if !is_busy {
                return Ok((report, steered));
            } else if passes < PASSES_BEFORE_A_LOOK {
                continue;
            }
            self.world.spend(4)?;
            if cycle_finder.get_or_insert_with(|| CycleFinder::starting(self)).has_come_back(self) {
                return Err(self.endless_phase(phase, "its passes go round in a cycle"));
            } else if passes >= limit {
                return Err(self
                    .endless_phase(phase, &format!("it has reached the limit of {limit} passes")));
            }
        }
    }

    fn endless_phase(&mut self, number: usize, why: &str) -> Box<Diagnostic> {
        let phase = &self.world.program.phases[number];
        let name = phase
            .name
            .as_ref()
            .map_or("this phase".to_owned(), |name| format!("the phase `{name}`"));
        let message =
            format!("{name} never becomes stable {}: {why}", self.world.whereabouts(None));
        let error = Diagnostic::new(codes::ENDLESS_PHASE, message)
            .label(phase.span, "it runs until a pass changes nothing")
            .help("make one of these stop matching, or drop `until stable`");
        self.name_what_fires(error, |machine, watcher| {
            machine.pass_with_sets((number, phase), &mut Some(watcher)).map(|_| ())
        })
    }

    /// Goes on a little with `advance`, and labels the rules and `set`s that change something.
    pub(super) fn name_what_fires(
        &mut self,
        error: Box<Diagnostic>,
        mut advance: impl FnMut(&mut Self, Watcher) -> Result<()>,
    ) -> Box<Diagnostic> {
        let mut firing: BTreeMap<Span, String> = BTreeMap::new();
        let mut watcher = |eval: Eval, phase: &Phase| {
            let actor = eval.world.turn().map(|turn| turn.cell.pos);
            for (rule, cell) in eval
                .draft(
                    &phase.rules,
                    if phase.is_in_turn() { Cells::Listed(actor.as_slice()) } else { Cells::All },
                )
                .map(|draft| draft.first_change)
                .unwrap_or_default()
            {
                let rule = &phase.rules[rule];
                firing.entry(rule.span).or_insert_with(|| {
                    format!("{} keeps firing, as at {}", rule_label(rule), eval.world.show(cell))
                });
            }
            for set in
                phase.sets.iter().filter(|set| eval.world.program.vars[set.var.index()].steers)
            {
                if eval.allows(set.condition, &Place::default()) == Ok(true)
                    && eval.whole(set.value).as_ref() != Ok(&eval.world.vars()[set.var.index()])
                {
                    firing.insert(set.span, "this keeps changing its var".to_owned());
                }
            }
        };
        let rounds = (1_000_000 / self.world.grid.layout.len()).clamp(2, 64);
        let _ = (0..rounds).try_for_each(|_| advance(self, &mut watcher));
        firing.into_iter().take(8).fold(error, |error, (span, text)| error.label(span, text))
    }
}
