//! Queries over ranges. A small range is written out, offset by offset; a large one reads running
//! sums, and an endless ray reads a sweep.

use std::collections::BTreeMap;

use super::{DerivedPlane, Lanes, Lowering, Term};
use crate::engine::FastPaths;
use crate::engine::simd::instruction::Pair;
use crate::engine::simd::{Code, Reg};
use crate::eval::fold::identity;
use crate::eval::shape::{Cells, Part, Shape};
use crate::eval::{Place, arithmetic};
use crate::grid::{Bounds, Pos, Width, plus};
use crate::program::{Binary, Edges, Fold, NodeId, RangeId, Type, Uses, Value};

const MOST_OFFSETS_WRITTEN_OUT: usize = 20_000;
const SMALL_RANGE: usize = 50;
/// Terms are combined this many at a time, so that few are kept at once.
const GROUP: usize = 16;

/// The result of a query so far.
pub(super) struct Partial {
    fold: Fold,
    ty: Type,
    /// What a cell that is not in the range adds.
    nothing: Value,
    /// Values still to be combined, in order.
    terms: Vec<Lanes>,
    /// Truths, or counts of them: for each cell, whether it is in the range.
    members: Vec<Reg>,
    fallback: Reg,
}

impl Partial {
    pub fn new(fold: Fold, ty: Type) -> Partial {
        Partial {
            fold,
            ty,
            nothing: identity(fold, ty),
            terms: Vec::new(),
            members: Vec::new(),
            fallback: Code::FALSE,
        }
    }
}

impl Lowering<'_> {
    /// For each offset of a range's parts, whether that cell is in it as far as the parts say. The
    /// cell may yet not exist, or fail the range's own filters. Also the lanes that have more cells.
    fn members<'p>(
        &mut self,
        parts: impl Iterator<Item = &'p Part>,
        owner: Pos,
    ) -> Option<(Vec<(Pos, Lanes)>, Reg)> {
        let (mut members, mut cut_short) = (BTreeMap::<Pos, Lanes>::new(), Code::FALSE);
        for part in parts {
            let of_part = match &part.cells {
                Cells::Ray { step, blockers, .. } => {
                    self.members_of_ray(part, *step, blockers, owner, &mut cut_short)?
                }
                _ => self.members_of_set(part, owner)?,
            };
            for (offset, mut member) in of_part {
                if let Some(other) = members.get(&offset) {
                    member = Lanes {
                        reg: self.code.or(member.reg, other.reg),
                        ..self.or_fallback(member, other.fallback)
                    };
                }
                members.insert(offset, member);
            }
        }
        Some((members.into_iter().collect(), cut_short))
    }

    fn members_of_set(&mut self, part: &Part, owner: Pos) -> Option<Vec<(Pos, Lanes)>> {
        let layout = &self.context.world.grid.layout;
        let member = |offset: Pos| {
            let (place, mut is_listed) =
                (Place { cell: plus(owner, offset), owner, offset }, Code::TRUE);
            if !layout.within_halo(place.cell) || self.is_too_long() {
                return None;
            } else if let Cells::ByRow([even, odd]) = &part.cells {
                let (row, one) = (self.coordinate(1, owner), Code::TRUE);
                let parity = self.code.pair(Pair::Mask, row, one, Bounds::TRUTH);
                let is_odd = self.code.compare_with(Binary::NotEqual, parity, 0);
                let [if_odd, if_even] =
                    [odd, even].map(|offsets| self.code.int(offsets.contains(&offset).into()));
                is_listed = self.code.select(is_odd, if_odd, if_even);
            }
            Some((offset, self.all_where_exists(Lanes::valid(is_listed), &part.filters, &place)))
        };
        (part.len() <= MOST_OFFSETS_WRITTEN_OUT)
            .then(|| part.offsets().into_iter().map(member).collect())?
    }

    /// A ray is written out as far as the halo goes, and `cut_short` notes where it goes farther.
    fn members_of_ray(
        &mut self,
        part: &Part,
        step: Pos,
        blockers: &[NodeId],
        owner: Pos,
        cut_short: &mut Reg,
    ) -> Option<Vec<(Pos, Lanes)>> {
        let layout = &self.context.world.grid.layout;
        let offsets = (1..=part.len() as i64).map(|length| step.map(|n| n * length));
        let (mut members, mut is_open) = (Vec::new(), Lanes::valid(Code::TRUE));
        for offset in offsets.take_while(|&offset| layout.within_halo(plus(owner, offset))) {
            let place = Place { cell: plus(owner, offset), owner, offset };
            if self.is_too_long() {
                return None;
            }
            let member = self.all_where_exists(is_open, &part.filters, &place);
            if part.is_endless() {
                let is_outside = self.is_outside(place.cell);
                is_open.reg = self.code.and_not(is_open.reg, is_outside);
            }
            for &blocker in blockers {
                let blocks = self.all_where_exists(is_open, &[blocker], &place);
                is_open = Lanes { reg: self.code.and_not(is_open.reg, blocks.reg), ..blocks };
            }
            // The reference tests the last cell too, and may fail there.
            members.push((offset, self.or_fallback(member, is_open.fallback)));
        }
        if members.len() < part.len() {
            let exists = self.exists(plus(owner, members.last()?.0));
            let goes_on = self.code.and(is_open.reg, exists);
            *cut_short = self.code.or(*cut_short, goes_on);
        }
        Some(members)
    }

    fn all_where_exists(&mut self, first: Lanes, tests: &[NodeId], place: &Place) -> Lanes {
        if tests.is_empty() {
            return first;
        }
        let exists = self.exists(place.cell);
        let first = Lanes { reg: self.code.and(first.reg, exists), ..first };
        self.all(first, tests, place)
    }

    /// Whether the cell at an offset is an inside one, and in the range of the lane's cell.
    pub fn links(&mut self, shape: &Shape, offset: Pos) -> Lanes {
        let member = self
            .members(shape.parts.iter(), [0; 3])
            .filter(|(_, cut_short)| *cut_short == Code::FALSE)
            .and_then(|(members, _)| members.into_iter().find(|member| member.0 == offset));
        let Some((_, member)) = member else { return self.unknown(Type::Truth) };
        let linked = self.all_where_exists(
            member,
            &shape.filters,
            &Place { cell: offset, owner: [0; 3], offset },
        );
        let is_inside = self.is_inside(offset);
        Lanes { reg: self.code.and(linked.reg, is_inside), ..linked }
    }

    /// Whether some cell of a small range with a `where` passes that.
    pub(super) fn has_members(&mut self, range: RangeId) -> Option<Lanes> {
        let shape = self.context.shape(range).ok()?;
        let cells = shape.parts.iter().map(Part::len).fold(0, usize::saturating_add);
        (cells <= SMALL_RANGE && !shape.filters.is_empty()).then_some(())?;
        let (members, cut_short) = self.members(shape.parts.iter(), [0; 3])?;
        let mut partial = Partial::new(Fold::Any, Type::Truth);
        for (offset, member) in members {
            let place = Place { cell: offset, owner: [0; 3], offset };
            let member = self.all_where_exists(member, &shape.filters, &place);
            self.take_in(&mut partial, Lanes::valid(Code::TRUE), member);
        }
        let any = self.finish(partial, false);
        Some(self.or_fallback(any, cut_short))
    }

    /// Whether a term comes to nothing by itself where there is no cell, so that needs no test.
    pub(super) fn vanishes_in_void(&mut self, fold: Fold, term: NodeId, place: &Place) -> bool {
        self.in_void = true;
        let lanes = self.value(term, place);
        self.in_void = false;
        let nothing = identity(fold, self.context.node(term).ty);
        lanes.fallback == Code::FALSE && self.code.constant_bits(lanes.reg) == Some(nothing.bits())
    }

    pub(super) fn around(
        &mut self,
        fold: Fold,
        term: NodeId,
        range: RangeId,
        owner: Pos,
    ) -> Option<Lanes> {
        let (shape, ty) = (self.context.shape(range).ok()?, self.context.node(term).ty);
        let whole = Term { fold, value: term, filters: shape.filters.clone() };
        self.readers = 0;
        if let Some(total) = self.by_prefix_sums(&whole, &shape, owner) {
            return Some(self.only_inside(total, owner));
        }
        let (mut members, mut cut_short) =
            self.members(shape.parts.iter().filter(|part| !part.is_endless()), owner)?;
        let rays = match self.sweeps(&whole, &shape, &members) {
            Some(rays) => rays,
            None => {
                (members, cut_short) = self.members(shape.parts.iter(), owner)?;
                Vec::new()
            }
        };
        let place_at = |offset: Pos| Place { cell: plus(owner, offset), owner, offset };
        self.readers = members.len();
        if let Some(power) =
            self.power_of_count(&whole, &members, owner).filter(|_| cut_short == Code::FALSE)
        {
            return Some(power);
        }
        let mut nothing = identity(fold, ty);
        if matches!((fold, ty), (Fold::Min | Fold::Max, Type::Int)) && rays.is_empty() {
            // An infinity would make every lane wide. An empty range is put right at the end.
            let regs: Vec<Reg> =
                members.iter().map(|member| self.value(term, &place_at(member.0)).reg).collect();
            let bounds = regs
                .into_iter()
                .map(|reg| self.code.bounds(reg))
                .reduce(Bounds::hull)
                .unwrap_or_default();
            nothing = Value::Int(if fold == Fold::Min { bounds.high } else { bounds.low });
        }
        let mut partial =
            Partial { nothing, fallback: self.is_outside(owner), ..Partial::new(fold, ty) };
        for ray in rays {
            partial.terms.push(Lanes::valid(self.load_derived(ray, owner)?));
            partial.members.push(Code::TRUE);
        }
        for (offset, member) in members {
            let place = place_at(offset);
            let mut member = self.all_where_exists(member, &shape.filters, &place);
            let exists = self.exists(place.cell);
            // With a stand-in for an infinity, the cells that exist must be counted.
            let may_vanish = partial.nothing == identity(fold, ty);
            let counted = self.code.and(member.reg, exists);
            if exists != Code::TRUE && !(may_vanish && self.vanishes_in_void(fold, term, &place)) {
                member.reg = counted;
            }
            let value = self.unchecked_value(term, &place);
            partial.members.push(if fold == Fold::Mean { counted } else { member.reg });
            self.add_term(&mut partial, value, member);
        }
        let is_seldom_empty = shape.offsets.is_some() && shape.filters.is_empty();
        let result = self.finish(partial, is_seldom_empty);
        let fallback = match fold {
            Fold::Any => self.code.and_not(cut_short, result.reg),
            Fold::All => self.code.and(cut_short, result.reg),
            _ => cut_short,
        };
        Some(self.or_fallback(result, fallback))
    }

    /// The product of a constant, as `per` makes it, depends only on how many cells there are.
    fn power_of_count(
        &mut self,
        term: &Term,
        members: &[(Pos, Lanes)],
        owner: Pos,
    ) -> Option<Lanes> {
        let node = self.context.node(term.value);
        (term.fold == Fold::Product && node.ty == Type::Float && node.is_constant())
            .then_some(())?;
        let (factor, mut fallback, mut counted) =
            (self.context.whole(term.value).ok()?, self.is_outside(owner), Vec::new());
        for &(offset, member) in members {
            let place = Place { cell: plus(owner, offset), owner, offset };
            let (member, exists) =
                (self.all_where_exists(member, &term.filters, &place), self.exists(place.cell));
            fallback = self.code.or(fallback, member.fallback);
            counted.push(self.code.and(member.reg, exists));
        }
        let count = self.code.sum(&counted)?;
        let times = |power: Value, _| arithmetic::binary(Binary::Multiply, &power, &factor).ok();
        let table = self.table_of([count], true, |[count]| {
            (0..count?.code()).try_fold(Value::Float(1.0), times)
        });
        self.looked_up_or(table, fallback, |_| None)
    }

    pub(super) fn take_in(&mut self, partial: &mut Partial, value: Lanes, member: Lanes) {
        partial.members.push(member.reg);
        self.add_term(partial, value, member);
    }

    fn add_term(&mut self, partial: &mut Partial, value: Lanes, member: Lanes) {
        let nothing = self.constant(&partial.nothing);
        let term = match (partial.fold, partial.ty) {
            (Fold::Count | Fold::Any, _) => self.and_then(Lanes::valid(member.reg), |_| value),
            _ => self.select(member.reg, value, nothing),
        };
        partial.fallback = self.code.or(partial.fallback, member.fallback);
        partial.terms.push(term);
        if partial.terms.len() > GROUP {
            self.combine(partial);
        }
    }

    /// Leaves one term and one count of members.
    fn combine(&mut self, partial: &mut Partial) {
        let terms = std::mem::take(&mut partial.terms);
        let regs: Vec<Reg> = terms.iter().map(|term| term.reg).collect();
        let are_finite = regs.iter().all(|&reg| self.code.bounds(reg).is_finite());
        let fused = match (partial.fold, partial.ty) {
            (Fold::Sum | Fold::Mean, Type::Float) if are_finite && regs.len() > 1 => {
                Some(self.code.wrapping_sum(&regs, Width::F64, Bounds::default()))
            }
            (Fold::Count | Fold::Sum | Fold::Mean, Type::Int | Type::Truth) => self.code.sum(&regs),
            (Fold::Min | Fold::Max, _) if terms.iter().all(|term| !term.unchecked) => self
                .code
                .extreme_of(if partial.fold == Fold::Min { Pair::Min } else { Pair::Max }, &regs),
            // Counting fuses the tests, which `or` would store one by one.
            (Fold::Any, _) => {
                self.code.sum(&regs).map(|count| self.code.compare_with(Binary::Greater, count, 0))
            }
            _ => None,
        };
        let op = match partial.fold {
            Fold::Count | Fold::Sum | Fold::Mean => Binary::Add,
            Fold::Product => Binary::Multiply,
            Fold::Min | Fold::All => Binary::Min,
            Fold::Max | Fold::Any => Binary::Max,
        };
        let total = match fused {
            Some(reg) => Some(Lanes {
                reg,
                fallback: self.code.any(terms.iter().map(|term| term.fallback)),
                unchecked: partial.ty == Type::Float && op == Binary::Add,
            }),
            None => terms.into_iter().reduce(|a, b| self.binary(op, a, b)),
        };
        partial.terms.extend(total);
        partial.members = self.code.sum(&partial.members).into_iter().collect();
    }

    pub(super) fn finish(&mut self, mut partial: Partial, is_seldom_empty: bool) -> Lanes {
        self.combine(&mut partial);
        let nothing = self.constant(&identity(partial.fold, partial.ty));
        let (total, count) =
            (partial.terms.pop().unwrap_or(nothing), partial.members.pop().unwrap_or(Code::FALSE));
        let is_empty = self.code.compare_with(Binary::Equal, count, 0);
        let result = match (partial.fold, partial.ty) {
            (Fold::Mean, _) => {
                let (total, count) = (self.widened(total), self.widened(Lanes::valid(count)));
                self.binary(Binary::Divide, total, count)
            }
            (Fold::Min | Fold::Max, _) if partial.nothing == identity(partial.fold, partial.ty) => {
                total
            }
            (Fold::Min | Fold::Max, Type::Int) if is_seldom_empty => {
                self.or_fallback(total, is_empty)
            }
            (Fold::Min | Fold::Max, Type::Int) => self.select(is_empty, nothing, total),
            _ => total,
        };
        self.or_fallback(result, partial.fallback)
    }

    /// A term's value at the lane's own cell, or what changes nothing if a filter fails.
    pub fn term(&mut self, term: &Term) -> Lanes {
        let here = Place::default();
        let passes = self.all(Lanes::valid(Code::TRUE), &term.filters, &here);
        let (value, nothing) = (
            self.value(term.value, &here),
            self.constant(&identity(term.fold, self.context.node(term.value).ty)),
        );
        let chosen = self.select(passes.reg, value, nothing);
        self.or_fallback(chosen, passes.fallback)
    }

    /// A plane for each endless ray, if each can be swept and no cell would count twice.
    fn sweeps(
        &mut self,
        term: &Term,
        shape: &Shape,
        members: &[(Pos, Lanes)],
    ) -> Option<Vec<DerivedPlane>> {
        let (program, mut recipes, mut steps) =
            (self.context.world.program, Vec::new(), Vec::new());
        for part in shape.parts.iter().filter(|part| part.is_endless()) {
            let Cells::Ray { step, blockers, .. } = &part.cells else { continue };
            let filters: Vec<NodeId> = part.filters.iter().chain(&term.filters).copied().collect();
            let uses = program.uses(filters.iter().chain(blockers).copied().chain([term.value]));
            let is_on_ray = |offset: &Pos| {
                let length = offset.iter().map(|n| n.abs()).max().unwrap_or(0);
                length > 0 && *offset == step.map(|n| n * length)
            };
            let overlaps =
                steps.contains(step) || members.iter().any(|member| is_on_ray(&member.0));
            let is_orderless = self.context.node(term.value).ty != Type::Float
                && !matches!(term.fold, Fold::Mean | Fold::Product);
            if overlaps
                || program.edges == Edges::Wrap
                || blockers.len() > 1
                || !is_orderless
                || uses.intersects(Uses::IN_RANGE)
                || filters
                    .iter()
                    .chain(blockers)
                    .chain([&term.value])
                    .any(|&id| self.is_unrolled(id))
                || !self.context.world.tuning.allows(FastPaths::RAY_SWEEPS)
            {
                return None;
            }
            steps.push(*step);
            let (mut term, blocker) = (Term { filters, ..*term }, blockers.first().copied());
            // A ray that ends at the first cell that counts can count only one, and truths sweep faster.
            if let (Fold::Count, Some(blocker)) = (term.fold, blocker) {
                let (counts, blocks) = (self.term(&term), self.value(blocker, &Place::default()));
                let goes_on = self.code.and_not(counts.reg, blocks.reg);
                if [goes_on, counts.fallback, blocks.fallback] == [Code::FALSE; 3] {
                    term.fold = Fold::Any;
                }
            }
            recipes.push(DerivedPlane::Ray { term, step: *step, blocker });
        }
        Some(recipes)
    }
}
