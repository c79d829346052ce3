//! Loops for waves of a few cells, with a branch for each neighbour.

use super::{BATCH, Frontier, Push, reach};
use crate::engine::bfs::automaton::table::{JOINS, Row};
use crate::engine::tables::number_in;
use crate::grid::{Border, Layout};

/// In a wave this short, branches are guessed well, and let the next wave start early.
pub(super) const SHORT_WAVE: usize = 6;

/// For each state whose turn calls for nothing but pushes that no cell blocks, those pushes.
pub(in crate::engine::bfs::automaton) struct SmallFrontier {
    spans: [Option<(u16, u16)>; 256],
    /// Each with the number of its row.
    shifts: Vec<(isize, usize)>,
    rows: Vec<Row>,
}

impl SmallFrontier {
    pub fn new<'p>(pushes_of: impl Fn(usize) -> Option<&'p [Push]>) -> SmallFrontier {
        let mut small = SmallFrontier { spans: [None; 256], shifts: Vec::new(), rows: Vec::new() };
        for state in 0..small.spans.len() {
            let Some(pushes) = pushes_of(state) else { continue };
            let start = small.shifts.len();
            for push in pushes {
                let row = number_in(&mut small.rows, push.row);
                small.shifts.extend(push.shifts.iter().map(|&shift| (shift, row)));
            }
            let is_free = pushes.iter().all(|push| push.blockers.is_none());
            let span = u16::try_from(small.shifts.len()).ok().map(|end| (start as u16, end));
            small.spans[state] =
                span.filter(|span| is_free && usize::from(span.1 - span.0) <= BATCH / SHORT_WAVE);
        }
        small
    }
}

impl Frontier {
    /// Runs up to `most` waves for as long as they are short and the table covers all their
    /// cells, and says how many.
    pub fn small(
        &mut self,
        layout: &Layout,
        small: &SmallFrontier,
        turns: &Row,
        most: usize,
    ) -> usize {
        if !(1..=SHORT_WAVE).contains(&self.wave().len()) {
            0
        } else if layout.border == Border::Wrap {
            self.small_with::<true>(layout, small, turns, most)
        } else {
            self.small_with::<false>(layout, small, turns, most)
        }
    }

    fn small_with<const WRAPS: bool>(
        &mut self,
        layout: &Layout,
        small: &SmallFrontier,
        turns: &Row,
        most: usize,
    ) -> usize {
        self.make_room(SHORT_WAVE * most + BATCH);
        let (cells, queue) = (&mut self.cells[..], &mut self.queue[..]);
        let (shifts, rows) = (&small.shifts[..], &small.rows[..]);
        let (mut head, mut tail, mut waves) = (self.head, self.tail, 0);
        'waves: while waves < most && (1..=SHORT_WAVE).contains(&(tail - head)) {
            let (mut taken, len) = ([(0, 0, (0, 0)); SHORT_WAVE], tail - head);
            for (entry, &cell) in taken.iter_mut().zip(&queue[head..tail]) {
                let state = usize::from(cells[cell as usize]);
                let Some(span) = small.spans[state] else { break 'waves };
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

    /// As [`Frontier::flood`], for as long as the waves are short.
    #[inline(never)]
    pub(super) fn flood_small<const WRAPS: bool>(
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
