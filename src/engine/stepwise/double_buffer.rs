//! Double buffering, for passes over a busy grid. They write every cell into a back buffer, which
//! then changes places with the plane, and do not follow which cells changed.

use std::ops::Range;

use crate::engine::incremental::CellList;
use crate::engine::simd::PassOutputs;
use crate::eval::Thresholds;
use crate::grid::{BLOCK, Column, Grid, Lane, PlaneSet, with_cells};

/// How busy the grid is, is judged by so many blocks.
const SAMPLES: usize = 64;

#[derive(Default)]
pub(super) struct DoubleBuffer {
    /// A back buffer for each plane that the pass writes.
    planes: Vec<Column>,
    /// The places between cells, and the layout that they are of.
    gaps: (Vec<Range<u32>>, (u64, usize)),
    passes: usize,
}

impl DoubleBuffer {
    /// For each plane that is written, its back buffer from the grid's first block on.
    pub fn targets(&mut self, grid: &Grid, outputs: &PassOutputs) -> Vec<&mut [u8]> {
        self.planes.resize(outputs.writes.len(), Column::U8(Vec::new()));
        let planes = self.planes.iter_mut().zip(&outputs.writes);
        let targets = planes.map(|(second, write)| {
            let first = &grid.planes[write.plane].cells;
            if (second.width(), second.len()) != (first.width(), first.len()) {
                *second = Column::zeros(first.width(), first.len());
            }
            &mut second.bytes_mut()[grid.layout.blocks().start * first.width().bytes()..]
        });
        targets.collect()
    }

    /// Puts the new values in place, but for the fallback cells, and says which planes changed.
    pub fn swap(
        &mut self,
        grid: &mut Grid,
        outputs: &PassOutputs,
        fallback: &CellList,
    ) -> PlaneSet {
        let (len, mut changed) = (grid.layout.len(), PlaneSet::default());
        if self.gaps.1 != (grid.epoch, len) {
            self.gaps = (Vec::new(), (grid.epoch, len));
            grid.layout.gaps(0..len, |gap| self.gaps.0.push(gap.start as u32..gap.end as u32));
        }
        for (second, write) in self.planes.iter_mut().zip(&outputs.writes) {
            let first = &mut grid.planes[write.plane].cells;
            std::mem::swap(first, second);
            // The halo stays as it was; changes are mirrored into it as after any other pass.
            with_cells!(&mut *first, cells => restore(cells, bytemuck::cast_slice(second.bytes()), &self.gaps.0, fallback));
            if !first.agrees(second, len / 2..len) || !first.agrees(second, 0..len / 2) {
                changed = changed.with(write.plane);
            }
        }
        self.passes += 1;
        changed
    }

    /// Judges by the last swap.
    pub fn is_still_busy(
        &self,
        grid: &Grid,
        outputs: &PassOutputs,
        thresholds: &Thresholds,
    ) -> bool {
        if !(self.passes - 1).is_multiple_of(thresholds.passes_between_samples) {
            return true;
        }
        // An endless grid may have grown since.
        let blocks = self.gaps.1.1 / BLOCK;
        let differs = |&sample: &usize| {
            let start =
                crate::eval::draw::mix(self.passes as u64, sample as u64) as usize % blocks * BLOCK;
            self.planes.iter().zip(&outputs.writes).any(|(second, write)| {
                !grid.planes[write.plane].cells.agrees(second, start..start + BLOCK)
            })
        };
        // Well below the share at which it began, so that chance does not end it.
        (0..SAMPLES).filter(differs).count() > SAMPLES / thresholds.busy_share.max(1) / 2
    }
}

fn restore<T: Lane>(new: &mut [T], old: &[T], gaps: &[Range<u32>], fallback: &CellList) {
    for gap in gaps {
        let gap = gap.start as usize..gap.end as usize;
        match (&mut new[gap.clone()], &old[gap]) {
            // The usual gap, for which a call to copy memory would take far longer.
            ([a, b], &[x, y]) => (*a, *b) = (x, y),
            (new, old) => new.copy_from_slice(old),
        }
    }
    fallback.places().for_each(|cell| new[cell] = old[cell]);
}
