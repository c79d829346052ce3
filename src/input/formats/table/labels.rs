//! How labels and totals differ from cells.

use std::borrow::Cow;

use super::numbers::is_number;
use super::{is_failed_formula, is_missing};
use crate::input::{UNDECODED, number};

/// The words by which a column is known to name its rows, to give coordinates, or to sum up.
pub(super) const ROW_NAMES: &str = "# id fid objectid index idx row no nr key code name unnamed \
    x y lat latitude year month day date time site station plot zone";
const POINT_NAMES: &str = "id unnamed lon lng longitude lat latitude easting northing";
pub(super) const TOTAL_NAMES: &str =
    "total totals subtotal sum mean average avg all summe gesamt somme 합계 평균 合計 合计";

/// How many sums it takes to suspect totals in a table with no labels.
pub(super) const TELLING_SUMS: usize = 3;

/// Whether a word of the label is one of these.
pub(super) fn is_one_of(names: &str, label: &str) -> bool {
    let label = label.to_lowercase();
    let mut words = label.split(|c: char| !c.is_alphanumeric() && c != '#');
    words.any(|word| names.split(' ').any(|name| name == word))
}

/// Whether this is the header of a list of points. Its cells would start at the column `first`.
pub(super) fn name_points(names: &[&str], first: usize) -> bool {
    let has = |from, words| names.iter().skip(from).any(|name| is_one_of(words, name));
    let are_paired =
        |this, that| has(0, this) && has(first, that) || has(first, this) && has(0, that);
    let is_named = |name: &str| names.iter().any(|given| given.eq_ignore_ascii_case(name));
    has(first, POINT_NAMES)
        || are_paired("x", "y")
        || is_named("row") && (is_named("col") || is_named("column"))
}

fn is_letter(c: char) -> bool {
    c.is_alphabetic() || c == UNDECODED
}

/// It starts with a letter, so it is no number with a slip or a unit, as `1O`, `$5` and `<1` are.
pub(super) fn is_word(text: &str) -> bool {
    text.chars().find(|&c| is_letter(c) || c.is_numeric()).is_some_and(is_letter)
        && !(is_missing(text) || is_number(text) || is_failed_formula(text))
}

/// A word, or a phrase such as `2024 survey`.
pub(super) fn is_phrase(text: &str) -> bool {
    is_word(text) || text.split(' ').skip(1).any(|word| word.len() > 3 && is_word(word))
}

pub(super) fn are_distinct(texts: &[&str]) -> bool {
    let mut seen = rustc_hash::FxHashSet::default();
    texts.iter().all(|text| !text.is_empty() && seen.insert(text))
}

/// A label's place in a count. A sign or an apostrophe makes it a cell.
fn rank(text: &str) -> Option<i64> {
    match text.as_bytes() {
        [letter] if letter.is_ascii_alphabetic() => Some((letter & 31).into()),
        [b'0'..=b'9', ..] => text.parse().ok(),
        _ => None,
    }
}

/// The first of these and the step from each to the next, if that is fixed and not 0.
pub(super) fn ramp<T: AsRef<str>>(texts: impl IntoIterator<Item = T>) -> Option<(i64, i64)> {
    let mut ranks = texts.into_iter().map(|text| rank(text.as_ref()));
    let first = ranks.next()??;
    let Some(second) = ranks.next() else { return Some((first, 1)) };
    let (mut last, step) = (second?, second? - first);
    let goes_on =
        |rank: Option<i64>| rank.is_some_and(|n| n - std::mem::replace(&mut last, n) == step);
    (step != 0 && ranks.all(goes_on)).then_some((first, step))
}

/// Whether these are 0, 1, 2, ... or 1, 2, 3, ...
pub(super) fn counts(texts: &[&str]) -> bool {
    matches!(ramp(texts), Some((0 | 1, 1)))
}

/// Whether it is written otherwise than a label is: as a fraction, or as a symbol.
pub(super) fn is_unlike_a_label(text: &str) -> bool {
    rank(text).is_none() && number::integer(text).is_none() && !is_missing(text)
}

/// Whether the first of so many rows, or columns, may number the others' cells. `at` gives the
/// text at a line and a place in it. The shorter the line, the more it takes to rule out chance.
pub(super) fn may_be_labels<'t>(
    [lines, length]: [usize; 2],
    at: impl Fn(usize, usize) -> Cow<'t, str>,
) -> bool {
    let at = &at;
    let line = |line| (0..length).map(move |nth| at(line, nth));
    if lines < 2 || length < 2 {
        return false;
    }
    let is_year = |text: Cow<str>| matches!(rank(&text), Some(1900..2100));
    if line(0).all(is_year) && line(0).is_sorted_by(|a, b| a < b) && !line(1).any(is_year) {
        return true;
    }
    let Some((first, step)) = ramp(line(0)) else { return false };
    let is_unlike = line(1).all(|text| is_unlike_a_label(&text));
    let is_small = |text: Cow<str>| is_missing(&text) || matches!(rank(&text), Some(0..3));
    let is_suspect = match (length, first, step) {
        (2, ..) => return is_unlike && (first, step) == (0, 1),
        _ if is_unlike => return true,
        (3, 0, 1) => !(1..lines).flat_map(line).all(is_small),
        (4.., 0 | 1, 1) => true,
        _ => false,
    };
    is_suspect && !(1..lines).all(|nth| ramp(line(nth)).is_some())
}

/// Whether the last of so many rows, or columns, is the sum of the others. That is taken for chance
/// unless `least` of the sums have `least` terms that are not 0.
pub(super) fn ends_in_sums(
    [lines, length]: [usize; 2],
    least: usize,
    at: impl Fn(usize, usize) -> Option<f64>,
) -> bool {
    let mut telling = 0;
    let is_sum = |nth| {
        let terms = || (0..lines - 1).filter_map(|line| at(line, nth)).filter(|&term| term != 0.0);
        let Some(total) = at(lines - 1, nth) else { return true };
        telling += usize::from(total != 0.0 && terms().nth(least - 1).is_some());
        (terms().sum::<f64>() - total).abs() <= total.abs() * 1e-9
    };
    (0..length).all(is_sum) && telling >= least
}

/// Whether these pairs run through every place of a grid in order, as the x and y of a list do.
pub(super) fn is_lattice(pairs: &[[&str; 2]]) -> bool {
    let is_telling = pairs.len() > 5 || pairs.iter().flatten().all(|text| text.contains(".5"));
    is_telling
        && [(0, 1), (1, 0)].into_iter().any(|(fast, slow)| {
            let side = pairs.iter().take_while(|pair| pair[slow] == pairs[0][slow]).count();
            let inner: Vec<_> = pairs[..side].iter().map(|pair| pair[fast]).collect();
            let outer: Vec<_> = pairs.iter().step_by(side).map(|pair| pair[slow]).collect();
            let fits = |(nth, pair): (usize, &[&str; 2])| {
                (pair[fast], pair[slow]) == (inner[nth % side], outer[nth / side])
            };
            side > 1
                && outer.len() > 1
                && pairs.len() == side * outer.len()
                && are_distinct(&inner)
                && are_distinct(&outer)
                && pairs.iter().enumerate().all(fits)
        })
}

/// Whether a bare table would be suspected of labels or totals. Its writer then puts a `+` before
/// the first cell, or an apostrophe among characters, which no label has.
pub(crate) fn needs_sign([rows, cols]: [usize; 2], at: impl Fn(usize, usize) -> String) -> bool {
    let value = |row, col| number::float(&at(row, col));
    let is_list = || {
        let pairs: Vec<_> = (0..rows).map(|row| [at(row, 0), at(row, 1)]).collect();
        is_lattice(
            &pairs.iter().map(|pair| pair.each_ref().map(String::as_str)).collect::<Vec<_>>(),
        )
    };
    may_be_labels([rows, cols], |row, col| at(row, col).into())
        || may_be_labels([cols, rows], |col, row| at(row, col).into())
        || ends_in_sums([rows, cols], TELLING_SUMS, value)
        || ends_in_sums([cols, rows], TELLING_SUMS, |col, row| value(row, col))
        || cols == 3 && is_list()
}
