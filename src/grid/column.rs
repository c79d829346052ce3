//! One value for each cell, stored as narrowly as the values allow.

use super::Lane;
use crate::program::{INF, Type, Value};

/// How one value is stored. Everything but a float is stored as its [`Value::code`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) enum Width {
    U8,
    I16,
    I32,
    /// From 0 to 65,534, and `inf` as the sentinel 65,535. Only values that may be `inf` take it.
    U16,
    I64,
    F64,
}

impl Width {
    /// The narrowest that holds every integer from `low` to `high`.
    pub fn holding(low: i64, high: i64) -> Width {
        let fits = |width: &Width| width.limits().0 <= low && high <= width.limits().1;
        [Width::U8, Width::I16, Width::I32].into_iter().find(fits).unwrap_or(Width::I64)
    }

    pub fn limits(self) -> (i64, i64) {
        match self {
            Width::U8 => (0, 255),
            Width::I16 => (i16::MIN.into(), i16::MAX.into()),
            Width::I32 => (i32::MIN.into(), i32::MAX.into()),
            Width::U16 => (0, 65_534),
            Width::I64 | Width::F64 => (-i64::MAX, i64::MAX),
        }
    }

    pub fn bytes(self) -> usize {
        match self {
            Width::U8 => 1,
            Width::I16 | Width::U16 => 2,
            Width::I32 => 4,
            Width::I64 | Width::F64 => 8,
        }
    }
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Column {
    U8(Vec<u8>),
    I16(Vec<i16>),
    I32(Vec<i32>),
    U16(Vec<u16>),
    I64(Vec<i64>),
    F64(Vec<f64>),
}

/// Runs `$body` with `$cells` bound to the column's vector, whatever its width.
macro_rules! with_cells {
    ($column:expr, $cells:ident => $body:expr) => {
        match $column {
            $crate::grid::Column::U8($cells) => $body,
            $crate::grid::Column::I16($cells) => $body,
            $crate::grid::Column::I32($cells) => $body,
            $crate::grid::Column::U16($cells) => $body,
            $crate::grid::Column::I64($cells) => $body,
            $crate::grid::Column::F64($cells) => $body,
        }
    };
}
pub(crate) use with_cells;

impl Column {
    pub fn zeros(width: Width, len: usize) -> Column {
        match width {
            Width::U8 => Column::U8(vec![0; len]),
            Width::I16 => Column::I16(vec![0; len]),
            Width::I32 => Column::I32(vec![0; len]),
            Width::U16 => Column::U16(vec![0; len]),
            Width::I64 => Column::I64(vec![0; len]),
            Width::F64 => Column::F64(vec![0.0; len]),
        }
    }

    /// An empty column for values of this type.
    pub fn of(ty: Type) -> Column {
        Column::zeros(if ty == Type::Float { Width::F64 } else { Width::U8 }, 0)
    }

    pub fn width(&self) -> Width {
        match self {
            Column::U8(_) => Width::U8,
            Column::I16(_) => Width::I16,
            Column::I32(_) => Width::I32,
            Column::U16(_) => Width::U16,
            Column::I64(_) => Width::I64,
            Column::F64(_) => Width::F64,
        }
    }

    pub fn len(&self) -> usize {
        with_cells!(self, cells => cells.len())
    }

    #[inline]
    pub fn code(&self, index: usize) -> i64 {
        match self {
            Column::U8(cells) => cells[index].into(),
            Column::I16(cells) => cells[index].into(),
            Column::I32(cells) => cells[index].into(),
            Column::U16(cells) => cells[index].int(),
            Column::I64(cells) => cells[index],
            Column::F64(cells) => cells[index] as i64,
        }
    }

    /// A value as [`Value::bits`] gives it.
    #[inline(always)]
    pub fn bits(&self, index: usize) -> i64 {
        // Two tests are quicker than a jump through a table, and most columns hold bytes.
        if let Column::U8(cells) = self {
            cells[index].into()
        } else if let Column::F64(cells) = self {
            (cells[index] + 0.0).to_bits() as i64
        } else {
            self.code(index)
        }
    }

    #[inline]
    pub fn get(&self, index: usize, ty: Type) -> Value {
        match self {
            // Vector code may leave a `-0.0` behind; the sum makes it `0.0`.
            Column::F64(cells) => Value::Float(cells[index] + 0.0),
            _ => Value::from_code(self.code(index), ty),
        }
    }

    /// Widens the column first if the value needs it.
    #[inline]
    pub fn set(&mut self, index: usize, value: &Value) {
        let code = value.code();
        if !(self.width() == Width::U16 && fits_sentinel(code)) {
            self.widen(if self.width() == Width::U16 {
                Width::I64
            } else {
                Width::holding(code, code)
            });
        }
        match self {
            Column::U8(cells) => cells[index] = code as u8,
            Column::I16(cells) => cells[index] = code as i16,
            Column::I32(cells) => cells[index] = code as i32,
            Column::U16(cells) => cells[index] = code as u16,
            Column::I64(cells) => cells[index] = code,
            Column::F64(cells) => cells[index] = value.float(),
        }
    }

    pub fn push(&mut self, value: &Value) {
        with_cells!(self, cells => cells.push(Default::default()));
        self.set(self.len() - 1, value);
    }

    /// Makes the column at least this wide.
    #[inline]
    pub fn widen(&mut self, width: Width) {
        // The sentinel's width has no room for all of a signed one, nor that for `inf`.
        if matches!((self.width(), width), (Width::U16, Width::I16 | Width::I32)) {
            *self = self.converted(Width::I64);
        } else if width > self.width() {
            let fits =
                width != Width::U16 || (0..self.len()).all(|at| fits_sentinel(self.code(at)));
            *self = self.converted(if fits { width } else { Width::I64 });
        }
    }

    /// The same integers in a width that holds them.
    #[cold]
    pub fn converted(&self, width: Width) -> Column {
        with_cells!(self, cells => {
            let codes = cells.iter().map(|cell| cell.int());
            match width {
                Width::U8 => Column::U8(codes.map(|code| code as u8).collect()),
                Width::I16 => Column::I16(codes.map(|code| code as i16).collect()),
                Width::I32 => Column::I32(codes.map(|code| code as i32).collect()),
                Width::U16 => Column::U16(codes.map(|code| code as u16).collect()),
                Width::I64 => Column::I64(codes.collect()),
                Width::F64 => Column::F64(codes.map(|code| Value::Int(code).float()).collect()),
            }
        })
    }
}

fn fits_sentinel(code: i64) -> bool {
    code == INF || (0..=Width::U16.limits().1).contains(&code)
}
