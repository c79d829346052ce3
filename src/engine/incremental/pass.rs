//! The parts of a pass by SIMD code, which both plans put together: find the dirty cells, run the
//! code, leave the fallback lanes to bytecode, and write.

use std::sync::Arc;

use super::batches::Share;
use super::bitset::CellList;
use super::compiled::{Job, Purpose, SimdCode};
use super::formula::is_worth_a_plane;
use super::times_up_to;
use super::wake::{Grain, Work};
use super::writes::{ThreadOutput, writes_fields};
use crate::engine::bytecode::ScalarPass;
use crate::engine::context::{Caches, Context, Failure, Try};
use crate::engine::cost::{self, Made};
use crate::engine::simd::PassOutputs;
use crate::engine::threads;
use crate::eval::world::Moment;
use crate::eval::{FastPaths, World};
use crate::grid::{Border, Bounds, CellSet, KINDS, PlaneSet, SINCE, plane_of};
use crate::plan::{KindSet, Method};
use crate::program::{Op, Rule, Uses};

/// With fewer fallback cells, bytecode finishes the pass sooner than the code could be rebuilt.
const FALLBACKS_WORTH_A_REBUILD: usize = 1024;

/// The code of some rules, and what it keeps from one pass to the next.
#[derive(Default)]
pub(crate) struct SimdPass {
    simd: Option<SimdCode>,
    built: Moment,
    wants_planes: bool,
    /// It rises in a pass at which a uniform has changed, and else falls.
    unrest: usize,
    minds_uniforms: bool,
    /// By kind: whether some rule may take it. `None` if any may.
    subjects: Option<Box<[bool; 256]>>,
    /// The cells that must be visited again, though nothing near them changes.
    always_active: CellList,
    /// Of the last run: what each thread found, its fallback lanes, and how much it did.
    found: Vec<ThreadOutput>,
    fallback: CellList,
    lanes: usize,
    cycles: usize,
    /// The movers and the amounts.
    listed: u64,
    may_repeat_cells: bool,
}

impl SimdPass {
    /// Whether SIMD code is switched on, and can number the cells in 32 bits.
    pub fn suits(world: &World) -> bool {
        world.tuning.allows(FastPaths::SIMD) && world.grid.layout.len() < u32::MAX as usize
    }

    /// Widens planes for the values that are known before the pass.
    pub fn make_room(world: &mut World, rules: &[Rule]) {
        for kind in rules.iter().filter_map(Rule::kind) {
            world.admit(KINDS, Bounds::new(0, kind.index() as i64));
        }
        for (field, value) in rules.iter().flat_map(Rule::writes) {
            if world.program.graph[value].op == Op::Time {
                world.admit(plane_of(field), times_up_to(world.time()));
            }
        }
        if world.grid.planes[SINCE].is_used() {
            world.admit(SINCE, times_up_to(world.time()));
        }
    }

    /// For when another executor has made passes, so that the next one must cover every cell.
    pub fn forget(&mut self) {
        self.simd.iter_mut().for_each(|simd| simd.waker.is_stale = true);
    }

    /// The cells whose result may differ from that of their last visit.
    pub fn dirty_cells(
        &mut self,
        context: &Context,
        rules: &[Rule],
        subjects: KindSet,
    ) -> Try<Work> {
        let world = context.world;
        self.simd.take_if(|simd| {
            !world.unchanged_since(self.built, Uses::BOUND) || !simd.refresh(context)
        });
        self.weigh_unrest(world);
        let simd = match &mut self.simd {
            Some(simd) => simd,
            none => {
                let purpose = Purpose::Rules(rules[0].span, self.wants_planes, self.minds_uniforms);
                let mut simd = SimdCode::new(context, purpose, rules);
                let values = simd.compiled.pass.writes.iter().map(|write| write.value);
                let bytes = values.map(|value| simd.compiled.code.width(value).bytes());
                world.allow_per_cell(bytes.sum(), "a pass")?;
                (simd.minds_clock, self.built) = (true, world.now());
                simd.minds_uniforms = self.minds_uniforms;
                self.subjects = subjects.as_table().map(Box::new);
                none.insert(simd)
            }
        };
        Ok(simd.wake(context, &self.always_active, Grain::DistinctCells(self.subjects.as_deref())))
    }

    /// A uniform that changes wakes every cell. Once that happens in most passes, it is cheaper to
    /// keep its readers always active, and that lasts until the uniforms have come to rest.
    fn weigh_unrest(&mut self, world: &World) {
        let Some(simd) = &self.simd else { return };
        let much = world.tuning.thresholds.unrest;
        self.unrest = match simd.has_new_uniforms {
            true => (self.unrest + 2).min(2 * much),
            false => self.unrest.saturating_sub(1),
        };
        let minds = self.unrest >= if self.minds_uniforms { 1 } else { much };
        if std::mem::replace(&mut self.minds_uniforms, minds) != minds {
            self.simd = None;
        }
    }

    pub fn outputs(&self) -> Arc<PassOutputs> {
        self.simd.as_ref().map(|simd| simd.compiled.pass.clone()).unwrap_or_default()
    }

    /// With `targets`, which hold a whole span of each plane that is written, the new values go
    /// straight there, and no change is noted.
    pub fn run(
        &mut self,
        context: &Context,
        work: &Work,
        targets: Option<Vec<&mut [u8]>>,
    ) -> Try<()> {
        let simd = self.simd.as_mut().ok_or(Failure::Error)?;
        let (world, share, compiled) = (context.world, context.share(work), simd.compiled.clone());
        (self.lanes, self.cycles) =
            (share.lanes().min(world.grid.layout.cells()), compiled.cycles(&share));
        self.may_repeat_cells = matches!(work, Work::Cells(_)) && simd.waker.may_have_repeated;
        let worthwhile = self.cycles / world.tuning.thresholds.cycles_per_thread;
        let parts = if worthwhile > 1 { worthwhile.min(threads::count(world.threads)) } else { 1 };
        self.found.resize_with(parts, ThreadOutput::default);
        self.found.iter_mut().for_each(|found| found.reset(&compiled.code, &compiled.pass));
        let (is_direct, mut rest) = (targets.is_some(), targets.unwrap_or_default());
        let mut targets_of = |share: &Share| {
            let planes = rest.iter_mut().zip(&compiled.pass.writes);
            let bytes = |value| share.lanes() * compiled.code.width(value).bytes();
            planes.filter_map(|(rest, write)| rest.split_off_mut(..bytes(write.value))).collect()
        };
        let jobs = self.found.iter_mut().enumerate().map(|(nth, state)| {
            let share = share.part(nth, parts);
            Job { targets: targets_of(&share), share, state }
        });
        // A direct run notes no always-active cells.
        simd.waker.is_stale |= is_direct;
        simd.run(context, jobs.collect(), |found, chunk| match is_direct {
            true => found.take_in_direct(chunk, &compiled.pass),
            false => found.take_in(chunk, &compiled.pass),
        })?;
        self.fallback.clear();
        self.found.iter().for_each(|found| self.fallback.append(&found.fallback));
        Ok(())
    }

    pub fn fallback(&self) -> &CellList {
        &self.fallback
    }

    pub fn fallback_cells(&self) -> u64 {
        self.fallback.len() as u64
    }

    pub fn changed_blocks(&self) -> usize {
        self.found.iter().map(|found| found.changed.blocks.len()).sum()
    }

    fn hand_over_movers(&mut self, context: &Context, scalar: &mut ScalarPass) {
        self.found.iter_mut().for_each(|found| scalar.moves.append(&mut found.movers));
        let (layout, movers) = (&context.world.grid.layout, &mut scalar.moves.movers);
        self.listed = movers.len() as u64;
        if self.may_repeat_cells {
            movers.sort_unstable_by_key(|mover| mover.from);
            movers.dedup_by_key(|mover| mover.from);
        }
        if layout.border != Border::Closed && !movers.is_empty() {
            let cells = context.cells();
            for mover in movers.iter_mut().filter(|mover| !cells.has(mover.to)) {
                mover.to =
                    layout.index(layout.wrapped(layout.position(mover.to))).unwrap_or(mover.from);
            }
        }
    }

    fn hand_over_amounts(&mut self, world: &World, scalar: &mut ScalarPass) -> Try<()> {
        let outputs = self.outputs();
        let Some((first, others)) = self.found.split_first_mut() else { return Ok(()) };
        let amounts = &mut first.amounts;
        others.iter_mut().for_each(|found| amounts.append(&mut found.amounts));
        amounts.sort_unstable();
        amounts.dedup();
        self.listed += amounts.len() as u64;
        amounts.iter().try_for_each(|&(cell, nth, bits)| {
            let senders = &outputs.senders[nth as usize];
            let from = world.grid.layout.address_at(cell as usize);
            scalar.send(world, (senders.rule, senders.nth), from, bits)
        })
    }

    /// Evaluates the fallback lanes by bytecode. `false` if better code should be built instead.
    pub fn fall_back(
        &mut self,
        world: &mut World,
        caches: &Caches,
        scalar: &mut ScalarPass,
    ) -> Try<bool> {
        let context = caches.on(world);
        self.hand_over_movers(&context, scalar);
        self.hand_over_amounts(context.world, scalar)?;
        if self.fallback.is_empty() {
            return scalar.resolve(&context).map(|()| true);
        }
        if self.simd.as_ref().is_some_and(|simd| is_worth_a_plane(&context, simd, &self.fallback)) {
            (self.simd, self.wants_planes) = (None, true);
            return Ok(false);
        }
        // A frontier may name a cell twice, and a mover must not be its own rival.
        self.fallback.cells.sort_unstable();
        self.fallback.cells.dedup();
        let (are_many, mut checked) = (self.fallback.len() > FALLBACKS_WORTH_A_REBUILD, 0);
        for index in self.fallback.places() {
            context.world.spend(1)?;
            scalar.visit(&context, &context.world.grid.layout.address_at(index))?;
            let writes = &scalar.writes().values;
            let writes = &writes[std::mem::replace(&mut checked, writes.len())..];
            for write in writes.iter().filter(|_| are_many) {
                let plane = &context.world.grid.planes[write.plane];
                let bounds = plane.bounds_of(write.bits);
                if !plane.bounds.covers(bounds) {
                    world.allow_per_cell(bounds.width().bytes(), "a field with larger values")?;
                    world.admit(write.plane, bounds);
                    self.simd = None;
                    return Ok(false);
                }
            }
        }
        scalar.resolve(&context).map(|()| true)
    }

    /// Makes the writes that were held back. On a grid that `is_busy`, it does not log where.
    pub fn write_back(&mut self, world: &mut World, is_busy: bool) -> Try<PlaneSet> {
        let (outputs, all) = (self.outputs(), &mut self.found);
        let changed = all.iter().fold(PlaneSet::default(), |planes, one| planes.union(one.planes));
        // Neighbours mostly read kinds, so those get an entry of their own in the log.
        let kinds = if writes_fields(&outputs) && changed.has(KINDS) {
            PlaneSet::of(KINDS)
        } else {
            PlaneSet::default()
        };
        let others = if kinds.has(KINDS) { changed.without(KINDS) } else { changed };
        for planes in [kinds, others].into_iter().filter(|&planes| planes != PlaneSet::default()) {
            world.write(|grid| {
                let mut cells = CellList::default();
                for found in all.iter() {
                    found.write_into(grid, &outputs, planes);
                    if !is_busy {
                        cells.append(if planes == kinds {
                            &found.changed_kind
                        } else {
                            &found.changed
                        });
                    }
                }
                Ok((planes, if is_busy { CellSet::Everywhere } else { cells.into_set() }))
            })?;
        }
        if is_busy {
            // The memory for values that were held back is better spent on the double buffer.
            all.iter_mut().for_each(ThreadOutput::shrink);
        }
        Ok(changed)
    }

    /// Makes the writes of the fallback lanes, after the rest have `changed` these planes.
    pub fn finish(
        &mut self,
        world: &mut World,
        scalar: &mut ScalarPass,
        method: Method,
        changed: PlaneSet,
    ) -> Try<Made> {
        let mut report = scalar.commit_in_bulk(world)?;
        report.changed = report.changed.union(changed);
        self.always_active.clone_from(&self.fallback);
        let mut changes = self.listed;
        for found in &self.found {
            report.note_draw(found.drew);
            match found.wait.filter(|_| found.changed.is_empty()) {
                Some(wait) => report.wait_until(world.time().saturating_add(wait)),
                None if found.waited => report.wait(),
                None => {}
            }
            self.always_active.append(&found.always_active);
            changes += found.changed.estimate();
        }
        let cost = world.tuning.thresholds.simd_pass
            + self.listed * cost::MOVER
            + self.cycles as u64 / cost::CYCLES_PER_NS
            + cost::of_bytecode(self.fallback.estimate(), scalar.cost());
        // Bytecode has its own ways to let the readers of a var sleep, so it should get its try.
        let busy_cells =
            changes + if self.minds_uniforms { 0 } else { self.always_active.estimate() };
        Ok(Made { report, method, cells: self.lanes as u64, busy_cells, cost })
    }
}
