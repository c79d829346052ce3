//! The exact total of finite floats, rounded once, so that their order cannot matter.

/// One fixed-point number wide enough for every float, in limbs of 32 bits. Its unit is the least
/// float, 2^-1074. Each limb has room for the carries of more terms than a grid has cells.
#[derive(Clone, Debug)]
pub(crate) struct ExactSum {
    limbs: [i128; LIMBS],
}

const LIMBS: usize = 68;
const MANTISSA_BITS: usize = 52;

impl Default for ExactSum {
    fn default() -> ExactSum {
        ExactSum { limbs: [0; LIMBS] }
    }
}

impl ExactSum {
    #[inline]
    pub fn add(&mut self, x: f64) {
        let exponent = (x.to_bits() >> MANTISSA_BITS & 0x7FF) as usize;
        let mantissa =
            x.to_bits() & ((1 << MANTISSA_BITS) - 1) | u64::from(exponent > 0) << MANTISSA_BITS;
        let shift = exponent.saturating_sub(1);
        let term = i128::from(mantissa) << (shift % 32);
        self.limbs[shift / 32] += if x < 0.0 { -term } else { term };
    }

    pub fn add_all(&mut self, other: &ExactSum) {
        self.limbs.iter_mut().zip(other.limbs).for_each(|(limb, more)| *limb += more);
    }

    /// Infinite if the total is too large for a float.
    pub fn total(&self) -> f64 {
        match digits(self.limbs) {
            Some(digits) => rounded(&digits),
            None => digits(self.limbs.map(|limb| -limb)).map_or(0.0, |digits| -rounded(&digits)),
        }
    }
}

/// The number with its carries made, unless it is negative.
fn digits(limbs: [i128; LIMBS]) -> Option<[u32; LIMBS]> {
    let mut carry = 0;
    let digits = limbs.map(|limb| {
        let sum = limb + carry;
        carry = sum >> 32;
        sum as u32
    });
    (carry >= 0).then_some(digits)
}

fn rounded(digits: &[u32; LIMBS]) -> f64 {
    let Some(top) = digits.iter().rposition(|&digit| digit != 0) else { return 0.0 };
    let low = top.saturating_sub(2);
    let head =
        digits[low..=top].iter().rev().fold(0, |head, &digit| head << 32 | u128::from(digit));
    // The head has over 64 bits if there is a tail, so its last bit can stand for all of that.
    let tail = digits[..low].iter().any(|&digit| digit != 0);
    libm::scalbn((head | u128::from(tail)) as f64, 32 * low as i32 - 1074)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn total(terms: &[f64]) -> f64 {
        let mut sum = ExactSum::default();
        terms.iter().for_each(|&term| sum.add(term));
        sum.total()
    }

    #[test]
    fn rounds_once() {
        assert_eq!(total(&[1e16, 1.0, -1e16]), 1.0);
        assert_eq!(total(&[0.1; 10]), 1.0);
        assert_eq!(total(&[-0.5, -0.25]), -0.75);
        assert_eq!(total(&[5e-324, 5e-324]), 1e-323);
        assert_eq!(total(&[f64::MAX, f64::MAX, -f64::MAX]), f64::MAX);
        assert_eq!(total(&[f64::MAX, f64::MAX]), f64::INFINITY);
    }

    #[test]
    fn a_far_term_breaks_a_tie() {
        let big = 2f64.powi(53);
        assert_eq!(total(&[big, 1.0]), big);
        assert_eq!(total(&[big, 1.0, 1e-300]), big + 2.0);
    }
}
