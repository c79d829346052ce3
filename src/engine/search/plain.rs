//! Plain rows of the table of steps: each move leads to one state, wherever it may go at all.
//!
//! A search with a heading on a grid of walls has only those. A move is then one addition to the
//! pair, and a whole row is one vector, with no look-up and no branch. That halves the search's time.

use super::classes::Classes;
use super::pairs::{Pair, PairSet};
use crate::grid::BLOCK;

const MOST_MOVES: usize = 8;
/// Only the first so many rows are looked at, and only if the cells fall into so few classes.
pub(super) const MOST_ROWS: usize = 4096;
pub(super) const MOST_CLASSES: usize = 8;

/// What each move adds to the cell left, and how many there are.
type Row = ([u64; MOST_MOVES], usize);

#[derive(Default)]
pub(super) struct PlainRows {
    /// By place, as the table has them.
    rows: Vec<Option<Row>>,
    pub count: usize,
    longest: usize,
    highest_state: u32,
    /// The classes that these moves may enter, and a bit for each cell of those.
    open_classes: u8,
    open: Vec<u64>,
}

impl PlainRows {
    /// Each move is a distance in memory, the state that it leads to and the classes that it may
    /// enter. The row is left out unless those classes are the same for every plain move.
    pub fn add(&mut self, place: usize, moves: &[(i32, u32, u8)], entered: &Classes) {
        if let (true, Some(&(_, _, classes))) = (self.open.is_empty(), moves.first()) {
            let is_open = |&class: &u16| u64::from(classes >> class & 1);
            let bits = |block: &[u16]| {
                block.iter().rev().fold(0, |bits, class| bits << 1 | is_open(class))
            };
            (self.open_classes, self.open) =
                (classes, entered.of_cell.chunks(BLOCK).map(bits).collect());
        }
        if moves.len() > MOST_MOVES || moves.iter().any(|step| step.2 != self.open_classes) {
            return;
        }
        let mut row: Row = ([0; MOST_MOVES], moves.len());
        for (addend, &(shift, state, _)) in row.0.iter_mut().zip(moves) {
            *addend = Pair::new(state, 0).0.wrapping_add_signed(shift.into());
            self.highest_state = self.highest_state.max(state);
        }
        self.rows.resize(self.rows.len().max(place + 1), None);
        self.count += usize::from(self.rows[place].replace(row).is_none());
        self.longest = self.longest.max(moves.len());
    }

    /// Claims the pairs one step from those of a wave that have plain rows, and writes them to
    /// `found`. Says how many. The rest of the wave goes to `others`.
    #[inline(always)]
    pub fn sweep(
        &self,
        (wave, place_of): (&[Pair], impl Fn(Pair) -> usize),
        seen: &mut PairSet,
        (found, are_new): (&mut [Pair], &mut [bool]),
        others: &mut Vec<Pair>,
    ) -> usize {
        // A set that was begun anew has yet to make room for the states.
        seen.lacks(Pair::new(self.highest_state, 0), false);
        let all = match self.longest {
            0..=4 => self.expand::<4>(wave, place_of, found, others),
            _ => self.expand::<MOST_MOVES>(wave, place_of, found, others),
        };
        self.claim(&found[..all], seen, are_new);
        keep_new(&mut found[..all], are_new)
    }

    #[inline(never)]
    fn expand<const N: usize>(
        &self,
        wave: &[Pair],
        place_of: impl Fn(Pair) -> usize,
        found: &mut [Pair],
        others: &mut Vec<Pair>,
    ) -> usize {
        let mut len = 0;
        for &pair in wave {
            match (self.rows.get(place_of(pair)), found[len..].first_chunk_mut::<N>()) {
                (Some(Some((addends, count))), Some(slots)) => {
                    *slots = std::array::from_fn(|nth| {
                        Pair(addends[nth].wrapping_add(pair.cell() as u64))
                    });
                    len += count;
                }
                _ => others.push(pair),
            }
        }
        len
    }

    #[inline(never)]
    fn claim(&self, pairs: &[Pair], seen: &mut PairSet, are_new: &mut [bool]) {
        let (stride, words, open) = (seen.stride, &mut seen.dense[..], &self.open[..]);
        for (pair, is_new) in pairs.iter().zip(are_new) {
            let block = pair.cell() / BLOCK;
            let (word, bit) = (
                &mut words[pair.state() * stride + block],
                open[block] & 1 << (pair.cell() % BLOCK),
            );
            *is_new = bit & !*word != 0;
            *word |= bit;
        }
    }
}

/// Moves the new ones to the front, and says how many there are.
#[inline(never)]
pub(super) fn keep_new<T: Copy>(all: &mut [T], are_new: &[bool]) -> usize {
    let mut len = 0;
    for (nth, &is_new) in are_new[..all.len()].iter().enumerate() {
        all[len] = all[nth];
        len += usize::from(is_new);
    }
    len
}
