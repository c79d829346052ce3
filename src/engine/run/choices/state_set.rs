//! A set of packed states: one arena of bytes, and a hash table with open addressing.

use std::hash::BuildHasher;

use rustc_hash::FxBuildHasher;

const FIRST_SLOTS: usize = 64;

/// The states are numbered as they come.
#[derive(Default)]
pub(super) struct StateSet {
    bytes: Vec<u8>,
    /// Where each state ends.
    ends: Vec<usize>,
    /// Half of a state's hash, over its number from 1. A free slot is 0.
    slots: Vec<u64>,
}

#[inline]
pub(super) fn hash(state: &[u8]) -> u32 {
    (FxBuildHasher.hash_one(state).wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 32) as u32
}

impl StateSet {
    pub fn len(&self) -> usize {
        self.ends.len()
    }

    #[inline]
    pub fn get(&self, number: usize) -> &[u8] {
        &self.bytes[number.checked_sub(1).map_or(0, |last| self.ends[last])..self.ends[number]]
    }

    /// What it takes, with the room that it needs to grow.
    pub fn bytes(&self) -> u64 {
        if self.len() >= 1 << 30 {
            return u64::MAX / 2;
        }
        (2 * (self.bytes.len() + 8 * self.ends.len()) + 24 * self.slots.len()) as u64
    }

    /// Adds a state to the arena, where nothing will look for it.
    #[inline]
    pub fn push(&mut self, state: &[u8]) -> usize {
        self.bytes.extend_from_slice(state);
        self.ends.push(self.bytes.len());
        self.ends.len() - 1
    }

    /// Reads the slot of a hash. Doing that for many in a row lets their cache misses overlap.
    #[inline]
    pub fn touch(&self, hash: u32) -> u64 {
        self.slots.get(hash as usize & self.slots.len().wrapping_sub(1)).copied().unwrap_or(0)
    }

    /// Gives the state's number, and whether it is new.
    #[inline]
    pub fn insert(&mut self, state: &[u8], hash: u32) -> (usize, bool) {
        if 2 * self.len() >= self.slots.len() {
            self.grow();
        }
        let (mask, mut place) = (self.slots.len() - 1, hash as usize);
        loop {
            match self.slots[place & mask] {
                0 => {
                    let number = self.push(state);
                    self.slots[place & mask] = u64::from(hash) << 32 | (number as u64 + 1);
                    return (number, true);
                }
                slot if (slot >> 32) as u32 == hash
                    && self.get(slot as u32 as usize - 1) == state =>
                {
                    return (slot as u32 as usize - 1, false);
                }
                _ => place += 1,
            }
        }
    }

    #[cold]
    fn grow(&mut self) {
        let size = (4 * self.len()).next_power_of_two().max(FIRST_SLOTS);
        for slot in std::mem::replace(&mut self.slots, vec![0; size]) {
            let mut place = (slot >> 32) as usize;
            while slot != 0 && self.slots[place & (size - 1)] != 0 {
                place += 1;
            }
            self.slots[place & (size - 1)] |= slot;
        }
    }
}
