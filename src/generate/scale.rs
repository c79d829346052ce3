//! How large an input is to be.

use super::domain::Domain;
use crate::luck::Luck;
use crate::program::Type;

/// The most cells of a grid, and rounds of a loop, whatever the bounds allow.
pub(super) const MOST_CELLS: i64 = 1 << 24;
pub(super) const MOST_ROUNDS: i64 = 1 << 20;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Size {
    Tiny,
    Small,
    Medium,
    Large,
    Max,
}

impl Size {
    pub const ALL: [Size; 5] = [Size::Tiny, Size::Small, Size::Medium, Size::Large, Size::Max];

    /// The size that a seed has, unless one is asked for.
    pub fn of_seed(seed: u64) -> Size {
        Size::ALL[Luck::new(!seed).pick(&[0, 0, 1, 1, 1, 2, 2, 3, 3, 4])]
    }

    pub fn name(self) -> &'static str {
        ["tiny", "small", "medium", "large", "at the limits"][self as usize]
    }

    pub(super) fn larger(self) -> Size {
        Size::ALL[(self as usize + 1).min(Size::Max as usize)]
    }

    pub(super) fn smaller(self) -> Size {
        Size::ALL[(self as usize).saturating_sub(1)]
    }
}

#[derive(Clone, Copy)]
pub(super) struct Scale {
    pub size: Size,
    /// The axes that are as short as they can be, and the one that is as long.
    flat: Option<usize>,
    long: Option<usize>,
}

impl Scale {
    pub fn new(size: Size, is_3d: bool, luck: &Luck) -> Scale {
        let axis = || if is_3d { luck.below(3) } else { 1 + luck.below(2) };
        let is_free = size != Size::Max;
        let long = (is_free && size >= Size::Medium && luck.one_in(5)).then(axis);
        Scale { size, flat: (is_free && long.is_none() && luck.one_in(10)).then(axis), long }
    }

    /// One of the sides that are allowed, for the axes whose bits are set.
    pub fn side(&self, allowed: &Domain, axes: u8, is_3d: bool, luck: &Luck) -> i64 {
        let is_only = |axis: Option<usize>| axis.is_some_and(|axis| axes == 1 << axis);
        if is_only(self.long) {
            return allowed.high();
        } else if is_only(self.flat) || self.long.is_some() && axes.count_ones() == 1 {
            return allowed.nth(luck.pick(&[0, 0, 1, 2, 4]));
        }
        let reach = match is_3d {
            true => [2, 4, 9, 20],
            false => [3, 9, 32, 128.max(allowed.len() / 3).min(400)],
        };
        self.within(allowed, reach, luck)
    }

    pub fn count(&self, allowed: &Domain, luck: &Luck) -> i64 {
        self.within(allowed, [3, 12, 200, 5000], luck)
    }

    /// `reach` is how far past the least value each size goes.
    fn within(&self, allowed: &Domain, reach: [u64; 4], luck: &Luck) -> i64 {
        let Some(&reach) = reach.get(self.size as usize) else { return allowed.high() };
        let last = allowed.len().saturating_sub(1);
        if reach >= last && self.size >= Size::Medium && luck.one_in(4) {
            return allowed.high();
        }
        let (top, skipped) = (reach.min(last), u64::from(self.size > Size::Tiny));
        allowed.nth(top - luck.bits() % (top - skipped * top / 4 + 1))
    }

    /// A value that sizes nothing. Its bounds are likely, and so are small numbers.
    pub fn value(&self, allowed: &Domain, ty: Type, luck: &Luck) -> i64 {
        let last = allowed.len().saturating_sub(1);
        let near_zero = |reach: i64| allowed.preferring(&Domain::between(-reach, reach));
        match luck.below(12) {
            _ if ty == Type::Char => allowed.draw(ty, luck),
            0 => allowed.low(),
            1 => allowed.high(),
            2..=5 if self.size == Size::Max => allowed.high(),
            _ if ty == Type::Float => allowed.draw(ty, luck),
            2 => allowed.nth(luck.pick(&[1, last.saturating_sub(1)])),
            3..=8 if self.size <= Size::Small => near_zero(10).draw(ty, luck),
            3..=6 => {
                near_zero(1 << luck.below(last.max(1).ilog2().min(61) as usize + 1)).draw(ty, luck)
            }
            _ => allowed.draw(ty, luck),
        }
    }
}
