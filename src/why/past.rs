//! Runs backwards, pass by pass, in bounded memory.
//!
//! A stretch of the run is replayed by the fast plans while the values that it overwrites are noted.
//! Then they are put back. When they are used up, the stretch before that is replayed.

use std::collections::VecDeque;

use super::pass_time::{Checkpoint, Clock, PassTime, State, step_watched};
use crate::diagnostic::Result;
use crate::engine::{Run, World};
use crate::eval::reference::Eval;
use crate::grid::{CellSet, Cursor, Grid, PlaneSet, Pos, SINCE, Strip, span_of};
use crate::output::Unprinted;
use crate::program::{Phase, Type, Value};

/// About 40 MiB. The unit tests have to outgrow it.
const MOST_WRITES: usize = if cfg!(test) { 16 } else { 1 << 19 };
/// The first stretch is short, since many chains are, and the next ones grow by this factor.
const FIRST_STEPS: i64 = 16;

pub(super) struct Write {
    pub cell: Pos,
    pub plane: usize,
    pub old: Value,
    pub new: Value,
}

pub(super) struct Pass<'p> {
    pub moment: PassTime,
    pub phase: &'p Phase,
    pub writes: Vec<Write>,
    clock: Clock,
}

impl Pass<'_> {
    pub fn weight(&self) -> usize {
        self.writes.len() + 4
    }
}

pub(super) struct Past<'s, 'p> {
    start: &'s Run<'p>,
    now: Run<'p>,
    /// Those that led to `now` and changed a cell, from `covered` on.
    passes: VecDeque<Pass<'p>>,
    covered: PassTime,
    steps: i64,
}

impl<'s, 'p> Past<'s, 'p> {
    /// Stands at a moment that the run from `start` is known to reach.
    pub fn at(moment: PassTime, start: &'s Run<'p>) -> Result<Self> {
        let (now, passes) = (start.clone(), VecDeque::new());
        let mut past = Past { start, now, passes, covered: moment, steps: FIRST_STEPS };
        past.replay()?;
        Ok(past)
    }

    pub fn eval(&self) -> Eval<'_> {
        self.now.eval()
    }

    /// Undoes the last pass that changed a cell, if there is one.
    pub fn back(&mut self) -> Result<Option<Pass<'p>>> {
        while self.passes.is_empty() && self.covered > (PassTime { time: 1, pass: 0 }) {
            self.replay()?;
        }
        let Some(pass) = self.passes.pop_back() else { return Ok(None) };
        let world = self.now.world_mut();
        for Write { cell, plane, old, .. } in &pass.writes {
            if world.grid.layout.index(*cell).is_none() {
                world.rebuild(|grid| grid.cover(*cell, *cell))?;
            }
            if let Some(at) = world.grid.layout.address(*cell) {
                world.set(*plane, at, old.bits())?;
            }
        }
        pass.clock.put_back(world);
        world.spend(pass.weight())?;
        Ok(Some(pass))
    }

    /// Notes the stretch that ends where the last one began.
    fn replay(&mut self) -> Result<()> {
        let end = self.covered;
        let first = PassTime { time: end.time.saturating_sub(self.steps).max(1), pass: 0 };
        let mut run = self.start.clone();
        run.run_until(first.time - 1, &mut Unprinted)?;
        let mut mirror = Mirror::of(&run.world().grid);
        let (mut open, mut checkpoint, mut weight): (Option<Pass>, _, _) = (None, None, 0);
        self.covered = first;
        while checkpoint.is_none() {
            let stepped = step_watched(&mut run, |moment, eval, phase| {
                if checkpoint.is_some() {
                    return;
                }
                let writes = mirror.catch_up(eval.world);
                if let Some(pass) = open.take().filter(|_| !writes.is_empty()) {
                    let pass = Pass { writes, ..pass };
                    weight += pass.weight();
                    self.passes.push_back(pass);
                }
                while weight > MOST_WRITES && self.passes.len() > 1 {
                    weight -= self.passes.pop_front().map_or(0, |pass| pass.weight());
                    self.covered = self.passes[0].moment;
                }
                open =
                    Some(Pass { moment, phase, writes: Vec::new(), clock: Clock::of(eval.world) });
                checkpoint = (moment >= end).then(|| Checkpoint::of(eval.world));
            });
            if checkpoint.is_none() && !stepped? {
                break;
            }
        }
        self.now = run.clone();
        if let Some(checkpoint) = checkpoint {
            checkpoint.put_back(&mut self.now);
        }
        let room = (MOST_WRITES / weight.max(1)).clamp(1, FIRST_STEPS as usize) as i64;
        self.steps = (end.time - self.covered.time).max(1).saturating_mul(room);
        Ok(())
    }
}

/// A copy of a grid, which finds what has changed by comparing.
struct Mirror {
    grid: Grid,
    seen: Cursor,
}

impl Mirror {
    fn of(grid: &Grid) -> Mirror {
        Mirror { grid: grid.clone(), seen: grid.log.end() }
    }

    fn catch_up(&mut self, world: &World) -> Vec<Write> {
        let (grid, mut writes) = (&world.grid, Vec::new());
        let planes = State::planes(world).chain([(SINCE, Type::Int)]);
        let planes = planes.filter(|(plane, _)| grid.planes[*plane].is_used());
        if grid.epoch != self.grid.epoch {
            planes.for_each(|(plane, ty)| self.compare_by_position(grid, plane, ty, &mut writes));
            *self = Mirror::of(grid);
            return writes;
        }
        for (plane, ty) in planes {
            let (theirs, ours) = (&grid.planes[plane].cells, &mut self.grid.planes[plane]);
            ours.extend(grid.layout.len());
            ours.cells.widen(theirs.width());
            let mut compare = |strip: Strip| {
                if ours.cells.width() == theirs.width()
                    && theirs.agrees(&ours.cells, strip.indices())
                {
                    return;
                }
                for (index, cell) in strip.cells() {
                    let (old, new) = (ours.cells.get(index, ty), theirs.get(index, ty));
                    if old != new {
                        ours.cells.set(index, &new);
                        writes.push(Write { cell, plane, old, new });
                    }
                }
            };
            let mut among = |indices| grid.layout.strips(indices).for_each(&mut compare);
            for spots in grid.log.since(self.seen, PlaneSet::of(plane)) {
                match spots {
                    CellSet::Cells(cells) => {
                        cells.iter().for_each(|&index| among(index as usize..index as usize + 1));
                    }
                    CellSet::Blocks(blocks) => blocks.iter().map(span_of).for_each(&mut among),
                    CellSet::Everywhere => among(0..grid.layout.len()),
                }
            }
        }
        if self.grid.layout.len() != grid.layout.len() {
            self.grid.layout = grid.layout.clone();
        }
        self.seen = grid.log.end();
        writes
    }

    /// For when the cells have moved in memory, and some tiles have gone.
    fn compare_by_position(&self, grid: &Grid, plane: usize, ty: Type, writes: &mut Vec<Write>) {
        let cells =
            |grid: &Grid| grid.layout.all_strips().flat_map(Strip::cells).collect::<Vec<_>>();
        let gone = cells(&self.grid).into_iter().filter(|(_, at)| grid.layout.index(*at).is_none());
        for (_, cell) in cells(grid).into_iter().chain(gone) {
            let (old, new) = (self.grid.get(plane, cell, ty), grid.get(plane, cell, ty));
            if old != new {
                writes.push(Write { cell, plane, old, new });
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::engine::{Options, PlanChoice, Session};
    use crate::input::Input;

    const FILES: [(&str, &str); 3] = [
        (include_str!("../../rules/examples/life.rules"), ".#.\n..#\n###\n"),
        (include_str!("../../rules/examples/octopus.rules"), "387\n926\n"),
        (include_str!("../../rules/examples/forest-fire.rules"), "10 12 100\n"),
    ];

    #[test]
    fn going_back_meets_every_grid_that_going_forward_did() {
        for (rules, input) in FILES {
            for plan in [PlanChoice::Bfs, PlanChoice::Stepwise, PlanChoice::Reference] {
                let program = crate::check::check(rules).program.unwrap();
                let options = Options { plan, ..Options::default() };
                let mut session = Session::new(&program, Input::text(input.as_bytes()), options);
                let start = session.next_case().unwrap().unwrap();
                let picture = |world: &World| -> Vec<State> {
                    let cells = crate::grid::positions([0; 3], [0, 9, 11]);
                    cells.map(|cell| State::of(world, cell)).collect()
                };
                let (mut run, mut seen) = (start.clone(), Vec::new());
                while run.time() < 20 {
                    step_watched(&mut run, |at, eval, _| seen.push((at, picture(eval.world))))
                        .unwrap();
                }
                let mut past = Past::at(seen[seen.len() - 1].0, &start).unwrap();
                for pair in seen.windows(2).rev().filter(|pair| pair[0].1 != pair[1].1) {
                    assert_eq!(past.back().unwrap().unwrap().moment, pair[0].0);
                    assert_eq!(picture(past.eval().world), pair[0].1);
                }
                assert!(past.back().unwrap().is_none());
            }
        }
    }
}
