//! The dirty set: a bit for each cell that is awake, and the step from changes to the cells that read them.

use std::ops::Range;

use fearless_simd::Level;

use super::bitset::{BitSet, CellList, as_block};
use super::wake::Work;
use crate::grid::{BLOCK, CellSet, ones, vectorized};

/// The cells woken so far. All bits are clear between two uses.
#[derive(Default)]
pub(super) struct DirtySet {
    bits: BitSet,
    /// A bit for each block in which some cell may be awake.
    touched: BitSet,
    /// The blocks from the first that is touched to the last.
    extent: Range<usize>,
    pub is_everything: bool,
    /// How much more bitmap is worth doing before it is quicker to wake everything.
    budget: usize,
}

impl DirtySet {
    pub fn begin(&mut self, places: usize, budget: usize) {
        self.bits.resize(places);
        self.touched.resize((places / BLOCK).next_multiple_of(BLOCK));
        (self.is_everything, self.budget, self.extent.start, self.extent.end) =
            (false, budget, usize::MAX, 0);
    }

    fn affords(&mut self, work: usize) -> bool {
        self.is_everything |= work > self.budget;
        self.budget = self.budget.saturating_sub(work);
        !self.is_everything
    }

    pub fn wake(&mut self, found: &CellList) {
        if self.affords(found.cells.len() + found.blocks.len()) {
            self.mark(
                found.cells.iter().map(as_block).chain(found.blocks.iter().copied()),
                &(0..1),
            );
        }
    }

    /// Wakes the cells that read any of these places.
    pub fn wake_readers(&mut self, places: &CellSet, shifts: &[Range<isize>], level: Level) {
        let (cells, blocks): (&[u32], &[(u32, u64)]) = match places {
            CellSet::Cells(cells) => (cells, &[]),
            CellSet::Blocks(blocks) => (&[], blocks),
            CellSet::Everywhere => return self.is_everything = true,
        };
        if self.affords((cells.len() + blocks.len()) * shifts.len()) {
            vectorized(
                level,
                #[inline(always)]
                || {
                    for shifts in shifts {
                        self.mark(cells.iter().map(as_block), shifts);
                        self.mark(blocks.iter().copied(), shifts);
                    }
                },
            );
        }
    }

    /// Marks the cells that lie any of these distances before the given ones.
    #[inline(always)]
    fn mark(&mut self, changed: impl Iterator<Item = (u32, u64)>, shifts: &Range<isize>) {
        let (bits, touched, mut extent) =
            (&mut self.bits.0[..], &mut self.touched.0[..], self.extent.clone());
        let mut mark = |block: usize, more: u64| {
            if let Some(word) = bits.get_mut(block) {
                *word |= more;
                touched[block / BLOCK] |= 1 << (block % BLOCK);
                extent = extent.start.min(block)..extent.end.max(block + 1);
            }
        };
        // The farthest shift is made by whole blocks and the rest; the others smear that result.
        let (blocks, rest) = (
            (1 - shifts.end).div_euclid(BLOCK as isize),
            (1 - shifts.end).rem_euclid(BLOCK as isize) as usize,
        );
        let (width, words) = (shifts.len(), 1 + (rest + shifts.len() - 1).div_ceil(BLOCK));
        for (block, cells) in changed {
            let (mut smeared, mut covered) = (u128::from(cells), 1);
            while covered < width {
                smeared |= smeared << covered.min(width - covered);
                covered *= 2;
            }
            let first = (block as usize).wrapping_add_signed(blocks);
            mark(first, (smeared << rest) as u64);
            if words > 1 {
                mark(first.wrapping_add(1), (smeared << rest >> BLOCK) as u64);
            }
            if words > 2 {
                mark(first.wrapping_add(2), (smeared >> BLOCK << rest >> BLOCK) as u64);
            }
        }
        self.extent = extent;
    }

    /// Keeps the first of each cell in a list, if it `is_cell`.
    #[inline(always)]
    pub fn keep_distinct(&mut self, list: &mut Vec<u32>, is_cell: impl Fn(usize) -> bool) {
        let mut len = 0;
        for nth in 0..list.len() {
            let (block, bit) = as_block(&list[nth]);
            let word = &mut self.bits.0[block as usize];
            let is_new = (*word & bit == 0) & is_cell(list[nth] as usize);
            *word |= bit * u64::from(is_new);
            list[len] = list[nth];
            len += usize::from(is_new);
        }
        list.truncate(len);
        list.iter().for_each(|&cell| self.bits.0[cell as usize / BLOCK] = 0);
    }

    /// Ends a use. `by_cells` is told how many cells and blocks are awake, and `may_act` can drop
    /// single cells.
    #[inline(always)]
    pub fn finish(
        &mut self,
        cells: &BitSet,
        by_cells: impl Fn(usize, usize) -> bool,
        may_act: impl Fn(usize) -> bool,
    ) -> Work {
        let groups =
            self.extent.start.min(self.extent.end) / BLOCK..self.extent.end.div_ceil(BLOCK);
        let most: u32 = self.touched.0[groups.clone()].iter().map(|group| group.count_ones()).sum();
        // Each is written down, and kept by counting it, which needs no guess of a branch.
        let (mut blocks, mut len, mut awake) = (vec![0; most as usize + 1], 0, 0);
        for group in groups {
            for block in
                ones(std::mem::take(&mut self.touched.0[group])).map(|bit| group * BLOCK + bit)
            {
                let word = self.bits.0[block] & cells.0[block];
                (self.bits.0[block], blocks[len]) = (word, block as u32);
                (len, awake) = (len + usize::from(word != 0), awake + word.count_ones() as usize);
            }
        }
        blocks.truncate(len);
        if self.is_everything || !by_cells(awake, blocks.len()) {
            blocks.iter().for_each(|&block| self.bits.0[block as usize] = 0);
            return if self.is_everything || 3 * blocks.len() > 2 * cells.0.len() {
                Work::All
            } else {
                Work::Blocks(blocks)
            };
        }
        let (mut list, mut len) = (vec![0; awake + 1], 0);
        for block in blocks {
            for bit in ones(std::mem::take(&mut self.bits.0[block as usize])) {
                list[len] = block * BLOCK as u32 + bit as u32;
                len += usize::from(may_act(list[len] as usize));
            }
        }
        list.truncate(len);
        Work::Cells(list)
    }
}
