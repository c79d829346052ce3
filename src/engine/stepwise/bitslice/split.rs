//! Cuts a frame into partitions, and steps them in rounds between which they swap their halos.

use fearless_simd::Level;

use super::circuit::Circuit;
use super::folding::Folding;
use super::frame::Frame;
use super::partition::{HaloBuffers, Partition};
use crate::engine::context::Caches;
use crate::engine::tables::between::{BetweenSteps, Line};
use crate::engine::tables::counters::Counts;
use crate::engine::threads;
use crate::eval::world::World;

/// The most passes between two meetings of the threads.
const LONGEST_ROUND: usize = 32;
/// A partition that is to stay in the second cache has at most so many words, but not so few tiers
/// that its margins outweigh it.
const CACHED_WORDS: usize = 3 << 15;
const CACHED_TIERS: usize = 480;

pub(super) struct Partitions {
    foldings: Vec<Folding>,
    /// The passes that the ghosts last for.
    round: usize,
    /// The rounds that an endless grid's frame surely lasts for.
    rounds_per_look: usize,
    threads: usize,
    has_counters: bool,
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
    pub lines: Vec<Line>,
}

/// What a round came to on one partition.
#[derive(Clone, Copy, Default)]
struct Report {
    /// The last pass that changed a cell, and the last that did or in which a rule waited.
    busy: i64,
    lively: i64,
    /// The changes in the round's last pass.
    changes: usize,
    counts: Counts,
}

impl Partitions {
    /// `None` if a wrapping grid is thinner than the circuit's reach.
    pub fn new(
        circuit: &Circuit,
        frame: Frame,
        world: &World,
        needs_each_step: bool,
    ) -> Option<Partitions> {
        let thresholds = &world.tuning.thresholds;
        let (tiers, reach) = (frame.sides()[0], frame.turned(circuit.reach)[0]);
        if frame.wraps && tiers < reach {
            return None;
        }
        let between_looks = frame.rim.unwrap_or(LONGEST_ROUND).min(LONGEST_ROUND);
        let has_counters = circuit.counters.outputs > 0;
        let longest = if has_counters || needs_each_step { 1 } else { between_looks };
        let round_for = |partitions: usize| {
            let per_ghost = thresholds.rows_per_ghost;
            let has_ghosts = reach > 0 && (partitions > 1 || frame.wraps);
            if has_ghosts {
                (tiers / partitions / reach / per_ghost).clamp(1, longest)
            } else {
                longest
            }
        };
        let words = Folding::new(frame, circuit.reach, 0..tiers, reach).body().len();
        let repays = |&partitions: &usize| {
            let is_large = words * circuit.cost() * round_for(partitions)
                >= partitions * thresholds.words_per_thread;
            tiers >= partitions * reach.max(1) * thresholds.rows_per_partition && is_large
        };
        let most = if repays(&2) { threads::count(world.threads) } else { 1 };
        let threads = (2..=most).rev().find(repays).unwrap_or(1);
        let for_cache = (words * circuit.slices())
            .div_ceil(CACHED_WORDS)
            .min(tiers / CACHED_TIERS / reach.max(1));
        let partitions = threads * if longest > 1 { (for_cache / threads).max(1) } else { 1 };
        let round = round_for(partitions);
        let folding = |n: usize| {
            Folding::new(
                frame,
                circuit.reach,
                n * tiers / partitions..(n + 1) * tiers / partitions,
                round * reach,
            )
        };
        Some(Partitions {
            foldings: (0..partitions).map(folding).collect(),
            round,
            rounds_per_look: between_looks / round,
            has_counters,
            threads,
        })
    }

    /// The words of one slice of every partition.
    pub fn words(&self) -> usize {
        self.foldings.iter().map(Folding::len).sum()
    }

    pub fn partitions<'c>(&self, circuit: &'c Circuit, level: Level) -> Vec<Partition<'c>> {
        self.foldings
            .iter()
            .map(|folding| Partition::new(circuit, folding.clone(), level))
            .collect()
    }

    /// Makes up to `most` passes. It ends at one that proves the grid stable, after one that
    /// changes fewer than `enough` cells, when the frame is outgrown, or when time is up. It
    /// also ends when a stop may hold.
    pub fn run(
        &self,
        (world, caches): (&mut World, &Caches),
        partitions: &mut [Partition],
        (most, enough): (i64, usize),
        between: &mut BetweenSteps,
    ) -> Progress {
        let count = partitions.len();
        let [mut halos, mut renewed] = [(); 2].map(|()| vec![HaloBuffers::default(); count]);
        partitions
            .iter_mut()
            .zip(&mut halos)
            .for_each(|(partition, halos)| partition.send_halos(halos));

        let mut progress = Progress::default();
        let (mut reports, mut is_stable) = (vec![Report::default(); count], false);
        while progress.passes < most && !is_stable && !progress.is_quiet {
            let passes = (most - progress.passes).min(self.round as i64);
            let jobs = partitions.iter_mut().zip(&mut renewed).zip(&mut reports).enumerate();
            self.each(jobs, |(n, ((partition, renewed), report))| {
                partition.receive_halos(&halos[(n + count - 1) % count], &halos[(n + 1) % count]);
                *report = Report::default();
                for pass in 1..=passes {
                    partition.step();
                    report.changes = partition.changes(if pass == passes { enough } else { 1 });
                    if report.changes > 0 {
                        (report.busy, report.lively) = (pass, pass);
                    } else if partition.waited() {
                        report.lively = pass;
                    }
                }
                if self.has_counters {
                    partition.read_counters(&mut report.counts);
                }
                partition.send_halos(renewed);
            });
            std::mem::swap(&mut halos, &mut renewed);
            // After a pass that proves the grid stable, all do.
            let (busy, lively) = reports.iter().fold((0, 0), |(busy, lively), report| {
                (report.busy.max(busy), report.lively.max(lively))
            });
            if busy == 0 && between.has_sets() {
                progress.is_quiet = true;
                break;
            } else if busy > 0 {
                progress.last_busy = progress.passes + busy;
            }
            progress.passes += passes.min(lively + 1);
            is_stable = lively < passes;
            progress.waited = !is_stable && busy < passes;
            let changes: usize = reports.iter().map(|report| report.changes).sum();
            progress.is_quiet = !is_stable && (changes < enough || progress.waited);
            between.counts = std::array::from_fn(|counter| {
                reports.iter().map(|report| report.counts[counter]).sum()
            });
            let looks =
                (progress.passes as usize / self.round).is_multiple_of(self.rounds_per_look);
            if between.after(world, caches, world.time() + progress.passes)
                || world.spend(self.words() * passes as usize).is_err()
                || looks && partitions.iter().any(Partition::reaches_rim)
            {
                break;
            }
        }
        progress
    }

    /// Does a job for each partition. A thread gets the same ones every time.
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
