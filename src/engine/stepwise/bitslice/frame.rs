//! The box of cells that a burst covers, and its way out of the grid and back.

use std::ops::Range;

use crate::eval::world::World;
use crate::grid::{Grid, KINDS, Pos, TooLarge, minus, plus};
use crate::program::Edges;

/// An endless grid's frame is looked at after at most so many passes, and after at least so many.
const PASSES_BETWEEN_LOOKS: Range<i64> = 4..32;
/// Its margin would last for so many looks at the greatest speed there can be.
const LOOKS_PER_MARGIN: i64 = 4;

/// A box of cells as a stack of *tiers*, each some *lines* of cells. The tiers are the layers or
/// the rows, whichever are more; on a flat grid each is one row.
#[derive(Clone, Copy, Debug)]
pub(super) struct Frame {
    corner: Pos,
    /// Layers, rows and columns.
    size: [usize; 3],
    /// Else all that lies past the border is of the kind `blank`.
    pub wraps: bool,
    pub blank: usize,
    /// On an endless grid: the frame is good for so many more passes, if the cells that are as
    /// many times the reach from its border are blank.
    pub rim: Option<usize>,
}

impl Frame {
    /// The whole of a bounded grid, or an endless one's pattern with a margin for up to `most`
    /// passes. An empty endless grid has none.
    pub fn new(world: &World, reach: [usize; 3], most: i64) -> Option<Frame> {
        let mut frame = Frame {
            corner: [0; 3],
            size: world.grid.size,
            wraps: world.program.edges == Edges::Wrap,
            blank: world.grid.planes[KINDS].blank.code() as usize,
            rim: None,
        };
        if world.is_endless() {
            let (low, high) = world.grid.extent()?;
            let slight = (0..3)
                .filter_map(|axis| (high[axis] - low[axis]).checked_div(32 * reach[axis] as i64));
            let Range { start, end } = PASSES_BETWEEN_LOOKS;
            let rim = slight.fold(end, i64::min).max(start).min(most);
            let margin = reach.map(|reach| reach as i64 * (LOOKS_PER_MARGIN * rim).min(most + rim));
            frame.corner = minus(low, margin);
            frame.size = minus(plus(high, margin), frame.corner).map(|side| side as usize + 1);
            frame.rim = Some(rim as usize);
        }
        Some(frame)
    }

    /// One that only serves to read and write lines of this length.
    pub fn of_lines(grid: &Grid, cols: usize) -> Frame {
        let blank = grid.planes[KINDS].blank.code() as usize;
        Frame { corner: [0; 3], size: [1, 1, cols], wraps: false, blank, rim: None }
    }

    /// Turns layers, rows and columns into tiers, lines and columns, or back.
    pub fn turned<T>(&self, [a, b, c]: [T; 3]) -> [T; 3] {
        if self.size[1] >= self.size[0] { [b, a, c] } else { [a, b, c] }
    }

    /// Tiers, lines in a tier, and columns.
    pub fn sides(&self) -> [usize; 3] {
        self.turned(self.size)
    }

    /// The position of a line's first cell.
    pub fn start_of(&self, tier: i64, line: i64) -> Pos {
        plus(self.corner, self.turned([tier, line, 0]))
    }

    /// The parts of the line from `start` that each lie in one slab: where, and which columns.
    fn pieces(&self, grid: &Grid, start: Pos) -> impl Iterator<Item = (Pos, Range<usize>)> + use<> {
        let (side, cols, mut done) = (grid.layout.slab[2], self.size[2], 0);
        std::iter::from_fn(move || {
            let (first, pos) = (done, plus(start, [0, 0, done as i64]));
            done = cols.min(done + side - pos[2].rem_euclid(side as i64) as usize);
            (first < cols).then_some((pos, first..done))
        })
    }

    pub fn read(&self, grid: &Grid, start: Pos, kinds: &mut [u8]) {
        for (pos, cols) in self.pieces(grid, start) {
            match grid.layout.index(pos) {
                Some(index) => kinds[cols.clone()]
                    .copy_from_slice(&grid.planes[KINDS].cells.bytes()[index..][..cols.len()]),
                None => kinds[cols].fill(self.blank as u8),
            }
        }
    }

    /// An endless grid gets the tiles that the line needs.
    pub fn write(&self, grid: &mut Grid, start: Pos, kinds: &[u8]) -> Result<(), TooLarge> {
        for (pos, cols) in self.pieces(grid, start) {
            let (piece, mut index) = (&kinds[cols], grid.layout.index(pos));
            if index.is_none()
                && piece.iter().fold(false, |any, &kind| any | (kind != self.blank as u8))
            {
                grid.cover(pos, pos)?;
                index = grid.layout.index(pos);
            }
            if let Some(index) = index {
                grid.planes[KINDS].cells.bytes_mut()[index..][..piece.len()].copy_from_slice(piece);
            }
        }
        Ok(())
    }
}
