//! A grid file's values in the type that a rule file reads. No integer is rounded.

use std::borrow::Cow;

use super::{GridFile, Meaning};
use crate::diagnostic::codes::input::BAD_VALUE;
use crate::diagnostic::{Diagnostic, Result};
use crate::grid::{Column, Width};
use crate::program::{Direction, INF, Type, Value};

/// Below this size, every integer is a float of its own.
pub(crate) const EXACT_FLOATS: u64 = 1 << 53;

impl GridFile {
    /// The values as a column of this type. Nothing is rounded.
    pub(super) fn values_as(&self, ty: Type, are_digits: bool) -> Result<Cow<'_, Column>> {
        let is_float = self.values.width() == Width::F64;
        let stored = match self.meaning {
            Meaning::Chars => Type::Char,
            Meaning::Directions => Type::Direction,
            _ if is_float => Type::Float,
            _ => Type::Int,
        };
        if ty == stored && !are_digits && self.meaning != Meaning::Colors {
            return Ok(Cow::Borrowed(&self.values));
        }
        let width = if ty == Type::Float { Width::F64 } else { Width::U8 };
        let mut column = Column::zeros(width, self.values.len());
        for index in (0..self.values.len()).filter(|&index| !self.is_missing(index)) {
            let mut value = self.values.get(index, stored);
            if self.meaning == Meaning::Colors {
                let color = value.code();
                if color % 0x01_01_01 != 0 {
                    let message = format!("#{color:06x} is no grey, {}", self.place(index));
                    return Err(Diagnostic::new(BAD_VALUE, message)
                        .help("only a grey picture is read as numbers; colours pick kinds"));
                }
                value = Value::Int(color & 0xff);
            }
            let converted = converted(&value, ty).filter(|converted| match converted {
                Value::Direction(way) => !way.crosses_layers() || self.header.is_layered,
                other => !are_digits || is_digit(other.code()),
            });
            column.set(index, &converted.ok_or_else(|| self.unfit(index, &value, ty, are_digits))?);
        }
        Ok(Cow::Owned(column))
    }

    fn unfit(&self, index: usize, value: &Value, ty: Type, are_digits: bool) -> Box<Diagnostic> {
        let (needed, help) = match ty {
            Type::Char => ("one character", "to read numbers, write `of numbers` or `of floats`"),
            Type::Int if are_digits => ("a digit", "write `of numbers`, or `of floats`"),
            Type::Int if value.float().abs() >= EXACT_FLOATS as f64 => (
                "an exact integer",
                "a file with fractions holds large numbers rounded; write `of floats`, or save only integers",
            ),
            Type::Int => (
                "an integer",
                "for fractions, write `of floats`, or give the field a first value such as `0.0`",
            ),
            Type::Truth => {
                ("0 or 1", "for other numbers, give the field a first value such as `0`")
            }
            Type::Float => ("a number", "to read characters, write `of chars`"),
            _ => (
                "a direction",
                "write D8 codes: 1 for `right`, and doubling clockwise to 128 for `up_right`; \
                 a cell with no direction must be missing",
            ),
        };
        let message = format!("each cell must be {needed}, but {value} is {}", self.place(index));
        Diagnostic::new(BAD_VALUE, message).help(help)
    }
}

fn is_digit(n: i64) -> bool {
    (0..10).contains(&n)
}

pub(crate) fn converted(value: &Value, ty: Type) -> Option<Value> {
    let whole = match *value {
        Value::Char(_) => return (ty == Type::Char).then(|| value.clone()),
        Value::Direction(_) => return None,
        _ if ty == Type::Float => return Some(Value::Float(value.float())),
        Value::Float(x) if x.is_infinite() => x.signum() as i64 * INF,
        // A larger float may be an integer that has been rounded.
        Value::Float(x) if x.fract() == 0.0 && x.abs() < EXACT_FLOATS as f64 => x as i64,
        Value::Int(n) => n,
        _ => return None,
    };
    match ty {
        Type::Int => Some(Value::Int(whole)),
        Type::Truth if matches!(whole, 0 | 1) => Some(Value::Truth(whole == 1)),
        Type::Char => char::from_digit(u32::try_from(whole).ok()?, 10).map(Value::Char),
        Type::Direction => {
            Direction::ALL.into_iter().find(|way| way.d8_code() == whole).map(Value::Direction)
        }
        _ => None,
    }
}
