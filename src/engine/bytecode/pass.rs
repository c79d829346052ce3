//! A pass of some rules over the cells that its caller names. It holds the writes back until all
//! have read, and settles the claims of movers.

use super::action::{Action, exchange};
use super::deliveries::Deliveries;
use super::instruction::{CELL, Entry, Routine};
use super::moves::{Mover, MoverList};
use super::vm::Frame;
use crate::engine::context::{Caches, Context, Failure, Try};
use crate::eval::shape::Part;
use crate::eval::{FAR_BLANK, PassReport, World};
use crate::grid::{Address, HeldBack, KINDS, PlaneSet, Pos, Write, Writes};
use crate::plan::KindSet;
use crate::program::{NodeId, Op, Rule, Uses};

/// Memory is checked each time that the writes of so many more cells are held back.
const CELLS_BETWEEN_CHECKS: usize = 1 << 16;

pub(crate) struct ScalarPass {
    pub(super) frame: Frame,
    /// By rule.
    pub(super) actions: Vec<Action>,
    deliveries: Deliveries,
    /// The kinds that some rule may match.
    pub subjects: KindSet,
    carried: Vec<usize>,
    writes: Writes,
    pub moves: MoverList,
    /// The kinds that a rule may match which keeps others out of its cell.
    holders: KindSet,
    /// By the index of a cell: whether none, one or several would move there.
    claims: Vec<u8>,
    /// After a failure, the cells in reading order at which the reference will meet it.
    pub culprits: Vec<Pos>,
    /// On an endless grid: a blank among blanks stays active.
    pub are_blanks_active: bool,
    /// The cells of its wide ranges. A routine cannot count them, since sizes may come from the input.
    pub wide_cells: u64,
}

/// A routine's own cost allows for ranges up to this size.
const NARROW_RANGE: usize = 32;
const INSTRUCTIONS_PER_NEIGHBOUR: u64 = 4;

fn wide_cells(context: &Context, rules: &[Rule]) -> u64 {
    let graph = &context.world.program.graph;
    let looks = |&id: &NodeId| graph[id].uses.contains(Uses::OTHER_CELLS);
    let cells = |id: NodeId| {
        let Op::Around { range, .. } = graph[id].op else { return None };
        (graph.region_in(range).is_none() && graph[range].sized_by.is_empty()).then_some(())?;
        let shape = context.shape(range).ok()?;
        let cells = shape.parts.iter().filter(|part| !part.is_endless()).map(Part::len).sum();
        Some(cells).filter(|&cells: &usize| cells > NARROW_RANGE)
    };
    let nodes = graph.below(rules.iter().flat_map(Rule::nodes).filter(looks));
    nodes.into_iter().filter_map(cells).sum::<usize>() as u64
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
            deliveries: Deliveries::default(),
            writes: Writes::default(),
            moves: MoverList::default(),
            holders: context.plan().kinds.subjects_of(
                rules
                    .iter()
                    .filter(|rule| rule.movement().is_some() || world.program.holds_its_cell(rule)),
            ),
            claims: Vec::new(),
            culprits: Vec::new(),
            are_blanks_active: false,
            wide_cells: wide_cells(context, rules),
        }
    }

    pub fn routine(&self) -> &Routine {
        &self.frame.routine
    }

    /// Roughly the instructions for one cell.
    #[inline]
    pub fn cost(&self) -> u64 {
        self.frame.routine.cost + INSTRUCTIONS_PER_NEIGHBOUR * self.wide_cells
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
        self.moves.clear();
        self.deliveries.clear();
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
        self.deliveries.drop_zeros();
        let is_left_alone = self.holds_nothing();
        self.begin();
        if is_left_alone { Ok(()) } else { Err(Failure::Error) }
    }

    /// The number, from 1, of the rule that a cell follows, or 0.
    #[inline(always)]
    pub(super) fn choose(&mut self, context: &Context, cell: &Address) -> Try<u32> {
        // Word by word, since a wider copy of an address that was just made stalls the processor.
        let ([layer, row, col], at) = (cell.pos, &mut self.frame.sites[CELL.at()].at);
        (at.pos[0], at.pos[1], at.pos[2], at.index) = (layer, row, col, cell.index);
        self.frame.stays_active = false;
        self.frame.run_from(0, context)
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

    /// Takes an amount for a var from a cell that is not visited, by its rule's nth effect elsewhere.
    #[inline]
    pub fn send(
        &mut self,
        world: &World,
        (rule, nth): (usize, usize),
        from: Address,
        bits: i64,
    ) -> Try<()> {
        self.deliveries.send(
            world,
            &self.actions[rule].postings[nth],
            [from, Address::default()],
            bits,
            false,
        )
    }

    /// Whether the cells visited so far have left nothing to be written, settled or reported.
    #[inline(always)]
    pub fn holds_nothing(&self) -> bool {
        self.writes.cells.len()
            | self.moves.movers.len()
            | self.culprits.len()
            | self.deliveries.len()
            == 0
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
        if action.is_unusual {
            self.follow_at_once((world, caches), rule, cell)?;
            self.writes.cells.iter().for_each(|(cell, planes)| changed(world, cell, *planes));
            return Ok(stays_active);
        }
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
        self.moves.effects.clear();
        action.stage(&mut self.moves.effects, numbers, since);
        if !self.is_held(&caches.on(world), &to)? {
            let (carried, effects) = (&self.carried[..], &self.moves.effects[..]);
            let [left, entered] = world
                .edit([cell, &to], |planes| exchange(planes, carried, effects, [cell, &to]))?;
            self.frame.report.changed = self.frame.report.changed.union(left.union(entered));
            changed(world, cell, left);
            changed(world, &to, entered);
        }
        Ok(stays_active)
    }

    #[inline(never)]
    fn follow_at_once(
        &mut self,
        (world, caches): (&mut World, &Caches),
        rule: usize,
        cell: &Address,
    ) -> Try<()> {
        self.writes.clear();
        self.moves.clear();
        self.deliveries.clear();
        self.follow(world, rule, cell)?;
        self.resolve(&caches.on(world))?;
        self.frame.report = self.commit(world)?;
        Ok(())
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
        let target = action.target_of(&self.frame, cell);
        if !action.postings.is_empty() {
            self.deliveries.post(world, &action.postings, &self.frame, target.is_some())?;
        }
        if let Some(to) = target {
            let first = self.moves.effects.len();
            action.stage(&mut self.moves.effects, numbers, since);
            self.moves.push([cell.index, to.index], rule, first);
        } else {
            let mut held = HeldBack(&world.grid.planes, &mut self.writes.values);
            let changed = action.write(&mut held, numbers, cell, since);
            self.writes.name_cell(cell, changed);
        }
        match self.writes.cells.len() + self.moves.movers.len() {
            held @ CELLS_BETWEEN_CHECKS.. if held % CELLS_BETWEEN_CHECKS == 0 => {
                self.check_memory(world)
            }
            _ => Ok(()),
        }
    }

    #[cold]
    fn check_memory(&self, world: &World) -> Try<()> {
        let bytes = self.writes.values.len() * size_of::<Write>()
            + (self.writes.cells.len() + self.moves.movers.len()) * size_of::<Mover>();
        Ok(world.guard.allow(2 * bytes as u64, "a pass, cell by cell,")?)
    }

    /// Ends the reading: settles the moves, and fails if any cell did.
    #[inline(always)]
    pub fn resolve(&mut self, context: &Context) -> Try<()> {
        if !self.culprits.is_empty() {
            return Err(Failure::Error);
        }
        if !self.moves.movers.is_empty() {
            self.resolve_moves(context)?;
        }
        if self.deliveries.len() == 0 { Ok(()) } else { self.deliver(context.world) }
    }

    /// Additions come on top of all other writes, those of moves too.
    #[inline(never)]
    fn deliver(&mut self, world: &World) -> Try<()> {
        self.deliveries.drop_failed_moves(world, &self.moves.movers);
        self.moves.hold_back(&world.grid, &self.carried, &mut self.writes);
        self.moves.clear();
        self.deliveries.add_up(world, &mut self.writes)
    }

    /// Makes the writes.
    #[inline(always)]
    pub fn commit(&mut self, world: &mut World) -> Try<PassReport> {
        if !self.moves.movers.is_empty() {
            self.moves.hold_back(&world.grid, &self.carried, &mut self.writes);
        }
        if !self.writes.is_empty() {
            world.apply(&self.writes)?;
        }
        if self.deliveries.len() > 0 {
            world.pending.append(&mut self.deliveries.vars);
        }
        let mut report = self.frame.report;
        report.changed = self.writes.planes;
        Ok(report)
    }

    /// As [`ScalarPass::commit`], where there may be many moves, and nobody asks for each write.
    pub fn commit_in_bulk(&mut self, world: &mut World) -> Try<PassReport> {
        let mut moved = PlaneSet::default();
        if !self.moves.movers.is_empty() {
            moved = world.write(|grid| Ok(self.moves.make(grid, &self.carried)))?;
            self.moves.clear();
        }
        let mut report = self.commit(world)?;
        report.changed = report.changed.union(moved);
        Ok(report)
    }

    /// Leaves only the movers that do move.
    #[inline(never)]
    fn resolve_moves(&mut self, context: &Context) -> Try<()> {
        let (layout, kinds) = (&context.world.grid.layout, &context.world.grid.planes[KINDS].cells);
        if self.moves.movers.len() > 1 {
            self.claims.resize(layout.len(), 0);
            let mut ties = self.moves.settle_claims(&mut self.claims, &self.actions);
            ties.sort_unstable_by_key(|tie| layout.position(tie[0].to));
            for tie in ties {
                if !self.is_held(context, &layout.address_at(tie[0].to))? {
                    self.culprits = tie.iter().map(|mover| layout.position(mover.from)).collect();
                    self.culprits.sort_unstable();
                    return Err(Failure::Error);
                }
            }
        }
        let mut kept = 0;
        for nth in 0..self.moves.movers.len() {
            let mover = self.moves.movers[nth];
            let may_hold = self.holders.has(kinds.bits(mover.to));
            self.moves.movers[kept] = mover;
            kept +=
                usize::from(!(may_hold && self.is_held(context, &layout.address_at(mover.to))?));
        }
        self.moves.movers.truncate(kept);
        Ok(())
    }

    /// Whether a cell's own rule keeps others from moving into it.
    #[inline(always)]
    fn is_held(&mut self, context: &Context, cell: &Address) -> Try<bool> {
        if !self.holders.has(context.world.grid.planes[KINDS].cells.bits(cell.index)) {
            return Ok(false);
        }
        self.frame.sites[CELL.at()].at = *cell;
        let rule = self.frame.run_from(0, context)? as usize;
        let holds = |action: &Action| {
            action.holds_its_cell || action.target_of(&self.frame, cell).is_some()
        };
        Ok(rule > 0 && holds(&self.actions[rule - 1]))
    }
}
