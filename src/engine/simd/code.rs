//! Builds SIMD code. It shares equal instructions, folds what bounds settle, and keeps every
//! integer as narrow as its bounds allow, since a byte lane is eight times as fast as a word.

use rustc_hash::{FxHashMap, FxHashSet};

use super::instruction::{ByteRange, ByteTerm, ByteTest, Instruction, Pair, Reg, Slot};
use crate::eval::{FastPaths, Tuning};
use crate::grid::{Bounds, Column, Width};
use crate::program::{Binary, INF, Value};

#[derive(Debug)]
pub(crate) struct Code {
    pub(super) slots: Vec<Slot>,
    pub(super) tables: Vec<Column>,
    known: FxHashMap<Slot, Reg>,
    /// By instruction: whether it is made from a uniform or a draw.
    varies: Vec<bool>,
    /// The masks that are no use as guards, since hardly a batch lacks them.
    pub(super) common: FxHashSet<Reg>,
    pub(super) fuses_formulas: bool,
    pub(super) has_guards: bool,
}

/// The exact bounds of a result, if it surely is a finite integer.
fn finite(ends: impl IntoIterator<Item = i128> + Clone) -> Option<Bounds> {
    let end = |n: Option<i128>| i64::try_from(n?).ok();
    Some(Bounds::new(end(ends.clone().into_iter().min())?, end(ends.into_iter().max())?))
        .filter(|bounds| bounds.is_finite())
}

impl Code {
    pub const FALSE: Reg = Reg(0);
    pub const TRUE: Reg = Reg(1);

    pub fn new(tuning: &Tuning) -> Code {
        let mut code = Code {
            slots: Vec::new(),
            tables: Vec::new(),
            known: FxHashMap::default(),
            varies: Vec::new(),
            common: FxHashSet::default(),
            fuses_formulas: tuning.allows(FastPaths::FUSED_FORMULAS),
            has_guards: tuning.allows(FastPaths::GUARDS),
        };
        code.int(0);
        code.int(1);
        code
    }

    pub fn len(&self) -> usize {
        self.slots.len()
    }

    pub(super) fn slot(&self, reg: Reg) -> &Slot {
        &self.slots[reg.0 as usize]
    }

    pub fn width(&self, reg: Reg) -> Width {
        self.slot(reg).width
    }

    pub fn bounds(&self, reg: Reg) -> Bounds {
        self.slot(reg).bounds
    }

    /// Roughly the processor cycles that one instruction takes for a block.
    pub(super) fn cost(&self, reg: Reg) -> usize {
        let Slot { instruction, width, .. } = self.slot(reg);
        match instruction {
            Instruction::Constant(_) | Instruction::Uniform(_) | Instruction::Load(..) => 0,
            Instruction::Draw { .. } | Instruction::EitherDraw { .. } => 64,
            Instruction::Checked(..) if *width == Width::I64 => 256,
            costly if costly.goes_lane_by_lane(false) => 2048,
            Instruction::Table(..) if *width != Width::U8 => 64,
            Instruction::Function(..) | Instruction::Pair(Pair::Divide, ..) => 48,
            other => other
                .operands()
                .into_iter()
                .map(|reg| self.width(reg).bytes())
                .sum::<usize>()
                .max(1),
        }
    }

    /// Whether a value and all that it is made from cost more than this.
    pub(super) fn costs_over(&self, reg: Reg, mut budget: usize) -> bool {
        let (mut open, mut seen) = (vec![reg], FxHashSet::default());
        while let Some(reg) = open.pop() {
            if seen.insert(reg) {
                let Some(left) = budget.checked_sub(self.cost(reg)) else { return true };
                budget = left;
                open.extend(self.slot(reg).instruction.operands());
            }
        }
        false
    }

    /// Whether it is the same in every lane.
    pub(super) fn is_fixed(&self, reg: Reg) -> bool {
        matches!(self.slot(reg).instruction, Instruction::Constant(_) | Instruction::Uniform(_))
    }

    pub(super) fn varies(&self, reg: Reg) -> bool {
        self.varies[reg.0 as usize]
    }

    pub fn constant_bits(&self, reg: Reg) -> Option<i64> {
        match self.slot(reg).instruction {
            Instruction::Constant(bits) => Some(bits),
            _ => None,
        }
    }

    pub(super) fn add(&mut self, instruction: Instruction, width: Width, bounds: Bounds) -> Reg {
        if width != Width::F64 && bounds.low == bounds.high {
            return self.int(bounds.low);
        }
        self.intern(Slot { instruction, width, bounds })
    }

    fn intern(&mut self, slot: Slot) -> Reg {
        *self.known.entry(slot).or_insert_with_key(|slot| {
            let mut operands = slot.instruction.operands().into_iter();
            let varies = matches!(
                slot.instruction,
                Instruction::Uniform(_) | Instruction::Draw { .. } | Instruction::EitherDraw { .. }
            ) || operands.any(|operand| self.varies[operand.0 as usize]);
            self.varies.push(varies);
            self.slots.push(slot.clone());
            Reg(self.slots.len() as u32 - 1)
        })
    }

    pub(super) fn test(&mut self, instruction: Instruction) -> Reg {
        self.add(instruction, Width::U8, Bounds::TRUTH)
    }

    pub fn int(&mut self, n: i64) -> Reg {
        self.intern(Slot {
            instruction: Instruction::Constant(n),
            width: Bounds::new(n, n).width(),
            bounds: Bounds::new(n, n),
        })
    }

    pub fn constant(&mut self, value: &Value) -> Reg {
        match value {
            Value::Float(_) => {
                self.add(Instruction::Constant(value.bits()), Width::F64, Bounds::of(value))
            }
            other => self.int(other.code()),
        }
    }

    pub fn float(&mut self, x: f64) -> Reg {
        self.constant(&Value::Float(x))
    }

    /// The same value in a width that holds it. An integer that becomes a float must be finite.
    pub fn cast(&mut self, reg: Reg, width: Width) -> Reg {
        let bounds = if width == Width::F64 { Bounds::default() } else { self.bounds(reg) };
        match self.constant_bits(reg) {
            _ if self.width(reg) == width => reg,
            Some(n) if width == Width::F64 => self.float(n as f64),
            Some(n) => self.intern(Slot { instruction: Instruction::Constant(n), width, bounds }),
            None => self.intern(Slot { instruction: Instruction::Cast(reg), width, bounds }),
        }
    }

    /// An integer, or a float with no fraction, that is known or checked to lie within `bounds`.
    pub fn narrow(&mut self, reg: Reg, bounds: Bounds) -> Reg {
        if self.width(reg) == bounds.width() && bounds.covers(self.bounds(reg)) {
            return reg;
        }
        self.add(Instruction::Cast(reg), bounds.width(), bounds)
    }

    /// The width in which to combine two values, for a result within `bounds`.
    fn common_width(&self, a: Reg, b: Reg, bounds: Bounds) -> Width {
        match self.width(a).max(self.width(b)).max(bounds.width()) {
            Width::U16 => self.bounds(a).hull(self.bounds(b)).hull(bounds).width(),
            width => width,
        }
    }

    pub(super) fn pair(&mut self, op: Pair, a: Reg, b: Reg, bounds: Bounds) -> Reg {
        let width = self.common_width(a, b, bounds);
        let (a, b) = (self.cast(a, width), self.cast(b, width));
        let (a, b) =
            if matches!(op, Pair::Subtract | Pair::Divide) { (a, b) } else { (a.min(b), a.max(b)) };
        let result = self.add(Instruction::Pair(op, a, b), width, bounds);
        if width == Width::U16 { self.narrow(result, bounds) } else { result }
    }

    /// `+`, `-` or `*` of integers, if it surely neither overflows nor meets an infinity.
    pub(super) fn exact(&mut self, op: Pair, a: Reg, b: Reg) -> Option<Reg> {
        let ends =
            |bounds: Bounds| bounds.is_finite().then(|| [bounds.low, bounds.high].map(i128::from));
        let ([a0, a1], [b0, b1]) = (ends(self.bounds(a))?, ends(self.bounds(b))?);
        let (bounds, neutral) = match op {
            Pair::Add => (finite([a0 + b0, a1 + b1])?, 0),
            Pair::Subtract => (finite([a0 - b1, a1 - b0])?, 0),
            _ => (finite([a0 * b0, a0 * b1, a1 * b0, a1 * b1])?, 1),
        };
        Some(if self.constant_bits(b) == Some(neutral) { a } else { self.pair(op, a, b, bounds) })
    }

    /// A finite integer plus a constant, where the caller knows that the sum fits.
    pub fn offset(&mut self, a: Reg, by: i64) -> Reg {
        let by = self.int(by);
        self.exact(Pair::Add, a, by).unwrap_or(a)
    }

    pub fn min(&mut self, a: Reg, b: Reg) -> Reg {
        self.extreme(Pair::Min, a, b)
    }

    pub fn max(&mut self, a: Reg, b: Reg) -> Reg {
        self.extreme(Pair::Max, a, b)
    }

    /// The least or the greatest of some values, four in a loop where they have one width.
    pub(super) fn extreme_of(&mut self, op: Pair, values: &[Reg]) -> Option<Reg> {
        let (&first, rest) = values.split_first()?;
        Some(rest.chunks(3).fold(first, |so_far, more| {
            let in_pairs = more.iter().fold(so_far, |a, &b| self.extreme(op, a, b));
            let (width, bounds) = (self.width(in_pairs), self.bounds(in_pairs));
            let is_alike = |&reg: &Reg| self.width(reg) == width && reg != in_pairs;
            match *more {
                [a, b, c] if width != Width::F64 && [so_far, a, b, c].iter().all(is_alike) => {
                    self.add(Instruction::Extreme(op, [so_far, a, b, c]), width, bounds)
                }
                _ => in_pairs,
            }
        }))
    }

    fn extreme(&mut self, op: Pair, a: Reg, b: Reg) -> Reg {
        let (x, y) = (self.bounds(a), self.bounds(b));
        let pick = if op == Pair::Min { i64::min } else { i64::max };
        match self.width(a) {
            _ if a == b => a,
            Width::F64 => self.pair(op, a, b, x.hull(y)),
            _ if x.high <= y.low => {
                if op == Pair::Min {
                    a
                } else {
                    b
                }
            }
            _ if y.high <= x.low => {
                if op == Pair::Min {
                    b
                } else {
                    a
                }
            }
            _ if pick(x.high, y.high) == INF => {
                let finite = x.finite().hull(y.finite());
                let low = pick(x.low, y.low).min(finite.high);
                self.pair(op, a, b, Bounds::new(low, finite.high).or_infinity())
            }
            _ => self.pair(op, a, b, Bounds::new(pick(x.low, y.low), pick(x.high, y.high))),
        }
    }

    /// A test of a byte as one instruction, if the bytes that pass lie together.
    fn within(&mut self, byte: Reg, passes: impl Fn(u8) -> bool) -> Option<Reg> {
        let (low, high) = (self.bounds(byte).low as u8, self.bounds(byte).high as u8);
        let mut turns = (low..high).filter(|&x| passes(x) != passes(x + 1));
        let Some(first) = turns.next() else { return Some(self.int(passes(low).into())) };
        let last = turns.next().unwrap_or(high);
        let (start, end) =
            if passes(low) { (last.wrapping_add(1), first) } else { (first + 1, last) };
        if (low, high, passes(low)) == (0, 1, false) && self.is_always_truth(byte) {
            return Some(byte);
        }
        turns.next().is_none().then(|| {
            self.test(Instruction::Within(byte, ByteRange { start, span: end.wrapping_sub(start) }))
        })
    }

    /// Whether a byte with the bounds of a truth keeps them even in fallback lanes.
    fn is_always_truth(&self, byte: Reg) -> bool {
        matches!(
            self.slot(byte).instruction,
            Instruction::Load(..) | Instruction::Within(..) | Instruction::Compare(..)
        )
    }

    pub(super) fn is_truth(&self, reg: Reg) -> bool {
        self.width(reg) == Width::U8 && self.bounds(reg) == Bounds::TRUTH
    }

    pub(super) fn as_within(&self, reg: Reg) -> Option<ByteTest> {
        match self.slot(reg).instruction {
            Instruction::Within(byte, range) => Some((byte, range)),
            _ => None,
        }
    }

    /// Two tests of one byte as a single test, if they can be.
    fn merge(&mut self, a: Reg, b: Reg, join: fn(bool, bool) -> bool) -> Option<Reg> {
        let as_test =
            |reg: Reg| self.as_within(reg).unwrap_or((reg, ByteRange { start: 1, span: 0 }));
        let ((byte, first), (other, second)) = (as_test(a), as_test(b));
        (byte == other)
            .then(|| self.within(byte, |x| join(first.contains(x), second.contains(x))))?
    }

    pub fn not(&mut self, a: Reg) -> Reg {
        self.merge(a, a, |holds, _| !holds).unwrap_or(a)
    }

    /// What a truth is the negation of, if that is itself a computed truth.
    fn negated(&self, reg: Reg) -> Option<Reg> {
        let (truth, range) = self.as_within(reg)?;
        let is_computed = matches!(
            self.slot(truth).instruction,
            Instruction::Pair(..) | Instruction::Compare(..)
        );
        (is_computed && self.bounds(truth) == Bounds::TRUTH && range.contains(0)).then_some(truth)
    }

    pub fn and(&mut self, a: Reg, b: Reg) -> Reg {
        // The earlier of the two stays as it is, since it may guard the later.
        let (first, second) = (a.min(b), a.max(b));
        self.merge(a, b, |a, b| a && b).unwrap_or_else(|| match self.negated(second) {
            Some(truth) if truth > first && !self.is_fixed(first) => self.and_not(first, truth),
            _ => self.min(a, b),
        })
    }

    pub fn or(&mut self, a: Reg, b: Reg) -> Reg {
        self.merge(a, b, |a, b| a || b).unwrap_or_else(|| self.max(a, b))
    }

    pub fn and_not(&mut self, a: Reg, b: Reg) -> Reg {
        if a == Code::TRUE {
            return self.not(b);
        } else if b == Code::FALSE {
            return a;
        }
        // By absorption, `a and not (a and x)` is `a and not x`.
        let b = match self.slot(b).instruction {
            Instruction::Pair(Pair::Min, x, y) if x == a && self.bounds(y) == Bounds::TRUTH => y,
            Instruction::Pair(Pair::Min, x, y) if y == a && self.bounds(x) == Bounds::TRUTH => x,
            _ => b,
        };
        self.merge(a, b, |a, b| a && !b).unwrap_or_else(|| self.compare(Binary::Less, b, a))
    }

    pub fn any(&mut self, truths: impl IntoIterator<Item = Reg>) -> Reg {
        truths.into_iter().fold(Code::FALSE, |any, truth| self.or(any, truth))
    }

    pub fn compare_with(&mut self, op: Binary, a: Reg, n: i64) -> Reg {
        let n = self.int(n);
        self.compare(op, a, n)
    }

    /// Whether an integer lies outside the bounds.
    pub fn escapes(&mut self, a: Reg, bounds: Bounds) -> Reg {
        let (below, above) = (
            self.compare_with(Binary::Less, a, bounds.low),
            self.compare_with(Binary::Greater, a, bounds.high),
        );
        let (mut escapes, top) = (self.or(below, above), bounds.finite().high);
        if bounds.high == INF && self.bounds(a).finite().high > top {
            let (is_past, is_infinite) = (
                self.compare_with(Binary::Greater, a, top),
                self.compare_with(Binary::Equal, a, INF),
            );
            let is_between = self.and_not(is_past, is_infinite);
            escapes = self.or(escapes, is_between);
        }
        escapes
    }

    pub fn compare(&mut self, op: Binary, a: Reg, b: Reg) -> Reg {
        let holds = |x: i64, y: i64| match op {
            Binary::Equal => x == y,
            Binary::NotEqual => x != y,
            Binary::Less => x < y,
            _ => x <= y,
        };
        if matches!(op, Binary::Greater | Binary::GreaterOrEqual) {
            return self.compare(op.mirrored(), b, a);
        }
        let (x, y, width) =
            (self.bounds(a), self.bounds(b), self.common_width(a, b, Bounds::default()));
        let is_ordering = matches!(op, Binary::Less | Binary::LessOrEqual);
        let is_settled = if is_ordering {
            holds(x.low, y.high) == holds(x.high, y.low)
        } else {
            x.high < y.low || y.high < x.low
        };
        if a == b || width != Width::F64 && is_settled {
            return self.int(holds(x.low, y.low).into());
        }
        let as_byte_test = match (width, self.constant_bits(a), self.constant_bits(b)) {
            (Width::F64, ..) => None,
            (_, Some(m), Some(n)) => Some(self.int(holds(m, n).into())),
            (Width::U8, _, Some(n)) => self.within(a, |x| holds(x.into(), n)),
            (Width::U8, Some(n), _) => self.within(b, |x| holds(n, x.into())),
            _ => None,
        };
        as_byte_test.unwrap_or_else(|| {
            let (a, b) = (self.cast(a, width), self.cast(b, width));
            self.test(Instruction::Compare(op, a, b))
        })
    }

    pub fn select(&mut self, test: Reg, a: Reg, b: Reg) -> Reg {
        match (test, a, b) {
            (Code::TRUE, ..) => a,
            (Code::FALSE, ..) => b,
            (_, Code::TRUE, Code::FALSE) => test,
            (_, Code::FALSE, Code::TRUE) => self.not(test),
            _ if a == b => a,
            _ => {
                let (width, bounds) = (
                    self.common_width(a, b, Bounds::default()),
                    self.bounds(a).hull(self.bounds(b)),
                );
                let (a, b) = (self.cast(a, width), self.cast(b, width));
                self.add(Instruction::Select(test, a, b), width, bounds)
            }
        }
    }

    /// The total of some integers, if it surely is finite.
    pub fn sum(&mut self, terms: &[Reg]) -> Option<Reg> {
        let mut terms: Vec<Reg> =
            terms.iter().copied().filter(|&term| term != Code::FALSE).collect();
        self.fuse_tallies(&mut terms);
        let (mut low, mut high, mut width) = (0, 0, Width::U8);
        for &term in &terms {
            let bounds = Some(self.bounds(term)).filter(|bounds| bounds.is_finite())?;
            (low, high, width) = (
                low + i128::from(bounds.low),
                high + i128::from(bounds.high),
                width.max(self.width(term)),
            );
        }
        let bounds = finite([low, high])?;
        Some(self.wrapping_sum(&terms, width.max(bounds.width()), bounds))
    }

    fn as_byte_term(&self, reg: Reg) -> Option<(Reg, ByteTerm)> {
        match self.slot(reg).instruction {
            Instruction::Within(byte, range) => Some((byte, ByteTerm::Within(range))),
            Instruction::ShiftRight(byte, by) if self.width(byte) == Width::U8 => {
                Some((byte, ByteTerm::ShiftedRight(by)))
            }
            _ => None,
        }
    }

    /// Turns like terms of bytes into tallies of them, so that no term is stored.
    fn fuse_tallies(&mut self, terms: &mut Vec<Reg>) {
        while let Some((_, like)) = terms.last().and_then(|&last| self.as_byte_term(last)) {
            let byte_of = |term: Reg| {
                self.as_byte_term(term).filter(|term| term.1 == like).map(|term| term.0)
            };
            let mut places: Vec<usize> =
                (0..terms.len()).filter(|&place| byte_of(terms[place]).is_some()).collect();
            places.truncate(if places.len() >= 8 { 8 } else { 4 });
            let bounds =
                Bounds::new(0, places.iter().map(|&place| self.bounds(terms[place]).high).sum());
            if places.len() < 2 || bounds.width() != Width::U8 {
                return;
            }
            let bytes =
                places.iter().rev().filter_map(|&place| byte_of(terms.remove(place))).collect();
            terms.insert(0, self.add(Instruction::Tally(bytes, like), Width::U8, bounds));
        }
    }

    /// A quotient of floats. By a power of two it is a product, which has the same bits.
    pub(super) fn divide(&mut self, a: Reg, b: Reg) -> Reg {
        let is_power_of_two = |bits: &i64| bits.trailing_zeros() >= f64::MANTISSA_DIGITS - 1;
        let divisor = self.constant_bits(b).filter(is_power_of_two);
        let (op, b) = match divisor.map(|bits| f64::from_bits(bits as u64).recip()) {
            Some(factor) if factor.is_normal() => (Pair::Multiply, self.float(factor)),
            _ => (Pair::Divide, b),
        };
        self.pair(op, a, b, Bounds::default())
    }

    /// Adds from the left in the given width. Only the total has to lie within `bounds`.
    pub(super) fn wrapping_sum(&mut self, terms: &[Reg], width: Width, bounds: Bounds) -> Reg {
        let Some((&first, mut rest)) = terms.split_first() else { return Code::FALSE };
        let mut total = self.cast(first, width);
        let is_load = |&term: &Reg| matches!(self.slot(term).instruction, Instruction::Load(..));
        if width == Width::F64 && (rest.len() <= 8 || !rest.iter().all(is_load)) {
            // In pairs they can join a formula, which only many plain loads gain nothing by.
            return rest
                .iter()
                .fold(total, |total, &term| self.pair(Pair::Add, total, term, bounds));
        }
        while !rest.is_empty() {
            let (group, later) = rest.split_at(match rest.len() {
                7.. => 7,
                fewer => fewer.min(3),
            });
            let group = [total]
                .into_iter()
                .chain(group.iter().map(|&term| self.cast(term, width)))
                .collect();
            let so_far = if later.is_empty() || width == Width::F64 {
                bounds
            } else {
                Bounds::of_width(width)
            };
            (total, rest) = (self.add(Instruction::Sum(group), width, so_far), later);
        }
        total
    }

    /// The entry of `values` at an index that is known or checked to be in range.
    pub(super) fn look_up(&mut self, index: Reg, values: &[Value]) -> Reg {
        if let Some(first) =
            values.first().filter(|first| values.iter().all(|value| value == *first))
        {
            return self.constant(first);
        }
        let bounds = values.iter().map(Bounds::of).reduce(Bounds::hull).unwrap_or_default();
        let is_float = matches!(values.first(), Some(Value::Float(_)));
        let is_bytewise = self.width(index) == Width::U8;
        let mut table = Column::zeros(
            if is_float { Width::F64 } else { bounds.width() },
            if is_bytewise { values.len().max(256) } else { values.len() },
        );
        values.iter().enumerate().for_each(|(i, value)| table.set(i, value));
        let index = if is_bytewise { index } else { self.cast(index, Width::I64) };
        let width = table.width();
        let number =
            self.tables.iter().position(|known| *known == table).unwrap_or(self.tables.len());
        if number == self.tables.len() {
            self.tables.push(table);
        }
        self.add(Instruction::Table(index, number), width, bounds)
    }

    /// Whether a number is `inf` or `-inf`.
    pub fn is_infinite(&mut self, a: Reg) -> Reg {
        match self.width(a) {
            _ if self.bounds(a).is_finite() => Code::FALSE,
            Width::F64 => self.test(Instruction::NotFinite(a)),
            _ => {
                let [above, below] =
                    [INF, -INF].map(|end| self.compare_with(Binary::Equal, a, end));
                self.or(above, below)
            }
        }
    }
}
