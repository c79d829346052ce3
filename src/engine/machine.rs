//! A world, and the chosen plan's way of changing it and reading from it.

use super::fast::{Fast, Pass};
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
use crate::program::{Edges, NodeId, Program, Rule, Type, Value};

/// A halo may make the grid this many times as large, or as large as the spare cells. What looks
/// farther than the halo is left to the reference.
const MOST_PADDING: usize = 5;
const SPARE_CELLS: usize = 1 << 18;
const WIDEST_TILE: i64 = 512;

pub(super) struct Machine<'p> {
    pub world: World<'p>,
    pub stats: Stats,
    pub choice: PlanChoice,
    threads: usize,
    memo: Memo,
    kernels: Kernels,
    fast: Fast,
    /// By phase.
    passes: Vec<Pass>,
}

/// The copy starts with nothing cached.
impl Clone for Machine<'_> {
    fn clone(&self) -> Self {
        Machine {
            world: self.world.clone(),
            memo: Memo::new(self.world.program),
            kernels: Kernels::default(),
            fast: Fast::new(self.choice, self.threads),
            passes: Vec::new(),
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
            fast: Fast::new(options.plan, options.threads),
            passes: Vec::new(),
        }
    }

    pub fn eval(&self) -> Eval<'_> {
        self.fast.eval(&self.world, &self.memo)
    }

    /// The halo that the plan wants, as far as the constants read so far tell.
    pub fn halo(&self) -> [usize; 3] {
        if self.choice == PlanChoice::Reference {
            return [0; 3];
        }
        let (reach, size) = (Reaches::new(&self.eval()).most, self.world.grid.size);
        let up_to = |widest: i64| reach.map(|reach| reach.min(widest) as usize);
        // An endless plane's tiles are made to suit the halo, whatever size was read.
        if matches!(self.world.program.edges, Edges::Grow(_)) && !self.world.program.is_3d {
            return up_to(WIDEST_TILE);
        }
        let padded = |halo: [usize; 3]| {
            (0..3).fold(1, |cells: usize, axis| cells.saturating_mul(size[axis] + 2 * halo[axis]))
        };
        let room = padded([0; 3]).saturating_mul(MOST_PADDING).max(SPARE_CELLS);
        let mut halo = (2..=16)
            .rev()
            .map(|bits| up_to(1 << bits))
            .find(|&halo| padded(halo) <= room)
            .unwrap_or(up_to(2));
        // Rows of floats that start alike in a line of the cache are read much faster.
        let has_floats = self.world.program.fields.iter().any(|field| field.ty == Type::Float);
        if has_floats && halo[2] > 0 && size[2] >= 256 && !self.world.is_endless() {
            let row = size[2] + 2 * halo[2];
            halo[2] += (row.next_multiple_of(8) - row) / 2;
        }
        halo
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
        if self.fast.suits(&self.world) {
            if self.passes.is_empty() {
                let is_busy = self.choice != PlanChoice::Bfs
                    && plan::choose(self.world.program).writes_everywhere();
                self.passes.resize_with(self.world.program.phases.len(), || Pass::new(is_busy));
            }
            return self.passes[phase].make(
                &self.fast,
                &mut self.world,
                &self.memo,
                rules,
                &mut self.stats,
            );
        }
        self.stats.count(Method::Reference, 1, self.world.grid.layout.cells() as u64);
        self.eval().draft(rules, Cells::All)?.commit(&mut self.world)
    }

    /// Makes from 1 to `most` passes of a phase that has no `set`, if a kernel for whole runs of
    /// passes suits it now. With `as_steps` each is a whole step, of all phases: the `n`th is made
    /// as step `time + n`, and the caller then moves the clock. It ends early at a pass that proves
    /// the grid stable, and at a step after which a stop that looks at the grid may hold.
    pub fn burst(&mut self, phase: usize, most: i64, as_steps: bool) -> Result<Option<Burst>> {
        let request = Request { choice: self.choice, threads: self.threads, phase, most, as_steps };
        self.kernels.burst(&mut self.world, &self.memo, &mut self.stats, request)
    }

    /// Applies a `start`, which can match only from `low` to `high`.
    pub fn start(&mut self, rule: &Rule, low: Pos, high: Pos) -> Result<()> {
        let (rules, world) = (std::slice::from_ref(rule), &self.world);
        let cells: i64 = (0..3).map(|axis| high[axis] - low[axis] + 1).product();
        // Vector code covers the whole grid, but is that much quicker for each cell.
        let is_large = cells as usize > world.grid.layout.cells() / 512 + 100 || world.tuning.eager;
        if is_large && self.fast.suits_queries(world) && !world.is_endless() {
            Pass::default().make(
                &self.fast,
                &mut self.world,
                &self.memo,
                rules,
                &mut Stats::default(),
            )?;
        } else {
            self.eval().draft(rules, Cells::Within(low, high))?.commit(&mut self.world)?;
        }
        // Vector code takes a kind that no rule changes to be lasting, but a `start` may change it.
        self.world.forget_results();
        Ok(())
    }

    /// A node's value at every stored cell, as a plane that holds `blank` elsewhere.
    pub fn plane(&self, node: NodeId, blank: Value, statement: Span) -> Result<Plane> {
        let (eval, layout) = (self.eval().within(statement), &self.world.grid.layout);
        if let Some(plane) = self.fast.plane(&eval, node, blank.clone()) {
            return Ok(plane);
        }
        let mut plane = Plane::filled(blank, layout.len());
        for (index, cell) in self.world.cells() {
            self.world.spend(1)?;
            plane.set(index, &eval.value(node, &Place::at(cell))?);
        }
        Ok(plane)
    }

    /// As [`Machine::plane`], with a mask of the missing values that is unused if there are none.
    pub fn plane_with_mask(
        &self,
        node: NodeId,
        blank: Value,
        statement: Span,
    ) -> Result<(Plane, Plane)> {
        let (eval, layout) = (self.eval().within(statement), &self.world.grid.layout);
        let mut mask = Plane::unused();
        if let Some(plane) = self.fast.plane(&eval, node, blank.clone()) {
            return Ok((plane, mask));
        }
        let (mut plane, zero) =
            (Plane::filled(blank, layout.len()), Value::from_code(0, eval.node(node).ty));
        for (index, cell) in self.world.cells() {
            self.world.spend(1)?;
            let value = eval.value_if_present(node, &Place::at(cell))?;
            if value.is_none() {
                if !mask.is_used() {
                    mask = Plane::filled(Value::Truth(false), layout.len());
                }
                mask.set(index, &Value::Truth(true));
            }
            plane.set(index, value.as_ref().unwrap_or(&zero));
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
        let eval = self.eval().within(statement);
        let (layout, blank) = (&self.world.grid.layout, Value::from_code(0, eval.node(node).ty));
        let is_large = size.iter().product::<usize>() > layout.cells() / 64;
        if is_large
            && !self.world.is_endless()
            && let Some(plane) = self.fast.plane(&eval, node, blank)
        {
            return Ok(plane.cut(layout, corner, size));
        }
        let mut column = Column::of(eval.node(node).ty);
        for cell in crate::grid::positions(corner, plus(corner, size.map(|side| side as i64 - 1))) {
            self.world.spend(1)?;
            column.push(&eval.value(node, &Place::at(cell))?);
        }
        Ok(column)
    }
}
