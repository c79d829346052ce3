//! Plain loops, compiled for each instruction set and chosen when the program runs.

use std::ops::Range;

use fearless_simd::{Level, dispatch};

use super::BLOCK;
use crate::program::INF;

/// Runs `work` with the widest vectors that `level` allows. The closure and whatever it calls must
/// be `#[inline(always)]`, or they are compiled for the oldest CPU only.
#[inline(always)]
pub(crate) fn vectorized<T>(level: Level, work: impl FnOnce() -> T) -> T {
    // Passed on by reference: a copy of the closure would wait for every earlier store to finish.
    let mut work = Some(work);
    #[cfg(any(target_arch = "x86", target_arch = "x86_64"))]
    {
        use fearless_simd::Simd;
        if let Some(simd) = level.as_avx512() {
            return simd.vectorize(
                #[inline(always)]
                || once(&mut work),
            );
        } else if let Some(simd) = level.as_avx2() {
            return simd.vectorize(
                #[inline(always)]
                || once(&mut work),
            );
        }
    }
    // SSE2 and NEON are part of their architectures.
    let _ = level;
    once(&mut work)
}

#[inline(always)]
fn once<T>(work: &mut Option<impl FnOnce() -> T>) -> T {
    work.take().expect("each branch above calls this once")()
}

/// A value as it is stored in a column.
pub(crate) trait Lane: bytemuck::Pod + PartialOrd + Default + Send + Sync {
    /// An integer, cut to this width; for a float, its bits.
    fn from_bits(bits: i64) -> Self;
    fn from_int(n: i64) -> Self;
    fn int(self) -> i64;
    /// These three wrap, since lanes that hold no cell hold anything.
    fn plus(self, other: Self) -> Self;
    fn minus(self, other: Self) -> Self;
    fn times(self, other: Self) -> Self;
    fn shifted_right(self, by: u32) -> Self;
    fn masked(self, mask: Self) -> Self;

    /// Both values are loaded before the choice, which keeps a branch out of the loop.
    #[inline(always)]
    fn blended(test: u8, a: Self, b: Self) -> Self {
        std::hint::select_unpredictable(test != 0, a, b)
    }

    #[inline(always)]
    fn least(self, other: Self) -> Self {
        if other < self { other } else { self }
    }

    #[inline(always)]
    fn greatest(self, other: Self) -> Self {
        if other > self { other } else { self }
    }
}

macro_rules! lane {
    ($ty:ty, $from_bits:expr, $int:expr, $plus:expr, $minus:expr, $times:expr, $shifted:expr) => {
        impl Lane for $ty {
            #[inline(always)]
            fn from_bits(bits: i64) -> Self {
                $from_bits(bits)
            }
            #[inline(always)]
            fn from_int(n: i64) -> Self {
                n as $ty
            }
            #[inline(always)]
            fn int(self) -> i64 {
                $int(self)
            }
            #[inline(always)]
            fn plus(self, other: Self) -> Self {
                $plus(self, other)
            }
            #[inline(always)]
            fn minus(self, other: Self) -> Self {
                $minus(self, other)
            }
            #[inline(always)]
            fn times(self, other: Self) -> Self {
                $times(self, other)
            }
            #[inline(always)]
            fn shifted_right(self, by: u32) -> Self {
                $shifted(self, by)
            }
            #[inline(always)]
            fn masked(self, mask: Self) -> Self {
                Self::from_int(self.int() & mask.int())
            }
        }
    };
    ($($ty:ty),*) => {$(
        lane!($ty, Self::from_int, i64::from, <$ty>::wrapping_add, <$ty>::wrapping_sub, <$ty>::wrapping_mul, <$ty>::wrapping_shr);
    )*};
}

lane!(u8, i16, i32, i64);
// Cutting `inf` short gives the sentinel, and a sum that saturates keeps it.
lane!(
    u16,
    Self::from_int,
    |n: u16| if n == u16::MAX { INF } else { n.into() },
    u16::saturating_add,
    u16::wrapping_sub,
    u16::wrapping_mul,
    u16::wrapping_shr
);
lane!(
    f64,
    bytemuck::cast,
    |x: f64| x as i64,
    std::ops::Add::add,
    std::ops::Sub::sub,
    std::ops::Mul::mul,
    |x, _| x
);

/// Runs `$body` with `$lane` standing for the type that has this width.
macro_rules! with_lane {
    ($width:expr, $lane:ident => $body:expr) => {
        $crate::grid::with_lane!(@ $width, $lane, $body, U8 u8, I16 i16, I32 i32, U16 u16, I64 i64, F64 f64)
    };
    (@ $width:expr, $lane:ident, $body:expr, $($name:ident $ty:ty),*) => {
        match $width {
            $($crate::grid::Width::$name => {
                type $lane = $ty;
                $body
            })*
        }
    };
}
pub(crate) use with_lane;

/// The least and the greatest of some values.
pub(crate) fn extremes<T: Lane>(level: Level, values: &[T]) -> Option<(T, T)> {
    let first = *values.first()?;
    Some(vectorized(
        level,
        #[inline(always)]
        || values.iter().fold((first, first), |(low, high), &x| (low.least(x), high.greatest(x))),
    ))
}

/// Sets each of `to` from itself and the same one of `from`.
#[inline(always)]
pub(crate) fn combine<T: Copy, A: Copy>(
    level: Level,
    to: &mut [T],
    from: &[A],
    change: impl Fn(T, A) -> T,
) {
    let pairs = to.iter_mut().zip(from);
    vectorized(
        level,
        #[inline(always)]
        move || pairs.for_each(move |(to, &from)| *to = change(*to, from)),
    )
}

/// Copies the bytes whose key passes a test. A test that borrows anything is not vectorized.
#[inline(always)]
pub(crate) fn blend_where(
    level: Level,
    to: &mut [u8],
    from: &[u8],
    keys: &[u8],
    test: impl Fn(u8) -> bool,
) {
    vectorized(
        level,
        #[inline(always)]
        move || {
            for ((to, &from), &key) in to.iter_mut().zip(from).zip(keys) {
                let mask = u8::from(test(key)).wrapping_neg();
                *to = from & mask | *to & !mask;
            }
        },
    )
}

/// A bit for each of 64 bytes that is not zero.
#[inline(always)]
fn bits_of_block<S: fearless_simd::Simd>(simd: S, block: &[u8]) -> u64 {
    use fearless_simd::{prelude::*, u8x64};
    !u8x64::from_slice(simd, block).simd_eq(0).to_bitmask()
}

/// Sets a word from each whole block of bytes, with a bit for each byte that is not zero.
pub(crate) fn pack_blocks(level: Level, bytes: &[u8], words: &mut [u64]) {
    dispatch!(level, simd => {
        for (word, block) in words.iter_mut().zip(bytes.as_chunks::<64>().0) {
            *word = bits_of_block(simd, block);
        }
    });
}

/// The inverse of [`pack_blocks`], to bytes that are 0 or 1.
pub(crate) fn unpack_blocks(level: Level, words: &[u64], bytes: &mut [u8]) {
    use fearless_simd::{mask8x64, prelude::*, u8x64};
    dispatch!(level, simd => {
        for (&word, block) in words.iter().zip(bytes.as_chunks_mut::<64>().0) {
            mask8x64::from_bitmask(simd, word).select(u8x64::splat(simd, 1), u8x64::splat(simd, 0)).store_slice(block);
        }
    });
}

/// Calls `found` with the place of each byte that is not zero.
#[inline]
pub(crate) fn each_set(level: Level, bytes: &[u8], mut found: impl FnMut(usize)) {
    let (blocks, rest) = bytes.as_chunks::<64>();
    dispatch!(level, simd => {
        for (i, block) in blocks.iter().enumerate() {
            for bit in ones(bits_of_block(simd, block)) {
                found(64 * i + bit);
            }
        }
    });
    let start = bytes.len() - rest.len();
    (start..bytes.len()).filter(|&i| bytes[i] != 0).for_each(found);
}

pub(crate) fn any_set(level: Level, bytes: &[u8]) -> bool {
    vectorized(
        level,
        #[inline(always)]
        || bytes.iter().fold(0, |seen, byte| seen | byte) != 0,
    )
}

/// The places of the bits that are set, lowest first.
#[inline(always)]
pub(crate) fn ones(mut word: u64) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let place = (word != 0).then(|| word.trailing_zeros() as usize)?;
        word &= word - 1;
        Some(place)
    })
}

/// Calls `each` with every block that a range of places touches, and its bits there.
#[inline(always)]
pub(crate) fn each_word(places: Range<usize>, mut each: impl FnMut(usize, u64)) {
    let mut start = places.start;
    while start < places.end {
        let len = (places.end - start).min(BLOCK - start % BLOCK);
        each(start / BLOCK, u64::MAX >> (BLOCK - len) << (start % BLOCK));
        start += len;
    }
}

/// Asks for these bytes to be brought into the cache while other work goes on.
#[inline]
pub(crate) fn prefetch(bytes: &[u8]) {
    (0..bytes.len()).step_by(64).for_each(|line| prefetch_at(bytes, line));
}

/// The same for one byte, which need not be among them.
#[inline(always)]
pub(crate) fn prefetch_at(bytes: &[u8], index: usize) {
    #[cfg(target_arch = "x86_64")]
    {
        use std::arch::x86_64::{_MM_HINT_T0, _mm_prefetch};
        fearless_simd::kernel!(
            #[inline(always)]
            fn hint(sse2: Sse2, bytes: &[u8], index: usize) {
                _mm_prefetch::<_MM_HINT_T0>(bytes.as_ptr().wrapping_add(index).cast());
            }
        );
        if let Some(sse2) = Level::baseline().as_sse2() {
            hint(sse2, bytes, index);
        }
    }
    let _ = (bytes, index);
}
