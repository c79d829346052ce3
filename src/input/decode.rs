//! The encodings in which people save text: UTF-8, UTF-16 and CP949.

use std::borrow::Cow;

use encoding_rs::{EUC_KR, Encoding, UTF_8, UTF_16BE, UTF_16LE};

use crate::diagnostic::codes::input::{LEGACY_ENCODING, NOT_TEXT};
use crate::diagnostic::{Diagnostic, Excerpt, Result};

/// The encoding that the first three bytes show, and how many of them are its mark.
pub(crate) fn marked_encoding(start: &[u8]) -> (&'static Encoding, usize) {
    Encoding::for_bom(start).unwrap_or(match start {
        [1..=127, 0, ..] => (UTF_16LE, 0),
        [0, 1..=127, ..] => (UTF_16BE, 0),
        _ => (UTF_8, 0),
    })
}

pub(super) fn from_cp949(bytes: &[u8]) -> Option<Cow<'_, str>> {
    EUC_KR.decode_without_bom_handling_and_without_replacement(bytes)
}

pub(super) fn cp949_warning(what: &str) -> Diagnostic {
    *Diagnostic::new(LEGACY_ENCODING, format!("{what} is not UTF-8, and was read as Korean CP949"))
        .help("save it as UTF-8")
}

/// The error for `bytes`, which start on line `first_line` and are not UTF-8.
pub(super) fn not_text(what: &str, bytes: &[u8], first_line: usize) -> Box<Diagnostic> {
    let valid = bytes.utf8_chunks().next().map_or("", |chunk| chunk.valid());
    let number = first_line + valid.matches('\n').count();
    let start = valid.rfind('\n').map_or(0, |at| at + 1);
    let line = bytes[start..].split(|&byte| byte == b'\n').next().unwrap_or_default();
    let at = valid.len() - start;
    let mark = at..at + char::REPLACEMENT_CHARACTER.len_utf8();
    Diagnostic::new(NOT_TEXT, format!("line {number} of {what} is not UTF-8 text"))
        .excerpt(Excerpt::new(number, &String::from_utf8_lossy(line), mark, "not a character"))
        .help("save it as plain text in UTF-8")
}

/// A whole file as text, with a warning if its encoding was guessed. `what` names it.
pub(crate) fn decode(what: &str, mut bytes: Vec<u8>) -> Result<(String, Option<Diagnostic>)> {
    let (encoding, mark) = marked_encoding(&bytes);
    bytes.drain(..mark);
    if encoding != UTF_8 {
        return Ok((encoding.decode_without_bom_handling(&bytes).0.into_owned(), None));
    }
    match String::from_utf8(bytes) {
        Ok(text) => Ok((text, None)),
        Err(error) => match from_cp949(error.as_bytes()) {
            Some(text) => Ok((text.into_owned(), Some(cp949_warning(what)))),
            None => Err(not_text(what, error.as_bytes(), 1)),
        },
    }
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
