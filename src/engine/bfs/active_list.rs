//! Bytecode on a list of active cells that lasts from step to step.
//!
//! A cell joins a phase's list when a value in its [stencil](super::stencil) changes. It leaves
//! after its visit, unless it moved, waited, drew, or read a var, the clock or a query. A pass with
//! a walker or two then takes some ten nanoseconds, on a grid of any size. A list that grows long
//! is dropped, and is found again by a sweep.

use super::stencil::Stencil;
use crate::engine::bytecode::ScalarPass;
use crate::engine::context::{Caches, Context, Try};
use crate::engine::cost::{self, Made};
use crate::engine::stepwise;
use crate::eval::world::Moment;
use crate::eval::{FastPaths, PassReport, PlanChoice, World};
use crate::grid::{Address, BLOCK, CellSet, Cursor, KINDS, PlaneSet, ones};
use crate::plan::{KindSet, Method};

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
    /// How many stayed after the last pass.
    staying: usize,
    /// No cell is lacking, so the next pass need not be a sweep.
    is_whole: bool,
    /// Its planes are empty if every pass is a sweep.
    stencil: Stencil,
    /// `None` until the phase's first pass.
    subjects: Option<KindSet>,
}

impl ActiveLists {
    pub fn are_kept(world: &World) -> bool {
        world.plan != PlanChoice::Stepwise && world.tuning.allows(FastPaths::SKIP_CELLS)
    }

    /// For a phase that has gone over to another executor.
    pub fn forget(&mut self, phase: usize) {
        self.lists.get_mut(phase).map(std::mem::take);
    }

    /// How many cells the next pass of a phase visits, if its list is up to date.
    #[inline(always)]
    pub fn waiting(&self, world: &World, phase: usize) -> Option<usize> {
        match self.lists.get(phase) {
            Some(list) if list.is_whole && self.version == world.grid_version() => {
                Some(list.cells.len())
            }
            _ => None,
        }
    }

    /// A pass over a list that is up to date.
    #[inline(always)]
    pub fn pass_over_list(
        &mut self,
        world: &mut World,
        caches: &Caches,
        scalar: &mut ScalarPass,
        phase: usize,
    ) -> Try<PassReport> {
        let context = caches.on(world);
        scalar.begin_everywhere(&context)?;
        self.lists[phase].visit(&context, scalar)?;
        self.finish(world, caches, scalar)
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
        if self.lists.get(phase).is_none_or(|list| list.subjects.is_none()) {
            self.add(&context, scalar, phase);
        }
        let (method, cells, report) = match self.waiting(world, phase) {
            Some(cells) => (
                Method::ActiveList,
                cells as u64,
                self.pass_over_list(world, caches, scalar, phase)?,
            ),
            None => {
                scalar.begin_everywhere(&context)?;
                let cells = self.lists[phase].rebuild(&context, scalar)?;
                (Method::BytecodeSweep, cells, self.finish(world, caches, scalar)?)
            }
        };
        let cost = cost::of_bytecode(cells, scalar.routine().cost);
        let busy_cells = (self.lists[phase].staying + scalar.writes().cells.len()) as u64;
        Ok(Made { report, method, cells, busy_cells, cost })
    }

    /// Makes the writes, and wakes their readers in every list.
    #[inline(always)]
    fn finish(
        &mut self,
        world: &mut World,
        caches: &Caches,
        scalar: &mut ScalarPass,
    ) -> Try<PassReport> {
        scalar.resolve(&caches.on(world))?;
        let slabs = world.grid.layout.slabs();
        let report = scalar.commit(world)?;
        // New tiles are taken in from the log.
        if !scalar.writes().is_empty() && slabs == world.grid.layout.slabs() {
            for (cell, planes) in &scalar.writes().cells {
                let kind = world.grid.planes[KINDS].cells.bits(cell.index);
                for list in &mut self.lists {
                    list.wake_readers(world, (cell, kind), *planes);
                }
            }
            self.version = world.grid_version();
        }
        Ok(report)
    }

    #[cold]
    fn add(&mut self, context: &Context, scalar: &ScalarPass, phase: usize) {
        let (world, rules) = (context.world, &context.world.program.phases[phase].rules);
        let stencil = Self::are_kept(world).then(|| Stencil::new(context, rules, scalar.routine()));
        self.lists.resize_with(self.lists.len().max(phase + 1), ActiveList::default);
        self.lists[phase].stencil = stencil.flatten().unwrap_or_default();
        self.lists[phase].subjects = Some(scalar.subjects);
    }

    /// Takes in what other executors have written, and the tiles that have been added.
    #[inline(never)]
    fn catch_up(&mut self, world: &World) {
        let (grid, layout) = (&world.grid, &world.grid.layout);
        for list in self.lists.iter_mut().filter(|list| list.is_whole) {
            list.is_whole = self.epoch == grid.epoch;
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
                    CellSet::Everywhere => list.is_whole = false,
                }
            }
        }
        (self.version, self.cursor) = (world.grid_version(), grid.log.end());
        self.epoch = grid.epoch;
    }
}

impl ActiveList {
    #[inline(always)]
    fn visit(&mut self, context: &Context, scalar: &mut ScalarPass) -> Try<()> {
        let (kinds, cells) = (&context.world.grid.planes[KINDS].cells, &mut self.cells[..]);
        let mut staying = 0;
        for nth in 0..cells.len() {
            let cell = &cells[nth];
            if scalar.subjects.has(kinds.bits(cell.index)) && scalar.visit_inline(context, cell)? {
                cells[staying] = cells[nth];
                staying += 1;
            } else {
                self.is_listed[cell.index] = false;
            }
        }
        context.world.spend(cells.len())?;
        self.cells.truncate(staying);
        self.staying = staying;
        Ok(())
    }

    /// Evaluates every cell, lists those that stay active, and says how many it evaluated.
    #[inline(never)]
    fn rebuild(&mut self, context: &Context, scalar: &mut ScalarPass) -> Try<u64> {
        let layout = &context.world.grid.layout;
        self.cells.drain(..).for_each(|cell| self.is_listed[cell.index] = false);
        self.is_whole = self.stencil.own != PlaneSet::default();
        self.most_cells = layout.cells() / 4 + 64;
        if self.is_whole {
            self.is_listed.resize(layout.len(), false);
        }
        let visited = stepwise::by_bytecode(context, scalar, |cell| {
            if self.is_whole {
                self.insert(&cell)
            }
        });
        self.staying = self.cells.len();
        visited
    }

    #[inline(always)]
    fn insert(&mut self, cell: &Address) {
        if !std::mem::replace(&mut self.is_listed[cell.index], true) {
            self.cells.push(*cell);
            if self.cells.len() > self.most_cells {
                self.is_whole = false;
            }
        }
    }

    #[inline(always)]
    fn wake(&mut self, cell: &Address, kind: i64) {
        if matches!(&self.subjects, Some(subjects) if subjects.has(kind)) {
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
        let (kinds, mut reader) = (&world.grid.planes[KINDS].cells, Address::default());
        for nth in 0..self.stencil.readers.len() {
            if world.step(changed, &self.stencil.readers[nth], &mut reader) && reader.is_stored() {
                self.wake(&reader, kinds.bits(reader.index));
            }
        }
    }
}
