//! SIMD code as it is cached, and the state with which one run uses it: the uniforms' values, a
//! watch on what the code reads, and a workspace for each thread.

use std::cell::Ref;
use std::sync::{Arc, OnceLock};

use super::batches::{Chunk, MOST_LANES, Runner, Share};
use super::bitset::{BitSet, CellList};
use super::cached::Cached;
use super::formula::CellTerm;
use super::wake::{Grain, Waker, Work};
use crate::diagnostic::Span;
use crate::engine::code_cache::Assumptions;
use crate::engine::context::Context;
use crate::engine::simd::{
    Code, Frame, Lanes, Lowering, Needs, PassOutputs, Reg, Schedule, Source, Term, Uniform,
};
use crate::engine::threads;
use crate::grid::{BLOCK, Bounds, KINDS, Plane, Width};
use crate::plan::Executor;
use crate::program::{NodeId, Rule, Uses};

/// Roughly the processor cycles between two looks at the clock.
const CYCLES_BETWEEN_LOOKS: usize = 1 << 24;
/// No batch is longer, so all larger grids can share a schedule.
const LONGEST_BATCH: usize = 1 << 15;

/// What code is for. The first truth says whether queries on regions are read from planes.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(crate) enum Purpose {
    /// By the span of the first, and whether the code tells which cells read a uniform.
    Rules(Span, bool, bool),
    CellTerm(CellTerm, bool),
    /// The terms of a prefix sum in this width, also in halos.
    Sums(Term, Width),
}

/// The ways in which code runs, each by a schedule of its own.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Mode {
    InPlace,
    Gathered,
    Direct,
}

pub(super) const MODES: usize = 3;

/// One thread's part of a run.
pub(super) struct Job<'w, T> {
    pub share: Share<'w>,
    /// For a direct run over a span: each plane to write, from the span's start on.
    pub targets: Vec<&'w mut [u8]>,
    pub state: T,
}

pub(crate) struct Compiled {
    pub(super) code: Code,
    pub(super) needs: Needs,
    /// That of a formula, or those of rules.
    pub(super) result: Lanes,
    pub(super) pass: Arc<PassOutputs>,
    schedules: [OnceLock<Schedule>; MODES],
    most_lanes: usize,
}

pub(super) struct SimdCode {
    pub compiled: Arc<Compiled>,
    pub uniforms: Vec<i64>,
    pub waker: Waker,
    /// By thread.
    workspaces: Vec<[Vec<u64>; MODES]>,
    /// A change of the clock wakes no cell, since the code itself tells which cells read it.
    pub minds_clock: bool,
    /// The same for the other uniforms.
    pub minds_uniforms: bool,
    /// One of those changed at the last refresh.
    pub has_new_uniforms: bool,
}

/// A plane that code reads.
pub(super) enum Read<'a> {
    Grid(&'a Plane),
    Derived(Ref<'a, Cached<Plane>>),
    Missing,
}

impl<'a> Context<'a> {
    pub(super) fn read(&self, source: &Source) -> Read<'a> {
        match source {
            Source::Grid(plane) => Read::Grid(&self.world.grid.planes[*plane]),
            Source::Derived(recipe) => self.derived(recipe).map_or(Read::Missing, Read::Derived),
        }
    }

    pub(super) fn share<'w>(&self, work: &'w Work) -> Share<'w> {
        match work {
            Work::All => Share::Span(self.world.grid.layout.blocks()),
            Work::Blocks(blocks) => Share::Blocks(blocks),
            Work::Cells(cells) => Share::Cells(cells),
        }
    }

    /// A small grid gets short batches, whose workspaces are quick to fill.
    fn most_lanes(&self) -> usize {
        let len =
            if self.world.is_endless() { LONGEST_BATCH } else { self.world.grid.layout.len() };
        len.min(LONGEST_BATCH).next_power_of_two()
    }
}

impl Compiled {
    fn new(context: &Context, purpose: &Purpose, rules: &[Rule]) -> (Compiled, Assumptions) {
        let (program, mut lowering) = (context.world.program, Lowering::new(*context));
        let (mut result, mut pass) = (Lanes::valid(Code::FALSE), PassOutputs::default());
        let nodes: Vec<NodeId> = match purpose {
            Purpose::Rules(_, wants_planes, minds_uniforms) => {
                lowering.defers_regions = !wants_planes;
                pass = lowering.pass(rules, *minds_uniforms);
                rules.iter().flat_map(Rule::nodes).collect()
            }
            Purpose::CellTerm(formula, wants_planes) => {
                lowering.defers_regions = !wants_planes && matches!(formula, CellTerm::Term(_));
                result = formula.lower(context, &mut lowering);
                formula.nodes(program)
            }
            Purpose::Sums(term, width) => {
                result = lowering.term_with_halos(term, *width);
                term.nodes().collect()
            }
        };
        if context.world.is_endless() {
            // So that a new tile wakes its cells.
            lowering.load(KINDS, [0; 3]);
        }
        let looks =
            program.uses(nodes.iter().copied()).intersects(Uses::OTHER_CELLS | Uses::POSITION)
                || rules.iter().any(|rule| rule.movement().is_some())
                || matches!(purpose, Purpose::CellTerm(CellTerm::Link { .. }, _));
        let assumptions =
            Assumptions::new(context, nodes, |id| context.node(id).is_constant(), looks);
        let (Lowering { code, needs, .. }, most_lanes) = (lowering, context.most_lanes());
        let (pass, schedules) = (Arc::new(pass), Default::default());
        (Compiled { code, needs, result, pass, schedules, most_lanes }, assumptions)
    }

    pub(super) fn schedule(&self, mode: Mode) -> &Schedule {
        self.schedules[mode as usize].get_or_init(|| {
            let (pass, mut outputs) = (&self.pass, vec![Code::FALSE]);
            if mode == Mode::Direct {
                outputs.extend(
                    [pass.fallback, pass.drew, pass.waits].into_iter().chain(pass.of_lists()),
                );
                let targets: Vec<Reg> = pass.writes.iter().map(|write| write.value).collect();
                return Schedule::new(&self.code, &outputs, &targets, false, self.most_lanes);
            }
            outputs.extend(pass.all().into_iter().chain([self.result.reg, self.result.fallback]));
            let most_lanes = self.most_lanes.min(MOST_LANES);
            Schedule::new(&self.code, &outputs, &[], mode == Mode::Gathered, most_lanes)
        })
    }

    /// Roughly the processor cycles that some work takes.
    pub(super) fn cycles(&self, share: &Share) -> usize {
        let schedule = self.schedule(Mode::InPlace);
        match share {
            Share::Cells(cells) => cells.len() * schedule.cost_of_cell(),
            blocks => blocks.lanes() / BLOCK * schedule.cost,
        }
    }
}

impl SimdCode {
    /// Takes the code from the cache if some there fits. `rules` are those that the purpose names.
    pub fn new(context: &Context, purpose: Purpose, rules: &[Rule]) -> SimdCode {
        let cache = &context.caches.code.simd;
        let of = |compiled: Arc<Compiled>| SimdCode {
            uniforms: vec![0; compiled.needs.uniforms.len()],
            waker: Waker::default(),
            compiled,
            workspaces: Vec::new(),
            minds_clock: false,
            minds_uniforms: false,
            has_new_uniforms: false,
        };
        let cached = cache.fitting(context, &purpose);
        let cached = cached.filter(|compiled| compiled.most_lanes == context.most_lanes());
        let cached = cached.map(of).find_map(|mut simd| simd.refresh(context).then_some(simd));
        let mut simd = cached.unwrap_or_else(|| {
            let (compiled, assumptions) = Compiled::new(context, &purpose, rules);
            let mut simd = of(Arc::new(compiled));
            cache.add(purpose, assumptions, simd.compiled.clone());
            simd.refresh(context);
            simd
        });
        for &(id, reason) in &simd.compiled.needs.unlowered {
            context.caches.decline(Executor::Simd, reason, context.node(id).span);
        }
        simd.waker = Waker::new(&simd.compiled.needs.footprint);
        simd
    }

    /// Takes in the uniforms' new values, and says whether the code is still right.
    pub fn refresh(&mut self, context: &Context) -> bool {
        let needs = &self.compiled.needs;
        self.has_new_uniforms = false;
        for (&(uniform, assumed), bits) in needs.uniforms.iter().zip(&mut self.uniforms) {
            let value = match (uniform.value(context), assumed) {
                (Some(value), Some(assumed)) if assumed.covers(Bounds::of(&value)) => value,
                (None, None) => continue,
                _ => return false,
            };
            let is_clock = match uniform {
                Uniform::Time => true,
                Uniform::Node(node) => context.node(node).uses.intersects(Uses::CLOCK),
            };
            if std::mem::replace(bits, value.bits()) != value.bits() {
                self.has_new_uniforms |= !is_clock;
                self.waker.is_stale |= !(self.minds_uniforms || is_clock && self.minds_clock);
            }
        }
        let planes = &context.world.grid.planes;
        needs.quiet.iter().all(|quiet| quiet.vanishes(context))
            && needs.sources.iter().all(|(source, known)| match source {
                Source::Grid(plane) => {
                    *known == planes.get(*plane).map(|plane| (plane.bounds, plane.cells.width()))
                }
                Source::Derived(recipe) => *known == context.derive(recipe),
            })
    }

    /// The cells whose results may differ from those of the last run, and the `always_active` ones.
    pub fn wake(&mut self, context: &Context, always_active: &CellList, grain: Grain) -> Work {
        let schedule = self.compiled.schedule(Mode::InPlace);
        self.waker.wake(context, &self.compiled.needs, schedule, always_active, grain)
    }

    /// Runs each share on a thread of its own, and hands its batches to `visit` with its state.
    /// If the run is out of time, it gives up, and the next `spend` fails.
    pub fn run<T: Send>(
        &mut self,
        context: &Context,
        jobs: Vec<Job<T>>,
        visit: impl Fn(&mut T, &Chunk) + Sync,
    ) -> crate::diagnostic::Result<()> {
        let (world, compiled, uniforms) = (context.world, &*self.compiled, &self.uniforms[..]);
        let reads: Vec<Read> =
            compiled.needs.sources.iter().map(|source| context.read(&source.0)).collect();
        let sources: Vec<&[u8]> = reads
            .iter()
            .map(|read| match read {
                Read::Grid(plane) => plane.cells.bytes(),
                Read::Derived(plane) => plane.cells.bytes(),
                Read::Missing => &[],
            })
            .collect();
        let frame = Frame {
            sources: &sources,
            layout: &world.grid.layout,
            dice: world.dice(),
            level: world.tuning.level,
        };
        let (cells, alarm) = (context.cells(), world.guard.alarm());
        let cycles: usize = jobs.iter().map(|job| compiled.cycles(&job.share)).sum();
        self.workspaces.resize_with(jobs.len().max(self.workspaces.len()), Default::default);
        let cells: &BitSet = &cells;
        threads::each(
            world.threads,
            jobs.into_iter().zip(&mut self.workspaces).collect(),
            |(Job { share, targets, mut state }, workspaces)| {
                let mut runner =
                    Runner::new((compiled, uniforms), &frame, cells, workspaces, targets);
                let parts = compiled.cycles(&share).div_ceil(CYCLES_BETWEEN_LOOKS);
                for nth in (0..parts).take_while(|&nth| nth == 0 || !alarm()) {
                    runner.run(share.part(nth, parts), &mut |chunk| visit(&mut state, chunk));
                }
            },
        );
        world.spend(cycles / 16)
    }

    pub fn run_alone(
        &mut self,
        context: &Context,
        share: Share,
        mut visit: impl FnMut(&Chunk) + Send,
    ) -> Option<()> {
        let job = Job { share, targets: Vec::new(), state: &mut visit };
        self.run(context, vec![job], |visit, chunk| visit(chunk)).ok()
    }
}
