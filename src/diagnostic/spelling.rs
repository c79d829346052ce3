//! Did-you-mean.

/// The candidate that `word` is most likely a slip for, if any is near enough.
pub(crate) fn nearest<'a>(
    word: &str,
    candidates: impl IntoIterator<Item = &'a str>,
) -> Option<&'a str> {
    const LONGEST: usize = 64;
    let length = word.chars().count();
    if length > LONGEST {
        return None;
    }
    // A Hangul syllable says as much as two or three letters.
    let allowed = if word.is_ascii() { (length / 3).min(3) } else { length / 2 };
    let lower = word.to_lowercase();
    let near = candidates.into_iter().filter(|candidate| {
        *candidate != word && candidate.chars().count().abs_diff(length) <= allowed
    });
    near.map(|candidate| (strsim::osa_distance(&lower, &candidate.to_lowercase()), candidate))
        .filter(|&(distance, _)| distance <= allowed)
        .min_by_key(|&(distance, _)| distance)
        .map(|(_, candidate)| candidate)
}
