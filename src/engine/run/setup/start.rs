//! `start`: a rule applied once. One that names its cells costs only those.

use super::SetUp;
use crate::diagnostic::codes::run as codes;
use crate::diagnostic::{Diagnostic, Result};
use crate::engine::bytecode::ScalarPass;
use crate::engine::machine::Machine;
use crate::eval::World;
use crate::grid::{Address, Pos, box_around, plus};
use crate::program::{Binary, BoundId, LocalId, NodeId, Op, Program, Rule, Type, Value};

/// What a `start` keeps from one round of a `repeat` to the next.
pub(super) struct Start {
    /// Where it is in the file.
    place: usize,
    rounds: u64,
    /// Its tests that compare an axis, on the left, with a whole-grid integer.
    limits: Vec<(usize, Binary, NodeId)>,
    /// Its tests that are the names of choices of cells.
    chosen: Vec<LocalId>,
    scalar: Option<ScalarPass>,
    /// If its only tests compare each axis with a name that was read: those names.
    pub point: Option<[Option<BoundId>; 3]>,
    at_point: Option<ScalarPass>,
}

fn tests_of(program: &Program, rule: &Rule) -> Vec<NodeId> {
    program.graph.conjuncts([rule.subject].into_iter().chain(rule.condition))
}

impl Start {
    pub fn new(program: &Program, rule: &Rule) -> Start {
        let graph = &program.graph;
        let limit = |test: NodeId| {
            let Op::Binary(op, a, b) = graph[test].op else { return None };
            let (axis, op, bound) = match (&graph[a].op, &graph[b].op) {
                (Op::Coordinate(axis), _) => (*axis as usize, op, b),
                (_, Op::Coordinate(axis)) => (*axis as usize, op.mirrored(), a),
                _ => return None,
            };
            (graph[bound].ty == Type::Int && graph[bound].is_whole_grid())
                .then_some((axis, op, bound))
        };
        let tests = tests_of(program, rule);
        let limits: Vec<_> = tests.iter().copied().filter_map(limit).collect();
        let mut names = [None; 3];
        for &(axis, op, bound) in &limits {
            if let (Binary::Equal, &Op::Bound(name)) = (op, &graph[bound].op) {
                names[axis] = Some(name);
            }
        }
        let axes = 2 + usize::from(program.is_3d);
        let is_point = tests.len() == axes && names[3 - axes..].iter().all(Option::is_some);
        let local = |&test: &NodeId| {
            if let Op::Marked(local) = graph[test].op { Some(local) } else { None }
        };
        let chosen = tests.iter().filter_map(local).collect();
        Start {
            place: rule.span.start,
            rounds: 0,
            limits,
            chosen,
            scalar: None,
            point: is_point.then_some(names),
            at_point: None,
        }
    }

    /// The one cell that it names, if that is on a bounded grid.
    #[inline(always)]
    fn named_cell(&self, world: &World) -> Option<Address> {
        let at = |name: Option<BoundId>| match name.map(|name| world.read(name)) {
            Some(Value::Int(number)) => number - world.program.origin,
            _ => 0,
        };
        let [layer, row, col] = self.point?;
        let position = [at(layer), at(row), at(col)];
        if world.is_endless() { None } else { world.grid.layout.address(position) }
    }

    /// The corners of a box outside which the rule's tests of `row`, `col` and `layer` fail.
    #[inline]
    fn named_box(&self, machine: &Machine) -> (Pos, Pos) {
        let (mut low, mut high) = ([i64::MIN; 3], [i64::MAX; 3]);
        for &(axis, op, bound) in &self.limits {
            let Some(bound) = machine.peek(bound) else { continue };
            let bound = bound.code().saturating_sub(machine.world.program.origin);
            let (least, most) = match op {
                Binary::Equal => (bound, bound),
                Binary::Less => (i64::MIN, bound.saturating_sub(1)),
                Binary::LessOrEqual => (i64::MIN, bound),
                Binary::Greater => (bound.saturating_add(1), i64::MAX),
                Binary::GreaterOrEqual => (bound, i64::MAX),
                _ => continue,
            };
            (low[axis], high[axis]) = (low[axis].max(least), high[axis].min(most));
        }
        (low, high)
    }
}

impl SetUp<'_, '_, '_> {
    #[inline(never)]
    pub(super) fn start(&mut self, rule: &Rule) -> Result<()> {
        let machine = &mut self.machine;
        // A list of cells runs one `start` again and again, so the last is tried first.
        let is_own = |start: &Start| start.place == rule.span.start;
        if !self.starts.get(self.last_start).is_some_and(is_own) {
            self.last_start = *self.start_numbers.entry(rule.span.start).or_insert_with(|| {
                self.starts.push(Start::new(machine.world.program, rule));
                self.starts.len() - 1
            });
        }
        let start = &mut self.starts[self.last_start];
        machine.world.set_round(start.rounds);
        start.rounds += 1;
        // If that fails, the general way fails too, and has the error worded.
        let is_done = match start.named_cell(&machine.world) {
            Some(cell) if !machine.is_reference() => {
                machine.start_at(rule, &mut start.at_point, &cell)
            }
            _ => false,
        };
        if !is_done {
            start.apply(machine, rule)?;
        }
        machine.world.write_vars();
        machine.world.set_round(0);
        Ok(())
    }
}

impl Start {
    #[inline(never)]
    fn apply(&mut self, machine: &mut Machine, rule: &Rule) -> Result<()> {
        let ((low, high), grid) = (self.named_box(machine), &machine.world.grid);
        let (first, last) = (grid.corner, plus(grid.corner, grid.size.map(|side| side as i64 - 1)));
        let marks = self.chosen.iter().map(|&local| machine.world.marks(local));
        let marked = marks
            .filter(|marks| marks.is_set())
            .find_map(|marks| box_around(marks.cells.iter().copied()));
        let (from, to) = marked.filter(|_| self.limits.is_empty()).unwrap_or((first, last));
        let inside: [Pos; 2] = [
            std::array::from_fn(|axis| low[axis].max(from[axis])),
            std::array::from_fn(|axis| high[axis].min(to[axis])),
        ];
        if let Some(cells) = machine.covered(rule)? {
            machine.start_over(rule, &mut self.scalar, &cells)?;
        } else if (0..3).all(|axis| inside[0][axis] <= inside[1][axis]) {
            machine.start(rule, &mut self.scalar, inside)?;
        } else if (usize::from(!machine.world.program.is_3d)..3).all(|axis| low[axis] == high[axis])
        {
            refuse_off_the_grid(machine, rule, low, [first, last])?;
        }
        Ok(())
    }
}

/// For a `start` whose one position is not between the grid's corners.
#[cold]
fn refuse_off_the_grid(
    machine: &Machine,
    rule: &Rule,
    position: Pos,
    corners: [Pos; 2],
) -> Result<()> {
    let (world, program) = (&machine.world, machine.world.program);
    // A test that is the same for every cell may guard against this, as `when y < rows` does.
    let fails = |test: NodeId| {
        program.graph[test].is_whole_grid()
            && machine.peek(test).is_some_and(|holds| !holds.is_true())
    };
    if program.allows(codes::START_OFF_GRID, rule.span)
        || tests_of(program, rule).into_iter().any(fails)
    {
        return Ok(());
    }
    let case = if world.case > 1 { format!(" of case {}", world.case) } else { String::new() };
    let message = format!("the position {} is off the grid{case}", world.show(position));
    let [first, last] = corners.map(|corner| world.show(corner));
    let help = format!(
        "cells run from {first} to {last}, rows before columns, and `origin` says whether they count \
         from 0 or 1; if such a start is meant to do nothing, add `# allow: start-off-grid`"
    );
    let error = Diagnostic::new(codes::START_OFF_GRID, message);
    Err(error.label(rule.span, "so this would change nothing").help(help))
}
