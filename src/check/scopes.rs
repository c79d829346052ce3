//! Names that are seen only in a part of the file, and which of them each written name means.

use std::cmp::Reverse;

use rustc_hash::FxHashMap;

use super::checker::Checker;
use super::symbol::{Meaning, SymbolId};
use crate::diagnostic::Span;
use crate::program::{BoundId, ReadName};
use crate::syntax::{ExprId, ExprKind, Name, Statement, StatementKind};

impl<'t> Checker<'t> {
    pub(super) fn declare_locals(&mut self) {
        let mut scopes: Vec<(Span, SymbolId)> = Vec::new();
        for statement in self.tree.all_statements() {
            let StatementKind::On(text) = &statement.kind else { continue };
            for (name, ty) in text.holes() {
                let meaning = Meaning::Read(BoundId::new(self.program.reads.len()));
                self.program.reads.push(ReadName { name: name.text.clone(), ty });
                scopes.push((statement.body_span(), self.new_local(name, statement, meaning)));
            }
        }
        if !scopes.is_empty() {
            self.resolve_locals(scopes);
        }
    }

    fn new_local(
        &mut self,
        name: &'t Name,
        statement: &'t Statement,
        meaning: Meaning,
    ) -> SymbolId {
        let id = self.new_symbol(name, statement, meaning, None);
        self.symbols[id.0].is_local = true;
        self.declared_locals.insert(name.span, id);
        id
    }

    /// Scopes nest, so one sweep over the text finds the innermost for each name.
    fn resolve_locals(&mut self, mut scopes: Vec<(Span, SymbolId)>) {
        let tree = self.tree;
        let name = |id: ExprId| match &tree[id].kind {
            ExprKind::Name(name) => Some((tree[id].span, name.as_str(), id)),
            _ => None,
        };
        let mut names: Vec<_> = (0..tree.expressions.len()).map(ExprId).filter_map(name).collect();
        names.sort_by_key(|name| name.0);
        scopes.sort_by_key(|scope| (scope.0.start, Reverse(scope.0.end)));
        let mut scopes = scopes.into_iter().peekable();
        let mut open: FxHashMap<&str, Vec<(Span, SymbolId)>> = FxHashMap::default();
        for (span, name, id) in names {
            while let Some(scope) = scopes.next_if(|scope| scope.0.start <= span.start) {
                open.entry(&self.symbols[scope.1.0].name.text).or_default().push(scope);
            }
            let Some(around) = open.get_mut(name) else { continue };
            while around.pop_if(|scope| scope.0.end <= span.start).is_some() {}
            self.locals.extend(around.last().map(|scope| (id, scope.1)));
        }
    }

    /// The declared value that an expression is the name of, inside any parentheses.
    pub(super) fn symbol_named(&self, id: ExprId) -> Option<SymbolId> {
        let name = self.tree.name(id)?;
        self.locals.get(&self.tree.bare(id)).or_else(|| self.values.get(name)).copied()
    }
}
