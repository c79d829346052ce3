//! The statements of the set-up.

use super::checker::{Checker, every, optional};
use super::place::Place;
use super::symbol::Meaning;
use crate::diagnostic::codes::rules as code;
use crate::diagnostic::{Diagnostic, Span};
use crate::program::{
    self, Action, Alternative, Axis, BoundId, Cases, Format, KindId, NodeId, Op, Rounds, Setup,
    Type,
};
use crate::syntax::{ExprId, ExprKind, Name, Record, Repetition, Sizes, Statement, StatementKind};

fn bad_grid(message: &str, span: Span) -> Box<Diagnostic> {
    Diagnostic::new(code::BAD_GRID, message).label(span, "")
}

impl<'t> Checker<'t> {
    pub(super) fn setup(&mut self) {
        self.cases();
        let mut steps = self.steps(&self.tree.statements, &[]);
        if self.first_grid.is_none() {
            let span = Span::default();
            let size = [Some(self.int(1, span)), None, None];
            steps.insert(
                0,
                Setup {
                    action: Action::ReadGrid {
                        size,
                        format: Format::Chars,
                        field: None,
                        is_ragged: false,
                    },
                    span,
                },
            );
        }
        self.program.setup = if self.is_complete { self.schedule(steps) } else { steps };
    }

    fn cases(&mut self) {
        for Statement { kind, span, .. } in self.tree.all_statements() {
            let StatementKind::Cases(repetition) = kind else { continue };
            self.program.cases = match *repetition {
                Repetition::Counted => Cases::Counted(*span),
                Repetition::UntilEnd => Cases::UntilEnd(*span),
                Repetition::Until(id) => self
                    .root(id, Type::Truth, "`cases until`", Place::CASES)
                    .map_or(Cases::One, |test| Cases::Until(test, *span)),
            };
        }
    }

    /// A `read` with a mistake in it is kept, so that its names still count as read.
    /// `blocks` are the `repeat`s and `on`s around the statements.
    fn steps(&mut self, statements: &'t [Statement], blocks: &[&'t Statement]) -> Vec<Setup> {
        let (mut steps, mut is_in_row) = (Vec::<Setup>::new(), false);
        for statement in statements.iter().filter(|each| !each.kind.is_declaration()) {
            let was_in_row =
                std::mem::replace(&mut is_in_row, matches!(statement.kind, StatementKind::On(_)));
            match (self.action(statement, blocks), steps.last_mut().map(|last| &mut last.action)) {
                (Some(Action::On(next)), Some(Action::On(row))) if was_in_row => row.extend(next),
                (action, _) => {
                    steps.extend(action.map(|action| Setup { action, span: statement.span }))
                }
            }
        }
        steps
    }

    fn body(&mut self, block: &'t Statement, outer: &[&'t Statement]) -> Vec<Setup> {
        self.steps(&block.body, &[outer, &[block]].concat())
    }

    fn record(&mut self, record: &Record, blocks: &[&Statement]) -> program::Record {
        let texts = blocks.iter().filter_map(|block| match &block.kind {
            StatementKind::On(text) => Some(text),
            _ => None,
        });
        for (hider, _) in texts.flat_map(|text| text.holes()) {
            for (name, _) in record.names().into_iter().filter(|name| name.0.text == hider.text) {
                let message = format!("`{}` is already a name of this `on`", name.text);
                let error =
                    Diagnostic::new(code::DECLARED_TWICE, message).label(name.span, "read again");
                self.report.add(
                    error
                        .label(hider.span, "first read here")
                        .help("give one of them another name"),
                );
            }
        }
        match record {
            Record::Values(targets) => program::Record::Values(
                targets
                    .iter()
                    .filter_map(|(name, _)| Some((self.read_id(name)?, name.span)))
                    .collect(),
            ),
            Record::Text(text) => program::Record::Text(text.renamed(|name| self.read_id(name))),
        }
    }

    fn action(&mut self, statement: &'t Statement, blocks: &[&'t Statement]) -> Option<Action> {
        Some(match &statement.kind {
            StatementKind::Read(record) => Action::Read(self.record(record, blocks)),
            StatementKind::ReadTable { length, record } => {
                if length.items.len() > 1 {
                    let error = Diagnostic::new(code::DIMENSIONS, "a table has one length")
                        .label(length.span, "");
                    self.report.add(
                        error.help(
                            "give the number of records; the names after `of` are its columns",
                        ),
                    );
                }
                Action::ReadTable {
                    length: self.extent(length.items[0]).flatten(),
                    record: self.record(record, blocks),
                }
            }
            StatementKind::On(text) => {
                let (text, span) = (text.renamed(|name| self.read_id(name)), statement.span);
                Action::On(vec![Alternative { text, body: self.body(statement, blocks), span }])
            }
            StatementKind::Set { assignment, condition } if !blocks.is_empty() => {
                Action::Set(self.set(assignment, *condition, statement.span, Place::SET_AT_ONCE)?)
            }
            StatementKind::Assume(id) => Action::Assume {
                condition: self.root(*id, Type::Truth, "`assume`", Place::ASSUME)?,
                needs: Vec::new(),
            },
            StatementKind::ReadList { name, length, format } => {
                if length.items.len() > 1 {
                    let error = Diagnostic::new(code::DIMENSIONS, "a list has one length")
                        .label(length.span, "");
                    let (sizes, name) = (self.quote_span(length.span), &name.text);
                    self.report
                        .add(error.help(format!(
                            "for a grid, write `read grid{sizes} of ... as {name}`"
                        )));
                }
                let length = self.extent(length.items[0]).flatten();
                Action::ReadList { name: self.read_id(name)?, length, format: *format }
            }
            StatementKind::ReadGrid { sizes, format, field, ragged, .. } => {
                if ragged.is_some() && !self.is_first_grid(statement) {
                    self.second_grid(
                        statement,
                        "only the first grid can be `ragged`",
                        "a later grid has a value for each cell; drop `ragged`",
                    );
                }
                if field.is_none() && !self.is_first_grid(statement) {
                    self.second_grid(statement, "a later grid only fills a field", "add `as NAME`");
                }
                let field = field.as_ref().and_then(|name| match self.meaning(&name.text) {
                    Some(Meaning::Field(id)) => Some(id),
                    _ => None,
                });
                let size = self.grid_size(sizes.as_ref(), statement).unwrap_or_default();
                Action::ReadGrid { size, format: *format, field, is_ragged: ragged.is_some() }
            }
            StatementKind::Fill { sizes, kind } => {
                if !self.is_first_grid(statement) {
                    self.second_grid(
                        statement,
                        "only the first grid can be filled",
                        "change cells with `start _ -> KIND`",
                    );
                }
                let kind = kind.as_ref().and_then(|name| self.kind_named(&name.text, name.span));
                let size = self.grid_size(Some(sizes), statement);
                if size.is_some_and(|size| size.contains(&None)) {
                    let error = bad_grid(
                        "a grid that is not read has no text to take a size from",
                        sizes.span,
                    );
                    self.report.add(error.help("give every size, as in `fill grid[20, 30]`"));
                }
                let size = size
                    .unwrap_or_default()
                    .map(|size| size.unwrap_or_else(|| self.int(1, sizes.span)));
                Action::Fill { size, kind: kind.unwrap_or(KindId::new(0)) }
            }
            StatementKind::Choose { each_step: false, .. } => {
                let mut choices = self.program.choices.iter();
                Action::Choose(choices.find(|choice| choice.span == statement.span)?.clone())
            }
            StatementKind::Start(change) => Action::Start(self.start(change, statement.span)?),
            StatementKind::Repeat(rounds) => Action::Repeat {
                rounds: match *rounds {
                    Rounds::Count(id) => self
                        .root(id, Type::Int, "`repeat`", Place::REPEAT)
                        .map_or(Rounds::UntilEnd, Rounds::Count),
                    Rounds::UntilEnd => Rounds::UntilEnd,
                    Rounds::UntilLineEnds => Rounds::UntilLineEnds,
                },
                body: self.body(statement, blocks),
            },
            StatementKind::Require { condition, message } => {
                let condition = self.root(*condition, Type::Truth, "`require`", Place::REQUIRE);
                let message = self.root(*message, Type::Text, "a message", Place::REQUIRE);
                Action::Require { condition: condition?, message: message? }
            }
            _ => return None,
        })
    }

    fn read_id(&self, name: &Name) -> Option<BoundId> {
        let symbol =
            self.declared_locals.get(&name.span).or_else(|| self.values.get(name.text.as_str()));
        match self.symbol(*symbol?).meaning {
            Meaning::Read(id) => Some(id),
            _ => None,
        }
    }

    fn is_first_grid(&self, statement: &Statement) -> bool {
        self.first_grid.is_some_and(|first| first.span == statement.span)
    }

    fn second_grid(&mut self, statement: &Statement, message: &str, help: &str) {
        let first = self.first_grid.map_or(statement.span, |first| first.span);
        self.report.add(
            bad_grid(message, statement.span)
                .label(first, "the first grid, which sets the kinds")
                .help(help),
        );
    }

    /// A size or a length; `Some(None)` for `_`.
    fn extent(&mut self, id: ExprId) -> Option<Option<NodeId>> {
        let is_given = !matches!(self.tree[id].kind, ExprKind::Any);
        optional(is_given.then(|| self.root(id, Type::Int, "a size", Place::SIZE)))
    }

    fn grid_size(
        &mut self,
        sizes: Option<&Sizes>,
        statement: &Statement,
    ) -> Option<[Option<NodeId>; 3]> {
        let span = statement.span;
        let layers = match self.program.is_3d {
            true => self.add(Op::Size(Axis::Layer), Type::Int, span),
            false => self.int(1, span),
        };
        let Some(sizes) = sizes else { return Some([Some(layers), None, None]) };
        if self.is_first_grid(statement) && !matches!(sizes.items.len(), 2 | 3) {
            let error = Diagnostic::new(code::DIMENSIONS, "a grid has two or three sizes")
                .label(sizes.span, "");
            return self.fail(error.help(
                "write `grid[rows, cols]` or `grid[layers, rows, cols]`; a single row is `grid[1, \
                 cols]`",
            ));
        }
        self.spans_grid(sizes.items.len(), "a size", sizes.span)?;
        let extents = every(sizes.items.iter().map(|&id| {
            let extent = self.extent(id)?;
            if extent
                .and_then(|node| self.program.graph.literal(node))
                .is_some_and(|size| size.code() < 1)
            {
                return self.fail(
                    bad_grid("a grid's sizes are at least 1", self.span(id))
                        .help("write `_` to take a size from the input"),
                );
            }
            Some(extent)
        }))?;
        match extents[..] {
            [rows, cols] => Some([Some(layers), rows, cols]),
            [Some(layers), rows, cols] => Some([Some(layers), rows, cols]),
            _ => self.fail(
                bad_grid("the number of layers cannot be `_`", self.span(sizes.items[0]))
                    .help("give it as a number, or `read` it first"),
            ),
        }
    }
}
