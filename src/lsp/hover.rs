//! What a word means.

use gen_lsp_types::{Hover, MarkupContent, MarkupKind};

use super::document::Document;
use super::picture::picture;
use crate::check::outline::{Mention, Sense, Target};
use crate::diagnostic::Span;
use crate::program::Uses;
use crate::syntax::{quote, tokens, words};

/// Its type, and where it has a value.
pub(super) fn described(sense: Sense) -> String {
    let Sense::Value(ty, uses) = sense else { return "a range".to_owned() };
    let scope = match uses {
        _ if uses.intersects(Uses::IN_RANGE) => "per-cell, and only inside a range",
        _ if uses.contains(Uses::CELL) => "per-cell",
        _ if Uses::BOUND.contains(uses) => "whole-grid and constant",
        _ => "whole-grid",
    };
    format!("{}, {scope}", ty.described())
}

/// A user's text as Markdown that shows just that text, and no link, image or HTML.
fn escaped(text: &str) -> String {
    let escape = |c: char| "\\`*_[]<>&#~|".contains(c).then_some('\\');
    text.chars().flat_map(|c| escape(c).into_iter().chain([c])).collect()
}

impl Document {
    pub fn hover(&self, offset: usize, is_plain: bool) -> Option<Hover> {
        let (span, text) = match self.outline.mention_at(offset) {
            Some(mention) => (mention.span, self.about_name(mention, is_plain)),
            None => self.about_keyword(offset)?,
        };
        let (kind, value) = match is_plain {
            true => {
                let lines = text.lines().filter(|line| !line.starts_with("```"));
                (MarkupKind::PlainText, lines.collect::<Vec<_>>().join("\n"))
            }
            false => (MarkupKind::Markdown, text),
        };
        Some(Hover {
            contents: MarkupContent { kind, value }.into(),
            range: Some(self.range(span)),
        })
    }

    fn about_name(&self, mention: Mention, is_plain: bool) -> String {
        let (form, about) = match mention.target {
            Target::Declared(index) => {
                let statement = self.outline.declarations[index].statement;
                let shown =
                    |comment: &str| if is_plain { comment.into() } else { escaped(comment) };
                (quote(&self.text, statement), self.comment_after(statement).map(shown))
            }
            Target::Value(builtin) | Target::Function(builtin) | Target::Range(builtin) => {
                (builtin.usage.to_owned(), Some(builtin.about.to_owned()))
            }
        };
        let sense = mention.sense.and_then(|sense| match sense {
            Sense::Range(range) => picture(&self.outline.program, range),
            Sense::Value(..) => Some(described(sense)),
        });
        let parts = [Some(format!("```gridrule\n{form}\n```")), about, sense];
        parts.into_iter().flatten().collect::<Vec<_>>().join("\n\n")
    }

    fn comment_after(&self, statement: Span) -> Option<&str> {
        Some(self.text[statement.end..].lines().next()?.trim().strip_prefix('#')?.trim())
    }

    fn about_keyword(&self, offset: usize) -> Option<(Span, String)> {
        let line = tokens(&self.text, Span::new(self.line_of(offset).1, self.text.len()));
        let token = line.take_while(|token| token.span.start <= offset).last()?;
        let keyword = words::statement(token.text).filter(|_| offset <= token.span.end)?;
        Some((token.span, format!("`{}`\n\n{}", keyword.usage, keyword.about)))
    }
}
