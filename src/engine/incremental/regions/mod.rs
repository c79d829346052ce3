//! Regions, kept up while their members only come or only go.

mod answers;
mod components;
mod ring;

use std::cell::{OnceCell, Ref};

pub(super) use answers::Answers;

use super::bitset::BitSet;
use super::cached::Cached;
use super::formula::CellTerm;
use super::links::Links;
use crate::engine::FastPaths;
use crate::engine::context::Context;
use crate::grid::{CellSet, Cursor};
use crate::program::{RangeId, Uses};
use components::Components;
use ring::Ring;

/// Its log names the cells that joined, as long as that is all that happened.
#[derive(Default)]
pub(super) struct Regions {
    pub count: usize,
    members: BitSet,
    cursor: Cursor,
    /// Dropped when members go, and found again only if more than the count is asked for.
    components: OnceCell<Components>,
    ring: Option<Ring>,
}

impl<'a> Context<'a> {
    pub(super) fn regions(&self, range: RangeId) -> Option<Ref<'a, Cached<Regions>>> {
        self.world.tuning.allows(FastPaths::REGIONS).then_some(())?;
        self.world.program.graph[range].sized_by.is_empty().then_some(())?;
        self.caches.incremental.regions.current(
            self.world,
            &range,
            self.world.program.graph[range].uses,
            |regions| regions.update(self, range),
        )
    }

    fn region_links(&self, range: RangeId) -> Option<Links<'a>> {
        let (member, via) = self.world.program.graph.region(range)?;
        let shape = self.shape(via).ok()?;
        let is_plain = shape.offsets.is_some()
            && shape.filters.is_empty()
            && !self.node(member).uses.intersects(Uses::IN_RANGE);
        self.links(via, (!is_plain).then_some(member))
    }
}

impl Regions {
    fn update(&mut self, context: &Context, range: RangeId) -> Option<CellSet> {
        let (world, links) = (context.world, context.region_links(range)?);
        let members = context.bitmap(&CellTerm::of(world.program.graph.region(range)?.0))?;
        let may_follow = links.gates.is_empty() && world.tuning.allows(FastPaths::INCREMENTAL);
        if let Some(changed) = members.changed_cells(&mut self.cursor).filter(|_| may_follow) {
            let are_members =
                changed.iter().filter(|&&cell| members.bits.has(cell as usize)).count();
            let followed = match changed.len() - are_members {
                _ if changed.is_empty() => Some(CellSet::Cells(Vec::new())),
                0 => self.grow(context, &links, &changed),
                _ if are_members == 0 => self.shrink(&links, &changed),
                _ => None,
            };
            if followed.is_some() {
                return followed;
            }
        }
        context.has_room(3)?;
        self.members.clone_from(&members.bits);
        self.components.take();
        self.count = self.components(context, range)?.sets();
        world.spend(world.grid.layout.cells() / 16).ok()?;
        Some(CellSet::Everywhere)
    }

    fn components(&self, context: &Context, range: RangeId) -> Option<&Components> {
        if let Some(components) = self.components.get() {
            return Some(components);
        }
        let links = context.region_links(range)?;
        Some(
            self.components
                .get_or_init(|| Components::new(&self.members, &links, context.world.tuning.level)),
        )
    }

    fn grow(&mut self, context: &Context, links: &Links, cells: &[u32]) -> Option<CellSet> {
        context.has_room(7)?;
        let components = self.components.get_mut()?;
        let added = components.add(&mut self.members, links, cells);
        self.count = components.sets() - components.merges.len();
        Some(CellSet::Cells(added))
    }

    /// Takes the cells away one at a time, for as long as that surely splits no region.
    fn shrink(&mut self, links: &Links, cells: &[u32]) -> Option<CellSet> {
        if self.ring.is_none() {
            self.ring = Ring::new(links);
        }
        let ring = self.ring.as_ref()?;
        for cell in cells.iter().map(|&cell| cell as usize) {
            if self.members.has(cell) {
                self.members.put(cell, false);
                match ring.pieces_around(&self.members, cell) {
                    0 => self.count -= 1,
                    1 => {}
                    _ => return None,
                }
            }
        }
        self.components.take();
        Some(CellSet::Everywhere)
    }
}
