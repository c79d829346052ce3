//! Writes grids in the formats that the readers take.

mod geotiff;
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
use crate::input::formats::{FileFormat, USUAL_NODATA, is_nodata};
use crate::input::{EXACT_FLOATS, GridFile, Meaning, Projection, UNDECODED, is_space};
use crate::program::{Type, Value};

/// Refuses a grid that the format cannot hold.
pub(crate) fn must_fit(format: FileFormat, grid: &GridFile) -> Result<()> {
    let is_within =
        |last| move |value: Option<Value>| value.is_some_and(|n| (0..=last).contains(&n.code()));
    let is_exact_as_float = |value: Option<Value>| {
        value.is_none_or(|n| n.is_infinite() || n.code().unsigned_abs() < EXACT_FLOATS)
    };
    let has_infinity =
        || (0..grid.values.len()).any(|at| value_at(grid, at).is_some_and(|n| n.is_infinite()));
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
            is_exact_as_float,
            "an array with infinite or missing cells holds floats, which would round it; save it as .csv",
        ),
        FileFormat::Tiff if grid.values.width() == Width::I64 && has_infinity() => each(
            grid,
            is_exact_as_float,
            "a GeoTIFF with infinite cells holds floats, which would round it; save it as .asc",
        ),
        FileFormat::Csv | FileFormat::Tsv if grid.meaning == Meaning::Chars => {
            let is_unseen = |c: char| c != ' ' && (is_space(c) || c.is_control() || c == UNDECODED);
            let help = "a table holds spaces and visible characters";
            each(grid, |value| !matches!(value, Some(Value::Char(c)) if is_unseen(c)), help)
        }
        _ => Ok(()),
    }
}

/// Refuses a raster that would lose its projection, which the two formats spell differently.
pub(crate) fn must_hold_projection(
    format: FileFormat,
    name: &str,
    projection: Option<&Projection>,
) -> Result<()> {
    let help = match (format, projection) {
        (FileFormat::Asc, Some(projection)) if projection.prj().is_none() => {
            "save it as .tif, and convert that: `gdal_translate -of AAIGrid FILE.tif FILE.asc`"
        }
        (FileFormat::Tiff, Some(projection)) if projection.to_keys().is_none() => {
            "save it as .asc, and convert that: `gdal_translate FILE.asc FILE.tif`"
        }
        _ => return Ok(()),
    };
    let message = format!("{name} would lose the input's projection, which only GDAL can respell");
    Err(Diagnostic::new(CANNOT_WRITE, message).help(help))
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
        FileFormat::Tiff => geotiff::write(grid, out),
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

/// The first of those that are `preferred`, such as the input's own, unless a cell has that value.
fn nodata_for(
    preferred: impl IntoIterator<Item = f64>,
    values: impl Iterator<Item = f64> + Clone,
) -> f64 {
    let others = std::iter::successors(Some(USUAL_NODATA), |nodata| Some(nodata * 10.0 - 9.0));
    let mut choices = preferred.into_iter().chain(others);
    choices
        .find(|&nodata| values.clone().all(|value| !is_nodata(value, nodata)))
        .unwrap_or(USUAL_NODATA)
}

fn nodata_in_words(nodata: f64) -> String {
    match nodata {
        _ if nodata.is_nan() => "nan".into(),
        _ if nodata.fract() == 0.0 && nodata.abs() < 1e15 => nodata.to_string(),
        _ => Value::Float(nodata).to_string(),
    }
}
