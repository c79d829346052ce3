//! GeoTIFF: strips in Deflate, of the narrowest type that holds the values and the NODATA value.

use std::io::{self, Cursor, Seek, Write};

use tiff::encoder::compression::{CompressionAlgorithm, Deflate, DeflateLevel};
use tiff::encoder::{DirectoryEncoder, TiffEncoder, TiffKind};
use tiff::tags::{CompressionMethod, PhotometricInterpretation, SampleFormat, Tag, Type};
use tiff::{Directory, TiffResult};

use super::{nodata_for, nodata_in_words, value_at};
use crate::grid::Width;
use crate::input::{EXACT_FLOATS, GeoKeys, GridFile, Header};
use crate::program::Value;

const STRIP_BYTES: usize = 1 << 18;
/// A plain TIFF's offsets have 32 bits, and its tags need some room too.
const MOST_PLAIN_BYTES: usize = 0xf000_0000;

/// There is no signed byte, since GDAL before 3.7 reads it as unsigned.
#[derive(Clone, Copy)]
enum Sample {
    U8,
    U16,
    I16,
    U32,
    I32,
    F32,
    F64,
    I64,
}

impl Sample {
    fn format_and_bytes(self) -> (SampleFormat, usize) {
        match self {
            Self::U8 => (SampleFormat::Uint, 1),
            Self::U16 => (SampleFormat::Uint, 2),
            Self::I16 => (SampleFormat::Int, 2),
            Self::U32 => (SampleFormat::Uint, 4),
            Self::I32 => (SampleFormat::Int, 4),
            Self::F32 => (SampleFormat::IEEEFP, 4),
            Self::F64 => (SampleFormat::IEEEFP, 8),
            Self::I64 => (SampleFormat::Int, 8),
        }
    }

    /// The encoder writes the machine's own byte order.
    fn append(self, value: &Value, bytes: &mut Vec<u8>) {
        let code = || if let Value::Float(x) = *value { x as i64 } else { value.code() };
        match self {
            Self::U8 => bytes.push(code() as u8),
            Self::U16 | Self::I16 => bytes.extend((code() as u16).to_ne_bytes()),
            Self::U32 | Self::I32 => bytes.extend((code() as u32).to_ne_bytes()),
            Self::I64 => bytes.extend(code().to_ne_bytes()),
            Self::F32 => bytes.extend((value.float() as f32).to_ne_bytes()),
            Self::F64 => bytes.extend(value.float().to_ne_bytes()),
        }
    }
}

/// The type, and the NODATA value if the input had one or a cell needs it. Floats stay floats, so
/// that a map of means has no other kind of type when they happen to be whole.
fn sample_and_nodata(grid: &GridFile) -> (Sample, Option<f64>) {
    let values = (0..grid.values.len()).filter_map(|at| Some(value_at(grid, at)?.float()));
    let is_float = grid.values.width() == Width::F64;
    let is_rounded = |x: f64| x.is_finite() && x.abs() >= EXACT_FLOATS as f64;
    let is_huge = !is_float && values.clone().any(is_rounded);
    let is_whole = |x: f64| x.fract() == 0.0 && x.abs() <= i64::MAX as f64;
    let nodata = (grid.header.nodata.is_some() || grid.missing.contains(&true)).then(|| {
        let kept = grid.header.nodata.filter(|&nodata| !is_huge || is_whole(nodata));
        let are_bytes = !is_float && values.clone().all(|x| (0.0..255.0).contains(&x));
        nodata_for(kept.into_iter().chain(are_bytes.then_some(255.0)), values.clone())
    });
    let mut numbers = values.chain(nodata);
    if is_huge {
        return (Sample::I64, nodata);
    }
    if !is_float && numbers.clone().all(is_whole) {
        let widen = |(low, high): (f64, f64), x: f64| (low.min(x), high.max(x));
        let (low, high) = numbers.fold((0.0, 0.0), widen);
        let sample = match (low as i64, high as i64) {
            (0, ..=0xff) => Sample::U8,
            (0, ..=0xffff) => Sample::U16,
            (-0x8000.., ..=0x7fff) => Sample::I16,
            (0, ..=0xffff_ffff) => Sample::U32,
            (-0x8000_0000.., ..=0x7fff_ffff) => Sample::I32,
            // Far more programs read these than integers of 64 bits.
            _ => Sample::F64,
        };
        return (sample, nodata);
    }
    let is_single = |x: f64| f64::from(x as f32) == x || x.is_nan();
    (if numbers.all(is_single) { Sample::F32 } else { Sample::F64 }, nodata)
}

struct Strips {
    sample: Sample,
    nodata: Option<f64>,
    rows_each: usize,
    compressed: Vec<Vec<u8>>,
}

pub(super) fn write(grid: &GridFile, out: &mut impl Write) -> io::Result<()> {
    let ((sample, nodata), [_, rows, cols]) = (sample_and_nodata(grid), grid.size);
    let rows_each = (STRIP_BYTES / (cols * sample.format_and_bytes().1)).clamp(1, rows);
    let (gap, mut plain) = (Value::Float(nodata.unwrap_or(0.0)), Vec::new());
    let compress = |top: usize| {
        plain.clear();
        for index in top * cols..rows.min(top + rows_each) * cols {
            sample.append(value_at(grid, index).as_ref().unwrap_or(&gap), &mut plain);
        }
        let mut strip = Vec::new();
        Deflate::with_level(DeflateLevel::Fast).write_to(&mut strip, &plain).map(|_| strip)
    };
    let compressed: Vec<_> =
        (0..rows).step_by(rows_each).map(compress).collect::<Result<_, _>>()?;
    let is_big = compressed.iter().map(Vec::len).sum::<usize>() > MOST_PLAIN_BYTES;
    let strips = Strips { sample, nodata, rows_each, compressed };
    // The encoder seeks, which a pipe cannot.
    let mut file = Cursor::new(Vec::new());
    match is_big {
        true => TiffEncoder::new_big(&mut file).and_then(|tiff| encode(tiff, grid, strips)),
        false => TiffEncoder::new(&mut file).and_then(|tiff| encode(tiff, grid, strips)),
    }
    .map_err(io::Error::other)?;
    out.write_all(file.get_ref())
}

fn encode<W: Write + Seek, K: TiffKind>(
    mut tiff: TiffEncoder<W, K>,
    grid: &GridFile,
    strips: Strips,
) -> TiffResult<()> {
    let mut image = tiff.image_directory()?;
    let (mut offsets, mut lengths) = (Vec::new(), Vec::new());
    for mut strip in strips.compressed {
        lengths.push(K::convert_offset(strip.len() as u64)?);
        // What follows must start at an even offset.
        strip.resize(strip.len().next_multiple_of(2), 0);
        offsets.push(K::convert_offset(image.write_data(&strip[..])?)?);
    }
    let (format, bytes) = strips.sample.format_and_bytes();
    image.write_tag(Tag::ImageWidth, grid.size[2] as u32)?;
    image.write_tag(Tag::ImageLength, grid.size[1] as u32)?;
    image.write_tag(Tag::BitsPerSample, 8 * bytes as u16)?;
    image.write_tag(Tag::SampleFormat, format.to_u16())?;
    image.write_tag(Tag::SamplesPerPixel, 1_u16)?;
    image.write_tag(Tag::Compression, CompressionMethod::Deflate)?;
    image.write_tag(Tag::PhotometricInterpretation, PhotometricInterpretation::BlackIsZero)?;
    image.write_tag(Tag::RowsPerStrip, strips.rows_each as u32)?;
    image.write_tag(Tag::StripOffsets, K::convert_slice(&offsets))?;
    image.write_tag(Tag::StripByteCounts, K::convert_slice(&lengths))?;
    write_place(&mut image, &grid.header, grid.size[1])?;
    if let Some(nodata) = strips.nodata {
        let text = match strips.sample {
            Sample::I64 => (nodata as i64).to_string(),
            _ => nodata_in_words(nodata),
        };
        write_text(&mut image, Tag::GdalNodata, text.into())?;
    }
    image.finish()
}

fn write_place<W: Write + Seek, K: TiffKind>(
    image: &mut DirectoryEncoder<W, K>,
    header: &Header,
    rows: usize,
) -> TiffResult<()> {
    let mut is_centered = false;
    if let Some(place) = header.georeference {
        let ([x, y], [width, height]);
        (([x, y], is_centered), [width, height]) = (place.upper_left(rows), place.cell_size);
        image.write_tag(Tag::ModelPixelScaleTag, &[width, height, 0.0][..])?;
        image.write_tag(Tag::ModelTiepointTag, &[0.0, 0.0, 0.0, x, y, 0.0][..])?;
    }
    let keys = header.projection.as_ref().and_then(|projection| projection.to_keys());
    let Some(keys) = keys.or(is_centered.then(GeoKeys::default)) else { return Ok(()) };
    let tags = keys.to_tags(is_centered);
    image.write_tag(Tag::GeoKeyDirectoryTag, &tags.directory[..])?;
    if !tags.doubles.is_empty() {
        image.write_tag(Tag::GeoDoubleParamsTag, &tags.doubles[..])?;
    }
    if tags.texts.is_empty() {
        Ok(())
    } else {
        write_text(image, Tag::GeoAsciiParamsTag, tags.texts)
    }
}

/// The encoder's own way refuses what is not ASCII, which a projection's name may hold.
fn write_text<W: Write + Seek, K: TiffKind>(
    image: &mut DirectoryEncoder<W, K>,
    tag: Tag,
    mut text: Vec<u8>,
) -> TiffResult<()> {
    text.push(0);
    let mut directory = Directory::empty();
    directory.extend([(tag, image.write_entry_bytes(Type::ASCII, &text)?)]);
    image.extend_from(&directory);
    // What follows must start at an even offset.
    if image.write_data(&[0_u8; 0][..])? % 2 == 1 {
        image.write_data(0_u8)?;
    }
    Ok(())
}
