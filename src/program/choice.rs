//! `choose`, and the queries `over choices`.

use super::{BoundId, Clause, Gather, NodeId, Program};
use crate::diagnostic::Span;

/// `choose NAME in SOURCE [each step]`.
#[derive(Clone, Debug)]
pub(crate) struct Choice {
    pub name: String,
    pub clause: Clause,
    /// What the name stands for. A per-cell choice is the clause's own local. Any other is a bound
    /// name, or with `each step` a var that does not steer, so no executor need know of choices.
    pub node: NodeId,
    pub is_each_step: bool,
    pub span: Span,
}

/// `QUERY(E over choices where C)`. Its parts are whole-grid, and are evaluated as a run ends.
#[derive(Clone, Debug)]
pub(crate) struct Survey {
    pub term: NodeId,
    pub filter: Option<NodeId>,
    /// It is never a `pick`.
    pub gather: Gather,
    /// Bound once all runs have ended. A `best` or a `mean` may have no value, and so is a list
    /// of one value or none.
    pub result: BoundId,
    pub span: Span,
}

impl Choice {
    /// The expressions of its source.
    pub fn nodes(&self) -> Vec<NodeId> {
        self.clause.source.cells().into_iter().chain(self.clause.source.values()).collect()
    }
}

impl Survey {
    pub fn keys(&self) -> &[NodeId] {
        match &self.gather {
            Gather::List(keys) | Gather::Best(keys) => keys,
            Gather::Fold(_) | Gather::Pick { .. } => &[],
        }
    }

    pub fn nodes(&self) -> impl Iterator<Item = NodeId> {
        self.filter.into_iter().chain(self.keys().iter().copied()).chain([self.term])
    }
}

impl Program {
    pub fn step_choices(&self) -> impl DoubleEndedIterator<Item = &Choice> + Clone {
        self.choices.iter().filter(|choice| choice.is_each_step)
    }

    /// Whether every step forks a run.
    pub fn forks(&self) -> bool {
        self.step_choices().next().is_some()
    }
}
