//! Text without the marks that editors leave in it, and the error for what is no text.

use crate::diagnostic::codes::input::NOT_TEXT;
use crate::diagnostic::{Diagnostic, Excerpt, line_and_column};

/// What a decoder puts in the place of bytes that it cannot read.
pub(crate) const UNDECODED: char = char::REPLACEMENT_CHARACTER;

/// The error for a line that holds bytes which did not decode. `what` names its file.
pub(crate) fn not_text(what: &str, number: usize, line: &str) -> Box<Diagnostic> {
    let (at, odd) = line.match_indices([UNDECODED, '\0']).next().unwrap_or_default();
    Diagnostic::new(NOT_TEXT, format!("line {number} of {what} has bytes that are no text"))
        .excerpt(Excerpt::new(number, line, at..at + odd.len(), "not a character"))
        .help(
            "a file with no BOM is read as UTF-8, or as `--encoding` says; save it as UTF-8, \
             or name its encoding, such as `--encoding euc-kr`, `latin1` or `utf-16le`",
        )
}

/// As [`not_text`], for the line of a whole file that holds this byte.
pub(crate) fn not_text_at(name: &str, text: &str, at: usize) -> Box<Diagnostic> {
    let (number, _, line) = line_at(text, at);
    let mut error = not_text(name, number, line);
    error.excerpt.iter_mut().for_each(|excerpt| excerpt.file = Some(name.into()));
    error
}

/// The line that holds this byte, after its number and its first byte.
pub(super) fn line_at(text: &str, at: usize) -> (usize, usize, &str) {
    let start = text[..at].rfind('\n').map_or(0, |end| end + 1);
    (line_and_column(text, start).0, start, text[start..].lines().next().unwrap_or_default())
}

/// The text with every line ending in LF, and without the marks of joined or DOS files.
pub(crate) fn with_plain_lines(text: String) -> String {
    if memchr::memchr3(b'\r', 0x1a, 0xef, text.as_bytes()).is_none() {
        return text;
    }
    let text = text.trim_end_matches('\x1a').trim_start_matches('\u{feff}');
    let text = text.replace("\r\r\n", "\n").replace("\r\n", "\n").replace('\r', "\n");
    text.replace("\n\u{feff}", "\n")
}
