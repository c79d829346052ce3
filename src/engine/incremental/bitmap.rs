//! A predicate bitmap: the cells at which a test holds, kept up as the grid changes.

use std::cell::Ref;

use super::batches::{Chunk, Words, push_lanes};
use super::bitset::BitSet;
use super::cached::Cached;
use super::formula::{CellTerm, TermCode};
use super::wake::Grain;
use crate::engine::context::Context;
use crate::engine::simd::Batch;
use crate::grid::{BLOCK, CellSet, ones, vectorized};

/// Its log names each cell that came or went, unless they were many.
#[derive(Default)]
pub(super) struct Bitmap {
    pub bits: BitSet,
    pub count: usize,
    compiled: TermCode,
}

impl<'a> Context<'a> {
    pub(super) fn bitmap(&self, test: &CellTerm) -> Option<Ref<'a, Cached<Bitmap>>> {
        self.caches.incremental.bitmaps.current(
            self.world,
            test,
            test.uses(self.world.program),
            |bitmap| bitmap.update(self, test),
        )
    }
}

impl Bitmap {
    fn update(&mut self, context: &Context, test: &CellTerm) -> Option<CellSet> {
        let Bitmap { bits, count, compiled } = self;
        let layout = &context.world.grid.layout;
        let (is_first, mut flipped) = (bits.0.is_empty(), Vec::new());
        let most_listed = if is_first { 0 } else { layout.cells() / 32 + 64 };
        bits.resize(layout.len());
        let mut flips = Flips { bits, count, flipped: &mut flipped, most_listed };
        loop {
            let truth = compiled.current(context, test).1;
            let is_done = compiled.run(context, Some(Grain::AnyCells), |chunk, valid| {
                let holds = chunk.holding(truth, valid).unwrap_or_default();
                vectorized(
                    chunk.frame.level,
                    #[inline(always)]
                    || flips.take_in(chunk, valid, &holds),
                );
            })?;
            if is_done {
                break;
            }
        }
        for cell in compiled.fallback.places() {
            flips.put(&[cell as u32], test.eval_fallback(context, cell)?.is_true().into(), 1);
        }
        Some(if flipped.len() > most_listed {
            CellSet::Everywhere
        } else {
            CellSet::Cells(flipped)
        })
    }
}

/// A bitmap while it is changed.
struct Flips<'m> {
    bits: &'m mut BitSet,
    count: &'m mut usize,
    flipped: &'m mut Vec<u32>,
    most_listed: usize,
}

impl Flips<'_> {
    #[inline(always)]
    fn take_in(&mut self, chunk: &Chunk, valid: &Words, holds: &Words) {
        for (word, (&valid, &holds)) in valid.iter().zip(holds).take(chunk.cells.len()).enumerate()
        {
            if let Batch::Cells(cells) = chunk.batch {
                self.put(&cells[word * BLOCK..cells.len().min((word + 1) * BLOCK)], holds, valid);
            } else {
                let block = chunk.batch.index(word * BLOCK) / BLOCK;
                self.flip(block, (self.bits.0[block] ^ holds) & valid);
            }
        }
    }

    /// Sets each `valid` one of up to 64 cells to its bit of `holds`.
    #[inline(always)]
    fn put(&mut self, cells: &[u32], holds: u64, valid: u64) {
        let (bits, mut turned) = (&mut self.bits.0[..], 0);
        for (lane, &cell) in cells.iter().enumerate() {
            let (word, bit) = (&mut bits[cell as usize / BLOCK], cell as usize % BLOCK);
            let turns = (*word >> bit ^ holds >> lane) & valid >> lane & 1;
            *word ^= turns << bit;
            turned |= turns << lane;
        }
        *self.count = *self.count + (turned & holds).count_ones() as usize
            - (turned & !holds).count_ones() as usize;
        push_lanes(self.flipped, cells, turned);
    }

    #[inline(always)]
    fn flip(&mut self, block: usize, turned: u64) {
        let word = &mut self.bits.0[block];
        *self.count =
            *self.count + (*word ^ turned).count_ones() as usize - word.count_ones() as usize;
        *word ^= turned;
        if self.flipped.len() <= self.most_listed {
            ones(turned).for_each(|bit| self.flipped.push((block * BLOCK + bit) as u32));
        }
    }
}
