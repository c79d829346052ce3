//! A pass of some rules over the cells that its caller names. It holds the writes back until all
//! have read, and settles the claims of movers.

use std::ops::Range;

use super::action::{Action, exchange};
use super::instruction::{CELL, Entry, Routine};
use super::vm::Frame;
use crate::engine::context::{Caches, Context, Failure, Try};
use crate::eval::{FAR_BLANK, PassReport, World};
use crate::grid::{Address, HeldBack, KINDS, PlaneSet, Pos, Write, Writes};
use crate::plan::KindSet;
use crate::program::Rule;

/// Memory is checked each time that the writes of so many more cells are held back.
const CELLS_BETWEEN_CHECKS: usize = 1 << 16;

#[derive(Clone)]
struct Mover {
    from: Address,
    to: Address,
    rule: usize,
    /// Its other effects, among [`ScalarPass::staged`].
    effects: Range<usize>,
}

pub(crate) struct ScalarPass {
    frame: Frame,
    /// By rule.
    actions: Vec<Action>,
    /// The kinds that some rule may match.
    pub subjects: KindSet,
    carried: Vec<usize>,
    writes: Writes,
    movers: Vec<Mover>,
    /// Planes and values that are written only if a move succeeds.
    staged: Vec<(usize, i64)>,
    /// By the index of a cell: whether none, one or several would move there.
    claims: Vec<u8>,
    /// After a failure, the cells in reading order at which the reference will meet it.
    pub culprits: Vec<Pos>,
    /// On an endless grid: a blank among blanks stays active.
    pub are_blanks_active: bool,
}

impl ScalarPass {
    pub fn new(context: &Context, rules: &[Rule]) -> ScalarPass {
        ScalarPass::entering(context, rules, Entry::Rules(rules[0].span))
    }

    /// For a rule whose subject and condition are known to hold wherever it is run.
    pub fn untested(context: &Context, rule: &Rule) -> ScalarPass {
        ScalarPass::entering(context, std::slice::from_ref(rule), Entry::Untested(rule.span))
    }

    fn entering(context: &Context, rules: &[Rule], entry: Entry) -> ScalarPass {
        let (world, frame) = (context.world, context.frame(entry, rules));
        let effects = rules.iter().zip(&frame.routine.effects);
        let actions: Vec<Action> =
            effects.map(|(rule, effects)| Action::new(world, rule, effects)).collect();
        let has_moves = actions.iter().any(|action| action.target.is_some());
        let carried = if has_moves { world.carried_planes() } else { Vec::new() };
        ScalarPass {
            actions,
            frame,
            subjects: context.plan().kinds.subjects_of(rules),
            carried: carried.into_iter().map(|plane| plane.0).collect(),
            writes: Writes::default(),
            movers: Vec::new(),
            staged: Vec::new(),
            claims: Vec::new(),
            culprits: Vec::new(),
            are_blanks_active: false,
        }
    }

    pub fn routine(&self) -> &Routine {
        &self.frame.routine
    }

    /// The writes that are held back, or that were last committed.
    #[inline]
    pub fn writes(&self) -> &Writes {
        &self.writes
    }

    #[inline(always)]
    pub fn begin(&mut self) {
        self.frame.report = PassReport::default();
        self.writes.clear();
        self.movers.clear();
        self.staged.clear();
        self.culprits.clear();
    }

    /// As [`ScalarPass::begin`] for a pass of the whole grid. If that is endless, it checks that
    /// the rules leave a blank among blanks alone.
    #[inline(always)]
    pub fn begin_everywhere(&mut self, context: &Context) -> Try<()> {
        self.begin();
        if context.world.is_endless() { self.try_a_blank(context) } else { Ok(()) }
    }

    #[inline(never)]
    fn try_a_blank(&mut self, context: &Context) -> Try<()> {
        self.are_blanks_active = self.visit(context, &Address::unstored(FAR_BLANK))?;
        let is_left_alone = self.holds_nothing();
        self.begin();
        if is_left_alone { Ok(()) } else { Err(Failure::Error) }
    }

    /// The number, from 1, of the rule that a cell follows, or 0.
    #[inline(always)]
    fn choose(&mut self, context: &Context, cell: &Address) -> Try<u32> {
        (self.frame.sites[CELL.at()].at, self.frame.stays_active) = (*cell, false);
        self.frame.run_inline(0, context)
    }

    /// Evaluates the rules at a cell, and says whether it stays active. A run error is only noted,
    /// since a cell that comes earlier in reading order may have one too.
    #[inline(never)]
    pub fn visit(&mut self, context: &Context, cell: &Address) -> Try<bool> {
        match self.choose(context, cell) {
            Ok(0) => {}
            Ok(rule) => self.follow(context.world, rule as usize - 1, cell)?,
            Err(failure) => self.note_failure(failure, cell)?,
        }
        Ok(self.frame.stays_active)
    }

    /// Whether the cells visited so far have left nothing to be written, settled or reported.
    #[inline(always)]
    pub fn holds_nothing(&self) -> bool {
        self.writes.cells.len() | self.movers.len() | self.culprits.len() == 0
    }

    /// Evaluates a cell that no other competes with, writes at once, and tells `changed` of each
    /// cell that it changes. Says whether the cell stays active.
    #[inline(always)]
    pub fn visit_and_write(
        &mut self,
        (world, caches): (&mut World, &Caches),
        cell: &Address,
        mut changed: impl FnMut(&World, &Address, PlaneSet),
    ) -> Try<bool> {
        let rule = match self.choose(&caches.on(world), cell) {
            Ok(0) => return Ok(self.frame.stays_active),
            Ok(rule) => rule as usize - 1,
            Err(failure) => return self.note_failure(failure, cell).and(Err(Failure::Error)),
        };
        let (action, stays_active) = (&self.actions[rule], self.frame.stays_active);
        let (numbers, since) =
            (&self.frame.values.numbers[..], action.since(world, &self.frame, cell));
        let Some(target) = action.target else {
            let [planes] =
                world.edit([cell], |planes| [action.write(planes, numbers, cell, since)])?;
            self.frame.report.changed = self.frame.report.changed.union(planes);
            changed(world, cell, planes);
            return Ok(stays_active);
        };
        let to = self.frame.sites[target.at()].at;
        self.staged.clear();
        action.stage(&mut self.staged, numbers, since);
        if !self.is_held(&caches.on(world), &to)? {
            let (carried, effects) = (&self.carried[..], &self.staged[..]);
            let [left, entered] = world
                .edit([cell, &to], |planes| exchange(planes, carried, effects, [cell, &to]))?;
            self.frame.report.changed = self.frame.report.changed.union(left.union(entered));
            changed(world, cell, left);
            changed(world, &to, entered);
        }
        Ok(stays_active)
    }

    /// What the pass has come to, if nothing was held back.
    #[inline(always)]
    pub fn report(&self) -> PassReport {
        self.frame.report
    }

    #[cold]
    fn note_failure(&mut self, failure: Failure, cell: &Address) -> Try<()> {
        if let Failure::Limit(_) = failure {
            return Err(failure);
        } else if self.culprits.first().is_none_or(|&first| cell.pos <= first) {
            self.culprits = vec![cell.pos];
        }
        Ok(())
    }

    #[inline(always)]
    fn follow(&mut self, world: &World, rule: usize, cell: &Address) -> Try<()> {
        let (action, numbers) = (&self.actions[rule], &self.frame.values.numbers[..]);
        let since = action.since(world, &self.frame, cell);
        if let Some(target) = action.target {
            let (first, to) = (self.staged.len(), self.frame.sites[target.at()].at);
            action.stage(&mut self.staged, numbers, since);
            self.movers.push(Mover { from: *cell, to, rule, effects: first..self.staged.len() });
        } else {
            let mut held = HeldBack(&world.grid.planes, &mut self.writes.values);
            let changed = action.write(&mut held, numbers, cell, since);
            self.writes.name_cell(cell, changed);
        }
        match self.writes.cells.len() + self.movers.len() {
            held @ CELLS_BETWEEN_CHECKS.. if held % CELLS_BETWEEN_CHECKS == 0 => {
                self.check_memory(world)
            }
            _ => Ok(()),
        }
    }

    #[cold]
    fn check_memory(&self, world: &World) -> Try<()> {
        let bytes = self.writes.values.len() * size_of::<Write>()
            + (self.writes.cells.len() + self.movers.len()) * size_of::<Mover>();
        Ok(world.guard.allow(2 * bytes as u64, "a pass, cell by cell,")?)
    }

    /// Ends the reading: settles the moves, and fails if any cell did.
    #[inline(always)]
    pub fn resolve(&mut self, context: &Context) -> Try<()> {
        if !self.culprits.is_empty() {
            return Err(Failure::Error);
        }
        match self.movers.len() {
            0 => Ok(()),
            1 => self.try_move(context, 0),
            _ => self.resolve_claims(context),
        }
    }

    /// Makes the writes.
    #[inline(always)]
    pub fn commit(&mut self, world: &mut World) -> Try<PassReport> {
        if !self.writes.is_empty() {
            world.apply(&self.writes)?;
        }
        let mut report = self.frame.report;
        report.changed = self.writes.planes;
        Ok(report)
    }

    #[inline(never)]
    fn resolve_claims(&mut self, context: &Context) -> Try<()> {
        self.claims.resize(context.world.grid.layout.len(), 0);
        for mover in &self.movers {
            self.claims[mover.to.index] = 2.min(self.claims[mover.to.index] + 1);
        }
        let mut rivals: Vec<usize> = Vec::new();
        for nth in 0..self.movers.len() {
            let mover = &self.movers[nth];
            if self.claims[mover.to.index] == 1 {
                self.try_move(context, nth)?;
            } else if !self.actions[mover.rule].is_alone {
                rivals.push(nth);
            }
        }
        self.movers.iter().for_each(|mover| self.claims[mover.to.index] = 0);
        let movers = &self.movers;
        rivals.sort_unstable_by_key(|&nth| {
            (movers[nth].to.pos, movers[nth].rule, movers[nth].from.pos)
        });
        let mut rivals = &rivals[..];
        while let Some(&first) = rivals.first() {
            let Mover { to, rule, from, .. } = self.movers[first];
            let count = rivals.iter().take_while(|&&nth| self.movers[nth].to == to).count();
            let second = rivals[1..count].first().map(|&nth| &self.movers[nth]);
            match second.filter(|second| second.rule == rule).map(|second| second.from) {
                None => self.try_move(context, first)?,
                Some(_) if self.is_held(context, &to)? => {}
                Some(other) => {
                    self.culprits = vec![from.pos, other.pos];
                    return Err(Failure::Error);
                }
            }
            rivals = &rivals[count..];
        }
        Ok(())
    }

    /// Whether a cell's own rule keeps others from moving into it.
    #[inline(always)]
    fn is_held(&mut self, context: &Context, cell: &Address) -> Try<bool> {
        if !self.subjects.has(context.world.grid.planes[KINDS].cells.bits(cell.index)) {
            return Ok(false);
        }
        self.frame.sites[CELL.at()].at = *cell;
        let rule = self.frame.run_from(0, context)? as usize;
        Ok(rule > 0 && self.actions[rule - 1].holds_its_cell)
    }

    #[inline(always)]
    fn try_move(&mut self, context: &Context, nth: usize) -> Try<()> {
        let to = self.movers[nth].to;
        if self.is_held(context, &to)? {
            return Ok(());
        }
        let Mover { from, effects, .. } = &self.movers[nth];
        let mut held = HeldBack(&context.world.grid.planes, &mut self.writes.values);
        let [left, entered] =
            exchange(&mut held, &self.carried, &self.staged[effects.clone()], [from, &to]);
        self.writes.name_cell(&to, entered);
        self.writes.name_cell(from, left);
        Ok(())
    }
}
