//! Turns rules and whole-grid values into gates on sets of cells.
//!
//! It is an allow-list. What no step can change is evaluated once by the machine, whatever it is
//! made of. The rest must be made of kinds, fixed offsets and logic.

use std::ops::Range;

use rustc_hash::FxHashMap;

use super::bits::Bits;
use super::carried::Carried;
use crate::diagnostic::Span;
use crate::engine::machine::Machine;
use crate::grid::{CellSet, KINDS, PlaneSet, Pos, minus, ones};
use crate::program::{
    Binary, Direction, Effect, Fold, LocalId, NodeId, Op, Phase, RangeId, Rule, Toward, Type,
    Unary, Update, Uses, Value,
};
use crate::stack::deep;

pub(super) const MOST_WORDS: usize = 16;
const MOST_REGISTERS: usize = 1 << 14;
const MOST_OFFSETS: usize = 32;

type Wide = Bits<MOST_WORDS>;

/// The kinds have the first registers, the slices of what is carried the next, and then the choices
/// of cells.
pub(super) type Reg = usize;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Gate {
    And(Reg, Reg),
    AndNot(Reg, Reg),
    Or(Reg, Reg),
    Pull(Reg, i32),
    /// The second where the first holds, and the third elsewhere.
    Select(Reg, Reg, Reg),
    /// The first, with each cell of the second exchanged for the one so far after it.
    Swap(Reg, Reg, i32),
}

impl Gate {
    #[inline(always)]
    pub fn output<const WORDS: usize>(self, registers: &[Bits<WORDS>]) -> Bits<WORDS> {
        match self {
            Gate::And(a, b) => registers[a] & registers[b],
            Gate::AndNot(a, b) => registers[a] & !registers[b],
            Gate::Or(a, b) => registers[a] | registers[b],
            Gate::Pull(a, by) => registers[a].pulled(by),
            Gate::Select(test, a, b) => {
                registers[b] ^ (registers[test] & (registers[a] ^ registers[b]))
            }
            Gate::Swap(a, cells, by) => {
                let unlike = (registers[a] ^ registers[a].pulled(by)) & registers[cells];
                registers[a] ^ unlike ^ unlike.pulled(-by)
            }
        }
    }
}

/// Each with the register that it writes.
pub(super) type Gates = Vec<(Reg, Gate)>;

/// A whole-grid integer or truth.
pub(super) enum Term {
    Constant(i64),
    Time,
    Idle,
    Any(Reg),
    /// Whether no cell is in the first and not in the second.
    Within(Reg, Reg),
    Count(Reg),
    Not(Box<Term>),
    And(Box<[Term; 2]>),
    Or(Box<[Term; 2]>),
    Binary(Binary, Box<[Term; 2]>),
}

pub(super) struct Question {
    pub gates: Gates,
    pub term: Term,
}

pub(super) enum Pass {
    /// With each kind that may change, and the register of its new cells.
    Gates(Gates, Vec<(Reg, Reg)>),
    /// All the passes in which one kind moves into another for as long as it can.
    Slide { mover: Reg, into: Reg, has_target: Reg, by: i32 },
}

pub(super) struct Stage {
    pub condition: Option<Question>,
    pub repeats: bool,
    pub pass: Pass,
}

pub(super) struct Compiler<'p> {
    /// Its choices of values are those that the code is made for.
    pub machine: Machine<'p>,
    /// The choices of cells that change while the code is in use.
    marked: Vec<LocalId>,
    pub carried: Carried,
    /// Their first values, and whether each is a constant.
    pub registers: Vec<Wide>,
    is_constant: Vec<bool>,
    constants: FxHashMap<Wide, Reg>,
    none: Reg,
    all: Reg,
    /// The kinds and the slices that some pass may change, as bits.
    pub changing: u64,
    /// These three are of the routine that is being made.
    gates: Gates,
    known: FxHashMap<Gate, Reg>,
    nodes: FxHashMap<NodeId, Reg>,
}

fn cells_where(machine: &Machine, test: NodeId) -> Option<Wide> {
    let plane = machine.plane(test, Value::Truth(false), Span::default()).ok()?;
    let cells = machine.world.cells().enumerate();
    Some(Wide::of(cells.filter(|(_, (index, _))| plane.cells.bits(*index) != 0).map(|cell| cell.0)))
}

impl<'p> Compiler<'p> {
    pub fn new(machine: Machine<'p>, marked: Vec<LocalId>, carried: Carried) -> Compiler<'p> {
        let world = &machine.world;
        let mut registers = vec![Wide::NONE; world.program.kinds.len()];
        let slice = |bit| {
            Wide::of(
                (0..carried.numbers.len()).filter(|&cell| carried.numbers[cell] >> bit & 1 == 1),
            )
        };
        registers.extend((0..carried.slices()).map(slice).chain(marked.iter().map(|_| Wide::NONE)));
        for (cell, (index, _)) in world.cells().enumerate() {
            registers[world.grid.planes[KINDS].cells.bits(index) as usize].0[cell / 64] |=
                1 << (cell % 64);
        }
        let all = Wide::of(0..world.grid.layout.cells());
        let mut compiler = Compiler {
            machine,
            marked,
            carried,
            is_constant: vec![false; registers.len()],
            registers,
            constants: FxHashMap::default(),
            none: 0,
            all: 0,
            changing: 0,
            gates: Gates::new(),
            known: FxHashMap::default(),
            nodes: FxHashMap::default(),
        };
        (compiler.none, compiler.all) = (compiler.constant(Wide::NONE), compiler.constant(all));
        compiler
    }

    pub fn register_of(&self, local: LocalId) -> Option<Reg> {
        Some(self.slices().end + self.marked.iter().position(|&own| own == local)?)
    }

    pub fn slices(&self) -> Range<Reg> {
        let first = self.machine.world.program.kinds.len();
        first..first + self.carried.slices()
    }

    /// Makes one routine.
    fn routine<T>(&mut self, make: impl FnOnce(&mut Self) -> Option<T>) -> Option<(Gates, T)> {
        let made = make(self).filter(|_| self.registers.len() < MOST_REGISTERS);
        self.known.clear();
        self.nodes.clear();
        Some(std::mem::take(&mut self.gates)).zip(made)
    }

    pub fn question(&mut self, id: NodeId) -> Option<Question> {
        self.routine(|this| this.term(id, 0)).map(|(gates, term)| Question { gates, term })
    }

    /// The cells where a test holds.
    pub fn test(&mut self, id: NodeId) -> Option<(Gates, Reg)> {
        self.routine(|this| this.cells(id))
    }

    pub fn stage(&mut self, phase: &Phase) -> Option<Stage> {
        (!phase.is_in_turn() && phase.sets.is_empty()).then_some(())?;
        let repeats = phase.update == Update::UntilStable;
        let condition = phase.condition.map_or(Some(None), |id| self.question(id).map(Some))?;
        let slide = self.slide(&phase.rules).filter(|_| repeats && self.slices().is_empty());
        let repeats = repeats && slide.is_none();
        Some(Stage { condition, repeats, pass: slide.or_else(|| self.pass(&phase.rules))? })
    }

    fn slide(&mut self, rules: &[Rule]) -> Option<Pass> {
        let [Rule { subject, condition: None, after: None, chance: None, effects, .. }] = rules
        else {
            return None;
        };
        let ([Effect::Move(movement)], graph) = (&effects[..], &self.machine.world.program.graph)
        else {
            return None;
        };
        let (&Op::IsKind(mover), &Op::IsKind(into)) =
            (&graph[*subject].op, &graph[movement.into].op)
        else {
            return None;
        };
        let (mover, into, offset) = (mover.index(), into.index(), self.offset(movement.toward)?);
        let by = self.distance(offset);
        (mover != into && (1..64).contains(&by.abs())).then_some(())?;
        self.changing |= 1 << mover | 1 << into;
        Some(Pass::Slide { mover, into, has_target: self.having(offset), by })
    }

    pub fn pass(&mut self, rules: &[Rule]) -> Option<Pass> {
        let (gates, commits) = self.routine(|this| this.rules(rules))?;
        self.changing |= commits.iter().fold(0, |kinds, commit| kinds | 1 << commit.0);
        Some(Pass::Gates(gates, commits))
    }

    /// All moves must go one way, so that none has a rival.
    fn rules(&mut self, rules: &[Rule]) -> Option<Vec<(Reg, Reg)>> {
        let (mut taken, mut way, mut followers) = (self.none, None, Vec::new());
        for rule in rules {
            let is_plain = |effect: &Effect| matches!(effect, Effect::Become(_) | Effect::Move(_));
            (rule.after.is_none() && rule.chance.is_none() && rule.effects.iter().all(is_plain))
                .then_some(())?;
            let mut cells = self.all;
            for test in [rule.subject].into_iter().chain(rule.condition) {
                let holds = self.cells(test)?;
                cells = self.gate(Gate::And(cells, holds));
            }
            if let Some(movement) = rule.movement() {
                let (offset, into) = (self.offset(movement.toward)?, self.cells(movement.into)?);
                (offset != [0; 3] && *way.get_or_insert(offset) == offset).then_some(())?;
                let may_enter = self.at(into, offset);
                cells = self.gate(Gate::And(cells, may_enter));
            }
            followers.push(self.gate(Gate::AndNot(cells, taken)));
            taken = self.gate(Gate::Or(taken, cells));
        }
        let (kinds, by) =
            (self.machine.world.program.kinds.len(), self.distance(way.unwrap_or_default()));
        let (mut lost, mut won) = (vec![self.none; kinds], vec![self.none; kinds]);
        let subjects = rules.iter().fold(0, |kinds, rule| kinds | self.kinds_of(rule.subject));
        let mut movers = self.none;
        for (rule, mut cells) in rules.iter().zip(followers) {
            let mut pass_on = |this: &mut Self, cells: Reg, (from, to): (Reg, Reg), by: i32| {
                let part = this.gate(Gate::And(cells, from));
                let moved = this.gate(Gate::Pull(part, by));
                (lost[from], won[to]) =
                    (this.gate(Gate::Or(lost[from], cells)), this.gate(Gate::Or(won[to], moved)));
            };
            if let Some(movement) = rule.movement() {
                let entered = self.kinds_of(movement.into);
                if entered & subjects != 0 {
                    // A cell that follows a rule of its own keeps others out.
                    let is_held = self.gate(Gate::Pull(taken, by));
                    cells = self.gate(Gate::AndNot(cells, is_held));
                }
                movers = self.gate(Gate::Or(movers, cells));
                let targets = self.gate(Gate::Pull(cells, -by));
                ones(entered).for_each(|kind| pass_on(self, targets, (kind, kind), by));
            }
            let onward = if rule.movement().is_some() { -by } else { 0 };
            for kind in ones(self.kinds_of(rule.subject)) {
                pass_on(self, cells, (kind, rule.kind().map_or(kind, |new| new.index())), onward);
            }
        }
        let slices = self.slices().filter(|_| way.is_some());
        let mut commits: Vec<_> =
            slices.map(|slice| (slice, self.emit(Gate::Swap(slice, movers, by)))).collect();
        for kind in 0..kinds {
            let kept = self.gate(Gate::AndNot(kind, lost[kind]));
            match self.gate(Gate::Or(kept, won[kind])) {
                same if same == kind => {}
                // Another kind's register may be written before this one is.
                other if other < self.slices().end => {
                    commits.push((kind, self.emit(Gate::And(other, other))))
                }
                new => commits.push((kind, new)),
            }
        }
        Some(commits)
    }

    /// The kinds for which a test may hold, as bits.
    fn kinds_of(&self, test: NodeId) -> u64 {
        let all = u64::MAX >> (64 - self.machine.world.program.kinds.len());
        self.machine.context().plan().kinds.may_hold(test) as u64 & all
    }

    fn constant(&mut self, bits: Wide) -> Reg {
        *self.constants.entry(bits).or_insert_with(|| {
            self.registers.push(bits);
            self.is_constant.push(true);
            self.registers.len() - 1
        })
    }

    fn emit(&mut self, gate: Gate) -> Reg {
        self.registers.push(Wide::NONE);
        self.is_constant.push(false);
        self.gates.push((self.registers.len() - 1, gate));
        self.registers.len() - 1
    }

    /// Its register, with constants folded and equal gates shared.
    fn gate(&mut self, gate: Gate) -> Reg {
        let (none, all) = (self.none, self.all);
        match gate {
            Gate::Pull(a, 0) => a,
            Gate::Select(_, a, b) if a == b => a,
            Gate::And(a, b) | Gate::And(b, a) if b == all || a == b || a == none => a,
            Gate::Or(a, b) | Gate::Or(b, a) if b == none || a == b => a,
            Gate::AndNot(a, b) if b == none || a == none => a,
            Gate::And(a, b) | Gate::Or(a, b) | Gate::AndNot(a, b) | Gate::Pull(a @ b, _)
                if self.is_constant[a] && self.is_constant[b] =>
            {
                self.constant(gate.output(&self.registers) & self.registers[all])
            }
            _ if let Some(&known) = self.known.get(&gate) => known,
            _ => {
                let output = self.emit(gate);
                *self.known.entry(gate).or_insert(output)
            }
        }
    }

    fn is_fixed(&self, id: NodeId) -> bool {
        let node = &self.machine.world.program.graph[id];
        !node.uses.intersects(Uses::KINDS | Uses::CLOCK | Uses::PERIOD | Uses::IN_RANGE)
            && !self.carried.bears_on(id)
            && node.locals.iter().all(|local| !self.marked.contains(local))
    }

    /// The code of a whole-grid value that no step changes.
    pub fn fixed(&self, id: NodeId) -> Option<i64> {
        let is_known = self.is_fixed(id) && self.machine.world.program.graph[id].is_whole_grid();
        is_known.then(|| self.machine.peek(id)).flatten().map(|value| value.code())
    }

    fn offset(&self, toward: Toward) -> Option<Pos> {
        let offset = match toward {
            Toward::Direction(way) => Direction::ALL[self.fixed(way)? as usize].offset(),
            Toward::Offset([layer, row, col]) => {
                [self.fixed(layer)?, self.fixed(row)?, self.fixed(col)?]
            }
        };
        Some(offset).filter(|offset| {
            offset[0] == 0 && offset.iter().all(|n| n.abs() <= 64 * MOST_WORDS as i64)
        })
    }

    fn distance(&self, offset: Pos) -> i32 {
        (offset[1] * self.machine.world.grid.size[2] as i64 + offset[2]) as i32
    }

    /// The cells that have a cell at this offset.
    fn having(&mut self, offset: Pos) -> Reg {
        let [_, rows, cols] = self.machine.world.grid.size.map(|side| side as i64);
        let within = |side: i64, by: i64| (-by).max(0)..side.min(side - by);
        let row = |row: i64| within(cols, offset[2]).map(move |col| (row * cols + col) as usize);
        self.constant(Wide::of(within(rows, offset[1]).flat_map(row)))
    }

    fn at(&mut self, cells: Reg, offset: Pos) -> Reg {
        let (pulled, having) =
            (self.gate(Gate::Pull(cells, self.distance(offset))), self.having(offset));
        self.gate(Gate::And(pulled, having))
    }

    /// The cells where a truth holds.
    fn cells(&mut self, id: NodeId) -> Option<Reg> {
        if let Some(&known) = self.nodes.get(&id) {
            return Some(known);
        }
        (self.registers.len() < MOST_REGISTERS).then_some(())?;
        let cells =
            deep(
                || if self.is_fixed(id) { self.fixed_cells(id) } else { self.changing_cells(id) },
            )?;
        self.nodes.insert(id, cells);
        Some(cells)
    }

    fn fixed_cells(&mut self, id: NodeId) -> Option<Reg> {
        if self.machine.world.program.graph[id].is_whole_grid() {
            return Some(if self.fixed(id)? == 0 { self.none } else { self.all });
        }
        cells_where(&self.machine, id).map(|cells| self.constant(cells))
    }

    /// For a test of a cell's own fields and place: where it would hold for each combination of
    /// carried values, selected by the slices.
    fn by_what_is_carried(&mut self, id: NodeId) -> Option<Reg> {
        let mut machine = self.machine.clone();
        let (indices, mut answers): (Vec<_>, _) =
            (machine.world.cells().map(|cell| cell.0).collect(), Vec::new());
        for number in 0..self.carried.combinations() {
            let filled = machine.world.write(|grid| {
                indices.iter().for_each(|&index| self.carried.put(grid, index, number));
                Ok((PlaneSet::ALL, CellSet::Everywhere))
            });
            answers.push(self.constant(filled.ok().and_then(|_| cells_where(&machine, id))?));
        }
        for slice in self.slices() {
            answers = answers
                .chunks(2)
                .map(|pair| self.gate(Gate::Select(slice, pair[pair.len() - 1], pair[0])))
                .collect();
        }
        answers.first().copied()
    }

    fn changing_cells(&mut self, id: NodeId) -> Option<Reg> {
        let (graph, all) = (&self.machine.world.program.graph, self.all);
        if (Uses::CELL | Uses::FIELDS | Uses::POSITION | Uses::BOUND | Uses::VARS)
            .contains(graph[id].uses)
        {
            return self.by_what_is_carried(id);
        }
        let gate = match graph[id].op {
            Op::IsKind(kind) => return Some(kind.index()),
            Op::Marked(local) => return self.register_of(local),
            Op::Unary(Unary::Not, a) => Gate::AndNot(all, self.cells(a)?),
            Op::And(a, b) => Gate::And(self.cells(a)?, self.cells(b)?),
            Op::Or(a, b) => Gate::Or(self.cells(a)?, self.cells(b)?),
            Op::If(test, a, b) => Gate::Select(self.cells(test)?, self.cells(a)?, self.cells(b)?),
            Op::At(inner, toward) => {
                let (inner, offset) = (self.cells(inner)?, self.offset(toward)?);
                return Some(self.at(inner, offset));
            }
            Op::Around { fold: Fold::Any, term, range } => {
                let term = self.cells(term)?;
                return self.at_least(1, term, range);
            }
            Op::Around { fold: Fold::All, term, range } => {
                let holds = self.cells(term)?;
                let fails = self.gate(Gate::AndNot(all, holds));
                Gate::AndNot(all, self.at_least(1, fails, range)?)
            }
            Op::Binary(op, count, bound) if op.compares() && graph[bound].ty == Type::Int => {
                let Op::Around { fold: Fold::Count, term, range } = graph[count].op else {
                    return None;
                };
                let (term, bound) = (self.cells(term)?, self.fixed(bound)?);
                let reaches = self.at_least(bound, term, range)?;
                let passes = self.at_least(bound.saturating_add(1), term, range)?;
                match op {
                    Binary::GreaterOrEqual => return Some(reaches),
                    Binary::Greater => return Some(passes),
                    Binary::Less => Gate::AndNot(all, reaches),
                    Binary::LessOrEqual => Gate::AndNot(all, passes),
                    Binary::Equal => Gate::AndNot(reaches, passes),
                    _ => Gate::Or(self.gate(Gate::AndNot(all, reaches)), passes),
                }
            }
            _ => return None,
        };
        Some(self.gate(gate))
    }

    /// The cells that have at least so many of these cells in a range.
    fn at_least(&mut self, wanted: i64, cells: Reg, range: RangeId) -> Option<Reg> {
        let shape = self.machine.context().shape(range).ok()?;
        let offsets = shape
            .offsets
            .as_ref()
            .filter(|all| all.len() <= MOST_OFFSETS && shape.filters.is_empty())?;
        let wanted = wanted.clamp(0, offsets.len() as i64 + 1) as usize;
        let mut having = [vec![self.all], vec![self.none; wanted]].concat();
        for &offset in offsets {
            let one = self.at(cells, offset);
            for count in (1..=wanted).rev() {
                let more = self.gate(Gate::And(having[count - 1], one));
                having[count] = self.gate(Gate::Or(having[count], more));
            }
        }
        Some(having[wanted])
    }

    /// A term is a tree, so its depth is kept small.
    fn term(&mut self, id: NodeId, depth: usize) -> Option<Term> {
        let (world, all) = (&self.machine.world, self.all);
        let (program, size) = (world.program, world.grid.size.map(|side| side as i64));
        (matches!(program.graph[id].ty, Type::Int | Type::Truth) && depth < 10).then_some(())?;
        if self.is_fixed(id) {
            return self.fixed(id).map(Term::Constant);
        }
        let mut both = |a, b| Some(Box::new([self.term(a, depth + 1)?, self.term(b, depth + 1)?]));
        Some(match program.graph[id].op {
            Op::Time => Term::Time,
            Op::Idle => Term::Idle,
            Op::And(a, b) => Term::And(both(a, b)?),
            Op::Or(a, b) => Term::Or(both(a, b)?),
            Op::Binary(op, a, b) => Term::Binary(op, both(a, b)?),
            Op::Unary(Unary::Not, a) => Term::Not(Box::new(self.term(a, depth + 1)?)),
            Op::Unary(Unary::Int, a) => self.term(a, depth + 1)?,
            Op::Total { fold: fold @ (Fold::Any | Fold::All | Fold::Count), term, filter } => {
                let (among, holds) =
                    (filter.map_or(Some(all), |filter| self.cells(filter))?, self.cells(term)?);
                match fold {
                    Fold::All => Term::Within(among, holds),
                    Fold::Any => Term::Any(self.gate(Gate::And(among, holds))),
                    _ => Term::Count(self.gate(Gate::And(among, holds))),
                }
            }
            Op::Cell(inner, [layer, row, col]) if program.graph[id].ty == Type::Truth => {
                let at = minus(
                    [self.fixed(layer)?, self.fixed(row)?, self.fixed(col)?],
                    [program.origin; 3],
                );
                (0..3).all(|axis| (0..size[axis]).contains(&at[axis])).then_some(())?;
                Term::Within(
                    self.constant(Wide::of([self.distance(at) as usize])),
                    self.cells(inner)?,
                )
            }
            _ => return None,
        })
    }
}
