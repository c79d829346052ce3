//! Edits that make values simpler.

use super::{PATIENCE, Shrinker};
use crate::generate::domain::MILLION;
use crate::generate::draft::Slot;
use crate::generate::palette::{rank, simplest};
use crate::program::Type;

impl Shrinker<'_, '_> {
    /// Simpler cells and smaller values.
    pub(super) fn simplify(&mut self) -> bool {
        let mut has_gained = false;
        for index in 0..self.best.draft.cases.len() {
            for at in 0..self.case(index).sheets.len() {
                has_gained |= self.simplify_sheet(index, at);
            }
            let (mut at, mut misses) = (0, 0);
            while misses < PATIENCE && at < self.case(index).slots.len() {
                let Slot { value, simplest, ty, .. } = self.case(index).slots[at];
                let is_lower = self.lower(value, simplest, ty, |shrinker, _, value| {
                    shrinker.edit(index, |case| {
                        case.slots.get_mut(at).into_iter().for_each(|slot| slot.value = value)
                    })
                });
                (at, misses) = (at + 1, if is_lower { 0 } else { misses + 1 });
                has_gained |= is_lower;
            }
        }
        has_gained
    }

    /// A binary search from a value towards the simplest. `attempt` gets the old and the new one.
    fn lower(
        &mut self,
        start: i64,
        simplest: i64,
        ty: Type,
        mut attempt: impl FnMut(&mut Self, i64, i64) -> bool,
    ) -> bool {
        if start == simplest || attempt(self, start, simplest) {
            return start != simplest;
        }
        let unit = if ty == Type::Float { MILLION } else { 1 };
        let (mut fails, mut passes) = (start, simplest);
        loop {
            let middle = fails.midpoint(passes) / unit * unit;
            if middle <= fails.min(passes) || middle >= fails.max(passes) || self.is_over {
                return fails != start;
            }
            *(if attempt(self, fails, middle) { &mut fails } else { &mut passes }) = middle;
        }
    }

    fn simplify_sheet(&mut self, index: usize, at: usize) -> bool {
        let Some(palette) = self.case(index).sheets.get(at).map(|sheet| sheet.palette.clone())
        else {
            return false;
        };
        let (ty, mut has_gained) = (palette.ty, false);
        fn cells<'a>(shrinker: &'a Shrinker, index: usize, at: usize) -> &'a [i64] {
            shrinker.case(index).sheets.get(at).map_or(&[], |sheet| &sheet.cells)
        }
        let mut goals: Vec<i64> = palette.inks.iter().map(|ink| simplest(ink, ty)).collect();
        goals.retain(|&goal| !palette.is_marker(goal));
        goals.sort_by_key(|&goal| rank(goal, ty));
        for &goal in &goals {
            let is_above = |cell: i64| rank(cell, ty) > rank(goal, ty) && !palette.is_marker(cell);
            let count = |shrinker: &Self| {
                cells(shrinker, index, at).iter().filter(|&&cell| is_above(cell)).count()
            };
            has_gained |= self.stretches(count, 1..usize::MAX, |shrinker, chosen| {
                shrinker.edit(index, |case| {
                    let above = case.sheets[at].cells.iter_mut().filter(|cell| is_above(**cell));
                    above.skip(chosen.start).take(chosen.len()).for_each(|cell| *cell = goal);
                })
            });
        }
        // Equal values fall together, since it may be their being equal that matters.
        let mut values = cells(self, index, at).to_vec();
        values.sort_by_key(|&value| rank(value, ty));
        values.dedup();
        for value in values.into_iter().take(PATIENCE) {
            let Some(ink) = palette.inks.iter().find(|ink| ink.contains(value)) else { continue };
            has_gained |= self.lower(value, simplest(ink, ty), ty, |shrinker, old, new| {
                ink.contains(new)
                    && shrinker.edit(index, |case| {
                        let cells =
                            case.sheets.get_mut(at).into_iter().flat_map(|sheet| &mut sheet.cells);
                        cells.filter(|cell| **cell == old).for_each(|cell| *cell = new);
                    })
            });
        }
        has_gained
    }
}
