//! The tokens around a failure of the grammar, and trials of edits to them.

use crate::diagnostic::{Code, Diagnostic, Span};
use crate::syntax::grammar::{self, Rule};
use crate::syntax::text::quote;
use crate::syntax::token::Token;

pub(super) type Guess = Option<Box<Diagnostic>>;

/// Longer statements are not parsed again to try out repairs.
const LONGEST_TRIED: usize = 2_000;

/// A statement or an expression, and the place in it at which the grammar failed.
pub(super) struct Site<'t> {
    pub text: &'t str,
    pub rule: Rule,
    pub span: Span,
    pub tokens: Vec<Token<'t>>,
    /// The index of the token that does not fit, or the number of tokens if one is missing.
    pub at: usize,
    pub expected: Vec<Rule>,
}

impl<'t> Site<'t> {
    /// The token so many places after the failure, or before it.
    pub fn token(&self, offset: isize) -> Option<Token<'t>> {
        self.tokens.get(self.at.checked_add_signed(offset)?).copied()
    }

    /// Its text; empty if there is none.
    pub fn word(&self, offset: isize) -> &'t str {
        self.token(offset).map_or("", |token| token.text)
    }

    /// The statement's first word; empty in an expression that stands alone.
    pub fn keyword(&self) -> &'t str {
        self.tokens.first().filter(|_| self.rule == Rule::line).map_or("", |token| token.text)
    }

    pub fn before(&self) -> &[Token<'t>] {
        &self.tokens[..self.at]
    }

    pub fn follows(&self, word: &str) -> bool {
        self.before().iter().any(|token| token.text == word)
    }

    /// The empty span right after the last token that fitted.
    pub fn gap(&self) -> Span {
        let end = self.token(-1).map_or(self.span.start, |token| token.span.end);
        Span::new(end, end)
    }

    /// The token that does not fit, or else the last one.
    pub fn place(&self) -> Span {
        self.token(0).or(self.token(-1)).map_or(self.span, |token| token.span)
    }

    pub fn expects(&self, rule: Rule) -> bool {
        self.expected.contains(&rule)
    }

    /// The indices of the brackets that are open at the failure, outermost first.
    pub fn open_brackets(&self) -> Vec<usize> {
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

    pub fn error(&self, code: Code, message: impl Into<String>) -> Box<Diagnostic> {
        Diagnostic::new(code, message).label(self.place(), "")
    }

    /// Whether all of it parses with `new` in the place of `old`.
    pub fn parses_with(&self, old: Span, new: &str) -> bool {
        self.span.end - self.span.start <= LONGEST_TRIED
            && grammar::parse(self.rule, &self.edited(self.span, old, new)).is_ok()
    }

    pub fn edited(&self, within: Span, old: Span, new: &str) -> String {
        [&self.text[within.start..old.start], new, &self.text[old.end..within.end]].concat()
    }

    /// The statement with an edit made, or as much of it as lies near the edit.
    pub fn mended(&self, old: Span, new: &str) -> String {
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
    pub fn offer(&self, error: Box<Diagnostic>, old: Span, new: &str) -> Box<Diagnostic> {
        error.help(format!("write `{}`", self.mended(old, new))).fix(old, new)
    }

    /// `word`, with a space on each side where `old` has none, to stand in its place.
    pub fn spaced(&self, old: Span, word: &str) -> String {
        let space = |next: Option<char>| match next {
            Some(c) if !c.is_whitespace() && !"()[]".contains(c) => " ",
            _ => "",
        };
        let before = space(self.text[..old.start].chars().next_back());
        format!("{before}{word}{}", space(self.text[old.end..].chars().next()))
    }
}
