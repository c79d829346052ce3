//! Cuts a frame into sheets, and steps them in rounds between which they swap their fringes.

use fearless_simd::Level;

use super::circuit::Circuit;
use super::folding::Folding;
use super::frame::Frame;
use super::sheet::{Fringes, Sheet};
use crate::engine::kernels::gauges::Counts;
use crate::engine::threads;
use crate::engine::world::World;

/// The most passes between two meetings of the threads.
const LONGEST_ROUND: usize = 32;
/// Ghosts add about one leaf to this many on each side.
const LEAVES_PER_GHOST: usize = 48;
/// A thread is given at least so many reads and writes of words in a round: half a millisecond.
const WORK_PER_THREAD: usize = 1 << 22;
/// A sheet that is to stay in the second cache has at most so many words, but not so few leaves
/// that its margins outweigh it.
const CACHED_WORDS: usize = 3 << 15;
const CACHED_LEAVES: usize = 480;

pub(super) struct Stack {
    foldings: Vec<Folding>,
    /// The passes that the ghosts last for.
    round: usize,
    /// The rounds that an endless grid's frame surely lasts for.
    rounds_per_look: usize,
    threads: usize,
    has_gauges: bool,
}

/// What some passes came to.
#[derive(Default)]
pub(super) struct Progress {
    pub passes: i64,
    pub last_busy: i64,
    /// It ended early, since few cells were changing.
    pub is_quiet: bool,
    /// A rule waited in the last.
    pub waited: bool,
}

/// What a round came to on one sheet.
#[derive(Clone, Copy, Default)]
struct Report {
    /// The last pass that changed a cell, and the last that did or in which a rule waited.
    busy: i64,
    lively: i64,
    /// The changes in the round's last pass.
    changes: usize,
    counts: Counts,
}

impl Stack {
    /// `None` if a wrapping grid is thinner than the circuit's reach.
    pub fn new(circuit: &Circuit, frame: Frame, threads: usize, eager: bool) -> Option<Stack> {
        let (leaves, reach) = (frame.sides()[0], frame.turned(circuit.reach)[0]);
        if frame.wraps && leaves < reach {
            return None;
        }
        let between_looks = frame.rim.unwrap_or(LONGEST_ROUND).min(LONGEST_ROUND);
        let has_gauges = circuit.gauges.outputs > 0;
        let longest = if has_gauges { 1 } else { between_looks };
        let round_for = |sheets: usize| {
            let per_ghost = if eager { 2 } else { LEAVES_PER_GHOST };
            let has_ghosts = reach > 0 && (sheets > 1 || frame.wraps);
            if has_ghosts {
                (leaves / sheets / reach / per_ghost).clamp(1, longest)
            } else {
                longest
            }
        };
        let words = Folding::new(frame, circuit.reach, 0..leaves, reach).body().len();
        let repays = |&sheets: &usize| {
            let is_large = words * circuit.cost() * round_for(sheets) >= sheets * WORK_PER_THREAD;
            leaves >= sheets * reach.max(1) * if eager { 1 } else { 32 } && (eager || is_large)
        };
        let most = if repays(&2) { threads::count(threads) } else { 1 };
        let threads = (2..=most).rev().find(repays).unwrap_or(1);
        let for_cache = (words * circuit.slices())
            .div_ceil(CACHED_WORDS)
            .min(leaves / CACHED_LEAVES / reach.max(1));
        let sheets = threads * if longest > 1 { (for_cache / threads).max(1) } else { 1 };
        let round = round_for(sheets);
        let folding = |n: usize| {
            Folding::new(
                frame,
                circuit.reach,
                n * leaves / sheets..(n + 1) * leaves / sheets,
                round * reach,
            )
        };
        Some(Stack {
            foldings: (0..sheets).map(folding).collect(),
            round,
            rounds_per_look: between_looks / round,
            has_gauges,
            threads,
        })
    }

    /// The words of one slice of every sheet.
    pub fn words(&self) -> usize {
        self.foldings.iter().map(Folding::len).sum()
    }

    pub fn sheets<'c>(&self, circuit: &'c Circuit, level: Level) -> Vec<Sheet<'c>> {
        self.foldings.iter().map(|folding| Sheet::new(circuit, folding.clone(), level)).collect()
    }

    /// Makes up to `most` passes. It ends at one that proves the grid stable, after one that
    /// changes fewer than `enough` cells, when the frame is outgrown, or when time is up. With
    /// gauges, it also ends when `may_stop` says so of their counts after so many passes.
    pub fn run(
        &self,
        world: &World,
        sheets: &mut [Sheet],
        (most, enough): (i64, usize),
        mut may_stop: impl FnMut(Counts, i64) -> bool,
    ) -> Progress {
        let count = sheets.len();
        let [mut fringes, mut renewed] = [(); 2].map(|()| vec![Fringes::default(); count]);
        sheets.iter_mut().zip(&mut fringes).for_each(|(sheet, fringes)| sheet.share(fringes));

        let mut progress = Progress::default();
        let (mut reports, mut is_stable) = (vec![Report::default(); count], false);
        while progress.passes < most && !is_stable && !progress.is_quiet {
            let passes = (most - progress.passes).min(self.round as i64);
            let jobs = sheets.iter_mut().zip(&mut renewed).zip(&mut reports).enumerate();
            self.each(jobs, |(n, ((sheet, renewed), report))| {
                sheet.listen(&fringes[(n + count - 1) % count], &fringes[(n + 1) % count]);
                *report = Report::default();
                for pass in 1..=passes {
                    sheet.step();
                    report.changes = sheet.changes(if pass == passes { enough } else { 1 });
                    if report.changes > 0 {
                        (report.busy, report.lively) = (pass, pass);
                    } else if sheet.waited() {
                        report.lively = pass;
                    }
                }
                if self.has_gauges {
                    sheet.read_gauges(&mut report.counts);
                }
                sheet.share(renewed);
            });
            std::mem::swap(&mut fringes, &mut renewed);
            // After a pass that proves the grid stable, all do.
            let (busy, lively) = reports.iter().fold((0, 0), |(busy, lively), report| {
                (report.busy.max(busy), report.lively.max(lively))
            });
            if busy > 0 {
                progress.last_busy = progress.passes + busy;
            }
            progress.passes += passes.min(lively + 1);
            is_stable = lively < passes;
            progress.waited = !is_stable && busy < passes;
            let changes: usize = reports.iter().map(|report| report.changes).sum();
            progress.is_quiet = !is_stable && (changes < enough || progress.waited);
            let counts = std::array::from_fn(|gauge| {
                reports.iter().map(|report| report.counts[gauge]).sum()
            });
            let looks =
                (progress.passes as usize / self.round).is_multiple_of(self.rounds_per_look);
            if may_stop(counts, progress.passes)
                || world.spend(self.words() * passes as usize).is_err()
                || looks && sheets.iter().any(Sheet::reaches_rim)
            {
                break;
            }
        }
        progress
    }

    /// Does a job for each sheet. A thread gets the same ones every time.
    fn each<T: Send>(&self, mut jobs: impl Iterator<Item = T>, work: impl Fn(T) + Sync) {
        if self.threads == 1 {
            return jobs.for_each(work);
        }
        let share = self.foldings.len() / self.threads;
        let shares: Vec<Vec<T>> =
            (0..self.threads).map(|_| jobs.by_ref().take(share).collect()).collect();
        threads::each(self.threads, shares, |share| share.into_iter().for_each(&work));
    }
}
