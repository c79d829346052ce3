//! The search of `each step` as the manual tells it: every run is a whole copy of the machine.
//! The reference plan takes it, and so does an endless grid.

use std::ops::ControlFlow::Continue;

use rustc_hash::FxHashSet;

use super::Explorer;
use super::replay::{Path, with_path};
use crate::diagnostic::Result;
use crate::engine::machine::Machine;
use crate::engine::run::cycles::same_steering;
use crate::engine::run::snapshot::{STATE, Snapshot, hash_of};
use crate::engine::run::{steering_bits, step_limit};
use crate::eval::World;
use crate::program::StopTest;

/// Roughly what a run takes beside its planes and its path, and what a visited state takes.
const RUN_BYTES: u64 = 4096;
const VISITED_BYTES: u64 = 64;

/// A run that goes on.
struct Branch<'p> {
    world: World<'p>,
    snapshot: Snapshot,
    hash: u128,
    path: Path,
}

#[derive(Default)]
struct Search<'p> {
    next: Vec<Branch<'p>>,
    visited: FxHashSet<u128>,
    /// Those of the runs of this step and the next.
    bytes: u64,
}

impl Branch<'_> {
    fn bytes(&self) -> u64 {
        RUN_BYTES + 2 * self.world.grid.bytes() + 8 * self.path.steps.len() as u64
    }
}

impl<'p> Explorer<'p, '_> {
    pub(super) fn search_plainly(&mut self, start: &Machine<'p>, path: &Path) -> Result<()> {
        let (options, mut search) = (self.options, Search::default());
        let first = (Snapshot::new(&start.world, STATE)?, 0);
        self.settle(start.clone(), first, path.clone(), &mut search)
            .map_err(|error| with_path(error, start, options, path))?;
        while !search.next.is_empty() {
            for branch in std::mem::take(&mut search.next) {
                if branch.world.time() + 1 >= self.tally.horizon() {
                    return Ok(());
                }
                let mut path = branch.path.clone();
                path.steps.push(0);
                let bytes = branch.bytes();
                self.expand(branch, &mut path, &mut search)
                    .map_err(|error| with_path(error, start, options, &path))?;
                search.bytes -= bytes;
            }
        }
        Ok(())
    }

    /// Makes the next step with each choice. `path` is left at the run that fails, if one does.
    fn expand(
        &mut self,
        branch: Branch<'p>,
        path: &mut Path,
        search: &mut Search<'p>,
    ) -> Result<()> {
        let (mut parent, depth) =
            (Machine::of(branch.world, self.root.code().clone()), path.steps.len() - 1);
        let time = parent.world.time() + 1;
        parent.world.set_time(time);
        parent.each_fork(|parent, number| {
            let (mut machine, mut snapshot, mut hash) =
                (parent.clone(), branch.snapshot.clone(), branch.hash);
            machine.run_phases(None)?;
            let differs = snapshot.catch_up(&machine.world.grid, Some(&mut hash));
            let is_idle = !differs
                && same_steering(machine.world.program, parent.world.vars(), machine.world.vars());
            machine.world.set_idle(is_idle);
            self.must_be_within_steps(time)?;
            self.settle(machine, (snapshot, hash), path.clone(), search)?;
            path.steps[depth] = number + 1;
            Ok(Continue(()))
        })
    }

    pub(super) fn must_be_within_steps(&self, time: i64) -> Result<()> {
        match self.options.limits.max_steps {
            Some(most) if time as u64 > most => Err(step_limit(most as i64)),
            _ => Ok(()),
        }
    }

    /// Checks the stops, and then ends the run or keeps it for the next step.
    fn settle(
        &mut self,
        machine: Machine<'p>,
        (snapshot, hash): (Snapshot, u128),
        mut path: Path,
        search: &mut Search<'p>,
    ) -> Result<()> {
        let (stops, time) = (&machine.world.program.stops, machine.world.time());
        path.is_repeat = stops.iter().any(|stop| stop.test == StopTest::Repeated)
            && !search.visited.insert(hash ^ hash_of(steering_bits(&machine.world)));
        let mut ends = false;
        for stop in stops {
            ends =
                ends || stop.test == StopTest::Repeated && path.is_repeat || machine.meets(stop)?;
        }
        if ends {
            self.tally.add(machine.sample()?, 1, || path.clone())?;
        }
        self.stats += machine.stats();
        self.count_runs(1);
        self.guard.spend(64 + machine.world.grid.layout.cells() as u64, time)?;
        if !ends {
            let branch = Branch { world: machine.world, snapshot, hash, path };
            search.bytes += branch.bytes();
            search.next.push(branch);
        }
        if search.bytes + VISITED_BYTES * search.visited.len() as u64 + self.tally.bytes()
            > self.guard.max_bytes
        {
            return Err(self.too_many_runs(time, self.stats.runs as usize, "runs"));
        }
        Ok(())
    }
}
