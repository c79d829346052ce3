//! Copies of a grid's planes, to compare a later state with.

use std::ops::Range;

use crate::diagnostic::Result;
use crate::eval::draw::mix;
use crate::eval::world::World;
use crate::grid::{CellSet, Cursor, Grid, Plane, PlaneSet, SINCE, span_of};
use crate::program::Type;

/// The planes that are part of the state.
pub(super) const STATE: PlaneSet = PlaneSet::ALL.without(SINCE);

/// Cells are compared in stretches of this many, so that a difference is found early.
const STRETCH: usize = 1024;

#[derive(Clone, Debug)]
pub(super) struct Snapshot {
    planes: Vec<(usize, Plane)>,
    set: PlaneSet,
    cursor: Cursor,
    epoch: u64,
    /// Where the last comparison found a difference, and so where the next one starts.
    witness: usize,
}

impl Snapshot {
    pub fn new(world: &World, set: PlaneSet) -> Result<Snapshot> {
        let grid = &world.grid;
        let planes = || {
            grid.planes
                .iter()
                .enumerate()
                .filter(|(number, plane)| set.has(*number) && plane.is_used())
        };
        world.allow_per_cell(
            planes().map(|(_, plane)| plane.cells.width().bytes()).sum(),
            "comparing steps",
        )?;
        let planes = planes().map(|(number, plane)| (number, plane.clone())).collect();
        Ok(Snapshot { planes, set, cursor: grid.log.end(), epoch: grid.epoch, witness: 0 })
    }

    /// Whether the cells still lie where they did when this was made.
    pub fn fits(&self, grid: &Grid) -> bool {
        self.epoch == grid.epoch
    }

    pub fn plane(&self, number: usize) -> Option<&Plane> {
        self.planes.iter().find(|plane| plane.0 == number).map(|plane| &plane.1)
    }

    fn grow_with(&mut self, grid: &Grid) {
        for (number, plane) in &mut self.planes {
            plane.extend(grid.layout.len());
            plane.admit(grid.planes[*number].bounds);
            plane.cells.widen(grid.planes[*number].cells.width());
        }
    }

    /// Whether the grid's state is the one copied.
    pub fn equals_state(&mut self, grid: &Grid) -> bool {
        self.grow_with(grid);
        let stretches = grid.layout.len().div_ceil(STRETCH);
        let differs = |&stretch: &usize| {
            let span = stretch * STRETCH..grid.layout.len().min((stretch + 1) * STRETCH);
            let mut state = self.planes.iter().filter(|plane| plane.0 != SINCE);
            state.any(|(number, plane)| {
                !plane.cells.agrees(&grid.planes[*number].cells, span.clone())
            })
        };
        let found = (self.witness..stretches).chain(0..self.witness).find(differs);
        self.witness = found.unwrap_or(0);
        found.is_none()
    }

    /// Copies what has changed, and says whether anything had. With a `hash`, it also moves that
    /// from the old state to the new, in a way that depends on nothing but the two.
    pub fn catch_up(&mut self, grid: &Grid, mut hash: Option<&mut u128>) -> bool {
        self.grow_with(grid);
        let mut differed = false;
        let mut copy = |span: Range<usize>| {
            for (number, plane) in &mut self.planes {
                let (old, new) = (&mut plane.cells, &grid.planes[*number].cells);
                if old.agrees(new, span.clone()) {
                    continue;
                }
                differed = true;
                if let Some(hash) = &mut hash {
                    for (index, pos) in
                        grid.layout.strips(span.clone()).flat_map(|strip| strip.cells())
                    {
                        let [was, is] =
                            [&*old, new].map(|cells| cells.get(index, Type::Int).bits());
                        if was != is {
                            let of = |bits| hash_of([*number as i64, pos[0], pos[1], pos[2], bits]);
                            **hash = hash.wrapping_add(of(is)).wrapping_sub(of(was));
                        }
                    }
                }
                old.copy_from(span.start, new, span.clone());
            }
        };
        for places in grid.log.since(self.cursor, self.set) {
            match places {
                CellSet::Cells(cells) => {
                    cells.iter().for_each(|&cell| copy(cell as usize..cell as usize + 1))
                }
                CellSet::Blocks(blocks) => blocks.iter().map(span_of).for_each(&mut copy),
                CellSet::Everywhere => copy(0..grid.layout.len()),
            }
        }
        self.cursor = grid.log.end();
        differed
    }
}

/// Two independent halves, so that a collision is far less likely than a fault in the computer.
pub(super) fn hash_of(numbers: impl IntoIterator<Item = i64>) -> u128 {
    let (high, low) = numbers
        .into_iter()
        .fold((1, 2), |(high, low), n| (mix(high, n as u64), mix(low, (n as u64).rotate_left(29))));
    u128::from(high) << 64 | u128::from(low)
}
