//! Runs linked code. It is an allow-list: an opcode that it does not name fails the step.

use super::board::Board;
use super::link::{CELLS, Code, NUMBERS};
use crate::engine::bytecode::instruction::{CELL, CellReg, OWNER, Opcode, Reg};
use crate::eval::arithmetic;
use crate::grid::{SINCE, Sink, minus, ones};
use crate::program::Value;

/// The bit of a result that says that the cell stays active. The rest is the number of the exit.
pub(super) const STAYS_ACTIVE: u32 = 1 << 31;

impl Code {
    /// The bits of its value, at a cell if it reads one.
    #[inline(always)]
    pub fn value(&mut self, board: &mut Board, cell: usize) -> i64 {
        self.run(board, cell);
        self.number(self.result)
    }

    #[inline(always)]
    pub fn number(&self, register: Reg) -> i64 {
        self.numbers[register.at() % NUMBERS]
    }

    #[inline(always)]
    pub fn cell(&self, register: CellReg) -> usize {
        self.cells[register.at() % CELLS]
    }

    #[inline(never)]
    pub fn run(&mut self, board: &mut Board, cell: usize) -> u32 {
        self.run_inline(board, cell)
    }

    #[inline(always)]
    pub fn run_inline(&mut self, board: &mut Board, cell: usize) -> u32 {
        let (code, numbers, cells) = (&self.instructions[..], &mut self.numbers, &mut self.cells);
        (cells[OWNER.at()], cells[CELL.at()]) = (cell, cell);
        let (mut next, mut activity) = (0, 0);
        macro_rules! number {
            ($register:expr) => {
                numbers[$register.at() % NUMBERS]
            };
        }
        loop {
            let instruction = &code[next];
            next += 1;
            macro_rules! jump_if {
                ($test:expr) => {
                    if $test {
                        next = instruction.to as usize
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
                ($to:expr, $found:expr) => {
                    match $found {
                        Some(cell) => cells[$to.at() % CELLS] = cell,
                        None => next = instruction.to as usize,
                    }
                };
            }
            match instruction.opcode {
                Opcode::Copy(to, from) => number!(to) = number!(from),
                Opcode::Var(to, global) => number!(to) = board.globals[global.index()],
                Opcode::Time(to) => number!(to) = board.time,
                Opcode::Load(to, cell, plane) => {
                    number!(to) = board.get(plane as usize, cells[cell.at() % CELLS])
                }
                Opcode::Add(to, a, b) => {
                    number!(to) = or_fail!(arithmetic::add(number!(a), number!(b)).ok())
                }
                Opcode::Subtract(to, a, b) => {
                    number!(to) =
                        or_fail!(arithmetic::add(number!(a), number!(b).wrapping_neg()).ok())
                }
                Opcode::Turn(to, a, quarters) if number!(a) < 8 => {
                    number!(to) = (number!(a) + 2 * i64::from(quarters)) & 7
                }
                Opcode::Item(to, list, index) => {
                    let from_zero = number!(index).saturating_sub(board.program.origin) as usize;
                    match or_fail!(self.lists[list.at()].items().get(from_zero)) {
                        Value::Text(_) | Value::List(_) => break,
                        item => number!(to) = item.bits(),
                    }
                }

                Opcode::Jump => jump_if!(true),
                Opcode::JumpIfEqual(a, b) => jump_if!(number!(a) == number!(b)),
                Opcode::JumpIfNotEqual(a, b) => jump_if!(number!(a) != number!(b)),
                Opcode::JumpIfLess(a, b) => jump_if!(number!(a) < number!(b)),
                Opcode::JumpIfNotLess(a, b) => jump_if!(number!(a) >= number!(b)),
                Opcode::JumpIfHolds(cell, plane, code) => {
                    jump_if!(board.get(plane as usize, cells[cell.at() % CELLS]) == i64::from(code))
                }
                Opcode::JumpIfLacks(cell, plane, code) => {
                    jump_if!(board.get(plane as usize, cells[cell.at() % CELLS]) != i64::from(code))
                }
                Opcode::JumpIfOutside(cell) => jump_if!(!board.is_inside(cells[cell.at() % CELLS])),
                Opcode::JumpIfNoneHolds(cell, plane, code, ways) => {
                    jump_if!(none_holds(
                        board,
                        cells[cell.at() % CELLS],
                        (plane as usize, code.into()),
                        ways
                    ))
                }

                Opcode::StepToward(to, from, way) => {
                    let shift = *or_fail!(board.shifts.get(number!(way) as usize));
                    visit!(to, board.step(cells[from.at() % CELLS], shift))
                }
                Opcode::Open(walk, _) => {
                    (self.walks[walk.at()].1, next) = (0, instruction.to as usize)
                }
                Opcode::Next(to, walk, owner) => {
                    visit!(
                        to,
                        next_in(&mut self.walks[walk.at()], board, cells[owner.at() % CELLS])
                    )
                }

                Opcode::StayActive => activity = STAYS_ACTIVE,
                Opcode::Exit(number) => return number | activity,
                ref rare => {
                    let (jumps, stays_active) = or_fail!(run_rare(rare, numbers, cells, board));
                    activity |= STAYS_ACTIVE * u32::from(stays_active);
                    jump_if!(jumps)
                }
            }
        }
        board.has_failed = true;
        0
    }
}

#[inline(never)]
fn none_holds(board: &mut Board, cell: usize, (plane, code): (usize, i64), ways: u8) -> bool {
    let mut lacks = true;
    for way in ones(ways.into()) {
        let there = board.step(cell, board.shifts[way % 8]);
        lacks &= there.is_none_or(|there| board.get(plane, there) != code);
    }
    lacks
}

#[inline(never)]
fn next_in(
    (shifts, taken): &mut (Vec<isize>, usize),
    board: &mut Board,
    owner: usize,
) -> Option<usize> {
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
fn run_rare(
    opcode: &Opcode,
    numbers: &mut [i64],
    cells: &mut [usize],
    board: &mut Board,
) -> Option<(bool, bool)> {
    let (layout, origin) = (board.layout, board.program.origin);
    let (float, bits) = (|bits: i64| f64::from_bits(bits as u64), |x: f64| x.to_bits() as i64);
    let draw = |board: &Board, cell: usize, site| {
        board.dice.at(board.time).draw(site, layout.position(cell))
    };
    let (to, result) = match *opcode {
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
        Opcode::Widen(to, a) => (to, bits(Value::Int(numbers[a.at()]).float())),
        Opcode::Coordinate(to, cell, axis) => {
            (to, layout.position(cells[cell.at()])[axis as usize] + origin)
        }
        Opcode::Edge(to, cell) if board.is_inside(cells[cell.at()]) => {
            let position = layout.position(cells[cell.at()]);
            let is_outermost =
                |axis: usize| position[axis] == 0 || position[axis] + 1 == layout.slab[axis] as i64;
            (to, (usize::from(!board.program.is_3d)..3).any(is_outermost).into())
        }
        Opcode::Age(to, cell) => (to, board.time - board.get(SINCE, cells[cell.at()])),
        Opcode::Draw(to, cell, site) => (to, bits(draw(board, cells[cell.at()], site))),
        Opcode::DrawAmong(to, cell, site, count, first) => {
            let [layer, row, col] = layout.position(cells[cell.at()]);
            (
                to,
                numbers
                    [first.at() + board.dice.at(board.time).row(site, layer, row).pick(col, count)],
            )
        }

        Opcode::JumpIfLessFloat(a, b) => {
            return Some((float(numbers[a.at()]) < float(numbers[b.at()]), false));
        }
        Opcode::JumpIfNotLessFloat(a, b) => {
            return Some((float(numbers[a.at()]) >= float(numbers[b.at()]), false));
        }
        Opcode::StepBy(to, from, by) => {
            let by = Some(by.map(|n| numbers[n.at()])).filter(|&by| layout.within_halo(by))?;
            let found = board.step(cells[from.at()], layout.shift(by));
            return Some((found.map(|cell| cells[to.at()] = cell).is_none(), false));
        }
        Opcode::Locate(to, position) => {
            cells[to.at()] = layout.index(minus(position.map(|n| numbers[n.at()]), [origin; 3]))?;
            return Some((false, false));
        }
        Opcode::Wait(cell, steps) => {
            let waits =
                board.time < board.get(SINCE, cells[cell.at()]).saturating_add(numbers[steps.at()]);
            return Some((waits, waits));
        }
        Opcode::Chance(cell, chance, site) => {
            let chance = float(numbers[chance.at()]);
            let is_open = 0.0 < chance && chance < 1.0;
            board.drew |= is_open;
            return Some((
                if is_open { draw(board, cells[cell.at()], site) >= chance } else { chance <= 0.0 },
                is_open,
            ));
        }
        _ => return None,
    };
    numbers[to.at()] = result;
    Some((false, false))
}
