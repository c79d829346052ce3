//! Walks a TIFF's image file directories before the decoder does, for two things that it lacks.
//!
//! It takes room for a tag on trust, so lengths are checked here. And it gives colours, where a
//! raster needs the stored numbers: it refuses a palette or a mask, and inverts white-is-zero. So
//! each image is relabelled, in memory, as plain greys.

use super::broken;
use crate::diagnostic::Result;
use crate::input::formats::damaged;

const SUBFILE_TYPE: u64 = 254;
const PHOTOMETRIC_INTERPRETATION: u64 = 262;
const BLACK_IS_ZERO: u8 = 1;
/// Far more than a raster has, with its overviews and their masks.
const MOST_DIRECTORIES: usize = 256;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Role {
    Image,
    Mask,
    Overview,
}

/// What each directory is for. There is at least one.
pub(super) fn prepare(name: &str, bytes: &mut [u8]) -> Result<Vec<Role>> {
    let (is_big_endian, word) = match bytes {
        [b'I', b'I', 42, 0, ..] => (false, 4),
        [b'M', b'M', 0, 42, ..] => (true, 4),
        [b'I', b'I', 43, 0, ..] => (false, 8),
        [b'M', b'M', 0, 43, ..] => (true, 8),
        _ => {
            let help =
                "check that it was saved or downloaded whole; renaming does not convert a file";
            return Err(damaged(format!("{name} is not a TIFF"), help));
        }
    };
    let roles = Walk { bytes, is_big_endian, word }.all().filter(|roles| !roles.is_empty());
    roles.ok_or_else(|| broken(name, "its header claims more than the file holds"))
}

struct Walk<'a> {
    bytes: &'a mut [u8],
    is_big_endian: bool,
    /// The bytes of an offset, which are 8 in a BigTIFF.
    word: usize,
}

impl Walk<'_> {
    fn number(&self, at: usize, width: usize) -> Option<u64> {
        let bytes = self.bytes.get(at..)?.get(..width)?.iter();
        let append = |number: u64, &byte: &u8| number << 8 | u64::from(byte);
        Some(if self.is_big_endian { bytes.fold(0, append) } else { bytes.rfold(0, append) })
    }

    fn all(&mut self) -> Option<Vec<Role>> {
        let (mut roles, mut link) = (Vec::new(), self.word);
        while let start @ 1.. = usize::try_from(self.number(link, self.word)?).ok()?
            && roles.len() < MOST_DIRECTORIES
        {
            let (head, mut role) = (if self.word == 4 { 2 } else { 8 }, Role::Image);
            let entries = self.number(start, head)?;
            link = start + head;
            for _ in 0..entries {
                self.entry(link, &mut role)?;
                link += 4 + 2 * self.word;
            }
            roles.push(role);
        }
        Some(roles)
    }

    fn entry(&mut self, at: usize, role: &mut Role) -> Option<()> {
        let width = match self.number(at + 2, 2)? {
            1 | 2 | 6 | 7 => 1,
            3 | 8 => 2,
            4 | 9 | 11 | 13 => 4,
            5 | 10 | 12 | 16..=18 => 8,
            _ => return Some(()),
        };
        let length = self.number(at + 4, self.word)?.checked_mul(width as u64)?;
        let value = at + 4 + self.word;
        if length > self.word as u64 {
            let end = self.number(value, self.word)?.checked_add(length)?;
            return (end <= self.bytes.len() as u64).then_some(());
        }
        match (self.number(at, 2)?, self.number(value, width.min(self.word))?) {
            (SUBFILE_TYPE, flags) if flags & 1 != 0 => *role = Role::Overview,
            (SUBFILE_TYPE, flags) if flags & 4 != 0 => *role = Role::Mask,
            (PHOTOMETRIC_INTERPRETATION, _) if length > 0 => {
                self.bytes[value..value + width].fill(0);
                self.bytes[value + if self.is_big_endian { width - 1 } else { 0 }] = BLACK_IS_ZERO;
            }
            _ => {}
        }
        Some(())
    }
}
