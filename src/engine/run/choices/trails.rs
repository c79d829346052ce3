//! Memoises the steps of a lone walker across the runs of a choice of cells.
//!
//! A run's state is split in two: the *scenery* that its set-up has changed, which no rule is for and
//! no stop can see, and the rest. Far from the scenery, a step depends on the rest alone. So each
//! such state is a node with a link to the next, and most of a run is a walk along links that
//! earlier runs have made. Only a step near the scenery, or a new one, is made by the machine.

use super::state_set::{StateSet, hash};
use super::tally::Sample;
use super::workbench::{Change, Differences, pack, unpack};
use super::{Shortcut, has_stop};
use crate::engine::context::Context;
use crate::engine::machine::Machine;
use crate::engine::run::setup::SetUp;
use crate::engine::stats::Stats;
use crate::eval::{FastPaths, Options, World};
use crate::grid::{KINDS, SINCE, plus, positions};
use crate::plan::KindSet;
use crate::program::{
    Choice, INF, KindId, LocalId, NodeId, Op, Rule, StopTest, Toward, Unary, Update, Uses,
};

const UNKNOWN: u32 = u32::MAX;
const FARTHEST: i64 = 4;
/// A walker that leaves more changes behind seldom meets a state again.
const MOST_CHANGES: usize = 16;
const MOST_NODES: usize = 1 << 22;
/// After so many runs that it could not finish, it tries no more.
const MOST_FAILURES: u32 = 8;

#[derive(Clone, Copy)]
struct Node {
    next: u32,
    /// The index of the one cell that a rule may be for. With none, it is that of no cell.
    walker: u32,
    /// The last run that came here.
    run: u32,
    /// Some stop's condition holds.
    ends: bool,
}

struct Trails<'a, 'p> {
    /// The set-up borrows it by value.
    machine: Option<Machine<'p>>,
    options: &'a Options,
    choice: (LocalId, usize),
    differences: Differences,
    subjects: KindSet,
    first_walker: Option<u32>,
    /// How far from the walker a step may read or write.
    reach: i64,
    /// What the stops ask of a cell, and the first time at which one holds whatever the grid.
    tests: Vec<NodeId>,
    last_time: i64,
    states: StateSet,
    nodes: Vec<Node>,
    run: u32,
    scenery: Vec<Change>,
    /// By index: the last run whose scenery was within reach.
    near: Vec<u32>,
    failures: u32,
    changes: Vec<Change>,
    bytes: Vec<u8>,
}

/// How far each node looks from its cell, if that is all that it depends on.
fn reaches(context: &Context) -> Vec<Option<i64>> {
    let mut reaches: Vec<Option<i64>> = Vec::new();
    for (_, node) in context.world.program.graph.nodes() {
        let inner = node
            .op
            .operands()
            .iter()
            .try_fold(0, |far: i64, part| Some(far.max(reaches[part.index()]?)));
        let own = match node.op {
            _ if node.is_constant() => Some(0),
            Op::Kind
            | Op::IsKind(_)
            | Op::Field(_)
            | Op::Coordinate(_)
            | Op::Edge
            | Op::Outside => Some(0),
            Op::Unary(..)
            | Op::Binary(..)
            | Op::And(..)
            | Op::Or(..)
            | Op::If(..)
            | Op::Fallback(..)
            | Op::Item { .. } => Some(0),
            Op::At(_, Toward::Direction(_)) => Some(1),
            Op::Around { range, .. } if context.world.program.graph.region_in(range).is_none() => {
                let shape = context.shape(range).ok().filter(|shape| shape.filters.is_empty());
                let offsets = shape.as_ref().and_then(|shape| shape.offsets.as_ref());
                offsets.map(|all| all.iter().flatten().map(|n| n.abs()).max().unwrap_or(0))
            }
            _ => None,
        };
        reaches.push(own.zip(inner).map(|(own, inner)| own + inner).filter(|&far| far <= FARTHEST));
    }
    reaches
}

fn reach_of(rule: &Rule, reaches: &[Option<i64>]) -> Option<i64> {
    (rule.chance.is_none() && rule.deliveries().next().is_none()).then_some(())?;
    let own = rule.nodes().try_fold(0, |far: i64, node| Some(far.max(reaches[node.index()]?)))?;
    match rule.movement() {
        Some(movement) if matches!(movement.toward, Toward::Direction(_)) => {
            Some(own.max(1 + reaches[movement.into.index()]?))
        }
        Some(_) => None,
        None => Some(own),
    }
}

/// The tests of kinds in a stop's condition, if it is made of queries over nothing else.
fn tests_in(context: &Context, condition: NodeId, tests: &mut Vec<NodeId>) -> Option<()> {
    let graph = &context.world.program.graph;
    for id in graph
        .below([condition])
        .into_iter()
        .filter(|&id| graph[id].is_whole_grid() && !graph[id].is_constant())
    {
        match graph[id].op {
            Op::Total { term, filter, .. } => tests.extend(filter.into_iter().chain([term])),
            Op::Unary(Unary::Not, _) | Op::Binary(..) | Op::And(..) | Op::Or(..) => {}
            _ => return None,
        }
    }
    (Uses::CELL | Uses::KINDS)
        .contains(context.world.program.uses(tests.iter().copied()))
        .then_some(())
}

pub(super) fn shortcut<'a, 'p: 'a>(
    machine: &Machine<'p>,
    options: &'a Options,
    choice: &Choice,
    place: usize,
) -> Option<Box<dyn Shortcut + 'a>> {
    let (world, program, context) = (&machine.world, machine.world.program, machine.context());
    let fits = world.tuning.allows(FastPaths::SHARED_STEPS)
        && program.choices.iter().all(|choice| choice.clause.source.cells().is_some())
        && !(world.has_missing || world.grid.planes[SINCE].is_used() || program.phases.is_empty())
        && program.graph.nodes().all(|(_, node)| !node.uses.intersects(Uses::IDLE | Uses::PERIOD));
    fits.then_some(())?;
    let (reaches, mut reach) = (reaches(&context), 0);
    for phase in &program.phases {
        (phase.update == Update::Once && !phase.is_in_turn() && phase.condition.is_none())
            .then_some(())?;
        reach += phase
            .rules
            .iter()
            .try_fold(0, |far: i64, rule| Some(far.max(reach_of(rule, &reaches)?)))?;
    }
    let (mut tests, mut last_time) = (Vec::new(), INF);
    for stop in &program.stops {
        match stop.test {
            StopTest::When(condition) => tests_in(&context, condition, &mut tests)?,
            StopTest::After(steps) if program.graph[steps].is_constant() => {
                last_time = last_time.min(machine.peek(steps)?.code())
            }
            StopTest::After(_) => return None,
            StopTest::Stable | StopTest::Repeated => {}
        }
    }
    let subjects = context.plan().kinds.subjects_of(program.rules());
    let mut walkers = world
        .cells()
        .map(|cell| cell.0)
        .filter(|&index| subjects.has(world.grid.planes[KINDS].cells.bits(index)));
    let first_walker = walkers.next().map(|index| index as u32);
    (walkers.next().is_none() && reach <= FARTHEST).then_some(())?;
    let mut machine = machine.clone();
    // One cell in a pass is too few for anything but bytecode.
    machine.world.tuning.thresholds.simd_build = u64::MAX / 8;
    Some(Box::new(Trails {
        options,
        choice: (choice.clause.local, place),
        differences: Differences::new(&machine.world),
        machine: Some(machine),
        subjects,
        first_walker,
        reach,
        tests,
        last_time,
        states: StateSet::default(),
        nodes: Vec::new(),
        run: 0,
        scenery: Vec::new(),
        near: vec![0; world.grid.layout.len()],
        failures: 0,
        changes: Vec::new(),
        bytes: Vec::new(),
    }))
}

impl Trails<'_, '_> {
    /// Makes the set-up for the cells that are marked in `world`, and gives the first node.
    fn set_up(&mut self, world: &World) -> Option<u32> {
        let (mut machine, (local, place)) = (self.machine.take()?, self.choice);
        self.differences.load(&mut machine.world, &[]).ok()?;
        machine.world.set_time(0);
        machine.world.mark_local(local, |marks| marks.clone_from(&world.marks(local)));
        let (machine, made) = SetUp::after_choice(machine, self.options, place);
        let machine = self.machine.insert(machine);
        self.differences.of(&machine.world).clone_into(&mut self.changes);
        made.ok()?;
        let kinds = &machine.context().plan().kinds;
        let is_scenery = |change: &&Change| {
            let [old, new] = [self.differences.first(KINDS, change.index), change.bits];
            usize::from(change.plane) == KINDS
                && !(self.subjects.has(old) || self.subjects.has(new))
                && self.changes.iter().filter(|other| other.index == change.index).count() == 1
                && self.tests.iter().all(|&test| {
                    kinds.agrees_on(test, KindId::new(old as usize), KindId::new(new as usize))
                })
        };
        (self.changes.len() <= MOST_CHANGES).then_some(())?;
        self.scenery = self.changes.iter().filter(is_scenery).copied().collect();
        self.run = self.run.checked_add(1)?;
        let (layout, far) = (
            &world.grid.layout,
            [self.reach * i64::from(world.program.is_3d), self.reach, self.reach],
        );
        for cell in self.scenery.iter().map(|change| layout.position(change.index as usize)) {
            let around = positions(plus(cell, far.map(|n| -n)), plus(cell, far));
            around
                .filter_map(|pos| layout.index(world.cell_at(pos)?))
                .for_each(|index| self.near[index] = self.run);
        }
        self.node_of_the_machine()
    }

    /// The node of the state that the machine is in, unless the scenery has been touched.
    fn node_of_the_machine(&mut self) -> Option<u32> {
        let (machine, scenery) = (self.machine.as_ref()?, &self.scenery);
        let all = self.differences.of(&machine.world);
        self.changes.clear();
        self.changes.extend(
            all.iter().filter(|change| scenery.iter().all(|fixed| fixed.index != change.index)),
        );
        let is_whole = all.len() == self.changes.len() + scenery.len()
            && scenery.iter().all(|fixed| all.contains(fixed));
        let has_room = self.nodes.len() < MOST_NODES
            && self.states.bytes() < machine.world.guard.max_bytes / 8;
        (is_whole && has_room && all.len() <= MOST_CHANGES).then_some(())?;
        self.bytes.clear();
        pack(&self.changes, &mut self.bytes);
        let (number, _) = self.states.insert(&self.bytes, hash(&self.bytes));
        if number == self.nodes.len() {
            let Some(node) = self.new_node() else {
                // Each state must have its node.
                self.failures = MOST_FAILURES;
                return None;
            };
            self.nodes.push(node);
        }
        Some(number as u32)
    }

    fn new_node(&self) -> Option<Node> {
        let machine = self.machine.as_ref()?;
        let kinds = &machine.world.grid.planes[KINDS].cells;
        let cells = self.changes.iter().map(|change| change.index).chain(self.first_walker);
        let mut walkers = cells.filter(|&index| self.subjects.has(kinds.bits(index as usize)));
        let walker = walkers.next().unwrap_or(0);
        walkers.all(|other| other == walker).then_some(())?;
        let mut conditions = machine
            .world
            .program
            .stops
            .iter()
            .filter(|stop| matches!(stop.test, StopTest::When(_)));
        let ends =
            conditions.try_fold(false, |ends, stop| Some(ends || machine.meets(stop).ok()?))?;
        Some(Node { next: UNKNOWN, walker, run: 0, ends })
    }

    /// Puts the machine in the state of a node, with the scenery.
    fn load(&mut self, node: u32, time: i64) -> Option<()> {
        self.changes.clone_from(&self.scenery);
        unpack(&mut self.states.get(node as usize), &mut self.changes);
        self.changes.sort_unstable();
        let world = &mut self.machine.as_mut()?.world;
        world.set_time(time);
        self.differences.load(world, &self.changes).ok()
    }

    #[inline(never)]
    fn step(&mut self, from: u32, time: i64) -> Option<u32> {
        self.load(from, time + 1)?;
        self.machine.as_mut()?.run_phases(None).ok()?;
        let next = self.node_of_the_machine()?;
        let node = &mut self.nodes[from as usize];
        if self.near[node.walker as usize] != self.run {
            node.next = next;
        }
        Some(next)
    }

    /// Follows up to so many links that each lead to the next node in memory, as those of one run
    /// do. No load then waits for the one before.
    #[inline(always)]
    fn follow_in_a_row(&mut self, first: u32, most: i64) -> u32 {
        let (run, near, mut at) = (self.run, &self.near[..], first);
        for node in self.nodes[first as usize..].iter_mut().take(most.max(0) as usize) {
            if node.next != at + 1
                || node.ends
                || node.run == run
                || near[node.walker as usize] == run
            {
                break;
            }
            (node.run, at) = (run, at + 1);
        }
        at - first
    }

    fn walk(&mut self, world: &World) -> Option<Sample> {
        let (mut at, mut time) = (self.set_up(world)?, 0);
        let [repeats, stabilises] =
            [StopTest::Repeated, StopTest::Stable].map(|test| has_stop(world.program, test));
        let (run, last_time) = (self.run, self.last_time);
        loop {
            let passed = self.follow_in_a_row(at, last_time - time);
            (at, time) = (at + passed, time + i64::from(passed));
            let node = &mut self.nodes[at as usize];
            if node.ends || time >= last_time {
                break;
            } else if std::mem::replace(&mut node.run, run) == run {
                // With no such stop, the general way skips the cycle or says that it never ends.
                repeats.then_some(())?;
                break;
            }
            let is_known = node.next != UNKNOWN && self.near[node.walker as usize] != run;
            let next = if is_known { node.next } else { self.step(at, time)? };
            if stabilises && next == at {
                break;
            }
            (at, time) = (next, time + 1);
        }
        self.options.limits.max_steps.is_none_or(|most| time as u64 <= most).then_some(())?;
        self.load(at, time)?;
        self.machine.as_ref()?.sample().ok()
    }
}

impl Shortcut for Trails<'_, '_> {
    fn run(&mut self, chooser: &Machine, stats: &mut Stats) -> Option<Sample> {
        (self.failures < MOST_FAILURES).then_some(())?;
        let sample = self.walk(&chooser.world);
        stats.runs_sharing_steps += u64::from(sample.is_some());
        if sample.is_none() {
            self.failures += 1;
            // A step that failed may have written something.
            self.differences.of(&self.machine.as_ref()?.world);
        }
        sample
    }
}
