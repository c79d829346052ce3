//! The passes of a grid under a transition table.

use super::changes::Changes;
use super::spread::{Design, Spread};
use super::timer::Timer;
use crate::diagnostic::Result;
use crate::engine::context::Caches;
use crate::engine::tables::{Burst, Request};
use crate::eval::{PassReport, World};
use crate::grid::Grid;

/// Passes stop for their bookkeeping after so many waves or cells, while those are still cached.
const BATCH_WAVES: i64 = 1024;
pub(super) const BATCH_CELLS: usize = 4096;
/// So many turns in tiles cost as much as one in bytes.
const TILED_TURNS: u64 = 4;

/// The time of the next pass, and how much later each further one is.
pub(super) type Clock = (i64, i64);

/// Some passes between two rounds of bookkeeping.
#[derive(Default)]
pub(super) struct Batch {
    pub busy: i64,
    /// One more pass followed, which changed nothing.
    pub ends_idle: bool,
    pub may_stop: bool,
    /// The turns that were taken in tiles, and so are not in the frontier's past.
    pub tiled_turns: u64,
}

impl Spread {
    /// Makes the passes asked for. It ends early when time is up, for the caller to say so, and
    /// when `goes_on` says so of the last few passes and their turns.
    pub fn burst(
        &mut self,
        world: &mut World,
        caches: &Caches,
        request: Request,
        mut goes_on: impl FnMut(i64, u64) -> bool,
    ) -> Result<Burst> {
        let (start, tick) = (world.time(), i64::from(request.as_steps));
        let (mut burst, mut turns_in_bytes) = (Burst::default(), 0);
        if !self.between.begin(&caches.on(world)) {
            return Ok(burst);
        }
        while burst.passes < request.most {
            let clock = (start + tick * (burst.passes + 1), tick);
            let (left, before) = (request.most - burst.passes, self.turns);
            let (event, most) = (self.flood_event(), left.min(BATCH_WAVES));
            let tiled = (event.filter(|_| self.repays_tiles(world, turns_in_bytes, left)))
                .and_then(|event| self.flood_tiles((world, caches), event, clock, left));
            let batch = match (tiled, event) {
                (Some(batch), _) => {
                    (self.tiled_passes, turns_in_bytes) =
                        (self.tiled_passes + batch.busy as u64, 0);
                    batch
                }
                (None, Some(event)) if self.design.is_silent(event) => {
                    Batch { busy: self.flood(world, event, clock, most), ..Batch::default() }
                }
                (None, _) => self.mixed_batch(world, caches, clock, most),
            };
            self.turns += self.frontier.past().len() as u64;
            self.changes.note(self.frontier.past(), &world.grid);
            self.frontier.forget_past();
            turns_in_bytes += self.turns - before;
            let turns = self.turns - before + batch.tiled_turns / TILED_TURNS;
            self.turns += batch.tiled_turns;

            burst.report = PassReport::default();
            burst.passes += batch.busy;
            if batch.busy > 0 {
                burst.last_busy = burst.passes;
            }
            if batch.ends_idle && self.between.has_sets() {
                break;
            } else if batch.ends_idle {
                burst.passes += 1;
                let Some(due) = self.awaited() else { break };
                burst.report.wait_until(due);
                if self.between.has_prints() {
                    break;
                }
                burst.passes = request.most.min(due - 1 - start);
            }
            if batch.may_stop
                || world.spend(turns as usize + 16).is_err()
                || !goes_on(batch.busy, turns)
            {
                break;
            }
        }
        burst.lines = std::mem::take(&mut self.between.lines);
        // Cells may be listed and then keep their kinds, as they are when a rule needs a count of 0.
        if burst.last_busy == 0 {
            self.changes = Changes::default();
        }
        burst.report.changed = self.write_back(world, start)?;
        Ok(burst)
    }

    /// Makes up to `most` passes of any sort.
    fn mixed_batch(
        &mut self,
        world: &mut World,
        caches: &Caches,
        (time, tick): Clock,
        most: i64,
    ) -> Batch {
        let (mut batch, turns) = (Batch::default(), self.turns);
        // The first waves are often unlike the later ones, which a flood may then take over.
        let may_flood = self.design.floods.iter().any(Option::is_some);
        let most = if may_flood { most.min(1 + turns.min(63) as i64) } else { most };
        while batch.busy < most
            && self.frontier.past().len() + ((self.turns - turns) as usize) < BATCH_CELLS
        {
            let next_due = self.timers.iter().filter_map(Timer::next_due).min();
            let calm = next_due.map_or(most, |due| due - time).min(most) - batch.busy;
            let Design { table, small, .. } = &*self.design;
            batch.busy += self.frontier.small(
                &world.grid.layout,
                small,
                &table.rows[0],
                calm.max(0) as usize,
            ) as i64;
            if batch.busy == most {
                break;
            }
            let time = time + tick * batch.busy;
            if next_due.is_some_and(|due| due <= time) {
                self.ring_alarms(&world.grid, time);
            }
            let mut is_busy = false;
            for phase in 0..self.design.table.phases() {
                is_busy |= self.pass(world, phase, time);
            }
            batch.busy += i64::from(is_busy);
            batch.ends_idle = !is_busy;
            batch.may_stop =
                (is_busy || !self.between.has_sets()) && self.between.after(world, caches, time);
            if batch.ends_idle || batch.may_stop {
                break;
            }
        }
        batch
    }

    /// Tells the cells whose wait is over. Those in a delay queue go straight into the lists.
    fn ring_alarms(&mut self, grid: &Grid, time: i64) {
        let table = &self.design.table;
        for number in 0..self.timers.len() {
            let Timer { input, delay, .. } = self.timers[number];
            if self.timers[number].next_due().is_none_or(|due| due > time) {
                continue;
            }
            let Some(delay) = delay else {
                self.frontier.tell(
                    &grid.layout,
                    self.timers[number].due_by(time),
                    &table.rows[input],
                );
                continue;
            };
            let next = &self.design.effects[delay.event].timers;
            let lags = next.iter().any(|&next| self.timers[next].delay.is_some());
            let due = self.timers[number].due_by(time);
            if !lags {
                due.iter().for_each(|&cell| self.frontier.cells[cell as usize] = delay.after);
            }
            self.lists[delay.event].extend_from_slice(due);
            self.changes.note(due, grid);
            self.turns += due.len() as u64;
        }
    }

    /// Makes one pass, event by event, and says whether a cell changed.
    fn pass(&mut self, world: &mut World, phase: usize, time: i64) -> bool {
        let table = &self.design.table;
        // All take their turns before any hears of another's.
        self.frontier.take_turns(&table.rows[phase], &table.event_of[phase], &mut self.lists);
        self.lists[0].clear();
        let mut is_busy = false;
        let events = self.lists.iter_mut().zip(&self.design.effects);
        for (cells, effect) in events.filter(|event| !event.0.is_empty()) {
            effect
                .pushes
                .iter()
                .for_each(|push| self.frontier.push(&world.grid.layout, cells, push));
            effect.timers.iter().for_each(|&timer| self.timers[timer].start(time, cells));
            self.changes.stamp(effect, world, time, cells);
            self.between.shift(effect.counters, cells.len());
            cells.clear();
            is_busy = true;
        }
        is_busy
    }

    /// If a rule waits for its `after`, the next time at which any wait is over.
    fn awaited(&self) -> Option<i64> {
        let is_waiting = &self.design.table.is_waiting;
        let waits = |&cell: &u32| is_waiting[usize::from(self.frontier.cells[cell as usize])];
        let is_awaited = self.timers.iter().any(|timer| timer.pending().iter().rev().any(waits));
        self.timers.iter().filter_map(Timer::next_due).min().filter(|_| is_awaited)
    }
}
