//! The grid as a stint sees it: one list of active cells for all phases, and writes that wake their
//! readers and can be undone.

use super::Wakes;
use super::cache::{Cache, Map, Place, Slot};
use super::word::{Cell, CellRegisters, Lanes, Word};
use crate::eval::draw::Dice;
use crate::grid::{CellSet, Grid, Layout, PlaneSet, SINCE, ones};
use crate::program::{Direction, Edges, Program};

/// Each has a bit in a byte.
pub(super) const MOST_PHASES: usize = 8;

/// Whom a write concerns. Phases are given as bits.
pub(super) struct Readers {
    /// The phases that may match each kind.
    pub of_kind: [u8; 256],
    /// The planes that some cell reads at another.
    pub near: PlaneSet,
    /// The lanes of those, if any change matters, and else each one's shift and a value that does.
    pub watched: Word,
    pub awaited: Vec<(u8, u8)>,
    /// The distances in memory at which those cells lie, and their phases.
    pub shifts: Vec<(isize, u8)>,
}

pub(super) struct Board<'a> {
    pub layout: &'a Layout,
    pub program: &'a Program,
    /// As [`Readers`] has them, but with no pointer to follow.
    of_kind: [u8; 256],
    near: (PlaneSet, Word),
    awaited: &'a [(u8, u8)],
    near_readers: &'a [(isize, u8)],
    pub registers: CellRegisters,
    pub cache: Cache<'a>,
    /// The cells that are active in some phase, and some that no longer are.
    pub list: Vec<usize>,
    /// Those that have left the list in this step.
    retired: Vec<usize>,
    /// The undo journal of this step: cells with the bits that were flipped in their words.
    flips: Vec<(usize, Word)>,
    /// The same for the wide planes: the plane and the cell, with the old value.
    overwritten: Vec<((usize, usize), i64)>,
    /// How far each direction within a layer goes in memory.
    pub shifts: [isize; 8],
    /// The vars, and after them the counters.
    pub globals: Vec<i64>,
    pub time: i64,
    pub dice: Dice,
    pub drew: bool,
    /// The step must be rolled back.
    pub has_failed: bool,
}

impl<'a> Board<'a> {
    pub fn new(
        (grid, map): (&'a mut Grid, &'a mut Map),
        (lanes, readers): (&'a Lanes, &'a Readers),
        (program, dice): (&'a Program, Dice),
        globals: Vec<i64>,
    ) -> Board<'a> {
        let layout = &grid.layout;
        Board {
            layout,
            program,
            of_kind: readers.of_kind,
            near: (readers.near, readers.watched),
            awaited: &readers.awaited,
            near_readers: &readers.shifts,
            registers: CellRegisters::EMPTY,
            cache: Cache::new(map, lanes, &mut grid.planes),
            list: Vec::new(),
            retired: Vec::new(),
            flips: Vec::new(),
            overwritten: Vec::new(),
            shifts: std::array::from_fn(|way| layout.shift(Direction::ALL[way].offset())),
            globals,
            time: 0,
            dice,
            drew: false,
            has_failed: false,
        }
    }

    pub fn take_lists(&mut self, lists: &mut [Wakes]) {
        for (phase, list) in lists.iter_mut().enumerate() {
            for index in list.cells.drain(..) {
                self.wake(index as usize, 1 << phase);
            }
        }
    }

    /// Gives the active cells back. Returns the globals, the planes that have changed, and where.
    pub fn end(mut self, lists: &mut [Wakes]) -> (Vec<i64>, (PlaneSet, CellSet)) {
        for index in self.list {
            let slot = self.cache.slot(index);
            ones(slot.phases.into()).for_each(|phase| lists[phase].cells.push(index as u32));
            slot.is_listed = false;
        }
        (self.globals, self.cache.flush())
    }

    #[inline(always)]
    pub fn cell(&mut self, index: usize) -> Cell {
        Cell { index, word: self.cache.slot(index).word }
    }

    /// `false` for an outside cell.
    #[inline(always)]
    pub fn is_inside(&mut self, index: usize) -> bool {
        self.cache.slot(index).place != Place::Halo
    }

    /// The phases that may match a cell with this word.
    #[inline(always)]
    pub fn phases_of(&self, word: Word) -> u8 {
        self.of_kind[usize::from(word as u8)]
    }

    /// The cell at a distance within the halo, if there is one.
    #[inline(always)]
    pub fn step(&mut self, from: usize, shift: isize) -> Option<Cell> {
        let index = from.wrapping_add_signed(shift);
        match *self.cache.slot(index) {
            Slot { place: Place::Halo, .. } => self.across(index).map(|index| self.cell(index)),
            Slot { word, .. } => Some(Cell { index, word }),
        }
    }

    #[cold]
    #[inline(never)]
    fn across(&mut self, image: usize) -> Option<usize> {
        match self.program.edges {
            Edges::Nothing => None,
            Edges::Kind(_) => Some(image),
            Edges::Wrap | Edges::Grow(_) => {
                let cell = self.layout.index(self.layout.wrapped(self.layout.position(image)));
                self.has_failed |= cell.is_none();
                cell
            }
        }
    }

    pub fn wide(&self, plane: usize, index: usize) -> i64 {
        self.cache.wide[plane].as_ref().map_or(0, |plane| plane.cells.bits(index))
    }

    fn store_wide(&mut self, plane: usize, index: usize, bits: i64) {
        self.cache.wide[plane].iter_mut().for_each(|plane| plane.set_bits(index, bits));
    }

    /// Says whether it changed the state.
    #[inline(never)]
    pub fn put_wide(&mut self, plane: usize, index: usize, bits: i64) -> bool {
        let old = self.wide(plane, index);
        if old != bits {
            self.overwritten.push(((plane, index), old));
            self.store_wide(plane, index, bits);
            self.cache.changed = self.cache.changed.with(plane);
            self.note_write(index, 0, self.near.0.meets(PlaneSet::of(plane)));
        }
        old != bits && plane != SINCE
    }

    /// Flips some bits in a cell's lanes, and says whether there were any.
    #[inline(always)]
    pub fn flip(&mut self, index: usize, bits: Word) -> bool {
        if bits != 0 {
            self.flips.push((index, bits));
            self.note_write(index, bits, bits & self.near.1 != 0);
        }
        bits != 0
    }

    #[inline(always)]
    fn note_write(&mut self, index: usize, flips: Word, is_watched: bool) {
        let slot = self.cache.slot(index);
        slot.word ^= flips;
        (slot.phases, slot.is_dirty) = (self.of_kind[usize::from(slot.word as u8)], true);
        if slot.place != Place::Cell {
            self.has_failed = true;
        }
        let word = slot.word;
        let has_come = |&(shift, code): &(u8, u8)| {
            (word >> shift) as u8 == code && (flips >> shift) as u8 != 0
        };
        if slot.phases != 0 && !slot.is_listed {
            slot.is_listed = true;
            self.list.push(index);
        }
        if is_watched || self.awaited.iter().any(has_come) {
            self.wake_neighbours(index);
        }
    }

    #[inline(never)]
    fn wake_neighbours(&mut self, index: usize) {
        for &(shift, phases) in self.near_readers {
            let reader = index.wrapping_add_signed(shift);
            if self.is_inside(reader) {
                self.wake(reader, phases);
            } else if let Some(reader) = self.across(reader).filter(|&cell| cell != reader) {
                self.wake(reader, phases);
            }
        }
    }

    /// Makes a cell active in those of some phases that may match it.
    #[inline(always)]
    fn wake(&mut self, index: usize, phases: u8) {
        let slot = self.cache.slot(index);
        let phases = phases & self.of_kind[usize::from(slot.word as u8)];
        let is_new = (phases != 0) & !slot.is_listed;
        (slot.phases, slot.is_listed) = (slot.phases | phases, slot.is_listed | is_new);
        // A neighbour's kind is a coin toss to the processor, so no branch asks it.
        self.list.push(index);
        self.list.truncate(self.list.len() - usize::from(!is_new));
    }

    /// Takes the cell at this place off the list, and moves the last one there.
    #[inline(always)]
    pub fn retire(&mut self, nth: usize) {
        self.retired.push(self.list.swap_remove(nth));
    }

    #[inline(always)]
    pub fn begin_step(&mut self, time: i64) {
        self.time = time;
        self.retired.clear();
        self.flips.clear();
        self.overwritten.clear();
    }

    /// Whether the writes of this step have changed the state, all in all.
    #[inline(always)]
    pub fn differs(&self) -> bool {
        let is_flipped = |&(index, _): &(usize, Word)| {
            let same = self.flips.iter().filter(|other| other.0 == index);
            same.fold(0, |bits, other| bits ^ other.1) != 0
        };
        let is_new = |(nth, &(place, old)): (usize, &((usize, usize), i64))| {
            place.0 != SINCE
                && self.wide(place.0, place.1) != old
                && self.overwritten[..nth].iter().all(|earlier| earlier.0 != place)
        };
        self.flips.iter().any(is_flipped) || self.overwritten.iter().enumerate().any(is_new)
    }

    /// Undoes this step, and wakes every cell that may have been active before it.
    pub fn roll_back(&mut self) {
        while let Some(((plane, index), old)) = self.overwritten.pop() {
            self.store_wide(plane, index, old);
        }
        while let Some((index, bits)) = self.flips.pop() {
            let slot = self.cache.slot(index);
            (slot.word, slot.is_dirty) = (slot.word ^ bits, true);
        }
        for index in [&self.list[..], &self.retired].concat() {
            self.wake(index, u8::MAX);
        }
    }
}
