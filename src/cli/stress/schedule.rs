//! Which seed comes next: small inputs first, and then each size for its share of the time.

use std::hash::BuildHasher;
use std::time::Duration;

use rustc_hash::{FxBuildHasher, FxHashSet};

use crate::diagnostic::counted;
use crate::generate::Size;

/// For each size, its share of the time.
const SHARES: [u32; 5] = [3, 5, 5, 4, 3];
/// Each size begins this many inputs after the last, or after this part of the time.
const HEAD_START: u64 = 15;
const PARTS: u32 = 16;

pub(super) struct Schedule {
    next_seed: u64,
    allowed: Duration,
    /// The user's generator decides the sizes itself, so it gets every seed.
    takes_every_seed: bool,
    spent: [Duration; 5],
    counts: [u64; 5],
    /// A hash of each size and answer that the program has been tried on.
    answers: FxHashSet<u64>,
    /// The time spent on inputs that were passed over, since the program last ran.
    searched: Duration,
    /// The bytes of the shortest and the longest input.
    lengths: (usize, usize),
    /// The program's longest time, and the seed.
    slowest: (Duration, u64),
    pub fastest: Option<Duration>,
}

impl Schedule {
    pub fn new(first_seed: u64, allowed: Duration, takes_every_seed: bool) -> Self {
        let (spent, counts, slowest, fastest, answers, searched) = Default::default();
        let lengths = (usize::MAX, 0);
        Schedule {
            next_seed: first_seed,
            allowed,
            takes_every_seed,
            spent,
            counts,
            answers,
            searched,
            lengths,
            slowest,
            fastest,
        }
    }

    pub fn tried(&self) -> u64 {
        self.counts.iter().sum()
    }

    pub fn next(&mut self) -> Option<u64> {
        let spent: Duration = self.spent.iter().sum();
        let has_begun = |&size: &usize| {
            self.tried() >= HEAD_START * size as u64 || spent >= self.allowed / PARTS * size as u32
        };
        let due = (0..Size::ALL.len())
            .filter(has_begun)
            .min_by_key(|&size| self.spent[size] / SHARES[size])?;
        loop {
            let seed = self.next_seed;
            self.next_seed = seed.wrapping_add(1);
            if self.takes_every_seed || Size::of_seed(seed) == Size::ALL[due] {
                return (spent < self.allowed).then_some(seed);
            }
        }
    }

    /// Most inputs have one of a few answers, and cost far less to make than the program does to
    /// start. So every other run waits for a new answer, for as long as the fastest run took.
    pub fn passes_over(&mut self, seed: u64, answer: &str, spent: Duration) -> bool {
        let size = Size::of_seed(seed) as usize;
        let is_new = self.answers.insert(FxBuildHasher.hash_one((size, answer)));
        self.searched += spent;
        let may_wait = !self.takes_every_seed
            && self.tried() % 2 == 1
            && self.searched < self.fastest.unwrap_or_default();
        if is_new || !may_wait {
            self.searched = Duration::ZERO;
            return false;
        }
        self.spent[size] += spent;
        true
    }

    /// Enters an input that the program got right in `took`, and that cost `spent` in all.
    pub fn note(&mut self, seed: u64, bytes: usize, took: Duration, spent: Duration) {
        let size = Size::of_seed(seed) as usize;
        self.spent[size] += spent;
        self.counts[size] += 1;
        self.lengths = (self.lengths.0.min(bytes), self.lengths.1.max(bytes));
        self.slowest = self.slowest.max((took, seed));
        self.fastest = Some(self.fastest.map_or(took, |fastest| fastest.min(took)));
    }

    pub fn summary(&self) -> String {
        let ((shortest, longest), (slowest, seed)) = (self.lengths, self.slowest);
        let sizes = Size::ALL.map(|size| format!("{} {}", self.counts[size as usize], size.name()));
        let sizes =
            if self.takes_every_seed { String::new() } else { format!(": {}", sizes.join(", ")) };
        format!(
            "no fault found\ntried {} of {shortest} to {longest} bytes{sizes}\nthe slowest took {:.2} s, with seed {seed}\n",
            counted(self.tried(), "input"),
            slowest.as_secs_f64(),
        )
    }
}
