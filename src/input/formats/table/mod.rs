//! CSV and TSV, as spreadsheets, pandas and R save them.

pub(super) mod columns;
mod frame;
mod labels;
mod notes;
mod numbers;
mod records;

use csv::StringRecord as Row;

pub(crate) use labels::needs_sign;
pub(crate) use numbers::DecimalMark;

use super::{Collector, ReadOptions, TextFile, damaged};
use crate::diagnostic::codes::input::{AMBIGUOUS_TABLE, BAD_VALUE, ROW_LENGTH};
use crate::diagnostic::{Code, Diagnostic, Result, counted, quoted};
use crate::input::lines::is_space;
use crate::input::{GridFile, Meaning, UNDECODED};
use crate::program::Value;
use records::{file_offset, line_of, one_char};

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
    rows: Vec<Row>,
    header: Option<Row>,
    /// The column that names the rows.
    index: Option<usize>,
    /// The last title may be a header that has no field above the rows' names.
    has_short_header: bool,
}

pub(super) fn read(file: &TextFile, options: &ReadOptions) -> Result<GridFile> {
    let ReadOptions { table: mut options, wants_chars, takes_missing, .. } = *options;
    let (body, delimiter) = records::delimited(file.text, wants_chars, options.decimal);
    // See `needs_sign`.
    if matches!(body.as_bytes(), [b'+' | b'\'', next, ..] if next.is_ascii_alphanumeric()) {
        for said in [&mut options.has_header, &mut options.has_index, &mut options.has_totals] {
            said.get_or_insert(false);
        }
    }
    let mut table =
        Table { takes_missing, ..Table::split(file, body, delimiter, options, wants_chars)? };
    let (columns, mark) = table.strip_frame()?;
    let fields = || table.places(&columns);
    let are_chars = wants_chars && fields().any(|(row, col)| is_only_char(table.field(row, col)));
    let mut cells = Collector::new();
    for (row, col) in fields() {
        let text = table.cell(row, col, &columns)?;
        let value = if are_chars { one_char(text).map(Value::Char) } else { mark.number(text) };
        match value {
            Some(value) => cells.push(&value),
            None if is_missing(text) => cells.push_missing(),
            None => return Err(table.bad_cell(row, col, are_chars)),
        }
    }
    let meaning = if are_chars { Meaning::Chars } else { Meaning::Numbers };
    let mut grid = cells.finish(file.name, [1, table.rows.len(), columns.len()], meaning);
    let row_names = table.index.map(|col| table.down(col, 0));
    let column_names = table.header.as_ref().map(|row| table.across(row, columns.into_iter()));
    grid.header.labels = [row_names, column_names]
        .map(|names| names.into_iter().flatten().map(String::from).collect());
    Ok(grid)
}

/// Such as `#DIV/0!`, `#NAME?` or `Err:502`: a cell of the grid, and never a title or a name.
fn is_failed_formula(text: &str) -> bool {
    let is_code = text.starts_with('#') && text.ends_with(['!', '?']) && !text.contains(' ');
    is_code || text.starts_with("Err:")
}

fn is_missing(text: &str) -> bool {
    ["", "na", "n/a", "#n/a", "nan", "null"].iter().any(|word| text.eq_ignore_ascii_case(word))
}

fn is_only_char(text: &str) -> bool {
    one_char(text).is_some_and(|c| !c.is_ascii_digit())
}

impl<'a> Table<'a> {
    fn split(
        file: &'a TextFile,
        body: &'a str,
        delimiter: u8,
        options: TableOptions,
        wants_chars: bool,
    ) -> Result<Self> {
        let rows = records::split(body, delimiter, wants_chars).map_err(|error| {
            damaged(format!("{} is not a table: {error}", file.name), "save it again as CSV")
        })?;
        Ok(Table {
            file,
            body,
            delimiter,
            options,
            wants_chars,
            takes_missing: false,
            rows,
            header: None,
            index: None,
            has_short_header: false,
        })
    }

    /// A field without the white space around it. Among characters, a lone space is a cell.
    fn field<'r>(&self, row: &'r Row, col: usize) -> &'r str {
        match row.get(col).unwrap_or_default() {
            " " if self.wants_chars => " ",
            text => text.trim_matches(is_space),
        }
    }

    fn is_value(&self, text: &str) -> bool {
        numbers::is_number(text) || self.wants_chars && one_char(text).is_some()
    }

    fn is_name(&self, text: &str) -> bool {
        !self.is_value(text) && labels::is_word(text)
    }

    fn across<'r>(&self, row: &'r Row, columns: impl Iterator<Item = usize>) -> Vec<&'r str> {
        columns.map(|col| self.field(row, col)).collect()
    }

    fn down(&self, col: usize, from: usize) -> Vec<&str> {
        self.rows[from..].iter().map(|row| self.field(row, col)).collect()
    }

    /// Each row with each of these columns, in reading order.
    fn places(&self, columns: &[usize]) -> impl Iterator<Item = (&Row, usize)> {
        self.rows.iter().flat_map(move |row| columns.iter().map(move |&col| (row, col)))
    }

    /// A field of the grid, unless the table may have been split in the wrong places around it.
    fn cell<'r>(&self, row: &'r Row, col: usize, columns: &[usize]) -> Result<&'r str> {
        let text = self.field(row, col);
        let is_padded = matches!(text.as_bytes(), [b'0', b'0'..=b'9', b'0'..=b'9']);
        let (message, help) = if col >= row.len() {
            return Err(self.short_row(row, columns[columns.len() - 1] + 1));
        } else if is_padded
            && self.delimiter == b','
            && col > 0
            && self.field(row, col - 1).len() < 3
        {
            (
                "the comma before this may mark thousands",
                "write thousands with no mark, and cells with no leading 0",
            )
        } else if row.len() == 1 && self.is_after_gap(row) {
            ("the blank line above may be a missing cell", "write `NaN` there, or remove it")
        } else {
            return Ok(text);
        };
        Err(self.fault(AMBIGUOUS_TABLE, row, col, message).help(help))
    }

    /// Whether a blank line divides it from an earlier row.
    fn is_after_gap(&self, row: &Row) -> bool {
        !std::ptr::eq(row, &self.rows[0])
            && self.body[..file_offset(self.body, row)].ends_with("\n\n")
    }

    fn no_grid(&self) -> Box<Diagnostic> {
        let help = "each cell of a table holds one number, or with `of chars` one character";
        damaged(format!("{} holds no grid", self.file.name), help)
    }

    /// The error for a column, or past its end for the row, that `flag` can leave out or keep.
    fn doubt(&self, row: &Row, col: usize, readings: &str, flag: &str) -> Box<Diagnostic> {
        let message =
            format!("this {} may be {readings}", if col < row.len() { "column" } else { "row" });
        let help =
            format!("say `--{flag} yes` to leave it out, or `--{flag} no` to read it as data");
        self.fault(AMBIGUOUS_TABLE, row, col, &message).help(help)
    }

    /// An error that marks one field.
    fn fault(&self, code: Code, row: &Row, col: usize, message: &str) -> Box<Diagnostic> {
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

    fn short_row(&self, row: &Row, width: usize) -> Box<Diagnostic> {
        let message =
            format!("the row has {}, but others have {width}", counted(row.len(), "cell"));
        self.fault(ROW_LENGTH, row, row.len(), &message).help(
            "all rows have one length; if a comma is a decimal mark, \
             save the table with semicolons between its cells",
        )
    }

    fn bad_cell(&self, row: &Row, col: usize, are_chars: bool) -> Box<Diagnostic> {
        let text = self.field(row, col);
        if text.contains([UNDECODED, '\0']) {
            return self.file.not_text(line_of(self.body, row));
        }
        let needed = if are_chars { "one character" } else { "a number" };
        let message = format!("each cell must be {needed}, but one is {}", quoted(text));
        let is_first = self.rows.first().is_some_and(|first| std::ptr::eq(first, row));
        let values = (0..row.len()).filter(|&col| self.is_value(self.field(row, col))).count();
        let may_be_header = is_first
            && self.header.is_none()
            && (values == 0 || labels::is_word(self.field(row, 0)));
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
