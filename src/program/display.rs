//! Values as `print` shows them.

use std::fmt::{self, Display, Formatter};

use super::{INF, Value};

impl Display for Value {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        match self {
            Value::Truth(holds) => write!(f, "{holds}"),
            Value::Int(INF) => f.write_str("inf"),
            Value::Int(n) if *n == -INF => f.write_str("-inf"),
            Value::Int(n) => write!(f, "{n}"),
            Value::Float(x) => write_float(f, *x),
            Value::Char(c) => write!(f, "{c}"),
            Value::Direction(direction) => f.write_str(direction.name()),
            Value::Kind(kind) => write!(f, "kind {}", kind.index()),
            Value::Text(text) => f.write_str(text),
            Value::List(items) => items
                .iter()
                .enumerate()
                .try_for_each(|(i, item)| write!(f, "{}{item}", if i == 0 { "" } else { " " })),
        }
    }
}

/// The shortest digits that read back the same, always with a point or an exponent.
fn write_float(f: &mut Formatter<'_>, x: f64) -> fmt::Result {
    if x.is_infinite() {
        write!(f, "{x}")
    } else if x != 0.0 && !(1e-4..1e16).contains(&x.abs()) {
        let text = format!("{x:e}");
        let (digits, exponent) = text.split_once('e').ok_or(fmt::Error)?;
        let exponent: i32 = exponent.parse().map_err(|_| fmt::Error)?;
        write!(f, "{digits}e{exponent:+03}")
    } else if x.fract() == 0.0 {
        write!(f, "{x}.0")
    } else {
        write!(f, "{x}")
    }
}

impl Value {
    /// `{E:.N}`: the exact value rounded to `decimals`, ties to even, with no minus on a zero.
    pub fn with_decimals(&self, decimals: u16) -> String {
        let decimals = usize::from(decimals);
        match self {
            Value::List(items) => {
                let shown: Vec<String> =
                    items.iter().map(|item| item.with_decimals(decimals as u16)).collect();
                shown.join(" ")
            }
            Value::Int(n) if decimals > 0 && !self.is_infinite() => {
                format!("{n}.{}", "0".repeat(decimals))
            }
            Value::Float(x) if x.is_finite() => {
                let text = format!("{:.decimals$}", x.abs());
                let is_zero = text.bytes().all(|byte| matches!(byte, b'0' | b'.'));
                if *x < 0.0 && !is_zero { format!("-{text}") } else { text }
            }
            other => other.to_string(),
        }
    }
}
