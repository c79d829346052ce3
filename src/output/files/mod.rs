//! Writes grids in the formats that the readers take.

mod grey;
mod lossless;
mod npy;
mod pattern;
mod snapshot;
mod text;

use std::io::{self, Write};

pub(crate) use lossless::Lossless;
pub(crate) use snapshot::Snapshot;
pub(crate) use text::write_record;

use crate::diagnostic::codes::input::CANNOT_WRITE;
use crate::diagnostic::{Diagnostic, Result};
use crate::grid::Width;
use crate::input::formats::FileFormat;
use crate::input::{EXACT_FLOATS, GridFile, Meaning, UNDECODED, is_space};
use crate::program::{Type, Value};

/// Refuses a grid that the format cannot hold.
pub(crate) fn must_fit(format: FileFormat, grid: &GridFile) -> Result<()> {
    let is_within =
        |last| move |value: Option<Value>| value.is_some_and(|n| (0..=last).contains(&n.code()));
    match format {
        FileFormat::Rle => {
            let help = "an .rle holds the states 0 to 255; save it as .csv or .npy";
            grid.stretch_past(255)
                .map_or(Ok(()), |(n, place)| Err(unfit(Some(Value::Int(n)), &place, help)))?;
            each(grid, is_within(255), help)
        }
        FileFormat::Cells => each(
            grid,
            is_within(1),
            "a .cells file holds the states 0 and 1; save it as .rle or .csv",
        ),
        _ if grid.values.len() == 0 => {
            let message = format!("{} cannot hold a grid with no cells", grid.name);
            Err(Diagnostic::new(CANNOT_WRITE, message).help("save it as .rle"))
        }
        FileFormat::Png => {
            let help = "greys are the integers 0 to 65535; save it as .asc or .npy";
            each(grid, |value| value.is_none() || is_within(65535)(value), help)
        }
        FileFormat::Npy if grid.values.width() == Width::I64 && !npy::is_whole(grid) => each(
            grid,
            |value| value.is_none_or(|n| n.is_infinite() || n.code().unsigned_abs() < EXACT_FLOATS),
            "an array with infinite or missing cells holds floats, which would round it; save it as .csv",
        ),
        FileFormat::Csv | FileFormat::Tsv if grid.meaning == Meaning::Chars => {
            let is_unseen = |c: char| c != ' ' && (is_space(c) || c.is_control() || c == UNDECODED);
            let help = "a table holds spaces and visible characters";
            each(grid, |value| !matches!(value, Some(Value::Char(c)) if is_unseen(c)), help)
        }
        _ => Ok(()),
    }
}

fn each(grid: &GridFile, fits: impl Fn(Option<Value>) -> bool, help: &str) -> Result<()> {
    match (0..grid.values.len()).find(|&index| !fits(value_at(grid, index))) {
        Some(index) => Err(unfit(value_at(grid, index), &grid.place(index), help)),
        None => Ok(()),
    }
}

fn unfit(value: Option<Value>, place: &str, help: &str) -> Box<Diagnostic> {
    let what = match value {
        Some(Value::Char(c)) => format!("the character {c:?}"),
        Some(value) => format!("the value {value}"),
        None => "a missing value".into(),
    };
    Diagnostic::new(CANNOT_WRITE, format!("{what} cannot be saved {place}")).help(help)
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
