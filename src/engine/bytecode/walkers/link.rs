//! Ties routines to one run: constants become registers, ranges become distances in memory, and
//! counts of the whole grid become counters that each write keeps up.

use super::Wakes;
use super::board::MOST_PLANES;
use super::lists::{MOST_PHASES, Readers};
use crate::engine::bytecode::instruction::{CellReg, Entry, Instruction, Opcode, Reg};
use crate::engine::context::Context;
use crate::grid::{KINDS, PlaneSet, Pos, SINCE, Width, plane_of};
use crate::program::{
    Effect, Fold, NodeId, Op, Order, Rule, StopTest, Type, Update, Uses, Value, VarId,
};

/// With so many registers, an index that is cut to fit needs no check.
pub(super) const NUMBERS: usize = 256;
pub(super) const CELLS: usize = 16;

/// A routine with its registers.
pub(super) struct Code {
    pub instructions: Vec<Instruction>,
    pub numbers: [i64; NUMBERS],
    pub cells: [usize; CELLS],
    /// By walk: its distances in memory, and how many have been taken.
    pub walks: Vec<(Vec<isize>, usize)>,
    /// The lists that it takes items from, by the register that stands for each.
    pub lists: Vec<Value>,
    pub result: Reg,
}

pub(super) struct LinkedRule {
    pub writes: Vec<(usize, Reg)>,
    /// The new kind, if ages are kept.
    pub timed_kind: Option<Reg>,
    pub target: Option<CellReg>,
    pub holds_its_cell: bool,
}

pub(super) struct LinkedPhase {
    pub condition: Option<Code>,
    pub sets: Vec<(usize, Option<Code>, Code)>,
    pub code: Option<Code>,
    pub rules: Vec<LinkedRule>,
    pub repeats: bool,
}

/// A `count`, an `any` or a sum of integers, over cells that each answer by themselves.
pub(super) struct Counter {
    node: NodeId,
    pub is_any: bool,
    pub filter: Option<Code>,
    pub term: Code,
    pub total: i64,
}

pub(super) struct Linked {
    pub phases: Vec<LinkedPhase>,
    /// Each with whether it gives a time, and not a truth.
    pub stops: Vec<(Code, bool)>,
    pub counters: Vec<Counter>,
    pub carried: Vec<usize>,
}

struct Linker<'a> {
    context: Context<'a>,
    counters: Vec<Counter>,
}

impl Linked {
    /// `lists` are by phase.
    pub fn new(
        context: &Context,
        lists: &[Wakes],
        stops: &[StopTest],
    ) -> Option<(Linked, Readers)> {
        let (world, program) = (context.world, context.world.program);
        let fits = program.phases.len() <= MOST_PHASES
            && 2 + program.fields.len() <= MOST_PLANES
            && program.vars.iter().all(|var| !var.ty.is_boxed())
            && u32::try_from(world.grid.layout.len()).is_ok()
            && !world.has_missing;
        fits.then_some(())?;
        let mut linker = Linker { context: *context, counters: Vec::new() };
        let phases = (0..lists.len()).map(|number| linker.phase(number)).collect::<Option<_>>()?;
        let mut shifts: [Vec<isize>; MOST_PHASES] = Default::default();
        for (shifts, list) in shifts.iter_mut().zip(lists) {
            *shifts =
                list.readers.iter().map(|&offset| linker.shift(offset)).collect::<Option<_>>()?;
        }
        let stop = |test: &StopTest| match *test {
            StopTest::When(condition) => Some((linker.value(condition)?, false)),
            StopTest::After(steps) => Some((linker.value(steps)?, true)),
            StopTest::Stable | StopTest::Repeated => None,
        };
        let stops = stops.iter().map(stop).collect::<Option<_>>()?;
        let phases_where = |test: &dyn Fn(&Wakes) -> bool| {
            lists.iter().rev().fold(0, |bits, list| bits << 1 | u8::from(test(list)))
        };
        let of_plane = |plane: usize| {
            let own = phases_where(&|list| list.own.meets(PlaneSet::of(plane)));
            u16::from_le_bytes([own, phases_where(&|list| list.near.meets(PlaneSet::of(plane)))])
        };
        let of_kind = |kind: usize| phases_where(&|list| list.subjects.has(kind as i64));
        let carried = world.carried_planes().into_iter().map(|plane| plane.0).collect();
        Some((
            Linked { phases, stops, counters: linker.counters, carried },
            Readers {
                of_kind: std::array::from_fn(of_kind),
                of_plane: std::array::from_fn(of_plane),
                shifts,
            },
        ))
    }

    /// The vars and the counters as they stand.
    pub fn globals(&mut self, context: &Context) -> Option<Vec<i64>> {
        (context.world.grid.planes[KINDS].cells.width() == Width::U8).then_some(())?;
        let mut globals: Vec<i64> = context.world.vars().iter().map(Value::bits).collect();
        for counter in &mut self.counters {
            counter.total = context.count_or_sum(counter.node)?;
            globals.push(if counter.is_any { counter.total.min(1) } else { counter.total });
        }
        Some(globals)
    }
}

impl Linker<'_> {
    fn phase(&mut self, number: usize) -> Option<LinkedPhase> {
        let (world, phase) = (self.context.world, &self.context.world.program.phases[number]);
        (phase.order == Order::AtOnce).then_some(())?;
        let (mut code, mut rules) = (None, Vec::new());
        if let Some(first) = phase.rules.first() {
            let entry = Entry::Rules(first.span);
            for (rule, effects) in
                phase.rules.iter().zip(&self.context.frame(entry, &phase.rules).routine.effects)
            {
                rule.effects.iter().all(is_at_the_cell).then_some(())?;
                let fields = effects.writes.iter().map(|&(field, value)| (plane_of(field), value));
                rules.push(LinkedRule {
                    writes: effects
                        .kind
                        .map(|kind| (KINDS, kind))
                        .into_iter()
                        .chain(fields)
                        .collect(),
                    timed_kind: effects.kind.filter(|_| world.grid.planes[SINCE].is_used()),
                    target: effects.target,
                    holds_its_cell: world.program.holds_its_cell(rule) || effects.target.is_some(),
                });
            }
            code = Some(self.link(entry, &phase.rules)?);
        }
        let sets = phase.sets.iter().map(|set| {
            Some((set.var.index(), self.optional(set.condition)?, self.value(set.value)?))
        });
        Some(LinkedPhase {
            sets: sets.collect::<Option<_>>()?,
            condition: self.optional(phase.condition)?,
            code,
            rules,
            repeats: match phase.update {
                Update::Once => false,
                Update::UntilStable => true,
            },
        })
    }

    fn shift(&self, offset: Pos) -> Option<isize> {
        let layout = &self.context.world.grid.layout;
        layout.within_halo(offset).then(|| layout.shift(offset))
    }

    fn optional(&mut self, node: Option<NodeId>) -> Option<Option<Code>> {
        node.map_or(Some(None), |node| self.value(node).map(Some))
    }

    fn value(&mut self, node: NodeId) -> Option<Code> {
        self.link(Entry::Value(node), &[])
    }

    /// What has no linked form becomes `Fail`, so it costs a step only if the step comes to it.
    fn link(&mut self, entry: Entry, rules: &[Rule]) -> Option<Code> {
        let (context, routine) = (self.context, self.context.frame(entry, rules).routine);
        let mut code = Code {
            instructions: routine.code.clone(),
            numbers: [0; NUMBERS],
            cells: [0; CELLS],
            walks: vec![(Vec::new(), 0); routine.walks as usize],
            lists: Vec::new(),
            result: routine.result,
        };
        let mut numbers = routine.numbers.clone();
        for instruction in &mut code.instructions {
            let mut constant = |to: Reg, value: &Value| {
                numbers.push(value.bits());
                Opcode::Copy(to, Reg(numbers.len() as u32 - 1))
            };
            let linked = match instruction.opcode {
                Opcode::Param(to, param) => {
                    Some(constant(to, &context.world.params[param.index()]))
                }
                Opcode::Bound(to, name) => Some(constant(to, context.world.read(name))),
                Opcode::Call { result, node, .. } => match context.node(node) {
                    called if called.ty.is_boxed() => None,
                    called if called.is_constant() => {
                        context.whole(node).ok().map(|value| constant(result, &value))
                    }
                    _ => self.counter(node).map(|global| Opcode::Var(result, VarId::new(global))),
                },
                Opcode::ItemOfBound(to, name, index) => {
                    code.lists.push(context.world.read(name).clone());
                    Some(Opcode::Item(to, Reg(code.lists.len() as u32 - 1), index))
                }
                Opcode::Item(..) => None,
                Opcode::Open(walk, range) => {
                    let offsets = context.shape(range).ok().and_then(|shape| shape.offsets.clone());
                    let shifts = offsets
                        .and_then(|all| all.into_iter().map(|offset| self.shift(offset)).collect());
                    shifts
                        .map(|shifts| code.walks[walk.at()].0 = shifts)
                        .map(|()| instruction.opcode)
                }
                Opcode::StepToward(..) | Opcode::JumpIfNoneHolds(..) => {
                    self.shift([0, 1, 1]).map(|_| instruction.opcode)
                }
                other => Some(other),
            };
            instruction.opcode = linked.unwrap_or(Opcode::Fail);
        }
        code.numbers.get_mut(..numbers.len())?.copy_from_slice(&numbers);
        (routine.cells as usize <= CELLS).then_some(code)
    }

    /// Its place among the globals, if the node can be kept as a counter.
    fn counter(&mut self, node: NodeId) -> Option<usize> {
        let program = self.context.world.program;
        let known = self.counters.iter().position(|counter| counter.node == node);
        if known.is_none() {
            let Op::Total { fold, term, filter } = program.graph[node].op else { return None };
            let own = Uses::CELL | Uses::KINDS | Uses::FIELDS | Uses::POSITION | Uses::BOUND;
            let is_sum = matches!(fold, Fold::Count | Fold::Any | Fold::Sum)
                && program.graph[term].ty != Type::Float;
            (is_sum && own.contains(program.uses(filter.into_iter().chain([term]))))
                .then_some(())?;
            let (filter, term) = (self.optional(filter)?, self.value(term)?);
            self.counters.push(Counter { node, is_any: fold == Fold::Any, filter, term, total: 0 });
        }
        Some(program.vars.len() + known.unwrap_or(self.counters.len() - 1))
    }
}

fn is_at_the_cell(effect: &Effect) -> bool {
    match effect {
        Effect::Become(_) | Effect::BecomeAs(_) | Effect::Write(..) | Effect::Move(_) => true,
        Effect::Elsewhere(_) => false,
    }
}
