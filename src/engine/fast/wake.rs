//! Which cells to evaluate, given what has changed since code last ran.

use std::cell::Cell;
use std::ops::Range;

use super::Context;
use super::bits::Found;
use super::kernel::Read;
use crate::engine::vector::{Needs, Schedule, Source};
use crate::engine::{FastPaths, PlanChoice};
use crate::grid::{BLOCK, Border, Cursor, KINDS, PlaneSet, Spots, vectorized};

/// Once in so many passes, a frontier is weighed against whole blocks again.
const PASSES_BETWEEN_WEIGHINGS: usize = 48;

/// The cells that code is to run on.
#[derive(Debug)]
pub(super) enum Work {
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
struct Watch {
    source: usize,
    cursor: Cursor,
    /// Distances in memory; and the same in unbroken ranges no longer than a block.
    shifts: Vec<isize>,
    ranges: Vec<Range<isize>>,
}

#[derive(Default)]
pub(super) struct Waker {
    watches: Vec<Watch>,
    /// Results of earlier runs say nothing of the next.
    pub is_stale: bool,
    /// Of the single cells that were woken when last weighed, the share that could act.
    acting_share: f32,
    /// How many runs in a row were on single cells.
    frontier_runs: usize,
}

type Changes<'a> = [(&'a Spots, &'a Watch)];

impl Waker {
    pub fn new(mut footprint: Vec<(usize, isize)>) -> Waker {
        footprint.sort_unstable();
        footprint.dedup();
        let watch = |of_source: &[(usize, isize)]| {
            let shifts: Vec<isize> = of_source.iter().map(|read| read.1).collect();
            let runs = shifts.chunk_by(|a, b| a + 1 == *b).flat_map(|run| run.chunks(BLOCK));
            let ranges = runs.map(|run| run[0]..run[0] + run.len() as isize).collect();
            Watch { source: of_source[0].0, cursor: Cursor::default(), shifts, ranges }
        };
        let watches = footprint.chunk_by(|a, b| a.0 == b.0).map(watch).collect();
        // The share starts low, so that it gets measured.
        Waker { watches, is_stale: true, acting_share: 0.25, frontier_runs: 0 }
    }

    pub fn wake(
        &mut self,
        context: &Context,
        needs: &Needs,
        costs: &Schedule,
        restless: &Found,
        grain: Grain,
    ) -> Work {
        let (world, log) = (context.world, &context.world.grid.log);
        let source = |watch: &Watch| &needs.sources[watch.source].0;
        let reads: Vec<Read> =
            self.watches.iter().map(|watch| context.read(source(watch))).collect();
        let (mut watches, mut changes) = (std::mem::take(&mut self.watches), Vec::new());
        for (watch, read) in watches.iter_mut().zip(&reads) {
            match (read, source(watch)) {
                (Read::Derived(plane), _) => {
                    let (found, watch) = (plane.changes(&mut watch.cursor), &*watch);
                    changes.extend(found.map(|spots| (spots, watch)));
                }
                (_, Source::Grid(plane)) => {
                    let (cursor, watch) =
                        (std::mem::replace(&mut watch.cursor, log.end()), &*watch);
                    changes.extend(
                        log.since(cursor, PlaneSet::of(*plane)).map(|spots| (spots, watch)),
                    );
                }
                _ => {}
            }
        }
        let work =
            if std::mem::take(&mut self.is_stale) || !world.tuning.allows(FastPaths::SKIP_CELLS) {
                Work::All
            } else if let Some(cells) = self.next_frontier(context, &changes, restless, grain) {
                Work::Cells(cells)
            } else {
                self.weigh(context, &changes, restless, costs, grain)
            };
        self.frontier_runs =
            if matches!(work, Work::Cells(_)) { self.frontier_runs + 1 } else { 0 };
        self.watches = watches;
        work
    }

    /// Goes from lists of changed cells straight to the list of their readers, while that is likely
    /// to be the quickest way.
    fn next_frontier(
        &self,
        context: &Context,
        changes: &Changes,
        restless: &Found,
        grain: Grain,
    ) -> Option<Vec<u32>> {
        let (grid, choice) = (&context.world.grid, context.fast.choice);
        let (mut most, mut are_own_cells) = (restless.cells.len(), restless.cells.is_empty());
        for (spots, watch) in changes {
            let Spots::Cells(cells) = spots else { return None };
            most += cells.len() * watch.shifts.len();
            are_own_cells &= watch.shifts == [0];
        }
        let are_few = most < grid.layout.cells() / 16 + 64;
        let goes_on = choice == PlanChoice::Bfs
            || are_own_cells
            || !self.frontier_runs.is_multiple_of(PASSES_BETWEEN_WEIGHINGS);
        if !are_few
            || !goes_on
            || !restless.blocks.is_empty()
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
        list.extend(&restless.cells);
        let is_closed = grid.layout.border == Border::Closed;
        // A cell that comes twice only costs time, unless each pass would double it again.
        let may_repeat = matches!(grain, Grain::AnyCells) || changes.len() == 1;
        if !(is_closed && are_own_cells && may_repeat) {
            let (mut marks, cells) = (context.fast.marks.borrow_mut(), context.cells());
            marks.begin(grid.layout.len(), 0);
            marks.keep_distinct(&mut list, |cell| is_closed && !halo_may_act || cells.has(cell));
        }
        Some(list)
    }

    /// Marks every reader, and then takes cells or blocks, whichever costs less.
    fn weigh(
        &mut self,
        context: &Context,
        changes: &Changes,
        restless: &Found,
        costs: &Schedule,
        grain: Grain,
    ) -> Work {
        let (world, choice, mut marks) =
            (context.world, context.fast.choice, context.fast.marks.borrow_mut());
        let (places, level) = (world.grid.layout.len(), world.tuning.level);
        let is_thorough = choice == PlanChoice::Bfs || world.tuning.eager;
        marks.begin(places, if is_thorough { usize::MAX } else { places / BLOCK * costs.cost / 8 });
        marks.wake(restless);
        changes.iter().for_each(|(spots, watch)| marks.wake_readers(spots, &watch.ranges, level));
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
            || marks.finish(&context.cells(), by_cells, may_act),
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
    for (spots, watch) in changes {
        let Spots::Cells(cells) = spots else { continue };
        // A few cells at a time, so that their rows stay in the cache from one shift to the next.
        for cells in cells.chunks(BLOCK) {
            for &shift in &watch.shifts {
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
