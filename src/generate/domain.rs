//! Sets of values. Every value is an integer here: a char is its code, and a float is in millionths.

use crate::luck::Luck;
use crate::program::{Binary, INF, Type, Value};

/// What the float 1.0 is.
pub(super) const MILLION: i64 = 1_000_000;
/// How far values go past their one bound, if they have no other.
const SMALL: i64 = 9;

pub(super) fn code_of(value: &Value) -> i64 {
    match value {
        Value::Float(x) => ((x * MILLION as f64).round() as i64).max(-INF),
        other => other.code(),
    }
}

pub(super) fn value_of(code: i64, ty: Type) -> Value {
    match ty {
        Type::Float => Value::Float(code as f64 / MILLION as f64),
        _ => Value::from_code(code, ty),
    }
}

/// Intervals with both ends, rising and apart. An end at `INF` or `-INF` is no bound.
#[derive(Clone, Debug, Default, PartialEq)]
pub(super) struct Domain(Vec<(i64, i64)>);

impl Domain {
    pub fn all() -> Domain {
        Domain::between(-INF, INF)
    }

    pub fn between(low: i64, high: i64) -> Domain {
        Domain::of([(low, high)])
    }

    pub fn single(value: i64) -> Domain {
        Domain::between(value, value)
    }

    pub fn of(intervals: impl IntoIterator<Item = (i64, i64)>) -> Domain {
        let is_real = |&(low, high): &(i64, i64)| low <= high && low < INF && high > -INF;
        let mut intervals: Vec<_> = intervals.into_iter().filter(is_real).collect();
        intervals.sort_unstable();
        intervals.dedup_by(|later, kept| {
            let touches = later.0 <= kept.1.saturating_add(1);
            kept.1 = if touches { kept.1.max(later.1) } else { kept.1 };
            touches
        });
        Domain(intervals)
    }

    /// Every `x` for which `x OP bound` holds.
    pub fn compared(op: Binary, bound: i64) -> Domain {
        match op {
            Binary::Equal => Domain::single(bound),
            Binary::LessOrEqual => Domain::between(-INF, bound),
            Binary::GreaterOrEqual => Domain::between(bound, INF),
            Binary::NotEqual => Domain::single(bound).complement(),
            Binary::Greater => Domain::between(-INF, bound).complement(),
            Binary::Less => Domain::between(bound, INF).complement(),
            _ => Domain::all(),
        }
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn low(&self) -> i64 {
        self.0.first().map_or(INF, |first| first.0)
    }

    pub fn high(&self) -> i64 {
        self.0.last().map_or(-INF, |last| last.1)
    }

    pub fn len(&self) -> u64 {
        self.0.iter().map(|(low, high)| high.abs_diff(*low) + 1).sum()
    }

    pub fn contains(&self, value: i64) -> bool {
        self.0.iter().any(|&(low, high)| low <= value && value <= high)
    }

    pub fn and(&self, other: &Domain) -> Domain {
        let shared = |a: (i64, i64)| other.0.iter().map(move |b| (a.0.max(b.0), a.1.min(b.1)));
        Domain::of(self.0.iter().copied().flat_map(shared))
    }

    pub fn or(&self, other: &Domain) -> Domain {
        Domain::of(self.0.iter().chain(&other.0).copied())
    }

    pub fn without(&self, other: &Domain) -> Domain {
        self.and(&other.complement())
    }

    pub fn complement(&self) -> Domain {
        let lows = [-INF].into_iter().chain(self.0.iter().map(|one| one.1.saturating_add(1)));
        Domain::of(lows.zip(self.0.iter().map(|one| one.0.saturating_sub(1)).chain([INF])))
    }

    /// Those that are also in `other`, or all if there are none.
    pub fn preferring(&self, other: &Domain) -> Domain {
        Some(self.and(other)).filter(|both| !both.is_empty()).unwrap_or_else(|| self.clone())
    }

    /// Moves the lower and the upper end of each interval, where they are bounds.
    fn mapped(&self, low: impl Fn(i64) -> i64, high: impl Fn(i64) -> i64) -> Domain {
        Domain::of(self.0.iter().map(|&(a, b)| {
            (if a == -INF { a } else { low(a).max(-INF) }, if b == INF { b } else { high(b) })
        }))
    }

    pub fn shifted(&self, by: i64) -> Domain {
        self.mapped(|low| low.saturating_add(by), |high| high.saturating_add(by))
    }

    /// Every `x` for which `x * by` is a member. `by` is positive.
    pub fn divided(&self, by: i64) -> Domain {
        self.mapped(|low| -(-low).div_euclid(by), |high| high.div_euclid(by))
    }

    pub fn negated(&self) -> Domain {
        Domain::of(self.0.iter().map(|&(low, high)| (-high, -low)))
    }

    /// With small values in place of each missing bound, and none below 0 unless it has to be.
    pub fn bounded(&self, ty: Type) -> Domain {
        let small = if ty == Type::Float { SMALL * MILLION } else { SMALL };
        let natural = match self.low() {
            low if low == -INF => self.preferring(&Domain::between(0, INF)),
            _ => self.clone(),
        };
        Domain::of(natural.0.iter().map(|&(low, high)| match (low, high) {
            (_, INF) => (low, low.max(0).saturating_add(small).min(INF - 1)),
            _ if low == -INF => (high.saturating_sub(small).max(1 - INF), high),
            _ => (low, high),
        }))
    }

    /// The member with so many below it, or else the last.
    pub fn nth(&self, mut index: u64) -> i64 {
        for &(low, high) in &self.0 {
            match index.checked_sub(high.abs_diff(low) + 1) {
                Some(rest) => index = rest,
                None => return low.wrapping_add_unsigned(index),
            }
        }
        self.high()
    }

    /// `value` itself if there is no member.
    pub fn nearest(&self, value: i64) -> i64 {
        let candidates = self.0.iter().map(|&(low, high)| value.clamp(low, high));
        candidates.min_by_key(|near| near.abs_diff(value)).unwrap_or(value)
    }

    /// Any member. A float has two decimals if it can.
    pub fn draw(&self, ty: Type, luck: &Luck) -> i64 {
        let value = match self.0[..] {
            [(low, high)] if low == high => return low,
            _ => self.nth(luck.bits() % self.len().max(1)),
        };
        if ty == Type::Float { self.nearest(value - value % (MILLION / 100)) } else { value }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn sets_combine_as_their_members_do() {
        let luck = Luck::new(0);
        let end = || luck.pick(&[-INF, -3, -2, -1, 0, 1, 2, 3, INF]);
        for _ in 0..2000 {
            let [a, b] = [(); 2].map(|()| Domain::of([(end(), end()), (end(), end())]));
            for x in -5..=5 {
                assert_eq!(a.and(&b).contains(x), a.contains(x) && b.contains(x));
                assert_eq!(a.or(&b).contains(x), a.contains(x) || b.contains(x));
                assert_eq!(a.complement().contains(x), !a.contains(x), "{a:?}");
                assert!(a.is_empty() || a.contains(a.nearest(x)));
            }
            assert!(a.is_empty() || a.contains(a.bounded(Type::Int).draw(Type::Int, &luck)));
        }
    }
}
