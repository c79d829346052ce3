//! The one layout of a rule file.
//!
//! Only the space between tokens changes. Line breaks, blank lines, comments and the text of
//! examples stay as they are, so the meaning cannot change.

use rustc_hash::FxHashSet;

use super::parser::Parser;
use super::token::{Token, TokenKind, tokens};
use super::tree::{ExprKind, StatementKind, Tree};
use crate::diagnostic::Span;

const INDENT: &str = "  ";

/// Lays out a text that parses and whose lines end in LF.
pub(crate) fn format(text: &str) -> String {
    let mut parser = Parser::new(text);
    parser.file(text.len());
    let roles = Roles::of(&parser.tree);
    let tokens: Vec<Token> = tokens(text, Span::new(0, text.len())).collect();
    let lines: Vec<&[Token]> = tokens.split(|token| token.kind == TokenKind::LineEnd).collect();
    let mut formatted = String::with_capacity(text.len());
    for (line, level) in lines.iter().zip(roles.levels(&lines)) {
        let mut last: Option<&Token> = None;
        for token in *line {
            formatted += &match last {
                None => INDENT.repeat(level),
                // A wider gap lines comments up.
                Some(last) if token.kind == TokenKind::Comment => {
                    let gap = text[last.span.end..token.span.start].chars().count();
                    " ".repeat(gap.max(1))
                }
                Some(last) => " ".repeat(usize::from(!roles.touch(last, token))),
            };
            formatted += token.text.trim_end();
            last = Some(token);
        }
        formatted.push('\n');
    }
    match formatted.trim_matches('\n') {
        "" => String::new(),
        body => format!("{body}\n"),
    }
}

/// The formatted text with the line ends of the original.
pub(crate) fn with_line_ends_of(original: &str, formatted: String) -> String {
    match original.find('\n') {
        Some(end) if original[..end].ends_with('\r') => formatted.replace('\n', "\r\n"),
        _ => formatted,
    }
}

/// What only the tree can tell of a token, by the byte at which it starts or ends.
#[derive(Default)]
struct Roles {
    statement_starts: FxHashSet<usize>,
    value_starts: FxHashSet<usize>,
    value_ends: FxHashSet<usize>,
    callee_starts: FxHashSet<usize>,
}

impl Roles {
    fn of(tree: &Tree) -> Self {
        let statement_starts = tree.all_statements().map(|each| each.span.start).collect();
        let mut roles = Roles { statement_starts, ..Roles::default() };
        for statement in tree.all_statements() {
            if let StatementKind::Function { name, .. } = &statement.kind {
                roles.callee_starts.insert(name.span.start);
            }
        }
        for expression in &tree.expressions {
            roles.value_starts.insert(expression.span.start);
            roles.value_ends.insert(expression.span.end);
            if let ExprKind::Call(name, _) = &expression.kind {
                roles.callee_starts.insert(name.span.start);
            }
        }
        roles
    }

    /// Whether no space stands between two tokens of a line.
    fn touch(&self, left: &Token, right: &Token) -> bool {
        match (left.text, right.text) {
            ("(" | "[", _) | (_, ")" | "]" | "," | ":") => true,
            ("-", _) => self.value_starts.contains(&left.span.start),
            ("..", _) => self.value_starts.contains(&left.span.end),
            (_, "..") => self.value_ends.contains(&right.span.start),
            (_, "(") => self.callee_starts.contains(&left.span.start),
            (_, "[") => !self.value_starts.contains(&right.span.start),
            _ => false,
        }
    }

    /// How far each line is indented.
    fn levels(&self, lines: &[&[Token]]) -> Vec<usize> {
        let mut levels = Vec::with_capacity(lines.len());
        // For each open bracket, the level of the line that opened it.
        let (mut blocks, mut brackets) = (0usize, Vec::new());
        for (index, line) in lines.iter().enumerate() {
            let Some(first) = line.first().filter(|first| first.is_code()) else { continue };
            let inside = match brackets.last() {
                Some(opener) => opener + 1,
                None if first.text == "}" || self.statement_starts.contains(&first.span.start) => {
                    blocks
                }
                None => blocks + 1,
            };
            let level = inside.saturating_sub(usize::from(matches!(first.text, ")" | "]" | "}")));
            // The comments above a line go with it.
            levels.resize(index, inside);
            levels.push(level);
            for token in *line {
                match token.text {
                    "(" | "[" => brackets.push(level),
                    ")" | "]" => _ = brackets.pop(),
                    "{" => blocks += 1,
                    "}" => blocks = blocks.saturating_sub(1),
                    _ => {}
                }
            }
        }
        levels.resize(lines.len(), 0);
        levels
    }
}
