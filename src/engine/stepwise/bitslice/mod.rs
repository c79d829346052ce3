//! Bit slicing: steps a busy grid of a few kinds with logic gates, a cell to each bit of a vector.
//!
//! A cell's [`coding`] is a few bits, and the same bit of all cells is a *slice*. The rules'
//! tables become a [`circuit`] of adders and gates from the neighbours' bits to the cell's next
//! ones. [`folding`] lays a slice out so that a neighbour is a word a fixed distance away, and so
//! one instruction of [`gates`] serves up to 512 cells: some ten times what SIMD code on bytes does.
//!
//! It takes no draws and writes no fields. Every cell costs the same, busy or not, so it gives way
//! when few cells change: on an endless plane to bit [`tiles`], and else to another executor.

mod circuit;
mod coding;
mod counting;
mod folding;
mod frame;
mod gates;
mod logic;
mod partition;
mod routine;
mod sparse;
mod split;
mod tiles;

use std::sync::{Arc, Mutex, PoisonError};

use circuit::{Circuit, counter_routine};
use coding::Coding;
use frame::Frame;
use split::{Partitions, Progress};

use crate::diagnostic::Result;
use crate::engine::context::{Caches, Context};
use crate::engine::cost::Cost;
use crate::engine::stats::Stats;
use crate::engine::tables::between::BetweenSteps;
use crate::engine::tables::classes::Classes;
use crate::engine::tables::counters::Counters;
use crate::engine::tables::decisions::{Axis, Decisions, Outcome};
use crate::engine::tables::tally::Kinds;
use crate::engine::tables::{self, Answer, Burst, Refusal, Request};
use crate::eval::{FastPaths, PassReport, PlanChoice, World};
use crate::grid::{Border, Bounds, CellSet, KINDS, PlaneSet, SINCE};
use crate::plan::{Kernels, Local, Method, StopInputs};

const FARTHEST_REACH: usize = 64;
const USUAL_PASSES: u64 = 64;
const WORDS_PER_NS: usize = 16;
const USUAL_CELLS_PER_NS: u64 = 48;
/// What a pass of a rival costs, however few cells change.
const SPARSE_PASS: Cost = 300;
const CHANGE_IN_TILES: Cost = 3;

/// The rules as tables, with the circuits that have been made of them.
pub(crate) struct SlicedTables {
    decisions: Decisions,
    classes: Classes,
    counters: Counters,
    /// Each is for a grid that holds certain kinds.
    circuits: Mutex<Vec<Arc<Circuit>>>,
}

pub(crate) struct BitSlices {
    local: Local,
    stop_inputs: StopInputs,
    tables: Option<Arc<SlicedTables>>,
    circuit: Option<Arc<Circuit>>,
    /// What a pass cost when that was last worked out.
    pass_cost: Option<Cost>,
    /// The same for a pass on bit tiles.
    tile_cost: Option<Cost>,
}

/// Whether enough is asked for to repay slicing the grid, after so many passes by other means.
pub(crate) fn repays_slicing(world: &World, request: Request, passes: u64) -> bool {
    // Most runs with no end in sight are short.
    let likely = (request.most as u64).min(passes.saturating_add(USUAL_PASSES));
    let (cells, thresholds) =
        ((world.grid.layout.cells() as u64).saturating_mul(likely), &world.tuning.thresholds);
    request.most >= thresholds.sliced_passes && cells >= thresholds.sliced_cells
}

impl BitSlices {
    /// `None` if the plan does not allow it.
    pub fn new(allowed: &Kernels) -> Option<BitSlices> {
        let (local, stop_inputs) =
            (allowed.bit_slices.clone().ok()?, allowed.stop_inputs.clone().ok()?);
        Some(BitSlices {
            local,
            stop_inputs,
            tables: None,
            circuit: None,
            pass_cost: None,
            tile_cost: None,
        })
    }

    pub fn pass_cost(&self, world: &World) -> Cost {
        self.pass_cost
            .unwrap_or(SPARSE_PASS + world.grid.layout.cells() as u64 / USUAL_CELLS_PER_NS)
    }

    /// It gives way once a rival to which a `change` costs so much would be faster.
    pub fn burst(
        &mut self,
        world: &mut World,
        caches: &Caches,
        stats: &mut Stats,
        request: Request,
        change: Cost,
    ) -> Result<Answer> {
        let (cells, thresholds) = (world.grid.layout.cells(), world.tuning.thresholds);
        world.spend(cells / 16)?;
        let (tables, circuit) = match self.fit_circuit(&caches.on(world), request) {
            Ok(fitted) => fitted,
            Err(reason) => return Ok(Answer::Declined(reason)),
        };
        let most = request.busy_passes();
        let Some(frame) = Frame::new(world, circuit.reach, most) else {
            return Ok(Answer::Outrun(None));
        };
        let [tiers, lines, cols] = frame.sides();
        let framed = tiers.saturating_mul(lines).saturating_mul(cols);
        let may_tile = world.is_endless()
            && !world.program.is_3d
            && world.plan == PlanChoice::Auto
            && world.tuning.allows(FastPaths::BIT_TILES)
            && circuit.suits_tiles();
        if may_tile {
            // A frame is taken in and out at a nanosecond or so for each cell.
            let by_frame = (framed.saturating_mul(circuit.cost()) / 64 / WORDS_PER_NS
                + framed / USUAL_PASSES as usize) as Cost;
            let by_tiles =
                *self.tile_cost.get_or_insert_with(|| contrasts(world) as Cost * CHANGE_IN_TILES);
            if by_tiles <= by_frame + 2 * SPARSE_PASS || framed > 8 * cells + (1 << 16) {
                let limits = (most, 2 * (by_frame + 2 * SPARSE_PASS));
                return self.burst_on_tiles((world, caches, stats), (&tables, &circuit), limits);
            }
        }
        if framed > 8 * cells + (1 << 16) {
            self.pass_cost = Some(framed as u64 / 32);
            return Ok(Answer::Outrun(None));
        }
        let Some(split) =
            Partitions::new(&circuit, frame, world, self.stop_inputs.needs_each_step())
        else {
            return Ok(Answer::Declined("the grid wraps, and is thinner than a range"));
        };
        let pass_cost = 1 + (split.words() * circuit.cost() / WORDS_PER_NS) as Cost;
        let is_first = self.pass_cost.replace(pass_cost).is_none();
        let change = if may_tile { CHANGE_IN_TILES } else { change };
        let enough = (pass_cost.saturating_sub(SPARSE_PASS) / change) as usize;
        let bytes = 8 * split.words() * (circuit.slices() + 1) + 48 * tiers * lines;
        // With few lines, most bands are empty.
        let is_wasteful = split.words() > framed / 6 + thresholds.spare_words;
        if world.allow_per_cell(bytes.div_ceil(world.grid.layout.len()), "bit slices").is_err() {
            return Ok(Answer::Declined("the slices would need too much memory"));
        } else if is_wasteful && !world.is_endless() {
            return Ok(Answer::Declined("the grid has too few rows to fill a word"));
        } else if is_wasteful && may_tile {
            let limits = (most, pass_cost.max(2 * self.tile_cost.unwrap_or(0)));
            return self.burst_on_tiles((world, caches, stats), (&tables, &circuit), limits);
        } else if is_wasteful || is_first && !may_tile && contrasts(world) < enough {
            return Ok(Answer::Outrun(None));
        }
        let (progress, changed) =
            self.make_passes(world, caches, (&tables, &circuit), (frame, &split), (most, enough))?;
        let mut report = PassReport::changing(changed);
        if progress.waited {
            report.wait();
        }
        let passes = progress.passes as u64 * circuit.stages.len() as u64;
        stats.count(Method::BitSlices, passes, passes * framed as u64);
        let burst = Burst {
            passes: progress.passes,
            last_busy: progress.last_busy,
            report,
            lines: progress.lines,
        };
        // The next burst finds out what tiles cost by now.
        self.tile_cost = self.tile_cost.map(|cost| if progress.is_quiet { 0 } else { cost });
        Ok(match Some(burst).filter(|burst| burst.passes > 0) {
            Some(burst) if may_tile && progress.is_quiet => Answer::Made(burst),
            Some(burst) if !progress.is_quiet && burst.passes >= thresholds.sliced_passes => {
                Answer::Made(burst)
            }
            burst => Answer::Outrun(burst),
        })
    }

    fn fit_tables(
        &mut self,
        context: &Context,
        request: Request,
    ) -> std::result::Result<Arc<SlicedTables>, Refusal> {
        // Between the bursts of one phase, others may write fields or move blockers.
        let may_age = |tables: &SlicedTables| {
            !self.local.fixed.is_empty() || tables.decisions.cut_rays().next().is_some()
        };
        if let Some(tables) =
            self.tables.as_ref().filter(|tables| request.as_steps || !may_age(tables))
        {
            return Ok(tables.clone());
        }
        let (cache, phases) = (&context.caches.code.sliced, request.phases(context.world.program));
        let cached = cache.fitting(context, &request.phase).next();
        let tables = match cached {
            Some(tables) => tables,
            None => {
                let (counters, classes) =
                    Counters::with_classes(context, &self.local, &self.stop_inputs)?;
                let budget = tables::budget(context.world);
                let decisions =
                    Decisions::new(context, phases, &self.local, &classes.values, budget)?;
                let tables = Arc::new(SlicedTables {
                    decisions,
                    classes,
                    counters,
                    circuits: Mutex::default(),
                });
                if let Some(assumptions) = tables::assumptions(
                    context,
                    phases,
                    (&self.local, &self.stop_inputs),
                    &tables.decisions.tallies,
                ) {
                    cache.add(request.phase, assumptions, tables.clone());
                }
                tables
            }
        };
        self.circuit = None;
        Ok(self.tables.insert(tables).clone())
    }

    /// The tables, and a circuit for the kinds that the grid now holds.
    fn fit_circuit(
        &mut self,
        context: &Context,
        request: Request,
    ) -> std::result::Result<(Arc<SlicedTables>, Arc<Circuit>), Refusal> {
        let (world, takes_in_blanks) =
            (context.world, "a rule or a stop takes in endlessly many blanks");
        if world.is_endless() && !self.stop_inputs.fixed.is_empty() {
            return Err(takes_in_blanks);
        }
        let tables = self.fit_tables(context, request)?;
        let (layout, plane) = (&world.grid.layout, &world.grid.planes[KINDS]);
        let blank = plane.blank.code() as usize;
        if world.is_endless()
            && (tables.classes.count() > 1
                || tables.counters.counting(blank, 0) != 0
                || !leaves_blanks_alone(&tables.decisions, blank))
        {
            return Err(takes_in_blanks);
        }
        let known = self.circuit.as_ref().map_or(Kinds(0), |circuit| circuit.coding.kinds);
        // Elsewhere a wrapping grid's plane holds a blank that no cell need have.
        let cells = match layout.border {
            Border::Wrap => {
                let last = layout.slab.map(|side| side as i64 - 1);
                layout.local_index(0, [0; 3])..layout.local_index(0, last) + 1
            }
            Border::Closed | Border::Tiled => 0..layout.len(),
        };
        let is_there = |&kind: &usize| {
            known.has(kind)
                || memchr::memchr(kind as u8, &plane.cells.bytes()[cells.clone()]).is_some()
        };
        let kinds = (0..tables.decisions.kinds()).filter(is_there).map(|kind| 1 << kind).sum();
        let circuit = self.circuit.insert(tables.circuit(Kinds(kinds))?).clone();
        let is_near = circuit.reach.iter().all(|&reach| reach <= FARTHEST_REACH);
        is_near.then_some((tables, circuit)).ok_or("a range reaches farther than 64 cells")
    }

    /// Takes the frame's cells into slices, makes passes as [`Partitions::run`] does, and puts them back.
    fn make_passes(
        &self,
        world: &mut World,
        caches: &Caches,
        (tables, circuit): (&SlicedTables, &Circuit),
        (frame, split): (Frame, &Partitions),
        (most, enough): (i64, usize),
    ) -> Result<(Progress, PlaneSet)> {
        let (coding, level) = (&circuit.coding, world.tuning.level);
        let (mut partitions, mut spare) =
            (split.partitions(circuit, level), [(); 3].map(|()| vec![0; frame.sides()[2]]));
        let mut between = BetweenSteps::new(&caches.on(world), &self.stop_inputs, &tables.counters);
        for partition in &mut partitions {
            partition.load(|start, codes| {
                frame.read(&world.grid, start, &mut spare[0]);
                coding.encode(world, &tables.classes, start, &mut spare, codes);
            });
            if between.has_sets() && tables.counters.len() > 0 {
                partition.read_counters(&mut between.counts);
            }
        }
        let mut progress = match between.begin(&caches.on(world)) {
            true => split.run((world, caches), &mut partitions, (most, enough), &mut between),
            false => Progress::default(),
        };
        progress.lines = between.lines;
        if progress.last_busy == 0 {
            return Ok((progress, PlaneSet::default()));
        }
        let now = world.time() + progress.passes;
        world.admit(KINDS, Bounds::new(0, world.program.kinds.len() as i64 - 1));
        let changed = world.write(|grid| {
            for partition in partitions {
                partition.store(|start, codes| {
                    coding.write_ages((grid, level), start, now, codes);
                    coding.kinds_of(codes, &mut spare[0]);
                    frame.write(grid, start, &spare[0])
                })?;
            }
            Ok((
                PlaneSet::of(KINDS).with(if coding.has_ages() { SINCE } else { KINDS }),
                CellSet::Everywhere,
            ))
        })?;
        Ok((progress, changed))
    }
}

impl SlicedTables {
    fn circuit(&self, kinds: Kinds) -> std::result::Result<Arc<Circuit>, Refusal> {
        let SlicedTables { decisions, classes, counters, circuits } = self;
        let kinds = Kinds(decisions.with_successors(kinds.0));
        let mut circuits = circuits.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(circuit) = circuits.iter().find(|circuit| circuit.coding.kinds == kinds) {
            return Ok(circuit.clone());
        }
        let coding = Coding::new(decisions, classes, counters, kinds)
            .ok_or("a cell needs more than 8 bits")?;
        let counting = counter_routine(&coding, classes, counters);
        let circuit = Circuit::new(decisions, coding, counting);
        circuits
            .push(Arc::new(circuit.ok_or("the circuit would be too large, or a rule may fail")?));
        Ok(circuits[circuits.len() - 1].clone())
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

/// About how many cells differ from the next in their row, from a sample of the rows. Only those
/// near such a cell are likely to change.
fn contrasts(world: &World) -> usize {
    const SAMPLE: usize = 13;
    let kinds = world.grid.planes[KINDS].cells.bytes();
    let rows = world.grid.layout.all_strips().step_by(SAMPLE).map(|strip| &kinds[strip.indices()]);
    SAMPLE
        * rows.map(|row| row.iter().zip(&row[1..]).filter(|(a, b)| a != b).count()).sum::<usize>()
}
