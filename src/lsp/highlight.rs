//! Semantic tokens: each word coloured by what it means in this file.

use gen_lsp_types::{SemanticToken, SemanticTokens, SemanticTokensLegend};

use super::document::{Document, units};
use crate::check::outline::{Meaning, Mention, Target};
use crate::diagnostic::Span;
use crate::syntax::{Token, TokenKind, tokens, words};

const TYPES: [&str; 11] = [
    "keyword",
    "comment",
    "string",
    "number",
    "operator",
    "enumMember",
    "property",
    "variable",
    "parameter",
    "type",
    "function",
];
const MODIFIERS: [&str; 2] = ["declaration", "defaultLibrary"];
const DECLARATION: u32 = 1;
const BUILT_IN: u32 = 2;

/// A stretch of text, one of the types, and the bits of its modifiers.
type Piece = (Span, &'static str, u32);

pub(crate) fn legend() -> SemanticTokensLegend {
    SemanticTokensLegend {
        token_types: TYPES.map(Into::into).into(),
        token_modifiers: MODIFIERS.map(Into::into).into(),
    }
}

fn plain_type(token: &Token) -> Option<&'static str> {
    let word = token.text;
    Some(match token.kind {
        TokenKind::Comment => "comment",
        TokenKind::Number => "number",
        TokenKind::Char | TokenKind::Text | TokenKind::LongText | TokenKind::Unclosed => "string",
        TokenKind::Symbol if !"()[]{},:".contains(word) => "operator",
        TokenKind::Word if words::is_keyword(word) => "keyword",
        _ => return None,
    })
}

impl Document {
    pub fn highlights(&self) -> SemanticTokens {
        let mut data = Vec::new();
        // The line of the last piece, and the byte at which it starts.
        let (mut last_line, mut last_start) = (0, 0);
        for (span, name, modifiers) in self.pieces() {
            let kind = TYPES.iter().position(|known| *known == name).unwrap_or_default();
            let mut start = span.start;
            for part in self.source(span).split(['\n', '\r']) {
                if !part.is_empty() {
                    let (line, line_start) = self.line_of(start);
                    data.push(SemanticToken {
                        delta_line: (line - last_line) as u32,
                        delta_start: units(&self.text[last_start.max(line_start)..start]),
                        length: units(part),
                        token_type: kind as u32,
                        token_modifiers_bitset: modifiers,
                    });
                    (last_line, last_start) = (line, start);
                }
                start += part.len() + 1;
            }
        }
        SemanticTokens { result_id: None, data }
    }

    /// In file order. A text is cut around the names in its `{ }`.
    fn pieces(&self) -> Vec<Piece> {
        let mut mentions = self.outline.mentions.iter().peekable();
        let mut pieces = Vec::new();
        for token in tokens(&self.text, Span::new(0, self.text.len())) {
            let plain = |start, end| Some((Span::new(start, end), plain_type(&token)?, 0));
            let mut start = token.span.start;
            while let Some(mention) = mentions.next_if(|next| next.span.start < token.span.end) {
                pieces.extend(plain(start, mention.span.start));
                pieces.push(self.piece(mention));
                start = mention.span.end;
            }
            pieces.extend(plain(start, token.span.end));
        }
        pieces
    }

    fn piece(&self, &Mention { span, target, .. }: &Mention) -> Piece {
        let declaration = match target {
            Target::Declared(index) => &self.outline.declarations[index],
            Target::Value(_) => return (span, "variable", BUILT_IN),
            Target::Function(_) => return (span, "function", BUILT_IN),
            Target::Range(_) => return (span, "type", BUILT_IN),
        };
        let name = match declaration.meaning {
            Meaning::Kind(_) => "enumMember",
            Meaning::Field(_) => "property",
            Meaning::Param(_) | Meaning::Read(_) | Meaning::Parameter | Meaning::Choice => {
                "parameter"
            }
            Meaning::Function | Meaning::Search => "function",
            Meaning::Range => "type",
            _ => "variable",
        };
        (span, name, if declaration.span == span { DECLARATION } else { 0 })
    }
}
