//! The box of cells that a burst covers, and its way out of the grid and back.

use crate::diagnostic::Result;
use crate::engine::world::World;
use crate::grid::{Bounds, Column, KINDS, PlaneSet, Pos, Spots, minus, plus, positions};
use crate::program::Edges;

/// A row of a frame, with the index at which it starts.
pub(super) type Line<'k> = (usize, &'k mut [u8]);

/// A box of cells as a stack of *leaves*, each some *lines* of cells. The leaves are the layers or
/// the rows, whichever are more; on a flat grid each is one row.
#[derive(Clone, Copy, Debug)]
pub(super) struct Frame {
    corner: Pos,
    /// Layers, rows and columns.
    size: [usize; 3],
    /// Else all that lies past the border is of the kind `blank`.
    pub wraps: bool,
    pub blank: usize,
}

impl Frame {
    /// The whole of a bounded grid, or all that an endless one's pattern can reach in `passes`.
    pub fn new(world: &World, extent: (Pos, Pos), reach: [usize; 3], passes: i64) -> Frame {
        let margin = reach.map(|reach| if world.is_endless() { reach as i64 * passes } else { 0 });
        let (corner, last) = (minus(extent.0, margin), plus(extent.1, margin));
        Frame {
            corner,
            size: minus(last, corner).map(|side| side as usize + 1),
            wraps: world.program.edges == Edges::Wrap,
            blank: world.grid.planes[KINDS].blank.code() as usize,
        }
    }

    /// Turns layers, rows and columns into leaves, lines and columns, or back.
    pub fn turned<T>(&self, [a, b, c]: [T; 3]) -> [T; 3] {
        if self.size[1] >= self.size[0] { [b, a, c] } else { [a, b, c] }
    }

    /// Leaves, lines in a leaf, and columns.
    pub fn sides(&self) -> [usize; 3] {
        self.turned(self.size)
    }

    pub fn is_in_odd_row(&self, leaf: i64, line: i64) -> bool {
        (self.corner[1] + self.turned([leaf, line, 0])[1]) & 1 == 1
    }

    /// The position of the first cell of each line, in reading order.
    fn line_starts(&self) -> impl Iterator<Item = Pos> + use<> {
        let [layers, rows, _] = self.size.map(|side| side as i64 - 1);
        positions(self.corner, plus(self.corner, [layers, rows, 0]))
    }

    /// Takes the kinds out of a bounded grid, or copies them out of an endless one.
    pub fn take(&self, world: &mut World) -> Column {
        let plane = &mut world.grid.planes[KINDS];
        plane.admit(Bounds::new(0, world.program.kinds.len() as i64 - 1));
        if world.is_endless() {
            world.grid.cut(KINDS, self.corner, self.size)
        } else {
            std::mem::replace(&mut world.grid.planes[KINDS].cells, Column::U8(Vec::new()))
        }
    }

    /// The lines of what [`Frame::take`] gave, leaf by leaf.
    pub fn lines<'k>(&self, world: &World, kinds: &'k mut Column) -> Vec<Line<'k>> {
        let (mut rest, mut done, cols) = (kinds.bytes_mut(), 0, self.size[2]);
        let mut lines: Vec<(Pos, Line)> = Vec::new();
        for pos in self.line_starts() {
            let start =
                if world.is_endless() { done } else { world.grid.layout.local_index(0, pos) };
            let (line, after) = std::mem::take(&mut rest)[start - done..].split_at_mut(cols);
            (rest, done) = (after, start + cols);
            lines.push((self.turned(pos), (start, line)));
        }
        lines.sort_by_key(|line| line.0);
        lines.into_iter().map(|line| line.1).collect()
    }

    pub fn put_back(&self, world: &mut World, kinds: Column, changed: PlaneSet) -> Result<()> {
        let has_changed = changed != PlaneSet::default();
        if !world.is_endless() {
            world.grid.planes[KINDS].cells = kinds;
        } else if has_changed {
            for (start, line) in self.line_starts().zip(kinds.bytes().chunks(self.size[2])) {
                self.paste(world, start, line)?;
            }
        }
        if has_changed { world.wrote(changed, Spots::Everywhere) } else { Ok(()) }
    }

    /// Copies a line into the tiles of an endless grid, adding those that it needs.
    fn paste(&self, world: &mut World, mut start: Pos, mut line: &[u8]) -> Result<()> {
        let side = world.grid.layout.slab[2];
        while !line.is_empty() {
            let in_tile = side - start[2].rem_euclid(side as i64) as usize;
            let (piece, rest) = line.split_at(in_tile.min(line.len()));
            let mut index = world.grid.layout.index(start);
            if index.is_none()
                && piece.iter().fold(false, |any, &kind| any | (kind != self.blank as u8))
            {
                let grown = world.grid.cover(start, start);
                world.within_memory(grown)?;
                index = world.grid.layout.index(start);
            }
            if let Some(index) = index {
                world.grid.planes[KINDS].cells.bytes_mut()[index..][..piece.len()]
                    .copy_from_slice(piece);
            }
            (start[2], line) = (start[2] + piece.len() as i64, rest);
        }
        Ok(())
    }
}
