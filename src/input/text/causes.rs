//! Words the mistakes in a text input, each with its likeliest cause.

use std::fmt::Display;
use std::ops::Range;

use super::grid::Reading;
use super::{Last, TextReader, is_separator, words};
use crate::diagnostic::codes::input::{BAD_VALUE, GRID_MID_LINE, ROW_LENGTH};
use crate::diagnostic::{Diagnostic, Span, counted, quoted};
use crate::input::lines::{is_attached, is_space};
use crate::input::{kinds, number};
use crate::program::{Format, Type, Value};

const ATTACHED: &str = "this is shown as one with the character beside it; \
    write each value as a single code point";
const NO_HEADER: &str = "the input may lack the first line that the file expects; add it, \
    or leave the sizes out, so that they are taken from the text";

impl TextReader<'_> {
    /// Whether the loaded line is the input's first, and holds just a few counts.
    pub(super) fn looks_like_header(&self) -> bool {
        let line = &self.lines.text;
        let is_count = |word: Range<usize>| word.len() < 8 && number::is_whole(&line[word]);
        matches!(self.last, Last::Nothing)
            && words(line).nth(3).is_none()
            && words(line).all(is_count)
    }

    pub(super) fn bad_value(
        &self,
        word: Range<usize>,
        what: &dyn Display,
        ty: Type,
        span: Span,
    ) -> Box<Diagnostic> {
        let (text, line) = (&self.lines.text[word.clone()], self.lines.number);
        let needed = match ty {
            Type::Float => "a number",
            Type::Char => "one character",
            _ => "an integer",
        };
        let help = match ty {
            Type::Char if text.contains(is_attached) => ATTACHED,
            Type::Char => {
                "values need white space or a comma between them; \
                 for a word, read a list: `read NAME[_] of chars`"
            }
            _ if number::is_whole(text) => {
                "integers lie within ±(2^63 − 2); if it may be rounded, read it as a `float`"
            }
            _ if number::float(text).is_some() => {
                "to allow a fraction, write `float` before the name, or `of floats` for a list"
            }
            _ if text.chars().count() == 1 => "to read a character, write `char` before the name",
            _ if text.starts_with(|c: char| c.is_ascii_digit()) => {
                "only white space and commas divide values; put one there, and remove any unit"
            }
            _ if matches!(self.last, Last::Nothing) && !text.contains(char::is_alphabetic) => {
                NO_HEADER
            }
            _ if line == 1 => {
                "if this line is a title, remove it; if it is a row of the grid, write the sizes above it"
            }
            Type::Int | Type::Float if matches!(self.last, Last::Grid { is_open: false }) => {
                "the grid before it may have more rows than its size says"
            }
            _ => "check that the `read` lines follow the order of the input",
        };
        let message = format!("{what} must be {needed}, but line {line} has {}", quoted(text));
        Diagnostic::new(BAD_VALUE, message)
            .excerpt(self.lines.excerpt(word, format!("not {needed}")))
            .label(span, "read here")
            .help(help)
    }

    pub(super) fn grid_mid_line(&self, from: usize, span: Span) -> Box<Diagnostic> {
        let (text, line) = (&self.lines.text, self.lines.number);
        let help = if line == 1 && words(&text[from..]).nth(2).is_some() {
            NO_HEADER
        } else if line == 1 {
            "the input may lack the first line that the file expects; \
             if not, add names to the `read` before the grid for these values"
        } else {
            "start the grid on a new line, or add names to the `read` before it for these values"
        };
        let message = format!("a grid starts on a line of its own, but line {line} goes on");
        Diagnostic::new(GRID_MID_LINE, message)
            .excerpt(
                self.lines.excerpt(from..text.trim_end_matches(is_space).len(), "not read yet"),
            )
            .label(span, "the grid is read here")
            .help(help)
    }

    /// The error for a cell that is no digit or number.
    pub(super) fn bad_cell(&self, grid: &Reading, index: usize) -> Box<Diagnostic> {
        let (cell, line) = (grid.cells[index].clone(), self.lines.number);
        let (text, format) = (&self.lines.text[cell.clone()], grid.shape.format);
        let needed = match format {
            Format::Chars => "a character of its own",
            Format::Digits => "a digit",
            Format::Floats => "a number",
            _ => "an integer",
        };
        let help = match format {
            Format::Chars => ATTACHED,
            _ if text.is_empty() => "write a number between the commas",
            Format::Digits if text.starts_with(is_separator) || text == "-" => {
                "`digits` takes each digit as a cell; for longer values write `of numbers`"
            }
            Format::Numbers if number::is_whole(text) => {
                "it is too long for an integer; if each digit is a cell, write `of digits`"
            }
            Format::Numbers if number::float(text).is_some() => "for fractions, write `of floats`",
            _ if text.contains(';') => "name the file `.csv` to have it read as a spreadsheet",
            _ if index == 0 && grid.rows == 0 => {
                "remove any title above the grid; if its cells are characters, write `of chars`"
            }
            _ => "mend the input; if the cells are characters, write `of chars`",
        };
        let found = if text.is_empty() { "nothing".into() } else { quoted(text) };
        let message = format!("each cell must be {needed}, but line {line} has {found}");
        Diagnostic::new(BAD_VALUE, message)
            .excerpt(self.lines.excerpt(cell, format!("not {needed}")))
            .label(grid.request.span, "read here")
            .help(extra_header(grid).filter(|_| grid.rows == 0).unwrap_or(help.into()))
    }

    pub(super) fn unknown_cell(
        &self,
        grid: &Reading,
        index: usize,
        value: &Value,
    ) -> Box<Diagnostic> {
        let place = format!("on line {} of the input", self.lines.number);
        let cell = grid.cells[index].clone();
        let is_row_of_digits = grid.cells.len() == 1 && cell.len() > 1;
        let error = kinds::unknown_cell(grid.program, value, &place)
            .excerpt(self.lines.excerpt(cell, "of no kind"));
        match (extra_header(grid).filter(|_| grid.rows == 0), value) {
            (Some(help), _) => error.help(help),
            (_, Value::Int(_)) if is_row_of_digits => error.help(DIGITS_AS_NUMBERS),
            (_, Value::Char(c)) if is_separator(*c) => error.help(
                "a space or a comma may stand between every two cells, or between none; \
                 if it is a cell, give it a kind",
            ),
            _ => error,
        }
    }

    pub(super) fn wrong_length(&self, grid: &Reading, width: usize) -> Box<Diagnostic> {
        let (line, found) = (self.lines.number, grid.cells.len());
        let end = grid.cells.last().map_or(0, |cell| cell.end);
        let (mark, label) = match grid.cells.get(width) {
            Some(extra) => {
                (extra.start..end, format!("{} too many", counted(found - width, "cell")))
            }
            None => {
                let start = grid.cells.first().map_or(0, |cell| cell.start);
                (start..end, format!("{} short", counted(width - found, "cell")))
            }
        };
        let expected = match (grid.request.size[2], grid.request.first_size) {
            (Some(_), _) => "the grid has",
            (None, Some(_)) => "the first grid has",
            (None, None) => "the rows above have",
        };
        let (cells, columns) = (counted(found, "cell"), counted(width, "column"));
        let message = format!("the row on line {line} has {cells}, but {expected} {columns}");
        Diagnostic::new(ROW_LENGTH, message)
            .excerpt(self.lines.excerpt(mark, label))
            .label(grid.request.span, "read here")
            .help(self.cause_of_length(grid, width))
    }

    fn cause_of_length(&self, grid: &Reading, width: usize) -> String {
        let row = self.lines.text.trim_matches(is_space);
        let (found, format, is_first) = (grid.cells.len(), grid.shape.format, grid.rows == 0);
        let is_numbers = matches!(format, Format::Numbers | Format::Floats);
        let rows = grid.request.size[1];
        if is_numbers && found == 1 && row.len() == width {
            DIGITS_AS_NUMBERS.into()
        } else if is_first && rows == Some(found as i64) {
            format!(
                "rows and columns may be swapped: the sizes were taken as {found} rows of \
                 {width}; if the input gives the width first, swap the names in the `read`"
            )
        } else if !is_numbers && words(row).count() == width && row.contains(is_separator) {
            "each character is a cell here; for values such as `10`, write `of numbers`".into()
        } else if is_first && self.header_length == Some(row.len()) {
            NO_HEADER.into()
        } else if let Some(help) = extra_header(grid).filter(|_| grid.rows == 1) {
            help
        } else if is_numbers && found > width && row.contains(',') && row.contains(is_space) {
            "a comma divides values here; write fractions with a point, and thousands with no mark"
                .into()
        } else if grid.shape.space_is_named && found < width {
            "spaces are cells here, and an editor may have cut those at the row's end".into()
        } else if grid.shape.space_may_be_cell
            && grid.shape.width.is_none()
            && self.lines.text.contains(is_space)
        {
            "if spaces are cells, give the grid's size, or name them in a pattern, as in `' ' | _`"
                .into()
        } else if rows.is_none() && !is_first {
            "all rows have one length; if the grid ends above this line, put a blank line there"
                .into()
        } else if rows.is_some() && found < width && words(row).count() > 1 && !is_numbers {
            "if this line follows the grid, the grid has fewer rows than its size says".into()
        } else {
            "mend the row, or the size".into()
        }
    }
}

const DIGITS_AS_NUMBERS: &str =
    "the row was read as one number; if each digit is a cell, write `of digits`";

fn extra_header(grid: &Reading) -> Option<String> {
    let line = grid.header_line?;
    Some(format!(
        "line {line} looks like a header, but was taken as a row; remove it, \
         or read it: `read rows, cols`, then `read grid[rows, cols] of ...`"
    ))
}
