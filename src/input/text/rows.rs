//! The plain path: splits any line of a grid into its cells.

use std::ops::Range;

use super::words;
use crate::input::kinds::KindFinder;
use crate::input::lines::{is_blank, is_space};
use crate::program::Format;

/// Which of a row's spaces and commas are cells.
pub(super) struct RowShape {
    pub format: Format,
    pub space_may_be_cell: bool,
    pub comma_may_be_cell: bool,
    /// A pattern other than `_` matches a space, so even those at a row's end are cells.
    pub space_is_named: bool,
    /// The width that the file asks for, which settles doubts.
    pub width: Option<usize>,
    /// Spaces that the first row showed to be an indent, although they might be cells.
    pub indent: Option<usize>,
}

impl RowShape {
    pub fn new(format: Format, finder: &KindFinder, is_first: bool, width: Option<usize>) -> Self {
        let is_chars = format == Format::Chars;
        let may_be_cell = |c: u8| is_chars && (!is_first || finder.of_code(c.into()).is_some());
        Self {
            format,
            space_may_be_cell: may_be_cell(b' '),
            comma_may_be_cell: may_be_cell(b','),
            space_is_named: is_chars && finder.names(' '),
            width,
            indent: None,
        }
    }

    /// Whether the line is a gap, rather than a row of spaces.
    pub fn is_gap(&self, line: &str, width: Option<usize>) -> bool {
        is_blank(line) && !(self.space_is_named && line.chars().count() >= width.unwrap_or(1))
    }

    /// Finds the bytes of each cell. A number that is missing between commas is an empty cell.
    pub fn split(&mut self, line: &str, cells: &mut Vec<Range<usize>>) {
        cells.clear();
        match self.format {
            Format::Chars | Format::Digits => self.split_chars(line, cells),
            Format::Numbers | Format::Floats => {
                for word in words(line) {
                    let gap = cells.last().map_or(0, |last| last.end)..word.start;
                    let mut commas = line[gap.clone()].match_indices(',');
                    if let Some((at, _)) = commas.nth(usize::from(!cells.is_empty())) {
                        cells.push(gap.start + at..gap.start + at);
                    }
                    cells.push(word);
                }
            }
        }
    }

    fn split_chars(&mut self, line: &str, cells: &mut Vec<Range<usize>>) {
        let body = self.body(line);
        let (start, text) = (body.start, &line[body]);
        let chars =
            || text.char_indices().map(|(at, c)| (start + at..start + at + c.len_utf8(), c));

        let (spaces, commas) = (!self.space_may_be_cell, !self.comma_may_be_cell);
        let divides = |c, spaces, commas| spaces && is_space(c) || commas && c == ',';
        let keep_all = |cells: &mut Vec<_>| cells.extend(chars().map(|(bytes, _)| bytes));
        let is_spaced = |cells: &mut Vec<Range<usize>>, spaces, commas| {
            cells.clear();
            cells.extend(chars().filter(|cell| !divides(cell.1, spaces, commas)).map(|c| c.0));
            cells.is_sorted_by(|a, b| a.end < b.start)
        };

        let must_be_spaced = text.contains(|c| divides(c, spaces, commas));
        if !must_be_spaced && self.width.is_none_or(|width| width == text.chars().count()) {
            return keep_all(cells);
        }
        if let Some(width) = self.width {
            // The size says that some of what might be cells are not.
            for (spaces, commas) in [(spaces, commas), (true, commas), (spaces, true), (true, true)]
            {
                if is_spaced(cells, spaces, commas) && cells.len() == width {
                    return;
                }
            }
            let mut gaps = text.chars().skip(1).step_by(2);
            if text.chars().count() == 2 * width - 1 && gaps.all(is_space) {
                cells.clear();
                return cells.extend(chars().step_by(2).map(|(bytes, _)| bytes));
            }
        }
        if !(must_be_spaced && is_spaced(cells, spaces, commas)) {
            cells.clear();
            keep_all(cells);
        }
    }

    /// The line without the white space around it that is no cell.
    fn body(&mut self, line: &str) -> Range<usize> {
        let trimmed = line.trim_end_matches(is_space).len();
        let margin = line.len() - line.trim_start_matches(is_space).len();
        if !self.space_may_be_cell {
            return margin.min(trimmed)..trimmed;
        }
        let after = |from: usize, chars: usize| {
            line[from..].char_indices().nth(chars).map_or(line.len(), |(at, _)| from + at)
        };
        let indent = *self.indent.get_or_insert_with(|| {
            let length = line[..trimmed].chars().count();
            let excess = self.width.map_or(0, |width| length.saturating_sub(width));
            if after(0, excess) <= margin { excess } else { 0 }
        });
        let start = after(0, indent).min(margin);
        let end = match self.width {
            Some(width) => after(start, width).max(trimmed),
            None if self.space_is_named => line.len(),
            None => trimmed,
        };
        start..end.max(start)
    }
}
