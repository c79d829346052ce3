//! Queries over the whole grid. Each keeps what every block adds, and looks again only at blocks
//! that have changed.

use super::float_sums::FloatSums;
use super::formula::{CellTerm, TermCode};
use super::wake::Grain;
use crate::engine::context::Context;
use crate::engine::simd::Term;
use crate::eval::fold::{Accumulator, identity};
use crate::grid::{BLOCK, Bounds, CellSet, Lane, Width, ones, vectorized, with_lane};
use crate::program::{Fold, INF, NodeId, Type, Value};

/// A block of integers within these has a total that fits.
const SUMMABLE: Bounds = Bounds::new(-(1 << 56), 1 << 56);

/// The sum, the least or the greatest of each block's cells, without the fallback cells.
#[derive(Default)]
pub(super) struct Partials {
    /// Floats stand here as [`ordered`] integers.
    of_block: Vec<i64>,
    sum: i128,
    float_sums: FloatSums,
    compiled: TermCode,
}

/// Maps the bits of floats to integers in the same order, and back.
fn ordered(bits: i64) -> i64 {
    bits ^ (bits >> 63 & i64::MAX)
}

impl Context<'_> {
    pub(super) fn total(
        &self,
        id: NodeId,
        fold: Fold,
        value: NodeId,
        filter: Option<NodeId>,
    ) -> Option<Value> {
        let mut result = self.begin_total(fold, value, filter).ok()?;
        let term = Term { fold, value, filters: filter.into_iter().collect() };
        let sum = Term { fold: Fold::Sum, ..term.clone() };
        match fold {
            Fold::Count | Fold::Any | Fold::All => {
                let fold_of_bitmap = if fold == Fold::All { fold } else { Fold::Any };
                let count =
                    self.bitmap(&CellTerm::Term(Term { fold: fold_of_bitmap, ..term }))?.count;
                match fold {
                    Fold::Count => result.push_total(count as i128),
                    Fold::Any => result.push(&Value::Truth(count > 0)).ok()?,
                    _ => {
                        result.push(&Value::Truth(count == self.world.grid.layout.cells())).ok()?
                    }
                }
            }
            Fold::Min | Fold::Max => match self.extreme_of_regions(&term) {
                Some(extreme) => result.push(&extreme).ok()?,
                None => self.by_blocks(id, term, &mut result)?,
            },
            Fold::Sum | Fold::Mean if self.partials(id, &sum).is_some() => {
                self.by_blocks(id, sum, &mut result)?;
                if fold == Fold::Mean {
                    result.set_count(match filter {
                        Some(filter) => self.bitmap(&CellTerm::of(filter))?.count,
                        None => self.world.grid.layout.cells(),
                    });
                }
            }
            // The order of an endless grid's tiles is not the reading order.
            Fold::Product if self.world.is_endless() => return None,
            _ => self.cell_by_cell(term, &mut result)?,
        }
        result.finish().ok()
    }

    fn partials(
        &self,
        id: NodeId,
        term: &Term,
    ) -> Option<std::cell::Ref<'_, super::cached::Cached<Partials>>> {
        self.caches
            .incremental
            .totals
            .current(self.world, &id, self.node(id).uses, |partials| partials.update(self, term))
    }

    fn by_blocks(&self, id: NodeId, term: Term, result: &mut Accumulator) -> Option<()> {
        let (partials, ty) = (self.partials(id, &term)?, self.node(term.value).ty);
        let blocks = partials.of_block.iter().copied();
        let extreme = match term.fold {
            Fold::Min => blocks.min(),
            Fold::Max => blocks.max(),
            _ => None,
        };
        match extreme {
            Some(key) if ty == Type::Float => {
                result.push(&Value::Float(f64::from_bits(ordered(key) as u64) + 0.0)).ok()?
            }
            Some(extreme) => result.push(&Value::Int(extreme)).ok()?,
            None if ty == Type::Float => result.push_exact_total(&partials.float_sums.total),
            None => result.push_total(partials.sum),
        }
        let formula = CellTerm::Term(term);
        partials
            .compiled
            .fallback
            .places()
            .try_for_each(|cell| result.push(&formula.eval_fallback(self, cell)?).ok())
    }

    fn cell_by_cell(&self, term: Term, result: &mut Accumulator) -> Option<()> {
        let (ty, filter) = (self.node(term.value).ty, term.filters.first().copied());
        let nothing = identity(term.fold, ty);
        let values = self.view(&CellTerm::Term(term), nothing)?;
        let mut take_in = |cell: usize| result.push(&values.plane.cells.get(cell, ty)).ok();
        match filter {
            Some(filter) => self.bitmap(&CellTerm::of(filter))?.bits.places().try_for_each(take_in),
            None => self
                .world
                .grid
                .layout
                .all_strips()
                .try_for_each(|strip| strip.indices().try_for_each(&mut take_in)),
        }
    }

    pub(super) fn list(&self, term: NodeId, filter: NodeId) -> Option<Value> {
        let (bitmap, layout) = (self.bitmap(&CellTerm::of(filter))?, &self.world.grid.layout);
        let cells = bitmap.bits.places().map(|cell| layout.address_at(cell));
        if !self.world.is_endless() {
            return self.list_among(term, Some(filter), cells).ok();
        }
        let mut cells: Vec<_> = cells.collect();
        cells.sort_unstable_by_key(|cell| cell.pos);
        self.list_among(term, Some(filter), cells.into_iter()).ok()
    }
}

impl Partials {
    fn update(&mut self, context: &Context, term: &Term) -> Option<CellSet> {
        let (formula, fold) = (CellTerm::Term(term.clone()), term.fold);
        let is_float = context.node(term.value).ty == Type::Float;
        let nothing = match fold {
            Fold::Sum => 0,
            _ if is_float => ordered(identity(fold, Type::Float).bits()),
            Fold::Min => INF,
            _ => -INF,
        };
        let Partials { of_block, sum, float_sums, compiled } = self;
        of_block.resize(context.world.grid.layout.len() / BLOCK, nothing);
        loop {
            let (simd, reg) = compiled.current(context, &formula);
            let width = if is_float { Width::I64 } else { simd.compiled.code.width(reg) };
            let bounds = simd.compiled.code.bounds(reg);
            if fold == Fold::Sum
                && !if is_float { bounds.is_finite() } else { SUMMABLE.covers(bounds) }
            {
                return None;
            }
            let is_done = compiled.run(context, Some(Grain::Blocks), |chunk, valid| {
                if is_float && fold == Fold::Sum {
                    let blocks = chunk.results.lanes(reg).as_chunks().0.iter().zip(valid);
                    for (word, (values, &valid)) in blocks.enumerate() {
                        let block = chunk.batch.index(word * BLOCK) / BLOCK;
                        float_sums.set(chunk.frame.level, block, values, valid);
                    }
                    return;
                }
                let mut store = |word: usize, partial: i64| {
                    let old = std::mem::replace(&mut of_block[chunk.batch.index(word * BLOCK) / BLOCK], partial);
                    *sum += i128::from(partial) - i128::from(old);
                };
                let (level, key) = (chunk.frame.level, move |bits: i64| if is_float { ordered(bits) } else { bits });
                with_lane!(width, T => {
                    let blocks = chunk.results.lanes::<T>(reg).as_chunks::<BLOCK>().0;
                    vectorized(level, #[inline(always)] || {
                        for (word, (block, &valid)) in blocks.iter().zip(valid).enumerate() {
                            store(word, match fold {
                                Fold::Min => fold_block(block, valid, nothing, |least, x| least.min(key(x))),
                                Fold::Max => fold_block(block, valid, nothing, |most, x| most.max(key(x))),
                                _ => fold_block(block, valid, nothing, i64::wrapping_add),
                            });
                        }
                    });
                });
            })?;
            if is_done {
                return Some(CellSet::Everywhere);
            }
        }
    }
}

#[inline(always)]
fn fold_block<T: Lane>(
    block: &[T; BLOCK],
    lanes: u64,
    nothing: i64,
    join: impl Fn(i64, i64) -> i64,
) -> i64 {
    match lanes {
        u64::MAX => block.iter().fold(nothing, |so_far, x| join(so_far, x.int())),
        _ => ones(lanes).fold(nothing, |so_far, lane| join(so_far, block[lane].int())),
    }
}
