//! `distance` and `reached`, by Dijkstra's method.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::ops::ControlFlow;
use std::sync::Arc;

use super::Eval;
use super::missing::Attempt;
use super::walk::Gaps;
use crate::diagnostic::Result;
use crate::diagnostic::codes::run as codes;
use crate::eval::{Place, arithmetic};
use crate::grid::Pos;
use crate::program::{Binary, Edges, INF, NodeId, Paths, Type, Value};

impl Eval<'_> {
    /// With no cost, this is `reached`.
    pub(super) fn distance(
        &self,
        id: NodeId,
        paths: Paths,
        cost: Option<NodeId>,
        cell: Pos,
    ) -> Attempt<Value> {
        let ty = cost.map_or(Type::Int, |cost| self.node(cost).ty);
        let distance = match self.world.grid.layout.index(cell) {
            Some(index) => {
                let search = || self.search(id, paths, cost, ty).map(Arc::new);
                self.memo.distances.attempt(self.world, id, self.node(id).uses, search)?[index]
                    .clone()
            }
            None => Value::from_code(
                if self.passes(paths.from, &Place::at(cell))? { 0 } else { INF },
                ty,
            ),
        };
        Ok(if cost.is_some() { distance } else { Value::Truth(!distance.is_infinite()) })
    }

    /// The outside cells within `extent` of the grid at which `from` holds.
    pub(super) fn outside_sources(&self, from: NodeId, extent: Pos) -> Result<Vec<Pos>> {
        let mut sources = Vec::new();
        if !matches!(self.world.program.edges, Edges::Kind(_)) {
            return Ok(sources);
        }
        let size = self.world.grid.size.map(|side| side as i64);
        let around = |axis: usize| -extent[axis]..size[axis].saturating_add(extent[axis]);
        for layer in around(0) {
            for row in around(1) {
                let gap = if self.world.is_inside([layer, row, 0]) { size[2] } else { 0 };
                for col in (around(2).start..0).chain(gap..around(2).end) {
                    self.world.spend(1)?;
                    if self.strictly(self.passes(from, &Place::at([layer, row, col])))? {
                        sources.push([layer, row, col]);
                    }
                }
                self.world.guard.allow(64 * sources.len() as u64, "finding distances")?;
            }
        }
        Ok(sources)
    }

    fn search(
        &self,
        id: NodeId,
        paths: Paths,
        cost: Option<NodeId>,
        ty: Type,
    ) -> Attempt<Vec<Value>> {
        let (world, layout) = (self.world, &self.world.grid.layout);
        world.allow_per_cell(48, "finding distances")?;
        let shape = self.shape(paths.via)?;
        let zero = Value::from_code(0, ty);
        let mut best = vec![Value::from_code(INF, ty); layout.len()];
        // Floats that are not negative have the same order as their bits.
        let mut open: BinaryHeap<Reverse<(i64, Pos)>> = BinaryHeap::new();
        for (index, cell) in world.cells() {
            world.spend(1)?;
            if self.passes(paths.from, &Place::at(cell))? {
                best[index] = zero.clone();
                open.push(Reverse((0, cell)));
            }
        }
        open.extend(
            self.outside_sources(paths.from, shape.extent())?
                .into_iter()
                .map(|cell| Reverse((0, cell))),
        );

        while let Some(Reverse((bits, cell))) = open.pop() {
            let so_far = layout.index(cell).map_or(zero.clone(), |index| best[index].clone());
            if so_far.bits() != bits {
                continue;
            }
            self.each_step(id, paths, cost, (cell, &so_far), &mut |cell, total| {
                if let Some(index) = layout.index(cell)
                    && total.bits() < best[index].bits()
                {
                    open.push(Reverse((total.bits(), cell)));
                    best[index] = total;
                }
            })?;
        }
        Ok(best)
    }

    /// Visits each cell that a step from this one may enter, with the total cost there.
    pub(super) fn each_step(
        &self,
        id: NodeId,
        paths: Paths,
        cost: Option<NodeId>,
        (cell, so_far): (Pos, &Value),
        visit: &mut dyn FnMut(Pos, Value),
    ) -> Attempt<()> {
        let is_a_search = self.world.program.searches.iter().any(|search| search.1 == id);
        let gate = if is_a_search { "`into`" } else { "`through:`" };
        self.try_walk(&*self.shape(paths.via)?, cell, &mut Gaps::Block, &mut |place| {
            if self.world.grid.layout.index(place.cell).is_some()
                && self.try_holds(paths.through, place)?
            {
                let step = cost.map_or(Ok(Value::Int(1)), |cost| self.cost(cost, place, gate))?;
                let total = arithmetic::binary(Binary::Add, so_far, &step)
                    .map_err(|fault| self.fault(id, fault, &[so_far.clone(), step], place))?;
                visit(place.cell, total);
            }
            Ok(ControlFlow::Continue(()))
        })
    }

    /// `gate` is the part of the file that says which cells may be entered.
    pub(super) fn cost(&self, id: NodeId, place: &Place, gate: &str) -> Attempt<Value> {
        let cost = self.try_value(id, place)?;
        if cost.float() < 0.0 {
            let what = format!("a cost of {cost} is below 0");
            return Err(self
                .error(codes::OUT_OF_RANGE, id, Some(place.cell), &what, "this cost")
                .help(format!(
                    "a cheapest way needs costs of 0 or more; keep such cells out with {gate}"
                ))
                .into());
        }
        Ok(cost)
    }
}
