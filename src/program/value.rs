//! The language's types and values.

use std::hash::{Hash, Hasher};
use std::sync::Arc;

use super::{Direction, KindId};

/// The integer `inf`; `-INF` is `-inf`. Finite integers lie strictly between.
pub(crate) const INF: i64 = i64::MAX;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Type {
    Truth,
    Int,
    Float,
    Char,
    Direction,
    Kind,
    Text,
    List(&'static Type),
}

impl Type {
    /// Whether its values live on the heap, and so have no [`Value::bits`].
    #[inline]
    pub fn is_boxed(self) -> bool {
        matches!(self, Type::Text | Type::List(_))
    }

    /// The type of a list of these, if a list can hold them.
    pub fn list(self) -> Option<Type> {
        Some(Type::List(match self {
            Type::Truth => &Type::Truth,
            Type::Int => &Type::Int,
            Type::Float => &Type::Float,
            Type::Char => &Type::Char,
            Type::Direction => &Type::Direction,
            Type::Text => &Type::Text,
            Type::Kind | Type::List(_) => return None,
        }))
    }
}

/// A float here is never NaN and never `-0.0`.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Value {
    Truth(bool),
    Int(i64),
    Float(f64),
    Char(char),
    Direction(Direction),
    Kind(KindId),
    Text(Arc<String>),
    List(Arc<Vec<Value>>),
}

impl Eq for Value {}

impl Hash for Value {
    fn hash<H: Hasher>(&self, state: &mut H) {
        match self {
            Value::Text(text) => text.hash(state),
            Value::List(items) => items.hash(state),
            other => other.bits().hash(state),
        }
    }
}

impl Value {
    pub fn text(text: impl Into<String>) -> Value {
        Value::Text(Arc::new(text.into()))
    }

    pub fn is_true(&self) -> bool {
        matches!(self, Value::Truth(true))
    }

    /// The values of a list; any other value has none.
    pub fn items(&self) -> &[Value] {
        match self {
            Value::List(items) => items,
            _ => &[],
        }
    }

    pub fn is_infinite(&self) -> bool {
        match *self {
            Value::Int(n) => n == INF || n == -INF,
            Value::Float(x) => x.is_infinite(),
            _ => false,
        }
    }

    /// The integer that stands for this value in a grid. Floats, text and lists have none and give 0.
    #[inline]
    pub fn code(&self) -> i64 {
        match *self {
            Value::Truth(holds) => i64::from(holds),
            Value::Int(n) => n,
            Value::Char(c) => i64::from(u32::from(c)),
            Value::Direction(direction) => direction as i64,
            Value::Kind(kind) => kind.index() as i64,
            Value::Float(_) | Value::Text(_) | Value::List(_) => 0,
        }
    }

    /// Its code, or the bits of a float.
    #[inline]
    pub fn bits(&self) -> i64 {
        match self {
            Value::Float(x) => x.to_bits() as i64,
            other => other.code(),
        }
    }

    /// The inverse of [`Value::bits`].
    #[inline]
    pub fn from_bits(bits: i64, ty: Type) -> Value {
        match ty {
            Type::Float => Value::Float(f64::from_bits(bits as u64)),
            _ => Value::from_code(bits, ty),
        }
    }

    /// The inverse of [`Value::code`]. A float is the integer, widened.
    pub fn from_code(code: i64, ty: Type) -> Value {
        match ty {
            Type::Truth => Value::Truth(code != 0),
            Type::Float => Value::Float(Value::Int(code).float()),
            Type::Char => {
                Value::Char(char::from_u32(code as u32).unwrap_or(char::REPLACEMENT_CHARACTER))
            }
            Type::Direction => {
                Value::Direction(Direction::ALL[code as usize % Direction::ALL.len()])
            }
            Type::Kind => Value::Kind(KindId::new(code as usize)),
            Type::Int | Type::Text | Type::List(_) => Value::Int(code),
        }
    }

    /// A number as a float; an integer infinity becomes the float one.
    pub fn float(&self) -> f64 {
        match *self {
            Value::Float(x) => x,
            Value::Int(INF) => f64::INFINITY,
            Value::Int(n) if n == -INF => f64::NEG_INFINITY,
            ref other => other.code() as f64,
        }
    }
}
