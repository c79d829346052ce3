//! Bytecode on a list of active cells that lasts from step to step.
//!
//! A cell joins a phase's list when a value in its [stencil](super::stencil) changes. It leaves
//! after its visit, unless it moved, waited, drew, or read a var, the clock or a query. A pass with
//! a walker or two then takes some ten nanoseconds, on a grid of any size. A list that grows long
//! is dropped, and is found again by a sweep.

use super::stencil::Stencil;
use crate::engine::bytecode::{ScalarPass, Wakes};
use crate::engine::context::{Caches, Context, Try};
use crate::engine::cost::{self, Made};
use crate::engine::stepwise;
use crate::eval::world::Moment;
use crate::eval::{FastPaths, PassReport, PlanChoice, World};
use crate::grid::{Address, BLOCK, CellSet, Cursor, KINDS, PlaneSet, ones};
use crate::plan::{KindSet, Method};
use crate::program::Phase;

/// A stint does not begin on a longer list.
const MOST_WALKERS: usize = 32;

/// One for each phase that is on bytecode.
#[derive(Default)]
pub(crate) struct ActiveLists {
    /// By phase.
    lists: Vec<ActiveList>,
    /// The grid's version when they last took in every change, and how far they have read its log.
    version: Moment,
    cursor: Cursor,
    /// The grid's epoch, on which the cells' indices depend.
    epoch: u64,
}

#[derive(Default)]
struct ActiveList {
    cells: Vec<Address>,
    /// By the index of a cell.
    is_listed: Vec<bool>,
    most_cells: usize,
    /// A pass over a shorter list is not weighed. It is 0 unless the list is whole.
    few_cells: usize,
    /// No cell is lacking, so the next pass need not be a sweep.
    is_whole: bool,
    /// Its planes are empty if every pass is a sweep.
    stencil: Stencil,
    subjects: KindSet,
    has_begun: bool,
    are_blanks_active: bool,
}

impl ActiveLists {
    pub fn are_kept(world: &World) -> bool {
        world.plan != PlanChoice::Stepwise && world.tuning.allows(FastPaths::SKIP_CELLS)
    }

    /// For a phase that has gone over to another executor.
    pub fn forget(&mut self, phase: usize) {
        self.lists.get_mut(phase).map(std::mem::take);
    }

    /// How many cells the next pass of a phase visits, if its list is up to date and so short that
    /// no other executor could be faster.
    #[inline(always)]
    pub fn few_waiting(&self, world: &World, phase: usize) -> Option<usize> {
        match self.lists.get(phase) {
            Some(list)
                if list.cells.len() < list.few_cells && self.version == world.grid_version() =>
            {
                Some(list.cells.len())
            }
            _ => None,
        }
    }

    /// Lends all lists to a stint, if each phase with rules has one that is whole and short.
    pub fn lend<T>(
        &mut self,
        world: &mut World,
        stint: impl FnOnce(&mut World, &mut [Wakes]) -> T,
    ) -> Option<T> {
        let phases = &world.program.phases;
        self.lists.resize_with(self.lists.len().max(phases.len()), ActiveList::default);
        let is_ready = |(list, phase): (&ActiveList, &Phase)| {
            phase.rules.is_empty()
                || list.is_whole && !list.are_blanks_active && list.cells.len() <= MOST_WALKERS
        };
        (self.version == world.grid_version() && self.lists.iter().zip(phases).all(is_ready))
            .then_some(())?;
        let lend = |list: &mut ActiveList| Wakes {
            subjects: list.subjects,
            near: list.stencil.near,
            watched: list.stencil.watched,
            readers: list.stencil.readers.iter().map(|reader| reader.0).collect(),
            cells: list
                .cells
                .drain(..)
                .inspect(|cell| list.is_listed[cell.index] = false)
                .map(|cell| cell.index as u32)
                .collect(),
        };
        let mut lent: Vec<Wakes> = self.lists.iter_mut().map(lend).collect();
        let result = stint(world, &mut lent);
        for (list, lent) in self.lists.iter_mut().zip(lent) {
            list.take_in_tiles(world);
            lent.cells
                .into_iter()
                .for_each(|cell| list.insert(&world.grid.layout.address_at(cell as usize)));
        }
        self.version = world.grid_version();
        Some(result)
    }

    pub fn set_few(&mut self, phase: usize, cells: usize) {
        if let Some(list) = self.lists.get_mut(phase).filter(|list| list.is_whole) {
            list.few_cells = cells;
        }
    }

    /// A pass over a list that is up to date.
    #[inline(never)]
    pub fn pass_over_list(
        &mut self,
        world: &mut World,
        caches: &Caches,
        scalar: &mut ScalarPass,
        phase: usize,
    ) -> Try<PassReport> {
        let (context, list) = (caches.on(world), &mut self.lists[phase]);
        scalar.begin_everywhere(&context)?;
        // The first cell is visited last. If no other has done anything, it can write at once.
        let (kinds, mut staying) = (&world.grid.planes[KINDS].cells, 0);
        let mut last: Option<Address> = None;
        for nth in 0..list.cells.len() {
            let cell = &list.cells[nth];
            if !scalar.subjects.has(kinds.bits(cell.index)) {
                list.is_listed[cell.index] = false;
            } else if last.is_none() {
                last = Some(*cell);
            } else if scalar.visit(&context, cell)? {
                list.cells[staying] = list.cells[nth];
                staying += 1;
            } else {
                list.is_listed[cell.index] = false;
            }
        }
        list.cells.truncate(staying);
        let Some(last) = &last else { return Ok(PassReport::default()) };
        list.is_listed[last.index] = false;
        if !scalar.holds_nothing() {
            if scalar.visit(&context, last)? {
                list.insert(last);
            }
            return self.finish(world, caches, scalar);
        }
        let lists = &mut self.lists[..];
        if scalar.visit_and_write(
            (world, caches),
            last,
            #[inline(always)]
            |world, cell, planes| wake_all(lists, world, cell, planes),
        )? {
            self.lists[phase].wake(last, world.grid.planes[KINDS].cells.bits(last.index));
        }
        self.version = world.grid_version();
        Ok(scalar.report())
    }

    /// A pass over the list, or else a sweep that finds it again.
    pub fn pass(
        &mut self,
        world: &mut World,
        caches: &Caches,
        scalar: &mut ScalarPass,
        phase: usize,
    ) -> Try<Made> {
        let context = caches.on(world);
        if self.version != world.grid_version() {
            self.catch_up(world);
        }
        if self.lists.get(phase).is_none_or(|list| !list.has_begun) {
            self.add(&context, scalar, phase);
        }
        let (method, cells, report) = if self.lists[phase].is_whole {
            let cells = self.lists[phase].cells.len();
            world.spend(cells)?;
            (Method::ActiveList, cells as u64, self.pass_over_list(world, caches, scalar, phase)?)
        } else {
            scalar.begin_everywhere(&context)?;
            let cells = self.lists[phase].rebuild(&context, scalar)?;
            (Method::BytecodeSweep, cells, self.finish(world, caches, scalar)?)
        };
        let cost = cost::of_bytecode(cells, scalar.cost());
        let busy_cells =
            (self.lists[phase].cells.len() / 4).max(scalar.writes().cells.len()) as u64;
        Ok(Made { report, method, cells, busy_cells, cost })
    }

    /// Makes the writes, and wakes their readers in every list.
    #[inline(never)]
    fn finish(
        &mut self,
        world: &mut World,
        caches: &Caches,
        scalar: &mut ScalarPass,
    ) -> Try<PassReport> {
        scalar.resolve(&caches.on(world))?;
        let report = scalar.commit(world)?;
        for (cell, planes) in &scalar.writes().cells {
            wake_all(&mut self.lists, world, cell, *planes);
        }
        self.version = world.grid_version();
        Ok(report)
    }

    #[cold]
    fn add(&mut self, context: &Context, scalar: &ScalarPass, phase: usize) {
        let (world, rules) = (context.world, &context.world.program.phases[phase].rules);
        let stencil = Self::are_kept(world).then(|| Stencil::new(context, rules, scalar.routine()));
        self.lists.resize_with(self.lists.len().max(phase + 1), ActiveList::default);
        self.lists[phase].stencil = stencil.flatten().unwrap_or_default();
        (self.lists[phase].subjects, self.lists[phase].has_begun) = (scalar.subjects, true);
    }

    /// Takes in what other executors have written, and the tiles that have been added.
    #[inline(never)]
    fn catch_up(&mut self, world: &World) {
        let (grid, layout) = (&world.grid, &world.grid.layout);
        for list in self.lists.iter_mut().filter(|list| list.is_whole) {
            if self.epoch != grid.epoch {
                list.give_up();
            }
            list.is_listed.resize(list.is_listed.len().max(layout.len()), false);
            for places in grid.log.since(self.cursor, list.stencil.own.union(list.stencil.near)) {
                let wake = |list: &mut ActiveList, index: usize| {
                    // The log also names the places in halos, which are no cells.
                    let is_cell = || layout.index(layout.position(index)) == Some(index);
                    if list.is_whole && layout.blocks().contains(&index) && is_cell() {
                        let kind = grid.planes[KINDS].cells.bits(index);
                        list.wake_readers(world, (&layout.address_at(index), kind), PlaneSet::ALL);
                    }
                };
                match places {
                    CellSet::Cells(cells) => {
                        cells.iter().for_each(|&cell| wake(list, cell as usize))
                    }
                    CellSet::Blocks(blocks) => blocks.iter().for_each(|&(block, bits)| {
                        ones(bits).for_each(|bit| wake(list, block as usize * BLOCK + bit))
                    }),
                    CellSet::Everywhere => list.give_up(),
                }
            }
        }
        (self.version, self.cursor) = (world.grid_version(), grid.log.end());
        self.epoch = grid.epoch;
    }
}

#[inline(always)]
fn wake_all(lists: &mut [ActiveList], world: &World, cell: &Address, planes: PlaneSet) {
    if world.is_endless() {
        lists.iter_mut().for_each(|list| list.take_in_tiles(world));
    }
    let kind = world.grid.planes[KINDS].cells.bits(cell.index);
    for list in lists {
        list.wake_readers(world, (cell, kind), planes);
    }
}

impl ActiveList {
    /// The cells of a new tile are blanks among blanks, which mostly need no visit.
    #[inline(never)]
    fn take_in_tiles(&mut self, world: &World) {
        if self.is_whole && self.is_listed.len() < world.grid.layout.len() {
            self.is_listed.resize(world.grid.layout.len(), false);
            if self.are_blanks_active {
                self.give_up();
            }
        }
    }

    #[cold]
    fn give_up(&mut self) {
        (self.is_whole, self.few_cells) = (false, 0);
    }

    /// Evaluates every cell, lists those that stay active, and says how many it evaluated.
    #[inline(never)]
    fn rebuild(&mut self, context: &Context, scalar: &mut ScalarPass) -> Try<u64> {
        let layout = &context.world.grid.layout;
        self.cells.drain(..).for_each(|cell| self.is_listed[cell.index] = false);
        self.is_whole = self.stencil.own != PlaneSet::default();
        self.are_blanks_active = scalar.are_blanks_active;
        self.most_cells = layout.cells() / 4 + 64;
        for (offset, shift) in &mut self.stencil.readers {
            *shift = layout.within_halo(*offset).then(|| layout.shift(*offset));
        }
        if self.is_whole {
            self.is_listed.resize(layout.len(), false);
        }
        stepwise::by_bytecode(context, scalar, |cell| {
            if self.is_whole {
                self.insert(&cell)
            }
        })
    }

    #[inline(always)]
    fn insert(&mut self, cell: &Address) {
        if !std::mem::replace(&mut self.is_listed[cell.index], true) {
            self.cells.push(*cell);
            if self.cells.len() > self.most_cells {
                self.give_up();
            }
        }
    }

    #[inline(always)]
    fn wake(&mut self, cell: &Address, kind: i64) {
        if self.subjects.has(kind) {
            self.insert(cell);
        }
    }

    /// The changed cell comes with its new kind.
    #[inline(always)]
    fn wake_readers(&mut self, world: &World, (cell, kind): (&Address, i64), planes: PlaneSet) {
        if self.is_whole {
            if self.stencil.own.meets(planes) {
                self.wake(cell, kind);
            }
            if self.stencil.near.meets(planes) {
                self.wake_neighbours(world, cell);
            }
        }
    }

    #[inline(never)]
    fn wake_neighbours(&mut self, world: &World, changed: &Address) {
        let kinds = &world.grid.planes[KINDS].cells;
        for nth in 0..self.stencil.readers.len() {
            let mut reader = Address::default();
            let (offset, shift) = &self.stencil.readers[nth];
            // A halo shows the kind that lies there, and most neighbours are no subjects.
            let seen = shift.map(|shift| kinds.bits(changed.index.wrapping_add_signed(shift)));
            if seen.is_none_or(|kind| self.subjects.has(kind))
                && world.step(changed, offset, &mut reader)
                && reader.is_stored()
            {
                self.wake(&reader, kinds.bits(reader.index));
            }
        }
    }
}
