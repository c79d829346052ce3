//! Builds the operands of expressions, and patterns.

use super::builtins::{self, FUNCTIONS};
use super::explain::spaced_dots;
use super::grammar::{Pair, Parts, Rule, children};
use super::limits::{MAX_NESTING, too_nested};
use super::parser::Parser;
use super::tree::{Alternative, Argument, ExprId, ExprKind, Pattern};
use crate::diagnostic::Span;
use crate::stack::deep;

impl<'t> Parser<'t> {
    /// Builds any pair that stands for an expression.
    pub(super) fn expression(&mut self, pair: Pair<'t>) -> ExprId {
        deep(|| match pair.as_rule() {
            Rule::phrase | Rule::expression | Rule::bound => self.operators(pair),
            Rule::named => self.named(pair),
            Rule::group | Rule::position => self.nested(pair, Self::bracketed),
            _ => self.literal(pair),
        })
    }

    /// Builds something that opens a level of nesting.
    pub(super) fn nested(
        &mut self,
        pair: Pair<'t>,
        build: impl FnOnce(&mut Self, Pair<'t>) -> ExprId,
    ) -> ExprId {
        if self.nesting == MAX_NESTING {
            let span = self.span(&pair);
            return self.broken(too_nested(Span::new(span.start, span.start)), span);
        }
        self.nesting += 1;
        let built = build(self, pair);
        self.nesting -= 1;
        built
    }

    fn bracketed(&mut self, pair: Pair<'t>) -> ExprId {
        let (span, rule) = (self.span(&pair), pair.as_rule());
        let parts = Parts::of(pair);
        let kind = if rule == Rule::position {
            ExprKind::Position(parts.all(Rule::pattern).map(|item| self.pattern(item)).collect())
        } else {
            let items: Vec<_> = parts.all(Rule::phrase).map(|item| self.expression(item)).collect();
            if let [only] = items[..] { ExprKind::Group(only) } else { ExprKind::Tuple(items) }
        };
        self.add(kind, span)
    }

    fn named(&mut self, pair: Pair<'t>) -> ExprId {
        let mut parts = pair.clone().into_inner();
        let name = self.name(parts.next().expect("the grammar demands a name"));
        if parts.next().is_none() {
            return self.add(ExprKind::Name(name.text), name.span);
        }
        if builtins::find(FUNCTIONS, &name.text).is_some_and(|found| found.lowering.draws()) {
            self.tree.draws.push(name.span.start);
        }
        self.nested(pair, |parser, pair| {
            let (mut arguments, mut label) = (Vec::new(), None);
            for part in parts {
                match part.as_rule() {
                    Rule::name => label = Some(parser.name(part)),
                    Rule::phrase => arguments
                        .push(Argument { label: label.take(), value: parser.expression(part) }),
                    Rule::over => {
                        let last: &mut Argument =
                            arguments.last_mut().expect("a value comes first");
                        last.value = parser.over(last.value, part);
                    }
                    Rule::loops => {
                        let last: &mut Argument =
                            arguments.last_mut().expect("a value comes first");
                        last.value = parser.loops(last.value, part);
                    }
                    _ => {}
                }
            }
            parser.add(ExprKind::Call(name, arguments), parser.span(&pair))
        })
    }

    fn over(&mut self, term: ExprId, pair: Pair<'t>) -> ExprId {
        let span = self.tree[term].span.to(self.span(&pair));
        let filter = Parts::of(pair).after(Rule::kw_where).map(|filter| self.expression(filter));
        self.add(ExprKind::Over { term, filter }, span)
    }

    fn loops(&mut self, term: ExprId, pair: Pair<'t>) -> ExprId {
        let (span, parts) = (self.tree[term].span.to(self.span(&pair)), Parts::of(pair));
        if let Some(last) = parts.all(Rule::kw_for).nth(MAX_NESTING) {
            return self.broken(too_nested(self.span(&last)), span);
        }
        let clauses = parts.all(Rule::name).zip(parts.all(Rule::pattern));
        let clauses =
            clauses.map(|(name, source)| (self.name(name), self.pattern(source))).collect();
        let filter = parts.after(Rule::kw_where).map(|filter| self.expression(filter));
        self.add(ExprKind::For { term, clauses, filter }, span)
    }

    pub(super) fn pattern(&mut self, pair: Pair<'t>) -> Pattern {
        let span = self.span(&pair);
        let items = children(pair).filter(|item| item.as_rule() == Rule::alternative);
        Pattern { alternatives: items.map(|item| self.alternative(item)).collect(), span }
    }

    fn alternative(&mut self, pair: Pair<'t>) -> (Alternative, Span) {
        let span = self.span(&pair);
        let (mut low, mut dots, mut high) = (None, None, None);
        for part in children(pair) {
            match part.as_rule() {
                Rule::bound if dots.is_none() => low = Some(self.expression(part)),
                Rule::bound => high = Some(self.expression(part)),
                _ => dots = Some(self.span(&part)),
            }
        }
        match (low, dots) {
            (Some(value), None) => return (Alternative::One(value), span),
            (Some(low), Some(dots)) if self.tree[low].span.end < dots.start => {
                let gap = Span::new(self.tree[low].span.end, dots.start);
                let mended = self.quote(self.tree[low].span)
                    + &self.quote(dots.to(Span::new(span.end, span.end)));
                self.report.add(spaced_dots(span, &mended).fix(gap, ""));
            }
            _ => {}
        }
        (Alternative::Between(low, high), span)
    }
}
