//! Vector code with all that it needs to run again and again: a check that what it takes for
//! granted still holds, and a watch on what it reads.

use std::cell::Ref;
use std::sync::OnceLock;

use super::Context;
use super::batches::{Chunk, MOST_LANES, Runner, Share};
use super::bits::{Bits, Found};
use super::kept::Kept;
use super::wake::{Grain, Waker, Work};
use crate::engine::threads;
use crate::engine::vector::{
    Code, Frame, Lowering, Needs, Reg, Schedule, Source, Supplier, Uniform,
};
use crate::grid::{BLOCK, Bounds, KINDS, Plane};
use crate::program::Uses;

/// Roughly the processor cycles between two looks at the clock.
const CYCLES_BETWEEN_LOOKS: usize = 1 << 24;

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

pub(super) struct Kernel {
    pub code: Code,
    pub needs: Needs,
    outputs: Vec<Reg>,
    /// The outputs of a run that writes straight into planes, and the values that it writes.
    pub direct: (Vec<Reg>, Vec<Reg>),
    schedules: [OnceLock<Schedule>; MODES],
    most_lanes: usize,
    pub uniforms: Vec<i64>,
    pub waker: Waker,
    /// By thread.
    workspaces: Vec<[Vec<u64>; MODES]>,
    /// A change of the clock wakes no cell, since the code itself tells which cells read it.
    pub minds_clock: bool,
}

/// A plane that code reads.
pub(super) enum Read<'a> {
    Grid(&'a Plane),
    Derived(Ref<'a, Kept<Plane>>),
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
}

impl Kernel {
    /// `lower` gives whatever names the results, and the registers that hold them.
    pub fn new<T>(
        context: &Context,
        doubts_regions: bool,
        lower: impl FnOnce(&mut Lowering) -> (T, Vec<Reg>),
    ) -> (Kernel, T) {
        let mut lowering = Lowering::new(context.eval, context);
        lowering.doubts_regions = doubts_regions;
        let (named, mut outputs) = lower(&mut lowering);
        if context.world.is_endless() {
            // So that a new tile wakes its cells.
            lowering.load(KINDS, [0; 3]);
        }
        outputs.push(Code::FALSE);
        let Lowering { code, mut needs, .. } = lowering;
        let mut kernel = Kernel {
            code,
            outputs,
            direct: Default::default(),
            schedules: Default::default(),
            most_lanes: if context.world.is_endless() {
                usize::MAX
            } else {
                context.world.grid.layout.len()
            },
            uniforms: vec![0; needs.uniforms.len()],
            waker: Waker::new(std::mem::take(&mut needs.footprint)),
            needs,
            workspaces: Vec::new(),
            minds_clock: false,
        };
        kernel.refresh(context);
        (kernel, named)
    }

    /// Takes in the uniforms' new values, and says whether the code is still right.
    pub fn refresh(&mut self, context: &Context) -> bool {
        for (&(uniform, assumed), bits) in self.needs.uniforms.iter().zip(&mut self.uniforms) {
            let value = match (uniform.value(&context.eval), assumed) {
                (Some(value), Some(assumed)) if assumed.covers(Bounds::of(&value)) => value,
                (None, None) => continue,
                _ => return false,
            };
            let is_clock = match uniform {
                Uniform::Time => true,
                Uniform::Node(node) => context.eval.node(node).uses.intersects(Uses::CLOCK),
            };
            self.waker.is_stale |= *bits != value.bits() && !(is_clock && self.minds_clock);
            *bits = value.bits();
        }
        self.needs.sources.iter().all(|(source, known)| {
            *known
                == match source {
                    Source::Grid(plane) => context
                        .world
                        .grid
                        .planes
                        .get(*plane)
                        .map(|plane| (plane.bounds, plane.cells.width())),
                    Source::Derived(recipe) => context.derive(recipe),
                }
        })
    }

    pub fn schedule(&self, mode: Mode) -> &Schedule {
        let (outputs, targets) = if mode == Mode::Direct {
            (&self.direct.0, &self.direct.1[..])
        } else {
            (&self.outputs, &[][..])
        };
        let most_lanes =
            self.most_lanes.min(if mode == Mode::Direct { usize::MAX } else { MOST_LANES });
        self.schedules[mode as usize].get_or_init(|| {
            Schedule::new(&self.code, outputs, targets, mode == Mode::Gathered, most_lanes)
        })
    }

    /// Roughly the processor cycles that some work takes.
    pub fn cycles(&self, share: &Share) -> usize {
        let schedule = self.schedule(Mode::InPlace);
        match share {
            Share::Cells(cells) => cells.len() * schedule.cost_of_cell(),
            blocks => blocks.lanes() / BLOCK * schedule.cost,
        }
    }

    /// The cells whose results may differ from those of the last run, and the `restless` ones.
    pub fn wake(&mut self, context: &Context, restless: &Found, grain: Grain) -> Work {
        let mut waker = std::mem::take(&mut self.waker);
        let work = waker.wake(context, &self.needs, self.schedule(Mode::InPlace), restless, grain);
        self.waker = waker;
        work
    }

    /// Runs each share on a thread of its own, and hands its batches to `visit` with its state.
    /// If the run is out of time, it gives up, and the next `spend` fails.
    pub fn run<T: Send>(
        &mut self,
        context: &Context,
        jobs: Vec<Job<T>>,
        visit: impl Fn(&mut T, &Chunk) + Sync,
    ) -> crate::diagnostic::Result<()> {
        let world = context.world;
        let reads: Vec<Read> =
            self.needs.sources.iter().map(|source| context.read(&source.0)).collect();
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
        let (cells, alarm, mut workspaces) =
            (context.cells(), world.guard.alarm(), std::mem::take(&mut self.workspaces));
        let cycles: usize = jobs.iter().map(|job| self.cycles(&job.share)).sum();
        workspaces.resize_with(jobs.len().max(workspaces.len()), Default::default);
        let (kernel, cells): (&Kernel, &Bits) = (self, &cells);
        threads::each(
            context.fast.threads,
            jobs.into_iter().zip(&mut workspaces).collect(),
            |(Job { share, targets, mut state }, workspaces)| {
                let mut runner = Runner::new(kernel, &frame, cells, workspaces, targets);
                let parts = kernel.cycles(&share).div_ceil(CYCLES_BETWEEN_LOOKS);
                for nth in (0..parts).take_while(|&nth| nth == 0 || !alarm()) {
                    runner.run(share.part(nth, parts), &mut |chunk| visit(&mut state, chunk));
                }
            },
        );
        self.workspaces = workspaces;
        world.spend(cycles / 16)
    }

    pub fn run_alone(
        &mut self,
        context: &Context,
        share: Share,
        mut visit: impl FnMut(&Chunk) + Send,
    ) -> Option<()> {
        self.run(
            context,
            vec![Job { share, targets: Vec::new(), state: &mut visit }],
            |visit, chunk| visit(chunk),
        )
        .ok()
    }
}
