//! The automaton on an endless grid: it adds a tile when a push first reaches into it.

use super::dfa::Input;
use super::spread::Spread;
use super::table::{HALO, MAY_FAIL, Row, Transitions};
use crate::engine::tables::classes::Classes;
use crate::engine::tables::counters::Counters;
use crate::engine::tables::tally::Tally;
use crate::eval::World;
use crate::grid::{BLOCK, CellSet, KINDS, PlaneSet};

/// The state of a blank among blanks, unless such a cell would change, fail or be counted.
pub(super) fn blank_state(
    world: &World,
    table: &Transitions,
    tallies: &[Tally],
    (classes, counters): (&Classes, &Counters),
) -> Option<u8> {
    let blank = world.grid.planes[KINDS].blank.code() as usize;
    let mut state = usize::from(table.starts[blank][0]);
    for (number, input) in table.inputs.iter().enumerate() {
        if let Input::Gain(tally) = *input
            && tallies[tally].members.has(blank)
        {
            state = (0..tallies[tally].most()).fold(state, |state, _| table.next(number, state));
        }
    }
    let rests = state != usize::from(MAY_FAIL) && !table.is_listed[state];
    (rests && classes.count() == 1 && counters.counting(blank, 0) == 0).then_some(state as u8)
}

impl Spread {
    /// Gives states to the tiles that the grid has gained.
    pub(super) fn take_in_tiles(&mut self, world: &World) {
        let (layout, states) = (&world.grid.layout, &mut self.frontier.cells);
        if let Some(blank) = self.design.blank.filter(|_| states.len() < layout.len()) {
            let added = states.len() - BLOCK..layout.len();
            states.resize(layout.len(), HALO);
            layout.strips(added).for_each(|strip| states[strip.indices()].fill(blank));
        }
    }

    /// Makes the pushes with this row that found no tile.
    #[cold]
    pub(super) fn push_into_new_tiles(&mut self, world: &mut World, row: &Row) {
        for image in self.frontier.take_missed() {
            let (position, mut cell) = (world.grid.layout.position(image as usize), Vec::new());
            let grown = world.write(|grid| {
                grid.cover(position, position)?;
                cell.extend(grid.layout.index(position).map(|index| index as u32));
                Ok((PlaneSet::of(KINDS), CellSet::Cells(cell.clone())))
            });
            if let Err(error) = grown {
                return self.failure = Some(error);
            }
            self.take_in_tiles(world);
            self.frontier.tell(&world.grid.layout, &cell, row);
        }
    }
}
