//! Where each cell lies in a column.
//!
//! Cells are stored in slabs. A bounded grid is one slab; an endless one is as many tiles as its
//! pattern needs. Around each slab lies a halo that shows what is past its border, so a neighbour
//! is always a fixed distance away in memory and vector code needs no test for edges.

use std::ops::Range;

use rustc_hash::FxHashMap;

/// A position or an offset: layer, row, column, from 0.
pub(crate) type Pos = [i64; 3];

/// Vector code and change tracking work in whole blocks of this many cells.
pub(crate) const BLOCK: usize = 64;

/// As `==`, but word by word. A wide load of what was just stored in parts would stall.
#[inline(always)]
pub(crate) fn same<const N: usize>(a: &[i64; N], b: &[i64; N]) -> bool {
    (0..N).rev().all(|nth| a[nth] == b[nth])
}

#[inline(always)]
pub(crate) fn plus(a: Pos, b: Pos) -> Pos {
    [a[0].saturating_add(b[0]), a[1].saturating_add(b[1]), a[2].saturating_add(b[2])]
}

#[inline(always)]
pub(crate) fn minus(a: Pos, b: Pos) -> Pos {
    [a[0].saturating_sub(b[0]), a[1].saturating_sub(b[1]), a[2].saturating_sub(b[2])]
}

/// A count that is not negative. Where addresses have 32 bits, a huge one stays huge.
#[inline(always)]
pub(crate) fn as_size(count: impl TryInto<usize>) -> usize {
    count.try_into().unwrap_or(usize::MAX)
}

/// The positions from one corner of a box to the other, in reading order.
pub(crate) fn positions(low: Pos, high: Pos) -> impl Iterator<Item = Pos> {
    let along = move |axis: usize| low[axis]..=high[axis];
    along(0).flat_map(move |layer| {
        along(1).flat_map(move |row| along(2).map(move |col| [layer, row, col]))
    })
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Border {
    /// The halo holds one constant.
    Closed,
    /// The halo repeats the other side.
    Wrap,
    /// The halo repeats the neighbouring tiles.
    Tiled,
}

/// A cell's position, and where it lies in each column.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Address {
    pub pos: Pos,
    pub index: usize,
}

impl Address {
    /// An outside cell, or a blank one with no tile. The first place of every column is blank.
    pub fn unstored(pos: Pos) -> Address {
        Address { pos, index: 0 }
    }

    #[inline(always)]
    pub fn is_stored(self) -> bool {
        self.index != 0
    }
}

/// Cells that are next to each other in one row, and so in memory.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Strip {
    pub index: usize,
    pub len: usize,
    pub pos: Pos,
}

impl Strip {
    pub fn indices(self) -> Range<usize> {
        self.index..self.index + self.len
    }

    pub fn addresses(self) -> impl Iterator<Item = Address> {
        self.cells().map(|(index, pos)| Address { pos, index })
    }

    pub fn cells(self) -> impl Iterator<Item = (usize, Pos)> {
        let [layer, row, col] = self.pos;
        (0..self.len).map(move |i| (self.index + i, [layer, row, col + i as i64]))
    }
}

#[derive(Clone, Debug)]
pub(crate) struct Layout {
    pub border: Border,
    /// The size of one slab, without its halo.
    pub slab: [usize; 3],
    pub halo: [usize; 3],
    row_stride: usize,
    layer_stride: usize,
    slab_stride: usize,
    /// The bits of a coordinate that count within a slab.
    masks: Pos,
    /// The position of each slab's first cell.
    corners: Vec<Pos>,
    tiles: FxHashMap<Pos, usize>,
}

impl Layout {
    /// A tiled layout starts with no tiles. Their sides are powers of two, and no less than the halo.
    pub fn new(border: Border, slab: [usize; 3], halo: [usize; 3]) -> Layout {
        let row_stride = slab[2] + 2 * halo[2];
        let layer_stride = row_stride * (slab[1] + 2 * halo[1]);
        let slab_stride = (layer_stride * (slab[0] + 2 * halo[0])).next_multiple_of(BLOCK);
        let corners = if border == Border::Tiled { Vec::new() } else { vec![[0; 3]] };
        let tiles = FxHashMap::default();
        let masks = slab.map(|side| if border == Border::Tiled { side as i64 - 1 } else { -1 });
        Layout { border, slab, halo, row_stride, layer_stride, slab_stride, masks, corners, tiles }
    }

    /// The length of a column. A spare block at each end lets whole blocks be read at any offset.
    pub fn len(&self) -> usize {
        self.corners.len() * self.slab_stride + 2 * BLOCK
    }

    /// How many cells are stored, without halos.
    pub fn cells(&self) -> usize {
        self.corners.len() * self.slab.iter().product::<usize>()
    }

    pub fn slabs(&self) -> usize {
        self.corners.len()
    }

    /// The whole blocks from the first cell to the last.
    pub fn blocks(&self) -> Range<usize> {
        let Some(last_slab) = self.corners.len().checked_sub(1) else { return BLOCK..BLOCK };
        let last = self.local_index(last_slab, self.slab.map(|side| side as i64 - 1));
        self.local_index(0, [0; 3]) / BLOCK * BLOCK..(last + 1).next_multiple_of(BLOCK)
    }

    /// How far apart in memory two cells at this offset are.
    #[inline]
    pub fn shift(&self, [layers, rows, cols]: Pos) -> isize {
        (layers * self.layer_stride as i64 + rows * self.row_stride as i64 + cols) as isize
    }

    pub fn within_halo(&self, offset: Pos) -> bool {
        (0..3).all(|axis| offset[axis].unsigned_abs() <= self.halo[axis] as u64)
    }

    /// Where a slab's cell lies. It may be one of the halo.
    #[inline]
    pub fn local_index(&self, slab: usize, local: Pos) -> usize {
        let [layers, rows, cols] = self.halo;
        let padded = [local[0] + layers as i64, local[1] + rows as i64, local[2] + cols as i64];
        BLOCK + slab * self.slab_stride + self.shift(padded) as usize
    }

    /// Where the cell at `pos` lies, if it is stored. Nothing is wrapped here.
    #[inline(always)]
    pub fn index(&self, pos: Pos) -> Option<usize> {
        if self.border == Border::Tiled {
            return self.index_in_tile(pos);
        }
        if self.is_in_slab(pos) { Some(self.local_index(0, pos)) } else { None }
    }

    #[inline(always)]
    fn is_in_slab(&self, [layer, row, col]: Pos) -> bool {
        let [layers, rows, cols] = self.slab;
        ((layer as u64) < layers as u64)
            & ((row as u64) < rows as u64)
            & ((col as u64) < cols as u64)
    }

    /// A cell's position, counted from the first cell of its slab.
    #[inline(always)]
    pub fn within_slab(&self, pos: &Pos) -> Pos {
        [pos[0] & self.masks[0], pos[1] & self.masks[1], pos[2] & self.masks[2]]
    }

    /// How many times a cell can take a step and stay in its slab.
    pub fn steps_within_slab(&self, pos: &Pos, step: Pos) -> i64 {
        let local = self.within_slab(pos);
        let along = |axis: usize| match step[axis] {
            0 => i64::MAX,
            ..0 => local[axis] / -step[axis],
            _ => (self.slab[axis] as i64 - 1 - local[axis]) / step[axis],
        };
        along(0).min(along(1)).min(along(2))
    }

    /// The cell at an offset from a stored one, if it is in the same slab. That needs no search.
    #[inline(always)]
    pub fn nearby(&self, from: &Address, by: &Pos) -> Option<Address> {
        let moved = |pos: Pos| {
            [pos[0].wrapping_add(by[0]), pos[1].wrapping_add(by[1]), pos[2].wrapping_add(by[2])]
        };
        if from.is_stored() & self.is_in_slab(moved(self.within_slab(&from.pos))) {
            let index = from.index.wrapping_add_signed(self.shift(*by));
            Some(Address { pos: moved(from.pos), index })
        } else {
            None
        }
    }

    #[inline(never)]
    fn index_in_tile(&self, pos: Pos) -> Option<usize> {
        let corner = self.tile_corner(pos);
        Some(self.local_index(*self.tiles.get(&corner)?, minus(pos, corner)))
    }

    #[inline(always)]
    pub fn address(&self, pos: Pos) -> Option<Address> {
        self.index(pos).map(|index| Address { pos, index })
    }

    /// The address of a cell, or of one of a halo.
    #[inline]
    pub fn address_at(&self, index: usize) -> Address {
        Address { pos: self.position(index), index }
    }

    fn tile_corner(&self, pos: Pos) -> Pos {
        std::array::from_fn(|axis| pos[axis] & !(self.slab[axis] as i64 - 1))
    }

    #[inline]
    fn locate(&self, index: usize) -> (usize, Pos) {
        let split = |n: usize, by: usize| if n < by { (0, n) } else { (n / by, n % by) };
        let (slab, rest) = split(index.saturating_sub(BLOCK), self.slab_stride);
        let (layer, rest) = split(rest, self.layer_stride);
        let (row, col) = split(rest, self.row_stride);
        let padded = [layer, row, col];
        (slab, std::array::from_fn(|axis| padded[axis] as i64 - self.halo[axis] as i64))
    }

    /// The position of a cell, or of one of a halo.
    #[inline]
    pub fn position(&self, index: usize) -> Pos {
        let (slab, local) = self.locate(index);
        plus(self.corners[slab], local)
    }

    /// A position brought back onto a wrapping grid; on any other, itself.
    #[inline]
    pub fn wrapped(&self, pos: Pos) -> Pos {
        if self.border != Border::Wrap {
            return pos;
        }
        std::array::from_fn(|axis| {
            let side = self.slab[axis] as i64;
            if (0..side).contains(&pos[axis]) { pos[axis] } else { pos[axis].rem_euclid(side) }
        })
    }

    /// The cells among these indices, without halos, in the order of memory.
    pub fn strips(&self, indices: Range<usize>) -> impl Iterator<Item = Strip> {
        let (mut slab, [mut layer, mut row, _]) = self.locate(indices.start);
        let [layers, rows, cols] = self.slab.map(|side| side as i64);
        if layer < 0 || row < 0 {
            (layer, row) = (layer.max(0), 0);
        }
        std::iter::from_fn(move || {
            loop {
                if row >= rows {
                    (layer, row) = (layer + 1, 0);
                }
                if layer >= layers {
                    (slab, layer, row) = (slab + 1, 0, 0);
                }
                let corner = self.corners.get(slab)?;
                let first = self.local_index(slab, [layer, row, 0]);
                if first >= indices.end {
                    return None;
                }
                let index = first.max(indices.start);
                let end = indices.end.min(first + cols as usize);
                let pos = [corner[0] + layer, corner[1] + row, corner[2] + (index - first) as i64];
                row += 1;
                if index < end {
                    return Some(Strip { index, len: end - index, pos });
                }
            }
        })
    }

    pub fn all_strips(&self) -> impl Iterator<Item = Strip> {
        self.strips(0..self.len())
    }

    /// Calls `gap` with each stretch of these indices that holds no cell.
    #[inline]
    pub fn gaps(&self, indices: Range<usize>, mut gap: impl FnMut(Range<usize>)) {
        let mut next = indices.start;
        for strip in self.strips(indices.clone()) {
            if next < strip.index {
                gap(next..strip.index);
            }
            next = strip.index + strip.len;
        }
        if next < indices.end {
            gap(next..indices.end);
        }
    }

    /// Every stored cell, in reading order.
    pub fn reading_order(&self) -> Box<dyn Iterator<Item = Strip> + '_> {
        if self.border != Border::Tiled {
            return Box::new(self.all_strips());
        }
        let mut strips: Vec<Strip> = self.all_strips().collect();
        strips.sort_unstable_by_key(|strip| strip.pos);
        Box::new(strips.into_iter())
    }

    /// Calls `copy(from, to)` for each place in a halo that repeats part of this strip.
    #[inline]
    pub fn images(&self, strip: Strip, mut copy: impl FnMut(Range<usize>, usize)) {
        let corner =
            if self.border == Border::Tiled { self.tile_corner(strip.pos) } else { [0; 3] };
        let local = minus(strip.pos, corner);
        // The moves by whole slabs that leave part of the strip within a halo's reach.
        let moves = |axis: usize, len: i64| {
            let (side, halo) = (self.slab[axis] as i64, self.halo[axis] as i64);
            let mut first = 0;
            while local[axis] + len + first - side > -halo {
                first -= side;
            }
            let all = std::iter::successors(Some(first), move |by| Some(by + side));
            all.take_while(move |by| local[axis] + by < side + halo)
        };
        let (cols, halo) = (self.slab[2] as i64, self.halo[2] as i64);
        for by_layers in moves(0, 1) {
            for by_rows in moves(1, 1) {
                for by_cols in moves(2, strip.len as i64) {
                    let by = [by_layers, by_rows, by_cols];
                    let slab = match self.border {
                        _ if by == [0; 3] => continue,
                        Border::Closed => return,
                        Border::Wrap => Some(&0),
                        Border::Tiled => self.tiles.get(&minus(corner, by)),
                    };
                    let Some(&slab) = slab else { continue };
                    let [layer, row, col] = plus(local, by);
                    let (start, end) = (col.max(-halo), (col + strip.len as i64).min(cols + halo));
                    let from = strip.index + (start - col) as usize;
                    copy(
                        from..from + (end - start) as usize,
                        self.local_index(slab, [layer, row, start]),
                    );
                }
            }
        }
    }

    /// As [`Layout::images`] for all cells, with one search for each pair of slabs.
    #[inline]
    pub fn all_images(&self, mut copy: impl FnMut(Range<usize>, usize)) {
        let (sides, halo) = (self.slab.map(|side| side as i64), self.halo.map(|halo| halo as i64));
        let far: Pos = std::array::from_fn(|axis| (halo[axis] + sides[axis] - 1) / sides[axis]);
        for (slab, &corner) in self.corners.iter().enumerate() {
            for slabs in positions(far.map(|n| -n), far).filter(|&slabs| slabs != [0; 3]) {
                let by: Pos = std::array::from_fn(|axis| slabs[axis] * sides[axis]);
                let other = match self.border {
                    Border::Closed => return,
                    Border::Wrap => Some(&0),
                    Border::Tiled => self.tiles.get(&minus(corner, by)),
                };
                let Some(&other) = other else { continue };
                let [layers, rows, cols]: [Range<i64>; 3] = std::array::from_fn(|axis| {
                    (-halo[axis] - by[axis]).max(0)
                        ..(sides[axis] + halo[axis] - by[axis]).min(sides[axis])
                });
                for layer in layers {
                    let first = [layer, rows.start, cols.start];
                    let (from, to) =
                        (self.local_index(slab, first), self.local_index(other, plus(first, by)));
                    for down in
                        (0..(rows.end - rows.start) as usize).map(|row| row * self.row_stride)
                    {
                        copy(
                            from + down..from + down + (cols.end - cols.start) as usize,
                            to + down,
                        );
                    }
                }
            }
        }
    }

    /// The corners of the tiles that the box from `low` to `high` touches.
    pub fn tiles_over(&self, low: Pos, high: Pos) -> impl Iterator<Item = Pos> + use<> {
        let (low, slab) = (self.tile_corner(low), self.slab);
        let along = move |axis: usize| (low[axis]..=high[axis]).step_by(slab[axis]);
        along(0).flat_map(move |layer| {
            along(1).flat_map(move |row| along(2).map(move |col| [layer, row, col]))
        })
    }

    /// Adds the tile with this corner unless it is there.
    pub fn add_tile(&mut self, corner: Pos) {
        self.tiles.entry(corner).or_insert_with(|| {
            self.corners.push(corner);
            self.corners.len() - 1
        });
    }
}
