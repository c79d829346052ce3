//! What follows `for NAME in`.

use super::call::Call;
use super::checker::{Checker, every};
use super::comprehension::bad_for;
use super::place::Closed;
use crate::diagnostic::codes::rules as code;
use crate::program::{NodeId, Source, Type, Uses};
use crate::syntax::builtins::{self, FUNCTIONS, Function};
use crate::syntax::{Alternative, ExprId, ExprKind, Pattern};

impl Checker<'_> {
    /// The source, and the type of its values.
    pub(super) fn source_of(&mut self, pattern: &Pattern) -> Option<(Source, Type)> {
        if let [(Alternative::One(id), _)] = pattern.alternatives[..] {
            return self.lone_source(id);
        }
        let spans = every(pattern.alternatives.iter().map(|&(alternative, span)| {
            match alternative {
                Alternative::One(id) => Some((id, None)),
                Alternative::Between(Some(low), Some(high)) => Some((low, Some(high))),
                Alternative::Between(..) => self.fail(
                    bad_for(format!("a {} needs a span with two ends", self.binder(span)), span)
                        .help("write it as in `1..n`"),
                ),
            }
        }))?;
        let ids: Vec<ExprId> = pattern.bounds().collect();
        let nodes = every(ids.iter().map(|&id| self.source_value(id)))?;
        if ids.len() == spans.len() {
            let (list, ty) = self.items(&ids, nodes, pattern.span)?;
            return Some((Source::List(list), ty));
        }
        let ty = if self.ty(nodes[0]) == Type::Char { Type::Char } else { Type::Int };
        if let Some((&id, &node)) = ids.iter().zip(&nodes).find(|end| self.ty(*end.1) != ty) {
            let help = "a span runs over integers or over chars; for fractions, divide its name, as in `k / 10`";
            return self.fail(self.needs(id, node, ty.described(), "this source").help(help));
        }
        let mut nodes = nodes.into_iter();
        let spans =
            spans.iter().map(|span| Some((nodes.next()?, span.1.and_then(|_| nodes.next()))));
        Some((Source::Spans(spans.collect::<Option<_>>()?), ty))
    }

    fn lone_source(&mut self, id: ExprId) -> Option<(Source, Type)> {
        let (bare, span) = (self.tree.bare(id), self.span(id));
        if let ExprKind::Call(name, arguments) = &self.tree[bare].kind
            && let Some(function @ (Function::Cells | Function::Subsets | Function::Assignments)) =
                self.builtin_called(bare)
        {
            let doc = &builtins::find(FUNCTIONS, &name.text)?.doc;
            return self.cell_source(function, Call { name, arguments, span, doc });
        }
        let is_value = |name: &str| match self.tree[bare].kind {
            ExprKind::Call(..) => {
                self.callee(bare).is_some() || self.builtin_called(bare).is_some()
            }
            _ => self.symbol_named(bare).is_some() || self.is_value_name(name),
        };
        let help = match self.head_name(bare) {
            Some(name) if self.is_range_name(name) && !is_value(name) => match self.tree.name(bare)
            {
                Some("cross" | "star") => format!("write `directions({name})`"),
                _ => format!(
                    "a query runs over its cells without a `for`, as in `count(... in {})`",
                    self.quote(id)
                ),
            },
            Some("range") if !is_value("range") => {
                "write a span, which includes both ends, as in `0..n - 1`".to_owned()
            }
            _ => {
                let node = self.source_value(id)?;
                return match self.ty(node) {
                    Type::List(item) => Some((Source::List(node), *item)),
                    _ => self
                        .items(&[id], vec![node], span)
                        .map(|(list, ty)| (Source::List(list), ty)),
                };
            }
        };
        self.fail(
            bad_for(format!("`{}` is a range, and not a source of values", self.quote(id)), span)
                .help(help),
        )
    }

    fn place_of_source(&self, id: ExprId) -> String {
        format!("the source of a {}", self.binder(self.span(id)))
    }

    /// A whole-grid part of a source.
    fn source_value(&mut self, id: ExprId) -> Option<NodeId> {
        if matches!(self.tree[id].kind, ExprKind::Any) {
            return self.fail(
                bad_for("`_` is not a source of values", self.span(id))
                    .help("for every cell, write `cells(_)`"),
            );
        }
        let (node, written) = (self.value(id)?, self.quote(id));
        let (binder, place) = (self.binder(self.span(id)), self.place_of_source(id));
        self.no_draw_on_the_way(id, &place)?;
        if self.searches.go_sources.contains(&id) && self.ty(node) != Type::Truth {
            return self.at_one_cell(id).map(|()| node);
        }
        let help = match self.ty(node) {
            _ if self.is_position(id) => {
                "for some values, write `1 | 4 | 9` or `1..9`; for a cell, `cells([r, c])`"
                    .to_owned()
            }
            Type::Truth => format!("for each cell where it holds, write `cells({written})`"),
            _ if binder != "`for`" => {
                format!("for each value that some cell has, write `list({written})`")
            }
            Type::Int => format!(
                "run over all that any cell needs, and keep some, as in `for k in 1..max({written}) where k <= {written}`"
            ),
            _ => "run over all values that any cell needs, and keep some with `where`".to_owned(),
        };
        let message = |word: &str| {
            format!("{place} is one for the whole grid, and `{word}` differs from cell to cell")
        };
        self.refuse(id, Uses::PLACE, code::PER_CELL, message, &help).map(|()| node)
    }

    fn cell_source(&mut self, function: Function, call: Call) -> Option<(Source, Type)> {
        self.not_under_grow(&format!("{} in a {}", call.who(), self.binder(call.span)), call.span)?;
        let (test, second) = match function {
            Function::Cells => (self.plain::<1>(call)?[0], None),
            _ => self.plain(call).map(|[test, second]| (test, Some(second)))?,
        };
        let cells = self.truth(test, &call.who())?;
        self.closed(test, Closed::Query)?;
        self.no_draw_on_the_way(test, &self.place_of_source(test))?;
        let Some(id) = second else {
            return Some((Source::Subsets { cells, size: self.int(1, call.span) }, Type::Truth));
        };
        let node = self.source_value(id)?;
        let error = match (function, self.ty(node)) {
            (Function::Subsets, Type::Int) => {
                return Some((Source::Subsets { cells, size: node }, Type::Truth));
            }
            (Function::Subsets, _) => self.wrong_type(id, node, Type::Int, "the size of a subset"),
            (_, Type::List(item)) => {
                return Some((Source::Assignments { cells, items: node }, *item));
            }
            _ => self.needs(id, node, "a list", &call.who()).help("write it as in `list(1, 2, 3)`"),
        };
        self.fail(error)
    }
}
