//! What a partition can tell of its own cells between steps.

use fearless_simd::Level;

use super::Partition;
use crate::engine::tables::counters::Counts;
use crate::grid::vectorized;

/// The bits in which any two words differ.
fn differ(level: Level, a: &[u64], b: &[u64]) -> u64 {
    vectorized(
        level,
        #[inline(always)]
        || a.iter().zip(b).fold(0, |bits, (a, b)| bits | a ^ b),
    )
}

impl Partition<'_> {
    /// Adds the cells that each counter counts.
    pub fn read_counters(&mut self, counts: &mut Counts) {
        let (routine, folding) = (&self.circuit.counters, &self.folding);
        let inputs: Vec<&[u64]> = self.slices.iter().map(|slice| &**slice).collect();
        self.runner.run(routine, &inputs, &mut self.spare, folding.body());
        for (count, slice) in counts.iter_mut().zip(&self.spare[..routine.outputs]) {
            for (height, &bands) in self.own.iter().enumerate() {
                let words = slice[folding.inner_words(height)].iter();
                *count += vectorized(
                    self.level,
                    #[inline(always)]
                    move || {
                        words.map(move |word| i64::from((word & bands).count_ones())).sum::<i64>()
                    },
                );
            }
        }
    }

    /// About how many of its own cells the last step changed, counted no further than `enough`.
    /// It is 0 only if none did.
    pub fn changes(&self, enough: usize) -> usize {
        let mut changes = 0;
        for (height, &bands) in self.own.iter().enumerate() {
            let words = self.folding.inner_words(height);
            for bit in (0..self.circuit.coding.kind_bits).filter(|&bit| !self.circuit.is_fixed(bit))
            {
                let (now, before) = (&self.slices[bit], &self.earlier[bit]);
                let pairs = now[words.clone()].chunks(256).zip(before[words.clone()].chunks(256));
                for (now, before) in pairs {
                    // Counting bits is far slower than finding one.
                    if enough <= 1 {
                        if differ(self.level, now, before) & bands != 0 {
                            return 1;
                        }
                        continue;
                    }
                    changes += vectorized(
                        self.level,
                        #[inline(always)]
                        || {
                            now.iter()
                                .zip(before)
                                .map(|(a, b)| ((a ^ b) & bands).count_ones() as usize)
                                .sum::<usize>()
                        },
                    );
                    if changes >= enough {
                        return changes;
                    }
                }
            }
        }
        changes
    }

    /// Whether one of its own cells in the rim of an endless grid's frame is not blank.
    pub fn reaches_rim(&self) -> bool {
        let (folding, coding) = (&self.folding, &self.circuit.coding);
        let Some(passes) = folding.frame.rim else { return false };
        let (sides, rims) = (folding.frame.sides(), folding.reach.map(|reach| reach * passes));
        let is_outer = |axis: usize, at: i64| {
            at < rims[axis] as i64 || at >= (sides[axis] - rims[axis]) as i64
        };
        let outer = folding.bands_where(|tier, line| is_outer(0, tier) || is_outer(1, line));
        self.slices[..coding.kind_bits].iter().enumerate().any(|(bit, slice)| {
            let blank = u64::from(coding.code_of[folding.frame.blank] >> bit & 1).wrapping_neg();
            let marked = |words: &[u64]| words.iter().fold(0, |all, word| all | word ^ blank);
            self.own.iter().zip(&outer).enumerate().any(|(height, (own, outer))| {
                let words = &slice[folding.inner_words(height)];
                let ends = marked(&words[..rims[2]]) | marked(&words[sides[2] - rims[2]..]);
                ends & own != 0 || own & outer != 0 && marked(words) & own & outer != 0
            })
        })
    }

    /// Whether a rule waited for its `after` at one of its own cells in the last step.
    pub fn waited(&self) -> bool {
        self.slices.get(self.circuit.coding.bits()).is_some_and(|waits| {
            self.own.iter().enumerate().any(|(height, &bands)| {
                waits[self.folding.inner_words(height)].iter().fold(0, |all, word| all | word)
                    & bands
                    != 0
            })
        })
    }
}
