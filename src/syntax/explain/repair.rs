//! Slips that one edit mends: a token doubled, misspelt or left out.

use super::site::{Guess, Site};
use crate::diagnostic::codes::rules as code;
use crate::diagnostic::spelling::nearest;
use crate::diagnostic::{Diagnostic, Span};
use crate::syntax::builtins::{self, FUNCTIONS, Function, RANGES, VALUES};
use crate::syntax::grammar::Rule;
use crate::syntax::text::quote;
use crate::syntax::token::{Token, TokenKind};
use crate::syntax::words;

/// Whether it is a function that may take a range after `in`.
fn is_query(name: &str) -> bool {
    builtins::find(FUNCTIONS, name)
        .is_some_and(|found| matches!(found.lowering, Function::Query(_)))
}

/// Whether it is a built-in range, and no value too, as a direction is.
fn is_only_range(name: &str) -> bool {
    builtins::find(RANGES, name).is_some() && builtins::find(VALUES, name).is_none()
}

impl Site<'_> {
    pub(super) fn doubled(&self) -> Guess {
        (-1..=0).rev().find_map(|offset| {
            let (first, second) = (self.token(offset - 1)?, self.token(offset)?);
            let extra = Span::new(first.span.end, second.span.end);
            let is_extra = first.text == second.text
                && !matches!(first.text, ")" | "]")
                && (first.kind == TokenKind::Symbol || self.keyword() != "print" || offset < 0)
                // In `grid[3 3]`, a comma is missing.
&& (first.kind == TokenKind::Symbol || self.open_brackets().is_empty() || !self.parses_with(Span::new(extra.start, extra.start), ","))
&& self.parses_with(extra, "");
            let message = format!("`{}` is written twice", quote(self.text, first.span));
            let error = Diagnostic::new(code::SYNTAX, message).label(second.span, "");
            is_extra.then(|| error.help("remove one").fix(extra, ""))
        })
    }

    /// A misspelt keyword may pass for a name, and then the failure comes a little later.
    pub(super) fn misspelt_keyword(&self) -> Guess {
        let near = (-2..=0).rev().filter_map(|offset| self.token(offset));
        let is_called = |token: &Token| self.text[token.span.end..].starts_with('(');
        near.filter(|token| token.kind == TokenKind::Word && !is_called(token)).find_map(|token| {
            let is_near = |word: &&str| {
                nearest(token.text, [*word]).is_some() || is_swapped(token.text, word)
            };
            let mut candidates = words::INNER.iter().copied().filter(is_near);
            let meant = candidates.find(|word| self.parses_with(token.span, word))?;
            let error =
                Diagnostic::new(code::SYNTAX, format!("`{}` does not fit here", token.text));
            let error = error.label(token.span, "").help(format!("did you mean `{meant}`?"));
            Some(error.fix(token.span, meant))
        })
    }

    /// `- >` and `< =`.
    pub(super) fn split_sign(&self) -> Guess {
        let (first, second) = (self.token(-1)?, self.token(0)?);
        let (span, sign) = (first.span.to(second.span), [first.text, second.text].concat());
        let is_sign = matches!(sign.as_str(), "->" | "<=" | ">=" | "==" | "+=" | "-=" | "//");
        (is_sign && self.parses_with(span, &sign)).then(|| {
            let error = Diagnostic::new(code::STRAY_SPACE, format!("`{sign}` has no space in it"));
            error.label(span, "").help(format!("write `{sign}`")).fix(span, sign)
        })
    }

    /// Another word where only one keyword can stand.
    pub(super) fn wrong_keyword(&self) -> Guess {
        let token = self.token(0).filter(|token| token.kind == TokenKind::Word)?;
        let mut fitting =
            self.expected_keywords().filter(|word| self.parses_with(token.span, word));
        let (Some(meant), None) = (fitting.next(), fitting.next()) else { return None };
        let error = self.error(code::SYNTAX, format!("expected `{meant}`, not {}", self.found()));
        (!self.expects(Rule::end))
            .then(|| error.help(format!("did you mean `{}`?", self.mended(token.span, &meant))))
    }

    /// An operator with nothing on its left.
    pub(super) fn missing_operand(&self) -> Guess {
        let sign = self.word(0);
        if !self.expects_value()
            || !words::is_operator(sign)
            || words::is_operator(self.word(-1)) && !matches!(self.word(-1), "and" | "or")
        {
            return None;
        }
        let error = self.error(code::SYNTAX, format!("`{sign}` needs something on its left"));
        let next = self.token(1).filter(|token| words::is_name(token.text));
        Some(error.help(match (sign, next.map(|token| token.text)) {
            ("!=", Some(name)) => format!("write `not {name}` or `kind != {name}`"),
            ("==" | "is", Some(name)) => format!("write plain `{name}`, or `kind == {name}`"),
            ("+", _) if self.word(-1) == "=" => {
                "write `+=` to add, or drop the `+` to give this value".to_owned()
            }
            ("<" | "<=" | ">" | ">=" | "==" | "!=", _) => {
                "name the value in each comparison, as in `n > 1 and n < 4`".to_owned()
            }
            _ => format!("put a value before the `{sign}`, or remove it"),
        }))
    }

    pub(super) fn missing_token(&self) -> Guess {
        // Where a value or a pattern is due, a keyword would parse as a name.
        let found = self.token(0).filter(|_| !self.expects_value() && self.word(-1) != "[")?;
        let callee =
            self.open_brackets().pop().and_then(|open| self.tokens.get(open.checked_sub(1)?));
        let is_query = callee.is_some_and(|callee| is_query(callee.text));
        let is_range = is_only_range(found.text) || is_query && !self.follows("in");
        if is_range && self.expects(Rule::kw_in) && self.parses_with(self.gap(), " in ") {
            let error = self.error(code::SYNTAX, "`in` is missing before the range");
            let gap = Span::new(self.gap().end, found.span.start);
            if builtins::find(RANGES, found.text).is_none() {
                let error = self
                    .error(code::SYNTAX, format!("something is missing before {}", self.found()));
                return Some(error.help("put `in` before a range, or an operator such as `and`, `or` or `*` before a value"));
            }
            return Some(self.offer(error, gap, " in "));
        }
        if let Some(error) = self.missing_line_end().or_else(|| self.missing_parentheses()) {
            return Some(error);
        }
        let mut signs = [
            "->", "=", ":", "of", "then", "with", "chance", "by", "to", "into", "grid", "until",
            "steps", "when", ",", "as",
        ]
        .to_vec();
        if self.keyword() == "print" || self.keyword() == "read" {
            signs.insert(4, ",");
        }
        if self.keyword() == "stop" && found.kind == TokenKind::Number {
            signs.insert(0, "after");
        }
        if self.follows("->") && found.kind == TokenKind::Word {
            signs.insert(0, "when");
        }
        if is_query {
            signs.retain(|sign| !matches!(*sign, "," | ":"));
        }
        let spelt = |sign: &str| {
            let before = if matches!(sign, "," | ":") { "" } else { " " };
            let after = if self.gap().end == found.span.start { " " } else { "" };
            format!("{before}{sign}{after}")
        };
        let sign = signs.into_iter().find(|sign| self.parses_with(self.gap(), &spelt(sign)))?;
        let message = format!("`{sign}` is missing before {}", self.found());
        let mended = self.mended(self.gap(), &spelt(sign));
        let error = self.error(code::SYNTAX, message);
        Some(match sign {
            // An operator would parse as well.
            "," | "when" | ":" if self.expects_operator() => {
                error.help(format!("did you mean `{mended}`? If not, an operator may be missing"))
            }
            _ => self.offer(error, self.gap(), &spelt(sign)),
        })
    }

    fn missing_line_end(&self) -> Guess {
        let keyword = words::statement(self.word(0)).filter(|_| self.expects(Rule::end))?;
        if (self.keyword(), keyword.word) == ("stop", "print") {
            let error = self.error(code::SYNTAX, "a stop's `print` stands in braces");
            return Some(error.help("write `stop ... { print ... }`"));
        }
        let rest = Span::new(self.span.start, self.place().start);
        self.parses_with(rest, "").then(|| {
            let error =
                self.error(code::SYNTAX, format!("this `{}` starts a new statement", keyword.word));
            let gap = Span::new(self.gap().end, self.place().start);
            error.help("give each statement a line of its own").fix(gap, "\n")
        })
    }

    /// `any fire in cross`.
    fn missing_parentheses(&self) -> Guess {
        let function = self.token(-1).filter(|token| is_query(token.text))?;
        let message = format!("`{}` needs parentheses", function.text);
        let error = Diagnostic::new(code::SYNTAX, message).label(function.span, "");
        Some(error.help(format!(
            "write `{}(...)`, with any range inside: `... in cross)`",
            function.text
        )))
    }
}

/// Two letters are too few for a guess at the spelling, unless they are the same two.
fn is_swapped(written: &str, word: &str) -> bool {
    word.len() == 2 && written.chars().rev().eq(word.chars())
}
