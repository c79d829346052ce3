//! What stands around a table: titles, comments, a header of words, footers and empty cells.

use std::ops::Range;

use super::labels::{are_distinct, is_phrase};
use super::records::line_of;
use super::{Row, Table, is_failed_formula, is_missing};
use crate::diagnostic::Result;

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
    /// Drops the notes and the margin, takes out a header of words, and gives the columns that are
    /// left.
    pub(super) fn strip_notes(&mut self) -> Result<Range<usize>> {
        let usual = self.usual().ok_or_else(|| self.no_grid())?;
        let is_empty = |row: &Row| self.filled(row).is_empty();
        let is_footer = |row: &Row| is_empty(row) || self.is_note(row, usual, false);
        let tail = self.rows.iter().rposition(|row| !is_footer(row)).map_or(0, |last| last + 1);
        let end = tail + self.rows[tail..].iter().take_while(|row| is_empty(row)).count();

        let is_title = |row: &Row| is_empty(row) || self.is_note(row, usual, true);
        let titles = self.rows[..end].iter().take_while(|row| is_title(row)).count();
        let title = self.rows[..titles].iter().rposition(|row| !is_empty(row));
        // Above a header, whatever starts with a word and is short of a row is a title.
        let is_remark =
            |row: &Row| self.filled(row).end < usual.end && self.starts_with_phrase(row);
        let header = self.rows[..end].iter().position(|row| !is_title(row) && !is_remark(row));
        let header = header.filter(|&nth| self.is_header(&self.rows[nth], usual));
        self.has_short_header = header.is_none()
            && title.is_some_and(|nth| {
                nth + 1 == titles && self.is_short_header(&self.rows[nth], usual)
            });

        // Empty rows that lead to a footer are no part of the grid.
        self.rows.truncate(if end < self.rows.len() { tail } else { end });
        let above = header.or(title).map_or(0, |nth| nth + 1).min(self.rows.len());
        self.header = self.rows.drain(..above).next_back().filter(|_| header.is_some());
        self.strip_margin(usual)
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

    /// From the first field that is not empty to the last.
    pub(super) fn filled(&self, row: &Row) -> Range<usize> {
        let mut filled = (0..row.len()).filter(|&col| !self.field(row, col).is_empty());
        filled.next().map_or(0..0, |first| first..filled.next_back().unwrap_or(first) + 1)
    }

    /// A field on its own needs more than one letter, since `l2` may be a slip.
    fn starts_with_phrase(&self, row: &Row) -> bool {
        let filled = self.filled(row);
        let first = self.field(row, filled.start);
        let is_long =
            filled.len() > 1 || first.matches(|c: char| !c.is_ascii_digit()).nth(1).is_some();
        !self.is_value(first) && is_phrase(first) && is_long
    }

    /// Whether the row is a comment, or is words in another shape than a row of the grid has.
    fn is_note(&self, row: &Row, usual: Usual, is_above: bool) -> bool {
        let filled = self.filled(row);
        let first = self.field(row, filled.start);
        // A quote that is never closed takes in all later rows.
        if self.is_value(first) || is_failed_formula(first) || first.contains('\n') && !is_above {
            return false;
        }
        let names =
            filled.clone().skip(1).filter(|&col| self.is_name(self.field(row, col))).count();
        let is_words = names + 1 == filled.len() || self.delimiter == b' ' && names > 0;
        let is_other_shape = match (is_words, usual.is_labelled) {
            (true, _) if row.len() != usual.width => true,
            (true, false) => filled.end < usual.end || filled.start > usual.start + 1,
            (false, false) => is_above && row.len() < usual.width,
            (_, true) => false,
        };
        let is_comment = first.starts_with('#') && row.len() != usual.width
            || line_of(self.body, row).starts_with("# ");
        is_comment || is_other_shape && self.starts_with_phrase(row)
    }

    fn are_names(&self, row: &Row) -> bool {
        let names = self.across(row, self.filled(row));
        are_distinct(&names)
            && names.iter().all(|&name| self.is_name(name) || name == "#" && !self.wants_chars)
    }

    fn is_header(&self, row: &Row, usual: Usual) -> bool {
        let is_wide = (usual.end..=usual.width).contains(&self.filled(row).end);
        self.options.has_header != Some(false) && is_wide && self.are_names(row)
    }

    /// As R writes it, with no field above the rows' names.
    fn is_short_header(&self, row: &Row, usual: Usual) -> bool {
        let is_terse = row.iter().all(|name| !name.contains([' ', '#']));
        row.len() > 1 && row.len() + 1 == usual.width && is_terse && self.are_names(row)
    }

    /// Drops the empty rows around the grid, and gives the columns inside the empty ones.
    fn strip_margin(&mut self, usual: Usual) -> Result<Range<usize>> {
        // A word with nothing after it may be a note, or may name a row of missing cells.
        let is_bare = |row: &&Row| self.filled(row).len() <= usize::from(usual.is_labelled);
        let top = self.rows.iter().take_while(is_bare).count();
        let end = self.rows.len() - self.rows[top..].iter().rev().take_while(is_bare).count();
        let inner = &self.rows[top..end];
        let filled = inner.iter().chain(&self.header).map(|row| self.filled(row));
        let filled = filled.filter(|filled| !filled.is_empty());
        let columns = filled.reduce(|a, b| a.start.min(b.start)..a.end.max(b.end));
        let mut columns = columns.filter(|_| top < end).ok_or_else(|| self.no_grid())?;

        // A header tells an empty column, which has a name, from a margin.
        let width = inner.iter().map(Row::len).min().unwrap_or(0).max(columns.end);
        if self.header.is_none() && columns.len() < width {
            let col = if columns.start > 0 { 0 } else { columns.end };
            if !self.is_margin(&inner[0], col, self.options.has_index, self.takes_missing)? {
                columns = 0..width;
            }
        }
        let edge = || self.rows[..top].iter().chain(&self.rows[end..]);
        let may_be_cells = self.takes_missing || edge().any(|row| !self.filled(row).is_empty());
        if let Some(row) = edge().next()
            && self.is_margin(row, row.len(), self.options.has_header, may_be_cells)?
        {
            self.rows.truncate(end);
            self.rows.drain(..top);
        }
        Ok(columns)
    }

    /// `has_labels` is what the user said of the first row, or of the first column.
    fn is_margin(
        &self,
        row: &Row,
        col: usize,
        has_labels: Option<bool>,
        may_be_cells: bool,
    ) -> Result<bool> {
        match self.options.has_margin {
            Some(said) => Ok(said),
            None if has_labels == Some(false) && self.takes_missing => Ok(false),
            None if may_be_cells => {
                Err(self.doubt(row, col, "missing cells, or a margin", "margin"))
            }
            None => Ok(true),
        }
    }
}
