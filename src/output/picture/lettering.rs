//! Text as pixels. The fonts are built in, so a picture is the same on every system.
//!
//! DejaVu Sans has the alphabets of Europe and many symbols. For the rest there is Unifont.

use ab_glyph::{Font, FontRef, ScaleFont, point};

use super::bitmap::Bitmap;
use super::sheet::{Mark, Text};
use super::{Figure, Frame};

/// A glyph of Unifont is so many dots high, of which the last two lie below the baseline.
const DOTS: f64 = 16.0;
/// A pixel of such a glyph is the mean of so many samples along each side.
const SAMPLES: i64 = 4;

impl Bitmap {
    /// A whole frame.
    pub fn of(figure: &Figure, frame: &Frame) -> Bitmap {
        let mut bitmap = Bitmap::of_cells(figure, frame);
        bitmap.add_boxes(figure);
        if let Ok(font) = FontRef::try_from_slice(dejavu::sans::regular()) {
            let marks = figure.sheet.marks.iter();
            let fixed = marks
                .filter_map(|mark| if let Mark::Text(text) = mark { Some(text) } else { None });
            fixed.for_each(|text| bitmap.add_text(text, &font));
            figure.texts_of(frame).for_each(|text| bitmap.add_text(&text, &font));
        }
        bitmap
    }

    fn add_text(&mut self, text: &Text, font: &FontRef) {
        let height = font.height_unscaled() / font.units_per_em().unwrap_or(1.0);
        let font = font.as_scaled(text.size as f32 * height);
        let dotted = |c: char| unifont::get_glyph(c).filter(|_| font.glyph_id(c).0 == 0);
        let advance = |c: char| match dotted(c) {
            Some(glyph) => glyph.get_width() as f64 / DOTS * text.size,
            None => f64::from(font.h_advance(font.glyph_id(c))),
        };
        let width: f64 = text.text.chars().map(advance).sum();
        let (color, y) = (text.ink.color(), text.at[1].round());
        let mut x = text.at[0] - width * f64::from(text.anchor as u8) / 2.0;
        for c in text.text.chars() {
            let glyph =
                font.glyph_id(c).with_scale_and_position(font.scale(), point(x as f32, y as f32));
            if let Some(glyph) = dotted(c) {
                self.add_dots(glyph, [x, y], text);
            } else if let Some(outline) = font.outline_glyph(glyph) {
                let corner = outline.px_bounds().min;
                outline.draw(|across, down, share| {
                    let pixel =
                        [corner.x as i64 + i64::from(across), corner.y as i64 + i64::from(down)];
                    self.blend(pixel, color, f64::from(share));
                });
            }
            x += advance(c);
        }
    }

    fn add_dots(&mut self, glyph: &unifont::Glyph, [x, y]: [f64; 2], text: &Text) {
        let (left, top) = (x.round() as i64, (y - text.size * (DOTS - 2.0) / DOTS).round() as i64);
        let dot =
            |sample: i64| ((sample as f64 + 0.5) / SAMPLES as f64 * DOTS / text.size) as usize;
        let square = |side: i64| (0..side * side).map(move |nth| [nth % side, nth / side]);
        for [x, y] in square(text.size.ceil() as i64) {
            let is_set =
                |[i, j]: &[i64; 2]| glyph.get_pixel(dot(x * SAMPLES + i), dot(y * SAMPLES + j));
            let share = square(SAMPLES).filter(is_set).count() as f64 / SAMPLES.pow(2) as f64;
            // Its strokes are thin, and would look pale beside those of the other font.
            self.blend([left + x, top + y], text.ink.color(), 1.4 * share);
        }
    }
}
