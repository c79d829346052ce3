//! A grid under a push table, and its making.

use std::collections::BTreeMap;

use super::changes::Changes;
use super::effects::{Effect, Flood, Stamp, relay_of, timers_of};
use super::front::{Front, Relay};
use super::load::{Refusal, load};
use super::situations::Situations;
use super::table::{HALO, PushTable};
use super::timer::Timer;
use crate::engine::kernels::decisions::Decisions;
use crate::engine::kernels::gauges::Gauges;
use crate::engine::kernels::tally::Tally;
use crate::engine::kernels::traits::Classes;
use crate::engine::kernels::{shows_ages, table_budget};
use crate::engine::reference::Eval;
use crate::engine::world::World;
use crate::grid::{KINDS, SINCE};
use crate::plan::{Local, Watch, rules_of};
use crate::program::{Phase, Rule};

/// The rules in the form in which they run.
pub(super) struct Design {
    pub table: PushTable,
    tallies: Vec<Tally>,
    classes: Classes,
    /// Both by event.
    pub effects: Vec<Effect>,
    pub floods: Vec<Option<Flood>>,
    pub relay: Relay,
    /// Only the ages that a rule still waits for are kept, since nothing else can read one.
    pub skimps_on_ages: bool,
}

pub(super) struct Spread {
    pub design: Design,
    pub timers: Vec<Timer>,
    pub gauges: Gauges,
    pub front: Front,
    /// The event whose flood is under way.
    pub flooding: Option<usize>,
    /// The cells of this pass, by event.
    pub lists: Vec<Vec<u32>>,
    pub wave_ends: Vec<usize>,
    pub changes: Changes,
    /// How many turns cells have had.
    pub turns: u64,
}

impl Spread {
    /// It holds no cells yet. `None` if no table of a byte does for these rules.
    pub fn new(eval: &Eval, phases: &[Phase], local: &Local, watch: &Watch) -> Option<Spread> {
        let (world, layout) = (eval.world, &eval.world.grid.layout);
        let (gauges, mut classes) = Gauges::with_classes(eval, local, watch)?;
        let budget = table_budget(world);
        let decisions = Decisions::new(eval, phases, local, &classes.values, budget)?;
        let tallies = &decisions.tallies[..];
        if !tallies.iter().flat_map(Tally::every_offset).all(|offset| layout.within_halo(offset)) {
            return None;
        }
        if tallies.iter().any(Tally::goes_by_row) {
            classes.tell_rows_apart(world.grid.size[1])?;
        }
        let situations = Situations::explore(&decisions, &classes, budget / 16)?;
        let mut table = PushTable::new(&decisions, &classes, &gauges, &situations)?;
        table.kind_of[usize::from(HALO)] = world.grid.planes[KINDS].blank.code() as u8;

        let (timers, rules): (_, Vec<&Rule>) =
            (timers_of(&table, &decisions.waits), rules_of(phases).collect());
        let effect = |event| Effect::of(event, eval, &rules, (&table, tallies, &timers));
        let mut effects: Vec<Effect> = table.events.iter().map(effect).collect::<Option<_>>()?;
        let skimps_on_ages = world.program.phases.len() == phases.len() && !shows_ages(world);
        if world.grid.planes[SINCE].is_used() && !skimps_on_ages {
            effects[1..].iter_mut().for_each(|effect| effect.stamps.push(Stamp::SINCE));
        }
        let floods = (0..effects.len()).map(|event| Flood::of(event, &table, &effects, &timers));
        let floods = floods.collect();
        Some(Spread {
            lists: vec![Vec::new(); effects.len()],
            design: Design {
                relay: relay_of(&table, &effects),
                table,
                tallies: decisions.tallies,
                classes,
                effects,
                floods,
                skimps_on_ages,
            },
            timers,
            gauges,
            front: Front::new(Vec::new(), Vec::new()),
            flooding: None,
            wave_ends: Vec::new(),
            changes: Changes::default(),
            turns: 0,
        })
    }

    /// Takes in the world's cells, unless more than `most` are about to change.
    pub fn load(&mut self, world: &World, most: usize) -> Result<(), Refusal> {
        let (layout, Design { table, tallies, classes, .. }) = (&world.grid.layout, &self.design);
        // At worst each cell is in the queue, in a list and in every timer.
        let fits = world.allow_per_cell(1 + 4 * (2 + self.timers.len()), "a push table").is_ok();
        if !fits || u32::try_from(layout.len()).is_err() {
            return Err(Refusal::Unfit);
        }
        let (mut cells, mut listed) = (vec![0; layout.len()], Vec::new());
        let mut waiting: BTreeMap<(i64, u8), Vec<u32>> = BTreeMap::new();
        let timed = self.timers.iter().fold(0_u64, |kinds, timer| kinds | 1 << timer.kind);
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
            let own = self.timers.iter_mut().filter(|timer| timer.kind == usize::from(kind));
            own.for_each(|timer| timer.start(since, &cells));
        }
        self.gauges.count(world.tuning.level, &table.gauges_of, &cells);
        self.front = Front::new(cells, listed);
        Ok(())
    }
}
