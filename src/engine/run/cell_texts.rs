//! The rows of a printed grid. A grid has few distinct values, so a direct-mapped cache holds the
//! text of each, and a cell costs one copy of a fixed size.

use std::ops::Range;

use crate::grid::{Column, Lane, with_cells};

const MOST_SLOTS: usize = 1 << 12;
const LONGEST: usize = 16;

/// A code, and its text with the separator. No value has the code `i64::MIN`.
#[derive(Clone, Copy)]
struct Slot {
    code: i64,
    bytes: [u8; LONGEST],
    len: usize,
}

pub(super) struct CellTexts<'s> {
    slots: Vec<Slot>,
    separator: &'s str,
}

impl<'s> CellTexts<'s> {
    pub fn new(cells: usize, separator: &'s str) -> Self {
        let empty = Slot { code: i64::MIN, bytes: [0; LONGEST], len: 0 };
        CellTexts {
            slots: vec![empty; (cells / 16).next_power_of_two().clamp(64, MOST_SLOTS)],
            separator,
        }
    }

    /// `text_of` writes the value with a code.
    pub fn row(
        &mut self,
        cells: &Column,
        indices: Range<usize>,
        text_of: &dyn Fn(i64) -> String,
    ) -> String {
        let (mut row, mask) =
            (Vec::with_capacity(4 * indices.len() + LONGEST), self.slots.len() - 1);
        with_cells!(cells, cells => for cell in &cells[indices] {
            let slot = &self.slots[cell.int() as usize & mask];
            if slot.code == cell.int() {
                let end = row.len() + slot.len;
                row.extend_from_slice(&slot.bytes);
                row.truncate(end);
            } else {
                self.add(cell.int(), text_of(cell.int()), &mut row);
            }
        });
        row.truncate(row.len().saturating_sub(self.separator.len()));
        String::from_utf8(row).expect("it is made of whole texts")
    }

    #[inline(never)]
    fn add(&mut self, code: i64, text: String, row: &mut Vec<u8>) {
        let (text, place) = (text + self.separator, code as usize & (self.slots.len() - 1));
        row.extend_from_slice(text.as_bytes());
        if let Some(bytes) = self.slots[place].bytes.get_mut(..text.len()) {
            bytes.copy_from_slice(text.as_bytes());
            (self.slots[place].code, self.slots[place].len) = (code, text.len());
        }
    }
}
