//! The exact sum of a plane of floats, kept up block by block.
//!
//! Error-free extraction turns a block into two or three floats with the same total, in vectors.
//! Only those go into the exact sum, which is slow for each term.

use fearless_simd::prelude::*;
use fearless_simd::{Level, dispatch, f64x8, mask64x8};

use crate::eval::exact_sum::ExactSum;
use crate::grid::BLOCK;

const EXPONENT_BITS: u64 = 0x7FF << 52;

#[derive(Default)]
pub(super) struct FloatSums {
    pub total: ExactSum,
    /// By block: some floats that add up to its cells.
    parts: Vec<Vec<f64>>,
}

impl FloatSums {
    /// Replaces what a block adds by these of its lanes, which are finite.
    pub fn set(&mut self, level: Level, block: usize, values: &[f64; BLOCK], lanes: u64) {
        self.parts.resize(self.parts.len().max(block + 1), Vec::new());
        let parts = &mut self.parts[block];
        parts.drain(..).for_each(|part| self.total.add(-part));
        dispatch!(level, simd => extract(simd, values, lanes, parts));
        parts.iter().for_each(|&part| self.total.add(part));
    }
}

#[inline(always)]
fn extract<S: Simd>(simd: S, values: &[f64; BLOCK], lanes: u64, parts: &mut Vec<f64>) {
    let zero = f64x8::splat(simd, 0.0);
    let (mut rest, mut sizes) = ([zero; BLOCK / 8], zero);
    for (nth, rest) in rest.iter_mut().enumerate() {
        *rest = f64x8::from_slice(simd, &values[8 * nth..][..8]);
        if lanes != u64::MAX {
            *rest = mask64x8::from_bitmask(simd, lanes >> (8 * nth)).select(*rest, zero);
        }
        sizes = sizes.max(rest.abs());
    }
    loop {
        let largest = sizes.reduce_max();
        if largest == 0.0 {
            return;
        } else if !(1e-290..1e300).contains(&largest) {
            return parts.extend(rest.iter().flat_map(|rest| rest.to_array()));
        }
        // Adding this rounds every term to one unit, which is so coarse that their sum is exact.
        let scale = f64::from_bits(largest.to_bits() & EXPONENT_BITS) * (4 * BLOCK) as f64;
        let mut sum = zero;
        sizes = zero;
        for rest in &mut rest {
            let rounded = (*rest + scale) - scale;
            (sum, *rest) = (sum + rounded, *rest - rounded);
            sizes = sizes.max(rest.abs());
        }
        parts.push(sum.reduce_sum());
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::eval::draw::mix;

    #[test]
    fn nothing_is_lost_at_any_size() {
        for round in 0..3000 {
            let spread = [1, 3, 60, 200, 2046][round as usize % 5];
            let least = mix(round, 99) % (2047 - spread);
            let values: [f64; BLOCK] = std::array::from_fn(|lane| {
                let bits = mix(round, lane as u64);
                let sign = if round % 2 == 0 { 1 << 63 } else { 0 };
                f64::from_bits(
                    bits & !EXPONENT_BITS & !sign | (least + mix(bits, 1) % spread) << 52,
                )
            });
            let lanes = if round % 3 == 0 { mix(round, 100) } else { u64::MAX };
            let mut sums = FloatSums::default();
            sums.set(Level::new(), 2, &[0.1; BLOCK], u64::MAX);
            sums.set(Level::new(), 2, &values, lanes);
            crate::grid::ones(lanes).for_each(|lane| sums.total.add(-values[lane]));
            assert_eq!(sums.total.total(), 0.0, "{values:?}");
        }
    }
}
