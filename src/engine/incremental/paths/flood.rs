//! `reached`, extended in place for as long as no cell can have been cut off.

use std::ops::ControlFlow;

use super::search::Search;
use crate::engine::FastPaths;
use crate::engine::context::Context;
use crate::engine::incremental::bitset::BitSet;
use crate::grid::{Border, Bounds, CellSet, Cursor, Plane, Strip};
use crate::program::Value;

/// The last search, as it was left.
#[derive(Default)]
pub(super) struct FloodFill {
    free: BitSet,
    entries: Vec<(u32, i64)>,
    cursors: [Cursor; 2],
}

impl FloodFill {
    pub fn update(
        &mut self,
        context: &Context,
        search: &mut Search,
        plane: &mut Plane,
    ) -> Option<CellSet> {
        let may_extend = plane.is_used()
            && self.entries == search.entries
            && context.world.tuning.allows(FastPaths::INCREMENTAL);
        let places = match self.new_seeds(search, plane.cells.bytes(), may_extend) {
            Some(seeds) => self.extend(context, search, seeds, plane)?,
            None => {
                let mut reached =
                    Plane::filled(Value::Truth(false), context.world.grid.layout.len());
                reached.admit(Bounds::TRUTH);
                let cells = reached.cells.bytes_mut();
                search.run(|wave, _| {
                    wave.iter().for_each(|&cell| cells[cell as usize] = 1);
                    ControlFlow::Continue(())
                })?;
                self.entries.clone_from(&search.entries);
                context.replace(plane, reached)
            }
        };
        self.free = std::mem::take(&mut search.free);
        Some(places)
    }

    /// The cells that the changes since last time make reached at once, unless one of those
    /// changes may take some away.
    fn new_seeds(&mut self, search: &Search, reached: &[u8], may_extend: bool) -> Option<Vec<u32>> {
        let (open, [of_sources, of_open]) = (search.open.as_ref()?, &mut self.cursors);
        let (sources, opened) =
            (search.sources.changed_cells(of_sources), open.changed_cells(of_open));
        let (sources, opened, mut seeds) = (sources.filter(|_| may_extend)?, opened?, Vec::new());
        for cell in sources.iter().map(|&cell| cell as usize) {
            match (search.sources.bits.has(cell), reached[cell] == 1) {
                (true, false) => seeds.push(cell as u32),
                (false, true) => return None,
                _ => {}
            }
        }
        for cell in
            opened.iter().map(|&cell| cell as usize).filter(|&cell| !search.sources.bits.has(cell))
        {
            match (open.bits.has(cell), reached[cell] == 1) {
                (false, true) => return None,
                (true, true) => {}
                (is_open, false) => {
                    self.free.put(cell, is_open);
                    // A halo that wraps shows the other side. All are loaded, so that misses overlap.
                    let before = |&shift: &isize| reached[cell.wrapping_add_signed(-shift)];
                    let follows_reached = search.links.shifts.iter().map(before).max() == Some(1);
                    let is_entry = || {
                        self.entries.binary_search_by_key(&(cell as u32), |entry| entry.0).is_ok()
                    };
                    if is_open && (follows_reached || is_entry()) {
                        seeds.push(cell as u32);
                    }
                }
            }
        }
        Some(seeds)
    }

    fn extend(
        &mut self,
        context: &Context,
        search: &mut Search,
        seeds: Vec<u32>,
        plane: &mut Plane,
    ) -> Option<CellSet> {
        let (layout, mut added) = (&context.world.grid.layout, Vec::new());
        search.free = std::mem::take(&mut self.free);
        search.spread(seeds, Vec::new(), |wave, _| {
            added.extend_from_slice(wave);
            ControlFlow::Continue(())
        })?;
        for nth in 0..added.len() {
            let index = added[nth] as usize;
            plane.cells.bytes_mut()[index] = 1;
            if layout.border == Border::Wrap {
                plane.mirror(
                    layout,
                    Strip { index, len: 1, pos: layout.position(index) },
                    |image| added.push(image.start as u32),
                );
            }
        }
        Some(CellSet::Cells(added))
    }
}
