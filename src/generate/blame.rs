//! Finds the part of a failed test that is at fault.

use super::draft::places;
use crate::library::Stage;
use crate::program::{Fold, NodeId, Op, Unary, Value};

/// The innermost test that keeps a whole-grid condition from holding, and the value that it would
/// need. Where either of two would do, `choose` says whether to follow the first or the second.
pub(super) fn culprit(
    stage: &Stage,
    condition: NodeId,
    choose: impl Fn() -> Option<bool>,
) -> (NodeId, bool) {
    let graph = &stage.world().program.graph;
    let is = |node, truth| stage.peek(node) == Some(Value::Truth(truth));
    let (mut node, mut wanted) = (condition, true);
    loop {
        (node, wanted) = match graph[node].op {
            Op::Unary(Unary::Not, inner) => (inner, !wanted),
            Op::And(a, b) if wanted => (if is(a, true) { b } else { a }, wanted),
            Op::Or(a, b) if !wanted => (if is(a, false) { b } else { a }, wanted),
            Op::And(a, b) | Op::Or(a, b) => match choose() {
                Some(first) => (if first { a } else { b }, wanted),
                None => return (node, wanted),
            },
            Op::If(test, yes, no) => (if is(test, true) { yes } else { no }, wanted),
            _ => return (node, wanted),
        };
    }
}

/// A test of cells: the filter, if there is one, holds and the term has this value.
#[derive(Clone, Copy)]
pub(super) struct CellTest {
    pub term: NodeId,
    pub is: bool,
    pub filter: Option<NodeId>,
}

impl CellTest {
    pub fn holds(term: NodeId) -> CellTest {
        CellTest { term, is: true, filter: None }
    }

    /// The cells that keep an `all` from holding, or an `any` from failing.
    pub fn against(op: &Op, wanted: bool) -> Option<CellTest> {
        match (op, wanted) {
            (&Op::Total { fold: Fold::All, term, filter }, true)
            | (&Op::Total { fold: Fold::Any, term, filter }, false) => {
                Some(CellTest { term, is: !wanted, filter })
            }
            _ => None,
        }
    }

    /// For each cell, in reading order.
    pub fn results(self, stage: &Stage) -> impl Iterator<Item = bool> {
        places(stage.world().grid.size).map(move |place| {
            let is = |node, truth| {
                stage.peek_at(node, place.map(|at| at as i64)) == Some(Value::Truth(truth))
            };
            self.filter.is_none_or(|filter| is(filter, true)) && is(self.term, self.is)
        })
    }

    pub fn cells(self, stage: &Stage) -> Vec<usize> {
        self.results(stage).zip(0..).filter_map(|(passes, cell)| passes.then_some(cell)).collect()
    }
}
