//! What a name means. A definition is checked when it is first needed.

use super::checker::Checker;
use super::place::Place;
use super::symbol::{Meaning, State, Symbol, SymbolId};
use crate::diagnostic::codes::rules as code;
use crate::diagnostic::{Diagnostic, Span};
use crate::program::{Edges, KindId, Node, NodeId, Op, Type, Value};
use crate::stack::deep;
use crate::syntax::ExprId;
use crate::syntax::builtins::{self, Named, VALUES};

impl<'t> Checker<'t> {
    pub(super) fn symbol(&self, id: SymbolId) -> &Symbol<'t> {
        &self.symbols[id.0]
    }

    pub(super) fn has_failed(&self, id: SymbolId) -> bool {
        self.symbol(id).state == State::Failed
    }

    /// What the file declares a value's name to be.
    pub(super) fn meaning(&self, name: &str) -> Option<Meaning> {
        self.values.get(name).map(|&id| self.symbol(id).meaning)
    }

    /// Notes a use of a symbol, and makes sure that its definition is sound.
    pub(super) fn refer(&mut self, id: SymbolId, span: Span) -> Option<Meaning> {
        self.references.push((span, id));
        self.symbols[id.0].is_used = true;
        if self.symbol(id).state == State::Open {
            return self.fail(self.cycle(id, span));
        }
        self.resolve(id);
        (self.symbol(id).state == State::Sound).then_some(self.symbol(id).meaning)
    }

    pub(super) fn cycle(&self, id: SymbolId, span: Span) -> Box<Diagnostic> {
        let symbol = self.symbol(id);
        let name = &symbol.name.text;
        let mut error = Diagnostic::new(code::CYCLE, format!("`{name}` is defined by itself"))
            .label(span, format!("this needs `{name}`"));
        for &step in self.open.iter().skip_while(|&&open| open != id).take(4) {
            error = error.label(self.symbol(step).name.span, "on the way to working out this");
        }
        error.help(match symbol.meaning {
            Meaning::Choice => "a source cannot use its own choice; keep the last one in a var, as in `set last = way`",
            Meaning::Range => "give the new range a name of its own",
            Meaning::Function => {
                "a function cannot reach itself; repeat with a `for`, as in `product(k for k in 1..n)`, or step by step in a `field`"
            }
            Meaning::Search => "a search cannot use itself; carry what the walker must know as a state, or write a second search",
            Meaning::Let => {
                "a `let` only names an expression; keep a value that changes in a `field` or a \
                 `var`"
            }
            _ => "give it a plain first value, and change it with a `rule` or a `set`",
        })
    }

    /// Fields and vars go first, so that `resolved` has them in the order of their first values.
    pub(super) fn resolve_all(&mut self) {
        let stores =
            |symbol: &Symbol| matches!(symbol.meaning, Meaning::Field(_) | Meaning::Var(_));
        let (first, rest): (Vec<_>, Vec<_>) =
            (0..self.symbols.len()).map(SymbolId).partition(|&id| stores(self.symbol(id)));
        first.into_iter().chain(rest).for_each(|id| self.resolve(id));
        for symbol in &self.symbols {
            if let (Meaning::Let, Some(node)) =
                (symbol.meaning, symbol.definition.and_then(|id| self.node(id)))
            {
                self.program.lets.push((symbol.name.text.clone(), node));
            }
        }
    }

    fn resolve(&mut self, id: SymbolId) {
        let Symbol { state: State::Waiting, meaning, definition: Some(value), .. } =
            *self.symbol(id)
        else {
            return;
        };
        self.symbols[id.0].state = State::Open;
        self.open.push(id);
        // A mistake in it has nothing to do with the call that happens to need it first.
        let calls = std::mem::take(&mut self.calls.open);
        let is_sound = self.definition(meaning, value).is_some();
        self.calls.open = calls;
        self.open.pop();
        self.symbols[id.0].state = if is_sound { State::Sound } else { State::Failed };
        self.resolved.push(id);
    }

    fn definition(&mut self, meaning: Meaning, value: ExprId) -> Option<()> {
        match meaning {
            Meaning::Search => self.define_search(*self.open.last()?)?,
            Meaning::Range => _ = self.range(value)?,
            Meaning::Choice => self.choice()?,
            Meaning::Field(id) => {
                let first = self.stored(value, Place::FIELD)?;
                let ty = self.ty(first);
                let field = &mut self.program.fields[id.index()];
                (field.first, field.ty) = (Some(first), ty);
            }
            Meaning::Var(id) => {
                let first = self.stored(value, Place::VAR)?;
                let ty = self.ty(first);
                let var = &mut self.program.vars[id.index()];
                (var.first, var.ty) = (first, ty);
                self.program.var_order.push(id);
            }
            Meaning::Param(id) => {
                let (default, ty) = self.literal(value, "a param's value")?;
                let param = &mut self.program.params[id.index()];
                (param.default, param.ty) = (default, ty);
            }
            _ => _ = self.value(value)?,
        }
        Some(())
    }

    pub(super) fn named_value(&mut self, id: ExprId, name: &str) -> Option<NodeId> {
        let span = self.span(id);
        let is_seen = |&symbol: &SymbolId| {
            !self.headings.contains(&id)
                || self.symbol(symbol).node.is_some_and(|node| self.ty(node) == Type::Direction)
        };
        let Some(symbol) = self.symbol_named(id).filter(is_seen) else {
            return self.builtin_value(name, span);
        };
        self.symbol_node(symbol, span)
    }

    /// The value of a declared name that is written at `span`.
    pub(super) fn symbol_node(&mut self, symbol: SymbolId, span: Span) -> Option<NodeId> {
        let meaning = self.refer(symbol, span)?;
        let program = &self.program;
        let (op, ty) = match meaning {
            Meaning::Kind(id) => (Op::IsKind(id), Type::Truth),
            Meaning::Field(id) => (Op::Field(id), program.fields[id.index()].ty),
            Meaning::Var(id) => (Op::Var(id), program.vars[id.index()].ty),
            Meaning::Param(id) => (Op::Param(id), program.params[id.index()].ty),
            Meaning::Read(id) => (Op::Bound(id), program.reads[id.index()].ty),
            Meaning::Choice => return Some(self.chosen(self.symbol(symbol).node?, span)),
            Meaning::Parameter | Meaning::Item | Meaning::Search | Meaning::Carried => {
                return self.symbol(symbol).node;
            }
            _ => return self.node(self.symbol(symbol).definition?),
        };
        Some(self.add(op, ty, span))
    }

    fn builtin_value(&mut self, name: &str, span: Span) -> Option<NodeId> {
        let Some(builtin) = builtins::find(VALUES, name) else {
            return self.fail(self.unknown_value(name, span));
        };
        let (op, ty) = match builtin.lowering {
            Named::Plain(ref op, ty) => (op.clone(), ty),
            Named::Bounded(ref op, ty) => {
                self.not_under_grow(&format!("`{name}`"), span)?;
                (op.clone(), ty)
            }
            Named::Outside => self.has_outside(span).map(|()| (Op::Outside, Type::Truth))?,
            Named::Heading(direction) => {
                self.fits_grid(direction, span)?;
                (Op::Literal(Value::Direction(direction)), Type::Direction)
            }
        };
        Some(self.add(op, ty, span))
    }

    fn has_outside(&mut self, span: Span) -> Option<()> {
        if matches!(self.program.edges, Edges::Kind(_)) || !self.is_complete {
            return Some(());
        }
        let mut error = Diagnostic::new(code::NEEDS_EDGES, "`outside` needs `edges KIND`")
            .label(span, "no cell lies outside this grid")
            .help(
                "say which kind lies past the border with `edges KIND`, or use `edge` for the \
                 outermost cells",
            );
        if self.program.edges != Edges::Nothing {
            error = error.label(self.edges_span, "this grid has no border");
        }
        self.fail(error)
    }

    /// Refuses something that an endless grid cannot have.
    pub(super) fn not_under_grow(&mut self, what: &str, span: Span) -> Option<()> {
        let Edges::Grow(kind) = self.program.edges else { return Some(()) };
        let kind = &self.program.kinds[kind.index()].name;
        self.fail(
            Diagnostic::new(
                code::NOT_UNDER_GROW,
                format!("a file with `edges grow` cannot use {what}"),
            )
            .label(span, "")
            .label(self.edges_span, "this makes the grid endless")
            .help(format!("write `edges {kind}` for a grid of fixed size with `{kind}` around it")),
        )
    }

    /// The kind that a name must be.
    pub(super) fn kind_named(&mut self, name: &str, span: Span) -> Option<KindId> {
        if let Some(&symbol) = self.values.get(name)
            && matches!(self.symbol(symbol).meaning, Meaning::Kind(_) | Meaning::Broken)
            && let Meaning::Kind(kind) = self.refer(symbol, span)?
        {
            return Some(kind);
        }
        self.fail(self.not_a_kind(name, span))
    }

    /// The kind that a node stands for where one is needed. Kinds' names are truths elsewhere.
    pub(super) fn as_kind(&mut self, node: NodeId) -> Option<NodeId> {
        match (self.ty(node), self.as_kinds.get(&node)) {
            (Type::Kind, _) => return Some(node),
            (_, Some(&known)) => return known,
            (Type::Truth, None) => {}
            _ => return None,
        }
        let Node { op, span, .. } = self.program.graph[node].clone();
        let op = deep(|| {
            Some(match op {
                Op::IsKind(kind) => Op::Literal(Value::Kind(kind)),
                Op::If(test, a, b) => Op::If(test, self.as_kind(a)?, self.as_kind(b)?),
                Op::Fallback(a, b) => Op::Fallback(self.as_kind(a)?, self.as_kind(b)?),
                Op::Pick { site, items } => Op::Pick {
                    site,
                    items: items
                        .into_iter()
                        .map(|item| self.as_kind(item))
                        .collect::<Option<_>>()?,
                },
                Op::For(mut query) if query.chooses() => {
                    query.term = self.as_kind(query.term)?;
                    Op::For(query)
                }
                _ => return None,
            })
        });
        let kind = op.map(|op| self.add(op, Type::Kind, span));
        self.as_kinds.insert(node, kind);
        kind
    }

    /// Makes kinds of kinds' names, if they stand beside a kind.
    pub(super) fn match_kinds(&mut self, nodes: &mut [NodeId]) {
        if nodes.iter().any(|&node| self.ty(node) == Type::Kind) {
            nodes.iter_mut().for_each(|node| *node = self.as_kind(*node).unwrap_or(*node));
        }
    }

    /// The kind that an expression is the name of, if it is.
    pub(super) fn kind_of(&self, id: ExprId) -> Option<KindId> {
        match self.symbol(self.symbol_named(id)?).meaning {
            Meaning::Kind(kind) => Some(kind),
            _ => None,
        }
    }
}
