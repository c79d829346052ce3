//! Writes grids in the formats that the readers take.

mod grey;
mod npy;
mod pattern;
mod snapshot;
mod text;

use std::io::{self, Write};

pub(crate) use snapshot::Snapshot;
pub(crate) use text::write_record;

use crate::diagnostic::codes::input::CANNOT_WRITE;
use crate::diagnostic::{Diagnostic, Result};
use crate::grid::Width;
use crate::input::formats::FileFormat;
use crate::input::{GridFile, Meaning};
use crate::program::{Type, Value};

/// Refuses a grid that the format cannot hold.
pub(crate) fn must_fit(format: FileFormat, grid: &GridFile) -> Result<()> {
    let (last_state, help) = match format {
        FileFormat::Rle => (255, "an .rle holds the states 0 to 255; save it as .csv or .npy"),
        FileFormat::Cells => (1, "a .cells file holds the states 0 and 1; save it as .rle or .csv"),
        FileFormat::Asc | FileFormat::Png if grid.values.len() == 0 => {
            let message = format!("{} cannot hold a grid with no cells", grid.name);
            return Err(Diagnostic::new(CANNOT_WRITE, message).help("save it as .rle"));
        }
        FileFormat::Png => (65535, "greys are the integers 0 to 65535; save it as .asc or .npy"),
        _ => return Ok(()),
    };
    let is_state = |&index: &usize| {
        grid.is_missing(index) && format == FileFormat::Png
            || (0..=last_state).contains(&grid.values.code(index))
    };
    let unfit = (0..grid.values.len()).find(|index| !is_state(index));
    let unfit = unfit.map(|index| (grid.values.code(index), grid.place(index)));
    unfit.or_else(|| grid.stretch_past(last_state as usize)).map_or(Ok(()), |(value, place)| {
        let message = format!("the value {} cannot be saved {place}", Value::Int(value));
        Err(Diagnostic::new(CANNOT_WRITE, message).help(help))
    })
}

/// Writes a grid that has passed [`must_fit`].
pub(crate) fn write(format: FileFormat, grid: &GridFile, out: &mut impl Write) -> io::Result<()> {
    match format {
        FileFormat::Rle => pattern::write_rle(grid, out),
        FileFormat::Cells => pattern::write_cells(grid, out),
        FileFormat::Csv => text::write_table(grid, ',', out),
        FileFormat::Tsv => text::write_table(grid, '\t', out),
        FileFormat::Asc => text::write_asc(grid, out),
        FileFormat::Npy => npy::write(grid, out),
        FileFormat::Png => grey::write(grid, out),
    }
}

/// A cell's value, unless it is missing.
fn value_at(grid: &GridFile, index: usize) -> Option<Value> {
    let ty = match grid.meaning {
        Meaning::Chars => Type::Char,
        _ if grid.values.width() == Width::F64 => Type::Float,
        _ => Type::Int,
    };
    (!grid.is_missing(index)).then(|| grid.values.get(index, ty))
}

/// The indices of each row's cells.
fn rows(grid: &GridFile) -> impl Iterator<Item = std::ops::Range<usize>> {
    let [layers, rows, cols] = grid.size;
    (0..layers * rows).map(move |row| row * cols..(row + 1) * cols)
}
