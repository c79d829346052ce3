//! A count, or a sum or a mean of integers, over many offsets, as a few differences of prefix sums.
//!
//! Sums down the columns cost two loads for each column of the range. If that is still many, they
//! are summed along the rows as well (a summed-area table), and a box of any size costs a load at each corner.

use super::{DerivedPlane, Lanes, Lowering, Term};
use crate::engine::FastPaths;
use crate::engine::simd::instruction::Pair;
use crate::engine::simd::{Code, Reg};
use crate::eval::Place;
use crate::eval::shape::Shape;
use crate::grid::{Bounds, KINDS, Pos, Width, plus};
use crate::program::{Binary, Edges, Fold, Type, Uses};

/// For sums that leave out their own place and run in steps of `stride`: the places to add and
/// those to take away, for the total at these rising `shifts`.
fn ends(shifts: &[isize], stride: isize) -> [Vec<isize>; 2] {
    let lacking = |by: isize| {
        shifts.iter().filter(move |&shift| shifts.binary_search(&(shift + by)).is_err())
    };
    [lacking(stride).map(|last| last + stride).collect(), lacking(-stride).copied().collect()]
}

impl Lowering<'_> {
    /// As [`Lowering::term`], in the given width, for lanes that may be in a halo.
    pub fn term_with_halos(&mut self, term: &Term, width: Width) -> Lanes {
        let (program, lanes) = (self.context.world.program, self.summand(term));
        let mut value = lanes.reg;
        if let (Edges::Nothing, Some(kind)) = (program.edges, self.load(KINDS, [0; 3]))
            && !(term.filters.is_empty()
                && !self.counts_numbers(term)
                && self.vanishes_in_void(term.fold, term.value, &Place::default()))
        {
            let exists = self.code.compare_with(Binary::Less, kind, program.kinds.len() as i64);
            value = self.code.select(exists, value, Code::FALSE);
        }
        Lanes { reg: self.code.cast(value, width), ..lanes }
    }

    /// The count of a term that is no truth is the divisor of its mean.
    fn counts_numbers(&self, term: &Term) -> bool {
        term.fold == Fold::Count && self.context.node(term.value).ty != Type::Truth
    }

    fn summand(&mut self, term: &Term) -> Lanes {
        match self.counts_numbers(term) {
            true => self.all(Lanes::valid(Code::TRUE), &term.filters, &Place::default()),
            false => self.term(term),
        }
    }

    pub(super) fn by_prefix_sums(
        &mut self,
        term: &Term,
        shape: &Shape,
        owner: Pos,
    ) -> Option<Lanes> {
        let mut total = |fold: Fold| {
            self.prefix_sum(&Term { fold, ..term.clone() }, shape, owner).map(Lanes::valid)
        };
        if term.fold != Fold::Mean {
            return total(term.fold);
        }
        let (sum, count) = (total(Fold::Sum)?, total(Fold::Count)?);
        let (sum, count) = (self.widened(sum), self.widened(count));
        Some(self.binary(Binary::Divide, sum, count))
    }

    fn prefix_sum(&mut self, term: &Term, shape: &Shape, owner: Pos) -> Option<Reg> {
        let (world, offsets) = (self.context.world, shape.offsets.as_ref()?);
        let (layout, thresholds) = (&world.grid.layout, &world.tuning.thresholds);
        if !world.tuning.allows(FastPaths::PREFIX_SUMS)
            || offsets.len() < thresholds.prefix_sum_cells
        {
            return None;
        }
        let each = self.bounds_of_plain_term(term, offsets[0])?;
        let bounds = Bounds::new(each.low * offsets.len() as i64, each.high * offsets.len() as i64);
        let cells = offsets
            .iter()
            .map(|&offset| Some(plus(owner, offset)).filter(|&cell| layout.within_halo(cell)));
        let mut shifts: Vec<isize> =
            cells.map(|cell| Some(layout.shift(cell?))).collect::<Option<_>>()?;
        shifts.sort_unstable();
        let [more, less] = ends(&shifts, layout.shift([0, 1, 0]));
        if thresholds.prefix_sum_height * more.len() > offsets.len() {
            return None;
        }
        let ([more_a, less_a], [less_b, more_b], width) =
            (ends(&more, 1), ends(&less, 1), bounds.width());
        let saved = 2 * more.len().saturating_sub(more_a.len() + more_b.len()) * width.bytes();
        let (recipe, more, less) = if saved > thresholds.bytes_per_row_sum {
            (
                DerivedPlane::AreaSums(term.clone(), width),
                [more_a, more_b].concat(),
                [less_a, less_b].concat(),
            )
        } else {
            (DerivedPlane::ColumnSums(term.clone(), width), more, less)
        };
        let mut sum_at = |shifts: &[isize]| {
            let loads: Option<Vec<Reg>> = shifts
                .iter()
                .map(|&shift| self.load_derived_along(recipe.clone(), shift))
                .collect();
            Some(self.code.wrapping_sum(&loads?, width, Bounds::of_width(width)))
        };
        let (more, less) = (sum_at(&more)?, sum_at(&less)?);
        let total = self.code.pair(Pair::Subtract, more, less, bounds);
        Some(if term.fold == Fold::Any {
            self.code.compare_with(Binary::Greater, total, 0)
        } else {
            total
        })
    }

    /// What a cell may add, if that is a small integer that depends on the cell alone and is never
    /// invalid, not even at a `neighbour` that may be outside.
    fn bounds_of_plain_term(&mut self, term: &Term, neighbour: Pos) -> Option<Bounds> {
        let nodes = || term.nodes();
        let is_local = !self
            .context
            .world
            .program
            .uses(nodes())
            .intersects(Uses::IN_RANGE | Uses::POSITION | Uses::OTHER_CELLS | Uses::DRAW);
        let is_sum = matches!(term.fold, Fold::Count | Fold::Sum | Fold::Any)
            && self.context.node(term.value).ty != Type::Float;
        let own = (is_local && is_sum && !nodes().any(|node| self.is_unrolled(node)))
            .then(|| self.summand(term))?;
        let is_valid = own.fallback == Code::FALSE
            && nodes().all(|node| self.value(node, &Place::at(neighbour)).fallback == Code::FALSE);
        Some(self.code.bounds(own.reg).hull(Bounds::default()))
            .filter(|&each| is_valid && Bounds::of_width(Width::I32).covers(each))
    }
}
