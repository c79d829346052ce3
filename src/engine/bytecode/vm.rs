//! The virtual machine. A tight loop takes the common opcodes, and leaves the rest to a second
//! function, so that its own state stays in registers.

use std::fmt::Write;
use std::sync::Arc;

use super::each::{Each, SourceState};
use super::instruction::{CELL, Instruction, OWNER, Opcode, Reg, Routine, switch};
use super::walk::Walk;
use crate::engine::context::{Context, Failure, Try};
use crate::eval::fold::{Accumulator, Adding};
use crate::eval::{PassReport, World, arithmetic, is_far, shape};
use crate::grid::{Address, Pos, SINCE, minus, ones, plus, same};
use crate::program::{Binary, Direction, Fold, NodeId, Op, Type, Value};

/// A frame has at least so many registers. If it needs no more, an index that is cut to fit needs
/// no check.
const FEW_NUMBERS: usize = 64;
const FEW_CELLS: usize = 8;

/// A cell, and its offset from the owner of the range that it is in.
#[derive(Clone, Copy, Debug, Default)]
#[repr(align(64))]
pub(super) struct Site {
    pub at: Address,
    pub offset: Pos,
}

impl Site {
    #[inline(always)]
    pub fn at(at: Address) -> Site {
        Site { at, offset: [0; 3] }
    }
}

/// The registers that hold values.
pub(super) struct Values {
    pub numbers: Box<[i64]>,
    boxes: Box<[Value]>,
}

impl Values {
    #[inline]
    pub fn get(&self, register: Reg, ty: Type) -> Value {
        match ty.is_boxed() {
            true => self.boxes[register.at()].clone(),
            false => Value::from_bits(self.numbers[register.at()], ty),
        }
    }

    #[inline]
    pub fn put(&mut self, register: Reg, value: &Value) {
        match value {
            Value::Text(_) | Value::List(_) => self.boxes[register.at()] = value.clone(),
            scalar => self.numbers[register.at()] = scalar.bits(),
        }
    }
}

/// A routine with registers of its own. It can be run any number of times.
pub(super) struct Frame {
    pub routine: Arc<Routine>,
    pub values: Values,
    pub sites: Box<[Site]>,
    walks: Box<[Walk]>,
    folds: Box<[Accumulator]>,
    sources: Box<[SourceState]>,
    /// The instruction after the last exit.
    resume_at: usize,
    /// What the rules have noted since these were last reset.
    pub report: PassReport,
    pub stays_active: bool,
}

impl Frame {
    pub fn new(routine: Arc<Routine>, world: &World) -> Frame {
        let mut numbers = routine.numbers.clone();
        numbers.resize(numbers.len().max(FEW_NUMBERS), 0);
        for &(register, param) in &routine.params {
            numbers[register.at()] = world.params[param.index()].bits();
        }
        let fold = |&(fold, ty): &(Fold, Type)| Accumulator::new(fold, ty, Adding::InOrder);
        Frame {
            values: Values { numbers: numbers.into(), boxes: routine.boxes[..].into() },
            sites: vec![Site::default(); FEW_CELLS.max(routine.cells as usize)].into(),
            walks: vec![Walk::default(); routine.walks as usize].into(),
            folds: routine.folds.iter().map(fold).collect(),
            sources: vec![SourceState::default(); routine.sources as usize].into(),
            routine,
            resume_at: 0,
            report: PassReport::default(),
            stays_active: false,
        }
    }

    /// Runs the routine from its start at a cell of a range, and gives the number of its exit.
    #[inline]
    pub fn run_at(&mut self, context: &Context, cell: Site, owner: Address) -> Try<u32> {
        (self.sites[CELL.at()], self.sites[OWNER.at()].at) = (cell, owner);
        self.run_from(0, context)
    }

    pub fn resume(&mut self, context: &Context) -> Try<u32> {
        self.run_from(self.resume_at, context)
    }

    #[inline(always)]
    pub fn run_from(&mut self, next: usize, context: &Context) -> Try<u32> {
        match self.values.numbers.len() == FEW_NUMBERS && self.sites.len() == FEW_CELLS {
            true => self.run::<true>(next, context),
            false => self.run::<false>(next, context),
        }
    }

    #[inline(never)]
    fn run<const HAS_FEW: bool>(&mut self, mut next: usize, context: &Context) -> Try<u32> {
        loop {
            let Frame { routine, values, sites, walks, sources, stays_active, .. } = self;
            let (code, numbers, sites) = match HAS_FEW {
                true => {
                    (&routine.code[..], &mut values.numbers[..FEW_NUMBERS], &mut sites[..FEW_CELLS])
                }
                false => (&routine.code[..], &mut values.numbers[..], &mut sites[..]),
            };
            let (world, planes) = (context.world, &context.world.grid.planes[..]);
            macro_rules! number {
                ($register:expr) => {
                    numbers[if HAS_FEW { $register.at() % FEW_NUMBERS } else { $register.at() }]
                };
            }
            macro_rules! site {
                ($register:expr) => {
                    sites[if HAS_FEW { $register.at() % FEW_CELLS } else { $register.at() }]
                };
            }
            macro_rules! step {
                ($to:expr, $from:expr, $by:expr) => {{
                    // Word by word, since a wider copy goes through the stack.
                    let (Address { pos: [layer, row, col], index }, by) = (site!($from).at, $by);
                    if routine.reads_offsets {
                        site!($to).offset = plus(site!($from).offset, *by);
                    }
                    let from = Address { pos: [layer, row, col], index };
                    match world.grid.layout.nearby(&from, by) {
                        Some(cell) => {
                            site!($to).at = cell;
                            true
                        }
                        None => world.step(&{ site!($from).at }, by, &mut site!($to).at),
                    }
                }};
            }
            macro_rules! value {
                ($cell:expr, $plane:expr) => {
                    planes[$plane as usize].cells.bits(site!($cell).at.index)
                };
            }
            // Whatever is unusual, a failure too, breaks out to be done again by `run_rare`.
            loop {
                let instruction = &code[next];
                macro_rules! jump_if {
                    ($test:expr) => {
                        if $test {
                            next = instruction.to as usize;
                            continue;
                        }
                    };
                }
                macro_rules! or_break {
                    ($to:expr, $result:expr) => {
                        match $result {
                            Ok(result) => number!($to) = result,
                            Err(_) => break,
                        }
                    };
                }
                match instruction.opcode {
                    Opcode::Copy(to, from) => number!(to) = number!(from),
                    Opcode::Bound(to, name) => number!(to) = world.read(name).bits(),
                    Opcode::Var(to, var) => number!(to) = world.vars()[var.index()].bits(),
                    Opcode::Time(to) => number!(to) = world.time(),
                    Opcode::Load(to, cell, plane) => number!(to) = value!(cell, plane),
                    Opcode::Coordinate(to, cell, axis) => match &site!(cell).at {
                        at if at.is_stored() => {
                            number!(to) = at.pos[axis as usize] + world.program.origin
                        }
                        _ => break,
                    },
                    Opcode::Add(to, a, b) => or_break!(to, arithmetic::add(number!(a), number!(b))),
                    Opcode::Subtract(to, a, b) => {
                        or_break!(to, arithmetic::add(number!(a), number!(b).wrapping_neg()))
                    }
                    Opcode::Integers(to, op, a, b) => {
                        or_break!(to, on_integers(op, number!(a), number!(b)))
                    }
                    Opcode::Turn(to, a, quarters) => match number!(a) {
                        flat @ 0..8 => number!(to) = (flat + 2 * i64::from(quarters)) & 7,
                        _ => break,
                    },
                    Opcode::Component(to, way, axis) => match OFFSETS.get(number!(way) as usize) {
                        Some(offset) => number!(to) = offset[axis as usize],
                        None => break,
                    },
                    Opcode::Item(to, list, index) => {
                        match item(world, &values.boxes[list.at()], number!(index)) {
                            Ok(Value::Text(_) | Value::List(_)) | Err(_) => break,
                            Ok(scalar) => number!(to) = scalar.bits(),
                        }
                    }

                    Opcode::DrawAmong(to, cell, site, count, first) => match &site!(cell).at {
                        at if is_far(at.pos) => break,
                        at => {
                            number!(to) =
                                numbers[first.at() + draw_among(world, site, &at.pos, count)]
                        }
                    },

                    Opcode::Jump => jump_if!(true),
                    Opcode::JumpIfEqual(a, b) => jump_if!(number!(a) == number!(b)),
                    Opcode::JumpIfNotEqual(a, b) => jump_if!(number!(a) != number!(b)),
                    Opcode::JumpIfLess(a, b) => jump_if!(number!(a) < number!(b)),
                    Opcode::JumpIfNotLess(a, b) => jump_if!(number!(a) >= number!(b)),
                    Opcode::JumpIfHolds(cell, plane, code) => {
                        jump_if!(value!(cell, plane) == i64::from(code))
                    }
                    Opcode::JumpIfLacks(cell, plane, code) => {
                        jump_if!(value!(cell, plane) != i64::from(code))
                    }

                    Opcode::JumpIfSame(a, b) => {
                        // The indices mostly settle it, where the positions would need a guess for each axis.
                        let (a, b) = (&site!(a).at, &site!(b).at);
                        jump_if!(a.index == b.index && same(&a.pos, &b.pos))
                    }
                    Opcode::JumpIfNoneHolds(cell, plane, code, ways) => {
                        jump_if!(none_holds(world, &site!(cell).at, (plane, code), ways))
                    }
                    Opcode::StepBy(to, from, by) => {
                        let by = [number!(by[0]), number!(by[1]), number!(by[2])];
                        jump_if!(!step!(to, from, &by))
                    }
                    Opcode::StepToward(to, from, way) => match STEPS.get(number!(way) as usize) {
                        Some(by) => jump_if!(!step!(to, from, by)),
                        None => break,
                    },
                    Opcode::Next(to, walk, owner) => {
                        let owner = site!(owner).at;
                        jump_if!(!walks[walk.at()].next(world, &owner, &mut site!(to)))
                    }

                    Opcode::NextInParts(to, walk, _) => {
                        if !walks[walk.at()].next_on_ray(&mut site!(to)) {
                            break;
                        }
                    }
                    Opcode::JumpIfRayEnded(walk) => jump_if!(!walks[walk.at()].is_on_ray),

                    Opcode::Each(Each::Next(to, source)) => {
                        world.spend(1)?;
                        match sources[source.at()].values.next(world) {
                            Some(bits) => number!(to) = bits,
                            None => jump_if!(true),
                        }
                    }

                    Opcode::StayActive => *stays_active = true,
                    Opcode::Exit(number) => {
                        self.resume_at = next + 1;
                        return Ok(number);
                    }
                    _ => break,
                }
                next += 1;
            }
            next = self.run_rare(next, context)?;
        }
    }

    /// Runs one instruction, and says which comes next.
    #[inline(never)]
    fn run_rare(&mut self, at: usize, context: &Context) -> Try<usize> {
        let Frame { routine, values, sites, walks, folds, sources, report, .. } = self;
        let (Instruction { ref opcode, to: target }, mut next) = (routine.code[at], at + 1);
        let (world, planes) = (context.world, &context.world.grid.planes[..]);
        macro_rules! number {
            ($register:expr) => {
                values.numbers[$register.at()]
            };
        }
        macro_rules! float {
            ($register:expr) => {
                f64::from_bits(number!($register) as u64)
            };
        }
        macro_rules! cell {
            ($register:expr) => {
                sites[$register.at()].at
            };
        }
        macro_rules! jump_if {
            ($test:expr) => {
                if $test {
                    next = target as usize
                }
            };
        }
        // Stores a cell with its offset, or jumps if there is none.
        macro_rules! visit {
            ($to:expr, $found:expr) => {
                match $found {
                    Some((at, offset)) => sites[$to.at()] = Site { at, offset },
                    None => next = target as usize,
                }
            };
        }
        match *opcode {
            // The loop sends these here only if they fail.
            Opcode::Add(..)
            | Opcode::Subtract(..)
            | Opcode::Integers(..)
            | Opcode::Component(..)
            | Opcode::DrawAmong(..)
            | Opcode::Fail => {
                return Err(Failure::Error);
            }
            Opcode::Copy(..)
            | Opcode::Bound(..)
            | Opcode::Var(..)
            | Opcode::Time(_)
            | Opcode::Load(..)
            | Opcode::Jump
            | Opcode::JumpIfEqual(..)
            | Opcode::JumpIfNotEqual(..)
            | Opcode::JumpIfLess(..)
            | Opcode::JumpIfNotLess(..)
            | Opcode::JumpIfHolds(..)
            | Opcode::JumpIfLacks(..)
            | Opcode::JumpIfNoneHolds(..)
            | Opcode::JumpIfSame(..)
            | Opcode::StepBy(..)
            | Opcode::Next(..)
            | Opcode::JumpIfRayEnded(_)
            | Opcode::StayActive
            | Opcode::Exit(_) => unreachable!("the loop takes these"),

            Opcode::CopyBoxed(to, from) => values.boxes[to.at()] = values.boxes[from.at()].clone(),
            Opcode::Coordinate(to, cell, axis) => {
                let coordinate = near(cell!(cell))?[axis as usize];
                number!(to) = coordinate.saturating_add(world.program.origin);
            }
            Opcode::Offset(to, cell, axis) => number!(to) = sites[cell.at()].offset[axis as usize],
            Opcode::Dist(to, cell) => number!(to) = bits(shape::length(sites[cell.at()].offset)),
            Opcode::Edge(to, cell) => number!(to) = world.is_edge(cell!(cell).pos).into(),
            Opcode::Age(to, cell) => {
                number!(to) = world.time() - planes[SINCE].cells.bits(cell!(cell).index)
            }
            Opcode::Draw(to, cell, site) => {
                number!(to) = bits(world.draw(site, near(cell!(cell))?))
            }

            Opcode::Floats(to, op, a, b) => {
                number!(to) = bits(arithmetic::on_floats(op, float!(a), float!(b))?)
            }
            Opcode::Switch(to, key, pairs, first) => {
                number!(to) = switch(number!(key), pairs as usize, &values.numbers[first.at()..])
            }
            Opcode::Widen(to, a) => number!(to) = bits(Value::Int(number!(a)).float()),
            Opcode::Function(to, op, a) => number!(to) = bits(arithmetic::of_float(op, float!(a))?),
            Opcode::Round(to, op, a) => number!(to) = arithmetic::to_integer(op, float!(a))?,
            Opcode::Turn(to, a, quarters) => {
                let way = Direction::ALL[number!(a) as usize];
                let turned = way.turned(quarters.into());
                let turned = turned.or_else(|| (quarters == 2).then(|| way.reversed()));
                number!(to) = turned.ok_or(Failure::Error)? as i64;
            }
            Opcode::Generic(to, node, a, b) => generic(world, values, to, node, [a, b])?,
            Opcode::Text(to, number) => {
                values.boxes[to.at()] = text(world, values, &routine.texts[number as usize])?
            }
            Opcode::Item(to, list, index) => {
                let item = item(world, &values.boxes[list.at()], number!(index))?.clone();
                values.put(to, &item);
            }
            Opcode::ItemOfBound(to, name, index) => {
                values.put(to, item(world, world.read(name), number!(index))?)
            }

            Opcode::JumpIfLessFloat(a, b) => jump_if!(float!(a) < float!(b)),
            Opcode::JumpIfNotLessFloat(a, b) => jump_if!(float!(a) >= float!(b)),
            Opcode::JumpIfMissing(cell, field) => {
                let is_set = |mask: usize| planes[mask].cells.bits(cell!(cell).index) != 0;
                jump_if!(world.grid.mask_of(field).is_some_and(is_set))
            }
            Opcode::JumpIfOutside(cell) => {
                jump_if!(!cell!(cell).is_stored() && !world.is_endless())
            }

            Opcode::StepToward(to, from, way) if world.program.is_3d => {
                let (from, by) = (sites[from.at()], Direction::ALL[number!(way) as usize].offset());
                sites[to.at()].offset = plus(from.offset, by);
                jump_if!(!world.step(&from.at, &by, &mut cell!(to)))
            }
            Opcode::StepToward(..) => return Err(Failure::Error),
            Opcode::Locate(to, position) => {
                let pos = minus(position.map(|n| number!(n)), [world.program.origin; 3]);
                visit!(to, world.locate(pos).map(|at| (at, [0; 3])))
            }

            Opcode::Open(walk, range, sieve) => {
                jump_if!(walks[walk.at()].open(context, range)?);
                if let Some((test, owner)) = sieve {
                    walks[walk.at()].sift(context, test, cell!(owner).pos);
                }
            }
            Opcode::NextInParts(to, walk, owner) => {
                visit!(to, walks[walk.at()].next_in_parts(world, cell!(owner).pos))
            }
            Opcode::EndRay(walk) => {
                walks[walk.at()].end_part();
                next = target as usize;
            }
            Opcode::Keep(walk, cell) => walks[walk.at()].kept.push(sites[cell.at()].offset),
            Opcode::Sort(walk) => walks[walk.at()].sort(),
            Opcode::BeginFold(total) => {
                let (fold, ty) = routine.folds[total.at()];
                folds[total.at()] = Accumulator::new(fold, ty, Adding::InOrder);
            }
            Opcode::Fold(total, term) => {
                folds[total.at()].push(&values.get(term, routine.folds[total.at()].1))?
            }
            Opcode::EndFold(to, total) => match routine.folds[total.at()].0 {
                Fold::Mean if folds[total.at()].is_empty() => next = target as usize,
                _ => number!(to) = folds[total.at()].finish()?.bits(),
            },

            Opcode::Call { result, node, cell, owner, memoises } => {
                match context.call(node, sites[cell.at()], cell!(owner), memoises) {
                    Ok(value) => values.put(result, &value),
                    Err(Failure::Missing(gap)) => next = target as usize + gap as usize,
                    Err(failure) => return Err(failure),
                }
            }

            Opcode::Each(each) => {
                if let Some(past) = each.run(context, values, sites, sources)? {
                    next = target as usize + past;
                }
            }
            Opcode::Wait(cell, steps) => {
                let since = planes[SINCE].cells.bits(cell!(cell).index);
                let due = since.saturating_add(number!(steps));
                if world.time() < due {
                    report.wait_until(due);
                    (self.stays_active, next) = (true, target as usize);
                }
            }
            Opcode::Chance(cell, chance, site) => {
                let chance = float!(chance);
                if 0.0 < chance && chance < 1.0 {
                    report.note_draw(true);
                    self.stays_active = true;
                    jump_if!(world.draw(site, near(cell!(cell))?) >= chance)
                } else {
                    jump_if!(chance <= 0.0)
                }
            }

            Opcode::Missing(gap) => return Err(Failure::Missing(gap)),
        }
        Ok(next)
    }
}

const OFFSETS: [Pos; Direction::ALL.len()] = {
    let (mut offsets, mut way) = ([[0; 3]; Direction::ALL.len()], 0);
    while way < offsets.len() {
        offsets[way] = Direction::ALL[way].offset();
        way += 1;
    }
    offsets
};
/// Those within a layer.
const STEPS: &[Pos; 8] = OFFSETS.first_chunk().unwrap();

/// The usual operators on small numbers need no call, and a short division is quicker.
#[inline(always)]
fn on_integers(op: Binary, a: i64, b: i64) -> arithmetic::Outcome<i64> {
    match (op, i32::try_from(a), i32::try_from(b)) {
        (Binary::Multiply, Ok(_), Ok(_)) => Ok(a * b),
        (Binary::Remainder, Ok(0..), Ok(1..)) => Ok((a as u32 % b as u32).into()),
        (Binary::FloorDivide, Ok(0..), Ok(1..)) => Ok((a as u32 / b as u32).into()),
        _ => arithmetic::on_integers(op, a, b),
    }
}

#[inline(never)]
fn draw_among(world: &World, site: u32, cell: &Pos, count: u32) -> usize {
    let (dice, col) = world.dice_at(site, *cell);
    dice.pick(col, count)
}

/// It reads the halo, and without one says no.
#[inline(never)]
fn none_holds(world: &World, cell: &Address, (plane, code): (u32, u32), ways: u8) -> bool {
    let (layout, cells) = (&world.grid.layout, &world.grid.planes[plane as usize].cells);
    let mut lacks = cell.is_stored() && layout.halo[1] > 0 && layout.halo[2] > 0;
    for way in ones(if lacks { ways.into() } else { 0 }) {
        let [_, rows, cols] = STEPS[way % 8];
        lacks &= cells.bits(cell.index.wrapping_add_signed(layout.shift([0, rows, cols])))
            != i64::from(code);
    }
    lacks
}

#[inline(always)]
fn bits(x: f64) -> i64 {
    x.to_bits() as i64
}

/// A cell's position. The blank that stands for endlessly many has none.
#[inline(always)]
fn near(cell: Address) -> Try<Pos> {
    if is_far(cell.pos) { Err(Failure::Error) } else { Ok(cell.pos) }
}

#[inline]
fn item<'v>(world: &World, list: &'v Value, index: i64) -> Try<&'v Value> {
    let from_zero = usize::try_from(index.saturating_sub(world.program.origin)).ok();
    from_zero.and_then(|index| list.items().get(index)).ok_or(Failure::Error)
}

#[inline(never)]
fn generic(world: &World, values: &mut Values, to: Reg, node: NodeId, [a, b]: [Reg; 2]) -> Try<()> {
    let graph = &world.program.graph;
    let result = match graph[node].op {
        Op::Unary(op, x) => arithmetic::unary(op, &values.get(a, graph[x].ty))?,
        Op::Binary(op, x, y) => {
            arithmetic::binary(op, &values.get(a, graph[x].ty), &values.get(b, graph[y].ty))?
        }
        _ => return Err(Failure::Error),
    };
    values.put(to, &result);
    Ok(())
}

#[inline(never)]
fn text(world: &World, values: &Values, parts: &[(Reg, Type, Option<u16>)]) -> Try<Value> {
    let mut text = String::new();
    for &(part, ty, decimals) in parts {
        let value = values.get(part, ty);
        if let Value::Text(more) = &value {
            world.guard.allow(3 * (text.len() + more.len()) as u64, "this text")?;
            world.spend(more.len() / 64)?;
        }
        match decimals {
            Some(decimals) => text += &value.with_decimals(decimals),
            None => _ = write!(text, "{value}"),
        }
    }
    Ok(Value::text(text))
}
