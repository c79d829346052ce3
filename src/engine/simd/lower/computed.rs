//! Offsets and indices that differ from lane to lane.

use super::cells::Sought;
use super::{Lanes, Lowering};
use crate::engine::simd::{Code, Reg};
use crate::eval::Place;
use crate::grid::{Bounds, Pos, positions};
use crate::program::{Binary, INF, NodeId};

/// Each offset or item that a lane may have takes a `select`.
const MOST_CASES: usize = 64;

impl Lowering<'_> {
    /// The offsets within the halo that some nodes may give, each with the lanes in which they do,
    /// and the fallback mask.
    pub(super) fn offsets(
        &mut self,
        offset: [NodeId; 3],
        place: &Place,
    ) -> Option<(Vec<(Pos, Reg)>, Reg)> {
        if offset.iter().all(|&part| self.is_fixed(part)) {
            return Some((vec![(self.context.position(offset).ok()?, Code::TRUE)], Code::FALSE));
        }
        let (lanes, halo) =
            (offset.map(|part| self.value(part, place)), self.context.world.grid.layout.halo);
        let bounds = lanes.map(|lanes| self.code.bounds(lanes.reg));
        let low = std::array::from_fn(|axis| {
            bounds[axis].low.max(-(halo[axis] as i64) - place.cell[axis])
        });
        let high =
            std::array::from_fn(|axis| bounds[axis].high.min(halo[axis] as i64 - place.cell[axis]));
        positions(low, high).nth(MOST_CASES).is_none().then_some(())?;
        let case = |step: Pos| {
            let is_it = (0..3).fold(Code::TRUE, |so_far, axis| {
                let is_equal = self.code.compare_with(Binary::Equal, lanes[axis].reg, step[axis]);
                self.code.and(so_far, is_equal)
            });
            (step, is_it)
        };
        let cases: Vec<(Pos, Reg)> = positions(low, high).map(case).collect();
        let is_known = self.code.any(cases.iter().map(|case| case.1));
        let is_other = self.code.not(is_known);
        Some((cases, self.code.any(lanes.iter().map(|lanes| lanes.fallback).chain([is_other]))))
    }

    /// `L[i]` before `??`.
    pub(super) fn sought_item(
        &mut self,
        list: NodeId,
        index: NodeId,
        place: &Place,
    ) -> Option<Sought> {
        let (item, index) = (self.item(list, index, place)?, self.value(index, place));
        let is_infinite = self.code.is_infinite(index.reg);
        let is_off = self.code.and_not(item.fallback, is_infinite);
        Some(Sought {
            value: Lanes { fallback: self.code.or(index.fallback, is_off), ..item },
            found: self.code.not(is_infinite),
        })
    }

    /// `index(L, x)`, from 0.
    pub(super) fn index_in(&mut self, [list, value]: [NodeId; 2], place: &Place) -> Option<Lanes> {
        let ty = self.context.node(value).ty;
        (self.is_fixed(list) && !ty.is_boxed() && ty.list() == Some(self.context.node(list).ty))
            .then_some(())?;
        let list = self.context.whole(list).ok().filter(|list| list.items().len() <= MOST_CASES)?;
        let (value, none) = (self.value(value, place), self.code.int(INF));
        let reg = list.items().iter().enumerate().rfold(none, |later, (index, item)| {
            let (item, index) = (self.code.constant(item), self.code.int(index as i64));
            let is_it = self.code.compare(Binary::Equal, value.reg, item);
            self.code.select(is_it, index, later)
        });
        Some(Lanes { reg, ..value })
    }

    /// An integer that must not be infinite.
    pub(super) fn finite(&mut self, lanes: Lanes) -> Lanes {
        let (bounds, is_infinite) = (self.code.bounds(lanes.reg), self.code.is_infinite(lanes.reg));
        let [low, high] = [bounds.low, bounds.high].map(|end| end.clamp(1 - INF, INF - 1));
        let reg = if bounds.is_finite() {
            lanes.reg
        } else {
            self.code.narrow(lanes.reg, Bounds::new(low, high))
        };
        self.or_fallback(Lanes { reg, ..lanes }, is_infinite)
    }
}
