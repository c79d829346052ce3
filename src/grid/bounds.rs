//! Intervals of integers, by which planes and lanes are kept narrow.

use super::Width;
use crate::program::{INF, Value};

/// Integers from `low` to `high`. For floats, all that counts is whether they reach infinity.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct Bounds {
    pub low: i64,
    pub high: i64,
    /// The greatest that is finite. It lies below `high` only if that is `inf`.
    top: i64,
}

impl Bounds {
    pub const TRUTH: Bounds = Bounds::new(0, 1);
    pub const ANY: Bounds = Bounds::new(-INF, INF);

    pub const fn new(low: i64, high: i64) -> Bounds {
        let top = if low == INF {
            0
        } else if high == INF {
            INF - 1
        } else {
            high
        };
        Bounds { low, high, top }
    }

    pub fn or_infinity(self) -> Bounds {
        Bounds { high: INF, ..self }
    }

    /// Without the infinities.
    pub fn finite(self) -> Bounds {
        Bounds::new(self.low.clamp(1 - INF, self.top.max(1 - INF)), self.top.max(1 - INF))
    }

    pub fn of(value: &Value) -> Bounds {
        match value {
            Value::Float(x) if x.is_infinite() => Bounds::ANY,
            other => Bounds::new(other.code(), other.code()),
        }
    }

    pub fn of_width(width: Width) -> Bounds {
        Bounds::new(width.limits().0, width.limits().1)
    }

    pub fn hull(self, other: Bounds) -> Bounds {
        Bounds {
            low: self.low.min(other.low),
            high: self.high.max(other.high),
            top: self.top.max(other.top),
        }
    }

    #[inline(always)]
    pub fn covers(self, other: Bounds) -> bool {
        self.low <= other.low && other.high <= self.high && other.top <= self.top
    }

    pub fn is_finite(self) -> bool {
        -INF < self.low && self.high < INF
    }

    pub fn width(self) -> Width {
        match self.high == INF && self.low >= 0 && self.top <= Width::U16.limits().1 {
            true => Width::U16,
            false => Width::holding(self.low, self.high),
        }
    }

    /// How many integers lie within, up to `u64::MAX`.
    pub fn count(self) -> u64 {
        self.high.abs_diff(self.low).saturating_add(1)
    }

    /// Widened to take in 0 and to end on one of a few rungs. Code is compiled for given bounds,
    /// so a value that keeps growing must pass them only rarely.
    pub fn rounded(self) -> Bounds {
        let rung = |n: i64| {
            let rungs =
                [0, 1, 2, 3, 4, 5, 6, 7, 8, 11, 15, 22, 31, 46, 60].map(|bits| (1 << bits) - 1);
            rungs.into_iter().chain([INF - 1]).find(|&rung| n <= rung).unwrap_or(INF)
        };
        Bounds { low: -rung(-self.low), high: rung(self.high), top: rung(self.top) }
    }
}
