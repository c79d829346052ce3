//! Text that can be read in two ways, and is therefore refused.

use std::ops::Range;

use super::words;
use crate::diagnostic::codes::input::AMBIGUOUS_TEXT;
use crate::diagnostic::{Diagnostic, Excerpt, quoted};
use crate::input::kinds::KindFinder;
use crate::input::lines::{Lines, is_space};

const SETTLE: &str = "if they are cells, name them in a kind's pattern, as in `' ' | _`, \
    or give the grid's size; if not, remove them, or match the cells without `_`";

/// What every row so far has in common, in a grid of chars that has no width to go by. Spaces and
/// commas that only `_` matches may be its cells, or its layout.
#[derive(Default)]
pub(super) struct Layout {
    is_indented: bool,
    is_spaced: bool,
    ends_in_space: bool,
    has_inner_space: bool,
    /// Some cell that is no space has no pattern but `_`.
    has_unnamed: bool,
    /// The first row, and how many of its characters are surely cells.
    first: Option<(Excerpt, usize)>,
}

impl Layout {
    pub fn new(finder: &KindFinder) -> Self {
        let is_loose = |c| finder.matches_only_as_any(c);
        let (is_indented, is_spaced) = (is_loose(' '), is_loose(' ') || is_loose(','));
        Self { is_indented, is_spaced, ends_in_space: is_indented, ..Self::default() }
    }

    pub fn is_in_doubt(&self) -> bool {
        self.is_indented || self.is_spaced || self.ends_in_space
    }

    /// Takes in the loaded line.
    pub fn add(&mut self, lines: &Lines, finder: &KindFinder) {
        let (line, body) = (&lines.text, lines.text.trim_matches(is_space));
        let [spaces, commas] = [' ', ','].map(|c| finder.matches_only_as_any(c));
        let is_gap = |c: char| spaces && is_space(c) || commas && c == ',';
        let cells = || body.split(is_gap).filter(|cell| !cell.is_empty());
        self.is_spaced &= cells().all(|cell| cell.chars().nth(1).is_none());
        let count = if self.is_spaced { cells().count() } else { 0 };
        let first = self.first.get_or_insert_with(|| (lines.excerpt(0..line.len(), "here"), count));
        self.is_spaced &= count > 1 && count == first.1;
        self.is_indented &= line.starts_with(is_space);
        self.ends_in_space &= line.ends_with(is_space);
        if self.ends_in_space {
            self.has_inner_space |= line.trim_end_matches(is_space).contains(is_space);
            self.has_unnamed |= body.chars().any(|c| !finder.names(c));
        }
    }

    /// The error for the whole grid, if it leaves a doubt.
    pub fn doubt(self) -> Option<Box<Diagnostic>> {
        let what = match self {
            Self { is_spaced: true, .. } => "the spaces or commas between every two characters",
            Self { is_indented: true, .. } => "the spaces at the start of every row",
            _ if self.ends_in_space && (self.has_inner_space || !self.has_unnamed) => {
                "the spaces at the end of every row"
            }
            _ => return None,
        };
        Some(may_be_cells(what, self.first?.0))
    }
}

pub(super) fn may_be_cells(what: &str, excerpt: Excerpt) -> Box<Diagnostic> {
    let message = format!("{what} may be cells, or may be layout");
    Diagnostic::new(AMBIGUOUS_TEXT, message).excerpt(excerpt).help(SETTLE)
}

/// The error for a line of numbers that may hold more or fewer of them than it has words.
/// `may_be_pairs` allows `1,2 3,4`.
pub(super) fn split_number(lines: &Lines, may_be_pairs: bool) -> Option<Box<Diagnostic>> {
    let (line, number) = (&lines.text, lines.number);
    // Most lines have one kind of separator, and need no closer look.
    let has = |byte| line.trim_ascii().as_bytes().contains(&byte);
    let has_padding =
        || line.as_bytes().windows(3).any(|part| matches!(part, [b',', b'0', b'0'..=b'9']));
    let separators = [b',', b' ', b'\t'].into_iter().filter(|&byte| has(byte)).count();
    if line.is_ascii() && separators < 2 && !(has(b',') && has_padding()) {
        return None;
    }
    let pairs = || words(line).zip(words(line).skip(1));
    let gap = |(left, right): &(Range<usize>, Range<usize>)| &line[left.end..right.start];
    let group = |word: &Range<usize>| {
        line[word.clone()].split('.').next().filter(|digits| digits.len() == 3)
    };
    let split_by = |mark: &str| {
        let joined = || pairs().filter(|pair| gap(pair) == mark);
        let are_groups = joined().all(|(_, right)| group(&right).is_some());
        // The mark is no separator if something else is.
        let is_mixed = pairs().any(|pair| match (mark, gap(&pair)) {
            (_, gap) if gap == mark => false,
            (" ", gap) => are_groups && gap == "\t",
            (",", gap) if !may_be_pairs && !gap.contains(',') => true,
            _ => are_groups,
        });
        let has_zero = |word: &Range<usize>| {
            mark == "," && group(word).is_some_and(|digits| digits.starts_with('0'))
        };
        joined().find(|(left, right)| is_mixed || left.len() < 3 && has_zero(right))
    };
    let (left, right) = [",", " ", "\u{a0}", "\u{2009}", "\u{202f}"]
        .into_iter()
        .filter(|mark| line.contains(mark))
        .find_map(split_by)?;
    let bytes = left.start..right.end;
    let message =
        format!("{} on line {number} may be one number, or two", quoted(&line[bytes.clone()]));
    Some(Diagnostic::new(AMBIGUOUS_TEXT, message).excerpt(lines.excerpt(bytes, "here")).help(
        "write fractions with a point and thousands with no mark, and divide all values alike; \
         a table with tabs can instead be named `.tsv`, and read with `--decimal`",
    ))
}

/// The error for a row of numbers from a spreadsheet, which shows an empty cell only by its tabs.
pub(super) fn empty_cell(lines: &Lines) -> Option<Box<Diagnostic>> {
    let start = lines.text.len() - lines.text.trim_start().len();
    let at = start + lines.text.trim().find("\t\t")?;
    let message = format!("two tabs on line {} may hold an empty cell", lines.number);
    Some(Diagnostic::new(AMBIGUOUS_TEXT, message).excerpt(lines.excerpt(at..at + 2, "here")).help(
        "if a value is missing, name the file `.tsv`; if not, write one tab, or give the grid's size",
    ))
}
