//! The cells at which a test holds, kept up as the grid changes.

use std::cell::Ref;

use super::Context;
use super::batches::{Chunk, Words, push_lanes};
use super::bits::Bits;
use super::formula::{Compiled, Formula};
use super::kept::Kept;
use super::wake::Grain;
use crate::engine::vector::Batch;
use crate::grid::{BLOCK, Spots, ones, vectorized};

pub(super) const FEW: usize = 8;

/// Its log names each cell that came or went, unless they were many.
#[derive(Default)]
pub(super) struct Marking {
    pub bits: Bits,
    pub count: usize,
    /// The cells themselves, while they are [`FEW`].
    pub few: Option<Vec<u32>>,
    compiled: Compiled,
}

impl<'a> Context<'a> {
    pub(super) fn marking(&self, test: &Formula) -> Option<Ref<'a, Kept<Marking>>> {
        self.fast.markings.current(self.world, test, test.uses(self.world.program), |marking| {
            marking.update(self, test)
        })
    }
}

impl Marking {
    fn update(&mut self, context: &Context, test: &Formula) -> Option<Spots> {
        let Marking { bits, count, few, compiled } = self;
        let layout = &context.world.grid.layout;
        let (is_first, mut flipped) = (bits.0.is_empty(), Vec::new());
        let most_listed = if is_first { 0 } else { layout.cells() / 32 + 64 };
        bits.resize(layout.len());
        let mut flips = Flips { bits, count, flipped: &mut flipped, most_listed };
        loop {
            let truth = compiled.current(context, test).1;
            let is_done = compiled.run(context, Some(Grain::AnyCells), |chunk, sure| {
                let holds = chunk.holding(truth, sure).unwrap_or_default();
                vectorized(
                    chunk.frame.level,
                    #[inline(always)]
                    || flips.take_in(chunk, sure, &holds),
                );
            })?;
            if is_done {
                break;
            }
        }
        for cell in compiled.doubted.places() {
            flips.put(&[cell as u32], test.settle(context, cell)?.is_true().into(), 1);
        }
        *few = match few.take() {
            _ if *count > FEW => None,
            Some(mut cells) if flipped.len() <= most_listed => {
                cells.extend(&flipped);
                cells.retain(|&cell| bits.has(cell as usize));
                cells.sort_unstable();
                cells.dedup();
                Some(cells)
            }
            _ => Some(bits.places().take(*count).map(|cell| cell as u32).collect()),
        };
        Some(if flipped.len() > most_listed { Spots::Everywhere } else { Spots::Cells(flipped) })
    }
}

/// A marking while it is changed.
struct Flips<'m> {
    bits: &'m mut Bits,
    count: &'m mut usize,
    flipped: &'m mut Vec<u32>,
    most_listed: usize,
}

impl Flips<'_> {
    #[inline(always)]
    fn take_in(&mut self, chunk: &Chunk, sure: &Words, holds: &Words) {
        for (word, (&sure, &holds)) in sure.iter().zip(holds).take(chunk.cells.len()).enumerate() {
            if let Batch::Cells(cells) = chunk.batch {
                self.put(&cells[word * BLOCK..cells.len().min((word + 1) * BLOCK)], holds, sure);
            } else {
                let block = chunk.batch.index(word * BLOCK) / BLOCK;
                self.flip(block, (self.bits.0[block] ^ holds) & sure);
            }
        }
    }

    /// Sets each `sure` one of up to 64 cells to its bit of `holds`.
    #[inline(always)]
    fn put(&mut self, cells: &[u32], holds: u64, sure: u64) {
        let (bits, mut turned) = (&mut self.bits.0[..], 0);
        for (lane, &cell) in cells.iter().enumerate() {
            let (word, bit) = (&mut bits[cell as usize / BLOCK], cell as usize % BLOCK);
            let turns = (*word >> bit ^ holds >> lane) & sure >> lane & 1;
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
