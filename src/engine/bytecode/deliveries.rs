//! The effects elsewhere of a pass in which all cells act at once. They are gathered while the cells
//! are visited, and are added up on top of the other writes.

use rustc_hash::FxHashMap;

use super::action::Posting;
use super::instruction::CELL;
use super::moves::Mover;
use super::vm::Frame;
use crate::engine::context::{Failure, Try};
use crate::eval::{World, arithmetic};
use crate::grid::{Address, PlaneSet, Write, Writes, plane_of};
use crate::program::{Binary, FieldId, Target, Type, Value, VarId};

struct Parcel {
    from: Address,
    to: Address,
    store: Target,
    /// With the sign of its effect.
    amount: i64,
    /// It counts only if its sender's move succeeds.
    waits: bool,
}

#[derive(Default)]
pub(super) struct Deliveries {
    parcels: Vec<Parcel>,

    /// By the index of a cell: the number, from 1, of its write to the field that is being added up.
    slots: Vec<u32>,
    pub vars: Vec<(VarId, Value)>,
}

#[inline]
fn sum(ty: Type, old: i64, amount: i64) -> Try<i64> {
    Ok(match ty {
        Type::Int => arithmetic::add(old, amount)?,
        Type::Float => arithmetic::binary(
            Binary::Add,
            &Value::from_bits(old, ty),
            &Value::from_bits(amount, ty),
        )?
        .bits(),
        _ => {
            arithmetic::binary(Binary::Add, &Value::from_bits(old, ty), &Value::Int(amount))?.bits()
        }
    })
}

impl Deliveries {
    #[inline]
    pub fn len(&self) -> usize {
        self.parcels.len()
    }

    #[inline]
    pub fn clear(&mut self) {
        self.parcels.clear();
    }

    pub fn drop_zeros(&mut self) {
        self.parcels.retain(|parcel| parcel.amount != 0);
    }

    /// Takes the amounts of the rule that the frame's cell has just chosen.
    #[inline(never)]
    pub fn post(
        &mut self,
        world: &World,
        postings: &[Posting],
        frame: &Frame,
        waits: bool,
    ) -> Try<()> {
        for posting in postings {
            let to = posting.cell.map(|cell| frame.sites[cell.at()].at);
            if to.is_none_or(Address::is_stored) {
                let (from, bits) =
                    (frame.sites[CELL.at()].at, frame.values.numbers[posting.value.at()]);
                self.send(world, posting, [from, to.unwrap_or_default()], bits, waits)?;
            }
        }
        Ok(())
    }

    #[inline]
    pub fn send(
        &mut self,
        world: &World,
        posting: &Posting,
        [from, to]: [Address; 2],
        bits: i64,
        waits: bool,
    ) -> Try<()> {
        if self.parcels.len() == self.parcels.capacity() {
            world.guard.allow(
                (3 * self.parcels.len() * size_of::<Parcel>()) as u64,
                "a pass, cell by cell,",
            )?;
        }
        let amount = match (posting.update, posting.ty) {
            (Some(Binary::Subtract), Type::Float) => {
                Value::Float(0.0 - f64::from_bits(bits as u64)).bits()
            }
            (Some(Binary::Subtract), _) => -bits,
            _ => bits,
        };
        self.parcels.push(Parcel { from, to, store: posting.to, amount, waits });
        Ok(())
    }

    /// These `movers` are the ones that do move.
    pub fn drop_failed_moves(&mut self, world: &World, movers: &[Mover]) {
        self.slots.resize(world.grid.layout.len(), 0);
        movers.iter().for_each(|mover| self.slots[mover.from] = 1);
        self.parcels.retain(|parcel| !parcel.waits || self.slots[parcel.from.index] == 1);
        movers.iter().for_each(|mover| self.slots[mover.from] = 0);
    }

    /// Changes the writes to fields, and notes those to vars.
    #[inline(never)]
    pub fn add_up(&mut self, world: &World, writes: &mut Writes) -> Try<()> {
        if !self.parcels.is_sorted_by_key(|parcel| parcel.from.pos) {
            self.parcels.sort_by_key(|parcel| parcel.from.pos);
        }
        let mut fields = Vec::new();
        self.vars.clear();
        for parcel in &self.parcels {
            match parcel.store {
                Target::Var(var) => {
                    let nth = self
                        .vars
                        .iter()
                        .position(|write| write.0 == var)
                        .unwrap_or(self.vars.len());
                    self.vars.extend(
                        (nth == self.vars.len()).then(|| (var, world.coming_value(var).clone())),
                    );
                    let (ty, value) = (world.program.vars[var.index()].ty, &mut self.vars[nth].1);
                    *value = Value::from_bits(sum(ty, value.bits(), parcel.amount)?, ty);
                }
                Target::Field(field, _) => {
                    fields.extend((!fields.contains(&field)).then_some(field))
                }
                Target::Kind(_) => return Err(Failure::Error),
            }
        }
        for field in fields {
            self.add_to_field(world, field, &mut writes.values)?;
            name_cells(world, plane_of(field), writes);
        }
        Ok(())
    }

    fn add_to_field(&mut self, world: &World, field: FieldId, writes: &mut Vec<Write>) -> Try<()> {
        let (plane, ty, planes) =
            (plane_of(field), world.program.fields[field.index()].ty, &world.grid.planes);
        let (cells, mask) = (&planes[plane].cells, world.grid.mask_of(field));
        let masks = writes.iter().filter(|write| Some(write.plane) == mask);
        let masks: FxHashMap<usize, i64> = masks.map(|write| (write.index, write.bits)).collect();
        let is_missing = |index| {
            mask.is_some_and(|mask| {
                masks.get(&index).copied().unwrap_or_else(|| planes[mask].cells.bits(index)) != 0
            })
        };

        for (number, write) in (1..).zip(writes.iter()).filter(|write| write.1.plane == plane) {
            self.slots[write.index] = number;
        }
        let mut parcels = self
            .parcels
            .iter()
            .filter(|parcel| matches!(parcel.store, Target::Field(to, _) if to == field));
        let added = parcels.try_for_each(|&Parcel { to, amount, .. }| {
            if self.slots[to.index] == 0 {
                writes.push(Write { index: to.index, plane, bits: cells.bits(to.index) });
                self.slots[to.index] = writes.len() as u32;
            }
            let write = &mut writes[self.slots[to.index] as usize - 1];
            write.bits = sum(ty, write.bits, amount)?;
            if is_missing(to.index) { Err(Failure::Error) } else { Ok(()) }
        });
        writes.retain(|write| {
            if write.plane == plane {
                self.slots[write.index] = 0;
            }
            write.plane != plane || write.bits != cells.bits(write.index)
        });
        added
    }
}

/// Finds anew the cells at which a plane changes.
fn name_cells(world: &World, plane: usize, writes: &mut Writes) {
    writes.planes = writes.planes.without(plane);
    writes.cells.retain_mut(|(_, planes)| {
        *planes = planes.without(plane);
        *planes != PlaneSet::default()
    });
    for nth in 0..writes.values.len() {
        if writes.values[nth].plane == plane {
            let cell = world.grid.layout.address_at(writes.values[nth].index);
            writes.name_cell(&cell, PlaneSet::of(plane));
        }
    }
}
