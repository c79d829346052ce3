//! The active lists of all phases, while a stint has them.

use super::Wakes;
use super::board::{Board, MOST_PLANES};
use crate::grid::{KINDS, PlaneSet, Sink, ones};

/// Each has a bit in a byte.
pub(super) const MOST_PHASES: usize = 8;

/// Which phases a write concerns, as bits.
pub(super) struct Readers {
    /// Those that may match each kind.
    pub of_kind: [u8; 256],
    /// Those that read each plane at the cell, and in the high byte those that read it near the cell.
    pub of_plane: [u16; MOST_PLANES],
    /// By phase, the distances at which other cells read a value.
    pub shifts: [Vec<isize>; MOST_PHASES],
}

pub(super) struct Lists<'a> {
    pub cells: [Vec<u32>; MOST_PHASES],
    /// For each place, the phases that list it.
    pub listed: &'a mut [u8],
    readers: &'a Readers,
}

impl<'a> Lists<'a> {
    pub fn take(wakes: &mut [Wakes], listed: &'a mut [u8], readers: &'a Readers) -> Lists<'a> {
        let mut cells: [Vec<u32>; MOST_PHASES] = Default::default();
        for (phase, (list, wakes)) in cells.iter_mut().zip(wakes).enumerate() {
            *list = std::mem::take(&mut wakes.cells);
            list.iter().for_each(|&cell| listed[cell as usize] |= 1 << phase);
        }
        Lists { cells, listed, readers }
    }

    pub fn give_back(self, wakes: &mut [Wakes]) {
        for (list, wakes) in self.cells.into_iter().zip(wakes) {
            list.iter().for_each(|&cell| self.listed[cell as usize] = 0);
            wakes.cells = list;
        }
    }

    /// The phases that may match a cell.
    #[inline(always)]
    pub fn matching(&self, board: &Board, cell: usize) -> u8 {
        self.readers.of_kind[usize::from(board.get(KINDS, cell) as u8)]
    }

    /// To be called for each cell at which these planes have changed.
    #[inline(always)]
    pub fn wake_readers(&mut self, board: &mut Board, cell: usize, planes: PlaneSet) {
        let mut phases = 0;
        for plane in planes.planes() {
            phases |= self.readers.of_plane[plane % MOST_PLANES];
        }
        if !board.check_room(cell) {
            return;
        }
        self.wake(board, cell, phases as u8);
        if phases > 0xff {
            self.wake_neighbours(board, cell, (phases >> 8) as u8);
        }
    }

    #[inline(never)]
    fn wake_neighbours(&mut self, board: &mut Board, cell: usize, phases: u8) {
        for phase in ones(phases.into()).map(|phase| phase % MOST_PHASES) {
            for &shift in &self.readers.shifts[phase] {
                if let Some(reader) = board.step(cell, shift)
                    && self.matching(board, reader) & !self.listed[reader] & 1 << phase != 0
                    && board.is_inside(reader)
                {
                    self.listed[reader] |= 1 << phase;
                    self.cells[phase].push(reader as u32);
                }
            }
        }
    }

    /// Lists a cell in those of some phases that may match it.
    #[inline(always)]
    pub fn wake(&mut self, board: &Board, cell: usize, phases: u8) {
        let phases = phases & self.matching(board, cell);
        if phases == 0 {
            return;
        }
        let listed = &mut self.listed[cell];
        let mut new = u32::from(phases & !*listed);
        *listed |= phases;
        while new != 0 {
            self.cells[new.trailing_zeros() as usize % MOST_PHASES].push(cell as u32);
            new &= new - 1;
        }
    }
}
