//! A query over values, as in `max(E for k in 1..n where C)`.

use super::{Fold, LocalId, NodeId};

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Comprehension {
    /// At least one. The last changes fastest.
    pub clauses: Vec<Clause>,
    pub filter: Option<NodeId>,
    pub term: NodeId,
    pub gather: Gather,
}

/// `for NAME in SOURCE`. No other clause has its local, so none is ever bound twice at once.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Clause {
    pub local: LocalId,
    /// The node that reads the local.
    pub name: NodeId,
    pub source: Source,
}

/// It is whole-grid, though its test of cells is per-cell.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Source {
    List(NodeId),
    /// Of integers or chars: single values, and spans with their last value.
    Spans(Vec<(NodeId, Option<NodeId>)>),
    /// `cells(C)` has the size 1.
    Subsets {
        cells: NodeId,
        size: NodeId,
    },
    Assignments {
        cells: NodeId,
        items: NodeId,
    },
}

/// What is made of the values.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Gather {
    Fold(Fold),
    /// By rising keys, and then as they came.
    List(Vec<NodeId>),
    Best(Vec<NodeId>),
    Pick {
        site: u32,
    },
}

impl Source {
    /// Its whole-grid parts.
    pub fn values(&self) -> Vec<NodeId> {
        match self {
            Source::List(one)
            | Source::Subsets { size: one, .. }
            | Source::Assignments { items: one, .. } => vec![*one],
            Source::Spans(spans) => {
                spans.iter().flat_map(|span| [Some(span.0), span.1]).flatten().collect()
            }
        }
    }

    /// The test of cells, if its name is per-cell.
    pub fn cells(&self) -> Option<NodeId> {
        match *self {
            Source::Subsets { cells, .. } | Source::Assignments { cells, .. } => Some(cells),
            Source::List(_) | Source::Spans(_) => None,
        }
    }
}

impl Comprehension {
    pub fn keys(&self) -> &[NodeId] {
        match &self.gather {
            Gather::List(keys) | Gather::Best(keys) => keys,
            Gather::Fold(_) | Gather::Pick { .. } => &[],
        }
    }

    /// Whether it gives its term at one of the values, and so lies off the grid if there is none.
    pub fn chooses(&self) -> bool {
        matches!(self.gather, Gather::Best(_) | Gather::Pick { .. })
    }

    /// What is evaluated for the values, at the query's own place.
    pub fn body(&self) -> impl Iterator<Item = NodeId> {
        self.filter.into_iter().chain(self.keys().iter().copied()).chain([self.term])
    }

    pub fn sources(&self) -> impl Iterator<Item = NodeId> {
        self.clauses
            .iter()
            .flat_map(|clause| clause.source.cells().into_iter().chain(clause.source.values()))
    }

    pub fn binds(&self, local: LocalId) -> bool {
        self.clauses.iter().any(|clause| clause.local == local)
    }
}
