//! Runs rules under which every cell comes to rest, without evaluating them more than once.
//!
//! All that a cell's future depends on (its kind, its counts of neighbours, which of its waits are
//! over) is boiled down to one byte, its state. When a cell changes, it *pushes* an input to the
//! cells that count it, and a table says which state each moves to and whether it must now change
//! too, in which case it joins a queue. A wave of the queue is a pass, so a whole run costs a few
//! look-ups for each change, as a hand-written breadth-first search does.
//!
//! [`situations`] explores what can befall a cell, [`table`] merges the situations that behave
//! alike, [`load`] finds each cell's first state, and [`spread`] makes the passes.

mod effects;
mod front;
mod load;
mod situations;
mod spread;
mod table;
mod timer;
mod traits;

use spread::Spread;

use super::{Answer, Request, evaluator};
use crate::diagnostic::Result;
use crate::engine::Stats;
use crate::engine::reference::Memo;
use crate::engine::stats::Method;
use crate::engine::world::World;
use crate::grid::Cursor;
use crate::plan::Local;

/// On fewer cells than this, making the table takes longer than the run.
const FEWEST_CELLS: usize = 256;
/// Loading so many cells costs as much as the table saves on one change.
const CELLS_PER_TURN: u64 = 64;

pub(super) struct Pushing {
    local: Local,
    /// With the end of the grid's log as it left it.
    loaded: Option<(Spread, Cursor)>,
    /// How many more calls to decline, and how many the next time that a load does not pay.
    rest: u64,
    next_rest: u64,
}

impl Pushing {
    pub fn new(local: Local) -> Pushing {
        Pushing { local, loaded: None, rest: 0, next_rest: 16 }
    }

    pub fn burst(
        &mut self,
        world: &mut World,
        memo: &Memo,
        stats: &mut Stats,
        request: Request,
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
            (self.rest, self.next_rest) = (self.next_rest, self.next_rest.saturating_mul(2));
        }
        if self.rest > 0 {
            self.rest -= 1;
            return Ok(Answer::NotNow);
        }
        world.spend(if self.loaded.is_none() { cells / 16 } else { 0 })?;
        if self.loaded.is_none() {
            let rules = &world.program.phases[request.phase].rules;
            let spread = Spread::new(&evaluator(world, memo), rules, &self.local);
            self.loaded = spread.map(|spread| (spread, Cursor::default()));
        }
        let Some((spread, cursor)) = &mut self.loaded else { return Ok(Answer::Never) };
        let turns = spread.turns;
        let burst = spread.burst(world, request)?;
        *cursor = world.grid.log.end();
        stats.count(Method::PushTable, burst.passes as u64, spread.turns - turns);
        Ok(Answer::Made(burst))
    }
}
