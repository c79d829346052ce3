//! Passes over a busy grid. They write every cell into second planes, which then change places
//! with the first, and do not follow which cells changed.

use std::ops::Range;

use super::batches::Share;
use super::bits::Found;
use crate::engine::vector::PassOutputs;
use crate::grid::{BLOCK, Column, Grid, Lane, PlaneSet, with_cells};

/// How busy the grid is, is judged once in so many passes, by so many blocks.
const PASSES_BETWEEN_SAMPLES: usize = 8;
const SAMPLES: usize = 64;

/// A grid is busy if more than one block in this many changes.
pub(super) const BUSY_SHARE: usize = 6;

#[derive(Default)]
pub(super) struct SecondPlanes {
    /// By write.
    planes: Vec<Column>,
    /// The places between cells, and the layout that they are of.
    gaps: (Vec<Range<u32>>, (u64, usize)),
    passes: usize,
}

impl SecondPlanes {
    /// For each of these spans, which follow one another, its part of each plane.
    pub fn targets(
        &mut self,
        grid: &Grid,
        outputs: &PassOutputs,
        shares: &[Share],
    ) -> Vec<Vec<&mut [u8]>> {
        self.planes.resize(outputs.writes.len(), Column::U8(Vec::new()));
        let mut targets: Vec<Vec<&mut [u8]>> = shares.iter().map(|_| Vec::new()).collect();
        for (second, write) in self.planes.iter_mut().zip(&outputs.writes) {
            let first = &grid.planes[write.plane].cells;
            if (second.width(), second.len()) != (first.width(), first.len()) {
                *second = Column::zeros(first.width(), first.len());
            }
            let size = first.width().bytes();
            let mut rest = &mut second.bytes_mut()[grid.layout.blocks().start * size..];
            for (targets, share) in targets.iter_mut().zip(shares) {
                targets.extend(rest.split_off_mut(..share.lanes() * size));
            }
        }
        targets
    }

    /// Puts the new values in place, but for cells in doubt, and says which planes changed.
    pub fn swap(&mut self, grid: &mut Grid, outputs: &PassOutputs, doubted: &Found) -> PlaneSet {
        let (len, mut changed) = (grid.layout.len(), PlaneSet::default());
        if self.gaps.1 != (grid.epoch, len) {
            self.gaps = (Vec::new(), (grid.epoch, len));
            grid.layout.gaps(0..len, |gap| self.gaps.0.push(gap.start as u32..gap.end as u32));
        }
        for (second, write) in self.planes.iter_mut().zip(&outputs.writes) {
            let first = &mut grid.planes[write.plane].cells;
            std::mem::swap(first, second);
            // The halo stays as it was; changes are mirrored into it as after any other pass.
            with_cells!(&mut *first, cells => restore(cells, bytemuck::cast_slice(second.bytes()), &self.gaps.0, doubted));
            if !first.agrees(second, len / 2..len) || !first.agrees(second, 0..len / 2) {
                changed = changed.with(write.plane);
            }
        }
        self.passes += 1;
        changed
    }

    /// Judges by the last swap.
    pub fn is_still_busy(&self, grid: &Grid, outputs: &PassOutputs, is_eager: bool) -> bool {
        if is_eager || self.passes % PASSES_BETWEEN_SAMPLES != 1 {
            return !is_eager || self.passes % 2 == 1;
        }
        let blocks = grid.layout.len() / BLOCK;
        let differs = |&sample: &usize| {
            let start = crate::engine::draw::mix(self.passes as u64, sample as u64) as usize
                % blocks
                * BLOCK;
            self.planes.iter().zip(&outputs.writes).any(|(second, write)| {
                !grid.planes[write.plane].cells.agrees(second, start..start + BLOCK)
            })
        };
        // Well below the share at which it began, so that chance does not end it.
        (0..SAMPLES).filter(differs).count() > SAMPLES / BUSY_SHARE / 2
    }
}

fn restore<T: Lane>(new: &mut [T], old: &[T], gaps: &[Range<u32>], doubted: &Found) {
    for gap in gaps {
        let gap = gap.start as usize..gap.end as usize;
        match (&mut new[gap.clone()], &old[gap]) {
            // The usual gap, for which a call to copy memory would take far longer.
            ([a, b], &[x, y]) => (*a, *b) = (x, y),
            (new, old) => new.copy_from_slice(old),
        }
    }
    doubted.places().for_each(|cell| new[cell] = old[cell]);
}
