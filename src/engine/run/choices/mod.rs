//! Makes the runs of a file with choices, and folds them into its queries.
//!
//! The set-up choices are tried one by one, here. Each combination gives one run, or with
//! `each step` a breadth-first search, which is [`plain`] or [`packed`]. No run is kept: one is known
//! by its [`Path`], from which it is [replayed](replay) to be shown or to name its choices.

mod binding;
mod bitboard;
mod brood;
mod packed;
mod plain;
mod replay;
mod state_set;
mod tally;
mod trails;
mod workbench;

pub(super) use replay::Role;
use replay::{Path, with_choices};
use tally::{Sample, Tally};

use super::setup::SetUp;
use super::{Printer, Run};
use crate::diagnostic::codes::run as codes;
use crate::diagnostic::{Class, Diagnostic, Result, Span};
use crate::engine::machine::Machine;
use crate::engine::stats::Stats;
use crate::engine::threads;
use crate::eval::limits::Guard;
use crate::eval::{FastPaths, Options, World};
use crate::program::{Action, Choice, INF, Program, StopTest, Uses, Value};
use crate::stack::deep;

/// More runs than this would take days, however short each is.
const MOST_VALUES: f64 = 1e12;
/// A batch of runs holds so many copies of the grid, or so many bytes of them.
const LONGEST_BATCH: usize = 64;
const BATCH_BYTES: u64 = 1 << 24;
const SMALL_GRID: usize = 1 << 12;

/// What the caller does with the [`Run`] that stands for all runs of a case.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Purpose {
    /// It looks at its steps or its grid, so the best run is replayed.
    Show,
    /// It only takes what is printed.
    Print,
    /// It only looks at the grid as read, so no run is made.
    Read,
}

/// Makes the run for the value that the last choice has on a machine, in a quicker way. `None` leaves
/// that run to the general way.
trait Shortcut {
    fn run(&mut self, machine: &Machine, stats: &mut Stats) -> Option<Sample>;
}

/// For runs in which nothing happens: the queries are asked of the machine that makes the choices,
/// whose caches then last from run to run.
struct InPlace;

impl Shortcut for InPlace {
    fn run(&mut self, machine: &Machine, _: &mut Stats) -> Option<Sample> {
        machine.sample().ok()
    }
}

/// A run whose last choice is made, and whose set-up goes on from that place.
struct Trial<'p> {
    world: World<'p>,
    place: usize,
    path: Path,
}

struct Explorer<'p, 'o> {
    options: &'o Options,
    /// As the first choice finds it.
    root: &'o Machine<'p>,
    guard: Guard,
    tally: Tally<'p>,
    stats: Stats,
    /// Its length depends on no count of threads, and so neither does what an early stop skips.
    batch: Vec<Trial<'p>>,
    batch_length: usize,
    is_worth_threads: bool,
}

struct Unheard;

impl Printer for Unheard {
    fn line(&mut self, _: Span, _: &[Value]) -> Result<()> {
        Ok(())
    }
}

/// The first set-up choice from this place in the set-up on, with its own place.
fn next_choice(program: &Program, from: usize) -> Option<(usize, &Choice)> {
    program.setup.iter().enumerate().skip(from).find_map(|(place, statement)| {
        if let Action::Choose(choice) = &statement.action { Some((place, choice)) } else { None }
    })
}

fn has_stop(program: &Program, test: StopTest) -> bool {
    program.stops.iter().any(|stop| stop.test == test)
}

/// Goes on with the set-up after the choice at this place.
fn set_up_after<'p>(machine: Machine<'p>, options: &Options, place: usize) -> Result<Machine<'p>> {
    let (machine, made) = SetUp::after_choice(machine, options, place);
    made.map_err(|error| with_choices(error, &machine.world, place))?;
    Ok(machine)
}

/// Makes all runs of a case whose set-up has come to its first choice.
pub(super) fn explore<'p>(
    root: Machine<'p>,
    options: &Options,
    purpose: Purpose,
) -> Result<Run<'p>> {
    if purpose == Purpose::Read {
        return Run::spent(root, options);
    }
    let mut explorer = Explorer {
        options,
        root: &root,
        guard: root.world.guard.clone(),
        tally: Tally::new(&root.world, purpose == Purpose::Show),
        stats: Stats::default(),
        batch: Vec::new(),
        batch_length: 1,
        is_worth_threads: false,
    };
    let forked = explorer.fork(root.clone(), 0, &mut Path::default());
    // The runs in the batch come before the one that failed.
    explorer.flush().and(forked)?;
    explorer.guard.note_runs(0);
    let Explorer { tally, stats, .. } = explorer;
    let mut run = match tally.shown() {
        Some(path) => Run::replaying(root, options, path)?,
        None => Run::spent(root, options)?,
    };
    tally.publish(&mut run.machine.world)?;
    run.machine.stats += stats;
    Ok(run)
}

impl<'p> Explorer<'p, '_> {
    /// Makes the set-up choices from this place on, and then the runs.
    fn fork(&mut self, mut machine: Machine<'p>, from: usize, path: &mut Path) -> Result<()> {
        let program = machine.world.program;
        let Some((place, choice)) = next_choice(program, from) else {
            return self.search(machine, path);
        };
        let values = machine.values_of(choice);
        let mut values =
            values.map_err(|error| with_choices(error, &machine.world, place.saturating_sub(1)))?;
        let size = values.size();
        if size > MOST_VALUES && !self.tally.may_settle() {
            return Err(too_many_values(choice, size));
        }
        let is_last = !program.forks() && next_choice(program, place + 1).is_none();
        let mut shortcut = is_last.then(|| shortcut(&machine, self.options, place, size)).flatten();
        path.set_up.push(0);
        while self.tally.horizon() > 0 && machine.bind_next(choice, &mut values) {
            let made = if !is_last {
                set_up_after(machine.clone(), self.options, place)
                    .and_then(|machine| deep(|| self.fork(machine, place + 1, path)))
            } else if let Some(sample) =
                shortcut.as_mut().and_then(|way| way.run(&machine, &mut self.stats))
            {
                self.flush().and_then(|()| self.take_in(sample, path))
            } else {
                self.batch.push(Trial { world: machine.world.clone(), place, path: path.clone() });
                if self.batch.len() < self.batch_length { Ok(()) } else { self.flush() }
            };
            let number = path.set_up.last_mut().expect("it was pushed above");
            *number += 1;
            made.and_then(|()| self.guard.spend(64, 0))
                .map_err(|error| how_far(error, choice, *number, size))?;
        }
        path.set_up.pop();
        Ok(())
    }

    /// Makes the runs that `each step` forks from one set-up.
    fn search(&mut self, machine: Machine<'p>, path: &Path) -> Result<()> {
        if machine.world.tuning.allows(FastPaths::PACKED_RUNS) && !machine.world.is_endless() {
            self.search_packed(&machine, path)
        } else {
            self.search_plainly(&machine, path)
        }
    }

    fn take_in(&mut self, sample: Sample, path: &Path) -> Result<()> {
        self.count_runs(1);
        self.tally.add(sample, 1, || path.clone())?;
        self.guard.allow(self.tally.bytes(), "what a query `over choices` keeps")
    }

    fn count_runs(&mut self, runs: usize) {
        self.stats.runs += runs as u64;
        self.guard.note_runs(self.stats.runs);
    }

    /// Makes the runs of the batch, on several threads if they are long enough.
    fn flush(&mut self) -> Result<()> {
        if self.batch.is_empty() {
            return Ok(());
        }
        let (world, batch) = (&self.root.world, std::mem::take(&mut self.batch));
        let threads = if self.is_worth_threads { threads::count(world.threads) } else { 1 };
        // `stop when stable` may take the time back to before the horizon.
        let last = match self.tally.horizon() {
            horizon if horizon < INF && !has_stop(world.program, StopTest::Stable) => horizon - 1,
            _ => INF,
        };
        let (options, code) = (self.options, self.root.code());
        let mut outcomes: Vec<_> =
            batch.iter().map(|trial| (trial.path.clone(), Ok(None))).collect();
        let mut shares: Vec<Vec<_>> = (0..threads.min(batch.len())).map(|_| Vec::new()).collect();
        for (nth, job) in batch.into_iter().zip(&mut outcomes).enumerate() {
            shares[nth % threads].push(job);
        }
        let is_shared = shares.len() > 1;
        threads::each(threads, shares, |share| {
            for (Trial { mut world, place, .. }, (_, outcome)) in share {
                world.threads = if is_shared { 1 } else { world.threads };
                *outcome = try_out(Machine::of(world, code.clone()), options, place, last);
                if outcome.is_err() {
                    break;
                }
            }
        });
        let work = self.stats.work();
        for (path, outcome) in outcomes {
            if self.tally.horizon() == 0 {
                break;
            } else if let Some((sample, stats)) = outcome? {
                self.stats += stats;
                self.take_in(sample, &path)?;
            }
        }
        let work =
            self.stats.work() - work + (self.batch_length * world.grid.layout.cells()) as u64;
        self.guard.spend(work, 0)?;
        self.is_worth_threads = 16 * work >= world.tuning.thresholds.cycles_per_thread as u64;
        let room = BATCH_BYTES.min(self.guard.max_bytes / 4) / world.grid.bytes().max(1);
        self.batch_length = (2 * self.batch_length).min(room as usize).clamp(1, LONGEST_BATCH);
        Ok(())
    }

    /// For a search that has outgrown the limit on memory in a step, with so many runs or states.
    fn too_many_runs(&self, time: i64, count: usize, noun: &str) -> Box<Diagnostic> {
        let program = self.root.world.program;
        let names: Vec<String> =
            program.step_choices().map(|choice| format!("`{}`", choice.name)).collect();
        let message = format!(
            "choosing {} has led to {count} {noun} by step {time}, and more would pass the limit of {} MiB of memory",
            names.join(" and "),
            self.guard.max_bytes.div_ceil(1 << 20)
        );
        let help = match has_stop(program, StopTest::Repeated) {
            true => {
                "a var or a field that only counts makes every state new, so use `time` for that; else stop hopeless runs sooner, or raise `--max-memory`"
            }
            false => {
                "add `stop when repeated` if runs may meet, stop hopeless runs sooner, or raise `--max-memory`"
            }
        };
        let error = Diagnostic::new(codes::TOO_MANY_RUNS, message).help(help);
        program.step_choices().fold(error, |error, choice| {
            error.label(choice.span, "this forks every run in each step")
        })
    }
}

fn shortcut<'a, 'p: 'a>(
    machine: &Machine<'p>,
    options: &'a Options,
    place: usize,
    size: f64,
) -> Option<Box<dyn Shortcut + 'a>> {
    let (world, rest) = (&machine.world, &machine.world.program.setup[place + 1..]);
    let (_, choice) = next_choice(world.program, place)?;
    let fits = size >= world.tuning.thresholds.runs_for_a_shortcut as f64
        && world.program.vars.is_empty()
        && rest.iter().all(|statement| matches!(statement.action, Action::Start(_)));
    fits.then_some(())?;
    let program = world.program;
    if rest.is_empty() && program.phases.is_empty() {
        // On a large grid, threads gain more.
        let fits = world.tuning.allows(FastPaths::PACKED_RUNS)
            && (world.grid.layout.cells() <= SMALL_GRID || threads::count(world.threads) == 1)
            && program.stops.iter().all(|stop| stop.test == StopTest::Stable)
            && program.graph.nodes().all(|(_, node)| !node.uses.contains(Uses::IDLE));
        return fits.then(|| Box::new(InPlace) as _);
    }
    bitboard::shortcut(machine, options, choice, rest)
        .or_else(|| trails::shortcut(machine, options, choice, place))
}

/// Makes one run, unless it goes on past the time `last`.
fn try_out(
    machine: Machine,
    options: &Options,
    place: usize,
    last: i64,
) -> Result<Option<(Sample, Stats)>> {
    let mut run =
        Run { role: Role::Trial, ..Run::new(set_up_after(machine, options, place)?, options)? };
    let ran = run.run_until(last, &mut Unheard).and_then(|()| match run.ended_by {
        Some(_) => Ok(Some((run.machine.sample()?, run.stats()))),
        None => Ok(None),
    });
    ran.map_err(|error| with_choices(error, run.world(), place))
}

fn in_figures(size: f64) -> String {
    match size {
        ..1e15 => format!("{size:.0}"),
        ..1e300 => format!("about {size:.0e}"),
        _ => "more than 1e300".to_owned(),
    }
}

fn too_many_values(choice: &Choice, size: f64) -> Box<Diagnostic> {
    let message =
        format!("`{}` has {} values, which are too many to try", choice.name, in_figures(size));
    Diagnostic::new(codes::TOO_MANY_RUNS, message).label(choice.span, "each value is a run of its own").help(
        "choose among fewer cells or values; or choose one at a time with `each step`, and stop the hopeless runs early",
    )
}

/// Says how far a choice had come when a limit on time or memory was reached.
fn how_far(error: Box<Diagnostic>, choice: &Choice, tried: u64, size: f64) -> Box<Diagnostic> {
    let is_named = error.labels.iter().any(|label| label.span == choice.span);
    if error.code.class != Class::Limit || is_named {
        return error;
    }
    error.label(
        choice.span,
        format!(
            "`{}` has {} values, and had come to number {tried}",
            choice.name,
            in_figures(size)
        ),
    )
}
