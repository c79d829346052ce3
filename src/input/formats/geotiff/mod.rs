//! GeoTIFF: one band of numbers, read as GDAL reads it. What is not read is refused with the command
//! that converts it.

mod directories;
mod place;
mod samples;
mod xml;

use std::fmt::Display;
use std::io::Cursor;
use std::path::Path;

use tiff::decoder::{Decoder, Limits};
use tiff::tags::Tag;
use tiff::{TiffError, TiffResult};

use super::{Beside, ReadOptions, Sidecar, damaged};
use crate::diagnostic::{Diagnostic, Result, quoted};
use crate::input::GridFile;
use crate::program::Value;
use directories::Role;

/// GDAL's XML, with a band's scale and offset.
const GDAL_METADATA: Tag = Tag::Unknown(42112);

/// One image of a file.
struct Image<'a> {
    name: &'a str,
    file_length: u64,
    decoder: Decoder<Cursor<&'a [u8]>>,
}

pub(super) fn read(
    name: &str,
    mut bytes: Vec<u8>,
    options: &ReadOptions,
    beside: Beside,
) -> Result<GridFile> {
    let roles = directories::prepare(name, &mut bytes)?;
    if roles[1..].contains(&Role::Image) {
        let first = command("gdal_translate", &format!("GTIFF_DIR:1:{name}"), name);
        let help = format!("take out the one that you want, here the first: {first}");
        return Err(damaged(format!("{name} holds several images"), &help));
    }
    let mut image = Image::open(name, &bytes, 0)?;
    let auxiliary = beside(Sidecar::Auxiliary)?.map(|file| file.1).unwrap_or_default();
    let auxiliary = String::from_utf8_lossy(&auxiliary);
    image.must_not_be_scaled(&auxiliary)?;
    let (georeference, projection) = image.place(&auxiliary, beside)?;
    let nodata = match xml::text_of(&auxiliary, "NoDataValue") {
        Some(text) => text,
        None => String::from_utf8_lossy(&image.text(Tag::GdalNodata)?).into(),
    };
    let mut grid = image.cells(image.nodata(nodata.trim())?, options)?;
    (grid.header.georeference, grid.header.projection) = (georeference, projection);

    if let Some(nth) = roles.iter().position(|&role| role == Role::Mask) {
        apply_mask(&mut grid, &Image::open(name, &bytes, nth)?.cells(None, options)?)?;
    } else if let Some((name, mut bytes)) = beside(Sidecar::Mask)? {
        directories::prepare(&name, &mut bytes)?;
        apply_mask(&mut grid, &Image::open(&name, &bytes, 0)?.cells(None, options)?)?;
    }
    Ok(grid)
}

/// A cell is missing where the mask is 0.
fn apply_mask(grid: &mut GridFile, mask: &GridFile) -> Result<()> {
    mask.must_have_size(grid.size, "the raster that it masks")?;
    let count = grid.values.len();
    for index in (0..count).filter(|&index| mask.values.code(index) == 0) {
        grid.missing.resize(count, false);
        grid.missing[index] = true;
        grid.values.set(index, &Value::Int(0));
    }
    Ok(())
}

/// A command, in backticks, that makes a new file beside the one with this name.
fn command(program: &str, source: &str, name: &str) -> String {
    let target = format!("{}-converted.tif", Path::new(name).with_extension("").display());
    let [source, target] = [source, &target].map(|word| shlex::try_quote(word).unwrap_or_default());
    format!("`{program} {source} {target}`")
}

fn broken(name: &str, cause: impl Display) -> Box<Diagnostic> {
    let help = format!(
        "check that it was saved or copied whole; if GDAL reads it, convert it: {}",
        command("gdal_translate", name, name)
    );
    damaged(format!("{name} is not a whole TIFF: {cause}"), &help)
}

impl<'a> Image<'a> {
    /// The bytes have passed [`directories::prepare`], so no tag is longer than the file.
    fn open(name: &'a str, bytes: &'a [u8], nth: usize) -> Result<Self> {
        let decoder = Decoder::new(Cursor::new(bytes)).map_err(|error| broken(name, error))?;
        let decoder = decoder.with_limits(Limits::unlimited());
        let mut image = Image { name, file_length: bytes.len() as u64, decoder };
        if nth > 0 {
            image.ask(|decoder| decoder.seek_to_image(nth))?;
        }
        Ok(image)
    }

    fn ask<T>(
        &mut self,
        question: impl FnOnce(&mut Decoder<Cursor<&'a [u8]>>) -> TiffResult<T>,
    ) -> Result<T> {
        question(&mut self.decoder).map_err(|error| match error {
            TiffError::UnsupportedError(what) => {
                self.unsupported(&format!("has a layout that is not read ({what})"), "")
            }
            other => broken(self.name, other),
        })
    }

    /// The error for a file that `gdal_translate` mends with these options, each after a space.
    fn unsupported(&self, what: &str, options: &str) -> Box<Diagnostic> {
        let help = format!("convert it: {}", self.translation(options));
        damaged(format!("{} {what}", self.name), &help)
    }

    fn translation(&self, options: &str) -> String {
        command(&format!("gdal_translate{options}"), self.name, self.name)
    }

    /// A tag's integers, which are none if the image lacks it. So it is with the next two.
    fn integers<T: TryFrom<u64>>(&mut self, tag: Tag) -> Result<Vec<T>> {
        Ok(self.ask(|decoder| decoder.find_tag_unsigned_vec(tag))?.unwrap_or_default())
    }

    fn floats(&mut self, tag: Tag) -> Result<Vec<f64>> {
        self.ask(|decoder| decoder.find_tag(tag)?.map_or(Ok(Vec::new()), |it| it.into_f64_vec()))
    }

    /// As bytes, since programs write any encoding here.
    fn text(&mut self, tag: Tag) -> Result<Vec<u8>> {
        let length = self.decoder.image_ifd().find_entry(tag).map_or(0, |entry| entry.count());
        let mut text = vec![0; length.min(self.file_length) as usize];
        self.ask(|decoder| decoder.image_ifd().find_tag_bytes(tag, &mut text, 0))?;
        text.truncate(memchr::memchr(0, &text).unwrap_or(text.len()));
        Ok(text)
    }

    fn integer(&mut self, tag: Tag, default: u16) -> Result<u16> {
        Ok(self.integers(tag)?.first().copied().unwrap_or(default))
    }

    fn nodata(&self, text: &str) -> Result<Option<samples::Nodata>> {
        if text.is_empty() {
            return Ok(None);
        }
        samples::Nodata::parse(text).map(Some).ok_or_else(|| {
            let what = format!("has the NODATA value {}, which is no number", quoted(text));
            self.unsupported(&what, " -a_nodata none")
        })
    }

    /// Some programs apply a band's scale and offset and others do not, so the user must say.
    fn must_not_be_scaled(&mut self, auxiliary: &str) -> Result<()> {
        let own = String::from_utf8_lossy(&self.text(GDAL_METADATA)?).into_owned();
        let number = |element, role, default: f64| {
            let text = xml::text_of(auxiliary, element).or_else(|| xml::item(&own, role));
            text.and_then(|text| text.parse().ok()).unwrap_or(default)
        };
        let (scale, offset) = (number("Scale", "scale", 1.0), number("Offset", "offset", 0.0));
        if (scale, offset) == (1.0, 0.0) {
            return Ok(());
        }
        let message = format!(
            "{} has a scale of {scale} and an offset of {offset}, which only some programs apply",
            self.name
        );
        let help = format!(
            "apply them: {}; or keep the stored numbers: {}",
            self.translation(" -unscale -ot Float64"),
            self.translation(" -a_scale 1 -a_offset 0")
        );
        Err(damaged(message, &help))
    }
}
