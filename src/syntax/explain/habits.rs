//! Habits from other languages.

use super::site::{Guess, Site};
use crate::diagnostic::codes::rules as code;
use crate::diagnostic::{Diagnostic, Span};
use crate::syntax::grammar::Rule;
use crate::syntax::token::TokenKind;

impl Site<'_> {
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
            "&&" | "&" | "AND" => "and",
            "||" | "OR" => "or",
            "!" | "~" if self.expects_value() => "not",
            "<>" | "!==" | "~=" => "!=",
            "===" => "==",
            "=<" => "<=",
            "=>" | "-->" if self.expects(Rule::arrow) || sign == "-->" => "->",
            "=>" => ">=",
            "**" => "^",
            "mod" => "%",
            "div" => "//",
            "xor" => "!=",
            ":=" => "=",
            "..=" | "..." => "..",
            "elif" | "elsif" | "elseif" => "else if",
            "*=" | "/=" | "%=" => {
                return Some(
                    self.foreign(none).help(format!("write `{name} = {name} {} ...`", &sign[..1])),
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
        if self.expects(Rule::arrow) && !self.tokens.iter().any(|token| token.text == "->") {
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
        match test.filter(|test| self.parses_with(test.span, word(test.text))) {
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
            "if" | "when" | "for" if is_bracketed && self.expects(Rule::kw_where) => {
                match token.text {
                    "for" => Some(
                        self.foreign("a query runs over the cells by itself")
                            .help("write it as in `sum(height in cross where wet)`"),
                    ),
                    word => self.if_fitting(
                        &format!("in a query, a condition follows `where`, not `{word}`"),
                        "where",
                    ),
                }
            }
            word @ ("if" | "where" | "while" | "until" | "on") if self.expects_when() => {
                let whose = if self.keyword() == "start" { "`start`" } else { self.keyword() };
                let message = format!("a {whose}'s condition follows `when`, not `{word}`");
                match word {
                    "if" | "where" => Some(self.instead(message, "when")),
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
        let (value, range) = (self.word(-1), self.word(1));
        if self.token(1)?.kind != TokenKind::Word {
            let error = self.foreign("`in` takes a range of cells, and stands only in a query");
            return Some(
                error.help(format!(
                    "to test a value, write `{value} is 2..3` or `{value} is 1 | 4`"
                )),
            );
        }
        let error = self.error(code::MISPLACED, "`in` stands only in a query");
        Some(error.help(format!("write `any({value} in {range})` or `count({value} in {range})`")))
    }
}
