//! A grid whose rows may be short.

use super::TextReader;
use super::grid::Reading;
use crate::diagnostic::codes::input::AMBIGUOUS_TEXT;
use crate::diagnostic::{Diagnostic, Result};
use crate::grid::{Column, Raster, as_size, with_cells};
use crate::input::GridRequest;
use crate::input::builder::{affordable, bytes_a_cell};
use crate::input::lines::is_space;
use crate::input::margin::blank_value;
use crate::program::{Format, Program, Value};

/// What is known of the rows so far.
#[derive(Default)]
pub(super) struct Ragged {
    lengths: Vec<usize>,
    /// The white space before the first.
    indent: Option<usize>,
}

impl TextReader<'_> {
    /// Takes the loaded line, which is not blank, with as many cells as it has.
    pub(super) fn ragged_row(&mut self, grid: &mut Reading) -> Result<()> {
        let line = &self.lines.text;
        let margin = line.len() - line.trim_start_matches(is_space).len();
        let indent = line[..margin].chars().count();
        let is_shifted = *grid.ragged.indent.get_or_insert(indent) != indent;
        grid.shape.indent = Some(0);
        grid.shape.split(line, &mut grid.cells);
        if is_shifted && grid.shape.format == Format::Chars && !grid.shape.space_may_be_cell {
            let message =
                format!("line {} is not indented as the grid's first row is", self.lines.number);
            return Err(Diagnostic::new(AMBIGUOUS_TEXT, message)
                .excerpt(self.lines.excerpt(0..margin, "no `cell` matches a space"))
                .label(grid.request.span, "read here")
                .help(
                    "if the spaces are cells, give a kind the pattern `' '`; if not, remove them",
                ));
        }
        let most = grid.request.size[2].map(as_size);
        self.add_cells(grid, most.map_or(grid.cells.len(), |most| most.min(grid.cells.len())))?;
        grid.ragged.lengths.push(grid.cells.len());
        Ok(())
    }
}

impl Ragged {
    pub fn longest(&self) -> usize {
        self.lengths.iter().copied().max().unwrap_or(0)
    }

    /// Spreads out rows that lie end to end, and fills them with blanks.
    pub fn padded(
        &self,
        raster: Raster,
        program: &Program,
        request: &GridRequest,
    ) -> Result<Raster> {
        let bytes = bytes_a_cell(raster.kinds.iter().chain(&raster.values));
        let cells = affordable(raster.size, bytes, request.max_bytes)
            .map_err(|error| error.label(request.span, "read here"))?;
        let pad = |mut column: Column, blank: &Value| {
            // The blank goes last, so that it has the column's width and no type need be named.
            column.push(blank);
            with_cells!(&mut column, old => {
                let (mut new, mut from) = (vec![old.pop().unwrap_or_default(); cells], 0);
                for (row, &length) in new.chunks_mut(raster.size[2].max(1)).zip(&self.lengths) {
                    row[..length].copy_from_slice(&old[from..from + length]);
                    from += length;
                }
                *old = new;
            });
            column
        };
        let blank = blank_value(program, request.format);
        let (kinds, values) = (
            raster.kinds.map(|kinds| pad(kinds, &Value::Int(0))),
            raster.values.map(|values| pad(values, &blank)),
        );
        Ok(Raster { kinds, values, ..raster })
    }
}
