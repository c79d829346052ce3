//! Chooses the plan that a file starts on, from the shape of its rules. It runs nothing.

mod explain;
mod kernel;
mod kinds;
mod local;
mod slow;
mod watch;

pub(crate) use explain::explain;
pub(crate) use kernel::{MOST_PHASES, fits_bit_slices, fits_push_table, has_cycle, is_time};
pub(crate) use kinds::KindTests;
pub(crate) use local::{Fixed, Local, Trait, never_changes, rules_of};
pub(crate) use watch::Watch;

use crate::diagnostic::Span;
use crate::program::{Program, Uses};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Plan {
    Bfs,
    /// With the line that keeps the grid busy.
    Stepwise(Busy, Span),
}

/// Why most cells may need a look in every step.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Busy {
    Draws,
    ReadsClock,
    Moves,
    ChangesBack,
    WritesWithoutEnd,
}

impl Plan {
    pub fn writes_everywhere(self) -> bool {
        matches!(self, Plan::Stepwise(Busy::Draws | Busy::WritesWithoutEnd, _))
    }

    pub fn name(self) -> &'static str {
        match self {
            Plan::Bfs => "bfs",
            Plan::Stepwise(..) => "stepwise",
        }
    }
}

/// BFS suits rules under which every cell comes to rest, since work then lies along a front.
pub(crate) fn choose(program: &Program) -> Plan {
    let tests = KindTests::new(program);
    let rules: Vec<_> = program.rules().map(|rule| (rule, tests.subjects(rule))).collect();
    let on_cycles = tests.rules_on_cycles(&rules);
    let mut can_leave = vec![false; program.kinds.len()];
    for (rule, subjects) in &rules {
        subjects
            .iter()
            .for_each(|&kind| can_leave[kind.index()] |= rule.kind.is_some_and(|to| to != kind));
    }
    let busy = rules.iter().zip(on_cycles).find_map(|((rule, subjects), is_on_cycle)| {
        let uses = program.uses(rule.tests());
        let reason = if rule.movement.is_some() {
            Busy::Moves
        } else if is_on_cycle {
            Busy::ChangesBack
        } else if uses.contains(Uses::DRAW)
            || rule.chance.is_some() && !uses.contains(Uses::OTHER_CELLS)
        {
            Busy::Draws
        } else if uses.intersects(Uses::CLOCK) {
            Busy::ReadsClock
        } else if rule.kind.is_none() && !subjects.iter().all(|kind| can_leave[kind.index()]) {
            Busy::WritesWithoutEnd
        } else {
            return None;
        };
        Some(Plan::Stepwise(reason, rule.span))
    });
    busy.unwrap_or(Plan::Bfs)
}
