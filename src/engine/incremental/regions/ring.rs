//! Whether taking a cell away can split its region, judged from the eight cells around it.

use crate::engine::incremental::bitset::BitSet;
use crate::engine::incremental::links::Links;
use crate::grid::{BLOCK, Pos, minus, ones};

const AROUND: [Pos; 8] =
    [[0, -1, -1], [0, -1, 0], [0, -1, 1], [0, 0, -1], [0, 0, 1], [0, 1, -1], [0, 1, 0], [0, 1, 1]];

pub(super) struct Ring {
    row: isize,
    /// By the members among the eight: into how many groups the middle's neighbours fall.
    pieces: [u8; 256],
}

impl Ring {
    /// `None` unless every link stays within the ring.
    pub fn new(links: &Links) -> Option<Ring> {
        let fits = links.offsets.iter().all(|offset| AROUND.contains(offset));
        if !fits || !links.are_plain() || !links.layout.within_halo([0, 1, 1]) {
            return None;
        }
        let linked_to = |from: Pos| {
            let is_linked = |to: Pos| {
                links.offsets.contains(&minus(to, from)) || links.offsets.contains(&minus(from, to))
            };
            (0..8)
                .filter(|&place| is_linked(AROUND[place]))
                .fold(0_u64, |places, place| places | 1 << place)
        };
        let (neighbours, of_middle) = (AROUND.map(linked_to), linked_to([0; 3]));
        let pieces = std::array::from_fn(|members| {
            let (mut left, mut pieces) = (members as u64, 0);
            while let Some(first) = ones(left & of_middle).next() {
                let mut front = 1 << first;
                while front != 0 {
                    left &= !front;
                    front = ones(front).fold(0, |next, place| next | neighbours[place]) & left;
                }
                pieces += 1;
            }
            pieces
        });
        Some(Ring { row: links.layout.shift([0, 1, 0]), pieces })
    }

    pub fn pieces_around(&self, members: &BitSet, cell: usize) -> u8 {
        let [above, beside, below] = [-self.row, 0, self.row].map(|shift| {
            members.shifted(cell / BLOCK, (cell % BLOCK) as isize + shift - 1) as usize & 7
        });
        let around = above | (beside & 1) << 3 | (beside & 4) << 2 | below << 5;
        self.pieces[around]
    }
}
