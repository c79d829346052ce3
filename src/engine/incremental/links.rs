//! The steps from cell to cell that a region or a path may take.

use std::cell::Ref;
use std::collections::BTreeSet;

use super::bitmap::Bitmap;
use super::bitset::BitSet;
use super::cached::Cached;
use super::formula::CellTerm;
use crate::engine::context::Context;
use crate::eval::shape::Part;
use crate::grid::{Border, Layout, Pos};
use crate::program::{NodeId, RangeId};

/// Each gate costs a bit for every cell, and a pass to find.
const MOST_GATES: usize = 256;

pub(super) struct Links<'a> {
    pub offsets: Vec<Pos>,
    pub shifts: Vec<isize>,
    /// For each offset, the cells that may step that way. There are none if all may.
    pub gates: Vec<Ref<'a, Cached<Bitmap>>>,
    pub layout: &'a Layout,
    /// On a grid that wraps: the places that are cells, and not their images in the halo.
    wrapping: Option<Ref<'a, BitSet>>,
}

impl<'a> Context<'a> {
    /// With a `gate`, each step is tested by itself: for the range's own conditions, then for that.
    pub(super) fn links(&self, via: RangeId, gate: Option<NodeId>) -> Option<Links<'a>> {
        let (shape, layout) = (self.shape(via).ok()?, &self.world.grid.layout);
        if shape.parts.iter().any(Part::is_endless) || gate.is_some() && shape.len() > MOST_GATES {
            return None;
        }
        let offsets = shape.offsets.clone().unwrap_or_else(|| {
            let offsets: BTreeSet<Pos> = shape.parts.iter().flat_map(Part::offsets).collect();
            offsets.into_iter().collect()
        });
        offsets.iter().all(|&offset| layout.within_halo(offset)).then_some(())?;
        let gates = gate.into_iter().flat_map(|test| {
            offsets
                .iter()
                .map(move |&offset| self.bitmap(&CellTerm::Link { via, offset, test, cost: None }))
        });
        Some(Links {
            gates: gates.collect::<Option<_>>()?,
            shifts: offsets.iter().map(|&offset| layout.shift(offset)).collect(),
            offsets,
            layout,
            wrapping: (layout.border == Border::Wrap).then(|| self.cells()),
        })
    }
}

impl Links<'_> {
    /// Whether each step is just a distance in memory.
    pub fn are_plain(&self) -> bool {
        self.gates.is_empty() && !self.wraps()
    }

    pub fn wraps(&self) -> bool {
        self.wrapping.is_some()
    }

    #[inline(always)]
    pub fn is_open(&self, cell: usize, step: usize) -> bool {
        self.gates.get(step).is_none_or(|gate| gate.bits.has(cell))
    }

    /// The place that a step leads to. Past a border that does not wrap, that is no cell.
    #[inline(always)]
    pub fn from(&self, cell: usize, shift: isize) -> usize {
        let place = cell.wrapping_add_signed(shift);
        match &self.wrapping {
            Some(cells) if !cells.has(place) => {
                self.layout.local_index(0, self.layout.wrapped(self.layout.position(place)))
            }
            _ => place,
        }
    }
}
