//! Many times of a run, as a GIF that is written frame by frame.

use std::io::{self, Write};
use std::iter::repeat_n;

use gif::{DisposalMethod, Encoder, Frame, Repeat};

use super::canvas::NOTHING;
use super::{Canvas, Cells, Palette};

/// The last two entries of the palette: a cell with no value, and one that is as it was.
const WHITE: u8 = 254;
const UNCHANGED: u8 = 255;

pub(crate) struct Film<'a, W: Write> {
    encoder: Encoder<W>,
    canvas: &'a Canvas,
    palette: &'a Palette,
    /// The entry that each cell shows now.
    shown: Vec<u8>,
}

impl<'a, W: Write> Film<'a, W> {
    pub fn new(canvas: &'a Canvas, palette: &'a Palette, out: W) -> io::Result<Self> {
        let mut colors = palette.colors();
        colors.resize(WHITE.into(), [0; 3]);
        colors.extend([[255; 3], [0; 3]]);
        let [width, height] = canvas.pixels().map(|side| side as u16);
        let mut encoder =
            Encoder::new(out, width, height, colors.as_flattened()).map_err(io::Error::other)?;
        encoder.set_repeat(Repeat::Infinite).map_err(io::Error::other)?;
        Ok(Film {
            encoder,
            canvas,
            palette,
            shown: vec![UNCHANGED; canvas.cells().iter().product()],
        })
    }

    /// Adds a frame that stays for so many hundredths of a second.
    pub fn add(&mut self, cells: &Cells, delay: u16) -> io::Result<()> {
        let ([across, _], scale) = (self.canvas.cells(), self.canvas.scale);
        let [width, height] = self.canvas.pixels();
        let shades = self.canvas.paint(cells, self.palette);
        let mut pixels = Vec::with_capacity(width * height);
        for (row, shown) in shades.chunks(across).zip(self.shown.chunks_mut(across)) {
            let start = pixels.len();
            for (&shade, shown) in row.iter().zip(shown) {
                let entry = if shade == NOTHING { WHITE } else { (shade % u16::from(WHITE)) as u8 };
                let is_same = std::mem::replace(shown, entry) == entry;
                pixels.extend(repeat_n(if is_same { UNCHANGED } else { entry }, scale));
            }
            (1..scale).for_each(|_| pixels.extend_from_within(start..start + width));
        }
        let frame = Frame {
            delay,
            dispose: DisposalMethod::Keep,
            ..Frame::from_indexed_pixels(width as u16, height as u16, pixels, Some(UNCHANGED))
        };
        self.encoder.write_frame(&frame).map_err(io::Error::other)
    }

    pub fn finish(self) -> io::Result<()> {
        self.encoder.into_inner().map(drop).map_err(io::Error::other)
    }
}
