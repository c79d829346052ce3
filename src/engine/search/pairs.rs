//! The states that a search has met, and sets of pairs of a cell and a state.

use std::hash::BuildHasher;

use hashbrown::HashTable;
use rustc_hash::{FxBuildHasher, FxHashMap};

use crate::engine::context::{Context, Failure, Try};
use crate::eval::search::{MOST_STATES, MOST_VISITS, outgrown};
use crate::program::NodeId;

/// The most memory for the states that have a bit for every cell.
const MOST_DENSE_BYTES: u64 = 1 << 28;

/// The number of a state, and the index of a cell.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) struct Pair(pub u64);

impl Pair {
    #[inline(always)]
    pub fn new(state: u32, cell: usize) -> Pair {
        Pair(u64::from(state) << 32 | cell as u64)
    }

    #[inline(always)]
    pub fn state(self) -> usize {
        (self.0 >> 32) as usize
    }

    #[inline(always)]
    pub fn cell(self) -> usize {
        self.0 as u32 as usize
    }
}

/// States are numbered from 1 as they are met, so the numbers are dense whatever the values are.
pub(super) struct States {
    search: NodeId,
    width: usize,
    codes: Vec<i64>,
    numbers: HashTable<u32>,
}

impl States {
    pub fn new(search: NodeId, width: usize) -> States {
        States { search, width, codes: vec![0; width], numbers: HashTable::new() }
    }

    #[inline]
    pub fn codes(&self, number: usize) -> &[i64] {
        &self.codes[number * self.width..][..self.width]
    }

    pub fn len(&self) -> usize {
        self.numbers.len()
    }

    pub fn number(&mut self, state: &[i64]) -> u32 {
        let (codes, width, next) = (&self.codes, self.width, self.numbers.len() as u32 + 1);
        let of = |number: &u32| &codes[*number as usize * width..][..width];
        let hash = |state: &[i64]| FxBuildHasher.hash_one(state);
        let entry = self.numbers.entry(
            hash(state),
            |known| of(known).iter().eq(state),
            |known| hash(of(known)),
        );
        let number = *entry.or_insert(next).get();
        if number == next {
            self.codes.extend_from_slice(state);
        }
        number
    }

    /// Checks the limits, for a search that has made so many visits and holds so many more bytes.
    pub fn have_room(&self, context: &Context, visits: usize, bytes: usize) -> Try<()> {
        let world = context.world;
        // A list that grows needs its old room and twice as much at once.
        let growing = 3 * (bytes + 8 * self.codes.capacity() + 6 * self.numbers.capacity());
        let bytes = world.grid.bytes() + (growing + 16 * world.grid.layout.len()) as u64;
        if bytes <= world.guard.max_bytes && visits < MOST_VISITS && self.len() < MOST_STATES {
            return Ok(());
        }
        let states = (1..=self.len()).map(|number| self.codes(number));
        Err(Failure::Limit(outgrown(world, self.search, states, (visits, bytes))))
    }
}

/// A bit for each pair: in one array for the first states, and in hashed words for the rest.
pub(super) struct PairSet {
    /// The state 0 stands for a step that is barred, and has all its bits set.
    pub dense: Vec<u64>,
    /// The words for each state.
    pub stride: usize,
    most_dense: usize,
    hashed: FxHashMap<usize, u64>,
}

impl PairSet {
    pub fn new(context: &Context) -> PairSet {
        let world = context.world;
        let stride = world.grid.layout.len().div_ceil(64);
        let bytes = MOST_DENSE_BYTES.min(world.guard.max_bytes / 32) as usize;
        let most_dense =
            (bytes / 8 / stride).min(world.tuning.thresholds.dense_states).max(2) * stride;
        PairSet { dense: vec![u64::MAX; stride], stride, most_dense, hashed: FxHashMap::default() }
    }

    /// Says whether the pair is new, and adds it if it `claims`.
    #[inline(always)]
    pub fn lacks(&mut self, pair: Pair, claims: bool) -> bool {
        let (place, bit) = (pair.state() * self.stride + pair.cell() / 64, 1 << (pair.cell() % 64));
        let word =
            if place < self.dense.len() { &mut self.dense[place] } else { self.far_word(place) };
        let is_new = *word & bit == 0;
        *word |= if claims { bit } else { 0 };
        is_new
    }

    #[inline(never)]
    fn far_word(&mut self, place: usize) -> &mut u64 {
        if place >= self.most_dense {
            return self.hashed.entry(place).or_insert(0);
        }
        self.dense.resize((place + 1).next_multiple_of(self.stride), 0);
        &mut self.dense[place]
    }

    pub fn bytes(&self) -> usize {
        8 * self.dense.capacity() + 20 * self.hashed.capacity()
    }
}
