//! Queries over a range or the whole grid, and paths.

use super::call::Call;
use super::checker::{Checker, Facts, optional};
use super::place::{Closed, Mark};
use crate::diagnostic::codes::rules as code;
use crate::diagnostic::{Diagnostic, Span};
use crate::program::{Fold, NodeId, Op, Paths, RangeId, Type, Uses};
use crate::syntax::{ExprId, ExprKind, Infix};

impl Fold {
    /// The type of the result, for terms of this type.
    pub(super) fn ty(self, term: Type) -> Type {
        match self {
            Fold::Count => Type::Int,
            Fold::Mean => Type::Float,
            Fold::Any | Fold::All | Fold::Sum | Fold::Product | Fold::Min | Fold::Max => term,
        }
    }

    fn takes_truths(self) -> bool {
        matches!(self, Fold::Count | Fold::Any | Fold::All)
    }
}

impl Checker<'_> {
    /// The two sides of an expression, if `op` is its operator.
    pub(super) fn split(&self, id: ExprId, op: Infix) -> Option<(ExprId, ExprId)> {
        match self.tree[id].kind {
            ExprKind::Infix(found, a, b) if found == op => Some((a, b)),
            _ => None,
        }
    }

    /// The error for `count(alive, star)`, if that is what the call is.
    pub(super) fn range_as_argument(&self, call: Call, takes_two: bool) -> Option<Box<Diagnostic>> {
        let [value, range] = call.arguments else { return None };
        let (value, range) = (value.value, range.value);

        let name = self.head_name(range).filter(|_| self.split(value, Infix::In).is_none())?;
        (self.is_range_name(name) && !(takes_two && self.is_value_name(name))).then(|| {
            let comma = Span::new(self.span(value).end, self.span(range).start);
            let message = format!("{} takes one argument, and a range after `in`", call.who());
            Diagnostic::new(code::WRONG_ARGUMENTS, message)
                .label(comma.to(self.span(range)), "")
                .help(format!(
                    "write `{}({} in {})`",
                    call.name.text,
                    self.quote(value),
                    self.quote(range)
                ))
                .fix(comma, " in ")
        })
    }

    /// The name that an expression is or calls.
    pub(super) fn head_name(&self, id: ExprId) -> Option<&str> {
        match &self.tree[id].kind {
            ExprKind::Call(name, _) => Some(&name.text),
            _ => self.tree.name(id),
        }
    }

    pub(super) fn query(&mut self, fold: Fold, call: Call) -> Option<NodeId> {
        if let Some(error) = self.range_as_argument(call, false) {
            return self.fail(error);
        }
        let [argument] = self.plain(call)?;
        let ty = |checker: &Self, term| fold.ty(checker.ty(term));
        let Some((value, cells)) = self.split(argument, Infix::In) else {
            let may_be_list = !fold.takes_truths() && self.split(argument, Infix::Where).is_none();
            let (term, filter) =
                self.over_grid(argument, |checker, id| match checker.value(id)? {
                    list if may_be_list
                        && matches!(checker.ty(list), Type::List(item) if item.is_number()) =>
                    {
                        Some(list)
                    }
                    node => checker.as_term(fold, id, node, call),
                })?;
            return Some(match self.ty(term) {
                Type::List(item) => self.over_list(fold, term, *item, call.span),
                _ => self.add(Op::Total { fold, term, filter }, ty(self, term), call.span),
            });
        };
        if let Some((value, condition)) = self.split(value, Infix::Where) {
            let [value, cells, condition] = [value, cells, condition].map(|id| self.quote(id));
            let error = Diagnostic::new(code::MISPLACED, "`where` comes after the range")
                .label(self.span(argument), "");
            return self.fail(error.help(format!("write `{value} in {cells} where {condition}`")));
        }
        if matches!(self.tree[cells].kind, ExprKind::Position(_) | ExprKind::Tuple(_)) {
            // The value was hardly meant to be tested at cells, so its type says nothing.
            self.range(cells)?;
        }
        let (term, range) = (self.term(fold, value, call), self.range(cells));
        let (term, range) = (term?, range?);
        self.inside_range(argument, range)?;
        Some(self.add(Op::Around { fold, term, range }, ty(self, term), call.span))
    }

    /// The term and the filter of a query with no range.
    pub(super) fn over_grid(
        &mut self,
        argument: ExprId,
        term: impl FnOnce(&mut Self, ExprId) -> Option<NodeId>,
    ) -> Option<(NodeId, Option<NodeId>)> {
        let (value, condition) = self.split(argument, Infix::Where).unzip();
        let term = term(self, value.unwrap_or(argument));
        let filter = optional(condition.map(|id| self.truth(id, "`where`")));
        let found = (term?, filter?);
        self.closed(argument, Closed::Query).map(|()| found)
    }

    pub(super) fn term(&mut self, fold: Fold, id: ExprId, call: Call) -> Option<NodeId> {
        let node = self.value(id)?;
        self.as_term(fold, id, node, call)
    }

    fn as_term(&mut self, fold: Fold, id: ExprId, node: NodeId, call: Call) -> Option<NodeId> {
        let (who, tests) = (call.who(), fold.takes_truths());
        let wanted = if tests { "a truth" } else { "numbers" };
        let error = match self.ty(node) {
            Type::Truth if tests => return Some(node),
            Type::Int | Type::Float if !tests => return Some(node),
            Type::Truth if fold == Fold::Sum => {
                let rest = self.quote_span(Span::new(call.name.span.end, call.span.end));
                self.needs(id, node, wanted, &who)
                    .help(format!("write `count{rest}`"))
                    .fix(call.name.span, "count")
            }
            Type::List(_) => self.needs(id, node, wanted, &who).help(format!(
                "name its items, as in `{}(... for x in {})`; `length` says how many it has",
                call.name.text,
                self.quote(id)
            )),
            _ => self.wrong_type(id, node, if tests { Type::Truth } else { Type::Float }, &who),
        };
        self.fail(error)
    }

    /// Checks what is evaluated at the cells of a range, the range's own conditions included.
    pub(super) fn inside_range(&mut self, id: ExprId, range: RangeId) -> Option<()> {
        self.no_draw_in_range(id)?;
        let facts = self.range_facts[range.index()];
        if facts.contains(Facts::REGION) {
            self.no_offset_in_region(id)?;
        }
        if facts.contains(Facts::HEX)
            && let Some(error) = self.blame(id, Mark::from(Facts::DIST), code::BAD_RANGE, |_| {
                "`dist` has no meaning over `hex`".to_owned()
            })
        {
            return self.fail(error.help("each of the six neighbours is 1 away"));
        }
        Some(())
    }

    pub(super) fn no_offset_in_region(&mut self, id: ExprId) -> Option<()> {
        let message = |word: &str| format!("`{word}` has no meaning over a region");
        match self.blame(id, Uses::OFFSET.into(), code::BAD_RANGE, message) {
            Some(error) => {
                self.fail(error.help(
                    "a region is not a set of offsets; write `row - my row` or `col - my col`",
                ))
            }
            None => Some(()),
        }
    }

    pub(super) fn size(&mut self, call: Call) -> Option<NodeId> {
        let [argument] = self.plain(call)?;
        let range = self.range(argument)?;
        self.inside_range(argument, range)?;
        let term = self.always(call.span);
        Some(self.add(Op::Around { fold: Fold::Count, term, range }, Type::Int, call.span))
    }

    /// The argument of `first` or `label`.
    pub(super) fn one_region(&mut self, call: Call) -> Option<RangeId> {
        let [argument] = self.plain(call)?;
        let written = self.quote(argument);
        let help = match self.head_name(argument) {
            Some(name) if self.values.contains_key(name) && !self.is_range_name(name) => {
                let function = &call.name.text;
                match self.value(argument).map(|node| self.ty(node))? {
                    Type::Truth => {
                        format!("write `{function}(region({written}))` for its connected patches")
                    }
                    Type::List(_) => {
                        format!("a list's first value is `{written}[{}]`", self.program.origin)
                    }
                    _ => format!(
                        "for patches of one value, write `{function}(region({written} == my {written}))`"
                    ),
                }
            }
            _ => {
                let range = self.range(argument)?;
                if self.program.graph.region(range).is_some() {
                    return Some(range);
                }
                "write `region(...)` with every condition inside it, or the name of such a range"
                    .to_owned()
            }
        };
        let error =
            Diagnostic::new(code::BAD_RANGE, format!("{} needs a plain region", call.who()));
        self.fail(error.label(self.span(argument), "").help(help))
    }

    /// `distance(...)` and `reached(...)`.
    pub(super) fn paths(&mut self, call: Call, measures: bool) -> Option<NodeId> {
        self.not_under_grow("distances", call.span)?;
        let [from, through, via, cost] = match measures {
            true => self.labelled(call, ["from", "through", "via", "cost"])?,
            false => {
                self.labelled(call, ["from", "through", "via"]).map(|[a, b, c]| [a, b, c, None])?
            }
        };
        let Some(sources) = from else {
            return self.fail(call.misused(format!("{} needs `from:`", call.who()), call.span));
        };
        let from =
            self.truth(sources, "`from:`").filter(|_| self.closed(sources, Closed::From).is_some());
        let enters = optional(through.map(|id| self.truth(id, "`through:`")));
        let price = optional(cost.map(|id| self.number(id, "`cost:`")));
        let via = self.via(via, call.span)?;
        let (from, enters, price) = (from?, enters?, price?);
        for (id, place) in [(through, "`through:`"), (cost, "`cost:`")] {
            let Some(id) = id else { continue };
            self.no_draw_on_the_way(id, place)?;
            self.inside_range(id, via)?;
        }
        let paths = Paths { from, through: enters.unwrap_or_else(|| self.always(call.span)), via };
        if !measures {
            return Some(self.add(Op::Reached(paths), Type::Truth, call.span));
        }
        let price = price.unwrap_or_else(|| self.int(1, call.span));
        Some(self.add(Op::Distance(paths, price), self.ty(price), call.span))
    }
}
