//! Finds the grid in a table: what is a title, a header row, an index column or just empty.

use std::ops::Range;

use csv::StringRecord;

use super::{Table, TableOptions, field, is_missing, line_of};
use crate::diagnostic::Result;
use crate::diagnostic::codes::input::AMBIGUOUS_TABLE;
use crate::input::formats::damaged;
use crate::input::number;

/// A count that is shorter than this is too likely to be chance.
const SHORTEST_SUSPECT: usize = 4;
const INDEX_NAMES: [&str; 8] = ["", "#", "id", "index", "row", "no", "y", "unnamed: 0"];

/// How many fields a row has, without the empty ones at its end.
fn filled(row: &StringRecord) -> usize {
    (0..row.len()).rfind(|&col| !row[col].is_empty()).map_or(0, |last| last + 1)
}

/// Such as `#DIV/0!`, `#NAME?` or `Err:502`: a cell of the grid, and never a title or a name.
pub(super) fn is_failed_formula(text: &str) -> bool {
    let is_code = text.starts_with('#') && text.ends_with(['!', '?']) && !text.contains(' ');
    is_code || text.starts_with("Err:")
}

/// Whether these are 0, 1, 2, ... or 1, 2, 3, ...
fn counts<'a>(texts: impl Iterator<Item = &'a str>) -> bool {
    let mut numbers = texts.map(number::integer);
    matches!(numbers.next(), Some(Some(first @ (0 | 1)))
        if numbers.by_ref().zip(first + 1..).all(|(number, next)| number == Some(next)))
}

/// Whether they rise or fall by one fixed step, as a ramp of data or a list of coordinates does.
fn is_ramp<'a>(texts: impl Iterator<Item = &'a str>) -> bool {
    let numbers: Option<Vec<f64>> = texts.map(number::float).collect();
    let Some(numbers @ [first, second, _, ..]) = numbers.as_deref() else { return false };
    let step = second - first;
    step != 0.0 && numbers.windows(2).all(|pair| ((pair[1] - pair[0]) / step - 1.0).abs() < 1e-3)
}

impl Table<'_> {
    /// Drops the rows that are not the grid's, and gives the columns that are.
    pub(super) fn strip_frame(&mut self, options: &TableOptions) -> Result<Range<usize>> {
        self.rows.retain(|row| row.len() > 1 || !line_of(self.body, row).trim().is_empty());
        while self.rows.len() > 1 && self.rows.last().is_some_and(|row| self.is_footer(row)) {
            self.rows.pop();
        }
        let usual = self.rows[self.rows.len() / 2..].iter().map(filled).max().unwrap_or(0);
        let titles = self.rows.iter().take_while(|row| self.is_title(row, usual)).count();
        if titles == self.rows.len() {
            return Err(self.no_grid());
        }
        // A title as wide as the rows, or short only of a name for the index, is their header.
        let is_wide = |row: &StringRecord| filled(row) + 1 >= usual && filled(row) > 1;
        let mut header = self.rows.drain(..titles).rfind(|row| filled(row) > 0).filter(is_wide);

        let all = || self.rows.iter().chain(&header);
        let margin = |row: &StringRecord| row.iter().position(|text| !text.is_empty());
        let start = self.rows.iter().filter_map(margin).min().unwrap_or(0);
        let mut columns = start..self.rows.iter().map(filled).max().unwrap_or(0);
        // A named column that is wholly empty is one of missing cells.
        columns.end =
            all().map(filled).max().filter(|&end| self.rows[0].len() >= end).unwrap_or(columns.end);
        if header.is_none() && self.first_row_is_header(options, &columns)? {
            header = Some(self.rows.remove(0));
        }
        if self.rows.is_empty() {
            return Err(self.no_grid());
        }
        if self.first_column_is_index(options, header.as_ref(), &columns)? {
            columns.start += 1;
        }
        if columns.is_empty() { Err(self.no_grid()) } else { Ok(columns) }
    }

    fn no_grid(&self) -> Box<crate::diagnostic::Diagnostic> {
        let help = "each cell of a table holds one number, or with `of chars` one character";
        damaged(format!("{} holds no grid", self.file.name), help)
    }

    fn is_text(&self, text: &str) -> bool {
        !is_missing(text) && !self.is_value(text) && !is_failed_formula(text)
    }

    fn is_footer(&self, row: &StringRecord) -> bool {
        let is_note = self.is_text(field(row, 0)) && row.iter().all(|text| !self.is_value(text));
        filled(row) == 0 || is_note && (filled(row) == 1 || self.delimiter == b' ')
    }

    /// Empty, or words with no values, or a remark such as `Year, 2024` that is short of a row.
    fn is_title(&self, row: &StringRecord, usual: usize) -> bool {
        let first = field(row, 0);
        // A whole row of values after one odd cell is data with a mistake in it.
        let is_whole = filled(row) == usual && row.iter().skip(1).all(|text| self.is_value(text));
        let is_comment =
            first == "#" || first.starts_with("# ") || first.starts_with('#') && !is_whole;
        let is_remark = self.is_text(first) && (filled(row) < usual || is_comment);
        let has_words = row.iter().any(|text| self.is_text(text));
        filled(row) == 0
            || has_words && row.iter().all(|text| !self.is_value(text))
            || is_remark && !self.rows.last().is_some_and(|last| self.is_text(field(last, 0)))
    }

    fn column(&self, col: usize, from: usize) -> impl Iterator<Item = &str> {
        self.rows[from..].iter().map(move |row| field(row, col))
    }

    fn first_row_is_header(&self, options: &TableOptions, columns: &Range<usize>) -> Result<bool> {
        if let Some(said) = options.has_header {
            return Ok(said);
        }
        let [first, second, ..] = &self.rows[..] else { return Ok(false) };
        let part = |row, from| (from..columns.end).map(move |col| field(row, col));
        let (corner, rest) = (field(first, columns.start), columns.start + 1);
        let labels = || self.column(columns.start, 1);
        let has_labels = counts(labels()) || labels().all(|text| self.is_text(text));
        if !self.is_value(corner) && has_labels && counts(part(first, rest)) {
            return Ok(true);
        }
        let is_doubtful = if self.is_value(corner) {
            let is_long = columns.len() >= SHORTEST_SUSPECT;
            is_long && counts(part(first, columns.start)) && !is_ramp(part(second, columns.start))
        } else {
            is_ramp(part(first, rest)) && is_ramp(labels())
        };
        if !is_doubtful {
            return Ok(false);
        }
        let message = "the first row may be cells, or may number the columns";
        Err(self
            .fault(AMBIGUOUS_TABLE, first, first.len(), message)
            .help("say `--header yes` to leave it out, or `--header no` to keep it"))
    }

    fn first_column_is_index(
        &self,
        options: &TableOptions,
        header: Option<&StringRecord>,
        columns: &Range<usize>,
    ) -> Result<bool> {
        if let Some(said) = options.has_index {
            return Ok(said);
        }
        let labels = || self.column(columns.start, 0);
        if columns.len() < 2 {
            return Ok(false);
        }
        if self.rows.len() > 1 && labels().all(|text| self.is_text(text)) {
            return Ok(true);
        }
        let is_counting = counts(labels());
        if let Some(header) = header {
            let name = field(header, columns.start).to_lowercase();
            let is_named = INDEX_NAMES.contains(&name.as_str()) || name.contains(['/', '\\']);
            let is_unnamed = name.is_empty() || header.len() + 1 == self.rows[0].len();
            let numbers_columns = counts(header.iter().skip(columns.start + 1).take(2));
            if name.is_empty()
                || is_counting
                    && (is_named || is_unnamed || numbers_columns && !self.is_value(&name))
            {
                return Ok(true);
            }
        }
        let is_long = self.rows.len() >= SHORTEST_SUSPECT;
        if !(is_counting && is_long) || is_ramp(self.column(columns.start + 1, 0)) {
            return Ok(false);
        }
        let message = "the first column may be cells, or may number the rows";
        Err(self
            .fault(AMBIGUOUS_TABLE, &self.rows[0], columns.start, message)
            .help("say `--index yes` to leave it out, or `--index no` to keep it"))
    }
}
