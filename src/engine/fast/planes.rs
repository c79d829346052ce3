//! Planes that are worked out from the grid: a formula's values, and those that code reads.

use std::cell::Ref;

use super::Context;
use super::formula::{Compiled, Formula};
use super::kept::Kept;
use crate::engine::vector::Recipe;
use crate::grid::{BLOCK, Border, Bounds, Column, Plane, Spots};
use crate::program::{Op, Value};

/// A formula's value at every cell.
#[derive(Default)]
pub(super) struct View {
    pub plane: Plane,
    compiled: Compiled,
}

impl<'a> Context<'a> {
    /// Places that hold no cell are `blank`, which must be the same each time.
    pub(super) fn view(&self, formula: &Formula, blank: Value) -> Option<Ref<'a, Kept<View>>> {
        self.fast.views.current(self.world, formula, formula.uses(self.world.program), |view| {
            view.plane = Plane::unused();
            view.plane = self.evaluate(&mut view.compiled, formula, blank)?;
            Some(Spots::Everywhere)
        })
    }

    pub(super) fn evaluate(
        &self,
        compiled: &mut Compiled,
        formula: &Formula,
        blank: Value,
    ) -> Option<Plane> {
        let layout = &self.world.grid.layout;
        let mut plane = loop {
            let (kernel, reg) = compiled.current(self, formula);
            let width = kernel.code.width(reg);
            self.has_room(width.bytes())?;
            if kernel.code.constant_bits(reg) == Some(blank.bits()) && compiled.is_sure() {
                return Some(Plane::filled(blank, layout.len()));
            }
            let mut cells = Column::zeros(width, layout.len());
            let is_done = compiled.run(self, None, |chunk, _| {
                let values = chunk.results.bytes(reg);
                cells.bytes_mut()[chunk.batch.index(0) * width.bytes()..][..values.len()]
                    .copy_from_slice(values);
            })?;
            if is_done {
                cells.widen(Bounds::of(&blank).width());
                break Plane { cells, bounds: Bounds::ANY, blank };
            }
        };
        layout.gaps(0..layout.len(), |gap| plane.clear(gap));
        for cell in compiled.doubted.places() {
            plane.cells.set(cell, &formula.settle(self, cell)?);
        }
        Some(Plane::holding(plane.cells, plane.blank))
    }

    /// The plane of a recipe, with its halo.
    pub(super) fn derived(&self, recipe: &Recipe) -> Option<Ref<'a, Kept<Plane>>> {
        let program = self.world.program;
        let uses = match recipe {
            Recipe::Node(node) => program.graph[*node].uses,
            Recipe::ColumnSums(term, _) | Recipe::AreaSums(term, _) => {
                Formula::Term(term.clone()).uses(program)
            }
            Recipe::Ray { term, blocker, .. } => {
                Formula::Term(term.clone()).uses(program) | program.uses(*blocker)
            }
        };
        self.fast.derived.current(self.world, recipe, uses, |plane| match *recipe {
            Recipe::ColumnSums(ref term, width) => self.column_sums(term, width, plane),
            Recipe::AreaSums(ref term, width) => self.area_sums(term, width, plane),
            Recipe::Ray { ref term, step, blocker } => self.sweep(term, step, blocker, plane),
            Recipe::Node(node) => match program.graph[node].op {
                Op::Distance(..) | Op::Reached(_) => self.update_distances(node, plane),
                _ => Some(self.replace(plane, self.region_query_plane(node)?)),
            },
        })
    }

    /// Puts a new plane in an old one's place, no narrower, and says where the two differ.
    pub(super) fn replace(&self, old: &mut Plane, mut new: Plane) -> Spots {
        let layout = &self.world.grid.layout;
        if layout.border == Border::Wrap {
            new.mirror_all(layout);
        }
        new.admit(old.bounds);
        let spots = if old.is_used() && old.cells.width() == new.cells.width() {
            let differs =
                |&block: &usize| !old.cells.agrees(&new.cells, block * BLOCK..(block + 1) * BLOCK);
            let blocks =
                (0..layout.len() / BLOCK).filter(differs).map(|block| (block as u32, u64::MAX));
            Spots::Blocks(blocks.collect())
        } else {
            Spots::Everywhere
        };
        *old = new;
        spots
    }
}
