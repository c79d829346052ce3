//! The names that the language provides, with a line on each.

#[derive(PartialEq)]
pub(crate) struct Builtin {
    /// How it is written; it starts with its name.
    pub usage: &'static str,
    pub about: &'static str,
}

impl Builtin {
    pub fn name(&self) -> &'static str {
        self.usage.split('(').next().unwrap_or(self.usage)
    }
}

pub(crate) fn find(table: &'static [Builtin], name: &str) -> Option<&'static Builtin> {
    table.iter().find(|builtin| builtin.name() == name)
}

macro_rules! table {
    ($name:ident: $($usage:literal $about:literal)*) => {
        pub(crate) const $name: &[Builtin] = &[$(Builtin { usage: $usage, about: $about }),*];
    };
}

table! { VALUES:
    "time" "The number of the step; 0 after set-up."
    "idle" "Whether the last finished step changed nothing."
    "case" "The number of the case, from 1."
    "period" "The gap that `stop when repeated` found."
    "rows" "The number of rows."
    "cols" "The number of columns."
    "layers" "The number of layers."
    "pixel_size" "The side of the raster's cells; `inf` without a raster."
    "pi" "3.14159..."
    "kind" "This cell's kind. Compare it with `==`, `!=` or `is`."
    "row" "This cell's row, counted from `origin`."
    "col" "This cell's column, counted from `origin`."
    "layer" "This cell's layer, counted from `origin`."
    "edge" "Whether this is one of the outermost cells."
    "outside" "Whether this cell lies past the border. Needs `edges KIND`."
    "age" "The number of steps since this cell changed its kind."
    "drow" "Inside a range: this cell's row minus the owner's."
    "dcol" "Inside a range: this cell's column minus the owner's."
    "dlayer" "Inside a range: this cell's layer minus the owner's."
    "dist" "Inside a range: the Euclidean distance from the owner."
    "up" "Towards the row before."
    "down" "Towards the row after."
    "left" "Towards the column before."
    "right" "Towards the column after."
    "up_left" "Diagonally up and to the left."
    "up_right" "Diagonally up and to the right."
    "down_left" "Diagonally down and to the left."
    "down_right" "Diagonally down and to the right."
    "above" "Towards the layer before."
    "below" "Towards the layer after."
}

table! { FUNCTIONS:
    "count(TRUTH [in RANGE] [where C])" "How many cells it holds for."
    "any(TRUTH [in RANGE] [where C])" "Whether it holds for some cell."
    "all(TRUTH [in RANGE] [where C])" "Whether it holds for every cell."
    "sum(NUMBER [in RANGE] [where C])" "The total over the cells."
    "product(NUMBER [in RANGE] [where C])" "The product over the cells; 1 over none."
    "min(NUMBER [in RANGE] [where C])" "The least over the cells; `inf` over none. `min(a, b, ...)` is the least of those."
    "max(NUMBER [in RANGE] [where C])" "The greatest over the cells; `-inf` over none. `max(a, b, ...)` is the greatest of those."
    "mean(NUMBER [in RANGE] [where C])" "The average over the cells."
    "size(RANGE)" "How many cells the range has."
    "regions(TRUTH, via: RANGE)" "How many regions there are. `via` is `cross` unless said."
    "first(REGION)" "True on each region's first cell in reading order."
    "label(REGION)" "The region's number in reading order, from 1; 0 outside any."
    "distance(from: TRUTH, through: TRUTH, via: RANGE, cost: NUMBER)" "The cheapest way from a `from` cell; `inf` if there is none. The others default to `_`, `cross` and 1."
    "reached(from: TRUTH, through: TRUTH, via: RANGE)" "Whether there is a way from a `from` cell. The others default to `_` and `cross`."
    "list(VALUE [where C])" "The cells' values, in reading order."
    "sorted(VALUE [where C])" "The cells' values, in rising order."
    "reversed(LIST)" "The list, last value first."
    "length(LIST)" "How many values the list has."
    "random()" "A float in [0, 1): one draw for each cell and step."
    "pick(A, B, ...)" "One of these, evenly: one draw for each cell and step."
    "int(TRUTH)" "1 if it holds, else 0."
    "float(NUMBER)" "The number as a float."
    "digit(CHAR)" "The value of a digit: `digit('7')` is 7."
    "abs(NUMBER)" "The number without its sign."
    "floor(NUMBER)" "The nearest integer that is not above it."
    "ceil(NUMBER)" "The nearest integer that is not below it."
    "round(NUMBER)" "The nearest integer; halves go away from zero."
    "sqrt(NUMBER)" "The square root."
    "exp(NUMBER)" "e to this power."
    "log(NUMBER)" "The natural logarithm."
    "sin(RADIANS)" "The sine."
    "cos(RADIANS)" "The cosine."
    "tan(RADIANS)" "The tangent."
    "atan(NUMBER)" "The angle with this tangent, in radians."
    "atan2(Y, X)" "The angle of the point (X, Y), in radians."
    "turn_left(DIRECTION)" "The direction, turned 90° anticlockwise."
    "turn_right(DIRECTION)" "The direction, turned 90° clockwise."
    "reverse(DIRECTION)" "The opposite direction."
}

table! { RANGES:
    "cross(RADIUS)" "4 rays (6 in 3-D), 1 cell long unless said."
    "star(RADIUS)" "8 rays (26 in 3-D), 1 cell long unless said."
    "box(RADIUS)" "The square around the owner."
    "diamond(RADIUS)" "The cells within this Manhattan distance."
    "disc(RADIUS)" "The cells within this Euclidean distance."
    "knight" "The knight's moves."
    "hex(odd)" "Six neighbours, with `odd` or `even` rows shifted right."
    "here" "The owner itself."
    "offsets((DROW, DCOL), ...)" "The cells at these offsets."
    "region(TRUTH, via: RANGE)" "The owner and every cell linked to it. `via` is `cross` unless said."
    "up(RADIUS)" "One ray upwards."
    "down(RADIUS)" "One ray downwards."
    "left(RADIUS)" "One ray to the left."
    "right(RADIUS)" "One ray to the right."
    "up_left(RADIUS)" "One ray up and to the left."
    "up_right(RADIUS)" "One ray up and to the right."
    "down_left(RADIUS)" "One ray down and to the left."
    "down_right(RADIUS)" "One ray down and to the right."
    "above(RADIUS)" "One ray through the layers before."
    "below(RADIUS)" "One ray through the layers after."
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
        let names = [VALUES, FUNCTIONS, RANGES].into_iter().flatten().map(Builtin::name);
        let keywords = STATEMENTS.iter().map(|keyword| keyword.word).chain(INNER.iter().copied());
        for word in names.chain(keywords) {
            assert!(known.contains(&word), "{word}");
        }
    }
}
