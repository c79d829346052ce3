//! Steps a busy grid of a few kinds with logic gates, a cell to each bit of a vector.
//!
//! A cell's [`coding`] is a few bits, and the same bit of all cells is a *slice*. The rules'
//! tables become a [`circuit`] of adders and gates from the neighbours' bits to the cell's next
//! ones. [`folding`] lays a slice out so that a neighbour is a word a fixed distance away, and so
//! one instruction of [`gates`] serves up to 512 cells.
//!
//! Every cell costs the same, busy or not. So the kernel gives way when few cells change, and comes
//! back when the push table or the general engine works harder than it would.

mod circuit;
mod coding;
mod counting;
mod folding;
mod frame;
mod gates;
mod logic;
mod routine;
mod sheet;
mod stack;

use circuit::{Circuit, gauge_routine};
use coding::Coding;
use frame::Frame;
use stack::{Progress, Stack};

use super::decisions::{Axis, Decisions, Outcome};
use super::gauges::Gauges;
use super::tally::Kinds;
use super::traits::Classes;
use super::{Answer, Request, evaluator, table_budget};
use crate::diagnostic::Result;
use crate::engine::Stats;
use crate::engine::machine::Burst;
use crate::engine::reference::{Memo, PassReport};
use crate::engine::stats::Method;
use crate::engine::world::World;
use crate::grid::{Border, Bounds, KINDS, PlaneSet, SINCE, Spots};
use crate::plan::{Local, Watch};

/// Fewer passes, or fewer cells over all of them, do not repay slicing the grid.
const FEWEST_PASSES: i64 = 6;
const FEWEST_CELLS: u64 = 1 << 16;
const FARTHEST_REACH: usize = 64;
/// How many passes the general engine makes between two looks at how it is doing.
const REST: u32 = 32;

/// Rough costs in nanoseconds.
const WORDS_PER_NS: usize = 16;
const NS_PER_SPARSE_PASS: usize = 300;
const NS_PER_SPARSE_CHANGE: usize = 60;
const NS_PER_PUSHED_CHANGE: usize = 12;
const USUAL_CELLS_PER_NS: usize = 48;

struct Tables {
    decisions: Decisions,
    classes: Classes,
    gauges: Gauges,
}

pub(super) struct Slicing {
    local: Local,
    watch: Watch,
    tables: Option<Tables>,
    circuit: Option<Circuit>,
    /// What a pass took when that was last worked out; 0 before.
    pass_ns: usize,
    /// How many more calls to decline, and the work done before the last of them.
    rest: u32,
    before: Option<Stats>,
    /// Doubles whenever the kernel has had to come back, and makes it slower to give way.
    patience: usize,
}

/// Whether enough is asked for to repay slicing the grid.
pub(super) fn repays(world: &World, request: Request) -> bool {
    let cells = (world.grid.layout.cells() as u64).saturating_mul(request.most as u64);
    world.tuning.eager || request.most >= FEWEST_PASSES && cells >= FEWEST_CELLS
}

impl Slicing {
    pub fn new(local: Local, watch: Watch) -> Slicing {
        Slicing {
            local,
            watch,
            tables: None,
            circuit: None,
            pass_ns: 0,
            rest: 0,
            before: None,
            patience: 1,
        }
    }

    /// About what a pass takes.
    pub fn pass_ns(&self, world: &World) -> u64 {
        let guess = NS_PER_SPARSE_PASS + world.grid.layout.cells() / USUAL_CELLS_PER_NS;
        (if self.pass_ns > 0 { self.pass_ns } else { guess }) as u64
    }

    /// To be called when the grid has turned out too busy for its rival.
    pub fn come_back(&mut self) {
        (self.rest, self.before) = (0, None);
        self.patience = self.patience.saturating_mul(2);
    }

    /// `has_table` says whether a push table would take over, or the general engine.
    pub fn burst(
        &mut self,
        world: &mut World,
        memo: &Memo,
        stats: &mut Stats,
        request: Request,
        has_table: bool,
    ) -> Result<Answer> {
        let (cells, eager) = (world.grid.layout.cells(), world.tuning.eager);
        if !eager && self.is_resting(stats) {
            return Ok(Answer::NotNow);
        }
        world.spend(cells / 16)?;
        let fits = self.fit_circuit(world, memo, request);
        let (Some(()), Some(circuit), Some(tables)) = (fits, &self.circuit, &mut self.tables)
        else {
            return Ok(Answer::Never);
        };
        let most = request.busy_passes();
        let Some(frame) = Frame::new(world, circuit.reach, most) else {
            return Ok(self.give_way(None));
        };
        let [leaves, lines, cols] = frame.sides();
        let framed = leaves.saturating_mul(lines).saturating_mul(cols);
        if framed > 8 * cells + (1 << 16) {
            self.pass_ns = framed / 32;
            return Ok(self.give_way(None));
        }
        let Some(stack) = Stack::new(circuit, frame, request.threads, eager) else {
            return Ok(Answer::Never);
        };
        let is_first = self.pass_ns == 0 && self.patience == 1;
        self.pass_ns = 1 + stack.words() * circuit.cost() / WORDS_PER_NS;
        let change_ns = if has_table { NS_PER_PUSHED_CHANGE } else { NS_PER_SPARSE_CHANGE };
        let enough = match eager {
            true => usize::from(has_table) * cells / 16,
            false => self.pass_ns.saturating_sub(NS_PER_SPARSE_PASS) / change_ns / self.patience,
        };
        let bytes = 8 * stack.words() * (circuit.slices() + 1) + 48 * leaves * lines;
        // With few lines, most bands are empty.
        let is_wasteful = !eager && stack.words() > framed / 6 + 4096;
        if world.allow_per_cell(bytes.div_ceil(world.grid.layout.len()), "bit slices").is_err()
            || is_wasteful && !world.is_endless()
        {
            return Ok(Answer::Never);
        } else if is_wasteful || !eager && is_first && contrasts(world) < enough {
            return Ok(self.give_way(None));
        }

        let (progress, changed) =
            make_passes(world, memo, (circuit, tables), (frame, &stack), (most, enough))?;
        let mut report = PassReport { changed, ..PassReport::default() };
        if progress.waited {
            report.wait();
        }
        let passes = progress.passes as u64 * circuit.stages.len() as u64;
        stats.count(Method::BitSlices, passes, passes * framed as u64);
        let burst = Burst { passes: progress.passes, last_busy: progress.last_busy, report };
        if progress.is_quiet || progress.passes < FEWEST_PASSES && !eager {
            return Ok(self.give_way(Some(burst)));
        }
        Ok(Answer::Made(burst))
    }

    fn give_way(&mut self, burst: Option<Burst>) -> Answer {
        self.rest = REST;
        Answer::Outrun(burst)
    }

    /// Leaves passes to the general engine until a sampled one costs it more than it would here.
    fn is_resting(&mut self, stats: &Stats) -> bool {
        if let Some(before) = self.before.take() {
            let made = |method| stats.passes(method) > before.passes(method);
            let cells = (stats.cells - before.cells) as usize;
            let ns = match () {
                () if made(Method::Reference) => 100 * cells,
                () if made(Method::Vectors) => cells / 2,
                () => 15 * cells,
            };
            if ns < 2 * self.pass_ns {
                self.rest = REST;
            } else {
                self.patience = self.patience.saturating_mul(2);
            }
        }
        if self.rest == 1 {
            self.before = Some(*stats);
        }
        self.rest.checked_sub(1).inspect(|&rest| self.rest = rest).is_some()
    }

    /// Makes sure of a circuit for the kinds that the grid now holds.
    fn fit_circuit(&mut self, world: &World, memo: &Memo, request: Request) -> Option<()> {
        if world.is_endless() && !self.watch.fixed.is_empty() {
            return None;
        }
        // Between the bursts of one phase, others may write fields or move blockers.
        let may_age = |tables: &Tables| {
            !self.local.fixed.is_empty() || tables.decisions.cut_rays().next().is_some()
        };
        if self.tables.as_ref().is_none_or(|tables| !request.as_steps && may_age(tables)) {
            let (eval, phases) = (evaluator(world, memo), request.phases(world.program));
            let (gauges, classes) = Gauges::with_classes(&eval, &self.local, &self.watch)?;
            let decisions =
                Decisions::new(&eval, phases, &self.local, &classes.values, table_budget(world))?;
            (self.tables, self.circuit) = (Some(Tables { decisions, classes, gauges }), None);
        }
        let Tables { decisions, classes, gauges } = self.tables.as_ref()?;
        let plane = &world.grid.planes[KINDS];
        if world.is_endless()
            && (classes.count() > 1 || gauges.counting(plane.blank.code() as usize, 0) != 0)
        {
            return None;
        }
        let known = self.circuit.as_ref().map_or(Kinds(0), |circuit| circuit.coding.kinds);
        let (layout, blank) = (&world.grid.layout, plane.blank.code() as usize);
        // Elsewhere a wrapping grid's plane holds a blank that no cell need have.
        let cells = match layout.border {
            Border::Wrap => {
                let last = layout.slab.map(|side| side as i64 - 1);
                layout.local_index(0, [0; 3])..layout.local_index(0, last) + 1
            }
            _ => 0..layout.len(),
        };
        let is_there = |&kind: &usize| {
            known.has(kind)
                || memchr::memchr(kind as u8, &plane.cells.bytes()[cells.clone()]).is_some()
        };
        let kinds = Kinds((0..decisions.kinds()).filter(is_there).map(|kind| 1 << kind).sum());
        if kinds != known {
            let coding = Coding::new(decisions, classes, gauges, kinds)?;
            let gauges = gauge_routine(&coding, classes, gauges);
            self.circuit = Circuit::new(decisions, coding, gauges);
        }
        let is_near =
            |circuit: &&Circuit| circuit.reach.iter().all(|&reach| reach <= FARTHEST_REACH);
        self.circuit.as_ref().filter(is_near)?;
        (!world.is_endless() || leaves_blanks_alone(decisions, blank)).then_some(())
    }
}

fn leaves_blanks_alone(decisions: &Decisions, blank: usize) -> bool {
    let among_blanks = |axis| match axis {
        Axis::Tally(tally) if decisions.tallies[tally].members.has(blank) => {
            let tally = &decisions.tallies[tally];
            let seen = tally
                .rays
                .iter()
                .map(|ray| if ray.blockers.has(blank) { 1 } else { ray.offsets.len() });
            tally.offsets[0].len() + seen.sum::<usize>()
        }
        _ => 0,
    };
    decisions
        .tables
        .iter()
        .all(|tables| matches!(tables[blank].get(among_blanks), Outcome::Stays { .. }))
}

/// Takes the frame's cells into slices, makes passes as [`Stack::run`] does, and puts them back.
fn make_passes(
    world: &mut World,
    memo: &Memo,
    (circuit, Tables { classes, gauges, .. }): (&Circuit, &mut Tables),
    (frame, stack): (Frame, &Stack),
    (most, enough): (i64, usize),
) -> Result<(Progress, PlaneSet)> {
    let (coding, mut sheets) = (&circuit.coding, stack.sheets(circuit, world.tuning.level));
    let mut spare = [(); 3].map(|()| vec![0; frame.sides()[2]]);
    for sheet in &mut sheets {
        sheet.load(|start, codes| {
            frame.read(&world.grid, start, &mut spare[0]);
            coding.encode(world, classes, start, &mut spare, codes);
        });
    }
    let mut lookout = gauges.lookout(world.program, &evaluator(world, memo));
    let progress = stack.run(world, &mut sheets, (most, enough), |counts, passes| {
        gauges.counts = counts;
        gauges.may_stop(&mut lookout, world.time() + passes)
    });
    if progress.last_busy == 0 {
        return Ok((progress, PlaneSet::default()));
    }
    let now = world.time() + progress.passes;
    world.grid.planes[KINDS].admit(Bounds::new(0, world.program.kinds.len() as i64 - 1));
    for sheet in sheets {
        sheet.store(|start, codes| {
            coding.write_ages(world, start, now, codes);
            coding.kinds_of(codes, &mut spare[0]);
            frame.write(world, start, &spare[0])
        })?;
    }
    let changed = PlaneSet::of(KINDS).with(if coding.has_ages() { SINCE } else { KINDS });
    world.wrote(changed, Spots::Everywhere)?;
    Ok((progress, changed))
}

/// About how many cells differ from the next in their row, from a sample of the rows. Only those
/// near such a cell are likely to change.
fn contrasts(world: &World) -> usize {
    const SAMPLE: usize = 13;
    let kinds = world.grid.planes[KINDS].cells.bytes();
    let rows = world.grid.layout.all_strips().step_by(SAMPLE).map(|strip| &kinds[strip.indices()]);
    SAMPLE
        * rows.map(|row| row.iter().zip(&row[1..]).filter(|(a, b)| a != b).count()).sum::<usize>()
}
