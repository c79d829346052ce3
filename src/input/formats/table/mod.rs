//! CSV and TSV, as spreadsheets, pandas and R save them.

mod frame;
mod numbers;

use csv::{ReaderBuilder, StringRecord, Trim};

pub(crate) use numbers::DecimalMark;

use super::{Collector, ReadOptions, TextFile, affordable, damaged};
use crate::diagnostic::codes::input::{BAD_VALUE, ROW_LENGTH};
use crate::diagnostic::{Code, Diagnostic, Result, counted, quoted};
use crate::input::{GridFile, Meaning};
use crate::program::Value;

/// What the user has said about a table; the rest is worked out from it.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct TableOptions {
    pub has_header: Option<bool>,
    pub has_index: Option<bool>,
    pub decimal: Option<DecimalMark>,
}

/// What a record and its fields take in memory beyond their text, for each of these bytes.
const BYTES_A_SEPARATOR: usize = 24;

struct Table<'a> {
    file: &'a TextFile<'a>,
    /// The text that the records came from.
    body: &'a str,
    delimiter: u8,
    wants_chars: bool,
    rows: Vec<StringRecord>,
}

pub(super) fn read(file: &TextFile, options: &ReadOptions) -> Result<GridFile> {
    let (body, delimiter) = delimited(file.text, options.wants_chars);
    let separators = memchr::memchr2_iter(delimiter, b'\n', body.as_bytes()).count();
    affordable(file.name, [1, 1, separators], BYTES_A_SEPARATOR, options)?;
    let mut reader = ReaderBuilder::new();
    reader.has_headers(false).flexible(true).trim(Trim::All).delimiter(delimiter);
    let records = reader.from_reader(body.as_bytes()).into_records();
    let rows = records.map(|record| Ok(if delimiter == b' ' { packed(record?) } else { record? }));
    let rows = rows.collect::<csv::Result<_>>().map_err(|error| {
        damaged(format!("{} is not a table: {error}", file.name), "save it again as CSV")
    })?;
    let mut table = Table { file, body, delimiter, wants_chars: options.wants_chars, rows };
    let columns = table.strip_frame(&options.table)?;

    let size = [1, table.rows.len(), columns.len()];
    affordable(file.name, size, 8, options)?;
    let fields = || table.rows.iter().flat_map(|row| columns.clone().map(move |col| (row, col)));
    let texts = || fields().map(|(row, col)| field(row, col));
    let are_chars = options.wants_chars && texts().any(is_only_char);
    let mark = match options.table.decimal {
        Some(mark) => mark,
        None if are_chars => DecimalMark::Point,
        None => table.decimal_mark(fields())?,
    };
    let mut cells = Collector::new();
    for (row, col) in fields() {
        let text = row.get(col).ok_or_else(|| table.short_row(row, columns.end))?;
        let value = if are_chars { one_char(text).map(Value::Char) } else { mark.number(text) };
        match value {
            Some(value) => cells.push(&value),
            None if is_missing(text) => cells.push_missing(),
            None => return Err(table.bad_cell(row, col, are_chars)),
        }
    }
    Ok(cells.finish(file.name, size, if are_chars { Meaning::Chars } else { Meaning::Numbers }))
}

/// The records' text and what divides their fields, whatever the file is called.
fn delimited(text: &str, wants_chars: bool) -> (&str, u8) {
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
    let choices: &[u8] = if wants_chars { b";\t," } else { b"|,;\t" };
    let best = choices.iter().copied().max_by_key(|&delimiter| count(delimiter));
    (text, best.filter(|&delimiter| count(delimiter) > 0).unwrap_or(b' '))
}

/// Several spaces divide two fields as one does.
fn packed(record: StringRecord) -> StringRecord {
    let mut packed: StringRecord = record.iter().filter(|field| !field.is_empty()).collect();
    packed.set_position(record.position().cloned());
    packed
}

/// The line that a record starts on.
fn line_of<'a>(body: &'a str, row: &StringRecord) -> &'a str {
    let start = row.position().map_or(0, |position| position.byte() as usize);
    let rest = body[body.floor_char_boundary(start)..].trim_start_matches('\n');
    rest.lines().next().unwrap_or(rest)
}

fn field(row: &StringRecord, col: usize) -> &str {
    row.get(col).unwrap_or_default()
}

fn is_missing(text: &str) -> bool {
    ["", "na", "n/a", "#n/a", "nan", "null"].iter().any(|word| text.eq_ignore_ascii_case(word))
}

/// A spreadsheet keeps `=` or `+` from being a formula by an apostrophe before it.
fn one_char(text: &str) -> Option<char> {
    text.parse().ok().or_else(|| text.strip_prefix('\'')?.parse().ok())
}

fn is_only_char(text: &str) -> bool {
    one_char(text).is_some_and(|c| !c.is_ascii_digit())
}

impl Table<'_> {
    fn is_value(&self, text: &str) -> bool {
        numbers::is_number(text) || self.wants_chars && one_char(text).is_some()
    }

    /// An error that marks one field.
    fn fault(&self, code: Code, row: &StringRecord, col: usize, message: &str) -> Box<Diagnostic> {
        let line = line_of(self.body, row);
        let mut is_quoted = false;
        let fields = line.split(|c| {
            is_quoted ^= c == '"';
            c == self.delimiter as char && !is_quoted
        });
        let mut fields = fields.filter(|field| self.delimiter != b' ' || !field.is_empty());
        let excerpt = self.file.excerpt(fields.nth(col).unwrap_or(line).trim(), "here");
        let message = format!("line {} of {}: {message}", excerpt.line, self.file.name);
        Diagnostic::new(code, message).excerpt(excerpt)
    }

    fn short_row(&self, row: &StringRecord, width: usize) -> Box<Diagnostic> {
        let message =
            format!("the row has {}, but others have {width}", counted(row.len(), "cell"));
        self.fault(ROW_LENGTH, row, row.len(), &message).help(
            "all rows have one length; if a comma is a decimal mark, \
             save the table with semicolons between its cells",
        )
    }

    fn bad_cell(&self, row: &StringRecord, col: usize, are_chars: bool) -> Box<Diagnostic> {
        let needed = if are_chars { "one character" } else { "a number" };
        let message = format!("each cell must be {needed}, but one is {}", quoted(field(row, col)));
        let is_first = self.rows.first().is_some_and(|first| std::ptr::eq(first, row));
        self.fault(BAD_VALUE, row, col, &message).help(match col {
            _ if frame::is_failed_formula(field(row, col)) => "mend the formula in the spreadsheet",
            _ if is_first => "mend it; if this row names the columns, say `--header yes`",
            0 => "mend it; if this column names the rows, say `--index yes`",
            _ if is_only_char(field(row, col)) => "if the cells are characters, write `of chars`",
            _ => "mend it, or leave it empty if the value is missing",
        })
    }
}
