//! PNG pictures, a pixel a cell unless they say otherwise. A pixel that is wholly transparent is missing.

use std::io::Cursor;

use png::{BitDepth, ColorType, Decoder, DecodingError, Limits, Transformations};

use super::{Collector, ReadOptions, affordable, damaged, pattern};
use crate::diagnostic::Result;
use crate::input::{GridFile, Meaning, Picture};
use crate::program::Value;

/// Deflate shrinks data at most 1,032 times, and a byte holds at most 8 pixels.
const MOST_PIXELS_A_BYTE: usize = 1032 * 8;

/// Names the text in which a picture says how many pixels wide and high its cells are.
pub(crate) const CELL_SIZE_KEYWORD: &str = "gridrule cell size";
/// Names the `X,Y` of a picture's first cell on an endless plane.
pub(crate) const POSITION_KEYWORD: &str = "gridrule position";
/// Names what a picture's grid had that its colours do not give: `values` or `layers`.
pub(crate) const VIEW_KEYWORD: &str = "gridrule view";

pub(super) fn read(name: &str, bytes: &[u8], options: &ReadOptions) -> Result<GridFile> {
    let help = "save it again as a PNG; renaming a picture does not convert it";
    let broken =
        |error: DecodingError| damaged(format!("{name} is not a whole PNG: {error}"), help);
    let limits = Limits { bytes: options.max_bytes.try_into().unwrap_or(usize::MAX) };
    let mut decoder = Decoder::new_with_limits(Cursor::new(bytes), limits);
    decoder.set_transformations(Transformations::EXPAND);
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
    let info = reader.info();
    let said = |keyword| {
        let mut texts = info.uncompressed_latin1_text.iter();
        texts.find(|text| text.keyword == keyword).map(|text| text.text.as_str())
    };
    if said(VIEW_KEYWORD) == Some("layers") {
        return Err(damaged(format!("{name} shows layers side by side"), "save layers as .npy"));
    }
    if said(VIEW_KEYWORD) == Some("legend") {
        let message = format!("{name} is a figure with a legend, and no grid");
        return Err(damaged(message, "to read a picture back, save it without `--legend`"));
    }
    let scale =
        said(CELL_SIZE_KEYWORD).and_then(|text| text.parse().ok()).unwrap_or(1_usize).max(1);
    let pixel = |row: usize, col: usize| {
        &samples[(row * size[2] + col) * channels * depth..][..channels * depth]
    };
    let is_even = |(row, col)| pixel(row, col) == pixel(row - row % scale, col - col % scale);
    if size[1] % scale + size[2] % scale > 0 || scale > 1 && !every_nth(size, 1).all(is_even) {
        let message = format!("{name} was saved in cells of {scale} pixels, which it has lost");
        return Err(damaged(message, "to edit a picture, save it with `--scale 1`"));
    }
    let is_neutral = |pixel: &[u8]| pixel[..2 * depth] == pixel[depth..3 * depth];
    // Colours are cut to 8 bits, which greys must not be.
    let is_grey = is_grey || depth == 2 && samples.chunks_exact(channels * depth).all(is_neutral);
    let mut cells = Collector::new();
    for pixel in every_nth(size, scale).map(|(row, col)| pixel(row, col)) {
        if has_alpha && pixel.iter().rev().take(depth).all(|&byte| byte == 0) {
            cells.push_missing();
        } else if is_grey {
            cells.push(&Value::Int(pixel[..depth].iter().fold(0, append)));
        } else {
            cells.push(&Value::Int(pixel.iter().step_by(depth).take(3).fold(0, append)));
        }
    }
    let white = if depth == 2 { u16::MAX } else { u8::MAX.into() };
    let size = [1, size[1] / scale, size[2] / scale];
    let meaning = if is_grey { Meaning::Greys(white) } else { Meaning::Colors };
    let mut grid = cells.finish(name, size, meaning);
    let mut entries = info.palette.iter().flat_map(|palette| palette.chunks(3)).zip(0..);
    let is_scaled = match info.color_type {
        ColorType::Indexed => !entries.all(|(color, index): (_, u16)| u16::from(color[0]) == index),
        _ => (info.bit_depth as u8) < 8,
    };
    let (is_drawn, is_view) = (said(CELL_SIZE_KEYWORD).is_some(), said(VIEW_KEYWORD).is_some());
    grid.header.picture = Picture { is_scaled, is_drawn, is_view };
    grid.header.position = said(POSITION_KEYWORD).and_then(pattern::position);
    Ok(grid)
}

fn every_nth([_, rows, cols]: [usize; 3], gap: usize) -> impl Iterator<Item = (usize, usize)> {
    (0..rows).step_by(gap).flat_map(move |row| (0..cols).step_by(gap).map(move |col| (row, col)))
}
