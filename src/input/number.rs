//! Numbers as they are written in an input.

use std::borrow::Cow;

use crate::program::INF;

/// Typeset text has a minus sign of its own.
fn with_plain_minus(word: &str) -> Cow<'_, str> {
    word.strip_prefix('−').map_or(Cow::Borrowed(word), |rest| format!("-{rest}").into())
}

pub(super) fn integer(word: &str) -> Option<i64> {
    with_plain_minus(word).parse().ok().filter(|n| (1 - INF..INF).contains(n))
}

/// Finite, and never `-0.0`.
pub(super) fn float(word: &str) -> Option<f64> {
    with_plain_minus(word).parse().ok().filter(|x: &f64| x.is_finite()).map(|x| x + 0.0)
}

/// Whether it is written as an integer, however large.
pub(super) fn is_whole(word: &str) -> bool {
    let digits = word.strip_prefix(['-', '+', '−']).unwrap_or(word);
    !digits.is_empty() && digits.bytes().all(|byte| byte.is_ascii_digit())
}
