//! Finds the labels and the totals of a table. What may be cells is never dropped, and what may be
//! labels or totals is never kept, unless a flag says so.

use std::ops::Range;

use super::labels::*;
use super::{DecimalMark, Row, Table};
use crate::diagnostic::codes::input::AMBIGUOUS_TABLE;
use crate::diagnostic::{Result, quoted};

impl Table<'_> {
    /// Drops the rows that are not the grid's, and gives the columns that are, with their decimal mark.
    pub(super) fn strip_frame(&mut self) -> Result<(Vec<usize>, DecimalMark)> {
        let mut columns = self.strip_notes()?;
        let is_header = match self.options.has_header {
            _ if self.header.is_some() => false,
            Some(true) if self.has_short_header => {
                counts(&self.across(&self.rows[0], columns.clone()))
            }
            Some(said) => said,
            None => self.first_row_is_header(&columns)?,
        };
        if is_header {
            self.header = Some(self.rows.remove(0));
        }
        if self.rows.is_empty() {
            return Err(self.no_grid());
        }
        let has_index =
            self.options.has_index.map_or_else(|| self.first_column_is_index(&columns), Ok)?;
        self.index = has_index.then(|| columns.next()).flatten();
        let mut columns: Vec<usize> = columns.collect();
        let mark = self.decimal_mark(&columns)?;
        self.must_not_list_points(&columns)?;
        self.strip_totals(&mut columns, mark)?;
        if self.rows.is_empty() || columns.is_empty() {
            Err(self.no_grid())
        } else {
            Ok((columns, mark))
        }
    }

    /// For a first row that is not all words.
    fn first_row_is_header(&self, columns: &Range<usize>) -> Result<bool> {
        let [first, second, ..] = &self.rows[..] else { return Ok(false) };
        let (corner, inner) = (self.field(first, columns.start), columns.start + 1..columns.end);
        let is_blank = corner.is_empty() || self.is_name(corner);
        let start = if is_blank { inner.start } else { columns.start };
        let at = |row, nth| self.field(&self.rows[row], start + nth).into();
        let size = [self.rows.len(), columns.end - start];
        let mut is_doubtful = may_be_labels(size, at) || may_be_axes(size, at);
        if inner.is_empty() {
            is_doubtful = corner == "0"
                && self
                    .down(columns.start, 1)
                    .iter()
                    .all(|text| text.len() > 1 && text.contains('.'));
        } else if is_blank {
            let (names, cells) = (self.across(first, inner.clone()), self.across(second, inner));
            let labels = self.down(columns.start, 1);
            let are_words = labels.iter().all(|label| self.is_name(label));
            let counts_from_0 =
                |texts: &[&str]| texts.len() > 1 && texts[0] == "0" && counts(texts);
            let are_unlike = cells.iter().all(|text| is_unlike_a_label(text))
                && !names.iter().chain(&labels).any(|text| is_unlike_a_label(text));
            let do_both_count = counts(&names) && counts(&labels) && names.len() + labels.len() > 2;
            let is_told =
                are_words || are_unlike || counts_from_0(&names) || counts_from_0(&labels);
            if are_distinct(&names) && are_distinct(&labels) {
                if do_both_count || corner.is_empty() && is_told {
                    return Ok(true);
                }
                let is_lone_ramp =
                    names.len() > 2 && ramp(&names).is_some() && ramp(&cells).is_none();
                is_doubtful |=
                    corner.is_empty() || are_words && (is_lone_ramp || names_rows(corner));
            }
        }
        match is_doubtful {
            true => Err(self.doubt(first, first.len(), "cells, or the columns' names", "header")),
            false => Ok(false),
        }
    }

    fn first_column_is_index(&self, columns: &Range<usize>) -> Result<bool> {
        if columns.len() < 2 {
            return Ok(false);
        }
        let labels = self.down(columns.start, 0);
        let heading =
            |nth| self.header.as_ref().map(|header| self.field(header, columns.start + nth));
        let name = heading(0).filter(|name| !self.is_value(name));
        let heads_numbers = heading(1).is_some_and(|next| self.is_value(next));
        let is_named =
            name.is_some_and(|name| name.is_empty() || names_rows(name) || heads_numbers);
        let are_words =
            labels.iter().all(|label| self.is_name(label)) && labels.len() + name.iter().len() > 1;
        let is_count = labels.len() > 1 && counts(&labels);
        if (are_words || name == Some("")) && are_distinct(&labels)
            || is_count && (is_named || self.has_short_header)
        {
            return Ok(true);
        }
        let at = |col, row: usize| self.field(&self.rows[row], columns.start + col).into();
        let is_doubtful = is_named
            || name.is_some() && is_count && labels.len() > 2
            || self.has_short_header && !labels.iter().any(|label| is_unlike_a_label(label))
            || may_be_labels([columns.len(), labels.len()], at);
        match is_doubtful {
            true => {
                Err(self.doubt(&self.rows[0], columns.start, "cells, or the rows' names", "index"))
            }
            false => Ok(false),
        }
    }

    fn must_not_list_points(&self, columns: &[usize]) -> Result<()> {
        let is_list = match (&self.header, columns) {
            _ if self.options.has_index == Some(false) => false,
            (Some(header), &[first, ..]) => {
                name_points(&self.across(header, 0..header.len()), first)
            }
            (None, &[x, _, _]) => {
                is_lattice(self.rows.len(), |row, nth| self.field(&self.rows[row], x + nth).into())
            }
            _ => false,
        };
        if !is_list {
            return Ok(());
        }
        let row = self.header.as_ref().unwrap_or(&self.rows[0]);
        let help = "lay the values out in the grid's rows and columns, without coordinates or ids; \
                    if every column holds cells, say `--index no`";
        Err(self.fault(AMBIGUOUS_TABLE, row, row.len(), "this may be a list of points").help(help))
    }

    fn strip_totals(&mut self, columns: &mut Vec<usize>, mark: DecimalMark) -> Result<()> {
        if self.options.has_totals == Some(false) || columns.is_empty() {
            return Ok(());
        }
        let (header, [height, width]) = (self.header.as_ref(), [self.rows.len(), columns.len()]);
        let at = |row: usize, nth: usize| {
            Some(mark.number(self.field(&self.rows[row], columns[nth]))?.float())
        };
        let [ends_in_row, ends_in_column] =
            sums_at_ends([height, width], header.is_some() || self.index.is_some(), at);
        let is_total = |row: &Row, col| names_totals(self.field(row, col));
        let rows = (0..height).filter(|&row| {
            ends_in_row && row + 1 == height
                || self.index.is_some_and(|col| is_total(&self.rows[row], col))
        });
        let nths = (0..width).filter(|&nth| {
            ends_in_column && nth + 1 == width
                || header.is_some_and(|header| is_total(header, columns[nth]))
        });
        let (rows, nths): (Vec<_>, Vec<_>) = (rows.collect(), nths.collect());
        let row = rows.first().map(|&row| (&self.rows[row], usize::MAX));
        let found =
            row.or(nths.first().map(|&nth| (header.unwrap_or(&self.rows[0]), columns[nth])));
        if let Some((row, col)) = found.filter(|_| self.options.has_totals.is_none()) {
            return Err(self.doubt(row, col, "cells, or totals", "totals"));
        }
        rows.into_iter().rev().for_each(|row| _ = self.rows.remove(row));
        nths.into_iter().rev().for_each(|nth| _ = columns.remove(nth));
        Ok(())
    }

    /// The first number that reads only one way decides for all.
    pub(super) fn decimal_mark(&self, columns: &[usize]) -> Result<DecimalMark> {
        if let Some(said) = self.options.decimal {
            return Ok(said);
        }
        let field = |row, col| self.field(row, col);
        let mut doubtful = None;
        for (row, col) in
            self.places(columns).filter(|&(row, col)| field(row, col).contains(['.', ',']))
        {
            let reads = |mark: DecimalMark| mark.number(field(row, col)).is_some();
            match (reads(DecimalMark::Point), reads(DecimalMark::Comma)) {
                (true, false) => return Ok(DecimalMark::Point),
                (false, true) => return Ok(DecimalMark::Comma),
                (true, true) => doubtful = doubtful.or(Some((row, col))),
                (false, false) => {}
            }
        }
        let Some((row, col)) = doubtful else { return Ok(DecimalMark::Point) };
        // Semicolons go with decimal commas, and all else with points.
        match (field(row, col).contains(','), self.delimiter == b';') {
            (true, true) => Ok(DecimalMark::Comma),
            (false, false) => Ok(DecimalMark::Point),
            _ => {
                let message =
                    format!("{} may be a fraction, or thousands", quoted(field(row, col)));
                Err(self.fault(AMBIGUOUS_TABLE, row, col, &message).help(
                    "say which mark starts a fraction: `--decimal point` or `--decimal comma`",
                ))
            }
        }
    }
}
