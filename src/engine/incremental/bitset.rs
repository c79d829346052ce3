//! Sets of cells, by their places in memory.

use std::ops::Range;

use crate::grid::{BLOCK, CellSet, each_word, ones};

/// A bit for each place, and so a word for each block.
#[derive(Clone, Debug, Default)]
pub(super) struct BitSet(pub Vec<u64>);

/// The stretches of set bits in a word, lowest first.
#[inline(always)]
pub(super) fn stretches(mut word: u64) -> impl Iterator<Item = Range<usize>> {
    std::iter::from_fn(move || {
        let start = (word != 0).then(|| word.trailing_zeros() as usize)?;
        let end = start + (word >> start).trailing_ones() as usize;
        word &= word.wrapping_add(1 << start);
        Some(start..end)
    })
}

impl BitSet {
    pub fn resize(&mut self, places: usize) {
        self.0.resize(places / BLOCK, 0);
    }

    #[inline(always)]
    pub fn has(&self, place: usize) -> bool {
        self.0[place / BLOCK] >> (place % BLOCK) & 1 == 1
    }

    #[inline(always)]
    pub fn put(&mut self, place: usize, bit: bool) {
        let word = &mut self.0[place / BLOCK];
        *word = *word & !(1 << (place % BLOCK)) | u64::from(bit) << (place % BLOCK);
    }

    pub fn set_all(&mut self, places: Range<usize>) {
        each_word(places, |block, bits| self.0[block] |= bits);
    }

    /// The bits that lie `shift` places on from those of a block.
    #[inline(always)]
    pub fn shifted(&self, block: usize, shift: isize) -> u64 {
        let start = (block * BLOCK).wrapping_add_signed(shift);
        let (low, high) = (self.0[start / BLOCK], self.0.get(start / BLOCK + 1).unwrap_or(&0));
        ((u128::from(*high) << BLOCK | u128::from(low)) >> (start % BLOCK)) as u64
    }

    pub fn places(&self) -> impl Iterator<Item = usize> {
        self.0
            .iter()
            .enumerate()
            .flat_map(|(block, &word)| ones(word).map(move |bit| block * BLOCK + bit))
    }
}

/// Cells as they were found: one by one, or some bits of a block at a time.
#[derive(Clone, Debug, Default)]
pub(crate) struct CellList {
    pub cells: Vec<u32>,
    pub blocks: Vec<(u32, u64)>,
}

impl CellList {
    pub fn is_empty(&self) -> bool {
        self.cells.is_empty() && self.blocks.is_empty()
    }

    pub fn len(&self) -> usize {
        self.cells.len()
            + self.blocks.iter().map(|block| block.1.count_ones() as usize).sum::<usize>()
    }

    /// About its length, without a look at each block.
    pub fn estimate(&self) -> u64 {
        let sample = self.blocks.iter().step_by(1 + self.blocks.len() / 8);
        let (cells, blocks) = sample.fold((0, 0), |(cells, blocks), block| {
            (cells + block.1.count_ones() as usize, blocks + 1)
        });
        (self.cells.len() + cells * self.blocks.len() / blocks.max(1)) as u64
    }

    pub fn clear(&mut self) {
        self.cells.clear();
        self.blocks.clear();
    }

    pub fn append(&mut self, other: &CellList) {
        self.cells.extend(&other.cells);
        self.blocks.extend(&other.blocks);
    }

    pub fn places(&self) -> impl Iterator<Item = usize> {
        let in_blocks = self
            .blocks
            .iter()
            .flat_map(|&(block, bits)| ones(bits).map(move |bit| block as usize * BLOCK + bit));
        self.cells.iter().map(|&cell| cell as usize).chain(in_blocks)
    }

    pub fn into_set(mut self) -> CellSet {
        if self.blocks.is_empty() {
            return CellSet::Cells(self.cells);
        }
        self.blocks.extend(self.cells.iter().map(as_block));
        CellSet::Blocks(self.blocks)
    }
}

/// A cell as a block and a bit.
#[inline(always)]
pub(super) fn as_block(&cell: &u32) -> (u32, u64) {
    (cell / BLOCK as u32, 1 << (cell as usize % BLOCK))
}
