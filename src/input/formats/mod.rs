//! Readers for the grid files that people already have.

mod asc;
mod geotiff;
mod npy;
mod pattern;
mod picture;
mod sidecar;
mod table;

use std::ops::Range;

pub(crate) use asc::{USUAL_NODATA, infinity_as_nodata, is_nodata};
pub(crate) use picture::{CELL_SIZE_KEYWORD, POSITION_KEYWORD, VIEW_KEYWORD};
pub(crate) use sidecar::{Beside, Sidecar};
pub(crate) use table::{DecimalMark, TableOptions, needs_sign};

use super::plain::line_at;
use super::{GridFile, Meaning, Projection, UNDECODED, builder, not_text_at, number};
use crate::diagnostic::codes::input::BAD_GRID_FILE;
use crate::diagnostic::{Diagnostic, Excerpt, Result};
use crate::grid::{Column, Width};
use crate::program::{INF, Type, Value};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum FileFormat {
    Rle,
    Cells,
    Csv,
    Tsv,
    Asc,
    Npy,
    Png,
    Tiff,
}

impl FileFormat {
    pub const ALL: [(&str, FileFormat); 9] = [
        ("rle", Self::Rle),
        ("cells", Self::Cells),
        ("csv", Self::Csv),
        ("tsv", Self::Tsv),
        ("asc", Self::Asc),
        ("npy", Self::Npy),
        ("png", Self::Png),
        ("tif", Self::Tiff),
        ("tiff", Self::Tiff),
    ];

    pub fn of_extension(extension: &str) -> Option<FileFormat> {
        Self::ALL.into_iter().find(|(name, _)| name.eq_ignore_ascii_case(extension)).map(|f| f.1)
    }

    /// Whether it says where its cells lie on a map.
    pub fn is_georeferenced(self) -> bool {
        matches!(self, Self::Asc | Self::Tiff)
    }
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct ReadOptions {
    pub table: TableOptions,
    /// Whether a table's cells may be characters.
    pub wants_chars: bool,
    /// Whether cells may be missing, so that an empty row of a table may be one of the grid.
    pub takes_missing: bool,
    /// Whether a pattern that is mostly blank may be kept as its stretches.
    pub takes_stretches: bool,
    pub max_bytes: u64,
}

/// Reads a whole grid file. `name` is what messages call it, and `decode` gives text whose lines
/// end in LF.
pub(crate) fn read(
    format: FileFormat,
    name: &str,
    bytes: Vec<u8>,
    options: &ReadOptions,
    beside: Beside,
    decode: impl FnOnce(Vec<u8>) -> String,
) -> Result<GridFile> {
    let read_text = match format {
        FileFormat::Npy => return npy::read(name, &bytes, options),
        FileFormat::Png => return picture::read(name, &bytes, options),
        FileFormat::Tiff => return geotiff::read(name, bytes, options, beside),
        FileFormat::Rle => pattern::read_rle,
        FileFormat::Cells => pattern::read_cells,
        FileFormat::Csv | FileFormat::Tsv => table::read,
        FileFormat::Asc => asc::read,
    };
    let mut grid = read_text(&TextFile::new(name, &decode(bytes))?, options)?;
    if format == FileFormat::Asc {
        let prj = beside(Sidecar::Projection)?;
        grid.header.projection = prj.and_then(|(_, bytes)| Projection::of_prj(bytes));
    }
    Ok(grid)
}

/// Reads the columns of a table that have these names, as values of these types.
pub(crate) fn read_columns(
    name: &str,
    bytes: Vec<u8>,
    wanted: &[(&str, Type)],
    options: TableOptions,
    decode: impl FnOnce(Vec<u8>) -> String,
) -> Result<Vec<Vec<Value>>> {
    if bytes.starts_with(b"PK\x03\x04") || bytes.starts_with(b"\xd0\xcf\x11\xe0") {
        return Err(damaged(
            format!("{name} is a workbook or an archive"),
            "save the sheet as .csv",
        ));
    }
    table::columns::read(&TextFile::new(name, &decode(bytes))?, wanted, options)
}

fn damaged(message: String, help: &str) -> Box<Diagnostic> {
    Diagnostic::new(BAD_GRID_FILE, message).help(help)
}

/// As [`builder::affordable`], with the file's name in the error.
fn affordable(name: &str, size: [usize; 3], bytes: usize, options: &ReadOptions) -> Result<usize> {
    builder::affordable(size, bytes, options.max_bytes).map_err(|mut error| {
        error.message = format!("{name}: {}", error.message);
        error
    })
}

/// A decoded file, whose lines end in LF.
struct TextFile<'a> {
    name: &'a str,
    text: &'a str,
}

impl<'a> TextFile<'a> {
    fn new(name: &'a str, text: &'a str) -> Result<Self> {
        if let Some(at) = memchr::memchr(0, text.as_bytes()) {
            return Err(not_text_at(name, text, at));
        }
        if text.trim_start().is_empty() {
            return Err(damaged(format!("{name} is empty"), "check that it was saved whole"));
        }
        Ok(Self { name, text })
    }

    /// Where a slice of the text lies in it.
    fn bytes_of(&self, part: &str) -> Range<usize> {
        let start = part.as_ptr().addr() - self.text.as_ptr().addr();
        start..start + part.len()
    }

    fn excerpt(&self, part: &str, label: &str) -> Excerpt {
        let bytes = self.bytes_of(part);
        let (number, start, line) = line_at(self.text, bytes.start);
        let mark = bytes.start - start..bytes.end - start;
        Excerpt { file: Some(self.name.into()), ..Excerpt::new(number, line, mark, label) }
    }

    fn not_text(&self, part: &str) -> Box<Diagnostic> {
        not_text_at(self.name, self.text, self.bytes_of(part).start)
    }

    /// The error for a slice of the text.
    fn fault(&self, part: &str, message: &str, help: &str) -> Box<Diagnostic> {
        if part.contains(UNDECODED) {
            return self.not_text(part);
        }
        let excerpt = self.excerpt(part, "here");
        damaged(format!("line {} of {}: {message}", excerpt.line, self.name), help).excerpt(excerpt)
    }
}

/// A number of a raster, which may be infinite. NaN is a missing value. An integer stays one if it
/// is written with a point, so that it is never rounded.
fn raster_number(word: &str) -> Option<Value> {
    let special = || match word.parse().ok().filter(|_| word.ends_with(char::is_alphabetic))? {
        f64::INFINITY => Some(Value::Int(INF)),
        f64::NEG_INFINITY => Some(Value::Int(-INF)),
        nan => Some(Value::Float(nan)),
    };
    let whole = word.trim_end_matches('0').strip_suffix('.').unwrap_or(word);
    (number::integer(whole).map(Value::Int))
        .or_else(|| number::float(word).map(Value::Float))
        .or_else(special)
}

/// Cells as they are read, in a column that is as narrow as their values.
struct Collector {
    values: Column,
    missing: Vec<bool>,
}

impl Collector {
    fn new() -> Self {
        Self { values: Column::zeros(Width::U8, 0), missing: Vec::new() }
    }

    #[inline]
    fn push(&mut self, value: &Value) {
        match (value, &mut self.values) {
            (Value::Float(x), _) if x.is_nan() => self.push_missing(),
            (Value::Float(x), Column::F64(cells)) => cells.push(x + 0.0),
            (Value::Float(x), _) => {
                self.values.widen(Width::F64);
                self.values.push(&Value::Float(x + 0.0));
            }
            (&Value::Int(n @ 0..256), Column::U8(cells)) => cells.push(n as u8),
            (&Value::Int(n), _) => self.values.push(&Value::Int(n.max(-INF))),
            _ => self.values.push(value),
        }
    }

    fn push_missing(&mut self) {
        self.missing.resize(self.values.len(), false);
        self.missing.push(true);
        self.values.push(&Value::Int(0));
    }

    fn finish(mut self, name: &str, size: [usize; 3], meaning: Meaning) -> GridFile {
        if !self.missing.is_empty() {
            self.missing.resize(self.values.len(), false);
        }
        GridFile { missing: self.missing, ..GridFile::new(name, size, self.values, meaning) }
    }
}
