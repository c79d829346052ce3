//! A column with what is known of its values.

use std::ops::Range;

use fearless_simd::Level;

use super::{BLOCK, Bounds, Column, Lane, Layout, Pos, Width, extremes, minus, with_cells};
use crate::program::{INF, Value};

#[derive(Clone, Debug)]
pub(crate) struct Plane {
    /// Empty until the plane is first given values.
    pub cells: Column,
    /// They cover every value, those of the halo too.
    pub bounds: Bounds,
    /// What a closed halo and a new tile hold.
    pub blank: Value,
}

impl Default for Plane {
    fn default() -> Plane {
        Plane::unused()
    }
}

impl Plane {
    pub fn unused() -> Plane {
        Plane::filled(Value::Int(0), 0)
    }

    pub fn filled(value: Value, len: usize) -> Plane {
        let bounds = Bounds::of(&value).rounded();
        let width = if matches!(value, Value::Float(_)) { Width::F64 } else { bounds.width() };
        let mut plane = Plane { cells: Column::zeros(width, len), bounds, blank: value };
        // Pages of zeros cost nothing until they are written.
        if plane.blank.float() != 0.0 {
            plane.clear(0..len);
        }
        plane
    }

    /// Takes over a column, whatever its order, and looks at its values.
    pub fn holding(cells: Column, blank: Value) -> Plane {
        let found = match &cells {
            Column::F64(floats) if floats.iter().any(|x| x.is_infinite()) => Some(Bounds::ANY),
            Column::F64(_) => None,
            other => with_cells!(other, codes => {
                extremes(Level::new(), codes).map(|(low, high)| match high.int() {
                    INF => {
                        let finite = codes.iter().map(|code| code.int()).filter(|&code| code < INF);
                        Bounds::new(low.int().min(0), finite.max().unwrap_or(0)).or_infinity()
                    }
                    high => Bounds::new(low.int(), high),
                })
            }),
        };
        let bounds = found.unwrap_or_default().hull(Bounds::of(&blank)).rounded();
        let fits = [Width::F64, bounds.width()].contains(&cells.width());
        Plane { cells: if fits { cells } else { cells.converted(bounds.width()) }, bounds, blank }
    }

    pub fn is_used(&self) -> bool {
        self.cells.len() > 0
    }

    pub fn bytes(&self) -> usize {
        self.cells.len() * self.cells.width().bytes()
    }

    /// Makes room for values within these bounds.
    #[inline]
    pub fn admit(&mut self, bounds: Bounds) {
        if !self.bounds.covers(bounds) {
            self.bounds = self.bounds.hull(bounds).rounded();
            self.cells.widen(self.bounds.width());
        }
    }

    #[inline]
    pub fn set(&mut self, index: usize, value: &Value) {
        self.admit(Bounds::of(value));
        self.cells.set(index, value);
    }

    /// As [`Plane::set`], for a value as [`Value::bits`] gives it.
    #[inline(always)]
    pub fn set_bits(&mut self, index: usize, bits: i64) {
        match &mut self.cells {
            Column::U8(cells) if bits as u64 <= self.bounds.high as u64 => {
                cells[index] = bits as u8
            }
            _ => self.set_wide(index, bits),
        }
    }

    #[inline(never)]
    fn set_wide(&mut self, index: usize, bits: i64) {
        self.admit(self.bounds_of(bits));
        with_cells!(&mut self.cells, cells => cells[index] = Lane::from_bits(bits));
    }

    /// The bounds of one of its values.
    #[inline]
    pub fn bounds_of(&self, bits: i64) -> Bounds {
        match self.cells {
            Column::F64(_) => Bounds::of(&Value::Float(f64::from_bits(bits as u64))),
            _ => Bounds::new(bits, bits),
        }
    }

    pub fn clear(&mut self, indices: Range<usize>) {
        let blank = self.blank.bits();
        with_cells!(&mut self.cells, cells => cells[indices].fill(Lane::from_bits(blank)));
    }

    /// Grows to `len` with blank cells.
    pub fn extend(&mut self, len: usize) {
        let blank = self.blank.bits();
        with_cells!(&mut self.cells, cells => cells.resize(len, Lane::from_bits(blank)));
    }

    /// The first and the last of these cells that is not blank, counted from the first.
    pub fn marked(&self, indices: Range<usize>) -> Option<(usize, usize)> {
        fn ends<T: Lane>(cells: &[T], blank: T) -> Option<(usize, usize)> {
            // The fold has no early exit, so it is vector code; most strips end here.
            if !cells.iter().fold(false, |marked, &cell| marked | (cell != blank)) {
                return None;
            }
            let is_marked = |cell: &T| *cell != blank;
            Some((cells.iter().position(is_marked)?, cells.iter().rposition(is_marked)?))
        }
        with_cells!(&self.cells, cells => ends(&cells[indices], Lane::from_bits(self.blank.bits())))
    }

    /// Spreads cells that are in reading order out into a layout of one slab, in place.
    pub fn spread(&mut self, layout: &Layout) {
        let [layers, rows, cols] = layout.slab;
        self.extend(layout.len());
        with_cells!(&mut self.cells, cells => {
            for line in (0..layers * rows).rev() {
                let to = layout.local_index(0, [(line / rows) as i64, (line % rows) as i64, 0]);
                cells.copy_within(line * cols..(line + 1) * cols, to);
            }
        });
        layout.gaps(0..layout.len(), |gap| self.clear(gap));
    }

    /// The cells of a box, in reading order. Those that are not stored are blank.
    pub fn cut(&self, layout: &Layout, corner: Pos, size: [usize; 3]) -> Column {
        let mut part = Plane {
            cells: Column::zeros(self.cells.width(), 0),
            bounds: self.bounds,
            blank: self.blank.clone(),
        };
        part.extend(size.iter().product());
        let [layers, rows, cols] = size.map(|side| side as i64);
        for strip in layout.all_strips() {
            let [layer, row, col] = minus(strip.pos, corner);
            let (start, end) = (col.max(0), cols.min(col + strip.len as i64));
            if (0..layers).contains(&layer) && (0..rows).contains(&row) && start < end {
                let from = strip.index + (start - col) as usize;
                part.cells.copy_from(
                    ((layer * rows + row) * cols + start) as usize,
                    &self.cells,
                    from..from + (end - start) as usize,
                );
            }
        }
        part.cells
    }

    /// Brings the halos that repeat these cells up to date, and tells `copied` where they are.
    #[inline]
    pub fn mirror(
        &mut self,
        layout: &Layout,
        strip: super::Strip,
        mut copied: impl FnMut(Range<usize>),
    ) {
        layout.images(strip, |from, to| {
            copied(to..to + from.len());
            with_cells!(&mut self.cells, cells => {
                if from.len() == 1 { cells[to] = cells[from.start] } else { cells.copy_within(from, to) }
            });
        });
    }

    pub fn mirror_all(&mut self, layout: &Layout) {
        if layout.border != super::Border::Closed && self.is_used() {
            with_cells!(&mut self.cells, cells => layout.all_images(|from, to| {
                if from.len() == 1 { cells[to] = cells[from.start] } else { cells.copy_within(from, to) }
            }));
        }
    }
}

impl Column {
    pub fn bytes(&self) -> &[u8] {
        with_cells!(self, cells => bytemuck::cast_slice(cells))
    }

    pub fn bytes_mut(&mut self) -> &mut [u8] {
        with_cells!(self, cells => bytemuck::cast_slice_mut(cells))
    }

    /// Copies cells from a column of the same width.
    pub fn copy_from(&mut self, to: usize, source: &Column, from: Range<usize>) {
        let size = self.width().bytes();
        self.bytes_mut()[to * size..][..from.len() * size]
            .copy_from_slice(&source.bytes()[from.start * size..from.end * size]);
    }

    /// Whether these cells equal the same cells of a column of the same width.
    pub fn agrees(&self, other: &Column, indices: Range<usize>) -> bool {
        if let (Column::F64(ours), Column::F64(theirs)) = (self, other) {
            // A test after each pair would keep the loop from being vectorized.
            let mut blocks = ours[indices.clone()].chunks(BLOCK).zip(theirs[indices].chunks(BLOCK));
            return blocks
                .all(|(a, b)| a.iter().zip(b).fold(true, |agree, (a, b)| agree & (a == b)));
        }
        let size = self.width().bytes();
        let bytes = indices.start * size..indices.end * size;
        self.bytes()[bytes.clone()] == other.bytes()[bytes]
    }
}
