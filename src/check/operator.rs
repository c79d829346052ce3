//! Arithmetic, comparisons and `is`.

use super::checker::{Checker, every, optional};
use super::kinds::in_single_quotes;
use super::position::NO_LIST_LITERALS;
use crate::diagnostic::codes::rules as code;
use crate::diagnostic::{Diagnostic, Span};
use crate::program::{Binary, NodeId, Op, Type};
use crate::syntax::{Alternative, ExprId, Pattern};

/// A checked operand. One that the checker made itself has no expression.
pub(super) type Operand = (Option<ExprId>, NodeId);

fn symbol(op: Binary) -> &'static str {
    match op {
        Binary::Add => "`+`",
        Binary::Subtract => "`-`",
        Binary::Multiply => "`*`",
        Binary::Divide => "`/`",
        Binary::FloorDivide => "`//`",
        Binary::Remainder => "`%`",
        Binary::Power => "`^`",
        Binary::Min | Binary::Max | Binary::Atan2 | Binary::Gcd | Binary::Index => "this function",
        Binary::Bit | Binary::BitAnd | Binary::BitOr | Binary::BitXor => "this function",
        Binary::Equal
        | Binary::NotEqual
        | Binary::Less
        | Binary::LessOrEqual
        | Binary::Greater
        | Binary::GreaterOrEqual => "a comparison",
    }
}

impl Checker<'_> {
    /// Applies an operator to two numbers, or to two values of one type.
    pub(super) fn binary(&mut self, op: Binary, a: NodeId, b: NodeId, span: Span) -> NodeId {
        use Binary::*;
        let ty = match op {
            _ if self.ty(a) != self.ty(b) => Type::Float,
            Divide | Atan2 => Type::Float,
            Bit | BitAnd | BitOr | BitXor | Gcd | Index => Type::Int,
            Add | Subtract | Multiply | FloorDivide | Remainder | Power | Min | Max => self.ty(a),
            Equal | NotEqual | Less | LessOrEqual | Greater | GreaterOrEqual => self.ty(a),
        };
        let (a, b) = (self.convert(a, ty, span), self.convert(b, ty, span));
        self.add(Op::Binary(op, a, b), if op.compares() { Type::Truth } else { ty }, span)
    }

    pub(super) fn arithmetic(
        &mut self,
        op: Binary,
        a: ExprId,
        b: ExprId,
        span: Span,
    ) -> Option<NodeId> {
        if matches!(op, Binary::FloorDivide | Binary::Remainder) {
            let (a, b) = (self.whole_operand(op, a), self.whole_operand(op, b));
            return Some(self.binary(op, a?, b?, span));
        }
        let (first, second) = (self.value(a), self.value(b));
        let (first, second) = (first?, second?);
        let ty = match (op, self.ty(first), self.ty(second)) {
            (Binary::Add | Binary::Subtract, Type::Char, Type::Int) => Type::Char,
            (Binary::Subtract, Type::Char, Type::Char) => Type::Int,
            (Binary::Add, Type::Int, Type::Char) => {
                let (a, b) = (self.quote(a), self.quote(b));
                let error =
                    Diagnostic::new(code::WRONG_TYPE, "a char cannot be added to an integer");
                let help = format!(
                    "`{b} + {a}` is a later char, and `digit({b})` is the value of a digit"
                );
                return self.fail(error.label(span, "").help(help));
            }
            _ => {
                self.as_number(a, first, symbol(op))?;
                self.as_number(b, second, symbol(op))?;
                return Some(self.binary(op, first, second, span));
            }
        };
        Some(self.add(Op::Binary(op, first, second), ty, span))
    }

    /// An operand of `//` or `%`. Rounding a float there would change the result.
    fn whole_operand(&mut self, op: Binary, id: ExprId) -> Option<NodeId> {
        let node = self.value(id)?;
        let error = match self.ty(node) {
            Type::Int => return Some(node),
            Type::Float => self.needs(id, node, "an integer", symbol(op)).help(
                "for floats, `a // b` is `floor(a / b)`, and `a % b` is `a - b * floor(a / b)`",
            ),
            _ => self.wrong_type(id, node, Type::Int, symbol(op)),
        };
        self.fail(error)
    }

    pub(super) fn comparison(
        &mut self,
        op: Binary,
        a: ExprId,
        b: ExprId,
        span: Span,
    ) -> Option<NodeId> {
        let (first, second) = (self.value(a), self.value(b));
        self.compare(op, (Some(a), first?), (Some(b), second?), span)
    }

    fn compare(&mut self, op: Binary, a: Operand, b: Operand, span: Span) -> Option<NodeId> {
        let is_equality = matches!(op, Binary::Equal | Binary::NotEqual);
        for (kind, name) in [(a.1, b.1), (b.1, a.1)] {
            if is_equality
                && (self.ty(kind), self.ty(name)) == (Type::Kind, Type::Truth)
                && let Some(other) = self.as_kind(name)
            {
                let graph = &self.program.graph;
                let (Op::Kind, &Op::IsKind(named)) = (&graph[kind].op, &graph[name].op) else {
                    return Some(self.binary(op, kind, other, span));
                };
                let test = self.add(Op::IsKind(named), Type::Truth, span);
                return Some(if op == Binary::Equal { test } else { self.not(test, span) });
            }
        }
        match self.ty(a.1).shared(self.ty(b.1)) {
            Some(Type::Int | Type::Float | Type::Char) => Some(self.binary(op, a.1, b.1, span)),
            Some(Type::Truth | Type::Direction | Type::Kind) if is_equality => {
                Some(self.binary(op, a.1, b.1, span))
            }
            _ => self.fail(self.incomparable(op, a, b, span)),
        }
    }

    fn incomparable(&self, op: Binary, a: Operand, b: Operand, span: Span) -> Box<Diagnostic> {
        let (first, second) = (self.ty(a.1), self.ty(b.1));
        let place = |operand: Operand| operand.0.map_or(span, |id| self.span(id));
        let error = |message: String| {
            Diagnostic::new(code::WRONG_TYPE, message)
                .label(place(b), second.described())
                .label(place(a), first.described())
        };
        let unlike = || {
            error(format!("{} cannot be compared with {}", first.described(), second.described()))
        };
        let written = self.quote_span(place(a));
        match (first, second) {
            (Type::Kind, Type::Char | Type::Int) => {
let error = error("a kind is not the input value that it was read from".to_owned());
let is_equality = matches!(op, Binary::Equal | Binary::NotEqual);
let Some(name) = self.kind_matching(b.1).filter(|_| is_equality) else {
return error.help("test a kind by its name, or keep each cell's value with `read grid of ... as value`");
};
                let (not, sign) = if op == Binary::NotEqual { ("not ", "!=") } else { ("", "==") };
                error.help(format!("use its name: `{not}{name}` or `{written} {sign} {name}`"))
            }
            (Type::Kind, _) | (_, Type::Kind) => unlike().help(
                "kinds have no order: use `==`, `!=` or `is`, with kinds' names or another `kind`",
            ),
            (Type::Char, Type::Text) => match self.program.graph.literal(b.1) {
                Some(text) => in_single_quotes(unlike(), &text.to_string(), place(b)),
                None => unlike().help("a char takes single quotes"),
            },
            (Type::Char, Type::Int) | (Type::Int, Type::Char) => unlike().help(
                "`'7'` is a char and `7` a number; `digit(...)` turns the one into the other",
            ),
            (Type::Truth, _) if a.0.is_some_and(|id| self.is_position(id)) => unlike().help(NO_LIST_LITERALS),
            (_, Type::Truth) if b.0.is_some_and(|id| self.is_position(id)) => unlike().help(NO_LIST_LITERALS),
            (Type::Truth, Type::Int | Type::Float) => unlike().help(match written.strip_prefix("any(") {
                Some(rest) => format!("`any` is a test by itself; `count({rest}` says how many"),
                None => format!(
                    "it is a test by itself; `count({written})` counts the cells where it holds, \
                     and `count({written} in star)` the neighbours"
                ),
            }),
            _ if first == second && !matches!(first, Type::Text | Type::List(_)) => {
                error(format!("{} is neither less nor greater than another", first.described()))
                    .help("use `==` or `!=`")
            }
            _ => unlike().help(
                "numbers compare with numbers, and chars, truths and directions with their like",
            ),
        }
    }

    /// The test that `subject` matches a pattern; `Some(None)` if anything does.
    pub(super) fn matching(
        &mut self,
        subject: Option<Operand>,
        pattern: &Pattern,
    ) -> Option<Option<NodeId>> {
        let tests =
            pattern.alternatives.iter().map(|&(item, span)| self.fitting(subject, item, span));
        let Some(tests): Option<Vec<NodeId>> = every(tests)?.into_iter().collect() else {
            return Some(None);
        };
        Some(tests.into_iter().reduce(|a, b| self.add(Op::Or(a, b), Type::Truth, pattern.span)))
    }

    fn fitting(
        &mut self,
        subject: Option<Operand>,
        item: Alternative,
        span: Span,
    ) -> Option<Option<NodeId>> {
        let is_any = |id| matches!(self.tree[id].kind, crate::syntax::ExprKind::Any);
        let bounds = match item {
            Alternative::One(id) if is_any(id) => return subject.map(|_| None),
            Alternative::One(id) => [Some((Binary::Equal, id)), None],
            Alternative::Between(low, high) => [
                low.map(|id| (Binary::GreaterOrEqual, id)),
                high.map(|id| (Binary::LessOrEqual, id)),
            ],
        };
        let mut test = |(op, id): (Binary, ExprId)| {
            let bound = match subject {
                Some((None, _)) => self.typed(id, Type::Int, "a position")?,
                _ => self.value(id)?,
            };
            self.compare(op, subject?, (Some(id), bound), span)
        };
        let low = optional(bounds[0].map(&mut test))?;
        let high = optional(bounds[1].map(&mut test))?;
        Some(low.into_iter().chain(high).reduce(|a, b| self.add(Op::And(a, b), Type::Truth, span)))
    }
}
