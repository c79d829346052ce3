//! Any text as a run of tokens, whether it parses or not.

use super::grammar::{self, Rule};
use crate::diagnostic::Span;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum TokenKind {
    Word,
    /// Anything that starts with a digit.
    Number,
    Char,
    Text,
    LongText,
    /// A quote with no partner, and all that it would have held.
    Unclosed,
    Symbol,
    Comment,
    LineEnd,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Token<'t> {
    pub kind: TokenKind,
    pub text: &'t str,
    pub span: Span,
}

impl Token<'_> {
    /// Neither a comment nor a line's end.
    pub fn is_code(&self) -> bool {
        !matches!(self.kind, TokenKind::Comment | TokenKind::LineEnd)
    }
}

/// The tokens of a stretch of `text`, without the spaces between them.
pub(crate) fn tokens(text: &str, span: Span) -> impl Iterator<Item = Token<'_>> + Clone {
    let mut start = span.start;
    std::iter::from_fn(move || {
        loop {
            start = span.end - text[start..span.end].trim_start_matches(' ').len();
            let token = grammar::parse(Rule::token, &text[start..span.end]).ok()?.next()?;
            let (text, rule) = (token.as_str(), token.into_inner().next()?.as_rule());
            let span = Span::new(start, start + text.len());
            start = span.end;
            let kind = match rule {
                Rule::spaces => continue,
                Rule::word => TokenKind::Word,
                Rule::numeral => TokenKind::Number,
                Rule::char => TokenKind::Char,
                Rule::text => TokenKind::Text,
                Rule::long_text => TokenKind::LongText,
                Rule::unclosed => TokenKind::Unclosed,
                Rule::comment => TokenKind::Comment,
                Rule::line_end => TokenKind::LineEnd,
                _ => TokenKind::Symbol,
            };
            return Some(Token { kind, text, span });
        }
    })
}
