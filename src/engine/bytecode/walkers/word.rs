//! A cell in one word, with a lane for each of its narrow planes.

use crate::grid::{Grid, KINDS, SINCE, Width};

pub(super) type Word = u64;

pub(super) const LANES: usize = size_of::<Word>();

#[derive(Clone, Copy, Default)]
pub(super) struct Cell {
    pub index: usize,
    pub word: Word,
}

/// The cells that a routine has found. All routines share them, since none keeps one for later.
pub(super) struct CellRegisters {
    indices: [usize; CellRegisters::COUNT],
    words: [[u8; LANES]; CellRegisters::COUNT],
}

impl CellRegisters {
    /// With so many, one byte names a lane of any, and needs no check.
    pub const COUNT: usize = 256 / LANES;
    pub const EMPTY: CellRegisters =
        CellRegisters { indices: [0; Self::COUNT], words: [[0; LANES]; Self::COUNT] };

    #[inline(always)]
    pub fn cell(&self, register: u8) -> Cell {
        let at = usize::from(register) % Self::COUNT;
        Cell { index: self.indices[at], word: Word::from_le_bytes(self.words[at]) }
    }

    #[inline(always)]
    pub fn put(&mut self, register: u8, cell: Cell) {
        let at = usize::from(register) % Self::COUNT;
        (self.indices[at], self.words[at]) = (cell.index, cell.word.to_le_bytes());
    }

    /// Lanes are numbered through all the registers.
    #[inline(always)]
    pub fn lane(&self, lane: u8) -> u8 {
        self.words.as_flattened()[usize::from(lane)]
    }
}

/// The plane in each lane, from the kinds up. The other planes are called wide.
#[derive(Clone, PartialEq, Eq)]
pub(super) struct Lanes(pub Vec<usize>);

impl Lanes {
    pub fn of(grid: &Grid) -> Option<Lanes> {
        // The clock would soon outgrow a lane.
        let is_narrow = |&plane: &usize| {
            plane != SINCE
                && grid.planes[plane].is_used()
                && grid.planes[plane].cells.width() == Width::U8
        };
        let planes: Vec<usize> = (0..grid.planes.len()).filter(is_narrow).take(LANES).collect();
        (planes.first() == Some(&KINDS)).then_some(Lanes(planes))
    }

    pub fn shift(&self, plane: usize) -> Option<u8> {
        self.0.iter().position(|&other| other == plane).map(|lane| 8 * lane as u8)
    }

    /// The bits of those of some planes that have lanes.
    pub fn mask(&self, planes: impl Iterator<Item = usize>) -> Word {
        planes.filter_map(|plane| self.shift(plane)).fold(0, |mask, shift| mask | 0xff << shift)
    }
}
