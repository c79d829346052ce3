//! Splits a table's text into records, whatever divides their fields.

use csv::{ReaderBuilder, StringRecord as Row};

use super::DecimalMark;
use crate::input::UNDECODED;

/// The records, without the blank lines.
pub(super) fn split(body: &str, delimiter: u8, wants_chars: bool) -> csv::Result<Vec<Row>> {
    let mut reader = ReaderBuilder::new();
    reader.has_headers(false).flexible(true).delimiter(delimiter);
    let records = reader.from_reader(body.as_bytes()).into_records();
    let tidy = |row: Row| if delimiter == b' ' && row.len() > 1 { packed(row) } else { row };
    let mut rows = records.map(|row| row.map(tidy)).collect::<csv::Result<Vec<_>>>()?;
    let is_column = rows.iter().all(|row| row.len() < 2);
    rows.retain(|row| {
        let is_blank =
            |line: &str| line.trim().is_empty() && !(line == " " && wants_chars && is_column);
        row.len() > 1 || !is_blank(line_of(body, row))
    });
    Ok(rows)
}

/// The records' text and what divides their fields, whatever the file is called.
pub(super) fn delimited(text: &str, wants_chars: bool, decimal: Option<DecimalMark>) -> (&str, u8) {
    if let [b's', b'e', b'p', b'=', delimiter @ ..128, b'\n', ..] = text.as_bytes() {
        return (&text[6..], *delimiter);
    }
    // Titles and footers hold anything, so the lines in the middle decide.
    let lines: Vec<&str> = text.lines().filter(|line| !line.trim().is_empty()).collect();
    let middle = &lines[lines.len() / 2..lines.len().min(lines.len() / 2 + 9)];
    let unquoted = || middle.iter().map(|line| line.trim_matches(' ').split('"').step_by(2));
    let count = |delimiter: u8| {
        let counts = unquoted().map(|parts| parts.flat_map(|part| part.matches(delimiter as char)));
        let counts = counts.map(Iterator::count);
        // A comma among numbers may be a decimal one, so there only the lines that have it count.
        counts.map(|count| if wants_chars { count } else { count.min(1) }).sum::<usize>()
    };
    // Any character but a tab may be a cell, and one that has a line to itself is.
    let is_one_cell = |line: &&str| {
        one_char(line.strip_prefix('"').and_then(|line| line.strip_suffix('"')).unwrap_or(line))
            .is_some()
            || matches!(*line, "\"\"\"\"" | "NaN")
    };
    if wants_chars && (count(b'\t') > 0 || lines.iter().all(is_one_cell)) {
        return (text, b'\t');
    }
    let choices: &[u8] = match decimal {
        _ if wants_chars => b";,",
        Some(DecimalMark::Comma) if !text.contains('"') => b"|;\t",
        _ => b"|,;\t",
    };
    let best = choices.iter().copied().max_by_key(|&delimiter| count(delimiter));
    (text, best.filter(|&delimiter| count(delimiter) > 0).unwrap_or(b' '))
}

/// Several spaces divide two fields as one does.
fn packed(record: Row) -> Row {
    let mut packed: Row = record.iter().filter(|field| !field.is_empty()).collect();
    packed.set_position(record.position().cloned());
    packed
}

/// The byte at which a record starts.
pub(super) fn file_offset(body: &str, row: &Row) -> usize {
    let start = row.position().map_or(0, |position| position.byte() as usize);
    body.len() - body[body.floor_char_boundary(start)..].trim_start_matches('\n').len()
}

/// The line that a record starts on.
pub(super) fn line_of<'a>(body: &'a str, row: &Row) -> &'a str {
    let rest = &body[file_offset(body, row)..];
    rest.lines().next().unwrap_or(rest)
}

/// A spreadsheet keeps `=` or `+` from being a formula by an apostrophe before it.
pub(super) fn one_char(text: &str) -> Option<char> {
    let c = text.parse().ok().or_else(|| text.strip_prefix('\'')?.parse().ok());
    c.filter(|&c| c != UNDECODED)
}
