//! The run loop: time, steps and stops.

mod cell_texts;
mod choices;
mod cycles;
mod fast_forward;
mod print;
mod session;
mod setup;
mod snapshot;
mod step;
mod turns;

pub(crate) use choices::Purpose;
use choices::Role;
use cycles::{CycleFinder, Skipping, same_steering};
pub(crate) use print::Printer;
use rustc_hash::FxHashMap;
pub(crate) use session::Session;
pub(crate) use setup::Stage;
use snapshot::{STATE, Snapshot, hash_of};

use super::bytecode::Wanted;
use super::machine::Machine;
use super::stats::Stats;
use super::tables::Request;
use crate::diagnostic::codes::run as codes;
use crate::diagnostic::{Diagnostic, Result, Span, counted};
use crate::eval::reference::Eval;
use crate::eval::{Options, PassReport, World};
use crate::grid::{CellSet, PlaneSet, Pos, Raster, SINCE};
use crate::program::{INF, NodeId, Phase, Program, Stop, StopTest, Uses, Value, VarId};

/// Called before each pass, with the phase that is about to make it, and then before each turn.
pub(crate) type Watcher<'w> = &'w mut dyn FnMut(Eval, &Phase);

/// A step that evaluates no more cells than this costs less than the look ahead after it.
const CHEAP_STEP_CELLS: u64 = 256;
/// Walkers are so fast that they go so much longer between two looks for a cycle.
const LOOKS_PER_STINT: i64 = 14;
/// The last time that can be counted.
const END_OF_TIME: i64 = INF - 1;
/// Naming the rules that fire takes slow steps, which a limit should not add to a large grid.
const MOST_CELLS_TO_REPLAY: usize = 1 << 18;

/// One case, from its set-up to its stop. A copy goes on from where the original was.
#[derive(Clone)]
pub(crate) struct Run<'p> {
    machine: Machine<'p>,
    role: Role,
    /// For the run that is shown of a file with choices: those, in words.
    choices: Option<std::sync::Arc<[String]>>,
    has_begun: bool,
    ended_by: Option<&'p Stop>,
    max_steps: i64,
    /// No step past this time is made or skipped.
    pause: i64,
    gaps: Vec<i64>,
    /// The state after the last step, if phases may undo each other or a stop waits for a repeat.
    snapshot: Option<Snapshot>,
    hash: u128,
    /// For `stop when repeated`: the time of each state so far, by its hash.
    history: Option<FxHashMap<u128, i64>>,
    /// What `stop when stable` goes back to, if the file has it.
    last_busy: Option<LastChange>,
    /// The vars before the last step.
    vars_before: Vec<Value>,
    /// The stops that may hold at a time that is not known beforehand.
    open_stops: Vec<StopTest>,
    /// An idle step may end the run, be read, or let later ones be skipped.
    minds_idling: bool,
    skipping: Skipping,
    cycle_finder: CycleFinder,
    tiles_when_tidied: usize,
}

/// The last step that was not idle.
#[derive(Clone)]
struct LastChange {
    time: i64,
    vars: Vec<Value>,
    ages: Option<Snapshot>,
}

/// What the last step came to.
struct StepOutcome {
    report: PassReport,
    is_idle: bool,
    /// No pass of it changed anything but vars that do not steer.
    is_still: bool,
}

impl StepOutcome {
    fn proves_stable(&self) -> bool {
        self.is_idle && self.report.due().is_none() && !self.report.drew()
    }
}

impl<'p> Run<'p> {
    pub(super) fn new(machine: Machine<'p>, options: &Options) -> Result<Run<'p>> {
        let (world, program) = (&machine.world, machine.world.program);
        let has_stop = |test: StopTest| program.stops.iter().any(|stop| stop.test == test);
        let reads = |part: Uses| program.graph.nodes().any(|(_, node)| node.uses.contains(part));
        let is_fixed = |test: StopTest| matches!(test, StopTest::After(steps) if program.graph[steps].is_constant());
        // Phases may undo each other. Whether they did matters only if an idle step can end the run.
        let ends_in_time =
            program.clocked.is_some() || program.stops.iter().any(|stop| is_fixed(stop.test));
        let may_cancel = program.phases.len() > 1
            && (has_stop(StopTest::Stable) || reads(Uses::IDLE) || !ends_in_time);
        let idles_age = program.phases.len() > 1
            || program.phases.iter().any(Phase::is_in_turn)
            || program.rules().any(|rule| rule.movement().is_some());
        let copy = |needed: bool, planes: PlaneSet| {
            needed.then(|| Snapshot::new(world, planes)).transpose()
        };
        let ages =
            copy(has_stop(StopTest::Stable) && idles_age && reads(Uses::AGE), PlaneSet::of(SINCE))?;
        Ok(Run {
            role: Role::Only,
            choices: None,
            has_begun: false,
            ended_by: None,
            pause: INF,
            max_steps: options
                .limits
                .max_steps
                .map_or(END_OF_TIME - 1, |most| most.min(END_OF_TIME as u64 - 1) as i64),
            gaps: program
                .everys
                .iter()
                .map(|every| machine.gap_of(every))
                .collect::<Result<_>>()?,
            snapshot: copy(may_cancel || program.forks() || has_stop(StopTest::Repeated), STATE)?,
            hash: 0,
            history: has_stop(StopTest::Repeated).then(FxHashMap::default),
            last_busy: has_stop(StopTest::Stable).then(|| LastChange {
                time: 0,
                vars: world.vars().to_vec(),
                ages,
            }),
            vars_before: world.vars().to_vec(),
            open_stops: program
                .stops
                .iter()
                .map(|stop| stop.test)
                .filter(|&test| !is_fixed(test) && test != StopTest::Stable)
                .collect(),
            minds_idling: program.clocked.is_none()
                || has_stop(StopTest::Stable)
                || reads(Uses::IDLE),
            skipping: Skipping::new(program, reads(Uses::AGE)),
            cycle_finder: CycleFinder::starting(&machine),
            tiles_when_tidied: world.grid.layout.slabs(),
            machine,
        })
    }

    pub fn program(&self) -> &'p Program {
        self.machine.world.program
    }

    pub fn time(&self) -> i64 {
        self.machine.world.time()
    }

    pub fn ended_by(&self) -> Option<&'p Stop> {
        self.ended_by
    }

    pub fn stats(&self) -> Stats {
        self.machine.stats()
    }

    pub fn world(&self) -> &World<'p> {
        &self.machine.world
    }

    /// The reference on the run as it stands, for taking a rule apart.
    pub fn eval(&self) -> Eval<'_> {
        self.machine.reference()
    }

    /// For putting an earlier state back, to ask about it. The run must not be stepped after that.
    pub fn world_mut(&mut self) -> &mut World<'p> {
        &mut self.machine.world
    }

    /// The value of a whole-grid node.
    pub fn value(&self, node: NodeId) -> Result<Value> {
        self.machine.whole(node, Span::default())
    }

    /// A node's value at a cell, unless it is missing there.
    pub fn value_at(&self, node: NodeId, cell: Pos) -> Result<Option<Value>> {
        self.machine.value_if_present(node, cell, Span::default())
    }

    /// The kinds, with a node's values if one is given, and the position of the first cell. An
    /// endless grid gives the smallest box around all that is not blank, which may hold no cells.
    pub fn raster(&self, node: Option<NodeId>) -> Result<(Raster, Pos)> {
        self.machine.raster(node)
    }

    /// Runs to the end, as fast as it can.
    pub fn finish(&mut self, out: &mut dyn Printer) -> Result<()> {
        self.run_until(INF, out)
    }

    /// Runs to this time, or to the end if that comes first, as fast as it can.
    pub fn run_until(&mut self, time: i64, out: &mut dyn Printer) -> Result<()> {
        self.pause = time;
        while self.begin(out)? && self.time() < time {
            let outcome = match self.burst(out)? {
                Some(outcome) => outcome,
                None => self.steps()?,
            };
            if self.conclude(&outcome, out)? {
                self.look_ahead(&outcome, true)?;
            }
        }
        Ok(())
    }

    /// Does what is due at time 0, unless that is done, and says whether the run goes on.
    pub fn begin(&mut self, out: &mut dyn Printer) -> Result<bool> {
        if !std::mem::replace(&mut self.has_begun, true) {
            match self.program().stops.last().filter(|_| self.is_spent()) {
                Some(stop) => self.end(stop, out)?,
                None => self.check_stops(out)?,
            }
        }
        Ok(self.ended_by.is_none())
    }

    /// Makes one step, and says whether the run goes on. The step with which `stop when stable`
    /// ends a run takes the time back.
    pub fn step(&mut self, out: &mut dyn Printer, watcher: Option<Watcher>) -> Result<bool> {
        if self.begin(out)? {
            let outcome = self.one_step(watcher)?;
            if self.conclude(&outcome, out)? {
                self.look_ahead(&outcome, false)?;
            }
        }
        Ok(self.ended_by.is_none())
    }

    /// As [`Run::step`], or else several busy steps by a kernel. Of each but the last, it then gives
    /// `out` the row of [`Program::series`].
    pub fn step_or_burst(&mut self, out: &mut dyn Printer) -> Result<bool> {
        self.pause = INF;
        let Some(outcome) = self.burst(out)? else { return self.step(out, None) };
        if self.conclude(&outcome, out)? {
            self.look_ahead(&outcome, false)?;
        }
        Ok(self.ended_by.is_none())
    }

    /// Makes a step, and then more for as long as each is cheap, busy and meets no stop.
    fn steps(&mut self) -> Result<StepOutcome> {
        let (start, most) = (self.time(), self.machine.world.tuning.thresholds.steps_between_looks);
        // An idle step gets no look for a cycle, so the step after it must.
        let is_early = start < most
            || self.machine.world.idle()
            || self.history.is_some()
            || self.role.is_scripted()
            || self.machine.is_reference();
        let horizon = if is_early { start } else { self.horizon(self.next_stop_time()) };
        let mut last = horizon.min(start.saturating_add(most));
        loop {
            let cells = self.machine.stats.cells;
            let outcome = self.one_step(None)?;
            let is_cheap = self.machine.stats.cells - cells <= CHEAP_STEP_CELLS;
            if self.time() >= last || outcome.is_idle || outcome.is_still || !is_cheap {
                return Ok(outcome);
            }
            self.machine.world.set_idle(false);
            if self.machine.awaits_a_kernel()
                || self.open_stops.iter().any(|&test| self.may_hold(test))
            {
                return Ok(outcome);
            } else if outcome.report.drew() {
                self.cycle_finder.last = None;
            }
            if self.machine.may_walk() {
                let longer = horizon.min(start.saturating_add(LOOKS_PER_STINT * most));
                last = if self.walk(longer - 1)? { longer } else { last };
            }
        }
    }

    /// Lets a few walkers go on by themselves, up to this time at most. Says whether they did.
    #[inline(never)]
    fn walk(&mut self, until: i64) -> Result<bool> {
        let (start, minds_idling) = (self.time(), self.minds_idling);
        let wanted = Wanted {
            until,
            stops: &self.open_stops,
            minds_idling,
            minds_undoing: self.snapshot.is_some(),
        };
        if self.machine.walk(&wanted)? {
            self.cycle_finder.last = None;
        }
        if self.time() > start {
            self.snapshot
                .iter_mut()
                .for_each(|snapshot| _ = snapshot.catch_up(&self.machine.world.grid, None));
            self.note_busy(self.time());
        }
        Ok(self.time() > start)
    }

    /// Whether a stop holds or fails.
    fn may_hold(&self, test: StopTest) -> bool {
        match test {
            StopTest::When(condition) => self.machine.peek(condition) != Some(Value::Truth(false)),
            StopTest::After(steps) => {
                self.machine.peek(steps).is_none_or(|steps| self.time() >= steps.code())
            }
            StopTest::Stable | StopTest::Repeated => true,
        }
    }

    #[inline(always)]
    fn one_step(&mut self, watcher: Option<Watcher>) -> Result<StepOutcome> {
        if !self.vars_before.is_empty() {
            self.vars_before.clone_from_slice(self.machine.world.vars());
        }
        self.machine.world.set_time(self.time() + 1);
        if self.role.is_scripted() {
            self.choose_as_scripted()?;
        }
        self.machine.world.spend(4 + 4 * self.program().phases.len())?;
        let step = self.machine.run_phases(watcher)?;
        let world = &self.machine.world;
        let hash = self.history.is_some().then_some(&mut self.hash);
        let differs = self
            .snapshot
            .as_mut()
            .map_or(step.busy_phases > 0, |snapshot| snapshot.catch_up(&world.grid, hash));
        let is_idle = !differs && same_steering(world.program, &self.vars_before, world.vars());
        if !is_idle {
            self.note_busy(self.time());
        }
        let is_still = step.passes.changed == PlaneSet::default() && !step.steered;
        Ok(StepOutcome { report: step.passes, is_idle, is_still })
    }

    #[inline]
    fn note_busy(&mut self, time: i64) {
        let (Some(busy), world) = (&mut self.last_busy, &self.machine.world) else { return };
        busy.time = time;
        busy.vars.clone_from_slice(world.vars());
        if let Some(ages) = &mut busy.ages {
            ages.catch_up(&world.grid, None);
        }
    }

    /// Makes as many steps in one go as nothing needs to see, if the plan has a way to.
    fn burst(&mut self, out: &mut dyn Printer) -> Result<Option<StepOutcome>> {
        let start = self.time();
        let kernels = self.machine.context().plan().kernels(0, true);
        let Some(kernels) = kernels.filter(|_| !self.machine.is_reference()) else {
            return Ok(None);
        };
        let prints = kernels.stop_inputs.as_ref().is_ok_and(|inputs| inputs.has_prints);
        let stop_time = self.next_stop_time();
        let most =
            if prints { self.end_of_burst(stop_time) } else { self.horizon(stop_time) } - start;
        let Some(burst) = self.machine.burst(Request { phase: 0, most, as_steps: true })? else {
            return Ok(None);
        };
        self.machine.world.set_time(start + burst.passes);
        for line in burst.lines.iter().filter(|line| line.time < start + burst.passes) {
            match line.print {
                Some(print) => out.line(print, &line.values)?,
                None => out.row(line.time, &line.values)?,
            }
        }
        if let Some(snapshot) = &mut self.snapshot {
            snapshot.catch_up(&self.machine.world.grid, None);
        }
        if burst.last_busy > 0 {
            self.note_busy(start + burst.last_busy);
        }
        let is_idle = burst.last_busy < burst.passes;
        self.vars_before.clone_from_slice(self.machine.world.vars());
        Ok(Some(StepOutcome { report: burst.report, is_idle, is_still: is_idle }))
    }

    /// Does what is due after a step, and says whether the run goes on.
    fn conclude(&mut self, outcome: &StepOutcome, out: &mut dyn Printer) -> Result<bool> {
        self.machine.world.set_idle(outcome.is_idle);
        let stable = self.program().stops.iter().find(|stop| stop.test == StopTest::Stable);
        if let Some(stop) = stable.filter(|_| outcome.proves_stable()) {
            self.go_back_to_last_busy()?;
            return self.end(stop, out).map(|()| false);
        }
        if self.time() > self.max_steps {
            let error = step_limit(self.max_steps);
            let is_small = self.machine.world.grid.layout.len() <= MOST_CELLS_TO_REPLAY;
            return Err(if is_small {
                with_what_fires(&mut self.machine.clone(), error)
            } else {
                error
            });
        }
        self.check_stops(out)?;
        Ok(self.ended_by.is_none())
    }

    fn go_back_to_last_busy(&mut self) -> Result<()> {
        let (Some(busy), world) = (&self.last_busy, &mut self.machine.world) else { return Ok(()) };
        world.set_time(busy.time);
        busy.vars
            .iter()
            .enumerate()
            .for_each(|(var, value)| world.set_var(VarId::new(var), value.clone()));
        let Some(ages) = busy.ages.as_ref().and_then(|ages| ages.plane(SINCE)) else {
            return Ok(());
        };
        let restored = world.write(|grid| {
            grid.planes[SINCE] = ages.clone();
            Ok((PlaneSet::of(SINCE), CellSet::Everywhere))
        });
        restored.map(drop)
    }

    fn check_stops(&mut self, out: &mut dyn Printer) -> Result<()> {
        let (program, time) = (self.program(), self.time());
        for (every, gap) in program.everys.iter().zip(&self.gaps) {
            if time % gap == 0 {
                self.machine.print(&every.prints, out)?;
            }
        }
        for stop in &program.stops {
            let holds = match stop.test {
                StopTest::Repeated => self.has_repeated()?,
                _ => self.machine.meets(stop)?,
            };
            if holds {
                return self.end(stop, out);
            }
        }
        Ok(())
    }

    fn has_repeated(&mut self) -> Result<bool> {
        if let Role::Scripted(script) = &self.role {
            return Ok(script.is_cut_off(self.time()));
        }
        let world = &mut self.machine.world;
        let Some(history) = &mut self.history else { return Ok(false) };
        world
            .guard
            .allow(world.grid.bytes() + 96 * history.len() as u64, "remembering every state")?;
        let first =
            *history.entry(self.hash ^ hash_of(steering_bits(world))).or_insert(world.time());
        if first < world.time() {
            world.set_period(world.time() - first);
        }
        Ok(first < world.time())
    }

    fn end(&mut self, stop: &'p Stop, out: &mut dyn Printer) -> Result<()> {
        self.ended_by = Some(stop);
        if matches!(self.role, Role::Trial) {
            return Ok(());
        }
        self.machine.print(&stop.prints, out)?;
        self.machine.print(&self.program().prints, out)
    }

    /// Drops the tiles that a pattern has left, whenever their number has doubled.
    fn tidy(&mut self) -> Result<()> {
        let world = &self.machine.world;
        let spare = world.tuning.thresholds.spare_tiles;
        if world.grid.layout.slabs() > 2 * self.tiles_when_tidied + spare {
            self.machine.lay_out(world.grid.layout.halo)?;
            self.tiles_when_tidied = self.machine.world.grid.layout.slabs();
        }
        let world = &self.machine.world;
        if self.snapshot.as_ref().is_some_and(|snapshot| !snapshot.fits(&world.grid)) {
            self.snapshot = Some(Snapshot::new(world, STATE)?);
        }
        Ok(())
    }
}

impl Machine<'_> {
    /// Whether a stop with a condition or a time holds.
    #[inline]
    fn meets(&self, stop: &Stop) -> Result<bool> {
        let whole = |node| self.whole(node, stop.span.unwrap_or_default());
        Ok(match stop.test {
            StopTest::When(condition) => whole(condition)?.is_true(),
            StopTest::After(steps) => self.world.time() >= whole(steps)?.code(),
            StopTest::Stable | StopTest::Repeated => false,
        })
    }
}

/// The values of the vars that are part of the state.
fn steering_bits<'w>(world: &'w World) -> impl Iterator<Item = i64> + 'w {
    let steering = world.program.vars.iter().zip(world.vars()).filter(|(var, _)| var.steers);
    steering.flat_map(|(_, value)| value.items().iter().chain([value])).map(Value::bits)
}

fn step_limit(most: i64) -> Box<Diagnostic> {
    let message = format!("the limit of {} was reached", counted(most, "step"));
    Diagnostic::new(codes::STEP_LIMIT, message)
        .help("raise `--max-steps`, or check that a `stop` can ever hold")
}

/// Makes a few more steps, and points the error at the rules that fire in them.
fn with_what_fires(machine: &mut Machine, error: Box<Diagnostic>) -> Box<Diagnostic> {
    machine.name_what_fires(error, |machine, watcher| {
        machine.world.set_time((machine.world.time() + 1).min(END_OF_TIME));
        machine.run_phases(Some(watcher)).map(|_| ())
    })
}
