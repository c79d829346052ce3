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
use crate::eval::{FastPaths, PlanChoice, World};
use crate::grid::{Address, BLOCK, CellSet, Cursor, KINDS, PlaneSet, minus, ones};
use crate::plan::{KindSet, Method};

/// One for each phase that is on bytecode.
#[derive(Default)]
pub(crate) struct ActiveLists {
    /// By phase.
    lists: Vec<Option<ActiveList>>,
    /// The grid's version when they last took in every change, and how far they have read its log.
    version: Moment,
    cursor: Cursor,
    /// The grid's epoch, on which the cells' indices depend.
    epoch: u64,
}

struct ActiveList {
    cells: Vec<Address>,
    /// By the index of a cell.
    is_listed: Vec<bool>,
    most_cells: usize,
    /// Cells may be lacking, so the next pass must be a sweep.
    is_stale: bool,
    /// `None` if every pass is a sweep.
    stencil: Option<Stencil>,
    subjects: KindSet,
}

impl ActiveLists {
    pub fn are_kept(world: &World) -> bool {
        world.plan != PlanChoice::Stepwise && world.tuning.allows(FastPaths::SKIP_CELLS)
    }

    /// For a phase that has gone over to another executor.
    pub fn forget(&mut self, phase: usize) {
        self.lists.get_mut(phase).map(Option::take);
    }

    #[inline(always)]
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
        let list = match self.lists.get_mut(phase) {
            Some(Some(list)) => list,
            _ => self.add(&context, scalar, phase),
        };
        scalar.begin_everywhere(&context)?;
        let (method, cells) = match list.is_stale {
            false => (Method::ActiveList, list.visit(&context, scalar)?),
            true => (Method::BytecodeSweep, list.rebuild(&context, scalar)?),
        };
        scalar.resolve(&context)?;
        let (staying, len) = (list.cells.len(), world.grid.layout.len());
        let report = scalar.commit(world)?;
        if !scalar.writes().is_empty() && len == world.grid.layout.len() {
            for list in self.lists.iter_mut().flatten() {
                for write in scalar.writes() {
                    list.wake_readers(world, write.cell, PlaneSet::of(write.plane));
                }
            }
            self.version = world.grid_version();
        }
        let cost = cost::of_bytecode(cells, scalar.routine().cost);
        Ok(Made {
            report,
            method,
            cells,
            busy_cells: (staying + scalar.writes().len()) as u64,
            cost,
        })
    }

    #[cold]
    fn add(&mut self, context: &Context, scalar: &ScalarPass, phase: usize) -> &mut ActiveList {
        let (world, rules) = (context.world, &context.world.program.phases[phase].rules);
        let stencil = Self::are_kept(world).then(|| Stencil::new(context, rules, scalar.routine()));
        self.lists.resize_with(self.lists.len().max(phase + 1), || None);
        self.lists[phase].insert(ActiveList {
            cells: Vec::new(),
            is_listed: Vec::new(),
            most_cells: 0,
            is_stale: true,
            stencil: stencil.flatten(),
            subjects: scalar.subjects,
        })
    }

    /// Takes in what other executors have written, and the tiles that have been added.
    #[inline(never)]
    fn catch_up(&mut self, world: &World) {
        let (grid, layout) = (&world.grid, &world.grid.layout);
        for list in self.lists.iter_mut().flatten().filter(|list| !list.is_stale) {
            list.is_stale = self.epoch != grid.epoch;
            list.is_listed.resize(list.is_listed.len().max(layout.len()), false);
            let planes = list.stencil.as_ref().map(|stencil| stencil.own.union(stencil.near));
            for places in grid.log.since(self.cursor, planes.unwrap_or_default()) {
                let wake = |list: &mut ActiveList, index: usize| {
                    // The log also names the places in halos, which are no cells.
                    let is_cell = || layout.index(layout.position(index)) == Some(index);
                    if !list.is_stale && layout.blocks().contains(&index) && is_cell() {
                        list.wake_readers(world, layout.address_at(index), PlaneSet::ALL);
                    }
                };
                match places {
                    CellSet::Cells(cells) => {
                        cells.iter().for_each(|&cell| wake(list, cell as usize))
                    }
                    CellSet::Blocks(blocks) => blocks.iter().for_each(|&(block, bits)| {
                        ones(bits).for_each(|bit| wake(list, block as usize * BLOCK + bit))
                    }),
                    CellSet::Everywhere => list.is_stale = true,
                }
            }
        }
        (self.version, self.cursor) = (world.grid_version(), grid.log.end());
        self.epoch = grid.epoch;
    }
}

impl ActiveList {
    /// Evaluates the listed cells, and says how many.
    #[inline(always)]
    fn visit(&mut self, context: &Context, scalar: &mut ScalarPass) -> Try<u64> {
        let (kinds, listed) = (&context.world.grid.planes[KINDS].cells, self.cells.len());
        let mut staying = 0;
        for nth in 0..listed {
            let cell = self.cells[nth];
            if self.subjects.has(kinds.bits(cell.index)) && scalar.visit(context, cell)? {
                self.cells[staying] = cell;
                staying += 1;
            } else {
                self.is_listed[cell.index] = false;
            }
        }
        self.cells.truncate(staying);
        context.world.spend(listed)?;
        Ok(listed as u64)
    }

    /// Evaluates every cell, lists those that stay active, and says how many it evaluated.
    #[inline(never)]
    fn rebuild(&mut self, context: &Context, scalar: &mut ScalarPass) -> Try<u64> {
        let layout = &context.world.grid.layout;
        self.cells.drain(..).for_each(|cell| self.is_listed[cell.index] = false);
        (self.is_stale, self.most_cells) = (self.stencil.is_none(), layout.cells() / 4 + 64);
        if !self.is_stale {
            self.is_listed.resize(layout.len(), false);
        }
        stepwise::by_bytecode(context, scalar, |cell| {
            if !self.is_stale {
                self.insert(cell)
            }
        })
    }

    #[inline(always)]
    fn insert(&mut self, cell: Address) {
        if !std::mem::replace(&mut self.is_listed[cell.index], true) {
            self.cells.push(cell);
            self.is_stale |= self.cells.len() > self.most_cells;
        }
    }

    #[inline(always)]
    fn wake(&mut self, world: &World, cell: Address) {
        if self.subjects.has(world.grid.planes[KINDS].cells.bits(cell.index)) {
            self.insert(cell);
        }
    }

    #[inline(always)]
    fn wake_readers(&mut self, world: &World, changed: Address, planes: PlaneSet) {
        let Some(stencil) = self.stencil.as_ref().filter(|_| !self.is_stale) else { return };
        let (is_own, is_near) = (stencil.own.meets(planes), stencil.near.meets(planes));
        if is_own {
            self.wake(world, changed);
        }
        if is_near {
            self.wake_neighbours(world, changed);
        }
    }

    #[inline(never)]
    fn wake_neighbours(&mut self, world: &World, changed: Address) {
        let stencil = self.stencil.take();
        for &offset in stencil.iter().flat_map(|stencil| &stencil.offsets) {
            if let Some(reader) =
                world.locate(minus(changed.pos, offset)).filter(|at| at.is_stored())
            {
                self.wake(world, reader);
            }
        }
        self.stencil = stencil;
    }
}
