//! What each operator and function does to values. Every plan computes with these.

use std::cmp::Ordering;
use std::sync::Arc;

use crate::program::{Binary, Direction, INF, Unary, Value};

/// Why an operation has no result.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Fault {
    Overflow,
    DivisionByZero,
    Infinity,
    NegativePower,
    NotANumber,
    NotAChar,
    NotADigit,
    CannotTurn,
    NotAChance,
    NoCells,
    NegativeBits,
    NotADirection,
}

pub(crate) type Outcome<T> = Result<T, Fault>;

#[inline(always)]
fn is_infinite(n: i64) -> bool {
    n == INF || n == -INF
}

#[inline(always)]
pub(crate) fn finite(n: Option<i64>) -> Outcome<i64> {
    n.filter(|&n| -INF < n && n < INF).ok_or(Fault::Overflow)
}

#[inline(always)]
pub(crate) fn add(a: i64, b: i64) -> Outcome<i64> {
    // Two numbers of 62 bits have a finite sum, and this one test finds them.
    if (a.wrapping_add(1 << 61) | b.wrapping_add(1 << 61)) >> 62 == 0 {
        return Ok(a + b);
    }
    match (is_infinite(a), is_infinite(b)) {
        (false, false) => finite(a.checked_add(b)),
        (true, true) if a != b => Err(Fault::Infinity),
        (true, _) => Ok(a),
        (false, true) => Ok(b),
    }
}

#[inline]
pub(crate) fn on_integers(op: Binary, a: i64, b: i64) -> Outcome<i64> {
    match op {
        Binary::Add => add(a, b),
        Binary::Subtract => add(a, b.wrapping_neg()),
        Binary::Min => Ok(a.min(b)),
        Binary::Max => Ok(a.max(b)),
        _ if is_infinite(a) || is_infinite(b) => Err(Fault::Infinity),
        Binary::Multiply => finite(a.checked_mul(b)),
        Binary::FloorDivide | Binary::Remainder => {
            let remainder = a.checked_rem(b).ok_or(Fault::DivisionByZero)?;
            let rounds_down = remainder != 0 && (remainder < 0) != (b < 0);
            Ok(match op {
                Binary::FloorDivide => a / b - i64::from(rounds_down),
                _ => remainder + if rounds_down { b } else { 0 },
            })
        }
        Binary::Bit | Binary::BitAnd | Binary::BitOr | Binary::BitXor if a < 0 || b < 0 => {
            Err(Fault::NegativeBits)
        }
        Binary::Bit => Ok(a >> b.min(63) & 1),
        Binary::BitAnd => Ok(a & b),
        Binary::BitOr => finite(Some(a | b)),
        Binary::BitXor => finite(Some(a ^ b)),
        Binary::Gcd => Ok(gcd(a.abs(), b.abs())),
        Binary::Power if b < 0 => Err(Fault::NegativePower),
        // Past 64, only the exponent's parity can matter to a power that fits.
        Binary::Power => finite(a.checked_pow(b.min(64 + b % 2) as u32)),
        _ => Err(Fault::NotANumber),
    }
}

/// Of two integers that are not negative.
pub(crate) fn gcd(mut a: i64, mut b: i64) -> i64 {
    while b != 0 {
        (a, b) = (b, a % b);
    }
    a
}

fn checked(x: f64) -> Outcome<f64> {
    if x.is_nan() {
        Err(Fault::NotANumber)
    } else if x.is_infinite() {
        Err(Fault::Overflow)
    } else {
        Ok(x + 0.0)
    }
}

#[inline]
pub(crate) fn on_floats(op: Binary, a: f64, b: f64) -> Outcome<f64> {
    let infinite = a.is_infinite() || b.is_infinite();
    match op {
        Binary::Min => Ok(a.min(b)),
        Binary::Max => Ok(a.max(b)),
        Binary::Add | Binary::Subtract => {
            let sum = if op == Binary::Add { a + b } else { a - b };
            match (infinite, sum.is_nan()) {
                (false, _) => checked(sum),
                (true, false) => Ok(sum),
                (true, true) => Err(Fault::Infinity),
            }
        }
        _ if infinite => Err(Fault::Infinity),
        Binary::Multiply => checked(a * b),
        Binary::Divide if b == 0.0 => Err(Fault::DivisionByZero),
        Binary::Divide => checked(a / b),
        Binary::Power if a == 0.0 && b < 0.0 => Err(Fault::DivisionByZero),
        Binary::Power => checked(libm::pow(a, b)),
        Binary::Atan2 => checked(libm::atan2(a + 0.0, b + 0.0)),
        _ => Err(Fault::NotANumber),
    }
}

/// The functions from a float to a float.
pub(crate) fn of_float(op: Unary, x: f64) -> Outcome<f64> {
    let function: fn(f64) -> f64 = match op {
        Unary::Negate => return Ok(0.0 - x),
        Unary::Abs => return Ok(x.abs()),
        Unary::Chance => {
            return Some(x).filter(|x| (0.0..=1.0).contains(x)).ok_or(Fault::NotAChance);
        }
        Unary::Log if x == 0.0 => return Err(Fault::NotANumber),
        Unary::Sqrt => libm::sqrt,
        Unary::Exp => libm::exp,
        Unary::Log => libm::log,
        Unary::Sin => libm::sin,
        Unary::Cos => libm::cos,
        Unary::Tan => libm::tan,
        Unary::Atan => libm::atan,
        _ => return Ok(x),
    };
    if x.is_infinite() { Err(Fault::Infinity) } else { checked(function(x)) }
}

/// `floor`, `ceil` and `round`.
#[inline]
pub(crate) fn to_integer(op: Unary, x: f64) -> Outcome<i64> {
    if x.is_infinite() {
        return Ok(if x > 0.0 { INF } else { -INF });
    }
    let whole = match op {
        Unary::Floor => x.floor(),
        Unary::Ceil => x.ceil(),
        _ => x.round(),
    };
    // The cast saturates, and both ends are refused.
    finite(Some(whole as i64))
}

pub(crate) fn compare(a: &Value, b: &Value) -> Ordering {
    match (a, b) {
        (Value::Float(_), _) | (_, Value::Float(_)) => a.float().total_cmp(&b.float()),
        _ => a.code().cmp(&b.code()),
    }
}

/// An integer that is ordered as the key is among those of its type.
#[inline]
pub(crate) fn rank(key: &Value) -> i64 {
    let bits = key.bits();
    if matches!(key, Value::Float(_)) { bits ^ (bits >> 63 & i64::MAX) } else { bits }
}

pub(crate) fn binary(op: Binary, a: &Value, b: &Value) -> Outcome<Value> {
    Ok(match (op, a, b) {
        (Binary::Index, ..) => {
            let is_it = |item: &Value| {
                if let Value::Text(_) = b { item == b } else { compare(item, b).is_eq() }
            };
            Value::Int(a.items().iter().position(is_it).map_or(INF, |index| index as i64))
        }
        (Binary::Equal, ..) => Value::Truth(a == b),
        (Binary::NotEqual, ..) => Value::Truth(a != b),
        (Binary::Less, ..) => Value::Truth(compare(a, b).is_lt()),
        (Binary::LessOrEqual, ..) => Value::Truth(compare(a, b).is_le()),
        (Binary::Greater, ..) => Value::Truth(compare(a, b).is_gt()),
        (Binary::GreaterOrEqual, ..) => Value::Truth(compare(a, b).is_ge()),
        (_, Value::Float(a), b) => Value::Float(on_floats(op, *a, b.float())?),
        (_, Value::Char(_), Value::Int(by)) => {
            let code = u32::try_from(on_integers(op, a.code(), *by)?).ok();
            Value::Char(code.and_then(char::from_u32).ok_or(Fault::NotAChar)?)
        }
        _ => Value::Int(on_integers(op, a.code(), b.code())?),
    })
}

pub(crate) fn unary(op: Unary, a: &Value) -> Outcome<Value> {
    Ok(match (op, a) {
        (Unary::Not, _) => Value::Truth(!a.is_true()),
        (Unary::Int, _) => Value::Int(a.code()),
        (Unary::Float, _) => Value::Float(a.float()),
        (Unary::Negate, Value::Int(n)) => Value::Int(-n),
        (Unary::Abs, Value::Int(n)) => Value::Int(n.abs()),
        (Unary::Digit, Value::Char(c)) => {
            Value::Int(c.to_digit(10).ok_or(Fault::NotADigit)?.into())
        }
        (Unary::Floor | Unary::Ceil | Unary::Round, _) => Value::Int(to_integer(op, a.float())?),
        (Unary::Reverse, Value::Direction(d)) => Value::Direction(d.reversed()),
        (Unary::TurnLeft, Value::Direction(d)) => {
            Value::Direction(d.turned(3).ok_or(Fault::CannotTurn)?)
        }
        (Unary::TurnRight, Value::Direction(d)) => {
            Value::Direction(d.turned(1).ok_or(Fault::CannotTurn)?)
        }
        (Unary::Direction, Value::Char(c)) => {
            Value::Direction(Direction::drawn_as(*c).ok_or(Fault::NotADirection)?)
        }
        (Unary::Step(axis), Value::Direction(d)) => Value::Int(d.offset()[axis as usize]),
        (Unary::BitCount | Unary::Finite, _) if a.is_infinite() => return Err(Fault::Infinity),
        (Unary::BitCount, Value::Int(..0)) => return Err(Fault::NegativeBits),
        (Unary::BitCount, Value::Int(n)) => Value::Int(n.count_ones().into()),
        (Unary::Finite, _) => a.clone(),
        (Unary::Length, Value::List(items)) => Value::Int(items.len() as i64),
        (Unary::Reversed, Value::List(items)) => {
            Value::List(Arc::new(items.iter().rev().cloned().collect()))
        }
        (Unary::Sorted, Value::List(items)) => {
            let mut items = items.to_vec();
            items.sort_by(compare);
            Value::List(Arc::new(items))
        }
        _ => Value::Float(of_float(op, a.float())?),
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn functions_give_the_same_bits_everywhere() {
        let known = [
            (Unary::Exp, 0.75, 2.117000016612675),
            (Unary::Log, 3.0, 1.0986122886681096),
            (Unary::Sin, 1e6, -0.34999350217129294),
            (Unary::Cos, 2.0, -0.4161468365471424),
            (Unary::Tan, 1.5, 14.101419947171719),
            (Unary::Atan, 0.3, 0.2914567944778671),
        ];
        for (op, x, wanted) in known {
            assert_eq!(of_float(op, x), Ok(wanted), "{op:?}");
        }
        assert_eq!(on_floats(Binary::Power, 1.1, 2.5), Ok(1.2690587062858836));
        assert_eq!(on_floats(Binary::Atan2, 1.0, -2.0), Ok(2.677945044588987));
    }

    #[test]
    fn a_huge_exponent_keeps_its_parity() {
        assert_eq!(on_integers(Binary::Power, -1, (1 << 40) + 1), Ok(-1));
        assert_eq!(on_integers(Binary::Power, -1, 1 << 40), Ok(1));
        assert_eq!(on_integers(Binary::Power, 2, 1 << 40), Err(Fault::Overflow));
    }
}
