//! Reads one grid from text, a row a line.

use std::ops::Range;

use super::clean_rows::CleanRows;
use super::doubts::{Layout, empty_cell, may_be_cells, split_number};
use super::ragged::Ragged;
use super::rows::RowShape;
use super::{Last, TextReader, word_from};
use crate::diagnostic::codes::input::GRIDS_DIFFER;
use crate::diagnostic::{Diagnostic, Result, counted};
use crate::grid::{Raster, as_size};
use crate::input::builder::{GridBuilder, size_in_words};
use crate::input::lines::{is_attached, is_blank, is_space};
use crate::input::{GridRequest, number};
use crate::program::{Format, Program, Value};

/// A grid that is being read.
pub(super) struct Reading<'r> {
    pub program: &'r Program,
    pub request: &'r GridRequest,
    pub shape: RowShape,
    /// Asked for, or else that of the first row.
    pub width: Option<usize>,
    /// Rows so far, over all layers.
    pub rows: usize,
    /// The line of a first row that looks more like a header of sizes.
    pub header_line: Option<usize>,
    /// The bytes of each cell of the loaded line.
    pub cells: Vec<Range<usize>>,
    pub ragged: Ragged,
    builder: GridBuilder,
    clean: CleanRows,
    layout: Layout,
}

#[derive(PartialEq)]
enum Found {
    Row,
    Gap,
    End,
}

impl TextReader<'_> {
    pub fn grid(&mut self, program: &Program, request: &GridRequest) -> Result<Raster> {
        if let Some(word) = word_from(&self.lines.text, self.cursor) {
            return Err(self.grid_mid_line(word.start, request.span));
        }
        let [layers, rows, cols] = self.sizes(request)?;
        #[cfg(feature = "playground")]
        if request.first_size.is_none() {
            self.last_grid = Some((self.lines.number, request.clone()));
        }
        let layers = layers.unwrap_or(1);
        let mut builder = GridBuilder::new(program, request);
        let width = cols.or(request.first_size.map(|size| size[2]));
        if let Some((rows, cols)) = rows.or(request.first_size.map(|size| size[1])).zip(width) {
            builder.expect([layers, rows, cols])?;
        }
        let shape = RowShape::new(request.format, &builder.finder, builder.sets_kinds(), width);
        let clean = CleanRows::new(&shape, &builder);
        let has_no_guide = !request.is_ragged && width.is_none() && request.format == Format::Chars;
        let layout = if has_no_guide { Layout::new(&builder.finder) } else { Layout::default() };
        let (header_line, cells) = (None, Vec::new());
        let mut grid = Reading {
            program,
            request,
            shape,
            width,
            rows: 0,
            header_line,
            cells,
            ragged: Ragged::default(),
            builder,
            clean,
            layout,
        };

        let height = match rows {
            Some(rows) => self.sized_layers(&mut grid, layers, rows).map(|()| rows),
            None => self.open_layers(&mut grid, layers),
        }?;
        if let Some(doubt) = grid.layout.doubt() {
            return Err(doubt.label(request.span, "read here"));
        }
        let size = [layers, height, grid.width.unwrap_or_else(|| grid.ragged.longest())];
        if let Some(first) = request.first_size.filter(|&first| first != size) {
            let (this, first) = (size_in_words(size), size_in_words(first));
            let message = format!("this grid is {this}, but the first is {first}");
            return Err(Diagnostic::new(GRIDS_DIFFER, message)
                .label(request.span, "read here")
                .help(
                    "a later grid gives each cell of the first a value, so it has the same size",
                ));
        }
        self.lines.text.clear();
        (self.cursor, self.last_span) = (0, request.span);
        self.last = Last::Grid { is_open: rows.is_none() };
        let raster = grid.builder.finish(size);
        if request.is_ragged { grid.ragged.padded(raster, program, request) } else { Ok(raster) }
    }

    fn sizes(&self, request: &GridRequest) -> Result<[Option<usize>; 3]> {
        for (size, axis) in request.size.into_iter().zip(["layers", "rows", "columns"]) {
            if let Some(size @ ..1) = size {
                let what = format!("the number of {axis}");
                return Err(self.size_too_small(&what, size, 1, request.span));
            }
        }
        Ok(request.size.map(|size| size.map(as_size)))
    }

    fn sized_layers(&mut self, grid: &mut Reading, layers: usize, rows: usize) -> Result<()> {
        let wanted = layers.saturating_mul(rows);
        while grid.rows < wanted {
            if self.row(grid)? == Found::End {
                let when = format!("after {} of the grid's {}", grid.rows, counted(wanted, "row"));
                return Err(self.ends(when, grid.request.span));
            }
        }
        Ok(())
    }

    /// Reads layers that each run to a blank line or the end, and gives their height.
    fn open_layers(&mut self, grid: &mut Reading, layers: usize) -> Result<usize> {
        let (mut height, span) = (0, grid.request.span);
        for layer in 0..layers {
            let start = grid.rows;
            loop {
                match self.row(grid)? {
                    Found::Row => {}
                    _ if grid.rows > start => break,
                    Found::Gap => {}
                    Found::End if layer == 0 => {
                        return Err(self.ends("before the grid".into(), span));
                    }
                    Found::End => {
                        let when = format!("after {layer} of the grid's {layers} layers");
                        return Err(self.ends(when, span));
                    }
                }
            }
            if layer == 0 {
                height = grid.rows;
            } else if grid.rows - start != height {
                let rows = counted(grid.rows - start, "row");
                let message = format!("layer {} has {rows}, but the first has {height}", layer + 1);
                return Err(Diagnostic::new(GRIDS_DIFFER, message)
                    .label(span, "read here")
                    .help("where the rows are `_`, a blank line ends each layer"));
            }
        }
        Ok(height)
    }

    fn row(&mut self, grid: &mut Reading) -> Result<Found> {
        if !self.lines.advance()? {
            return Ok(Found::End);
        }
        if grid.request.is_ragged {
            self.lines.load()?;
            if is_blank(&self.lines.text) {
                return Ok(Found::Gap);
            }
            self.ragged_row(grid)?;
            grid.rows += 1;
            return Ok(Found::Row);
        }
        let is_clean = self.clean_row(grid)?;
        if !is_clean || grid.layout.is_in_doubt() {
            self.lines.load()?;
        }
        if !is_clean {
            let line = &self.lines.text;
            // Under `_`, as many spaces as a row has cells are a row if the size says so.
            let may_be_row = grid.shape.space_may_be_cell
                && grid.width == Some(line.len())
                && line.bytes().all(|byte| byte == b' ');
            match (grid.shape.is_gap(line, grid.width), may_be_row) {
                (true, false) => return Ok(Found::Gap),
                (true, true) if grid.request.size[1].is_none() => {
                    let excerpt = self.lines.excerpt(0..line.len(), "here");
                    return Err(may_be_cells("the spaces of this line", excerpt));
                }
                _ => self.plain_row(grid)?,
            }
        }
        if grid.layout.is_in_doubt() {
            grid.layout.add(&self.lines, &grid.builder.finder);
        }
        grid.rows += 1;
        Ok(Found::Row)
    }

    fn clean_row(&mut self, grid: &mut Reading) -> Result<bool> {
        let line = self.lines.bytes();
        // A first row of unknown width is tried as one cell a byte, unless it may be a header.
        let guess = (line.len() > 64
            && matches!(grid.shape.format, Format::Chars | Format::Digits))
        .then_some(line.len());
        let Some(width) = grid.width.or(guess).filter(|&width| width <= line.len()) else {
            return Ok(false);
        };
        grid.builder.make_room(width)?;
        if !(self.takes_clean_rows && grid.clean.add(line, width, &grid.shape, &mut grid.builder)) {
            return Ok(false);
        }
        grid.width = Some(width);
        grid.shape.indent.get_or_insert(0);
        Ok(true)
    }

    fn plain_row(&mut self, grid: &mut Reading) -> Result<()> {
        let line = &self.lines.text;
        grid.shape.split(line, &mut grid.cells);
        if grid.rows == 0 && self.looks_like_header() {
            grid.header_line = Some(self.lines.number);
        }
        if grid.width.is_none() && matches!(grid.shape.format, Format::Numbers | Format::Floats) {
            split_number(&self.lines, false)
                .or_else(|| empty_cell(&self.lines))
                .map_or(Ok(()), |doubt| Err(doubt.label(grid.request.span, "read here")))?;
        }
        let width = *grid.width.get_or_insert(grid.cells.len().max(1));
        self.add_cells(grid, width)
    }

    /// Adds the cells that have been found in the loaded line. They must be `width` in number.
    pub(super) fn add_cells(&self, grid: &mut Reading, width: usize) -> Result<()> {
        let line = &self.lines.text;
        let words = grid.cells.iter().map(|cell| &line[cell.clone()]);
        let bad_cell = |index| self.bad_cell(grid, index);
        let format = grid.shape.format;
        let (mut codes, mut floats) = (Vec::new(), Vec::new());
        for (index, word) in words.enumerate() {
            match format {
                Format::Floats => floats.push(number::float(word).ok_or_else(|| bad_cell(index))?),
                Format::Chars => codes
                    .push(Value::Char(grid.char_of(word).ok_or_else(|| bad_cell(index))?).code()),
                _ => codes.push(number::integer(word).ok_or_else(|| bad_cell(index))?),
            }
        }
        if grid.cells.len() != width {
            return Err(self.wrong_length(grid, width));
        }
        grid.builder.make_room(width)?;
        let unknown = match format {
            Format::Floats => {
                grid.builder.add_floats(&floats).map(|i| (i, Value::Float(floats[i])))
            }
            _ => (grid.builder.add_codes(&codes))
                .map(|i| (i, Value::from_code(codes[i], super::value_type(format)))),
        };
        unknown.map_or(Ok(()), |(index, value)| Err(self.unknown_cell(grid, index, &value)))
    }
}

impl Reading<'_> {
    /// Unless a pattern names it, any white space is a space, and a mark on another character no cell.
    fn char_of(&self, cell: &str) -> Option<char> {
        match cell.chars().next()? {
            c if (is_space(c) || is_attached(c)) && !self.builder.finder.names(c) => {
                is_space(c).then_some(' ')
            }
            c => Some(c),
        }
    }
}
