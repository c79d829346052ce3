//! Vector code with all that it needs to run again and again: a check that what it takes for
//! granted still holds, and a watch on what it reads.

use std::cell::{Cell, Ref};
use std::ops::Range;
use std::sync::OnceLock;

use super::Context;
use super::bits::{Bits, Found};
use super::kept::Kept;
use super::wake::{Watch, Work};
use crate::engine::vector::{
    Batch, Code, Frame, Lowering, Needs, Reg, Results, Schedule, Source, Supplier, Uniform,
};
use crate::engine::{FastPaths, PlanChoice, threads};
use crate::grid::{
    BLOCK, Border, Bounds, KINDS, Plane, PlaneSet, Spots, any_set, each_word, ones, pack_blocks,
    vectorized,
};
use crate::program::Uses;

/// The longest batch whose lanes have [`Words`].
const MOST_LANES: usize = 2048;
/// So many blocks in a row are read in place, and fewer are gathered.
const SHORTEST_SPAN: usize = 12;
/// Roughly the processor cycles between two looks at the clock.
const CYCLES_BETWEEN_LOOKS: usize = 1 << 24;

/// The ways in which code runs, each by a schedule of its own.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Mode {
    InPlace,
    Gathered,
    Direct,
}

const MODES: usize = 3;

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
    uniforms: Vec<i64>,
    watches: Vec<Watch>,
    /// By thread.
    workspaces: Vec<[Vec<u64>; MODES]>,
    /// Results of earlier runs say nothing of the next.
    pub is_stale: bool,
    /// A change of the clock wakes no cell, since the code itself tells which cells read it.
    pub minds_clock: bool,
    /// Of the single cells that were woken last time, the share that could act. It starts low, so
    /// that it gets measured.
    acting_share: f32,
}

/// Some of the work of a run.
#[derive(Clone)]
pub(super) enum Share<'w> {
    Span(Range<usize>),
    Blocks(&'w [u32]),
    Cells(&'w [u32]),
}

impl<'w> Share<'w> {
    pub fn lanes(&self) -> usize {
        match self {
            Share::Span(span) => span.len(),
            Share::Blocks(blocks) => blocks.len() * BLOCK,
            Share::Cells(cells) => cells.len(),
        }
    }

    /// Part `nth` of so many equal parts.
    pub fn part(&self, nth: usize, parts: usize) -> Share<'w> {
        let cut = |len: usize| len * nth / parts..len * (nth + 1) / parts;
        match self {
            Share::Span(span) => {
                let blocks = cut(span.len() / BLOCK);
                Share::Span(span.start + blocks.start * BLOCK..span.start + blocks.end * BLOCK)
            }
            Share::Blocks(blocks) => Share::Blocks(&blocks[cut(blocks.len())]),
            Share::Cells(cells) => Share::Cells(&cells[cut(cells.len())]),
        }
    }
}

/// A bit for each lane of a batch.
pub(super) type Words = [u64; MOST_LANES / BLOCK];

/// The results for one batch.
pub(super) struct Chunk<'a> {
    pub results: Results<'a>,
    pub batch: &'a Batch<'a>,
    /// The lanes that hold cells.
    pub cells: &'a [u64],
    pub frame: &'a Frame<'a>,
}

impl Chunk<'_> {
    /// The lanes among these in which a truth holds, unless there are none.
    #[inline]
    pub fn holding(&self, truth: Reg, among: &[u64]) -> Option<Words> {
        if truth == Code::FALSE {
            return None;
        }
        let (mut words, mut any) = (Words::default(), 0);
        pack_blocks(self.frame.level, self.results.bytes(truth), &mut words);
        for (word, among) in words.iter_mut().zip(&among[..self.cells.len()]) {
            *word &= among;
            any |= *word;
        }
        (any != 0).then_some(words)
    }

    pub fn record(&self, lanes: &[u64], found: &mut Found) {
        let lanes = &lanes[..self.cells.len()];
        if let Batch::Cells(cells) = self.batch {
            for (cells, &bits) in cells.chunks(BLOCK).zip(lanes) {
                ones(bits).for_each(|lane| found.cells.push(cells[lane]));
            }
            return;
        }
        // Every block is written down, and kept by counting it, which needs no guess of a branch.
        let mut len = found.blocks.len();
        found.blocks.resize(len + lanes.len(), (0, 0));
        for (word, &bits) in lanes.iter().enumerate() {
            found.blocks[len] = ((self.batch.index(word * BLOCK) / BLOCK) as u32, bits);
            len += usize::from(bits != 0);
        }
        found.blocks.truncate(len);
    }

    /// Each block of a span, of any length, with its cells at which a truth holds, if any do.
    pub fn blocks_holding(&self, truth: Reg) -> impl Iterator<Item = (u32, u64)> {
        let (level, bytes) =
            (self.frame.level, if truth == Code::FALSE { &[] } else { self.results.bytes(truth) });
        let blocks = if !bytes.is_empty() && any_set(level, bytes) { self.cells.len() } else { 0 };
        (0..blocks).filter_map(move |word| {
            let mut holds = [0];
            pack_blocks(level, &bytes[word * BLOCK..], &mut holds);
            Some(((self.batch.index(word * BLOCK) / BLOCK) as u32, holds[0] & self.cells[word]))
                .filter(|block| block.1 != 0)
        })
    }

    /// Records the cells in doubt, and gives the lanes of the rest.
    #[inline]
    pub fn sure(&self, doubt: Reg, doubted: &mut Found) -> Words {
        let mut sure = Words::default();
        sure[..self.cells.len()].copy_from_slice(self.cells);
        if let Some(doubts) = self.holding(doubt, self.cells) {
            self.record(&doubts, doubted);
            sure.iter_mut().zip(doubts).for_each(|(sure, doubts)| *sure &= !doubts);
        }
        sure
    }
}

/// A plane that code reads.
enum Read<'a> {
    Grid(&'a Plane),
    Derived(Ref<'a, Kept<Plane>>),
    Missing,
}

impl<'a> Context<'a> {
    fn read(&self, source: &Source) -> Read<'a> {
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
            watches: Watch::all(std::mem::take(&mut needs.footprint)),
            needs,
            workspaces: Vec::new(),
            is_stale: true,
            minds_clock: false,
            acting_share: 0.25,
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
            self.is_stale |= *bits != value.bits() && !(is_clock && self.minds_clock);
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

    fn schedule(&self, mode: Mode) -> &Schedule {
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

    /// As [`Kernel::wake`] for code that reads only its own cell, if the changes are lists of
    /// cells. Those are then the work as they stand, but for the chance that one comes twice.
    pub fn wake_changed_cells(&mut self, context: &Context) -> Option<Work> {
        let (world, mut planes) = (context.world, PlaneSet::default());
        for watch in &self.watches {
            let (Source::Grid(plane), true) =
                (&self.needs.sources[watch.source].0, watch.reads_own_cell())
            else {
                return None;
            };
            planes = planes.with(*plane);
        }
        let may_skip = !self.is_stale
            && context.fast.choice != PlanChoice::Stepwise
            && world.tuning.allows(FastPaths::SKIP_CELLS);
        let (mut changed, cells) = (Vec::new(), context.cells());
        for spots in world.grid.log.since(self.watches.first().filter(|_| may_skip)?.cursor, planes)
        {
            match spots {
                Spots::Cells(more) if changed.len() + more.len() < cells.0.len() + 16 => {
                    changed.extend_from_slice(more)
                }
                _ => return None,
            }
        }
        if world.grid.layout.border != Border::Closed {
            changed.retain(|&cell| cells.has(cell as usize));
        }
        self.watches.iter_mut().for_each(|watch| watch.cursor = world.grid.log.end());
        Some(Work::Cells(changed))
    }

    /// The cells whose results may differ from those of the last run, and the `restless` ones.
    /// With no `may_act` to ask about single cells, it gives whole blocks.
    pub fn wake(
        &mut self,
        context: &Context,
        restless: &Found,
        may_act: Option<impl Fn(usize) -> bool>,
    ) -> Work {
        let (world, choice) = (context.world, context.fast.choice);
        let reads: Vec<Read> = self
            .watches
            .iter()
            .map(|watch| context.read(&self.needs.sources[watch.source].0))
            .collect();
        let (mut marks, places) = (context.fast.marks.borrow_mut(), world.grid.layout.len());
        let cost = self.schedule(Mode::InPlace).cost;
        let is_thorough = choice == PlanChoice::Bfs || world.tuning.eager;
        marks.begin(places, if is_thorough { usize::MAX } else { places / BLOCK * cost / 16 });
        marks.is_everything =
            std::mem::take(&mut self.is_stale) || !world.tuning.allows(FastPaths::SKIP_CELLS);
        marks.wake(restless);
        for (watch, read) in self.watches.iter_mut().zip(&reads) {
            let mut cursor = watch.cursor;
            match (read, &self.needs.sources[watch.source].0) {
                (Read::Derived(plane), _) => plane
                    .changes(&mut cursor)
                    .for_each(|spots| marks.wake_readers(spots, watch, world.tuning.level)),
                (_, Source::Grid(plane)) => {
                    world
                        .grid
                        .log
                        .since(cursor, PlaneSet::of(*plane))
                        .for_each(|spots| marks.wake_readers(spots, watch, world.tuning.level));
                    cursor = world.grid.log.end();
                }
                _ => {}
            }
            watch.cursor = cursor;
        }
        let schedule = self.schedule(Mode::InPlace);
        let awake = Cell::new(0);
        let by_cells = |cells: usize, blocks: usize| match choice {
            _ if may_act.is_none() => false,
            PlanChoice::Auto => {
                // Of the cells around a change, mostly few can act, and those are all that is gathered.
                let gathered = (cells as f32 * self.acting_share) as usize;
                awake.set(cells);
                2 * cells + gathered * schedule.cost_of_cell()
                    < blocks * schedule.cost_of_lone_block()
            }
            _ => choice == PlanChoice::Bfs,
        };
        let may_act = |cell: usize| may_act.as_ref().is_none_or(|may_act| may_act(cell));
        let work = vectorized(
            world.tuning.level,
            #[inline(always)]
            || marks.finish(&context.cells(), by_cells, may_act),
        );
        if let Work::Cells(cells) = &work
            && awake.get() > 0
        {
            self.acting_share = cells.len() as f32 / awake.get() as f32;
        }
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
                let mut runner = Runner {
                    kernel,
                    frame: &frame,
                    cells,
                    workspaces,
                    is_filled: [false; MODES],
                    targets,
                    written: Vec::new(),
                };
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

/// Cuts one thread's share into batches.
struct Runner<'a, 't> {
    kernel: &'a Kernel,
    frame: &'a Frame<'a>,
    cells: &'a Bits,
    workspaces: &'a mut [Vec<u64>; MODES],
    is_filled: [bool; MODES],
    /// What is left of each target, and the part of it for this batch.
    targets: Vec<&'t mut [u8]>,
    written: Vec<&'t mut [u8]>,
}

impl Runner<'_, '_> {
    fn run(&mut self, share: Share, visit: &mut dyn FnMut(&Chunk)) {
        match share {
            Share::Span(span) => {
                let lanes = self.kernel.schedule(self.mode_of_spans()).lanes;
                span.clone().step_by(lanes).for_each(|start| {
                    self.batch(&Batch::Span(start..span.end.min(start + lanes)), visit)
                });
            }
            Share::Blocks(blocks) => {
                let mut lone: Vec<u32> = Vec::new();
                for run in blocks.chunk_by(|a, b| a + 1 == *b) {
                    if run.len() >= SHORTEST_SPAN || run.len() == blocks.len() {
                        self.run(
                            Share::Span(
                                run[0] as usize * BLOCK..(run[0] as usize + run.len()) * BLOCK,
                            ),
                            visit,
                        );
                    } else {
                        lone.extend(run);
                    }
                }
                if !lone.is_empty() {
                    lone.chunks(self.kernel.schedule(Mode::Gathered).lanes / BLOCK)
                        .for_each(|blocks| self.batch(&Batch::Blocks(blocks), visit));
                }
            }
            Share::Cells(cells) => cells
                .chunks(self.kernel.schedule(Mode::Gathered).lanes)
                .for_each(|cells| self.batch(&Batch::Cells(cells), visit)),
        }
    }

    fn mode_of_spans(&self) -> Mode {
        if self.targets.is_empty() { Mode::InPlace } else { Mode::Direct }
    }

    fn batch(&mut self, batch: &Batch, visit: &mut dyn FnMut(&Chunk)) {
        let (kernel, mode) = (
            self.kernel,
            if matches!(batch, Batch::Span(_)) { self.mode_of_spans() } else { Mode::Gathered },
        );
        let (schedule, workspace) = (kernel.schedule(mode), &mut self.workspaces[mode as usize]);
        if !std::mem::replace(&mut self.is_filled[mode as usize], true) {
            schedule.fill(&kernel.code, workspace, &kernel.uniforms);
        }
        let targets = self.targets.iter_mut().zip(&kernel.direct.1);
        self.written.clear();
        self.written.extend(targets.filter_map(|(rest, &value)| {
            rest.split_off_mut(..batch.len() * kernel.code.width(value).bytes())
        }));
        let mut words;
        let cells = match batch {
            Batch::Span(span) => &self.cells.0[span.start / BLOCK..span.end / BLOCK],
            Batch::Blocks(blocks) => {
                words = Words::default();
                words
                    .iter_mut()
                    .zip(*blocks)
                    .for_each(|(word, &block)| *word = self.cells.0[block as usize]);
                &words[..blocks.len()]
            }
            Batch::Cells(cells) => {
                words = Words::default();
                each_word(0..cells.len(), |word, bits| words[word] = bits);
                &words[..cells.len().div_ceil(BLOCK)]
            }
        };
        let results = schedule.run(&kernel.code, self.frame, workspace, batch, &mut self.written);
        visit(&Chunk { results, batch, cells, frame: self.frame });
    }
}
