//! A `search`, and the questions that are put to one.

use super::{Clause, Graph, LocalId, NodeId, RangeId, Toward, Type, Uses};
use crate::diagnostic::Span;

/// Its node is the least cost of getting to a cell, in any state.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Search {
    pub name: String,
    pub from: NodeId,
    pub goal: Option<NodeId>,
    pub states: Vec<State>,
    /// The sources of `STATE in SOURCE`. It starts once for each combination.
    pub starts: Vec<Clause>,
    /// At least one. Their costs have the node's type.
    pub gos: Vec<Go>,
    /// If it stands for a `distance`: that one's range, as far as which outside cells start a way.
    pub via: Option<RangeId>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct State {
    pub name: String,
    pub span: Span,
    pub slot: Slot,
    pub first: NodeId,
}

/// The local through which expressions read a state.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Slot {
    pub local: LocalId,
    pub ty: Type,
}

/// A part that the file leaves out has its default here.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Go {
    /// Their values may be per-cell.
    pub clauses: Vec<Clause>,
    /// It fails where the way's direction lies off the grid.
    pub when: NodeId,
    pub way: Way,
    pub into: NodeId,
    pub cost: NodeId,
    /// The new value of each state.
    pub next: Vec<NodeId>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Way {
    /// The range's `size` is never evaluated. Through it, a walk over the graph meets the range.
    Range {
        range: RangeId,
        size: NodeId,
    },
    Toward(Toward),
}

/// `NAME(C)`, or `path(NAME, to: C)` if it traces.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Among {
    pub search: NodeId,
    /// The test has locals of its own for the states, since it may ask the same search.
    pub slots: Vec<Slot>,
    pub test: NodeId,
    pub traces: bool,
}

impl Go {
    pub fn way_nodes(&self) -> &[NodeId] {
        match &self.way {
            Way::Range { size, .. } => std::slice::from_ref(size),
            Way::Toward(toward) => toward.nodes(),
        }
    }
}

impl Search {
    pub fn clauses(&self) -> impl Iterator<Item = &Clause> {
        self.starts.iter().chain(self.gos.iter().flat_map(|go| &go.clauses))
    }

    pub fn slots(&self) -> impl Iterator<Item = Slot> {
        self.states.iter().map(|state| state.slot)
    }

    pub fn nodes(&self) -> Vec<NodeId> {
        let mut nodes: Vec<NodeId> = [self.from].into_iter().chain(self.goal).collect();
        nodes.extend(self.states.iter().map(|state| state.first));
        for Clause { source, .. } in self.clauses() {
            nodes.extend(source.cells().into_iter().chain(source.values()));
        }
        for go in &self.gos {
            nodes.extend([go.when, go.into, go.cost].iter().chain(go.way_nodes()).chain(&go.next));
        }
        nodes
    }

    pub fn binds(&self, local: LocalId) -> bool {
        self.slots().any(|slot| slot.local == local)
            || self.clauses().any(|clause| clause.local == local)
    }

    /// The cost of every step, if that depends on nothing but the cell entered. The first way that
    /// is found to a cell and state is then a cheapest one.
    pub fn cost_of_entering(&self, graph: &Graph) -> Option<NodeId> {
        let cost = self.gos[0].cost;
        let is_plain = !graph[cost].uses.intersects(Uses::IN_RANGE)
            && !graph[cost].locals.iter().any(|&local| self.binds(local));
        (is_plain && self.gos.iter().all(|go| go.cost == cost)).then_some(cost)
    }
}
