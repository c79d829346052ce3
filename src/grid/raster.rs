//! A grid on its way into or out of a run.

use super::Column;

/// The most cells that a grid may have.
pub(crate) const MAX_CELLS: u64 = u32::MAX as u64;

/// Cells in reading order, with no padding. Each column is as narrow as its values.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Raster {
    /// Layers, rows and columns.
    pub size: [usize; 3],
    pub kinds: Option<Column>,
    pub values: Option<Column>,
    /// For each cell, whether its value is missing. It is empty if none is.
    pub missing: Vec<bool>,
}
