//! Cuts work into batches, runs code on each, and reads the results as bits.

use std::ops::Range;

use super::bitset::{BitSet, CellList};
use super::compiled::{Compiled, MODES, Mode};
use crate::engine::simd::{Batch, Code, Frame, Reg, Results};
use crate::grid::{BLOCK, any_set, each_word, ones, pack_blocks};

/// The longest batch whose lanes have [`Words`].
pub(super) const MOST_LANES: usize = 2048;
/// So many blocks in a row are read in place, and fewer are gathered.
const SHORTEST_SPAN: usize = 12;

/// Some of the work of a run.
#[derive(Clone)]
pub(super) enum Share<'w> {
    Span(Range<usize>),
    Blocks(&'w [u32]),
    Cells(&'w [u32]),
}

impl<'w> Share<'w> {
    pub fn lanes(&self) -> usize {
        match self {
            Share::Span(span) => span.len(),
            Share::Blocks(blocks) => blocks.len() * BLOCK,
            Share::Cells(cells) => cells.len(),
        }
    }

    /// Part `nth` of so many equal parts.
    pub fn part(&self, nth: usize, parts: usize) -> Share<'w> {
        let cut = |len: usize| len * nth / parts..len * (nth + 1) / parts;
        match self {
            Share::Span(span) => {
                let blocks = cut(span.len() / BLOCK);
                Share::Span(span.start + blocks.start * BLOCK..span.start + blocks.end * BLOCK)
            }
            Share::Blocks(blocks) => Share::Blocks(&blocks[cut(blocks.len())]),
            Share::Cells(cells) => Share::Cells(&cells[cut(cells.len())]),
        }
    }
}

/// A bit for each lane of a batch.
pub(super) type Words = [u64; MOST_LANES / BLOCK];

/// Appends those of up to 64 values whose bits are set.
#[inline(always)]
pub(super) fn push_lanes<T: Copy>(list: &mut Vec<T>, values: &[T], lanes: u64) {
    if lanes & lanes.wrapping_add(1) == 0 {
        list.extend_from_slice(&values[..lanes.trailing_ones() as usize]);
    } else {
        list.reserve(BLOCK);
        ones(lanes).for_each(|lane| list.push(values[lane]));
    }
}

/// The results for one batch.
pub(super) struct Chunk<'a> {
    pub results: Results<'a>,
    pub batch: &'a Batch<'a>,
    /// The lanes that hold cells.
    pub cells: &'a [u64],
    pub frame: &'a Frame<'a>,
}

impl Chunk<'_> {
    /// The lanes among these in which a truth holds, unless there are none.
    #[inline]
    pub fn holding(&self, truth: Reg, among: &[u64]) -> Option<Words> {
        if truth == Code::FALSE {
            return None;
        }
        let (mut words, mut any) = (Words::default(), 0);
        pack_blocks(self.frame.level, self.results.bytes(truth), &mut words);
        for (word, among) in words.iter_mut().zip(&among[..self.cells.len()]) {
            *word &= among;
            any |= *word;
        }
        (any != 0).then_some(words)
    }

    pub fn record(&self, lanes: &[u64], found: &mut CellList) {
        let lanes = &lanes[..self.cells.len()];
        if let Batch::Cells(cells) = self.batch {
            for (cells, &bits) in cells.chunks(BLOCK).zip(lanes) {
                push_lanes(&mut found.cells, cells, bits);
            }
            return;
        }
        // Every block is written down, and kept by counting it, which needs no guess of a branch.
        let mut len = found.blocks.len();
        found.blocks.resize(len + lanes.len(), (0, 0));
        for (word, &bits) in lanes.iter().enumerate() {
            found.blocks[len] = ((self.batch.index(word * BLOCK) / BLOCK) as u32, bits);
            len += usize::from(bits != 0);
        }
        found.blocks.truncate(len);
    }

    /// Each block of a span, of any length, with its cells at which a truth holds, if any do.
    pub fn blocks_holding(&self, truth: Reg) -> impl Iterator<Item = (u32, u64)> {
        let (level, bytes) =
            (self.frame.level, if truth == Code::FALSE { &[] } else { self.results.bytes(truth) });
        let blocks = if !bytes.is_empty() && any_set(level, bytes) { self.cells.len() } else { 0 };
        (0..blocks).filter_map(move |word| {
            let mut holds = [0];
            pack_blocks(level, &bytes[word * BLOCK..], &mut holds);
            Some(((self.batch.index(word * BLOCK) / BLOCK) as u32, holds[0] & self.cells[word]))
                .filter(|block| block.1 != 0)
        })
    }

    /// Records the fallback cells, and gives the lanes of the rest.
    #[inline]
    pub fn valid(&self, fallback: Reg, left: &mut CellList) -> Words {
        let mut valid = Words::default();
        valid[..self.cells.len()].copy_from_slice(self.cells);
        if let Some(fallbacks) = self.holding(fallback, self.cells) {
            self.record(&fallbacks, left);
            valid.iter_mut().zip(fallbacks).for_each(|(valid, fallbacks)| *valid &= !fallbacks);
        }
        valid
    }
}

/// Cuts one thread's share into batches.
pub(super) struct Runner<'a, 't> {
    compiled: &'a Compiled,
    uniforms: &'a [i64],
    frame: &'a Frame<'a>,
    cells: &'a BitSet,
    workspaces: &'a mut [Vec<u64>; MODES],
    is_filled: [bool; MODES],
    /// What is left of each target, and the part of it for this batch.
    targets: Vec<&'t mut [u8]>,
    written: Vec<&'t mut [u8]>,
}

impl<'a, 't> Runner<'a, 't> {
    pub fn new(
        (compiled, uniforms): (&'a Compiled, &'a [i64]),
        frame: &'a Frame<'a>,
        cells: &'a BitSet,
        workspaces: &'a mut [Vec<u64>; MODES],
        targets: Vec<&'t mut [u8]>,
    ) -> Self {
        Runner {
            compiled,
            uniforms,
            frame,
            cells,
            workspaces,
            is_filled: [false; MODES],
            targets,
            written: Vec::new(),
        }
    }

    pub fn run(&mut self, share: Share, visit: &mut dyn FnMut(&Chunk)) {
        match share {
            Share::Span(span) => {
                let lanes = self.compiled.schedule(self.mode_of_spans()).lanes;
                span.clone().step_by(lanes).for_each(|start| {
                    self.batch(&Batch::Span(start..span.end.min(start + lanes)), visit)
                });
            }
            Share::Blocks(blocks) => {
                let mut lone: Vec<u32> = Vec::new();
                for run in blocks.chunk_by(|a, b| a + 1 == *b) {
                    if run.len() >= SHORTEST_SPAN || run.len() == blocks.len() {
                        self.run(
                            Share::Span(
                                run[0] as usize * BLOCK..(run[0] as usize + run.len()) * BLOCK,
                            ),
                            visit,
                        );
                    } else {
                        lone.extend(run);
                    }
                }
                if !lone.is_empty() {
                    lone.chunks(self.compiled.schedule(Mode::Gathered).lanes / BLOCK)
                        .for_each(|blocks| self.batch(&Batch::Blocks(blocks), visit));
                }
            }
            Share::Cells(cells) => cells
                .chunks(self.compiled.schedule(Mode::Gathered).lanes)
                .for_each(|cells| self.batch(&Batch::Cells(cells), visit)),
        }
    }

    fn mode_of_spans(&self) -> Mode {
        if self.targets.is_empty() { Mode::InPlace } else { Mode::Direct }
    }

    fn batch(&mut self, batch: &Batch, visit: &mut dyn FnMut(&Chunk)) {
        let (compiled, mode) = (
            self.compiled,
            if matches!(batch, Batch::Span(_)) { self.mode_of_spans() } else { Mode::Gathered },
        );
        let (schedule, workspace) = (compiled.schedule(mode), &mut self.workspaces[mode as usize]);
        if !std::mem::replace(&mut self.is_filled[mode as usize], true) {
            schedule.fill(&compiled.code, workspace, self.uniforms);
        }
        let targets = self.targets.iter_mut().zip(&compiled.pass.writes);
        self.written.clear();
        self.written.extend(targets.filter_map(|(rest, write)| {
            rest.split_off_mut(..batch.len() * compiled.code.width(write.value).bytes())
        }));
        let mut words;
        let cells = match batch {
            Batch::Span(span) => &self.cells.0[span.start / BLOCK..span.end / BLOCK],
            Batch::Blocks(blocks) => {
                words = Words::default();
                words
                    .iter_mut()
                    .zip(*blocks)
                    .for_each(|(word, &block)| *word = self.cells.0[block as usize]);
                &words[..blocks.len()]
            }
            Batch::Cells(cells) => {
                words = Words::default();
                each_word(0..cells.len(), |word, bits| words[word] = bits);
                &words[..cells.len().div_ceil(BLOCK)]
            }
        };
        let results = schedule.run(&compiled.code, self.frame, workspace, batch, &mut self.written);
        visit(&Chunk { results, batch, cells, frame: self.frame });
    }
}
