//! One time of a run, as a PNG.

use std::io::{self, Write};

use png::{ColorType, Compression, Encoder};

use super::canvas::NOTHING;
use super::{Canvas, CellBox, Palette};
use crate::input::formats::{CELL_SIZE_KEYWORD, POSITION_KEYWORD, VIEW_KEYWORD};

pub(crate) fn write_png(
    canvas: &Canvas,
    cells: &CellBox,
    palette: &Palette,
    out: impl Write,
) -> io::Result<()> {
    let (shades, colors) = (canvas.paint(cells, palette), palette.colors());
    let color_type = if shades.contains(&NOTHING) { ColorType::Rgba } else { ColorType::Rgb };
    let [width, height] = canvas.pixels();
    let mut encoder = Encoder::new(out, width as u32, height as u32);
    encoder.set_color(color_type);
    // Enlarged cells repeat so much that packing them well costs little.
    encoder.set_compression(if canvas.scale > 1 {
        Compression::Balanced
    } else {
        Compression::Fast
    });
    encoder.add_text_chunk(CELL_SIZE_KEYWORD.into(), canvas.scale.to_string())?;
    if let [_, row, col] = cells.corner
        && cells.blank.is_some()
    {
        encoder.add_text_chunk(POSITION_KEYWORD.into(), format!("{col},{row}"))?;
    }
    if cells.size[0] > 1 || cells.has_hidden_values {
        let lost = if cells.size[0] > 1 { "layers" } else { "values" };
        encoder.add_text_chunk(VIEW_KEYWORD.into(), lost.into())?;
    }
    let mut file = encoder.write_header()?;
    let mut stream = file.stream_writer()?;
    let mut line = Vec::new();
    for row in shades.chunks(canvas.cells()[0]) {
        line.clear();
        for &shade in row {
            let pixel = colors.get(usize::from(shade)).map_or([0; 4], |&[r, g, b]| [r, g, b, 255]);
            (0..canvas.scale).for_each(|_| line.extend_from_slice(&pixel[..color_type.samples()]));
        }
        (0..canvas.scale).try_for_each(|_| stream.write_all(&line))?;
    }
    stream.finish()?;
    Ok(file.finish()?)
}
