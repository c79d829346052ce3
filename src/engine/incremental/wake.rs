//! Which cells to evaluate, given what has changed since code last ran.

use std::cell::Cell;
use std::ops::Range;

use super::bitset::CellList;
use super::compiled::Read;
use crate::engine::context::Context;
use crate::engine::simd::{Needs, Schedule, Source};
use crate::engine::{FastPaths, PlanChoice};
use crate::grid::{BLOCK, Border, CellSet, Cursor, KINDS, PlaneSet, vectorized};

/// Once in so many passes, a frontier is weighed against whole blocks again.
const PASSES_BETWEEN_WEIGHINGS: usize = 48;

/// The cells that code is to run on.
#[derive(Debug)]
pub(crate) enum Work {
    All,
    /// In rising order.
    Blocks(Vec<u32>),
    Cells(Vec<u32>),
}

/// The finest work that a caller can take.
#[derive(Clone, Copy)]
pub(super) enum Grain<'a> {
    Blocks,
    /// A cell may come twice.
    AnyCells,
    /// If there is a table, only the kinds that it names need to come.
    DistinctCells(Option<&'a [bool; 256]>),
}

/// Where a lane reads one source, and how far its changes have been followed.
struct Subscription {
    source: usize,
    cursor: Cursor,
    /// Distances in memory; and the same in unbroken ranges no longer than a block.
    shifts: Vec<isize>,
    ranges: Vec<Range<isize>>,
}

#[derive(Default)]
pub(super) struct Waker {
    subscriptions: Vec<Subscription>,
    /// Results of earlier runs say nothing of the next.
    pub is_stale: bool,
    /// Of the single cells that were woken when last weighed, the share that could act.
    acting_share: f32,
    /// How many runs in a row were on single cells.
    frontier_runs: usize,
    /// The last list of cells may name one twice.
    pub may_have_repeated: bool,
}

type Changes<'a> = [(&'a CellSet, &'a Subscription)];

impl Waker {
    pub fn new(footprint: &[(usize, isize)]) -> Waker {
        let mut footprint = footprint.to_vec();
        footprint.sort_unstable();
        footprint.dedup();
        let subscription = |of_source: &[(usize, isize)]| {
            let shifts: Vec<isize> = of_source.iter().map(|read| read.1).collect();
            let runs = shifts.chunk_by(|a, b| a + 1 == *b).flat_map(|run| run.chunks(BLOCK));
            let ranges = runs.map(|run| run[0]..run[0] + run.len() as isize).collect();
            Subscription { source: of_source[0].0, cursor: Cursor::default(), shifts, ranges }
        };
        let subscriptions = footprint.chunk_by(|a, b| a.0 == b.0).map(subscription).collect();
        // The share starts low, so that it gets measured.
        Waker {
            subscriptions,
            is_stale: true,
            acting_share: 0.25,
            frontier_runs: 0,
            may_have_repeated: false,
        }
    }

    pub fn wake(
        &mut self,
        context: &Context,
        needs: &Needs,
        costs: &Schedule,
        always_active: &CellList,
        grain: Grain,
    ) -> Work {
        let (world, log) = (context.world, &context.world.grid.log);
        let source = |subscription: &Subscription| &needs.sources[subscription.source].0;
        let reads: Vec<Read> = self
            .subscriptions
            .iter()
            .map(|subscription| context.read(source(subscription)))
            .collect();
        let (mut subscriptions, mut changes) =
            (std::mem::take(&mut self.subscriptions), Vec::new());
        for (subscription, read) in subscriptions.iter_mut().zip(&reads) {
            match (read, source(subscription)) {
                (Read::Derived(plane), _) => {
                    let (found, subscription) =
                        (plane.changes(&mut subscription.cursor), &*subscription);
                    changes.extend(found.map(|places| (places, subscription)));
                }
                (_, Source::Grid(plane)) => {
                    let (cursor, subscription) =
                        (std::mem::replace(&mut subscription.cursor, log.end()), &*subscription);
                    changes.extend(
                        log.since(cursor, PlaneSet::of(*plane))
                            .map(|places| (places, subscription)),
                    );
                }
                _ => {}
            }
        }
        let work = if std::mem::take(&mut self.is_stale)
            || !world.tuning.allows(FastPaths::SKIP_CELLS)
        {
            Work::All
        } else if let Some(cells) = self.next_frontier(context, &changes, always_active, grain) {
            Work::Cells(cells)
        } else {
            self.weigh(context, &changes, always_active, costs, grain)
        };
        self.frontier_runs =
            if matches!(work, Work::Cells(_)) { self.frontier_runs + 1 } else { 0 };
        self.subscriptions = subscriptions;
        work
    }

    /// Goes from lists of changed cells straight to the list of their readers, while that is likely
    /// to be the quickest way.
    fn next_frontier(
        &mut self,
        context: &Context,
        changes: &Changes,
        always_active: &CellList,
        grain: Grain,
    ) -> Option<Vec<u32>> {
        let (grid, choice) = (&context.world.grid, context.world.plan);
        let (mut most, mut are_own_cells) =
            (always_active.cells.len(), always_active.cells.is_empty());
        for (places, subscription) in changes {
            let CellSet::Cells(cells) = places else { return None };
            most += cells.len() * subscription.shifts.len();
            are_own_cells &= subscription.shifts == [0];
        }
        let are_few = most < grid.layout.cells() / 16 + 64;
        let goes_on = choice == PlanChoice::Bfs
            || are_own_cells
            || !self.frontier_runs.is_multiple_of(PASSES_BETWEEN_WEIGHINGS);
        if !are_few
            || !goes_on
            || !always_active.blocks.is_empty()
            || choice == PlanChoice::Stepwise
            || matches!(grain, Grain::Blocks)
        {
            return None;
        }
        let kinds = grid.planes[KINDS].cells.bytes();
        let (mut list, halo_may_act) = match grain {
            Grain::DistinctCells(Some(acting)) => {
                let may_act = move |cell: usize| {
                    kinds.get(cell).is_some_and(|&kind| acting[usize::from(kind)])
                };
                (readers(changes, most, may_act), acting[grid.planes[KINDS].blank.code() as usize])
            }
            _ => (readers(changes, most, |cell| cell < grid.layout.len()), true),
        };
        list.extend(&always_active.cells);
        let is_closed = grid.layout.border == Border::Closed;
        // A cell that comes twice only costs time, unless each pass would double it again.
        let may_repeat = matches!(grain, Grain::AnyCells) || changes.len() == 1;
        self.may_have_repeated = is_closed && are_own_cells && may_repeat;
        if !self.may_have_repeated {
            let (mut dirty, cells) =
                (context.caches.incremental.dirty.borrow_mut(), context.cells());
            dirty.begin(grid.layout.len(), 0);
            dirty.keep_distinct(&mut list, |cell| is_closed && !halo_may_act || cells.has(cell));
        }
        Some(list)
    }

    /// Marks every reader, and then takes cells or blocks, whichever costs less.
    fn weigh(
        &mut self,
        context: &Context,
        changes: &Changes,
        always_active: &CellList,
        costs: &Schedule,
        grain: Grain,
    ) -> Work {
        let (world, choice, mut dirty) =
            (context.world, context.world.plan, context.caches.incremental.dirty.borrow_mut());
        let (places, level) = (world.grid.layout.len(), world.tuning.level);
        let budget = places / BLOCK * costs.cost * world.tuning.thresholds.marking_percent / 100;
        dirty.begin(places, if choice == PlanChoice::Bfs { usize::MAX } else { budget });
        dirty.wake(always_active);
        changes.iter().for_each(|(places, subscription)| {
            dirty.wake_readers(places, &subscription.ranges, level)
        });
        let awake = Cell::new(0);
        let by_cells = |cells: usize, blocks: usize| match (grain, choice) {
            (Grain::Blocks, _) => false,
            (_, PlanChoice::Auto) => {
                // Of the cells around a change, mostly few can act, and those are all that is gathered.
                let gathered = (cells as f32 * self.acting_share) as usize;
                awake.set(cells);
                2 * cells + gathered * costs.cost_of_cell() < blocks * costs.cost_of_lone_block()
            }
            _ => choice == PlanChoice::Bfs,
        };
        let kinds = world.grid.planes[KINDS].cells.bytes();
        let may_act = |cell: usize| match grain {
            Grain::DistinctCells(Some(acting)) => acting[usize::from(kinds[cell])],
            _ => true,
        };
        let work = vectorized(
            level,
            #[inline(always)]
            || dirty.finish(&context.cells(), by_cells, may_act),
        );
        if let Work::Cells(cells) = &work
            && awake.get() > 0
        {
            self.acting_share = cells.len() as f32 / awake.get() as f32;
        }
        work
    }
}

/// The places that read a changed cell and `may_act`, each as often as it does so.
#[inline(never)]
fn readers(changes: &Changes, most: usize, may_act: impl Fn(usize) -> bool) -> Vec<u32> {
    let (mut all, mut len) = (vec![0; most + 1], 0);
    let list = &mut all[..];
    for (places, subscription) in changes {
        let CellSet::Cells(cells) = places else { continue };
        // A few cells at a time, so that their rows stay in the cache from one shift to the next.
        for cells in cells.chunks(BLOCK) {
            for &shift in &subscription.shifts {
                for reader in cells.iter().map(|&cell| (cell as usize).wrapping_add_signed(-shift))
                {
                    list[len] = reader as u32;
                    len += usize::from(may_act(reader));
                }
            }
        }
    }
    all.truncate(len);
    all
}
