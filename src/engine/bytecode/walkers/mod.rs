//! Whole steps of a few walkers, by bytecode that is linked to one grid.
//!
//! With one ant on a grid, nearly all of a step would go on what surrounds the rules: positions,
//! version stamps, the change log, reports and costs. A *stint* makes thousands of steps without
//! those. A cell is an index and one [`word`] in a [`cache`], so a move is an exclusive or, and the
//! log gets one entry at the end. That is some six times as fast as the
//! [active lists](crate::engine::bfs) that it takes over.
//!
//! It is speculative. Every write goes into an undo journal, and a step that meets anything unusual
//! (an opcode that [`vm`] lacks, a run error, a stop that holds, a crowd) is rolled back and left to
//! the general path. So it applies to any file, and pays on those whose steps are mostly plain.

mod board;
mod cache;
mod link;
mod pass;
mod stint;
mod vm;
mod word;

use board::{Board, Readers};
use cache::Map;
use link::Linked;
use word::Lanes;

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
    pub near: PlaneSet,
    pub watched: PlaneSet,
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
    /// The grid's epoch and the lanes that `linked` is for.
    linked_for: Option<(u64, Lanes)>,
    /// `None` if the file has no linked form.
    linked: Option<(Linked, Readers)>,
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
        let layout = Lanes::of(&world.grid).map(|lanes| (world.grid.epoch, lanes));
        if self.linked_for != layout {
            self.linked = (layout.as_ref())
                .and_then(|(_, lanes)| Linked::new((&context, lanes), lists, wanted.stops));
            self.linked_for = layout;
        }
        let (Some((_, lanes)), Some((globals, (linked, readers)))) = (
            &self.linked_for,
            self.linked.as_mut().and_then(|linked| Some((linked.0.globals(&context)?, linked))),
        ) else {
            self.back_off(world);
            return Ok(Progress::default());
        };
        self.map.fit(world);
        let (program, dice, mut ended) = (world.program, world.dice_of_case(), None);
        world.write(|grid| {
            let mut board =
                Board::new((grid, &mut self.map), (lanes, readers), (program, dice), globals);
            board.take_lists(lists);
            let (time, progress) = stint::run(&mut board, linked, start, wanted);
            let (globals, changes) = board.end(lists);
            ended = Some((time, progress, globals));
            Ok(changes)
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
