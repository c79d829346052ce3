//! The settings of a figure.

/// Of a larger grid, only every so many cells are drawn.
pub(crate) const MOST_CELLS_ACROSS: usize = 2048;

/// How a figure is to look.
#[derive(Clone)]
pub(crate) struct Look {
    pub title: String,
    /// What the colours stand for, as the heading of the legend.
    pub subject: String,
    /// Without a legend there are only the cells, as squares with no borders.
    pub has_legend: bool,
    /// The pixels along a cell, if that is not to suit the grid.
    pub scale: Option<u16>,
    /// The ends of the colour ramp, where they are not to be the least and the greatest value.
    pub range: [Option<f64>; 2],
    pub most_across: usize,
}

impl Default for Look {
    fn default() -> Look {
        Look {
            title: String::new(),
            subject: String::new(),
            has_legend: true,
            scale: None,
            range: [None; 2],
            most_across: MOST_CELLS_ACROSS,
        }
    }
}
