//! Planes that are worked out from the grid: a formula's values, and those that code reads.

use std::cell::Ref;

use super::bitset::stretches;
use super::cached::Cached;
use super::formula::{CellTerm, TermCode};
use super::wake::Grain;
use crate::engine::context::Context;
use crate::engine::simd::DerivedPlane;
use crate::grid::{BLOCK, Border, Bounds, CellSet, Column, Plane};
use crate::program::{NodeId, Op, Value};

/// A formula's value at every cell.
#[derive(Default)]
pub(super) struct View {
    pub plane: Plane,
    compiled: TermCode,
}

impl<'a> Context<'a> {
    /// Places that hold no cell are `blank`, which must be the same each time.
    pub(super) fn view(&self, formula: &CellTerm, blank: Value) -> Option<Ref<'a, Cached<View>>> {
        self.caches.incremental.views.current(
            self.world,
            formula,
            formula.uses(self.world.program),
            |view| {
                view.plane = Plane::unused();
                view.plane = self.evaluate(&mut view.compiled, formula, blank)?;
                Some(CellSet::Everywhere)
            },
        )
    }

    pub(super) fn evaluate(
        &self,
        compiled: &mut TermCode,
        formula: &CellTerm,
        blank: Value,
    ) -> Option<Plane> {
        let layout = &self.world.grid.layout;
        let mut plane = loop {
            let (simd, reg) = compiled.current(self, formula);
            let width = simd.compiled.code.width(reg);
            self.has_room(width.bytes())?;
            if simd.compiled.code.constant_bits(reg) == Some(blank.bits()) && compiled.is_valid() {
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
        for cell in compiled.fallback.places() {
            plane.cells.set(cell, &formula.eval_fallback(self, cell)?);
        }
        Some(Plane::holding(plane.cells, plane.blank))
    }

    /// A derived plane, with its halo.
    pub(super) fn derived(&self, recipe: &DerivedPlane) -> Option<Ref<'a, Cached<Plane>>> {
        let program = self.world.program;
        let uses = match recipe {
            DerivedPlane::Node(node) | DerivedPlane::Shared(node) => program.graph[*node].uses,
            DerivedPlane::ColumnSums(term, _) | DerivedPlane::AreaSums(term, _) => {
                CellTerm::Term(term.clone()).uses(program)
            }
            DerivedPlane::Ray { term, blocker, .. } => {
                CellTerm::Term(term.clone()).uses(program) | program.uses(*blocker)
            }
        };
        self.caches.incremental.derived.current(self.world, recipe, uses, |plane| match *recipe {
            DerivedPlane::ColumnSums(ref term, width) => self.column_sums(term, width, plane),
            DerivedPlane::AreaSums(ref term, width) => self.area_sums(term, width, plane),
            DerivedPlane::Ray { ref term, step, blocker } => self.sweep(term, step, blocker, plane),
            DerivedPlane::Shared(node) => self.update_shared(node, plane),
            DerivedPlane::Node(node) => match program.graph[node].op {
                Op::Distance(..) | Op::Reached(_) => self.update_distances(node, plane),
                Op::Search(_) | Op::Among(_) => {
                    Some(self.replace(plane, self.searched_plane(node)?))
                }
                Op::Marked(_) | Op::Best { .. } => {
                    Some(self.replace(plane, self.marked_plane(node)?))
                }
                _ => Some(self.replace(plane, self.region_query_plane(node)?)),
            },
        })
    }

    /// Computes a node again in the blocks where it may have changed.
    fn update_shared(&self, node: NodeId, plane: &mut Plane) -> Option<CellSet> {
        let (layout, term, ty) = (&self.world.grid.layout, CellTerm::of(node), self.node(node).ty);
        let kept = self.caches.incremental.shared.borrow_mut().remove(&node);
        let (mut code, mut blocks) =
            (kept.filter(|_| plane.is_used()).unwrap_or_default(), Vec::new());
        loop {
            let (simd, reg) = code.current(self, &term);
            let (width, bounds) = (simd.compiled.code.width(reg), simd.compiled.code.bounds(reg));
            if !plane.is_used() || plane.cells.width() != width {
                self.has_room(width.bytes())?;
                let (cells, blank) = (Column::zeros(width, layout.len()), Value::from_code(0, ty));
                (*plane, simd.waker.is_stale) =
                    (Plane { cells, bounds: Bounds::default(), blank }, true);
            }
            plane.bounds = plane.bounds.hull(bounds);
            let (cells, size) = (plane.cells.bytes_mut(), width.bytes());
            let is_done = code.run(self, Some(Grain::Blocks), |chunk, valid| {
                for (word, values) in
                    chunk.results.bytes(reg).chunks_exact(BLOCK * size).enumerate()
                {
                    let first = chunk.batch.index(word * BLOCK);
                    for lanes in stretches(valid[word]) {
                        let bytes = lanes.start * size..lanes.end * size;
                        cells[first * size..][bytes.clone()].copy_from_slice(&values[bytes]);
                    }
                    blocks.push(((first / BLOCK) as u32, chunk.cells[word]));
                }
            })?;
            if is_done {
                break;
            }
        }
        for cell in code.fallback.places() {
            plane.set(cell, &term.eval_fallback(self, cell)?);
        }
        self.caches.incremental.shared.borrow_mut().insert(node, code);
        if layout.border == Border::Wrap && !blocks.is_empty() {
            plane.mirror_all(layout);
            return Some(CellSet::Everywhere);
        }
        Some(CellSet::Blocks(blocks))
    }

    /// Puts a new plane in an old one's place, no narrower, and says where the two differ.
    pub(super) fn replace(&self, old: &mut Plane, mut new: Plane) -> CellSet {
        let layout = &self.world.grid.layout;
        if layout.border == Border::Wrap {
            new.mirror_all(layout);
        }
        new.admit(old.bounds);
        let places = if old.is_used() && old.cells.width() == new.cells.width() {
            let differs =
                |&block: &usize| !old.cells.agrees(&new.cells, block * BLOCK..(block + 1) * BLOCK);
            let blocks =
                (0..layout.len() / BLOCK).filter(differs).map(|block| (block as u32, u64::MAX));
            CellSet::Blocks(blocks.collect())
        } else {
            CellSet::Everywhere
        };
        *old = new;
        places
    }
}
