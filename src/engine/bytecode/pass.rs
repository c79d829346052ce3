//! A pass of some rules over the cells that its caller names. It holds the writes back until all
//! have read, and settles the claims of movers.

use std::ops::Range;

use super::instruction::{CELL, CellReg, Entry, Reg, Routine};
use super::vm::Frame;
use crate::engine::context::{Context, Failure, Try};
use crate::eval::{FAR_BLANK, PassReport, World};
use crate::grid::{Address, KINDS, PlaneSet, Pos, SINCE, plane_of};
use crate::plan::KindSet;
use crate::program::Rule;

/// Memory is checked each time that so many more writes are held back.
const WRITES_BETWEEN_CHECKS: usize = 1 << 16;

/// A value that differs from the cell's old one.
#[derive(Clone, Copy)]
pub(crate) struct Write {
    pub cell: Address,
    pub plane: usize,
    pub bits: i64,
}

/// What a rule does, in terms of planes.
struct Action {
    /// A register of `None` is the 0 that clears a field's mask.
    writes: Vec<(usize, Option<Reg>)>,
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
    writes: Vec<Write>,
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
            let mut writes: Vec<_> = effects.kind.iter().map(|&kind| (KINDS, Some(kind))).collect();
            for &(field, value) in &effects.writes {
                writes.push((plane_of(field), Some(value)));
                writes.extend(grid.mask_of(field).map(|mask| (mask, None)));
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
            writes: Vec::new(),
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
    pub fn writes(&self) -> &[Write] {
        &self.writes
    }

    #[inline]
    pub fn begin(&mut self) {
        self.frame.report = PassReport::default();
        self.writes.clear();
        self.movers.clear();
        self.staged.clear();
        self.culprits.clear();
    }

    /// As [`ScalarPass::begin`] for a pass of the whole grid. If that is endless, it checks that
    /// the rules leave a blank among blanks alone.
    #[inline]
    pub fn begin_everywhere(&mut self, context: &Context) -> Try<()> {
        self.begin();
        if context.world.is_endless() {
            self.visit(context, Address::unstored(FAR_BLANK))?;
            if !(self.writes.is_empty() && self.movers.is_empty() && self.culprits.is_empty()) {
                self.culprits.clear();
                return Err(Failure::Error);
            }
            self.begin();
        }
        Ok(())
    }

    /// The number of the rule that a cell follows.
    #[inline(always)]
    fn choose(&mut self, context: &Context, cell: Address) -> Try<Option<usize>> {
        self.frame.sites[CELL.at()].at = cell;
        Ok((self.frame.run_from(0, context)? as usize).checked_sub(1))
    }

    /// Evaluates the rules at a cell, and says whether it stays active. A run error is only noted,
    /// since a cell that comes earlier in reading order may have one too.
    #[inline(always)]
    pub fn visit(&mut self, context: &Context, cell: Address) -> Try<bool> {
        self.frame.stays_active = false;
        match self.choose(context, cell) {
            Ok(None) => {}
            Ok(Some(rule)) => self.follow(context.world, rule, cell)?,
            Err(failure @ Failure::Limit(_)) => return Err(failure),
            Err(_) if self.culprits.first().is_some_and(|&first| first < cell.pos) => {}
            Err(_) => self.culprits = vec![cell.pos],
        }
        Ok(self.frame.stays_active)
    }

    #[inline(always)]
    fn follow(&mut self, world: &World, rule: usize, cell: Address) -> Try<()> {
        let (action, numbers) = (&self.actions[rule], &self.frame.values.numbers);
        let is_new =
            |kind: Reg| world.grid.planes[KINDS].cells.bits(cell.index) != numbers[kind.at()];
        let since = action.timed_kind.is_some_and(is_new).then(|| (SINCE, world.time()));
        let value = |&(plane, register): &(usize, Option<Reg>)| {
            (plane, register.map_or(0, |register| numbers[register.at()]))
        };
        let effects = action.writes.iter().map(value).chain(since);
        if let Some(target) = action.target {
            let (first, to) = (self.staged.len(), self.frame.sites[target.at()].at);
            effects.for_each(|effect| self.staged.push(effect));
            self.movers.push(Mover { from: cell, to, rule, effects: first..self.staged.len() });
        } else {
            effects.for_each(|(plane, bits)| hold_back(&mut self.writes, world, cell, plane, bits));
        }
        let held = self.writes.len() + self.movers.len();
        if held > WRITES_BETWEEN_CHECKS && held % WRITES_BETWEEN_CHECKS < 8 {
            world.guard.allow((2 * held * size_of::<Write>()) as u64, "a pass, cell by cell,")?;
        }
        Ok(())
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
        let mut changed = PlaneSet::default();
        for write in &self.writes {
            world.set(write.plane, write.cell, write.bits)?;
            changed = changed.with(write.plane);
        }
        Ok(PassReport { changed, ..self.frame.report })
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
                Some(_) if self.is_held(context, to)? => {}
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
    fn is_held(&mut self, context: &Context, cell: Address) -> Try<bool> {
        if !self.subjects.has(context.world.grid.planes[KINDS].cells.bits(cell.index)) {
            return Ok(false);
        }
        Ok(self.choose(context, cell)?.is_some_and(|rule| self.actions[rule].holds_its_cell))
    }

    #[inline(always)]
    fn try_move(&mut self, context: &Context, nth: usize) -> Try<()> {
        let (world, Mover { from, to, effects, .. }) = (context.world, self.movers[nth].clone());
        if self.is_held(context, to)? {
            return Ok(());
        }
        let (effects, writes) = (&self.staged[effects], &mut self.writes);
        for &plane in &self.carried {
            let cells = &world.grid.planes[plane].cells;
            let (mover, target) = (cells.bits(from.index), cells.bits(to.index));
            let leaving =
                effects.iter().find(|effect| effect.0 == plane).map_or(mover, |new| new.1);
            if leaving != target && to.is_stored() {
                writes.push(Write { cell: to, plane, bits: leaving });
            }
            if mover != target {
                writes.push(Write { cell: from, plane, bits: target });
            }
        }
        for &(plane, bits) in effects.iter().filter(|effect| !self.carried.contains(&effect.0)) {
            hold_back(writes, world, from, plane, bits);
        }
        Ok(())
    }
}

#[inline(always)]
fn hold_back(writes: &mut Vec<Write>, world: &World, cell: Address, plane: usize, bits: i64) {
    if world.grid.planes[plane].cells.bits(cell.index) != bits {
        writes.push(Write { cell, plane, bits });
    }
}
