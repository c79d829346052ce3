//! The wording of run errors: what went wrong, with which values, at which cell and in which step.

use super::Eval;
use crate::diagnostic::codes::run as codes;
use crate::diagnostic::{Code, Diagnostic, Span};
use crate::eval::Place;
use crate::eval::arithmetic::Fault;
use crate::grid::Pos;
use crate::program::{Binary, Direction, Field, Fold, Gather, NodeId, Op, Rule, Unary, Value};

type Error = Box<Diagnostic>;

pub(crate) fn rule_label(rule: &Rule) -> String {
    rule.name.as_ref().map_or("this rule".to_owned(), |name| format!("the rule `{name}`"))
}

fn shown(value: &Value) -> String {
    match value {
        Value::Char(c) => format!("{c:?}"),
        other => other.to_string(),
    }
}

/// The operation with its values written in, such as `12 // 0`.
fn spelt_out(op: &Op, values: &[Value]) -> String {
    let values: Vec<String> = values.iter().map(shown).collect();
    let folded = |fold: &Fold| {
        let last = values.first().map(|value| format!(", {value}")).unwrap_or_default();
        format!("{fold:?}(...{last})").to_lowercase()
    };
    let function = match op {
        Op::Binary(Binary::Add, ..) => return values.join(" + "),
        Op::Binary(Binary::Subtract, ..) => return values.join(" - "),
        Op::Binary(Binary::Multiply, ..) => return values.join(" * "),
        Op::Binary(Binary::Divide, ..) => return values.join(" / "),
        Op::Binary(Binary::FloorDivide, ..) => return values.join(" // "),
        Op::Binary(Binary::Remainder, ..) => return values.join(" % "),
        Op::Binary(Binary::Power, ..) => return values.join(" ^ "),
        Op::Binary(Binary::BitAnd, ..) => "bit_and".to_owned(),
        Op::Binary(Binary::BitOr, ..) => "bit_or".to_owned(),
        Op::Binary(Binary::BitXor, ..) => "bit_xor".to_owned(),
        Op::Binary(op, ..) => format!("{op:?}"),
        Op::Unary(Unary::BitCount, _) => "bit_count".to_owned(),
        Op::Unary(Unary::TurnLeft, _) => "turn_left".to_owned(),
        Op::Unary(Unary::TurnRight, _) => "turn_right".to_owned(),
        Op::Unary(op, _) => format!("{op:?}"),
        Op::Around { fold, .. } | Op::Total { fold, .. } => return folded(fold),
        Op::For(query) if let Gather::Fold(fold) = &query.gather => return folded(fold),
        _ => return values.join(" + "),
    };
    format!("{}({})", function.to_lowercase(), values.join(", "))
}

/// A fault's code, its message and its help. `sum` is the operation that has no result.
pub(super) fn worded(fault: Fault, sum: &str, values: &[Value]) -> (Code, String, &'static str) {
    match fault {
        Fault::Overflow => (
            codes::OVERFLOW,
            format!("`{sum}` overflows"),
            "integers end near 9.2e18 and floats near 1.8e308: if the problem asks for a remainder, take `%` at each step",
        ),
        Fault::DivisionByZero => (
            codes::DIVISION_BY_ZERO,
            format!("division by zero in `{sum}`"),
            "test the divisor first, with `if`, `when` or `where`",
        ),
        Fault::Infinity => (
            codes::NO_VALUE,
            format!("`{sum}` has no value, because of an infinity"),
            "leave such cells out, as in `where steps < inf`, or say what they count as: `(steps ?? VALUE)`",
        ),
        Fault::NegativePower => (
            codes::NO_VALUE,
            format!("`{sum}` has no value, since an integer has no negative power"),
            "make the base a float, as in `2.0 ^ n` or `float(b) ^ n`",
        ),
        Fault::NotANumber => (
            codes::NO_VALUE,
            format!("`{sum}` has no value"),
            "test the value first, with `if`, `when` or `where`",
        ),
        Fault::NotAChar => (
            codes::NO_VALUE,
            format!("`{sum}` is not a character"),
            "check the number that is added; to wrap around the alphabet, write `'a' + n % 26`",
        ),
        Fault::NotADigit => (
            codes::NO_VALUE,
            format!("`{sum}` has no value"),
            "test the char first, with `is '0'..'9'`",
        ),
        Fault::CannotTurn => (
            codes::NO_VALUE,
            format!("`{sum}` has no value"),
            "`above` and `below` cannot turn; `reverse` swaps them",
        ),
        Fault::NotAChance => (
            codes::OUT_OF_RANGE,
            format!(
                "a chance lies in 0..1, but this is {}",
                values.first().map(shown).unwrap_or_default()
            ),
            "divide a percentage by 100; if a chance above 1 means certainty, write `min(1, p)`",
        ),
        Fault::NegativeBits => (
            codes::NO_VALUE,
            format!("`{sum}` has no value, since the bit functions take no negative number"),
            "test the value first, with `if`, `when` or `where`",
        ),
        Fault::NotADirection => (
            codes::NO_VALUE,
            format!("`{sum}` has no value"),
            "the directions are `^ v < >`, `U D L R` and `N S W E`; for other chars, write `list(up, down)[index(list('u', 'd'), c)]`",
        ),
        Fault::NoCells => (
            codes::NO_VALUE,
            "`mean` covers no cells".to_owned(),
            "test first that there are some, with `when any(C)` or `if any(C) then mean(E where C) else VALUE`",
        ),
    }
}

impl Eval<'_> {
    pub fn span(&self, id: NodeId) -> Span {
        self.world.program.graph.span_within(id, self.statement)
    }

    pub fn error(
        &self,
        code: Code,
        id: NodeId,
        cell: Option<Pos>,
        what: &str,
        label: &str,
    ) -> Error {
        let (message, span) = (format!("{what}, {}", self.world.whereabouts(cell)), self.span(id));
        let error = Diagnostic::new(code, message).label(span, label);
        let call = self.world.program.call_behind(id, span, self.statement);
        call.into_iter().fold(error, |error, call| error.label(call, "in this call"))
    }

    fn cell_of(&self, id: NodeId, place: &Place) -> Option<Pos> {
        (!self.node(id).is_whole_grid()).then_some(place.cell)
    }

    #[cold]
    pub(super) fn fault(&self, id: NodeId, fault: Fault, values: &[Value], place: &Place) -> Error {
        let op = &self.node(id).op;
        let (code, what, help) = match (op, fault) {
            (Op::Unary(Unary::Finite, _), _) => (
                codes::OFF_THE_GRID,
                format!("a position or an offset cannot be {}", values[0]),
                "leave such cells out first, as with `when steps < inf`, or say what it counts as: `(steps ?? VALUE)`",
            ),
            (Op::For(_), Fault::NoCells) => (
                codes::NO_VALUE,
                "`mean` covers no values".to_owned(),
                "test first that there are some, with `if` or `when`",
            ),
            _ => worded(fault, &spelt_out(op, values), values),
        };
        self.error(code, id, self.cell_of(id, place), &what, "here").help(help)
    }

    #[cold]
    pub(super) fn off_the_grid(&self, id: NodeId, pos: Pos, place: &Place) -> Error {
        let what = format!("there is no cell {}", self.world.show(pos));
        self.error(
            codes::OFF_THE_GRID,
            id,
            self.cell_of(id, place),
            &what,
            "this looks past the border",
        )
        .help(
            "a query over a range, such as `min(h in cross)`, skips such cells; or say what lies there, with `edges` or `?? VALUE`",
        )
    }

    #[cold]
    pub(super) fn no_values(&self, id: NodeId, place: &Place) -> Error {
        self.error(
            codes::OFF_THE_GRID,
            id,
            self.cell_of(id, place),
            "there is no value to choose",
            "no value passes here",
        )
        .help("say what stands in for it, with `?? VALUE` straight after it")
    }

    #[cold]
    pub(super) fn no_cell(&self, id: NodeId) -> Error {
        self.error(
            codes::OFF_THE_GRID,
            id,
            None,
            "the test in the brackets holds on no cell",
            "here",
        )
        .help("say what stands in for it, with `?? VALUE`")
    }

    #[cold]
    pub(super) fn many_cells(&self, test: NodeId, cells: &[Pos]) -> Error {
        let what =
            format!("the test in the brackets must hold on one cell, and holds on {}", cells.len());
        let label =
            format!("true at {} and {}", self.world.show(cells[0]), self.world.show(cells[1]));
        self.error(codes::MANY_CELLS, test, None, &what, &label)
            .help("take the first with `E[best(C)]`, or another with `best(C, by: KEY)`; a query such as `min(E where C)` takes in all")
    }

    #[cold]
    pub(super) fn holds_on_blanks(&self, test: NodeId) -> Error {
        self.error(
            codes::ENDLESS_BLANKS,
            test,
            None,
            "this holds on endlessly many blank cells",
            "under `edges grow`, the grid has no end",
        )
        .help("ask about the cells that are not blank")
    }

    #[cold]
    pub(super) fn no_layers(&self, id: NodeId, direction: Direction) -> Error {
        let what = format!("`{}` is another layer, and this grid is flat", direction.name());
        self.error(codes::OFF_THE_GRID, id, None, &what, "here").help("use `up` or `down`")
    }

    #[cold]
    pub(super) fn no_item(&self, id: NodeId, length: usize, index: i64, place: &Place) -> Error {
        let what = format!("the list has {length} values and no index {}", Value::Int(index));
        let help = match Value::Int(index).is_infinite() {
            true => "`index` gives `inf` for a value that is not in its list; say what stands in, with `?? VALUE`".to_owned(),
            false => format!(
                "indices count from {}; test this one against `length` first, since `??` covers only an infinite one",
                self.world.program.origin
            ),
        };
        self.error(codes::OUT_OF_RANGE, id, self.cell_of(id, place), &what, "here").help(help)
    }

    #[cold]
    pub(super) fn no_period(&self, id: NodeId) -> Error {
        self.error(
            codes::NO_VALUE,
            id,
            None,
            "there is no `period`, since the state has not repeated",
            "here",
        )
        .help("print it in the stop's own block: `stop when repeated { print period }`")
    }

    #[cold]
    pub(super) fn field_outside(&self, id: NodeId, field: &Field, cell: Pos) -> Error {
        let what = format!("`{}` has no value past the border", field.name);
        self.error(codes::OUTSIDE_CELL, id, Some(cell), &what, "read at an outside cell")
            .label(field.span, "its first value needs more than constants and the kind")
            .help("leave outside cells out, with `where not outside`")
    }

    #[cold]
    pub(super) fn looks_from_outside(&self, id: NodeId, cell: Pos) -> Error {
        self.error(
            codes::OUTSIDE_CELL,
            id,
            Some(cell),
            "an outside cell has no neighbours",
            "used at an outside cell",
        )
        .help("test `not outside` first")
    }

    #[cold]
    pub(super) fn position_of_blank(&self, id: NodeId) -> Error {
        self.error(
            codes::ENDLESS_BLANKS,
            id,
            None,
            "this reads the position of endlessly many blank cells",
            "here",
        )
        .help("test the kind first, as in `alive and col > 0` or `min(row where alive)`")
    }

    #[cold]
    pub(super) fn draw_for_blank(&self, id: NodeId) -> Error {
        self.error(
            codes::ENDLESS_BLANKS,
            id,
            None,
            "this would draw for endlessly many blank cells",
            "here",
        )
        .help("draw only near the pattern, with a test such as `any(alive in star)` before it")
    }

    #[cold]
    pub fn takes_in_blanks(&self, id: NodeId) -> Error {
        let help = match self.node(id).op {
            Op::Total { fold: Fold::Count | Fold::Any, .. } => {
                "ask about the cells that are not blank"
            }
            _ => "leave the blank cells out with `where`",
        };
        self.error(
            codes::ENDLESS_BLANKS,
            id,
            None,
            "this takes in endlessly many blank cells",
            "under `edges grow`, the grid has no end",
        )
        .help(help)
    }
}
