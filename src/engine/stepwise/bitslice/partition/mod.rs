//! Some tiers of the grid as bit slices, which one thread steps on its own.
//!
//! A partition repeats some of its neighbours' tiers as ghosts. Each pass spoils the outermost of
//! those that are still right, so threads meet only when all are used up.

mod survey;

use std::ops::Range;

use fearless_simd::Level;

use super::circuit::Circuit;
use super::folding::{BANDS, Folding};
use super::gates::{Runner, Words};
use crate::grid::{Pos, TooLarge, combine, ones, vectorized};

/// Lines of bytes are padded to a multiple of this, so that their loops have no scalar tails.
const WHOLE_VECTORS: usize = 128;

/// A partition's first and last tiers for its neighbours: slice after slice, 64 lines to a word.
pub(super) type HaloBuffers = [Vec<u64>; 2];

pub(super) struct Partition<'c> {
    circuit: &'c Circuit,
    folding: Folding,
    runner: Runner,
    level: Level,
    slices: Vec<Words>,
    /// The slices before the last step, and between its phases.
    earlier: Vec<Words>,
    between: Vec<Words>,
    odd_rows: Words,
    spare: Vec<Words>,
    /// For each height, the bands whose line is of its own, and those whose line is past the border.
    own: Vec<u64>,
    blank: Vec<u64>,
    own_lines: Vec<Line>,
    /// The lines and the columns that repeat others across a wrapping border: from, to.
    line_images: Vec<[usize; 2]>,
    column_images: Vec<[usize; 2]>,
}

/// Copies one band of some words into one band of others.
#[inline(always)]
fn copy_band(from: &[u64], from_band: usize, to: &mut [u64], to_band: usize) {
    for (to, from) in to.iter_mut().zip(from) {
        *to = *to & !(1 << to_band) | (from >> from_band & 1) << to_band;
    }
}

/// Where a line starts in the grid, its words and its band.
type Line = (Pos, Range<usize>, usize);

/// Such lines are transposed together, since loops on bytes are eight times as fast as on words.
fn share_a_byte(a: &Line, b: &Line) -> bool {
    a.1 == b.1 && a.2 / 8 == b.2 / 8
}

/// Two stretches of words that do not overlap.
#[inline(always)]
fn both(words: &mut [u64], from: Range<usize>, to: Range<usize>) -> [&mut [u64]; 2] {
    words.get_disjoint_mut([from, to]).expect("lines at different heights lie apart")
}

impl<'c> Partition<'c> {
    pub fn new(circuit: &'c Circuit, folding: Folding, level: Level) -> Partition<'c> {
        let ([tiers, lines, cols], reach) =
            (folding.frame.sides().map(|side| side as i64), folding.reach);
        let is_within =
            |range: Range<usize>, at: i64| (range.start as i64..range.end as i64).contains(&at);
        let border =
            |side: i64, reach: usize| (-(reach as i64)..0).chain(side..side + reach as i64);
        let (mut line_images, mut column_images) = (Vec::new(), Vec::new());
        if folding.frame.wraps {
            for tier in folding.tiers() {
                let image = |line: i64| {
                    [line.rem_euclid(lines), line].map(|line| folding.number(tier, line))
                };
                line_images.extend(border(lines, reach[1]).map(image));
            }
            let image =
                |col: i64| [col.rem_euclid(cols), col].map(|col| (col + reach[2] as i64) as usize);
            column_images.extend(border(cols, reach[2]).map(image));
        }
        let blanks = |slices: usize| (0..slices).map(|_| Words::zeros(folding.len())).collect();
        let own = folding.bands_where(|tier, line| {
            is_within(folding.own.clone(), tier) && (0..lines).contains(&line)
        });
        Partition {
            circuit,
            runner: Runner::new(circuit, level, folding.strides()),
            level,
            slices: blanks(circuit.outputs()),
            earlier: blanks(circuit.outputs()),
            between: blanks((circuit.buffers() - 2) * circuit.outputs()),
            odd_rows: if circuit.reads_rows { odd_rows(&folding) } else { Words::zeros(0) },
            spare: blanks(circuit.spare_slices()),
            own_lines: lines_in(&folding, &own),
            own,
            blank: folding.bands_where(|tier, line| {
                !(folding.frame.wraps || (0..tiers).contains(&tier) && (0..lines).contains(&line))
            }),
            line_images,
            column_images,
            folding,
        }
    }

    /// `read` gives the codes of the line that starts at a position.
    pub fn load(&mut self, mut read: impl FnMut(Pos, &mut [u8])) {
        let (cols, bits, level) =
            (self.folding.frame.sides()[2], self.circuit.coding.bits(), self.level);
        let width = cols.next_multiple_of(WHOLE_VECTORS);
        let (mut codes, mut bytes) = (vec![0; width], vec![0; bits * width]);
        for lines in self.own_lines.chunk_by(share_a_byte) {
            bytes.fill(0);
            for &(start, _, band) in lines {
                read(start, &mut codes[..cols]);
                for (bit, bytes) in bytes.chunks_mut(width).enumerate() {
                    let [from, to] = [1_u8 << bit, 1 << (band % 8)];
                    combine(level, bytes, &codes, move |byte, code| {
                        byte | if code & from == 0 { 0 } else { to }
                    });
                }
            }
            let (words, shift) = (&lines[0].1, lines[0].2 / 8 * 8);
            for (slice, bytes) in self.slices.iter_mut().zip(bytes.chunks(width)) {
                combine(level, &mut slice[words.clone()], bytes, move |word, byte| {
                    word | u64::from(byte) << shift
                });
            }
        }
    }

    pub fn store(
        &self,
        mut write: impl FnMut(Pos, &[u8]) -> Result<(), TooLarge>,
    ) -> Result<(), TooLarge> {
        let (cols, bits, level) =
            (self.folding.frame.sides()[2], self.circuit.coding.bits(), self.level);
        let width = cols.next_multiple_of(WHOLE_VECTORS);
        let (mut codes, mut bytes) = (vec![0; width], vec![0; bits * width]);
        for lines in self.own_lines.chunk_by(share_a_byte) {
            bytes.fill(0);
            let (words, shift) = (&lines[0].1, lines[0].2 / 8 * 8);
            for (slice, bytes) in self.slices.iter().zip(bytes.chunks_mut(width)) {
                combine(level, bytes, &slice[words.clone()], move |byte, word| {
                    byte | (word >> shift) as u8
                });
            }
            for &(start, _, band) in lines {
                codes.fill(0);
                for (bit, bytes) in bytes.chunks(width).enumerate() {
                    let [from, to] = [1_u8 << (band % 8), 1 << bit];
                    combine(level, &mut codes, bytes, move |code, byte| {
                        code | if byte & from == 0 { 0 } else { to }
                    });
                }
                write(start, &codes[..cols])?;
            }
        }
        Ok(())
    }

    /// Calls `copy` for each line of the ghosts on one side, or of as many tiers from `first`: with
    /// its words and its band here, and where its words and its band are in a halo.
    #[inline(always)]
    fn each_in_halo(
        &mut self,
        side: usize,
        first: i64,
        mut copy: impl FnMut((&mut [u64], usize), (usize, usize)),
    ) {
        let folding = &self.folding;
        let lines = folding.ghosts[side] * folding.lines_per_tier();
        let first = folding.number(first, -(folding.reach[1] as i64));
        vectorized(
            self.level,
            #[inline(always)]
            || {
                for (bit, slice) in self.slices[..self.circuit.coding.bits()].iter_mut().enumerate()
                {
                    for line in 0..lines {
                        let (height, band) = folding.place(first + line);
                        let start = (bit * lines.div_ceil(BANDS) + line / BANDS) * folding.stride;
                        copy(
                            (&mut slice[folding.words(height as isize)], band),
                            (start, line % BANDS),
                        );
                    }
                }
            },
        );
    }

    pub fn send_halos(&mut self, halos: &mut HaloBuffers) {
        let Folding { ref own, ghosts, stride, .. } = self.folding;
        let firsts = [own.start as i64, (own.end - ghosts[1]) as i64];
        for (side, halo) in halos.iter_mut().enumerate() {
            let lines = ghosts[side] * self.folding.lines_per_tier();
            halo.resize(self.circuit.coding.bits() * lines.div_ceil(BANDS) * stride, 0);
            self.each_in_halo(
                side,
                firsts[side],
                #[inline(always)]
                |(words, band), (start, there)| copy_band(words, band, &mut halo[start..], there),
            );
        }
    }

    /// Renews the ghosts from the halos of the partitions before and after.
    pub fn receive_halos(&mut self, before: &HaloBuffers, after: &HaloBuffers) {
        let Folding { ref own, ghosts, .. } = self.folding;
        let sides =
            [(own.start as i64 - ghosts[0] as i64, &before[1]), (own.end as i64, &after[0])];
        for (side, (first, halo)) in sides.into_iter().enumerate() {
            self.each_in_halo(
                side,
                first,
                #[inline(always)]
                |(words, band), (start, there)| copy_band(&halo[start..], there, words, band),
            );
        }
    }

    /// Makes a pass of each phase.
    pub fn step(&mut self) {
        let [mut start, mut last, mut other] =
            [&mut self.slices, &mut self.earlier, &mut self.between].map(std::mem::take);
        for phase in 0..self.circuit.stages.len() {
            if phase > 0 {
                std::mem::swap(&mut last, &mut other);
            }
            self.pass(phase, if phase == 0 { &mut start } else { &mut other }, &mut last);
        }
        (self.slices, self.earlier, self.between) = (last, start, other);
    }

    fn pass(&mut self, phase: usize, slices: &mut [Words], next: &mut [Words]) {
        let (coding, stage) = (&self.circuit.coding, &self.circuit.stages[phase]);
        let (slices, blank) =
            (&mut slices[..coding.bits()], coding.code_of[self.folding.frame.blank]);
        for (bit, slice) in slices.iter_mut().enumerate().filter(|slice| stage.looks_at[slice.0]) {
            vectorized(
                self.level,
                #[inline(always)]
                || self.renew_borders(slice, u64::from(blank >> bit & 1).wrapping_neg()),
            );
        }
        let mut inputs: Vec<&[u64]> =
            slices.iter().chain([&self.odd_rows]).map(|slice| &**slice).collect();
        if stage.columns.outputs > 0 {
            self.runner.run(&stage.columns, &inputs, &mut self.spare, self.folding.body());
            inputs.extend(self.spare.iter().map(|slice| &**slice));
        }
        self.runner.run(&stage.next, &inputs, next, self.folding.body());
        self.circuit.fixed_bits().for_each(|bit| std::mem::swap(&mut slices[bit], &mut next[bit]));
    }

    #[inline(always)]
    fn renew_borders(&self, slice: &mut [u64], blank: u64) {
        let folding = &self.folding;
        for images in &self.line_images {
            let [(from, from_band), (to, to_band)] = images.map(|number| folding.place(number));
            let [from, to] = [from, to].map(|height| folding.words(height as isize));
            if from == to {
                for word in &mut slice[to] {
                    *word = *word & !(1 << to_band) | (*word >> from_band & 1) << to_band;
                }
            } else {
                let [from, to] = both(slice, from, to);
                copy_band(from, from_band, to, to_band);
            }
        }
        let (reach, cols) = (folding.reach[2], folding.frame.sides()[2]);
        for (height, &bands) in self.blank.iter().enumerate() {
            let words = &mut slice[folding.words(height as isize)];
            if bands != 0 {
                words.iter_mut().for_each(|word| *word = *word & !bands | blank & bands);
            }
            self.column_images.iter().for_each(|&[from, to]| words[to] = words[from]);
            for col in (0..reach).filter(|_| !folding.frame.wraps) {
                (words[col], words[reach + cols + col]) = (blank, blank);
            }
        }
        let (height, margin) = (folding.height as isize, folding.margin as isize);
        for outer in (-margin..0).chain(height..height + margin) {
            let bands = outer.div_euclid(height);
            let [from, to] =
                both(slice, folding.words(outer.rem_euclid(height)), folding.words(outer));
            // The bits that come round belong to lines that no cell reads.
            for (to, from) in to.iter_mut().zip(&*from) {
                *to = from.rotate_right(bands as u32);
            }
        }
    }
}

/// The lines in some bands of each height. Those that share their words come together.
fn lines_in(folding: &Folding, bands: &[u64]) -> Vec<Line> {
    let mut lines = Vec::with_capacity(BANDS * bands.len());
    for (height, &bands) in bands.iter().enumerate() {
        lines.extend(ones(bands).map(|band| {
            let (tier, line) = folding.tier_and_line(band * folding.height + height);
            (folding.frame.start_of(tier, line), folding.inner_words(height), band)
        }));
    }
    lines
}

fn odd_rows(folding: &Folding) -> Words {
    let mut slice = Words::zeros(folding.len());
    let masks = folding.bands_where(|tier, line| folding.frame.start_of(tier, line)[1] & 1 == 1);
    for (height, bands) in masks.into_iter().enumerate() {
        slice[folding.words(height as isize)].fill(bands);
    }
    slice
}
