//! The recent changes to a grid, so that whatever depends on it can catch up cell by cell.

use std::collections::VecDeque;
use std::ops::Range;

use super::BLOCK;

/// Where a change took place. Halos that repeat those cells are included.
#[derive(Clone, Debug)]
pub(crate) enum Spots {
    Cells(Vec<u32>),
    /// Blocks by their numbers, each with a bit for each cell that changed.
    Blocks(Vec<(u32, u64)>),
    Everywhere,
}

/// From the first to the last cell that a block's bits stand for.
pub(crate) fn span_of(&(block, bits): &(u32, u64)) -> Range<usize> {
    let first = block as usize * BLOCK;
    first + bits.trailing_zeros() as usize..first + BLOCK - bits.leading_zeros() as usize
}

impl Spots {
    pub fn is_empty(&self) -> bool {
        self.weight() == 0
    }

    fn weight(&self) -> usize {
        match self {
            Spots::Cells(cells) => cells.len(),
            Spots::Blocks(blocks) => 4 * blocks.len(),
            Spots::Everywhere => 1,
        }
    }
}

/// Some planes of a grid. Those past the 63rd share a bit, which only costs needless work.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct PlaneSet(u64);

impl PlaneSet {
    pub const ALL: PlaneSet = PlaneSet(u64::MAX);

    pub const fn of(plane: usize) -> PlaneSet {
        PlaneSet(1 << if plane < 63 { plane } else { 63 })
    }

    pub fn with(self, plane: usize) -> PlaneSet {
        PlaneSet(self.0 | PlaneSet::of(plane).0)
    }

    pub fn union(self, other: PlaneSet) -> PlaneSet {
        PlaneSet(self.0 | other.0)
    }

    pub const fn without(self, plane: usize) -> PlaneSet {
        PlaneSet(self.0 & !PlaneSet::of(plane).0)
    }

    pub fn meets(self, other: PlaneSet) -> bool {
        self.0 & other.0 != 0
    }

    pub fn has(self, plane: usize) -> bool {
        self.meets(PlaneSet::of(plane))
    }
}

/// How far a reader has come. The default has seen nothing.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Cursor(u64);

#[derive(Clone, Debug)]
pub(crate) struct Log {
    entries: VecDeque<(PlaneSet, Spots)>,
    /// The number of the first entry that is still kept.
    first: u64,
    weight: usize,
}

const ENTRY_WEIGHT: usize = 16;

impl Default for Log {
    fn default() -> Log {
        Log { entries: VecDeque::new(), first: 1, weight: 0 }
    }
}

impl Log {
    pub fn end(&self) -> Cursor {
        Cursor(self.first + self.entries.len() as u64)
    }

    /// Old entries go once catching up on them would cost as much as starting afresh.
    pub fn push(&mut self, planes: PlaneSet, spots: Spots, cells: usize) {
        while self.weight > cells / 16 + 1024
            && let Some((_, old)) = self.entries.pop_front()
        {
            self.weight -= old.weight() + ENTRY_WEIGHT;
            self.first += 1;
        }
        self.weight += spots.weight() + ENTRY_WEIGHT;
        self.entries.push_back((planes, spots));
    }

    /// The changes to these planes since `cursor`.
    pub fn since(&self, cursor: Cursor, planes: PlaneSet) -> impl Iterator<Item = &Spots> + Clone {
        let lost = (cursor.0 < self.first).then_some(&Spots::Everywhere);
        let kept = self.entries.range(cursor.0.saturating_sub(self.first) as usize..);
        lost.into_iter()
            .chain(kept.filter(move |entry| entry.0.meets(planes)).map(|entry| &entry.1))
    }
}
