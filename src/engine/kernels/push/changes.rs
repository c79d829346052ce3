//! Keeps track of what a burst changes, and brings the world up to date at its end.

use super::effects::{Effect, Stamp};
use super::spread::Spread;
use crate::diagnostic::Result;
use crate::engine::world::World;
use crate::grid::{Bounds, Grid, KINDS, PlaneSet, SINCE, Spots, translate};

/// When more than one cell in so many has changed, all are written back.
const FEW_CELLS: usize = 32;

#[derive(Default)]
pub(super) struct Changes {
    planes: PlaneSet,
    /// Some may be there twice, or not have changed.
    cells: Vec<u32>,
    too_many: bool,
}

impl Changes {
    #[inline]
    pub fn note(&mut self, cells: &[u32], grid: &Grid) {
        self.too_many |= self.cells.len() + cells.len() > grid.layout.len() / FEW_CELLS + 16;
        if !self.too_many {
            self.cells.extend_from_slice(cells);
        }
    }

    #[inline]
    pub fn stamp(&mut self, effect: &Effect, grid: &mut Grid, time: i64, cells: &[u32]) {
        for stamp in &effect.stamps {
            stamp.apply(grid, time, cells.iter().copied());
            self.planes = self.planes.with(stamp.plane);
        }
    }
}

impl Spread {
    /// Brings the world up to date with all that has changed after the time `start`.
    pub fn write_back(&mut self, world: &mut World, start: i64) -> Result<PlaneSet> {
        let Changes { mut planes, mut cells, too_many } = std::mem::take(&mut self.changes);
        for timer in &self.timers {
            let Some(belt) = timer.belt else { continue };
            let latest = timer.latest().take_while(|batch| batch.0 > start);
            latest
                .flat_map(|batch| batch.1)
                .for_each(|&cell| self.front.cells[cell as usize] = belt.waiting);
        }
        let (states, kind_of) = (&self.front.cells[..], &self.design.table.kind_of);
        let kind = |cell: u32| kind_of[usize::from(states[cell as usize])];
        for timer in self.timers.iter().filter(|_| self.design.skimps_on_ages) {
            for (since, cells) in timer.latest().take_while(|batch| batch.0 > start) {
                let still =
                    cells.iter().copied().filter(|&cell| usize::from(kind(cell)) == timer.kind);
                Stamp::SINCE.apply(&mut world.grid, since, still);
                planes = planes.with(SINCE);
            }
        }
        let plane = &mut world.grid.planes[KINDS];
        plane.admit(Bounds::new(0, world.program.kinds.len() as i64 - 1));
        let kinds = plane.cells.bytes_mut();
        let spots = if too_many {
            translate(kind_of, states, kinds);
            Spots::Everywhere
        } else {
            // A cell that is back in its kind may still have been stamped.
            let is_stamped = planes != PlaneSet::default();
            cells.retain(|&cell| {
                (std::mem::replace(&mut kinds[cell as usize], kind(cell)) != kind(cell))
                    | is_stamped
            });
            Spots::Cells(cells)
        };
        if spots.is_empty() {
            return Ok(PlaneSet::default());
        }
        world.wrote(planes.with(KINDS), spots)?;
        Ok(planes.with(KINDS))
    }
}
