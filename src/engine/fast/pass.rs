//! A pass by vector code: wake cells, run, let the reference settle the doubts, and write.

use std::sync::Arc;

use super::batches::Share;
use super::bits::Found;
use super::formula::is_worth_a_plane;
use super::kernel::{Job, Kernel};
use super::movers::Movers;
use super::second::{BUSY_SHARE, SecondPlanes};
use super::wake::{Grain, Work};
use super::writes::{Findings, writes_fields};
use super::{Context, Fast, times_up_to};
use crate::diagnostic::Result;
use crate::engine::reference::{Cells, Draft, Memo, PassReport};
use crate::engine::stats::{Method, Stats};
use crate::engine::vector::{Code, PassOutputs};
use crate::engine::world::{Moment, World};
use crate::engine::{PlanChoice, threads};
use crate::grid::{BLOCK, Bounds, KINDS, PlaneSet, Pos, SINCE, Spots};
use crate::plan::KindTests;
use crate::program::{Program, Rule, Uses};

/// A thread is worth waking for about this many processor cycles of work.
const CYCLES_PER_THREAD: usize = 150_000;

/// The code of one phase, and what it keeps from one pass to the next.
#[derive(Default)]
pub(crate) struct Pass {
    code: Option<(Kernel, Arc<PassOutputs>)>,
    built: Moment,
    wants_planes: bool,
    /// By kind: whether some rule may take it. `None` if any may.
    acting: Option<Box<[bool; 256]>>,
    movers: Movers,
    restless: Found,
    findings: Vec<Findings>,
    second_planes: SecondPlanes,
    is_busy: bool,
}

/// What the reference made of the cells in doubt.
enum Settled {
    Cells(Draft),
    /// Moves depend on each other, so a doubt about one is a doubt about all.
    WholePass(Draft),
    /// This plane is too narrow for these values.
    Widen(usize, Bounds),
    WantsPlanes,
}

impl Pass {
    /// `is_busy` is a guess at whether the first pass changes cells all over the grid.
    pub fn new(is_busy: bool) -> Pass {
        Pass { is_busy, ..Pass::default() }
    }

    pub fn make(
        &mut self,
        fast: &Fast,
        world: &mut World,
        memo: &Memo,
        rules: &[Rule],
        stats: &mut Stats,
    ) -> Result<PassReport> {
        make_room(world, rules);
        let eval = fast.eval(world, memo);
        if has_moves(rules)
            && let Some(cells) = self.movers.find(&fast.context(&eval), rules)
        {
            self.code.iter_mut().for_each(|code| code.0.waker.is_stale = true);
            stats.count(Method::FewMovers, 1, cells.len() as u64);
            return eval.draft(rules, Cells::Subjects(&cells))?.commit(world);
        }
        loop {
            let context = fast.context(&fast.eval(world, memo));
            context.eval.check_blanks(rules)?;
            let (work, outputs) = self.wake(&context, rules)?;
            let is_direct = self.is_busy && matches!(work, Work::All) && !outputs.writes.is_empty();
            self.run(&context, &work, is_direct)?;
            let mut doubted = Found::default();
            self.findings.iter().for_each(|findings| doubted.append(&findings.doubted));
            let (lanes, doubts) =
                (context.share(&work).lanes().min(world.grid.layout.cells()), doubted.len());
            let settled = self.settle(&context, rules, &doubted)?;
            let method = match (&settled, &work, fast.choice) {
                (Settled::WholePass(_), ..) => Method::Reference,
                _ if outputs.doubt == Code::TRUE => Method::Reference,
                (_, Work::Cells(_), _) | (.., PlanChoice::Bfs) => Method::Frontier,
                _ => Method::Vectors,
            };
            let report = match settled {
                Settled::Widen(plane, bounds) => {
                    world.allow_per_cell(bounds.width().bytes(), "a field with larger values")?;
                    world.grid.planes[plane].admit(bounds);
                    self.code = None;
                    continue;
                }
                Settled::WantsPlanes => {
                    (self.code, self.wants_planes) = (None, true);
                    continue;
                }
                Settled::WholePass(draft) => draft.commit(world)?,
                Settled::Cells(draft) if is_direct => {
                    self.swap(world, &outputs, &doubted, &draft)?
                }
                Settled::Cells(draft) => self.write(world, &outputs, &draft, fast.choice)?,
            };
            self.restless = doubted;
            self.findings.iter().for_each(|findings| self.restless.append(&findings.restless));
            stats.count(method, 1, lanes as u64);
            stats.doubted_cells += doubts as u64;
            return Ok(report);
        }
    }

    fn wake(&mut self, context: &Context, rules: &[Rule]) -> Result<(Work, Arc<PassOutputs>)> {
        let world = context.world;
        self.code.take_if(|code| {
            !world.unchanged_since(self.built, Uses::empty()) || !code.0.refresh(context)
        });
        let (kernel, outputs) = match &mut self.code {
            Some(code) => code,
            none => {
                let doubts_regions = !self.wants_planes && !has_moves(rules);
                let (mut kernel, outputs) = Kernel::new(context, doubts_regions, |lowering| {
                    let outputs = lowering.pass(rules);
                    (outputs.clone(), outputs.all())
                });
                let bytes =
                    outputs.writes.iter().map(|write| kernel.code.width(write.value).bytes());
                world.allow_per_cell(bytes.sum(), "a pass")?;
                (kernel.minds_clock, self.built, self.acting) =
                    (true, world.now(), acting_kinds(world.program, rules));
                kernel.direct = (
                    vec![outputs.doubt, outputs.drew, outputs.waits],
                    outputs.writes.iter().map(|write| write.value).collect(),
                );
                none.insert((kernel, Arc::new(outputs)))
            }
        };
        Ok((
            kernel.wake(context, &self.restless, Grain::DistinctCells(self.acting.as_deref())),
            outputs.clone(),
        ))
    }

    fn run(&mut self, context: &Context, work: &Work, is_direct: bool) -> Result<()> {
        let Some((kernel, outputs)) = &mut self.code else { return Ok(()) };
        let (world, share) = (context.world, context.share(work));
        let worthwhile =
            if world.tuning.eager { 3 } else { kernel.cycles(&share) / CYCLES_PER_THREAD };
        let parts =
            if worthwhile > 1 { worthwhile.min(threads::count(context.fast.threads)) } else { 1 };
        self.findings.resize_with(parts, Findings::default);
        self.findings.iter_mut().for_each(|findings| findings.reset(&kernel.code, outputs));
        let shares: Vec<Share> = (0..parts).map(|nth| share.part(nth, parts)).collect();
        let mut targets = if is_direct {
            self.second_planes.targets(&world.grid, outputs, &shares)
        } else {
            Vec::new()
        }
        .into_iter();
        let jobs = shares.into_iter().zip(&mut self.findings).map(|(share, state)| Job {
            share,
            targets: targets.next().unwrap_or_default(),
            state,
        });
        // A direct run notes no restless cells.
        kernel.waker.is_stale |= is_direct;
        kernel.run(context, jobs.collect(), |findings, chunk| {
            if is_direct {
                findings.take_in_direct(chunk, outputs)
            } else {
                findings.take_in(chunk, outputs)
            }
        })
    }

    /// In reading order, so that the first error is the reference's.
    fn settle(&self, context: &Context, rules: &[Rule], doubted: &Found) -> Result<Settled> {
        let (eval, world, mut draft) = (context.eval, context.world, Draft::default());
        if doubted.is_empty() {
            return Ok(Settled::Cells(draft));
        } else if self.code.as_ref().is_some_and(|code| is_worth_a_plane(context, &code.0, doubted))
        {
            return Ok(Settled::WantsPlanes);
        }
        let position = |place: u32| -> Pos { world.grid.layout.position(place as usize) };
        let mut places: Vec<u32> = doubted.places().map(|place| place as u32).collect();
        if world.is_endless() {
            places.sort_by_cached_key(|&place| position(place));
        } else {
            places.sort_unstable();
        }
        for cell in places.into_iter().map(position) {
            world.spend(1)?;
            let Some(choice) = eval.choose(rules, cell, &mut draft.report)? else { continue };
            for (plane, value) in &choice.writes {
                if !world.grid.planes[*plane].bounds.covers(Bounds::of(value)) {
                    return Ok(Settled::Widen(*plane, Bounds::of(value)));
                }
            }
            world.guard.allow(64 * draft.writes.len() as u64, "a pass, cell by cell,")?;
            draft.follow(world, cell, choice);
        }
        Ok(if has_moves(rules) {
            Settled::WholePass(eval.draft(rules, Cells::All)?)
        } else {
            Settled::Cells(draft)
        })
    }

    /// Ends a direct pass.
    fn swap(
        &mut self,
        world: &mut World,
        outputs: &PassOutputs,
        doubted: &Found,
        draft: &Draft,
    ) -> Result<PassReport> {
        let mut report = self.report(world, draft);
        report.changed =
            report.changed.union(self.second_planes.swap(&mut world.grid, outputs, doubted));
        self.is_busy = report.changed != PlaneSet::default()
            && self.second_planes.is_still_busy(&world.grid, outputs, world.tuning.eager);
        draft.write_into(world);
        if report.changed != PlaneSet::default() {
            world.wrote(report.changed, Spots::Everywhere)?;
        }
        Ok(report)
    }

    /// Ends any other pass.
    fn write(
        &mut self,
        world: &mut World,
        outputs: &PassOutputs,
        draft: &Draft,
        choice: PlanChoice,
    ) -> Result<PassReport> {
        let report = self.report(world, draft);
        let mut changed = Found { cells: draft.write_into(world), blocks: Vec::new() };
        let mut changed_kind = changed.clone();
        for findings in &self.findings {
            findings.write_into(&mut world.grid, outputs);
            changed.append(&findings.changed);
            changed_kind.append(&findings.changed_kind);
        }
        self.is_busy = choice != PlanChoice::Bfs
            && BUSY_SHARE * changed.blocks.len() > world.grid.layout.len() / BLOCK;
        if self.is_busy && !(world.tuning.eager && world.time() % 3 > 0) {
            // The memory for values that were held back is better spent on second planes.
            self.findings.iter_mut().for_each(Findings::shrink);
            world.wrote(report.changed, Spots::Everywhere)?;
        } else if writes_fields(outputs) && report.changed.has(KINDS) {
            world.wrote(PlaneSet::of(KINDS), changed_kind.into_spots())?;
            world.wrote(report.changed.without(KINDS), changed.into_spots())?;
        } else {
            world.wrote(report.changed, changed.into_spots())?;
        }
        Ok(report)
    }

    fn report(&self, world: &World, draft: &Draft) -> PassReport {
        let mut report = draft.report;
        for findings in &self.findings {
            report.changed = report.changed.union(findings.planes);
            report.drew |= findings.drew;
            match findings.wait.filter(|_| findings.changed.is_empty()) {
                Some(wait) => report.wait_until(world.time().saturating_add(wait)),
                None if findings.waited => report.wait(),
                None => {}
            }
        }
        report
    }
}

fn has_moves(rules: &[Rule]) -> bool {
    rules.iter().any(|rule| rule.movement.is_some())
}

/// Widens planes for the values that are known before the pass.
fn make_room(world: &mut World, rules: &[Rule]) {
    let (time, planes) = (world.time(), &mut world.grid.planes);
    for kind in rules.iter().filter_map(|rule| rule.kind) {
        planes[KINDS].admit(Bounds::new(0, kind.index() as i64));
    }
    if planes[SINCE].is_used() {
        planes[SINCE].admit(times_up_to(time));
    }
}

fn acting_kinds(program: &Program, rules: &[Rule]) -> Option<Box<[bool; 256]>> {
    let tests = KindTests::new(program);
    if has_moves(rules) || !tests.tell_kinds_apart() {
        return None;
    }
    let mut acting = Box::new([false; 256]);
    rules.iter().flat_map(|rule| tests.subjects(rule)).for_each(|kind| acting[kind.index()] = true);
    Some(acting)
}
