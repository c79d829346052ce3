//! Whole steps of a few walkers, by bytecode that is linked to one grid.
//!
//! With one ant on a grid, nearly all of a step would go on what surrounds the rules: positions,
//! version stamps, the change log, reports and costs. A *stint* makes thousands of steps without
//! those. A cell is only its index, the planes are borrowed once, and the log gets one entry at the
//! end. That is some three times as fast as the [active lists](crate::engine::bfs) it takes over.
//!
//! It is speculative. Every write goes into an undo journal, and a step that meets anything unusual
//! (an opcode that [`vm`] lacks, a run error, a stop that holds, a crowd) is rolled back and left to
//! the general path. So it applies to any file, and pays on those whose steps are mostly plain.

mod board;
mod link;
mod lists;
mod stint;
mod vm;

use board::{Board, Map};
use link::Linked;
use lists::{Lists, Readers};
use stint::Stint;

use crate::diagnostic::Result;
use crate::engine::context::Caches;
use crate::eval::World;
use crate::grid::{PlaneSet, Pos};
use crate::plan::KindSet;
use crate::program::{StopTest, Value, VarId};

/// A shorter stint does not repay its start, and doubles the wait for the next.
const SHORTEST_STINT: i64 = 32;

/// What a phase's active list knows of which cells to wake.
pub(crate) struct Wakes {
    pub subjects: KindSet,
    pub own: PlaneSet,
    pub near: PlaneSet,
    pub readers: Vec<Pos>,
    pub cells: Vec<u32>,
}

/// What the run loop wants of a stint.
pub(crate) struct Wanted<'a> {
    /// The time of its last step, at the latest.
    pub until: i64,
    pub stops: &'a [StopTest],
    /// The run loop must see each idle step, and whether phases that undo each other make one.
    pub minds_idling: bool,
    pub minds_undoing: bool,
}

#[derive(Default)]
pub(crate) struct Progress {
    pub passes: u64,
    pub cells: u64,
    pub drew: bool,
}

#[derive(Default)]
pub(crate) struct Walkers {
    /// With the grid's epoch, and `None` if the file has no linked form.
    linked: Option<(u64, Option<(Linked, Readers)>)>,
    map: Map,
    next_try: i64,
    failures: u32,
}

impl Walkers {
    #[inline]
    pub fn is_due(&self, world: &World) -> bool {
        world.time() >= self.next_try
    }

    pub fn back_off(&mut self, world: &World) {
        self.failures = (self.failures + 1).min(40);
        self.next_try = world.time().saturating_add(1 << self.failures);
    }

    /// Makes some steps, or none, and leaves in `lists` the cells that are active after those.
    pub fn stint(
        &mut self,
        (world, caches): (&mut World, &Caches),
        lists: &mut [Wakes],
        wanted: &Wanted,
    ) -> Result<Progress> {
        let (context, start) = (caches.on(world), world.time());
        self.linked.take_if(|linked| linked.0 != world.grid.epoch);
        let linked = self
            .linked
            .get_or_insert_with(|| (world.grid.epoch, Linked::new(&context, lists, wanted.stops)));
        let Some((globals, (linked, readers))) =
            linked.1.as_mut().and_then(|linked| Some((linked.0.globals(&context)?, linked)))
        else {
            self.back_off(world);
            return Ok(Progress::default());
        };
        self.map.fit(world);
        let (program, dice, mut ended) = (world.program, world.dice_of_case(), None);
        world.write(|grid| {
            let mut stint = Stint::new(
                Board::new(grid, &self.map.places, (program, dice), globals),
                linked,
                Lists::take(lists, &mut self.map.listed, readers),
            );
            let (time, progress) = stint.run(start, wanted);
            let (globals, changed, cells) = stint.end(lists);
            ended = Some((time, progress, globals));
            Ok((changed, cells))
        })?;
        let Some((time, progress, globals)) = ended else { return Ok(Progress::default()) };
        world.set_time(time);
        for (number, var) in program.vars.iter().enumerate() {
            world.set_var(VarId::new(number), Value::from_bits(globals[number], var.ty));
        }
        match time - start < SHORTEST_STINT && time < wanted.until {
            true => self.back_off(world),
            false => self.failures = 0,
        }
        world.spend(progress.cells as usize).map(|()| progress)
    }
}
