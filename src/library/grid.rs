//! Values and grids, on their way into and out of a run.

use super::Error;
use crate::diagnostic::{self, counted, usage};
use crate::grid::{Column, MAX_CELLS, Pos};
use crate::input::{GridFile, Meaning};
use crate::program::{self, Direction, INF, Type};

/// What a cell or a param holds.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum Value {
    /// `true` or `false`.
    Truth(bool),
    /// `i64::MAX` is `inf`, and its negative `-inf`.
    Integer(i64),
    /// Never NaN.
    Float(f64),
    /// One character.
    Char(char),
    /// Its name in the language, such as `up_left`.
    Direction(&'static str),
    /// The kind's place in [`Rules::kinds`](super::Rules::kinds).
    Kind(usize),
    /// A field's value that is not known, as NODATA is in a raster.
    Missing,
}

macro_rules! value_from {
    ($($variant:ident: $($ty:ty)*;)*) => {$($(
        impl From<$ty> for Value {
            fn from(value: $ty) -> Value {
                Value::$variant(value.into())
            }
        }
    )*)*};
}

value_from! {
    Truth: bool;
    Integer: u8 u16 u32 i8 i16 i32 i64;
    Float: f32 f64;
    Char: char;
}

impl Value {
    /// The value as a column stores it, with its type.
    pub(super) fn stored(self) -> diagnostic::Result<(program::Value, Type)> {
        use program::Value as Stored;
        let stored = match self {
            Value::Truth(holds) => Some((Stored::Truth(holds), Type::Truth)),
            Value::Integer(n) => (n >= -INF).then_some((Stored::Int(n), Type::Int)),
            Value::Float(x) => (!x.is_nan()).then_some((Stored::Float(x + 0.0), Type::Float)),
            Value::Char(c) => Some((Stored::Char(c), Type::Char)),
            Value::Direction(name) => {
                Direction::named(name).map(|way| (Stored::Direction(way), Type::Direction))
            }
            Value::Kind(nth) => {
                u16::try_from(nth).ok().map(|n| (Stored::Int(n.into()), Type::Kind))
            }
            Value::Missing => None,
        };
        stored.ok_or_else(|| {
            let help = "the documentation of `Value` says what each variant may hold";
            usage(format!("the language has no value {self:?}"), help)
        })
    }
}

/// A rectangle, or a box, of values of one type.
///
/// Sizes and positions have a number for each dimension: row and column, or layer, row and column.
#[derive(Clone, Debug, PartialEq)]
pub struct Grid {
    pub(super) file: GridFile,
    ty: Type,
    corner: Pos,
    /// 1 for a flat grid, which has no layers to name.
    first_axis: usize,
}

impl Grid {
    /// A grid of these cells, in reading order.
    ///
    /// As an input, numbers and characters take the kind whose pattern matches them, as in a text,
    /// and a [`Value::Kind`] names its kind directly.
    ///
    /// # Errors
    ///
    /// If the cells do not fill the size exactly, or are not all values of one type.
    pub fn new(
        size: &[usize],
        cells: impl IntoIterator<Item = impl Into<Value>>,
    ) -> Result<Grid, Error> {
        Self::collect(size, &mut cells.into_iter().map(Into::into))
            .map_err(|error| Error::of(*error, &"".into()))
    }

    fn collect(
        sides: &[usize],
        cells: &mut dyn Iterator<Item = Value>,
    ) -> diagnostic::Result<Self> {
        let count = sides.iter().try_fold(1_usize, |count, &side| count.checked_mul(side));
        let (size, count) = match (sides, count.filter(|&n| n > 0 && n as u64 <= MAX_CELLS)) {
            (&[rows, cols], Some(count)) => ([1, rows, cols], count),
            (&[layers, rows, cols], Some(count)) => ([layers, rows, cols], count),
            _ => {
                let help = format!("give two or three sides, for 1 to {MAX_CELLS} cells");
                return Err(usage(format!("no grid has the size {sides:?}"), help));
            }
        };
        let (mut typed, mut missing): (Option<(Type, Column)>, Vec<bool>) = (None, Vec::new());
        for cell in cells.take(count.saturating_add(1)) {
            missing.push(cell == Value::Missing);
            if cell == Value::Missing {
                typed
                    .iter_mut()
                    .for_each(|(ty, values)| values.push(&program::Value::from_code(0, *ty)));
                continue;
            }
            let (value, own) = cell.stored()?;
            let before = || (own, Column::zeros(Column::of(own).width(), missing.len() - 1));
            let (ty, values) = typed.get_or_insert_with(before);
            if own != *ty {
                let message = format!("the first cell is {}, but one is {cell:?}", ty.described());
                return Err(usage(message, "give all cells one type"));
            }
            values.push(&value);
        }
        let (ty, values) = typed.unwrap_or((Type::Int, Column::U8(vec![0; missing.len()])));
        if values.len() != count {
            let given = if values.len() > count { "more".into() } else { values.len().to_string() };
            let message = format!("{sides:?} is {}, but there are {given}", counted(count, "cell"));
            return Err(usage(message, "give one value for each cell"));
        }
        Ok(Self::of(size, values, ty, [0; 3], sides.len() == 3).lacking(missing))
    }

    /// `missing` is empty, or says it of each cell.
    pub(super) fn lacking(mut self, missing: Vec<bool>) -> Self {
        self.file.missing = if missing.contains(&true) { missing } else { Vec::new() };
        self
    }

    pub(super) fn of(size: [usize; 3], values: Column, ty: Type, corner: Pos, is_3d: bool) -> Self {
        let meaning = match ty {
            Type::Char => Meaning::Chars,
            Type::Kind => Meaning::States,
            Type::Direction => Meaning::Directions,
            _ => Meaning::Numbers,
        };
        let file = GridFile::new("the given grid", size, values, meaning);
        Self { file, ty, corner, first_axis: usize::from(!is_3d) }
    }

    /// How many cells lie along each dimension. An endless grid that is all blank has none.
    pub fn size(&self) -> &[usize] {
        &self.file.size[self.first_axis..]
    }

    /// Where the first cell lies, from the first cell that was read. It is not zero only under
    /// `edges grow`, where a run gives the smallest box around all that is not blank.
    pub fn corner(&self) -> &[i64] {
        &self.corner[self.first_axis..]
    }

    /// The cell at a position, counted from 0 at this grid's first cell whatever the file's `origin`.
    pub fn get(&self, position: &[usize]) -> Option<Value> {
        let mut axes = position.iter().zip(self.size());
        let index = axes.try_fold(0, |index, (&at, &side)| (at < side).then(|| index * side + at));
        index.filter(|_| position.len() == self.size().len()).map(|index| self.cell(index))
    }

    /// Every cell, in reading order.
    pub fn cells(&self) -> impl ExactSizeIterator<Item = Value> {
        (0..self.file.values.len()).map(|index| self.cell(index))
    }

    fn cell(&self, index: usize) -> Value {
        use program::Value as Stored;
        match self.file.values.get(index, self.ty) {
            _ if self.file.missing.get(index) == Some(&true) => Value::Missing,
            Stored::Truth(holds) => Value::Truth(holds),
            Stored::Float(x) => Value::Float(x),
            Stored::Char(c) => Value::Char(c),
            Stored::Direction(way) => Value::Direction(way.name()),
            Stored::Kind(kind) => Value::Kind(kind.index()),
            integer => Value::Integer(integer.code()),
        }
    }
}
