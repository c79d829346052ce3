//! One `go` of a search.

use super::checker::{Checker, Facts, every, optional};
use super::search::bad_search;
use super::symbol::Symbol;
use crate::diagnostic::codes::rules as code;
use crate::diagnostic::spelling::nearest;
use crate::diagnostic::{Diagnostic, Span};
use crate::program::{
    Binary, Clause, Direction, Fold, Go, NodeId, Op, RangeId, Toward, Type, Value, Way,
};
use crate::syntax::{
    Assignment, ExprId, ExprKind, Infix, Name, Pattern, SearchHead, Statement, StatementKind,
};

impl Checker<'_> {
    pub(super) fn go(&mut self, statement: &Statement, head: &SearchHead) -> Option<Go> {
        let (StatementKind::Go(line), span) = (&statement.kind, statement.span) else {
            return None;
        };
        let clauses = line.clauses.iter().map(|(name, source)| self.go_clause(name, source));
        let clauses = clauses.collect::<Option<Vec<_>>>()?;
        let way = self.way(line.way);
        let when = optional(
            line.when.map(|id| self.truth(id, "`when`").filter(|_| self.at_one_cell(id).is_some())),
        );
        let into = optional(line.into.map(|id| self.truth(id, "`into`")));
        let cost = optional(line.cost.map(|id| self.number(id, "`cost`")));
        let next = self.next_state(&line.changes, head);
        let (mut way, mut when, into, cost, next) = (way?, when?, into?, cost?, next?);
        let changes = line.changes.iter().map(|change| change.value);
        for id in line.into.into_iter().chain(line.cost).chain(changes) {
            self.no_draw_on_the_way(id, "a search")?;
            if let Way::Range { range, .. } = way {
                self.inside_range(id, range)?;
            }
        }
        if let Way::Toward(Toward::Direction(direction)) = &mut way
            && self.program.graph[*direction].op.may_lie_off()
        {
            // Two different fallbacks agree only where neither is needed.
            let [one, other] = [Direction::Up, Direction::Down].map(|fallback| {
                let fallback =
                    self.add(Op::Literal(Value::Direction(fallback)), Type::Direction, span);
                self.add(Op::Fallback(*direction, fallback), Type::Direction, span)
            });
            let is_found = self.binary(Binary::Equal, one, other, span);
            when = Some(
                when.map_or(is_found, |when| self.add(Op::And(when, is_found), Type::Truth, span)),
            );
            *direction = one;
        }
        let [when, into] = [when, into].map(|test| test.unwrap_or_else(|| self.always(span)));
        let cost = cost.unwrap_or_else(|| self.int(1, span));
        Some(Go { clauses, when, way, into, cost, next })
    }

    fn go_clause(&mut self, name: &Name, pattern: &Pattern) -> Option<Clause> {
        self.searches.go_sources.extend(pattern.bounds());
        let (source, ty) = self.source_of(pattern)?;
        self.no_state_in(source.cells().as_slice(), "a source of cells", pattern.span)?;
        let changes = source.values().into_iter().any(|id| {
            let node = &self.program.graph[id];
            !node.is_whole_grid()
                || node.locals.iter().any(|local| self.searches.states.contains_key(local))
        });
        let clause = self.clause(source, ty, name.span);
        if changes {
            self.searches.states.insert(clause.local, name.text.clone());
        }
        self.bind(name, clause.name);
        Some(clause)
    }

    pub(super) fn way_over(&mut self, range: RangeId, span: Span) -> Way {
        let term = self.always(span);
        Way::Range {
            range,
            size: self.add(Op::Around { fold: Fold::Count, term, range }, Type::Int, span),
        }
    }

    fn way(&mut self, id: ExprId) -> Option<Way> {
        let (bare, span) = (self.tree.bare(id), self.span(id));
        if let Some((a, b)) = self.split(bare, Infix::Or).or(self.split(bare, Infix::And))
            && self
                .head_name(b)
                .is_some_and(|name| self.is_range_name(name) && self.symbol_named(b).is_none())
        {
            let word = Span::new(self.span(a).end, self.span(b).start);
            let error = bad_search("the ranges of a way are joined by `+`", span);
            return self.fail(
                error
                    .help(format!("write `{} + {}`", self.quote(a), self.quote(b)))
                    .fix(word, " + "),
            );
        }
        let is_range = match &self.tree[bare].kind {
            ExprKind::Infix(
                Infix::Where | Infix::BlockedBy | Infix::Arithmetic(Binary::Add),
                ..,
            ) => true,
            ExprKind::Call(name, _) => {
                self.is_range_name(&name.text) && self.callee(bare).is_none()
            }
            ExprKind::Name(name) => {
                self.is_range_name(name)
                    || self.symbol_named(bare).is_none() && !self.is_value_name(name)
            }
            _ => false,
        };
        if is_range {
            return self.way_in_range(id);
        }
        if !matches!(self.tree[bare].kind, ExprKind::Tuple(_)) {
            // The names of directions in it are not marked yet, so only a plain test is tried.
            let is_test = self.is_position(bare)
                || self.tree.name(bare).is_some()
                || matches!(
                    self.tree[bare].kind,
                    ExprKind::Not(_)
                        | ExprKind::Any
                        | ExprKind::Infix(Infix::And | Infix::Or | Infix::Compare(_), ..)
                );
            if is_test && self.value(bare).map(|node| self.ty(node))? == Type::Truth {
                let written = self.quote(id);
                let noun = if self.kind_of(bare).is_some() { "a kind" } else { "a condition" };
                let error = bad_search(
                    format!("`{written}` is {noun}, and a `go` needs a way first"),
                    span,
                );
                return self.fail(error.help(match self.is_position(bare) {
                    true => "a way is a range, a direction or an offset; to jump to `[r, c]`, write `go (r - row, c - col)`".to_owned(),
                    false => format!("write `go cross into {written}`; a way is a range, a direction or an offset"),
                }));
            }
        }
        let toward = self.toward(bare, "`go`")?;
        self.at_one_cell(bare).map(|()| Way::Toward(toward))
    }

    fn way_in_range(&mut self, id: ExprId) -> Option<Way> {
        let span = self.span(id);
        if let Some(symbol) = self.symbol_named(id)
            && !self.open.contains(&symbol)
            && self.symbol_node(symbol, span).is_some_and(|node| self.ty(node) == Type::Direction)
        {
            let name = self.symbol(symbol).name;
            let error = bad_search(
                format!("`{}` is both a range and a direction of this file", name.text),
                span,
            );
            return self.fail(
                error.label(name.span, "the direction").help("give the direction another name"),
            );
        }
        if let Some(name) = self.tree.name(id).filter(|name| !self.is_range_name(name)) {
            let is_direction =
                |symbol: &&Symbol| symbol.node.is_some_and(|node| self.ty(node) == Type::Direction);
            let directions =
                self.symbols.iter().filter(is_direction).map(|symbol| symbol.name.text.as_str());
            if nearest(name, directions).is_some() {
                return self.fail(self.unknown_value(name, span));
            }
        }
        let range = self.range(id)?;
        if self.range_facts[range.index()].contains(Facts::REGION) {
            let error = Diagnostic::new(code::BAD_RANGE, "a region cannot be the way of a `go`");
            return self.fail(
                error
                    .label(span, "")
                    .help("cross it cell by cell, as in `go cross into ... cost 0`"),
            );
        }
        self.no_draw_on_the_way(id, "a search")?;
        self.inside_range(id, range).map(|()| self.way_over(range, span))
    }

    /// The value of each state after a step.
    fn next_state(&mut self, changes: &[Assignment], head: &SearchHead) -> Option<Vec<NodeId>> {
        let symbols: Vec<_> =
            head.states.iter().map(|state| self.declared_locals[&state.0.span]).collect();
        let old = every(symbols.iter().map(|&symbol| self.symbol(symbol).node))?;
        let (mut next, mut places) = (old.clone(), vec![None; old.len()]);
        every(changes.iter().map(|change| {
            let Assignment { name, update, value } = change;
            let Some(nth) = head.states.iter().position(|state| state.0.text == name.text) else {
                return self.fail(self.no_state(name, head));
            };
            self.refer(symbols[nth], name.span)?;
            let what = format!("a value for `{}`", name.text);
            self.only_once(&mut places[nth], name.span, &what).then_some(())?;
            let wanted = match (update, self.ty(old[nth])) {
                (Some(_), Type::Char | Type::Int) => Type::Int,
                (None, ty) => ty,
                (Some(_), ty) => {
                    let message = format!(
                        "`{}` is {}, and only a number or a char can grow or shrink",
                        name.text,
                        ty.described()
                    );
                    let error = Diagnostic::new(code::WRONG_TYPE, message).label(name.span, "");
                    return self.fail(error.help("give it a new value with `=`"));
                }
            };
            let value = self.typed(*value, wanted, &format!("the state `{}`", name.text))?;
            next[nth] = self.updated(change, old[nth], value);
            Some(())
        }))?;
        Some(next)
    }

    /// The error for a name after `with` that is no state of the search.
    fn no_state(&self, name: &Name, head: &SearchHead) -> Box<Diagnostic> {
        let (text, states) = (&name.text, head.states.iter().map(|state| state.0.text.as_str()));
        let listed: Vec<String> = states.clone().map(|state| format!("`{state}`")).collect();
        if let Some(meaning) = self.meaning(text) {
            let message = format!("`{text}` is a {}, and a search changes nothing", meaning.noun());
            let states =
                if listed.is_empty() { "it has none".to_owned() } else { listed.join(", ") };
            return bad_search(message, name.span).help(format!(
                "only its states ({states}) stand after `with`; let a state remember what the walker has done"
            ));
        }
        let error = Diagnostic::new(
            code::UNKNOWN_NAME,
            format!("`{}` has no state `{text}`", head.name.text),
        )
        .label(name.span, "");
        match nearest(text, states) {
            Some(meant) => error.help(format!("did you mean `{meant}`?")).fix(name.span, meant),
            None => error.help(format!(
                "declare it with its first value: `search {} from ... with {text} = ...`",
                head.name.text
            )),
        }
    }
}
