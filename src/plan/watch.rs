//! Finds stops that a kernel can test on its own between steps: those that only count cells by
//! their kinds and by things about them that never change.

use rustc_hash::FxHashSet;

use super::local::{Fixed, Miss, is_formula, never_changes};
use crate::diagnostic::Span;
use crate::program::{Fold, NodeId, Op, Program, StopTest, Type, Uses};

/// The stops that look at the grid.
#[derive(Clone, Debug, Default)]
pub(crate) struct Watch {
    pub conditions: Vec<NodeId>,
    /// The whole-grid queries and the `E[r, c]`s that they read.
    pub gauges: Vec<NodeId>,
    /// What the gauges read of a cell, beside its kind.
    pub fixed: Vec<Fixed>,
}

/// The stops that look at the grid, each with its expression.
fn watching_stops(program: &Program) -> impl Iterator<Item = (StopTest, Span)> {
    let looks = |node: NodeId| !(program.graph[node].uses - Uses::TIME - Uses::VARS).is_empty();
    program.stops.iter().filter_map(move |stop| match stop.test {
        StopTest::When(node) | StopTest::After(node) if looks(node) => {
            Some((stop.test, stop.span.unwrap_or_default()))
        }
        _ => None,
    })
}

impl Watch {
    pub fn of(program: &Program) -> Result<Watch, Miss> {
        let mut watch = Watch::default();
        for (test, span) in watching_stops(program) {
            let is_taken = match test {
                StopTest::When(condition) => watch.take_in(program, condition, span).is_some(),
                _ => false,
            };
            if !is_taken {
                return Err(Miss { reason: "this stop does more than count kinds", span });
            }
        }
        Ok(watch)
    }

    fn take_in(&mut self, program: &Program, condition: NodeId, stop: Span) -> Option<()> {
        self.conditions.push(condition);
        let known = self.gauges.len();
        let (mut open, mut seen) = (vec![condition], FxHashSet::default());
        while let Some(id) = open.pop() {
            let node = &program.graph[id];
            let is_constant = |at: &[NodeId; 3]| at.iter().all(|&at| never_changes(program, at));
            if !seen.insert(id) || never_changes(program, id) || node.op == Op::Time {
                continue;
            }
            if let Some(fixed) = Fixed::of(program, id, stop) {
                program.rules().all(|rule| !fixed.is_written_by(rule)).then_some(())?;
                self.fixed.push(fixed);
                continue;
            }
            match &node.op {
                op if is_formula(op) => {}
                Op::Total { fold: Fold::Count | Fold::Any | Fold::All, .. } => self.gauges.push(id),
                Op::Cell(_, at) if node.ty == Type::Truth && is_constant(at) => {
                    self.gauges.push(id)
                }
                _ => return None,
            }
            open.extend(node.op.operands());
        }
        let is_plain = |&gauge: &NodeId| {
            !program
                .uses(program.graph[gauge].op.operands())
                .intersects(Uses::TIME | Uses::OTHER_CELLS)
        };
        self.gauges[known..].iter().all(is_plain).then_some(())
    }
}
