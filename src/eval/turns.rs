//! A pass in which cells act one at a time: whose turn is next, and how a turn's writes are made.

use rustc_hash::FxHashSet;

use super::World;
use super::arithmetic::rank;
use super::reference::delivered;
use crate::diagnostic::Result;
use crate::grid::{Address, KINDS, Plane, PlaneSet, Pos, SINCE, plane_of};
use crate::program::{Delivery, Rule, Target, Value};

/// The turn that is being taken.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Turn {
    pub cell: Address,
    /// Where its occupant stood when the pass began.
    pub listed: Pos,
}

/// What a turn does, with all its effects evaluated.
#[derive(Default)]
pub(crate) struct Deed {
    pub rule: usize,
    /// Planes of its own cell, and their new values as bits.
    pub writes: Vec<(usize, i64)>,
    pub target: Option<Address>,
    /// For each effect elsewhere, its cell and its value. A cell that is not stored drops it.
    pub parcels: Vec<(Address, Value)>,
}

/// The turns of a pass. It keeps its memory for the next one.
#[derive(Default)]
pub(crate) struct Roster {
    /// In reading order.
    turns: Vec<Turn>,
    /// The keys of each, as integers in the same order.
    keys: Vec<i64>,
    /// If there are keys: each turn's first one and its number, in the order of play.
    order: Vec<(i64, u32)>,
    taken: usize,
    /// By the index of a cell: the number, from 1, of the turn that its occupant has yet to take.
    waiting: Vec<u32>,
    carried: Vec<usize>,
    journal: Journal,
}

#[derive(Default)]
struct Journal {
    /// The plane, the index and the old value of each write.
    writes: Vec<(u32, u32, i64)>,
    planes: PlaneSet,
}

impl Journal {
    /// Writes a value in place of the `old` one.
    #[inline(always)]
    fn replace(
        &mut self,
        planes: &mut [Plane],
        (plane, index): (usize, usize),
        [old, new]: [i64; 2],
        changed: &mut PlaneSet,
    ) {
        if old != new {
            self.writes.push((plane as u32, index as u32, old));
            planes[plane].set_bits(index, new);
            (self.planes, *changed) = (self.planes.with(plane), changed.with(plane));
        }
    }

    #[inline(always)]
    fn put_all(&mut self, planes: &mut [Plane], index: usize, writes: &[(usize, i64)]) -> PlaneSet {
        let mut changed = PlaneSet::default();
        for &(plane, new) in writes {
            self.replace(
                planes,
                (plane, index),
                [planes[plane].cells.bits(index), new],
                &mut changed,
            );
        }
        changed
    }
}

impl Roster {
    pub fn begin(&mut self, world: &World) -> Result<()> {
        world.allow_per_cell(size_of::<Turn>() + 40, "taking turns")?;
        if self.taken < self.turns.len() {
            self.waiting.clear();
        }
        self.waiting.resize(world.grid.layout.len(), 0);
        self.carried = world.carried_planes().into_iter().map(|plane| plane.0).collect();
        self.turns.clear();
        self.keys.clear();
        self.order.clear();
        self.journal.writes.clear();
        (self.taken, self.journal.planes) = (0, PlaneSet::default());
        Ok(())
    }

    /// Lists a cell. They must come in reading order.
    #[inline(always)]
    pub fn list(&mut self, cell: Address, keys: &[Value]) {
        if let Some(first) = keys.first() {
            self.keys.extend(keys.iter().map(rank));
            self.order.push((rank(first), self.turns.len() as u32));
        }
        self.turns.push(Turn { cell, listed: cell.pos });
        self.waiting[cell.index] = self.turns.len() as u32;
    }

    /// Ends the listing, and says how many turns there are.
    pub fn sort(&mut self) -> usize {
        let count = self.keys.len() / self.turns.len().max(1);
        let keys = |turn: u32| &self.keys[turn as usize * count..][..count];
        if count == 1 {
            self.order.sort_unstable();
        } else {
            self.order.sort_by(|a, b| keys(a.1).cmp(keys(b.1)));
        }
        self.turns.len()
    }

    #[inline(always)]
    pub fn next(&mut self) -> Option<&Turn> {
        while self.taken < self.turns.len() {
            let number = self.order.get(self.taken).map_or(self.taken, |entry| entry.1 as usize);
            self.taken += 1;
            let turn = &self.turns[number];
            if self.waiting[turn.cell.index] as usize == number + 1 {
                self.waiting[turn.cell.index] = 0;
                return Some(turn);
            }
        }
        None
    }

    #[inline(always)]
    fn put(&mut self, world: &mut World, cell: &Address, writes: &[(usize, i64)]) -> Result<()> {
        world
            .edit(
                [cell],
                #[inline(always)]
                |planes| [self.journal.put_all(planes, cell.index, writes)],
            )
            .map(drop)
    }

    /// Writes the acting cell, then moves it, and then writes elsewhere.
    #[inline(always)]
    pub fn act(
        &mut self,
        world: &mut World,
        rule: &Rule,
        cell: &Address,
        deed: &Deed,
    ) -> Result<()> {
        if let Some(target) = deed.target.as_ref().filter(|target| target.is_stored()) {
            world.edit([cell, target], |planes| {
                let (mut left, mut entered) =
                    (self.journal.put_all(planes, cell.index, &deed.writes), PlaneSet::default());
                for &plane in &self.carried {
                    let (own, other) = (
                        planes[plane].cells.bits(cell.index),
                        planes[plane].cells.bits(target.index),
                    );
                    self.journal.replace(planes, (plane, cell.index), [own, other], &mut left);
                    self.journal.replace(planes, (plane, target.index), [other, own], &mut entered);
                }
                [left, entered]
            })?;
            let displaced = self.waiting.get_mut(target.index).map_or(0, std::mem::take);
            if displaced != 0 {
                (self.waiting[cell.index], self.turns[displaced as usize - 1].cell) =
                    (displaced, *cell);
            }
        } else {
            self.put(world, cell, &deed.writes)?;
        }
        if deed.parcels.is_empty() {
            return Ok(());
        }
        for (delivery, (to, value)) in rule.deliveries().zip(&deed.parcels) {
            self.deliver(world, (delivery, cell.pos), to, value)?;
        }
        Ok(())
    }

    fn deliver(
        &mut self,
        world: &mut World,
        sent: (&Delivery, Pos),
        to: &Address,
        value: &Value,
    ) -> Result<()> {
        match sent.0.to {
            Target::Var(var) => {
                let new = delivered(world, sent, Some(&world.vars()[var.index()]), value)?;
                world.set_var(var, new);
            }
            Target::Field(..) | Target::Kind(_) if !to.is_stored() => {}
            Target::Kind(_) if world.grid.planes[KINDS].cells.bits(to.index) == value.bits() => {}
            Target::Kind(_) => {
                self.waiting[to.index] = 0;
                let writes = [(KINDS, value.bits()), (SINCE, world.time())];
                self.put(
                    world,
                    to,
                    &writes[..1 + usize::from(world.grid.planes[SINCE].is_used())],
                )?;
            }
            Target::Field(field, _) => {
                let old = world.grid.planes[plane_of(field)]
                    .cells
                    .get(to.index, world.program.fields[field.index()].ty);
                let new = delivered(
                    world,
                    sent,
                    Some(&old).filter(|_| !world.grid.is_missing(field, to.pos)),
                    value,
                )?;
                let mask = world.grid.mask_of(field);
                let writes = [(plane_of(field), new.bits()), (mask.unwrap_or_default(), 0)];
                self.put(world, to, &writes[..1 + usize::from(mask.is_some())])?;
            }
        }
        Ok(())
    }

    /// The planes that the pass has changed. If later turns undid all that earlier ones wrote, that
    /// is only the ages, so that the step is idle and yet is not skipped.
    pub fn changed(&self, world: &World) -> PlaneSet {
        let mut seen = FxHashSet::default();
        let differs = |&(plane, index, old): &(u32, u32, i64)| {
            plane as usize != SINCE
                && seen.insert((plane, index))
                && world.grid.planes[plane as usize].cells.bits(index as usize) != old
        };
        if self.journal.writes.is_empty() || self.journal.writes.iter().any(differs) {
            self.journal.planes
        } else {
            PlaneSet::of(SINCE)
        }
    }
}
