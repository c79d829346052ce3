//! The fast path: rows of plain ASCII that hold no doubt and no mistake.
//!
//! It either adds a whole row or nothing, and leaves every other row to [`super::rows`].
//! A seeded test holds the two against each other.

use super::rows::RowShape;
use crate::input::builder::{ByteTables, GridBuilder};
use crate::input::kinds::UNSURE;
use crate::program::Format;

/// Up to this many digits fit a float exactly, so one division rounds a decimal correctly.
const EXACT_DIGITS: usize = 15;
const POWERS_OF_TEN: [f64; EXACT_DIGITS + 1] =
    [1e0, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15];

pub(super) struct CleanRows {
    tables: ByteTables,
    bytes: Vec<u8>,
    integers: Vec<i64>,
    floats: Vec<f64>,
}

impl CleanRows {
    pub fn new(shape: &RowShape, builder: &GridBuilder) -> Self {
        let mut values = [UNSURE; 256];
        if shape.format == Format::Chars {
            (b' '..=b'~').for_each(|byte| values[usize::from(byte)] = byte);
            for (byte, is_cell) in
                [(b' ', shape.space_may_be_cell), (b',', shape.comma_may_be_cell)]
            {
                values[usize::from(byte)] = if is_cell { byte } else { UNSURE };
            }
        } else {
            (0..10).for_each(|digit| values[usize::from(b'0' + digit)] = digit);
        }
        let small = &builder.finder.small;
        let kinds = values.map(|v| if v == UNSURE { UNSURE } else { small[usize::from(v)] });
        let tables = ByteTables { kinds, values };
        Self { tables, bytes: Vec::new(), integers: Vec::new(), floats: Vec::new() }
    }

    /// Adds the line if it is a clean row of `width` cells.
    pub fn add(
        &mut self,
        line: &[u8],
        width: usize,
        shape: &RowShape,
        builder: &mut GridBuilder,
    ) -> bool {
        if shape.space_may_be_cell {
            let ends_in_cell = shape.space_is_named || line.last() != Some(&b' ');
            let is_clean = shape.indent.unwrap_or(0) == 0 && ends_in_cell && line.len() == width;
            return is_clean && builder.add_bytes(line, &self.tables);
        }
        let line = line.trim_ascii();
        match shape.format {
            Format::Chars | Format::Digits if line.len() == width => {
                builder.add_bytes(line, &self.tables)
            }
            Format::Chars | Format::Digits => self.add_spaced(line, width, builder),
            Format::Numbers => {
                self.add_spaced(line, width, builder)
                    || parse_row(line, width, &mut self.integers, integer)
                        && builder.add_codes(&self.integers).is_none()
            }
            Format::Floats => {
                parse_row(line, width, &mut self.floats, float)
                    && builder.add_floats(&self.floats).is_none()
            }
        }
    }

    /// Cells of one byte, with one space between every two.
    fn add_spaced(&mut self, line: &[u8], width: usize, builder: &mut GridBuilder) -> bool {
        if line.len() + 1 != 2 * width {
            return false;
        }
        let (pairs, last) = line.as_chunks::<2>();
        let pairs = pairs.iter().map(|&pair| u16::from_le_bytes(pair));
        let strays = pairs.clone().fold(0, |strays, pair| strays | (pair ^ u16::from(b' ') << 8));
        self.bytes.clear();
        self.bytes.extend(pairs.map(|pair| pair as u8));
        self.bytes.extend(last);
        strays >> 8 == 0 && builder.add_bytes(&self.bytes, &self.tables)
    }
}

/// Reads exactly `width` numbers, with spaces, tabs or one comma between them.
#[inline]
fn parse_row<T: Copy + Default>(
    line: &[u8],
    width: usize,
    row: &mut Vec<T>,
    number: impl Fn(&[u8], usize) -> Option<(T, usize)>,
) -> bool {
    if width > line.len() {
        return false;
    }
    row.resize(width, T::default());
    let mut at = 0;
    for cell in row {
        let parsed = number(line, at).or_else(|| {
            let spaces = line.get(at..)?.iter().take_while(|&&b| b == b' ' || b == b'\t').count();
            number(line, at + spaces)
        });
        let Some((value, end)) = parsed else { return false };
        if !matches!(line.get(end), Some(b' ' | b',' | b'\t') | None) {
            return false;
        }
        (*cell, at) = (value, end + 1);
    }
    at > line.len()
}

/// Appends the digits from `at` on to `value`, and gives their end.
#[inline(always)]
fn digits(line: &[u8], mut at: usize, value: &mut i64) -> usize {
    while let Some(digit @ 0..=9) = line.get(at).map(|byte| byte.wrapping_sub(b'0')) {
        *value = value.wrapping_mul(10).wrapping_add(digit.into());
        at += 1;
    }
    at
}

#[inline(always)]
fn integer(line: &[u8], at: usize) -> Option<(i64, usize)> {
    let is_negative = line.get(at) == Some(&b'-');
    let (start, mut value) = (at + usize::from(is_negative), 0);
    let end = digits(line, start, &mut value);
    (1..=18).contains(&(end - start)).then(|| (if is_negative { -value } else { value }, end))
}

#[inline(always)]
fn float(line: &[u8], at: usize) -> Option<(f64, usize)> {
    let is_negative = line.get(at) == Some(&b'-');
    let (start, mut value) = (at + usize::from(is_negative), 0);
    let point = digits(line, start, &mut value);
    let (mut end, mut decimals) = (point, 0);
    if line.get(point) == Some(&b'.') {
        end = digits(line, point + 1, &mut value);
        decimals = end - point - 1;
    }
    let is_exact = (1..=EXACT_DIGITS).contains(&(point - start + decimals));
    if !is_exact || matches!(line.get(end), Some(b'e' | b'E')) {
        return long_float(line, at);
    }
    Some(((if is_negative { -value } else { value }) as f64 / POWERS_OF_TEN[decimals], end))
}

#[inline(never)]
fn long_float(line: &[u8], at: usize) -> Option<(f64, usize)> {
    let word = line.get(at..)?.split(|byte| matches!(byte, b' ' | b',' | b'\t')).next()?;
    Some((crate::input::number::float(str::from_utf8(word).ok()?)?, at + word.len()))
}
