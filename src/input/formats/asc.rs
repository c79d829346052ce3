//! ESRI ASCII rasters: a few named numbers, then the values, wrapped anywhere.

use super::{Collector, ReadOptions, TextFile, affordable, damaged, raster_number};
use crate::diagnostic::{Result, counted, quoted};
use crate::input::{Georeference, GridFile, Meaning};
use crate::program::{INF, Value};

/// What stands for a missing value, as ESRI has it, unless the header names another.
pub(crate) const USUAL_NODATA: f64 = -9999.0;

const KEYS: [&str; 10] = [
    "ncols",
    "nrows",
    "xllcorner",
    "yllcorner",
    "xllcenter",
    "yllcenter",
    "cellsize",
    "dx",
    "dy",
    "nodata_value",
];
const HEADER_HELP: &str = "an .asc starts with `ncols`, `nrows`, `xllcorner`, `yllcorner`, \
    `cellsize` and perhaps `NODATA_value`, each with its number";

/// Each key that was given, with its number as written and as read.
struct Keys<'a> {
    file: &'a TextFile<'a>,
    given: Vec<(&'static str, &'a str, f64)>,
}

pub(super) fn read(file: &TextFile, options: &ReadOptions) -> Result<GridFile> {
    let mut words = file.text.split_whitespace().peekable();
    let mut keys = Keys { file, given: Vec::new() };
    while let Some(word) = words.next_if(|word| is_key(word)) {
        match words.next() {
            // It says nothing about text, but some programs write it.
            Some(_) if word.eq_ignore_ascii_case("byteorder") => {}
            value => keys.add(word, value)?,
        }
    }
    let size = [1, keys.side("nrows")?, keys.side("ncols")?];
    let count = affordable(file.name, size, 1, options)?;
    let (georeference, nodata) = (keys.georeference()?, keys.get("nodata_value"));

    let infinities = nodata
        .filter(|&nodata| nodata < 0.0)
        .map(|nodata| [1, -1].map(|sign| (infinity_as_nodata(nodata, sign), sign)));
    let mut cells = Collector::new();
    let wanted = format!("{} of {}", counted(size[1], "row"), size[2]);
    let size_help = "check `nrows` and `ncols`, and that the file was saved whole";
    for found in 0..count {
        let Some(word) = words.next() else {
            let found = counted(found, "value");
            let message = format!("{} ends after {found}, but its header says {wanted}", file.name);
            return Err(damaged(message, size_help));
        };
        match number(word) {
            Some(value) if nodata.is_some_and(|nodata| is_nodata(value.float(), nodata)) => {
                match infinities.iter().flatten().find(|(spelling, _)| spelling == word) {
                    Some((_, sign)) => cells.push(&Value::Int(sign * INF)),
                    None => cells.push_missing(),
                }
            }
            Some(value) if nodata.is_none() && value.float() == USUAL_NODATA => {
                let message = "-9999 is a missing value to ArcGIS, and a number to GDAL";
                let help = "add the line `NODATA_value -9999` to the header if it is missing, \
                            or name a value that no cell has if it is a number";
                return Err(file.fault(word, message, help));
            }
            Some(value) => cells.push(&value),
            None if is_null(word) => cells.push_missing(),
            None => {
                let message = format!("{} is not a number", quoted(word));
                return Err(file.fault(word, &message, "write white space between the values"));
            }
        }
    }
    if let Some(word) = words.next() {
        let message = format!("values are left over after the header's {wanted}");
        return Err(file.fault(word, &message, size_help));
    }
    let mut grid = cells.finish(file.name, size, Meaning::Numbers);
    (grid.header.georeference, grid.header.nodata) = (georeference, nodata);
    Ok(grid)
}

fn is_key(word: &str) -> bool {
    word.starts_with(char::is_alphabetic) && number(word).is_none() && !is_null(word)
}

/// Microsoft's C library has spellings of NaN of its own.
fn is_null(word: &str) -> bool {
    let nulls = ["*", "null", "na", "nan(ind)", "1.#qnan", "1.#ind", "1.#snan"];
    let word = word.trim_start_matches('-').trim_end_matches('0');
    nulls.iter().any(|null| word.eq_ignore_ascii_case(null))
}

/// ArcGIS writes a decimal comma where the system's language has one. The lowest float is a usual
/// NODATA, and is often rounded to just past itself.
fn number(word: &str) -> Option<Value> {
    raster_number(word).or_else(|| {
        let word = word.replacen(',', ".", 1);
        let is_lowest = word.starts_with("-1.79") && word.parse() == Ok(f64::NEG_INFINITY);
        if is_lowest { Some(Value::Float(f64::MIN)) } else { raster_number(&word) }
    })
}

/// A number of a header, which may be NaN or infinite.
pub(super) fn nodata_number(word: &str) -> Option<f64> {
    number(word).map(|value| value.float()).or(is_null(word).then_some(f64::NAN))
}

/// The header and the cells of a raster of 32-bit floats round its NODATA differently.
pub(crate) fn is_nodata(value: f64, nodata: f64) -> bool {
    value == nodata
        || value == f64::from(nodata as f32) && value.is_finite() && value != 0.0
        || nodata.fract() != 0.0 && value as f32 == nodata as f32
        || nodata.abs() > 1e30 && (value / nodata - 1.0).abs() < 1e-5
}

/// The format has no infinity, and other programs should take it for no value. So it is written as
/// a negative NODATA with a leading zero, or two for `-inf`, by which it is known again here.
pub(crate) fn infinity_as_nodata(nodata: f64, sign: i64) -> String {
    format!("-{}{}", if sign < 0 { "00" } else { "0" }, -nodata)
}

impl<'a> Keys<'a> {
    fn add(&mut self, word: &'a str, value: Option<&'a str>) -> Result<()> {
        let fault =
            |part, what| self.file.fault(part, &format!("{} {what}", quoted(word)), HEADER_HELP);
        let spelt = word.to_ascii_lowercase().replace("centre", "center");
        let spelt = if spelt == "nodata" { "nodata_value" } else { &spelt };
        let Some(key) = KEYS.into_iter().find(|&key| key == spelt) else {
            return Err(fault(word, "is not a word of the header"));
        };
        if self.get(key).is_some() {
            return Err(fault(word, "is given twice"));
        }
        let may_be_nan = key == "nodata_value";
        let read = value.and_then(nodata_number).filter(|x| x.is_finite() || may_be_nan);
        let (text, x) = value.zip(read).ok_or_else(|| fault(word, "needs a number after it"))?;
        self.given.push((key, text, x));
        Ok(())
    }

    fn get(&self, key: &str) -> Option<f64> {
        self.given.iter().find(|given| given.0 == key).map(|given| given.2)
    }

    fn needed(&self, key: &str, is_fit: fn(f64) -> bool, what: &str) -> Result<f64> {
        match self.given.iter().find(|given| given.0 == key) {
            Some(&(_, _, x)) if is_fit(x) => Ok(x),
            Some(&(_, text, _)) => {
                Err(self.file.fault(text, &format!("`{key}` must be {what}"), HEADER_HELP))
            }
            None => {
                Err(damaged(format!("the header of {} lacks `{key}`", self.file.name), HEADER_HELP))
            }
        }
    }

    fn side(&self, key: &str) -> Result<usize> {
        Ok(self.needed(key, |x| x >= 1.0 && x.fract() == 0.0, "a whole number above 0")? as usize)
    }

    fn georeference(&self) -> Result<Option<Georeference>> {
        if self.given.iter().all(|given| matches!(given.0, "ncols" | "nrows" | "nodata_value")) {
            return Ok(None);
        }
        let size = |key| {
            let key = if self.get(key).is_some() { key } else { "cellsize" };
            self.needed(key, |x| x > 0.0, "above 0")
        };
        let cell_size = [size("dx")?, size("dy")?];
        let centers = [self.get("xllcenter"), self.get("yllcenter")];
        let is_centered = centers.iter().all(Option::is_some);
        let start = |axis: usize, key| match centers[axis] {
            Some(center) if is_centered => Ok(center),
            Some(center) => Ok(center - cell_size[axis] / 2.0),
            None => self.needed(key, f64::is_finite, "a number"),
        };
        let origin = [start(0, "xllcorner")?, start(1, "yllcorner")?];
        Ok(Some(Georeference { origin, top: None, is_centered, cell_size }))
    }
}
