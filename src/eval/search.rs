//! What every executor of a search shares: how states are bound, and where a search must give up.

use std::ops::ControlFlow::Continue;

use rustc_hash::FxHashSet;

use super::World;
use super::locals::{Sources, each_binding};
use crate::diagnostic::Diagnostic;
use crate::diagnostic::codes::run as codes;
use crate::program::{Clause, NodeId, Op, Search, Slot, Value};

/// A search without end would take many minutes to fill the memory, so these end it sooner.
pub(crate) const MOST_STATES: usize = 1 << 23;
pub(crate) const MOST_VISITS: usize = 1 << 29;

/// The state to blame is the one with the most values among so many.
const STATES_COMPARED: usize = 1 << 12;

impl<'p> World<'p> {
    /// The search of an [`Op::Search`], or the one that an [`Op::Among`] asks, with its node.
    pub fn search(&self, id: NodeId) -> (NodeId, &'p Search) {
        match &self.program.graph[id].op {
            Op::Search(search) => (id, search),
            Op::Among(among) => self.search(among.search),
            _ => unreachable!("only these two are searches"),
        }
    }

    #[inline]
    pub fn bind_state(&self, slots: impl IntoIterator<Item = Slot>, codes: &[i64]) {
        for (slot, &code) in slots.into_iter().zip(codes) {
            self.bind_local(slot.local, Value::from_code(code, slot.ty));
        }
    }
}

/// Calls `visit` with each combination of the clauses' values bound, or once if there is no clause.
pub(crate) fn each_combination<S: Sources>(
    clauses: &[Clause],
    sources: &S,
    mut visit: impl FnMut() -> Result<(), S::Error>,
) -> Result<(), S::Error> {
    if clauses.is_empty() {
        return visit();
    }
    each_binding(clauses, sources, |_| visit().map(|()| Continue(())))
}

/// The error for a search that has met too many states. `bytes` is what it would need to go on.
#[cold]
pub(crate) fn outgrown<'s>(
    world: &World,
    id: NodeId,
    states: impl Iterator<Item = &'s [i64]> + Clone,
    (visits, bytes): (usize, u64),
) -> Box<Diagnostic> {
    let (search, when) = (world.search(id).1, world.whereabouts(None));
    let (code, limit, way_out) = if bytes > world.guard.max_bytes {
        let limit = format!("the memory limit of {} MiB", world.guard.max_bytes.div_ceil(1 << 20));
        (codes::MEMORY_LIMIT, limit, "; or raise `--max-memory`")
    } else if visits >= MOST_VISITS {
        (codes::TOO_LARGE, format!("the limit of {MOST_VISITS} pairs of a cell and a state"), "")
    } else {
        (codes::TOO_LARGE, format!("the limit of {MOST_STATES} states"), "")
    };
    let message = format!("the search `{}` has grown past {limit}, {when}", search.name);
    let sample = states.clone().step_by(states.clone().count() / STATES_COMPARED / 2 * 2 + 1);
    let variety =
        |&nth: &usize| sample.clone().map(|state| state[nth]).collect::<FxHashSet<_>>().len();
    let Some(nth) = (0..search.states.len()).max_by_key(variety) else {
        return Diagnostic::new(code, message)
            .label(world.program.graph[id].span, "")
            .help(format!("use a smaller grid, or fewer ways{way_out}"));
    };
    let (state, values) = (&search.states[nth], states.map(|state| state[nth]));
    let [low, high] = [values.clone().min(), values.max()]
        .map(|code| Value::from_code(code.unwrap_or(0), state.slot.ty));
    let name = &state.name;
    Diagnostic::new(code, format!("{message}: its state `{name}` runs from {low} to {high}"))
        .label(state.span, format!("this has the most values, in {visits} pairs of a cell and a state"))
        .help(format!(
            "bound `{name}` with `when`, `min` or `%`, or end the search at a goal with `to`; what only adds up along the way belongs in `cost`{way_out}"
        ))
}
