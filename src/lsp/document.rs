//! An open file, and its places as the protocol counts them: lines and UTF-16 units, from 0.

use gen_lsp_types::{Location, Position, Range, TextEdit, Uri, WorkspaceEdit};

use crate::check::outline::Outline;
use crate::diagnostic::Span;
use crate::input::with_plain_lines;
use crate::syntax::format::{format, with_line_ends_of};

pub(crate) struct Document {
    pub uri: Uri,
    pub text: String,
    pub outline: Outline,
    line_starts: Vec<usize>,
}

pub(super) fn units(text: &str) -> u32 {
    text.encode_utf16().count() as u32
}

impl Document {
    pub fn new(uri: &str, text: &str) -> Self {
        let ends =
            text.match_indices(['\n', '\r']).filter(|end| !text[end.0..].starts_with("\r\n"));
        let line_starts = [0].into_iter().chain(ends.map(|end| end.0 + 1)).collect();
        Self { uri: uri.into(), text: text.to_owned(), outline: Outline::of(text), line_starts }
    }

    pub fn source(&self, span: Span) -> &str {
        &self.text[span.start..span.end]
    }

    /// The line that holds a byte, and where that line starts.
    pub fn line_of(&self, offset: usize) -> (usize, usize) {
        let line = self.line_starts.partition_point(|&start| start <= offset) - 1;
        (line, self.line_starts[line])
    }

    /// A position past the end of its line, or of the file, stands for that end.
    pub fn offset(&self, position: Position) -> usize {
        let (line, wanted) = (position.line as usize, position.character as usize);
        let start = self.line_starts.get(line).copied().unwrap_or(self.text.len());
        let mut counted = 0;
        let before = self.text[start..].chars().take_while(|c| {
            counted += c.len_utf16();
            counted <= wanted && !matches!(c, '\n' | '\r')
        });
        start + before.map(char::len_utf8).sum::<usize>()
    }

    pub fn span(&self, range: Range) -> Span {
        Span::new(self.offset(range.start), self.offset(range.end))
    }

    fn position(&self, offset: usize) -> Position {
        let offset = self.text.floor_char_boundary(offset);
        let (line, start) = self.line_of(offset);
        Position { line: line as u32, character: units(&self.text[start..offset]) }
    }

    pub fn range(&self, span: Span) -> Range {
        Range { start: self.position(span.start), end: self.position(span.end) }
    }

    pub fn location(&self, span: Span) -> Location {
        Location { uri: self.uri.clone(), range: self.range(span) }
    }

    fn edit(&self, span: Span, text: &str) -> TextEdit {
        TextEdit { range: self.range(span), new_text: text.into() }
    }

    /// The change that puts `text` in each of these places.
    pub fn change(&self, spans: impl IntoIterator<Item = Span>, text: &str) -> WorkspaceEdit {
        let edits = spans.into_iter().map(|span| self.edit(span, text)).collect();
        WorkspaceEdit { changes: Some([(self.uri.clone(), edits)].into()), ..Default::default() }
    }

    pub fn formatting(&self) -> Option<Vec<TextEdit>> {
        if self.outline.has_errors() {
            return None;
        }
        let formatted = with_line_ends_of(&self.text, format(&with_plain_lines(self.text.clone())));
        let edit = self.edit(Span::new(0, self.text.len()), &formatted);
        Some((formatted != self.text).then_some(edit).into_iter().collect())
    }
}
