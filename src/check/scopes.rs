//! Names that are seen only in a part of the file, and which of them each written name means.

use std::cmp::Reverse;

use rustc_hash::FxHashMap;

use super::checker::Checker;
use super::symbol::{Meaning, SymbolId};
use crate::diagnostic::Span;
use crate::program::{BoundId, NodeId, ReadName};
use crate::syntax::{ExprId, ExprKind, Name, Statement, StatementKind};

/// What an expression from outside the file stands in.
static NO_STATEMENT: Statement = Statement {
    kind: StatementKind::Broken(Vec::new()),
    span: Span { start: 0, end: 0 },
    body: Vec::new(),
};

impl<'t> Checker<'t> {
    pub(super) fn declare_locals(&mut self) {
        let mut scopes: Vec<(Span, SymbolId)> = Vec::new();
        let statements: Vec<&'t Statement> = self.tree.all_statements().collect();
        for &statement in &statements {
            if let StatementKind::On(text) = &statement.kind {
                for (name, ty) in text.holes() {
                    let meaning = Meaning::Read(BoundId::new(self.program.reads.len()));
                    self.program.reads.push(ReadName { name: name.text.clone(), ty });
                    scopes.push((
                        statement.body_span(),
                        self.new_local(name, Some(statement), meaning),
                    ));
                }
            } else if let StatementKind::Function { parameters, body, .. } = &statement.kind {
                for parameter in parameters {
                    scopes.push((
                        self.span(*body),
                        self.new_local(&parameter.name, Some(statement), Meaning::Parameter),
                    ));
                }
            }
        }
        statements.iter().for_each(|statement| self.declare_states(statement, &mut scopes));
        for call in &self.tree.expressions {
            let ExprKind::Call(name, arguments) = &call.kind else { continue };
            if let Some((head, test)) = self.asked_in(name, arguments) {
                let states = head.states.iter().map(|state| self.declared_locals[&state.0.span]);
                scopes.extend(states.map(|state| (self.span(test), state)));
            }
            for argument in arguments {
                let ExprKind::For { term, clauses, .. } = &self.tree[argument.value].kind else {
                    continue;
                };
                let next = statements.partition_point(|each| each.span.start <= call.span.start);
                let holder =
                    statements[..next].last().copied().filter(|each| each.span.contains(call.span));
                for (name, source) in clauses {
                    // It is seen in the term, and in all that follows its own source.
                    let symbol = self.new_local(name, holder, Meaning::Item);
                    scopes.extend(
                        [self.span(*term), Span::new(source.span.end, call.span.end)]
                            .map(|span| (span, symbol)),
                    );
                }
            }
        }
        if !scopes.is_empty() {
            self.resolve_locals(scopes);
        }
    }

    /// The states of a search, and the names after `for` in a `go`.
    fn declare_states(&mut self, statement: &'t Statement, scopes: &mut Vec<(Span, SymbolId)>) {
        match &statement.kind {
            StatementKind::Search(head) => {
                for (name, _) in &head.states {
                    let symbol = self.new_local(name, Some(statement), Meaning::Carried);
                    scopes.extend(head.goal.map(|goal| (self.span(goal), symbol)));
                    scopes.push((statement.body_span(), symbol));
                }
            }
            StatementKind::Go(line) => {
                for (name, source) in &line.clauses {
                    let symbol = self.new_local(name, Some(statement), Meaning::Item);
                    let rest = Span::new(source.span.end, statement.span.end);
                    scopes.extend([(self.span(line.way), symbol), (rest, symbol)]);
                }
            }
            _ => {}
        }
    }

    fn new_local(
        &mut self,
        name: &'t Name,
        statement: Option<&'t Statement>,
        meaning: Meaning,
    ) -> SymbolId {
        let id = self.new_symbol(name, statement.unwrap_or(&NO_STATEMENT), meaning, None);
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

    /// Gives a parameter, or the name of a `for`, its value.
    pub(super) fn bind(&mut self, name: &Name, node: NodeId) {
        let symbol = self.declared_locals[&name.span];
        self.symbols[symbol.0].node = Some(node);
    }

    /// The declared value that an expression is the name of, inside any parentheses.
    pub(super) fn symbol_named(&self, id: ExprId) -> Option<SymbolId> {
        let name = self.tree.name(id)?;
        self.locals.get(&self.tree.bare(id)).or_else(|| self.values.get(name)).copied()
    }
}
