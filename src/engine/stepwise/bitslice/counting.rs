//! Adders that count a tally. A large range is cut into columns, and those that have one shape
//! are added up once, for all the cells of a row that see them.

use std::collections::BTreeMap;

use super::coding::Coding;
use super::logic::{Network, OFF, ON, Wire, bits_for};
use super::routine::Routine;
use crate::engine::tables::number_in;
use crate::engine::tables::tally::{Kinds, Tally};
use crate::grid::Pos;

/// Keeping a column's sum in slices costs about as much as adding so many more bits.
const SHARING_COST: usize = 10;

pub(super) struct Counter<'c> {
    coding: &'c Coding,
    may_share: bool,
    /// Works out the shared sums, whose bits these are.
    network: Network,
    sums: Vec<Wire>,
}

impl<'c> Counter<'c> {
    pub fn new(coding: &'c Coding, may_share: bool) -> Counter<'c> {
        Counter { coding, may_share, network: Network::default(), sums: Vec::new() }
    }

    pub fn columns(&self) -> Routine {
        Routine::new(&self.network, &self.sums)
    }

    /// Whether the cell at an offset is in a set.
    fn is_in(&self, set: Kinds, offset: Pos) -> Wire {
        self.coding.bit_of(set).map_or(OFF, |bit| Wire::Slice(bit, offset))
    }

    /// The bits of the count, lowest first.
    pub fn count(&mut self, network: &mut Network, tally: &Tally) -> Vec<Wire> {
        let mut by_weight = vec![Vec::new(); bits_for(tally.most())];
        if by_weight.is_empty() {
            return Vec::new();
        }
        let [even, odd] = &tally.offsets;
        let (both, only_even): (Vec<Pos>, Vec<Pos>) =
            even.iter().partition(|offset| odd.contains(offset));
        self.add_columns(tally.members, &both, &mut by_weight);
        for (&odd, even) in odd.iter().filter(|offset| !even.contains(offset)).zip(only_even) {
            let [if_odd, if_even] = [odd, even].map(|offset| self.is_in(tally.members, offset));
            by_weight[0].push(network.choose(
                Wire::Slice(self.coding.bits(), [0; 3]),
                if_odd,
                if_even,
            ));
        }
        for ray in &tally.rays {
            if tally.is_first_seen(ray) {
                let nearer = |seen: Wire, &offset: &Pos| {
                    network.choose(
                        self.is_in(ray.blockers, offset),
                        self.is_in(tally.members, offset),
                        seen,
                    )
                };
                by_weight[0].push(ray.offsets.iter().rev().fold(OFF, nearer));
                continue;
            }
            let mut is_open = ON;
            for &offset in &ray.offsets {
                by_weight[0].push(network.choose(is_open, self.is_in(tally.members, offset), OFF));
                is_open = network.choose(self.is_in(ray.blockers, offset), OFF, is_open);
            }
        }
        network.add_up(by_weight)
    }

    fn add_columns(&mut self, members: Kinds, offsets: &[Pos], by_weight: &mut [Vec<Wire>]) {
        let mut columns: BTreeMap<i64, Vec<Pos>> = BTreeMap::new();
        for &[layer, row, col] in offsets {
            columns.entry(col).or_default().push([layer, row, 0]);
        }
        for (&col, shape) in &columns {
            let (uses, bits) =
                (columns.values().filter(|other| *other == shape).count(), bits_for(shape.len()));
            if !self.may_share || (uses - 1) * shape.len() <= (uses + 1) * bits + SHARING_COST {
                by_weight[0].extend(
                    shape.iter().map(|&[layer, row, _]| self.is_in(members, [layer, row, col])),
                );
                continue;
            }
            let cells = shape.iter().map(|&offset| self.is_in(members, offset)).collect();
            for (weight, bit) in
                self.network.count(cells).into_iter().enumerate().filter(|bit| bit.1 != OFF)
            {
                let slice = self.coding.bits() + 1 + number_in(&mut self.sums, bit);
                by_weight[weight].push(Wire::Slice(slice, [0, 0, col]));
            }
        }
    }
}
