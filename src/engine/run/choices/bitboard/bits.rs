//! A set of cells of a small grid, as a bit for each in reading order.

use std::array::from_fn;
use std::ops::{BitAnd, BitOr, BitXor, Not};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct Bits<const WORDS: usize>(pub [u64; WORDS]);

macro_rules! word_by_word {
    ($($name:ident $method:ident),*) => {$(
        impl<const WORDS: usize> $name for Bits<WORDS> {
            type Output = Self;

            #[inline(always)]
            fn $method(self, other: Self) -> Self {
                Bits(from_fn(|word| self.0[word].$method(other.0[word])))
            }
        }
    )*};
}

word_by_word!(BitAnd bitand, BitOr bitor, BitXor bitxor);

impl<const WORDS: usize> Not for Bits<WORDS> {
    type Output = Self;

    #[inline(always)]
    fn not(self) -> Self {
        Bits(self.0.map(u64::not))
    }
}

impl<const WORDS: usize> Bits<WORDS> {
    pub const NONE: Self = Bits([0; WORDS]);

    pub fn of(cells: impl IntoIterator<Item = usize>) -> Self {
        let mut bits = Self::NONE;
        cells.into_iter().for_each(|cell| bits.0[cell / 64] |= 1 << (cell % 64));
        bits
    }

    pub fn cells(self) -> impl Iterator<Item = usize> {
        (0..WORDS)
            .flat_map(move |word| crate::grid::ones(self.0[word]).map(move |bit| 64 * word + bit))
    }

    #[inline(always)]
    pub fn any(self) -> bool {
        self.0.iter().fold(0, |all, word| all | word) != 0
    }

    #[inline(always)]
    pub fn count(self) -> i64 {
        self.0.iter().map(|word| i64::from(word.count_ones())).sum()
    }

    /// Each bit becomes the one that lies so many places after it.
    #[inline(always)]
    pub fn pulled(self, by: i32) -> Self {
        match by {
            1..=63 => self.down(by as u32),
            -63..=-1 => self.up(by.unsigned_abs()),
            _ => self.pulled_far(by),
        }
    }

    /// A shift to the lower bits, by 1 to 63.
    #[inline(always)]
    pub fn down(self, by: u32) -> Self {
        Bits(from_fn(|word| {
            self.0[word] >> by | self.0.get(word + 1).map_or(0, |next| next << (64 - by))
        }))
    }

    #[inline(always)]
    pub fn up(self, by: u32) -> Self {
        Bits(from_fn(|word| {
            self.0[word] << by
                | self.0.get(word.wrapping_sub(1)).map_or(0, |last| last >> (64 - by))
        }))
    }

    #[inline(never)]
    fn pulled_far(self, by: i32) -> Self {
        let word = |nth: usize| {
            self.0.get(nth.wrapping_add_signed(by as isize / 64)).copied().unwrap_or(0)
        };
        let moved = Bits(from_fn(word));
        if by % 64 == 0 { moved } else { moved.pulled(by % 64) }
    }
}
