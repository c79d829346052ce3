//! The cells that sit out one `after`. All wait equally long, so they are due in the order in
//! which they came.

use std::collections::VecDeque;

/// A bypass for a kind whose cells do nothing but wait. They need not go through the BFS queue,
/// and one that goes on to another delay queue is not even touched: its state lags, since none can tell.
#[derive(Clone, Copy)]
pub(super) struct DelayQueue {
    pub waiting: u8,
    pub event: usize,
    pub after: u8,
}

#[derive(Clone)]
pub(super) struct Timer {
    /// The input that a cell gets when it is due.
    pub input: usize,
    pub kind: usize,
    pub wait: i64,
    pub delay: Option<DelayQueue>,
    cells: Vec<u32>,
    /// The cells before this one were due.
    first: usize,
    /// For each time at which some took the kind: that time, and how many did.
    batches: VecDeque<(i64, usize)>,
}

impl Timer {
    pub fn new(input: usize, kind: usize, wait: i64, delay: Option<DelayQueue>) -> Timer {
        Timer { input, kind, wait, delay, cells: Vec::new(), first: 0, batches: VecDeque::new() }
    }

    /// Adds cells that took the kind at a time no earlier than those before them.
    #[inline]
    pub fn start(&mut self, since: i64, cells: &[u32]) {
        if self.first > 64 + self.cells.len() / 2 {
            self.cells.drain(..self.first);
            self.first = 0;
        }
        match cells {
            &[cell] => self.cells.push(cell),
            _ => self.cells.extend_from_slice(cells),
        }
        match self.batches.back_mut() {
            Some(last) if last.0 == since => last.1 += cells.len(),
            _ => self.batches.push_back((since, cells.len())),
        }
    }

    pub fn next_due(&self) -> Option<i64> {
        self.batches.front().map(|batch| batch.0.saturating_add(self.wait))
    }

    /// Takes out the cells that are due by this time.
    pub fn due_by(&mut self, time: i64) -> &[u32] {
        let first = self.first;
        while let Some((_, len)) = self.batches.pop_front_if(|batch| batch.0 <= time - self.wait) {
            self.first += len;
        }
        &self.cells[first..self.first]
    }

    /// Some may have taken another kind by now.
    pub fn pending(&self) -> &[u32] {
        &self.cells[self.first..]
    }

    /// The pending cells by the time at which they took the kind, latest first.
    pub fn latest(&self) -> impl Iterator<Item = (i64, &[u32])> {
        self.batches.iter().rev().scan(self.pending(), |rest, &(since, len)| {
            Some((since, rest.split_off(rest.len() - len..)?))
        })
    }
}
