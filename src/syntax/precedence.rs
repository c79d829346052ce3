//! Groups a flat run of operands and operators into a tree.

use std::iter::Peekable;

use super::grammar::{Pair, Pairs, Parts, Rule};
use super::limits::{MAX_DEPTH, too_deep};
use super::parser::Parser;
use super::tree::{ExprId, ExprKind, Infix};
use crate::diagnostic::codes::rules as code;
use crate::diagnostic::{Diagnostic, Span};
use crate::program::Binary;
use crate::stack::deep;

/// How tightly an operator binds, loosest first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Level {
    In,
    Where,
    BlockedBy,
    If,
    Or,
    And,
    Not,
    Compare,
    Fallback,
    Sum,
    Product,
    Negate,
    Power,
    My,
    Postfix,
}

/// An operator, its level, and the loosest level that its right side may have.
fn infix(symbol: &str) -> Option<(Infix, Level, Level)> {
    use Binary::*;
    let compare = |op| (Infix::Compare(op), Level::Compare, Level::Fallback);
    let sum = |op| (Infix::Arithmetic(op), Level::Sum, Level::Product);
    let product = |op| (Infix::Arithmetic(op), Level::Product, Level::Negate);
    Some(match symbol {
        "in" => (Infix::In, Level::In, Level::Where),
        "where" => (Infix::Where, Level::Where, Level::BlockedBy),
        "blocked" => (Infix::BlockedBy, Level::BlockedBy, Level::If),
        "or" => (Infix::Or, Level::Or, Level::And),
        "and" => (Infix::And, Level::And, Level::Not),
        "==" => compare(Equal),
        "!=" => compare(NotEqual),
        "<" => compare(Less),
        "<=" => compare(LessOrEqual),
        ">" => compare(Greater),
        ">=" => compare(GreaterOrEqual),
        "??" => (Infix::Fallback, Level::Fallback, Level::Fallback),
        "+" => sum(Add),
        "-" => sum(Subtract),
        "*" => product(Multiply),
        "/" => product(Divide),
        "//" => product(FloorDivide),
        "%" => product(Remainder),
        "^" => (Infix::Arithmetic(Power), Level::Power, Level::Negate),
        _ => return None,
    })
}

/// What is left of a run.
struct Run<'t>(Peekable<Pairs<'t>>);

impl<'t> Run<'t> {
    fn peek(&mut self) -> Option<&Pair<'t>> {
        while self.0.next_if(|pair| matches!(pair.as_rule(), Rule::gap | Rule::kw_by)).is_some() {}
        self.0.peek()
    }

    fn take(&mut self) -> Pair<'t> {
        self.peek();
        self.0.next().expect("the grammar puts an operand after each operator")
    }
}

impl<'t> Parser<'t> {
    pub(super) fn operators(&mut self, pair: Pair<'t>) -> ExprId {
        self.climb(&mut Run(pair.into_inner().peekable()), Level::In)
    }

    /// Takes the longest expression whose operators are at least as tight as `floor`.
    fn climb(&mut self, run: &mut Run<'t>, floor: Level) -> ExprId {
        let first = run.take();
        if self.depth > MAX_DEPTH + super::limits::MAX_NESTING {
            run.0.by_ref().for_each(drop);
            let span = self.span(&first);
            return self.broken(too_deep(span), span);
        }
        self.depth += 1;
        let mut left = deep(|| self.prefixed(first, run, floor));
        while let Some(next) = run.peek() {
            left = match (next.as_rule(), infix(next.as_str())) {
                (Rule::sizes, _) => {
                    self.nested(run.take(), |parser, pair| parser.index(left, pair))
                }
                (Rule::kw_at, _) => {
                    run.take();
                    let toward = self.expression(run.take());
                    self.add(ExprKind::At(left, toward), self.joined(left, toward))
                }
                (Rule::test, _) if floor <= Level::Compare => self.test(left, run.take()),
                (_, Some((op, level, right))) if floor <= level => {
                    run.take();
                    let right = deep(|| self.climb(run, right));
                    self.infix(op, level, left, right)
                }
                _ => break,
            };
        }
        self.depth -= 1;
        left
    }

    fn joined(&self, first: ExprId, last: ExprId) -> Span {
        self.tree[first].span.to(self.tree[last].span)
    }

    fn prefixed(&mut self, first: Pair<'t>, run: &mut Run<'t>, floor: Level) -> ExprId {
        let (level, inner, wrap): (_, _, fn(ExprId) -> ExprKind) = match first.as_rule() {
            Rule::choice => return self.choice(first, run, floor),
            Rule::prefix => match first.as_str() {
                "not" => (Level::Not, Level::Not, ExprKind::Not),
                "my" => (Level::Postfix, Level::My, ExprKind::My),
                _ => (Level::Negate, Level::Negate, ExprKind::Negate),
            },
            _ => return self.expression(first),
        };
        let operand = self.climb(run, inner);
        let span = self.span(&first).to(self.tree[operand].span);
        if level < floor {
            return self.needs_parentheses(&format!("`{}` here needs", first.as_str()), span);
        }
        self.add(wrap(operand), span)
    }

    fn choice(&mut self, head: Pair<'t>, run: &mut Run<'t>, floor: Level) -> ExprId {
        let start = self.span(&head);
        let parts = Parts::of(head);
        let [condition, then] = [Rule::kw_if, Rule::kw_then].map(|keyword| {
            let part = parts.after(keyword).expect("the grammar demands both parts");
            self.nested(part, Self::expression)
        });
        let otherwise = self.climb(run, Level::If);
        let span = start.to(self.tree[otherwise].span);
        if floor > Level::If {
            return self.needs_parentheses("an `if` that is an operand needs", span);
        }
        self.add(ExprKind::If(condition, then, otherwise), span)
    }

    fn needs_parentheses(&mut self, what: &str, span: Span) -> ExprId {
        let error = Diagnostic::new(code::NEEDS_PARENTHESES, format!("{what} parentheses"))
            .label(span, "")
            .help(format!("write `({})`", self.quote(span)))
            .fix(span, format!("({})", &self.text[span.start..span.end]));
        self.broken(error, span)
    }

    pub(super) fn index(&mut self, left: ExprId, pair: Pair<'t>) -> ExprId {
        let (indices, before) = (self.sizes(pair), self.tree[left].span);
        let span = before.to(indices.span);
        if before.end < indices.span.start {
            let (value, position) = (self.quote(before), self.quote(indices.span));
            let error = Diagnostic::new(code::STRAY_SPACE, "no space may stand before this `[`")
                .label(indices.span, "")
                .help(format!(
                    "write `{value}{position}` for the value there, or `{value} and {position}` \
                     to test a cell's position"
                ));
            return self.broken(error, span);
        }
        self.add(ExprKind::Index(left, indices.items), span)
    }

    fn test(&mut self, value: ExprId, pair: Pair<'t>) -> ExprId {
        let parts = Parts::of(pair);
        let pattern = self.pattern(parts.get(Rule::pattern));
        let span = self.tree[value].span.to(pattern.span);
        if self.is_comparison(value) {
            return self.chained(span, None);
        }
        self.add(ExprKind::Is { value, negated: parts.has(Rule::kw_not), pattern }, span)
    }

    fn is_comparison(&self, id: ExprId) -> bool {
        matches!(self.tree[id].kind, ExprKind::Is { .. } | ExprKind::Infix(Infix::Compare(_), ..))
    }

    fn infix(&mut self, op: Infix, level: Level, left: ExprId, right: ExprId) -> ExprId {
        let span = self.joined(left, right);
        if level == Level::Compare && self.is_comparison(left) {
            return self.chained(span, self.unchained(op, left, right));
        }
        if level > Level::Compare && self.is_comparison(left) {
            return self.needs_parentheses("this test needs", self.tree[left].span);
        }
        if op == Infix::Fallback
            && let Some(error) = self.arithmetic_after_fallback(left, right)
        {
            return self.broken(error, span);
        }
        self.add(ExprKind::Infix(op, left, right), span)
    }

    fn chained(&mut self, span: Span, help: Option<String>) -> ExprId {
        let error = Diagnostic::new(code::CHAINED_COMPARISON, "comparisons do not chain")
            .label(span, "two comparisons in a row");
        let error = match help {
            Some(help) => error.help(help),
            None => error.help("join two tests with `and`"),
        };
        self.broken(error, span)
    }

    /// How to say what `a < b < c` is meant to.
    fn unchained(&self, second: Infix, left: ExprId, last: ExprId) -> Option<String> {
        let ExprKind::Infix(first, low, middle) = self.tree[left].kind else { return None };
        let quote = |id| self.quote(self.tree[id].span);
        let at_most = Infix::Compare(Binary::LessOrEqual);
        // Written twice, a draw would be two draws.
        let span = self.tree[middle].span;
        let mut draws = self.tree.draws.iter().rev().take_while(|&&start| start >= span.start);
        if draws.any(|&start| start < span.end) {
            return Some(format!(
                "write `let roll = {}`, and join two tests of it with `and`",
                quote(middle)
            ));
        }
        Some(if first == at_most && second == at_most {
            format!("write `{} is {}..{}`", quote(middle), quote(low), quote(last))
        } else {
            format!("write `{} and {}`", quote(left), self.quote(self.joined(middle, last)))
        })
    }

    fn arithmetic_after_fallback(&self, left: ExprId, right: ExprId) -> Option<Box<Diagnostic>> {
        let sum = match self.tree[right].kind {
            ExprKind::Infix(Infix::Fallback, next, _) => next,
            _ => right,
        };
        let mut head = sum;
        while let ExprKind::Infix(Infix::Arithmetic(_), first, _) = self.tree[head].kind {
            head = first;
        }
        if head == sum {
            return None;
        }
        let span = self.tree[sum].span;
        let rest = self.quote(Span::new(self.tree[head].span.end, span.end));
        let (tight, value) =
            (self.quote(self.joined(left, head)), self.quote(self.tree[left].span));
        Some(
            Diagnostic::new(code::NEEDS_PARENTHESES, "arithmetic right of `??` needs parentheses")
                .label(span, "this could be read in two ways")
                .help(format!("write `({tight}) {rest}` or `{value} ?? ({})`", self.quote(span))),
        )
    }
}
