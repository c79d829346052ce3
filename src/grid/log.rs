//! The recent changes to a grid, so that whatever depends on it can catch up cell by cell.

use std::cell::Cell;
use std::collections::VecDeque;
use std::ops::Range;

use super::{BLOCK, Layout};

/// Where a change took place. Halos that repeat those cells are included.
#[derive(Clone, Debug)]
pub(crate) enum CellSet {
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

impl CellSet {
    pub fn is_empty(&self) -> bool {
        self.weight() == 0
    }

    fn weight(&self) -> usize {
        match self {
            CellSet::Cells(cells) => cells.len(),
            CellSet::Blocks(blocks) => 4 * blocks.len(),
            CellSet::Everywhere => 1,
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
    entries: VecDeque<(PlaneSet, CellSet)>,
    /// The number of the first entry that is still kept.
    first: u64,
    weight: usize,
    /// No reader has seen the last entry, so single writes may still be added to it.
    is_open: Cell<bool>,
}

const ENTRY_WEIGHT: usize = 16;

fn most_weight(cells: usize) -> usize {
    cells / 16 + 1024
}

impl Default for Log {
    fn default() -> Log {
        Log { entries: VecDeque::new(), first: 1, weight: 0, is_open: Cell::new(false) }
    }
}

impl Log {
    pub fn end(&self) -> Cursor {
        self.is_open.set(false);
        Cursor(self.first + self.entries.len() as u64)
    }

    /// Old entries go once catching up on them would cost as much as starting afresh.
    pub fn push(&mut self, planes: PlaneSet, places: CellSet, cells: usize) {
        self.is_open.set(false);
        while self.weight > most_weight(cells)
            && let Some((_, old)) = self.entries.pop_front()
        {
            self.weight -= old.weight() + ENTRY_WEIGHT;
            self.first += 1;
        }
        self.weight += places.weight() + ENTRY_WEIGHT;
        self.entries.push_back((planes, places));
    }

    /// Logs a write to one cell. While nobody reads the log, that soon takes no memory at all.
    #[inline(always)]
    pub fn note(&mut self, plane: usize, index: usize, layout: &Layout) {
        match self.entries.back_mut() {
            Some((planes, CellSet::Everywhere)) if self.is_open.get() => {
                *planes = planes.with(plane)
            }
            _ => match u32::try_from(index) {
                Ok(cell) => self.note_all(plane, &[cell], layout),
                Err(_) => self.push(PlaneSet::of(plane), CellSet::Everywhere, layout.cells()),
            },
        }
    }

    #[inline(never)]
    pub fn note_all(&mut self, plane: usize, cells: &[u32], layout: &Layout) {
        if !self.is_open.get() {
            self.push(PlaneSet::default(), CellSet::Cells(Vec::new()), layout.cells());
            self.is_open.set(true);
        }
        let Some((planes, places)) = self.entries.back_mut() else { return };
        *planes = planes.with(plane);
        let CellSet::Cells(listed) = places else { return };
        if listed.len() + cells.len() > most_weight(layout.cells()) {
            self.weight = self.weight + 1 - listed.len();
            *places = CellSet::Everywhere;
        } else if !listed.ends_with(cells) {
            listed.extend_from_slice(cells);
            self.weight += cells.len();
        }
    }

    /// The changes to these planes since `cursor`.
    pub fn since(
        &self,
        cursor: Cursor,
        planes: PlaneSet,
    ) -> impl Iterator<Item = &CellSet> + Clone {
        let lost = (cursor.0 < self.first).then_some(&CellSet::Everywhere);
        let kept = self.entries.range(cursor.0.saturating_sub(self.first) as usize..);
        lost.into_iter()
            .chain(kept.filter(move |entry| entry.0.meets(planes)).map(|entry| &entry.1))
    }
}
