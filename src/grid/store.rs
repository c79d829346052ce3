//! The cells of a run: a layout, a plane for each thing that a cell has, and a log of changes.

use std::ops::Range;

use super::{
    BLOCK, Border, Bounds, CellSet, Column, Lane, Layout, Log, Plane, PlaneSet, Pos, Strip,
    each_word, minus, plus, span_of, with_cells,
};
use crate::program::{FieldId, Type, Value};

pub(crate) const KINDS: usize = 0;
/// The time at which each cell took its kind. Unused unless the file needs ages.
pub(crate) const SINCE: usize = 1;

pub(crate) fn plane_of(field: FieldId) -> usize {
    2 + field.index()
}

/// An endless grid would need this many bytes, which is more than it may use.
#[derive(Clone, Copy, Debug)]
pub(crate) struct TooLarge(pub u64);

#[derive(Clone, Debug)]
pub(crate) struct Grid {
    /// The size as read or filled.
    pub size: [usize; 3],
    /// Where the first cell that was read lies. It is not zero only on an endless grid.
    pub corner: Pos,
    pub layout: Layout,
    pub planes: Vec<Plane>,
    pub log: Log,
    /// Counts the times that cells moved in memory.
    pub epoch: u64,
    /// An endless grid stores every cell this near to one that is not blank.
    reach: Pos,
    /// Along each axis of a slab: the first place that is as far from its border, and how many are.
    interior: [(i64, u64); 3],
    max_bytes: u64,
}

impl Grid {
    /// A grid whose planes are all unused.
    pub fn new(size: [usize; 3], layout: Layout, fields: usize, max_bytes: u64) -> Grid {
        let planes = vec![Plane::unused(); 2 + 2 * fields];
        let reach = layout.halo.map(|halo| halo as i64);
        let mut grid = Grid {
            size,
            corner: [0; 3],
            layout,
            planes,
            log: Log::default(),
            epoch: 0,
            reach,
            interior: [(0, 0); 3],
            max_bytes,
        };
        grid.set_reach(reach);
        grid
    }

    /// Where a field's mask lies: a plane of truths that says which of its values are missing.
    pub fn place_for_mask(&self, field: FieldId) -> usize {
        self.planes.len() / 2 + 1 + field.index()
    }

    /// A field has a mask only if it began with a missing value, so other runs pay nothing.
    #[inline]
    pub fn mask_of(&self, field: FieldId) -> Option<usize> {
        let mask = self.place_for_mask(field);
        self.planes.get(mask).is_some_and(Plane::is_used).then_some(mask)
    }

    #[inline]
    pub fn is_missing(&self, field: FieldId, pos: Pos) -> bool {
        self.mask_of(field).is_some_and(|mask| self.get(mask, pos, Type::Truth).is_true())
    }

    pub fn reach(&self) -> Pos {
        self.reach
    }

    pub fn bytes(&self) -> u64 {
        self.planes.iter().map(|plane| plane.bytes() as u64).sum()
    }

    /// A value of a stored cell, or else the plane's blank one.
    #[inline]
    pub fn get(&self, plane: usize, pos: Pos, ty: Type) -> Value {
        match self.layout.index(pos) {
            Some(index) => self.planes[plane].cells.get(index, ty),
            None => self.planes[plane].blank.clone(),
        }
    }

    /// Fills a plane from a column of the grid's size, in reading order.
    pub fn install(&mut self, plane: usize, cells: Column, blank: Value) -> Result<(), TooLarge> {
        let mut source = Plane::holding(cells, blank);
        if self.layout.border == Border::Tiled {
            self.cover(self.corner, plus(self.corner, self.size.map(|side| side as i64 - 1)))?;
            let mut tiled = self.blank_like(&source);
            let [_, rows, cols] = self.size;
            for strip in self.strips_as_read() {
                let [layer, row, col] = minus(strip.pos, self.corner).map(|n| n as usize);
                let from = (layer * rows + row) * cols + col;
                tiled.cells.copy_from(strip.index, &source.cells, from..from + strip.len);
            }
            source = tiled;
        } else {
            source.spread(&self.layout);
        }
        self.planes[plane] = source;
        self.changed(PlaneSet::of(plane), CellSet::Everywhere)
    }

    pub fn cut(&self, plane: usize, corner: Pos, size: [usize; 3]) -> Column {
        self.planes[plane].cut(&self.layout, corner, size)
    }

    fn blank_like(&self, model: &Plane) -> Plane {
        let mut plane = Plane::filled(model.blank.clone(), self.layout.len());
        plane.admit(model.bounds);
        plane.cells.widen(model.cells.width());
        plane
    }

    /// The stored cells of the grid as it was read or filled, in reading order.
    fn strips_as_read(&self) -> impl Iterator<Item = Strip> {
        self.layout.reading_order().filter_map(|strip| {
            let (at, cols) = (minus(strip.pos, self.corner), self.size[2] as i64);
            let inside = (0..2).all(|axis| (0..self.size[axis] as i64).contains(&at[axis]));
            let (first, end) = ((-at[2]).max(0), (cols - at[2]).min(strip.len as i64));
            (inside && first < end).then(|| Strip {
                index: strip.index + first as usize,
                pos: plus(strip.pos, [0, 0, first]),
                len: (end - first) as usize,
            })
        })
    }

    /// Writes one value to some cells of a grid that does not grow, and logs that.
    #[inline]
    pub fn fill(&mut self, plane: usize, cells: &[u32], value: &Value) {
        let (target, bits) = (&mut self.planes[plane], value.bits());
        target.admit(Bounds::of(value));
        with_cells!(&mut target.cells, values => {
            cells.iter().for_each(|&cell| values[cell as usize] = Lane::from_bits(bits))
        });
        self.log.note_all(PlaneSet::of(plane), cells, &self.layout);
        for &cell in cells.iter().take_while(|_| self.layout.border == Border::Wrap) {
            let strip =
                Strip { index: cell as usize, len: 1, pos: self.layout.position(cell as usize) };
            if !self.is_interior(&strip.pos) {
                let note = |image: Range<usize>| {
                    self.log.note(PlaneSet::of(plane), image.start, &self.layout)
                };
                self.planes[plane].mirror(&self.layout, strip, note);
            }
        }
    }

    /// Whether no halo repeats this cell, and it needs no tile but its own.
    #[inline(always)]
    pub(super) fn is_interior(&self, pos: &Pos) -> bool {
        let (local, mut is_interior) = (self.layout.within_slab(pos), true);
        for (axis, (first, count)) in self.interior.into_iter().enumerate() {
            is_interior &= ((local[axis] - first) as u64) < count;
        }
        is_interior
    }

    fn set_reach(&mut self, reach: Pos) {
        let along = |axis: usize| {
            (
                reach[axis],
                (self.layout.slab[axis] as u64)
                    .saturating_sub((reach[axis] as u64).saturating_mul(2)),
            )
        };
        (self.reach, self.interior) = (reach, std::array::from_fn(along));
    }

    /// Follows up writes to these planes: adds tiles, refreshes halos and logs the change.
    pub fn changed(&mut self, planes: PlaneSet, mut places: CellSet) -> Result<(), TooLarge> {
        if places.is_empty() {
            return Ok(());
        }
        if self.layout.border != Border::Closed {
            self.follow_into_halos(planes, &mut places)?;
        }
        self.log.push(planes, places, self.layout.cells());
        Ok(())
    }

    fn follow_into_halos(
        &mut self,
        planes: PlaneSet,
        places: &mut CellSet,
    ) -> Result<(), TooLarge> {
        let layout = &self.layout;
        let strips: Vec<Strip> = match &*places {
            CellSet::Cells(cells) => cells
                .iter()
                .map(|&i| Strip { index: i as usize, len: 1, pos: layout.position(i as usize) })
                .filter(|&strip| self.nears_border(strip))
                .collect(),
            CellSet::Blocks(blocks) => {
                let strips = blocks.iter().flat_map(|block| layout.strips(span_of(block)));
                strips.filter(|&strip| self.nears_border(strip)).collect()
            }
            CellSet::Everywhere => return self.follow_everywhere(planes),
        };
        if self.layout.border == Border::Tiled {
            for &strip in &strips {
                if let Some(marked) = self.marked(strip) {
                    self.surround(marked)?;
                }
            }
        }
        let written = self.planes.iter_mut().enumerate();
        let written = written.filter(|(number, plane)| planes.has(*number) && plane.is_used());
        for (nth, (_, plane)) in written.enumerate() {
            for &strip in &strips {
                plane.mirror(&self.layout, strip, |image| match places {
                    CellSet::Cells(cells) if nth == 0 => cells.push(image.start as u32),
                    CellSet::Blocks(blocks) if nth == 0 => {
                        each_word(image, |block, bits| blocks.push((block as u32, bits)))
                    }
                    _ => {}
                });
            }
        }
        Ok(())
    }

    fn follow_everywhere(&mut self, planes: PlaneSet) -> Result<(), TooLarge> {
        let tiles = if self.layout.border == Border::Tiled { self.layout.slabs() } else { 0 };
        for tile in 0..tiles {
            let last = self.layout.slab.map(|side| side as i64 - 1);
            let cells =
                self.layout.local_index(tile, [0; 3])..self.layout.local_index(tile, last) + 1;
            let corner = self.layout.position(cells.start);
            let mut around = self
                .layout
                .tiles_over(minus(corner, self.reach), plus(plus(corner, last), self.reach));
            if !around.all(|other| self.layout.index(other).is_some())
                && let Some((low, high)) = self.extent_of(self.layout.strips(cells))
            {
                self.cover(minus(low, self.reach), plus(high, self.reach))?;
            }
        }
        let written = self.planes.iter_mut().enumerate();
        for (_, plane) in written.filter(|(number, _)| planes.has(*number)) {
            plane.mirror_all(&self.layout);
        }
        Ok(())
    }

    fn nears_border(&self, strip: Strip) -> bool {
        let [layer, row, col] = strip.pos;
        !(self.is_interior(&strip.pos)
            && self.is_interior(&[layer, row, col + strip.len as i64 - 1]))
    }

    /// The part of a strip from its first cell that is not blank to its last.
    pub fn marked(&self, strip: Strip) -> Option<Strip> {
        // A cell that has become blank again is blank, whatever its age.
        let used =
            self.planes.iter().enumerate().filter(|(n, plane)| *n != SINCE && plane.is_used());
        let ends = used.filter_map(|(_, plane)| plane.marked(strip.indices()));
        let (first, last) = ends.reduce(|a, b| (a.0.min(b.0), a.1.max(b.1)))?;
        let pos = plus(strip.pos, [0, 0, first as i64]);
        Some(Strip { index: strip.index + first, len: last - first + 1, pos })
    }

    /// The corners of the smallest box around the cells that are not blank.
    pub fn extent(&self) -> Option<(Pos, Pos)> {
        self.extent_of(self.layout.all_strips())
    }

    fn extent_of(&self, strips: impl Iterator<Item = Strip>) -> Option<(Pos, Pos)> {
        let marked = strips.filter_map(|strip| self.marked(strip));
        box_around(
            marked.flat_map(|strip| [strip.pos, plus(strip.pos, [0, 0, strip.len as i64 - 1])]),
        )
    }

    pub(super) fn surround(&mut self, strip: Strip) -> Result<(), TooLarge> {
        let last = plus(strip.pos, [0, 0, strip.len as i64 - 1]);
        self.cover(minus(strip.pos, self.reach), plus(last, self.reach))
    }

    /// Adds the tiles that the box from `low` to `high` needs.
    pub fn cover(&mut self, low: Pos, high: Pos) -> Result<(), TooLarge> {
        let before = self.layout.len();
        let cell_bytes = (self.bytes() / before as u64).max(1);
        let fits = |len: u64| {
            // A growing column may be copied, and a pass writes into a second one.
            let bytes = len.saturating_mul(3 * cell_bytes);
            if bytes > self.max_bytes || len > u64::from(u32::MAX) {
                Err(TooLarge(bytes))
            } else {
                Ok(())
            }
        };
        fits((0..3).fold(1, |cells: u64, axis| {
            cells.saturating_mul(high[axis].abs_diff(low[axis]).max(1))
        }))?;
        for corner in self.layout.tiles_over(low, high) {
            self.layout.add_tile(corner);
        }
        let len = self.layout.len();
        if len > before {
            fits(len as u64)?;
            self.planes
                .iter_mut()
                .filter(|plane| plane.is_used())
                .for_each(|plane| plane.extend(len));
            let added = before / BLOCK - 1..len / BLOCK - 1;
            let added = CellSet::Blocks(added.map(|block| (block as u32, u64::MAX)).collect());
            self.log.push(PlaneSet::ALL, added, self.layout.cells());
        }
        Ok(())
    }

    /// Makes an endless grid store every cell this near to one that is not blank.
    pub fn require_reach(&mut self, reach: Pos) -> Result<(), TooLarge> {
        if self.layout.border != Border::Tiled || (0..3).all(|axis| reach[axis] <= self.reach[axis])
        {
            return Ok(());
        }
        self.set_reach(std::array::from_fn(|axis| reach[axis].max(self.reach[axis])));
        self.changed(PlaneSet::ALL, CellSet::Everywhere)
    }

    /// Lays the cells out again with this halo. An endless grid drops the tiles that it has left.
    pub fn lay_out(&mut self, halo: [usize; 3]) -> Result<(), TooLarge> {
        let tiled = self.layout.border == Border::Tiled;
        let kept = |strip| if tiled { self.marked(strip) } else { Some(strip) };
        let strips: Vec<Strip> = self.layout.all_strips().filter_map(kept).collect();
        self.layout = Layout::new(self.layout.border, self.layout.slab, halo);
        self.set_reach(std::array::from_fn(|axis| self.reach[axis].max(halo[axis] as i64)));
        let unused = vec![Plane::unused(); self.planes.len()];
        let old = std::mem::replace(&mut self.planes, unused);
        if tiled {
            strips.iter().try_for_each(|&strip| self.surround(strip))?;
        }
        for (number, old) in old.into_iter().enumerate().filter(|plane| plane.1.is_used()) {
            let mut plane = self.blank_like(&old);
            for strip in &strips {
                if let Some(index) = self.layout.index(strip.pos) {
                    plane.cells.copy_from(index, &old.cells, strip.indices());
                }
            }
            self.planes[number] = plane;
        }
        self.epoch += 1;
        self.changed(PlaneSet::ALL, CellSet::Everywhere)
    }
}

/// The lowest and the highest corner of the smallest box around these positions.
pub(crate) fn box_around(positions: impl IntoIterator<Item = Pos>) -> Option<(Pos, Pos)> {
    positions.into_iter().map(|pos| (pos, pos)).reduce(|(low, high), (pos, _)| {
        (std::array::from_fn(|a| low[a].min(pos[a])), std::array::from_fn(|a| high[a].max(pos[a])))
    })
}
