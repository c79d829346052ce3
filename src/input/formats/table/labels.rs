//! How labels and totals differ from cells.

use std::borrow::Cow;

use super::numbers::is_number;
use super::{is_failed_formula, is_missing};
use crate::input::{UNDECODED, number};

/// Whether a word of the label is one of these.
fn is_one_of(names: &str, label: &str) -> bool {
    let label = label.to_lowercase();
    let mut words = label.split(|c: char| !c.is_alphanumeric() && c != '#');
    words.any(|word| names.split(' ').any(|name| name == word))
}

/// Whether a column of this name says which row is which.
pub(super) fn names_rows(name: &str) -> bool {
    let names = "# id fid objectid index idx row no nr key code name unnamed x y lat latitude \
                 year month day date time t site station plot zone";
    is_one_of(names, name)
        || name.ends_with("ID")
        || name.ends_with("Id")
        || name.contains(['/', '\\'])
}

pub(super) fn names_totals(name: &str) -> bool {
    is_one_of(
        "total totals subtotal sum mean average avg all summe gesamt somme 합계 평균 合計 合计",
        name,
    )
}

/// Whether this is the header of a list of points. Its cells would start at the column `first`.
pub(super) fn name_points(names: &[&str], first: usize) -> bool {
    let has = |from, words| names.iter().skip(from).any(|name| is_one_of(words, name));
    let are_paired =
        |this, that| has(0, this) && has(first, that) || has(first, this) && has(0, that);
    let is_named = |name: &str| names.iter().any(|given| given.eq_ignore_ascii_case(name));
    has(first, "id unnamed lon lng longitude lat latitude easting northing")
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

/// Whether the first row and column may be coordinates, around a corner that is a filler.
pub(super) fn may_be_axes<'t>(
    [rows, cols]: [usize; 2],
    at: impl Fn(usize, usize) -> Cow<'t, str>,
) -> bool {
    let is_ramp = |row| ramp((1..cols).map(|col| at(row, col))).is_some();
    rows > 3
        && rank(&at(0, 0)).is_some()
        && cols > 3
        && is_ramp(0)
        && !is_ramp(1)
        && ramp((1..rows).map(|row| at(row, 0))).is_some()
}

/// Whether the last row, and the last column, is the sum of the others. Without labels it takes more
/// to rule out chance.
pub(super) fn sums_at_ends(
    [rows, cols]: [usize; 2],
    has_labels: bool,
    at: impl Fn(usize, usize) -> Option<f64>,
) -> [bool; 2] {
    let both = |least| {
        [
            ends_in_sums([rows, cols], least, &at),
            ends_in_sums([cols, rows], least, |col, row| at(row, col)),
        ]
    };
    let is_product = |row: usize, col: usize| {
        at(row, col) == at(0, 0).map(|first| ((row + 1) * (col + 1)) as f64 * first)
    };
    let is_times_table = || (0..rows).all(|row| (0..cols).all(|col| is_product(row, col)));
    match both(2) {
        found if has_labels || found == [false; 2] => found,
        [true, true] if !is_times_table() => [true; 2],
        _ => both(3),
    }
}

/// At least `least` of the sums must have so many terms that are not 0.
fn ends_in_sums(
    [lines, length]: [usize; 2],
    least: usize,
    at: impl Fn(usize, usize) -> Option<f64>,
) -> bool {
    let terms = |nth| {
        let at = &at;
        (0..lines - 1).filter_map(move |line| at(line, nth)).filter(|&term| term != 0.0)
    };
    let totals = || (0..length).filter_map(|nth| Some((nth, at(lines - 1, nth)?)));
    let mut telling =
        totals().filter(|&(nth, total)| total != 0.0 && terms(nth).nth(least - 1).is_some());
    telling.nth(least - 1).is_some()
        && totals()
            .all(|(nth, total)| (terms(nth).sum::<f64>() - total).abs() <= total.abs() * 1e-9)
}

/// Whether the first two columns run through every place of a grid in order, as x and y do in a list.
pub(super) fn is_lattice<'t>(rows: usize, at: impl Fn(usize, usize) -> Cow<'t, str>) -> bool {
    let is_telling = rows > 5 || at(0, 0).ends_with(".5") && at(0, 1).ends_with(".5");
    let runs_through = |(fast, slow)| {
        let side = (0..rows).take_while(|&row| at(row, slow) == at(0, slow)).count();
        let fits = |row: usize| {
            let is_new = |col, gap| row < gap || at(row, col) != at(row - gap, col);
            at(row, fast) == at(row % side, fast)
                && at(row, slow) == at(row - row % side, slow)
                && is_new(fast, 1)
                && is_new(slow, side)
        };
        (2..rows).contains(&side) && rows.is_multiple_of(side) && (0..rows).all(fits)
    };
    is_telling && [(0, 1), (1, 0)].into_iter().any(runs_through)
}

/// Whether a bare table would be suspected of labels or totals. Its writer then puts a `+` before
/// the first cell, or an apostrophe among characters, which no label has.
pub(crate) fn needs_sign(
    size @ [rows, cols]: [usize; 2],
    text: impl Fn(usize, usize) -> String,
) -> bool {
    let at = |row, col| Cow::Owned(text(row, col));
    may_be_labels(size, at)
        || may_be_labels([cols, rows], |col, row| at(row, col))
        || may_be_axes(size, at)
        || sums_at_ends(size, false, |row, col| number::float(&text(row, col))) != [false; 2]
        || cols == 3 && is_lattice(rows, at)
}
