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

    #[inline(always)]
    pub const fn of(plane: usize) -> PlaneSet {
        PlaneSet(1 << if plane < 63 { plane } else { 63 })
    }

    #[inline(always)]
    pub fn with(self, plane: usize) -> PlaneSet {
        PlaneSet(self.0 | PlaneSet::of(plane).0)
    }

    #[inline(always)]
    pub fn union(self, other: PlaneSet) -> PlaneSet {
        PlaneSet(self.0 | other.0)
    }

    #[inline(always)]
    pub const fn without(self, plane: usize) -> PlaneSet {
        PlaneSet(self.0 & !PlaneSet::of(plane).0)
    }

    #[inline(always)]
    pub fn meets(self, other: PlaneSet) -> bool {
        self.0 & other.0 != 0
    }

    #[inline(always)]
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
    /// The memory of a dropped entry, so that a step need allocate none.
    spare: Vec<u32>,
    /// The last entry has grown too long to list its cells, and these planes belong to it too.
    lists_none: bool,
    unlisted: PlaneSet,
}

const ENTRY_WEIGHT: usize = 16;

fn most_weight(cells: usize) -> usize {
    cells / 16 + 1024
}

impl Default for Log {
    fn default() -> Log {
        Log {
            entries: VecDeque::new(),
            first: 1,
            weight: 0,
            is_open: Cell::new(false),
            spare: Vec::new(),
            lists_none: false,
            unlisted: PlaneSet::default(),
        }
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
        if let Some(last) = self.entries.back_mut().filter(|_| std::mem::take(&mut self.lists_none))
        {
            last.0 = last.0.union(std::mem::take(&mut self.unlisted));
        }
        while self.weight > most_weight(cells)
            && let Some((_, old)) = self.entries.pop_front()
        {
            self.weight -= old.weight() + ENTRY_WEIGHT;
            self.first += 1;
            if let CellSet::Cells(listed) = old {
                self.spare = listed;
            }
        }
        self.weight += places.weight() + ENTRY_WEIGHT;
        self.entries.push_back((planes, places));
    }

    /// Logs writes to these planes without their places, if nobody has read the log for so long
    /// that it lists none.
    #[inline(always)]
    pub fn covers_all(&mut self, written: PlaneSet) -> bool {
        let is_unread = self.is_open.get() & self.lists_none;
        if is_unread {
            self.unlisted = self.unlisted.union(written);
        }
        is_unread
    }

    #[inline(never)]
    pub fn note(&mut self, written: PlaneSet, index: usize, layout: &Layout) {
        match u32::try_from(index) {
            Ok(cell) => self.note_all(written, &[cell], layout),
            Err(_) => self.push(written, CellSet::Everywhere, layout.cells()),
        }
    }

    #[inline]
    pub fn note_all(&mut self, written: PlaneSet, cells: &[u32], layout: &Layout) {
        if !self.is_open.get() {
            let mut listed = std::mem::take(&mut self.spare);
            listed.clear();
            self.push(PlaneSet::default(), CellSet::Cells(listed), layout.cells());
            self.is_open.set(true);
        }
        let Some((planes, places)) = self.entries.back_mut() else { return };
        *planes = planes.union(written);
        let CellSet::Cells(listed) = places else { return };
        if listed.len() + cells.len() > most_weight(layout.cells()) {
            self.weight = self.weight + 1 - listed.len();
            (*places, self.lists_none) = (CellSet::Everywhere, true);
        } else if let &[cell] = cells {
            listed.push(cell);
            self.weight += 1;
        } else {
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
        let is_unlisted =
            self.unlisted.meets(planes) && cursor.0 < self.first + self.entries.len() as u64;
        let lost = (cursor.0 < self.first || is_unlisted).then_some(&CellSet::Everywhere);
        let kept = self.entries.range(cursor.0.saturating_sub(self.first) as usize..);
        lost.into_iter()
            .chain(kept.filter(move |entry| entry.0.meets(planes)).map(|entry| &entry.1))
    }
}
