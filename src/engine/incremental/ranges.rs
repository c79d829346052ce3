//! The planes behind large ranges: prefix sums down the columns, and sweeps along endless rays.

use fearless_simd::Level;

use super::batches::Share;
use super::bitset::BitSet;
use super::compiled::{Purpose, SimdCode};
use super::formula::CellTerm;
use crate::engine::context::Context;
use crate::engine::simd::{Code, Term};
use crate::eval::fold::identity;
use crate::grid::{
    Address, BLOCK, Border, Bounds, CellSet, Column, Lane, Layout, Plane, Pos, Width, plus,
    unpack_blocks, vectorized, with_cells, with_lane,
};
use crate::program::{Edges, Fold, NodeId, Uses, Value};

impl Context<'_> {
    pub(super) fn column_sums(
        &self,
        term: &Term,
        width: Width,
        plane: &mut Plane,
    ) -> Option<CellSet> {
        let layout = &self.world.grid.layout;
        let row = layout.shift([0, 1, 0]) as usize;
        if plane.cells.len() != layout.len() + row + BLOCK {
            self.has_room(width.bytes())?;
            *plane = Plane {
                cells: Column::zeros(width, layout.len() + row + BLOCK),
                bounds: Bounds::of_width(width),
                blank: Value::Int(0),
            };
        }
        let mut simd = SimdCode::new(self, Purpose::Sums(term.clone(), width), &[]);
        let reg = Some(simd.compiled.result).filter(|lanes| lanes.fallback == Code::FALSE)?.reg;
        let sums = plane.cells.bytes_mut();
        simd.run_alone(self, Share::Span(0..layout.len()), |chunk| {
            with_lane!(width, T => add_to_row_above::<T>(chunk.frame.level, bytemuck::cast_slice_mut(sums), chunk.batch.index(0), row, chunk.results.lanes(reg)));
        })?;
        Some(CellSet::Everywhere)
    }

    pub(super) fn area_sums(
        &self,
        term: &Term,
        width: Width,
        plane: &mut Plane,
    ) -> Option<CellSet> {
        self.column_sums(term, width, plane)?;
        with_cells!(&mut plane.cells, sums => {
            let mut so_far = Default::default();
            sums.iter_mut().for_each(|sum| (*sum, so_far) = (so_far, sum.plus(so_far)));
        });
        Some(CellSet::Everywhere)
    }

    pub(super) fn sweep(
        &self,
        term: &Term,
        step: Pos,
        blocker: Option<NodeId>,
        plane: &mut Plane,
    ) -> Option<CellSet> {
        let layout = &self.world.grid.layout;
        if layout.border != Border::Closed || !layout.within_halo(step) {
            return None;
        }
        let nothing = identity(term.fold, self.node(term.value).ty);
        let outside = self.outside_term(term, &nothing)?;
        if matches!(term.fold, Fold::Any | Fold::All) {
            return self.sweep_truths(term, layout.shift(step), blocker, outside.is_true(), plane);
        }
        let terms = self.view(&CellTerm::Term(term.clone()), nothing.clone())?;
        let blocks = match blocker {
            Some(blocker) => Some(self.view(&CellTerm::of(blocker), Value::Truth(false))?),
            None => None,
        };
        let each = terms.plane.bounds.hull(Bounds::of(&outside));
        let longest = *layout.slab.iter().max()? as i64;
        let bounds = match term.fold {
            Fold::Count | Fold::Sum => {
                Some(Bounds::new(each.low.checked_mul(longest)?, each.high.checked_mul(longest)?))
                    .filter(|bounds| bounds.is_finite())?
            }
            _ => each,
        };
        if !plane.is_used() {
            self.has_room(bounds.width().bytes())?;
            *plane = Plane::filled(nothing, layout.len());
        }
        plane.admit(bounds);
        let sweep = Sweep {
            layout,
            step,
            level: self.world.tuning.level,
            blocks: blocks.as_ref().map(|blocks| blocks.plane.cells.bytes()),
        };
        let (nothing, outside) = (plane.blank.bits(), outside.bits());
        with_lane!(plane.cells.width(), T => {
            let (results, ends) = (bytemuck::cast_slice_mut::<u8, T>(plane.cells.bytes_mut()), [nothing, outside].map(<T as Lane>::from_bits));
            match term.fold {
                Fold::Count | Fold::Sum => sweep.run(results, &terms.plane.cells, ends, T::plus),
                Fold::Min => sweep.run(results, &terms.plane.cells, ends, T::least),
                _ => sweep.run(results, &terms.plane.cells, ends, T::greatest),
            }
        });
        Some(CellSet::Everywhere)
    }

    /// As bits, 64 cells at a time. `all` is swept as `any` of the opposite.
    fn sweep_truths(
        &self,
        term: &Term,
        shift: isize,
        blocker: Option<NodeId>,
        outside: bool,
        plane: &mut Plane,
    ) -> Option<CellSet> {
        let holds = self.bitmap(&CellTerm::Term(term.clone()))?;
        let blocks = match blocker {
            Some(blocker) => Some(self.bitmap(&CellTerm::of(blocker))?),
            None => None,
        };
        let (cells, layout, level) =
            (self.cells(), &self.world.grid.layout, self.world.tuning.level);
        let [turned, outside] =
            [term.fold == Fold::All, outside].map(|truth| if truth { u64::MAX } else { 0 });
        // What a ray that enters each cell meets, there or farther on. All past the border is the same.
        let mut meets = BitSet(
            cells
                .0
                .iter()
                .zip(&holds.bits.0)
                .map(|(cells, holds)| (holds & cells | outside & !cells) ^ turned)
                .collect(),
        );
        let mut seen = vec![0; cells.0.len()];
        let mut sweep = |block: usize| {
            let mut open =
                cells.0[block] & !blocks.as_ref().map_or(0, |blocks| blocks.bits.0[block]);
            let mut word = meets.0[block] | open & meets.shifted(block, shift);
            // Steps that stay within the word are made by doubling.
            let mut length = shift.unsigned_abs();
            while length < BLOCK {
                let ahead = |bits: u64| if shift > 0 { bits >> length } else { bits << length };
                (word, open) = (word | open & ahead(word), open & ahead(open));
                length *= 2;
            }
            meets.0[block] = word;
            seen[block] = meets.shifted(block, shift) ^ turned;
        };
        let all = layout.blocks().start / BLOCK..layout.blocks().end / BLOCK;
        for nth in 0..all.len() {
            sweep(if shift > 0 { all.end - 1 - nth } else { all.start + nth });
        }
        if !plane.is_used() {
            self.has_room(1)?;
            *plane = Plane::filled(Value::Truth(false), layout.len());
            plane.admit(Bounds::TRUTH);
        }
        unpack_blocks(level, &seen, plane.cells.bytes_mut());
        Some(CellSet::Everywhere)
    }

    /// What a ray takes in past the border, if that is the same all round.
    fn outside_term(&self, term: &Term, nothing: &Value) -> Option<Value> {
        let program = self.world.program;
        if !matches!(program.edges, Edges::Kind(_)) {
            return Some(nothing.clone());
        } else if CellTerm::Term(term.clone())
            .uses(program)
            .intersects(Uses::POSITION | Uses::OTHER_CELLS)
        {
            return None;
        }
        self.term_at(term, Address::unstored([0, -1, -1]))
    }
}

/// Makes the sums one row on from those at `start` and the terms there.
fn add_to_row_above<T: Lane>(level: Level, sums: &mut [T], start: usize, row: usize, terms: &[T]) {
    vectorized(
        level,
        #[inline(always)]
        move || {
            for (number, terms) in terms.chunks(row).enumerate() {
                let (above, below) = sums[start + number * row..].split_at_mut(row);
                below
                    .iter_mut()
                    .zip(above.iter().zip(terms))
                    .for_each(|(sum, (above, &term))| *sum = above.plus(term));
            }
        },
    );
}

/// Works out each cell's ray from that of the next cell along it.
struct Sweep<'a> {
    layout: &'a Layout,
    step: Pos,
    level: Level,
    blocks: Option<&'a [u8]>,
}

impl Sweep<'_> {
    #[inline(never)]
    fn run<T: Lane>(
        &self,
        results: &mut [T],
        terms: &Column,
        [nothing, outside]: [T; 2],
        join: impl Fn(T, T) -> T + Copy,
    ) {
        let (shift, cols) = (self.layout.shift(self.step), self.layout.slab[2]);
        let mut rows: Vec<_> = self.layout.all_strips().collect();
        if shift > 0 {
            rows.reverse();
        }
        let (open, mut ahead) = (vec![0; cols], vec![nothing; cols]);
        for row in rows {
            let next = row.index.wrapping_add_signed(shift);
            let blocks = self.blocks.map_or(&open[..], |blocks| &blocks[next..][..cols]);
            with_cells!(terms, terms => vectorized(self.level, #[inline(always)] || {
                ahead.iter_mut().zip(&terms[next..][..cols]).for_each(|(ahead, term)| *ahead = T::from_int(term.int()));
            }));
            let last = if self.step[2] > 0 { cols - 1 } else { 0 };
            if self.layout.index(plus(row.pos, [self.step[0], self.step[1], 0])).is_none() {
                ahead.fill(outside);
            } else if self.step[2] != 0 {
                ahead[last] = outside;
            }
            if self.step[..2] == [0, 0] {
                let mut so_far = nothing;
                let cells = results[row.indices()].iter_mut().zip(ahead.iter().zip(blocks));
                let take_in = |(result, (&term, &blocks)): (&mut T, (&T, &u8))| {
                    so_far = join(term, T::blended(blocks, nothing, so_far));
                    *result = so_far;
                };
                if shift > 0 { cells.rev().for_each(take_in) } else { cells.for_each(take_in) }
            } else {
                let beyond = &results[next..][..cols];
                vectorized(
                    self.level,
                    #[inline(always)]
                    || {
                        for (ahead, (&beyond, &blocks)) in
                            ahead.iter_mut().zip(beyond.iter().zip(blocks))
                        {
                            *ahead = join(*ahead, T::blended(blocks, nothing, beyond));
                        }
                    },
                );
                results[row.indices()].copy_from_slice(&ahead);
            }
        }
    }
}
