//! The stepwise plan: each pass sweeps the grid, many cells at a time.
//!
//! It suits a busy grid, where following each change would cost more than looking everywhere.
//! There are three ways to sweep:
//!
//! | Way | Takes | A cell costs about |
//! | --- | --- | --- |
//! | [`bitslice`] | rules that count kinds of neighbours, on a few kinds | a fiftieth of a nanosecond |
//! | [`Sweeps::by_simd`] | any rules. It skips the blocks that are not dirty | a third of one |
//! | [`by_bytecode`] | any rules, on a tiny grid or where the others decline | twenty |

mod bitslice;
mod double_buffer;

pub(super) use bitslice::{BitSlices, SlicedTables, repays_slicing};
use double_buffer::DoubleBuffer;

use super::bytecode::ScalarPass;
use super::context::{Caches, Context, Try};
use super::cost::Made;
use super::incremental::{SimdPass, Work};
use crate::eval::{PlanChoice, World};
use crate::grid::{Address, BLOCK, CellSet, Column, KINDS, PlaneSet};
use crate::plan::Method;

/// What the SIMD sweeps of one phase keep.
pub(super) struct Sweeps {
    buffer: DoubleBuffer,
    /// Cells change all over the grid, so it is not worth noting which.
    is_busy: bool,
}

impl Sweeps {
    /// `is_busy` is a guess about the first pass.
    pub fn new(is_busy: bool) -> Sweeps {
        Sweeps { buffer: DoubleBuffer::default(), is_busy }
    }

    /// `None` if the code has to be rebuilt first.
    pub fn by_simd(
        &mut self,
        world: &mut World,
        caches: &Caches,
        (simd, scalar): (&mut SimdPass, &mut ScalarPass),
        work: &Work,
    ) -> Try<Option<Made>> {
        let (buffer, outputs) = (&mut self.buffer, simd.outputs());
        let is_buffered = self.is_busy && matches!(work, Work::All) && !outputs.writes.is_empty();
        let targets = is_buffered.then(|| buffer.targets(&world.grid, &outputs));
        simd.run(&caches.on(world), work, targets)?;
        if !simd.fall_back(world, caches, scalar)? {
            return Ok(None);
        }
        let thresholds = world.tuning.thresholds;
        let changed = if is_buffered {
            let swap = |grid: &mut _| {
                Ok((buffer.swap(grid, &outputs, simd.fallback()), CellSet::Everywhere))
            };
            let changed = world.write(swap)?;
            self.is_busy = changed != PlaneSet::default()
                && buffer.is_still_busy(&world.grid, &outputs, &thresholds);
            changed
        } else {
            self.is_busy = world.plan != PlanChoice::Bfs
                && thresholds.busy_share * simd.changed_blocks() > world.grid.layout.len() / BLOCK;
            simd.write_back(world, self.is_busy)?
        };
        let mut made = simd.finish(world, scalar, Method::SimdSweep, changed)?;
        if is_buffered && self.is_busy {
            made.busy_cells = made.busy_cells.max(made.cells / 4);
        }
        Ok(Some(made))
    }
}

/// Visits every cell that may be a rule's subject, tells `stays_active` of those that do, and says
/// how many it visited.
pub(super) fn by_bytecode(
    context: &Context,
    scalar: &mut ScalarPass,
    mut stays_active: impl FnMut(Address),
) -> Try<u64> {
    let (world, mut visited) = (context.world, 0);
    let kinds = &world.grid.planes[KINDS].cells;
    for strip in world.grid.layout.all_strips() {
        for cell in strip.addresses() {
            if scalar.subjects.has(kinds.bits(cell.index)) {
                world.spend(1)?;
                visited += 1;
                if scalar.visit(context, &cell)? {
                    stays_active(cell);
                }
            }
        }
    }
    let cells = world.grid.layout.cells();
    world.spend(cells / 16)?;
    Ok(visited.max(cells as u64 / 16))
}

/// About how many cells [`by_bytecode`] would evaluate.
pub(super) fn count_subjects(world: &World, scalar: &ScalarPass) -> u64 {
    let count = match (&world.grid.planes[KINDS].cells, scalar.subjects.as_table()) {
        (Column::U8(kinds), Some(table)) => {
            kinds.iter().filter(|&&kind| table[usize::from(kind)]).count()
        }
        _ => usize::MAX,
    };
    count.min(world.grid.layout.cells()) as u64
}
