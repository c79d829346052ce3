//! Operators and functions.

use super::{Lanes, Lowering};
use crate::engine::simd::Code;
use crate::engine::simd::instruction::{Instruction, Pair};
use crate::eval::{Place, arithmetic};
use crate::grid::{Bounds, Width};
use crate::program::{Binary, INF, NodeId, Op, Type, Unary, Value};

/// Floats hold these integers exactly, and the floor of a quotient of two of them.
pub(super) const EXACT_IN_FLOATS: Bounds = Bounds::new(-(1 << 46), 1 << 46);
/// Every code up to here is a char.
const PLAIN_CHARS: Bounds = Bounds::new(0, 0xD7FF);

impl Lowering<'_> {
    fn known_value(&self, lanes: Lanes, ty: Type) -> Option<Value> {
        let bits = self.code.constant_bits(lanes.reg)?;
        Some(if ty == Type::Float {
            Value::Float(f64::from_bits(bits as u64))
        } else {
            Value::from_code(bits, ty)
        })
    }

    /// A function of a value that can only be one of a few, as a table of the results.
    pub(super) fn tabulated(
        &mut self,
        a: Lanes,
        from: Type,
        to: Type,
        f: impl Fn(&Value) -> Option<Value>,
    ) -> Option<Lanes> {
        let bounds = self.code.bounds(a.reg);
        if let Some(value) = self.known_value(a, from) {
            let result =
                f(&value).map(|result| self.constant(&result)).unwrap_or_else(|| self.unknown(to));
            return Some(self.or_fallback(result, a.fallback));
        } else if from == Type::Float || bounds.count() > 256 {
            return None;
        }
        let results: Vec<Option<Value>> =
            (bounds.low..=bounds.high).map(|code| f(&Value::from_code(code, from))).collect();
        let stand_in = results.iter().flatten().next().cloned().unwrap_or(Value::from_code(0, to));
        let values: Vec<Value> =
            results.iter().map(|result| result.clone().unwrap_or(stand_in.clone())).collect();
        let failures: Vec<Value> =
            results.iter().map(|result| Value::Truth(result.is_none())).collect();
        let index = self.code.offset(a.reg, -bounds.low);
        let index = self.code.narrow(index, Bounds::new(0, bounds.high - bounds.low));
        let (reg, failed) =
            (self.code.look_up(index, &values), self.code.look_up(index, &failures));
        Some(self.or_fallback(Lanes { reg, ..a }, failed))
    }

    pub(super) fn item(&mut self, list: NodeId, index: NodeId, place: &Place) -> Option<Lanes> {
        let list = self.is_fixed(list).then(|| self.context.whole(list).ok())??;
        let last = list.items().len().checked_sub(1)? as i64;
        let (index, origin) = (self.value(index, place), self.context.world.program.origin);
        let is_off = self.code.escapes(index.reg, Bounds::new(origin, origin + last));
        let within = self.code.narrow(index.reg, Bounds::new(origin, origin + last));
        let from_zero = self.code.offset(within, -origin);
        let reg = self.code.look_up(from_zero, list.items());
        Some(self.or_fallback(Lanes { reg, ..index }, is_off))
    }

    pub(super) fn widened(&mut self, a: Lanes) -> Lanes {
        let is_float = self.code.width(a.reg) == Width::F64;
        let table = self.table_of([a.reg], false, |[n]| Some(Value::Float(n?.float())));
        self.looked_up_or(table.filter(|_| !is_float), a.fallback, |this| Some(this.converted(a)))
            .unwrap_or(a)
    }

    fn converted(&mut self, a: Lanes) -> Lanes {
        let mut reg = self.code.cast(a.reg, Width::F64);
        if self.code.width(a.reg) != Width::F64 {
            for infinity in [INF, -INF] {
                let (is_it, float) = (
                    self.code.compare_with(Binary::Equal, a.reg, infinity),
                    self.code.float(Value::Int(infinity).float()),
                );
                reg = self.code.select(is_it, float, reg);
            }
        }
        Lanes { reg, ..a }
    }

    pub(super) fn unary(
        &mut self,
        op: Unary,
        operand: NodeId,
        ty: Type,
        place: &Place,
    ) -> Option<Lanes> {
        let (from, a) = (self.context.node(operand).ty, self.value(operand, place));
        let is_costly = Instruction::Function(op, a.reg).goes_lane_by_lane(false)
            && !matches!(op, Unary::Negate | Unary::Chance);
        let of_float = |[x]: [Option<&Value>; 1]| arithmetic::unary(op, x?).ok();
        let table =
            (from == Type::Float).then(|| self.table_of([a.reg], is_costly, of_float)).flatten();
        self.looked_up_or(table, a.fallback, |this| this.function(op, a, [from, ty]))
    }

    fn function(&mut self, op: Unary, a: Lanes, [from, ty]: [Type; 2]) -> Option<Lanes> {
        let by_table =
            |this: &mut Self| this.tabulated(a, from, ty, |a| arithmetic::unary(op, a).ok());
        let bounds = self.code.bounds(a.reg);
        if self.code.constant_bits(a.reg).is_some() && !matches!(from, Type::List(_)) {
            return by_table(self);
        }
        Some(match (op, from) {
            (Unary::Not, _) => Lanes { reg: self.code.not(a.reg), ..a },
            (Unary::Int, _) => a,
            (Unary::Finite, _) => self.finite(a),
            (Unary::Float, _) => self.widened(a),
            (Unary::Negate | Unary::Abs, Type::Int) => {
                let negated = self.code.pair(
                    Pair::Subtract,
                    Code::FALSE,
                    a.reg,
                    Bounds::new(-bounds.high, -bounds.low),
                );
                let size = self.code.max(a.reg, negated);
                let size = self.code.narrow(size, Bounds::new(0, self.code.bounds(size).high));
                Lanes { reg: if op == Unary::Abs { size } else { negated }, ..a }
            }
            (Unary::Negate, _) => {
                let zero = self.code.float(0.0);
                Lanes { reg: self.code.pair(Pair::Subtract, zero, a.reg, bounds), ..a }
            }
            (Unary::Abs, _) => Lanes {
                reg: self.code.add(Instruction::Function(op, a.reg), Width::F64, bounds),
                ..a
            },
            (Unary::Chance, _) => self.within_floats(a, 0.0, 1.0),
            (Unary::Digit, _) => {
                let digits = Bounds::new('0' as i64, '9' as i64);
                let (is_no_digit, digit) =
                    (self.code.escapes(a.reg, digits), self.code.narrow(a.reg, digits));
                let zero = self.code.int(digits.low);
                let reg = self.code.exact(Pair::Subtract, digit, zero)?;
                self.or_fallback(Lanes { reg, ..a }, is_no_digit)
            }
            (Unary::Floor | Unary::Ceil | Unary::Round, Type::Float) => {
                let small =
                    self.within_floats(a, EXACT_IN_FLOATS.low as f64, EXACT_IN_FLOATS.high as f64);
                let whole =
                    self.code.add(Instruction::Function(op, a.reg), Width::F64, Bounds::default());
                Lanes { reg: self.code.narrow(whole, EXACT_IN_FLOATS), ..small }
            }
            (_, Type::Float) => Lanes {
                reg: self.code.add(Instruction::Function(op, a.reg), Width::F64, Bounds::default()),
                unchecked: true,
                ..a
            },
            (_, Type::List(_)) => return None,
            _ => by_table(self)?,
        })
    }

    pub(super) fn within_floats(&mut self, a: Lanes, low: f64, high: f64) -> Lanes {
        let [low, high] = [low, high].map(|end| Lanes::valid(self.code.float(end)));
        let (below, above) =
            (self.binary(Binary::Less, a, low).reg, self.binary(Binary::Greater, a, high).reg);
        let is_off = self.code.or(below, above);
        self.or_fallback(a, is_off)
    }

    pub(super) fn binary_node(
        &mut self,
        op: Binary,
        [left, right]: [NodeId; 2],
        ty: Type,
        place: &Place,
    ) -> Option<Lanes> {
        if op == Binary::Index {
            return self.index_in([left, right], place);
        }
        let (from, b) = (self.context.node(left).ty, self.unchecked_value(right, place));
        if let (Binary::Less, Op::Random { site }, false) =
            (op, &self.context.node(left).op, self.in_void)
        {
            let chance = self.checked(b);
            return Some(Lanes {
                reg: self.draw_is_below(*site, place.cell, chance.reg),
                ..chance
            });
        } else if matches!(from, Type::Text | Type::List(_)) {
            return None;
        }
        let a = self.unchecked_value(left, place);
        let result = self.binary(op, a, b);
        if ty != Type::Char {
            return Some(result);
        }
        let may_be_no_char = self.code.escapes(result.reg, PLAIN_CHARS);
        Some(self.or_fallback(result, may_be_no_char))
    }

    /// Both are floats, or neither is.
    pub(super) fn binary(&mut self, op: Binary, a: Lanes, b: Lanes) -> Lanes {
        let is_costly = matches!(op, Binary::Power | Binary::Atan2);
        let of_values = |[x, y]: [Option<&Value>; 2]| arithmetic::binary(op, x?, y?).ok();
        let is_float = self.code.width(a.reg) == Width::F64;
        // These have no loop for integers, unless the right operand is a constant.
        let goes_lane_by_lane = !is_float
            && matches!(op, Binary::Power | Binary::FloorDivide | Binary::Remainder | Binary::Bit)
            && self.code.constant_bits(b.reg).is_none();
        let table = (is_float || goes_lane_by_lane)
            .then(|| self.table_of([a.reg, b.reg], is_costly || goes_lane_by_lane, of_values))
            .flatten();
        let fallback =
            if table.is_some() { self.code.or(a.fallback, b.fallback) } else { Code::FALSE };
        self.looked_up_or(table, fallback, |this| Some(this.operator(op, a, b))).unwrap_or(a)
    }

    fn operator(&mut self, op: Binary, a: Lanes, b: Lanes) -> Lanes {
        let ty = if self.code.width(a.reg) == Width::F64 { Type::Float } else { Type::Int };
        let result_type = if op.compares() { Type::Truth } else { ty };
        if let (Some(_), Some(y)) = (self.known_value(a, ty), self.known_value(b, ty))
            && let Some(result) =
                self.tabulated(a, ty, result_type, |x| arithmetic::binary(op, x, &y).ok())
        {
            return self.or_fallback(result, b.fallback);
        }
        let (x, y) = (self.checked(a), self.checked(b));
        let are_finite = self.code.bounds(a.reg).is_finite() && self.code.bounds(b.reg).is_finite();
        let reg = match op {
            Binary::Min | Binary::Max if are_finite && (a.unchecked || b.unchecked) => {
                let op = if op == Binary::Min { Pair::FiniteMin } else { Pair::FiniteMax };
                let reg = self.code.pair(op, a.reg, b.reg, Bounds::default());
                return self.or_fallback(Lanes { reg, unchecked: true, ..a }, b.fallback);
            }
            Binary::Min => self.code.min(x.reg, y.reg),
            Binary::Max => self.code.max(x.reg, y.reg),
            _ if op.compares() => self.code.compare(op, x.reg, y.reg),
            _ if ty == Type::Float => return self.on_floats(op, [a, b], [x, y]),
            _ => {
                let result = self.on_integers(op, x, y.reg);
                return self.or_fallback(result, y.fallback);
            }
        };
        self.or_fallback(Lanes { reg, ..x }, y.fallback)
    }

    fn on_floats(
        &mut self,
        op: Binary,
        [a, b]: [Lanes; 2],
        [checked_a, checked_b]: [Lanes; 2],
    ) -> Lanes {
        let are_finite = self.code.bounds(a.reg).is_finite() && self.code.bounds(b.reg).is_finite();
        let pair = |this: &mut Self, pair: Pair, bounds: Bounds| {
            this.code.pair(pair, a.reg, b.reg, bounds)
        };
        let exponent = self.known_value(b, Type::Float);
        let (reg, fallbacks) = match op {
            Binary::Add | Binary::Subtract if !are_finite => {
                let reg = pair(
                    self,
                    if op == Binary::Add { Pair::Add } else { Pair::Subtract },
                    Bounds::ANY,
                );
                let (a_is, b_is, result_is) = (
                    self.code.is_infinite(a.reg),
                    self.code.is_infinite(b.reg),
                    self.code.is_infinite(reg),
                );
                // One infinity passes through. Two may cancel, and a new one is an overflow.
                let just_one = self.code.compare(Binary::NotEqual, a_is, b_is);
                let may_fail = self.code.and_not(result_is, just_one);
                let fallback = self.code.any([checked_a.fallback, checked_b.fallback, may_fail]);
                return Lanes { reg, fallback, unchecked: false };
            }
            Binary::Add => {
                (pair(self, Pair::Add, Bounds::default()), [a.fallback, b.fallback, Code::FALSE])
            }
            Binary::Subtract => (
                pair(self, Pair::Subtract, Bounds::default()),
                [a.fallback, b.fallback, Code::FALSE],
            ),
            Binary::Multiply => (
                pair(self, Pair::Multiply, Bounds::default()),
                [a.fallback, b.fallback, Code::FALSE],
            ),
            // For these two exponents, `pow` gives the same bits.
            Binary::Power if exponent == Some(Value::Float(2.0)) => (
                self.code.pair(Pair::Multiply, a.reg, a.reg, Bounds::default()),
                [a.fallback, b.fallback, Code::FALSE],
            ),
            Binary::Power if exponent == Some(Value::Float(0.5)) => (
                self.code.add(
                    Instruction::Function(Unary::Sqrt, a.reg),
                    Width::F64,
                    Bounds::default(),
                ),
                [a.fallback, b.fallback, Code::FALSE],
            ),
            // Dividing by an infinity would hide it.
            Binary::Divide => (
                self.code.divide(a.reg, b.reg),
                [a.fallback, checked_b.fallback, self.code.is_infinite(b.reg)],
            ),
            _ => (
                self.code.add(
                    Instruction::Checked(op, a.reg, b.reg),
                    Width::F64,
                    Bounds::default(),
                ),
                [checked_a.fallback, checked_b.fallback, Code::FALSE],
            ),
        };
        Lanes { reg, fallback: self.code.any(fallbacks), unchecked: true }
    }
}
