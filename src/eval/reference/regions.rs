//! Regions, found by testing every link.

use std::ops::ControlFlow;
use std::sync::Arc;

use super::Eval;
use super::missing::Attempt;
use super::walk::Gaps;
use crate::eval::Place;
use crate::eval::fold::{Accumulator, Adding};
use crate::eval::union_find::Sets;
use crate::grid::Pos;
use crate::program::{Fold, NodeId, Op, RangeId, Uses, Value};

pub(crate) struct Regions {
    /// By the index of a cell: its region's number from 1, or 0.
    labels: Vec<u32>,
    /// The cells of each region in reading order, after an empty list for label 0.
    members: Vec<Vec<Pos>>,
}

impl Regions {
    pub fn count(&self) -> i64 {
        self.members.len() as i64 - 1
    }
}

impl Eval<'_> {
    pub(super) fn regions(&self, range: RangeId) -> Attempt<Arc<Regions>> {
        let uses = self.world.program.graph[range].uses;
        self.memo
            .regions
            .attempt(self.world, range, uses, || self.find_regions(range).map(Arc::new))
    }

    fn find_regions(&self, range: RangeId) -> Attempt<Regions> {
        let (world, layout) = (self.world, &self.world.grid.layout);
        world.allow_per_cell(48, "finding regions")?;
        let mut regions = Regions { labels: vec![0; layout.len()], members: vec![Vec::new()] };
        let Some((member, via)) = world.program.graph.region(range) else { return Ok(regions) };
        let shape = self.shape(via)?;

        let mut is_member = vec![false; layout.len()];
        for (index, cell) in world.cells() {
            world.spend(1)?;
            is_member[index] = self.passes(member, &Place::at(cell))?;
        }
        let mut sets = Sets::singletons(layout.len());
        for (index, cell) in world.cells().filter(|cell| is_member[cell.0]) {
            self.try_walk(&shape, cell, &mut Gaps::Block, &mut |place| {
                if let Some(other) = layout.index(place.cell).filter(|&other| is_member[other])
                    && self.passes(member, place)?
                {
                    sets.join(index as u32, other as u32);
                }
                Ok(ControlFlow::Continue(()))
            })?;
        }
        for (index, cell) in world.cells().filter(|cell| is_member[cell.0]) {
            let root = sets.root(index as u32) as usize;
            if root == index {
                regions.labels[root] = regions.members.len() as u32;
                regions.members.push(Vec::new());
            }
            regions.labels[index] = regions.labels[root];
            regions.members[regions.labels[root] as usize].push(cell);
        }
        Ok(regions)
    }

    fn label(&self, regions: &Regions, cell: Pos) -> usize {
        self.world.grid.layout.index(cell).map_or(0, |index| regions.labels[index] as usize)
    }

    /// `first` and `label`.
    pub(super) fn in_region(&self, id: NodeId, range: RangeId, cell: Pos) -> Attempt<Value> {
        let regions = self.regions(range)?;
        let label = self.label(&regions, cell);
        Ok(match self.node(id).op {
            Op::First(_) => Value::Truth(regions.members[label].first() == Some(&cell)),
            _ => Value::Int(label as i64),
        })
    }

    pub(super) fn over_region(
        &self,
        id: NodeId,
        fold: Fold,
        term: NodeId,
        (range, filters): (RangeId, &[NodeId]),
        owner: Pos,
    ) -> Attempt<Value> {
        let regions = self.regions(range)?;
        let label = self.label(&regions, owner);
        let combine = || {
            let result = Accumulator::new(fold, self.node(term).ty, Adding::Exactly);
            let place = |&cell| Place { cell, owner, offset: [0; 3] };
            let places = regions.members[label].iter().map(place);
            self.combine((id, result), (term, filters), places, &Place::at(owner))
        };
        if filters.iter().chain([&term]).any(|&part| self.node(part).uses.contains(Uses::OWNER)) {
            return combine();
        }
        self.memo.per_region.attempt(self.world, (id, label), self.node(id).uses, combine)
    }
}
