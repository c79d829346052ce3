//! Incremental evaluation: SIMD code that is run only where something may have changed.
//!
//! Code knows at which offsets it reads each plane. From the grid's change log, [`wake`] works out
//! the dirty set: whole blocks of memory for the stepwise plan, or single cells for BFS. The same
//! log keeps up whatever rules and stops ask of the whole grid: [`totals`], [`regions`], [`paths`]
//! and the prefix sums of large [`ranges`]. Each then costs in proportion to the changes.
//!
//! What fails, or has no SIMD form, gives `None` here and is left to the bytecode.

mod batches;
mod bitmap;
mod bitset;
mod boards;
mod cached;
mod compiled;
mod dirty_set;
mod float_sums;
mod formula;
mod links;
mod marks;
mod pass;
mod paths;
mod planes;
mod ranges;
mod regions;
mod totals;
mod wake;
mod writes;

use std::cell::{Ref, RefCell};

pub(super) use bitset::CellList;
pub(super) use compiled::{Compiled, Purpose};
pub(super) use pass::SimdPass;
use rustc_hash::FxHashMap;
pub(super) use wake::Work;

use super::context::Context;
use super::simd::{DerivedPlane, Uniform};
use crate::grid::{Address, Bounds, Plane, Width};
use crate::plan::Executor;
use crate::program::{Fold, NodeId, Op, RangeId, Type, Uses, Value};
use bitset::BitSet;
use cached::Store;
use formula::CellTerm;

/// All that is kept up from pass to pass, but for the passes' own code.
#[derive(Default)]
pub(crate) struct Incremental {
    /// A bit for each place in memory that holds a cell, and the layout that this is true of.
    cells: RefCell<(BitSet, (u64, usize))>,
    dirty: RefCell<dirty_set::DirtySet>,
    assumed: RefCell<FxHashMap<Uniform, Bounds>>,
    bitmaps: Store<CellTerm, bitmap::Bitmap>,
    boards: boards::Boards,
    views: Store<CellTerm, planes::View>,
    derived: Store<DerivedPlane, Plane>,
    /// The code behind each shared plane.
    shared: RefCell<FxHashMap<NodeId, formula::TermCode>>,
    totals: Store<NodeId, totals::Partials>,
    regions: Store<RangeId, regions::Regions>,
    answers: Store<NodeId, regions::Answers>,
    searches: Store<NodeId, paths::Searches>,
}

impl<'a> Context<'a> {
    /// On a tiny grid, bytecode answers a query sooner than SIMD code for it could be built. Steps
    /// count too, since each asks again.
    fn repays_caching(&self, id: NodeId) -> bool {
        // SIMD code draws for each cell at its own place.
        if self.world.displaces_draws() && self.node(id).uses.contains(Uses::DRAW) {
            return false;
        }
        let (world, least) = (self.world, self.world.tuning.thresholds.query_cells);
        let asked = 1 + (world.time() as u64).min(least) / 4;
        SimdPass::suits(world) && world.grid.layout.cells() as u64 * asked >= least
    }

    fn or_decline<T>(&self, id: NodeId, answer: Option<T>) -> Option<T> {
        if answer.is_none() {
            let reason = "this query is worked out cell by cell";
            self.caches.decline(Executor::Simd, reason, self.node(id).span);
        }
        answer
    }

    /// A node's value at every cell, as a plane that holds `blank` elsewhere.
    pub(super) fn plane_by_simd(&self, node: NodeId, blank: Value) -> Option<Plane> {
        self.repays_caching(node).then_some(())?;
        self.evaluate(&mut Default::default(), &CellTerm::of(node), blank)
    }

    /// A query over the whole grid.
    pub(super) fn cached_total(&self, id: NodeId) -> Option<Value> {
        self.repays_caching(id).then_some(())?;
        let answer = match self.node(id).op {
            Op::Total { fold, term, filter } => self.total(id, fold, term, filter),
            Op::List { term, filter } => self.list(term, filter?),
            Op::Regions(range) => {
                self.regions(range).map(|regions| Value::Int(regions.count as i64))
            }
            _ => None,
        };
        self.or_decline(id, answer)
    }

    /// How many cells a `count` or an `any` finds, or a sum of integers, if that is finite.
    pub(super) fn count_or_sum(&self, id: NodeId) -> Option<i64> {
        let Op::Total { fold, term, filter } = self.node(id).op else { return None };
        let fold = if fold == Fold::Any { Fold::Count } else { fold };
        let cached = self.repays_caching(id).then(|| self.total(id, fold, term, filter)).flatten();
        let total = cached.or_else(|| self.total_by_cells(fold, term, filter).ok())?;
        (!total.is_infinite()).then(|| total.code())
    }

    /// A distance or a query on a region.
    pub(super) fn cached_at(&self, id: NodeId, cell: Address) -> Option<Value> {
        (cell.is_stored() && self.repays_caching(id)).then_some(())?;
        let answer = match self.node(id).op {
            Op::Distance(..) | Op::Reached(_) => self.distance_at(id, cell.index),
            _ => self.region_query_at(id, cell.index),
        };
        self.or_decline(id, answer)
    }

    fn cells(&self) -> Ref<'a, BitSet> {
        let (grid, kept) = (&self.world.grid, &self.caches.incremental.cells);
        let (wanted, had) = ((grid.epoch, grid.layout.len()), kept.borrow().1);
        if had != wanted {
            let (cells, layout) = &mut *kept.borrow_mut();
            // New tiles leave the old ones where they are.
            let kept = if had.0 == wanted.0 { had.1.saturating_sub(crate::grid::BLOCK) } else { 0 };
            cells.resize(kept);
            cells.resize(wanted.1);
            grid.layout.strips(kept..wanted.1).for_each(|strip| cells.set_all(strip.indices()));
            *layout = wanted;
        }
        Ref::map(kept.borrow(), |cells| &cells.0)
    }

    /// Whether so many more bytes for each cell fit in memory.
    fn has_room(&self, bytes: usize) -> Option<()> {
        self.world.allow_per_cell(bytes, "").ok()
    }

    /// The bounds and the width of a derived plane, unless it cannot be made now.
    pub(super) fn derive(&self, recipe: &DerivedPlane) -> Option<(Bounds, Width)> {
        self.derived(recipe).map(|plane| (plane.bounds, plane.cells.width()))
    }

    /// Bounds for a whole-grid value that cover those seen now and before.
    pub(super) fn assume(&self, uniform: Uniform, now: Bounds) -> Bounds {
        let least = match uniform {
            Uniform::Time => return times_up_to(now.high),
            Uniform::Node(node) if self.node(node).ty == Type::Direction => Bounds::new(0, 9),
            Uniform::Node(_) => Bounds::default(),
        };
        let mut assumed = self.caches.incremental.assumed.borrow_mut();
        let bounds = assumed.entry(uniform).or_insert(least);
        *bounds = bounds.hull(now).rounded();
        *bounds
    }
}

/// Bounds for the time that last as long as its width does.
fn times_up_to(time: i64) -> Bounds {
    let (bounds, rounded) = (Bounds::new(0, time), Bounds::new(0, time).rounded());
    if bounds.width() == Width::I64 { rounded } else { Bounds::new(0, bounds.width().limits().1) }
}
