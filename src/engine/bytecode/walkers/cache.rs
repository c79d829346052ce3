//! A direct-mapped write-back cache of the cells that walkers come near, each as a [`Word`].

use std::hint::select_unpredictable;

use rustc_hash::FxHashMap;

use super::word::{Lanes, Word};
use crate::eval::World;
use crate::grid::{BLOCK, Bounds, CellSet, Plane, PlaneSet, Strip, minus, plus};

/// Tests have so few that their small grids meet evictions.
const SLOTS: usize = if cfg!(test) { 8 } else { 1 << 14 };
/// Once one cell in so many has been written, the log does not list them.
const BUSY: usize = 16;

/// What a place in memory holds.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(super) enum Place {
    #[default]
    Halo,
    Cell,
    /// On an endless grid: a cell near a tile that is not stored yet, and so not to be written.
    Frontier,
}

#[derive(Clone, Copy, Default)]
pub(super) struct Slot {
    pub word: Word,
    /// No cell has the index 0, so that marks an empty slot.
    index: u32,
    pub place: Place,
    /// A bit for each phase in which the cell is active.
    pub phases: u8,
    pub is_listed: bool,
    /// The planes or the change log lack a write to it.
    pub is_dirty: bool,
}

/// What is kept from one stint to the next.
#[derive(Default)]
pub(super) struct Map {
    places: Vec<Place>,
    /// All are empty between stints.
    slots: Vec<Slot>,
    epoch: u64,
    /// The rows that had a [`Place::Frontier`] when they were last looked at.
    open_rows: Vec<Strip>,
}

impl Map {
    pub fn fit(&mut self, world: &World) {
        let (grid, layout) = (&world.grid, &world.grid.layout);
        if self.slots.is_empty() {
            self.slots = vec![Slot::default(); SLOTS];
        }
        if std::mem::replace(&mut self.epoch, grid.epoch) != grid.epoch {
            self.places.clear();
            self.open_rows.clear();
        }
        if self.places.len() == layout.len() {
            return;
        }
        let added = self.places.len().saturating_sub(BLOCK)..layout.len();
        self.places.resize(layout.len(), Place::Halo);
        self.open_rows.extend(layout.strips(added));
        self.open_rows.retain(|row| {
            let places = &mut self.places[row.indices()];
            places.fill(Place::Cell);
            let (reach, last) = (grid.reach(), plus(row.pos, [0, 0, row.len as i64 - 1]));
            let is_stored = |low, high| {
                layout
                    .tiles_over(minus(low, reach), plus(high, reach))
                    .all(|tile| layout.index(tile).is_some())
            };
            if !world.is_endless() || is_stored(row.pos, last) {
                return false;
            }
            let rim = (reach[2] as usize).min(row.len / 2);
            let at = |col: usize| plus(row.pos, [0, 0, col as i64]);
            for cols in [0..rim, rim..row.len - rim, row.len - rim..row.len] {
                if !cols.is_empty() && !is_stored(at(cols.start), at(cols.end - 1)) {
                    places[cols].fill(Place::Frontier);
                }
            }
            true
        });
    }
}

struct Lane<'a> {
    plane: usize,
    cells: &'a mut [u8],
    bounds: &'a mut Bounds,
}

pub(super) struct Cache<'a> {
    slots: &'a mut [Slot; SLOTS],
    filled: Vec<u16>,
    places: &'a [Place],
    /// The phases of each listed cell that has been evicted.
    evicted: FxHashMap<u32, u8>,
    lanes: Vec<Lane<'a>>,
    /// By plane, if it has no lane.
    pub wide: Vec<Option<&'a mut Plane>>,
    pub changed: PlaneSet,
    written: Vec<u32>,
}

impl<'a> Cache<'a> {
    pub fn new(map: &'a mut Map, lanes: &Lanes, planes: &'a mut [Plane]) -> Cache<'a> {
        let (mut narrow, mut wide) = (Vec::new(), Vec::new());
        for (number, plane) in planes.iter_mut().enumerate() {
            if lanes.shift(number).is_some() {
                let Plane { cells, bounds, .. } = plane;
                narrow.push(Lane { plane: number, cells: cells.bytes_mut(), bounds });
                wide.push(None);
            } else {
                wide.push(Some(plane));
            }
        }
        Cache {
            slots: map.slots.first_chunk_mut().expect("the map was fitted"),
            filled: Vec::new(),
            places: &map.places,
            evicted: FxHashMap::default(),
            lanes: narrow,
            wide,
            changed: PlaneSet::default(),
            written: Vec::new(),
        }
    }

    #[inline(always)]
    pub fn slot(&mut self, index: usize) -> &mut Slot {
        let slot = &mut self.slots[index % SLOTS];
        if slot.index != index as u32 {
            self.fetch(index);
        }
        &mut self.slots[index % SLOTS]
    }

    #[cold]
    #[inline(never)]
    fn fetch(&mut self, index: usize) {
        match self.slots[index % SLOTS] {
            Slot { index: 0, .. } => self.filled.push((index % SLOTS) as u16),
            old => self.evict(old),
        }
        let mut slot = Slot { index: index as u32, place: self.places[index], ..Slot::default() };
        for lane in self.lanes.iter().rev() {
            slot.word = slot.word << 8 | Word::from(lane.cells[index]);
        }
        self.slots[index % SLOTS] = slot;
        if !self.evicted.is_empty() {
            self.restore_phases(index);
        }
    }

    #[inline(never)]
    fn restore_phases(&mut self, index: usize) {
        if let Some(phases) = self.evicted.remove(&(index as u32)) {
            let slot = &mut self.slots[index % SLOTS];
            (slot.phases, slot.is_listed) = (phases, true);
        }
    }

    #[inline(never)]
    fn evict(&mut self, slot: Slot) {
        if slot.is_listed {
            self.evicted.insert(slot.index, slot.phases);
        }
        self.write_back(slot);
    }

    #[inline(always)]
    fn write_back(&mut self, slot: Slot) {
        if !slot.is_dirty {
            return;
        }
        let mut word = slot.word;
        for Lane { plane, cells, bounds } in &mut self.lanes {
            let old = std::mem::replace(&mut cells[slot.index as usize], word as u8);
            let changed = self.changed.with(*plane);
            self.changed = select_unpredictable(old != word as u8, changed, self.changed);
            if i64::from(word as u8) > bounds.high {
                **bounds = bounds.hull(Bounds::new(0, (word as u8).into())).rounded();
            }
            word >>= 8;
        }
        if !self.is_busy() {
            self.written.push(slot.index);
        }
    }

    fn is_busy(&self) -> bool {
        self.written.len() > self.places.len() / BUSY
    }

    /// Says which planes have changed, and where.
    pub fn flush(mut self) -> (PlaneSet, CellSet) {
        for slot in std::mem::take(&mut self.filled) {
            let slot = std::mem::take(&mut self.slots[usize::from(slot)]);
            self.write_back(slot);
        }
        let cells = if self.is_busy() { CellSet::Everywhere } else { CellSet::Cells(self.written) };
        (self.changed, cells)
    }
}
