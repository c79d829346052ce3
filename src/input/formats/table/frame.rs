//! Finds the grid in a table. What may be cells is never dropped, and what may be labels or totals
//! is never kept, unless a flag says so.

use std::ops::Range;

use csv::StringRecord as Row;

use super::labels::*;
use super::{DecimalMark, Table, is_failed_formula, is_missing, line_of};
use crate::diagnostic::codes::input::AMBIGUOUS_TABLE;
use crate::diagnostic::{Diagnostic, Result};
use crate::input::formats::damaged;

/// What the rows of values have in common.
#[derive(Clone, Copy)]
struct Usual {
    width: usize,
    /// Where their fields that are not empty start and end.
    start: usize,
    end: usize,
    /// They start with a word.
    is_labelled: bool,
}

impl Table<'_> {
    /// Drops the rows that are not the grid's, and gives the columns that are, their decimal mark,
    /// and whether there was a header.
    pub(super) fn strip_frame(&mut self) -> Result<(Vec<usize>, DecimalMark, bool)> {
        let usual = self.usual().ok_or_else(|| self.no_grid())?;
        let (mut header, has_short_header) = self.strip_notes(usual);
        let mut columns = self.strip_margin(usual, header.as_ref())?;
        let first = self.rows.first().ok_or_else(|| self.no_grid())?;
        let is_header = match self.options.has_header {
            _ if header.is_some() => false,
            Some(true) if has_short_header => counts(&self.across(first, columns.clone())),
            Some(said) => said,
            None => self.first_row_is_header(&columns)?,
        };
        if is_header {
            header = Some(self.rows.remove(0));
        }
        if self.rows.is_empty() {
            return Err(self.no_grid());
        }
        let has_index = match self.options.has_index {
            Some(said) => said,
            None => self.first_column_is_index(header.as_ref(), has_short_header, &columns)?,
        };
        let index = has_index.then(|| columns.next()).flatten();
        let mut columns: Vec<usize> = columns.collect();
        if columns.is_empty() {
            return Err(self.no_grid());
        }
        self.must_not_list_points(header.as_ref(), &columns)?;
        let mark = self.decimal_mark(&columns)?;
        self.strip_totals(header.as_ref(), index, &mut columns, mark)?;
        if self.rows.is_empty() || columns.is_empty() {
            Err(self.no_grid())
        } else {
            Ok((columns, mark, header.is_some()))
        }
    }

    fn no_grid(&self) -> Box<Diagnostic> {
        let help = "each cell of a table holds one number, or with `of chars` one character";
        damaged(format!("{} holds no grid", self.file.name), help)
    }

    /// The error for a part of the table that `flag` can leave out or keep.
    fn doubt(&self, row: &Row, col: usize, message: &str, flag: &str) -> Box<Diagnostic> {
        self.fault(AMBIGUOUS_TABLE, row, col, message).help(format!(
            "say `--{flag} yes` to leave it out, or `--{flag} no` to read it as cells"
        ))
    }

    fn across<'r>(&self, row: &'r Row, columns: impl Iterator<Item = usize>) -> Vec<&'r str> {
        columns.map(|col| self.field(row, col)).collect()
    }

    fn down(&self, col: usize, from: usize) -> Vec<&str> {
        self.rows[from..].iter().map(|row| self.field(row, col)).collect()
    }

    /// From the first field that is not empty to the last.
    fn filled(&self, row: &Row) -> Range<usize> {
        let mut filled = (0..row.len()).filter(|&col| !self.field(row, col).is_empty());
        filled.next().map_or(0..0, |first| first..filled.next_back().unwrap_or(first) + 1)
    }

    fn is_name(&self, text: &str) -> bool {
        !self.is_value(text) && is_word(text)
    }

    fn usual(&self) -> Option<Usual> {
        let is_cell = |text: &str| self.is_value(text) || is_missing(text) && !text.is_empty();
        let has_cell = |row: &&Row| (0..row.len()).any(|col| is_cell(self.field(row, col)));
        let rows: Vec<&Row> = self.rows.iter().filter(has_cell).collect();
        // Titles hold anything, so the later rows decide.
        let rows = &rows[rows.len() / 2..];
        let start = rows.iter().map(|row| self.filled(row).start).min()?;
        Some(Usual {
            width: rows.iter().map(|row| row.len()).max()?,
            start,
            end: rows.iter().map(|row| self.filled(row).end).max()?,
            is_labelled: self.is_name(self.field(rows[0], start)),
        })
    }

    /// Whether the row is a comment, or is words in another shape than a row of the grid has.
    fn is_note(&self, row: &Row, usual: Usual, may_hold_values: bool) -> bool {
        let (filled, line) = (self.filled(row), line_of(self.body, row));
        let first = self.field(row, filled.start);
        let is_comment =
            line.starts_with("# ") || first.starts_with('#') && row.len() != usual.width;
        if self.is_value(first)
            || is_failed_formula(first)
            || first.contains('\n') && !may_hold_values
        {
            return false;
        }
        let is_words = filled.clone().skip(1).all(|col| self.is_name(self.field(row, col)));
        let is_short = row.len() < usual.width;
        let is_prose = self.delimiter == b' '
            && filled.clone().any(|col| col > 0 && self.is_name(self.field(row, col)));
        is_comment
            || is_prose && row.len() != usual.width
            || is_phrase(first)
                && match usual.is_labelled {
                    true => is_words && row.len() != usual.width,
                    false if is_words => {
                        row.len() != usual.width || filled.len() < usual.end - usual.start
                    }
                    false => may_hold_values && is_short,
                }
    }

    /// Drops the titles and footers, and takes out a header of words. It also says whether the last
    /// title may be a header as R writes it, which has no field above the rows' names.
    fn strip_notes(&mut self, usual: Usual) -> (Option<Row>, bool) {
        let is_empty = |row: &Row| self.filled(row).is_empty();
        let is_footer = |row: &Row| self.is_note(row, usual, false);
        let tail = self.rows.iter().rev().take_while(|row| is_empty(row) || is_footer(row));
        let footers =
            tail.enumerate().filter(|(_, row)| !is_empty(row)).last().map_or(0, |(nth, _)| nth + 1);

        let are_names = |row: &Row| {
            let names = self.across(row, self.filled(row));
            are_distinct(&names)
                && names.iter().all(|&name| {
                    self.is_name(name) || name == "#" && !self.wants_chars && self.delimiter != b' '
                })
        };
        let is_header = |row: &Row| {
            let filled = self.filled(row);
            let is_wide =
                filled.start <= usual.start + 1 && (usual.end..=usual.width).contains(&filled.end);
            self.options.has_header != Some(false) && is_wide && are_names(row)
        };
        let is_title = |row: &Row| is_empty(row) || self.is_note(row, usual, true);
        // Above a header, whatever starts with a word and is short of a row is a title.
        let may_be_title = |row: &Row| {
            let first = self.field(row, 0);
            is_title(row)
                || self.filled(row).end < usual.end && !self.is_value(first) && is_phrase(first)
        };
        let above = self.rows.iter().take_while(|row| may_be_title(row) || is_header(row));
        let header = above.enumerate().find(|(_, row)| is_header(row)).map(|(nth, _)| nth);
        let titles = self.rows.iter().take_while(|row| is_title(row)).count();
        let title = self.rows[..titles].iter().rposition(|row| !is_empty(row));
        let is_short_header = title.is_some_and(|nth| {
            let row = &self.rows[nth];
            let is_terse = self.delimiter == b' ' || row.iter().all(|name| !name.contains(' '));
            nth + 1 == titles
                && row.len() > 1
                && row.len() + 1 == usual.width
                && is_terse
                && are_names(row)
        });

        self.rows.truncate(self.rows.len() - footers);
        let above = header.or(title).map_or(0, |nth| nth + 1).min(self.rows.len());
        let last = self.rows.drain(..above).next_back();
        (last.filter(|_| header.is_some()), is_short_header && header.is_none())
    }

    /// Drops the empty rows around the grid, and gives the columns inside the empty ones.
    fn strip_margin(&mut self, usual: Usual, header: Option<&Row>) -> Result<Range<usize>> {
        // A word with nothing after it may be a note, or may name a row of missing cells.
        let is_bare = |row: &&Row| self.filled(row).len() <= usize::from(usual.is_labelled);
        let top = self.rows.iter().take_while(is_bare).count();
        let end = self.rows.len() - self.rows[top..].iter().rev().take_while(is_bare).count();
        let mut edge = self.rows[..top].iter().chain(&self.rows[end..]);
        let is_margin =
            |row, col, is_kept: bool, may_be_cells: bool, message| match self.options.has_margin {
                Some(said) => Ok(said),
                None if is_kept => Ok(false),
                None if may_be_cells => Err(self.doubt(row, col, message, "margin")),
                None => Ok(true),
            };
        let may_be_cells =
            self.takes_missing || edge.clone().any(|row| !self.filled(row).is_empty());
        let (is_kept, message) = (
            self.options.has_header == Some(false) && self.takes_missing,
            "this row may be missing cells, or a margin",
        );
        let has_rows =
            edge.next().map(|row| is_margin(row, row.len(), is_kept, may_be_cells, message));
        let rows = if has_rows.transpose()? == Some(true) { top..end } else { 0..self.rows.len() };

        let filled = self.rows[top..end].iter().chain(header).map(|row| self.filled(row));
        let filled = filled.filter(|filled| !filled.is_empty());
        let mut columns = filled
            .reduce(|a, b| a.start.min(b.start)..a.end.max(b.end))
            .ok_or_else(|| self.no_grid())?;
        let width = self.rows[top..end].iter().map(Row::len).min().unwrap_or(0).max(columns.end);
        // A header tells an empty column, which has a name, from a margin.
        if header.is_none() && columns.len() < width {
            let (col, is_kept) = (
                if columns.start > 0 { 0 } else { columns.end },
                self.options.has_index == Some(false) && self.takes_missing,
            );
            let message = "this empty column may be missing cells, or a margin";
            if !is_margin(&self.rows[top], col, is_kept, self.takes_missing, message)? {
                columns = 0..width;
            }
        }
        self.rows.truncate(rows.end);
        self.rows.drain(..rows.start);
        Ok(columns)
    }

    /// For a first row that is not all words.
    fn first_row_is_header(&self, columns: &Range<usize>) -> Result<bool> {
        let [first, second, ..] = &self.rows[..] else { return Ok(false) };
        let (corner, inner) = (self.field(first, columns.start), columns.start + 1..columns.end);
        let start = if self.is_value(corner) { columns.start } else { inner.start };
        let at = |row, nth| self.field(&self.rows[row], start + nth).into();
        let mut is_doubtful = may_be_labels([self.rows.len(), columns.end - start], at);
        if (corner.is_empty() || self.is_name(corner)) && !inner.is_empty() {
            let (names, labels) = (self.across(first, inner.clone()), self.down(columns.start, 1));
            let are_both_distinct = are_distinct(&names) && are_distinct(&labels);
            let are_words = labels.iter().all(|label| self.is_name(label));
            let is_long_count =
                |texts: &[&str]| texts.len() > 1 && texts[0] == "0" && counts(texts);
            let are_fractions = self.across(second, inner).into_iter().all(is_unlike_a_label)
                && !names.iter().chain(&labels).any(|text| is_unlike_a_label(text));
            let do_both_count = counts(&names) && counts(&labels) && names.len() + labels.len() > 2;
            let is_told =
                are_words || are_fractions || is_long_count(&names) || is_long_count(&labels);
            if are_both_distinct && (do_both_count || corner.is_empty() && is_told) {
                return Ok(true);
            }
            is_doubtful |= are_words
                && names.len() > 2
                && ramp(&names).is_some()
                && ramp(self.across(second, columns.start + 1..columns.end)).is_none()
                || are_both_distinct && corner.is_empty()
                || are_words && names.len() > 1 && is_one_of(ROW_NAMES, corner);
        }
        let message = "the first row may be cells, or may name the columns";
        if is_doubtful { Err(self.doubt(first, first.len(), message, "header")) } else { Ok(false) }
    }

    fn first_column_is_index(
        &self,
        header: Option<&Row>,
        has_short_header: bool,
        columns: &Range<usize>,
    ) -> Result<bool> {
        if columns.len() < 2 {
            return Ok(false);
        }
        let labels = self.down(columns.start, 0);
        let name = header.map(|header| self.field(header, columns.start));
        let are_words =
            labels.iter().all(|label| self.is_name(label)) && (labels.len() > 1 || name.is_some());
        let is_named = name.is_some_and(|name| {
            let heads_numbers =
                header.is_some_and(|row| self.is_value(self.field(row, columns.start + 1)));
            is_one_of(ROW_NAMES, name)
                || name.ends_with("ID")
                || name.contains(['/', '\\'])
                || heads_numbers && !self.is_value(name)
        });
        let is_counted = (is_named || has_short_header) && labels.len() > 1 && counts(&labels);
        if (are_words || name == Some("")) && are_distinct(&labels) || is_counted {
            return Ok(true);
        }
        let at = |col, row: usize| self.field(&self.rows[row], columns.start + col).into();
        let may_be_names = has_short_header
            && !labels.iter().any(|label| is_unlike_a_label(label))
            && are_distinct(&labels);
        let heads_count =
            name.is_some_and(|name| !self.is_value(name)) && labels.len() > 2 && counts(&labels);
        if !(is_named
            || name == Some("")
            || may_be_names
            || heads_count
            || may_be_labels([columns.len(), labels.len()], at))
        {
            return Ok(false);
        }
        let message = "the first column may be cells, or may name the rows";
        Err(self.doubt(&self.rows[0], columns.start, message, "index"))
    }

    fn must_not_list_points(&self, header: Option<&Row>, columns: &[usize]) -> Result<()> {
        let is_list = match (header, columns) {
            _ if self.options.has_index == Some(false) => false,
            (Some(header), _) => name_points(&self.across(header, 0..header.len()), columns[0]),
            (None, &[x, y, _]) if !self.is_signed() => is_lattice(
                &self
                    .rows
                    .iter()
                    .map(|row| [x, y].map(|col| self.field(row, col)))
                    .collect::<Vec<_>>(),
            ),
            _ => false,
        };
        if !is_list {
            return Ok(());
        }
        let row = header.unwrap_or(&self.rows[0]);
        Err(self
            .fault(AMBIGUOUS_TABLE, row, row.len(), "this may be a list of points, and no grid")
            .help(
                "lay the values out in the grid's rows and columns, without coordinates or ids; \
             if every column holds cells, say `--index no`",
            ))
    }

    fn strip_totals(
        &mut self,
        header: Option<&Row>,
        index: Option<usize>,
        columns: &mut Vec<usize>,
        mark: DecimalMark,
    ) -> Result<()> {
        if self.is_signed() {
            return Ok(());
        }
        let (height, width) = (self.rows.len(), columns.len());
        let at = |row: usize, nth: usize| {
            Some(mark.number(self.field(&self.rows[row], columns[nth]))?.float())
        };
        let least = if header.is_some() || index.is_some() { 2 } else { TELLING_SUMS };
        let is_named = |row: &Row, col| is_one_of(TOTAL_NAMES, self.field(row, col));
        let is_total_row = |&row: &usize| {
            index.is_some_and(|col| is_named(&self.rows[row], col))
                || row + 1 == height && ends_in_sums([height, width], least, at)
        };
        let is_total_column = |&nth: &usize| {
            header.is_some_and(|header| is_named(header, columns[nth]))
                || nth + 1 == width && ends_in_sums([width, height], least, |nth, row| at(row, nth))
        };
        let rows: Vec<usize> = (0..height).filter(is_total_row).collect();
        let nths: Vec<usize> = (0..width).filter(is_total_column).collect();
        match (self.options.has_totals, rows.first(), nths.first()) {
            (None, Some(&row), _) => {
                let row = &self.rows[row];
                return Err(self.doubt(
                    row,
                    row.len(),
                    "this row may be cells, or totals",
                    "totals",
                ));
            }
            (None, _, Some(&nth)) => {
                let row = header.unwrap_or(&self.rows[0]);
                return Err(self.doubt(
                    row,
                    columns[nth],
                    "this column may be cells, or totals",
                    "totals",
                ));
            }
            (Some(true), ..) => {
                rows.into_iter().rev().for_each(|row| _ = self.rows.remove(row));
                nths.into_iter().rev().for_each(|nth| _ = columns.remove(nth));
            }
            _ => {}
        }
        Ok(())
    }
}
