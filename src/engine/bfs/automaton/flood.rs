//! Passes that are waves of a [plain search](PlainBfs), in bytes or in [bit tiles](BitTiles).

use std::collections::VecDeque;

use super::effects::PlainBfs;
use super::frontier::move_on;
use super::passes::{BATCH_CELLS, Batch, Clock};
use super::spread::Spread;
use super::table::JOINS;
use super::tiles::{BitTiles, MOST_NEEDED, Wave};
use crate::engine::context::Caches;
use crate::eval::{FastPaths, World};
use crate::grid::Border;

/// Tiles give way once they have lost as much time as the turns of one cell in so many take.
const LOSS_SHARE: usize = 16;
/// In cells' turns: what a look at a tile costs, and what a wave of tiles costs beside those.
const TILE: usize = 2;
const WAVE: usize = 8;

impl Spread {
    /// The event of the next wave, if that is one of a plain search.
    pub fn flood_event(&mut self) -> Option<usize> {
        let state = |&cell: &u32| usize::from(self.frontier.cells[cell as usize]);
        let wave = self.frontier.wave();
        let event =
            wave.first().map(|first| usize::from(self.design.table.event_of[0][state(first)]));
        if event != self.flooding {
            let admits_all = |flood: &PlainBfs| wave.iter().all(|cell| flood.admits[state(cell)]);
            self.flooding =
                event.filter(|&event| self.design.floods[event].as_ref().is_some_and(admits_all));
        }
        self.flooding
    }

    /// Makes up to `most` busy passes, with no pause between them.
    pub fn flood(&mut self, world: &mut World, event: usize, clock: Clock, most: i64) -> i64 {
        let effect = &self.design.effects[event];
        self.wave_ends.resize(most as usize, 0);
        let rows = (&effect.pushes[0], &self.design.table.rows[0]);
        let waves = self.frontier.flood(&world.grid.layout, rows, &mut self.wave_ends, BATCH_CELLS);
        self.wave_ends.truncate(waves);
        let mut start = 0;
        for (wave, &end) in (0..).zip(&self.wave_ends).take_while(|_| !effect.stamps.is_empty()) {
            let cells = &self.frontier.past()[std::mem::replace(&mut start, end)..end];
            self.changes.stamp(effect, world, clock.0 + clock.1 * wave, cells);
        }
        self.keep_timers(world, event, (clock.0 + clock.1 * (waves as i64 - 1), clock.1));
        waves as i64
    }

    /// Ends the waits that are over by the last wave, whose time is given, and starts those of the
    /// waves in the frontier's past.
    fn keep_timers(&mut self, world: &World, event: usize, (last, tick): Clock) {
        let (ends, waves) = (&self.wave_ends, self.wave_ends.len());
        let start_of = |wave: usize| wave.checked_sub(1).map_or(0, |before| ends[before]);
        let on_expiry = self.design.floods[event].iter().flat_map(|flood| &flood.on_expiry);
        for (number, (timer, expiry)) in self.timers.iter_mut().zip(on_expiry).enumerate() {
            let due = timer.due_by(last);
            move_on(&mut self.frontier.cells, due, expiry);
            self.changes.note(due, &world.grid);
            if self.design.effects[event].timers.contains(&number) {
                let over = (waves as i64 - timer.wait).max(0) as usize;
                self.frontier.move_past_on(0..start_of(over), expiry);
                for wave in over..waves {
                    let cells = &self.frontier.past()[start_of(wave)..start_of(wave + 1)];
                    timer.start(last - tick * (waves - 1 - wave) as i64, cells);
                }
            }
        }
    }

    /// As in the ski-rental problem, tiles take over once the `turns` in bytes have cost as much as
    /// the change. Its price doubles each time that they have not paid.
    pub fn repays_tiles(&self, world: &World, turns: u64, most: i64) -> bool {
        let (thresholds, wave) = (&world.tuning.thresholds, self.frontier.wave().len());
        let price = world.grid.layout.cells() / thresholds.tiled_share + thresholds.tiled_turns;
        wave >= thresholds.tiled_wave
            && most >= thresholds.tiled_passes
            && turns + wave as u64 >= (price as u64) << self.tile_failures.min(20)
            && world.grid.layout.border == Border::Closed
            && world.tuning.allows(FastPaths::SPREAD_TILES)
    }

    /// For each state: how many pushes make a cell join, and its state after its turn. `None` if
    /// some cell counts too far.
    fn thresholds(&self, event: usize) -> Option<([u8; 256], [u8; 256])> {
        let (table, row) = (&self.design.table, &self.design.effects[event].pushes[0].row);
        let (mut needed, mut turned) = ([0; 256], [0; 256]);
        for first in 0..table.states {
            let mut state = first;
            while !table.is_listed[state] && usize::from(row[first]) != first {
                (usize::from(needed[first]) < MOST_NEEDED).then_some(())?;
                (state, needed[first]) = (usize::from(row[state] % JOINS), needed[first] + 1);
            }
            turned[first] = table.next(0, state) as u8;
        }
        Some((needed, turned))
    }

    /// Makes up to `most` busy passes in tiles, for as long as the waves are dense enough.
    pub fn flood_tiles(
        &mut self,
        (world, caches): (&mut World, &Caches),
        event: usize,
        (time, tick): Clock,
        most: i64,
    ) -> Option<Batch> {
        let (design, most_loss) =
            (self.design.clone(), 8 * WAVE + world.grid.layout.cells() / LOSS_SHARE);
        self.tile_failures += 1;
        let (needed, turned) = self.thresholds(event)?;
        let (effect, flood) = (&design.effects[event], design.floods[event].as_ref()?);
        let grid = (world.tuning.level, &world.grid.layout);
        let mut tiles =
            BitTiles::new(grid, &effect.pushes[0].shifts, &needed, &self.frontier.cells);
        let (mut wave, mut cells) =
            (tiles.wave_of(self.frontier.wave()), self.frontier.wave().len());
        // The waves whose cells still wait, oldest first.
        let longest_wait = effect.timers.iter().map(|&timer| self.timers[timer].wait).max();
        let (mut recent, mut next) = (VecDeque::<Wave>::new(), Wave::new());
        let (mut batch, mut listed, mut loss) = (Batch::default(), Vec::new(), 0);
        while cells > 0 && batch.busy < most && loss <= most_loss && !batch.may_stop {
            let now = time + tick * batch.busy;
            let (joined, looks) = tiles.advance(&wave, &mut next);
            if !effect.stamps.is_empty() {
                listed.clear();
                tiles.list(&wave, &mut listed);
                self.changes.stamp(effect, world, now, &listed);
            }
            self.between.shift(effect.counters, cells);
            batch.may_stop = self.between.after(world, caches, now) || world.spend(looks).is_err();
            (batch.busy, batch.tiled_turns) = (batch.busy + 1, batch.tiled_turns + cells as u64);
            (cells, loss) = (joined, (loss + TILE * looks + WAVE).saturating_sub(joined));
            recent.push_back(std::mem::replace(&mut wave, std::mem::take(&mut next)));
            if recent.len() as i64 > longest_wait.unwrap_or(0) {
                next = recent.pop_front().unwrap_or_default();
            }
        }
        self.tile_failures -= u32::from(loss <= most_loss);

        listed.clear();
        self.wave_ends.clear();
        for wave in &recent {
            tiles.list(wave, &mut listed);
            self.wave_ends.push(listed.len());
        }
        let states = &mut self.frontier.cells;
        let waiting: Vec<u8> =
            listed.iter().map(|&cell| turned[usize::from(states[cell as usize])]).collect();
        let expired = |state: u8, &timer: &usize| flood.on_expiry[timer][usize::from(state)] as u8;
        tiles.finish(&turned.map(|state| effect.timers.iter().fold(state, expired)), states);
        listed.iter().zip(waiting).for_each(|(&cell, state)| states[cell as usize] = state);
        self.frontier.restart(listed);
        self.frontier.tell(&world.grid.layout, &tiles.pushes_owed(), &effect.pushes[0].row);
        self.keep_timers(world, event, (time + tick * (batch.busy - 1), tick));
        self.frontier.forget_past();
        self.changes.note_all();
        Some(batch)
    }
}
