//! Integers as the greys of a PNG, a pixel a cell. A missing cell is transparent.

use std::io::{self, Write};

use png::{BitDepth, ColorType, Encoder};

use crate::input::GridFile;

pub(super) fn write(grid: &GridFile, out: &mut impl Write) -> io::Result<()> {
    let cells = 0..grid.values.len();
    let grey = |index| if grid.is_missing(index) { 0 } else { grid.values.code(index) as u16 };
    let (is_deep, has_alpha) = (cells.clone().any(|i| grey(i) > 255), grid.missing.contains(&true));
    let mut samples = Vec::new();
    for index in cells {
        let alpha = has_alpha.then(|| if grid.is_missing(index) { 0 } else { u16::MAX });
        for sample in [grey(index)].into_iter().chain(alpha) {
            samples.extend_from_slice(&sample.to_be_bytes()[usize::from(!is_deep)..]);
        }
    }
    let mut encoder = Encoder::new(out, grid.size[2] as u32, grid.size[1] as u32);
    encoder.set_color(if has_alpha { ColorType::GrayscaleAlpha } else { ColorType::Grayscale });
    encoder.set_depth(if is_deep { BitDepth::Sixteen } else { BitDepth::Eight });
    let mut file = encoder.write_header()?;
    file.write_image_data(&samples)?;
    Ok(file.finish()?)
}
