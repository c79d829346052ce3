//! Which of the two plans a file starts on.

use super::KindTests;
use crate::diagnostic::Span;
use crate::program::{Program, Uses};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Style {
    Bfs,
    /// With the line that keeps the grid busy.
    Stepwise(WhyStepwise, Span),
}

/// Why most cells may need a look in every step.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum WhyStepwise {
    Draws,
    ReadsClock,
    Moves,
    TakesTurns,
    WritesElsewhere,
    ComputesKind,
    ChangesBack,
    WritesWithoutEnd,
}

impl Style {
    /// BFS suits rules under which every cell comes to rest, since work then lies along a frontier.
    pub(super) fn of(program: &Program, tests: &KindTests) -> Style {
        if let Some(rule) = program
            .phases
            .iter()
            .filter(|phase| phase.is_in_turn())
            .find_map(|phase| phase.rules.first())
        {
            return Style::Stepwise(WhyStepwise::TakesTurns, rule.span);
        }
        let rules: Vec<_> = program.rules().map(|rule| (rule, tests.subjects(rule))).collect();
        let on_cycles = tests.rules_on_cycles(&rules);
        let mut can_leave = vec![false; program.kinds.len()];
        for (rule, subjects) in &rules {
            for &kind in subjects {
                can_leave[kind.index()] |= rule.kind().is_some_and(|to| to != kind);
            }
        }
        let busy = rules.iter().zip(on_cycles).find_map(|((rule, subjects), is_on_cycle)| {
            let uses = program.uses(rule.tests());
            let why = if rule.movement().is_some() {
                WhyStepwise::Moves
            } else if rule.computed_kind().is_some() {
                WhyStepwise::ComputesKind
            } else if rule.deliveries().next().is_some() && rule.kind().is_none() {
                WhyStepwise::WritesElsewhere
            } else if is_on_cycle {
                WhyStepwise::ChangesBack
            } else if uses.contains(Uses::DRAW)
                || rule.chance.is_some() && !uses.contains(Uses::OTHER_CELLS)
            {
                WhyStepwise::Draws
            } else if uses.intersects(Uses::CLOCK) {
                WhyStepwise::ReadsClock
            } else if rule.kind().is_none() && !subjects.iter().all(|kind| can_leave[kind.index()])
            {
                WhyStepwise::WritesWithoutEnd
            } else {
                return None;
            };
            Some(Style::Stepwise(why, rule.span))
        });
        busy.unwrap_or(Style::Bfs)
    }

    pub fn writes_everywhere(self) -> bool {
        matches!(self, Style::Stepwise(WhyStepwise::Draws | WhyStepwise::WritesWithoutEnd, _))
    }

    pub fn name(self) -> &'static str {
        match self {
            Style::Bfs => "bfs",
            Style::Stepwise(..) => "stepwise",
        }
    }
}
