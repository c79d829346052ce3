//! The one random generator of made-up inputs, and of the tests.

use std::cell::Cell;

use crate::eval::draw::mix;

/// A stream of random numbers that is the same on every platform.
pub(crate) struct Luck(Cell<u64>);

impl Luck {
    pub fn new(seed: u64) -> Luck {
        Luck(Cell::new(seed))
    }

    pub fn bits(&self) -> u64 {
        self.0.set(mix(self.0.get(), 1));
        self.0.get()
    }

    pub fn below(&self, end: usize) -> usize {
        (self.bits() % end as u64) as usize
    }

    pub fn shuffle<T>(&self, items: &mut [T]) {
        (1..items.len()).for_each(|last| items.swap(last, self.below(last + 1)));
    }

    pub fn percent(&self, chance: usize) -> bool {
        self.below(100) < chance
    }

    pub fn one_in(&self, odds: usize) -> bool {
        self.below(odds) == 0
    }

    pub fn pick<T: Copy>(&self, items: &[T]) -> T {
        items[self.below(items.len())]
    }

    /// Lines of symbols, each as likely as it is frequent among `symbols`.
    #[cfg(test)]
    pub fn grid(&self, lines: usize, cols: usize, symbols: &str) -> String {
        let line = || (0..cols).map(|_| char::from(self.pick(symbols.as_bytes()))).collect();
        (0..lines).map(|_| line()).map(|line: String| line + "\n").collect()
    }
}
