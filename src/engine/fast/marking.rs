//! The cells at which a test holds, kept up as the grid changes.

use std::cell::Ref;

use super::Context;
use super::bits::{Bits, Found};
use super::formula::{Compiled, Cover, Formula};
use super::kept::Kept;
use crate::engine::vector::Batch;
use crate::grid::{BLOCK, Spots, ones};

/// Its log names each cell that came or went, unless they were many.
#[derive(Default)]
pub(super) struct Marking {
    pub bits: Bits,
    pub count: usize,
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
        let Marking { bits, count, compiled } = self;
        let layout = &context.world.grid.layout;
        let (is_first, mut flipped, mut flips) = (bits.0.is_empty(), Found::default(), 0);
        let most_listed = if is_first { 0 } else { layout.cells() / 16 + 64 };
        bits.resize(layout.len());
        let mut flip = |bits: &mut Bits, block: usize, turned: u64| {
            let word = &mut bits.0[block];
            *count = *count + (*word ^ turned).count_ones() as usize - word.count_ones() as usize;
            *word ^= turned;
            if turned != 0 && flips <= most_listed {
                flips += turned.count_ones() as usize;
                flipped.blocks.push((block as u32, turned));
            }
        };
        loop {
            let truth = compiled.current(context, test).1;
            let is_done = compiled.run(context, Cover::ChangedCells, |chunk, sure| {
                let holds = chunk.holding(truth, sure).unwrap_or_default();
                for word in 0..chunk.cells.len() {
                    if let Batch::Cells(cells) = chunk.batch {
                        for bit in ones(sure[word]) {
                            let cell = cells[word * BLOCK + bit] as usize;
                            if bits.has(cell) != (holds[word] >> bit & 1 == 1) {
                                flip(bits, cell / BLOCK, 1 << (cell % BLOCK));
                            }
                        }
                    } else {
                        let block = chunk.batch.index(word * BLOCK) / BLOCK;
                        flip(bits, block, (bits.0[block] ^ holds[word]) & sure[word]);
                    }
                }
            })?;
            if is_done {
                break;
            }
        }
        for cell in compiled.doubted.places() {
            if test.settle(context, cell)?.is_true() != bits.has(cell) {
                flip(bits, cell / BLOCK, 1 << (cell % BLOCK));
            }
        }
        Some(if flips > most_listed { Spots::Everywhere } else { flipped.into_cells() })
    }
}
