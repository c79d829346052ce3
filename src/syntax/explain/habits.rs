//! Habits from other languages.

use super::site::{Guess, Site};
use crate::diagnostic::codes::rules as code;
use crate::diagnostic::{Diagnostic, Span};
use crate::syntax::grammar::Rule;
use crate::syntax::token::{Token, TokenKind};

const NO_BITS: &str =
    "for the bits of integers, there are `bit_and(a, b)`, `bit_or`, `bit_xor` and `bit(n, k)`";

fn is_comparison(token: &str) -> bool {
    matches!(token, "==" | "!=" | "<" | "<=" | ">" | ">=" | "is")
}

impl Site<'_> {
    fn has_arrow(&self) -> bool {
        self.tokens.iter().any(|token| token.text == "->")
    }

    /// Whether the sign that does not fit is meant for numbers, and not for conditions.
    fn is_between_numbers(&self) -> bool {
        let is_number =
            |offset| self.token(offset).is_some_and(|token| token.kind == TokenKind::Number);
        if self.expects_value() {
            return self.word(0) == "~" && is_number(1);
        }
        let starts_operand = |word| {
            matches!(
                word,
                "(" | "["
                    | ","
                    | "="
                    | "->"
                    | "and"
                    | "or"
                    | "when"
                    | "where"
                    | "if"
                    | "then"
                    | "else"
            )
        };
        let before = || self.before().iter().rev().map(|token| token.text);
        let follows_test = before().take_while(|&word| !starts_operand(word)).any(is_comparison);
        let is_printed =
            self.keyword() == "print" && !before().any(|word| word != "," && starts_operand(word));
        // In `edge & 2 < h`, the number starts a comparison.
        let is_mask = is_number(1) && !matches!(self.word(2), "<" | "<=");
        !follows_test && (is_number(-1) || is_mask || is_printed)
    }

    /// `<<` and `>>`, which would otherwise pass for a sign that is written twice.
    pub(super) fn shift(&self) -> Guess {
        let (first, second) = (self.token(-1)?, self.token(0)?);
        let sign = &self.text[first.span.start..second.span.end];
        let (operator, compares) = match sign {
            "<<" => ("*", "<"),
            ">>" => ("//", ">"),
            _ => return None,
        };
        let error = Diagnostic::new(code::FOREIGN_SYNTAX, format!("there is no `{sign}`"));
        Some(error.label(first.span.to(second.span), "").help(format!(
            "a shift by `k` bits is `n {operator} 2 ^ k`; a comparison has one `{compares}`"
        )))
    }

    fn foreign(&self, message: impl Into<String>) -> Box<Diagnostic> {
        self.error(code::FOREIGN_SYNTAX, message)
    }

    /// Offers `word` for the token that does not fit.
    fn instead(&self, message: impl Into<String>, word: &str) -> Box<Diagnostic> {
        let is_word = word.starts_with(char::is_alphabetic);
        let new = if is_word { self.spaced(self.place(), word) } else { word.to_owned() };
        self.foreign(message).help(format!("write `{word}`")).fix(self.place(), new)
    }

    /// The same, if the statement then parses.
    fn if_fitting(&self, message: &str, word: &str) -> Guess {
        let new = self.spaced(self.place(), word);
        self.parses_with(self.place(), &new).then(|| self.instead(message, word))
    }

    pub(super) fn foreign_sign(&self) -> Guess {
        let (sign, name) = (self.word(0), self.word(-1));
        let none = format!("there is no `{sign}`");
        let word = match sign {
            "|" if self.is_between_numbers() => {
                let help = format!("a pattern follows `is`, as in `n is 2..3 | 5`; {NO_BITS}");
                return Some(self.foreign("`|` stands only in a pattern").help(help));
            }
            "&" | "xor" | "XOR" if self.is_between_numbers() => {
                let function = if sign == "&" { "bit_and" } else { "bit_xor" };
                return Some(self.foreign(none).help(format!("write `{function}(A, B)`")));
            }
            "nand" | "nor" | "xnor" | "~" if self.is_between_numbers() => {
                return Some(self.foreign(none).help(NO_BITS));
            }
            "&" => {
                return Some(
                    self.foreign(none).help(format!("join conditions with `and`; {NO_BITS}")),
                );
            }
            "~" if self.expects_value() => {
                return Some(
                    self.foreign(none).help(format!("deny a condition with `not`; {NO_BITS}")),
                );
            }
            "xor" | "XOR" | "nand" | "nor" | "xnor" => {
                let form = match sign {
                    "nand" => "not (A and B)",
                    "nor" => "not (A or B)",
                    "xnor" => "(A) == (B)",
                    _ => "(A) != (B)",
                };
                return Some(
                    self.foreign(none)
                        .help(format!("for two conditions, write `{form}`; {NO_BITS}")),
                );
            }
            "&&" | "AND" => "and",
            "||" | "OR" => "or",
            "!" if self.expects_value() => "not",
            "<>" | "!==" | "~=" => "!=",
            "===" => "==",
            "=<" => "<=",
            "-->" => "->",
            "=>" if self.expects(Rule::arrow) && !self.has_arrow() => "->",
            "=>" => ">=",
            "**" => "^",
            "mod" => "%",
            "div" => "//",

            ":=" => "=",
            "..=" | "..." => "..",
            "elif" | "elsif" | "elseif" => "else if",
            "*=" | "/=" | "%=" => {
                return Some(
                    self.foreign(none)
                        .help(format!("write `{name} = {name} {} (...)`", &sign[..1])),
                );
            }
            "++" => return Some(self.foreign(none).help(format!("write `{name} += 1`"))),
            "?" => {
                return Some(self.foreign("there is no `? :`").help("write `if C then A else B`"));
            }
            "\\" => {
                return Some(self.foreign("no `\\` is needed to go on").help(
                    "a statement goes on after a line that ends in an operator, `,` or `->`, and \
                     before one that starts with `when`, `and` or `or`",
                ));
            }
            "=" => return self.single_equals(),
            "==" if self.expects(Rule::equals) => {
                return self.if_fitting("`==` compares, and `=` gives a value", "=");
            }
            ":" if self.expects(Rule::open_brace) && self.token(1).is_none() => {
                let error = self.foreign("a block stands in braces, not after `:`");
                return Some(
                    error.help("write `{` here, and `}` after the block's last statement"),
                );
            }
            ":" if self.expects(Rule::kw_then) => {
                return Some(self.instead("`then` follows an `if`'s condition", "then"));
            }
            ":" if self.expects(Rule::equals) => {
                return self.if_fitting("a value follows `=`, not `:`", "=");
            }
            "|" if !self.expects_value() => {
                return Some(self.stray_pattern("`|`", "; join conditions with `or`"));
            }
            ".." if !self.expects_value() => return Some(self.stray_pattern("`..`", "")),
            _ => return None,
        };
        Some(self.instead(none, word))
    }

    fn single_equals(&self) -> Guess {
        if self.expects_value() || !self.expects_operator() {
            return None;
        }
        let is_effect =
            self.follows("->") && !self.follows("when") && self.open_brackets().is_empty();
        if is_effect && let Some(and) = self.token(-2).filter(|token| token.text == "and") {
            let error = Diagnostic::new(code::SYNTAX, "effects are not joined by `and`");
            let comma = Span::new(self.token(-3)?.span.end, and.span.end);
            return Some(self.offer(error.label(and.span, ""), comma, ","));
        }
        if matches!(self.word(-1), "from" | "through" | "via" | "cost") && self.expects(Rule::colon)
        {
            return Some(self.instead("an argument's label ends in `:`", ":"));
        }
        if self.expects(Rule::arrow) && !self.has_arrow() {
            let error = self.foreign("a rule needs `->` between its subject and its effect");
            return Some(error.help("write `SUBJECT -> KIND`, or `SUBJECT -> FIELD = VALUE`"));
        }
        Some(self.instead("`=` does not compare", "=="))
    }

    fn stray_pattern(&self, sign: &str, more: &str) -> Box<Diagnostic> {
        let error = self.foreign(format!("{sign} stands only in a pattern"));
        let test = self
            .before()
            .iter()
            .rev()
            .take(4)
            .find(|token| matches!(token.text, "==" | "!=" | "in"));
        let word = |test: &str| if test == "!=" { "is not" } else { "is" };
        // In `n == 2 | n == 3` and `n == 2 | edge`, a condition follows.
        let is_literal = |token: Token| matches!(token.kind, TokenKind::Number | TokenKind::Char);
        let goes_on = self.word(0) == ".."
            || self.token(1).is_some_and(is_literal) && !is_comparison(self.word(2));
        match test.filter(|test| goes_on && self.parses_with(test.span, word(test.text))) {
            Some(test) => self.offer(error, test.span, &self.spaced(test.span, word(test.text))),
            None => error.help(format!("a pattern follows `is`, as in `n is 2..3 | 5`{more}")),
        }
    }

    pub(super) fn foreign_form(&self) -> Guess {
        let (token, is_bracketed) = (self.token(0)?, !self.open_brackets().is_empty());
        let has_else = self.tokens[self.at..].iter().any(|token| token.text == "else");
        match token.text {
            _ if self.expects_value() => None,
            _ if token.kind == TokenKind::Text && self.word(-1) == "f" => {
                let prefix = self.token(-1)?.span;
                let error = Diagnostic::new(
                    code::FOREIGN_SYNTAX,
                    "any text can hold `{ }`, without an `f`",
                );
                Some(error.label(prefix, "").help("remove the `f`").fix(prefix, ""))
            }
            "if" if has_else => Some(
                self.foreign("an `if` comes before its values").help("write `if C then A else B`"),
            ),
            word @ ("if" | "when") if is_bracketed && self.expects(Rule::kw_where) => self
                .if_fitting(
                    &format!("in a query, a condition follows `where`, not `{word}`"),
                    "where",
                ),
            "for" if self.follows("for") && self.follows("where") && is_bracketed => Some(
                self.foreign("`where` comes after the last `for`")
                    .help("write it as in `sum(a * b for a in 1..3 for b in 1..3 where a < b)`"),
            ),
            "for" => Some(
                self.foreign("a `for` stands only inside a query")
                    .help("write it as in `sum(k * k for k in 1..n)` or `list(k for k in 1..n)`"),
            ),
            word @ ("if" | "where" | "while" | "until" | "on") if self.expects_when() => {
                let whose = if self.keyword() == "start" { "`start`" } else { self.keyword() };
                let message = format!("a {whose}'s condition follows `when`, not `{word}`");
                match word {
                    "where" if self.word(-1) == ")" || self.keyword() == "print" => Some(self.foreign(message).help(
"write `when` to say whether it happens; to keep a query to some cells, put `where` inside its parentheses")),
"if" | "where" => Some(self.instead(message, "when")),
"while" if self.keyword() == "stop" => Some(self.foreign(message).help(
"write `stop when C` to end once C holds, or `stop when not (C)` to go on while it does")),
                    "until" if self.keyword() != "stop" => None,
                    _ => self.if_fitting(&message, "when"),
                }
            }
            "unless" if self.expects_when() => {
                Some(self.foreign("there is no `unless`").help("write `when not (...)`"))
            }
            "in" if !is_bracketed && self.expects_operator() => self.stray_in(),
            "not" if self.word(1) == "in" => Some(self.foreign("there is no `not in`").help(
                "write `not any(KIND in RANGE)` for neighbours, or `n is not 2..3` for values",
            )),
            "." if self.token(-1)?.kind == TokenKind::Word
                && self.token(1)?.kind == TokenKind::Word =>
            {
                Some(self.foreign("there is no `.` between names").help(
                    "a field's name is this cell's value; another cell's is `FIELD at up` or \
                     `FIELD[r, c]`",
                ))
            }
            _ => None,
        }
    }

    /// `when fire in cross` and `when n in 2..3`.
    fn stray_in(&self) -> Guess {
        if self.word(-2) == "chance" && self.token(1)?.kind == TokenKind::Number {
            return Some(self.instead("a chance is one number", "/"));
        }
        if self.token(1)?.kind != TokenKind::Word {
            let error = self.foreign("`in` takes a range of cells, and stands only in a query");
            return Some(error.help(
                "test a value with `is`, as in `n is 2..3`, which includes both ends, or `n is 1 | 4`",
            ));
        }
        // Only single words are repeated, since a part of either side would mean something else.
        let is_whole = |offset| {
            matches!(self.word(offset), "" | "when" | "and" | "or" | "not" | "if" | "then")
        };
        let value = if is_whole(-2) { self.word(-1) } else { "..." };
        let range = if is_whole(2) { self.word(1) } else { "..." };
        let error = self.error(code::MISPLACED, "`in` stands only in a query");
        Some(error.help(format!("write `any({value} in {range})` or `count({value} in {range})`")))
    }
}
