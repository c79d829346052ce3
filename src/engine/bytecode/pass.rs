//! A pass of some rules over the cells that its caller names. It holds the writes back until all
//! have read, and settles the claims of movers.

use std::ops::Range;

use super::instruction::{CELL, CellReg, Entry, Reg, Routine, ZERO};
use super::vm::Frame;
use crate::engine::context::{Context, Failure, Try};
use crate::eval::{FAR_BLANK, PassReport, World};
use crate::grid::{Address, KINDS, PlaneSet, Pos, SINCE, Write, Writes, plane_of};
use crate::plan::KindSet;
use crate::program::Rule;

/// Memory is checked each time that the writes of so many more cells are held back.
const CELLS_BETWEEN_CHECKS: usize = 1 << 16;

/// What a rule does, in terms of planes.
struct Action {
    writes: Vec<(usize, Reg)>,
    /// The new kind, if ages are kept.
    timed_kind: Option<Reg>,
    target: Option<CellReg>,
    is_alone: bool,
    holds_its_cell: bool,
}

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
}

impl ScalarPass {
    pub fn new(context: &Context, rules: &[Rule]) -> ScalarPass {
        let (world, frame) = (context.world, context.frame(Entry::Rules(rules[0].span), rules));
        let grid = &world.grid;
        let actions = rules.iter().zip(&frame.routine.effects).map(|(rule, effects)| {
            let mut writes: Vec<_> = effects.kind.iter().map(|&kind| (KINDS, kind)).collect();
            for &(field, value) in &effects.writes {
                writes.push((plane_of(field), value));
                writes.extend(grid.mask_of(field).map(|mask| (mask, ZERO)));
            }
            Action {
                writes,
                timed_kind: effects.kind.filter(|_| grid.planes[SINCE].is_used()),
                target: effects.target,
                is_alone: rule.movement().is_some_and(|movement| movement.alone),
                holds_its_cell: world.program.holds_its_cell(rule),
            }
        });
        let actions: Vec<Action> = actions.collect();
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
        self.visit(context, &Address::unstored(FAR_BLANK))?;
        let is_left_alone =
            self.writes.is_empty() && self.movers.is_empty() && self.culprits.is_empty();
        self.begin();
        if is_left_alone { Ok(()) } else { Err(Failure::Error) }
    }

    /// The number, from 1, of the rule that a cell follows, or 0.
    #[inline(always)]
    fn choose(&mut self, context: &Context, cell: &Address) -> Try<u32> {
        self.frame.sites[CELL.at()].at = *cell;
        self.frame.run_inline(0, context)
    }

    /// Evaluates the rules at a cell, and says whether it stays active. A run error is only noted,
    /// since a cell that comes earlier in reading order may have one too.
    #[inline(always)]
    pub fn visit_inline(&mut self, context: &Context, cell: &Address) -> Try<bool> {
        self.frame.stays_active = false;
        match self.choose(context, cell) {
            Ok(0) => {}
            Ok(rule) => self.follow(context.world, rule as usize - 1, cell)?,
            Err(failure) => self.note_failure(failure, cell)?,
        }
        Ok(self.frame.stays_active)
    }

    /// As [`ScalarPass::visit_inline`], for callers that are not worth a copy of the VM.
    #[inline(never)]
    pub fn visit(&mut self, context: &Context, cell: &Address) -> Try<bool> {
        self.visit_inline(context, cell)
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
        let planes = &world.grid.planes[..];
        let is_new = |kind: Reg| planes[KINDS].cells.bits(cell.index) != numbers[kind.at()];
        let is_renewed = matches!(action.timed_kind, Some(kind) if is_new(kind));
        if let Some(target) = action.target {
            let (first, to) = (self.staged.len(), self.frame.sites[target.at()].at);
            for &(plane, register) in &action.writes {
                self.staged.push((plane, numbers[register.at()]));
            }
            if is_renewed {
                self.staged.push((SINCE, world.time()));
            }
            self.movers.push(Mover { from: *cell, to, rule, effects: first..self.staged.len() });
        } else {
            let mut changed = PlaneSet::default();
            for &(plane, register) in &action.writes {
                if planes[plane].cells.bits(cell.index) != numbers[register.at()] {
                    self.writes.hold(cell.index, plane, numbers[register.at()], &mut changed);
                }
            }
            if is_renewed && planes[SINCE].cells.bits(cell.index) != world.time() {
                self.writes.hold(cell.index, SINCE, world.time(), &mut changed);
            }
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
        let (planes, Mover { from, effects, .. }) =
            (&context.world.grid.planes[..], &self.movers[nth]);
        let (effects, writes) = (&self.staged[effects.clone()], &mut self.writes);
        let [mut left, mut entered] = [PlaneSet::default(); 2];
        for &plane in &self.carried {
            let cells = &planes[plane].cells;
            let (mover, target) = (cells.bits(from.index), cells.bits(to.index));
            let mut leaving = mover;
            for effect in effects {
                leaving = if effect.0 == plane { effect.1 } else { leaving };
            }
            if leaving != target && to.is_stored() {
                writes.hold(to.index, plane, leaving, &mut entered);
            }
            if mover != target {
                writes.hold(from.index, plane, target, &mut left);
            }
        }
        for &(plane, bits) in effects {
            if self.carried.iter().all(|&carried| carried != plane)
                && planes[plane].cells.bits(from.index) != bits
            {
                writes.hold(from.index, plane, bits, &mut left);
            }
        }
        writes.name_cell(&to, entered);
        writes.name_cell(from, left);
        Ok(())
    }
}
