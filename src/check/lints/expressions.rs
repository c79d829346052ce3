//! Warnings on expressions whose value is a foregone conclusion.

use super::Search;
use crate::check::literal::written;
use crate::diagnostic::Span;
use crate::diagnostic::codes::rules as code;
use crate::program::{Binary, Edges, Fold, KindId, NodeId, Op, Unary, Uses, Value};
use crate::syntax::{Alternative, ExprId, ExprKind, Infix, Pattern};

/// How far a test is followed to see whether it holds for a kind, and for how many kinds.
const DEEPEST_TEST: usize = 5;
const MOST_KINDS: usize = 32;

impl Search<'_, '_> {
    pub(super) fn in_expressions(&mut self) {
        let tree = self.checker.tree;
        for id in (0..tree.expressions.len()).map(ExprId) {
            let Some(node) = self.node(id) else { continue };
            match &tree[id].kind {
                &ExprKind::Infix(Infix::And, a, b) => self.both_kinds(a, b),
                &ExprKind::Infix(Infix::Or, a, b) => self.not_both_kinds(id, a, b),
                &ExprKind::Infix(Infix::Compare(op), a, b) => {
                    self.kinds_compared(id, op, a, b);
                    self.forgotten_my(id, op, a, b);
                }
                &ExprKind::Infix(Infix::Arithmetic(op @ Binary::Subtract), a, b) => {
                    self.forgotten_my(id, op, a, b);
                }
                ExprKind::Position(coordinates) => self.position_off_grid(id, coordinates),
                ExprKind::Call(_, arguments) if arguments.len() == 1 => {
                    self.infinite_distance(id, node, arguments[0].value);
                }
                _ => {}
            }
        }
    }

    fn op(&self, id: ExprId) -> Option<&Op> {
        Some(&self.program.graph[self.node(id)?].op)
    }

    fn are_two_kinds(&self, a: Option<&Op>, b: Option<&Op>) -> bool {
        matches!((a, b), (Some(Op::IsKind(a)), Some(Op::IsKind(b))) if a != b)
    }

    fn both_kinds(&mut self, a: ExprId, b: ExprId) {
        let a = self.split(a, Infix::And).map_or(a, |sides| sides.1);
        if self.are_two_kinds(self.op(a), self.op(b)) {
            self.add(code::TWO_KINDS, self.span(a).to(self.span(b)), |checker, draft| {
                draft.says("a cell has one kind, so this is never true", "").help(format!(
                    "write `{} or {}`",
                    checker.quote(a),
                    checker.quote(b)
                ))
            });
        }
    }

    fn not_both_kinds(&mut self, id: ExprId, a: ExprId, b: ExprId) {
        let denied = |id| match self.op(id)? {
            Op::Unary(Unary::Not, test) => Some(&self.program.graph[*test].op),
            _ => None,
        };
        if self.are_two_kinds(denied(a), denied(b)) {
            self.add(code::TWO_KINDS, self.span(id), |checker, draft| {
                draft.says("a cell has one kind, so this is always true", "").help(format!(
                    "write `{} and {}`",
                    checker.quote(a),
                    checker.quote(b)
                ))
            });
        }
    }

    fn kinds_compared(&mut self, id: ExprId, op: Binary, a: ExprId, b: ExprId) {
        if self.kind_of(a).is_none() || self.kind_of(b).is_none() {
            return;
        }
        self.add(code::TWO_KINDS, self.span(id), |checker, draft| {
            let (a, b) = (checker.quote(a), checker.quote(b));
            let (not, truth) = if op == Binary::Equal { ("", "never") } else { ("not ", "always") };
            draft
                .says(
                    format!("`{a}` and `{b}` are both truths about this one cell"),
                    &format!("{truth} true where it is `{a}`"),
                )
                .help(format!("to test a neighbour, write it as in `{not}{b} at down`"))
        });
    }

    /// Whether `shifted` is `value`, or that plus or minus a constant, perhaps wrapped by `%`.
    fn is_shift_of(&self, shifted: NodeId, value: NodeId, op: Binary) -> bool {
        let graph = &self.program.graph;
        let moved = |id: NodeId| {
            matches!(graph[id].op, Op::Binary(Binary::Add | Binary::Subtract, from, by)
                if from == value && graph[by].is_constant())
        };
        match (op, &graph[shifted].op) {
            _ if shifted == value => true,
            (Binary::Subtract, _) => false,
            (Binary::Equal | Binary::NotEqual, &Op::Binary(Binary::Remainder, sum, by)) => {
                moved(sum) && graph[by].is_constant()
            }
            _ => moved(shifted),
        }
    }

    fn forgotten_my(&mut self, id: ExprId, op: Binary, a: ExprId, b: ExprId) {
        let (Some(first), Some(second)) = (self.node(a), self.node(b)) else { return };
        let uses = self.program.uses([first, second]);
        if !uses.contains(Uses::CELL) || uses.intersects(Uses::IN_RANGE | Uses::DRAW) {
            return;
        }
        if self.is_shift_of(second, first, op) || self.is_shift_of(first, second, op) {
            self.add(code::FORGOTTEN_MY, self.span(id), |checker, draft| {
                let mine = checker.quote(b);
                draft
                    .says("both sides are read at the same cell, so the result never varies", "")
                    .help(format!(
                        "inside a range, a name is read at the neighbour; write `my {mine}` for \
                         the owner's value"
                    ))
            });
        }
    }

    fn position_off_grid(&mut self, id: ExprId, coordinates: &[Pattern]) {
        let (tree, origin) = (self.checker.tree, self.program.origin);
        let number = |pattern: &Pattern| match pattern.alternatives[..] {
            [(Alternative::One(id), _)] => written(tree, id).map(|number| number.code()),
            _ => None,
        };
        let lowest = coordinates.iter().filter_map(number).min().filter(|&lowest| lowest < origin);
        let (Some(lowest), false) = (lowest, matches!(self.program.edges, Edges::Grow(_))) else {
            return;
        };
        self.add(code::POSITION_OFF_GRID, self.span(id), |checker, draft| {
            let message =
                format!("with `origin {origin}`, `{}` is off the grid", checker.quote(id));
            let corner = vec![origin.to_string(); coordinates.len()].join(", ");
            draft.says(message, "this matches nothing").help(match lowest {
                0 => format!("the first cell is `[{corner}]`"),
                _ => format!(
                    "positions do not count from the end: the last row is `rows{}`",
                    if origin == 0 { " - 1" } else { "" }
                ),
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
        self.add(code::INFINITE_DISTANCE, self.span(id), |checker, draft| {
            let (wall, steps) = (&program.kinds[wall].name, checker.quote(argument));
            let warning =
                draft.says(format!("every `{wall}` is at distance `inf`, so this is `inf`"), "");
            let end = Span::new(checker.span(argument).end, checker.span(argument).end);
            match checker.tree.name(argument) {
                Some(_) => warning
                    .help(format!("add `where {steps} < inf`"))
                    .fix(end, format!(" where {steps} < inf")),
                None => warning
                    .help("name the distance with `let steps = ...`, and add `where steps < inf`"),
            }
        });
    }
}
