//! The order of the set-up: when fields take their first values, and that nothing is used early.

use super::checker::Checker;
use super::symbol::Meaning;
use crate::diagnostic::codes::rules as code;
use crate::diagnostic::{Diagnostic, Span};
use crate::program::{Action, Cases, FieldId, NodeId, Op, Seen, Setup, Uses};

/// What has a value at one point of the set-up.
struct Known {
    grid: bool,
    reads: Vec<bool>,
    fields: Vec<bool>,
    /// For each field, its place in the order of first values.
    ranks: Vec<usize>,
    /// What was ready once stays ready, so no node is looked at twice.
    checked: Seen,
    searched: Seen,
    awaits_first_read: bool,
}

/// The expressions that a step evaluates itself.
fn own_nodes(action: &Action) -> Vec<NodeId> {
    match action {
        Action::ReadValues(_) | Action::FirstValue(_) => Vec::new(),
        Action::ReadList { length: size, .. } | Action::Repeat { count: size, .. } => {
            size.iter().copied().collect()
        }
        Action::ReadGrid { size, .. } => size.iter().flatten().copied().collect(),
        Action::Fill { size, .. } => size.to_vec(),
        Action::Start(rule) => rule.nodes().collect(),
        Action::Require { condition, message } => vec![*condition, *message],
    }
}

/// Every expression in a step and its body, and every field that it writes.
fn mentions(action: &Action, nodes: &mut Vec<NodeId>, fields: &mut Vec<FieldId>) {
    nodes.extend(own_nodes(action));
    match action {
        Action::Start(rule) => fields.extend(rule.writes().map(|write| write.0)),
        Action::Repeat { body, .. } => {
            body.iter().for_each(|step| mentions(&step.action, nodes, fields))
        }
        _ => {}
    }
}

fn too_early(message: String, span: Span) -> Box<Diagnostic> {
    Diagnostic::new(code::NOT_YET_READ, message).label(span, "too early")
}

impl Checker<'_> {
    /// The steps, with the fields' first values among them.
    pub(super) fn schedule(&mut self, steps: Vec<Setup>) -> Vec<Setup> {
        let field_count = self.program.fields.len();
        let mut known = Known {
            grid: false,
            reads: vec![false; self.program.reads.len()],
            fields: vec![false; field_count],
            ranks: vec![0; field_count],
            checked: Seen::default(),
            searched: Seen::default(),
            awaits_first_read: true,
        };
        for (rank, &symbol) in self.resolved.iter().enumerate() {
            if let Meaning::Field(field) = self.symbol(symbol).meaning {
                known.ranks[field.index()] = rank;
            }
        }
        let mut scheduled = Vec::new();
        for step in steps {
            let (mut nodes, mut fields) = (Vec::new(), Vec::new());
            mentions(&step.action, &mut nodes, &mut fields);
            self.first_values(nodes, fields, step.span, &mut known, &mut scheduled);
            self.take(&step, &mut known, false);
            scheduled.push(step);
        }
        let rest = (0..field_count).map(FieldId::new).collect();
        self.first_values(Vec::new(), rest, Span::default(), &mut known, &mut scheduled);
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

    /// Gives a first value to these fields, to those that the nodes use, and so on.
    fn first_values(
        &mut self,
        mut nodes: Vec<NodeId>,
        mut fields: Vec<FieldId>,
        needed_at: Span,
        known: &mut Known,
        scheduled: &mut Vec<Setup>,
    ) {
        let mut due = Vec::new();
        while known.grid && (!nodes.is_empty() || !fields.is_empty()) {
            for node in self.program.graph.newly_below(nodes.drain(..), &mut known.searched) {
                if let Op::Field(field) = self.program.graph[node].op {
                    fields.push(field);
                }
            }
            for field in fields.drain(..) {
                if let Some(first) = self.program.fields[field.index()].first
                    && !std::mem::replace(&mut known.fields[field.index()], true)
                {
                    due.push((field, first));
                    nodes.push(first);
                }
            }
        }
        due.sort_by_key(|(field, _)| known.ranks[field.index()]);
        for (field, first) in due {
            self.ready(vec![first], needed_at, known);
            let span = self.program.fields[field.index()].span;
            scheduled.push(Setup { action: Action::FirstValue(field), span });
        }
    }

    fn take(&mut self, step: &Setup, known: &mut Known, is_repeated: bool) {
        if let (Action::Start(_), false) = (&step.action, known.grid) {
            return self.report.add(self.no_grid("a `start` needs a grid", step.span));
        }
        self.ready(own_nodes(&step.action), step.span, known);
        match &step.action {
            Action::ReadValues(names) => {
                names.iter().for_each(|name| known.reads[name.0.index()] = true)
            }
            Action::ReadList { name, .. } => known.reads[name.index()] = true,
            Action::ReadGrid { field, .. } => {
                known.grid = true;
                field.iter().for_each(|field| known.fields[field.index()] = true);
            }
            Action::Fill { .. } => return known.grid = true,
            Action::Start(rule) => {
                let early = rule.writes().find(|write| !known.fields[write.0.index()]);
                if let Some(error) =
                    early.and_then(|write| self.field_too_early(write.0, step.span))
                {
                    self.report.add(error);
                }
                return;
            }
            Action::Repeat { body, .. } => {
                return body.iter().for_each(|step| self.take(step, known, true));
            }
            Action::FirstValue(_) | Action::Require { .. } => return,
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
            Op::Field(field) if !known.fields[field.index()] => {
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
        let symbol = |&node: &NodeId| match self.program.graph[node].op {
            Op::Bound(id) => self.values.get(self.program.reads[id.index()].name.as_str()),
            _ => None,
        };
        let mut symbols: Vec<_> =
            unread.iter().filter_map(symbol).map(|&id| self.symbol(id)).collect();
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
            _ => "a field takes its first value before the first statement or `repeat` that \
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
        block.and_then(|block| block.body.last()).is_some_and(|last| last.span.start >= inner.start)
    }
}
