//! The parts of an expression that made its value what it is.

use std::ops::ControlFlow;

use crate::eval::Place;
use crate::eval::reference::Eval;
use crate::grid::Pos;
use crate::program::{NodeId, Op, RangeId, Rule, Value};

/// Whether a node takes in many cells or values, so that its operands have no one value.
pub(super) fn is_query(op: &Op) -> bool {
    op.range().is_some()
        || matches!(
            op,
            Op::Total { .. }
                | Op::List { .. }
                | Op::For(_)
                | Op::Only(..)
                | Op::Best { .. }
                | Op::Ranked { .. }
                | Op::Search(_)
                | Op::Among(_)
        )
}

/// Where a rule moves, and what it writes.
pub(super) fn inputs_of_effects(rule: &Rule) -> Vec<NodeId> {
    let mut nodes = rule.movement().map_or(Vec::new(), |movement| movement.toward.nodes().to_vec());
    nodes.extend(rule.computed_kind().into_iter().chain(rule.writes().map(|write| write.1)));
    nodes.extend(rule.deliveries().map(|delivery| delivery.value));
    nodes
}

/// The operands of a node that stays at its place, without those that had no say.
pub(super) fn deciding_operands(eval: &Eval, id: NodeId, place: &Place) -> Vec<NodeId> {
    let is = |node, truth| eval.holds(node, place) == Ok(truth);
    match eval.node(id).op {
        ref op @ (Op::And(a, b) | Op::Or(a, b)) => {
            let settles = matches!(op, Op::Or(..));
            [a, b].into_iter().find(|&side| is(side, settles)).map_or(vec![a, b], |side| vec![side])
        }
        Op::If(test, a, b) => vec![test, if is(test, true) { a } else { b }],
        ref op => op.operands(),
    }
}

/// The cells of a range, with a term's value at each. A region gives `None`.
pub(super) fn members(
    eval: &Eval,
    term: NodeId,
    range: RangeId,
    owner: Pos,
) -> Option<Vec<(Place, Value)>> {
    if eval.world.program.graph.region_in(range).is_some() {
        return None;
    }
    let mut members = Vec::with_capacity(8);
    // A query that was settled early never met the errors that may lie further on.
    let _ = eval.walk(&*eval.shape(range).ok()?, owner, &mut |place| {
        members.extend(eval.value(term, place).ok().map(|value| (*place, value)));
        Ok(ControlFlow::Continue(()))
    });
    Some(members)
}
