//! What one run of the code is given: its cells, and what it reads.

use std::ops::Range;

use fearless_simd::Level;

use crate::eval::draw::Dice;
use crate::grid::{BLOCK, Layout};

/// The cells of one run of the code.
#[derive(Clone, Debug)]
pub(crate) enum Batch<'a> {
    /// Whole blocks of memory, halos and all.
    Span(Range<usize>),
    /// Blocks by their numbers.
    Blocks(&'a [u32]),
    Cells(&'a [u32]),
}

impl Batch<'_> {
    pub fn len(&self) -> usize {
        match self {
            Batch::Span(span) => span.len(),
            Batch::Blocks(blocks) => blocks.len() * BLOCK,
            Batch::Cells(cells) => cells.len(),
        }
    }

    /// Where a lane's cell lies in memory.
    #[inline(always)]
    pub fn index(&self, lane: usize) -> usize {
        match self {
            Batch::Span(span) => span.start + lane,
            Batch::Blocks(blocks) => blocks[lane / BLOCK] as usize * BLOCK + lane % BLOCK,
            Batch::Cells(cells) => cells[lane] as usize,
        }
    }
}

/// What the code reads.
pub(crate) struct Frame<'a> {
    pub sources: &'a [&'a [u8]],
    pub layout: &'a Layout,
    pub dice: Dice,
    pub level: Level,
}
