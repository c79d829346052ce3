//! What one thread finds in a pass, and the new values that it holds back until all have read.

use super::batches::{Chunk, Words, push_lanes};
use super::bitset::{CellList, stretches};
use crate::engine::bytecode::MoverList;
use crate::engine::simd::{Batch, Code, Movers, PassOutputs, Reg};
use crate::grid::{BLOCK, Column, Grid, KINDS, Lane, PlaneSet, SINCE, ones, with_cells, with_lane};
use crate::program::Direction;

#[derive(Default)]
pub(super) struct ThreadOutput {
    pub changed: CellList,
    /// Those of them that took another kind, if fields are written too. Neighbours mostly read kinds.
    pub changed_kind: CellList,
    pub fallback: CellList,
    pub always_active: CellList,
    pub movers: MoverList,
    /// A cell, the number of its effect among the pass's senders, and its amount.
    pub amounts: Vec<(u32, u32, i64)>,
    pub planes: PlaneSet,
    pub drew: bool,
    pub waited: bool,
    /// The shortest wait, as long as nothing has changed.
    pub wait: Option<i64>,
    /// For each write: a value for each changed cell, or a block of them for each changed block.
    values: Vec<Column>,
    /// For each changed block, the lanes that hold valid values of cells.
    valid: Vec<u64>,
}

pub(super) fn writes_fields(outputs: &PassOutputs) -> bool {
    outputs.writes.last().is_some_and(|write| write.plane > SINCE)
}

impl ThreadOutput {
    pub fn reset(&mut self, code: &Code, outputs: &PassOutputs) {
        [&mut self.changed, &mut self.changed_kind, &mut self.fallback, &mut self.always_active]
            .into_iter()
            .for_each(CellList::clear);
        (self.planes, self.drew, self.waited, self.wait) = Default::default();
        self.valid.clear();
        self.movers.clear();
        self.amounts.clear();
        self.values.resize(outputs.writes.len(), Column::U8(Vec::new()));
        for (values, write) in self.values.iter_mut().zip(&outputs.writes) {
            if values.width() != code.width(write.value) {
                *values = Column::zeros(code.width(write.value), 0);
            }
            with_cells!(values, values => values.clear());
        }
    }

    pub fn shrink(&mut self) {
        self.values.clear();
    }

    /// For a run that writes its values by itself, and follows no changes.
    pub fn take_in_direct(&mut self, chunk: &Chunk, outputs: &PassOutputs) {
        let earlier = self.fallback.blocks.len();
        self.fallback.blocks.extend(chunk.blocks_holding(outputs.fallback));
        let fallbacks = |block: u32| {
            self.fallback.blocks[earlier..]
                .iter()
                .find(|fallbacks| fallbacks.0 == block)
                .map_or(0, |fallbacks| fallbacks.1)
        };
        let is_anywhere = |truth| {
            chunk.blocks_holding(truth).any(|(block, holds)| holds & !fallbacks(block) != 0)
        };
        self.drew = self.drew || is_anywhere(outputs.drew);
        self.waited = self.waited || is_anywhere(outputs.waits);
        let first = chunk.batch.index(0) / BLOCK;
        let words = |follows: Reg| {
            let blocks = chunk.blocks_holding(follows);
            blocks.map(|(block, holds)| (block as usize - first, holds & !fallbacks(block)))
        };
        for movers in &outputs.moves {
            note_movers(&mut self.movers, chunk, movers, words(movers.follows));
        }
        for (nth, senders) in (0..).zip(&outputs.senders) {
            note_amounts(&mut self.amounts, chunk, (nth, senders.amount), words(senders.follows));
        }
    }

    pub fn take_in(&mut self, chunk: &Chunk, outputs: &PassOutputs) {
        let valid = chunk.valid(outputs.fallback, &mut self.fallback);
        let mut changed = None;
        for write in &outputs.writes {
            if let Some(differs) = chunk.holding(write.differs, &valid) {
                self.planes = self.planes.with(write.plane);
                if write.plane == KINDS && writes_fields(outputs) {
                    chunk.record(&differs, &mut self.changed_kind);
                }
                changed
                    .get_or_insert_with(Words::default)
                    .iter_mut()
                    .zip(differs)
                    .for_each(|(all, more)| *all |= more);
            }
        }
        if let Some(changed) = &changed {
            chunk.record(changed, &mut self.changed);
            self.hold_back(chunk, outputs, changed, &valid);
        }
        for movers in &outputs.moves {
            if let Some(words) = chunk.holding(movers.follows, &valid) {
                note_movers(&mut self.movers, chunk, movers, words.into_iter().enumerate());
            }
        }
        for (nth, senders) in (0..).zip(&outputs.senders) {
            if let Some(words) = chunk.holding(senders.follows, &valid) {
                note_amounts(
                    &mut self.amounts,
                    chunk,
                    (nth, senders.amount),
                    words.into_iter().enumerate(),
                );
            }
        }
        if let Some(always_active) = chunk.holding(outputs.always_active, &valid) {
            chunk.record(&always_active, &mut self.always_active);
            self.drew = self.drew || chunk.holding(outputs.drew, &valid).is_some();
            self.note_waits(chunk, outputs, &valid);
        }
    }

    fn hold_back(&mut self, chunk: &Chunk, outputs: &PassOutputs, changed: &Words, valid: &Words) {
        let words = || (0..chunk.cells.len()).filter(|&word| changed[word] != 0);
        let by_cells = matches!(chunk.batch, Batch::Cells(_));
        if !by_cells {
            self.valid.extend(words().map(|word| valid[word]));
        }
        for (values, write) in self.values.iter_mut().zip(&outputs.writes) {
            with_cells!(values, values => for word in words() {
                let block = &chunk.results.lanes(write.value).as_chunks::<BLOCK>().0[word];
                if by_cells {
                    push_lanes(values, block, changed[word]);
                } else {
                    values.extend_from_slice(block);
                }
            });
        }
    }

    fn note_waits(&mut self, chunk: &Chunk, outputs: &PassOutputs, valid: &Words) {
        if self.waited && !self.changed.is_empty() {
            return;
        }
        let Some(waits) = chunk.holding(outputs.waits, valid) else { return };
        self.waited = true;
        let lanes = waits
            .into_iter()
            .enumerate()
            .flat_map(|(word, bits)| ones(bits).map(move |bit| word * BLOCK + bit));
        with_lane!(chunk.results.width(outputs.wait), T => {
            let left: &[T] = chunk.results.lanes(outputs.wait);
            self.wait = lanes.map(|lane| left[lane].int()).chain(self.wait).min();
        });
    }

    /// Makes the writes that were held back.
    pub fn write_into(&self, grid: &mut Grid, outputs: &PassOutputs, planes: PlaneSet) {
        let is_due = |plane: usize| self.planes.has(plane) && planes.has(plane);
        for (values, write) in
            self.values.iter().zip(&outputs.writes).filter(|write| is_due(write.1.plane))
        {
            with_cells!(&mut grid.planes[write.plane].cells, cells => self.write(cells, bytemuck::cast_slice(values.bytes())));
        }
    }

    fn write<T: Lane>(&self, cells: &mut [T], values: &[T]) {
        self.changed
            .cells
            .iter()
            .zip(values)
            .for_each(|(&cell, &value)| cells[cell as usize] = value);
        let blocks = cells.as_chunks_mut::<BLOCK>().0;
        for ((&(block, _), &valid), values) in
            self.changed.blocks.iter().zip(&self.valid).zip(values.as_chunks::<BLOCK>().0)
        {
            let block = &mut blocks[block as usize];
            match valid {
                u64::MAX => *block = *values,
                _ => stretches(valid)
                    .for_each(|lanes| block[lanes.clone()].copy_from_slice(&values[lanes])),
            }
        }
    }
}

/// `words` are the lanes that follow the rule, each word with its number.
fn note_movers(
    list: &mut MoverList,
    chunk: &Chunk,
    movers: &Movers,
    words: impl Iterator<Item = (usize, u64)>,
) {
    let (layout, directions) = (chunk.frame.layout, chunk.results.lanes::<u8>(movers.direction));
    let shifts = Direction::ALL.map(|direction| layout.shift(direction.offset()));
    for (word, bits) in words {
        for lane in ones(bits).map(|bit| word * BLOCK + bit) {
            let (from, first) = (chunk.batch.index(lane), list.effects.len());
            for &(plane, value) in &movers.effects {
                list.effects.push((plane, chunk.results.bits(value, lane)));
            }
            let to = from.wrapping_add_signed(shifts[usize::from(directions[lane])]);
            list.push([from, to], movers.rule, first);
        }
    }
}

fn note_amounts(
    list: &mut Vec<(u32, u32, i64)>,
    chunk: &Chunk,
    (nth, amount): (u32, Reg),
    words: impl Iterator<Item = (usize, u64)>,
) {
    for (word, bits) in words {
        for lane in ones(bits).map(|bit| word * BLOCK + bit) {
            list.push((chunk.batch.index(lane) as u32, nth, chunk.results.bits(amount, lane)));
        }
    }
}
