//! Many times of a run, as a GIF that is written frame by frame.

use std::io::{self, Write};
use std::iter::repeat_n;

use gif::{DisposalMethod, Encoder, Frame, Repeat};

use super::canvas::NOTHING;
use super::palette::Shade;
use super::{Canvas, CellBox, Palette};
use crate::diagnostic::codes::input::CANNOT_WRITE;
use crate::diagnostic::{Diagnostic, Result};
use crate::program::Rgb;

/// The entry of each frame's palette for a cell that is as it was.
const UNCHANGED: u8 = 0;
/// The colour of a cell with no value.
const WHITE: Rgb = [255; 3];
/// No cell has this shade.
const UNDRAWN: Shade = NOTHING - 1;

pub(crate) struct Film<'a, W: Write> {
    encoder: Encoder<W>,
    canvas: &'a Canvas,
    palette: &'a Palette,
    colors: Vec<Rgb>,
    /// The shade that each cell has after the last frame.
    shown: Vec<Shade>,
}

impl<'a, W: Write> Film<'a, W> {
    pub fn new(canvas: &'a Canvas, palette: &'a Palette, out: W) -> io::Result<Self> {
        let [width, height] = canvas.pixels().map(|side| side as u16);
        let mut encoder = Encoder::new(out, width, height, &[]).map_err(io::Error::other)?;
        encoder.set_repeat(Repeat::Infinite).map_err(io::Error::other)?;
        let shown = vec![UNDRAWN; canvas.cells().iter().product()];
        Ok(Film { encoder, canvas, palette, colors: palette.colors(), shown })
    }

    /// The next frame, which stays for so many hundredths of a second. It has a palette of its own,
    /// of just the colours that it adds.
    pub fn frame(&mut self, cells: &CellBox, delay: u16) -> Result<Frame<'static>> {
        let ([across, _], scale) = (self.canvas.cells(), self.canvas.scale);
        let [width, height] = self.canvas.pixels();
        let shades = self.canvas.paint(cells, self.palette);
        let (mut used, mut entries) = (vec![WHITE], vec![UNCHANGED; self.colors.len() + 1]);
        let mut pixels = Vec::with_capacity(width * height);
        for (row, shown) in shades.chunks(across).zip(self.shown.chunks_mut(across)) {
            let start = pixels.len();
            for (&shade, shown) in row.iter().zip(shown) {
                let is_same = std::mem::replace(shown, shade) == shade;
                let entry = &mut entries[usize::from(shade).min(self.colors.len())];
                if !is_same && *entry == UNCHANGED {
                    let color = *self.colors.get(usize::from(shade)).unwrap_or(&WHITE);
                    let known = used[1..].iter().position(|&known| known == color);
                    *entry = u8::try_from(known.map_or(used.len(), |at| at + 1))
                        .map_err(|_| too_many_colors())?;
                    used.extend(known.is_none().then_some(color));
                }
                pixels.extend(repeat_n(if is_same { UNCHANGED } else { *entry }, scale));
            }
            (1..scale).for_each(|_| pixels.extend_from_within(start..start + width));
        }
        let frame = Frame::from_palette_pixels(
            width as u16,
            height as u16,
            pixels,
            used.as_flattened(),
            Some(UNCHANGED),
        );
        Ok(Frame { delay, dispose: DisposalMethod::Keep, ..frame })
    }

    pub fn add(&mut self, frame: &Frame) -> io::Result<()> {
        self.encoder.write_frame(frame).map_err(io::Error::other)
    }

    pub fn finish(self) -> io::Result<()> {
        self.encoder.into_inner().map(drop).map_err(io::Error::other)
    }
}

fn too_many_colors() -> Box<Diagnostic> {
    Diagnostic::new(CANNOT_WRITE, "a frame needs more than the 255 colours that a GIF can show")
        .help("give some kinds one `color`, record a number for each cell, or save a .png")
}
