//! Queries with a `for`.

use super::call::Call;
use super::checker::{Checker, Facts, every, optional};
use crate::diagnostic::codes::rules as code;
use crate::diagnostic::{Diagnostic, Span};
use crate::program::{
    Clause, Comprehension, Fold, Gather, LocalId, NodeId, Op, Source, Type, Uses,
};
use crate::syntax::builtins::Function;
use crate::syntax::{Argument, ExprId, ExprKind, Infix};

pub(super) fn bad_for(message: impl Into<String>, span: Span) -> Box<Diagnostic> {
    Diagnostic::new(code::BAD_FOR, message).label(span, "")
}

impl Checker<'_> {
    /// The first argument, if it has a `for`.
    pub(super) fn comprehension_in(&self, arguments: &[Argument]) -> Option<ExprId> {
        let first = arguments.first().filter(|first| first.label.is_none())?.value;
        matches!(self.tree[first].kind, ExprKind::For { .. }).then_some(first)
    }

    pub(super) fn stray_for(&self, id: ExprId) -> Box<Diagnostic> {
        bad_for("a `for` cannot stand here", self.span(id)).help(
            "it is the first argument of `count`, `any`, `all`, `sum`, `product`, `min`, `max`, `mean`, `list`, `sorted`, `best` or `pick`",
        )
    }

    /// A call of a built-in whose first argument is `id`, which has a `for`.
    pub(super) fn over_values(
        &mut self,
        function: Function,
        id: ExprId,
        call: Call,
    ) -> Option<NodeId> {
        let ExprKind::For { term: value, clauses: written, filter: condition } =
            &self.tree[id].kind
        else {
            return None;
        };
        let (value, rest) = (*value, Call { arguments: &call.arguments[1..], ..call });
        let by = match function {
            Function::Best | Function::Listing { sorts: true } => self.labelled(rest, ["by"])?[0],
            Function::Query(_)
            | Function::Extreme(..)
            | Function::Listing { .. }
            | Function::Pick => self.plain::<1>(call).map(|_| None)?,
            _ => return self.fail(self.stray_for(id)),
        };
        self.is_plain_term(value, id, call)?;
        let body: Vec<ExprId> = [value].into_iter().chain(*condition).chain(by).collect();
        self.no_draw_written(&body, "a `for`")?;
        let mut clauses = Vec::new();
        for (name, source) in written {
            let (source, ty) = self.source_of(source)?;
            clauses.push(self.clause(source, ty, name.span));
            self.bind(name, clauses[clauses.len() - 1].name);
        }
        let term = match function {
            Function::Query(fold) | Function::Extreme(fold, _) => self.term(fold, value, call),
            Function::Listing { .. } => self.printable(value),
            _ => self.value(value),
        };
        let filter = optional(condition.map(|id| self.truth(id, "`where`")));
        let (keys, term, filter) = (self.keys(by)?, term?, filter?);
        let (gather, ty) = match function {
            Function::Query(fold) | Function::Extreme(fold, _) => {
                (Gather::Fold(fold), fold.ty(self.ty(term)))
            }
            Function::Listing { .. } => {
                (Gather::List(keys), self.list_over(&body, (value, term), call)?)
            }
            Function::Best => (Gather::Best(keys), self.ty(term)),
            _ => (Gather::Pick { site: self.site(call.span) }, self.ty(term)),
        };
        let query = Comprehension { clauses, filter, term, gather };
        let locals = self.program.graph.locals_of(query.keys(), &[]);
        if let Some(by) = by.filter(|_| !locals.iter().any(|&local| query.binds(local))) {
            let rest = self.quote(id);
            return self.fail(bad_for("this key is the same for all values, so they would all tie", self.span(by)).help(format!(
                "make it depend on a name of the `for`, or drop it; for one of them at random, write `pick({rest})`"
            )));
        }
        let node = self.add(Op::For(Box::new(query)), ty, call.span);
        match function {
            Function::Listing { sorts: true } if by.is_none() => {
                self.sorted(node, (value, term), call)
            }
            _ => Some(node),
        }
    }

    /// Refuses an `in` or a `where` before the `for`.
    fn is_plain_term(&mut self, term: ExprId, whole: ExprId, call: Call) -> Option<()> {
        let (written, name) = (self.quote(term), &call.name.text);
        let loops = self.quote_span(Span::new(self.span(term).end, self.span(whole).end));
        let error = if self.split(term, Infix::In).is_some() {
            let (outer, inner) = match name.as_str() {
                "count" => ("sum", "count"),
                "any" | "all" | "sum" | "product" | "min" | "max" | "mean" => {
                    (name.as_str(), name.as_str())
                }
                other => (other, "QUERY"),
            };
            bad_for("a `for` and an `in RANGE` do not share a query", self.span(whole))
                .help(format!("nest them: `{outer}({inner}({written}) {})`", loops.trim()))
        } else if self.split(term, Infix::Where).is_some() {
            bad_for("`where` comes after the `for`", self.span(term)).help(
                "move it to the end; if it is to choose cells, put a query around the value, as in `max(sum(h where h > k) for k in 1..3)`",
            )
        } else {
            return Some(());
        };
        self.fail(error)
    }

    /// Makes a new local for a source whose values have this type.
    pub(super) fn clause(&mut self, source: Source, ty: Type, span: Span) -> Clause {
        let local = LocalId::new(self.program.locals);
        self.program.locals += 1;
        let name = self.add(
            if source.cells().is_some() { Op::Marked(local) } else { Op::Local(local) },
            ty,
            span,
        );
        let varies = |id: NodeId| {
            !self.program.graph[id].is_fixed_by_locals()
                || self.facts[id.index()].contains(Facts::VARIES)
        };
        if source.values().into_iter().any(varies) {
            self.facts[name.index()] |= Facts::VARIES;
        }
        Clause { local, name, source }
    }

    /// The type of a list of terms, which must be whole-grid like all of the `body`.
    fn list_over(
        &mut self,
        body: &[ExprId],
        (value, term): (ExprId, NodeId),
        call: Call,
    ) -> Option<Type> {
        let message =
            |_: &str| format!("{} with a `for` needs one value for the whole grid", call.who());
        let help = "a list cannot differ from cell to cell; put a query over the cells around this, or take one value with `best`";
        body.iter()
            .try_for_each(|&id| self.refuse(id, Uses::PLACE, code::PER_CELL, message, help))?;
        self.ty(term).list().or_else(|| {
            self.fail(
                self.needs(value, term, "single values", &call.who())
                    .help("a list cannot hold lists"),
            )
        })
    }

    /// What follows `by`: one key, or several in parentheses.
    pub(super) fn keys(&mut self, by: Option<ExprId>) -> Option<Vec<NodeId>> {
        let ids = match by.map(|id| &self.tree[id].kind) {
            Some(ExprKind::Tuple(items)) => items.clone(),
            _ => by.into_iter().collect(),
        };
        every(ids.into_iter().map(|id| {
            let (node, written) = (self.value(id)?, self.quote(id));
            let help = match self.ty(node) {
                Type::Int | Type::Float | Type::Char => return Some(node),
                Type::Truth => format!("`int({written})` puts the false ones first, and `-int({written})` the true ones"),
                Type::Direction => format!("order directions by their offsets: `(drow({written}), dcol({written}))`"),
                _ => "nothing else has an order; several keys stand in parentheses, as in `(a, b)`".to_owned(),
            };
            self.fail(self.needs(id, node, "a number or a char", "a key").help(help))
        }))
    }

    /// `sum(L)` and its kin.
    pub(super) fn over_list(&mut self, fold: Fold, list: NodeId, item: Type, span: Span) -> NodeId {
        let clause = self.clause(Source::List(list), item, span);
        let query = Comprehension {
            term: clause.name,
            clauses: vec![clause],
            filter: None,
            gather: Gather::Fold(fold),
        };
        self.add(Op::For(Box::new(query)), fold.ty(item), span)
    }
}
