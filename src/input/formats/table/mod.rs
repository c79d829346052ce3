//! CSV and TSV, as spreadsheets, pandas and R save them.

mod frame;
mod labels;
mod numbers;

use csv::{ReaderBuilder, StringRecord};

pub(crate) use labels::needs_sign;
pub(crate) use numbers::DecimalMark;

use super::{Collector, ReadOptions, TextFile, damaged};
use crate::diagnostic::codes::input::{AMBIGUOUS_TABLE, BAD_VALUE, ROW_LENGTH};
use crate::diagnostic::{Code, Diagnostic, Result, counted, quoted};
use crate::input::lines::is_space;
use crate::input::{GridFile, Meaning, UNDECODED};
use crate::program::Value;

/// What the user has said about a table.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct TableOptions {
    pub has_header: Option<bool>,
    pub has_index: Option<bool>,
    pub has_totals: Option<bool>,
    pub has_margin: Option<bool>,
    pub decimal: Option<DecimalMark>,
}

struct Table<'a> {
    file: &'a TextFile<'a>,
    /// The text that the records came from.
    body: &'a str,
    delimiter: u8,
    options: TableOptions,
    wants_chars: bool,
    takes_missing: bool,
    rows: Vec<StringRecord>,
}

pub(super) fn read(file: &TextFile, options: &ReadOptions) -> Result<GridFile> {
    let ReadOptions { table: options, wants_chars, takes_missing, .. } = *options;
    let (body, delimiter) = delimited(file.text, wants_chars, options.decimal);
    let mut reader = ReaderBuilder::new();
    reader.has_headers(false).flexible(true).delimiter(delimiter);
    let records = reader.from_reader(body.as_bytes()).into_records();
    let rows = records.map(|record| Ok(if delimiter == b' ' { packed(record?) } else { record? }));
    let mut rows: Vec<_> = rows.collect::<csv::Result<_>>().map_err(|error| {
        damaged(format!("{} is not a table: {error}", file.name), "save it again as CSV")
    })?;
    let is_column = rows.iter().all(|row| row.len() < 2);
    rows.retain(|row| match line_of(body, row) {
        " " if wants_chars && is_column => true,
        line => row.len() > 1 || !line.trim().is_empty(),
    });
    let mut table = Table { file, body, delimiter, options, wants_chars, takes_missing, rows };
    let (columns, mark, has_header) = table.strip_frame()?;

    let is_after_gap = |row: &&StringRecord| body[..file_offset(body, row)].ends_with("\n\n");
    if let Some(row) = table.rows.iter().skip(1).filter(|_| is_column).find(is_after_gap) {
        let message = "the blank line above may be a missing cell, or nothing";
        return Err(table
            .fault(AMBIGUOUS_TABLE, row, 0, message)
            .help("write `NaN` there, or remove it"));
    }
    let fields = || table.rows.iter().flat_map(|row| columns.iter().map(move |&col| (row, col)));
    let are_chars = wants_chars && fields().any(|(row, col)| is_only_char(table.field(row, col)));
    let mut cells = Collector::new();
    for (row, col) in fields() {
        if col >= row.len() {
            return Err(table.short_row(row, columns[columns.len() - 1] + 1));
        }
        let text = table.field(row, col);
        if let [b'0', b'0'..=b'9', b'0'..=b'9'] = text.as_bytes()
            && delimiter == b','
            && col > 0
            && table.field(row, col - 1).len() < 3
        {
            let help =
                "write thousands with no mark; if this is a cell, write it with no leading 0";
            return Err(table
                .fault(AMBIGUOUS_TABLE, row, col, "the comma before this may mark thousands")
                .help(help));
        }
        let value = if are_chars { one_char(text).map(Value::Char) } else { mark.number(text) };
        match value {
            Some(value) => cells.push(&value),
            None if is_missing(text) => cells.push_missing(),
            None => return Err(table.bad_cell(row, col, are_chars, has_header)),
        }
    }
    let meaning = if are_chars { Meaning::Chars } else { Meaning::Numbers };
    Ok(cells.finish(file.name, [1, table.rows.len(), columns.len()], meaning))
}

/// The records' text and what divides their fields, whatever the file is called.
fn delimited(text: &str, wants_chars: bool, decimal: Option<DecimalMark>) -> (&str, u8) {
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
fn packed(record: StringRecord) -> StringRecord {
    let mut packed: StringRecord = record.iter().filter(|field| !field.is_empty()).collect();
    packed.set_position(record.position().cloned());
    packed
}

/// The byte at which a record starts.
fn file_offset(body: &str, row: &StringRecord) -> usize {
    let start = row.position().map_or(0, |position| position.byte() as usize);
    body.len() - body[body.floor_char_boundary(start)..].trim_start_matches('\n').len()
}

/// The line that a record starts on.
fn line_of<'a>(body: &'a str, row: &StringRecord) -> &'a str {
    let rest = &body[file_offset(body, row)..];
    rest.lines().next().unwrap_or(rest)
}

/// Such as `#DIV/0!`, `#NAME?` or `Err:502`: a cell of the grid, and never a title or a name.
fn is_failed_formula(text: &str) -> bool {
    let is_code = text.starts_with('#') && text.ends_with(['!', '?']) && !text.contains(' ');
    is_code || text.starts_with("Err:")
}

fn is_missing(text: &str) -> bool {
    ["", "na", "n/a", "#n/a", "nan", "null"].iter().any(|word| text.eq_ignore_ascii_case(word))
}

/// A spreadsheet keeps `=` or `+` from being a formula by an apostrophe before it.
fn one_char(text: &str) -> Option<char> {
    let c = text.parse().ok().or_else(|| text.strip_prefix('\'')?.parse().ok());
    c.filter(|&c| c != UNDECODED)
}

fn is_only_char(text: &str) -> bool {
    one_char(text).is_some_and(|c| !c.is_ascii_digit())
}

impl Table<'_> {
    /// A field without the white space around it. Among characters, a lone space is a cell.
    fn field<'r>(&self, row: &'r StringRecord, col: usize) -> &'r str {
        match row.get(col).unwrap_or_default() {
            " " if self.wants_chars => " ",
            text => text.trim_matches(is_space),
        }
    }

    fn is_value(&self, text: &str) -> bool {
        numbers::is_number(text) || self.wants_chars && one_char(text).is_some()
    }

    /// A sign on the first cell says that all are cells: see [`needs_sign`].
    fn is_signed(&self) -> bool {
        self.body.starts_with('+')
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

    fn bad_cell(
        &self,
        row: &StringRecord,
        col: usize,
        are_chars: bool,
        has_header: bool,
    ) -> Box<Diagnostic> {
        let text = self.field(row, col);
        if text.contains([UNDECODED, '\0']) {
            return self.file.not_text(line_of(self.body, row));
        }
        let needed = if are_chars { "one character" } else { "a number" };
        let message = format!("each cell must be {needed}, but one is {}", quoted(text));
        let is_first = self.rows.first().is_some_and(|first| std::ptr::eq(first, row));
        let values = (0..row.len()).filter(|&col| self.is_value(self.field(row, col))).count();
        let may_be_header =
            is_first && !has_header && (values == 0 || labels::is_word(self.field(row, 0)));
        let is_odd = |row| !self.is_value(self.field(row, col));
        self.fault(BAD_VALUE, row, col, &message).help(match col {
            _ if is_failed_formula(text) => "mend the formula in the spreadsheet",
            _ if numbers::is_number(text) && !are_chars => {
                "write all numbers with one decimal mark, and name it with `--decimal`"
            }
            0 if self.rows.len() > 1
                && self.rows.iter().all(is_odd)
                && self.options.has_index.is_none() =>
            {
                "mend it; if this column names the rows, say `--index yes`"
            }
            _ if may_be_header && self.options.has_header.is_none() => {
                "mend it; if this row names the columns, say `--header yes`"
            }
            _ if is_only_char(text) => "mend it; if the cells are characters, write `of chars`",
            _ => "mend it, or write `NaN` if the value is missing",
        })
    }
}
