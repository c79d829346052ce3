//! Quotes, brackets, numbers and characters that do not belong.

use unicode_normalization::UnicodeNormalization;

use super::site::{Guess, Site};
use crate::diagnostic::codes::rules as code;
use crate::diagnostic::{Diagnostic, Span};
use crate::syntax::grammar::Rule;

use crate::syntax::text::quote;
use crate::syntax::token::TokenKind;

const SINGLE_QUOTES: &str = "‘’‚‛′＇´`";
const DOUBLE_QUOTES: &str = "“”„‟″＂«»";

pub(in crate::syntax) fn unclosed_long_text(start: usize) -> Box<Diagnostic> {
    Diagnostic::new(code::BAD_LITERAL, "this `\"\"\"` is never closed")
        .label(Span::new(start, start + 3), "the text starts here")
        .help("end the text with `\"\"\"` on a line of its own")
}

pub(in crate::syntax) fn spaced_dots(span: Span, mended: &str) -> Box<Diagnostic> {
    Diagnostic::new(code::STRAY_SPACE, "no space may stand between `..` and a bound")
        .label(span, "")
        .help(format!("write `{mended}`"))
}

impl Site<'_> {
    /// What follows a place, up to the end of its line.
    fn rest_of_line(&self, start: usize) -> &str {
        self.text[start..].lines().next().unwrap_or_default()
    }

    pub(super) fn bad_quotes(&self) -> Guess {
        let token = self.token(0)?;
        let (start, first) = (token.span.start, token.text.chars().next()?);
        if token.kind == TokenKind::Unclosed && token.text.starts_with("\"\"\"") {
            return Some(unclosed_long_text(start));
        }
        let (straight, curly) = match first == '"' || DOUBLE_QUOTES.contains(first) {
            true => ('"', DOUBLE_QUOTES),
            false => ('\'', SINGLE_QUOTES),
        };
        if token.kind != TokenKind::Unclosed && !curly.contains(first) {
            return None;
        }
        let inner = &self.rest_of_line(start)[first.len_utf8()..];
        let is_close = |c| curly.contains(c) || c == straight && first != straight;
        if let Some((length, close)) = inner.char_indices().find(|&(_, c)| is_close(c)) {
            let span = Span::new(start, start + first.len_utf8() + length + close.len_utf8());
            let mended = format!("{straight}{}{straight}", &inner[..length]);
            let sort = if first == '`' { "backticks" } else { "curly quotes" };
            let error = Diagnostic::new(code::FOREIGN_SYNTAX, format!("these are {sort}"))
                .label(span, "")
                .help(format!(
                    "write straight quotes: `{}`",
                    quote(&mended, Span::new(0, mended.len()))
                ));
            return Some(error.fix(span, mended));
        }
        if first != straight {
            let error = self.error(code::FOREIGN_SYNTAX, "this is not a straight quote");
            return Some(error.help(format!("write `{straight}`")));
        }
        let error = Diagnostic::new(code::BAD_LITERAL, "this quote is never closed")
            .label(Span::new(start, start + 1), "it has no partner on its line");
        Some(match token.text.starts_with(r"'\'") {
            true => error
                .help(r"write `'\\'` for a backslash")
                .fix(Span::new(start + 1, start + 1), r"\"),
            false if straight == '"' => {
                error.help("end the text with `\"`; `\\n` in it starts a new line")
            }
            false => error.help(r"a char is written as in `'a'`, and the quote itself as `'\''`"),
        })
    }

    pub(super) fn bad_character(&self) -> Guess {
        let token = self.token(0).filter(|token| token.kind == TokenKind::Symbol)?;
        let c = token.text.chars().next().filter(|c| !c.is_ascii_graphic())?;
        let plain: String = match c {
            '→' | '⟶' | '⇒' | '➔' => "->".into(),
            '≤' => "<=".into(),
            '≥' => ">=".into(),
            '≠' => "!=".into(),
            '×' => "*".into(),
            '÷' => "/".into(),
            '−' | '–' | '—' | '‐' | '‑' => "-".into(),
            '∞' => "inf".into(),
            '…' => "..".into(),
            '¹' | '²' | '³' | '⁰' | '⁴'..='⁹' | '⁻' => {
                let error = self.error(code::FOREIGN_SYNTAX, "a power is not written raised");
                return Some(error.help("write it with `^`, as in `x ^ 2`"));
            }
            _ => token.text.nfkc().collect(),
        };
        let is_visible = c.escape_debug().len() == 1;
        if !is_visible {
            let message = format!("the unseen character U+{:04X} stands here", u32::from(c));
            return Some(self.error(code::SYNTAX, message).help("remove it").fix(token.span, ""));
        }
        let message = format!("`{c}` (U+{:04X}) is not part of the language", u32::from(c));
        plain.is_ascii().then(|| {
            let error = self.error(code::FOREIGN_SYNTAX, message);
            error.help(format!("write plain `{}`", plain.trim())).fix(token.span, plain)
        })
    }

    /// `cell wall = #` and `cell tree = *`.
    pub(super) fn unquoted_char(&self) -> Guess {
        let last = self.token(-1).filter(|_| self.keyword() == "cell")?;
        let rest = self.rest_of_line(last.span.end);
        let written = rest.split_whitespace().next().or(Some(""))?;
        let start = last.span.end + rest.len() - rest.trim_start().len();
        let span = Span::new(start, start + written.len());
        let error = |message: &str| Diagnostic::new(code::BAD_LITERAL, message).label(span, "");
        let (error, mended) = match (last.text, written) {
            ("color", _) if written.starts_with('#') && written.len() == 7 => {
                (error("a colour is missing, since `#` starts a comment"), format!("\"{written}\""))
            }
            ("=" | "|", "#") => {
                (error("a pattern is missing, since `#` starts a comment"), "'#'".into())
            }
            ("glyph", "#") => {
                (error("a glyph is missing, since `#` starts a comment"), "'#'".into())
            }
            ("=" | "|" | "glyph", _) if written.chars().count() == 1 && written != last.text => {
                let c = written.chars().next()?;
                (error("a char needs single quotes"), format!("'{}'", c.escape_debug()))
            }
            ("-", "") if self.word(-2) == "=" => {
                let error = self.error(code::BAD_LITERAL, "a char needs single quotes");
                return Some(error.help("write `'-'`").fix(last.span, "'-'"));
            }
            _ => return None,
        };
        Some(error.help(format!("write `{mended}`")).fix(span, mended))
    }

    pub(super) fn bad_number(&self) -> Guess {
        let number = |offset| self.token(offset).filter(|token| token.kind == TokenKind::Number);
        let touches = |a: Span, b: Span| a.end == b.start;
        if let (Some(digits), Some(sign)) = (number(-2), self.token(-1))
            && let ("%", Ok(share)) = (sign.text, format!("{}e-2", digits.text).parse::<f64>())
            && touches(digits.span, sign.span)
        {
            let (span, share) = (digits.span.to(sign.span), share.to_string());
            let error = Diagnostic::new(code::BAD_LITERAL, "there are no percentages");
            return Some(error.label(span, "").help(format!("write `{share}`")).fix(span, share));
        }
        let token = self.token(0)?;
        let (span, mended) = match (number(-1), token.text, number(1)) {
            (_, ".", Some(after)) if touches(token.span, after.span) => {
                (token.span.to(after.span), format!("0.{}", after.text))
            }
            (Some(before), ".", _) if touches(before.span, token.span) => {
                (before.span.to(token.span), format!("{}.0", before.text))
            }
            _ => return self.spaced_span().or_else(|| self.not_a_number()),
        };
        let error =
            Diagnostic::new(code::BAD_LITERAL, "a float has digits on both sides of its point");
        Some(error.label(span, "").help(format!("write `{mended}`")).fix(span, mended))
    }

    fn not_a_number(&self) -> Guess {
        let token = self.token(0).filter(|token| token.kind == TokenKind::Number)?;
        if self.expects(Rule::kw_wrap) {
            let error = self.error(code::SYNTAX, "`edges` names a kind, not an input value");
            return Some(error.help("write the name that `cell` gives to that value"));
        }
        if self.expects(Rule::name) && !self.expects_value() {
            let error = self.error(code::SYNTAX, "a name cannot start with a digit");
            return Some(error.help("start it with a letter"));
        }
        token.text.replace('_', "").parse::<f64>().err()?;
        let message = format!("`{}` is not a number", quote(self.text, token.span));
        Some(self.error(code::BAD_LITERAL, message).help(
            "numbers are decimal, as in `42`, `0.5` or `1e-3`; a product needs its `*`, and a \
             name starts with a letter",
        ))
    }

    /// `1 .. 9` and `.. 9`.
    fn spaced_span(&self) -> Guess {
        let offset = [-1, 0].into_iter().find(|&offset| self.word(offset) == "..")?;
        let (before, high) = (self.token(offset - 1)?, self.token(offset + 1)?);
        let start = if offset == -1 { before.span.end } else { self.token(0)?.span.start };
        let dots = Span::new(start, high.span.start);
        let span = if offset == -1 { before.span.to(high.span) } else { dots.to(high.span) };
        let mended = self.edited(span, dots, "..");
        self.parses_with(dots, "..").then(|| spaced_dots(span, &mended).fix(dots, ".."))
    }

    pub(super) fn unmatched_bracket(&self) -> Guess {
        let found = self.word(0);
        let Some(open) = self.open_brackets().pop().map(|index| self.tokens[index]) else {
            return matches!(found, ")" | "]").then(|| {
                self.error(code::UNMATCHED_BRACKET, format!("this `{found}` closes nothing"))
                    .help("remove it, or add the bracket that it was meant to close")
            });
        };
        let close = if open.text == "(" { ")" } else { "]" };
        let error = |message| Diagnostic::new(code::UNMATCHED_BRACKET, message);
        if matches!(found, ")" | "]") && found != close {
            let error =
                error(format!("this `{found}` does not match the `{}` before it", open.text));
            let error = error.label(self.place(), "").label(open.span, "opened here");
            return Some(error.help(format!("write `{close}`")).fix(self.place(), close));
        }
        let weight = |text| i32::from(text == open.text) - i32::from(text == close);
        let mut depths = self.tokens[self.at..].iter().scan(1, |depth, token| {
            *depth += weight(token.text);
            Some(*depth)
        });
        if depths.any(|depth| depth == 0) {
            return None;
        }
        let error =
            error(format!("this `{}` is never closed", open.text)).label(open.span, "opened here");
        // A range is never compared, so a query closes before a comparison that follows its range.
        let inside = self.before().windows(2).skip_while(|pair| pair[0].span < open.span);
        let mut range = inside
            .skip_while(|pair| pair[0].text != "in")
            .take_while(|pair| pair[0].text != "where");
        let end = range
            .find(|pair| pair[1].text.starts_with(['<', '>', '=', '!', '+']))
            .map(|pair| pair[0].span.end);
        let gap = end.map_or(self.gap(), |end| Span::new(end, end));
        Some(match self.parses_with(gap, close) {
            true => error.help(format!("close it, perhaps as in `{}`", self.mended(gap, close))),
            false => error.help(format!("close it with `{close}`")),
        })
    }
}
