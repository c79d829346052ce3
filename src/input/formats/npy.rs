//! NumPy's `.npy`: a one-line Python dictionary, then the array's bytes.
//!
//! Only plain arrays of numbers are grids, so the three keys are looked up, not parsed as Python.

use super::{Collector, ReadOptions, affordable, damaged};
use crate::diagnostic::{Diagnostic, Result, quoted};
use crate::input::{GridFile, Meaning};
use crate::program::{INF, Value};

struct Layout<'a> {
    dtype: &'a str,
    is_fortran: bool,
    shape: Vec<usize>,
    data: &'a [u8],
}

pub(super) fn read(name: &str, bytes: &[u8], options: &ReadOptions) -> Result<GridFile> {
    let Some(Layout { dtype, is_fortran, shape, data }) = layout(bytes) else {
        let help = if bytes.starts_with(b"PK") {
            "it is an .npz archive; save one array with `numpy.save`"
        } else {
            "save a plain array of numbers with `numpy.save`"
        };
        return Err(damaged(format!("{name} is not a NumPy array of numbers"), help));
    };
    let size = match shape[..] {
        [rows, cols] if rows > 0 && cols > 0 => [1, rows, cols],
        [layers, rows, cols] if !shape.contains(&0) => [layers, rows, cols],
        _ => {
            let message = format!("{name} has the shape {shape:?}, which is not that of a grid");
            return Err(damaged(message, "a grid has 2 or 3 dimensions; use `reshape`"));
        }
    };
    let (width, decode) = element(dtype.trim_start_matches(['<', '>', '|', '=']))
        .ok_or_else(|| unknown_type(name, dtype))?;
    let count = affordable(name, size, width, options)?;
    if data.len() as u64 != count as u64 * width as u64 {
        let (wanted, found) = (count as u64 * width as u64, data.len());
        let message = format!("{name} has {found} bytes of values, but its shape needs {wanted}");
        return Err(damaged(message, "check that it was saved whole, and holds one array"));
    }

    let ([layers, rows, cols], is_big_endian) = (size, dtype.starts_with('>'));
    let strides = if is_fortran { [1, layers, layers * rows] } else { [rows * cols, cols, 1] };
    let mut cells = Collector::new();
    for line in 0..layers * rows {
        let start = line / rows * strides[0] + line % rows * strides[1];
        for col in 0..cols {
            let bytes = data[(start + col * strides[2]) * width..][..width].iter();
            let append = |bits: u64, &byte: &u8| bits << 8 | u64::from(byte);
            let bits = if is_big_endian { bytes.fold(0, append) } else { bytes.rfold(0, append) };
            cells.push(&decode(bits).ok_or_else(|| {
                let message = format!("{name} holds an integer beyond ±(2^63 − 2)");
                damaged(message, "if it may be rounded, save it as floats: `array.astype(float)`")
            })?);
        }
    }
    let mut grid = cells.finish(name, size, Meaning::Numbers);
    grid.header.is_layered = shape.len() == 3;
    Ok(grid)
}

fn unknown_type(name: &str, dtype: &str) -> Box<Diagnostic> {
    let message = format!("{name} holds values of the type {}", quoted(dtype));
    damaged(message, "a grid holds truths, integers or floats; convert it with `astype`")
}

fn layout(bytes: &[u8]) -> Option<Layout<'_>> {
    let (length, rest) = match bytes.strip_prefix(b"\x93NUMPY")? {
        [1, _, a, b, rest @ ..] => (u32::from_le_bytes([*a, *b, 0, 0]), rest),
        [2 | 3, _, a, b, c, d, rest @ ..] => (u32::from_le_bytes([*a, *b, *c, *d]), rest),
        _ => return None,
    };
    let (header, data) = rest.split_at_checked(length as usize)?;
    let header = str::from_utf8(header).ok()?;
    let after = |key| Some(header.split_once(key)?.1.split_once(':')?.1.trim_start());
    let dtype = after("descr")?.strip_prefix(['\'', '"'])?.split(['\'', '"']).next()?;
    let order = after("fortran_order")?;
    let is_fortran = order.starts_with("True");
    let sides = after("shape")?.strip_prefix('(')?.split_once(')')?.0.split(',').map(str::trim);
    let sides = sides.filter(|side| !side.is_empty()).take(8);
    let shape = sides.map(|side| side.trim_end_matches('L').parse().ok()).collect::<Option<_>>()?;
    (is_fortran || order.starts_with("False")).then_some(Layout { dtype, is_fortran, shape, data })
}

type Decode = fn(u64) -> Option<Value>;

/// The width of a type, and what its bits mean.
fn element(dtype: &str) -> Option<(usize, Decode)> {
    fn integer(n: i64) -> Option<Value> {
        (1 - INF..INF).contains(&n).then_some(Value::Int(n))
    }
    let decode: Decode = match dtype {
        "b1" => |bits| integer((bits != 0).into()),
        "u1" | "u2" | "u4" | "u8" => |bits| integer(bits.try_into().ok()?),
        "i1" => |bits| integer((bits as i8).into()),
        "i2" => |bits| integer((bits as i16).into()),
        "i4" => |bits| integer((bits as i32).into()),
        "i8" => |bits| integer(bits as i64),
        "f2" => |bits| Some(Value::Float(half(bits))),
        "f4" => |bits| Some(Value::Float(f32::from_bits(bits as u32).into())),
        "f8" => |bits| Some(Value::Float(f64::from_bits(bits))),
        _ => return None,
    };
    Some((dtype[1..].parse().ok()?, decode))
}

pub(super) fn half(bits: u64) -> f64 {
    let (exponent, fraction) = ((bits >> 10 & 31) as i32, (bits & 1023) as f64);
    let size = match exponent {
        0 => libm::scalbn(fraction, -24),
        31 if fraction == 0.0 => f64::INFINITY,
        31 => f64::NAN,
        _ => libm::scalbn(1024.0 + fraction, exponent - 25),
    };
    if bits >> 15 == 0 { size } else { -size }
}
