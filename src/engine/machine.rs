//! A world, with the executors that change it and read from it.
//!
//! This is the one place that knows both them and the reference. An executor only says that
//! something failed; the reference then evaluates the same thing, and so words the error.

use std::cell::{Cell, OnceCell};
use std::sync::Arc;

use super::bytecode::{Gap, ScalarPass, Wanted};
use super::code_cache::CodeCache;
use super::context::{Caches, Context, Failure, Try};
use super::halo;
use super::scheduler::{Scheduler, Simd, repays_simd};
use super::stats::Stats;
use super::tables::{Burst, Request};
use crate::diagnostic::{Result, Span};
use crate::eval::limits::Guard;
use crate::eval::locals::Enumerator;
use crate::eval::reference::{Cells, Eval, Memo};
use crate::eval::turns::{Deed, Roster};
use crate::eval::{Options, PassReport, Place, PlanChoice, World};
use crate::grid::{Address, Column, Plane, Pos, minus, plus, positions};
use crate::plan::Method;
use crate::program::{Choice, NodeId, Program, Rule, Value};

/// What a phase keeps from one pass to the next.
pub(super) struct Turns {
    pub roster: Roster,
    pub deed: Deed,
    /// `None` if the plan is the reference.
    pub scalar: Option<ScalarPass>,
}

pub(super) struct Machine<'p> {
    pub world: World<'p>,
    pub stats: Stats,
    /// By phase, from its first pass on.
    pub turns: Vec<Option<Box<Turns>>>,
    caches: Caches,
    scheduler: Scheduler,
    memo: OnceCell<Memo>,
    false_alarms: Cell<u64>,
}

/// The copy shares the compiled code, and nothing else that is cached.
impl Clone for Machine<'_> {
    fn clone(&self) -> Self {
        let copy = Machine::of(self.world.clone(), self.caches.code.clone());
        Machine { stats: self.stats.clone(), ..copy }
    }
}

impl<'p> Machine<'p> {
    pub fn new(
        program: &'p Program,
        code: Arc<CodeCache>,
        options: &Options,
        case: i64,
        guard: Guard,
    ) -> Machine<'p> {
        Machine::of(World::new(program, options, case, guard), code)
    }

    pub fn of(world: World<'p>, code: Arc<CodeCache>) -> Machine<'p> {
        Machine {
            caches: Caches::new(world.program, code),
            world,
            stats: Stats::default(),
            turns: Vec::new(),
            scheduler: Scheduler::default(),
            memo: OnceCell::new(),
            false_alarms: Cell::new(0),
        }
    }

    #[inline]
    pub fn context(&self) -> Context<'_> {
        self.caches.on(&self.world)
    }

    pub fn code(&self) -> &Arc<CodeCache> {
        &self.caches.code
    }

    /// Evaluates the source of a choice.
    pub fn values_of(&self, choice: &Choice) -> Result<Enumerator> {
        let by_bytecode = |context: Context| {
            let mut values = Enumerator::default();
            values.begin(&choice.clause, &context).map(|()| values)
        };
        self.evaluate(choice.span, by_bytecode, |eval| eval.values_of(&choice.clause))
    }

    pub fn reference(&self) -> Eval<'_> {
        Eval::new(&self.world, self.memo.get_or_init(|| Memo::new(self.world.program)))
    }

    #[inline]
    pub fn is_reference(&self) -> bool {
        self.world.plan == PlanChoice::Reference
    }

    pub fn stats(&self) -> Stats {
        let mut stats = self.stats.clone();
        stats.plan = match self.world.plan {
            PlanChoice::Auto | PlanChoice::Bytecode => self.context().plan().style.name(),
            PlanChoice::Bfs => "bfs",
            PlanChoice::Stepwise => "stepwise",
            PlanChoice::Reference => "reference",
        };
        (stats.declined, stats.false_alarms) =
            (self.caches.declined.borrow().clone(), self.false_alarms.get());
        stats.searches = self.caches.searches.stats.borrow().clone();
        (stats.steps, stats.grid_bytes) = (self.world.time() as u64, self.world.grid.bytes());
        stats
    }

    /// Evaluates something by bytecode, or by the reference if that is the plan or bytecode fails.
    #[inline(always)]
    fn evaluate<T>(
        &self,
        statement: Span,
        by_bytecode: impl FnOnce(Context) -> Try<T>,
        by_reference: impl FnOnce(Eval) -> Result<T>,
    ) -> Result<T> {
        match (!self.is_reference()).then(|| by_bytecode(self.context())) {
            Some(Ok(result)) => Ok(result),
            Some(Err(Failure::Limit(error))) => Err(error),
            _ => by_reference(self.reference().within(statement))
                .inspect(|_| self.note_false_alarm()),
        }
    }

    /// The reference has found no error. Unless it is the plan, that is a fault of the bytecode,
    /// which only costs time since the reference's result stands.
    pub fn note_false_alarm(&self) {
        self.false_alarms.update(|count| count + u64::from(!self.is_reference()));
    }

    /// The value of a whole-grid node. An error is underlined within `statement` if it can be.
    #[inline]
    pub fn whole(&self, node: NodeId, statement: Span) -> Result<Value> {
        self.evaluate(statement, |context| context.whole(node), |eval| eval.whole(node))
    }

    /// As [`Machine::whole`], where an error needs no words.
    #[inline]
    pub fn peek(&self, node: NodeId) -> Option<Value> {
        if self.is_reference() {
            self.reference().whole(node).ok()
        } else {
            self.context().whole(node).ok()
        }
    }

    /// Whether a whole-grid condition holds, or is left out.
    #[inline(always)]
    pub fn allows(&self, condition: Option<NodeId>, statement: Span) -> Result<bool> {
        match condition {
            None => Ok(true),
            Some(condition) => Ok(self.whole(condition, statement)?.is_true()),
        }
    }

    pub fn value(&self, node: NodeId, cell: Pos, statement: Span) -> Result<Value> {
        let place = Place::at(cell);
        self.evaluate(
            statement,
            |context| context.value(node, &place),
            |eval| eval.value(node, &place),
        )
    }

    /// `None` if the value is missing at this cell.
    pub fn value_if_present(
        &self,
        node: NodeId,
        cell: Pos,
        statement: Span,
    ) -> Result<Option<Value>> {
        let place = Place::at(cell);
        let by_bytecode = |context: Context| match context.value(node, &place) {
            Err(Failure::Missing(Gap::Own | Gap::Neighbour)) => Ok(None),
            other => other.map(Some),
        };
        self.evaluate(statement, by_bytecode, |eval| eval.value_if_present(node, &place))
    }

    /// Makes the layout fit the ranges, whose sizes may have been read after the grid.
    pub fn fit_layout(&mut self) -> Result<()> {
        let (layout, is_endless) = (&self.world.grid.layout, self.world.is_endless());
        let (halo, had) = (halo::wanted(&self.context()), layout.halo);
        if (0..3)
            .any(|axis| halo[axis] > had[axis] && (!is_endless || halo[axis] <= layout.slab[axis]))
        {
            self.lay_out(std::array::from_fn(|axis| had[axis].max(halo[axis])))?;
        }
        if is_endless {
            let reach = halo::reach(&self.context());
            self.world.rebuild(|grid| grid.require_reach(reach))?;
        }
        Ok(())
    }

    pub fn lay_out(&mut self, mut halo: [usize; 3]) -> Result<()> {
        if self.world.is_endless() {
            halo = std::array::from_fn(|axis| halo[axis].min(self.world.grid.layout.slab[axis]));
        }
        self.world.rebuild(|grid| grid.lay_out(halo))
    }

    /// One pass of a phase's rules.
    #[inline(always)]
    pub fn pass(&mut self, phase: usize) -> Result<PassReport> {
        match self.scheduler.short_pass(&mut self.world, &self.caches, &mut self.stats, phase) {
            Some(Ok(report)) => Ok(report),
            Some(Err(failure)) => self.word_failure(failure, phase),
            None => self.long_pass(phase),
        }
    }

    #[inline(never)]
    fn long_pass(&mut self, phase: usize) -> Result<PassReport> {
        let rules = &self.world.program.phases[phase].rules;
        if rules.is_empty() {
            return Ok(PassReport::default());
        } else if self.is_reference() {
            return self.by_reference(rules, &[], Cells::All);
        }
        match self.scheduler.pass(&mut self.world, &self.caches, &mut self.stats, phase) {
            Ok(report) => Ok(report),
            Err(failure) => self.word_failure(failure, phase),
        }
    }

    #[cold]
    fn word_failure(&mut self, failure: Failure, phase: usize) -> Result<PassReport> {
        if let Failure::Limit(error) = failure {
            return Err(error);
        }
        let culprits = std::mem::take(&mut self.scheduler).culprits(phase).to_vec();
        self.by_reference(&self.world.program.phases[phase].rules, &culprits, Cells::All)
    }

    /// It first tries the `culprits`, at which an error is expected.
    #[cold]
    pub fn by_reference(
        &mut self,
        rules: &[Rule],
        culprits: &[Pos],
        cells: Cells,
    ) -> Result<PassReport> {
        self.reference().draft(rules, Cells::Listed(culprits))?;
        let report = self.reference().draft(rules, cells)?.commit(&mut self.world)?;
        if matches!(cells, Cells::All) {
            self.stats.count(Method::Reference, 1, self.world.grid.layout.cells() as u64);
        }
        self.note_false_alarm();
        Ok(report)
    }

    /// Makes the passes asked for, or the first few of them, if it is a kernel's turn.
    #[inline(always)]
    pub fn burst(&mut self, request: Request) -> Result<Option<Burst>> {
        self.scheduler.burst(&mut self.world, &self.caches, &mut self.stats, request)
    }

    #[inline(always)]
    pub fn may_walk(&self) -> bool {
        self.scheduler.may_walk(&self.world)
    }

    pub fn walk(&mut self, wanted: &Wanted) -> Result<bool> {
        self.scheduler.walk(&mut self.world, &self.caches, &mut self.stats, wanted)
    }

    #[inline]
    pub fn awaits_a_kernel(&self) -> bool {
        self.scheduler.awaits_a_kernel()
    }

    /// Applies a `start` whose only tests name this cell, and says whether that went well.
    #[inline(always)]
    pub fn start_at(
        &mut self,
        rule: &Rule,
        scalar: &mut Option<ScalarPass>,
        cell: &Address,
    ) -> bool {
        let scalar = match scalar {
            Some(scalar) => scalar,
            none => none.insert(ScalarPass::untested(&self.context(), rule)),
        };
        scalar.visit_and_write((&mut self.world, &self.caches), cell, |_, _, _| ()).is_ok()
    }

    /// Applies a `start`, which can match only from `low` to `high`. `scalar` is its own.
    #[inline]
    pub fn start(
        &mut self,
        rule: &Rule,
        scalar: &mut Option<ScalarPass>,
        [low, high]: [Pos; 2],
    ) -> Result<()> {
        let (rules, within) = (std::slice::from_ref(rule), Cells::Within(low, high));
        if self.world.is_endless() {
            // A new layout keeps no tile that is all blank.
            let reach =
                if rule.movement().is_some() { halo::reach(&self.context()) } else { [0; 3] };
            self.world.rebuild(|grid| grid.cover(minus(low, reach), plus(high, reach)))?;
        }
        if self.is_reference() {
            return self.by_reference(rules, &[], within).map(drop);
        }
        let scalar = scalar.get_or_insert_with(|| ScalarPass::new(&self.context(), rules));
        match self.start_by_executors(rules, scalar, [low, high]) {
            Ok(()) => Ok(()),
            Err(Failure::Limit(error)) => Err(error),
            Err(Failure::Error | Failure::Missing(_)) => {
                self.by_reference(rules, &[], within).map(drop)
            }
        }
    }

    fn start_by_executors(
        &mut self,
        rules: &[Rule],
        scalar: &mut ScalarPass,
        [low, high]: [Pos; 2],
    ) -> Try<()> {
        let (world, context) = (&self.world, self.context());
        let cells: i64 = (0..3).map(|axis| high[axis] - low[axis] + 1).product();
        scalar.begin();
        if repays_simd(world, scalar, cells as u64) && !world.is_endless() {
            return Simd::new(false).pass(&mut self.world, &self.caches, scalar, rules).map(drop);
        } else {
            for cell in positions(low, high).filter_map(|pos| world.grid.layout.address(pos)) {
                world.spend(1)?;
                scalar.visit(&context, &cell)?;
            }
        }
        scalar.resolve(&context)?;
        scalar.commit(&mut self.world).map(drop)
    }

    /// A node's value at every stored cell, as a plane that holds `blank` elsewhere.
    pub fn plane(&self, node: NodeId, blank: Value, statement: Span) -> Result<Plane> {
        let value = |cell| self.value(node, cell, statement).map(Some);
        Ok(self.planes(node, blank, value)?.0)
    }

    /// As [`Machine::plane`], with a mask of the missing values that is unused if there are none.
    pub fn plane_with_mask(
        &self,
        node: NodeId,
        blank: Value,
        statement: Span,
    ) -> Result<(Plane, Plane)> {
        self.planes(node, blank, |cell| self.value_if_present(node, cell, statement))
    }

    fn planes(
        &self,
        node: NodeId,
        blank: Value,
        value_at: impl Fn(Pos) -> Result<Option<Value>>,
    ) -> Result<(Plane, Plane)> {
        let (len, mut mask) = (self.world.grid.layout.len(), Plane::unused());
        if let Some(plane) = self.context().plane_by_simd(node, blank.clone()) {
            return Ok((plane, mask));
        }
        let mut plane = Plane::filled(blank, len);
        for (index, cell) in self.world.cells() {
            self.world.spend(1)?;
            let value = value_at(cell)?;
            if value.is_none() {
                if !mask.is_used() {
                    mask = Plane::filled(Value::Truth(false), len);
                }
                mask.set_bits(index, 1);
            }
            plane.set_bits(index, value.map_or(0, |value| value.bits()));
        }
        Ok((plane, mask))
    }

    /// A node's values over a box, in reading order.
    pub fn column(
        &self,
        node: NodeId,
        corner: Pos,
        size: [usize; 3],
        statement: Span,
    ) -> Result<Column> {
        let (layout, ty) = (&self.world.grid.layout, self.world.program.graph[node].ty);
        let is_large = size.iter().product::<usize>() > layout.cells() / 64;
        if is_large
            && !self.world.is_endless()
            && let Some(plane) = self.context().plane_by_simd(node, Value::from_code(0, ty))
        {
            return Ok(plane.cut(layout, corner, size));
        }
        let mut column = Column::of(ty);
        for cell in positions(corner, plus(corner, size.map(|side| side as i64 - 1))) {
            self.world.spend(1)?;
            column.push(&self.value(node, cell, statement)?);
        }
        Ok(column)
    }
}
