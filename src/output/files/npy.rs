//! NumPy's `.npy`: 64-bit integers, or floats if any cell is a fraction, infinite or missing.

use std::io::{self, Write};

use super::value_at;
use crate::input::GridFile;
use crate::program::Value;

/// The magic, the version and the header's length.
const PREAMBLE: usize = 10;

pub(super) fn is_whole(grid: &GridFile) -> bool {
    let mut values = (0..grid.values.len()).map(|index| value_at(grid, index));
    values.all(|value| matches!(value, Some(n @ Value::Int(_)) if !n.is_infinite()))
}

pub(super) fn write(grid: &GridFile, out: &mut impl Write) -> io::Result<()> {
    let values = || (0..grid.values.len()).map(|index| value_at(grid, index));
    let is_whole = is_whole(grid);
    let shape = match grid.size {
        [1, rows, cols] if !grid.header.is_layered => format!("{rows}, {cols}"),
        [layers, rows, cols] => format!("{layers}, {rows}, {cols}"),
    };
    let dtype = if is_whole { "<i8" } else { "<f8" };
    let header = format!("{{'descr': '{dtype}', 'fortran_order': False, 'shape': ({shape}), }}");
    let width = (PREAMBLE + header.len() + 1).next_multiple_of(64) - PREAMBLE - 1;
    out.write_all(b"\x93NUMPY\x01\x00")?;
    out.write_all(&(width as u16 + 1).to_le_bytes())?;
    writeln!(out, "{header:width$}")?;
    values().try_for_each(|value| {
        out.write_all(&match value {
            Some(value) if is_whole => value.code().to_le_bytes(),
            value => value.map_or(f64::NAN, |value| value.float()).to_le_bytes(),
        })
    })
}
