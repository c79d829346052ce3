//! What a rule does to the planes once its values are known, be the writes held back or made at once.

use super::instruction::{CellReg, Effects, Reg, ZERO};
use super::vm::Frame;
use crate::eval::World;
use crate::grid::{Address, KINDS, PlaneSet, SINCE, Sink, plane_of, same};
use crate::program::{Binary, Program, Rule, Target, Toward, Type};

/// One effect elsewhere, in terms of registers.
#[derive(Clone, Copy)]
pub(super) struct Posting {
    pub to: Target,
    pub update: Option<Binary>,
    pub cell: Option<CellReg>,
    pub value: Reg,
    pub ty: Type,
}

impl Posting {
    pub fn all(program: &Program, rule: &Rule, effects: &Effects) -> Vec<Posting> {
        let both = rule.deliveries().zip(&effects.parcels);
        both.map(|(delivery, &(cell, value))| Posting {
            to: delivery.to,
            update: delivery.update,
            cell,
            value,
            ty: program.graph[delivery.value].ty,
        })
        .collect()
    }
}

pub(super) struct Action {
    /// Planes, and the registers that hold their values.
    writes: Vec<(usize, Reg)>,
    /// The new kind, if ages are kept.
    timed_kind: Option<Reg>,
    pub target: Option<CellReg>,
    pub is_alone: bool,
    /// Whether or not it stays.
    pub holds_its_cell: bool,
    /// Its move is none if the target is the mover's own cell.
    may_stay: bool,
    pub postings: Vec<Posting>,
    /// It may stay, or has postings.
    pub is_unusual: bool,
}

impl Action {
    pub fn new(world: &World, rule: &Rule, effects: &Effects) -> Action {
        let mut writes: Vec<_> = effects.kind.iter().map(|&kind| (KINDS, kind)).collect();
        for &(field, value) in &effects.writes {
            writes.push((plane_of(field), value));
            writes.extend(world.grid.mask_of(field).map(|mask| (mask, ZERO)));
        }
        let may_stay =
            rule.movement().is_some_and(|movement| matches!(movement.toward, Toward::Offset(_)));
        Action {
            writes,
            may_stay,
            postings: Posting::all(world.program, rule, effects),
            is_unusual: may_stay || !effects.parcels.is_empty(),
            timed_kind: effects.kind.filter(|_| world.grid.planes[SINCE].is_used()),
            target: effects.target,
            is_alone: rule.movement().is_some_and(|movement| movement.alone),
            holds_its_cell: world.program.holds_its_cell(rule)
                || effects.target.is_some() && !may_stay,
        }
    }

    /// Where a cell that has just chosen this rule moves to, if it does.
    #[inline(always)]
    pub fn target_of(&self, frame: &Frame, cell: &Address) -> Option<Address> {
        Some(frame.sites[self.target?.at()].at)
            .filter(|to| !self.may_stay || !same(&to.pos, &cell.pos))
    }

    /// The time, if the cell takes a new kind and ages are kept.
    #[inline(always)]
    pub fn since(&self, world: &World, frame: &Frame, cell: &Address) -> Option<i64> {
        let kind = frame.values.numbers[self.timed_kind?.at()];
        (world.grid.planes[KINDS].cells.bits(cell.index) != kind).then_some(world.time())
    }

    /// Says which planes change.
    #[inline(always)]
    pub fn write(
        &self,
        sink: &mut (impl Sink + ?Sized),
        numbers: &[i64],
        cell: &Address,
        since: Option<i64>,
    ) -> PlaneSet {
        let mut changed = PlaneSet::default();
        for &(plane, register) in &self.writes {
            sink.put(plane, cell.index, numbers[register.at()], &mut changed);
        }
        if let Some(time) = since {
            sink.put(SINCE, cell.index, time, &mut changed);
        }
        changed
    }

    /// Notes the writes of a mover, which are made only if its move succeeds.
    #[inline(always)]
    pub fn stage(&self, staged: &mut Vec<(usize, i64)>, numbers: &[i64], since: Option<i64>) {
        for &(plane, register) in &self.writes {
            staged.push((plane, numbers[register.at()]));
        }
        if let Some(time) = since {
            staged.push((SINCE, time));
        }
    }
}

/// Makes a move with its other effects, and says which planes change at each of the two cells.
#[inline(always)]
pub(super) fn exchange(
    sink: &mut (impl Sink + ?Sized),
    carried: &[usize],
    effects: &[(usize, i64)],
    [from, to]: [&Address; 2],
) -> [PlaneSet; 2] {
    let [mut left, mut entered] = [PlaneSet::default(); 2];
    for &plane in carried {
        let (mut leaving, target) = (sink.get(plane, from.index), sink.get(plane, to.index));
        for effect in effects {
            leaving = if effect.0 == plane { effect.1 } else { leaving };
        }
        if to.is_stored() {
            sink.put(plane, to.index, leaving, &mut entered);
        }
        sink.put(plane, from.index, target, &mut left);
    }
    for &(plane, bits) in effects {
        if carried.iter().all(|&carried| carried != plane) {
            sink.put(plane, from.index, bits, &mut left);
        }
    }
    [left, entered]
}
