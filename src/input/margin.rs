//! Sets a grid inside a larger one.

use super::builder::{affordable, bytes_a_cell};
use super::{FirstGrid, GridRequest, first_value};
use crate::diagnostic::Result;
use crate::grid::{Column, Raster, Width, with_cells};
use crate::program::{Format, Program, Value};

/// The cells added on each side of the layers, the rows and the columns.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Margin(pub [usize; 3]);

impl Margin {
    pub fn new(program: &Program, width: u32) -> Self {
        let width = width as usize;
        Self([if program.is_3d { width } else { 0 }, width, width])
    }

    pub(super) fn is_none(self) -> bool {
        self == Self::default()
    }

    pub(super) fn across(self, axis: usize) -> i64 {
        2 * self.0[axis] as i64
    }

    /// What the source must give. The names that size the first grid count the margin.
    pub(super) fn taken_from(self, program: &Program, request: &GridRequest) -> GridRequest {
        let mut inner = request.clone();
        if self.is_none() {
            return inner;
        }
        for (axis, name) in FirstGrid::sizing_names(program).into_iter().enumerate() {
            let whole = inner.first_size.map(|size| size[axis] as i64);
            if let Some(size) = &mut inner.size[axis]
                && *size > self.across(axis)
                && whole.map_or(name.is_some(), |whole| whole == *size)
            {
                *size -= self.across(axis);
            }
            if let Some(first) = &mut inner.first_size {
                first[axis] = first[axis].saturating_sub(2 * self.0[axis]);
            }
        }
        inner
    }

    /// The margin is of the first kind, and holds that kind's first value.
    pub(super) fn around(
        self,
        raster: Raster,
        program: &Program,
        request: &GridRequest,
    ) -> Result<Raster> {
        let blank = match request.format {
            format if raster.kinds.is_some() => blank_value(program, format),
            Format::Chars => Value::Char(' '),
            _ => Value::Int(0),
        };
        self.filled_with(raster, &blank, request.max_bytes)
    }

    pub fn filled_with(self, raster: Raster, blank: &Value, max_bytes: u64) -> Result<Raster> {
        if self.is_none() {
            return Ok(raster);
        }
        let size = [0, 1, 2].map(|axis| raster.size[axis].saturating_add(2 * self.0[axis]));
        placed(raster, size, self.0.map(|side| side as i64), blank, max_bytes)
    }
}

/// What the first grid's `as` field holds in a cell that the input leaves out.
pub(crate) fn blank_value(program: &Program, format: Format) -> Value {
    match (first_value(&program.kinds[0]), format) {
        (Some(value), Format::Floats) => Value::Float(value.float()),
        (Some(Value::Float(x)), _) => Value::Int(x.ceil() as i64),
        (Some(value), _) => value.clone(),
        (None, Format::Chars) => Value::Char(' '),
        (None, _) => Value::from_code(0, super::value_type(format)),
    }
}

/// A grid of `size` with the raster's first cell at `corner`. What sticks out is cut off.
pub(super) fn placed(
    raster: Raster,
    size: [usize; 3],
    corner: [i64; 3],
    blank: &Value,
    max_bytes: u64,
) -> Result<Raster> {
    let bytes = bytes_a_cell(raster.kinds.iter().chain(&raster.values));
    let cells = affordable(size, bytes, max_bytes)?;
    let [_, rows, cols] = raster.size;
    let inside = |axis: usize, at: usize| {
        usize::try_from(corner[axis].saturating_add(at as i64)).ok().filter(|&at| at < size[axis])
    };
    let kept = (0..cols).filter_map(|col| Some((col, inside(2, col)?)));
    let (count, (from, to)) = (kept.clone().count(), kept.min().unwrap_or_default());
    let place = |mut column: Column, blank: &Value| {
        // The blank goes last, so that it has the column's width and no type need be named.
        column.push(blank);
        with_cells!(&mut column, old => {
            let mut new = vec![old.pop().unwrap_or_default(); cells];
            for (index, line) in old.chunks_exact(cols).enumerate() {
                if let Some((layer, row)) = inside(0, index / rows).zip(inside(1, index % rows)) {
                    let start = (layer * size[1] + row) * size[2] + to;
                    new[start..start + count].copy_from_slice(&line[from..from + count]);
                }
            }
            *old = new;
        });
        column
    };
    let values = raster.values.map(|values| match (values.width(), blank) {
        (Width::F64, _) | (_, Value::Int(_) | Value::Char(_)) => place(values, blank),
        _ => place(values, &Value::Int(blank.float().ceil() as i64)),
    });
    let mut missing = raster.missing;
    if !missing.is_empty() {
        let flags = place(Column::U8(missing.into_iter().map(u8::from).collect()), &Value::Int(0));
        missing = (0..cells).map(|index| flags.code(index) != 0).collect();
    }
    Ok(Raster {
        size,
        kinds: raster.kinds.map(|kinds| place(kinds, &Value::Int(0))),
        values,
        missing,
    })
}
