//! Tests that ask one cell to be of two kinds.

use super::search::Search;
use crate::diagnostic::codes::rules as code;
use crate::program::{KindId, NodeId, Op, Unary};
use crate::syntax::{ExprId, ExprKind, Infix, StatementKind};

/// A kind that a test is about, among the tests that `and` joins or those that `or` joins.
#[derive(Clone, Copy, Default)]
struct Demand {
    /// The test is false for every other kind.
    only: Option<KindId>,
    /// The test is true for every other kind.
    all_but: Option<KindId>,
}

fn clash(a: Option<KindId>, b: Option<KindId>) -> Option<(KindId, KindId)> {
    a.zip(b).filter(|(a, b)| a != b)
}

impl Search<'_, '_> {
    pub(super) fn in_conjunctions(&mut self) {
        let (checker, demands) = (self.checker, self.demands());
        let demand = |id| checker.node(id).map_or(Demand::default(), |node| demands[node.index()]);
        let name = |kind: KindId| &checker.program.kinds[kind.index()].name;
        let both = |a: ExprId, b: ExprId| clash(demand(a).only, demand(b).only);
        for (id, _) in checker.values_written() {
            let ExprKind::Infix(op, a, b) = checker.tree[id].kind else { continue };
            if let (Infix::And, Some((a, b))) = (op, both(a, b)) {
                self.deny(code::TWO_KINDS, checker.span(id), |_, draft| {
                    let (a, b) = (name(a), name(b));
                    draft.says("a cell has one kind, so this is never true", "").help(format!(
                        "write `{a} or {b}` for either kind, or test a neighbour, as in `{a} and \
                         any({b} in cross)`"
                    ))
                });
            } else if let (Infix::Or, Some((a, b))) =
                (op, clash(demand(a).all_but, demand(b).all_but))
            {
                self.deny(code::TWO_KINDS, checker.span(id), |_, draft| {
                    let (a, b) = (name(a), name(b));
                    draft
                        .says("a cell has one kind, so this is always true", "")
                        .help(format!("write `not {a} and not {b}` for neither kind"))
                });
            }
        }
        for statement in checker.tree.all_statements() {
            if let StatementKind::Rule(change) | StatementKind::Start(change) = &statement.kind
                && let Some(condition) = change.condition
                && let Some((a, b)) = both(change.subject, condition.value)
            {
                self.deny(code::TWO_KINDS, condition.span, |_, draft| {
                    let (a, b) = (name(a), name(b));
                    draft
                        .says(
                            format!("a cell that is `{a}` is not `{b}`, so this never matches"),
                            "",
                        )
                        .label(checker.span(change.subject), "`when` tests this same cell")
                        .help(format!(
                            "test the neighbours, as in `any({b} in cross)` or `{b} at down`"
                        ))
                });
            }
        }
    }

    /// For each node. One that clashes in itself demands nothing, so that it is reported once.
    fn demands(&self) -> Vec<Demand> {
        let mut demands: Vec<Demand> = Vec::new();
        let joined = |a: Option<KindId>, b| a.or(b).filter(|_| clash(a, b).is_none());
        for (_, node) in self.program.graph.nodes() {
            let of = |id: NodeId| demands[id.index()];
            let (only, all_but) = match node.op {
                Op::IsKind(kind) => (Some(kind), None),
                Op::Unary(Unary::Not, a) => (of(a).all_but, of(a).only),
                Op::And(a, b) => (joined(of(a).only, of(b).only), None),
                Op::Or(a, b) => (None, joined(of(a).all_but, of(b).all_but)),
                // To demand nothing is safe for any other node.
                _ => (None, None),
            };
            demands.push(Demand { only, all_but });
        }
        demands
    }
}
