//! Finds the stops, `set`s and prints that a kernel can run by itself between steps: those that only count
//! cells by their kinds and by things about them that never change.

use rustc_hash::FxHashSet;

use super::Declined;
use super::local::{Fixed, is_formula, never_changes};
use crate::diagnostic::Span;
use crate::program::{Every, Fold, NodeId, Op, Printed, Program, StopTest, Type, Uses};

/// A state says in one byte which counters count it.
pub(crate) const MOST_COUNTERS: usize = 8;
/// With longer gaps, it is quicker to end a kernel's burst for each print than to count in each step.
const LONGEST_PRINTED_GAP: i64 = 64;

#[derive(Clone, Debug, Default)]
pub(crate) struct StopInputs {
    /// The stops that look at the grid, or at a var that changes.
    pub conditions: Vec<NodeId>,
    pub has_sets: bool,
    /// The kernel makes the prints of every `every`, and the rows of a series, as it goes.
    pub has_prints: bool,
    /// The whole-grid queries and the `E[r, c]`s that those and the `set`s read.
    pub counters: Vec<NodeId>,
    /// What the counters read of a cell, beside its kind.
    pub fixed: Vec<Fixed>,
}

impl StopInputs {
    pub(super) fn of(program: &Program) -> Result<StopInputs, Declined> {
        let mut stop_inputs =
            StopInputs { has_sets: program.sets().next().is_some(), ..StopInputs::default() };
        let mut seen = FxHashSet::default();
        let settled = Uses::BOUND
            | Uses::TIME
            | if stop_inputs.has_sets { Uses::empty() } else { Uses::VARS };
        for stop in &program.stops {
            let span = stop.span.unwrap_or_default();
            let is_taken = match stop.test {
                StopTest::When(node) | StopTest::After(node)
                    if settled.contains(program.graph[node].uses) =>
                {
                    true
                }
                StopTest::When(condition) => {
                    stop_inputs.conditions.push(condition);
                    stop_inputs.take_in(program, condition, span, &mut seen).is_some()
                }
                StopTest::After(_) => false,
                StopTest::Stable | StopTest::Repeated => true,
            };
            if !is_taken {
                return Err(Declined { reason: "this stop does more than count kinds", span });
            }
        }
        for set in program.sets() {
            let mut nodes = set.condition.into_iter().chain([set.value]);
            if !nodes.all(|node| stop_inputs.take_in(program, node, set.span, &mut seen).is_some())
            {
                return Err(Declined {
                    reason: "this `set` does more than count kinds",
                    span: set.span,
                });
            }
        }
        let mut printing = StopInputs { has_prints: true, ..stop_inputs.clone() };
        let is_frequent = |every: &Every| {
            program.graph.literal(every.gap).is_none_or(|gap| gap.code() <= LONGEST_PRINTED_GAP)
        };
        if program.series.is_empty() && !program.everys.iter().any(is_frequent) {
            Ok(stop_inputs)
        } else if printing.take_in_prints(program, &mut seen).is_some() {
            Ok(printing)
        } else if let Some(&column) = program.series.first() {
            Err(Declined {
                reason: "a row of the series does more than count kinds",
                span: program.graph[column].span,
            })
        } else {
            Ok(stop_inputs)
        }
    }

    /// Whether something is due after each step, so that a kernel cannot make several at a stroke.
    pub fn needs_each_step(&self) -> bool {
        self.has_sets || self.has_prints
    }

    fn take_in_prints(&mut self, program: &Program, seen: &mut FxHashSet<NodeId>) -> Option<()> {
        let mut nodes = program.series.clone();
        for print in program.everys.iter().flat_map(|every| &every.prints) {
            let Printed::Line(items) = &print.what else { return None };
            nodes.extend(items.iter().copied().chain(print.condition));
        }
        nodes
            .into_iter()
            .try_for_each(|node| self.take_in(program, node, program.graph[node].span, seen))?;
        (self.counters.len() <= MOST_COUNTERS).then_some(())
    }

    fn take_in(
        &mut self,
        program: &Program,
        root: NodeId,
        statement: Span,
        seen: &mut FxHashSet<NodeId>,
    ) -> Option<()> {
        let mut open = vec![root];
        while let Some(id) = open.pop() {
            let node = &program.graph[id];
            if !seen.insert(id)
                || never_changes(program, id)
                || matches!(node.op, Op::Time | Op::Var(_))
            {
                continue;
            }
            if let Some(fixed) = Fixed::of(program, id, statement) {
                let mut written = program.rules().flat_map(|rule| rule.writes());
                written.all(|(field, _)| !fixed.reads(field)).then_some(())?;
                self.fixed.push(fixed);
                continue;
            }
            let is_counter = match node.op {
                Op::Total { fold, .. } => matches!(fold, Fold::Count | Fold::Any | Fold::All),
                Op::Cell(_, at) => {
                    node.ty == Type::Truth && at.iter().all(|&at| never_changes(program, at))
                }
                _ => false,
            };
            if is_counter {
                let changing = Uses::TIME
                    | Uses::OTHER_CELLS
                    | if self.has_sets { Uses::VARS } else { Uses::empty() };
                (!program.uses(node.op.operands()).intersects(changing)).then_some(())?;
                self.counters.push(id);
            } else if !is_formula(&node.op) && !matches!(node.op, Op::Text(_)) {
                return None;
            }
            open.extend(node.op.operands());
        }
        Some(())
    }
}
