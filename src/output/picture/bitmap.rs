//! The cells and the boxes of a figure as pixels.

use std::io::{self, Write};

use png::{ColorType, Encoder};
use rustc_hash::FxHashMap;

use super::key::mix;
use super::sheet::{BORDER, BORDER_OPACITY, Mark, PAPER};
use super::{Figure, Frame};
use crate::program::Rgb;

pub(super) struct Bitmap {
    pub width: usize,
    pub pixels: Vec<Rgb>,
}

impl Bitmap {
    /// The cells of a frame with their borders, on a sheet that is otherwise empty.
    pub fn of_cells(figure: &Figure, frame: &Frame) -> Bitmap {
        let [width, height] = figure.sheet.size;
        let mut bitmap = Bitmap { width, pixels: [PAPER].repeat(width * height) };
        if figure.sheet.cells.is_hex() {
            bitmap.add_hexagons(figure, frame);
        } else {
            bitmap.add_squares(figure, frame);
        }
        bitmap
    }

    fn height(&self) -> usize {
        self.pixels.len() / self.width
    }

    /// Lays a share of a colour over a pixel, if that is on the sheet.
    #[inline]
    pub fn blend(&mut self, [x, y]: [i64; 2], color: Rgb, share: f64) {
        if (0..self.width as i64).contains(&x)
            && y >= 0
            && let Some(pixel) = self.pixels.get_mut(y as usize * self.width + x as usize)
        {
            *pixel = mix(*pixel, color, share);
        }
    }

    fn add_squares(&mut self, figure: &Figure, frame: &Frame) {
        let cells = &figure.sheet.cells;
        let (scale, size) = (cells.scale, cells.layer_size());
        for (&[left, top], layer) in
            cells.layers.iter().zip(frame.shades.chunks(cells.rows * cells.cols))
        {
            for (row, shades) in layer.chunks(cells.cols).enumerate() {
                let start = (top + row * scale) * self.width + left;
                let line = self.pixels[start..][..size[0]].chunks_mut(scale);
                line.zip(shades)
                    .for_each(|(cell, &shade)| cell.fill(figure.color(shade).unwrap_or(PAPER)));
                for down in 1..scale {
                    self.pixels.copy_within(start..start + size[0], start + down * self.width);
                }
            }
            if cells.has_borders {
                self.add_lines([left, top], size, [scale; 2], figure.sheet.line());
            }
        }
    }

    /// Draws lines around a box and across it, so far apart.
    fn add_lines(&mut self, at: [usize; 2], size: [usize; 2], apart: [usize; 2], line: usize) {
        for y in 0..size[1] + line {
            for x in (0..size[0] + line).filter(|x| x % apart[0] < line || y % apart[1] < line) {
                let pixel = [at[0] + x, at[1] + y].map(|n| n as i64 - line as i64 / 2);
                self.blend(pixel, BORDER, BORDER_OPACITY);
            }
        }
    }

    fn add_hexagons(&mut self, figure: &Figure, frame: &Frame) {
        let (cells, line) = (&figure.sheet.cells, figure.sheet.line() as f64);
        let reach = [cells.scale as f64, cells.heights()[0]].map(|length| length / 2.0 + line);
        // `share` is given how far inside the hexagon a pixel lies.
        let mut paint = |index: usize, color: Rgb, share: &dyn Fn(f64) -> f64| {
            let middle = cells.middle(index);
            let span = |n: usize| (middle[n] - reach[n]) as i64..=(middle[n] + reach[n]) as i64;
            for pixel in span(1).flat_map(|y| span(0).map(move |x| [x, y])) {
                let [x, y] = [0, 1].map(|n| (pixel[n] as f64 + 0.5 - middle[n]).abs());
                let share = share(cells.scale as f64 / 2.0 - x.max(x / 2.0 + y * 0.75_f64.sqrt()));
                if share > 0.0 {
                    self.blend(pixel, color, share);
                }
            }
        };
        // Neighbours overlap a little, so that no paper shows between them.
        let fill =
            |depth: f64| if cells.has_borders { depth + 1.0 } else { f64::from(depth > -0.01) };
        for (index, &shade) in frame.shades.iter().enumerate() {
            paint(index, figure.color(shade).unwrap_or(PAPER), &fill);
        }
        // Each of two neighbours draws half of their border.
        let border =
            |depth: f64| ((line + 1.0) / 2.0 - depth.abs()).min(1.0) * BORDER_OPACITY * 0.6;
        for index in (0..frame.shades.len()).take_while(|_| cells.has_borders) {
            paint(index, BORDER, &border);
        }
    }

    pub fn add_boxes(&mut self, figure: &Figure) {
        for mark in &figure.sheet.marks {
            let Mark::Box { at, size, colors } = mark else { continue };
            let (at, size) = (at.map(|n| n as usize), size.map(|n| n as usize));
            for y in (0..size[1]).take_while(|_| !colors.is_empty()) {
                let place = (y as f64 + 0.5) / size[1] as f64 * (colors.len() - 1) as f64;
                let color =
                    mix(colors[place as usize], colors[place.ceil() as usize], place.fract());
                self.pixels[(at[1] + y) * self.width + at[0]..][..size[0]].fill(color);
            }
            self.add_lines(at, size, size, figure.sheet.line());
        }
    }

    /// The box with these corners.
    pub fn cut(&self, [left, top]: [usize; 2], [right, bottom]: [usize; 2]) -> Bitmap {
        let rows = self.pixels.chunks(self.width).take(bottom).skip(top);
        Bitmap {
            width: right - left,
            pixels: rows.flat_map(|row| &row[left..right]).copied().collect(),
        }
    }

    /// Writes it with a palette if it has few enough colours. `note` is a keyword and its text.
    pub fn write_png(&self, note: Option<[&str; 2]>, out: impl Write) -> io::Result<()> {
        let mut encoder = Encoder::new(out, self.width as u32, self.height() as u32);
        if let Some([keyword, text]) = note {
            encoder.add_text_chunk(keyword.into(), text.into())?;
        }
        let (mut palette, mut entries) = (Vec::new(), FxHashMap::default());
        let entry = |&color: &Rgb| {
            *entries.entry(color).or_insert_with(|| {
                palette.push(color);
                u8::try_from(palette.len() - 1).ok()
            })
        };
        let indexed: Option<Vec<u8>> = self.pixels.iter().map(entry).collect();
        if indexed.is_some() {
            encoder.set_color(ColorType::Indexed);
            encoder.set_palette(palette.into_flattened());
            encoder.set_filter(png::Filter::NoFilter);
        } else {
            encoder.set_color(ColorType::Rgb);
        }
        let mut file = encoder.write_header()?;
        file.write_image_data(indexed.as_deref().unwrap_or(self.pixels.as_flattened()))?;
        Ok(file.finish()?)
    }
}
