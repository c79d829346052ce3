//! Partial evaluation of a test or a chance at a *quiet* cell, where all that it counts is 0.
//!
//! `1 - (1 - p) ^ count(fire in star)` changes with `p` beside a fire, and is 0 anywhere else. Code
//! that assumes so lets the quiet cells sleep. The assumption is checked before each pass, and the
//! code is rebuilt without it if it fails.

use super::{Lanes, Lowering};
use crate::engine::context::Context;
use crate::engine::simd::{Code, Reg};
use crate::eval::fold::identity;
use crate::eval::{Place, arithmetic};
use crate::grid::{Bounds, Width};
use crate::program::{Binary, Fold, NodeId, Op, Type, Unary, Uses, Value};

/// A cell with a larger factor, or a smaller divisor than its reciprocal, is not quiet.
const MODERATE: i64 = 1 << 24;
/// No integer or float of this size overflows.
const SAFE: f64 = (1_i64 << 62) as f64;
const MOST_PARTS: usize = 64;

/// What is known of a value at every quiet cell. Either way, working it out does not fail.
#[derive(Clone, Debug)]
enum Estimate {
    Exactly(Value),
    /// By its absolute value.
    AtMost(f64),
}

/// An expression at a quiet cell.
#[derive(Debug)]
pub(crate) struct Quiet(Part);

#[derive(Debug)]
enum Part {
    Known(Estimate),
    WholeGrid(NodeId),
    Unary(Unary, Box<Part>),
    Binary(Binary, Box<[Part; 2]>),
    If(Box<[Part; 3]>),
}

impl Estimate {
    fn size(&self) -> f64 {
        match self {
            Estimate::Exactly(Value::Float(x)) => x.abs(),
            Estimate::Exactly(other) => (other.code() as f64).abs(),
            Estimate::AtMost(size) => *size,
        }
    }

    fn is_zero(&self) -> bool {
        matches!(self, Estimate::Exactly(_)) && self.size() == 0.0
    }

    fn binary(op: Binary, a: Estimate, b: Estimate) -> Option<Estimate> {
        if let (Estimate::Exactly(a), Estimate::Exactly(b)) = (&a, &b) {
            return arithmetic::binary(op, a, b).ok().map(Estimate::Exactly);
        }
        (a.size().max(b.size()) < SAFE).then_some(())?;
        let size = match (op, &b) {
            (Binary::Multiply, _) if a.is_zero() => return Some(a),
            (Binary::Multiply, _) if b.is_zero() => return Some(b),
            (Binary::Power, Estimate::Exactly(zero)) if b.is_zero() => {
                return Estimate::binary(op, b.clone(), Estimate::Exactly(zero.clone()));
            }
            (Binary::Multiply, _) => a.size() * b.size(),
            (Binary::Divide, Estimate::Exactly(_)) => a.size() / b.size(),
            (Binary::Add | Binary::Subtract | Binary::Min | Binary::Max, _) => a.size() + b.size(),
            _ if op.compares() => 1.0,
            _ => return None,
        };
        (size < SAFE).then_some(Estimate::AtMost(size))
    }
}

impl Part {
    fn estimate(&self, context: &Context) -> Option<Estimate> {
        Some(match self {
            Part::Known(estimate) => estimate.clone(),
            Part::WholeGrid(node) => Estimate::Exactly(context.whole(*node).ok()?),
            Part::Unary(op, a) => match a.estimate(context)? {
                Estimate::Exactly(a) => Estimate::Exactly(arithmetic::unary(*op, &a).ok()?),
                _ if *op == Unary::Not => Estimate::AtMost(1.0),
                a if matches!(op, Unary::Negate | Unary::Abs | Unary::Int | Unary::Float) => a,
                _ => return None,
            },
            Part::Binary(op, parts) => {
                Estimate::binary(*op, parts[0].estimate(context)?, parts[1].estimate(context)?)?
            }
            Part::If(parts) => match parts[0].estimate(context)? {
                Estimate::Exactly(test) => {
                    parts[2 - usize::from(test.is_true())].estimate(context)?
                }
                Estimate::AtMost(_) => {
                    match (parts[1].estimate(context)?, parts[2].estimate(context)?) {
                        (a, b) if a.is_zero() && b.is_zero() => a,
                        (a, b) => Estimate::AtMost(a.size().max(b.size())),
                    }
                }
            },
        })
    }
}

impl Quiet {
    /// Whether the expression is 0 or false now.
    pub fn vanishes(&self, context: &Context) -> bool {
        self.0.estimate(context).is_some_and(|estimate| estimate.is_zero())
    }
}

struct Splitting<'l, 'a> {
    lowering: &'l mut Lowering<'a>,
    /// The steady values that use this are taken to be 0, and the others to be moderate.
    zeros: Uses,
    has_zero: bool,
    parts: usize,
    /// The lanes that are not quiet.
    others: Reg,
}

impl Lowering<'_> {
    /// The lanes outside which a node stays 0 or false and does not fail, until a cell changes.
    pub(super) fn unless_quiet(&mut self, node: NodeId) -> Reg {
        for zeros in [Uses::OTHER_CELLS, Uses::CELL] {
            let mut splitting =
                Splitting { lowering: self, zeros, has_zero: false, parts: 0, others: Code::FALSE };
            let quiet = splitting.part(node).filter(|_| splitting.has_zero).map(Quiet);
            let others = splitting.others;
            if let Some(quiet) = quiet.filter(|quiet| quiet.vanishes(&self.context)) {
                self.needs.quiet.push(quiet);
                return others;
            }
        }
        Code::TRUE
    }
}

impl Splitting<'_, '_> {
    fn steady(&mut self, node: NodeId) -> Option<Lanes> {
        let lanes = self.lowering.value(node, &Place::default());
        let (code, node) = (&self.lowering.code, self.lowering.context.node(node));
        let varies = code.varies(lanes.reg) || code.varies(lanes.fallback);
        (!varies && !node.uses.intersects(Uses::CLOCK) && !node.is_whole_grid()).then_some(lanes)
    }

    fn leave_out(&mut self, lanes: [Reg; 2]) {
        self.others = self.lowering.code.any([self.others, lanes[0], lanes[1]]);
    }

    fn moderate(&mut self, lanes: Lanes) -> Part {
        let is_large = match self.lowering.code.width(lanes.reg) {
            Width::F64 => {
                self.lowering.within_floats(lanes, -MODERATE as f64, MODERATE as f64).fallback
            }
            _ => self.lowering.code.escapes(lanes.reg, Bounds::new(-MODERATE, MODERATE)),
        };
        self.leave_out([is_large, lanes.fallback]);
        Part::Known(Estimate::AtMost(MODERATE as f64))
    }

    fn part(&mut self, id: NodeId) -> Option<Part> {
        let node = self.lowering.context.node(id);
        self.parts += 1;
        if self.parts > MOST_PARTS || !matches!(node.ty, Type::Truth | Type::Int | Type::Float) {
            return None;
        } else if node.is_whole_grid() {
            return Some(Part::WholeGrid(id));
        } else if let Some(lanes) = self.steady(id) {
            if !node.uses.intersects(self.zeros) {
                return Some(self.moderate(lanes));
            }
            let (zero, code) = (Value::from_code(0, node.ty), &mut self.lowering.code);
            let is_other = code.constant(&zero);
            let is_other = code.compare(Binary::NotEqual, lanes.reg, is_other);
            self.leave_out([is_other, lanes.fallback]);
            self.has_zero = true;
            return Some(Part::Known(Estimate::Exactly(zero)));
        }
        let exactly = |value: Value| Part::Known(Estimate::Exactly(value));
        let binary = |op: Binary, a: Part, b: Part| Part::Binary(op, Box::new([a, b]));
        let is_draw = |id: NodeId| matches!(self.lowering.context.node(id).op, Op::Random { .. });
        Some(match node.op {
            // A draw is below a value only if 0 is.
            Op::Binary(Binary::Less, draw, value) | Op::Binary(Binary::Greater, value, draw)
                if is_draw(draw) =>
            {
                let may = binary(Binary::Less, exactly(Value::Float(0.0)), self.part(value)?);
                let either = Part::Known(Estimate::AtMost(1.0));
                Part::If(Box::new([may, either, exactly(Value::Truth(false))]))
            }
            Op::Binary(Binary::Divide, a, b) if let Some(divisor) = self.steady(b) => {
                let one = Lanes::valid(self.lowering.code.float(1.0));
                let reciprocal = self.lowering.binary(Binary::Divide, one, divisor);
                let reciprocal = self.lowering.checked(reciprocal);
                binary(Binary::Multiply, self.part(a)?, self.moderate(reciprocal))
            }
            Op::Around { fold, term, range } if fold != Fold::Mean => {
                let graph = &self.lowering.context.world.program.graph;
                (graph.region_in(range).is_none() && graph[range].sized_by.is_empty())
                    .then_some(())?;
                let (members, code) = (self.lowering.has_members(range)?, &self.lowering.code);
                (!code.varies(members.reg) && !code.varies(members.fallback)).then_some(())?;
                self.leave_out([members.reg, members.fallback]);
                self.has_zero = true;
                exactly(identity(fold, graph[term].ty))
            }
            Op::Random { .. } => Part::Known(Estimate::AtMost(1.0)),
            Op::Unary(op, a) => Part::Unary(op, Box::new(self.part(a)?)),
            Op::Binary(op, a, b) => binary(op, self.part(a)?, self.part(b)?),
            Op::If(test, a, b) => {
                Part::If(Box::new([self.part(test)?, self.part(a)?, self.part(b)?]))
            }
            Op::And(a, b) => {
                Part::If(Box::new([self.part(a)?, self.part(b)?, exactly(Value::Truth(false))]))
            }
            Op::Or(a, b) => {
                Part::If(Box::new([self.part(a)?, exactly(Value::Truth(true)), self.part(b)?]))
            }
            _ => return None,
        })
    }
}
