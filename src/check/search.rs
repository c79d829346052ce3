//! A `search`, its states, and the questions that are put to it.

use rustc_hash::{FxHashMap, FxHashSet};

use super::call::Call;
use super::checker::{Checker, Facts, every, optional};
use super::comprehension::bad_for;
use super::place::Closed;
use super::symbol::{Meaning, Symbol, SymbolId};
use crate::diagnostic::codes::rules as code;
use crate::diagnostic::{Diagnostic, Span};
use crate::program::{
    Among, Clause, Edges, Go, LocalId, NodeId, Op, Paths, Search, Slot, State, Type, Way,
};
use crate::syntax::{
    Argument, Expr, ExprId, ExprKind, FirstState, Infix, Name, SearchHead, StatementKind,
};

#[derive(Default)]
pub(super) struct Searches {
    /// The names of the locals that change as a search goes on.
    pub states: FxHashMap<LocalId, String>,
    /// The values in the sources of a `go`, which may be per-cell.
    pub go_sources: FxHashSet<ExprId>,
}

pub(super) fn bad_search(message: impl Into<String>, span: Span) -> Box<Diagnostic> {
    Diagnostic::new(code::BAD_SEARCH, message).label(span, "")
}

impl<'t> Checker<'t> {
    pub(super) fn search_head(&self, symbol: SymbolId) -> Option<&'t SearchHead> {
        match &self.symbols[symbol.0].statement.kind {
            StatementKind::Search(head) if self.symbol(symbol).meaning == Meaning::Search => {
                Some(head)
            }
            _ => None,
        }
    }

    /// For `NAME(C)` and `path(NAME, to: C)`: the search that is named, and the `C` that sees its states.
    pub(super) fn asked_in(
        &self,
        name: &Name,
        arguments: &[Argument],
    ) -> Option<(&'t SearchHead, ExprId)> {
        match (self.functions.get(name.text.as_str()), arguments) {
            (Some(&symbol), [test, ..]) => Some((self.search_head(symbol)?, test.value)),
            (None, [search, test, ..]) if name.text == "path" => {
                let symbol = self.values.get(self.tree.name(search.value)?)?;
                Some((self.search_head(*symbol)?, test.value))
            }
            _ => None,
        }
    }

    pub(super) fn define_search(&mut self, symbol: SymbolId) -> Option<()> {
        let (head, statement) = (self.search_head(symbol)?, self.symbols[symbol.0].statement);
        let span = head.name.span;
        self.not_under_grow("a search", statement.span)?;
        let from =
            self.truth(head.from, "`from`").filter(|_| self.at_one_cell(head.from).is_some());
        let (mut starts, mut places) = (Vec::new(), FxHashMap::default());
        let states = every(head.states.iter().map(|(name, first)| {
            let what = format!("the state `{}`", name.text);
            self.only_once(places.entry(&name.text).or_default(), name.span, &what).then_some(())?;
            let first = self.first_state(name, first, &mut starts)?;
            let (slot, node) = self.new_slot(&name.text, self.ty(first), name.span);
            self.bind(name, node);
            Some(State { name: name.text.clone(), span: name.span, slot, first })
        }))?;
        let goal = optional(
            head.goal.map(|id| self.truth(id, "`to`").filter(|_| self.at_one_cell(id).is_some())),
        );
        let lines = statement.body.iter().filter(|line| !line.kind.is_declaration());
        let mut gos = every(lines.map(|line| self.go(line, head)))?;
        if gos.is_empty() {
            let error = bad_search("a search needs at least one `go`", statement.span);
            return self.fail(error.help("say in its block how it goes on, as in `go cross`"));
        }
        let is_float = gos.iter().any(|go| self.ty(go.cost) == Type::Float);
        let ty = if is_float { Type::Float } else { Type::Int };
        for go in &mut gos {
            go.cost = self.convert(go.cost, ty, self.program.graph[go.cost].span);
        }
        let name = head.name.text.clone();
        let search = Search { name, from: from?, goal: goal?, states, starts, gos, via: None };
        let op = self.as_distance(&search).unwrap_or(Op::Search(Box::new(search)));
        let node = self.add(op, ty, span);
        self.within_depth(self.program.graph[node].depth, head.from)?;
        self.symbols[symbol.0].node = Some(node);
        self.program.searches.push((head.name.text.clone(), node));
        Some(())
    }

    /// A search with no state and one plain `go` is a distance, unless outside cells may start it.
    fn as_distance(&self, search: &Search) -> Option<Op> {
        let [Go { ref clauses, when, way: Way::Range { range, .. }, into, cost, .. }] =
            search.gos[..]
        else {
            return None;
        };
        let is_plain = search.states.is_empty()
            && search.goal.is_none()
            && clauses.is_empty()
            && self.program.graph.literal(when).is_some_and(|holds| holds.is_true())
            && !matches!(self.program.edges, Edges::Kind(_));
        is_plain
            .then_some(Op::Distance(Paths { from: search.from, through: into, via: range }, cost))
    }

    /// Checks a part of a search around which no range is open.
    pub(super) fn at_one_cell(&mut self, id: ExprId) -> Option<()> {
        self.closed(id, Closed::Search)?;
        self.no_draw_on_the_way(id, "a search")
    }

    fn first_state(
        &mut self,
        name: &Name,
        first: &FirstState,
        starts: &mut Vec<Clause>,
    ) -> Option<NodeId> {
        let (node, span) = match first {
            &FirstState::Value(id) => {
                (self.value(id).filter(|_| self.at_one_cell(id).is_some())?, self.span(id))
            }
            FirstState::Each(pattern) => {
                let (source, ty) = self.source_of(pattern)?;
                if source.cells().is_some() {
                    let error =
                        bad_for("a state is one value, and not a set of cells", pattern.span);
                    return self.fail(error.help(
                        "the cells to start from follow `from`; a state can keep its first `row` and `col`",
                    ));
                }
                let clause = self.clause(source, ty, name.span);
                let node = clause.name;
                starts.push(clause);
                (node, pattern.span)
            }
        };
        let help = match self.ty(node) {
            Type::Int | Type::Truth | Type::Char | Type::Direction => return Some(node),
            Type::Float => "count it in whole units, with `round` or `floor`",
            Type::Kind => "keep what matters of it, such as the truth `water`",
            Type::List(_) => {
                "to start once for each item, write `in` for `=`; a set of small numbers fits in the bits of an integer"
            }
            Type::Text => "a char takes single quotes",
        };
        let found = self.ty(node).described();
        let message = format!(
            "a state is an integer, a truth, a char or a direction, and `{}` is {found}",
            name.text
        );
        self.fail(Diagnostic::new(code::WRONG_TYPE, message).label(span, found).help(help))
    }

    /// A new local for a state, and the node that reads it.
    fn new_slot(&mut self, name: &str, ty: Type, span: Span) -> (Slot, NodeId) {
        let local = LocalId::new(self.program.locals);
        self.program.locals += 1;
        let node = self.add(Op::Local(local), ty, span);
        self.facts[node.index()] |= Facts::VARIES;
        self.searches.states.insert(local, name.to_owned());
        (Slot { local, ty }, node)
    }

    /// `NAME(C)`.
    pub(super) fn among_states(
        &mut self,
        symbol: SymbolId,
        name: &Name,
        arguments: &[Argument],
        span: Span,
    ) -> Option<NodeId> {
        let search = self.symbol_node(symbol, name.span)?;
        let [Argument { label: None, value: test }] = *arguments else {
            let name = &name.text;
            let message = format!("`{name}` is a search, and takes one condition on its states");
            return self.fail(
                Diagnostic::new(code::WRONG_ARGUMENTS, message).label(span, "").help(format!(
                    "write `{name}(CONDITION)`; its value at a position is `{name}[r, c]`"
                )),
            );
        };
        let who = format!("`{}(...)`", name.text);
        self.ask(search, self.search_head(symbol), (test, &who), false, span)
    }

    /// `path(NAME, to: C)`.
    pub(super) fn path(&mut self, call: Call) -> Option<NodeId> {
        let Some((first, arguments)) =
            call.arguments.split_first().filter(|split| split.0.label.is_none())
        else {
            let message = "`path` must first name a search or a distance".to_owned();
            return self.fail(call.misused(message, call.span));
        };
        let search = self.value(first.value)?;
        let Some(test) = self.labelled(Call { arguments, ..call }, ["to"])?[0] else {
            return self.fail(call.misused("`path` needs `to:`".to_owned(), call.span));
        };
        let help = match self.program.graph[search].op {
            Op::Search(_) | Op::Distance(..) => {
                let head = self.asked_in(call.name, call.arguments).map(|asked| asked.0);
                return self.ask(search, head, (test, "`to:`"), true, call.span);
            }
            Op::Among(_) => {
                "name the search alone, and put the condition on its states after `to:`"
            }
            Op::Reached(_) => "write `distance` for `reached`",
            _ => "give it the name of a `search`, or `distance(from: ...)`, with nothing around it",
        };
        let message = format!("`{}` is neither a search nor a distance", self.quote(first.value));
        let error = Diagnostic::new(code::WRONG_ARGUMENTS, message);
        self.fail(error.label(self.span(first.value), "`path` needs one of those").help(help))
    }

    /// The test sees the states of `head` by their names.
    fn ask(
        &mut self,
        search: NodeId,
        head: Option<&SearchHead>,
        (test, who): (ExprId, &str),
        traces: bool,
        span: Span,
    ) -> Option<NodeId> {
        let search = self.as_search(search);
        let Op::Search(asked) = &self.program.graph[search].op else { return None };
        let (slots, nodes): (Vec<Slot>, Vec<NodeId>) = (asked.states.clone().iter())
            .map(|state| self.new_slot(&state.name, state.slot.ty, state.span))
            .unzip();
        let names = head.iter().flat_map(|head| &head.states);
        let symbols: Vec<_> = names.map(|state| self.declared_locals[&state.0.span]).collect();
        let outer: Vec<_> = (symbols.iter().zip(nodes))
            .map(|(symbol, node)| self.symbols[symbol.0].node.replace(node))
            .collect();
        let node = self.truth(test, who);
        symbols.iter().zip(outer).for_each(|(symbol, node)| self.symbols[symbol.0].node = node);
        let test = node.filter(|_| self.at_one_cell(test).is_some())?;
        let ty = if traces { Type::Truth } else { self.ty(search) };
        Some(self.add(Op::Among(Box::new(Among { search, slots, test, traces })), ty, span))
    }

    /// A distance as the search with no state.
    fn as_search(&mut self, node: NodeId) -> NodeId {
        let Op::Distance(Paths { from, through, via }, cost) = self.program.graph[node].op else {
            return node;
        };
        let span = self.program.graph[node].span;
        let (when, way) = (self.always(span), self.way_over(via, span));
        let go = Go { clauses: Vec::new(), when, way, into: through, cost, next: Vec::new() };
        let search = Search {
            name: "distance".to_owned(),
            from,
            goal: None,
            states: Vec::new(),
            starts: Vec::new(),
            gos: vec![go],
            via: Some(via),
        };
        self.add(Op::Search(Box::new(search)), self.ty(node), span)
    }

    /// Refuses a state inside what takes a pass over the grid, which every step would make anew.
    pub(super) fn keeps_states_out(&mut self, id: ExprId, node: NodeId) -> Option<()> {
        let (graph, states) = (&self.program.graph, &self.searches.states);
        if states.is_empty() {
            return Some(());
        }
        let (what, parts) = match &graph[node].op {
            Op::Total { .. } | Op::List { .. } | Op::Ranked { .. } => {
                ("a whole-grid query", vec![node])
            }
            Op::Best { .. } => ("a `best` of cells", vec![node]),
            Op::Only(..) => ("`E[C]`", vec![node]),
            Op::Regions(_) | Op::First(_) | Op::Label(_) => ("a region", vec![node]),
            Op::Around { range, .. } if graph.region_in(*range).is_some() => {
                ("a region", vec![node])
            }
            Op::Distance(..) | Op::Reached(_) => ("a distance", vec![node]),
            Op::Among(_) => ("another search", vec![node]),
            Op::For(query) => (
                "a source of cells",
                query.clauses.iter().filter_map(|each| each.source.cells()).collect(),
            ),
            _ => return Some(()),
        };
        self.no_state_in(&parts, what, self.span(id))
    }

    pub(super) fn no_state_in(&mut self, parts: &[NodeId], what: &str, span: Span) -> Option<()> {
        let locals = self.program.graph.locals_of(parts, &[]);
        let Some(name) = locals.iter().find_map(|local| self.searches.states.get(local)) else {
            return Some(());
        };
        let message =
            format!("`{name}` changes as the search goes on, and cannot reach into {what}");
        let each = if name == "k" { "n" } else { "k" };
        self.fail(bad_search(message, span).help(format!(
            "work this out without `{name}`, and compare afterwards; or do so for each of its values, as in `any(... for {each} in 0..9 where {each} == {name})`"
        )))
    }

    /// The help for a state that is named outside its search.
    pub(super) fn state_elsewhere(&self, symbol: &Symbol, span: Span) -> String {
        let StatementKind::Search(head) = &symbol.statement.kind else { return String::new() };
        if symbol.statement.span.contains(span) {
            return "`from` and the first values see no state; write its first value again here"
                .to_owned();
        }
        let is_around = |each: &&Expr| {
            each.span.contains(span)
                && matches!(each.kind, ExprKind::Infix(Infix::Compare(_), ..) | ExprKind::Is { .. })
        };
        let test = self
            .tree
            .expressions
            .iter()
            .filter(is_around)
            .min_by_key(|each| each.span.end - each.span.start);
        let test = match (test, symbol.node.map(|node| self.ty(node))) {
            (Some(test), _) => self.quote_span(test.span),
            (_, Some(Type::Truth)) => symbol.name.text.clone(),
            _ => format!("{} == ...", symbol.name.text),
        };
        format!("`{}({test})` is the least cost over the states where that holds", head.name.text)
    }
}
