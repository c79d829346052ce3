//! Stretches of the file, as names and as quotations.

use unicode_normalization::UnicodeNormalization;

use crate::diagnostic::Span;

/// Names are compared in this form.
pub(crate) fn normalized(word: &str) -> String {
    if word.is_ascii() { word.to_owned() } else { word.nfc().collect() }
}

/// A stretch of the file for a message: on one line, and cut short if it is long.
pub(crate) fn quote(text: &str, span: Span) -> String {
    const LONGEST: usize = 72;
    let lines = text[span.start..span.end].split(['\n', '\r']).map(str::trim);
    let words = lines.filter(|line| !line.is_empty()).flat_map(|line| line.chars().chain([' ']));
    let mut quoted: String = words.take(LONGEST + 2).collect();
    if quoted.chars().count() > LONGEST + 1 {
        quoted = quoted.chars().take(LONGEST - 3).chain("...".chars()).collect();
    }
    quoted.trim_end().to_owned()
}
