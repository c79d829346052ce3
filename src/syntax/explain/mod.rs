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
mod site;
mod start;
mod ways;

pub(super) use aside::aside;
pub(super) use marks::{spaced_dots, unclosed_long_text};
use site::Site;

use super::grammar::{Failure, Rule};
use super::limits::{MAX_NESTING, too_nested};
use super::token::{Token, tokens};
use crate::diagnostic::{Diagnostic, Span};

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
        Site::bad_way,
        Site::bad_start,
        Site::shift,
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
