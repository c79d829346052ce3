//! Ties routines to one run: constants become registers, ranges become distances in memory, and
//! counts of the whole grid become counters that each write keeps up.

use super::Wakes;
use super::board::{MOST_PHASES, Readers};
use super::vm::{Code, NUMBERS, Op as Short};
use super::word::{CellRegisters, LANES, Lanes, Word};
use crate::engine::bytecode::analysis::is_query;
use crate::engine::bytecode::instruction::{CELL, CellReg, Effects, Entry, Opcode, Reg};
use crate::engine::bytecode::vm::Frame;
use crate::engine::context::Context;
use crate::grid::{KINDS, PlaneSet, Pos, SINCE, plane_of};
use crate::program::{Effect, Fold, NodeId, Op, Order, Rule, StopTest, Type, Update, Uses, Value};

/// Each call gets a copy of its routine, so a tower of `let`s would grow exponentially.
const MOST_CALLS: u8 = 32;

pub(super) struct LinkedRule {
    /// The shift of each lane that it writes, with the register that holds the value.
    pub writes: Vec<(u8, u8)>,
    /// The same by plane.
    pub wide_writes: Vec<(usize, u8)>,
    /// The literals that it writes, each in its lane.
    pub constants: Word,
    /// The bits of all the lanes that it writes.
    pub lanes: Word,
    /// It writes the kind, and ages are kept.
    pub is_timed: bool,
    /// It may write some wide plane.
    pub is_wide: bool,
    pub target: Option<u8>,
    pub holds_its_cell: bool,
}

type Memo = [Option<(Word, Word)>; 256];

pub(super) struct Rules {
    pub code: Code,
    pub all: Vec<LinkedRule>,
    /// The bit of their phase.
    pub phase: u8,
    pub do_only_movers_hold: bool,
    /// If they read and write only the cell's own lanes: some words, with the bits that they flip.
    pub memo: Option<Box<Memo>>,
}

pub(super) struct LinkedPhase {
    pub condition: Option<Code>,
    pub sets: Vec<(usize, Option<Code>, Code)>,
    pub rules: Option<Rules>,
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
    /// The last time before a fixed `stop after` holds.
    pub until: i64,
    pub counters: Vec<Counter>,
    pub carried_lanes: Word,
    pub carried_wide: Vec<usize>,
}

struct Linker<'a> {
    context: Context<'a>,
    lanes: &'a Lanes,
    counters: Vec<Counter>,
    calls_left: u8,
}

impl Linked {
    /// `lists` are by phase.
    pub fn new(
        (context, lanes): (&Context, &Lanes),
        lists: &[Wakes],
        tests: &[StopTest],
    ) -> Option<(Linked, Readers)> {
        let (world, program) = (context.world, context.world.program);
        let fits = program.phases.len() <= MOST_PHASES
            && program.vars.iter().all(|var| !var.ty.is_boxed())
            && u32::try_from(world.grid.layout.len()).is_ok()
            && !world.has_missing;
        fits.then_some(())?;
        let mut linker =
            Linker { context: *context, lanes, counters: Vec::new(), calls_left: MOST_CALLS };
        let phases: Vec<_> =
            (0..lists.len()).map(|number| linker.phase(number)).collect::<Option<_>>()?;
        let (mut stops, mut until) = (Vec::new(), i64::MAX);
        for test in tests {
            match *test {
                StopTest::When(condition) => stops.push((linker.value(condition)?, false)),
                StopTest::After(steps) if context.node(steps).is_constant() => {
                    until = until.min(context.whole(steps).ok()?.bits().saturating_sub(1))
                }
                StopTest::After(steps) => stops.push((linker.value(steps)?, true)),
                StopTest::Stable | StopTest::Repeated => return None,
            }
        }
        let readers = linker.readers(lists, &phases)?;
        let mut carried: Vec<usize> = world.carried_planes().iter().map(|plane| plane.0).collect();
        let carried_lanes = lanes.mask(carried.iter().copied());
        carried.retain(|&plane| lanes.shift(plane).is_none());
        let linked = Linked {
            phases,
            stops,
            until,
            counters: linker.counters,
            carried_lanes,
            carried_wide: carried,
        };
        Some((linked, readers))
    }

    /// The vars and the counters as they stand.
    pub fn globals(&mut self, context: &Context) -> Option<Vec<i64>> {
        let mut globals: Vec<i64> = context.world.vars().iter().map(Value::bits).collect();
        for counter in &mut self.counters {
            counter.total = context.count_or_sum(counter.node)?;
            globals.push(if counter.is_any { counter.total.min(1) } else { counter.total });
        }
        Some(globals)
    }
}

impl Linker<'_> {
    fn readers(&self, lists: &[Wakes], phases: &[LinkedPhase]) -> Option<Readers> {
        let (mut near, mut shifts) = (PlaneSet::default(), Vec::<(isize, u8)>::new());
        for (phase, list) in lists.iter().enumerate() {
            near = near.union(list.near);
            for &offset in &list.readers {
                let shift = self.shift(offset)?;
                match shifts.iter_mut().find(|known| known.0 == shift) {
                    Some(known) => known.1 |= 1 << phase,
                    None => shifts.push((shift, 1 << phase)),
                }
            }
        }
        let of_kind = |kind: usize| {
            let phases = lists.iter().rev();
            phases.fold(0, |bits, list| bits << 1 | u8::from(list.subjects.has(kind as i64)))
        };
        let is_watched = |&plane: &usize| lists.iter().any(|list| list.watched.has(plane));
        let watched = self.lanes.mask(self.lanes.0.iter().copied().filter(is_watched));
        let all_rules = phases.iter().flat_map(|phase| &phase.rules);
        let awaited = all_rules.flat_map(|rules| &rules.code.ops).filter_map(|op| match op.0 {
            Short::JumpIfNoneHolds(_, shift, code, _) => Some((shift, code)),
            _ => None,
        });
        let awaited = awaited.collect();
        Some(Readers { of_kind: std::array::from_fn(of_kind), near, watched, awaited, shifts })
    }

    fn rule(&self, rule: &Rule, effects: &Effects) -> Option<LinkedRule> {
        rule.effects.iter().all(is_at_the_cell).then_some(())?;
        let world = self.context.world;
        let literal = |node| world.program.graph.literal(node).map(Value::bits);
        let fields = effects.writes.iter().zip(rule.writes());
        let fields =
            fields.map(|(&(field, value), node)| (plane_of(field), value, literal(node.1)));
        let kind =
            effects.kind.map(|kind| (KINDS, kind, rule.kind().map(|kind| kind.index() as i64)));
        let (mut writes, mut wide_writes, mut constants, mut lanes) =
            (Vec::new(), Vec::new(), 0, 0);
        for (plane, value, literal) in kind.into_iter().chain(fields) {
            match (self.lanes.shift(plane), literal) {
                (Some(shift), Some(byte @ 0..=0xff)) => constants |= (byte as Word) << shift,
                (Some(shift), _) => writes.push((shift, value.0 as u8)),
                (None, _) => wide_writes.push((plane, value.0 as u8)),
            }
            lanes |= self.lanes.mask([plane].into_iter());
        }
        let is_timed = effects.kind.is_some() && world.grid.planes[SINCE].is_used();
        Some(LinkedRule {
            constants,
            lanes,
            is_wide: is_timed || !wide_writes.is_empty(),
            writes,
            wide_writes,
            is_timed,
            target: effects.target.map(|target| target.0 as u8),
            holds_its_cell: world.program.holds_its_cell(rule) || effects.target.is_some(),
        })
    }

    fn phase(&mut self, number: usize) -> Option<LinkedPhase> {
        let phase = &self.context.world.program.phases[number];
        (phase.order == Order::AtOnce).then_some(())?;
        let mut rules = None;
        if let Some(first) = phase.rules.first() {
            let code = self.link(Entry::Rules(first.span), &phase.rules)?;
            let all = phase.rules.iter().zip(&code.routine.effects);
            let all: Vec<_> =
                all.map(|(rule, effects)| self.rule(rule, effects)).collect::<Option<_>>()?;
            let is_own = code.ops.iter().all(|op| op.0.reads_only_the_word())
                && all.iter().all(|rule| rule.target.is_none() && !rule.is_wide);
            rules = Some(Rules {
                do_only_movers_hold: all
                    .iter()
                    .all(|rule| rule.target.is_some() || !rule.holds_its_cell),
                memo: is_own.then(|| Box::new([None; 256])),
                code,
                all,
                phase: 1 << number,
            });
        }
        let sets = phase.sets.iter().map(|set| {
            Some((set.var.index(), self.optional(set.condition)?, self.value(set.value)?))
        });
        Some(LinkedPhase {
            sets: sets.collect::<Option<_>>()?,
            condition: self.optional(phase.condition)?,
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
        let Frame { routine, values, .. } = self.context.frame(entry, rules);
        let fits = routine.cells as usize <= CellRegisters::COUNT
            && routine.walks < 256
            && u16::try_from(routine.code.len()).is_ok();
        fits.then_some(())?;
        let mut code = Code {
            routine: routine.clone(),
            ops: Vec::new(),
            entries: [0; 256],
            numbers: [0; NUMBERS],
            walks: vec![(Vec::new(), 0); routine.walks as usize],
            lists: Vec::new(),
            calls: Vec::new(),
            result: routine.result.0 as u8,
        };
        let mut numbers = values.numbers[..routine.numbers.len()].to_vec();
        for instruction in &routine.code {
            let op = self.shorten(instruction.opcode, &mut code, &mut numbers);
            code.ops.push((op.unwrap_or(Short::Fail), instruction.to as u16));
        }
        code.numbers.get_mut(..numbers.len())?.copy_from_slice(&numbers);
        for kind in 0..self.context.world.program.kinds.len().min(256) {
            code.entries[kind] = past_tests_of_the_kind(&code.ops, kind as u8);
        }
        Some(code)
    }

    /// Registers are cut to a byte, so the caller must see that there are no more than fit.
    fn shorten(
        &mut self,
        opcode: Opcode,
        code: &mut Code,
        numbers: &mut Vec<i64>,
    ) -> Option<Short> {
        let (context, lanes) = (self.context, self.lanes);
        let (short, shift) =
            (|register: Reg| register.0 as u8, |plane: u32| lanes.shift(plane as usize));
        let lane = |cell: CellReg, plane: u32| Some((cell.at() * LANES) as u8 + shift(plane)? / 8);
        let mut constant = |to: Reg, value: &Value| {
            numbers.push(value.bits());
            Short::Copy(short(to), (numbers.len() - 1) as u8)
        };
        Some(match opcode {
            Opcode::Copy(to, from) => Short::Copy(short(to), short(from)),
            Opcode::Bound(to, name) => constant(to, context.world.read(name)),
            Opcode::Var(to, var) => Short::Global(short(to), var.index().try_into().ok()?),
            Opcode::Time(to) => Short::Time(short(to)),
            Opcode::Call { result, node, .. } => match context.node(node) {
                called if called.ty.is_boxed() => return None,
                called if called.is_constant() => constant(result, &context.whole(node).ok()?),
                called
                    if called.is_whole_grid() && !is_query(&context.world.program.graph, node) =>
                {
                    self.calls_left = self.calls_left.checked_sub(1)?;
                    code.calls.push(self.value(node).filter(|code| code.routine.cells == 2)?);
                    Short::Call(short(result), (code.calls.len() - 1) as u8)
                }
                _ => Short::Global(short(result), self.counter(node)?.try_into().ok()?),
            },
            Opcode::Load(to, cell, plane) => {
                lane(cell, plane).map_or(Short::Rare, |lane| Short::Load(short(to), lane))
            }
            Opcode::Add(to, a, b) => Short::Add(short(to), short(a), short(b)),
            Opcode::Subtract(to, a, b) => Short::Subtract(short(to), short(a), short(b)),
            Opcode::Turn(to, a, quarters) => Short::Turn(short(to), short(a), quarters),
            Opcode::ItemOfBound(to, name, index) => {
                code.lists.push(context.world.read(name).clone());
                Short::Item(short(to), (code.lists.len() - 1).try_into().ok()?, short(index))
            }
            Opcode::Switch(to, key, pairs, first) => {
                Short::Switch(short(to), short(key), pairs as u8, short(first))
            }
            Opcode::Jump => Short::Jump,
            Opcode::JumpIfEqual(a, b) => Short::JumpIfEqual(short(a), short(b)),
            Opcode::JumpIfNotEqual(a, b) => Short::JumpIfNotEqual(short(a), short(b)),
            Opcode::JumpIfLess(a, b) => Short::JumpIfLess(short(a), short(b)),
            Opcode::JumpIfNotLess(a, b) => Short::JumpIfNotLess(short(a), short(b)),
            Opcode::JumpIfHolds(cell, plane, value) => {
                match (lane(cell, plane), value.try_into()) {
                    (Some(lane), Ok(value)) => Short::JumpIfHolds(lane, value),
                    // No lane holds a value past a byte, so this does nothing.
                    (Some(_), Err(_)) => Short::Copy(0, 0),
                    (None, _) => Short::Rare,
                }
            }
            Opcode::JumpIfLacks(cell, plane, value) => {
                match (lane(cell, plane), value.try_into()) {
                    (Some(lane), Ok(value)) => Short::JumpIfLacks(lane, value),
                    (Some(_), Err(_)) => Short::Jump,
                    (None, _) => Short::Rare,
                }
            }
            Opcode::JumpIfNoneHolds(cell, plane, value, ways) => {
                self.shift([0, 1, 1])?;
                shift(plane).zip(value.try_into().ok()).map_or(Short::Rare, |(shift, value)| {
                    Short::JumpIfNoneHolds(cell.0 as u8, shift, value, ways)
                })
            }
            Opcode::JumpIfOutside(cell) => Short::JumpIfOutside(cell.0 as u8),
            Opcode::StepToward(to, from, way) => {
                self.shift([0, 1, 1])?;
                Short::StepToward(to.0 as u8, from.0 as u8, short(way))
            }
            Opcode::Open(walk, range, _) => {
                let offsets = context.shape(range).ok()?.offsets.clone()?;
                code.walks[walk.at()].0 =
                    offsets.into_iter().map(|offset| self.shift(offset)).collect::<Option<_>>()?;
                Short::Open(walk.0 as u8)
            }
            Opcode::Next(to, walk, owner) => Short::Next(to.0 as u8, walk.0 as u8, owner.0 as u8),
            Opcode::StayActive => Short::StayActive,
            Opcode::Exit(number) => Short::Exit(number as u16),
            Opcode::Fail => Short::Fail,
            _ => Short::Rare,
        })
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

/// Jump threading: where a cell of this kind comes to once it has passed the first tests of its kind.
fn past_tests_of_the_kind(ops: &[(Short, u16)], kind: u8) -> u16 {
    const KIND: u8 = CELL.0 as u8 * LANES as u8;
    let mut at = 0;
    loop {
        let (op, to) = ops[usize::from(at)];
        let jumps = match op {
            Short::JumpIfHolds(KIND, tested) => tested == kind,
            Short::JumpIfLacks(KIND, tested) => tested != kind,
            _ => return at,
        };
        at = if jumps { to } else { at + 1 };
    }
}
