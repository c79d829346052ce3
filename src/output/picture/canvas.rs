//! Where each cell lies in a picture, and how large it is there.

use super::palette::Shade;
use super::{CellBox, Palette};
use crate::diagnostic::codes::run::TOO_LARGE;
use crate::diagnostic::{Diagnostic, Result};
use crate::grid::{Pos, minus};

/// The shade of a cell with no value, and of the gaps between layers.
pub(super) const NOTHING: Shade = Shade::MAX;

/// Unless told otherwise, cells grow until the longer side is about so long, or to this size.
const PLEASANT_SIDE: usize = 640;
const LARGEST_CELL: usize = 32;
/// The most that a GIF can have. A PNG is held to it only by `--scale`.
const LONGEST_SIDE: usize = u16::MAX as usize;

/// A box of cells, with its layers side by side.
pub(crate) struct Canvas {
    corner: Pos,
    size: [usize; 3],
    layers_across: usize,
    /// Only every so many cells are drawn, along the rows and the columns.
    pub stride: usize,
    /// The pixels along a cell's side.
    pub scale: usize,
}

impl Canvas {
    /// An empty box becomes one cell.
    pub fn new(corner: Pos, size: [usize; 3], scale: Option<u16>) -> Canvas {
        let size = size.map(|side| side.max(1));
        let layers_across = (size[0] - 1).isqrt() + 1;
        let mut canvas = Canvas { corner, size, layers_across, stride: 1, scale: 1 };
        let pleasant = (PLEASANT_SIDE / canvas.longer_side()).clamp(1, LARGEST_CELL);
        canvas.scale = scale.map_or(pleasant, usize::from);
        canvas
    }

    /// Leaves cells out until no side has more than `most`.
    pub fn thinned_to(mut self, most: usize) -> Canvas {
        self.stride = self.longer_side().div_ceil(most);
        self
    }

    /// Refuses a picture that `--scale` has made too long, or that would not fit in memory.
    pub fn must_fit(&self, name: &str, bytes_a_pixel: u64, max_bytes: u64) -> Result<()> {
        let [width, height] = self.pixels();
        let is_stretched = self.scale > 1 && width.max(height) > LONGEST_SIDE;
        if is_stretched || (width as u64 * bytes_a_pixel).saturating_mul(height as u64) > max_bytes
        {
            let message = format!("{name} would be too large, at {width} by {height} pixels");
            let help =
                "lower `--scale`: a side is limited to 65535, and the whole by `--max-memory`";
            return Err(Diagnostic::new(TOO_LARGE, message).help(help));
        }
        Ok(())
    }

    fn longer_side(&self) -> usize {
        let [across, down] = self.cells();
        across.max(down)
    }

    /// The columns and rows that are drawn of one layer.
    fn layer(&self) -> [usize; 2] {
        [self.size[2], self.size[1]].map(|side| side.div_ceil(self.stride))
    }

    /// The width and the height, in cells.
    pub(super) fn cells(&self) -> [usize; 2] {
        let [cols, rows] = self.layer();
        let layers_down = self.size[0].div_ceil(self.layers_across);
        [self.layers_across * (cols + 1) - 1, layers_down * (rows + 1) - 1]
    }

    pub(super) fn pixels(&self) -> [usize; 2] {
        self.cells().map(|side| side * self.scale)
    }

    /// A shade for each cell of the canvas, in reading order.
    pub(super) fn paint(&self, cells: &CellBox, palette: &Palette) -> Vec<Shade> {
        let ([across, down], [cols, rows]) = (self.cells(), self.layer());
        let start = minus(self.corner, cells.corner);
        let mut shades = vec![NOTHING; across * down];
        for layer in 0..self.size[0] {
            let top = layer / self.layers_across * (rows + 1);
            let left = layer % self.layers_across * (cols + 1);
            for row in 0..rows {
                let line = &mut shades[(top + row) * across + left..][..cols];
                for (col, shade) in line.iter_mut().enumerate() {
                    let offset = [layer, row * self.stride, col * self.stride];
                    let value = cells.get(std::array::from_fn(|n| start[n] + offset[n] as i64));
                    *shade = value.map_or(NOTHING, |value| palette.shade(&value));
                }
            }
        }
        shades
    }
}
