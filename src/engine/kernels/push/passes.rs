//! The passes of a grid under a push table.

use super::effects::Flood;
use super::front::move_on;
use super::spread::{Design, Spread};
use super::timer::Timer;
use crate::diagnostic::Result;
use crate::engine::kernels::Request;
use crate::engine::kernels::gauges::Lookout;
use crate::engine::machine::Burst;
use crate::engine::reference::PassReport;
use crate::engine::world::World;
use crate::grid::Grid;

/// Passes stop for their bookkeeping after so many waves or cells, while those are still cached.
const LEG_WAVES: i64 = 1024;
const LEG_CELLS: usize = 4096;

/// The time of the next pass, and how much later each further one is.
type Clock = (i64, i64);

/// Some passes between two rounds of bookkeeping.
#[derive(Default)]
struct Leg {
    busy: i64,
    /// One more pass followed, which changed nothing.
    ends_idle: bool,
    may_stop: bool,
}

impl Spread {
    /// Makes the passes asked for. It ends early when time is up, for the caller to say so, and
    /// when `goes_on` says so of the last few passes and their turns.
    pub fn burst(
        &mut self,
        world: &mut World,
        request: Request,
        lookout: &mut Lookout,
        mut goes_on: impl FnMut(i64, u64) -> bool,
    ) -> Result<Burst> {
        let (start, tick) = (world.time(), i64::from(request.as_steps));
        let mut burst = Burst { passes: 0, last_busy: 0, report: PassReport::default() };
        while burst.passes < request.most {
            let clock = (start + tick * (burst.passes + 1), tick);
            let (most, before) = ((request.most - burst.passes).min(LEG_WAVES), self.turns);
            let leg = match self.flood_event() {
                Some(event) => {
                    Leg { busy: self.flood(&mut world.grid, event, clock, most), ..Leg::default() }
                }
                None => self.mixed_leg(&mut world.grid, lookout, clock, most),
            };
            self.turns += self.front.past().len() as u64;
            self.changes.note(self.front.past(), &world.grid);
            self.front.forget_past();

            burst.report = PassReport::default();
            burst.passes += leg.busy;
            if leg.busy > 0 {
                burst.last_busy = burst.passes;
            }
            if leg.ends_idle {
                burst.passes += 1;
                let Some(due) = self.awaited() else { break };
                burst.report.wait_until(due);
                burst.passes = request.most.min(due - 1 - start);
            }
            let turns = self.turns - before;
            if leg.may_stop
                || world.spend(turns as usize + 16).is_err()
                || !goes_on(leg.busy, turns)
            {
                break;
            }
        }
        burst.report.changed = self.write_back(world, start)?;
        Ok(burst)
    }

    fn flood_event(&mut self) -> Option<usize> {
        let state = |&cell: &u32| usize::from(self.front.cells[cell as usize]);
        let wave = self.front.wave();
        let event =
            wave.first().map(|first| usize::from(self.design.table.event_of[0][state(first)]));
        if event != self.flooding {
            let admits_all = |flood: &Flood| wave.iter().all(|cell| flood.admits[state(cell)]);
            self.flooding =
                event.filter(|&event| self.design.floods[event].as_ref().is_some_and(admits_all));
        }
        self.flooding
    }

    /// Makes up to `most` busy passes, the first at `time` and each a `tick` later.
    fn flood(&mut self, grid: &mut Grid, event: usize, (time, tick): Clock, most: i64) -> i64 {
        let effect = &self.design.effects[event];
        self.wave_ends.resize(most as usize, 0);
        let ends = &mut self.wave_ends[..];
        let rows = (&effect.pushes[0], &self.design.table.rows[0]);
        let waves = self.front.flood(&grid.layout, rows, ends, LEG_CELLS);
        let start_of = |wave: usize| wave.checked_sub(1).map_or(0, |before| ends[before]);
        let time_of = |wave: usize| time + tick * wave as i64;

        for wave in (0..waves).take_while(|_| !effect.stamps.is_empty()) {
            self.changes.stamp(
                effect,
                grid,
                time_of(wave),
                &self.front.past()[start_of(wave)..start_of(wave + 1)],
            );
        }
        let fades = self.design.floods[event].iter().flat_map(|flood| &flood.fades);
        for (number, (timer, fade)) in self.timers.iter_mut().zip(fades).enumerate() {
            let due = timer.due_by(time_of(waves - 1));
            move_on(&mut self.front.cells, due, fade);
            self.changes.note(due, grid);
            if effect.timers.contains(&number) {
                let over = (waves as i64 - timer.wait).max(0) as usize;
                self.front.move_past_on(0..start_of(over), fade);
                for wave in over..waves {
                    timer.start(
                        time_of(wave),
                        &self.front.past()[start_of(wave)..start_of(wave + 1)],
                    );
                }
            }
        }
        waves as i64
    }

    /// Makes up to `most` passes of any sort.
    fn mixed_leg(
        &mut self,
        grid: &mut Grid,
        lookout: &mut Lookout,
        (time, tick): Clock,
        most: i64,
    ) -> Leg {
        let (mut leg, turns) = (Leg::default(), self.turns);
        // The first waves are often unlike the later ones, which a flood may then take over.
        let may_flood = self.design.floods.iter().any(Option::is_some);
        let most = if may_flood { most.min(1 + turns.min(63) as i64) } else { most };
        while leg.busy < most
            && self.front.past().len() + ((self.turns - turns) as usize) < LEG_CELLS
        {
            let next_due = self.timers.iter().filter_map(Timer::next_due).min();
            let calm = next_due.map_or(most, |due| due - time).min(most) - leg.busy;
            let Design { table, relay, .. } = &self.design;
            leg.busy +=
                self.front.relay(&grid.layout, relay, &table.rows[0], calm.max(0) as usize) as i64;
            if leg.busy == most {
                break;
            }
            let time = time + tick * leg.busy;
            if next_due.is_some_and(|due| due <= time) {
                self.ring_alarms(grid, time);
            }
            let mut is_busy = false;
            for phase in 0..self.design.table.phases() {
                is_busy |= self.pass(grid, phase, time);
            }
            leg.busy += i64::from(is_busy);
            leg.ends_idle = !is_busy;
            leg.may_stop = self.gauges.may_stop(lookout, time);
            if leg.ends_idle || leg.may_stop {
                break;
            }
        }
        leg
    }

    /// Tells the cells whose wait is over. Those on a belt go straight into the lists.
    fn ring_alarms(&mut self, grid: &Grid, time: i64) {
        let table = &self.design.table;
        for number in 0..self.timers.len() {
            let Timer { input, belt, .. } = self.timers[number];
            if self.timers[number].next_due().is_none_or(|due| due > time) {
                continue;
            }
            let Some(belt) = belt else {
                self.front.tell(&grid.layout, self.timers[number].due_by(time), &table.rows[input]);
                continue;
            };
            let next = &self.design.effects[belt.event].timers;
            let lags = next.iter().any(|&next| self.timers[next].belt.is_some());
            let due = self.timers[number].due_by(time);
            if !lags {
                due.iter().for_each(|&cell| self.front.cells[cell as usize] = belt.after);
            }
            self.lists[belt.event].extend_from_slice(due);
            self.changes.note(due, grid);
            self.turns += due.len() as u64;
        }
    }

    /// Makes one pass, event by event, and says whether a cell changed.
    fn pass(&mut self, grid: &mut Grid, phase: usize, time: i64) -> bool {
        let table = &self.design.table;
        // All take their turns before any hears of another's.
        self.front.take_turns(&table.rows[phase], &table.event_of[phase], &mut self.lists);
        self.lists[0].clear();
        let mut is_busy = false;
        let events = self.lists.iter_mut().zip(&self.design.effects);
        for (cells, effect) in events.filter(|event| !event.0.is_empty()) {
            effect.pushes.iter().for_each(|push| self.front.push(&grid.layout, cells, push));
            effect.timers.iter().for_each(|&timer| self.timers[timer].start(time, cells));
            self.changes.stamp(effect, grid, time, cells);
            self.gauges.shift(effect.gauges, cells.len());
            cells.clear();
            is_busy = true;
        }
        is_busy
    }

    /// If a rule waits for its `after`, the next time at which any wait is over.
    fn awaited(&self) -> Option<i64> {
        let is_waiting = &self.design.table.is_waiting;
        let waits = |&cell: &u32| is_waiting[usize::from(self.front.cells[cell as usize])];
        let is_awaited = self.timers.iter().any(|timer| timer.pending().iter().rev().any(waits));
        self.timers.iter().filter_map(Timer::next_due).min().filter(|_| is_awaited)
    }
}
