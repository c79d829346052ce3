//! Other cells: `[r, c]`, `E[r, c]`, `at`, and directions.

use super::checker::{Checker, every};
use super::literal::written;
use super::place::Closed;
use crate::diagnostic::codes::rules as code;
use crate::diagnostic::report::Report;
use crate::diagnostic::{Diagnostic, Span, counted};
use crate::program::{Axis, Direction, Edges, NodeId, Op, Toward, Type, Value};
use crate::syntax::builtins::{self, FUNCTIONS};
use crate::syntax::{ExprId, ExprKind, Pattern};

pub(super) const NO_LIST_LITERALS: &str = "values in `[ ]` are a position, and a list cannot be \
    written out: `read` it, choose a value with `if`, test for some with `is 1 | 4`, or name \
    neighbours with `offsets((0, 1), (1, 0))`";

impl Checker<'_> {
    pub(super) fn dimensions(&self) -> usize {
        if self.program.is_3d { 3 } else { 2 }
    }

    /// Whether the number of dimensions is certain: a statement that did not parse may be the grid.
    fn knows_dimensions(&self) -> bool {
        self.is_complete || self.first_grid.is_some()
    }

    /// Demands one number for each dimension.
    pub(super) fn spans_grid(&mut self, count: usize, what: &str, span: Span) -> Option<()> {
        if count == self.dimensions() {
            return Some(());
        }
        if !self.knows_dimensions() {
            return None;
        }
        let wanted = self.dimensions();
        let mut error =
            Diagnostic::new(code::DIMENSIONS, format!("{what} has {wanted} numbers on this grid"))
                .label(span, format!("this has {}", counted(count, "number")))
                .help(if wanted == 3 {
                    "give the layer, the row and the column"
                } else {
                    "give the row, then the column"
                });
        if let Some(grid) = self.first_grid {
            error = error.label(grid.span, format!("the grid has {wanted} dimensions"));
        }
        self.fail(error)
    }

    pub(super) fn fits_grid(&mut self, direction: Direction, span: Span) -> Option<()> {
        if self.program.is_3d || !direction.crosses_layers() || !self.knows_dimensions() {
            return Some(());
        }
        let (which, flat) =
            if direction == Direction::Above { ("previous", "up") } else { ("next", "down") };
        let message = format!("`{}` is the {which} layer, and needs a 3-D grid", direction.name());
        self.fail(
            Diagnostic::new(code::DIMENSIONS, message)
                .label(span, "this grid has one layer")
                .help(format!("write `{flat}` for the {which} row, or give the grid three sizes"))
                .fix(span, flat),
        )
    }

    pub(super) fn position(&mut self, coordinates: &[Pattern], span: Span) -> Option<NodeId> {
        let is_no_integer = |id| match &self.tree[id].kind {
            ExprKind::Name(name) if self.values.contains_key(name.as_str()) => false,
            ExprKind::Literal(Value::Text(_)) => true,
            _ => written(self.tree, id).is_some_and(|value| !matches!(value, Value::Int(_))),
        };
        let (count, wanted) = (coordinates.len(), self.dimensions());
        if count != wanted && self.knows_dimensions() {
            let form = if wanted == 3 { "[LAYER, ROW, COL]" } else { "[ROW, COL]" };
            let message = format!("a position on this grid is `{form}`");
            let error = Diagnostic::new(code::DIMENSIONS, message)
                .label(span, format!("this has {}", counted(count, "value")));
            return self.fail(error.help(NO_LIST_LITERALS));
        }
        if let Some(id) = coordinates.iter().flat_map(Pattern::bounds).find(|&id| is_no_integer(id))
        {
            let error = Diagnostic::new(code::WRONG_TYPE, "a position is made of integers");
            return self.fail(error.label(self.span(id), "").help(NO_LIST_LITERALS));
        }
        self.spans_grid(count, "a position", span)?;
        let axes = &[Axis::Layer, Axis::Row, Axis::Col][3 - coordinates.len()..];
        let tests = every(axes.iter().zip(coordinates).map(|(&axis, pattern)| {
            let coordinate = self.add(Op::Coordinate(axis), Type::Int, pattern.span);
            self.matching(Some((None, coordinate)), pattern)
        }))?;
        let inside = matches!(self.program.edges, Edges::Kind(_)).then(|| {
            let outside = self.add(Op::Outside, Type::Truth, span);
            self.not(outside, span)
        });
        let tests = inside.into_iter().chain(tests.into_iter().flatten());
        Some(
            tests
                .reduce(|a, b| self.add(Op::And(a, b), Type::Truth, span))
                .unwrap_or_else(|| self.always(span)),
        )
    }

    /// Whether an expression is `[r, c]`, or a `let` for it.
    pub(super) fn is_position(&self, id: ExprId) -> bool {
        let id = self.tree.bare(self.stands_for(id).unwrap_or(id));
        matches!(self.tree[id].kind, ExprKind::Position(_))
    }

    /// Three nodes from two or three; on a flat grid the first is `layer`.
    fn in_three(&mut self, nodes: &[NodeId], layer: i64, span: Span) -> [NodeId; 3] {
        match *nodes {
            [layer, row, col] => [layer, row, col],
            _ => [self.int(layer, span), nodes[0], nodes[1]],
        }
    }

    pub(super) fn index(
        &mut self,
        value: ExprId,
        indices: &[ExprId],
        span: Span,
    ) -> Option<NodeId> {
        let node = self.value(value);
        let numbers = every(indices.iter().map(|&id| self.typed(id, Type::Int, "a position")));
        let (node, numbers) = (node?, numbers?);
        let brackets = Span::new(self.span(value).end, span.end);
        if let Type::List(item) = self.ty(node) {
            let [index] = numbers[..] else {
                let error =
                    Diagnostic::new(code::DIMENSIONS, "a list takes one index").label(brackets, "");
                return self.fail(
                    error.help("for a table of rows and columns, use `read grid ... as NAME`"),
                );
            };
            return Some(self.add(Op::Item { list: node, index }, *item, span));
        }
        if indices.len() == 1
            && (self.is_position(value) || self.program.graph[node].is_whole_grid())
        {
            let error = self.needs(value, node, "a list", "an index");
            return self.fail(error.help(match self.is_position(value) {
                true => NO_LIST_LITERALS,
                false => "a list is read with `read NAME[N] of numbers`",
            }));
        }
        self.spans_grid(indices.len(), "a position", brackets)?;
        self.closed(value, Closed::Position)?;
        indices.iter().try_for_each(|&id| self.whole_grid_position(id))?;
        let position = self.in_three(&numbers, self.program.origin, span);
        Some(self.add(Op::Cell(node, position), self.ty(node), span))
    }

    pub(super) fn offset(&mut self, id: ExprId) -> Option<[NodeId; 3]> {
        let span = self.span(id);
        let items = match &self.tree[id].kind {
            ExprKind::Tuple(items) => items,
            ExprKind::Broken => return None,
            _ => {
                let error =
                    Diagnostic::new(code::WRONG_ARGUMENTS, "an offset is numbers in parentheses");
                return self
                    .fail(error.label(span, "").help("write it as in `offsets((0, 1), (-1, 2))`"));
            }
        };
        self.spans_grid(items.len(), "an offset", span)?;
        let numbers = every(items.iter().map(|&item| {
            let number = self.typed(item, Type::Int, "an offset")?;
            self.constant(item, "an offset", |_| {
                "to look in a direction that varies, write `at` and a direction".to_owned()
            })?;
            Some(number)
        }))?;
        Some(self.in_three(&numbers, 0, span))
    }

    pub(super) fn at(&mut self, value: ExprId, toward: ExprId, span: Span) -> Option<NodeId> {
        let node = self.value(value);
        let toward = match self.tree[toward].kind {
            ExprKind::Tuple(_) => Toward::Offset(self.offset(toward)?),
            _ => Toward::Direction(self.heading(toward, "`at`")?),
        };
        Some(self.add(Op::At(node?, toward), self.ty(node?), span))
    }

    /// The direction after `at` or `move`.
    pub(super) fn heading(&mut self, id: ExprId, who: &str) -> Option<NodeId> {
        let mut open = vec![id];
        while let Some(part) = open.pop() {
            match &self.tree[part].kind {
                ExprKind::Name(name)
                    if Direction::named(name).is_some()
                        && !self.own_directions.contains(&name.as_str()) =>
                {
                    self.headings.insert(part);
                }
                ExprKind::Group(inner) => open.push(*inner),
                ExprKind::If(_, a, b) => open.extend([a, b]),
                ExprKind::Call(name, arguments)
                    if builtins::find(FUNCTIONS, &name.text)
                        .is_some_and(|found| found.lowering.passes_directions()) =>
                {
                    open.extend(arguments.iter().map(|argument| argument.value));
                }
                _ => {}
            }
        }
        self.typed(id, Type::Direction, who)
    }

    /// Finds the names of built-in directions that the file gives to directions of its own.
    ///
    /// Resolving a name where `at` meets it could find a cycle that is not there, as in
    /// `let up = height at up`. So a trial check resolves them first, with every name after `at`
    /// taken as built in. That gives the true types, since a direction stands there either way.
    pub(super) fn find_own_directions(&mut self) {
        let names = Direction::ALL.map(Direction::name);
        let names = names.into_iter().filter(|name| self.values.contains_key(name));
        let names: Vec<_> = names.collect();
        if names.is_empty() {
            return;
        }
        let mut trial = Checker::new(self.text, self.tree, Report::default());
        trial.declare();
        // So `above` and `below` pass on any grid.
        (trial.is_complete, trial.first_grid) = (false, None);
        for name in names {
            let Some(&symbol) = trial.values.get(name) else { continue };
            if trial
                .symbol_node(symbol, Span::default())
                .is_some_and(|node| trial.ty(node) == Type::Direction)
            {
                self.own_directions.push(name);
            }
        }
    }
}
