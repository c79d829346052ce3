//! Many times of a run, as a GIF that is written frame by frame.

use std::cmp::Reverse;
use std::io::{self, Write};

use gif::{DisposalMethod, Encoder, Repeat};
use rustc_hash::{FxHashMap, FxHashSet};

use super::bitmap::Bitmap;
use super::key::squared_distance;
use super::{Figure, Frame, Palette};
use crate::diagnostic::codes::input::CANNOT_WRITE;
use crate::diagnostic::{Diagnostic, Result};
use crate::program::Rgb;

/// The entry of each frame's palette for a pixel that is as it was. The others are for colours.
const UNCHANGED: u8 = 0;
/// Pixels are first compared in stretches of so many, since most stay as they were.
const STRETCH: usize = 64;

pub(crate) struct Film<'a, W: Write> {
    encoder: Encoder<W>,
    figure: &'a Figure,
    /// The colours of kinds and classes, which must not be merged.
    exact: FxHashSet<Rgb>,
    /// The pixels of the last frame.
    shown: Vec<Rgb>,
}

impl<'a, W: Write> Film<'a, W> {
    pub fn new(figure: &'a Figure, out: W) -> io::Result<Self> {
        let [width, height] = figure.sheet.size.map(|side| side as u16);
        let mut encoder = Encoder::new(out, width, height, &[]).map_err(io::Error::other)?;
        encoder.set_repeat(Repeat::Infinite).map_err(io::Error::other)?;
        let palette = &figure.key.palette;
        let blendable = if matches!(palette, Palette::Ramp(_)) { palette.len() } else { 0 };
        let exact = figure.colors[blendable..].iter().copied().collect();
        Ok(Film { encoder, figure, exact, shown: Vec::new() })
    }

    /// The next frame, which stays for so many hundredths of a second. It has a palette of its own,
    /// of just the colours that it adds.
    pub fn frame(&mut self, frame: &Frame, delay: u16) -> Result<gif::Frame<'static>> {
        let pixels = Bitmap::of(self.figure, frame).pixels;
        let changed: Vec<usize> = match &*self.shown {
            [] => (0..pixels.len()).collect(),
            shown => {
                let pairs = pixels.chunks(STRETCH).zip(shown.chunks(STRETCH)).enumerate();
                let mut changed = Vec::new();
                for (nth, (new, old)) in pairs.filter(|(_, (new, old))| new != old) {
                    let differs = (0..new.len()).filter(|&at| new[at] != old[at]);
                    changed.extend(differs.map(|at| nth * STRETCH + at));
                }
                changed
            }
        };
        let mut counts: FxHashMap<Rgb, usize> = FxHashMap::default();
        changed.iter().for_each(|&at| *counts.entry(pixels[at]).or_default() += 1);
        let (palette, entries) = self.palette_for(counts)?;
        let mut indexed = vec![UNCHANGED; pixels.len()];
        changed.into_iter().for_each(|at| indexed[at] = entries[&pixels[at]]);
        self.shown = pixels;
        let [width, height] = self.figure.sheet.size.map(|side| side as u16);
        let palette = palette.into_flattened();
        let frame =
            gif::Frame::from_palette_pixels(width, height, indexed, palette, Some(UNCHANGED));
        Ok(gif::Frame { delay, dispose: DisposalMethod::Keep, ..frame })
    }

    /// A palette, and each colour's entry in it. If there are too many, the colours of the ramp and
    /// of the edges of letters give way to commoner ones nearby (leader clustering).
    fn palette_for(&self, counts: FxHashMap<Rgb, usize>) -> Result<(Vec<Rgb>, FxHashMap<Rgb, u8>)> {
        let mut colors: Vec<Rgb> = counts.keys().copied().collect();
        colors.sort_unstable_by_key(|color| {
            (!self.exact.contains(color), Reverse(counts[color]), *color)
        });
        let within = |radius: u32| {
            let mut palette = vec![[0xff; 3]];
            let entry = |&color: &Rgb| {
                let others =
                    (1..palette.len()).filter(|_| radius > 0 && !self.exact.contains(&color));
                let nearest =
                    others.map(|entry| (squared_distance(color, palette[entry]), entry)).min();
                let entry = match nearest {
                    Some((distance, entry)) if distance <= radius * radius => entry,
                    _ => {
                        palette.push(color);
                        palette.len() - 1
                    }
                };
                Some((color, u8::try_from(entry).ok()?))
            };
            let entries = colors.iter().map(entry).collect::<Option<_>>()?;
            Some((palette, entries))
        };
        [0, 3, 5, 8, 12, 20, 40, 500].into_iter().find_map(within).ok_or_else(too_many_colors)
    }

    pub fn add(&mut self, frame: &gif::Frame) -> io::Result<()> {
        self.encoder.write_frame(frame).map_err(io::Error::other)
    }

    pub fn finish(self) -> io::Result<()> {
        self.encoder.into_inner().map(drop).map_err(io::Error::other)
    }
}

fn too_many_colors() -> Box<Diagnostic> {
    Diagnostic::new(CANNOT_WRITE, "a frame needs more than the 255 colours that a GIF can show")
        .help("give some kinds one `color`, record a number for each cell, or record an .html")
}
