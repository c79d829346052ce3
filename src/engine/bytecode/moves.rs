//! The cells that would move in a pass, and who wins where several want one target.

use super::action::{Action, exchange};
use crate::grid::{CellSet, Grid, HeldBack, Layout, PlaneSet, Sink, Writes, with_cells};

/// Where one cell in so many moves, the log does not list them.
const BUSY: usize = 32;

#[derive(Clone, Copy)]
pub(crate) struct Mover {
    /// Both are indices.
    pub from: usize,
    pub to: usize,
    rule: u32,
    /// How many other effects it has, and where those start among [`MoverList::effects`].
    count: u32,
    first: usize,
}

#[derive(Default)]
pub(crate) struct MoverList {
    pub movers: Vec<Mover>,
    /// Planes and values that are written only if a move succeeds.
    pub effects: Vec<(usize, i64)>,
}

impl MoverList {
    #[inline(always)]
    pub fn clear(&mut self) {
        self.movers.clear();
        self.effects.clear();
    }

    /// Its effects are those from the `first` on.
    #[inline(always)]
    pub fn push(&mut self, [from, to]: [usize; 2], rule: usize, first: usize) {
        let count = (self.effects.len() - first) as u32;
        self.movers.push(Mover { from, to, rule: rule as u32, count, first });
    }

    /// Moves all of another list here.
    pub fn append(&mut self, other: &mut MoverList) {
        if self.movers.is_empty() {
            return std::mem::swap(self, other);
        }
        let before = self.effects.len();
        self.effects.append(&mut other.effects);
        self.movers.extend(
            other.movers.drain(..).map(|mover| Mover { first: mover.first + before, ..mover }),
        );
    }

    fn effects_of(&self, mover: &Mover) -> &[(usize, i64)] {
        &self.effects[mover.first..][..mover.count as usize]
    }

    /// Keeps one mover for each target, and gives the groups of movers that tie for one.
    /// `claims` is all 0, before and after.
    pub(super) fn settle_claims(
        &mut self,
        claims: &mut [u8],
        actions: &[Action],
    ) -> Vec<Vec<Mover>> {
        self.movers.iter().for_each(|mover| claims[mover.to] = claims[mover.to].saturating_add(1));
        let (mut rivals, mut ties) = (Vec::new(), Vec::new());
        self.movers.retain(|mover| {
            let is_unopposed = std::mem::take(&mut claims[mover.to]) == 1;
            if !is_unopposed && !actions[mover.rule as usize].is_alone {
                rivals.push(*mover);
            }
            is_unopposed
        });
        rivals.sort_unstable_by_key(|mover| (mover.to, mover.rule));
        for rivals in rivals.chunk_by(|a, b| a.to == b.to) {
            match *rivals {
                [first, second, ..] if first.rule == second.rule => ties.push(
                    rivals.iter().filter(|rival| rival.rule == first.rule).copied().collect(),
                ),
                _ => self.movers.push(rivals[0]),
            }
        }
        ties
    }

    /// Adds the writes of the moves to those that are held back.
    pub(super) fn hold_back(&self, grid: &Grid, carried: &[usize], writes: &mut Writes) {
        for mover in &self.movers {
            let [from, to] = [mover.from, mover.to].map(|index| grid.layout.address_at(index));
            let mut held = HeldBack(&grid.planes, &mut writes.values);
            let [left, entered] =
                exchange(&mut held, carried, self.effects_of(mover), [&from, &to]);
            writes.name_cell(&to, entered);
            writes.name_cell(&from, left);
        }
    }

    /// Makes the moves, a plane at a time. No two share a cell, so their order does not matter.
    pub(super) fn make(&self, grid: &mut Grid, carried: &[usize]) -> (PlaneSet, CellSet) {
        let mut changed = PlaneSet::default();
        for &plane in carried {
            let mut differs = false;
            with_cells!(&mut grid.planes[plane].cells, cells => for mover in &self.movers {
                let (leaving, target) = (cells[mover.from], cells[mover.to]);
                let is_new = |effect: &(usize, i64)| effect.0 == plane;
                differs |= leaving != target;
                // A value that an effect replaces must not count as a change on its way.
                if mover.count == 0 || !self.effects_of(mover).iter().any(is_new) {
                    cells[mover.to] = leaving;
                }
                cells[mover.from] = target;
            });
            changed = if differs { changed.with(plane) } else { changed };
        }
        for mover in self.movers.iter().filter(|mover| mover.count > 0) {
            for &(plane, bits) in self.effects_of(mover) {
                let index = if carried.contains(&plane) { mover.to } else { mover.from };
                grid.planes[..].put(plane, index, bits, &mut changed);
            }
        }
        (changed, self.cells(&grid.layout))
    }

    fn cells(&self, layout: &Layout) -> CellSet {
        if self.movers.len() > layout.cells() / BUSY + 64 {
            return CellSet::Everywhere;
        }
        CellSet::Cells(
            self.movers.iter().flat_map(|mover| [mover.from as u32, mover.to as u32]).collect(),
        )
    }
}
