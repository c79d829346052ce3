//! Which cells a picture draws, and how large.

use crate::grid::{Pos, plus};
use crate::program::{Program, Range};

/// Unless told otherwise, cells grow until the longer side is about so long.
const PLEASANT_SIDE: usize = 640;

/// A box of cells, with its layers side by side.
#[derive(Clone)]
pub(super) struct Canvas {
    pub corner: Pos,
    /// The layers, rows and columns that are drawn.
    pub size: [usize; 3],
    pub layers_across: usize,
    /// Only every so many cells are drawn, along the rows and the columns.
    pub stride: usize,
    /// If the cells are hexagons: whether the first row that is drawn is shifted right.
    pub is_first_row_shifted: Option<bool>,
}

impl Canvas {
    /// Leaves cells out until no side has more than `most`. An empty box becomes one cell.
    pub fn new(
        corner: Pos,
        size: [usize; 3],
        most: usize,
        least_stride: usize,
        hexagons: Option<Hexagons>,
    ) -> Canvas {
        let size = size.map(|side| side.max(1));
        let mut canvas = Canvas {
            corner,
            size,
            layers_across: (size[0] - 1).isqrt() + 1,
            stride: 1,
            is_first_row_shifted: hexagons.map(|hexagons| hexagons.is_shifted(corner[1])),
        };
        // A hexagon takes two pixels, and an odd stride keeps the shifts of the rows.
        canvas.stride = match hexagons {
            Some(_) => canvas.longer_side().div_ceil(most.div_ceil(2)).max(least_stride) | 1,
            None => canvas.longer_side().div_ceil(most).max(least_stride),
        };
        canvas.size[1..].iter_mut().for_each(|side| *side = side.div_ceil(canvas.stride));
        canvas
    }

    pub fn len(&self) -> usize {
        self.size.iter().product()
    }

    /// The pixels along a cell that suit the grid.
    pub fn pleasant_scale(&self, largest: usize) -> usize {
        let least = if self.is_first_row_shifted.is_some() { 2 } else { 1 };
        (PLEASANT_SIDE / self.longer_side()).clamp(least, largest)
    }

    pub fn longer_side(&self) -> usize {
        let [across, down] = self.cells();
        across.max(down)
    }

    pub fn layers_down(&self) -> usize {
        self.size[0].div_ceil(self.layers_across)
    }

    /// The width and the height in cells, with a gap of one between layers.
    pub fn cells(&self) -> [usize; 2] {
        let [_, rows, cols] = self.size;
        [self.layers_across * (cols + 1) - 1, self.layers_down() * (rows + 1) - 1]
    }

    /// The first cell of each row that is drawn.
    pub fn rows(&self) -> impl Iterator<Item = Pos> {
        let [layers, rows, _] = self.size;
        (0..layers * rows).map(move |nth| {
            plus(self.corner, [nth / rows, nth % rows * self.stride, 0].map(|n| n as i64))
        })
    }

    /// The cells that are drawn of the row that starts with this one.
    #[inline]
    pub fn row(&self, [layer, row, first]: Pos) -> impl Iterator<Item = Pos> {
        (0..self.size[2]).map(move |nth| [layer, row, first + (nth * self.stride) as i64])
    }

    /// A value for each cell that is drawn, in reading order.
    pub fn map<T>(&self, mut value_at: impl FnMut(Pos) -> T) -> Vec<T> {
        let mut values = Vec::with_capacity(self.len());
        self.rows().for_each(|first| values.extend(self.row(first).map(&mut value_at)));
        values
    }

    /// The place in reading order of the drawn cell that stands for this one.
    pub fn index_of(&self, cell: Pos) -> Option<usize> {
        (0..3).try_fold(0, |index, axis| {
            let offset = usize::try_from(cell[axis] - self.corner[axis]).ok()?;
            let nth = if axis == 0 { offset } else { offset / self.stride };
            (nth < self.size[axis]).then(|| index * self.size[axis] + nth)
        })
    }
}

/// How the rows of a file that uses `hex` are shifted.
#[derive(Clone, Copy)]
pub(super) struct Hexagons {
    is_row_0_shifted: bool,
}

impl Hexagons {
    pub fn of(program: &Program) -> Option<Hexagons> {
        program.graph.ranges().find_map(|range| match *range {
            Range::Hex { odd_rows_shifted } => {
                Some(Hexagons { is_row_0_shifted: (program.origin == 1) == odd_rows_shifted })
            }
            _ => None,
        })
    }

    fn is_shifted(self, row: i64) -> bool {
        (row % 2 == 0) == self.is_row_0_shifted
    }
}
