//! A world, and the chosen plan's way of changing it and reading from it.

use super::guard::Guard;
use super::kernels::{Kernels, Request};
use super::reach::Reaches;
use super::reference::{Cells, Eval, Memo, PassReport, Place};
use super::stats::{Method, Stats};
use super::world::World;
use super::{Options, PlanChoice};
use crate::diagnostic::{Result, Span};
use crate::grid::{Column, Plane, Pos, plus};
use crate::plan::{self, Plan};
use crate::program::{NodeId, Program, Rule, Value};

/// Past this, a halo would cost more memory than it saves time.
const WIDEST_HALO: [i64; 2] = [32, 4];

pub(super) struct Machine<'p> {
    pub world: World<'p>,
    pub stats: Stats,
    pub choice: PlanChoice,
    threads: usize,
    memo: Memo,
    kernels: Kernels,
}

/// The copy starts with nothing cached.
impl Clone for Machine<'_> {
    fn clone(&self) -> Self {
        Machine {
            world: self.world.clone(),
            memo: Memo::new(self.world.program),
            kernels: Kernels::default(),
            ..*self
        }
    }
}

/// Several passes of one phase that were made in one go.
#[derive(Clone, Copy, Debug)]
pub(super) struct Burst {
    /// At least 1. None but the last proved the grid stable.
    pub passes: i64,
    /// The number, from 1, of the last pass that changed a cell; 0 if none did.
    pub last_busy: i64,
    /// `changed` covers all the passes, and the rest is about the last.
    pub report: PassReport,
}

impl<'p> Machine<'p> {
    pub fn new(program: &'p Program, options: &Options, case: i64, guard: Guard) -> Machine<'p> {
        let mut stats = Stats::default();
        stats.plan = match options.plan {
            PlanChoice::Auto => plan::choose(program).name(),
            PlanChoice::Bfs => Plan::Bfs.name(),
            PlanChoice::Stepwise => "stepwise",
            PlanChoice::Reference => "reference",
        };
        Machine {
            world: World::new(program, options, case, guard),
            stats,
            choice: options.plan,
            threads: options.threads,
            memo: Memo::new(program),
            kernels: Kernels::default(),
        }
    }

    pub fn eval(&self) -> Eval<'_> {
        Eval { world: &self.world, memo: &self.memo, shortcuts: None, statement: Span::default() }
    }

    /// The halo that the plan wants, as far as the constants read so far tell.
    pub fn halo(&self) -> [usize; 3] {
        if self.choice == PlanChoice::Reference {
            return [0; 3];
        }
        let widest = WIDEST_HALO[usize::from(self.world.program.is_3d)];
        Reaches::new(&self.eval()).most.map(|reach| reach.min(widest) as usize)
    }

    /// Makes the layout fit the ranges, whose sizes may have been read after the grid.
    pub fn fit_layout(&mut self) -> Result<()> {
        let (halo, had) = (self.halo(), self.world.grid.layout.halo);
        if (0..3).any(|axis| {
            halo[axis] > had[axis]
                && (!self.world.is_endless() || halo[axis] <= self.world.grid.layout.slab[axis])
        }) {
            self.lay_out(std::array::from_fn(|axis| had[axis].max(halo[axis])))?;
        }
        if self.world.is_endless() {
            let reach = Reaches::new(&self.eval()).most;
            let grown = self.world.grid.require_reach(reach);
            self.world.forget_results();
            self.world.within_memory(grown)?;
        }
        Ok(())
    }

    pub fn lay_out(&mut self, halo: [usize; 3]) -> Result<()> {
        let slab = self.world.grid.layout.slab;
        let halo = if self.world.is_endless() {
            std::array::from_fn(|axis| halo[axis].min(slab[axis]))
        } else {
            halo
        };
        let moved = self.world.grid.lay_out(halo);
        self.world.forget_results();
        self.world.within_memory(moved)
    }

    /// One pass of a phase's rules.
    pub fn pass(&mut self, phase: usize) -> Result<PassReport> {
        let rules = &self.world.program.phases[phase].rules;
        if rules.is_empty() {
            return Ok(PassReport::default());
        }
        self.stats.count(Method::Reference, 1, self.world.grid.layout.cells() as u64);
        self.eval().draft(rules, Cells::All)?.commit(&mut self.world)
    }

    /// Makes from 1 to `most` passes of a phase that has no `set`, if a kernel for whole runs of
    /// passes suits it now. With `as_steps`, pass `n` is made as step `time + n`; the caller then
    /// moves the clock. It ends early at a pass that proves the grid stable.
    pub fn burst(&mut self, phase: usize, most: i64, as_steps: bool) -> Result<Option<Burst>> {
        let request = Request { choice: self.choice, threads: self.threads, phase, most, as_steps };
        self.kernels.burst(&mut self.world, &self.memo, &mut self.stats, request)
    }

    /// Applies a `start`, which can match only from `low` to `high`.
    pub fn start(&mut self, rule: &Rule, low: Pos, high: Pos) -> Result<()> {
        self.eval()
            .draft(std::slice::from_ref(rule), Cells::Within(low, high))?
            .commit(&mut self.world)?;
        Ok(())
    }

    /// A node's value at every stored cell, as a plane that holds `blank` elsewhere.
    pub fn plane(&self, node: NodeId, blank: Value, statement: Span) -> Result<Plane> {
        let (eval, layout) = (self.eval().within(statement), &self.world.grid.layout);
        let mut plane = Plane::filled(blank, layout.len());
        for (index, cell) in self.world.cells() {
            self.world.spend(1)?;
            plane.set(index, &eval.value(node, &Place::at(cell))?);
        }
        Ok(plane)
    }

    /// A node's values over a box, in reading order.
    pub fn column(
        &self,
        node: NodeId,
        corner: Pos,
        size: [usize; 3],
        statement: Span,
    ) -> Result<Column> {
        let eval = self.eval().within(statement);
        let mut column = Column::of(eval.node(node).ty);
        for cell in crate::grid::positions(corner, plus(corner, size.map(|side| side as i64 - 1))) {
            self.world.spend(1)?;
            column.push(&eval.value(node, &Place::at(cell))?);
        }
        Ok(column)
    }
}
