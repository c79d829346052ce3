//! Keeps track of what a burst changes, and brings the world up to date at its end.

use super::effects::{Effect, Stamp};
use super::spread::Spread;
use crate::diagnostic::Result;
use crate::eval::World;
use crate::grid::{Bounds, CellSet, Grid, KINDS, PlaneSet, SINCE, translate};

/// When more than one cell in so many has changed, all are written back.
const FEW_CELLS: usize = 32;

#[derive(Default)]
pub(super) struct Changes {
    /// The planes that have been written already.
    stamped: PlaneSet,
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

    pub fn note_all(&mut self) {
        self.too_many = true;
    }

    #[inline]
    pub fn stamp(&mut self, effect: &Effect, world: &mut World, time: i64, cells: &[u32]) {
        for stamp in &effect.stamps {
            stamp.apply(world, time, cells);
            self.stamped = self.stamped.with(stamp.plane);
        }
    }
}

impl Spread {
    /// Brings the world up to date with all that has changed after the time `start`.
    pub fn write_back(&mut self, world: &mut World, start: i64) -> Result<PlaneSet> {
        let Changes { mut stamped, mut cells, too_many } = std::mem::take(&mut self.changes);
        for timer in &self.timers {
            let Some(delay) = timer.delay else { continue };
            let latest = timer.latest().take_while(|batch| batch.0 > start);
            latest
                .flat_map(|batch| batch.1)
                .for_each(|&cell| self.frontier.cells[cell as usize] = delay.waiting);
        }
        let (states, kind_of) = (&self.frontier.cells[..], &self.design.table.kind_of);
        let kind = |cell: u32| kind_of[usize::from(states[cell as usize])];
        for timer in self.timers.iter().filter(|_| self.design.keeps_only_timers) {
            for (since, cells) in timer.latest().take_while(|batch| batch.0 > start) {
                let still =
                    cells.iter().copied().filter(|&cell| usize::from(kind(cell)) == timer.kind);
                Stamp::SINCE.apply(world, since, &still.collect::<Vec<u32>>());
                stamped = stamped.with(SINCE);
            }
        }
        world.admit(KINDS, Bounds::new(0, world.program.kinds.len() as i64 - 1));
        let changed = world.write(|grid| {
            let kinds = grid.planes[KINDS].cells.bytes_mut();
            if too_many {
                translate(kind_of, states, kinds);
                return Ok((PlaneSet::of(KINDS), CellSet::Everywhere));
            }
            cells.retain(|&cell| {
                std::mem::replace(&mut kinds[cell as usize], kind(cell)) != kind(cell)
            });
            Ok((PlaneSet::of(KINDS), CellSet::Cells(cells)))
        })?;
        Ok(changed.union(stamped))
    }
}
