//! A burst on [bit tiles](super::tiles), for an endless plane on which little happens.

use super::circuit::Circuit;
use super::tiles::Tiles;
use super::{BitSlices, SlicedTables};
use crate::diagnostic::Result;
use crate::engine::context::Caches;
use crate::engine::cost::Cost;
use crate::engine::stats::Stats;
use crate::engine::tables::between::BetweenSteps;
use crate::engine::tables::{Answer, Burst};
use crate::eval::{PassReport, World};
use crate::grid::{Bounds, CellSet, KINDS, PlaneSet};
use crate::plan::Method;

/// The cost of a step is taken as the mean of so many.
const STEPS_PER_LOOK: i64 = 32;

impl BitSlices {
    /// Makes up to `most` steps, or fewer once one costs more than `dearest`.
    pub(super) fn burst_on_tiles(
        &mut self,
        (world, caches, stats): (&mut World, &Caches, &mut Stats),
        (tables, circuit): (&SlicedTables, &Circuit),
        (most, dearest): (i64, Cost),
    ) -> Result<Answer> {
        let mut tiles = Tiles::load(circuit, &world.grid, world.tuning.level);
        let mut between = BetweenSteps::new(&caches.on(world), &self.stop_inputs, &tables.counters);
        between.counts = tiles.counts();
        let (mut burst, mut spent) = (Burst::default(), 0);
        let (mut goes_on, mut is_left_idle) = (between.begin(&caches.on(world)), false);
        while goes_on && burst.passes < most {
            let (before, is_busy) = (tiles.cost, tiles.step());
            is_left_idle = !is_busy && between.has_sets();
            if is_left_idle {
                break;
            }
            burst.passes += 1;
            burst.last_busy += i64::from(is_busy);
            between.counts = tiles.counts();
            goes_on = !between.after(world, caches, world.time() + burst.passes)
                && is_busy
                && world.spend((tiles.cost - before) as usize).is_ok();
            if burst.passes % STEPS_PER_LOOK == 0 {
                let cost = (tiles.cost - std::mem::replace(&mut spent, tiles.cost))
                    / STEPS_PER_LOOK as Cost;
                (self.tile_cost, self.pass_cost) = (Some(cost), Some(cost));
                goes_on &= cost <= dearest;
            }
        }
        if burst.last_busy > 0 {
            world.admit(KINDS, Bounds::new(0, world.program.kinds.len() as i64 - 1));
            burst.report = PassReport::changing(world.write(|grid| {
                tiles.store(grid).map(|()| (PlaneSet::of(KINDS), CellSet::Everywhere))
            })?);
        }
        stats.count(
            Method::BitSlices,
            burst.passes as u64 * circuit.stages.len() as u64,
            tiles.cells(),
        );
        burst.lines = between.lines;
        Ok(match Some(burst).filter(|burst| burst.passes > 0) {
            Some(burst)
                if !is_left_idle && burst.passes >= world.tuning.thresholds.sliced_passes =>
            {
                Answer::Made(burst)
            }
            burst => Answer::Outrun(burst),
        })
    }
}
