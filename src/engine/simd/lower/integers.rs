//! Arithmetic on integers, in lanes as narrow as their bounds allow.

use super::numbers::EXACT_IN_FLOATS;
use super::{Lanes, Lowering};
use crate::engine::simd::instruction::{FAILED, Instruction, Pair};
use crate::engine::simd::{Code, Reg};
use crate::eval::arithmetic;
use crate::grid::{Bounds, Width};
use crate::program::{Binary, INF, Type, Unary, Value};

impl Lowering<'_> {
    pub(super) fn on_integers(&mut self, op: Binary, a: Lanes, b: Reg) -> Lanes {
        let exact = match op {
            Binary::Add => self.code.exact(Pair::Add, a.reg, b),
            Binary::Subtract => self.code.exact(Pair::Subtract, a.reg, b),
            Binary::Multiply => self.code.exact(Pair::Multiply, a.reg, b),
            Binary::Power => self
                .code
                .constant_bits(b)
                .filter(|power| (1..=8).contains(power))
                .and_then(|power| {
                    (1..power)
                        .try_fold(a.reg, |so_far, _| self.code.exact(Pair::Multiply, so_far, a.reg))
                }),
            Binary::FloorDivide | Binary::Remainder => {
                self.by_power_of_two(op, a.reg, b).or_else(|| self.by_reciprocal(op, a.reg, b))
            }
            Binary::Bit => self.bit(a.reg, b),
            _ => None,
        };
        if let Some(reg) = exact {
            return Lanes { reg, ..a };
        }
        let by_table = self.code.constant_bits(b).and_then(|b| {
            self.tabulated(a, Type::Int, Type::Int, |a| {
                arithmetic::on_integers(op, a.code(), b).ok().map(Value::Int)
            })
        });
        let by_vectors =
            by_table.or_else(|| self.with_infinities(op, a, b)).or_else(|| self.bitwise(op, a, b));
        by_vectors.or_else(|| self.divided_as_floats(op, a, b)).unwrap_or_else(|| {
            let (x, y) = (self.code.cast(a.reg, Width::I64), self.code.cast(b, Width::I64));
            let raw =
                self.code.add(Instruction::Checked(op, x, y), Width::I64, Bounds::new(FAILED, INF));
            let bounds = match (op, self.code.bounds(a.reg).hull(self.code.bounds(b))) {
                (Binary::Remainder, _) => remainders(self.code.bounds(b)),
                (Binary::Add | Binary::Subtract, both) if !both.is_finite() => Bounds::ANY,
                _ => Bounds::new(1 - INF, INF - 1),
            };
            let (failed, reg) =
                (self.code.compare_with(Binary::Equal, raw, FAILED), self.code.narrow(raw, bounds));
            self.or_fallback(Lanes { reg, ..a }, failed)
        })
    }

    /// A sum or a difference whose finite operands cannot overflow.
    fn with_infinities(&mut self, op: Binary, a: Lanes, b: Reg) -> Option<Lanes> {
        let pair = match op {
            Binary::Add => Pair::Add,
            Binary::Subtract => Pair::Subtract,
            _ => return None,
        };
        let [x, y] = [a.reg, b].map(|reg| self.code.bounds(reg).finite());
        let [finite_a, finite_b] =
            [(a.reg, x), (b, y)].map(|(reg, bounds)| self.code.narrow(reg, bounds));
        let finite = self.code.exact(pair, finite_a, finite_b)?;
        let bounds = self.code.bounds(finite).or_infinity();
        if pair == Pair::Add && x.hull(y).low >= 0 && bounds.width() == Width::U16 {
            let [x, y] = [a.reg, b].map(|reg| self.code.cast(reg, Width::U16));
            return Some(Lanes {
                reg: self.code.add(Instruction::Pair(pair, x, y), Width::U16, bounds),
                ..a
            });
        }
        let [a_is, b_is] = [a.reg, b].map(|reg| self.code.is_infinite(reg));
        // Two infinities may cancel, and a negated one has no narrow form.
        let is_unusual = if pair == Pair::Add { self.code.and(a_is, b_is) } else { b_is };
        let result = if pair == Pair::Add { self.code.select(b_is, b, finite) } else { finite };
        let reg = self.code.select(a_is, a.reg, result);
        let is_unusual = if pair == Pair::Add && self.code.bounds(reg).low > -INF {
            Code::FALSE
        } else {
            is_unusual
        };
        Some(self.or_fallback(Lanes { reg, ..a }, is_unusual))
    }

    /// Division by a constant as a multiplication and a shift.
    fn by_reciprocal(&mut self, op: Binary, a: Reg, b: Reg) -> Option<Reg> {
        let (bounds, divisor) =
            (self.code.bounds(a), self.code.constant_bits(b).filter(|n| (1..1 << 31).contains(n))?);
        // A table serves a byte better.
        (bounds.is_finite() && bounds.width() != Width::U8).then_some(())?;
        let lift = (-bounds.low).max(0).checked_add(divisor - 1)? / divisor;
        let most =
            bounds.high.checked_add(lift.checked_mul(divisor)?).filter(|&most| most < 1 << 31)?;
        let (width, bits) =
            if most.max(divisor) < 1 << 15 { (Width::I16, 16) } else { (Width::I32, 32) };
        let factor = |by: u32| (1_u64 << by).div_ceil(divisor as u64) as i64;
        let error = |by: u32| (factor(by) as u64 * divisor as u64 - (1 << by)) * most as u64;
        let by = (bits..63).find(|&by| error(by) < 1 << by).filter(|&by| factor(by) < 1 << bits)?;
        let (lifted, quotients) =
            (self.code.offset(a, lift * divisor), Bounds::new(0, most / divisor));
        let scaled =
            Instruction::MultiplyHigh(self.code.cast(lifted, width), factor(by) as u32, by - bits);
        let quotient = self.code.add(scaled, width, quotients);
        let quotient = self.code.narrow(quotient, quotients);
        let quotient = self.code.offset(quotient, -lift);
        if op == Binary::FloorDivide {
            return Some(quotient);
        }
        let taken = self.code.exact(Pair::Multiply, quotient, b)?;
        let left = self.code.exact(Pair::Subtract, a, taken)?;
        Some(self.code.narrow(left, Bounds::new(0, divisor - 1)))
    }

    fn bitwise(&mut self, op: Binary, a: Lanes, b: Reg) -> Option<Lanes> {
        let pair = match op {
            Binary::BitAnd => Pair::Mask,
            Binary::BitOr => Pair::Or,
            Binary::BitXor => Pair::Xor,
            _ => return None,
        };
        let most = self.code.bounds(a.reg).hull(self.code.bounds(b)).high;
        (1..1 << 62).contains(&most).then_some(())?;
        let bounds = Bounds::new(0, (2 << most.ilog2()) - 1);
        let are_negative = [a.reg, b].map(|reg| self.code.compare_with(Binary::Less, reg, 0));
        let [x, y] = [a.reg, b].map(|reg| self.code.narrow(reg, bounds));
        let (reg, fails) = (self.code.pair(pair, x, y, bounds), self.code.any(are_negative));
        Some(self.or_fallback(Lanes { reg, ..a }, fails))
    }

    fn bit(&mut self, a: Reg, b: Reg) -> Option<Reg> {
        let nth = self
            .code
            .constant_bits(b)
            .filter(|nth| (0..62).contains(nth) && self.code.bounds(a).low >= 0)?;
        let (worth, two) = (self.code.int(1 << nth), self.code.int(2));
        let shifted = self.by_power_of_two(Binary::FloorDivide, a, worth)?;
        self.by_power_of_two(Binary::Remainder, shifted, two)
    }

    fn by_power_of_two(&mut self, op: Binary, a: Reg, b: Reg) -> Option<Reg> {
        let (bounds, width) = (self.code.bounds(a), self.code.width(a));
        let divisor = self
            .code
            .constant_bits(b)
            .filter(|&n| n > 0 && n.count_ones() == 1 && bounds.is_finite())?;
        let by = divisor.trailing_zeros();
        if op == Binary::FloorDivide {
            let fits = (by as usize) < 8 * width.bytes();
            return fits.then(|| {
                self.code.add(
                    Instruction::ShiftRight(a, by),
                    width,
                    Bounds::new(bounds.low >> by, bounds.high >> by),
                )
            });
        }
        let (mask, bounds) = (self.code.int(divisor - 1), Bounds::new(0, divisor - 1));
        let masked = self.code.pair(Pair::Mask, a, mask, bounds);
        Some(self.code.narrow(masked, bounds))
    }

    fn divided_as_floats(&mut self, op: Binary, a: Lanes, b: Reg) -> Option<Lanes> {
        let (dividends, divisors) = (self.code.bounds(a.reg), self.code.bounds(b));
        if !matches!(op, Binary::FloorDivide | Binary::Remainder)
            || !EXACT_IN_FLOATS.covers(dividends.hull(divisors))
        {
            return None;
        }
        let (x, y, any) =
            (self.code.cast(a.reg, Width::F64), self.code.cast(b, Width::F64), Bounds::default());
        let quotient = self.code.pair(Pair::Divide, x, y, any);
        let quotient =
            self.code.add(Instruction::Function(Unary::Floor, quotient), Width::F64, any);
        let most = dividends.high.max(-dividends.low);
        let reg = match op {
            Binary::Remainder => {
                let taken = self.code.pair(Pair::Multiply, quotient, y, any);
                let left = self.code.pair(Pair::Subtract, x, taken, any);
                self.code.narrow(left, remainders(divisors))
            }
            _ if dividends.low >= 0 && divisors.low >= 0 => {
                self.code.narrow(quotient, Bounds::new(0, most / divisors.low.max(1)))
            }
            _ => self.code.narrow(quotient, Bounds::new(-most, most)),
        };
        let is_zero = self.code.compare_with(Binary::Equal, b, 0);
        Some(self.or_fallback(Lanes { reg, ..a }, is_zero))
    }
}

fn remainders(divisors: Bounds) -> Bounds {
    Bounds::new((divisors.low + 1).min(0), (divisors.high - 1).max(0))
}
