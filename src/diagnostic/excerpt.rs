//! Users' text inside a message: clipped, and safe to send to a terminal.

use std::fmt::Display;
use std::ops::Range;

/// Characters of a long line that are kept before its mark, and in all.
const LEAD: usize = 40;
const SHOWN: usize = 110;

/// One marked line of an input. It holds its own text, since inputs are streamed.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Excerpt {
    /// The file, unless it is the run's own input.
    pub file: Option<String>,
    /// Where the mark starts, counted from 1, in characters.
    pub line: usize,
    pub column: usize,
    pub text: String,
    /// Bytes of `text`.
    pub mark: Range<usize>,
    pub label: String,
}

impl Excerpt {
    pub fn new(line: usize, text: &str, mark: Range<usize>, label: impl Into<String>) -> Self {
        let start = text.floor_char_boundary(mark.start);
        let column = text[..start].chars().count() + 1;
        let clipped = Clipped::around(text, start);
        let mark = clipped.offset(start)..clipped.offset(mark.end.max(start));
        Self { file: None, line, column, text: clipped.text(), mark, label: label.into() }
    }
}

/// The part of a line that is shown.
pub(super) struct Clipped<'a> {
    line: &'a str,
    kept: Range<usize>,
}

impl<'a> Clipped<'a> {
    pub fn around(line: &'a str, focus: usize) -> Self {
        let end_from = |start: usize| {
            line[start..].char_indices().nth(SHOWN).map_or(line.len(), |(at, _)| start + at)
        };
        let start = if end_from(0) == line.len() {
            0
        } else {
            let before = &line[..line.floor_char_boundary(focus)];
            before.char_indices().nth_back(LEAD).map_or(0, |(at, _)| at)
        };
        Self { line, kept: start..end_from(start) }
    }

    pub fn shows(&self, offset: usize) -> bool {
        self.kept.contains(&offset) || self.kept.end == self.line.len() && offset >= self.kept.end
    }

    pub fn text(&self) -> String {
        let tail = if self.kept.end < self.line.len() { "…" } else { "" };
        self.up_to(self.kept.end) + tail
    }

    /// Where a byte of the line lies in [`Clipped::text`].
    pub fn offset(&self, offset: usize) -> usize {
        self.up_to(self.line.floor_char_boundary(offset).clamp(self.kept.start, self.kept.end))
            .len()
    }

    fn up_to(&self, end: usize) -> String {
        let head = (self.kept.start > 0).then_some('…');
        head.into_iter().chain(self.line[self.kept.start..end].chars().map(stand_in)).collect()
    }
}

/// A character that would steer a terminal becomes one that pictures it.
fn stand_in(c: char) -> char {
    match c {
        '\t' => c,
        '\0'..='\x1f' => char::from_u32(0x2400 + u32::from(c)).unwrap_or('?'),
        '\x7f' => '␡',
        '\u{80}'..='\u{9f}' | '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}' => '\u{fffd}',
        _ => c,
    }
}

/// The text with no control characters but line ends and tabs.
pub(crate) fn printable(text: &str) -> String {
    text.chars().map(|c| if c == '\n' { c } else { stand_in(c) }).collect()
}

/// A short piece of a user's text, in backticks.
pub(crate) fn quoted(text: &str) -> String {
    let mut chars = text.chars().map(stand_in);
    let head: String = chars.by_ref().take(LEAD).collect();
    format!("`{head}{}`", if chars.next().is_some() { "…" } else { "" })
}

/// `1 row`, `2 rows`.
pub(crate) fn counted(count: impl Display, noun: &str) -> String {
    let count = count.to_string();
    format!("{count} {noun}{}", if count == "1" { "" } else { "s" })
}
