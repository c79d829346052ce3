//! Finds the end of a statement that does not parse, and what it was meant to declare.

use super::blocks::Line;
use super::explain;
use super::grammar::{self, Failure, Rule};
use super::parser::Parser;
use super::text::normalized;
use super::token::tokens;
use super::token::{Token, TokenKind};
use super::tree::{Name, Statement, StatementKind};
use super::words;
use crate::diagnostic::Span;
use crate::diagnostic::codes::rules as code;

/// A statement that goes on for more tokens than this after its mistake is some other sort of text.
const PATIENCE: usize = 10_000;
/// Uses of a misnamed word are not reported, so the cap on errors does not bound their cost.
const MOST_MISNAMED: usize = 100;

/// The tokens of one statement, and where the next one may start.
struct Extent<'t> {
    tokens: Vec<Token<'t>>,
    /// `None` if the rest of the file cannot be made out.
    next: Option<usize>,
}

impl<'t> Parser<'t> {
    /// Reports the statement at the start of `rest`, and says where to go on.
    pub(super) fn recover(&mut self, rest: Span, failure: Failure, lines: &mut Vec<Line>) -> usize {
        let Failure::Unexpected { offset, .. } = failure else {
            self.report.add(explain::failure(self.text, Rule::line, rest, failure));
            self.has_given_up = true;
            return rest.end;
        };
        let Extent { tokens, next } = extent(self.text, rest, rest.start + offset);
        self.has_given_up = next.is_none();
        let next = next.unwrap_or(rest.end);
        let (Some(first), Some(last)) = (tokens.first(), tokens.last()) else { return next };
        let span = first.span.to(last.span);
        // Alone, it cannot run on into the statement below.
        let failure = match grammar::parse(Rule::line, &self.text[span.start..span.end]) {
            Err(failure) => failure,
            Ok(pairs) => {
                self.base = span.start;
                return self.line(pairs, lines);
            }
        };
        let at = span.start + failure.offset();
        if let Some(aside) = explain::aside(self.text, &tokens, at, rest.end) {
            self.report.add(aside.error);
            if let Ok(pairs) = grammar::parse(Rule::line, &self.text[rest.start..aside.span.start])
            {
                self.line(pairs, lines);
                return aside.span.end;
            }
        } else {
            self.report_once(&tokens, span, failure);
        }
        if first.text == "}" {
            lines.push(Line::Close(first.span));
        }
        let kind = StatementKind::Broken(declared(&tokens));
        lines.push(Line::Statement(Box::new(Statement { kind, span, body: Vec::new() })));
        if last.text == "{" {
            lines.push(Line::Open(last.span));
        } else if words::HEADS.contains(&first.text) || words::statement(first.text).is_none() {
            lines.push(Line::PerhapsOpen(last.span));
        }
        next
    }

    fn report_once(&mut self, tokens: &[Token<'t>], span: Span, failure: Failure) {
        let at = span.start + failure.offset();
        let near = tokens.iter().rev().skip_while(|token| token.span.start > at).take(2);
        if let Some(again) = near.clone().find(|token| self.misnamed.contains(&token.text)) {
            self.misnamed.push(again.text);
            self.has_given_up |= self.misnamed.len() > MOST_MISNAMED;
            return;
        }
        let error = explain::failure(self.text, Rule::line, span, failure);
        if error.code == code::RESERVED_WORD && !declared(tokens).is_empty() {
            self.misnamed.extend(near.take(1).map(|token| token.text));
        }
        self.report.add(error);
    }
}

fn extent(text: &str, rest: Span, mistake: usize) -> Extent<'_> {
    let mut stream = tokens(text, rest);
    let mut taken: Vec<Token> = Vec::new();
    let (mut brackets, mut braces, mut past, mut is_line_start) = (0usize, 0, 0, false);
    while let Some(token) = stream.next() {
        let ahead = stream.clone().filter(|token| token.kind != TokenKind::Comment);
        if !token.is_code() {
            is_line_start = true;
            continue;
        }
        if let Some(last) = taken.last() {
            let is_over = last.span.end >= mistake || token.span.start >= mistake;
            let is_new = starts_statement(token, ahead.clone().next())
                || is_over && brackets == 0 && !goes_on(*last, token) && taken[0].text != "go";
            if is_line_start && is_new || token.text == "}" && braces == 0 {
                return Extent { next: Some(last.span.end), tokens: taken };
            }
        }
        taken.push(token);
        past += usize::from(token.span.start > mistake);
        is_line_start = false;
        match token.text {
            _ if past > PATIENCE => return Extent { tokens: taken, next: None },
            quotes if token.kind == TokenKind::Unclosed && quotes.starts_with("\"\"\"") => {
                return Extent { tokens: taken, next: None };
            }
            "(" | "[" => brackets += 1,
            ")" | "]" => brackets = brackets.saturating_sub(1),
            "{" if opens_block(ahead) => {
                return Extent { tokens: taken, next: Some(token.span.end) };
            }
            "{" => braces += 1,
            "}" if braces > 0 => braces -= 1,
            _ => {}
        }
    }
    Extent { tokens: taken, next: Some(rest.end) }
}

/// Most keywords may also be names, so what follows one tells which it is.
fn starts_statement(first: Token, second: Option<Token>) -> bool {
    let Some(second) = second.filter(|_| words::statement(first.text).is_some()) else {
        return false;
    };
    match second.text {
        "when" | "after" => matches!(first.text, "stop" | "phase"),
        "-" => first.text == "print",
        "(" | "[" | "{" => true,
        word if words::is_operator(word) || words::is_joining(word) => false,
        _ => !matches!(second.kind, TokenKind::Symbol | TokenKind::LineEnd),
    }
}

/// Whether the line that starts with `next` belongs to the statement that `last` is in.
fn goes_on(last: Token, next: Token) -> bool {
    let is_open = words::is_continuing(last.text)
        || matches!(last.text, "&&" | "||" | "\\" | ":" | "by" | "per" | "into");
    match next.text {
        "//" | "/*" => false,
        "if" => true,
        word => is_open || next.kind != TokenKind::Word || words::is_joining(word),
    }
}

/// Whether a `{` with these tokens after it opens a block, rather than a set or a value.
fn opens_block<'t>(mut ahead: impl Iterator<Item = Token<'t>>) -> bool {
    ahead
        .next()
        .is_none_or(|next| next.kind == TokenKind::LineEnd || starts_statement(next, ahead.next()))
}

/// Rather too many names than too few: each only keeps its uses from being reported.
fn declared(tokens: &[Token]) -> Vec<Name> {
    let keyword = words::statement(tokens[0].text).map(|keyword| keyword.word);
    let names = match keyword {
        Some("read" | "cell") => tokens,
        Some("field" | "let" | "param" | "var" | "range") | None => {
            let equals = tokens.iter().position(|token| token.text == "=");
            &tokens[..equals.map_or(tokens.len(), |at| tokens.len().min(at.max(2) + 1))]
        }
        Some("choose" | "search") => &tokens[..tokens.len().min(2)],
        Some(_) => &[],
    };
    // A declaration may have been run together with the statement before it.
    let is_declaring = |word| matches!(word, "cell" | "field" | "let" | "param" | "var" | "range");
    let later = tokens.windows(2).filter(|pair| is_declaring(pair[0].text)).map(|pair| &pair[1]);
    let words = names.iter().chain(later).filter(|token| token.kind == TokenKind::Word);
    let is_read =
        |token: &&Token| token.kind == TokenKind::Text && matches!(keyword, Some("read" | "on"));
    let holes = tokens.iter().filter(is_read).flat_map(|text| {
        text.text.split(|c: char| !c.is_alphanumeric() && c != '_').map(|word| (word, text.span))
    });
    let words = words.map(|token| (token.text, token.span)).chain(holes);
    words.map(|(word, span)| Name { text: normalized(word), span }).collect()
}
