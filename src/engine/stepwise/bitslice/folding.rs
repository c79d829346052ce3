//! Where the cells of some tiers lie in a slice of words.
//!
//! The tiers, with a border around them, are a long list of lines. That list is folded into 64
//! bands, and bit `k` of each word belongs to band `k`:
//!
//! ```text
//!                  bit 0    bit 1    bit 2   ...
//!   first words:   line 0   line 3   line 6
//!   next words:    line 1   line 4   line 7
//!   last words:    line 2   line 5   line 8
//! ```
//!
//! So each neighbour, of all 64 cells of a word, is in the word a fixed distance away. Past the
//! first and the last words lie margins that repeat the others, shifted by a bit.

use std::ops::Range;

use super::frame::Frame;
use super::gates::{ALIGNMENT, CHUNK};

pub(super) const BANDS: usize = 64;

#[derive(Clone, Debug)]
pub(super) struct Folding {
    pub frame: Frame,
    /// In tiers, lines and columns.
    pub reach: [usize; 3],
    /// The tiers that it is in charge of.
    pub own: Range<usize>,
    /// How many tiers of its neighbours it repeats before those, and after. Where there are none
    /// the grid ends.
    pub ghosts: [usize; 2],
    /// The lines in a band.
    pub height: usize,
    /// The lines in each margin.
    pub margin: usize,
    /// The words of a line, with its border.
    pub stride: usize,
}

impl Folding {
    /// `depth` is how many tiers of a neighbour it repeats.
    pub fn new(frame: Frame, reach: [usize; 3], own: Range<usize>, depth: usize) -> Folding {
        let ([tiers, _, cols], reach) = (frame.sides(), frame.turned(reach));
        let ghosts = [own.start > 0, own.end < tiers]
            .map(|inner| if inner || frame.wraps { depth } else { 0 });
        let width = cols + 2 * reach[2];
        let stride = if width > 16 * ALIGNMENT { width.next_multiple_of(ALIGNMENT) } else { width };
        let mut folding = Folding { frame, reach, own, ghosts, height: 0, margin: 0, stride };
        folding.height = folding.lines().div_ceil(BANDS);
        folding.margin = reach[0] * folding.lines_per_tier() + reach[1];
        folding
    }

    pub fn lines_per_tier(&self) -> usize {
        self.frame.sides()[1] + 2 * self.reach[1]
    }

    /// The tiers that it holds, counted as in the frame.
    pub fn tiers(&self) -> Range<i64> {
        let [before, after] = self.ghosts.map(|ghosts| ghosts.max(self.reach[0]) as i64);
        self.own.start as i64 - before..self.own.end as i64 + after
    }

    pub fn lines(&self) -> usize {
        (self.tiers().end - self.tiers().start) as usize * self.lines_per_tier()
    }

    /// The number of a line, given as in the frame.
    pub fn number(&self, tier: i64, line: i64) -> usize {
        (tier - self.tiers().start) as usize * self.lines_per_tier()
            + (line + self.reach[1] as i64) as usize
    }

    /// The inverse of [`Folding::number`].
    pub fn tier_and_line(&self, number: usize) -> (i64, i64) {
        let (tier, line) = (number / self.lines_per_tier(), number % self.lines_per_tier());
        (tier as i64 + self.tiers().start, line as i64 - self.reach[1] as i64)
    }

    /// Where a line lies: its height in its band, and that band.
    pub fn place(&self, number: usize) -> (usize, usize) {
        (number % self.height, number / self.height)
    }

    /// The words that hold the lines at this height. The margins are above 0 and below the rest.
    pub fn words(&self, height: isize) -> Range<usize> {
        let start = self.first_word().wrapping_add_signed(height * self.stride as isize);
        start..start + self.stride
    }

    /// The same without the border's columns.
    pub fn inner_words(&self, height: usize) -> Range<usize> {
        let start = self.words(height as isize).start + self.reach[2];
        start..start + self.frame.sides()[2]
    }

    fn first_word(&self) -> usize {
        (self.margin * self.stride + self.reach[2]).next_multiple_of(ALIGNMENT)
    }

    /// The words to work out in a pass.
    pub fn body(&self) -> Range<usize> {
        self.first_word()..self.first_word() + (self.height * self.stride).next_multiple_of(CHUNK)
    }

    /// The length of a slice.
    pub fn len(&self) -> usize {
        self.body().end + self.first_word()
    }

    /// How many words apart the neighbours along layers, rows and columns are.
    pub fn strides(&self) -> [isize; 3] {
        self.frame
            .turned([self.lines_per_tier() * self.stride, self.stride, 1])
            .map(|words| words as isize)
    }

    /// For each height, the bands whose line there passes a test on its tier and line.
    pub fn bands_where(&self, test: impl Fn(i64, i64) -> bool) -> Vec<u64> {
        let mut masks = vec![0; self.height];
        let lines = -(self.reach[1] as i64)..(self.frame.sides()[1] + self.reach[1]) as i64;
        let (mut height, mut band) = (0, 0);
        for tier in self.tiers() {
            for line in lines.clone() {
                masks[height] |= u64::from(test(tier, line)) << band;
                (height, band) =
                    if height + 1 < self.height { (height + 1, band) } else { (0, band + 1) };
            }
        }
        masks
    }
}
