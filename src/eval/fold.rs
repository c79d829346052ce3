//! Combines the values that a query meets.

use super::arithmetic::{self, Fault, Outcome};
use super::exact_sum::ExactSum;
use crate::program::{Binary, Fold, INF, Type, Value};

/// How floats are added.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Adding {
    InOrder,
    Exactly,
}

pub(crate) struct Accumulator {
    fold: Fold,
    count: i64,
    /// The result so far, but for the finite terms that are kept below.
    value: Value,
    integers: i128,
    floats: Option<Box<ExactSum>>,
}

/// What a fold of terms of this type gives over no cells.
pub(crate) fn identity(fold: Fold, term: Type) -> Value {
    match fold {
        Fold::Count => Value::Int(0),
        Fold::Any => Value::Truth(false),
        Fold::All => Value::Truth(true),
        Fold::Sum | Fold::Mean => Value::from_code(0, term),
        Fold::Product => Value::from_code(1, term),
        Fold::Min => Value::from_code(INF, term),
        Fold::Max => Value::from_code(-INF, term),
    }
}

impl Accumulator {
    pub fn new(fold: Fold, term: Type, adding: Adding) -> Accumulator {
        let exact = term == Type::Float
            && adding == Adding::Exactly
            && matches!(fold, Fold::Sum | Fold::Mean);
        Accumulator {
            fold,
            count: 0,
            value: identity(fold, term),
            integers: 0,
            floats: exact.then(Box::default),
        }
    }

    /// Whether no further term can change the result.
    pub fn is_settled(&self) -> bool {
        matches!(
            (self.fold, &self.value),
            (Fold::Any, Value::Truth(true)) | (Fold::All, Value::Truth(false))
        )
    }

    pub fn is_empty(&self) -> bool {
        self.count == 0
    }

    #[inline]
    pub fn push(&mut self, term: &Value) -> Outcome<()> {
        self.count += 1;
        let op = match (self.fold, term, &mut self.floats) {
            (Fold::Any | Fold::All, ..) => {
                if !self.is_settled() {
                    self.value = term.clone();
                }
                return Ok(());
            }
            (Fold::Count | Fold::Sum | Fold::Mean, Value::Truth(_) | Value::Int(_), _)
                if !term.is_infinite() =>
            {
                self.integers += i128::from(term.code());
                return Ok(());
            }
            (_, Value::Float(x), Some(floats)) if x.is_finite() => {
                floats.add(*x);
                return Ok(());
            }
            (Fold::Count | Fold::Sum | Fold::Mean, ..) => Binary::Add,
            (Fold::Product, ..) => Binary::Multiply,
            (Fold::Min, ..) => Binary::Min,
            (Fold::Max, ..) => Binary::Max,
        };
        self.value = arithmetic::binary(op, &self.value, term)?;
        Ok(())
    }

    /// Takes a term so many times, where `u64::MAX` stands for more. The fold is no product, and
    /// adds no floats.
    pub fn push_many(&mut self, term: &Value, times: u64) -> Outcome<()> {
        self.push(term)?;
        let more = i128::from(times - 1);
        if self.fold == Fold::Mean {
            self.count = arithmetic::finite((i128::from(self.count) + more).try_into().ok())?;
        }
        if matches!(self.fold, Fold::Count | Fold::Sum | Fold::Mean) && !term.is_infinite() {
            let total = self.integers.checked_add(i128::from(term.code()) * more);
            let is_known = times < u64::MAX || term.code() == 0;
            self.integers = total.filter(|_| is_known).ok_or(Fault::Overflow)?;
        }
        Ok(())
    }

    /// Adds the total of some finite integers, for a count or a sum.
    pub fn push_total(&mut self, total: i128) {
        self.integers += total;
    }

    /// The same for floats, which are added exactly.
    pub fn push_exact_total(&mut self, total: &ExactSum) {
        self.floats.get_or_insert_default().add_all(total);
    }

    /// For a mean whose terms came as totals.
    pub fn set_count(&mut self, count: usize) {
        self.count = count as i64;
    }

    pub fn finish(&self) -> Outcome<Value> {
        let total = match (self.fold, &self.value, &self.floats) {
            (Fold::Mean, ..) if self.count == 0 => return Err(Fault::NoCells),
            (_, value, _) if value.is_infinite() => value.clone(),
            (_, _, Some(floats)) => {
                Value::Float(Some(floats.total()).filter(|x| x.is_finite()).ok_or(Fault::Overflow)?)
            }
            (Fold::Mean, Value::Int(_), _) => Value::Float(self.integers as f64),
            (Fold::Count | Fold::Sum, Value::Int(_), _) => {
                Value::Int(arithmetic::finite(self.integers.try_into().ok())?)
            }
            _ => self.value.clone(),
        };
        match self.fold {
            Fold::Mean => arithmetic::on_floats(Binary::Divide, total.float(), self.count as f64)
                .map(Value::Float),
            _ => Ok(total),
        }
    }
}
