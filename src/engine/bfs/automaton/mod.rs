//! A breadth-first search driven by a minimised DFA, for rules that count kinds of neighbours.
//!
//! All that a cell's future depends on (its kind, its counts of neighbours, which of its waits are
//! over) is boiled down to one byte, its state. When a cell changes, it *pushes* an input to the
//! cells that count it, and the transition table says which state each moves to and whether it
//! must now change too, in which case it joins a queue. A wave of the queue is a pass, so a whole
//! run costs a few look-ups for each change, as a hand-written search does.
//!
//! It takes no moves, draws or endless rays, and at most 254 states. [`dfa`] builds the DFA
//! for one cell, [`table`] minimises it, [`load`] finds each cell's first state, and [`passes`]
//! works the queue. Where all waves are alike, [`flood`] makes them faster.

mod changes;
mod dfa;
mod effects;
mod flood;
mod frontier;
mod load;
mod passes;
mod spread;
mod table;
mod tiles;
mod timer;

use std::sync::Arc;

use load::NotLoaded;
pub(crate) use spread::Design;
use spread::Spread;

use crate::diagnostic::Result;
use crate::engine::context::{Caches, Context};
use crate::engine::cost::Cost;
use crate::engine::stats::Stats;
use crate::engine::tables::{self, Answer, Refusal, Request};
use crate::eval::World;
use crate::grid::Cursor;
use crate::plan::{Kernels, Local, Method, StopInputs};

/// Rules that may keep a grid busy are not taken on if more than one cell in so many changes.
const CROWDED: usize = 64;
/// The cost of a cell's turn, without its pushes.
const TURN: Cost = 3;

pub(crate) struct Automaton {
    local: Local,
    /// `None` if the stops are left to the run loop, step by step.
    stop_inputs: Option<StopInputs>,
    pub is_cyclic: bool,
    /// With the end of the grid's log as it left it.
    loaded: Option<(Spread, Cursor)>,
}

impl Automaton {
    /// `None` if the plan does not allow it.
    pub fn new(allowed: &Kernels) -> Option<Automaton> {
        let (local, stop_inputs) =
            (allowed.automaton.clone().ok()?, allowed.stop_inputs.clone().ok());
        Some(Automaton { local, stop_inputs, is_cyclic: allowed.is_cyclic, loaded: None })
    }

    /// If something else has changed the grid: how many changes the last load served.
    pub fn unload_if_stale(&mut self, world: &World) -> Option<u64> {
        let stale = self.loaded.take_if(|(_, cursor)| *cursor != world.grid.log.end());
        stale.map(|(spread, _)| spread.turns)
    }

    /// It tells `goes_on` now and then how many passes it has made, and at what cost.
    pub fn burst(
        &mut self,
        world: &mut World,
        caches: &Caches,
        stats: &mut Stats,
        mut request: Request,
        declines_a_crowd: bool,
        mut goes_on: impl FnMut(i64, Cost) -> bool,
    ) -> Result<Answer> {
        let cells = world.grid.layout.cells();
        if cells < world.tuning.thresholds.automaton_cells {
            return Ok(Answer::Declined("the grid is too small to repay its table"));
        }
        if self.loaded.is_none() {
            world.spend(cells / 16)?;
            let most = if declines_a_crowd { cells / CROWDED } else { usize::MAX };
            match self.load(&caches.on(world), request, most) {
                Ok(spread) => self.loaded = Some((spread, Cursor::default())),
                Err(NotLoaded::Refused(reason)) => return Ok(Answer::Declined(reason)),
                Err(NotLoaded::Crowded) => return Ok(Answer::Outrun(None)),
            }
        }
        let Some((spread, cursor)) = &mut self.loaded else { return Ok(Answer::NotNow) };
        if self.stop_inputs.is_none() {
            request.most = 1;
        } else if self.is_cyclic {
            request.most = request.busy_passes();
        }
        let pushes = spread.design.effects.iter().map(|effect| effect.reach() as u64).max();
        let (turn, turns, mut is_outrun) = (TURN + pushes.unwrap_or(0), spread.turns, false);
        let burst = spread.burst(world, caches, request, |passes, turns| {
            is_outrun = !goes_on(passes, turns * turn);
            !is_outrun
        })?;
        *cursor = world.grid.log.end();
        let passes = burst.passes as u64 * request.phases(world.program).len() as u64;
        stats.count(Method::Automaton, passes, spread.turns - turns);
        stats.tiled_passes += std::mem::take(&mut spread.tiled_passes);
        self.loaded.take_if(|_| is_outrun);
        Ok(match Some(burst).filter(|burst| burst.passes > 0) {
            burst if is_outrun => Answer::Outrun(burst),
            Some(burst) => Answer::Made(burst),
            None => Answer::NotNow,
        })
    }

    fn load(
        &mut self,
        context: &Context,
        request: Request,
        most: usize,
    ) -> std::result::Result<Spread, NotLoaded> {
        let no_inputs = StopInputs::default();
        let mut design =
            self.design(context, request, self.stop_inputs.as_ref().unwrap_or(&no_inputs));
        // The counters may be what makes the table too large.
        let may_drop = |stop_inputs: &mut StopInputs| {
            !stop_inputs.has_sets && !stop_inputs.counters.is_empty()
        };
        if design.is_err() && self.stop_inputs.take_if(may_drop).is_some() {
            design = self.design(context, request, &no_inputs);
        }
        let stop_inputs = self.stop_inputs.as_ref().unwrap_or(&no_inputs);
        Spread::load(context, design.map_err(NotLoaded::Refused)?, stop_inputs, most)
    }

    fn design(
        &self,
        context: &Context,
        request: Request,
        stop_inputs: &StopInputs,
    ) -> std::result::Result<Arc<Design>, Refusal> {
        let (cache, key) =
            (&context.caches.code.automata, (request.phase, stop_inputs.counters.is_empty()));
        if let Some(design) = cache.fitting(context, &key).next() {
            return Ok(design);
        }
        let phases = request.phases(context.world.program);
        let other = cache.fitting_but_for_size(context, &key).next();
        let design = match other.and_then(|other| other.resized(context, phases, stop_inputs)) {
            Some(design) => Arc::new(design),
            None => Arc::new(Design::new(context, phases, &self.local, stop_inputs)?),
        };
        if let Some(assumptions) =
            tables::assumptions(context, phases, (&self.local, stop_inputs), design.tallies())
        {
            cache.add(key, assumptions, design.clone());
        }
        Ok(design)
    }
}
