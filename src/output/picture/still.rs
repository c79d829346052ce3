//! One time of a run, as a PNG.

use std::io::{self, Write};

use png::{ColorType, Compression, Encoder};

use super::bitmap::Bitmap;
use super::key::NOTHING;
use super::{CellBox, Figure, Frame};
use crate::input::formats::{CELL_SIZE_KEYWORD, POSITION_KEYWORD, VIEW_KEYWORD};

/// A picture with no legend notes what it takes to read it back, and is written a row at a time.
pub(crate) fn write_png(
    figure: &Figure,
    frame: &Frame,
    cells: &CellBox,
    out: impl Write,
) -> io::Result<()> {
    if figure.has_legend {
        return Bitmap::of(figure, frame).write_png(Some([VIEW_KEYWORD, "legend"]), out);
    }
    let (canvas, scale) = (&figure.canvas, figure.sheet.cells.scale);
    let has_gaps = canvas.size[0] > 1 || frame.shades.contains(&NOTHING);
    let color_type = if has_gaps { ColorType::Rgba } else { ColorType::Rgb };
    let [width, height] = figure.sheet.size;
    let mut encoder = Encoder::new(out, width as u32, height as u32);
    encoder.set_color(color_type);
    // Enlarged cells repeat so much that packing them well costs little.
    encoder.set_compression(if scale > 1 { Compression::Balanced } else { Compression::Fast });
    encoder.add_text_chunk(CELL_SIZE_KEYWORD.into(), scale.to_string())?;
    if cells.blank.is_some() {
        let [_, row, col] = canvas.corner;
        encoder.add_text_chunk(POSITION_KEYWORD.into(), format!("{col},{row}"))?;
    }
    if cells.size[0] > 1 || cells.has_hidden_values {
        let lost = if cells.size[0] > 1 { "layers" } else { "values" };
        encoder.add_text_chunk(VIEW_KEYWORD.into(), lost.into())?;
    }
    let mut file = encoder.write_header()?;
    let mut stream = file.stream_writer()?;
    let ([layers, rows, cols], samples) = (canvas.size, color_type.samples());
    let mut line = Vec::new();
    for down in 0..canvas.cells()[1] {
        let (first, row) = (down / (rows + 1) * canvas.layers_across, down % (rows + 1));
        line.clear();
        for layer in (first..layers).take(canvas.layers_across).filter(|_| row < rows) {
            for &shade in &frame.shades[(layer * rows + row) * cols..][..cols] {
                let pixel = figure.color(shade).map_or([0; 4], |[r, g, b]| [r, g, b, 255]);
                (0..scale).for_each(|_| line.extend_from_slice(&pixel[..samples]));
            }
            line.resize(line.len() + scale * samples, 0);
        }
        line.resize(width * samples, 0);
        (0..scale).try_for_each(|_| stream.write_all(&line))?;
    }
    stream.finish()?;
    Ok(file.finish()?)
}
