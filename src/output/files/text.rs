//! CSV, TSV and ESRI ASCII.

use std::io::{self, Write};

use super::{nodata_for, nodata_in_words, rows, value_at};
use crate::input::formats::{USUAL_NODATA, infinity_as_nodata, needs_sign};
use crate::input::{Georeference, GridFile, Meaning};
use crate::program::Value;

/// One row of a table. Text that a spreadsheet would run as a formula gets an apostrophe.
pub(crate) fn write_record(
    out: &mut impl Write,
    delimiter: char,
    fields: impl IntoIterator<Item = impl AsRef<str>>,
) -> io::Result<()> {
    for (nth, field) in fields.into_iter().enumerate() {
        if nth > 0 {
            write!(out, "{delimiter}")?;
        }
        let text = field.as_ref();
        let is_formula = (text.trim_start().starts_with(['=', '+', '-', '@'])
            || text.starts_with(['\t', '\r']))
            && (text.starts_with('+') || text.parse::<f64>().is_err());
        let guard = if is_formula { "'" } else { "" };
        if text == " " || text.contains([delimiter, ';', '"', '\n', '\r']) {
            write!(out, "\"{guard}{}\"", text.replace('"', "\"\""))?;
        } else {
            write!(out, "{guard}{text}")?;
        }
    }
    writeln!(out)
}

pub(super) fn write_table(
    grid: &GridFile,
    delimiter: char,
    out: &mut impl Write,
) -> io::Result<()> {
    // An empty cell at a row's end would be taken for no cell at all.
    let shown = |index| value_at(grid, index).map_or("NaN".to_owned(), |value| value.to_string());
    let [_, height, width] = grid.size;
    if shown(0).starts_with(|c: char| c.is_ascii_alphanumeric())
        && value_at(grid, 0).is_some()
        && needs_sign([height, width], |row, col| shown(row * width + col))
    {
        write!(out, "{}", if grid.meaning == Meaning::Chars { '\'' } else { '+' })?;
    }
    rows(grid).try_for_each(|row| write_record(out, delimiter, row.map(shown)))
}

pub(super) fn write_asc(grid: &GridFile, out: &mut impl Write) -> io::Result<()> {
    let unplaced =
        Georeference { origin: [0.0; 2], top: None, is_centered: false, cell_size: [1.0; 2] };
    let Georeference { origin: [x, y], is_centered, cell_size: [dx, dy], .. } =
        grid.header.georeference.unwrap_or(unplaced);
    let anchor = if is_centered { "center" } else { "corner" };
    writeln!(out, "ncols        {}\nnrows        {}", grid.size[2], grid.size[1])?;
    writeln!(out, "xll{anchor}    {x}\nyll{anchor}    {y}")?;
    if dx == dy {
        writeln!(out, "cellsize     {dx}")?;
    } else {
        writeln!(out, "dx           {dx}\ndy           {dy}")?;
    }
    let values = || (0..grid.values.len()).filter_map(|index| value_at(grid, index));
    let has_infinity = values().any(|value| value.is_infinite());
    let is_plain = |nodata: f64| (-1e15..0.0).contains(&nodata) && nodata.fract() == 0.0;
    let kept = grid
        .header
        .nodata
        .filter(|&nodata| !nodata.is_infinite() && (!has_infinity || is_plain(nodata)));
    let nodata = nodata_for(kept, values().map(|value| value.float()));
    let gap = nodata_in_words(nodata);
    if grid.header.nodata.is_some()
        || nodata != USUAL_NODATA
        || has_infinity
        || grid.missing.contains(&true)
    {
        writeln!(out, "NODATA_value {gap}")?;
    }
    let shown = |index| match value_at(grid, index) {
        None => gap.clone(),
        Some(value) if value.is_infinite() => {
            infinity_as_nodata(nodata, value.float().signum() as i64)
        }
        // GDAL reads a raster that has no point in it as 32-bit integers.
        Some(Value::Int(n)) if i32::try_from(n).is_err() => format!("{n}.0"),
        Some(value) => value.to_string(),
    };
    // GDAL takes a first row that starts with a letter, as `nan` does, for more of the header.
    let indent = if nodata.is_nan() { " " } else { "" };
    rows(grid).try_for_each(|row| {
        writeln!(out, "{indent}{}", row.map(shown).collect::<Vec<_>>().join(" "))
    })
}
