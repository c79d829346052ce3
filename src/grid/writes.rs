//! Single writes that are held back until all cells have read, and the way into the grid for them.

use std::ops::Range;

use super::{Address, Border, Grid, PlaneSet, Strip, TooLarge};

/// A value as [`Value::bits`](crate::program::Value::bits) gives it, and where it goes.
#[derive(Clone, Copy)]
pub(crate) struct Write {
    pub index: usize,
    pub plane: usize,
    pub bits: i64,
}

#[derive(Default)]
pub(crate) struct Writes {
    pub values: Vec<Write>,
    /// The cells that they go to, each with the planes that change there.
    pub cells: Vec<(Address, PlaneSet)>,
    pub planes: PlaneSet,
}

impl Writes {
    #[inline(always)]
    pub fn clear(&mut self) {
        self.values.clear();
        self.cells.clear();
        self.planes = PlaneSet::default();
    }

    #[inline(always)]
    pub fn is_empty(&self) -> bool {
        self.planes == PlaneSet::default()
    }

    /// Holds a value back, and adds its plane to those that [`Writes::name_cell`] is to be given.
    #[inline(always)]
    pub fn hold(&mut self, index: usize, plane: usize, bits: i64, planes: &mut PlaneSet) {
        self.values.push(Write { index, plane, bits });
        *planes = planes.with(plane);
    }

    #[inline(always)]
    pub fn name_cell(&mut self, cell: &Address, planes: PlaneSet) {
        if planes != PlaneSet::default() {
            self.cells.push((*cell, planes));
            self.planes = self.planes.union(planes);
        }
    }
}

impl Grid {
    /// Makes the writes, and logs them.
    #[inline(always)]
    pub fn apply(&mut self, writes: &Writes) -> Result<(), TooLarge> {
        for write in &writes.values {
            self.planes[write.plane].set_bits(write.index, write.bits);
        }
        if !self.log.covers_all(writes.planes) {
            self.log_each(writes);
        }
        if self.layout.border != Border::Closed {
            for (cell, planes) in &writes.cells {
                if !self.is_interior(&cell.pos) {
                    self.follow_one(*planes, cell)?;
                }
            }
        }
        Ok(())
    }

    /// Writes one value, and logs that.
    pub fn set(&mut self, plane: usize, at: Address, bits: i64) -> Result<(), TooLarge> {
        self.planes[plane].set_bits(at.index, bits);
        self.log.note(PlaneSet::of(plane), at.index, &self.layout);
        if self.layout.border == Border::Closed || self.is_interior(&at.pos) {
            return Ok(());
        }
        self.follow_one(PlaneSet::of(plane), &at)
    }

    #[inline(never)]
    fn log_each(&mut self, writes: &Writes) {
        for (cell, planes) in &writes.cells {
            self.log.note(*planes, cell.index, &self.layout);
        }
    }

    /// Adds the tiles that a cell needs, and refreshes the halos that repeat it.
    #[inline(never)]
    pub(super) fn follow_one(&mut self, planes: PlaneSet, at: &Address) -> Result<(), TooLarge> {
        let strip = Strip { index: at.index, len: 1, pos: at.pos };
        if self.layout.border == Border::Tiled && self.marked(strip).is_some() {
            self.surround(strip)?;
        }
        for (number, plane) in self.planes.iter_mut().enumerate() {
            if planes.has(number) && plane.is_used() {
                let note = |image: Range<usize>| self.log.note(planes, image.start, &self.layout);
                plane.mirror(&self.layout, strip, note);
            }
        }
        Ok(())
    }
}
