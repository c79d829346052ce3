//! Turns an expression into a node.

use super::checker::{Checker, Lowered, every};
use super::literal::{negated, type_of};
use super::place::Closed;
use crate::diagnostic::codes::rules as code;
use crate::diagnostic::{Diagnostic, Span};
use crate::program::{NodeId, Op, Type, Unary};
use crate::syntax::{ExprId, ExprKind, Infix};

impl Checker<'_> {
    /// The node of an expression, whatever its type and wherever it may stand.
    pub(super) fn value(&mut self, id: ExprId) -> Option<NodeId> {
        let node = self.descend(id, |checker| checker.lower(id))?;
        self.within_depth(self.program.graph[node].depth, id)?;
        if matches!(self.ty(node), Type::List(_)) && !self.program.graph[node].is_whole_grid() {
            return self.fail(
                Diagnostic::new(code::PER_CELL, "a list is one value for the whole grid")
                    .label(self.span(id), "this would differ from cell to cell")
                    .help("take a value from the list first: its index may be per-cell"),
            );
        }
        self.keeps_states_out(id, node)?;
        self.lowered[id.0] = Lowered::Node(node);
        Some(node)
    }

    fn lower(&mut self, id: ExprId) -> Option<NodeId> {
        let span = self.span(id);
        match &self.tree[id].kind {
            ExprKind::Broken => None,
            ExprKind::Literal(value) => {
                Some(self.add(Op::Literal(value.clone()), type_of(value), span))
            }
            ExprKind::Any => Some(self.always(span)),
            ExprKind::Name(name) => self.named_value(id, name),
            ExprKind::Text(parts) => self.text(parts, span),
            ExprKind::Group(inner) => self.value(*inner),
            ExprKind::Tuple(items) => self.fail(self.stray_tuple(items, span)),
            ExprKind::Position(coordinates) => self.position(coordinates, span),
            ExprKind::Call(name, arguments) => self.call(name, arguments, span),
            ExprKind::Not(operand) => {
                let operand = self.truth(*operand, "`not`")?;
                Some(self.not(operand, span))
            }
            ExprKind::Negate(operand) => {
                let operand = self.number(*operand, "`-`")?;
                let literal = self.program.graph.literal(operand).and_then(negated);
                let op = literal.map_or(Op::Unary(Unary::Negate, operand), Op::Literal);
                Some(self.add(op, self.ty(operand), span))
            }
            ExprKind::My(operand) => {
                let node = self.value(*operand)?;
                self.closed(*operand, Closed::My)?;
                Some(self.add(Op::My(node), self.ty(node), span))
            }
            ExprKind::Infix(op @ (Infix::And | Infix::Or), a, b) => {
                let who = if *op == Infix::And { "`and`" } else { "`or`" };
                let (a, b) = (self.truth(*a, who), self.truth(*b, who));
                let op = if *op == Infix::And { Op::And(a?, b?) } else { Op::Or(a?, b?) };
                Some(self.add(op, Type::Truth, span))
            }
            ExprKind::Infix(Infix::Compare(op), a, b) => self.comparison(*op, *a, *b, span),
            ExprKind::Infix(Infix::Arithmetic(op), a, b) => self.arithmetic(*op, *a, *b, span),
            ExprKind::Infix(Infix::Fallback, a, b) => {
                let (first, second, ty) = self.either(*a, *b, "the two sides of `??`")?;
                let second = self.convert(second, ty, self.span(*b));
                Some(self.add(Op::Fallback(first, second), ty, span))
            }
            ExprKind::Infix(op, ..) => self.fail(self.stray_phrase(*op, id)),
            ExprKind::Is { value, negated, pattern } => {
                let subject = self.value(*value);
                let test = self.matching(subject.map(|node| (Some(*value), node)), pattern)?;
                let test = test.unwrap_or_else(|| self.always(span));
                if *negated {
                    return Some(self.not(test, span));
                }
                self.program.graph.also_written_at(test, span);
                Some(test)
            }
            ExprKind::If(condition, a, b) => {
                let condition = self.truth(*condition, "`if`");
                let (first, second, ty) = self.either(*a, *b, "the two branches of an `if`")?;
                let first = self.convert(first, ty, self.span(*a));
                let second = self.convert(second, ty, self.span(*b));
                Some(self.add(Op::If(condition?, first, second), ty, span))
            }
            ExprKind::For { .. } => self.fail(self.stray_for(id)),
            ExprKind::Over { .. } => self.fail(self.stray_survey(id)),
            ExprKind::At(value, toward) => self.at(*value, *toward, span),
            ExprKind::Index(value, indices) => self.index(*value, indices, span),
        }
    }

    pub(super) fn not(&mut self, truth: NodeId, span: Span) -> NodeId {
        self.add(Op::Unary(Unary::Not, truth), Type::Truth, span)
    }

    /// Two expressions of which either may be the result, and the result's type.
    fn either(&mut self, a: ExprId, b: ExprId, what: &str) -> Option<(NodeId, NodeId, Type)> {
        let (first, second) = (self.value(a), self.value(b));
        let mut sides = [first?, second?];
        self.match_kinds(&mut sides);
        let [first, second] = sides;
        if let Some(ty) = self.ty(first).shared_or_text(self.ty(second)) {
            return Some((first, second, ty));
        }
        let help = match (self.ty(first), self.ty(second)) {
            (Type::Truth, other) | (other, Type::Truth) if other.is_number() => {
                "`int(...)` makes a truth 0 or 1"
            }
            _ => "give both the same type; in a `print`, any value may stand beside text",
        };
        self.fail(self.unlike(&format!("{what} need one type"), (a, first), (b, second)).help(help))
    }

    /// "`start`, and these are a truth and an integer", without help.
    pub(super) fn unlike(
        &self,
        start: &str,
        a: (ExprId, NodeId),
        b: (ExprId, NodeId),
    ) -> Box<Diagnostic> {
        let (first, second) = (self.ty(a.1).described(), self.ty(b.1).described());
        Diagnostic::new(code::WRONG_TYPE, format!("{start}, and these are {first} and {second}"))
            .label(self.span(b.0), second)
            .label(self.span(a.0), first)
    }

    fn text(&mut self, parts: &[(ExprId, Option<u16>)], span: Span) -> Option<NodeId> {
        let part = |&(id, decimals): &(ExprId, Option<u16>)| {
            let node = self.printable(id)?;
            if decimals.is_some() && !matches!(self.ty(node), Type::List(item) if item.is_number())
            {
                self.as_number(id, node, "`:.` with a number of decimals")?;
            }
            Some((node, decimals))
        };
        let parts = every(parts.iter().map(part))?;
        Some(self.add(Op::Text(parts), Type::Text, span))
    }

    /// Any value but a kind.
    pub(super) fn printable(&mut self, id: ExprId) -> Option<NodeId> {
        let node = self.value(id)?;
        if self.ty(node) != Type::Kind {
            return Some(node);
        }
        self.fail(
            Diagnostic::new(code::WRONG_TYPE, "a kind cannot be stored or printed")
                .label(self.span(id), "a kind")
                .help(
                    "test it by name, as in `if KIND then 1 else 0`; plain `print grid` shows \
                     each cell's kind",
                ),
        )
    }

    fn stray_tuple(&self, items: &[ExprId], span: Span) -> Box<Diagnostic> {
        let inner = self.quote_span(self.span(items[0]).to(self.span(items[items.len() - 1])));
        Diagnostic::new(
            code::WRONG_TYPE,
            "values in parentheses make an offset, which cannot stand here",
        )
        .label(span, "")
        .help(match items.len() == self.dimensions() {
            true => format!(
                "an offset follows `at`; the cell at a position is `[{inner}]`; `print` needs no \
                 parentheses"
            ),
            false => {
                format!("`print` needs no parentheses; a list is `list({inner})`")
            }
        })
    }

    fn stray_phrase(&self, op: Infix, id: ExprId) -> Box<Diagnostic> {
        let written = self.quote(id);
        let (word, help) = match op {
            Infix::In => (
                "in",
                format!(
                    "put it into a query, such as `any({written})`, `count(...)` or `sum(...)`"
                ),
            ),
            Infix::Where => (
                "where",
                "it follows a range, or a query's value; join two conditions with `and`".to_owned(),
            ),
            _ => (
                "blocked by",
                "it follows a range of rays, as in `range sight = cross(inf) blocked by wall`"
                    .to_owned(),
            ),
        };
        Diagnostic::new(code::MISPLACED, format!("`{word}` cannot stand here"))
            .label(self.span(id), "a value is needed")
            .help(help)
    }
}
