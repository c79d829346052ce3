//! Other cells: `[r, c]`, `E[r, c]`, `at`, and directions.

use super::call::Call;
use super::checker::{Checker, every};
use super::literal::written;
use super::place::Closed;
use crate::diagnostic::codes::rules as code;
use crate::diagnostic::report::Report;
use crate::diagnostic::{Diagnostic, Span, counted};
use crate::program::{
    Axis, Binary, Cover, Direction, Edges, NodeId, Op, Toward, Type, Unary, Value,
};
use crate::syntax::builtins::Function;
use crate::syntax::{Alternative, ExprId, ExprKind, Pattern};

pub(super) const NO_LIST_LITERALS: &str = "values in `[ ]` are a position: a list is `list(1, 4)`, a test \
    for some values `is 1 | 4`, and a set of neighbours `offsets((0, 1), (1, 0))`";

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
            ExprKind::Name(_) if self.symbol_named(id).is_some() => false,
            ExprKind::Literal(Value::Text(_)) => true,
            _ => written(self.tree, id).is_some_and(|value| !matches!(value, Value::Int(_))),
        };
        let (count, wanted) = (coordinates.len(), self.dimensions());
        if count != wanted && self.knows_dimensions() {
            let form = if wanted == 3 { "[LAYER, ROW, COL]" } else { "[ROW, COL]" };
            let message = format!("a position on this grid is `{form}`");
            let error = Diagnostic::new(code::DIMENSIONS, message)
                .label(span, format!("this has {}", counted(count, "value")));
            let inner = Span::new(span.start + 1, span.end - 1);
            return self.fail(
                error.help(
                    match coordinates
                        .iter()
                        .all(|each| matches!(each.alternatives[..], [(Alternative::One(_), _)]))
                    {
                        true if count > 3 => {
                            format!("for a list, write `list({})`", self.quote_span(inner))
                        }
                        _ => NO_LIST_LITERALS.to_owned(),
                    },
                ),
            );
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
        let node = self.inside_and(tests.into_iter().flatten(), span);
        if let Some(cover) = self.cover_of(coordinates, span) {
            self.covers.insert(node, cover);
        }
        Some(node)
    }

    /// The test that this is no outside cell, and that some others pass.
    fn inside_and(&mut self, tests: impl IntoIterator<Item = NodeId>, span: Span) -> NodeId {
        let inside = matches!(self.program.edges, Edges::Kind(_)).then(|| {
            let outside = self.add(Op::Outside, Type::Truth, span);
            self.not(outside, span)
        });
        let all = inside
            .into_iter()
            .chain(tests)
            .reduce(|a, b| self.add(Op::And(a, b), Type::Truth, span));
        all.unwrap_or_else(|| self.always(span))
    }

    /// The cells of a position on an endless grid, if it has whole-grid bounds on all sides.
    fn cover_of(&mut self, coordinates: &[Pattern], span: Span) -> Option<Cover> {
        matches!(self.program.edges, Edges::Grow(_)).then_some(())?;
        let layer = self.int(self.program.origin, span);
        let end = |id: Option<ExprId>| {
            self.node(id?).filter(|&node| {
                self.ty(node) == Type::Int && self.program.graph[node].is_whole_grid()
            })
        };
        let ends = |alternative: &(Alternative, Span)| match alternative.0 {
            Alternative::One(id) => Some([end(Some(id))?; 2]),
            Alternative::Between(low, high) => Some([end(low)?, end(high)?]),
        };
        let axes =
            coordinates.iter().map(|pattern| pattern.alternatives.iter().map(ends).collect());
        let flat = (!self.program.is_3d).then(|| Some(vec![[layer; 2]]));
        let axes: Vec<Vec<_>> = flat.into_iter().chain(axes).collect::<Option<_>>()?;
        axes.try_into().ok().map(Cover::Position)
    }

    /// `segment(r0, c0, r1, c1)`: the cell is within the box of the ends, and the cross product is 0.
    pub(super) fn segment(&mut self, call: Call) -> Option<NodeId> {
        let span = call.span;
        if self.program.is_3d {
            let error = Diagnostic::new(code::DIMENSIONS, "`segment` needs a flat grid")
                .label(span, "this grid has layers");
            return self.fail(
                error.help("for a line along one axis, write a position such as `[0, 2, 1..5]`"),
            );
        }
        let [r0, c0, r1, c1] =
            self.plain(call)?.map(|id| self.typed(id, Type::Int, "an end of a segment"));
        let ends = [r0?, c0?, r1?, c1?].map(|end| self.finite(end, span));
        let mut tests = Vec::new();
        let [[down, rows], [across, cols]] =
            [(Axis::Row, ends[0], ends[2]), (Axis::Col, ends[1], ends[3])].map(
                |(axis, from, to)| {
                    let own = self.add(Op::Coordinate(axis), Type::Int, span);
                    for (end, op) in
                        [(Binary::Min, Binary::GreaterOrEqual), (Binary::Max, Binary::LessOrEqual)]
                    {
                        let end = self.binary(end, from, to, span);
                        tests.push(self.binary(op, own, end, span));
                    }
                    [own, to].map(|end| self.binary(Binary::Subtract, end, from, span))
                },
            );
        let [a, b] =
            [(down, cols), (across, rows)].map(|(a, b)| self.binary(Binary::Multiply, a, b, span));
        tests.push(self.binary(Binary::Equal, a, b, span));
        let node = self.inside_and(tests, span);
        if ends.iter().all(|&end| self.program.graph[end].is_whole_grid()) {
            self.covers.insert(node, Cover::Segment(ends));
        }
        Some(node)
    }

    /// The cells that a subject names, if it is written as one position or one segment.
    pub(super) fn cover(&self, subject: ExprId) -> Option<Cover> {
        let mut id = self.tree.bare(subject);
        while let Some(inner) =
            self.stands_for(id).or_else(|| Some(self.signature(self.callee(id)?)?.1))
        {
            id = self.tree.bare(inner);
        }
        let is_one = matches!(self.tree[id].kind, ExprKind::Position(_))
            || matches!(self.builtin_called(id), Some(Function::Segment));
        self.covers.get(&self.node(subject)?).filter(|_| is_one).cloned()
    }

    /// An integer that makes a run error if it is infinite.
    pub(super) fn finite(&mut self, node: NodeId, span: Span) -> NodeId {
        match self.program.graph.literal(node) {
            Some(value) if !value.is_infinite() => node,
            _ => self.add(Op::Unary(Unary::Finite, node), Type::Int, span),
        }
    }

    /// Whether an expression is `[r, c]`, or a `let` for it.
    pub(super) fn is_position(&self, id: ExprId) -> bool {
        let id = self.tree.bare(self.stands_for(id).unwrap_or(id));
        matches!(self.tree[id].kind, ExprKind::Position(_))
    }

    /// Three nodes from two or three; on a flat grid the first is `layer`.
    pub(super) fn in_three(&mut self, nodes: &[NodeId], layer: i64, span: Span) -> [NodeId; 3] {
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
        let numbers = every(indices.iter().map(|&id| self.value(id)));
        let (node, mut numbers) = (node?, numbers?);
        if let ([test], Type::Truth, false) =
            (&numbers[..], self.ty(numbers[0]), matches!(self.ty(node), Type::List(_)))
        {
            self.closed(value, Closed::Position)?;
            self.closed(indices[0], Closed::Query)?;
            return Some(self.add(Op::Only(node, *test), self.ty(node), span));
        }
        every(
            indices
                .iter()
                .zip(&numbers)
                .map(|(&id, &number)| self.as_type(id, number, Type::Int, "a position")),
        )?;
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
                false => "a list is `list(1, 4)`, or is read with `read NAME[N] of numbers`",
            }));
        }
        self.spans_grid(indices.len(), "a position", brackets)?;
        self.closed(value, Closed::Position)?;
        // An infinite position for the whole grid, as `min` over no cells gives, lies off the grid.
        for (number, &id) in numbers.iter_mut().zip(indices) {
            if !self.program.graph[*number].is_whole_grid() {
                *number = self.finite(*number, self.span(id));
            }
        }
        let position = self.in_three(&numbers, self.program.origin, span);
        Some(self.add(Op::Cell(node, position), self.ty(node), span))
    }

    /// One of `offsets(...)`, which `is_fixed`, or what follows `at` or `move`.
    pub(super) fn offset(&mut self, id: ExprId, is_fixed: bool) -> Option<[NodeId; 3]> {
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
            if is_fixed {
                self.constant(item, "an offset in a range", |_| {
                    "to look at an offset that varies, write `E at (drow, dcol)`".to_owned()
                })?;
                return Some(number);
            } else if matches!(self.program.edges, Edges::Grow(_)) {
                self.constant(item, "under `edges grow`, an offset", |_| {
                    "write a direction, which may vary; or give the grid a fixed size".to_owned()
                })?;
            }
            Some(if self.program.graph[number].is_constant() {
                number
            } else {
                self.finite(number, self.span(item))
            })
        }))?;
        Some(self.in_three(&numbers, 0, span))
    }

    pub(super) fn at(&mut self, value: ExprId, toward: ExprId, span: Span) -> Option<NodeId> {
        let node = self.value(value);
        let toward = self.toward(toward, "`at`")?;
        Some(self.add(Op::At(node?, toward), self.ty(node?), span))
    }

    /// What follows `at` or `move`.
    pub(super) fn toward(&mut self, id: ExprId, who: &str) -> Option<Toward> {
        match self.tree[id].kind {
            ExprKind::Tuple(_) => self.offset(id, false).map(Toward::Offset),
            _ => self.heading(id, who).map(Toward::Direction),
        }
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
                ExprKind::Call(_, arguments)
                    if self.builtin_called(part).is_some_and(Function::passes_directions) =>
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
