//! Lints on positions and distances.

use super::search::Search;
use crate::check::literal::written;
use crate::diagnostic::codes::rules as code;
use crate::program::{Edges, Fold, KindId, NodeId, Op, Unary, Value};
use crate::syntax::{Alternative, ExprId, ExprKind, Pattern};

/// How far a test is followed to see whether it holds for a kind, and for how many kinds.
const DEEPEST_TEST: usize = 5;
const MOST_KINDS: usize = 32;

impl Search<'_, '_> {
    pub(super) fn in_places(&mut self) {
        let tree = self.checker.tree;
        for (id, node) in self.checker.values_written() {
            match &tree[id].kind {
                ExprKind::Position(coordinates) => self.position_off_grid(id, coordinates),
                ExprKind::Call(_, arguments)
                    if arguments.len() == 1 && self.callee(id).is_none() =>
                {
                    self.infinite_distance(id, node, arguments[0].value);
                }
                _ => {}
            }
        }
    }

    fn position_off_grid(&mut self, id: ExprId, coordinates: &[Pattern]) {
        let (tree, origin) = (self.checker.tree, self.program.origin);
        let number = |pattern: &Pattern| match pattern.alternatives[..] {
            [(Alternative::One(id), _)] => {
                written(tree, id).filter(|n| matches!(n, Value::Int(_))).map(|n| n.code())
            }
            _ => None,
        };
        let lowest = coordinates.iter().filter_map(number).min().filter(|&lowest| lowest < origin);
        let (Some(lowest), false) = (lowest, matches!(self.program.edges, Edges::Grow(_))) else {
            return;
        };
        self.deny(code::POSITION_OFF_GRID, self.span(id), |checker, draft| {
            let message =
                format!("with `origin {origin}`, `{}` is off the grid", checker.quote(id));
            let corner = vec![origin.to_string(); coordinates.len()].join(", ");
            let last = "positions do not count from the end: the last row is";
            draft.says(message, "this matches nothing").help(match (lowest, origin) {
                (0, _) => {
                    format!("the first cell is `[{corner}]`; to count from 0, drop `origin 1`")
                }
                (_, 0) => format!("{last} `rows - 1`, and the last column `cols - 1`"),
                _ => format!("{last} `rows`, and the last column `cols`"),
            })
        });
    }

    /// Whether a test holds for the cells of a kind, if the kind alone decides that.
    fn holds_for(&self, test: NodeId, kind: KindId, depth: usize) -> Option<bool> {
        let part = |id| self.holds_for(id, kind, depth.checked_sub(1)?);
        match self.program.graph[test].op {
            Op::IsKind(named) => Some(named == kind),
            Op::Literal(Value::Truth(truth)) => Some(truth),
            Op::Unary(Unary::Not, a) => Some(!part(a)?),
            Op::Or(a, b) => Some(part(a)? || part(b)?),
            Op::And(a, b) => Some(part(a)? && part(b)?),
            _ => None,
        }
    }

    fn infinite_distance(&mut self, id: ExprId, node: NodeId, argument: ExprId) {
        let program = &self.checker.program;
        let Op::Total { fold: Fold::Max | Fold::Sum | Fold::Mean, term, filter: None } =
            program.graph[node].op
        else {
            return;
        };
        let Op::Distance(paths, _) = program.graph[term].op else { return };
        let is_wall = |index: &usize| {
            let holds = |test| self.holds_for(test, KindId::new(*index), DEEPEST_TEST);
            holds(paths.through) == Some(false) && holds(paths.from) != Some(true)
        };
        let Some(wall) = (0..program.kinds.len().min(MOST_KINDS)).find(is_wall) else { return };
        self.warn(code::INFINITE_DISTANCE, self.span(id), |checker, draft| {
            let (wall, steps) = (&program.kinds[wall].name, checker.quote(argument));
            let steps = if checker.tree.name(argument).is_some() { &steps } else { "DISTANCE" };
            draft.says(format!("every `{wall}` is at distance `inf`, so this is `inf`"), "").help(
                format!(
                    "add `where not {wall}` to leave those out, or `where {steps} < inf` to leave \
                     out every cell that no path reaches"
                ),
            )
        });
    }
}
