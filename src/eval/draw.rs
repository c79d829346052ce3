//! Random draws. Each is a function of where and when it is made, so the order of visits, the plan
//! and the number of threads cannot change it. Changing a formula here changes every seeded run.

use crate::grid::Pos;

#[inline(always)]
pub(crate) fn mix(hash: u64, x: u64) -> u64 {
    let z = (hash ^ x).wrapping_add(0x9E37_79B9_7F4A_7C15);
    let z = (z ^ z >> 30).wrapping_mul(0xBF58_476D_1CE4_E5B9);
    let z = (z ^ z >> 27).wrapping_mul(0x94D0_49BB_1331_11EB);
    z ^ z >> 31
}

/// The draws of one step and round.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Dice(u64);

/// The draws of one site in one row.
#[derive(Clone, Copy, Debug)]
pub(crate) struct RowDice(u64);

const DRAWS: f64 = (1u64 << 53) as f64;
const SPARE_BITS: u32 = 64 - 53;

impl Dice {
    pub fn new(seed: u64, case: i64, step: i64, round: u64) -> Dice {
        Dice(mix(mix(Dice::of_case(seed, case).0, step as u64), round))
    }

    /// What the draws of all steps have in common.
    pub fn of_case(seed: u64, case: i64) -> Dice {
        Dice(mix(mix(0, seed), case as u64))
    }

    /// From those of a case, the draws of one of its steps.
    pub fn at(self, step: i64) -> Dice {
        Dice(mix(mix(self.0, step as u64), 0))
    }

    #[inline(always)]
    pub fn row(self, site: u32, layer: i64, row: i64) -> RowDice {
        RowDice(mix(mix(mix(self.0, site.into()), layer as u64), row as u64))
    }

    pub fn draw(self, site: u32, [layer, row, col]: Pos) -> f64 {
        self.row(site, layer, row).draw(col)
    }
}

impl RowDice {
    #[inline(always)]
    pub fn is_below(self, col: i64, threshold: u64) -> bool {
        mix(self.0, col as u64) < threshold
    }

    /// As [`RowDice::pick`], among 2 to the power of `bits`.
    #[inline(always)]
    pub fn high_bits(self, col: i64, bits: u32) -> u8 {
        (mix(self.0, col as u64) >> (u64::BITS - bits)) as u8
    }

    /// Item ⌊draw × count⌋, from 0.
    #[inline(always)]
    pub fn pick(self, col: i64, count: u32) -> usize {
        match count.is_power_of_two() {
            true => (((mix(self.0, col as u64) >> 32) * u64::from(count)) >> 32) as usize,
            false => ((self.draw(col) * f64::from(count)) as u32).min(count - 1) as usize,
        }
    }

    #[inline(always)]
    pub fn draw(self, col: i64) -> f64 {
        (mix(self.0, col as u64) >> SPARE_BITS) as i64 as f64 / DRAWS
    }

    /// The same as a fraction of 52 bits plus the last bit. Before AVX-512, `as` has no vector form.
    #[inline(always)]
    pub fn draw_in_lanes(self, col: i64) -> f64 {
        let bits = mix(self.0, col as u64) >> SPARE_BITS;
        let last = (bits & 1).wrapping_neg() & DRAWS.recip().to_bits();
        f64::from_bits(1.0_f64.to_bits() | bits >> 1) - 1.0 + f64::from_bits(last)
    }
}

/// For [`RowDice::is_below`], which then says whether a draw is below a chance between 0 and 1.
pub(crate) fn threshold(chance: f64) -> u64 {
    ((chance * DRAWS).ceil() as u64) << SPARE_BITS
}
