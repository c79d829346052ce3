//! Room for deep recursion, on whatever thread the library is called from.

const RED_ZONE: usize = 128 << 10;
const SEGMENT: usize = 4 << 20;

/// Runs `work`, on a fresh stack segment if this one is nearly full.
///
/// Expressions may be 10,000 deep, so every walk over one recurses through here.
#[inline]
pub(crate) fn deep<T>(work: impl FnOnce() -> T) -> T {
    stacker::maybe_grow(RED_ZONE, SEGMENT, work)
}
