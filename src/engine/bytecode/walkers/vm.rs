//! Runs linked code. It is an allow-list: an opcode that it does not name fails the step.

use std::sync::Arc;

use super::board::Board;
use super::word::Cell;
use crate::engine::bytecode::instruction::{CELL, CellReg, Opcode, Routine, switch};
use crate::eval::arithmetic;
use crate::grid::{SINCE, minus, ones};
use crate::program::{Direction, Value};

/// The bit of a result that says that the cell stays active. The rest is the number of the exit.
pub(super) const STAYS_ACTIVE: u32 = 1 << 31;

/// With so many registers, an index that is cut to fit needs no check.
pub(super) const NUMBERS: usize = 256;

/// The common [`Opcode`]s, with a byte for each register, and one for a lane of a cell register.
#[derive(Clone, Copy)]
pub(super) enum Op {
    Copy(u8, u8),
    Global(u8, u16),
    Call(u8, u8),
    Time(u8),
    Load(u8, u8),
    Add(u8, u8, u8),
    Subtract(u8, u8, u8),
    Turn(u8, u8, u8),
    Item(u8, u8, u8),
    Switch(u8, u8, u8, u8),
    Jump,
    JumpIfEqual(u8, u8),
    JumpIfNotEqual(u8, u8),
    JumpIfLess(u8, u8),
    JumpIfNotLess(u8, u8),
    JumpIfHolds(u8, u8),
    JumpIfLacks(u8, u8),
    /// Its plane is given as the shift of the lane.
    JumpIfNoneHolds(u8, u8, u8, u8),
    JumpIfOutside(u8),
    StepToward(u8, u8, u8),
    Open(u8),
    Next(u8, u8, u8),
    StayActive,
    Exit(u16),
    /// The routine's own opcode at this place is run.
    Rare,
    Fail,
}

impl Op {
    /// Whether it reads no more than registers and the word of the cell at which it is run.
    pub fn reads_only_the_word(self) -> bool {
        use Op::*;
        match self {
            Copy(..) | Load(..) | Add(..) | Subtract(..) | Turn(..) | Item(..) | Exit(_) | Fail => {
                true
            }
            Jump | JumpIfEqual(..) | JumpIfNotEqual(..) | JumpIfLess(..) | JumpIfNotLess(..) => {
                true
            }
            JumpIfHolds(..) | JumpIfLacks(..) | Switch(..) => true,
            Global(..) | Call(..) | Time(_) | JumpIfNoneHolds(..) | JumpIfOutside(_)
            | StepToward(..) => false,
            Open(_) | Next(..) | StayActive | Rare => false,
        }
    }
}

/// A routine with its registers.
pub(super) struct Code {
    pub routine: Arc<Routine>,
    /// For each of the routine's instructions, with where it jumps to.
    pub ops: Vec<(Op, u16)>,
    /// By kind: the first instruction that does not merely test the cell's kind.
    pub entries: [u16; 256],
    pub numbers: [i64; NUMBERS],
    /// By walk: its distances in memory, and how many have been taken.
    pub walks: Vec<(Vec<isize>, usize)>,
    /// The lists that it takes items from.
    pub lists: Vec<Value>,
    /// The code of the whole-grid values that it calls. None of those finds a cell.
    pub calls: Vec<Code>,
    pub result: u8,
}

impl Code {
    /// The bits of a value that is the same for all cells.
    #[inline(always)]
    pub fn global(&mut self, board: &mut Board) -> i64 {
        self.value(board, Cell::default())
    }

    #[inline(always)]
    pub fn value(&mut self, board: &mut Board, cell: Cell) -> i64 {
        self.run(board, cell);
        self.number(self.result)
    }

    #[inline(always)]
    pub fn number(&self, register: u8) -> i64 {
        self.numbers[usize::from(register)]
    }

    #[inline(never)]
    pub fn run(&mut self, board: &mut Board, cell: Cell) -> u32 {
        self.run_inline(board, cell)
    }

    #[inline(always)]
    pub fn run_inline(&mut self, board: &mut Board, cell: Cell) -> u32 {
        let (ops, numbers) = (&self.ops[..], &mut self.numbers);
        board.registers.put(CELL.0 as u8, cell);
        let (mut next, mut activity) = (usize::from(self.entries[usize::from(cell.word as u8)]), 0);
        macro_rules! number {
            ($register:expr) => {
                numbers[usize::from($register)]
            };
        }
        macro_rules! cell {
            ($register:expr) => {
                board.registers.cell($register)
            };
        }
        while let Some((op, to)) = ops.get(next) {
            next += 1;
            macro_rules! jump_if {
                ($test:expr) => {
                    if $test {
                        next = usize::from(*to)
                    }
                };
            }
            macro_rules! or_fail {
                ($result:expr) => {
                    match $result {
                        Some(result) => result,
                        None => break,
                    }
                };
            }
            macro_rules! visit {
                ($register:expr, $found:expr) => {
                    match $found {
                        Some(cell) => board.registers.put($register, cell),
                        None => next = usize::from(*to),
                    }
                };
            }
            match *op {
                Op::Copy(to, from) => number!(to) = number!(from),
                Op::Global(to, global) => number!(to) = board.globals[usize::from(global)],
                Op::Call(to, called) => {
                    number!(to) = self.calls[usize::from(called)].value(board, cell)
                }
                Op::Time(to) => number!(to) = board.time,
                Op::Load(to, lane) => number!(to) = board.registers.lane(lane).into(),
                Op::Add(to, a, b) => {
                    number!(to) = or_fail!(arithmetic::add(number!(a), number!(b)).ok())
                }
                Op::Subtract(to, a, b) => {
                    number!(to) =
                        or_fail!(arithmetic::add(number!(a), number!(b).wrapping_neg()).ok())
                }
                Op::Turn(_, a, _) if number!(a) >= 8 => break,
                Op::Turn(to, a, quarters) => {
                    number!(to) = (number!(a) + 2 * i64::from(quarters)) & 7
                }
                Op::Switch(to, key, pairs, first) => {
                    number!(to) = switch(number!(key), pairs.into(), &numbers[first.into()..])
                }
                Op::Item(to, list, index) => {
                    let from_zero = number!(index).saturating_sub(board.program.origin);
                    let items = self.lists[usize::from(list)].items();
                    match or_fail!(usize::try_from(from_zero).ok().and_then(|at| items.get(at))) {
                        Value::Text(_) | Value::List(_) => break,
                        item => number!(to) = item.bits(),
                    }
                }

                Op::Jump => jump_if!(true),
                Op::JumpIfEqual(a, b) => jump_if!(number!(a) == number!(b)),
                Op::JumpIfNotEqual(a, b) => jump_if!(number!(a) != number!(b)),
                Op::JumpIfLess(a, b) => jump_if!(number!(a) < number!(b)),
                Op::JumpIfNotLess(a, b) => jump_if!(number!(a) >= number!(b)),
                Op::JumpIfHolds(lane, code) => jump_if!(board.registers.lane(lane) == code),
                Op::JumpIfLacks(lane, code) => jump_if!(board.registers.lane(lane) != code),
                Op::JumpIfOutside(cell) => jump_if!(!board.is_inside(cell!(cell).index)),
                Op::JumpIfNoneHolds(cell, shift, code, ways) => {
                    jump_if!(none_holds(board, cell!(cell).index, [shift, code], ways))
                }

                Op::StepToward(found, from, way) => {
                    let shift = *or_fail!(board.shifts.get(number!(way) as usize));
                    visit!(found, board.step(cell!(from).index, shift))
                }
                Op::Open(walk) => (self.walks[usize::from(walk)].1, next) = (0, usize::from(*to)),
                Op::Next(found, walk, owner) => {
                    let walk = &mut self.walks[usize::from(walk)];
                    visit!(found, next_in(walk, board, cell!(owner).index))
                }

                Op::StayActive => activity = STAYS_ACTIVE,
                Op::Exit(number) => return u32::from(number) | activity,
                Op::Rare => {
                    let opcode = &self.routine.code[next - 1].opcode;
                    let (jumps, stays_active) = or_fail!(run_rare(opcode, numbers, board));
                    activity |= STAYS_ACTIVE * u32::from(stays_active);
                    jump_if!(jumps)
                }
                Op::Fail => break,
            }
        }
        board.has_failed = true;
        0
    }
}

#[inline(never)]
fn none_holds(board: &mut Board, cell: usize, [shift, code]: [u8; 2], ways: u8) -> bool {
    let mut lacks = true;
    for way in ones(ways.into()) {
        let there = board.step(cell, board.shifts[way % 8]);
        lacks &= there.is_none_or(|there| (there.word >> shift) as u8 != code);
    }
    lacks
}

#[inline(always)]
fn next_in(
    (shifts, taken): &mut (Vec<isize>, usize),
    board: &mut Board,
    owner: usize,
) -> Option<Cell> {
    loop {
        let shift = *shifts.get(*taken)?;
        *taken += 1;
        if let Some(cell) = board.step(owner, shift) {
            return Some(cell);
        }
    }
}

/// Says whether to jump, and whether the cell stays active.
#[inline(never)]
fn run_rare(opcode: &Opcode, numbers: &mut [i64], board: &mut Board) -> Option<(bool, bool)> {
    let (layout, origin) = (board.layout, board.program.origin);
    let (float, bits) = (|bits: i64| f64::from_bits(bits as u64), |x: f64| x.to_bits() as i64);
    let draw = |board: &Board, cell: usize, site| {
        board.dice.at(board.time).draw(site, layout.position(cell))
    };
    let index = |board: &Board, cell: CellReg| board.registers.cell(cell.0 as u8).index;
    let holds = |board: &Board, cell: CellReg, plane: u32, code: u32| {
        board.wide(plane as usize, index(board, cell)) == i64::from(code)
    };
    let (to, result) = match *opcode {
        Opcode::Load(to, cell, plane) => (to, board.wide(plane as usize, index(board, cell))),
        Opcode::Integers(to, op, a, b) => {
            (to, arithmetic::on_integers(op, numbers[a.at()], numbers[b.at()]).ok()?)
        }
        Opcode::Floats(to, op, a, b) => (
            to,
            bits(arithmetic::on_floats(op, float(numbers[a.at()]), float(numbers[b.at()])).ok()?),
        ),
        Opcode::Function(to, op, a) => {
            (to, bits(arithmetic::of_float(op, float(numbers[a.at()])).ok()?))
        }
        Opcode::Component(to, way, axis) => {
            (to, Direction::ALL.get(numbers[way.at()] as usize)?.offset()[axis as usize])
        }
        Opcode::Widen(to, a) => (to, bits(Value::Int(numbers[a.at()]).float())),
        Opcode::Coordinate(to, cell, axis) => {
            (to, layout.position(index(board, cell))[axis as usize] + origin)
        }
        Opcode::Edge(to, cell) if board.is_inside(index(board, cell)) => {
            let position = layout.position(index(board, cell));
            let is_outermost =
                |axis: usize| position[axis] == 0 || position[axis] + 1 == layout.slab[axis] as i64;
            (to, (usize::from(!board.program.is_3d)..3).any(is_outermost).into())
        }
        Opcode::Age(to, cell) => (to, board.time - board.wide(SINCE, index(board, cell))),
        Opcode::Draw(to, cell, site) => (to, bits(draw(board, index(board, cell), site))),
        Opcode::DrawAmong(to, cell, site, count, first) => {
            let [layer, row, col] = layout.position(index(board, cell));
            (
                to,
                numbers
                    [first.at() + board.dice.at(board.time).row(site, layer, row).pick(col, count)],
            )
        }

        Opcode::JumpIfHolds(cell, plane, code) => {
            return Some((holds(board, cell, plane, code), false));
        }
        Opcode::JumpIfLacks(cell, plane, code) => {
            return Some((!holds(board, cell, plane, code), false));
        }
        Opcode::JumpIfNoneHolds(..) => return Some((false, false)),
        Opcode::JumpIfLessFloat(a, b) => {
            return Some((float(numbers[a.at()]) < float(numbers[b.at()]), false));
        }
        Opcode::JumpIfNotLessFloat(a, b) => {
            return Some((float(numbers[a.at()]) >= float(numbers[b.at()]), false));
        }
        Opcode::StepBy(to, from, by) => {
            let by = Some(by.map(|n| numbers[n.at()])).filter(|&by| layout.within_halo(by))?;
            let found = board.step(index(board, from), layout.shift(by));
            return Some((
                found.map(|cell| board.registers.put(to.0 as u8, cell)).is_none(),
                false,
            ));
        }
        Opcode::Locate(to, position) => {
            let index = layout.index(minus(position.map(|n| numbers[n.at()]), [origin; 3]))?;
            let cell = board.cell(index);
            board.registers.put(to.0 as u8, cell);
            return Some((false, false));
        }
        Opcode::Wait(cell, steps) => {
            let waits = board.time
                < board.wide(SINCE, index(board, cell)).saturating_add(numbers[steps.at()]);
            return Some((waits, waits));
        }
        Opcode::Chance(cell, chance, site) => {
            let chance = float(numbers[chance.at()]);
            let is_open = 0.0 < chance && chance < 1.0;
            board.drew |= is_open;
            return Some((
                if is_open {
                    draw(board, index(board, cell), site) >= chance
                } else {
                    chance <= 0.0
                },
                is_open,
            ));
        }
        _ => return None,
    };
    numbers[to.at()] = result;
    Some((false, false))
}
