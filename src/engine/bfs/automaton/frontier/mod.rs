//! The cells' states and the queue of those about to change, with the loops that push to them.

mod small;

use small::SHORT_WAVE;
pub(super) use small::SmallFrontier;

use super::table::{HALO, JOINS, Row};
use crate::grid::{Border, Layout, prefetch_at};

/// Room in the queue is made for this many cells' pushes at a time.
const BATCH: usize = 512;
/// On a grid with more than so many cells, the neighbours of a later source are prefetched.
const CACHED_CELLS: usize = 1 << 18;
const LOOKAHEAD: usize = 12;

/// One input for the cells at some distances in memory.
#[derive(Clone)]
pub(super) struct Push {
    pub row: Row,
    pub shifts: Vec<isize>,
    /// For a ray: the states past which it goes no further.
    pub blockers: Option<[bool; 256]>,
}

pub(super) struct Frontier {
    pub cells: Vec<u8>,
    /// Before `head` lie the cells that have had their turn, and from `tail` on is spare room.
    queue: Vec<u32>,
    head: usize,
    tail: usize,
    /// The event of each cell of a batch.
    events: [u8; BATCH],
    has_small_loop: bool,
}

/// Calls a method that is compiled for each kind of border and each common number of shifts.
macro_rules! specialised {
    ($layout:expr, $shifts:expr, $frontier:ident.$method:ident($($argument:expr),*)) => {
        match ($layout.border == Border::Wrap, &$shifts[..]) {
            (false, &[a, b, c, d]) => $frontier.$method::<false>([a, b, c, d], $($argument),*),
            (false, &[a, b, c, d, e, f]) => {
                $frontier.$method::<false>([a, b, c, d, e, f], $($argument),*)
            }
            (false, &[a, b, c, d, e, f, g, h]) => {
                $frontier.$method::<false>([a, b, c, d, e, f, g, h], $($argument),*)
            }
            (false, shifts) => $frontier.$method::<false>(shifts, $($argument),*),
            (true, &[a, b, c, d]) => $frontier.$method::<true>([a, b, c, d], $($argument),*),
            (true, shifts) => $frontier.$method::<true>(shifts, $($argument),*),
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
    // Where a cell joins depends on the load before, so misses of the cache would not overlap.
    let mut ahead =
        sources.get(LOOKAHEAD..).filter(|_| cells.len() > CACHED_CELLS).unwrap_or_default().iter();
    for &from in sources {
        if let Some(&later) = ahead.next() {
            shifts
                .iter()
                .for_each(|&shift| prefetch_at(cells, (later as usize).wrapping_add_signed(shift)));
        }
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

impl Frontier {
    pub fn new(cells: Vec<u8>, listed: Vec<u32>, has_small_loop: bool) -> Frontier {
        Frontier {
            cells,
            head: 0,
            tail: listed.len(),
            queue: listed,
            events: [0; BATCH],
            has_small_loop,
        }
    }

    /// The cells whose turn is next.
    pub fn wave(&self) -> &[u32] {
        &self.queue[self.head..self.tail]
    }

    /// The cells that have had their turn since [`Frontier::forget_past`].
    pub fn past(&self) -> &[u32] {
        &self.queue[..self.head]
    }

    pub fn forget_past(&mut self) {
        self.queue.copy_within(self.head..self.tail, 0);
        (self.head, self.tail) = (0, self.tail - self.head);
    }

    /// Drops the wave, and takes these cells for the past.
    pub fn restart(&mut self, past: Vec<u32>) {
        (self.head, self.tail, self.queue) = (past.len(), past.len(), past);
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
        let end = self.tail;
        while self.head < end {
            let batch = self.head..end.min(self.head + BATCH);
            self.head = batch.end;
            self.make_room(batch.len());
            let (queued, joined) = self.queue.split_at_mut(self.tail);
            let (cells, mut batch, mut count) = (&mut self.cells[..], &queued[batch], 0);
            let events = &mut self.events[..batch.len()];
            for (&cell, event) in batch.iter().zip(&mut *events) {
                let state = usize::from(cells[cell as usize]);
                (cells[cell as usize], *event) = (turns[state] as u8, event_of[state]);
                joined[count] = cell;
                count += usize::from(turns[state] / JOINS);
            }
            self.tail += count;
            // Cells join the queue event by event, so the runs are long.
            for run in events.chunk_by(u8::eq) {
                let (same, rest) = batch.split_at(run.len());
                lists[usize::from(run[0])].extend_from_slice(same);
                batch = rest;
            }
        }
    }

    /// Gives these cells themselves an input.
    pub fn tell(&mut self, layout: &Layout, cells: &[u32], row: &Row) {
        self.push_freely::<false>([0], layout, cells, row);
    }

    pub fn push(&mut self, layout: &Layout, sources: &[u32], push: &Push) {
        match &push.blockers {
            None => specialised!(layout, push.shifts, self.push_freely(layout, sources, &push.row)),
            Some(blockers) if layout.border == Border::Wrap => {
                self.push_along::<true>(layout, sources, push, blockers)
            }
            Some(blockers) => self.push_along::<false>(layout, sources, push, blockers),
        }
    }

    fn push_along<const WRAPS: bool>(
        &mut self,
        layout: &Layout,
        sources: &[u32],
        ray: &Push,
        blockers: &[bool; 256],
    ) {
        for batch in sources.chunks(BATCH) {
            self.make_room(batch.len() * ray.shifts.len());
            let (cells, joined, mut count) = (&mut self.cells[..], &mut self.queue[self.tail..], 0);
            for &from in batch {
                // A mask in place of a branch, since walls cannot be guessed.
                let mut open = u16::MAX;
                for &shift in &ray.shifts {
                    let (to, state) = reach::<WRAPS>(cells, layout, from, shift);
                    let next = ray.row[usize::from(state)] & open | u16::from(state) & !open;
                    (cells[to], joined[count]) = (next as u8, to as u32);
                    count += usize::from(next / JOINS);
                    open &= u16::from(blockers[usize::from(state)]).wrapping_sub(1);
                }
            }
            self.tail += count;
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
            if self.tail - self.head <= SHORT_WAVE && self.has_small_loop {
                waves +=
                    self.flood_small::<WRAPS>(shifts, layout, (row, turns), &mut ends[waves..]);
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
}

/// Moves some cells on by a row that lists none of them.
pub(super) fn move_on(states: &mut [u8], cells: &[u32], row: &Row) {
    for &cell in cells {
        states[cell as usize] = row[usize::from(states[cell as usize])] as u8;
    }
}
