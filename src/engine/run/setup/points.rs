//! A list of cells in the input: a `repeat` that reads a line of integers, and writes some of them,
//! or constants, to the cell that others name. Plain lines go from the input's buffer straight to
//! the planes, which is some eight times as fast as one statement at a time.

use super::SetUp;
use super::start::Start;
use crate::diagnostic::{Result, Span};
use crate::eval::{FastPaths, World};
use crate::grid::{CellSet, KINDS, PlaneSet, plane_of};
use crate::program::{Action, BoundId, Effect, NodeId, Op, Record, Rule, Setup, Type};

/// Its operands are places in `values`.
pub(super) struct PointList<'p> {
    names: &'p [(BoundId, Span)],
    /// The integers of a line, and after them the constants.
    values: Vec<i64>,
    position: [usize; 3],
    /// By plane.
    writes: Vec<(usize, usize)>,
}

impl<'p> PointList<'p> {
    pub fn of(world: &World, body: &'p [Setup]) -> Option<PointList<'p>> {
        let [Setup { action: Action::Read(Record::Values(names)), .. }, last] = body else {
            return None;
        };
        let (Action::Start(rule @ Rule { chance: None, after: None, .. }), program) =
            (&last.action, world.program)
        else {
            return None;
        };
        let fits = world.tuning.allows(FastPaths::POINT_LISTS)
            && !(world.is_endless() || world.has_missing)
            && u32::try_from(world.grid.layout.len()).is_ok()
            && names.iter().all(|name| program.reads[name.0.index()].ty == Type::Int);
        fits.then_some(())?;
        let mut list =
            PointList { names, values: vec![0; names.len()], position: [0; 3], writes: Vec::new() };
        list.position = Start::new(program, rule).point?.map(|name| match name {
            Some(name) => list.name(world, name),
            None => list.constant(program.origin),
        });
        for effect in &rule.effects {
            // Ages need no write, since the time is 0.
            let write = match *effect {
                Effect::Become(kind) => (KINDS, list.constant(kind.index() as i64)),
                Effect::Write(field, value) => (plane_of(field), list.operand(world, value)?),
                Effect::BecomeAs(_) | Effect::Move(_) | Effect::Elsewhere(_) => return None,
            };
            list.writes.push(write);
        }
        Some(list)
    }

    fn constant(&mut self, bits: i64) -> usize {
        self.values.push(bits);
        self.values.len() - 1
    }

    fn name(&mut self, world: &World, name: BoundId) -> usize {
        let column = self.names.iter().rposition(|own| own.0 == name);
        column.unwrap_or_else(|| self.constant(world.read(name).bits()))
    }

    fn operand(&mut self, world: &World, node: NodeId) -> Option<usize> {
        match world.program.graph[node].op {
            Op::Bound(name) => Some(self.name(world, name)),
            Op::Literal(ref value) => Some(self.constant(value.bits())),
            _ => None,
        }
    }
}

impl SetUp<'_, '_, '_> {
    /// Makes at most so many rounds, and says how many. It stops before a line that is not plain or
    /// whose cell is off the grid, and so leaves every error to the statements.
    pub(super) fn take_points(&mut self, list: &mut PointList, most: u64) -> Result<u64> {
        let PointList { names, values, position, writes } = list;
        let (world, input, mut cells) = (&mut self.machine.world, &mut *self.input, Vec::new());
        let (origin, mut rounds) = (world.program.origin, 0);
        world.write(|grid| {
            input.clean_records(
                names,
                values,
                #[inline(always)]
                |values| {
                    let along = |axis: usize| values[position[axis]] - origin;
                    let index = grid.layout.index([along(0), along(1), along(2)]);
                    let Some(index) = index.filter(|_| rounds < most) else { return false };
                    for &(plane, at) in writes.iter() {
                        grid.planes[plane].set_bits(index, values[at]);
                    }
                    cells.push(index as u32);
                    rounds += 1;
                    true
                },
            );
            let planes = writes.iter().fold(PlaneSet::default(), |all, write| all.with(write.0));
            Ok((planes, CellSet::Cells(cells)))
        })?;
        if rounds > 0 {
            names.iter().zip(values).for_each(|(name, value)| world.bind_integer(name.0, *value));
            (self.reads_made, self.may_need_fitting) = (self.reads_made + rounds, true);
        }
        world.spend(4 * rounds as usize).map(|()| rounds)
    }
}
