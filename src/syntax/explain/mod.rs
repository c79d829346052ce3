//! Words a failure of the grammar for the user.
//!
//! Each guess at what was meant looks at the tokens around the failure. Most then try their
//! repair on the grammar, so that what the help offers does parse.

mod aside;
mod clauses;
mod expected;
mod habits;
mod marks;
mod repair;
mod start;

pub(super) use aside::aside;
pub(super) use marks::unclosed_long_text;

use super::grammar::{self, Failure, Rule};
use super::{MAX_NESTING, Token, quote, tokens, too_nested};
use crate::diagnostic::{Code, Diagnostic, Span};

type Guess = Option<Box<Diagnostic>>;

/// Longer statements are not parsed again to try out repairs.
const LONGEST_TRIED: usize = 2_000;
/// The most tokens after the failure that a guess looks at.
const LOOK_AHEAD: usize = 200;

/// The error for `rule` failing on a stretch of the text.
pub(super) fn failure(text: &str, rule: Rule, span: Span, failure: Failure) -> Box<Diagnostic> {
    let mut stream = tokens(text, span).filter(Token::is_code).peekable();
    let Failure::Unexpected { offset, expected } = failure else {
        return too_nested(deepest(stream).unwrap_or(Span::new(span.start, span.start)));
    };
    let is_before = |token: &Token| token.span.end <= span.start + offset;
    let mut tokens: Vec<Token> = std::iter::from_fn(|| stream.next_if(is_before)).collect();
    let at = tokens.len();
    tokens.extend(stream.take(LOOK_AHEAD));
    let site = Site { text, rule, span, tokens, at, expected };
    let guesses = [
        Site::bad_quotes,
        Site::bad_character,
        Site::bad_start,
        Site::doubled,
        Site::unquoted_char,
        Site::split_sign,
        Site::foreign_sign,
        Site::foreign_form,
        Site::bad_number,
        Site::reserved_word,
        Site::bad_clause,
        Site::unmatched_bracket,
        Site::misspelt_keyword,
        Site::missing_operand,
        Site::missing_token,
        Site::wrong_keyword,
    ];
    guesses.iter().find_map(|guess| guess(&site)).unwrap_or_else(|| site.unexpected())
}

/// The bracket or `if` that passes the limit.
fn deepest<'t>(mut tokens: impl Iterator<Item = Token<'t>>) -> Option<Span> {
    let mut depth = 0usize;
    tokens.find_map(|token| {
        match token.text {
            "(" | "[" | "if" => depth += 1,
            ")" | "]" | "else" => depth = depth.saturating_sub(1),
            _ => {}
        }
        (depth > MAX_NESTING).then_some(token.span)
    })
}

/// A statement or an expression, and the place in it at which the grammar failed.
struct Site<'t> {
    text: &'t str,
    rule: Rule,
    span: Span,
    tokens: Vec<Token<'t>>,
    /// The index of the token that does not fit, or the number of tokens if one is missing.
    at: usize,
    expected: Vec<Rule>,
}

impl<'t> Site<'t> {
    /// The token so many places after the failure, or before it.
    fn token(&self, offset: isize) -> Option<Token<'t>> {
        self.tokens.get(self.at.checked_add_signed(offset)?).copied()
    }

    /// Its text; empty if there is none.
    fn word(&self, offset: isize) -> &'t str {
        self.token(offset).map_or("", |token| token.text)
    }

    /// The statement's first word; empty in an expression that stands alone.
    fn keyword(&self) -> &'t str {
        self.tokens.first().filter(|_| self.rule == Rule::line).map_or("", |token| token.text)
    }

    fn before(&self) -> &[Token<'t>] {
        &self.tokens[..self.at]
    }

    fn follows(&self, word: &str) -> bool {
        self.before().iter().any(|token| token.text == word)
    }

    /// The empty span right after the last token that fitted.
    fn gap(&self) -> Span {
        let end = self.token(-1).map_or(self.span.start, |token| token.span.end);
        Span::new(end, end)
    }

    /// The token that does not fit, or else the last one.
    fn place(&self) -> Span {
        self.token(0).or(self.token(-1)).map_or(self.span, |token| token.span)
    }

    fn expects(&self, rule: Rule) -> bool {
        self.expected.contains(&rule)
    }

    /// The indices of the brackets that are open at the failure, outermost first.
    fn open_brackets(&self) -> Vec<usize> {
        let mut open = Vec::new();
        for (index, token) in self.before().iter().enumerate() {
            match token.text {
                "(" | "[" => open.push(index),
                ")" | "]" => _ = open.pop(),
                _ => {}
            }
        }
        open
    }

    fn error(&self, code: Code, message: impl Into<String>) -> Box<Diagnostic> {
        Diagnostic::new(code, message).label(self.place(), "")
    }

    /// Whether all of it parses with `new` in the place of `old`.
    fn parses_with(&self, old: Span, new: &str) -> bool {
        self.span.end - self.span.start <= LONGEST_TRIED
            && grammar::parse(self.rule, &self.edited(self.span, old, new)).is_ok()
    }

    fn edited(&self, within: Span, old: Span, new: &str) -> String {
        [&self.text[within.start..old.start], new, &self.text[old.end..within.end]].concat()
    }

    /// The statement with an edit made, or as much of it as lies near the edit.
    fn mended(&self, old: Span, new: &str) -> String {
        const REACH: usize = 32;
        let near = |token: &&Token| {
            self.span.end - self.span.start <= 2 * REACH
                || token.span.start + REACH >= old.start && token.span.end <= old.end + REACH
        };
        let shown = self.tokens.iter().filter(near).fold(old, |shown, token| shown.to(token.span));
        let edited = self.edited(shown, old, new);
        let dots = |is_cut: bool| if is_cut { "..." } else { "" };
        let (before, after) = (shown.start > self.span.start, shown.end < self.span.end);
        let quoted = quote(&edited, Span::new(0, edited.len()));
        format!("{} {quoted} {}", dots(before), dots(after)).trim().to_owned()
    }

    /// Offers an edit as the help and as the fix.
    fn offer(&self, error: Box<Diagnostic>, old: Span, new: &str) -> Box<Diagnostic> {
        error.help(format!("write `{}`", self.mended(old, new))).fix(old, new)
    }

    /// `word`, with a space on each side where `old` has none, to stand in its place.
    fn spaced(&self, old: Span, word: &str) -> String {
        let space = |next: Option<char>| match next {
            Some(c) if !c.is_whitespace() && !"()[]".contains(c) => " ",
            _ => "",
        };
        let before = space(self.text[..old.start].chars().next_back());
        format!("{before}{word}{}", space(self.text[old.end..].chars().next()))
    }
}
