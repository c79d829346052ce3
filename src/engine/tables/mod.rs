//! What the two kernels are made from, for rules that read only the kinds of neighbours.
//!
//! [`decisions`] writes the rules out as truth tables, by evaluating them for every value of what
//! they read, so spelling makes no difference. The BFS plan turns those into an automaton, and the
//! stepwise plan into a circuit. Both make many passes at a time, and keep [`counters`] of cells
//! on which the stops and `set`s run [`between`] steps. Either declines if a run error is possible.

pub(super) mod between;
pub(super) mod classes;
pub(super) mod counters;
pub(super) mod decisions;
pub(super) mod tally;

use tally::Tally;

use super::code_cache::Assumptions;
use super::context::Context;
use crate::eval::{PassReport, World};
use crate::plan::{Attribute, Fixed, Local, StopInputs, never_changes, rules_of};
use crate::program::{Phase, Program, Rule};

/// The run loop looks for cycles between bursts, and most periods divide this length.
const BUSY_BURST: i64 = 720;
/// With no more passes to go than this, a cycle would be found too late to help.
const LAST_BUSY_BURST: i64 = 4 * BUSY_BURST;

/// From 1 to `most` passes of a phase. With `as_steps` each is a whole step, of all phases: the
/// `n`th is made as step `time + n`, and the caller then moves the clock. A kernel ends early at a
/// pass that proves the grid stable, and at a step after which a stop may hold.
#[derive(Clone, Copy)]
pub(super) struct Request {
    pub phase: usize,
    pub most: i64,
    pub as_steps: bool,
}

impl Request {
    /// How many passes to make of rules that may never come to rest.
    pub fn busy_passes(self) -> i64 {
        if self.most <= LAST_BUSY_BURST { self.most } else { BUSY_BURST }
    }

    /// The phases that make one pass each, in turn.
    pub fn phases(self, program: &Program) -> &[Phase] {
        if self.as_steps {
            &program.phases
        } else {
            std::slice::from_ref(&program.phases[self.phase])
        }
    }
}

/// Several passes that were made in one go.
#[derive(Default)]
pub(super) struct Burst {
    /// At least 1. None but the last proved the grid stable.
    pub passes: i64,
    /// The number, from 1, of the last pass that changed a cell; 0 if none did.
    pub last_busy: i64,
    /// `changed` covers all the passes, and the rest is about the last.
    pub report: PassReport,
    pub lines: Vec<between::Line>,
}

pub(super) enum Answer {
    Made(Burst),
    /// Its rival would be faster from now on.
    Outrun(Option<Burst>),
    NotNow,
    /// For the rest of the run, and for this reason.
    Declined(&'static str),
}

/// Why a kernel's tables cannot be made.
pub(super) type Refusal = &'static str;

/// What tables take for granted of a run, unless they depend on its cells and so suit no other.
pub(super) fn assumptions(
    context: &Context,
    phases: &[Phase],
    (local, stop_inputs): (&Local, &StopInputs),
    tallies: &[Tally],
) -> Option<Assumptions> {
    let reads_a_field = |fixed: &Fixed| matches!(fixed.reads, Attribute::Field(_));
    // A ray of any length is cut to the blockers that are there, if it is as long as the grid.
    let is_cut = tallies.iter().flat_map(|tally| &tally.rays).any(|ray| ray.is_cut);
    let goes_by_cells = is_cut || local.fixed.iter().chain(&stop_inputs.fixed).any(reads_a_field);
    let nodes = rules_of(phases).flat_map(Rule::nodes).chain(stop_inputs.counters.iter().copied());
    let is_folded = |node| never_changes(context.world.program, node);
    (!goes_by_cells).then(|| Assumptions::new(context, nodes, is_folded, true))
}

/// How many instructions may be run to write out the rules: about as long as a few passes take.
pub(super) fn budget(world: &World) -> usize {
    world.grid.layout.cells().min(1 << 22).max(world.tuning.thresholds.table_budget)
}

/// The place of an item in a list, to which it is added if it is new.
pub(super) fn number_in<T: PartialEq>(items: &mut Vec<T>, item: T) -> usize {
    items.iter().position(|known| *known == item).unwrap_or_else(|| {
        items.push(item);
        items.len() - 1
    })
}
