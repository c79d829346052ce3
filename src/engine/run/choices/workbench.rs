//! One machine on which many runs take turns.
//!
//! A state is packed as the values in which it differs from the first. Loading one writes only what
//! differs from the last, through the grid's log, so active lists and cached queries stay warm.

use std::ops::ControlFlow::Continue;
use std::sync::Arc;

use super::brood::{Board, Brood, Judged};
use super::tally::Sample;
use crate::diagnostic::Result;
use crate::engine::machine::Machine;
use crate::engine::run::cycles::same_steering;
use crate::engine::stats::Stats;
use crate::eval::World;
use crate::grid::{CellSet, Column, Cursor, PlaneSet, SINCE, span_of};
use crate::program::{Op, Phase, Program, Rule, Stop, Type, Uses, Value, VarId};

/// On so few cells, comparing them all is quicker than reading the log.
const SMALL_GRID: usize = 64;

/// A value that differs from the first state's. Ages come last, since they are no part of the state.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Change {
    is_age: bool,
    pub index: u32,
    pub plane: u16,
    pub bits: i64,
}

/// The differences between a grid and its first state.
pub(super) struct Differences {
    /// The planes that are used, with their first values.
    first: Vec<(usize, Column)>,
    /// By plane: its place among those.
    places: Vec<usize>,
    /// By index. The log also names the places in halos.
    is_cell: Vec<bool>,
    /// In order.
    changes: Vec<Change>,
    cursor: Cursor,
    suspects: Vec<u32>,
}

impl Differences {
    pub fn new(world: &World) -> Differences {
        let (grid, mut first) = (&world.grid, Vec::new());
        let mut places = vec![0; grid.planes.len()];
        for (number, plane) in grid.planes.iter().enumerate().filter(|plane| plane.1.is_used()) {
            places[number] = first.len();
            first.push((number, plane.cells.clone()));
        }
        let mut is_cell = vec![false; grid.layout.len()];
        grid.layout.all_strips().for_each(|strip| is_cell[strip.indices()].fill(true));
        Differences {
            first,
            places,
            is_cell,
            changes: Vec::new(),
            cursor: grid.log.end(),
            suspects: Vec::new(),
        }
    }

    pub fn first(&self, plane: usize, index: u32) -> i64 {
        self.first[self.places[plane]].1.bits(index as usize)
    }

    /// Takes in what has been written since the last call.
    pub fn of(&mut self, world: &World) -> &[Change] {
        let (grid, suspects) = (&world.grid, &mut self.suspects);
        let mut is_everywhere = grid.layout.cells() <= SMALL_GRID;
        suspects.clear();
        for places in grid
            .log
            .since(self.cursor, PlaneSet::ALL)
            .take_while(|_| grid.layout.cells() > SMALL_GRID)
        {
            match places {
                CellSet::Cells(cells) => suspects.extend(cells),
                CellSet::Blocks(blocks) => {
                    suspects.extend(blocks.iter().flat_map(span_of).map(|index| index as u32))
                }
                CellSet::Everywhere => is_everywhere = true,
            }
        }
        self.cursor = grid.log.end();
        if is_everywhere {
            suspects.clear();
            grid.layout
                .all_strips()
                .for_each(|strip| suspects.extend(strip.indices().map(|index| index as u32)));
        } else {
            suspects.extend(self.changes.iter().map(|change| change.index));
            suspects.retain(|&index| self.is_cell.get(index as usize) == Some(&true));
            suspects.sort_unstable();
            suspects.dedup();
        }
        self.changes.clear();
        for &index in suspects.iter() {
            for (plane, first) in &self.first {
                let bits = grid.planes[*plane].cells.bits(index as usize);
                if bits != first.bits(index as usize) {
                    self.changes.push(Change {
                        is_age: *plane == SINCE,
                        index,
                        plane: *plane as u16,
                        bits,
                    });
                }
            }
        }
        if grid.planes[SINCE].is_used() {
            self.changes.sort_unstable();
        }
        &self.changes
    }

    /// Gives the grid these differences, which are in order, in place of those last taken in.
    pub fn load(&mut self, world: &mut World, wanted: &[Change]) -> Result<()> {
        let place = |change: &Change| (change.is_age, change.index, change.plane);
        let (mut cells, mut planes) = (Vec::new(), PlaneSet::default());
        world.write(|grid| {
            let mut put = |change: &Change, bits: i64| {
                grid.planes[usize::from(change.plane)].set_bits(change.index as usize, bits);
                planes = planes.with(change.plane.into());
                cells.push(change.index);
            };
            let mut old = self.changes.iter().peekable();
            for new in wanted {
                while let Some(old) = old.next_if(|old| place(old) < place(new)) {
                    put(old, self.first(old.plane.into(), old.index));
                }
                if old.next_if(|old| place(old) == place(new)) != Some(new) {
                    put(new, new.bits);
                }
            }
            old.for_each(|old| put(old, self.first(old.plane.into(), old.index)));
            cells.dedup();
            Ok((planes, CellSet::Cells(cells)))
        })?;
        wanted.clone_into(&mut self.changes);
        self.cursor = world.grid.log.end();
        Ok(())
    }
}

/// Writes a number in as few bytes as it needs: zigzag LEB128.
#[inline]
fn put(bytes: &mut Vec<u8>, number: i64) {
    let mut rest = (number << 1 ^ number >> 63) as u64;
    while rest >= 128 {
        bytes.push(rest as u8 | 128);
        rest >>= 7;
    }
    bytes.push(rest as u8);
}

#[inline]
fn take(bytes: &mut &[u8]) -> i64 {
    let (mut number, mut shift) = (0_u64, 0);
    while let Some(&byte) = bytes.split_off_first() {
        number |= u64::from(byte & 127) << shift;
        shift += 7;
        if byte < 128 {
            break;
        }
    }
    (number >> 1) as i64 ^ -((number & 1) as i64)
}

pub(super) fn pack(changes: &[Change], bytes: &mut Vec<u8>) {
    put(bytes, changes.len() as i64);
    let mut last = 0;
    for change in changes {
        put(bytes, i64::from(change.index - std::mem::replace(&mut last, change.index)));
        put(bytes, change.plane.into());
        put(bytes, change.bits);
    }
}

/// Adds to `changes` what one call of [`pack`] wrote.
pub(super) fn unpack(bytes: &mut &[u8], changes: &mut Vec<Change>) {
    let mut index = 0;
    for _ in 0..take(bytes) {
        index += take(bytes) as u32;
        let (plane, bits) = (take(bytes) as u16, take(bytes));
        changes.push(Change { is_age: usize::from(plane) == SINCE, index, plane, bits });
    }
}

fn pack_value(value: &Value, bytes: &mut Vec<u8>) {
    if let Value::List(items) = value {
        put(bytes, items.len() as i64);
        items.iter().for_each(|item| put(bytes, item.bits()));
    } else {
        put(bytes, value.bits());
    }
}

fn unpack_value(bytes: &mut &[u8], ty: Type) -> Value {
    match ty {
        Type::List(item) => Value::List(Arc::new(
            (0..take(bytes)).map(|_| Value::from_bits(take(bytes), *item)).collect(),
        )),
        _ => Value::from_bits(take(bytes), ty),
    }
}

pub(super) struct Workbench<'p> {
    machine: Machine<'p>,
    packer: Packer,
    /// The state that is being expanded.
    parent: Vec<Change>,
    parents_vars: Vec<Value>,
}

struct Packer {
    differences: Differences,
    /// The vars that steer, and the others that are no choices.
    vars: [Vec<VarId>; 2],
    /// A step may ask whether the last one was idle.
    keeps_idle: bool,
}

/// Whether a step reads `idle`.
pub(super) fn steps_read_idle(program: &Program) -> bool {
    let sets = program.sets().flat_map(|set| set.condition.into_iter().chain([set.value]));
    let nodes =
        program.rules().flat_map(Rule::nodes).chain(program.phases.iter().flat_map(Phase::head));
    let sources = program.step_choices().flat_map(|choice| choice.nodes());
    program.uses(nodes.chain(sets).chain(sources)).contains(Uses::IDLE)
}

fn without_ages(changes: &[Change]) -> (&[Change], &[Change]) {
    changes.split_at(changes.partition_point(|change| !change.is_age))
}

impl Judged for &Machine<'_> {
    fn meets(&mut self, stop: &Stop) -> Result<bool> {
        Machine::meets(self, stop)
    }

    fn sample(&mut self) -> Result<Sample> {
        Machine::sample(self)
    }
}

impl Packer {
    fn add(&self, machine: &Machine, brood: &mut Brood) -> Result<()> {
        let (world, bytes) = (&machine.world, &mut brood.bytes);
        let (state, ages) = without_ages(&self.differences.changes);
        let mut key_end = 0;
        for (changes, vars) in [state, ages].into_iter().zip(&self.vars) {
            key_end = bytes.len();
            pack(changes, bytes);
            vars.iter().for_each(|var| pack_value(&world.vars()[var.index()], bytes));
        }
        bytes.extend(self.keeps_idle.then_some(u8::from(world.idle())));
        let extra = bytes.len() - key_end;
        brood.add((world.program, &world.guard), extra, &mut { machine })
    }
}

impl<'p> Workbench<'p> {
    pub fn new(machine: Machine<'p>) -> Workbench<'p> {
        let program = machine.world.program;
        let is_kept = |var: &VarId| {
            program.choices.iter().all(|choice| program.graph[choice.node].op != Op::Var(*var))
        };
        let vars = (0..program.vars.len()).map(VarId::new).filter(is_kept);
        let (steering, others) = vars.partition(|var| program.vars[var.index()].steers);
        let packer = Packer {
            differences: Differences::new(&machine.world),
            vars: [steering, others],
            keeps_idle: steps_read_idle(program),
        };
        Workbench {
            parents_vars: machine.world.vars().to_vec(),
            machine,
            packer,
            parent: Vec::new(),
        }
    }
}

impl Board for Workbench<'_> {
    fn begin(&mut self, brood: &mut Brood) -> Result<()> {
        self.packer.add(&self.machine, brood)
    }

    fn expand(&mut self, mut state: &[u8], time: i64, brood: &mut Brood) -> Result<()> {
        let Workbench { machine, packer, parent, parents_vars } = self;
        let program = machine.world.program;
        parent.clear();
        for vars in &packer.vars {
            unpack(&mut state, parent);
            for var in vars {
                parents_vars[var.index()] = unpack_value(&mut state, program.vars[var.index()].ty);
            }
        }
        let load = |packer: &mut Packer, world: &mut World| {
            packer
                .vars
                .iter()
                .flatten()
                .for_each(|&var| world.set_var(var, parents_vars[var.index()].clone()));
            world.set_idle(state == [1]);
            packer.differences.load(world, parent)
        };
        // With one choice, no source is evaluated after a step, and the last step need not be undone.
        let has_one_choice = program.step_choices().count() == 1;
        machine.world.set_time(time);
        load(packer, &mut machine.world)?;
        machine.each_fork(|machine, number| {
            if has_one_choice && number > 0 {
                load(packer, &mut machine.world)?;
            }
            machine.run_phases(None)?;
            let world = &mut machine.world;
            let is_idle = without_ages(packer.differences.of(world)).0 == without_ages(parent).0
                && same_steering(program, parents_vars, world.vars());
            world.set_idle(is_idle);
            packer.add(machine, brood)?;
            if !has_one_choice {
                load(packer, &mut machine.world)?;
            }
            Ok(Continue(()))
        })
    }

    fn stats(&self, _: u64) -> Stats {
        self.machine.stats()
    }
}
