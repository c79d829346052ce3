//! Skips steps whose outcome is known: idle ones, and whole turns of a cycle.

use super::snapshot::{STATE, Snapshot};
use crate::diagnostic::Result;
use crate::engine::machine::Machine;
use crate::grid::{CellSet, PlaneSet, SINCE};
use crate::program::{Binary, INF, NodeId, Op, Program, StopTest, Type, Uses, Value, VarId};

#[derive(Clone, Debug)]
pub(super) struct Checkpoint {
    snapshot: Snapshot,
    pub vars: Vec<Value>,
    pub time: i64,
}

/// Finds a cycle by Brent's method: one copy of the state, taken anew whenever the work has doubled.
#[derive(Clone, Debug)]
pub(super) struct CycleFinder {
    pub last: Option<Checkpoint>,
    work_at_start: u64,
    work_at_last: u64,
}

impl CycleFinder {
    pub fn starting(machine: &Machine) -> CycleFinder {
        CycleFinder { last: None, work_at_start: machine.stats.work(), work_at_last: 0 }
    }

    fn matches(&mut self, machine: &Machine) -> bool {
        let world = &machine.world;
        self.last.as_mut().is_some_and(|last| {
            last.snapshot.fits(&world.grid)
                && same_steering(world.program, &last.vars, world.vars())
                && last.snapshot.equals_state(&world.grid)
        })
    }

    fn renew(&mut self, machine: &Machine, planes: PlaneSet) {
        let world = &machine.world;
        let work = machine.stats.work() - self.work_at_start;
        let least = world.tuning.thresholds.work_per_copied_cell * world.grid.layout.len() as u64;
        if work >= least.max(2 * self.work_at_last) {
            self.last = None;
            let copy = Snapshot::new(world, planes).ok();
            self.last = copy.map(|snapshot| Checkpoint {
                snapshot,
                vars: world.vars().to_vec(),
                time: world.time(),
            });
            self.work_at_last = work;
        }
    }

    /// Whether the state is that of the last copy.
    pub fn has_come_back(&mut self, machine: &Machine) -> bool {
        self.matches(machine) || {
            self.renew(machine, STATE);
            false
        }
    }

    /// If the steps since the last copy will repeat, the last time up to which they surely do.
    pub fn cycle(&mut self, machine: &Machine, waits: &[i64]) -> Option<i64> {
        let until = self
            .matches(machine)
            .then(|| self.last.as_ref()?.timers_repeat_until(machine, waits))
            .flatten();
        let repeats_enough = |until: &i64| {
            self.last.as_ref().is_some_and(|last| {
                (until - machine.world.time()) / 3 > machine.world.time() - last.time
            })
        };
        until.filter(repeats_enough).or_else(|| {
            self.renew(machine, PlaneSet::ALL);
            None
        })
    }
}

impl Checkpoint {
    /// A cell that changed in the cycle must be as old as it was. One that did not grows older,
    /// which makes no difference until it meets one of the `waits`.
    fn timers_repeat_until(&self, machine: &Machine, waits: &[i64]) -> Option<i64> {
        let (world, mut until) = (&machine.world, INF);
        let Some(then) = self.snapshot.plane(SINCE).filter(|_| !waits.is_empty()) else {
            return Some(INF);
        };
        let (now, period) = (&world.grid.planes[SINCE].cells, world.time() - self.time);
        let mut indices = world.grid.layout.all_strips().flat_map(|strip| strip.indices());
        if ages_travel(world.program) {
            // No cell can be followed, so each place must be as old as it was, as far as a wait can tell.
            let longest = waits.iter().copied().max()?;
            let is_as_old = |index| {
                (world.time() - now.code(index)).min(longest)
                    == (self.time - then.cells.code(index)).min(longest)
            };
            return indices.all(is_as_old).then_some(INF);
        }
        for index in indices {
            let since = now.code(index);
            if since == then.cells.code(index) {
                let dues = waits.iter().map(|wait| since.saturating_add(*wait));
                until = dues
                    .filter(|&due| due > self.time)
                    .fold(until, |until, due| until.min(due - 1));
            } else if since - then.cells.code(index) != period {
                return None;
            }
        }
        Some(until)
    }

    /// Makes the cells that change in the cycle as young as they will be `steps` later.
    pub fn shift_ages(&self, machine: &mut Machine, steps: i64) -> Result<()> {
        let (shifts_all, world) = (ages_travel(machine.world.program), &mut machine.world);
        if !world.grid.planes[SINCE].is_used() {
            return Ok(());
        }
        let shifted = world.write(|grid| {
            for index in grid.layout.all_strips().flat_map(|strip| strip.indices()) {
                let since = grid.planes[SINCE].cells.code(index);
                if shifts_all || since > self.time {
                    grid.planes[SINCE].set(index, &Value::Int(since + steps));
                }
            }
            Ok((PlaneSet::of(SINCE), CellSet::Everywhere))
        });
        shifted.map(drop)
    }
}

/// Whether moves carry ages from cell to cell.
fn ages_travel(program: &Program) -> bool {
    program.rules().any(|rule| rule.movement().is_some())
}

pub(super) fn same_steering(program: &Program, a: &[Value], b: &[Value]) -> bool {
    program.vars.iter().zip(a.iter().zip(b)).all(|(var, (a, b))| !var.steers || a == b)
}

/// What a file's text allows to be skipped.
#[derive(Clone, Debug)]
pub(super) struct Skipping {
    /// The stops read the clock only by comparing `time` with these constants.
    pub stop_times: Option<Vec<NodeId>>,
    /// The constants after `after`, if whole cycles may be skipped.
    pub waits: Option<Vec<NodeId>>,
    /// No `set` reads the clock.
    pub sets_repeat: bool,
    /// The vars that only ever have something added that no such var bears on.
    tallies: Vec<bool>,
}

impl Skipping {
    /// With `shows_ages`, something other than `after` reads them.
    pub fn new(program: &Program, shows_ages: bool) -> Skipping {
        let graph = &program.graph;
        let set_nodes =
            || program.sets().flat_map(|set| set.condition.into_iter().chain([set.value]));
        let sets_repeat = !program.uses(set_nodes()).intersects(Uses::CLOCK);
        let waits: Vec<NodeId> = program.rules().filter_map(|rule| rule.after).collect();
        let cycles = program.clocked.is_none()
            && sets_repeat
            && !program.uses(program.rules().flat_map(|rule| rule.nodes())).intersects(Uses::CLOCK)
            && waits.iter().all(|&wait| graph[wait].is_constant())
            && !(shows_ages && ages_travel(program));

        let mut tallies: Vec<bool> =
            program.vars.iter().map(|var| var.ty == Type::Int && !var.steers).collect();
        let mut read_elsewhere = Vec::new();
        for set in program.sets() {
            let is_own = |node: NodeId| graph[node].op == Op::Var(set.var);
            read_elsewhere.extend(set.condition);
            read_elsewhere.push(match graph[set.value].op {
                Op::Binary(Binary::Add | Binary::Subtract, own, more)
                | Op::Binary(Binary::Add, more, own)
                    if is_own(own) =>
                {
                    more
                }
                _ => {
                    tallies[set.var.index()] = false;
                    set.value
                }
            });
        }
        for delivery in program
            .rules()
            .flat_map(|rule| rule.deliveries())
            .filter(|delivery| delivery.update.is_none())
        {
            delivery.var().into_iter().for_each(|var| tallies[var.index()] = false);
        }
        for node in graph.below(read_elsewhere) {
            if let Op::Var(var) = graph[node].op {
                tallies[var.index()] = false;
            }
        }
        Skipping {
            stop_times: stop_times(program),
            waits: cycles.then_some(waits),
            sets_repeat,
            tallies,
        }
    }

    /// Whether the vars' change from `before` to `now` would repeat, and go on as a straight line.
    pub fn vars_repeat(&self, before: &[Value], now: &[Value]) -> bool {
        before.iter().zip(now).zip(&self.tallies).all(|((before, now), &is_tally)| {
            before == now || is_tally && !before.is_infinite() && !now.is_infinite()
        })
    }

    /// Moves the vars on by up to `turns` more such changes, as many as surely fit, and says how many.
    pub fn advance_vars(machine: &mut Machine, before: &[Value], turns: i64) -> i64 {
        let now = machine.world.vars().to_vec();
        let changes = || {
            before.iter().zip(&now).enumerate().filter(|(_, (a, b))| a != b).map(|(var, (a, b))| {
                (var, i128::from(b.code()), i128::from(b.code()) - i128::from(a.code()))
            })
        };
        // Up to the last turn that fits, so that the overflow, if one comes, comes in a real step.
        let room = |(_, value, change): (usize, i128, i128)| {
            (i128::from(INF - 1) - value * change.signum()) / change.abs() - 1
        };
        let turns = changes().map(room).fold(i128::from(turns), i128::min).max(0);
        for (var, value, change) in changes() {
            machine.world.set_var(VarId::new(var), Value::Int((value + change * turns) as i64));
        }
        turns as i64
    }
}

fn stop_times(program: &Program) -> Option<Vec<NodeId>> {
    let graph = &program.graph;
    let (mut times, mut conditions) = (Vec::new(), Vec::new());
    for stop in &program.stops {
        match stop.test {
            StopTest::After(node) if graph[node].uses.intersects(Uses::CLOCK) => return None,
            StopTest::After(steps) => times.push(steps),
            StopTest::When(condition) => conditions.push(condition),
            StopTest::Stable | StopTest::Repeated => {}
        }
    }
    if program.uses(conditions.iter().copied()).contains(Uses::AGE) {
        return None;
    }
    let is_time = |node: &NodeId| graph[*node].op == Op::Time;
    for node in graph.below(conditions) {
        match graph[node].op {
            Op::Binary(op, time, other) | Op::Binary(op, other, time)
                if op.compares() && is_time(&time) && graph[other].is_constant() =>
            {
                times.push(other)
            }
            ref op if op.operands().iter().any(is_time) => return None,
            _ => {}
        }
    }
    Some(times)
}
