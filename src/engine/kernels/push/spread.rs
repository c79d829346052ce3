//! A grid under a push table: its making, its passes, and bringing the world up to date.

use std::collections::BTreeMap;

use super::effects::{Effect, Flood, Stamp, timers_of};
use super::front::{Front, move_on};
use super::load::load;
use super::situations::Situations;
use super::table::{HALO, PushTable};
use super::timer::Timer;
use super::traits::Classes;
use crate::diagnostic::Result;
use crate::engine::kernels::decisions::Decisions;
use crate::engine::kernels::tally::Tally;
use crate::engine::kernels::{Request, table_budget};
use crate::engine::machine::Burst;
use crate::engine::reference::{Eval, PassReport};
use crate::engine::world::World;
use crate::grid::{Bounds, Grid, KINDS, PlaneSet, SINCE, Spots, translate};
use crate::plan::Local;
use crate::program::{Op, Rule};

/// A flood stops for its bookkeeping after so many waves or cells, while they are still cached.
const FLOOD_WAVES: usize = 1024;
const FLOOD_CELLS: usize = 4096;
/// When more than one cell in so many has changed, all are written back.
const FEW_CELLS: usize = 32;

pub(super) struct Spread {
    table: PushTable,
    /// Both by event.
    effects: Vec<Effect>,
    floods: Vec<Option<Flood>>,
    timers: Vec<Timer>,
    front: Front,
    /// The event whose flood is under way.
    flooding: Option<usize>,
    /// The cells of this pass, by event.
    lists: Vec<Vec<u32>>,
    wave_ends: Vec<usize>,
    changes: Changes,
    /// Only the ages that a rule still waits for are kept, since nothing else can read one.
    skimps_on_ages: bool,
    /// How many turns cells have had.
    pub turns: u64,
}

/// What a burst has changed.
#[derive(Default)]
struct Changes {
    planes: PlaneSet,
    /// Some may be there twice, or not have changed.
    cells: Vec<u32>,
    too_many: bool,
}

impl Changes {
    fn note(&mut self, cells: &[u32], grid: &Grid) {
        self.too_many |= self.cells.len() + cells.len() > grid.layout.len() / FEW_CELLS + 16;
        if !self.too_many {
            self.cells.extend_from_slice(cells);
        }
    }

    fn stamp(&mut self, effect: &Effect, grid: &mut Grid, time: i64, cells: &[u32]) {
        for stamp in &effect.stamps {
            stamp.apply(grid, time, cells.iter().copied());
            self.planes = self.planes.with(stamp.plane);
        }
    }
}

impl Spread {
    /// `None` if no table of a byte does for these rules, or they might meet a run error.
    pub fn new(eval: &Eval, rules: &[Rule], local: &Local) -> Option<Spread> {
        let (world, layout) = (eval.world, &eval.world.grid.layout);
        let mut classes = Classes::new(eval, &local.fixed)?;
        let budget = table_budget(world);
        let decisions = Decisions::new(eval, rules, local, &classes.values, budget)?;
        let tallies = &decisions.tallies[..];
        if !tallies.iter().flat_map(Tally::every_offset).all(|offset| layout.within_halo(offset)) {
            return None;
        }
        if tallies.iter().any(Tally::goes_by_row) {
            classes.tell_rows_apart(world.grid.size[1])?;
        }
        let situations = Situations::explore(&decisions, &classes, budget / 16)?;
        let mut table = PushTable::new(&decisions, &classes, &situations)?;
        table.kind_of[usize::from(HALO)] = world.grid.planes[KINDS].blank.code() as u8;

        let mut timers = timers_of(&table, |kind, nth| decisions.tables[kind].waits[nth]);
        let effect = |event| Effect::of(event, eval, rules, (&table, tallies, &timers));
        let mut effects: Vec<Effect> = table.events.iter().map(effect).collect::<Option<_>>()?;
        let skimps_on_ages = world.program.phases.len() == 1
            && !world.keeps_ages
            && world.program.graph.nodes().all(|(_, node)| node.op != Op::Age);
        if world.grid.planes[SINCE].is_used() && !skimps_on_ages {
            effects[1..].iter_mut().for_each(|effect| effect.stamps.push(Stamp::SINCE));
        }
        let floods = (0..effects.len()).map(|event| Flood::of(event, &table, &effects, &timers));
        let floods = floods.collect();

        // At worst each cell is in the queue, in a list and in every timer.
        world.allow_per_cell(1 + 4 * (2 + timers.len()), "a push table").ok()?;
        u32::try_from(layout.len()).ok()?;
        let (mut cells, mut listed) = (vec![0; layout.len()], Vec::new());
        let mut waiting: BTreeMap<(i64, u8), Vec<u32>> = BTreeMap::new();
        let timed = timers.iter().fold(0_u64, |kinds, timer| kinds | 1 << timer.kind);
        load(world, &table, tallies, &classes, &mut cells, |cell, state| {
            let kind = table.kind_of[usize::from(state)];
            if table.is_listed[usize::from(state)] {
                listed.push(cell as u32);
            }
            if timed >> kind & 1 == 1 {
                let since = world.grid.planes[SINCE].cells.code(cell);
                waiting.entry((since, kind)).or_default().push(cell as u32);
            }
        })?;
        for ((since, kind), cells) in waiting {
            let own = timers.iter_mut().filter(|timer| timer.kind == usize::from(kind));
            own.for_each(|timer| timer.start(since, &cells));
        }
        Some(Spread {
            lists: vec![Vec::new(); effects.len()],
            table,
            effects,
            floods,
            timers,
            front: Front::new(cells, listed),
            flooding: None,
            wave_ends: vec![0; FLOOD_WAVES],
            changes: Changes::default(),
            skimps_on_ages,
            turns: 0,
        })
    }

    /// Makes the passes asked for. When time is up it ends early, for the caller to say so.
    pub fn burst(&mut self, world: &mut World, request: Request) -> Result<Burst> {
        let (start, tick) = (world.time(), i64::from(request.as_steps));
        let mut burst = Burst { passes: 0, last_busy: 0, report: PassReport::default() };
        while burst.passes < request.most {
            let time = start + tick * (burst.passes + 1);
            burst.report = PassReport::default();
            let busy_passes = match self.flood_event() {
                Some(event) => {
                    self.flood(&mut world.grid, event, (time, tick), request.most - burst.passes)
                }
                None => i64::from(self.pass(&mut world.grid, time)),
            };
            burst.passes += busy_passes.max(1);
            let turns = self.front.past().len();
            self.turns += turns as u64;
            self.changes.note(self.front.past(), &world.grid);
            self.front.forget_past();
            if busy_passes > 0 {
                burst.last_busy = burst.passes;
            } else if let Some(due) = self.awaited() {
                burst.report.wait_until(due);
                burst.passes = request.most.min(due - 1 - start);
            } else {
                break;
            }
            if world.spend(turns + 16).is_err() {
                break;
            }
        }
        burst.report.changed = self.write_back(world, start)?;
        Ok(burst)
    }

    fn flood_event(&mut self) -> Option<usize> {
        let state = |&cell: &u32| usize::from(self.front.cells[cell as usize]);
        let wave = self.front.wave();
        let event = wave.first().map(|first| usize::from(self.table.event_of[state(first)]));
        if event != self.flooding {
            let admits_all = |flood: &Flood| wave.iter().all(|cell| flood.admits[state(cell)]);
            self.flooding =
                event.filter(|&event| self.floods[event].as_ref().is_some_and(admits_all));
        }
        self.flooding
    }

    /// Makes up to `most` busy passes, the first at `time` and each a `tick` later.
    fn flood(&mut self, grid: &mut Grid, event: usize, (time, tick): (i64, i64), most: i64) -> i64 {
        let effect = &self.effects[event];
        let ends = &mut self.wave_ends[..most.min(FLOOD_WAVES as i64) as usize];
        let rows = (&effect.pushes[0], &self.table.rows[0]);
        let waves = self.front.flood(&grid.layout, rows, ends, FLOOD_CELLS);
        let start_of = |wave: usize| wave.checked_sub(1).map_or(0, |before| ends[before]);
        let time_of = |wave: usize| time + tick * wave as i64;

        for wave in (0..waves).take_while(|_| !effect.stamps.is_empty()) {
            self.changes.stamp(
                effect,
                grid,
                time_of(wave),
                &self.front.past()[start_of(wave)..ends[wave]],
            );
        }
        let fades = self.floods[event].iter().flat_map(|flood| &flood.fades);
        for (number, (timer, fade)) in self.timers.iter_mut().zip(fades).enumerate() {
            let due = timer.due_by(time_of(waves - 1));
            move_on(&mut self.front.cells, due, fade);
            self.changes.note(due, grid);
            if effect.timers.contains(&number) {
                let over = (waves as i64 - timer.wait).max(0) as usize;
                self.front.move_past_on(0..start_of(over), fade);
                for wave in over..waves {
                    timer.start(time_of(wave), &self.front.past()[start_of(wave)..ends[wave]]);
                }
            }
        }
        waves as i64
    }

    /// Makes one pass of any sort, and says whether a cell changed.
    fn pass(&mut self, grid: &mut Grid, time: i64) -> bool {
        for timer in &mut self.timers {
            if timer.next_due().is_some_and(|due| due <= time) {
                let row = &self.table.rows[timer.input];
                self.front.tell(&grid.layout, timer.due_by(time), row);
            }
        }
        // All take their turns before any hears of another's.
        self.front.take_turns(&self.table.rows[0], &self.table.event_of, &mut self.lists);
        self.lists[0].clear();
        let mut is_busy = false;
        for (cells, effect) in
            self.lists.iter_mut().zip(&self.effects).filter(|list| !list.0.is_empty())
        {
            for push in &effect.pushes {
                // The kinds are behind the times, but no cell begins or ceases to block.
                self.front.push(&grid.layout, grid.planes[KINDS].cells.bytes(), cells, push);
            }
            effect.timers.iter().for_each(|&timer| self.timers[timer].start(time, cells));
            self.changes.stamp(effect, grid, time, cells);
            cells.clear();
            is_busy = true;
        }
        is_busy
    }

    /// If a rule waits for its `after`, the next time at which any wait is over.
    fn awaited(&self) -> Option<i64> {
        let waits =
            |&cell: &u32| self.table.is_waiting[usize::from(self.front.cells[cell as usize])];
        let is_awaited = self.timers.iter().any(|timer| timer.pending().iter().rev().any(waits));
        self.timers.iter().filter_map(Timer::next_due).min().filter(|_| is_awaited)
    }

    /// Brings the world up to date with all that has changed after the time `start`.
    fn write_back(&mut self, world: &mut World, start: i64) -> Result<PlaneSet> {
        let Changes { mut planes, mut cells, too_many } = std::mem::take(&mut self.changes);
        let (states, kind_of) = (&self.front.cells[..], &self.table.kind_of);
        let kind = |cell: u32| kind_of[usize::from(states[cell as usize])];
        for timer in self.timers.iter().filter(|_| self.skimps_on_ages) {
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
            cells.retain(|&cell| {
                std::mem::replace(&mut kinds[cell as usize], kind(cell)) != kind(cell)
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
