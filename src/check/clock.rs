//! Which vars steer, whether the file is clocked, and the stops and phases that this rules out.

use super::checker::Checker;
use super::rules::Cells;
use crate::diagnostic::codes::rules as code;
use crate::diagnostic::{Diagnostic, Span};
use crate::program::{NodeId, Op, Seen, StopTest, Uses};
use crate::syntax::{Change, Effect, ExprId, Statement, StatementKind};

/// Where the clock enters a statement, and where it is read.
type Reading = (ExprId, ExprId);

impl<'t> Checker<'t> {
    pub(super) fn clock(&mut self) {
        self.mark_steering_vars();
        let mut first: Option<Reading> = None;
        let mut clause: Option<(&str, Span)> = None;
        for statement in &self.tree.statements {
            let (body, until_stable) = match &statement.kind {
                StatementKind::Phase { in_turn, until_stable, condition, .. } => {
                    first = first
                        .or_else(|| self.reading(in_turn.flatten().into_iter().chain(*condition)));
                    (&statement.body[..], *until_stable)
                }
                StatementKind::Choose { source, each_step: true, .. } => {
                    first = first.or_else(|| self.reading(self.source_parts(source)));
                    continue;
                }
                _ => (std::slice::from_ref(statement), None),
            };
            for statement in body {
                let StatementKind::Rule(change) = &statement.kind else {
                    first = first.or_else(|| self.reading_in_set(statement));
                    continue;
                };
                let wanted = first.is_none() || (until_stable.is_some() && !self.report.is_full());
                let (reading, waits) = (
                    wanted.then(|| self.reading_in_rule(change)).flatten(),
                    waiting_clause(change),
                );
                (first, clause) = (first.or(reading), clause.or(waits));
                if let Some(until_stable) = until_stable {
                    self.fits_until_stable(reading, waits, until_stable);
                }
            }
        }
        self.program.clocked = first.map(|reading| self.span(reading.1));
        let stops: Vec<_> = self.program.stops.iter().map(|stop| (stop.test, stop.span)).collect();
        for (test, span) in stops {
            match (test, span, first, clause) {
                _ if self.report.is_full() => {}
                (StopTest::Stable | StopTest::Repeated, _, Some(reading), _) => {
                    self.report.add(self.cannot_stop(test, span, reading))
                }
                (StopTest::Repeated, Some(span), _, Some((what, clause))) => self.report.add(
                    Diagnostic::new(
                        code::CLOCKED,
                        format!("`repeated` does not go with {what} on line {}", self.line(clause)),
                    )
                    .label(span, "")
                    .label(clause, "with this, the same state may go on differently")
                    .help("use `stop after N`, or count the wait in a field"),
                ),
                _ => {}
            }
        }
    }

    fn mark_steering_vars(&mut self) {
        let program = &mut self.program;
        if program.vars.is_empty() {
            return;
        }
        let mut inputs = vec![Vec::new(); program.vars.len()];
        program.sets().for_each(|set| {
            inputs[set.var.index()].extend([set.value].into_iter().chain(set.condition))
        });
        let stops = program.stops.iter().filter_map(|stop| match stop.test {
            StopTest::When(node) | StopTest::After(node) => Some(node),
            _ => None,
        });
        let conditions = program.phases.iter().flat_map(|phase| phase.head());
        let mut open: Vec<NodeId> =
            program.rules().flat_map(|rule| rule.nodes()).chain(conditions).chain(stops).collect();
        open.extend(program.step_choices().flat_map(|choice| choice.nodes()));
        if program.forks() && program.stops.iter().any(|stop| stop.test == StopTest::Repeated) {
            open.extend(program.surveys.iter().flat_map(|survey| survey.nodes()));
        }
        let mut seen = Seen::default();
        while !open.is_empty() {
            for node in program.graph.newly_below(std::mem::take(&mut open), &mut seen) {
                if let Op::Var(var) = program.graph[node].op
                    && program.choices.iter().all(|choice| choice.node != node)
                {
                    program.vars[var.index()].steers = true;
                    open.append(&mut inputs[var.index()]);
                }
            }
        }
    }

    fn reading(&self, ids: impl IntoIterator<Item = ExprId>) -> Option<Reading> {
        ids.into_iter().find_map(|id| self.trace(id, Uses::CLOCK.into()))
    }

    fn reading_in_set(&self, statement: &Statement) -> Option<Reading> {
        let StatementKind::Set { assignment, condition } = &statement.kind else { return None };
        let super::symbol::Meaning::Var(var) = self.meaning(&assignment.name.text)? else {
            return None;
        };
        self.reading(
            [assignment.value]
                .into_iter()
                .chain(*condition)
                .filter(|_| self.program.vars[var.index()].steers),
        )
    }

    fn reading_in_rule(&self, change: &Change) -> Option<Reading> {
        let counts = |&(id, is_write): &(ExprId, bool)| {
            self.carries(id, Uses::CLOCK.into()) && !(is_write && self.surely_changes_kind(change))
        };
        self.reading(change.expressions().filter(counts).map(|part| part.0))
    }

    fn surely_changes_kind(&self, change: &Change) -> bool {
        let new = change.effects.iter().find_map(|effect| match effect.0 {
            Effect::Kind(id) => Some(self.kind_of(id)),
            Effect::Write(ref write) if self.is_to_kind(write) => {
                match self.node(write.value).map(|node| &self.program.graph[node].op) {
                    Some(&Op::IsKind(kind)) => Some(Some(kind)),
                    Some(_) => None,
                    None => Some(None),
                }
            }
            _ => None,
        });
        match (self.cells(change.subject), new) {
            (Cells::Kinds(kinds), Some(Some(new))) => !kinds.contains(&new),
            // Its mistake has been reported.
            (_, Some(None)) => true,
            _ => self.node(change.subject).is_none(),
        }
    }

    /// Checks a rule of an `until stable` phase.
    fn fits_until_stable(
        &mut self,
        reading: Option<Reading>,
        waits: Option<(&str, Span)>,
        until_stable: Span,
    ) {
        let (what, span) = match (waits, reading) {
            (Some((what, span)), _) => {
                (what.replace("the chance", "a chance").replace("the ", ""), span)
            }
            (_, Some((entry, source))) => (format!("`{}`", self.word(source)), self.span(entry)),
            _ => return,
        };
        self.report.add(
            Diagnostic::new(
                code::CLOCKED,
                format!("a rule of an `until stable` phase cannot use {what}"),
            )
            .label(span, "")
            .label(until_stable, "all these passes happen within one step")
            .help(
                "drop `until stable`, so that each pass is a step; or move this rule to a phase \
                 of its own",
            ),
        );
    }

    fn cannot_stop(
        &self,
        test: StopTest,
        stop: Option<Span>,
        (entry, source): Reading,
    ) -> Box<Diagnostic> {
        let (word, place) = (self.word(source), self.span(entry));
        let ending = if test == StopTest::Stable { "stable" } else { "repeated" };
        let because = "with this, a step that changes nothing may be followed by one that does";
        let error = match stop {
            Some(stop) => Diagnostic::new(
                code::CLOCKED,
                format!(
                    "line {} reads `{word}`, so the file is clocked and cannot stop when {ending}",
                    self.line(place)
                ),
            )
            .label(stop, ""),
            None => Diagnostic::new(
                code::CLOCKED,
                format!(
                    "`{word}` makes the file clocked, and with no `stop` it has `stop when stable`"
                ),
            ),
        };
        error.label(place, because).help(
            "say it with the clauses `after N` or `with chance P`, or with phases; or end with \
             `stop after N` or `stop when idle` (the first step that changes nothing)",
        )
    }
}

/// The rule's `after` or chance, if it has one.
fn waiting_clause(change: &Change) -> Option<(&'static str, Span)> {
    let after = change.after.map(|clause| ("the `after`", clause.span));
    after.or(change.chance.map(|clause| ("the chance", clause.span)))
}
