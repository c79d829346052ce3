//! What may stand where: per-cell values, `my`, draws, text and constants.

use super::checker::{Checker, Facts, Lowered};
use super::symbol::Meaning;
use crate::diagnostic::codes::rules as code;
use crate::diagnostic::{Code, Diagnostic};
use crate::program::{NodeId, Op, Type, Uses};
use crate::stack::deep;
use crate::syntax::builtins::Function;
use crate::syntax::{ExprId, ExprKind, Infix};

/// A place in a statement at which an expression stands.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct Place {
    name: &'static str,
    /// Which of `CELL`, `DRAW`, `VARS` and `PERIOD` the expression may use.
    allows: Uses,
    takes_text: bool,
}

impl Place {
    const fn new(name: &'static str, allows: &[Uses], takes_text: bool) -> Self {
        let (mut all, mut index) = (Uses::empty(), 0);
        while index < allows.len() {
            all = all.union(allows[index]);
            index += 1;
        }
        Self { name, allows: all, takes_text }
    }

    pub const FIELD: Self =
        Self::new("a field's first value", &[Uses::CELL, Uses::DRAW, Uses::VARS], false);
    pub const VAR: Self = Self::new("a var", &[Uses::VARS], false);
    pub const START: Self = Self::new("a `start`", &[Uses::CELL, Uses::DRAW, Uses::VARS], false);
    pub const SIZE: Self = Self::new("a size", &[Uses::VARS], false);
    pub const REPEAT: Self = Self::new("a `repeat`", &[Uses::VARS], false);
    pub const CASES: Self = Self::new("`cases until`", &[], false);
    pub const REQUIRE: Self = Self::new("a `require`", &[Uses::VARS], true);
    pub const ASSUME: Self = Self::new("an `assume`", &[Uses::VARS], false);
    pub const SET_AT_ONCE: Self = Self::new("a `set` of the set-up", &[Uses::VARS], false);
    pub const RULE: Self = Self::new("a rule", &[Uses::CELL, Uses::DRAW, Uses::VARS], false);
    pub const TURN: Self = Self::new("a turn", &[Uses::CELL, Uses::DRAW, Uses::VARS], false);
    pub const SET: Self = Self::new("a `set`", &[Uses::DRAW, Uses::VARS], false);
    pub const PHASE: Self = Self::new("a phase's `when`", &[Uses::DRAW, Uses::VARS], false);
    pub const STOP: Self = Self::new("a stop", &[Uses::VARS], false);
    pub const PRINT: Self = Self::new("a `print`", &[Uses::VARS, Uses::PERIOD], true);
    pub const PRINT_GRID: Self =
        Self::new("a `print`", &[Uses::CELL, Uses::VARS, Uses::PERIOD], true);
    pub const CHOICE: Self = Self::new("a `choose`", &[Uses::CELL, Uses::VARS], false);
    pub const STEP_CHOICE: Self = Self::new("a step's `choose`", &[Uses::CELL, Uses::VARS], false);
    pub const SURVEY: Self = Self::new("a query `over choices`", &[Uses::VARS, Uses::PERIOD], true);
    pub const PROBE: Self =
        Self::new("an expression outside the file", &[Uses::CELL, Uses::VARS], true);

    pub fn is_set(self) -> bool {
        self == Self::SET || self == Self::SET_AT_ONCE
    }
}

/// A place at which no range is open.
#[derive(Clone, Copy)]
pub(super) enum Closed {
    Statement,
    Query,
    From,
    My,
    Position,
    Ray,
    Search,
}

/// Something to look for in an expression.
#[derive(Clone, Copy)]
pub(super) struct Mark(pub Uses, pub Facts);

impl From<Uses> for Mark {
    fn from(uses: Uses) -> Self {
        Self(uses, Facts::empty())
    }
}

impl From<Facts> for Mark {
    fn from(facts: Facts) -> Self {
        Self(Uses::empty(), facts)
    }
}

impl Checker<'_> {
    pub(super) fn carries(&self, id: ExprId, mark: Mark) -> bool {
        let graph = &self.program.graph;
        let (uses, facts) = match self.lowered(id) {
            Lowered::Node(node) => (graph[node].uses, self.facts[node.index()]),
            Lowered::Range(range) => (graph[range].uses, self.range_facts[range.index()]),
            // A phrase such as `E in R` has no node of its own. Anything else here is a mistake.
            Lowered::Nothing => {
                let kind = &self.tree[id].kind;
                return matches!(
                    kind,
                    ExprKind::Infix(Infix::In | Infix::Where, ..)
                        | ExprKind::Tuple(_)
                        | ExprKind::For { .. }
                        | ExprKind::Over { .. }
                ) && deep(|| kind.parts().into_iter().any(|part| self.carries(part, mark)));
            }
        };
        uses.intersects(mark.0) || facts.intersects(mark.1)
    }

    /// The smallest part of an expression that carries the mark.
    fn culprit(&self, mut id: ExprId, mark: Mark) -> ExprId {
        loop {
            let is_source = self.node(id).is_some_and(|node| {
                let op = &self.program.graph[node].op;
                let is_per_cell = op.range().is_some()
                    || matches!(op, Op::At(..) | Op::Best { .. } | Op::Among(_));
                let is_group = matches!(self.tree[id].kind, ExprKind::Group(_));
                !is_group
                    && (mark.0 == Uses::CELL && is_per_cell
                        || mark.0 == Uses::OWNER && matches!(op, Op::My(_)))
            });
            // The `E` of `E[r, c]` is at a place of its own.
            let is_closed = Uses::PLACE.contains(mark.0)
                && mark.1.is_empty()
                && matches!(self.tree[id].kind, ExprKind::Index(..));
            match self.tree[id]
                .kind
                .parts()
                .into_iter()
                .skip(usize::from(is_closed))
                .find(|&part| self.carries(part, mark))
            {
                Some(part) if !is_source => id = part,
                _ => return id,
            }
        }
    }

    /// The definition of the `let` or the range that an expression names.
    pub(super) fn stands_for(&self, id: ExprId) -> Option<ExprId> {
        let symbol = self.symbol(match self.lowered(id) {
            Lowered::Range(_) => *self.ranges.get(self.tree.name(id)?)?,
            Lowered::Node(_) | Lowered::Nothing => self.symbol_named(id)?,
        });
        symbol.definition.filter(|_| matches!(symbol.meaning, Meaning::Let | Meaning::Range))
    }

    /// Where the mark enters an expression, and where it comes from, through `let`s and calls.
    pub(super) fn trace(&self, id: ExprId, mark: Mark) -> Option<(ExprId, ExprId)> {
        let entry = self.carries(id, mark).then(|| self.culprit(id, mark))?;
        let mut source = entry;
        while let Some(definition) = self
            .stands_for(source)
            .or_else(|| self.view_body(source))
            .filter(|&inner| self.carries(inner, mark))
        {
            source = self.culprit(definition, mark);
        }
        self.calls.viewing.set(None);
        Some((entry, source))
    }

    /// The body of the function that an expression calls, which is then seen as it is in that call.
    fn view_body(&self, id: ExprId) -> Option<ExprId> {
        let callee = self.callee(id)?;
        self.calls.viewing.set(Some((callee, self.node(id)?)));
        Some(self.signature(callee)?.1)
    }

    /// A short name for the source of a mark: `my`, `pick`, `random()`.
    pub(super) fn word(&self, source: ExprId) -> String {
        match &self.tree[source].kind {
            ExprKind::My(_) => "my".to_owned(),
            ExprKind::Call(name, arguments) if !arguments.is_empty() => name.text.clone(),
            _ => self.quote(source),
        }
    }

    /// An error at the part of an expression that carries the mark, if any does.
    pub(super) fn blame(
        &self,
        id: ExprId,
        mark: Mark,
        code: Code,
        message: impl FnOnce(&str) -> String,
    ) -> Option<Box<Diagnostic>> {
        if self.report.is_full() {
            return None;
        }
        let (entry, source) = self.trace(id, mark)?;
        let error = Diagnostic::new(code, message(&self.word(source)));
        Some(match entry == source {
            true => error.label(self.span(entry), ""),
            false => error
                .label(
                    self.span(entry),
                    if self.callee(entry).is_some() {
                        "through this call"
                    } else {
                        "through this name"
                    },
                )
                .label(self.span(source), "it is written here"),
        })
    }

    /// Fails if an expression carries the mark.
    pub(super) fn refuse(
        &mut self,
        id: ExprId,
        mark: impl Into<Mark>,
        code: Code,
        message: impl FnOnce(&str) -> String,
        help: &str,
    ) -> Option<()> {
        match self.blame(id, mark.into(), code, message) {
            Some(error) => self.fail(error.help(help)),
            None => Some(()),
        }
    }

    /// Checks that an expression, already lowered, may stand at a place.
    pub(super) fn placed(&mut self, id: ExprId, place: Place) -> Option<()> {
        self.closed(id, Closed::Statement)?;
        self.placed_in_range(id, place)
    }

    /// The same for an expression around which the statement itself opens a range.
    pub(super) fn placed_in_range(&mut self, id: ExprId, place: Place) -> Option<()> {
        let Place { name, allows, takes_text } = place;
        let message = |_: &str| format!("a draw cannot stand in {name}");
        if let Some(error) =
            self.blame(id, (Uses::DRAW - allows).into(), code::MISPLACED_DRAW, message)
        {
            return self.fail(error.help(self.draw_elsewhere(place)));
        }
        if !allows.contains(Uses::CELL) && self.carries(id, Uses::CELL.into()) {
            return self.fail(self.per_cell(id, place));
        }
        let message = |var: &str| format!("the var `{var}` has no value yet in {name}");
        let help = "it is tested right after a case's first `read`; use a `param` or a `let` here";
        self.refuse(id, Uses::VARS - allows, code::NOT_YET_READ, message, help)?;
        let help = "it is known only when `stop when repeated` has ended the run";
        self.refuse(
            id,
            Uses::PERIOD - allows,
            code::PRINT_ONLY,
            |_| "`period` can only be printed".to_owned(),
            help,
        )?;
        self.placed_among_choices(id, place)?;
        let text = if takes_text { Facts::empty() } else { Facts::TEXT };
        let message = |_: &str| "text can stand only in `print` and `require`".to_owned();
        self.refuse(
            id,
            text,
            code::PRINT_ONLY,
            message,
            "a single char, as in `'a'`, can stand anywhere",
        )
    }

    /// The first cell's position.
    fn corner(&self) -> String {
        format!("[{}]", vec![self.program.origin.to_string(); self.dimensions()].join(", "))
    }

    fn draw_elsewhere(&self, place: Place) -> String {
        let (corner, field) = (self.corner(), "`field luck = random()`");
        match place {
            Place::SIZE | Place::CASES => "take the value from a `param`, or `read` it".to_owned(),
            _ if place.allows.contains(Uses::CELL) => {
                format!("{field} makes one draw for each cell, once; use the field here")
            }
            Place::STOP | Place::PRINT => format!(
                "for one draw in the run, write {field} and use `luck{corner}`; for one in each \
                 step, keep it in a var with `set luck = random(){corner}`"
            ),
            _ => format!("for one draw, write {field} and use `luck{corner}` here"),
        }
    }

    /// Whether a value differs from cell to cell only by chance.
    fn is_only_drawn(&self, id: ExprId) -> bool {
        let (Some(node), graph) = (self.node(id), &self.program.graph) else { return false };
        let first = match graph[node].op {
            Op::Field(field) => self.program.fields[field.index()].first,
            _ => None,
        };
        let uses = graph[first.unwrap_or(node)].uses;
        uses.contains(Uses::DRAW)
            && !uses.intersects(Uses::KINDS | Uses::FIELDS | Uses::POSITION | Uses::AGE)
    }

    /// How to make one value of a per-cell one.
    fn ways_to_one_value(&self, id: ExprId, culprit: ExprId, place: Place) -> String {
        let ty = |id| self.node(id).map(|node| self.ty(node));
        if self.is_only_drawn(culprit) {
            let one = self.operand(culprit) + &self.corner();
            return format!(
                "each cell has a draw of its own; for one draw, take one cell's: `{one}`"
            );
        }
        if matches!(self.builtin_called(culprit), Some(Function::Best))
            && self.tree.bare(id) == culprit
        {
            let best = self.quote(culprit);
            return format!(
                "it is true on one cell: write `row[{best}]` for its row, or `FIELD[{best}]` for a value there"
            );
        }
        let part = if ty(id) == Some(Type::Truth) { id } else { culprit };
        let position = if self.program.is_3d { "[l, r, c]" } else { "[r, c]" };
        let (written, one) = (self.quote(part), self.operand(part) + position);
        let is_print = place == Place::PRINT || place == Place::SURVEY;
        let is_coordinate = |node: NodeId| matches!(self.program.graph[node].op, Op::Coordinate(_));
        let help = match ty(part) {
            Some(Type::Truth) if is_print => {
                format!("`count({written})`, `any({written})` or `{one}`")
            }
            Some(Type::Truth) => format!("`any({written})`, `all({written})` or `{one}`"),
            Some(_)
                if self.symbol_named(part).is_some_and(|name| self.search_head(name).is_some()) =>
            {
                let goal = self.symbol_named(part).and_then(|name| self.search_head(name)?.goal);
                let is_plain = |&goal: &ExprId| {
                    self.node(goal).is_some_and(|goal| self.program.graph[goal].locals.is_empty())
                };
                let nearest = match goal {
                    Some(goal) if !is_plain(&goal) => format!("{written}({})", self.quote(goal)),
                    Some(goal) => format!("{written} where {}", self.quote(goal)),
                    None => format!("{written} where GOAL"),
                };
                format!("`min({nearest})` for the nearest goal, or `{one}` for one cell")
            }
            Some(_) if self.node(part).is_some_and(is_coordinate) => format!(
                "`{written}[C]` for the one cell where `C` holds, or a query, such as `max({written} where C)`"
            ),
            Some(Type::Int | Type::Float) => {
                format!("`{one}` for one cell, or a query over all, such as `sum({written})`")
            }
            _ => format!("`{one}` for one cell"),
        };
        let other = match place {
            _ if self.node(culprit).is_some_and(is_coordinate) => {
                "; the grid's sizes are `rows` and `cols`".to_owned()
            }
            Place::PRINT if ty(part) != Some(Type::Truth) => {
                format!("; `print grid of {written}` shows each")
            }
            Place::VAR => "; a `field` has a value for each cell".to_owned(),
            _ => String::new(),
        };
        format!("write {help}{other}")
    }

    fn per_cell(&self, id: ExprId, place: Place) -> Box<Diagnostic> {
        let culprit = self.culprit(id, Uses::CELL.into());
        let help = self.ways_to_one_value(id, culprit, place);
        Diagnostic::new(
            code::PER_CELL,
            format!("{} needs one value for the whole grid", place.name),
        )
        .label(self.span(culprit), format!("`{}` differs from cell to cell", self.quote(culprit)))
        .help(help)
    }

    /// Refuses `my` and offsets where no range is open.
    pub(super) fn closed(&mut self, id: ExprId, place: Closed) -> Option<()> {
        let (before, after, help) = match place {
            Closed::Statement => (
                "",
                " needs a range around it",
                "it has a meaning only in a query over a range, as in `any(height > my height in \
                 cross)`",
            ),
            Closed::Query => (
                "",
                " needs a range around it, and cannot reach into a whole-grid query",
                "give the query a range: add `in cross` or another one",
            ),
            Closed::From => (
                "",
                " cannot reach into `from:`",
                "all cells share one set of sources; take each in turn with `for p in cells(...)`",
            ),
            Closed::My => (
                "no range is open inside `my`, so ",
                " has no meaning there",
                "keep the outer cell's value in a field, or compare with it outside the inner \
                 range",
            ),
            Closed::Ray => (
                "a ray's direction is read at the owner, so ",
                " has no meaning in it",
                "name the owner's own value, with no `my`, as in `ray(heading)`",
            ),
            Closed::Search => (
                "",
                " has no meaning in this part of a search",
                "only `into`, `cost` and the `with` of a `go` see two cells: the one entered, and with `my` the one left",
            ),
            Closed::Position => (
                "no range is open inside `E[r, c]`, so ",
                " has no meaning there",
                "move it out of the expression that is read at the position",
            ),
        };
        for uses in [Uses::OWNER, Uses::OFFSET] {
            self.refuse(
                id,
                uses,
                code::NO_OPEN_RANGE,
                |word| format!("{before}`{word}`{after}"),
                help,
            )?;
        }
        Some(())
    }

    pub(super) fn no_draw_in_range(&mut self, id: ExprId) -> Option<()> {
        let message = |_: &str| "a draw cannot stand inside a range".to_owned();
        let Some(error) = self.blame(id, Uses::DRAW.into(), code::MISPLACED_DRAW, message) else {
            return Some(());
        };
        let clause = self.as_chance_per(id).unwrap_or_else(|| "P per KIND in RANGE".to_owned());
        self.fail(error.help(format!(
            "for one try for each neighbour, give the rule `with chance {clause}`; for one draw \
             that each cell keeps, use a field"
        )))
    }

    /// `0.3 per fire in cross` for `fire and random() < 0.3 in cross`.
    fn as_chance_per(&self, id: ExprId) -> Option<String> {
        let (term, range) = self.split(id, Infix::In)?;
        let (test, draw) = self.split(term, Infix::And)?;
        let (roll, chance) = self.split(draw, Infix::Compare(crate::program::Binary::Less))?;
        matches!(self.program.graph[self.node(roll)?].op, Op::Random { .. }).then_some(())?;
        Some(format!("{} per {} in {}", self.quote(chance), self.quote(test), self.quote(range)))
    }

    pub(super) fn no_draw_on_the_way(&mut self, id: ExprId, place: &str) -> Option<()> {
        let help = "`field luck = random()` makes one draw for each cell, once; use the field here";
        self.refuse(
            id,
            Uses::DRAW,
            code::MISPLACED_DRAW,
            |_| format!("a draw cannot stand in {place}"),
            help,
        )
    }

    /// The `C` of `move ... into C`, in which `my` is the mover.
    pub(super) fn entered(&mut self, id: ExprId, place: Place) -> Option<NodeId> {
        let node = self.truth(id, "`into`")?;
        let message = |word: &str| format!("`{word}` needs a range around it");
        let help = "the mover's row is `my row`, so the move's offset is `row - my row` and `col - my col`";
        self.refuse(id, Uses::OFFSET, code::NO_OPEN_RANGE, message, help)?;
        self.placed_in_range(id, place).map(|()| node)
    }

    /// Demands a constant. `help` is given the part that is not one.
    pub(super) fn constant(
        &mut self,
        id: ExprId,
        what: &str,
        help: impl FnOnce(&str) -> String,
    ) -> Option<()> {
        let message =
            |_: &str| format!("{what} is one constant for the whole grid and the whole run");
        let Some(error) = self.blame(
            id,
            Mark(Uses::all() - Uses::BOUND - Uses::LOCALS, Facts::VARIES),
            code::NOT_CONSTANT,
            message,
        ) else {
            return Some(());
        };
        self.fail(error.help(help(&self.quote(id))))
    }

    /// An expression of one type at a place.
    pub(super) fn root(&mut self, id: ExprId, ty: Type, who: &str, place: Place) -> Option<NodeId> {
        let node = self.typed(id, ty, who)?;
        self.placed(id, place).map(|()| node)
    }

    /// A value that is printed at a place.
    pub(super) fn shown(&mut self, id: ExprId, place: Place) -> Option<NodeId> {
        let node = self.printable(id)?;
        self.placed(id, place).map(|()| node)
    }

    /// The first value of a field or a var.
    pub(super) fn stored(&mut self, id: ExprId, place: Place) -> Option<NodeId> {
        let node = self.shown(id, place)?;
        if place == Place::FIELD && matches!(self.ty(node), Type::List(_)) {
            let error = self.needs(id, node, "one value for each cell", "a field");
            return self.fail(error.help("a field holds no list; name the list with `let`"));
        }
        Some(node)
    }
}
