//! A frontier of bit tiles: a wave of a plain search, 16 by 16 cells at a time.
//!
//! Memory is seen as lines, with halos and layers in place, and is cut into strips of 16 columns.
//! A strip is a run of 16-bit words, so a tile at any offset is two loads and two shifts. A cell
//! joins once enough of the cells that push to it are done, which is counted in bit slices. A wide
//! wave is then some four times as fast as in bytes, and needs no help from the processor's cache.

use fearless_simd::prelude::*;
use fearless_simd::{Level, dispatch, u16x16};

use crate::grid::{Layout, blend_where, ones, pack_blocks, translate, unpack_blocks};

const SIDE: usize = 16;
/// The most pushes that a cell may need to join.
pub(super) const MOST_NEEDED: usize = 3;

/// A row in each word.
type Tile = [u16; SIDE];
/// Some cells, by the numbers of their tiles.
pub(super) type Wave = Vec<(u32, Tile)>;

/// Where the cells in memory lie among the tiles.
#[derive(Clone, Copy)]
struct Strips {
    /// The index of the first place, and the length and number of the lines from there on.
    first: usize,
    stride: usize,
    lines: usize,
    /// The words of a strip, and the empty ones before the first strip and after the last.
    height: usize,
    padding: usize,
}

pub(super) struct BitTiles {
    level: Level,
    strips: Strips,
    /// The cells that have had their turn.
    done: Vec<u16>,
    /// For each tile, the cells that need one push, and then those that need two, and so on.
    needs: Vec<Tile>,
    most_needed: usize,
    /// For each push: how many words away it comes from, and how many bits into the word.
    pulls: Vec<(isize, u32)>,
    /// How many tiles away pushes go, and from which cells.
    wakes: Vec<(isize, Tile)>,
    is_woken: Vec<bool>,
    woken: Vec<u32>,
}

impl Strips {
    fn count(self) -> usize {
        self.stride.div_ceil(SIDE)
    }

    fn word(self, strip: usize, line: usize) -> usize {
        self.padding + strip * self.height + line
    }

    fn places(self, line: usize) -> std::ops::Range<usize> {
        self.first + line * self.stride..self.first + (line + 1) * self.stride
    }

    /// Lists the cells of a tile by their indices in memory.
    #[inline(always)]
    fn list(self, (number, tile): &(u32, Tile), cells: &mut Vec<u32>) {
        let word = *number as usize * SIDE - self.padding;
        let corner = self.places(word % self.height).start + word / self.height * SIDE;
        for (nth, rows) in tile.as_chunks::<4>().0.iter().enumerate() {
            let bits = rows.iter().rev().fold(0, |bits, &row| bits << SIDE | u64::from(row));
            let place = |bit: usize| corner + (4 * nth + bit / SIDE) * self.stride + bit % SIDE;
            ones(bits).for_each(|bit| cells.push(place(bit) as u32));
        }
    }
}

impl BitTiles {
    /// `needed` says how many pushes make a cell of each state join, or 0 if none do.
    pub fn new(
        (level, layout): (Level, &Layout),
        shifts: &[isize],
        needed: &[u8; 256],
        states: &[u8],
    ) -> BitTiles {
        let [layers, rows, stride] =
            [0, 1, 2].map(|axis| layout.slab[axis] + 2 * layout.halo[axis]);
        let (height, side) = ((layers * rows).next_multiple_of(SIDE), SIDE as isize);
        let (mut pulls, mut wakes) = (Vec::new(), Vec::<(isize, Tile)>::new());
        for &shift in shifts {
            // No push goes further sideways than a halo is wide, which is less than half a line.
            let down = (shift + stride as isize / 2).div_euclid(stride as isize);
            let right = shift - down * stride as isize;
            let words = (-right).div_euclid(side) * height as isize - down;
            pulls.push((words, (-right).rem_euclid(side) as u32));
            for (row, col) in (0..side).flat_map(|row| (0..side).map(move |col| (row, col))) {
                let strips = (col + right).div_euclid(side);
                let tiles = strips * (height / SIDE) as isize + (row + down).div_euclid(side);
                let known = wakes.iter().position(|wake| wake.0 == tiles).unwrap_or_else(|| {
                    wakes.push((tiles, [0; SIDE]));
                    wakes.len() - 1
                });
                wakes[known].1[row as usize] |= 1 << col;
            }
        }
        let farthest = pulls.iter().map(|pull| pull.0.unsigned_abs()).max().unwrap_or(0);
        let strips = Strips {
            first: layout.local_index(0, layout.halo.map(|halo| -(halo as i64))),
            stride,
            lines: layers * rows,
            height,
            padding: farthest.next_multiple_of(SIDE) + height + SIDE,
        };
        let tiles = (strips.word(strips.count(), 0) + strips.padding) / SIDE;
        let most_needed = if needed.iter().any(|&pushes| pushes > 1) { MOST_NEEDED } else { 1 };
        let mut made = BitTiles {
            level,
            strips,
            done: vec![0; tiles * SIDE],
            needs: vec![[0; SIDE]; tiles * most_needed],
            most_needed,
            pulls,
            wakes,
            is_woken: vec![false; tiles],
            woken: Vec::new(),
        };
        for pushes in (1..=most_needed as u8).filter(|pushes| needed.contains(pushes)) {
            made.load(usize::from(pushes) - 1, &needed.map(|own| (own == pushes).into()), states);
        }
        made
    }

    fn load(&mut self, slice: usize, marked: &[u8; 256], states: &[u8]) {
        let strips = self.strips;
        let mut words = vec![0; strips.stride.div_ceil(64)];
        let mut marks = vec![0; 64 * words.len()];
        for line in 0..strips.lines {
            translate(marked, &states[strips.places(line)], &mut marks[..strips.stride]);
            pack_blocks(self.level, &marks, &mut words);
            for strip in 0..strips.count() {
                let tile = strips.word(strip, line) / SIDE;
                self.needs[tile * self.most_needed + slice][line % SIDE] =
                    (words[strip / 4] >> (strip % 4 * SIDE)) as u16;
            }
        }
    }

    pub fn wave_of(&self, cells: &[u32]) -> Wave {
        let mut wave = Wave::new();
        for place in cells.iter().map(|&cell| cell as usize - self.strips.first) {
            let (line, col) = (place / self.strips.stride, place % self.strips.stride);
            let tile = (self.strips.word(col / SIDE, line) / SIDE) as u32;
            if wave.last().is_none_or(|last| last.0 != tile) {
                wave.push((tile, [0; SIDE]));
            }
            wave.last_mut().into_iter().for_each(|last| last.1[line % SIDE] |= 1 << (col % SIDE));
        }
        wave
    }

    /// Adds the indices of a wave's cells.
    pub fn list(&self, wave: &Wave, cells: &mut Vec<u32>) {
        wave.iter().for_each(|tile| self.strips.list(tile, cells));
    }

    /// Gives a wave its turn, and finds the next. Says how many cells that has, and how many tiles
    /// were looked at.
    pub fn advance(&mut self, wave: &Wave, next: &mut Wave) -> (usize, usize) {
        dispatch!(self.level, simd => {
            let woken = self.wake(simd, wave);
            let cells = match self.most_needed {
                1 => self.join::<_, 1>(simd, woken, next),
                _ => self.join::<_, MOST_NEEDED>(simd, woken, next),
            };
            (cells, woken)
        })
    }

    #[inline(always)]
    fn wake<S: Simd>(&mut self, simd: S, wave: &Wave) -> usize {
        let room = self.is_woken.len().min(wave.len() * self.wakes.len()) + 1;
        self.woken.resize(self.woken.len().max(room), 0);
        let (is_woken, woken, mut count) = (&mut self.is_woken[..], &mut self.woken[..], 0);
        for (number, tile) in wave {
            let done = &mut self.done[*number as usize * SIDE..][..SIDE];
            let tile = u16x16::from_slice(simd, tile);
            (u16x16::from_slice(simd, done) | tile).store_slice(done);
            // Whether a wave has come to a tile's edge is a coin toss, so no branch asks it.
            for (away, edge) in &self.wakes {
                let other = (*number as usize).wrapping_add_signed(*away);
                let is_reached = !(tile & u16x16::from_slice(simd, edge)).simd_eq(0).all_true();
                woken[count] = other as u32;
                count += usize::from(is_reached & !is_woken[other]);
                is_woken[other] |= is_reached;
            }
        }
        count
    }

    #[inline(always)]
    fn join<S: Simd, const N: usize>(&mut self, simd: S, woken: usize, next: &mut Wave) -> usize {
        next.resize(woken + 1, (0, [0; SIDE]));
        let (mut tiles, mut cells) = (0, 0);
        for &number in &self.woken[..woken] {
            let (tile, at) = (&mut next[tiles], number as usize);
            self.is_woken[at] = false;
            let (pushed, mut joins) = (self.pushed::<S, N>(simd, at), u16x16::splat(simd, 0));
            for (pushed, needs) in pushed.into_iter().zip(&self.needs[at * N..][..N]) {
                joins |= pushed & u16x16::from_slice(simd, needs);
            }
            tile.0 = number;
            joins.store_slice(&mut tile.1);
            let words: [u64; 4] = bytemuck::cast(tile.1);
            let count = words.iter().map(|word| word.count_ones() as usize).sum::<usize>();
            (tiles, cells) = (tiles + usize::from(count > 0), cells + count);
        }
        next.truncate(tiles);
        cells
    }

    /// Of the cells of a tile that are not done: those that have had one push or more, two or
    /// more, and so on.
    #[inline(always)]
    fn pushed<S: Simd, const N: usize>(&self, simd: S, tile: usize) -> [u16x16<S>; N] {
        let (done, mut counts) = (&self.done[..], [u16x16::splat(simd, 0); N]);
        for &(words, bits) in &self.pulls {
            let from = &done[(tile * SIDE).wrapping_add_signed(words)..];
            let mut pushes = u16x16::from_slice(simd, &from[..SIDE]);
            if bits > 0 {
                let beside = u16x16::from_slice(simd, &from[self.strips.height..][..SIDE]);
                pushes = pushes >> bits | beside << (SIDE as u32 - bits);
            }
            for count in (1..N).rev() {
                counts[count] |= counts[count - 1] & pushes;
            }
            counts[0] |= pushes;
        }
        let waiting = !u16x16::from_slice(simd, &done[tile * SIDE..][..SIDE]);
        for count in &mut counts {
            *count &= waiting;
        }
        counts
    }

    /// The cells that may yet join, each once for every push that it has had.
    pub fn pushes_owed(&self) -> Vec<u32> {
        let (strips, mut owed, mut cells) = (self.strips, Wave::new(), Vec::new());
        dispatch!(self.level, simd => {
            for tile in strips.word(0, 0) / SIDE..strips.word(strips.count(), 0) / SIDE {
                let mut open = u16x16::splat(simd, 0);
                for needs in &self.needs[tile * self.most_needed..][..self.most_needed] {
                    open |= u16x16::from_slice(simd, needs);
                }
                for pushed in self.pushed::<_, MOST_NEEDED>(simd, tile) {
                    if !(pushed & open).simd_eq(0).all_true() {
                        owed.push((tile as u32, (pushed & open).into()));
                    }
                }
            }
        });
        self.list(&owed, &mut cells);
        cells
    }

    /// Moves each cell that is done on by a table.
    pub fn finish(&self, table: &[u8; 256], states: &mut [u8]) {
        let strips = self.strips;
        let mut words = vec![0; strips.stride.div_ceil(64)];
        let (mut marks, mut after) = (vec![0; 64 * words.len()], vec![0; strips.stride]);
        for line in 0..strips.lines {
            words.fill(0);
            for strip in 0..strips.count() {
                words[strip / 4] |=
                    u64::from(self.done[strips.word(strip, line)]) << (strip % 4 * SIDE);
            }
            if words.iter().any(|&word| word != 0) {
                let states = &mut states[strips.places(line)];
                unpack_blocks(self.level, &words, &mut marks);
                translate(table, states, &mut after);
                blend_where(self.level, states, &after, &marks, |mark| mark != 0);
            }
        }
    }
}
