//! The moments between the passes of a step, and what one cell is at each.

use crate::diagnostic::Result;
use crate::engine::{Run, World};
use crate::eval::reference::Eval;
use crate::eval::turns::Turn;
use crate::grid::{Grid, KINDS, Pos, plane_of};
use crate::output::Unprinted;
use crate::program::{FieldId, Phase, Type, Value, VarId};

/// Just before a pass. The passes of a step count from 0, through all its phases. Each turn
/// counts as a pass.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct PassTime {
    pub time: i64,
    pub pass: usize,
}

/// Makes one step, and calls `visit` before each of its passes.
pub(crate) fn step_watched<'p>(
    run: &mut Run<'p>,
    mut visit: impl FnMut(PassTime, Eval, &'p Phase),
) -> Result<bool> {
    let (phases, mut passes) = (&run.program().phases, 0..);
    let mut watcher = |eval: Eval, phase: &Phase| {
        // The engine lends the phase only for the call.
        let phase = phases.iter().find(|lasting| std::ptr::eq(*lasting, phase));
        if let (Some(phase), Some(pass)) = (phase, passes.next()) {
            visit(PassTime { time: eval.world.time(), pass }, eval, phase);
        }
    };
    run.step(&mut Unprinted, Some(&mut watcher))
}

/// What a pass may read besides the grid.
pub(super) struct Clock {
    time: i64,
    idle: bool,
    vars: Vec<Value>,
    turn: Option<Turn>,
}

impl Clock {
    pub fn of(world: &World) -> Clock {
        Clock {
            time: world.time(),
            idle: world.idle(),
            vars: world.vars().to_vec(),
            turn: world.turn(),
        }
    }

    pub fn put_back(&self, world: &mut World) {
        world.set_time(self.time);
        world.set_idle(self.idle);
        world.set_turn(self.turn.as_ref());
        for (var, value) in self.vars.iter().enumerate() {
            world.set_var(VarId::new(var), value.clone());
        }
    }
}

/// A world as it was in the middle of a step.
pub(crate) struct Checkpoint(Grid, Clock);

impl Checkpoint {
    pub fn of(world: &World) -> Checkpoint {
        Checkpoint(Grid::clone(&world.grid), Clock::of(world))
    }

    /// Makes a run show this. The run can then be asked, but must not be stepped.
    pub fn put_back(self, run: &mut Run) {
        run.world_mut().put_back(self.0);
        self.1.put_back(run.world_mut());
    }
}

/// A cell's kind, then its fields, then whether each of those is missing.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct State(pub Vec<Value>);

impl State {
    /// The planes that hold it, in its order. A mask may be unused.
    pub(super) fn planes(world: &World) -> impl Iterator<Item = (usize, Type)> {
        let fields = || (0..world.program.fields.len()).map(FieldId::new);
        let values =
            fields().map(|field| (plane_of(field), world.program.fields[field.index()].ty));
        let masks = fields().map(|field| (world.grid.place_for_mask(field), Type::Truth));
        [(KINDS, Type::Kind)].into_iter().chain(values).chain(masks)
    }

    pub fn of(world: &World, cell: Pos) -> State {
        let value = |(plane, ty): (usize, Type)| match world.grid.planes[plane].is_used() {
            true => world.grid.get(plane, cell, ty),
            false => Value::from_code(0, ty),
        };
        State(Self::planes(world).map(value).collect())
    }

    /// The kind, and then each field's value unless it is missing.
    pub fn values(&self) -> impl Iterator<Item = Option<&Value>> {
        let (values, masks) = self.0[1..].split_at(self.0.len() / 2);
        let fields =
            values.iter().zip(masks).map(|(value, mask)| (!mask.is_true()).then_some(value));
        [Some(&self.0[0])].into_iter().chain(fields)
    }
}

/// What one pass made of a cell.
#[derive(Clone, Debug)]
pub(crate) struct Change {
    pub cell: Pos,
    pub moment: PassTime,
    pub after: State,
}

/// Makes one step, and reports each change of a cell in it.
pub(crate) fn follow(run: &mut Run, cell: Pos, mut found: impl FnMut(Change)) -> Result<bool> {
    let mut last: Option<(PassTime, State)> = None;
    let mut look = |world: &World, next: Option<PassTime>| {
        let now = State::of(world, cell);
        if let Some((moment, _)) = last.take().filter(|(_, before)| *before != now) {
            found(Change { cell, moment, after: now.clone() });
        }
        last = next.map(|moment| (moment, now));
    };
    let goes_on = step_watched(run, |moment, eval, _| look(eval.world, Some(moment)))?;
    look(run.world(), None);
    Ok(goes_on)
}
