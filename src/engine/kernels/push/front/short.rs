//! Loops for waves of a few cells, with a branch for each neighbour.

use super::{BATCH, Front, Push, reach};
use crate::engine::kernels::number_in;
use crate::engine::kernels::push::table::{JOINS, Row};
use crate::grid::{Border, Layout};

/// In a wave this short, branches are guessed well, and let the next wave start early.
pub(super) const SHORT_WAVE: usize = 6;

/// For each state whose turn calls for nothing but pushes that no cell blocks, those pushes.
pub(in crate::engine::kernels::push) struct Relay {
    spans: [Option<(u16, u16)>; 256],
    /// Each with the number of its row.
    shifts: Vec<(isize, usize)>,
    rows: Vec<Row>,
}

impl Relay {
    pub fn new<'p>(pushes_of: impl Fn(usize) -> Option<&'p [Push]>) -> Relay {
        let mut relay = Relay { spans: [None; 256], shifts: Vec::new(), rows: Vec::new() };
        for state in 0..relay.spans.len() {
            let Some(pushes) = pushes_of(state) else { continue };
            let start = relay.shifts.len();
            for push in pushes {
                let row = number_in(&mut relay.rows, push.row);
                relay.shifts.extend(push.shifts.iter().map(|&shift| (shift, row)));
            }
            let is_free = pushes.iter().all(|push| push.blockers.is_none());
            let span = u16::try_from(relay.shifts.len()).ok().map(|end| (start as u16, end));
            relay.spans[state] =
                span.filter(|span| is_free && usize::from(span.1 - span.0) <= BATCH / SHORT_WAVE);
        }
        relay
    }
}

impl Front {
    /// Runs up to `most` waves for as long as they are short and the relay does for all their
    /// cells, and says how many.
    pub fn relay(&mut self, layout: &Layout, relay: &Relay, turns: &Row, most: usize) -> usize {
        if !(1..=SHORT_WAVE).contains(&self.wave().len()) {
            0
        } else if layout.border == Border::Wrap {
            self.relay_with::<true>(layout, relay, turns, most)
        } else {
            self.relay_with::<false>(layout, relay, turns, most)
        }
    }

    fn relay_with<const WRAPS: bool>(
        &mut self,
        layout: &Layout,
        relay: &Relay,
        turns: &Row,
        most: usize,
    ) -> usize {
        self.make_room(SHORT_WAVE * most + BATCH);
        let (cells, queue) = (&mut self.cells[..], &mut self.queue[..]);
        let (shifts, rows) = (&relay.shifts[..], &relay.rows[..]);
        let (mut head, mut tail, mut waves) = (self.head, self.tail, 0);
        'waves: while waves < most && (1..=SHORT_WAVE).contains(&(tail - head)) {
            let (mut taken, len) = ([(0, 0, (0, 0)); SHORT_WAVE], tail - head);
            for (entry, &cell) in taken.iter_mut().zip(&queue[head..tail]) {
                let state = usize::from(cells[cell as usize]);
                let Some(span) = relay.spans[state] else { break 'waves };
                *entry = (cell, turns[state] as u8, span);
            }
            taken[..len].iter().for_each(|&(cell, next, _)| cells[cell as usize] = next);
            (head, waves) = (tail, waves + 1);
            for &(from, _, (start, end)) in &taken[..len] {
                for &(shift, row) in &shifts[start.into()..end.into()] {
                    let (to, state) = reach::<WRAPS>(cells, layout, from, shift);
                    let next = rows[row][usize::from(state)];
                    cells[to] = next as u8;
                    if next >= JOINS {
                        queue[tail] = to as u32;
                        tail += 1;
                    }
                }
            }
        }
        (self.head, self.tail) = (head, tail);
        waves
    }

    /// As [`Front::flood`], for as long as the waves are short.
    #[inline(never)]
    pub(super) fn trickle<const WRAPS: bool>(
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
