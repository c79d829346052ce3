//! The names that the language provides: how each is written, what it means, and what it becomes.
//!
//! The checker, the editor and the wording of mistakes all read these tables, so a built-in of a
//! known signature is one row here and one word in the TextMate grammar.

use std::f64::consts::PI;

use crate::program::Direction::*;
use crate::program::Type::{Char, Direction, Float, Int, Kind, Truth};
use crate::program::{
    self, Axis, Binary, Fold, NodeId, Op, Range, RangeId, Rays, Type, Unary, Value,
};

pub(crate) struct Builtin<Lowering> {
    pub doc: Doc,
    pub lowering: Lowering,
}

#[derive(PartialEq)]
pub(crate) struct Doc {
    /// How it is written; it starts with its name.
    pub usage: &'static str,
    pub about: &'static str,
}

impl Doc {
    pub fn name(&self) -> &'static str {
        self.usage.split('(').next().unwrap_or(self.usage)
    }
}

pub(crate) fn find<L>(table: &'static [Builtin<L>], name: &str) -> Option<&'static Builtin<L>> {
    table.iter().find(|builtin| builtin.doc.usage.starts_with(name) && builtin.doc.name() == name)
}

pub(crate) fn names<L>(table: &'static [Builtin<L>]) -> impl Iterator<Item = &'static str> {
    table.iter().map(|builtin| builtin.doc.name())
}

/// What a built-in value becomes.
pub(crate) enum Named {
    Plain(Op, Type),
    /// One that an endless grid does not have.
    Bounded(Op, Type),
    Outside,
    Heading(program::Direction),
}

/// The signature of a function, and what its call becomes.
#[derive(Clone, Copy)]
pub(crate) enum Function {
    /// Takes the first type, and gives the second. An integer widens to a float.
    Map(Unary, Type, Type),
    /// Takes a number, and gives one of the same type.
    OfNumber(Unary),
    /// Takes a number, and gives an integer.
    Rounding(Unary),
    Widening,
    OfTwoNumbers(Binary),
    OfTwoIntegers(Binary),
    Sign,
    /// Takes a list, and gives this type, or else the list's own.
    OfList(Unary, Option<Type>),
    Query(Fold),
    /// A query, or with several arguments a chain of the operator.
    Extreme(Fold, Binary),
    Size,
    Regions,
    OfRegion(fn(RangeId) -> Op, Type),
    Distance,
    Reached,
    Path,
    Listing {
        sorts: bool,
    },
    Random,
    Pick,
    Best,
    Index,
    Directions,
    Segment,
    /// These three stand only after `for NAME in`.
    Cells,
    Subsets,
    Assignments,
}

impl Function {
    /// Whether each call is a site of draws.
    pub fn draws(self) -> bool {
        matches!(self, Function::Random | Function::Pick)
    }

    /// Whether it gives a direction when its arguments are directions.
    pub fn passes_directions(self) -> bool {
        matches!(self, Function::Pick | Function::Map(_, Direction, Direction))
    }
}

/// The signature of a range, and what it becomes.
pub(crate) enum Shape {
    /// Takes an integer radius, which may be `inf`.
    Beams(Rays),
    /// Takes a finite radius of this type.
    Area(fn(NodeId) -> Range, Type),
    /// Takes no arguments.
    Fixed(Range),
    Here,
    Hex,
    Offsets,
    Region,
    Ray,
}

macro_rules! table {
    ($name:ident: $sort:ident $($usage:literal $about:literal => $lowering:expr;)*) => {
        pub(crate) static $name: &[Builtin<$sort>] = {
            use $sort::*;
            &[$(Builtin { doc: Doc { usage: $usage, about: $about }, lowering: $lowering }),*]
        };
    };
}

table! { VALUES: Named
    "time" "The number of the step; 0 after set-up."
        => Plain(Op::Time, Int);
    "idle" "Whether the last finished step changed nothing."
        => Plain(Op::Idle, Truth);
    "case" "The number of the case, from 1."
        => Plain(Op::Case, Int);
    "period" "The gap that `stop when repeated` found."
        => Plain(Op::Period, Int);
    "rows" "The number of rows."
        => Plain(Op::Size(Axis::Row), Int);
    "cols" "The number of columns."
        => Plain(Op::Size(Axis::Col), Int);
    "layers" "The number of layers."
        => Plain(Op::Size(Axis::Layer), Int);
    "pixel_size" "The side of the raster's cells; `inf` without a raster."
        => Plain(Op::PixelSize, Float);
    "pi" "3.14159..."
        => Plain(Op::Literal(Value::Float(PI)), Float);
    "kind" "This cell's kind. Compare it with `==`, `!=` or `is`."
        => Plain(Op::Kind, Kind);
    "row" "This cell's row, counted from `origin`."
        => Plain(Op::Coordinate(Axis::Row), Int);
    "col" "This cell's column, counted from `origin`."
        => Plain(Op::Coordinate(Axis::Col), Int);
    "layer" "This cell's layer, counted from `origin`."
        => Plain(Op::Coordinate(Axis::Layer), Int);
    "edge" "Whether this is one of the outermost cells."
        => Bounded(Op::Edge, Truth);
    "outside" "Whether this cell lies past the border. Needs `edges KIND`."
        => Outside;
    "age" "The number of steps since this cell changed its kind."
        => Bounded(Op::Age, Int);
    "drow" "Inside a range: this cell's row minus the owner's."
        => Plain(Op::Offset(Axis::Row), Int);
    "dcol" "Inside a range: this cell's column minus the owner's."
        => Plain(Op::Offset(Axis::Col), Int);
    "dlayer" "Inside a range: this cell's layer minus the owner's."
        => Plain(Op::Offset(Axis::Layer), Int);
    "dist" "Inside a range: the Euclidean distance from the owner."
        => Plain(Op::Dist, Float);
    "up" "Towards the row before."
        => Heading(Up);
    "down" "Towards the row after."
        => Heading(Down);
    "left" "Towards the column before."
        => Heading(Left);
    "right" "Towards the column after."
        => Heading(Right);
    "up_left" "Diagonally up and to the left."
        => Heading(UpLeft);
    "up_right" "Diagonally up and to the right."
        => Heading(UpRight);
    "down_left" "Diagonally down and to the left."
        => Heading(DownLeft);
    "down_right" "Diagonally down and to the right."
        => Heading(DownRight);
    "above" "Towards the layer before."
        => Heading(Above);
    "below" "Towards the layer after."
        => Heading(Below);
}

table! { FUNCTIONS: Function
    "count(TRUTH [in RANGE] [where C])" "How many cells it holds for. Like each query, it may run over values instead: `count(C for k in 1..n)`."
        => Query(Fold::Count);
    "any(TRUTH [in RANGE] [where C])" "Whether it holds for some cell."
        => Query(Fold::Any);
    "all(TRUTH [in RANGE] [where C])" "Whether it holds for every cell."
        => Query(Fold::All);
    "sum(NUMBER [in RANGE] [where C])" "The total over the cells."
        => Query(Fold::Sum);
    "product(NUMBER [in RANGE] [where C])" "The product over the cells; 1 over none."
        => Query(Fold::Product);
    "min(NUMBER [in RANGE] [where C])" "The least over the cells; `inf` over none. `min(a, b, ...)` is the least of those."
        => Extreme(Fold::Min, Binary::Min);
    "max(NUMBER [in RANGE] [where C])" "The greatest over the cells; `-inf` over none. `max(a, b, ...)` is the greatest of those."
        => Extreme(Fold::Max, Binary::Max);
    "mean(NUMBER [in RANGE] [where C])" "The average over the cells."
        => Query(Fold::Mean);
    "size(RANGE)" "How many cells the range has."
        => Size;
    "regions(TRUTH, via: RANGE)" "How many regions there are. `via` is `cross` unless said."
        => Regions;
    "first(REGION)" "True on each region's first cell in reading order."
        => OfRegion(Op::First, Truth);
    "label(REGION)" "The region's number in reading order, from 1; 0 outside any."
        => OfRegion(Op::Label, Int);
    "distance(from: TRUTH, through: TRUTH, via: RANGE, cost: NUMBER)" "The cheapest way from a `from` cell; `inf` if there is none. The others default to `_`, `cross` and 1."
        => Distance;
    "reached(from: TRUTH, through: TRUTH, via: RANGE)" "Whether there is a way from a `from` cell. The others default to `_` and `cross`."
        => Reached;
    "path(SEARCH, to: TRUTH)" "Whether this cell lies on a cheapest way of a search or a distance, to a cell and state where `to` holds."
        => Path;
    "list(VALUE [where C])" "The cells' values, in reading order. `list(a, b, ...)` is a list of those, and `list(E for k in 1..n)` one of each `E`."
        => Listing { sorts: false };
    "sorted(VALUE [where C], by: KEY)" "The cells' values, in rising order, or by their rising keys if `by` is given."
        => Listing { sorts: true };
    "reversed(LIST)" "The list, last value first."
        => OfList(Unary::Reversed, None);
    "length(LIST)" "How many values the list has."
        => OfList(Unary::Length, Some(Int));
    "index(LIST, VALUE)" "The first index of the value in the list; `inf` if it is not there."
        => Index;
    "best(TRUTH, by: KEY)" "True on the one cell with the least key among those where it holds. `best(E for k in 1..n, by: KEY)` is `E` at the value with the least key."
        => Best;
    "cells(TRUTH)" "After `for NAME in`: each cell where it holds, as a truth that holds on that cell alone."
        => Cells;
    "subsets(TRUTH, SIZE)" "After `for NAME in`: each set of so many cells where it holds, as a truth that holds on those."
        => Subsets;
    "assignments(TRUTH, LIST)" "After `for NAME in`: each way to give the cells where it holds an item of the list."
        => Assignments;
    "random()" "A float in [0, 1): one draw for each cell and step."
        => Random;
    "pick(A, B, ...)" "One of these, evenly: one draw for each cell and step. `pick(E for k in 1..n where C)` picks among the values that pass."
        => Pick;
    "int(TRUTH)" "1 if it holds, else 0."
        => Map(Unary::Int, Truth, Int);
    "float(NUMBER)" "The number as a float."
        => Widening;
    "digit(CHAR)" "The value of a digit: `digit('7')` is 7."
        => Map(Unary::Digit, Char, Int);
    "abs(NUMBER)" "The number without its sign."
        => OfNumber(Unary::Abs);
    "sign(NUMBER)" "-1, 0 or 1."
        => Sign;
    "gcd(A, B)" "The greatest common divisor of two integers."
        => OfTwoIntegers(Binary::Gcd);
    "bit(INTEGER, I)" "Whether bit `I` is set; bit 0 is the lowest."
        => OfTwoIntegers(Binary::Bit);
    "bit_and(A, B)" "The bits that are set in both."
        => OfTwoIntegers(Binary::BitAnd);
    "bit_or(A, B)" "The bits that are set in either."
        => OfTwoIntegers(Binary::BitOr);
    "bit_xor(A, B)" "The bits that are set in just one."
        => OfTwoIntegers(Binary::BitXor);
    "bit_count(INTEGER)" "How many bits are set."
        => Map(Unary::BitCount, Int, Int);
    "floor(NUMBER)" "The nearest integer that is not above it."
        => Rounding(Unary::Floor);
    "ceil(NUMBER)" "The nearest integer that is not below it."
        => Rounding(Unary::Ceil);
    "round(NUMBER)" "The nearest integer; halves go away from zero."
        => Rounding(Unary::Round);
    "sqrt(NUMBER)" "The square root."
        => Map(Unary::Sqrt, Float, Float);
    "exp(NUMBER)" "e to this power."
        => Map(Unary::Exp, Float, Float);
    "log(NUMBER)" "The natural logarithm."
        => Map(Unary::Log, Float, Float);
    "sin(RADIANS)" "The sine."
        => Map(Unary::Sin, Float, Float);
    "cos(RADIANS)" "The cosine."
        => Map(Unary::Cos, Float, Float);
    "tan(RADIANS)" "The tangent."
        => Map(Unary::Tan, Float, Float);
    "atan(NUMBER)" "The angle with this tangent, in radians."
        => Map(Unary::Atan, Float, Float);
    "atan2(Y, X)" "The angle of the point (X, Y), in radians."
        => OfTwoNumbers(Binary::Atan2);
    "turn_left(DIRECTION)" "The direction, turned 90° anticlockwise."
        => Map(Unary::TurnLeft, Direction, Direction);
    "turn_right(DIRECTION)" "The direction, turned 90° clockwise."
        => Map(Unary::TurnRight, Direction, Direction);
    "reverse(DIRECTION)" "The opposite direction."
        => Map(Unary::Reverse, Direction, Direction);
    "direction(CHAR)" "The direction of one of `^ v < >`, `U D L R` and `N S W E`."
        => Map(Unary::Direction, Char, Direction);
    "directions(RANGE)" "The directions of `cross` or `star` as a list, in reading order: up, left, right, down."
        => Directions;
    "drow(DIRECTION)" "How many rows down a step that way goes."
        => Map(Unary::Step(Axis::Row), Direction, Int);
    "dcol(DIRECTION)" "How many columns to the right a step that way goes."
        => Map(Unary::Step(Axis::Col), Direction, Int);
    "dlayer(DIRECTION)" "How many layers on a step that way goes."
        => Map(Unary::Step(Axis::Layer), Direction, Int);
    "segment(ROW, COL, ROW, COL)" "Whether this cell's centre lies on the straight line between two positions."
        => Segment;
}

table! { RANGES: Shape
    "cross(RADIUS)" "4 rays (6 in 3-D), 1 cell long unless said."
        => Beams(Rays::Cross);
    "star(RADIUS)" "8 rays (26 in 3-D), 1 cell long unless said."
        => Beams(Rays::Star);
    "box(RADIUS)" "The square around the owner."
        => Area(Range::Box, Int);
    "diamond(RADIUS)" "The cells within this Manhattan distance."
        => Area(Range::Diamond, Int);
    "disc(RADIUS)" "The cells within this Euclidean distance."
        => Area(Range::Disc, Float);
    "knight" "The knight's moves."
        => Fixed(Range::Knight);
    "hex(odd)" "Six neighbours, with `odd` or `even` rows shifted right."
        => Hex;
    "here" "The owner itself."
        => Here;
    "offsets((DROW, DCOL), ...)" "The cells at these offsets."
        => Offsets;
    "region(TRUTH, via: RANGE)" "The owner and every cell linked to it. `via` is `cross` unless said."
        => Region;
    "ray(DIRECTION, RADIUS)" "One ray in a direction that is worked out at the owner, 1 cell long unless said."
        => Ray;
    "up(RADIUS)" "One ray upwards."
        => Beams(Rays::One(Up));
    "down(RADIUS)" "One ray downwards."
        => Beams(Rays::One(Down));
    "left(RADIUS)" "One ray to the left."
        => Beams(Rays::One(Left));
    "right(RADIUS)" "One ray to the right."
        => Beams(Rays::One(Right));
    "up_left(RADIUS)" "One ray up and to the left."
        => Beams(Rays::One(UpLeft));
    "up_right(RADIUS)" "One ray up and to the right."
        => Beams(Rays::One(UpRight));
    "down_left(RADIUS)" "One ray down and to the left."
        => Beams(Rays::One(DownLeft));
    "down_right(RADIUS)" "One ray down and to the right."
        => Beams(Rays::One(DownRight));
    "above(RADIUS)" "One ray through the layers before."
        => Beams(Rays::One(Above));
    "below(RADIUS)" "One ray through the layers after."
        => Beams(Rays::One(Below));
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::syntax::words::{INNER, STATEMENTS};

    #[test]
    fn the_textmate_grammar_knows_every_word() {
        let grammar = include_str!("../../grammar/gridrule.tmLanguage.json");
        serde_json::from_str::<serde_json::Value>(grammar).unwrap();
        let known: Vec<&str> = grammar.split(['|', '(', ')', ':']).collect();
        let names = names(VALUES).chain(names(FUNCTIONS)).chain(names(RANGES));
        let keywords = STATEMENTS.iter().map(|keyword| keyword.word).chain(INNER.iter().copied());
        for word in names.chain(keywords) {
            assert!(known.contains(&word), "{word}");
        }
    }
}
