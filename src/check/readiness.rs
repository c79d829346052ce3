//! The order of the set-up: when fields and vars take their first values, and that nothing is used
//! early.

use rustc_hash::{FxHashMap, FxHashSet};

use super::checker::{Checker, Facts};
use super::symbol::Meaning;
use crate::diagnostic::codes::rules as code;
use crate::diagnostic::{Diagnostic, Span};
use crate::program::{Action, Cases, FieldId, NodeId, Op, Seen, Setup, Uses, VarId};

/// What takes a first value.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Store {
    Field(FieldId),
    Var(VarId),
}

/// What has a value at one point of the set-up.
struct Known {
    grid: bool,
    reads: Vec<bool>,
    stores: FxHashSet<Store>,
    /// How many set-up choices have been made.
    choices: usize,
    /// The place of each in the order of first values.
    ranks: FxHashMap<Store, usize>,
    /// What was ready once stays ready, so no node is looked at twice.
    checked: Seen,
    searched: Seen,
    awaits_first_read: bool,
}

/// What a statement writes itself.
fn written(action: &Action) -> Vec<Store> {
    match action {
        Action::Start(rule) => {
            let vars = rule.deliveries().filter_map(|delivery| delivery.var()).map(Store::Var);
            rule.writes().map(|write| Store::Field(write.0)).chain(vars).collect()
        }
        Action::Set(set) => vec![Store::Var(set.var)],
        _ => Vec::new(),
    }
}

fn too_early(message: String, span: Span) -> Box<Diagnostic> {
    Diagnostic::new(code::NOT_YET_READ, message).label(span, "too early")
}

impl Checker<'_> {
    /// The steps, with the first values among them.
    pub(super) fn schedule(&mut self, steps: Vec<Setup>) -> Vec<Setup> {
        let store = |(rank, &symbol)| match self.symbol(symbol).meaning {
            Meaning::Field(field) => Some((Store::Field(field), rank)),
            Meaning::Var(var) if !self.has_failed(symbol) => Some((Store::Var(var), rank)),
            _ => None,
        };
        let mut known = Known {
            grid: false,
            reads: vec![false; self.program.reads.len()],
            stores: FxHashSet::default(),
            choices: 0,
            ranks: self.resolved.iter().enumerate().filter_map(store).collect(),
            checked: Seen::default(),
            searched: Seen::default(),
            awaits_first_read: true,
        };
        let mut scheduled = Vec::new();
        for mut step in steps {
            if matches!(step.action, Action::Choose(_)) {
                scheduled.extend(self.first_values(
                    Vec::new(),
                    self.plain_fields(),
                    step.span,
                    &mut known,
                ));
            }
            let actions = || step.with_inner().map(|inner| &inner.action);
            let counted = actions().filter(|action| !matches!(action, Action::Assume { .. }));
            let (nodes, stores) = (counted.flat_map(Action::nodes), actions().flat_map(written));
            scheduled.extend(self.first_values(
                nodes.collect(),
                stores.collect(),
                step.span,
                &mut known,
            ));
            self.take(&mut step, &mut known, false);
            scheduled.push(step);
        }
        let rest = (0..self.program.fields.len()).map(FieldId::new).map(Store::Field).collect();
        scheduled.extend(self.first_values(Vec::new(), rest, Span::default(), &mut known));
        self.program.var_order.retain(|&var| !known.stores.contains(&Store::Var(var)));
        if let (Cases::Until(_, span), true) = (self.program.cases, known.awaits_first_read) {
            self.report.add(
                Diagnostic::new(
                    code::NOT_YET_READ,
                    "`cases until` is tested after a case's first `read`",
                )
                .label(span, "this file does not start with one")
                .help("put a `read` first, outside any `repeat`"),
            );
        }
        scheduled
    }

    /// The fields that begin alike in all runs, and so need not be filled for each.
    fn plain_fields(&self) -> Vec<Store> {
        let is_plain = |field: &FieldId| {
            let first = self.program.fields[field.index()].first;
            first.is_some_and(|first| {
                (Uses::CELL | Uses::POSITION | Uses::BOUND | Uses::DRAW)
                    .contains(self.program.graph[first].uses)
                    && !self.facts[first.index()].intersects(Facts::CHOICES)
            })
        };
        (0..self.program.fields.len())
            .map(FieldId::new)
            .filter(is_plain)
            .map(Store::Field)
            .collect()
    }

    /// Gives a first value to these stores, to those that the nodes use, and so on.
    fn first_values(
        &mut self,
        mut nodes: Vec<NodeId>,
        mut stores: Vec<Store>,
        needed_at: Span,
        known: &mut Known,
    ) -> Vec<Setup> {
        let (program, mut due) = (&self.program, Vec::new());
        while !nodes.is_empty() || !stores.is_empty() {
            for node in program.graph.newly_below(nodes.drain(..), &mut known.searched) {
                match program.graph[node].op {
                    Op::Field(field) => stores.push(Store::Field(field)),
                    Op::Var(var) => stores.push(Store::Var(var)),
                    _ => {}
                }
            }
            for store in stores.drain(..).filter(|store| known.ranks.contains_key(store)) {
                let first = match store {
                    Store::Field(field) => {
                        program.fields[field.index()].first.filter(|_| known.grid)
                    }
                    Store::Var(var) => Some(program.vars[var.index()].first),
                };
                if let Some(first) = first.filter(|_| known.stores.insert(store)) {
                    due.push((store, first));
                    nodes.push(first);
                }
            }
        }
        due.sort_by_key(|(store, _)| known.ranks[store]);
        let step = |(store, first)| {
            self.ready(vec![first], needed_at, known);
            let (action, span) = match store {
                Store::Field(id) => (Action::FirstValue(id), self.program.fields[id.index()].span),
                Store::Var(id) => (Action::FirstOfVar(id), self.program.vars[id.index()].span),
            };
            Setup { action, span }
        };
        due.into_iter().map(step).collect()
    }

    /// Checks an `assume`, and gives the first values that it needs before they are due.
    fn assumed(&mut self, condition: NodeId, span: Span, known: &mut Known) -> Vec<Setup> {
        let kept = [&mut known.searched, &mut known.checked].map(std::mem::take);
        let needs = self.first_values(vec![condition], Vec::new(), span, known);
        self.ready(vec![condition], span, known);
        for need in &needs {
            match need.action {
                Action::FirstValue(field) => known.stores.remove(&Store::Field(field)),
                Action::FirstOfVar(var) => known.stores.remove(&Store::Var(var)),
                _ => false,
            };
        }
        [known.searched, known.checked] = kept;
        needs
    }

    fn take(&mut self, step: &mut Setup, known: &mut Known, is_repeated: bool) {
        match &mut step.action {
            Action::Start(_) if !known.grid => {
                return self.report.add(self.no_grid("a `start` needs a grid", step.span));
            }
            Action::Assume { condition, needs } => {
                return *needs = self.assumed(*condition, step.span, known);
            }
            action => self.ready(action.nodes(), step.span, known),
        }
        for store in written(&step.action).into_iter().filter(|store| !known.stores.contains(store))
        {
            if let Store::Field(field) = store
                && let Some(error) = self.field_too_early(field, step.span)
            {
                return self.report.add(error);
            }
        }
        match &mut step.action {
            Action::Read(record) | Action::ReadTable { record, .. } => {
                record.names().iter().for_each(|name| known.reads[name.index()] = true)
            }
            Action::ReadList { name, .. } => known.reads[name.index()] = true,
            Action::ReadGrid { field, .. } => {
                known.grid = true;
                known.stores.extend(field.map(Store::Field));
            }
            Action::Fill { .. } => return known.grid = true,
            Action::Choose(choice) => {
                if let Op::Bound(name) = self.program.graph[choice.node].op {
                    known.reads[name.index()] = true;
                }
                return known.choices += 1;
            }
            Action::Repeat { body, .. } => {
                return body.iter_mut().for_each(|step| self.take(step, known, true));
            }
            Action::On(row) => {
                for on in row {
                    on.text.holes().for_each(|hole| known.reads[hole.0.index()] = true);
                    on.body.iter_mut().for_each(|step| self.take(step, known, true));
                }
            }
            Action::FirstValue(_) | Action::FirstOfVar(_) | Action::Start(_) | Action::Set(_) => {
                return;
            }
            Action::Require { .. } | Action::Assume { .. } => return,
        }
        if let Cases::Until(test, span) = self.program.cases
            && known.awaits_first_read
            && !is_repeated
        {
            known.awaits_first_read = false;
            self.ready(vec![test], span, known);
        }
    }

    /// Reports the first thing that these nodes need and that has no value yet.
    fn ready(&mut self, nodes: Vec<NodeId>, statement: Span, known: &mut Known) {
        if self.report.is_full() {
            return;
        }
        let graph = &self.program.graph;
        let place = |node| {
            Some(graph.span_within(node, statement))
                .filter(|&span| statement.contains(span))
                .unwrap_or(statement)
        };
        let below = graph.newly_below(nodes, &mut known.checked);
        let mut unmade =
            self.program.choices.iter().filter(|each| !each.is_each_step).skip(known.choices);
        if let Some(choice) = unmade.find(|choice| below.contains(&choice.node)) {
            return self.report.add(self.chosen_too_late(choice, place(choice.node)));
        }
        let is_unread = |node: &NodeId| matches!(graph[*node].op, Op::Bound(name) if !known.reads[name.index()]);
        let unread: Vec<NodeId> = below.iter().copied().filter(is_unread).take(3).collect();
        if let Some(&first) = unread.first() {
            return self.report.add(self.not_yet_read(&unread, place(first), statement));
        }
        let error = below.iter().find_map(|&node| match graph[node].op {
            Op::Size(_) if !known.grid => {
                let name = self.quote_span(graph[node].span);
                let error =
                    too_early(format!("`{name}` has no value before there is a grid"), place(node));
                let sizes = if self.program.is_3d { "layers, rows, cols" } else { "rows, cols" };
                Some(error.help(format!(
                    "if the input starts with the sizes, put `read {sizes}` above; else write `_` \
                     for a size"
                )))
            }
            _ if !known.grid && graph[node].uses.intersects(Uses::CELL | Uses::OTHER_CELLS) => {
                Some(self.no_grid("this needs a grid", place(node)))
            }
            Op::Field(field) if !known.stores.contains(&Store::Field(field)) => {
                self.field_too_early(field, place(node))
            }
            _ => None,
        });
        error.into_iter().for_each(|error| self.report.add(error));
    }

    fn no_grid(&self, message: &str, span: Span) -> Box<Diagnostic> {
        let grid = self.first_grid.map_or(span, |grid| grid.span);
        too_early(format!("{message}, and there is none yet"), span)
            .label(grid, "the grid is made here")
            .help("the set-up runs in file order; move this statement below the grid")
    }

    /// `None` if the field has no value only because its own mistake has been reported.
    fn field_too_early(&self, id: FieldId, span: Span) -> Option<Box<Diagnostic>> {
        let field = &self.program.fields[id.index()];
        let is_computed = self.symbol(*self.values.get(field.name.as_str())?).definition.is_some();
        (!is_computed || field.first.is_some()).then(|| {
            too_early(format!("`{}` has no value yet", field.name), span)
                .label(field.span, "it gets one here")
                .help("the set-up runs in file order; use the field only below that line")
        })
    }

    fn not_yet_read(&self, unread: &[NodeId], span: Span, statement: Span) -> Box<Diagnostic> {
        let is_unread = |meaning: Meaning| {
            unread.iter().any(|&node| matches!(self.program.graph[node].op, Op::Bound(id) if meaning == Meaning::Read(id)))
        };
        let mut symbols: Vec<_> =
            self.symbols.iter().filter(|symbol| is_unread(symbol.meaning)).collect();
        symbols.sort_by_key(|symbol| symbol.name.span);
        let read = symbols.last().map_or(span, |symbol| symbol.statement.span);
        symbols.retain(|symbol| symbol.statement.span == read);
        let names: Vec<String> =
            symbols.iter().map(|symbol| format!("`{}`", symbol.name.text)).collect();
        let verb = if names.len() == 1 { "is" } else { "are" };
        let keyword = self.text[statement.start..statement.end]
            .split(|c: char| !c.is_alphabetic())
            .next()
            .unwrap_or_default();
        let help = match keyword {
            "cases" => "`cases until` is tested right after the first `read`, and can use only \
                        what that reads"
                .to_owned(),
            _ if statement.start < read.start && !self.repeats_over(statement, read) => {
                format!("the set-up runs in file order; move this `{keyword}` below that line")
            }
            _ => "a field or a var takes its first value before the first statement or `repeat` that \
                  mentions it; read the name earlier"
                .to_owned(),
        };
        too_early(
            format!("{} {verb} read only on line {}", names.join(" and "), self.line(read)),
            span,
        )
        .label(read, "read here")
        .help(help)
    }

    /// Whether `head` is that of a block with the statement `inner` in it.
    fn repeats_over(&self, head: Span, inner: Span) -> bool {
        let block = self.tree.statements.iter().find(|statement| statement.span == head);
        block.is_some_and(|block| block.body_span().contains(inner))
    }
}
