//! Statements with a part that is missing, misplaced or not allowed.

use super::site::{Guess, Site};
use crate::diagnostic::codes::rules as code;
use crate::diagnostic::{Diagnostic, Span};
use crate::syntax::grammar::Rule;
use crate::syntax::token::TokenKind;
use crate::syntax::words;

impl Site<'_> {
    pub(super) fn reserved_word(&self) -> Guess {
        let word = self.token(0).filter(|token| words::is_reserved(token.text))?.text;
        let error = |message: String| self.error(code::RESERVED_WORD, message);
        let is_declared = self.expects(Rule::name) && !self.expects_value()
            || self.expects(Rule::target)
            || self.word(1) == ":";
        if is_declared && (self.at == 1 || self.parses_with(self.place(), "name")) {
            let error = error(format!("`{word}` is reserved, and cannot be a name"));
            return Some(error.help(format!("choose another, such as `{word}_`")));
        }
        let help = match word {
            _ if !self.expects_value() => return None,
            "grid" => {
                "a cell's value is its kind's name or a field, and another's is `FIELD[r, c]`; \
                 `print grid` stands on a line of its own"
            }
            "stable" | "repeated" => {
                "it stands alone after `stop when`; give each way to end a `stop` of its own"
            }
            _ => return None,
        };
        Some(error(format!("`{word}` is not a value")).help(help))
    }

    /// `cell big tree = ...` and `cell big-tree = ...`.
    fn is_name_in_two(&self) -> bool {
        let second = isize::from(self.word(0) == "-");
        self.at == 2 && words::is_name(self.word(second)) && self.word(second + 1) == "="
    }

    pub(super) fn bad_clause(&self) -> Guess {
        let error = |message: &str, help: &str| Some(self.error(code::SYNTAX, message).help(help));
        let (last, found) = (self.word(-1), self.word(0));
        let is_over = matches!(found, "" | "when" | "after" | "with" | "," | "alone");
        match (self.keyword(), last, found) {
            _ if is_over && (self.expects(Rule::kw_into) || self.word(-2) == "move") => {
                let error = Diagnostic::new(code::SYNTAX, "`move` must say what it may enter");
                let start = self.before().iter().rfind(|token| token.text == "move")?.span;
                let span = start.to(self.gap());
                let written = crate::syntax::text::quote(self.text, span);
                Some(error.label(span, "").help(format!(
                    "name the kind that makes way: `{written} into KIND`; `into _` enters any cell"
                )))
            }
            _ if matches!(found, "" | ")" | "," | "when") && self.expects(Rule::kw_else) => {
                let start = self.before().iter().rfind(|token| token.text == "if")?.span;
                let error = Diagnostic::new(code::SYNTAX, "an `if` needs an `else`");
                Some(error.label(start.to(self.gap()), "").help(
                    "write `if C then A else B`; to do nothing otherwise, end the statement with \
                     `when C`",
                ))
            }
            ("rule" | "start", _, "when" | "after" | "with") if self.expects(Rule::arrow) => error(
                &format!("`{found}` comes after the effect"),
                &format!("write `SUBJECT -> EFFECT {found} ...`"),
            ),
            ("rule" | "start", _, ",")
                if self.expects(Rule::arrow) && self.open_brackets().is_empty() =>
            {
                error(
                    "a rule has one subject",
                    "join kinds with `or`, and conditions with `and`; to swap two cells, use `move`",
                )
            }
            ("cell" | "field" | "let" | "param" | "var" | "range", _, _)
                if self.is_name_in_two() =>
            {
                let second = self.token(isize::from(found == "-"))?;
                let span = self.tokens[1].span.to(second.span);
                let error = Diagnostic::new(code::SYNTAX, "a name is one word").label(span, "");
                Some(error.help(format!("write `{last}_{}`", second.text)))
            }
            ("rule" | "start", _, "from") if self.expects(Rule::kw_into) => error(
                "a move says what it enters, not what it leaves",
                "the subject is what moves: `SUBJECT -> move DIRECTION into KIND`",
            ),
            ("rule" | "start", _, "->") if self.follows("->") => {
                error("a rule has one `->`", "write a rule for each change")
            }
            ("rule" | "start", _, "else") if !self.follows("then") => error(
                "a rule has no `else`",
                "write a second rule below: it takes the cells that this one leaves",
            ),
            ("rule" | "start" | "stop", _, "steps" | "step") if self.follows("after") => {
                let unit = Span::new(self.gap().end, self.place().end);
                Some(self.offer(self.error(code::SYNTAX, "`after` takes only a number"), unit, ""))
            }
            ("stop" | "phase", "stable" | "repeated", "or" | "and") => error(
                &format!("`{last}` cannot be joined with a condition"),
                "give each way to end a `stop` of its own; the first that holds ends the run",
            ),
            ("phase", "until", _)
                if !self.parses_with(self.place(), "stable")
                    || self.token(0)?.kind != TokenKind::Word =>
            {
                error(
                    "a phase can repeat only `until stable`",
                    "give its rules a `when`, so that it becomes stable where it should end",
                )
            }
            ("cell", _, "," | "or") if self.expects(Rule::bar) => {
                let error = self.error(code::SYNTAX, "the parts of a pattern are joined by `|`");
                let old = Span::new(self.gap().end, self.place().end);
                self.parses_with(old, " |").then(|| self.offer(error, old, " |"))
            }
            ("cell", _, ",") => {
                error("a `cell` declares one kind", "give each kind a line of its own")
            }
            ("cell", _, "glyph") if self.follows("color") && !self.follows("glyph") => {
                error("`glyph` comes before `color`", "swap the two")
            }
            ("let", "(", ")") if self.at == 3 => error(
                "a function has at least one parameter",
                "drop the `()`: a plain `let` is evaluated anew wherever it is used",
            ),
            ("range", _, "(") if self.at == 2 => error(
                "a range takes no parameters",
                "put a function around the query, as in `let near(r) = count(fire in box(r))`",
            ),
            ("choose", _, "every" | "per") if self.word(1) == "step" => {
                let error = self.error(code::SYNTAX, "a choice in every step ends in `each step`");
                Some(self.offer(error, self.place(), "each"))
            }
            (_, "over", _) if self.expects(Rule::kw_choices) => error(
                "`over` is followed by `choices`, which stands for all runs",
                "write it as in `min(time over choices where solved)`; a query runs over values with `for`",
            ),
            (_, _, "over") if self.word(1) == "choices" => error(
                "a query over all runs has `over choices` inside its parentheses",
                "write it as in `min(time over choices where solved)`",
            ),
            ("phase", "by", ":") => {
                let error = self.error(code::SYNTAX, "in a phase's head, `by` takes no colon");
                Some(self.offer(error, self.place(), ""))
            }
            ("read", "int" | "integer" | "number", _) if self.token(0)?.kind == TokenKind::Word => {
                let old = Span::new(self.token(-1)?.span.start, self.place().start);
                let error = Diagnostic::new(code::SYNTAX, "a value is an integer unless said");
                Some(self.offer(error.label(self.token(-1)?.span, ""), old, ""))
            }
            ("read", _, "[" | ",") if self.follows(",") && found == "[" || self.follows("of") => {
                error("a list or a grid needs a `read` of its own", "start a new line with `read`")
            }
            ("read" | "fill", "grid", "(") => {
                error("a grid's sizes stand in square brackets", "write `grid[rows, cols]`")
            }
            ("read" | "fill", "]", "[") => {
                error("the sizes stand in one pair of brackets", "write `grid[rows, cols]`")
            }
            ("print", "grid", "[" | ",") => error(
                "`print grid` shows the whole grid, and nothing else",
                "print other values on a line of their own; one cell's is `FIELD[r, c]`",
            ),
            ("require", _, "") if self.expects(Rule::comma) && self.open_brackets().is_empty() => {
                error("a `require` needs a message", "add `, \"what is wrong with the input\"`")
            }
            (_, _, "{") if self.expects(Rule::end) => error(
                &format!("a `{}` takes no block", self.keyword()),
                "only `phase`, `stop`, `every`, `repeat`, `on` and `example` do",
            ),
            _ => None,
        }
    }
}
