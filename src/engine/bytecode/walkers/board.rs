//! The grid as a stint sees it: cells by their indices, and writes that can be undone.

use crate::eval::World;
use crate::eval::draw::Dice;
use crate::grid::{
    BLOCK, Column, Grid, Layout, Plane, PlaneSet, SINCE, Sink, Strip, Width, minus, plus,
};
use crate::program::{Direction, Edges, Program};

pub(super) const MOST_PLANES: usize = 16;

/// What a place in memory holds.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Place {
    Halo,
    Cell,
    /// On an endless grid: a cell near a tile that is not stored yet, and so not to be written.
    Frontier,
}

/// What is kept for each place from one stint to the next.
#[derive(Default)]
pub(super) struct Map {
    pub places: Vec<Place>,
    /// The phases that list it, as bits. All are 0 between stints.
    pub listed: Vec<u8>,
    epoch: u64,
    /// The rows that had a [`Place::Frontier`] when they were last looked at.
    open_rows: Vec<Strip>,
}

impl Map {
    pub fn fit(&mut self, world: &World) {
        let (grid, layout) = (&world.grid, &world.grid.layout);
        if std::mem::replace(&mut self.epoch, grid.epoch) != grid.epoch {
            *self = Map { epoch: grid.epoch, ..Map::default() };
        }
        if self.places.len() == layout.len() {
            return;
        }
        let added = self.places.len().saturating_sub(BLOCK)..layout.len();
        self.places.resize(layout.len(), Place::Halo);
        self.listed.resize(layout.len(), 0);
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

/// A value as it was before a write.
#[derive(Clone, Copy)]
pub(super) struct Entry {
    pub index: u32,
    plane: u32,
    old: i64,
}

pub(super) struct Board<'a> {
    pub layout: &'a Layout,
    pub program: &'a Program,
    places: &'a [Place],
    /// By plane. One of the two is empty, so the check of bounds also tells the width.
    bytes: [&'a mut [u8]; MOST_PLANES],
    wide: [Option<&'a mut Plane>; MOST_PLANES],
    highest_byte: [u64; MOST_PLANES],
    /// How far each direction within a layer goes in memory.
    pub shifts: [isize; 8],
    /// The vars, and after them the counters.
    pub globals: Vec<i64>,
    pub time: i64,
    pub dice: Dice,
    pub drew: bool,
    pub journal: Vec<Entry>,
    /// The step must be rolled back.
    pub has_failed: bool,
}

impl<'a> Board<'a> {
    pub fn new(
        grid: &'a mut Grid,
        places: &'a [Place],
        (program, dice): (&'a Program, Dice),
        globals: Vec<i64>,
    ) -> Board<'a> {
        let layout = &grid.layout;
        let mut board = Board {
            layout,
            program,
            places,
            bytes: Default::default(),
            wide: Default::default(),
            highest_byte: [0; MOST_PLANES],
            shifts: std::array::from_fn(|way| layout.shift(Direction::ALL[way].offset())),
            globals,
            time: 0,
            dice,
            drew: false,
            journal: Vec::new(),
            has_failed: false,
        };
        for (number, plane) in grid.planes.iter_mut().take(MOST_PLANES).enumerate() {
            if plane.cells.width() != Width::U8 {
                board.wide[number] = Some(plane);
            } else if let Column::U8(cells) = &mut plane.cells {
                (board.bytes[number], board.highest_byte[number]) =
                    (cells, plane.bounds.high as u64);
            }
        }
        board
    }

    /// `false` for an outside cell.
    #[inline(always)]
    pub fn is_inside(&self, index: usize) -> bool {
        self.places[index] != Place::Halo
    }

    /// To be called for each cell that has changed. It fails the step if that one may not.
    #[inline(always)]
    pub fn check_room(&mut self, index: usize) -> bool {
        let has_room = self.places[index] == Place::Cell;
        if !has_room {
            self.has_failed = true;
        }
        has_room
    }

    /// The cell at a distance within the halo, if there is one.
    #[inline(always)]
    pub fn step(&mut self, from: usize, shift: isize) -> Option<usize> {
        let to = from.wrapping_add_signed(shift);
        if self.is_inside(to) { Some(to) } else { self.across(to) }
    }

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

    #[inline(never)]
    fn get_wide(&self, plane: usize, index: usize) -> i64 {
        self.wide[plane % MOST_PLANES].as_ref().map_or(0, |plane| plane.cells.bits(index))
    }

    #[inline(always)]
    fn store(&mut self, plane: usize, index: usize, bits: i64) {
        match self.bytes[plane % MOST_PLANES].get_mut(index) {
            Some(byte) => *byte = bits as u8,
            None => self.store_wide(plane, index, bits),
        }
    }

    #[inline(never)]
    fn store_wide(&mut self, plane: usize, index: usize, bits: i64) {
        self.wide[plane % MOST_PLANES].iter_mut().for_each(|plane| plane.set_bits(index, bits));
    }

    #[inline(always)]
    pub fn swap(&mut self, plane: usize, [a, b]: [usize; 2], changed: &mut PlaneSet) {
        let (x, y) = (self.get(plane, a), self.get(plane, b));
        if x != y {
            self.store(plane, a, y);
            self.store(plane, b, x);
            let entry =
                |index: usize, old: i64| Entry { index: index as u32, plane: plane as u32, old };
            self.journal.extend([entry(a, x), entry(b, y)]);
            *changed = changed.with(plane % MOST_PLANES);
        }
    }

    /// Whether the writes from this entry of the journal on have changed the state, all in all.
    pub fn differs_since(&self, first: usize) -> bool {
        let entries = &self.journal[first..];
        entries.iter().enumerate().any(|(nth, entry)| {
            entry.plane as usize != SINCE
                && self.get(entry.plane as usize, entry.index as usize) != entry.old
                && entries[..nth]
                    .iter()
                    .all(|earlier| (earlier.index, earlier.plane) != (entry.index, entry.plane))
        })
    }

    pub fn roll_back(&mut self, first: usize) {
        while self.journal.len() > first
            && let Some(Entry { index, plane, old }) = self.journal.pop()
        {
            self.store(plane as usize, index as usize, old);
        }
    }
}

impl Sink for Board<'_> {
    #[inline(always)]
    fn get(&self, plane: usize, index: usize) -> i64 {
        match self.bytes[plane % MOST_PLANES].get(index) {
            Some(&byte) => byte.into(),
            None => self.get_wide(plane, index),
        }
    }

    #[inline(always)]
    fn put(&mut self, plane: usize, index: usize, bits: i64, changed: &mut PlaneSet) {
        let old = match self.bytes[plane % MOST_PLANES].get_mut(index) {
            Some(byte) if i64::from(*byte) == bits => return,
            Some(byte) => {
                self.has_failed |= bits as u64 > self.highest_byte[plane % MOST_PLANES];
                std::mem::replace(byte, bits as u8).into()
            }
            None => match self.get_wide(plane, index) {
                old if old == bits => return,
                old => {
                    self.store_wide(plane, index, bits);
                    old
                }
            },
        };
        self.journal.push(Entry { index: index as u32, plane: plane as u32, old });
        *changed = changed.with(plane % MOST_PLANES);
    }
}
