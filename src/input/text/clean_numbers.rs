//! Rows of plain numbers, read with no branch that depends on a number's length.
//!
//! A first pass marks the separators, a bit for each byte. The words between them are then
//! independent of each other, and each is converted eight digits at a time in one register.

use crate::input::number;

const BLOCK: usize = 64;
const EACH_BYTE: u64 = u64::MAX / 255;
const POWERS_OF_TEN: [u32; 9] =
    [1, 10, 100, 1_000, 10_000, 100_000, 1_000_000, 10_000_000, 100_000_000];

#[derive(Default)]
pub(super) struct NumberRow {
    /// The line, with enough around it that no read runs off an end.
    padded: Vec<u8>,
}

impl NumberRow {
    /// Fills `row` with the line's numbers. It gives `None` unless there are just so many, with
    /// spaces, tabs or one comma between them.
    #[inline(always)]
    pub fn parse<T: Number>(&mut self, line: &[u8], row: &mut [T]) -> Option<()> {
        self.padded.clear();
        self.padded.extend_from_slice(line);
        self.padded.push(b',');
        self.padded.resize(line.len() + 2 * BLOCK, 0);
        let (text, mut cells, mut start) = (&self.padded[..], row.iter_mut(), 0);
        for (nth, block) in text.as_chunks().0.iter().enumerate() {
            let mut ends = separators(block);
            while ends != 0 {
                let end = nth * BLOCK + ends.trailing_zeros() as usize;
                if end > start {
                    let short = T::short(text[start..].first_chunk()?, end - start);
                    *cells.next()? = short.or_else(|| T::long(&text[start..end]))?;
                } else if text[end] == b',' {
                    return None;
                }
                (start, ends) = (end + 1, ends & (ends - 1));
            }
        }
        cells.next().is_none().then_some(())
    }

    /// As [`NumberRow::parse`], for numbers of one or two digits with spaces between them. Such a
    /// number is worked out at every byte at once, and kept where one really ends.
    pub fn parse_small(&mut self, line: &[u8], row: &mut [u8]) -> Option<()> {
        self.padded.clear();
        self.padded.extend_from_slice(b"  ");
        self.padded.extend_from_slice(line);
        self.padded.resize(line.len() + BLOCK + 3, b' ');
        let mut cells = row.iter_mut();
        for start in (0..line.len()).step_by(BLOCK) {
            let text: &[u8; BLOCK + 3] = self.padded[start..].first_chunk()?;
            let (mut values, mut marks, mut is_unfit) = ([0; BLOCK], [0; BLOCK], false);
            for at in 0..BLOCK {
                let digit = |ahead: usize| text[at + ahead].wrapping_sub(b'0');
                let is_digit = |ahead: usize| digit(ahead) < 10;
                let tens = if is_digit(1) { digit(1) } else { 0 };
                values[at] = digit(2).wrapping_add(tens.wrapping_mul(10));
                marks[at] = u8::from(is_digit(2) & !is_digit(3));
                is_unfit |= is_digit(0) & is_digit(1) & is_digit(2);
                is_unfit |= !is_digit(2) & (text[at + 2] != b' ');
            }
            if is_unfit {
                return None;
            }
            let mut ends = bits_of(&marks);
            while ends != 0 {
                *cells.next()? = values[ends.trailing_zeros() as usize];
                ends &= ends - 1;
            }
        }
        cells.next().is_none().then_some(())
    }
}

#[inline(always)]
fn separators(block: &[u8; BLOCK]) -> u64 {
    let mut marks = [0; BLOCK];
    for (mark, &byte) in marks.iter_mut().zip(block) {
        *mark = u8::from((byte == b' ') | (byte == b',') | (byte == b'\t'));
    }
    bits_of(&marks)
}

/// A bit for each mark, which is 0 or 1.
#[inline(always)]
fn bits_of(marks: &[u8; BLOCK]) -> u64 {
    // The product gathers the low bit of each byte in its top byte.
    let bits = |eight: &[u8; 8]| u64::from_le_bytes(*eight).wrapping_mul(0x0102_0408_1020_4080);
    marks.as_chunks().0.iter().fold(0, |mask, eight| mask >> 8 | bits(eight) & 0xff << 56)
}

pub(super) trait Number: Sized {
    /// The word of this length at the start of `text`, if it is short and of the usual form.
    fn short(text: &[u8; 24], length: usize) -> Option<Self>;
    fn long(word: &[u8]) -> Option<Self>;
}

impl Number for i64 {
    #[inline(always)]
    fn short(text: &[u8; 24], length: usize) -> Option<i64> {
        let minus = usize::from(text[0] == b'-');
        Some(signed(value(digits(&text[minus..])?, length - minus)?, minus))
    }

    #[inline(never)]
    fn long(word: &[u8]) -> Option<i64> {
        number::integer(str::from_utf8(word).ok()?)
    }
}

impl Number for f64 {
    /// Seven and eight digits fit a float exactly, so one division rounds them correctly.
    #[inline(always)]
    fn short(text: &[u8; 24], length: usize) -> Option<f64> {
        let minus = usize::from(text[0] == b'-');
        let whole = digits(&text[minus..])?;
        let places = (strays(whole).trailing_zeros() as usize / 8).min(7);
        let (whole, point) = (value(whole, places)?, minus + places);
        if point == length {
            return Some(signed(whole, minus) as f64);
        }
        let decimals = length.checked_sub(point + 1).filter(|_| text[point] == b'.')?;
        let fraction = value(digits(&text[point + 1..])?, decimals)?;
        let scale = POWERS_OF_TEN[decimals];
        Some(signed(whole * i64::from(scale) + fraction, minus) as f64 / f64::from(scale))
    }

    #[inline(never)]
    fn long(word: &[u8]) -> Option<f64> {
        number::float(str::from_utf8(word).ok()?)
    }
}

#[inline(always)]
fn signed(value: i64, minus: usize) -> i64 {
    (value ^ -(minus as i64)) + minus as i64
}

/// Eight bytes, the first lowest, with each digit turned into its value.
#[inline(always)]
fn digits(text: &[u8]) -> Option<u64> {
    Some(u64::from_le_bytes(*text.first_chunk()?) ^ (EACH_BYTE * u64::from(b'0')))
}

/// The top bit of the first byte that is above 9, and perhaps of later ones.
#[inline(always)]
fn strays(digits: u64) -> u64 {
    (digits.wrapping_add(EACH_BYTE * (0x7f - 9)) | digits) & (EACH_BYTE * 0x80)
}

/// The number that the first `count` bytes spell, if they are 1 to 8 digits.
#[inline(always)]
fn value(digits: u64, count: usize) -> Option<i64> {
    let ones = (1..=8).contains(&count).then(|| digits << (64 - 8 * count))?;
    let pairs = ones.wrapping_mul(10 << 8 | 1) >> 8 & 0x00ff_00ff_00ff_00ff;
    let fours = pairs.wrapping_mul(100 << 16 | 1) >> 16 & 0x0000_ffff_0000_ffff;
    (strays(ones) == 0).then_some((fours.wrapping_mul(10_000 << 32 | 1) >> 32) as i64)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parsed<T: Number + Default>(word: &str) -> Option<T> {
        let mut row = [T::default(), T::default()];
        NumberRow::default().parse(format!("{word} 7").as_bytes(), &mut row)?;
        row.into_iter().next()
    }

    #[test]
    fn small_numbers_are_read_across_the_borders_of_blocks() {
        for indent in 0..2 * BLOCK {
            let small = |words: &str| {
                let (line, mut row) = (" ".repeat(indent) + words, [0; 4]);
                NumberRow::default().parse_small(line.as_bytes(), &mut row).map(|()| row)
            };
            assert_eq!(small("10 0  07 99"), Some([10, 0, 7, 99]));
            for unfit in ["1 2 3", "1 2 3 4 5", "1 2 3 100", "1 -2 3 4", "1 2 3 4x"] {
                assert_eq!(small(unfit), None, "{unfit}");
            }
        }
    }

    #[test]
    fn words_of_every_length_mean_what_they_do_on_the_plain_path() {
        let digits = "9081726354555";
        for (sign, before) in ["", "-", "+"].iter().flat_map(|s| (0..13).map(move |n| (s, n))) {
            for middle in ["", ".", "..", "e", "-", "/", ":", "é", "\0"] {
                for after in 0..11 {
                    let word = format!("{sign}{}{middle}{}", &digits[..before], &digits[1..=after]);
                    assert_eq!(parsed(&word), number::integer(&word), "{word}");
                    let bits = |x: Option<f64>| x.map(f64::to_bits);
                    assert_eq!(bits(parsed(&word)), bits(number::float(&word)), "{word}");
                }
            }
        }
    }
}
