//! One step: each phase in turn, with its `set`s.

use std::collections::BTreeMap;

use super::machine::Machine;
use super::reference::{Cells, Eval, PassReport, Place, rule_label};
use super::skip::Snapshots;
use crate::diagnostic::codes::run as codes;
use crate::diagnostic::{Diagnostic, Result, Span};
use crate::program::{Phase, Value, VarId};

/// Called before each pass, with the phase that is about to make it.
pub(crate) type Watcher<'w> = &'w mut dyn FnMut(Eval, &Phase);

/// What a step did.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct StepReport {
    pub passes: PassReport,
    /// How many phases changed a kind or a field. With more than one, the changes may cancel.
    pub busy_phases: usize,
    pub steered: bool,
}

impl Machine<'_> {
    pub fn run_phases(&mut self, mut watcher: Option<Watcher>) -> Result<StepReport> {
        let mut step = StepReport::default();
        for (number, phase) in self.world.program.phases.iter().enumerate() {
            if !self.eval().within(phase.span).allows(phase.condition, &Place::default())? {
                continue;
            }
            let mut report = PassReport::default();
            if phase.until_stable {
                step.steered |= self.settle(number, &mut report, &mut watcher)?;
            } else {
                step.steered |= self.pass_with_sets(number, &mut report, &mut watcher)?.1;
            }
            step.busy_phases += usize::from(report.changed_state());
            step.passes.absorb(report);
        }
        Ok(step)
    }

    /// Says whether a kind or a field changed, and whether a var that steers did.
    fn pass_with_sets(
        &mut self,
        number: usize,
        report: &mut PassReport,
        watcher: &mut Option<Watcher>,
    ) -> Result<(bool, bool)> {
        let program = self.world.program;
        let phase = &program.phases[number];
        if let Some(watcher) = watcher {
            watcher(self.eval(), phase);
        }
        let mut writes: Vec<(VarId, Value)> = Vec::new();
        for set in &phase.sets {
            let eval = self.eval().within(set.span);
            if writes.iter().all(|write| write.0 != set.var)
                && eval.allows(set.condition, &Place::default())?
            {
                writes.push((set.var, eval.whole(set.value)?));
            }
        }
        let pass = self.pass(number)?;
        report.absorb(pass);
        self.world.spend(16)?;
        let mut steered = false;
        for (var, value) in writes {
            steered |= program.vars[var.index()].steers && self.world.vars()[var.index()] != value;
            self.world.set_var(var, value);
        }
        Ok((pass.changed_state(), steered))
    }

    /// Makes the passes of an `until stable`, and says whether a var that steers changed.
    fn settle(
        &mut self,
        number: usize,
        report: &mut PassReport,
        watcher: &mut Option<Watcher>,
    ) -> Result<bool> {
        let phase = &self.world.program.phases[number];
        let mut snapshots = Snapshots::starting(self);
        let (mut passes, mut steered) = (0, false);
        loop {
            let cells = self.world.grid.size.iter().product::<usize>() as i64;
            let limit = (16 * cells).max(1_000_000);
            let may_burst = phase.sets.is_empty() && watcher.is_none();
            let burst = if may_burst { self.burst(number, limit - passes, false)? } else { None };
            let is_busy = if let Some(burst) = burst {
                passes += burst.passes;
                report.absorb(burst.report);
                burst.last_busy == burst.passes
            } else {
                passes += 1;
                let (changed, steers) = self.pass_with_sets(number, report, watcher)?;
                steered |= steers;
                changed || steers
            };
            if !is_busy {
                return Ok(steered);
            }
            if snapshots.has_come_back(self) {
                return Err(self.endless_phase(number, "its passes go round in a cycle"));
            } else if passes >= limit {
                return Err(self.endless_phase(
                    number,
                    &format!("it has reached the limit of {limit} passes"),
                ));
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
            format!("{name} never becomes stable {}: {why}", self.eval().whereabouts(None));
        let error = Diagnostic::new(codes::ENDLESS_PHASE, message)
            .label(phase.span, "it runs until a pass changes nothing")
            .help("make one of these stop matching, or drop `until stable`");
        self.name_what_fires(error, |machine, watcher| {
            machine
                .pass_with_sets(number, &mut PassReport::default(), &mut Some(watcher))
                .map(|_| ())
        })
    }

    /// Goes on a little with `advance`, and labels the rules and `set`s that change something.
    pub fn name_what_fires(
        &mut self,
        error: Box<Diagnostic>,
        mut advance: impl FnMut(&mut Self, Watcher) -> Result<()>,
    ) -> Box<Diagnostic> {
        let mut firing: BTreeMap<Span, String> = BTreeMap::new();
        let mut watcher = |eval: Eval, phase: &Phase| {
            for (rule, cell) in eval
                .draft(&phase.rules, Cells::All)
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
