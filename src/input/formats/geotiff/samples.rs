//! An image's numbers, a strip or a tile at a time.

use bytemuck::Pod;
use tiff::decoder::{ChunkType, DecodingResult};
use tiff::tags::Tag;

use super::{Image, broken};
use crate::diagnostic::Result;
use crate::grid::{Column, Lane, Width, with_cells};
use crate::input::formats::{ReadOptions, affordable, asc, damaged, npy};
use crate::input::{GridFile, Meaning};
use crate::program::INF;

const UNSIGNED: u16 = 1;
const SIGNED: u16 = 2;
const FLOAT: u16 = 3;

/// The value that stands for a missing one.
#[derive(Clone, Copy)]
pub(super) struct Nodata {
    float: f64,
    /// A float would round one of 64 bits.
    integer: Option<i128>,
}

impl Nodata {
    pub fn parse(text: &str) -> Option<Nodata> {
        let float = asc::nodata_number(text)?;
        let whole = (float.fract() == 0.0).then_some(float as i128);
        Some(Nodata { float, integer: text.parse().ok().or(whole) })
    }
}

/// How the samples lie in the file. All of it has been checked against the file's length.
struct Layout {
    size: [usize; 3],
    bits: usize,
    /// The rows and columns of a strip or a tile.
    chunk: [usize; 2],
    /// The bytes of each. A sparse file leaves out those that hold only NODATA, or else only 0.
    lengths: Vec<u64>,
    nodata: Option<Nodata>,
}

impl Image<'_> {
    pub(super) fn cells(
        &mut self,
        nodata: Option<Nodata>,
        options: &ReadOptions,
    ) -> Result<GridFile> {
        let (format, bits) = self.sample_type()?;
        let layout = &self.layout(bits, nodata)?;
        let bytes = match (format, bits) {
            (UNSIGNED, ..=8) => 1,
            (SIGNED, ..=32) | (UNSIGNED, 16) => 4,
            _ => 8,
        };
        affordable(self.name, layout.size, bytes + 1, options)?;
        // An integer past the language's own becomes `inf`, and is refused below.
        let wide = |n: i128| n.clamp((-INF).into(), INF.into()) as i64;
        let (values, missing) = match (format, bits) {
            (UNSIGNED, ..=8) => self.whole(layout, Column::U8, |n: u8| n),
            (UNSIGNED, 16) => self.whole(layout, Column::I32, |n: u16| n.into()),
            (UNSIGNED, 32) => self.whole(layout, Column::I64, |n: u32| n.into()),
            (UNSIGNED, _) => self.whole(layout, Column::I64, |n: u64| wide(n.into())),
            (SIGNED, 8) => self.whole(layout, Column::I16, |n: i8| n.into()),
            (SIGNED, 16) => self.whole(layout, Column::I16, |n: i16| n),
            (SIGNED, 32) => self.whole(layout, Column::I32, |n: i32| n),
            (SIGNED, _) => self.whole(layout, Column::I64, |n: i64| wide(n.into())),
            (_, 16) => self.fractional(layout, |bits: u16| npy::half(bits.into())),
            (_, 32) => self.fractional(layout, |x: f32| x.into()),
            _ => self.fractional(layout, |x: f64| x),
        }?;
        let values = self.narrowed(values)?;
        let mut grid = GridFile::new(self.name, layout.size, values, Meaning::Numbers);
        grid.missing = if missing.contains(&true) { missing } else { Vec::new() };
        grid.header.nodata = nodata.map(|nodata| nodata.float);
        Ok(grid)
    }

    /// The format and the bits of a sample.
    fn sample_type(&mut self) -> Result<(u16, u16)> {
        let bands = self.integer(Tag::SamplesPerPixel, 1)?;
        if bands > 1 {
            let has_alpha = matches!(self.integers::<u16>(Tag::ExtraSamples)?[..], [.., 1 | 2]);
            let mask = if has_alpha { format!(" -mask {bands}") } else { String::new() };
            let first = self.translation(&format!(" -b 1{mask}"));
            let help = format!("take out the one that you want, here the first: {first}");
            return Err(damaged(
                format!("{} has {bands} bands, and a grid has one", self.name),
                &help,
            ));
        }
        if self.integer(Tag::FillOrder, 1)? != 1 {
            return Err(self.unsupported("has the bits of each byte in reverse order", ""));
        }
        match (self.integer(Tag::SampleFormat, UNSIGNED)?, self.integer(Tag::BitsPerSample, 1)?) {
            known @ ((UNSIGNED, 1..8) | (UNSIGNED | SIGNED, 8) | (1..=FLOAT, 16 | 32 | 64)) => {
                Ok(known)
            }
            (5 | 6, _) => Err(self.unsupported("holds complex numbers", " -ot Float64")),
            (_, bits) => {
                Err(self.unsupported(&format!("has samples of {bits} bits"), " -ot Float64"))
            }
        }
    }

    /// How many times its compression can shrink data at the most.
    fn greatest_ratio(&mut self) -> Result<u64> {
        let method = match self.integer(Tag::Compression, 1)? {
            1 => return Ok(1),
            5 => return Ok(4096),
            8 | 32946 => return Ok(1032),
            32773 => return Ok(64),
            2..=4 => "CCITT fax coding".into(),
            6 | 7 => "JPEG".into(),
            34887 => "LERC".into(),
            34925 => "LZMA".into(),
            50000 => "Zstandard".into(),
            other => format!("method {other}"),
        };
        let what = format!("is compressed with {method}, and not with LZW or Deflate");
        Err(self.unsupported(&what, " -co COMPRESS=DEFLATE"))
    }

    /// Refuses a header that claims more cells than the file's bytes can hold.
    fn layout(&mut self, bits: u16, nodata: Option<Nodata>) -> Result<Layout> {
        let ratio = u128::from(self.greatest_ratio()?);
        let (cols, rows) = self.ask(|decoder| decoder.dimensions())?;
        let (chunk_cols, chunk_rows) = self.decoder.chunk_dimensions();
        let [offsets, lengths] = match self.decoder.get_chunk_type() {
            ChunkType::Strip => [Tag::StripOffsets, Tag::StripByteCounts],
            ChunkType::Tile => [Tag::TileOffsets, Tag::TileByteCounts],
        };
        let (offsets, lengths) = (self.integers::<u64>(offsets)?, self.integers::<u64>(lengths)?);
        let row_bytes = (u128::from(chunk_cols) * u128::from(bits)).div_ceil(8);
        let mut all = 0;
        for (nth, (offset, &length)) in offsets.into_iter().zip(&lengths).enumerate() {
            if length == 0 {
                continue;
            }
            let needed = row_bytes * u128::from(self.decoder.chunk_data_dimensions(nth as u32).1);
            all += needed;
            if offset.saturating_add(length) > self.file_length
                || needed > ratio * u128::from(length)
                || all > ratio * u128::from(self.file_length)
            {
                let cause = format!("its header claims {rows} by {cols} cells, more than it holds");
                return Err(broken(self.name, cause));
            }
        }
        let (size, chunk) = ([1, rows, cols], [chunk_rows, chunk_cols]);
        let (size, chunk) = (size.map(|side| side as usize), chunk.map(|side| side as usize));
        Ok(Layout { size, bits: bits.into(), chunk, lengths, nodata })
    }

    fn whole<S: Pod + PartialEq + TryFrom<i128>, T: Copy + Default>(
        &mut self,
        layout: &Layout,
        column: fn(Vec<T>) -> Column,
        convert: impl Fn(S) -> T,
    ) -> Result<(Column, Vec<bool>)> {
        let nodata = layout.nodata.and_then(|nodata| S::try_from(nodata.integer?).ok());
        let (values, missing) = self.decode(layout, |n| (Some(n) != nodata).then(|| convert(n)))?;
        Ok((column(values), missing))
    }

    fn fractional<S: Pod>(
        &mut self,
        layout: &Layout,
        convert: impl Fn(S) -> f64,
    ) -> Result<(Column, Vec<bool>)> {
        let (low, high) = match layout.nodata.map(|nodata| nodata.float).filter(|x| !x.is_nan()) {
            // The lowest float is a usual NODATA, which the tag often has to only six digits.
            Some(x) if x.abs() > 1e30 && x.is_finite() => {
                let [low, high] = [x - x.abs() * 1e-5, x + x.abs() * 1e-5];
                (low.max(f64::MIN), high.min(f64::MAX))
            }
            Some(x) if layout.bits < 64 => (f64::from(x as f32), f64::from(x as f32)),
            Some(x) => (x, x),
            None => (1.0, -1.0),
        };
        // NaN is on neither side, so it is missing too.
        let value = |x: f64| (x < low || x > high).then_some(x + 0.0);
        let (values, missing) = self.decode(layout, |sample| value(convert(sample)))?;
        Ok((Column::F64(values), missing))
    }

    /// Each cell's value, and whether it is missing, which `value` says by `None`.
    fn decode<S: Pod, T: Copy + Default>(
        &mut self,
        layout: &Layout,
        value: impl Fn(S) -> Option<T>,
    ) -> Result<(Vec<T>, Vec<bool>)> {
        let Layout { size: [_, rows, cols], bits, chunk, .. } = *layout;
        let (mut values, mut missing) = (vec![T::default(); rows * cols], vec![false; rows * cols]);
        let (across, stride) = (cols.div_ceil(chunk[1]), (chunk[1] * bits).div_ceil(8));
        let (mut buffer, mut unpacked) = (DecodingResult::U8(Vec::new()), Vec::new());
        for (nth, &length) in layout.lengths.iter().enumerate() {
            let (top, left) = (nth / across * chunk[0], nth % across * chunk[1]);
            let (height, width) = (chunk[0].min(rows - top), chunk[1].min(cols - left));
            let lines = (top..top + height).map(|row| row * cols + left..row * cols + left + width);
            if length == 0 {
                lines.for_each(|line| missing[line].fill(layout.nodata.is_some()));
                continue;
            }
            // A tile that sticks out is decoded at its full width. Any less is decoded a row at a
            // time, and then the decoder takes some whole LZW streams for ones that are cut short.
            self.ask(|decoder| decoder.read_chunk_to_buffer(&mut buffer, nth as u32, stride))?;
            let samples = buffer.as_buffer(0);
            for (line, mut bytes) in lines.zip(samples.as_bytes().chunks_exact(stride)) {
                if bits < 8 {
                    unpack(bytes, bits, width, &mut unpacked);
                    bytes = &unpacked;
                }
                let cells = values[line.clone()].iter_mut().zip(&mut missing[line]);
                for ((cell, is_missing), &sample) in cells.zip(bytemuck::cast_slice(bytes)) {
                    let value = value(sample);
                    (*cell, *is_missing) = (value.unwrap_or_default(), value.is_none());
                }
            }
        }
        Ok((values, missing))
    }

    /// Integers take the narrowest column that holds them, whatever the file's type.
    fn narrowed(&self, values: Column) -> Result<Column> {
        if matches!(values.width(), Width::U8 | Width::F64) {
            return Ok(values);
        }
        let widen = |(low, high): (i64, i64), n: i64| (low.min(n), high.max(n));
        let (low, high) =
            with_cells!(&values, cells => cells.iter().map(|n| n.int()).fold((0, 0), widen));
        if low == -INF || high == INF {
            let message = format!("{} holds an integer beyond ±(2^63 − 2)", self.name);
            let help = format!("if it may be rounded: {}", self.translation(" -ot Float64"));
            return Err(damaged(message, &help));
        }
        let width = Width::holding(low, high);
        Ok(if width == values.width() { values } else { values.converted(width) })
    }
}

/// Gives a byte to each sample of fewer bits. The first is in the highest bits.
fn unpack(bytes: &[u8], bits: usize, count: usize, samples: &mut Vec<u8>) {
    samples.clear();
    samples.extend((0..count).map(|nth| {
        let (at, shift) = (nth * bits / 8, nth * bits % 8);
        let pair = u16::from_be_bytes([bytes[at], bytes.get(at + 1).copied().unwrap_or(0)]);
        (pair << shift >> (16 - bits)) as u8
    }));
}
