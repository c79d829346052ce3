//! Single writes that are held back until all cells have read, and the way into the grid for them.

use std::ops::Range;

use super::{Address, Border, Grid, Plane, PlaneSet, Strip, TooLarge};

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

    #[inline(always)]
    pub fn name_cell(&mut self, cell: &Address, planes: PlaneSet) {
        if planes != PlaneSet::default() {
            self.cells.push((*cell, planes));
            self.planes = self.planes.union(planes);
        }
    }
}

/// Where single writes go.
pub(crate) trait Sink {
    fn get(&self, plane: usize, index: usize) -> i64;

    /// Adds the plane to those `changed`, unless it has this value there already.
    fn put(&mut self, plane: usize, index: usize, bits: i64, changed: &mut PlaneSet);
}

impl Sink for [Plane] {
    #[inline(always)]
    fn get(&self, plane: usize, index: usize) -> i64 {
        self[plane].cells.bits(index)
    }

    #[inline(always)]
    fn put(&mut self, plane: usize, index: usize, bits: i64, changed: &mut PlaneSet) {
        if self[plane].cells.bits(index) != bits {
            self[plane].set_bits(index, bits);
            *changed = changed.with(plane);
        }
    }
}

pub(crate) struct HeldBack<'a>(pub &'a [Plane], pub &'a mut Vec<Write>);

impl Sink for HeldBack<'_> {
    #[inline(always)]
    fn get(&self, plane: usize, index: usize) -> i64 {
        self.0[plane].cells.bits(index)
    }

    #[inline(always)]
    fn put(&mut self, plane: usize, index: usize, bits: i64, changed: &mut PlaneSet) {
        if self.get(plane, index) != bits {
            self.1.push(Write { index, plane, bits });
            *changed = changed.with(plane);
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
        let is_logged = self.log.covers_all(writes.planes);
        for (cell, planes) in &writes.cells {
            self.follow_up(cell, *planes, is_logged)?;
        }
        Ok(())
    }

    /// Logs the writes to one cell, unless that is done, and follows them into halos.
    #[inline(always)]
    pub fn follow_up(
        &mut self,
        cell: &Address,
        planes: PlaneSet,
        is_logged: bool,
    ) -> Result<(), TooLarge> {
        if !is_logged {
            self.log.note(planes, cell.index, &self.layout);
        }
        if self.layout.border == Border::Closed || self.is_interior(&cell.pos) {
            return Ok(());
        }
        self.follow_one(planes, cell)
    }

    /// Adds the tiles that a cell needs, and refreshes the halos that repeat it.
    #[inline(never)]
    fn follow_one(&mut self, planes: PlaneSet, at: &Address) -> Result<(), TooLarge> {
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
