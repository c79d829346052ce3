//! The automaton for some rules, and a grid that is loaded into it.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::changes::Changes;
use super::dfa::Dfa;
use super::effects::{Effect, PlainBfs, Stamp, small_frontier_of, timers_of};
use super::frontier::{Frontier, SmallFrontier};
use super::load::{NotLoaded, load};
use super::table::{HALO, Transitions};
use super::timer::Timer;
use crate::engine::context::Context;
use crate::engine::tables::between::BetweenSteps;
use crate::engine::tables::classes::Classes;
use crate::engine::tables::counters::Counters;
use crate::engine::tables::decisions::Decisions;
use crate::engine::tables::tally::Tally;
use crate::engine::tables::{self, Refusal};
use crate::eval::FastPaths;
use crate::grid::{KINDS, SINCE};
use crate::plan::{Local, StopInputs, rules_of};
use crate::program::{Op, Phase, Rule};

/// What the table was made from, and what goes with it in any layout.
struct Basis {
    tallies: Vec<Tally>,
    classes: Classes,
    counters: Counters,
    /// They are empty.
    timers: Vec<Timer>,
}

/// The rules in the form in which they run on one layout. It holds no cells.
pub(crate) struct Design {
    pub(super) table: Arc<Transitions>,
    basis: Arc<Basis>,
    /// Both by event.
    pub(super) effects: Vec<Effect>,
    pub(super) floods: Vec<Option<PlainBfs>>,
    pub(super) small: SmallFrontier,
    /// Only the ages that a rule still waits for are kept, since nothing else can read one.
    pub(super) keeps_only_timers: bool,
    needs_each_step: bool,
}

pub(super) struct Spread {
    pub design: Arc<Design>,
    pub timers: Vec<Timer>,
    pub between: BetweenSteps,
    pub frontier: Frontier,
    /// The event whose flood is under way.
    pub flooding: Option<usize>,
    /// The cells of this pass, by event.
    pub lists: Vec<Vec<u32>>,
    pub wave_ends: Vec<usize>,
    pub changes: Changes,
    /// How many turns cells have had.
    pub turns: u64,
    /// The passes in tiles that are yet to be counted, and how often tiles have not paid.
    pub tiled_passes: u64,
    pub tile_failures: u32,
}

impl Design {
    pub(super) fn new(
        context: &Context,
        phases: &[Phase],
        local: &Local,
        stop_inputs: &StopInputs,
    ) -> Result<Design, Refusal> {
        let (world, layout) = (context.world, &context.world.grid.layout);
        let (counters, mut classes) = Counters::with_classes(context, local, stop_inputs)?;
        let budget = tables::budget(world);
        let decisions = Decisions::new(context, phases, local, &classes.values, budget)?;
        let (tallies, too_many) = (&decisions.tallies[..], "a cell can be in more than 254 states");
        if !tallies.iter().flat_map(Tally::every_offset).all(|offset| layout.within_halo(offset)) {
            return Err("a range is too wide for a grid of this size");
        }
        if tallies.iter().any(Tally::goes_by_row) {
            classes.tell_rows_apart(world.grid.size[1]).ok_or(too_many)?;
        }
        let dfa = Dfa::build(&decisions, &classes, budget / 16).ok_or(too_many)?;
        let mut table = Transitions::new(&decisions, &classes, &counters, &dfa).ok_or(too_many)?;
        table.kind_of[usize::from(HALO)] = world.grid.planes[KINDS].blank.code() as u8;
        let timers =
            timers_of(&table, &decisions.waits, world.tuning.allows(FastPaths::DELAY_QUEUES));
        let basis = Arc::new(Basis { tallies: decisions.tallies, classes, counters, timers });
        Design::laid_out(context, phases, stop_inputs, (Arc::new(table), basis))
    }

    /// The same table for a grid of another size, if that has no bearing on it.
    pub(super) fn resized(
        &self,
        context: &Context,
        phases: &[Phase],
        stop_inputs: &StopInputs,
    ) -> Option<Design> {
        (!self.basis.classes.go_by_size()).then_some(())?;
        Design::laid_out(context, phases, stop_inputs, (self.table.clone(), self.basis.clone()))
            .ok()
    }

    fn laid_out(
        context: &Context,
        phases: &[Phase],
        stop_inputs: &StopInputs,
        (table, basis): (Arc<Transitions>, Arc<Basis>),
    ) -> Result<Design, Refusal> {
        let (world, Basis { tallies, timers, .. }) = (context.world, &*basis);
        let rules: Vec<&Rule> = rules_of(phases).collect();
        let effect = |event| Effect::of(event, context, &rules, (&table, tallies, timers));
        let effects: Option<Vec<Effect>> = table.events.iter().map(effect).collect();
        let mut effects = effects.ok_or("a value that a rule writes fails")?;
        let shows_ages = world.program.graph.nodes().any(|(_, node)| node.op == Op::Age);
        let keeps_only_timers = world.program.phases.len() == phases.len() && !shows_ages;
        if world.grid.planes[SINCE].is_used() && !keeps_only_timers {
            effects[1..].iter_mut().for_each(|effect| effect.stamps.push(Stamp::SINCE));
        }
        let flood = |event| PlainBfs::of(event, &table, &effects, timers);
        // It makes many steps with no pause between them.
        let has_small =
            !stop_inputs.needs_each_step() && world.tuning.allows(FastPaths::SMALL_FRONTIER);
        Ok(Design {
            floods: (0..effects.len()).map(flood).collect(),
            small: if has_small {
                small_frontier_of(&table, &effects)
            } else {
                SmallFrontier::new(|_| None)
            },
            table,
            basis,
            effects,
            keeps_only_timers,
            needs_each_step: stop_inputs.needs_each_step(),
        })
    }

    pub(super) fn tallies(&self) -> &[Tally] {
        &self.basis.tallies
    }

    /// Whether nothing need be done between two waves of this event.
    pub(super) fn is_silent(&self, event: usize) -> bool {
        !self.needs_each_step && self.effects[event].counters == [0; 2]
    }
}

impl Spread {
    /// Takes in the world's cells, unless more than `most` are about to change.
    pub fn load(
        context: &Context,
        design: Arc<Design>,
        stop_inputs: &StopInputs,
        most: usize,
    ) -> Result<Spread, NotLoaded> {
        let (world, table) = (context.world, &design.table);
        let Basis { tallies, classes, counters, timers } = &*design.basis;
        let (len, mut timers) = (world.grid.layout.len(), timers.clone());
        // At worst each cell is in the queue, in a list and in every timer.
        let fits = world.allow_per_cell(1 + 4 * (2 + timers.len()), "the automaton").is_ok();
        if !fits || u32::try_from(len).is_err() {
            return Err(NotLoaded::Refused("its queue would need too much memory"));
        }
        let (mut cells, mut listed) = (vec![0; len], Vec::new());
        let mut waiting: BTreeMap<(i64, u8), Vec<u32>> = BTreeMap::new();
        let timed = timers.iter().fold(0_u64, |kinds, timer| kinds | 1 << timer.kind);
        load(world, table, tallies, classes, &mut cells, |cell, state| {
            let kind = table.kind_of[usize::from(state)];
            if table.is_listed[usize::from(state)] {
                listed.push(cell as u32);
            }
            if timed >> kind & 1 == 1 {
                let since = world.grid.planes[SINCE].cells.code(cell);
                waiting.entry((since, kind)).or_default().push(cell as u32);
            }
            listed.len() <= most
        })?;
        for ((since, kind), cells) in waiting {
            let own = timers.iter_mut().filter(|timer| timer.kind == usize::from(kind));
            own.for_each(|timer| timer.start(since, &cells));
        }
        let mut between = BetweenSteps::new(context, stop_inputs, counters);
        between.count(world.tuning.level, &table.counters_of, &cells);
        Ok(Spread {
            lists: vec![Vec::new(); design.effects.len()],
            frontier: Frontier::new(cells, listed, world.tuning.allows(FastPaths::SMALL_FRONTIER)),
            design,
            timers,
            between,
            flooding: None,
            wave_ends: Vec::new(),
            changes: Changes::default(),
            turns: 0,
            tiled_passes: 0,
            tile_failures: 0,
        })
    }
}
