//! PNG pictures, a pixel a cell. A pixel that is wholly transparent is missing.

use std::io::Cursor;

use png::{BitDepth, Decoder, DecodingError, Limits, Transformations};

use super::{Collector, ReadOptions, affordable, damaged};
use crate::diagnostic::Result;
use crate::input::{GridFile, Meaning};
use crate::program::Value;

/// Deflate shrinks data at most 1,032 times, and a byte holds at most 8 pixels.
const MOST_PIXELS_A_BYTE: usize = 1032 * 8;

pub(super) fn read(name: &str, bytes: &[u8], options: &ReadOptions) -> Result<GridFile> {
    let help = "save it again as a PNG; renaming a picture does not convert it";
    let broken =
        |error: DecodingError| damaged(format!("{name} is not a whole PNG: {error}"), help);
    let limits = Limits { bytes: options.max_bytes.try_into().unwrap_or(usize::MAX) };
    let mut decoder = Decoder::new_with_limits(Cursor::new(bytes), limits);
    decoder.set_transformations(Transformations::EXPAND);
    decoder.set_ignore_text_chunk(true);
    decoder.set_ignore_iccp_chunk(true);
    let (width, height) = decoder.read_header_info().map_err(broken)?.size();
    let size = [1, height as usize, width as usize];
    let count = affordable(name, size, 8, options)?;
    if count / MOST_PIXELS_A_BYTE > bytes.len() {
        return Err(damaged(format!("{name} is too short for {width} by {height} pixels"), help));
    }

    let mut reader = decoder.read_info().map_err(broken)?;
    let mut samples = vec![0; reader.output_buffer_size().unwrap_or(0)];
    let frame = reader.next_frame(&mut samples).map_err(broken)?;
    if (frame.width, frame.height) != (width, height) {
        return Err(damaged(format!("the first frame of {name} does not fill it"), help));
    }
    let depth = if frame.bit_depth == BitDepth::Sixteen { 2 } else { 1 };
    let channels = frame.color_type.samples();
    let (is_grey, has_alpha) = (channels < 3, channels % 2 == 0);
    let append = |code: i64, &byte: &u8| code << 8 | i64::from(byte);
    let mut cells = Collector::new();
    for pixel in samples.chunks_exact(channels * depth).take(count) {
        if has_alpha && pixel.iter().rev().take(depth).all(|&byte| byte == 0) {
            cells.push_missing();
        } else if is_grey {
            cells.push(&Value::Int(pixel[..depth].iter().fold(0, append)));
        } else {
            cells.push(&Value::Int(pixel.iter().step_by(depth).take(3).fold(0, append)));
        }
    }
    let white = if depth == 2 { u16::MAX } else { u8::MAX.into() };
    Ok(cells.finish(name, size, if is_grey { Meaning::Greys(white) } else { Meaning::Colors }))
}
