//! A flat grid as its stretches of one kind, for patterns that are vast and mostly blank.

use super::{CellSet, Grid, KINDS, Plane, PlaneSet, TooLarge, plus};
use crate::program::{KindId, Value};

/// So many cells of one kind that is not the first, from this row and column to the right.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Stretch {
    pub row: usize,
    pub col: usize,
    pub length: usize,
    pub kind: usize,
}

impl Stretch {
    /// The longest stretches that these cells make. Each is a row, a column and a kind.
    pub fn joining(cells: impl Iterator<Item = [usize; 3]>) -> impl Iterator<Item = Stretch> {
        let mut cells = cells.filter(|cell| cell[2] != 0).peekable();
        std::iter::from_fn(move || {
            let ([row, col, kind], mut length) = (cells.next()?, 1);
            while cells.next_if_eq(&[row, col + length, kind]).is_some() {
                length += 1;
            }
            Some(Stretch { row, col, length, kind })
        })
    }
}

/// For a flat, endless grid whose blank cells are of the first kind.
impl Grid {
    /// Gives the cells their kinds, and stores only the tiles near these.
    pub fn install_stretches(&mut self, stretches: &[Stretch]) -> Result<(), TooLarge> {
        let kind = |nth| Value::Kind(KindId::new(nth));
        self.planes[KINDS] = Plane::filled(kind(0), self.layout.len());
        let corner = self.corner;
        for stretch in stretches {
            let at = |nth: usize| plus(corner, [0, stretch.row as i64, (stretch.col + nth) as i64]);
            self.cover(at(0), at(stretch.length - 1))?;
            for index in (0..stretch.length).filter_map(|offset| self.layout.index(at(offset))) {
                self.planes[KINDS].set(index, &kind(stretch.kind));
            }
        }
        self.changed(PlaneSet::of(KINDS), CellSet::Everywhere)
    }

    /// The size of the smallest box around all that is not blank, and its stretches in reading order.
    pub fn stretches(&self) -> ([usize; 3], Vec<Stretch>) {
        let Some((low, high)) = self.extent() else { return ([0; 3], Vec::new()) };
        let strips = self.layout.reading_order().filter_map(|strip| self.marked(strip));
        let cells = strips.flat_map(|strip| strip.cells()).map(|(index, [_, row, col])| {
            [row - low[1], col - low[2], self.planes[KINDS].cells.code(index)].map(|n| n as usize)
        });
        let size = std::array::from_fn(|axis| (high[axis] - low[axis] + 1) as usize);
        (size, Stretch::joining(cells).collect())
    }
}
