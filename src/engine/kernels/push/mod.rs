//! Runs rules that change few cells at a time, without evaluating them more than once.
//!
//! All that a cell's future depends on (its kind, its counts of neighbours, which of its waits are
//! over) is boiled down to one byte, its state. When a cell changes, it *pushes* an input to the
//! cells that count it, and a table says which state each moves to and whether it must now change
//! too, in which case it joins a queue. A wave of the queue is a pass, so a whole run costs a few
//! look-ups for each change, as a hand-written breadth-first search does.
//!
//! [`situations`] explores what can befall a cell, [`table`] merges the situations that behave
//! alike, [`load`] finds each cell's first state, and [`passes`] works the queue.

mod changes;
mod effects;
mod front;
mod load;
mod passes;
mod situations;
mod spread;
mod table;
mod timer;

use load::Refusal;
use spread::Spread;

use super::{Answer, Request, evaluator};
use crate::diagnostic::Result;
use crate::engine::Stats;
use crate::engine::reference::Memo;
use crate::engine::stats::Method;
use crate::engine::world::World;
use crate::grid::Cursor;
use crate::plan::{Local, Watch};

/// On fewer cells than this, making the table takes longer than the run.
const FEWEST_CELLS: usize = 256;
/// Loading so many cells costs as much as the table saves on one change.
const CELLS_PER_TURN: u64 = 64;
/// Rules that may keep a grid busy are not taken on if more than one cell in so many changes.
const CROWDED: usize = 64;

/// Rough costs in nanoseconds: of a turn without its pushes, and of changing kernels.
const NS_PER_TURN: u64 = 3;
const NS_PER_HANDOVER: u64 = 300_000;

pub(super) struct Pushing {
    local: Local,
    /// `None` if the stops are left to the run loop, step by step.
    watch: Option<Watch>,
    is_cyclic: bool,
    /// With the end of the grid's log as it left it.
    loaded: Option<(Spread, Cursor)>,
    /// The nanoseconds by which it has lately lagged behind its rival.
    lag: u64,
    /// How many more calls to decline, and how many the next time that a load does not pay.
    rest: u64,
    next_rest: u64,
}

impl Pushing {
    pub fn new(local: Local, watch: Option<Watch>, is_cyclic: bool) -> Pushing {
        Pushing { local, watch, is_cyclic, loaded: None, lag: 0, rest: 0, next_rest: 16 }
    }

    pub fn is_cyclic(&self) -> bool {
        self.is_cyclic
    }

    /// It gives way once it has lost enough time to a `rival` whose pass takes so many nanoseconds.
    pub fn burst(
        &mut self,
        world: &mut World,
        memo: &Memo,
        stats: &mut Stats,
        mut request: Request,
        rival: Option<u64>,
    ) -> Result<Answer> {
        let (cells, eager) = (world.grid.layout.cells(), world.tuning.eager);
        if cells < FEWEST_CELLS && !eager {
            return Ok(Answer::Never);
        }
        if let Some((spread, ..)) =
            self.loaded.take_if(|(_, cursor)| *cursor != world.grid.log.end())
            && spread.turns * CELLS_PER_TURN < cells as u64
            && !eager
        {
            self.take_a_rest();
        }
        if self.rest > 0 {
            self.rest -= 1;
            return Ok(Answer::NotNow);
        }
        if self.loaded.is_none() {
            world.spend(cells / 16)?;
            let most = if self.is_cyclic && rival.is_some() { cells / CROWDED } else { usize::MAX };
            match self.load(world, memo, request, most) {
                Ok(spread) => (self.loaded, self.lag) = (Some((spread, Cursor::default())), 0),
                Err(Refusal::Unfit) => return Ok(Answer::Never),
                Err(Refusal::Crowded) => return Ok(Answer::Outrun(None)),
            }
        }
        let Some((spread, cursor)) = &mut self.loaded else { return Ok(Answer::Never) };
        if self.watch.is_none() {
            request.most = 1;
        } else if self.is_cyclic {
            request.most = request.busy_passes();
        }
        let pushes = spread.design.effects.iter().map(|effect| effect.reach() as u64).max();
        let turn_ns = NS_PER_TURN + pushes.unwrap_or(0);
        let patience = if eager { 0 } else { NS_PER_HANDOVER + cells as u64 };
        let goes_on = |passes: i64, turns: u64| {
            let rivals_ns = rival.map_or(u64::MAX, |ns| ns.saturating_mul(passes.max(1) as u64));
            // One wide wave says little of the next ones.
            self.lag = (self.lag
                + (turns * turn_ns).min(rivals_ns.saturating_add(1 + patience / 4)))
            .saturating_sub(rivals_ns);
            self.lag <= patience
        };
        let mut lookout = spread.gauges.lookout(world.program, &evaluator(world, memo));
        let turns = spread.turns;
        let burst = spread.burst(world, request, &mut lookout, goes_on)?;
        *cursor = world.grid.log.end();
        let passes = burst.passes as u64 * request.phases(world.program).len() as u64;
        stats.count(Method::PushTable, passes, spread.turns - turns);
        if self.lag <= patience {
            return Ok(Answer::Made(burst));
        }
        self.loaded = None;
        Ok(Answer::Outrun(Some(burst)))
    }

    /// Leaves the next passes to the general engine, twice as many each time.
    pub fn take_a_rest(&mut self) {
        (self.rest, self.next_rest) = (self.next_rest, self.next_rest.saturating_mul(2));
    }

    fn load(
        &mut self,
        world: &World,
        memo: &Memo,
        request: Request,
        most: usize,
    ) -> std::result::Result<Spread, Refusal> {
        let (eval, phases) = (evaluator(world, memo), request.phases(world.program));
        let make = |watch: &Watch| Spread::new(&eval, phases, &self.local, watch);
        let mut spread = self.watch.as_ref().and_then(make);
        // The gauges may be what makes the table too large.
        if spread.is_none() && self.watch.take().is_none_or(|watch| !watch.gauges.is_empty()) {
            spread = make(&Watch::default());
        }
        let mut spread = spread.ok_or(Refusal::Unfit)?;
        spread.load(world, most).map(|()| spread)
    }
}
