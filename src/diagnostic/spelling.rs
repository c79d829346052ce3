//! Did-you-mean.

/// The candidate that `word` is most likely a slip for, if any is near enough.
pub(crate) fn nearest<'a>(
    word: &str,
    candidates: impl IntoIterator<Item = &'a str>,
) -> Option<&'a str> {
    all_nearest(word, candidates).first().copied()
}

/// All that are equally likely, in the order given.
pub(crate) fn all_nearest<'a>(
    word: &str,
    candidates: impl IntoIterator<Item = &'a str>,
) -> Vec<&'a str> {
    const LONGEST: usize = 64;
    let length = word.chars().count();
    if length > LONGEST {
        return Vec::new();
    }
    // A Hangul syllable says as much as two or three letters.
    let mut allowed = if word.is_ascii() { (length / 3).min(3) } else { length / 2 };
    let (lower, mut found) = (word.to_lowercase(), Vec::new());
    for candidate in candidates {
        if candidate == word || candidate.chars().count().abs_diff(length) > allowed {
            continue;
        }
        let distance = strsim::osa_distance(&lower, &candidate.to_lowercase());
        if distance < allowed {
            allowed = distance;
            found.clear();
        }
        if distance == allowed {
            found.push(candidate);
        }
    }
    found
}

/// Whether `word` is a slip of the fingers for a built-in name, and hardly a word of its own.
///
/// A near miss is not enough: `median` is not `mean`, `sinh` not `sin`, and `cold` not `col`.
pub(crate) fn is_slip_for(word: &str, name: &str) -> bool {
    let word = word.to_lowercase();
    if word.len().abs_diff(name.len()) > 1 || strsim::osa_distance(&word, name) > 1 {
        return false;
    }
    let letters = |text: &str| text.chars().collect::<std::collections::BTreeSet<char>>();
    let is_long = name.len() >= 5 && !name.ends_with(|c: char| c.is_ascii_digit());
    let is_shortened = word.len() < name.len() && word.len() >= 3;
    letters(&word) == letters(name)
        || (is_long || is_shortened) && word.bytes().next() == name.bytes().next()
}
