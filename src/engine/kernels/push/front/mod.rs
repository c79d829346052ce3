//! The cells' states and the queue of those about to change, with the loops that push to them.

use super::table::{HALO, JOINS, Row};
use crate::engine::kernels::tally::Kinds;
use crate::grid::{Border, Grid, KINDS, Layout};

/// Room in the queue is made for this many cells' pushes at a time.
const BATCH: usize = 512;
/// In a wave this short, branches are guessed well, and let the next wave start early.
pub(super) const SHORT_WAVE: usize = 6;

/// One input for the cells at some distances in memory.
#[derive(Clone)]
pub(super) struct Push {
    pub row: Row,
    pub shifts: Vec<isize>,
    /// The push goes no further than the first cell of these kinds.
    pub blockers: Kinds,
}

pub(super) struct Front {
    pub cells: Vec<u8>,
    /// Before `head` lie the cells that have had their turn, and from `tail` on is spare room.
    queue: Vec<u32>,
    head: usize,
    tail: usize,
}

/// Calls a method that is compiled for each kind of border and each common number of shifts.
macro_rules! specialised {
    ($layout:expr, $shifts:expr, $front:ident.$method:ident($($argument:expr),*)) => {
        match ($layout.border == Border::Wrap, &$shifts[..]) {
            (false, &[a, b, c, d]) => $front.$method::<false>([a, b, c, d], $($argument),*),
            (false, &[a, b, c, d, e, f]) => {
                $front.$method::<false>([a, b, c, d, e, f], $($argument),*)
            }
            (false, &[a, b, c, d, e, f, g, h]) => {
                $front.$method::<false>([a, b, c, d, e, f, g, h], $($argument),*)
            }
            (false, shifts) => $front.$method::<false>(shifts, $($argument),*),
            (true, &[a, b, c, d]) => $front.$method::<true>([a, b, c, d], $($argument),*),
            (true, shifts) => $front.$method::<true>(shifts, $($argument),*),
        }
    };
}

/// The cell at a distance from another, and its state.
#[inline(always)]
fn reach<const WRAPS: bool>(cells: &[u8], layout: &Layout, from: u32, shift: isize) -> (usize, u8) {
    #[cold]
    fn across(layout: &Layout, image: usize) -> usize {
        layout.local_index(0, layout.wrapped(layout.position(image)))
    }
    let mut to = (from as usize).wrapping_add_signed(shift);
    if WRAPS && cells[to] == HALO {
        to = across(layout, to);
    }
    (to, cells[to])
}

/// Pushes from each of `sources` without a branch, and says how many cells it put in `joined`.
/// With a row for `turns`, each source first takes its turn.
#[inline(always)]
fn push_batch<const WRAPS: bool>(
    cells: &mut [u8],
    layout: &Layout,
    (shifts, row): (&[isize], &Row),
    turns: Option<&Row>,
    sources: &[u32],
    joined: &mut [u32],
) -> usize {
    let mut count = 0;
    for &from in sources {
        if let Some(turns) = turns {
            cells[from as usize] = turns[usize::from(cells[from as usize])] as u8;
        }
        for &shift in shifts {
            let (to, state) = reach::<WRAPS>(cells, layout, from, shift);
            let next = row[usize::from(state)];
            cells[to] = next as u8;
            joined[count] = to as u32;
            count += usize::from(next / JOINS);
        }
    }
    count
}

impl Front {
    pub fn new(cells: Vec<u8>, listed: Vec<u32>) -> Front {
        Front { cells, head: 0, tail: listed.len(), queue: listed }
    }

    /// The cells whose turn is next.
    pub fn wave(&self) -> &[u32] {
        &self.queue[self.head..self.tail]
    }

    /// The cells that have had their turn since [`Front::forget_past`].
    pub fn past(&self) -> &[u32] {
        &self.queue[..self.head]
    }

    pub fn forget_past(&mut self) {
        self.queue.copy_within(self.head..self.tail, 0);
        (self.head, self.tail) = (0, self.tail - self.head);
    }

    #[inline]
    fn make_room(&mut self, cells: usize) {
        if self.queue.len() <= self.tail + cells {
            self.queue.resize(self.tail + cells + BATCH, 0);
        }
    }

    /// Moves the cells of the past in this range on by a row, which lists none of them.
    pub fn move_past_on(&mut self, range: std::ops::Range<usize>, row: &Row) {
        move_on(&mut self.cells, &self.queue[range], row);
    }

    /// Gives every cell of the wave its turn, and adds it to the list for its event.
    pub fn take_turns(&mut self, turns: &Row, event_of: &[u8; 256], lists: &mut [Vec<u32>]) {
        let wave = self.head..self.tail;
        self.head = self.tail;
        for at in wave {
            let (cell, event) = self.take_turn(at, turns, event_of);
            lists[event].push(cell);
        }
    }

    /// The same for a short wave, into one list of cells and events. Gives its length.
    #[inline(always)]
    pub fn take_few_turns(
        &mut self,
        turns: &Row,
        event_of: &[u8; 256],
        list: &mut [(u32, usize)],
    ) -> usize {
        let wave = self.head..self.tail;
        self.head = self.tail;
        for (at, entry) in wave.clone().zip(list) {
            *entry = self.take_turn(at, turns, event_of);
        }
        wave.len()
    }

    #[inline(always)]
    fn take_turn(&mut self, at: usize, turns: &Row, event_of: &[u8; 256]) -> (u32, usize) {
        let cell = self.queue[at];
        let state = usize::from(self.cells[cell as usize]);
        self.cells[cell as usize] = turns[state] as u8;
        if turns[state] >= JOINS {
            self.make_room(1);
            self.queue[self.tail] = cell;
            self.tail += 1;
        }
        (cell, event_of[state].into())
    }

    /// Pushes from one cell, with a branch for each neighbour.
    #[inline(always)]
    pub fn push_from(&mut self, grid: &Grid, from: u32, push: &Push) {
        if push.blockers != Kinds(0) || grid.layout.border == Border::Wrap {
            return self.push(&grid.layout, grid.planes[KINDS].cells.bytes(), &[from], push);
        }
        self.make_room(push.shifts.len());
        let (cells, queue, mut tail) = (&mut self.cells[..], &mut self.queue[..], self.tail);
        for &shift in &push.shifts {
            let (to, state) = reach::<false>(cells, &grid.layout, from, shift);
            let next = push.row[usize::from(state)];
            cells[to] = next as u8;
            if next >= JOINS {
                queue[tail] = to as u32;
                tail += 1;
            }
        }
        self.tail = tail;
    }

    /// Gives these cells themselves an input.
    pub fn tell(&mut self, layout: &Layout, cells: &[u32], row: &Row) {
        self.push_freely::<false>([0], layout, cells, row);
    }

    pub fn push(&mut self, layout: &Layout, kinds: &[u8], sources: &[u32], push: &Push) {
        if push.blockers == Kinds(0) {
            return specialised!(layout, push.shifts, self.push_freely(layout, sources, &push.row));
        }
        for &from in sources {
            let blocks = |&shift: &isize| {
                push.blockers.has(kinds[(from as usize).wrapping_add_signed(shift)].into())
            };
            let open = push.shifts.iter().position(blocks).map_or(push.shifts.len(), |at| at + 1);
            if layout.border == Border::Wrap {
                self.push_freely::<true>(&push.shifts[..open], layout, &[from], &push.row);
            } else {
                self.push_freely::<false>(&push.shifts[..open], layout, &[from], &push.row);
            }
        }
    }

    fn push_freely<const WRAPS: bool>(
        &mut self,
        shifts: impl AsRef<[isize]>,
        layout: &Layout,
        sources: &[u32],
        row: &Row,
    ) {
        let shifts = shifts.as_ref();
        for batch in sources.chunks(BATCH) {
            self.make_room(batch.len() * shifts.len());
            let joined = &mut self.queue[self.tail..];
            self.tail +=
                push_batch::<WRAPS>(&mut self.cells, layout, (shifts, row), None, batch, joined);
        }
    }

    /// Runs waves in which every cell makes this one push, as a search does, until `ends` is full
    /// or the past is `enough` long. Notes where in the past each wave ends, and says how many ran.
    pub fn flood(
        &mut self,
        layout: &Layout,
        (push, turns): (&Push, &Row),
        ends: &mut [usize],
        enough: usize,
    ) -> usize {
        specialised!(layout, push.shifts, self.flood_with(layout, (&push.row, turns), ends, enough))
    }

    #[inline(never)]
    fn flood_with<const WRAPS: bool>(
        &mut self,
        shifts: impl AsRef<[isize]> + Copy,
        layout: &Layout,
        (row, turns): (&Row, &Row),
        ends: &mut [usize],
        enough: usize,
    ) -> usize {
        let mut waves = 0;
        while waves < ends.len() && self.head < self.tail && (waves == 0 || self.head < enough) {
            if self.tail - self.head <= SHORT_WAVE {
                waves += self.trickle::<WRAPS>(shifts, layout, (row, turns), &mut ends[waves..]);
                continue;
            }
            let (shifts, end) = (shifts.as_ref(), self.tail);
            while self.head < end {
                let batch = self.head..end.min(self.head + BATCH);
                self.head = batch.end;
                self.make_room(batch.len() * shifts.len());
                let (queued, joined) = self.queue.split_at_mut(self.tail);
                let (cells, batch) = (&mut self.cells, &queued[batch]);
                self.tail +=
                    push_batch::<WRAPS>(cells, layout, (shifts, row), Some(turns), batch, joined);
            }
            ends[waves] = end;
            waves += 1;
        }
        waves
    }

    /// The same for as long as the waves are short, with a branch for each neighbour.
    #[inline(never)]
    fn trickle<const WRAPS: bool>(
        &mut self,
        shifts: impl AsRef<[isize]>,
        layout: &Layout,
        (row, turns): (&Row, &Row),
        ends: &mut [usize],
    ) -> usize {
        let shifts = shifts.as_ref();
        self.make_room(SHORT_WAVE * (ends.len() + shifts.len()));
        let (cells, queue) = (&mut self.cells[..], &mut self.queue[..]);
        let (mut head, mut tail, mut waves) = (self.head, self.tail, 0);
        while waves < ends.len() && (1..=SHORT_WAVE).contains(&(tail - head)) {
            let end = tail;
            while head < end {
                let from = queue[head];
                head += 1;
                cells[from as usize] = turns[usize::from(cells[from as usize])] as u8;
                for &shift in shifts {
                    let (to, state) = reach::<WRAPS>(cells, layout, from, shift);
                    let next = row[usize::from(state)];
                    cells[to] = next as u8;
                    if next >= JOINS {
                        queue[tail] = to as u32;
                        tail += 1;
                    }
                }
            }
            ends[waves] = end;
            waves += 1;
        }
        (self.head, self.tail) = (head, tail);
        waves
    }
}

/// Moves some cells on by a row that lists none of them.
pub(super) fn move_on(states: &mut [u8], cells: &[u32], row: &Row) {
    for &cell in cells {
        states[cell as usize] = row[usize::from(states[cell as usize])] as u8;
    }
}
