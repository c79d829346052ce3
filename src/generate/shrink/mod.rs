//! Makes a failing input small: delta debugging on its draft, with a repair after each edit.

mod cut;
mod simplify;

use std::hash::BuildHasher;
use std::ops::Range;
use std::rc::Rc;
use std::time::Instant;

use rustc_hash::{FxBuildHasher, FxHashSet};

use crate::generate::draft::{Case, Draft, Sheet, place_of};
use crate::generate::palette::rank;
use crate::generate::request::Length;
use crate::generate::scale::{Scale, Size};
use crate::generate::{Failures, Generator, Sample, WORK_AT_ONE_SIZE};
use crate::luck::Luck;
use cut::remove;

/// A pass gives up on a width of its cuts after so many in a row have failed.
const PATIENCE: usize = 48;
/// In place of an input that no edit makes smaller, a new one is tried for each byte, up to this.
const FRESH_TRIES: usize = 100;

/// A random walk ends after so many steps that made the input no smaller.
const MOST_IDLE_STEPS: usize = 4000;

/// What became of an input that was tried.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Verdict {
    Fails,
    Passes,
    /// It was not tried, and no other is to be.
    Stop,
}

/// Less is simpler: the length of the text, and then the ranks of the values.
type Complexity = (usize, u128);

struct Shrinker<'a, 'r> {
    generator: &'a Generator<'r>,
    test: &'a mut dyn FnMut(&Sample<'r>) -> Verdict,
    best: Sample<'r>,
    complexity: Complexity,
    tried: FxHashSet<u64>,
    luck: Luck,
    deadline: Instant,
    is_over: bool,
}

fn complexity(sample: &Sample) -> Complexity {
    let ranks = sample.draft.cases.iter().flat_map(|case| {
        let cells = case
            .sheets
            .iter()
            .flat_map(|sheet| sheet.cells.iter().map(|&cell| rank(cell, sheet.palette.ty)));
        case.slots.iter().map(|slot| rank(slot.value, slot.ty)).chain(cells)
    });
    (sample.text.len(), ranks.map(u128::from).sum())
}

impl<'r> Generator<'r> {
    /// Tests simpler and simpler valid inputs. The last one that fails is the result.
    pub fn shrink(
        &self,
        sample: Sample<'r>,
        deadline: Instant,
        test: &mut dyn FnMut(&Sample<'r>) -> Verdict,
    ) {
        let mut shrinker = Shrinker::new(self, sample, deadline, test);
        while shrinker.cut() || shrinker.simplify() || shrinker.start_afresh() {}
    }

    /// As [`Generator::shrink`], for a test that is cheap. It is a random walk among the inputs of
    /// one size that fail, until one of them can lose a row or a column.
    pub fn wander(
        &self,
        sample: Sample<'r>,
        deadline: Instant,
        test: &mut dyn FnMut(&Sample<'r>) -> Verdict,
    ) {
        let (mut shrinker, mut idle) = (Shrinker::new(self, sample, deadline, test), 0);
        while idle < MOST_IDLE_STEPS && !shrinker.is_over && !shrinker.best.draft.cases.is_empty() {
            idle = if shrinker.step() { 0 } else { idle + 1 };
        }
    }
}

impl<'a, 'r> Shrinker<'a, 'r> {
    fn new(
        generator: &'a Generator<'r>,
        best: Sample<'r>,
        deadline: Instant,
        test: &'a mut dyn FnMut(&Sample<'r>) -> Verdict,
    ) -> Self {
        let (complexity, tried, luck) = (complexity(&best), FxHashSet::default(), Luck::new(0));
        Shrinker { generator, test, best, complexity, tried, luck, deadline, is_over: false }
    }

    /// Changes a few cells, or takes a line out. Says whether the input has become smaller.
    fn step(&mut self) -> bool {
        let luck = Luck::new(self.luck.bits());
        let (index, axis) = (luck.below(self.best.draft.cases.len()), luck.below(3));
        let (Case { size, sides, .. }, roles) = (self.case(index), &self.generator.clues.roles);
        let is_cut = size[axis] > 1 && sides[axis] != Length::Fixed && luck.one_in(2);
        let is_tied = |&other: &usize| {
            other == axis || sides[other] == sides[axis] && sides[axis] != Length::Open
        };
        let lines = (0..3).filter(is_tied).map(|axis| (axis, luck.below(size[axis].max(1))));
        let cuts: Vec<_> = lines.filter(|_| is_cut).map(|(axis, at)| (axis, at..at + 1)).collect();
        // It need not be simpler.
        self.complexity = (usize::MAX, 0);
        let change = |case: &mut Case| {
            remove(case, roles, &cuts);
            for Sheet { size, cells, palette, .. } in &mut case.sheets {
                for _ in 0..cells.len().min(usize::from(!is_cut) + luck.below(3)) {
                    let cell = luck.below(cells.len());
                    let values = palette.plain(palette.at(*size, place_of(*size, cell)));
                    cells[cell] = values.draw(palette.ty, &luck);
                }
            }
        };
        let before = self.case(index).weight();
        self.edit(index, change) && self.case(index).weight() < before
    }

    /// Says whether it is simpler and still fails.
    fn offer(&mut self, draft: Draft<'r>) -> bool {
        let generator = self.generator;
        let sample = Sample { text: generator.layout.text(generator.clues.program, &draft), draft };
        let complexity = complexity(&sample);
        self.is_over |= Instant::now() > self.deadline;
        if self.is_over
            || complexity >= self.complexity
            || !self.tried.insert(FxBuildHasher.hash_one(&sample.text))
            || generator.set_up(&sample.text).is_err()
        {
            return false;
        }
        let verdict = (self.test)(&sample);
        self.is_over = verdict == Verdict::Stop;
        if verdict == Verdict::Fails {
            (self.best, self.complexity) = (sample, complexity);
        }
        verdict == Verdict::Fails
    }

    fn case(&self, index: usize) -> &Case<'r> {
        &self.best.draft.cases[index]
    }

    /// Offers the best input with one case edited, and then repaired.
    fn edit(&mut self, index: usize, change: impl FnOnce(&mut Case<'r>)) -> bool {
        self.is_over |= Instant::now() > self.deadline;
        if self.is_over {
            return false;
        }
        let mut case = self.case(index).clone();
        change(&mut case);
        let scale = Scale::new(Size::Tiny, false, &self.luck);
        // A large case gets fewer repairs, since there are many more edits to try.
        let (failures, work) =
            (&mut Failures::default(), &mut (WORK_AT_ONE_SIZE - WORK_AT_ONE_SIZE / 8));
        match self.generator.settle(index + 1, Some(case), scale, &self.luck, failures, work) {
            Ok(Some(case)) => {
                let mut draft = self.best.draft.clone();
                draft.cases[index] = Rc::new(case);
                self.offer(draft)
            }
            Ok(None) => false,
            Err(_) => {
                self.is_over = true;
                false
            }
        }
    }

    /// Tries stretches of something, from long ones down to `least`, and from its end to its start.
    fn stretches(
        &mut self,
        length: impl Fn(&Self) -> usize,
        widths: Range<usize>,
        mut attempt: impl FnMut(&mut Self, Range<usize>) -> bool,
    ) -> bool {
        let (mut width, mut has_gained) =
            (length(self).next_power_of_two().min(widths.end - 1), false);
        while width >= widths.start.max(1) {
            let (mut end, mut misses) = (length(self), 0);
            while end > 0 && misses < PATIENCE && !self.is_over {
                let start = end.saturating_sub(width);
                let is_kept = attempt(self, start..end);
                (has_gained, misses) =
                    (has_gained || is_kept, if is_kept { 0 } else { misses + 1 });
                // A wall and the way beside it must go together, wherever they begin.
                end = if width == 2 && !is_kept { end - 1 } else { start }.min(length(self));
            }
            width /= 2;
        }
        has_gained
    }

    /// Edits end in a local minimum, which a new and shorter input may get past.
    fn start_afresh(&mut self) -> bool {
        let mut tried = 0;
        for seed in 0..10 * FRESH_TRIES {
            let sizes = match self.complexity.0 {
                ..=100 => &Size::ALL[..2],
                101..=1000 => &Size::ALL[..3],
                _ => &Size::ALL[1..4],
            };
            if self.is_over
                || Instant::now() > self.deadline
                || tried >= FRESH_TRIES.min(self.complexity.0)
            {
                break;
            }
            let Ok(sample) =
                self.generator.sample(self.luck.bits(), Some(sizes[seed % sizes.len()]))
            else {
                break;
            };
            let before = self.tried.len();
            if sample.text.len() < self.complexity.0 && self.offer(sample.draft) {
                return true;
            }
            tried += self.tried.len() - before;
        }
        false
    }
}
