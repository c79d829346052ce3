//! The search of `each step` on packed states.
//!
//! Threads make the next step of a stretch of the frontier, each on a [`Board`] of its own. What they
//! find is then taken in, in order, on one thread, so the result does not depend on their number.

use super::brood::{Board, Brood};
use super::replay::{Path, with_path};
use super::state_set::StateSet;
use super::tally::Sample;
use super::workbench::Workbench;
use super::{Explorer, bitboard, has_stop};
use crate::diagnostic::Result;
use crate::diagnostic::codes::run as codes;
use crate::engine::machine::Machine;
use crate::engine::threads;
use crate::eval::{FastPaths, World};
use crate::plan::takes_counts;
use crate::program::StopTest;

/// The runs that go on from one time, in order.
#[derive(Default)]
struct Level {
    states: StateSet,
    /// How many runs each stands for, if equal ones are merged.
    counts: Vec<u64>,
}

struct Search<'a> {
    prefix: &'a Path,
    visited: Option<StateSet>,
    merges: bool,
    time: i64,
    current: Level,
    next: Level,
    /// For each run that has gone on, level after level: its parent here, and its number among that one's children.
    tree: Vec<(u32, u32)>,
    /// Where the current level starts in the tree.
    base: usize,
}

impl Search<'_> {
    fn path(&self, parent: u32, number: u32, is_repeat: bool) -> Path {
        let up = |&(parent, _): &(u32, u32)| Some(self.tree[parent as usize]);
        let links = std::iter::successors(Some((self.base as u32 + parent, number)), |link| {
            self.tree.first().and_then(|_| up(link))
        });
        let mut steps: Vec<u64> =
            links.take(self.time as usize).map(|link| link.1.into()).collect();
        steps.reverse();
        Path { set_up: self.prefix.set_up.clone(), steps, is_repeat }
    }

    fn bytes(&self) -> u64 {
        let level = |level: &Level| level.states.bytes() + 16 * level.counts.len() as u64;
        let tree =
            if self.tree.len() < 1 << 31 { 16 * self.tree.len() as u64 } else { u64::MAX / 4 };
        let parts = [
            self.visited.as_ref().map_or(0, StateSet::bytes),
            level(&self.current),
            level(&self.next),
        ];
        parts.into_iter().fold(tree, u64::saturating_add)
    }
}

fn new_board<'p>(start: &Machine<'p>) -> Box<dyn Board + 'p> {
    let mut machine = start.clone();
    machine.world.threads = 1;
    bitboard::board(&machine).unwrap_or_else(|| Box::new(Workbench::new(machine)))
}

impl<'p> Explorer<'p, '_> {
    pub(super) fn search_packed(&mut self, start: &Machine<'p>, prefix: &Path) -> Result<()> {
        let world: &World = &start.world;
        let repeats = has_stop(world.program, StopTest::Repeated);
        let mut search = Search {
            prefix,
            visited: repeats.then(StateSet::default),
            merges: !repeats
                && world.tuning.allows(FastPaths::MERGED_RUNS)
                && takes_counts(world.program),
            time: 0,
            current: Level::default(),
            next: Level::default(),
            tree: Vec::new(),
            base: 0,
        };
        let mut workers = vec![(new_board(start), Brood::default())];
        let (board, brood) = &mut workers[0];
        brood.failure = board.begin(brood).err();
        self.take_in_brood(&mut search, brood, start)?;
        let stretch = world.tuning.thresholds.states_per_thread;
        // A board has a grid of its own, and a copy to compare that with.
        let room = (self.guard.max_bytes / 16 / world.grid.bytes().max(1)).max(1);
        let threads = threads::count(world.threads).min(room.try_into().unwrap_or(usize::MAX));
        while search.next.states.len() > 0 && search.time + 1 < self.tally.horizon() {
            search.current = std::mem::take(&mut search.next);
            search.base = search.tree.len() - search.current.states.len();
            search.time += 1;
            let (time, count) = (search.time, search.current.states.len());
            for first in (0..count).step_by(threads * stretch) {
                let shares = (count - first).div_ceil(stretch).min(threads);
                workers.resize_with(workers.len().max(shares), || {
                    (new_board(start), Brood::default())
                });
                let (jobs, states) =
                    (workers[..shares].iter_mut().enumerate().collect(), &search.current.states);
                threads::each(
                    threads,
                    jobs,
                    |(nth, (board, brood)): (usize, &mut (Box<dyn Board>, Brood))| {
                        let mut parents = (first + nth * stretch..count).take(stretch);
                        let expanded = parents.try_for_each(|parent| {
                            (brood.parent, brood.number) = (parent as u32, 0);
                            board.expand(states.get(parent), time, brood)
                        });
                        brood.failure = expanded.err();
                    },
                );
                for (_, brood) in &mut workers[..shares] {
                    self.take_in_brood(&mut search, brood, start)?;
                }
                if time >= self.tally.horizon() {
                    break;
                }
            }
        }
        workers.iter().for_each(|(board, brood)| self.stats += board.stats(brood.taken));
        Ok(())
    }

    fn take_in_brood(
        &mut self,
        search: &mut Search,
        brood: &mut Brood,
        start: &Machine,
    ) -> Result<()> {
        let (options, time, made) = (self.options, search.time, brood.children.len());
        self.count_runs(made);
        brood.taken += made as u64;
        let (mut endings, mut from) = (brood.endings.drain(..), 0);
        let table = search.visited.as_ref().unwrap_or(&search.next.states);
        std::hint::black_box(
            brood.children.iter().fold(0, |seen, child| seen ^ table.touch(child.hash)),
        );
        let within_steps = self.must_be_within_steps(time);
        for child in brood.children.drain(..) {
            if time >= self.tally.horizon() {
                return Ok(());
            }
            let (state, key) = (&brood.bytes[from..child.end], &brood.bytes[from..child.key_end]);
            from = child.end;
            let is_repeat =
                search.visited.as_mut().is_some_and(|visited| !visited.insert(key, child.hash).1);
            let path = || search.path(child.parent, child.number, is_repeat);
            let blame = |error| with_path(error, start, options, &path());
            if let Err(error) = within_steps {
                return Err(blame(error));
            }
            let runs = search.current.counts.get(child.parent as usize).copied().unwrap_or(1);
            let ending = child.has_ending.then(|| endings.next()).flatten();
            if is_repeat || child.ends {
                let sample =
                    ending.map_or(Ok(Sample::new()), |ending| ending.sample).map_err(blame)?;
                self.tally.add(sample, runs, path)?;
                continue;
            }
            ending.map_or(Ok(()), |ending| ending.stops).map_err(blame)?;
            let next = &mut search.next;
            if !search.merges {
                next.states.push(state);
            } else if let (number, false) = next.states.insert(state, child.hash) {
                next.counts[number] = next.counts[number].saturating_add(runs);
                continue;
            } else {
                next.counts.push(runs);
            }
            search.tree.push((search.base as u32 + child.parent, child.number));
        }
        brood.bytes.clear();
        let failure = brood.failure.take().filter(|_| time < self.tally.horizon());
        let is_full = failure
            .as_ref()
            .is_some_and(|error| error.code == codes::MEMORY_LIMIT && brood.number >= 1024);
        if is_full || search.bytes().saturating_add(self.tally.bytes()) > self.guard.max_bytes {
            return Err(match &search.visited {
                Some(visited) => self.too_many_runs(time, visited.len(), "different states"),
                None => self.too_many_runs(time, self.stats.runs as usize, "runs"),
            });
        }
        let failure = failure.map_or_else(|| self.guard.spend(16 * made as u64, time), Err);
        failure.map_err(|error| match start.world.program.step_choices().next() {
            Some(choice) if [codes::TIME_LIMIT, codes::INTERRUPTED].contains(&error.code) => {
                error.label(choice.span, format!("this had made {} runs", self.stats.runs))
            }
            _ => with_path(error, start, options, &search.path(brood.parent, brood.number, false)),
        })
    }
}
