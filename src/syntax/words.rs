//! The words and signs of the language, by the part that they play.

use super::grammar::{self, Rule};

pub(crate) struct Keyword {
    pub word: &'static str,
    /// The statement's form; `[ ]` around words marks what may be left out.
    pub usage: &'static str,
    pub about: &'static str,
}

macro_rules! statements {
    ($($word:literal $usage:literal $about:literal)*) => {
        /// The words that start a statement.
        pub(crate) const STATEMENTS: &[Keyword] =
            &[$(Keyword { word: $word, usage: $usage, about: $about }),*];
    };
}

statements! {
    "cell" "cell NAME [= PATTERN] [glyph 'c'] [color NAME]" "A kind of cell. An input value takes the first kind whose pattern matches."
    "rule" "rule [NAME:] SUBJECT -> EFFECT, ... [after N] [with chance P] [when CONDITION]" "In each step, a cell follows the first rule that matches it."
    "print" "print VALUE, ... [when CONDITION]` or `print grid [of VALUE]" "Prints when the run ends, or with the `stop` or `every` that holds it."
    "let" "let NAME = VALUE` or `let NAME(A, B) = VALUE" "A name for an expression, which is evaluated where it is used. With parameters, it is a function."
    "read" "read NAME, ...`, `read \"TEXT\"` or `read grid[ROWS, COLS] of chars [as FIELD]" "Takes values, a list, a table or a grid from the input."
    "stop" "stop when CONDITION`, `stop when stable` or `stop after N" "Ends the run. Stops are checked after set-up and after every step."
    "field" "field NAME = VALUE [carried]" "A value that every cell has, and its first value."
    "param" "param NAME = LITERAL" "A constant that `--set NAME=VALUE` overrides."
    "var" "var NAME = VALUE" "One value for the whole grid, changed by `set`."
    "range" "range NAME = RANGE" "A name for the cells that a cell can feel."
    "set" "set VAR = VALUE [when CONDITION]" "Changes a var in each pass, or at once in a `repeat` or an `on`; in an example, gives a param a value."
    "start" "start SUBJECT -> EFFECT, ... [with chance P] [when CONDITION]" "A rule that is applied once, during set-up."
    "edges" "edges wrap`, `edges KIND` or `edges grow KIND" "What lies past the border."
    "origin" "origin 0` or `origin 1" "The number of the first row, column, layer and list item."
    "cases" "cases counted`, `cases until CONDITION` or `cases until end" "Runs the file once for each case in the input."
    "fill" "fill grid[ROWS, COLS] [with KIND]" "Makes a grid without reading it."
    "require" "require CONDITION, \"message\"" "Refuses an input for which the condition does not hold."
    "phase" "phase [NAME] [in turn [by KEY]] [until stable] [when CONDITION] { ... }" "Rules that make one pass together, or `in turn` cell after cell. A step runs the phases in order."
    "every" "every step { print ... }` or `every N steps { print ... }" "Prints after set-up and after each Nth step."
    "repeat" "repeat N { ... }`, `repeat until end { ... }` or `repeat until line ends { ... }" "Repeats a part of the set-up."
    "on" "on \"TEXT\" { ... }" "Of several in a row, reads the first text that the input matches, and runs its block."
    "assume" "assume CONDITION" "What the problem promises of its input. A plain run does not test it."
    "choose" "choose NAME in SOURCE [each step]" "Makes a run for each value, which a query `over choices` folds. With `each step`, every step forks the run anew."
    "search" "search NAME from CONDITION [to GOAL] [with STATE = VALUE, ...] { go ... }" "The cheapest ways for a walker that carries some state. `NAME` is the least cost of getting to a cell."
    "go" "go WAY [for NAME in SOURCE] [into CONDITION] [when CONDITION] [cost NUMBER] [with STATE = VALUE, ...]" "One way for a search to go on: to a cell of a range, in a direction, or by an offset."
    "example" "example \"a name\" { ... }" "An input and its output, which `gridrule test` runs."
    "input" "input \"\"\" ... \"\"\"" "An example's input."
    "output" "output \"\"\" ... \"\"\"" "What an example must print."
    "seed" "seed N" "The seed of an example's draws."
}

/// The keywords that stand inside a statement, the commonest first.
pub(crate) const INNER: &[&str] = &[
    "when", "grid", "of", "and", "or", "not", "in", "is", "at", "as", "if", "then", "else", "my",
    "where", "after", "with", "chance", "per", "move", "into", "alone", "stable", "repeated",
    "until", "glyph", "color", "carried", "chars", "digits", "numbers", "floats", "char", "float",
    "blocked", "by", "wrap", "grow", "counted", "end", "step", "steps", "each", "cropped", "to",
    "joined", "table", "ragged", "line", "ends", "for", "turn", "over", "choices", "from", "cost",
];

/// The statements that may be followed by a block.
pub(super) const HEADS: &[&str] = &["phase", "every", "repeat", "on", "example", "stop", "search"];

pub(crate) fn statement(word: &str) -> Option<&'static Keyword> {
    STATEMENTS.iter().find(|keyword| keyword.word == word)
}

fn is_all(rule: Rule, text: &str) -> bool {
    grammar::parse(rule, text).is_ok_and(|pairs| pairs.as_str() == text)
}

pub(crate) fn is_reserved(word: &str) -> bool {
    is_all(Rule::reserved, word)
}

/// Whether it is a keyword in some place.
pub(crate) fn is_keyword(word: &str) -> bool {
    statement(word).is_some() || INNER.contains(&word) || is_reserved(word)
}

pub(crate) fn is_name(word: &str) -> bool {
    is_all(Rule::name, word)
}

/// A line that starts with such a word goes on from the line before.
pub(super) fn is_joining(word: &str) -> bool {
    is_all(Rule::joining, word)
}

/// A line that ends in it goes on.
pub(crate) fn is_continuing(token: &str) -> bool {
    matches!(token, "," | "->" | "=" | "|" | "not" | "when" | "where" | "then" | "else")
        || is_operator(token)
}

/// Whether it stands between two values.
pub(super) fn is_operator(token: &str) -> bool {
    matches!(token, "is" | "at" | "in")
        || is_all(Rule::arithmetic, token)
        || is_all(Rule::logic, token)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_keyword_of_the_grammar_is_listed() {
        let grammar = include_str!("../../grammar/gridrule.pest");
        for line in grammar.lines().filter_map(|line| line.strip_prefix("kw_")) {
            let word = line.split(' ').next().unwrap();
            assert!(is_keyword(word), "{word}");
        }
    }
}
