//! Which cells to evaluate, given what has changed since code last ran.

use std::ops::Range;

use super::bits::{Bits, Found, each_word};
use crate::grid::{BLOCK, Cursor, Spots, ones};

/// The cells that code is to run on.
#[derive(Debug)]
pub(super) enum Work {
    All,
    /// In rising order.
    Blocks(Vec<u32>),
    Cells(Vec<u32>),
}

/// Where a lane reads one source, and how far its changes have been followed.
#[derive(Debug)]
pub(super) struct Watch {
    pub source: usize,
    pub cursor: Cursor,
    /// Distances in memory, in unbroken ranges.
    shifts: Vec<Range<isize>>,
}

impl Watch {
    pub fn reads_own_cell(&self) -> bool {
        self.shifts.iter().all(|shifts| *shifts == (0..1))
    }

    pub fn all(mut footprint: Vec<(usize, isize)>) -> Vec<Watch> {
        footprint.sort_unstable();
        footprint.dedup();
        let watch = |of_source: &[(usize, isize)]| Watch {
            source: of_source[0].0,
            cursor: Cursor::default(),
            shifts: of_source
                .chunk_by(|a, b| a.1 + 1 == b.1)
                .map(|run| run[0].1..run[0].1 + run.len() as isize)
                .collect(),
        };
        footprint.chunk_by(|a, b| a.0 == b.0).map(watch).collect()
    }
}

/// The cells woken so far. All bits are clear between two uses.
#[derive(Default)]
pub(super) struct Marks {
    bits: Bits,
    touched: Vec<u32>,
    pub is_everything: bool,
    /// How much more marking is worth doing before it is quicker to wake everything.
    budget: usize,
}

impl Marks {
    pub fn begin(&mut self, places: usize, budget: usize) {
        self.bits.resize(places);
        (self.is_everything, self.budget) = (false, budget);
    }

    #[inline(always)]
    fn mark(&mut self, block: usize, bits: u64) {
        if let Some(word) = self.bits.0.get_mut(block) {
            if *word == 0 {
                self.touched.push(block as u32);
            }
            *word |= bits;
        }
    }

    fn affords(&mut self, work: usize) -> bool {
        self.is_everything |= work > self.budget;
        self.budget = self.budget.saturating_sub(work);
        !self.is_everything
    }

    pub fn wake(&mut self, found: &Found) {
        if self.affords(found.cells.len() + found.blocks.len()) {
            found
                .cells
                .iter()
                .for_each(|&cell| self.mark(cell as usize / BLOCK, 1 << (cell as usize % BLOCK)));
            found.blocks.iter().for_each(|&(block, bits)| self.mark(block as usize, bits));
        }
    }

    /// Wakes the cells that read any of these spots.
    pub fn wake_readers(&mut self, spots: &Spots, watch: &Watch) {
        let count = match spots {
            Spots::Cells(cells) => cells.len(),
            Spots::Spans(spans) => spans.len(),
            Spots::Everywhere => return self.is_everything = true,
        };
        if !self.affords(count * watch.shifts.len()) {
            return;
        }
        for shifts in &watch.shifts {
            let mut wake = |start: usize, end: usize| {
                let readers = start.saturating_add_signed(1 - shifts.end)
                    ..end.saturating_add_signed(-shifts.start);
                each_word(readers, |block, bits| self.mark(block, bits));
            };
            match spots {
                Spots::Cells(cells) => {
                    cells.iter().for_each(|&cell| wake(cell as usize, cell as usize + 1))
                }
                Spots::Spans(spans) => spans.iter().for_each(|span| wake(span.start, span.end)),
                Spots::Everywhere => {}
            }
        }
    }

    /// Ends a use. `by_cells` is told how many cells and blocks are awake, and `may_act` can drop
    /// single cells.
    pub fn finish(
        &mut self,
        cells: &Bits,
        by_cells: impl Fn(usize, usize) -> bool,
        may_act: impl Fn(usize) -> bool,
    ) -> Work {
        let mut awake = 0;
        self.touched.retain(|&block| {
            let word = &mut self.bits.0[block as usize];
            *word &= cells.0[block as usize];
            awake += word.count_ones() as usize;
            *word != 0
        });
        let work = if self.is_everything {
            Work::All
        } else if by_cells(awake, self.touched.len()) {
            let (mut list, mut len) = (vec![0; awake + 1], 0);
            for &block in &self.touched {
                for bit in ones(self.bits.0[block as usize]) {
                    list[len] = block * BLOCK as u32 + bit as u32;
                    len += usize::from(may_act(list[len] as usize));
                }
            }
            list.truncate(len);
            Work::Cells(list)
        } else if 3 * self.touched.len() > 2 * cells.0.len() {
            Work::All
        } else if 32 * self.touched.len() > cells.0.len() {
            Work::Blocks(
                (0..)
                    .zip(&self.bits.0)
                    .filter(|(_, word)| **word != 0)
                    .map(|(block, _)| block)
                    .collect(),
            )
        } else {
            self.touched.sort_unstable();
            Work::Blocks(self.touched.clone())
        };
        self.touched.drain(..).for_each(|block| self.bits.0[block as usize] = 0);
        work
    }
}
