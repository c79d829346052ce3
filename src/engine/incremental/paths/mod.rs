//! `distance` and `reached`. One cell's distance costs a search that ends there, and no plane.

mod boundary;
mod flood;
mod search;

use std::cell::{Cell, OnceCell, Ref, RefCell};
use std::ops::ControlFlow;

use super::cached::Cached;
use crate::engine::FastPaths;
use crate::engine::context::Context;
use crate::engine::simd::DerivedPlane;
use crate::eval::world::Moment;
use crate::grid::{Bounds, CellSet, Lane, Plane, with_cells};
use crate::program::{INF, NodeId, Type, Uses, Value};
use search::Search;

/// What the searches for one node keep.
#[derive(Default)]
pub(super) struct Searches {
    /// When a single cell was last asked for.
    probed: Cell<Option<Moment>>,
    /// The cells next to an outside source, if those never change.
    entries: OnceCell<Vec<u32>>,
    flood: RefCell<flood::FloodFill>,
}

impl<'a> Context<'a> {
    fn searches(&self, id: NodeId) -> Option<Ref<'a, Cached<Searches>>> {
        self.world.tuning.allows(FastPaths::PATHS).then_some(())?;
        self.world.program.graph[self.node(id).op.range()?].sized_by.is_empty().then_some(())?;
        self.caches.incremental.searches.current(
            self.world,
            &id,
            self.node(id).uses & Uses::BOUND,
            |_| Some(CellSet::Everywhere),
        )
    }

    pub(super) fn distance_at(&self, id: NodeId, cell: usize) -> Option<Value> {
        let (node, searches, recipe) = (self.node(id), self.searches(id)?, DerivedPlane::Node(id));
        let asked_before = searches
            .probed
            .replace(Some(self.world.now()))
            .is_some_and(|then| self.world.unchanged_since(then, node.uses));
        if node.ty == Type::Truth || asked_before || self.caches.incremental.derived.has(&recipe) {
            let value = self.derived(&recipe)?.cells.get(cell, node.ty);
            return Some(if value.code() < 0 { Value::Int(INF) } else { value });
        }
        let mut found = Value::from_code(INF, node.ty);
        Search::new(self, id, &searches)?.run(|wave, distance| {
            if wave.iter().fold(false, |is_there, &other| is_there | (other as usize == cell)) {
                found = if node.ty == Type::Float {
                    Value::Float(f64::from_bits(distance as u64))
                } else {
                    Value::Int(distance)
                };
                return ControlFlow::Break(());
            }
            ControlFlow::Continue(())
        })?;
        Some(found)
    }

    pub(super) fn update_distances(&self, id: NodeId, old: &mut Plane) -> Option<CellSet> {
        let (ty, searches, layout) =
            (self.node(id).ty, self.searches(id)?, &self.world.grid.layout);
        let mut search = Search::new(self, id, &searches)?;
        if ty == Type::Truth {
            return searches.flood.borrow_mut().update(self, &mut search, old);
        }
        self.has_room(12)?;
        let mut plane = Plane::filled(
            if ty == Type::Int { Value::Int(-1) } else { Value::from_code(INF, ty) },
            layout.len(),
        );
        search.run(|wave, distance| {
            if ty == Type::Int {
                plane.admit(Bounds::new(0, distance));
            }
            with_cells!(&mut plane.cells, cells => wave.iter().for_each(|&cell| cells[cell as usize] = Lane::from_bits(distance)));
            ControlFlow::Continue(())
        })?;
        Some(self.replace(old, plane))
    }
}
