//! The fast path: rows of plain ASCII that hold no doubt and no mistake.
//!
//! It either adds a whole row or nothing, and leaves every other row to [`super::rows`].
//! A seeded test holds the two against each other.

use super::clean_numbers::NumberRow;
use super::rows::RowShape;
use crate::input::builder::{ByteTables, GridBuilder};
use crate::input::kinds::UNSURE;
use crate::program::Format;

pub(super) struct CleanRows {
    /// For the bytes of the text, and for numbers that fit a byte.
    tables: ByteTables,
    small: ByteTables,
    bytes: Vec<u8>,
    numbers: NumberRow,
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
        let small = ByteTables { kinds: *small, values: std::array::from_fn(|n| n as u8) };
        let numbers = NumberRow::default();
        Self { tables, small, bytes: Vec::new(), numbers, integers: Vec::new(), floats: Vec::new() }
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
                self.integers.resize(width, 0);
                self.add_spaced(line, width, builder)
                    || self.add_small(line, width, builder)
                    || self.numbers.parse(line, &mut self.integers).is_some()
                        && builder.add_codes(&self.integers).is_none()
            }
            Format::Floats => {
                self.floats.resize(width, 0.0);
                self.numbers.parse(line, &mut self.floats).is_some()
                    && builder.add_floats(&self.floats).is_none()
            }
        }
    }

    fn add_small(&mut self, line: &[u8], width: usize, builder: &mut GridBuilder) -> bool {
        self.bytes.resize(width, 0);
        self.numbers.parse_small(line, &mut self.bytes).is_some()
            && builder.add_bytes(&self.bytes, &self.small)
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
