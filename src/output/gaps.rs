//! Which cells of a saved or drawn expression are missing.

use crate::diagnostic::Result;
use crate::engine::Run;
use crate::grid::{Pos, Raster};
use crate::input::nodata_kind;
use crate::program::{FieldId, NodeId, Pattern};

/// A per-cell expression over the grid, and where its first cell lies.
///
/// One that reads the input's values is missing where they are. Any other, such as a time of
/// arrival, is missing at the `nodata` cells. `was_missing` tells those apart where their kind
/// matches values too.
pub(super) fn with_gaps(
    run: &Run,
    node: NodeId,
    was_missing: impl Fn(Pos) -> bool,
) -> Result<(Raster, Pos)> {
    let (program, grid) = (run.program(), &run.world().grid);
    let (mut raster, corner) = run.raster(Some(node))?;
    let is_data = |&field: &FieldId| {
        grid.mask_of(field).is_some() || program.fields[field.index()].first.is_none()
    };
    if let (Some(kind), Some(kinds)) = (nodata_kind(program), &raster.kinds)
        && !program.graph.fields_below([node]).iter().any(is_data)
    {
        let is_always = program.kinds[kind].pattern == [Pattern::NoData];
        let is_missing = |index| {
            kinds.code(index) == kind as i64
                && (is_always || was_missing(position(index, corner, raster.size)))
        };
        raster.missing = (0..kinds.len()).map(is_missing).collect();
    }
    Ok((raster, corner))
}

/// Where a cell of a box lies, given its place in reading order.
pub(super) fn position(index: usize, corner: Pos, [_, rows, cols]: [usize; 3]) -> Pos {
    let offset = [index / cols / rows, index / cols % rows, index % cols];
    [0, 1, 2].map(|axis| corner[axis] + offset[axis] as i64)
}
