//! Lookup tables for what depends on a few small integers, such as `exp(-k * count(...))` or `110 // 2 ^ n`.
//!
//! Beside the code, each such value is worked out for every value of its integers. It is then
//! looked up if that saves a costly function, or turns a test of floats into one of bytes.

use std::rc::Rc;

use super::{Lanes, Lowering};
use crate::engine::simd::instruction::Pair;
use crate::engine::simd::{Code, Reg};
use crate::eval::FastPaths;
use crate::grid::{Bounds, Width};
use crate::program::Value;

/// An index is a byte.
const MOST_ENTRIES: u64 = 256;

/// A value as a function of some integers. The first of those varies fastest.
#[derive(Clone)]
pub(super) struct Tabled {
    inputs: Vec<Reg>,
    /// `None` is a run error.
    values: Rc<[Option<Value>]>,
    /// Looking it up costs less than working it out.
    is_costly: bool,
}

impl Lowering<'_> {
    fn as_table(&self, reg: Reg) -> Option<Tabled> {
        let (bounds, is_float) = (self.code.bounds(reg), self.code.width(reg) == Width::F64);
        let (inputs, values) = match self.code.constant_bits(reg) {
            Some(bits) if is_float => {
                (Vec::new(), [Some(Value::Float(f64::from_bits(bits as u64)))].into())
            }
            Some(code) => (Vec::new(), [Some(Value::Int(code))].into()),
            None if is_float || bounds.count() > MOST_ENTRIES => {
                return self.tables.get(&reg).cloned();
            }
            None => {
                (vec![reg], (bounds.low..=bounds.high).map(|code| Some(Value::Int(code))).collect())
            }
        };
        Some(Tabled { inputs, values, is_costly: false })
    }

    /// `f` of some values, as a table, if those have few enough between them.
    pub(super) fn table_of<const N: usize>(
        &self,
        operands: [Reg; N],
        is_costly: bool,
        f: impl Fn([Option<&Value>; N]) -> Option<Value>,
    ) -> Option<Tabled> {
        self.context.world.tuning.allows(FastPaths::TABLES).then_some(())?;
        let parts: Vec<Tabled> =
            operands.iter().map(|&reg| self.as_table(reg)).collect::<Option<_>>()?;
        let mut inputs: Vec<Reg> = parts.iter().flat_map(|part| part.inputs.clone()).collect();
        inputs.sort_unstable();
        inputs.dedup();
        let count = |reg: &Reg| self.code.bounds(*reg).count();
        let entries = inputs.iter().map(count).fold(1, u64::saturating_mul);
        (2..=MOST_ENTRIES).contains(&entries).then_some(())?;
        let digit = |entry: u64, input: &Reg| {
            entry / inputs.iter().take_while(|other| *other != input).map(count).product::<u64>()
                % count(input)
        };
        let value = |entry: u64| {
            f(std::array::from_fn(|nth| {
                let own = parts[nth].inputs.iter().rev();
                let own = own.fold(0, |own, input| own * count(input) + digit(entry, input));
                parts[nth].values[own as usize].as_ref()
            }))
        };
        let is_costly = is_costly || parts.iter().any(|part| part.is_costly);
        Some(Tabled { values: (0..entries).map(value).collect(), inputs, is_costly })
    }

    /// Looks a value up if that is cheaper, and else has it computed. `fallback` is the operands'.
    pub(super) fn looked_up_or(
        &mut self,
        table: Option<Tabled>,
        fallback: Reg,
        compute: impl FnOnce(&mut Self) -> Option<Lanes>,
    ) -> Option<Lanes> {
        let Some(table) = table else { return compute(self) };
        let stand_in = table.values.iter().flatten().next().cloned();
        let lanes =
            match stand_in.filter(|value| table.is_costly || !matches!(value, Value::Float(_))) {
                Some(stand_in) => {
                    let values =
                        table.values.iter().map(|value| value.clone().unwrap_or(stand_in.clone()));
                    let (index, failed) = (self.index_into(&table), self.failures(&table));
                    let reg = self.code.look_up(index, &values.collect::<Vec<_>>());
                    Lanes { reg, fallback: self.code.or(fallback, failed), unchecked: false }
                }
                None => compute(self)?,
            };
        if !self.code.is_fixed(lanes.reg) {
            self.tables.entry(lanes.reg).or_insert(table);
        }
        Some(lanes)
    }

    /// The lanes in which a float is a run error, if it has a table.
    pub(super) fn tabled_failures(&mut self, reg: Reg) -> Option<Reg> {
        let table = self.tables.get(&reg)?.clone();
        Some(self.failures(&table))
    }

    fn failures(&mut self, table: &Tabled) -> Reg {
        let failures: Vec<Value> =
            table.values.iter().map(|value| Value::Truth(value.is_none())).collect();
        let index = self.index_into(table);
        self.code.look_up(index, &failures)
    }

    fn index_into(&mut self, table: &Tabled) -> Reg {
        table.inputs.iter().rev().fold(Code::FALSE, |index, &input| {
            let bounds = self.code.bounds(input);
            let (count, so_far) = (bounds.count() as i64, self.code.bounds(index).high);
            let low = self.code.int(bounds.low);
            let digit = match bounds.low {
                0 => input,
                _ => self.code.pair(Pair::Subtract, input, low, Bounds::new(0, count - 1)),
            };
            let digit = self.code.narrow(digit, Bounds::new(0, count - 1));
            if index == Code::FALSE {
                return digit;
            }
            let base = self.code.int(count);
            let scaled =
                self.code.pair(Pair::Multiply, index, base, Bounds::new(0, so_far * count));
            self.code.pair(Pair::Add, scaled, digit, Bounds::new(0, (so_far + 1) * count - 1))
        })
    }
}
