//! One state of a run on bitboards, and the code that changes it.

use std::cmp::Ordering;

use super::bits::Bits;
use super::carried::Carried;
use super::compile::{Compiler, Gates, Pass, Question, Reg, Stage, Term};
use crate::diagnostic::codes::run as codes;
use crate::diagnostic::{Diagnostic, Result, Span};
use crate::engine::machine::Machine;
use crate::engine::run::choices::brood::Judged;
use crate::engine::run::choices::tally::{Sample, sample};
use crate::eval::arithmetic::on_integers;
use crate::grid::{CellSet, KINDS, PlaneSet, ones};
use crate::program::{Binary, NodeId, Stop, StopTest, Value};

/// A phase on a grid this small may make so many passes.
const MOST_PASSES: u32 = 1_000_000;

pub(super) struct Position<'p, const WORDS: usize> {
    pub registers: Vec<Bits<WORDS>>,
    /// The slices that change, and then the kinds, which together always cover the same cells.
    pub changing: Vec<Reg>,
    pub slices: usize,
    carried: Carried,
    pub time: i64,
    pub is_idle: bool,
    /// By node, for the stops and the queries over choices.
    questions: Vec<Option<Box<Question>>>,
    /// It answers what has no question, and words the errors.
    pub machine: Machine<'p>,
    /// The changing kinds as the machine has them, and where it has each cell.
    shown: Vec<Bits<WORDS>>,
    indices: Vec<u32>,
}

#[inline(always)]
pub(super) fn run<const WORDS: usize>(gates: &Gates, registers: &mut [Bits<WORDS>]) {
    for &(to, gate) in gates {
        registers[to] = gate.output(registers);
    }
}

/// `ahead` brings each cell what lies at its target, and `behind` does the reverse.
#[inline(always)]
fn slide<const WORDS: usize>(
    [mut movers, mut room, has_target]: [Bits<WORDS>; 3],
    ahead: impl Fn(Bits<WORDS>) -> Bits<WORDS>,
    behind: impl Fn(Bits<WORDS>) -> Bits<WORDS>,
) -> [Bits<WORDS>; 2] {
    loop {
        let leaving = movers & has_target & ahead(room);
        if !leaving.any() {
            return [movers, room];
        }
        let swapped = leaving | behind(leaving);
        (movers, room) = (movers ^ swapped, room ^ swapped);
    }
}

impl<'p, const WORDS: usize> Position<'p, WORDS> {
    /// The compiler has made all other code.
    pub fn new(mut compiler: Compiler<'p>) -> Self {
        let program = compiler.machine.world.program;
        let stops = program.stops.iter().filter_map(|stop| match stop.test {
            StopTest::When(node) | StopTest::After(node) => Some(node),
            StopTest::Stable | StopTest::Repeated => None,
        });
        let mut questions: Vec<_> = program.graph.nodes().map(|_| None).collect();
        for node in stops.chain(program.surveys.iter().flat_map(|survey| survey.nodes())) {
            questions[node.index()] = compiler.question(node).map(Box::new);
        }
        let Compiler { machine, registers, changing, carried, .. } = compiler;
        let (mut changing, kinds): (Vec<Reg>, Vec<Reg>) =
            ones(changing).partition(|&set| set >= program.kinds.len());
        let slices = changing.len();
        changing.extend(kinds);
        let registers: Vec<_> =
            registers.iter().map(|wide| Bits(std::array::from_fn(|word| wide.0[word]))).collect();
        Position {
            shown: changing.iter().map(|&set| registers[set]).collect(),
            registers,
            changing,
            slices,
            carried,
            time: 0,
            is_idle: false,
            questions,
            indices: machine.world.cells().map(|cell| cell.0 as u32).collect(),
            machine,
        }
    }

    /// Those of the changing sets that make a packed state. The last kind has the cells that the others leave.
    #[inline(always)]
    pub fn packed(&self) -> &[Reg] {
        &self.changing[..self.changing.len().saturating_sub(1).max(self.slices)]
    }

    #[inline]
    pub fn save(&self, kinds: &mut Vec<Bits<WORDS>>) {
        kinds.clear();
        kinds.extend(self.changing.iter().map(|&kind| self.registers[kind]));
    }

    #[inline]
    pub fn load(&mut self, kinds: &[Bits<WORDS>]) {
        self.changing.iter().zip(kinds).for_each(|(&kind, &cells)| self.registers[kind] = cells);
    }

    #[inline]
    pub fn equals(&self, kinds: &[Bits<WORDS>]) -> bool {
        self.changing.iter().zip(kinds).all(|(&kind, &cells)| !(self.registers[kind] ^ cells).any())
    }

    /// Says whether it changed anything, unless it is a slide.
    #[inline]
    pub fn pass(&mut self, pass: &Pass) -> bool {
        let (registers, mut changed) = (&mut self.registers[..], Bits::NONE);
        match *pass {
            Pass::Gates(ref gates, ref commits) => {
                run(gates, registers);
                for &(kind, new) in commits {
                    changed = changed | (registers[kind] ^ registers[new]);
                    registers[kind] = registers[new];
                }
            }
            Pass::Slide { mover, into, has_target, by } => {
                let (sets, far) =
                    ([mover, into, has_target].map(|set| registers[set]), by.unsigned_abs() % 64);
                [registers[mover], registers[into]] = match by > 0 {
                    true => slide(sets, |bits| bits.down(far), |bits| bits.up(far)),
                    false => slide(sets, |bits| bits.up(far), |bits| bits.down(far)),
                };
            }
        }
        changed.any()
    }

    /// An error is only a stand-in: a replay of the run meets the real one.
    #[inline]
    pub fn step(&mut self, stages: &[Stage]) -> Result<()> {
        let failure = |code| Diagnostic::new(code, "this step cannot be made");
        for Stage { condition, repeats, pass } in stages {
            if let Some(Question { gates, term }) = condition {
                run(gates, &mut self.registers);
                if self.term(term).ok_or_else(|| failure(codes::OVERFLOW))? == 0 {
                    continue;
                }
            }
            // Brent's method finds passes that go round in a cycle.
            let (mut passes, mut earlier) = (0_u32, Vec::new());
            while self.pass(pass) && *repeats {
                passes += 1;
                if passes >= MOST_PASSES || passes > 64 && self.equals(&earlier) {
                    return Err(failure(codes::ENDLESS_PHASE));
                } else if passes >= 64 && passes.is_power_of_two() {
                    self.machine.world.spend(passes as usize)?;
                    self.save(&mut earlier);
                }
            }
        }
        Ok(())
    }

    /// `None` is a run error.
    fn term(&self, term: &Term) -> Option<i64> {
        Some(match *term {
            Term::Constant(value) => value,
            Term::Time => self.time,
            Term::Idle => self.is_idle.into(),
            Term::Any(cells) => self.registers[cells].any().into(),
            Term::Within(a, b) => (!(self.registers[a] & !self.registers[b]).any()).into(),
            Term::Count(cells) => self.registers[cells].count(),
            Term::Not(ref a) => 1 - self.term(a)?,
            Term::And(ref both) => (self.term(&both[0])? != 0 && self.term(&both[1])? != 0).into(),
            Term::Or(ref both) => (self.term(&both[0])? != 0 || self.term(&both[1])? != 0).into(),
            Term::Binary(op, ref both) => {
                let (a, b) = (self.term(&both[0])?, self.term(&both[1])?);
                let holds: fn(Ordering) -> bool = match op {
                    Binary::Equal => Ordering::is_eq,
                    Binary::NotEqual => Ordering::is_ne,
                    Binary::Less => Ordering::is_lt,
                    Binary::LessOrEqual => Ordering::is_le,
                    Binary::Greater => Ordering::is_gt,
                    Binary::GreaterOrEqual => Ordering::is_ge,
                    _ => return on_integers(op, a, b).ok(),
                };
                holds(a.cmp(&b)).into()
            }
        })
    }

    #[inline(always)]
    fn answer(&mut self, node: NodeId) -> Option<i64> {
        let Question { gates, term } = self.questions[node.index()].as_deref()?;
        run(gates, &mut self.registers);
        self.term(term)
    }

    /// Brings the machine up to date, and asks that.
    #[inline(never)]
    fn ask(&mut self, node: NodeId, statement: Span) -> Result<Value> {
        let (world, mut written) = (&mut self.machine.world, Vec::new());
        world.write(|grid| {
            let (slices, mut swapped) = (&self.changing[..self.slices], Bits::NONE);
            for (&slice, shown) in slices.iter().zip(&mut self.shown) {
                swapped = swapped
                    | (self.registers[slice] ^ std::mem::replace(shown, self.registers[slice]));
            }
            for cell in swapped.cells() {
                let bit =
                    |&slice: &Reg| (self.registers[slice].0[cell / 64] >> (cell % 64) & 1) as usize;
                let number = slices.iter().rev().fold(0, |number, slice| number << 1 | bit(slice));
                self.carried.put(grid, self.indices[cell] as usize, number);
                written.push(self.indices[cell]);
            }
            for (&kind, shown) in self.changing.iter().zip(&mut self.shown).skip(self.slices) {
                let cells = self.registers[kind];
                for cell in (cells & !std::mem::replace(shown, cells)).cells() {
                    grid.planes[KINDS].set_bits(self.indices[cell] as usize, kind as i64);
                    written.push(self.indices[cell]);
                }
            }
            let planes =
                self.carried.planes.iter().copied().fold(PlaneSet::of(KINDS), PlaneSet::with);
            Ok((planes, CellSet::Cells(written)))
        })?;
        world.set_time(self.time);
        world.set_idle(self.is_idle);
        self.machine.whole(node, statement)
    }

    #[inline(always)]
    fn code(&mut self, node: NodeId, stop: &Stop) -> Result<i64> {
        self.answer(node)
            .map_or_else(|| Ok(self.ask(node, stop.span.unwrap_or_default())?.code()), Ok)
    }
}

impl<const WORDS: usize> Judged for Position<'_, WORDS> {
    #[inline(always)]
    fn meets(&mut self, stop: &Stop) -> Result<bool> {
        Ok(match stop.test {
            StopTest::When(condition) => self.code(condition, stop)? != 0,
            StopTest::After(steps) => self.time >= self.code(steps, stop)?,
            StopTest::Stable | StopTest::Repeated => false,
        })
    }

    #[inline(always)]
    fn sample(&mut self) -> Result<Sample> {
        let program = self.machine.world.program;
        let mut filters = program.surveys.iter().map(|survey| survey.filter);
        if filters.all(|filter| filter.is_some_and(|filter| self.answer(filter) == Some(0))) {
            return Ok(Sample::new());
        }
        sample(program, |node, survey| match self.answer(node) {
            Some(code) => Ok(Value::from_code(code, program.graph[node].ty)),
            None => self.ask(node, survey.span),
        })
    }
}
