//! Semicolons and other languages' comments, which leave the statement before them whole.

use crate::diagnostic::codes::rules as code;
use crate::diagnostic::{Diagnostic, Span};
use crate::syntax::text::quote;
use crate::syntax::token::{Token, TokenKind};

pub(in crate::syntax) struct Aside {
    pub error: Box<Diagnostic>,
    /// What to skip.
    pub span: Span,
}

/// The aside that made these tokens fail at the byte `at`, if one did. The file ends at `end`.
pub(in crate::syntax) fn aside(
    text: &str,
    tokens: &[Token],
    at: usize,
    end: usize,
) -> Option<Aside> {
    let index = tokens.partition_point(|token| token.span.end <= at);
    let error = |message, span| Diagnostic::new(code::FOREIGN_SYNTAX, message).label(span, "");
    let rest = |token: &Token| &text[token.span.start..end];
    let line = |token: &Token| rest(token).lines().next().unwrap_or_default();
    let comment = |token: &Token, mark: &str| {
        let (start, message) = (token.span.start, "a comment starts with `#`");
        let mark = Span::new(start, start + mark.len());
        let error = error(message, mark).help("write `#`").fix(mark, "#");
        Aside { error, span: Span::new(start, start + line(token).len()) }
    };
    match tokens.get(index) {
        Some(token) if token.text == ";" && !matches!(tokens[index.max(1) - 1].text, "=" | "|") => {
            let after = line(token)[1..].trim_start();
            let error = error("a statement ends with its line, not with `;`", token.span);
            let error = match after.is_empty() || after.starts_with(['#', '}']) {
                true => error.help("remove it").fix(token.span, ""),
                false => error.help("give each statement a line of its own").fix(token.span, "\n"),
            };
            Some(Aside { error, span: token.span })
        }
        Some(token) if token.text == "/*" => {
            let length = rest(token).find("*/").map_or(line(token).len(), |at| at + 2);
            let error = error("there are no `/* */` comments", token.span)
                .help("start each line of the comment with `#`");
            Some(Aside { error, span: Span::new(token.span.start, token.span.start + length) })
        }
        Some(token) if index == 0 && rest(token).starts_with("-- ") => Some(comment(token, "--")),
        failing => {
            let slashes = slashes(text, tokens, index)?;
            let mut aside = comment(slashes, "//");
            // It was taken as a division, which it may well be.
            if let Some(failing) = failing.filter(|failing| failing.span != slashes.span) {
                let word = quote(text, failing.span);
                aside.error.fix = None;
                aside.error.help = Some(format!(
                    "if this is a comment, write `#`; if it divides, `{word}` cannot follow here"
                ));
            }
            Some(aside)
        }
    }
}

/// `//` divides, so it is taken for a comment only if it fails itself or is followed by prose.
fn slashes<'a, 't>(text: &str, tokens: &'a [Token<'t>], index: usize) -> Option<&'a Token<'t>> {
    let upto = &tokens[..tokens.len().min(index + 1)];
    let start = upto.iter().rposition(|token| token.text == "//")?;
    let (slashes, after) = (&upto[start], &upto[start + 1..]);
    let is_word = |token: &Token| token.kind == TokenKind::Word;
    let is_prose = match after {
        [] => start == index,
        [first, second, ..] if second.text == "(" && first.span.end == second.span.start => false,
        [.., last] if text[slashes.span.end..last.span.start].contains('\n') => false,
        [first, .., last] if last.kind == TokenKind::Unclosed => is_word(first),
        [first, .., last] if !is_word(first) => is_word(last) && !is_keyword(last),
        [_, .., last] => {
            last.text != "if" && (is_word(last) || matches!(last.text, ":" | "." | "!"))
        }
        [only] => !is_word(only) || is_keyword(only),
    };
    is_prose.then_some(slashes)
}

fn is_keyword(token: &Token) -> bool {
    crate::syntax::words::is_reserved(token.text)
}
