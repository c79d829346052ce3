//! Regions over any range: connected components by union-find, with every link tested.

use std::sync::Arc;

use super::function::{keepable, passes};
use super::instruction::Gap;
use super::paths::Links;
use crate::engine::context::{Context, Failure, Try};
use crate::eval::fold::{Accumulator, Adding};
use crate::eval::union_find::Sets;
use crate::grid::Address;
use crate::program::{NodeId, Op, RangeId, Uses, Value};

pub(super) struct Regions {
    /// By the index of a cell: its region's number from 1, or 0.
    labels: Vec<u32>,
    /// The cells of each region in reading order, after an empty list for label 0.
    members: Vec<Vec<usize>>,
}

impl Regions {
    pub fn count(&self) -> i64 {
        self.members.len() as i64 - 1
    }
}

impl Context<'_> {
    pub(super) fn plain_regions(&self, range: RangeId) -> Try<Arc<Regions>> {
        let (world, cache) = (self.world, &self.caches.functions.regions);
        let find = || keepable(self.find_regions(range).map(Arc::new));
        cache.get(world, range, world.program.graph[range].uses, find)?.map_err(Failure::Missing)
    }

    fn find_regions(&self, range: RangeId) -> Try<Regions> {
        let (world, len) = (self.world, self.world.grid.layout.len());
        world.allow_per_cell(32, "finding regions")?;
        let (member, via) = world.program.graph.region(range).ok_or(Failure::Error)?;
        self.shape(via)?;
        let (mut member, mut labels) = (self.function(member), vec![0_u32; len]);
        for cell in world.addresses() {
            world.spend(1)?;
            labels[cell.index] = passes(member.at(cell))?.into();
        }
        let (mut sets, mut links) = (Sets::singletons(len), Links::new(self, via));
        for cell in world.addresses().filter(|cell| labels[cell.index] != 0) {
            links.each(self, cell, |other| {
                if labels[other.at.index] != 0 && passes(member.at_site(other, cell))? {
                    sets.join(cell.index as u32, other.at.index as u32);
                }
                Ok(())
            })?;
        }
        let mut members = vec![Vec::new()];
        for index in 0..len {
            if labels[index] != 0 {
                let root = sets.root(index as u32) as usize;
                labels[index] = if root == index { members.len() as u32 } else { labels[root] };
                members.extend((root == index).then(Vec::new));
                members[labels[index] as usize].push(index);
            }
        }
        Ok(Regions { labels, members })
    }

    /// `first`, `label` or a query over a region.
    pub(super) fn plain_region_query(&self, id: NodeId, owner: Address) -> Try<Value> {
        let (world, node) = (self.world, self.node(id));
        let range = node.op.range().and_then(|range| world.program.graph.region_in(range));
        let (range, filters) = range.ok_or(Failure::Error)?;
        let regions = self.plain_regions(range)?;
        let label = regions.labels[owner.index] as usize;
        let Op::Around { fold, term, .. } = node.op else {
            let is_first = regions.members[label].first() == Some(&owner.index);
            let is_label = matches!(node.op, Op::Label(_));
            return Ok(if is_label { Value::Int(label as i64) } else { Value::Truth(is_first) });
        };
        let combine = || {
            let total = Accumulator::new(fold, self.node(term).ty, Adding::Exactly);
            let cells = regions.members[label].iter();
            let cells = cells.map(|&index| (world.grid.layout.address_at(index), owner));
            self.combine((fold, total), (term, &filters), cells, Gap::Own)
        };
        if world.program.uses(filters.iter().copied().chain([term])).contains(Uses::OWNER) {
            return combine();
        }
        let cache = &self.caches.functions.per_region;
        cache.get(world, (id, label), node.uses, || keepable(combine()))?.map_err(Failure::Missing)
    }
}
