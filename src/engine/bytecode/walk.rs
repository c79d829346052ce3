//! The state of a loop over a range.

use std::sync::Arc;

use super::vm::Site;
use crate::engine::context::{Context, Try};
use crate::eval::locals::Sources;
use crate::eval::shape::{Cells, Shape};
use crate::eval::world::Moment;
use crate::eval::{FastPaths, World};
use crate::grid::{Address, Pos, minus, plus};
use crate::program::{NodeId, RangeId};

#[derive(Clone, Default)]
pub(super) struct Walk {
    /// With when it was worked out.
    shape: Option<(Moment, Arc<Shape>)>,
    /// The offsets that were gathered for this owner, unless the shape has the same for all.
    pub kept: Vec<Pos>,
    /// They are those of the shape's that lead to a cell that passes a test.
    is_sifted: bool,
    part: usize,
    /// How many offsets, or how many of the part's, have been taken.
    taken: usize,
    /// The last cell was on a ray that may go on.
    pub is_on_ray: bool,
    /// How many more cells of that ray lie in the same slab, and the way from one to the next.
    straight: (i64, Pos, isize),
}

impl Walk {
    /// Says whether the range has the same offsets for every owner.
    #[inline]
    pub fn open(&mut self, context: &Context, range: RangeId) -> Try<bool> {
        let world = context.world;
        let shape = match &mut self.shape {
            Some((then, shape))
                if world.unchanged_since(*then, world.program.graph[range].size_uses) =>
            {
                &*shape
            }
            stale => &stale.insert((world.now(), context.shape(range)?)).1,
        };
        (self.part, self.taken, self.straight.0, self.is_sifted) = (0, 0, 0, false);
        self.kept.clear();
        world.spend(shape.len())?;
        Ok(shape.offsets.is_some())
    }

    /// If a range covers much of the grid and few cells pass its test, it goes through the list of
    /// those. A query over all pairs of such cells then costs nothing for the rest of the grid.
    #[inline]
    pub fn sift(&mut self, context: &Context, test: NodeId, owner: Pos) {
        let world = context.world;
        let least =
            (world.tuning.thresholds.query_cells as usize).max(world.grid.layout.cells() / 4);
        if let Some(offsets) = self.shape.as_ref().and_then(|shape| shape.1.offsets.as_ref())
            && offsets.len() >= least
            && world.tuning.allows(FastPaths::SPARSE_RANGES)
            && let Ok(cells) = context.cells_where(test)
            && 4 * cells.len() <= offsets.len()
        {
            let all = cells.iter().map(|&cell| minus(cell, owner));
            self.kept.extend(all.filter(|offset| offsets.binary_search(offset).is_ok()));
            self.is_sifted = true;
        }
    }

    pub fn sort(&mut self) {
        self.kept.sort_unstable();
        self.kept.dedup();
    }

    /// Puts the next cell in reading order in `to`, and says whether there is one.
    #[inline(always)]
    pub fn next(&mut self, world: &World, owner: &Address, to: &mut Site) -> bool {
        let Some((_, shape)) = &self.shape else { return false };
        let offsets = shape.offsets.as_ref().filter(|_| !self.is_sifted).unwrap_or(&self.kept);
        while let Some(offset) = offsets.get(self.taken) {
            self.taken += 1;
            if world.step(owner, offset, &mut to.at) {
                to.offset = *offset;
                return true;
            }
        }
        false
    }

    /// The common case of [`Walk::next_in_parts`]: it moves the last cell on along its ray.
    #[inline(always)]
    pub fn next_on_ray(&mut self, site: &mut Site) -> bool {
        let (left, step, shift) = &mut self.straight;
        if *left == 0 {
            return false;
        }
        (*left, self.taken) = (*left - 1, self.taken + 1);
        let moved = |pos: Pos| [pos[0] + step[0], pos[1] + step[1], pos[2] + step[2]];
        let at =
            Address { pos: moved(site.at.pos), index: site.at.index.wrapping_add_signed(*shift) };
        *site = Site { at, offset: moved(site.offset) };
        true
    }

    pub fn end_part(&mut self) {
        (self.part, self.taken, self.is_on_ray, self.straight.0) = (self.part + 1, 0, false, 0);
    }

    /// The next cell, part after part and outward along each ray, with its offset.
    #[inline]
    pub fn next_in_parts(&mut self, world: &World, owner: Pos) -> Option<(Address, Pos)> {
        loop {
            let part = self.shape.as_ref()?.1.parts.get(self.part)?;
            let (taken, is_endless) = (self.taken, part.is_endless());
            let offset = match &part.cells {
                Cells::Offsets(offsets) => offsets.get(taken).copied(),
                Cells::ByRow(offsets) => offsets[(owner[1] & 1) as usize].get(taken).copied(),
                &Cells::Ray { step, cells, .. } => {
                    Some(taken as i64 + 1).filter(|&k| k <= cells).map(|k| step.map(|n| n * k))
                }
            };
            (self.taken, self.is_on_ray) = (taken + 1, matches!(part.cells, Cells::Ray { .. }));
            let found =
                offset.and_then(|offset| Some((world.locate(plus(owner, offset))?, offset)));
            if let (&Cells::Ray { step, cells, .. }, Some((at, _))) = (&part.cells, found)
                && at.is_stored()
            {
                let layout = &world.grid.layout;
                let left = (cells - self.taken as i64).min(layout.steps_within_slab(&at.pos, step));
                self.straight = (left, step, layout.shift(step));
            }
            if offset.is_none() || is_endless && found.is_none_or(|found| !found.0.is_stored()) {
                self.end_part();
            }
            if found.is_some() {
                return found;
            }
        }
    }
}
