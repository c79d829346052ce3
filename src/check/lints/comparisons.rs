//! Comparisons whose result is a foregone conclusion.

use std::cell::LazyCell;

use super::search::Search;
use crate::diagnostic::codes::rules as code;
use crate::program::{Binary, NodeId, Op, Program, Update, Uses, Value};
use crate::syntax::{Alternative, ExprId, ExprKind, Infix, Sort, StatementKind};

/// The nodes that are evaluated at the cells of some range, in rising order.
fn inside_ranges(program: &Program) -> Vec<NodeId> {
    let graph = &program.graph;
    let (mut roots, mut ranges) = (Vec::new(), Vec::new());
    for (_, node) in graph.nodes().filter(|(_, node)| node.op.range().is_some()) {
        roots.extend(node.op.operands());
        ranges.extend(node.op.range());
    }
    let mut seen = rustc_hash::FxHashSet::default();
    while let Some(range) = ranges.pop() {
        if seen.insert(range) {
            let (nodes, inner) = graph[range].range.parts();
            roots.extend(nodes);
            ranges.extend(inner);
        }
    }
    graph.below(roots)
}

/// The nodes that the one pass of each step reads, in rising order. It sees no cell of age 0.
fn in_the_only_pass(program: &Program) -> Vec<NodeId> {
    let [phase] = &program.phases[..] else { return Vec::new() };
    let rules = phase.rules.iter().flat_map(|rule| rule.nodes());
    let sets = phase.sets.iter().flat_map(|set| [set.value].into_iter().chain(set.condition));
    program
        .graph
        .below(rules.chain(sets).filter(|_| phase.update == Update::Once && !phase.is_in_turn()))
}

impl Search<'_, '_> {
    pub(super) fn in_comparisons(&mut self) {
        let checker = self.checker;
        let inside_ranges = LazyCell::new(|| inside_ranges(&checker.program));
        let in_the_only_pass = LazyCell::new(|| in_the_only_pass(&checker.program));
        let statements = LazyCell::new(|| checker.tree.all_statements().collect::<Vec<_>>());
        for (id, node) in checker.values_written() {
            if let ExprKind::Infix(
                Infix::Compare(op) | Infix::Arithmetic(op @ Binary::Subtract),
                a,
                b,
            ) = checker.tree[id].kind
            {
                self.kinds_compared(id, op, a, b);
                if self.is_read_twice(op, a, b) {
                    self.forgotten_my(id, a, b, inside_ranges.binary_search(&node).is_ok());
                }
            }
            if let Some(is_sure) = self.asks_for_age_zero(id)
                && in_the_only_pass.binary_search(&node).is_ok()
            {
                // A `print` may hold the same test, and does see age 0.
                let span = checker.span(id);
                let next = statements.partition_point(|each| each.span.start <= span.start);
                let holder = statements[..next].last().filter(|each| each.span.contains(span));
                use StatementKind::{Define, Rule, Set};
                match holder.map(|statement| &statement.kind) {
                    Some(Rule(_) | Set { .. }) => self.age_zero(id, is_sure),
                    Some(Define { sort: Sort::Let | Sort::Range, .. }) => {
                        self.age_zero(id, is_sure)
                    }
                    _ => {}
                }
            }
        }
    }

    fn kinds_compared(&mut self, id: ExprId, op: Binary, a: ExprId, b: ExprId) {
        if self.kind_of(a).zip(self.kind_of(b)).is_none_or(|(a, b)| a == b) {
            return;
        }
        self.warn(code::TWO_KINDS, self.span(id), |checker, draft| {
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

    /// Whether `shifted` is `value` plus or minus a constant, perhaps wrapped by `%`.
    fn is_shift_of(&self, shifted: NodeId, value: NodeId, op: Binary) -> bool {
        let graph = &self.program.graph;
        let moved = |id: NodeId| {
            matches!(graph[id].op, Op::Binary(Binary::Add | Binary::Subtract, from, by)
                if from == value && graph[by].is_constant())
        };
        let is_wrapped = matches!(graph[shifted].op, Op::Binary(Binary::Remainder, sum, by)
            if moved(sum) && graph[by].is_constant());
        op.compares() && moved(shifted)
            || matches!(op, Binary::Equal | Binary::NotEqual) && is_wrapped
    }

    /// Whether the two sides are one value, or one per-cell value and a shift of it.
    fn is_read_twice(&self, op: Binary, a: ExprId, b: ExprId) -> bool {
        let (Some(first), Some(second)) = (self.node(a), self.node(b)) else { return false };
        let uses = self.program.uses([first, second]);
        if uses.contains(Uses::DRAW) {
            return false;
        }
        if uses.contains(Uses::CELL) && !uses.intersects(Uses::IN_RANGE) {
            return first == second
                || self.is_shift_of(second, first, op)
                || self.is_shift_of(first, second, op);
        }
        // Two names may stand for equal constants, and literals show how an operator works.
        let is_named = |part| self.tree.name(part).is_some();
        op.compares()
            && first == second
            && self.is_spelt_alike(a, b)
            && (!Uses::BOUND.contains(uses)
                || is_named(a) && self.program.graph.literal(first).is_none())
    }

    fn is_spelt_alike(&self, a: ExprId, b: ExprId) -> bool {
        let letters = |id| self.source(self.tree.bare(id)).chars().filter(|c| !c.is_whitespace());
        letters(a).eq(letters(b))
    }

    fn forgotten_my(&mut self, id: ExprId, a: ExprId, b: ExprId, is_in_range: bool) {
        // `d + 1 == d` may test for `inf`, and `floor(h) == h` for an integer.
        let is_let = |side| self.stands_for(side).is_some();
        let is_sure = self.is_spelt_alike(a, b)
            || is_in_range && (self.node(a) != self.node(b) || is_let(a) || is_let(b));
        let uses = self.program.uses(self.node(b));
        self.deny_or_warn(is_sure, code::FORGOTTEN_MY, self.span(id), |checker, draft| {
            if !uses.contains(Uses::CELL) || uses.intersects(Uses::IN_RANGE) {
                let help = match uses.contains(Uses::OWNER) {
                    true => "drop `my` from the side that is the neighbour's",
                    false => "change one side; a `var` can keep a value from the step before",
                };
                return draft.says("this compares a value with itself", "").help(help);
            }
            let side = checker.operand(b);
            let help = match is_in_range {
                true => format!(
                    "inside a range, a name is read at the neighbour; put `my` before the side \
                     that is the owner's, as in `my {side}`"
                ),
                false => {
                    format!("change one side, or read it at a neighbour, as in `{side} at up`")
                }
            };
            draft
                .says("both sides are read at the same cell, so the result never varies", "")
                .help(help)
        });
    }

    /// If this tests for age 0, whether it holds for no other age.
    fn asks_for_age_zero(&self, id: ExprId) -> Option<bool> {
        let graph = &self.program.graph;
        let is_age = |id| self.node(id).is_some_and(|node| graph[node].op == Op::Age);
        let is = |id, n| self.node(id).and_then(|node| graph.literal(node)) == Some(&Value::Int(n));
        let holds_at_zero = |op, bound| {
            matches!(op, Binary::Equal | Binary::LessOrEqual) && is(bound, 0)
                || op == Binary::Less && is(bound, 1)
        };
        match self.tree[id].kind {
            ExprKind::Infix(Infix::Compare(op), a, b) => (is_age(a) && holds_at_zero(op, b)
                || is_age(b) && holds_at_zero(op.mirrored(), a))
            .then_some(true),
            ExprKind::Is { value, negated: false, ref pattern } if is_age(value) => {
                let mut all = pattern.alternatives.iter();
                all.any(|each| matches!(each.0, Alternative::One(n) if is(n, 0)))
                    .then_some(pattern.alternatives.len() == 1)
            }
            _ => None,
        }
    }

    fn age_zero(&mut self, id: ExprId, is_sure: bool) {
        self.deny_or_warn(is_sure, code::AGE_ZERO, self.span(id), |_, draft| {
            draft
                .says("in a file of one phase, no rule or `set` sees `age == 0`", "")
                .help("a cell that changed in the step before has `age == 1`")
        });
    }
}
