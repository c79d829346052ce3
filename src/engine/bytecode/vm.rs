//! The virtual machine: one loop that dispatches on the opcode.

use std::fmt::Write;
use std::sync::Arc;

use super::instruction::{CELL, Instruction, OWNER, Opcode, Reg, Routine};
use super::walk::Walk;
use crate::engine::context::{Context, Failure, Try};
use crate::eval::fold::{Accumulator, Adding};
use crate::eval::{PassReport, World, arithmetic, is_far, shape};
use crate::grid::{Address, KINDS, Pos, SINCE, minus, plus};
use crate::program::{Direction, Fold, NodeId, Op, Type, Value};

/// A cell, and its offset from the owner of the range that it is in.
#[derive(Clone, Copy, Debug, Default)]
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
    /// The instruction after the last exit.
    resume_at: usize,
    /// What the rules have noted since these were last reset.
    pub report: PassReport,
    pub stays_active: bool,
}

impl Frame {
    pub fn new(routine: Arc<Routine>) -> Frame {
        let fold = |&(fold, ty): &(Fold, Type)| Accumulator::new(fold, ty, Adding::InOrder);
        Frame {
            values: Values { numbers: routine.numbers[..].into(), boxes: routine.boxes[..].into() },
            sites: vec![Site::default(); routine.cells as usize].into(),
            walks: vec![Walk::default(); routine.walks as usize].into(),
            folds: routine.folds.iter().map(fold).collect(),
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

    pub fn run_from(&mut self, mut next: usize, context: &Context) -> Try<u32> {
        let Frame { routine, values, sites, walks, folds, report, .. } = self;
        let (code, world) = (&routine.code[..], context.world);
        let planes = &world.grid.planes[..];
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
        loop {
            let Instruction { ref opcode, to: target } = code[next];
            next += 1;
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
                Opcode::Copy(to, from) => number!(to) = number!(from),
                Opcode::CopyBoxed(to, from) => {
                    values.boxes[to.at()] = values.boxes[from.at()].clone()
                }
                Opcode::Param(to, param) => number!(to) = world.params[param.index()].bits(),
                Opcode::Bound(to, name) => number!(to) = world.read(name).bits(),
                Opcode::Var(to, var) => number!(to) = world.vars()[var.index()].bits(),
                Opcode::Time(to) => number!(to) = world.time(),

                Opcode::Load(to, cell, plane) => {
                    number!(to) = planes[plane as usize].cells.bits(cell!(cell).index)
                }
                Opcode::Coordinate(to, cell, axis) => {
                    let coordinate = near(cell!(cell))?[axis as usize];
                    number!(to) = coordinate.saturating_add(world.program.origin);
                }
                Opcode::Offset(to, cell, axis) => {
                    number!(to) = sites[cell.at()].offset[axis as usize]
                }
                Opcode::Dist(to, cell) => {
                    number!(to) = bits(shape::length(sites[cell.at()].offset))
                }
                Opcode::Edge(to, cell) => number!(to) = world.is_edge(cell!(cell).pos).into(),
                Opcode::Age(to, cell) => {
                    number!(to) = world.time() - planes[SINCE].cells.bits(cell!(cell).index)
                }
                Opcode::Draw(to, cell, site) => {
                    number!(to) = bits(world.dice().draw(site, near(cell!(cell))?))
                }

                Opcode::Add(to, a, b) => number!(to) = arithmetic::add(number!(a), number!(b))?,
                Opcode::Subtract(to, a, b) => {
                    number!(to) = arithmetic::add(number!(a), number!(b).wrapping_neg())?
                }
                Opcode::Integers(to, op, a, b) => {
                    number!(to) = arithmetic::on_integers(op, number!(a), number!(b))?
                }
                Opcode::Floats(to, op, a, b) => {
                    number!(to) = bits(arithmetic::on_floats(op, float!(a), float!(b))?)
                }
                Opcode::Widen(to, a) => number!(to) = bits(Value::Int(number!(a)).float()),
                Opcode::Function(to, op, a) => {
                    number!(to) = bits(arithmetic::of_float(op, float!(a))?)
                }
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

                Opcode::Jump => next = target as usize,
                Opcode::JumpIfEqual(a, b) => jump_if!(number!(a) == number!(b)),
                Opcode::JumpIfNotEqual(a, b) => jump_if!(number!(a) != number!(b)),
                Opcode::JumpIfLess(a, b) => jump_if!(number!(a) < number!(b)),
                Opcode::JumpIfNotLess(a, b) => jump_if!(number!(a) >= number!(b)),
                Opcode::JumpIfLessFloat(a, b) => jump_if!(float!(a) < float!(b)),
                Opcode::JumpIfNotLessFloat(a, b) => jump_if!(float!(a) >= float!(b)),
                Opcode::JumpIfKind(cell, kind) => {
                    jump_if!(planes[KINDS].cells.bits(cell!(cell).index) == i64::from(kind))
                }
                Opcode::JumpIfNotKind(cell, kind) => {
                    jump_if!(planes[KINDS].cells.bits(cell!(cell).index) != i64::from(kind))
                }
                Opcode::JumpIfMissing(cell, field) => {
                    let is_set = |mask: usize| planes[mask].cells.bits(cell!(cell).index) != 0;
                    jump_if!(world.grid.mask_of(field).is_some_and(is_set))
                }
                Opcode::JumpIfOutside(cell) => {
                    jump_if!(!cell!(cell).is_stored() && !world.is_endless())
                }

                Opcode::StepBy(to, from, by) => {
                    visit!(to, step(world, &sites[from.at()], by.map(|n| number!(n))))
                }
                Opcode::StepToward(to, from, way) => {
                    let way = Direction::ALL[number!(way) as usize];
                    if way.crosses_layers() && !world.program.is_3d {
                        return Err(Failure::Error);
                    }
                    visit!(to, step(world, &sites[from.at()], way.offset()))
                }
                Opcode::Locate(to, position) => {
                    let pos = minus(position.map(|n| number!(n)), [world.program.origin; 3]);
                    visit!(to, world.locate(pos).map(|at| (at, [0; 3])))
                }

                Opcode::Open(walk, range) => jump_if!(walks[walk.at()].open(context, range)?),
                Opcode::NextInParts(to, walk, owner) => {
                    visit!(to, walks[walk.at()].next_in_parts(world, cell!(owner).pos))
                }
                Opcode::JumpIfRayEnded(walk) => jump_if!(!walks[walk.at()].is_on_ray),
                Opcode::EndRay(walk) => {
                    walks[walk.at()].end_part();
                    next = target as usize;
                }
                Opcode::Keep(walk, cell) => walks[walk.at()].kept.push(sites[cell.at()].offset),
                Opcode::Sort(walk) => walks[walk.at()].sort(),
                Opcode::Next(to, walk, owner) => {
                    visit!(to, walks[walk.at()].next(world, cell!(owner).pos))
                }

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

                Opcode::StayActive => self.stays_active = true,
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
                        (report.drew, self.stays_active) = (true, true);
                        jump_if!(world.dice().draw(site, near(cell!(cell))?) >= chance)
                    } else {
                        jump_if!(chance <= 0.0)
                    }
                }

                Opcode::Exit(number) => {
                    self.resume_at = next;
                    return Ok(number);
                }
                Opcode::Missing(gap) => return Err(Failure::Missing(gap)),
                Opcode::Fail => return Err(Failure::Error),
            }
        }
    }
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

#[inline(always)]
fn step(world: &World, from: &Site, by: Pos) -> Option<(Address, Pos)> {
    Some((world.locate(plus(from.at.pos, by))?, plus(from.offset, by)))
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
