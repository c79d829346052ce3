//! `distance` and `reached` over any range, by Dijkstra's algorithm with a binary heap.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::sync::Arc;

use super::function::{if_present, keepable, passes};
use super::instruction::Entry;
use super::vm::{Frame, Site};
use crate::engine::context::{Context, Failure, Try};
use crate::eval::arithmetic;
use crate::grid::{Address, Pos};
use crate::program::{Binary, INF, NodeId, Paths, RangeId, Type, Value};

/// By the index of a cell. Floats that are not negative have the same order as their bits.
pub(super) struct Distances(Vec<i64>);

/// The cells of the grid that a range links a cell with.
pub(super) struct Links(Frame);

impl Links {
    pub fn new(context: &Context, via: RangeId) -> Links {
        Links(context.frame(Entry::Range(via), &[]))
    }

    pub fn each(
        &mut self,
        context: &Context,
        from: Address,
        mut visit: impl FnMut(Site) -> Try<()>,
    ) -> Try<()> {
        let mut exit = self.0.run_at(context, Site::at(from), from)?;
        while exit != 0 {
            let found = self.0.sites[self.0.routine.found.at()];
            if found.at.is_stored() {
                visit(found)?;
            }
            exit = self.0.resume(context)?;
        }
        Ok(())
    }
}

impl<'a> Context<'a> {
    /// With no cost, this is `reached`.
    pub(super) fn plain_distance(
        &self,
        id: NodeId,
        paths: Paths,
        cost: Option<NodeId>,
        cell: Address,
    ) -> Try<Value> {
        let ty = cost.map_or(Type::Int, |cost| self.node(cost).ty);
        let distance = if cell.is_stored() {
            let search = || keepable(self.dijkstra(paths, cost, ty).map(Arc::new));
            let kept =
                self.caches.functions.distances.get(self.world, id, self.node(id).uses, search);
            Value::from_bits(kept?.map_err(Failure::Missing)?.0[cell.index], ty)
        } else {
            Value::from_code(if passes(self.value_at(paths.from, cell))? { 0 } else { INF }, ty)
        };
        Ok(if cost.is_some() { distance } else { Value::Truth(!distance.is_infinite()) })
    }

    /// The outside cells that are near enough to start a path, and at which `from` holds.
    pub fn outside_sources(&self, paths: Paths) -> Try<Vec<Pos>> {
        self.outside_cells(paths.from, self.shape(paths.via)?.extent())
    }

    /// The outside cells within `extent` of the grid at which `from` holds.
    pub fn outside_cells(&self, from: NodeId, extent: Pos) -> Try<Vec<Pos>> {
        let (world, mut sources) = (self.world, Vec::new());
        if world.program.edges.outside_cells().is_none() {
            return Ok(sources);
        }
        let mut from = self.function(from);
        let size = world.grid.size.map(|side| side as i64);
        let around = |axis: usize| -extent[axis]..size[axis].saturating_add(extent[axis]);
        for (layer, row) in around(0).flat_map(|layer| around(1).map(move |row| (layer, row))) {
            let gap = if world.is_inside([layer, row, 0]) { size[2] } else { 0 };
            for pos in (around(2).start..0).chain(gap..around(2).end).map(|col| [layer, row, col]) {
                world.spend(1)?;
                if passes(from.at(Address::unstored(pos)))? {
                    sources.push(pos);
                }
            }
            world.guard.allow(64 * sources.len() as u64, "finding distances")?;
        }
        Ok(sources)
    }

    /// A function that gives its visitor each step from a cell: where it leads, and its cost.
    pub fn steps(
        &self,
        paths: Paths,
        cost: Option<NodeId>,
    ) -> impl FnMut(Address, &mut dyn FnMut(usize, Value) -> Try<()>) -> Try<()> + use<'a> {
        let (context, mut links) = (*self, Links::new(self, paths.via));
        let (mut through, mut cost) =
            (self.function(paths.through), cost.map(|id| self.function(id)));
        move |from, visit| {
            links.each(&context, from, |to| {
                if !passes(through.at_site(to, from))? {
                    return Ok(());
                }
                let cost = cost.as_mut().map_or(Ok(Value::Int(1)), |cost| cost.at_site(to, from));
                match if_present(cost)? {
                    Some(cost) if cost.float() < 0.0 => Err(Failure::Error),
                    Some(cost) => visit(to.at.index, cost),
                    None => Ok(()),
                }
            })
        }
    }

    fn dijkstra(&self, paths: Paths, cost: Option<NodeId>, ty: Type) -> Try<Distances> {
        let (world, layout) = (self.world, &self.world.grid.layout);
        world.allow_per_cell(24, "finding distances")?;
        self.shape(paths.via)?;
        let mut best = vec![Value::from_code(INF, ty).bits(); layout.len()];
        let (mut open, mut from) = (BinaryHeap::new(), self.function(paths.from));
        for cell in world.addresses() {
            world.spend(1)?;
            if passes(from.at(cell))? {
                best[cell.index] = 0;
                open.push(Reverse((0, cell.index)));
            }
        }
        let (mut outside, mut steps) = (self.outside_sources(paths)?, self.steps(paths, cost));
        loop {
            let (so_far, cell) = match outside.pop() {
                Some(pos) => (0, Address::unstored(pos)),
                None => match open.pop() {
                    Some(Reverse((so_far, index))) if so_far > best[index] => continue,
                    Some(Reverse((so_far, index))) => (so_far, layout.address_at(index)),
                    None => return Ok(Distances(best)),
                },
            };
            steps(cell, &mut |index, cost| {
                let total = arithmetic::binary(Binary::Add, &Value::from_bits(so_far, ty), &cost)?;
                if total.bits() < best[index] {
                    best[index] = total.bits();
                    open.push(Reverse((best[index], index)));
                }
                Ok(())
            })?;
        }
    }
}
