//! A table of records, whose columns are found by their names: what `--table` gives a `read table`.

use unicode_normalization::UnicodeNormalization;

use super::labels::{counts, is_phrase, names_totals};
use super::records::{self, file_offset, line_of, one_char};
use super::{Row, Table, TableOptions, is_failed_formula, is_missing};
use crate::diagnostic::codes::input::{AMBIGUOUS_TABLE, BAD_VALUE, MISSING_COLUMN, ROW_LENGTH};
use crate::diagnostic::{Diagnostic, Result, counted, quoted};
use crate::input::formats::{TextFile, damaged};
use crate::input::{UNDECODED, converted};
use crate::program::{Type, Value};

/// The values of each of the columns that have these names and types.
pub(in crate::input::formats) fn read(
    file: &TextFile,
    wanted: &[(&str, Type)],
    options: TableOptions,
) -> Result<Vec<Vec<Value>>> {
    let names: Vec<String> = wanted.iter().map(|column| folded(column.0)).collect();
    let mut table = Table::below_header(file, &names, options)?;
    let header = table.header.clone().unwrap_or_default();
    let columns = wanted.iter().map(|column| table.column_named(&header, column.0));
    let mut columns = columns.collect::<Result<Vec<_>>>()?;
    if table.has_unnamed_index(&header)? {
        columns.iter_mut().for_each(|col| *col += 1);
        table.has_short_header = true;
    }
    table.keep_records(&header, &columns)?;
    let typed = || columns.iter().zip(wanted);
    let numeric: Vec<_> = typed().filter(|it| it.1.1 != Type::Char).map(|it| *it.0).collect();
    let mark = table.decimal_mark(&numeric)?;
    let mut lists = vec![Vec::new(); columns.len()];
    for row in &table.rows {
        for (list, (&col, &(name, ty))) in lists.iter_mut().zip(typed()) {
            let text = table.field(row, col);
            let value = match ty {
                Type::Char => one_char(text).map(Value::Char),
                _ if is_missing(text) => None,
                _ => mark
                    .number(text)
                    .filter(|n| !n.float().is_nan())
                    .and_then(|n| converted(&n, ty)),
            };
            list.push(value.ok_or_else(|| table.bad_field(row, col, name, ty))?);
        }
    }
    Ok(lists)
}

/// A name without what makes no difference to it: its letter case, and how its words are joined.
/// NumPy puts a `#` before the header.
fn folded(name: &str) -> String {
    let words =
        name.trim_start_matches('#').split(|c: char| c.is_whitespace() || "_-.".contains(c));
    let words: Vec<&str> = words.filter(|word| !word.is_empty()).collect();
    words.join("_").to_lowercase().nfc().collect()
}

impl<'a> Table<'a> {
    /// The rows below the one that has the most of the names. That row also shows the delimiter.
    fn below_header(file: &'a TextFile, names: &[String], options: TableOptions) -> Result<Self> {
        let (body, likely) = records::delimited(file.text, false, options.decimal);
        let mut best: Option<(usize, usize, Table)> = None;
        for delimiter in [likely, b',', b';', b'\t', b'|', b' '] {
            let table = Table::split(file, body, delimiter, options, false)?;
            let score = |row: &Row| {
                let fields: Vec<_> =
                    (0..row.len()).map(|col| folded(table.field(row, col))).collect();
                names.iter().filter(|name| fields.contains(name)).count()
            };
            let mut found = (0, table.rows.iter().position(|row| row.len() > 1).unwrap_or(0));
            for (nth, row) in table.rows.iter().enumerate() {
                // A title may be just the one name, and then the header below it is wider.
                let is_wider = row.len() > table.rows[found.1].len();
                match score(row) {
                    now if now > found.0 || now == names.len() && is_wider => found = (now, nth),
                    _ if found.0 == names.len() => break,
                    _ => {}
                }
            }
            if best.as_ref().is_none_or(|best| found.0 > best.0) {
                best = Some((found.0, found.1, table));
            }
            if found.0 == names.len() {
                break;
            }
        }
        let (_, nth, mut table) = best.expect("a delimiter was tried");
        // In a lone column, a comma or a space is part of a number.
        if table.rows.get(nth).is_some_and(|row| row.len() == 1) && table.delimiter != b'\t' {
            let start = file_offset(body, &table.rows[nth]);
            table = Table::split(file, body, b'\t', options, false)?;
            table.rows.retain(|row| file_offset(body, row) >= start);
        } else {
            table.rows.drain(..nth.min(table.rows.len()));
        }
        if table.rows.is_empty() {
            return Err(damaged(format!("{} has no header", file.name), "save it again as CSV"));
        }
        table.header = Some(table.rows.remove(0));
        Ok(table)
    }

    /// The exact spelling decides between columns whose names differ only in letter case.
    fn column_named(&self, header: &Row, name: &str) -> Result<usize> {
        let heading = |col: &usize| self.field(header, *col);
        let mut found: Vec<_> =
            (0..header.len()).filter(|col| folded(heading(col)) == folded(name)).collect();
        if found.iter().any(|col| heading(col) == name) {
            found.retain(|col| heading(col) == name);
        }
        let line = line_of(self.body, header);
        match found[..] {
            [col] => Ok(col),
            [] if line.contains(UNDECODED) => Err(self.file.not_text(line)),
            [] => {
                let message = format!("no column is named {}", quoted(name));
                let help = "each name after `of` needs a heading, in any letter case; \
                            rename the column, or the name in the rule file";
                Err(self.fault(MISSING_COLUMN, header, header.len(), &message).help(help))
            }
            [_, second, ..] => {
                let message = format!("two columns are named {}", quoted(name));
                Err(self.fault(AMBIGUOUS_TABLE, header, second, &message).help("rename one"))
            }
        }
    }

    /// Whether the rows start with names that have no heading, as R writes them.
    fn has_unnamed_index(&self, header: &Row) -> Result<bool> {
        let is_longer =
            |row: &Row| row.len() == header.len() + 1 && self.filled(row).end == row.len();
        if self.rows.is_empty() || !self.rows.iter().all(is_longer) {
            return Ok(false);
        }
        match self.options.has_index {
            Some(said) => Ok(said),
            // A decimal comma gives a row one more field too, but never quotes.
            None if counts(&self.down(0, 0))
                && line_of(self.body, &self.rows[0]).starts_with('"') =>
            {
                Ok(true)
            }
            None => Err(self.long_row(&self.rows[0], header.len()).help(
                "if the first column names the rows, say `--index yes`; \
                 if a comma is a decimal mark, save the table with semicolons between its cells",
            )),
        }
    }

    /// Leaves out empty rows, comments, footers and totals, and refuses rows that are out of step.
    fn keep_records(&mut self, header: &Row, columns: &[usize]) -> Result<()> {
        let width = header.len() + usize::from(self.has_short_header);
        let has_value = |row: &Row| {
            let is_value = |text| self.is_value(text) || one_char(text).is_some();
            columns.iter().any(|&col| is_value(self.field(row, col)))
        };
        let is_blank = |row: &Row| width > 1 && self.filled(row).is_empty();
        let is_marked = |row: &Row| self.field(row, 0).starts_with("# ");
        let is_comment = |row: &Row| match self.field(row, 0) {
            first if is_missing(first) || is_failed_formula(first) => false,
            first => {
                first.starts_with('#') && !has_value(row) || is_marked(row) && row.len() < width
            }
        };
        let is_footer = |row: &Row| {
            let (filled, line) = (self.filled(row), line_of(self.body, row));
            let text = line.trim_matches([self.delimiter as char, ' ', '"']);
            // A short label before empty fields, such as `3 June`, is a record that lacks its values.
            let least_words =
                if row.len() < width || columns.contains(&filled.start) { 2 } else { 3 };
            let is_remark = text.contains(": ") || text.split(' ').count() >= least_words;
            is_remark
                && is_phrase(self.field(row, filled.start))
                && filled.len() < width
                && !has_value(row)
        };
        let is_skipped = |row: &Row| is_blank(row) || is_comment(row);
        let end = self.rows.iter().rposition(|row| !is_skipped(row) && !is_footer(row));
        let mut kept: Vec<Row> = Vec::new();
        for row in self.rows[..end.map_or(0, |last| last + 1)].iter().filter(|row| !is_skipped(row))
        {
            // A last row with no label, below rows that all have one, may be their sums.
            let is_unlabelled = end.is_some_and(|last| std::ptr::eq(row, &self.rows[last]))
                && !columns.contains(&0)
                && self.field(row, 0).is_empty()
                && kept.len() > 1
                && kept.iter().all(|row| !self.field(row, 0).is_empty());
            if is_unlabelled || names_totals(self.field(row, self.filled(row).start)) {
                match self.options.has_totals {
                    Some(true) => continue,
                    Some(false) => {}
                    None => {
                        return Err(self.doubt(row, row.len(), "a record, or totals", "totals"));
                    }
                }
            }
            if is_marked(row) {
                let message = "this row may be a record, or a comment";
                return Err(self
                    .fault(AMBIGUOUS_TABLE, row, 0, message)
                    .help("remove it, or its `#`"));
            }
            self.must_be_in_step(row, width)?;
            kept.push(row.clone());
        }
        // A quote that is never closed takes in all later rows.
        if let Some(last) = self.rows.last()
            && last.iter().next_back().is_some_and(|text| text.trim_end().contains('\n'))
            && !self.body.trim_end().ends_with('"')
        {
            let message = "this quote is never closed";
            return Err(self.fault(BAD_VALUE, last, last.len() - 1, message).help("close it"));
        }
        self.rows = kept;
        Ok(())
    }

    fn must_be_in_step(&self, row: &Row, width: usize) -> Result<()> {
        if self.filled(row).end > width {
            return Err(self.long_row(row, width).help(
                "if a comma is a decimal mark or marks thousands, \
                 save the table with semicolons between its cells",
            ));
        }
        match row.len() {
            // Among spaces, nothing shows which field was left out.
            length if length < width && self.delimiter == b' ' => Err(self.short_row(row, width)),
            1 if width == 1 && self.is_after_gap(row) => {
                let message = "the blank line above may be a missing value";
                Err(self.fault(AMBIGUOUS_TABLE, row, 0, message).help("fill it in, or remove it"))
            }
            _ => Ok(()),
        }
    }

    fn long_row(&self, row: &Row, width: usize) -> Box<Diagnostic> {
        let message =
            format!("the row has {}, but the header has {width}", counted(row.len(), "field"));
        self.fault(ROW_LENGTH, row, width, &message)
    }

    fn bad_field(&self, row: &Row, col: usize, name: &str, ty: Type) -> Box<Diagnostic> {
        let text = self.field(row, col);
        if text.contains(UNDECODED) {
            return self.file.not_text(line_of(self.body, row));
        }
        if is_missing(text) {
            let help = "fill it in, or remove the row: a list has no missing values";
            let message = format!("the value of {} is missing", quoted(name));
            return self.fault(BAD_VALUE, row, col, &message).help(help);
        }
        let (needed, help) = match ty {
            _ if is_failed_formula(text) => {
                ("a value", "mend the formula in the spreadsheet".into())
            }
            Type::Char => ("one character", "mend it".into()),
            Type::Int if self.is_value(text) => {
                ("an integer", format!("for fractions, write `float {name}` in the rule file"))
            }
            _ => (
                "a number",
                "write only the number, as in `-12.5`, with no unit and one decimal mark".into(),
            ),
        };
        let message =
            format!("each {} must be {needed}, but one is {}", quoted(name), quoted(text));
        self.fault(BAD_VALUE, row, col, &message).help(help)
    }
}
