//! One per-cell value as SIMD code, with its fallback lanes left to bytecode.

use super::batches::{Chunk, Words};
use super::bitset::CellList;
use super::compiled::{Purpose, SimdCode};
use super::wake::{Grain, Work};
use crate::engine::context::Context;
use crate::engine::simd::{Code, Lanes, Lowering, Reg, Term};
use crate::eval::Place;
use crate::eval::fold::identity;
use crate::grid::{Address, Pos};
use crate::program::{Fold, NodeId, Program, RangeId, Uses, Value};

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) enum CellTerm {
    Term(Term),
    /// Whether the cell at this offset is in the range and passes the test; or what it costs to
    /// enter, which is 0 where it does not.
    Link {
        via: RangeId,
        offset: Pos,
        test: NodeId,
        cost: Option<NodeId>,
    },
}

impl CellTerm {
    pub fn of(node: NodeId) -> CellTerm {
        CellTerm::all(&[], node)
    }

    /// Whether the filters hold, and then the last test.
    pub fn all(filters: &[NodeId], last: NodeId) -> CellTerm {
        CellTerm::Term(Term { fold: Fold::Any, value: last, filters: filters.to_vec() })
    }

    pub fn uses(&self, program: &Program) -> Uses {
        match self {
            CellTerm::Term(term) => program.uses(term.filters.iter().copied().chain([term.value])),
            CellTerm::Link { via, test, cost, .. } => {
                program.graph[*via].uses | program.uses(cost.iter().copied().chain([*test]))
            }
        }
    }

    /// All that it is made from.
    pub(super) fn nodes(&self, program: &Program) -> Vec<NodeId> {
        match *self {
            CellTerm::Term(ref term) => term.nodes().collect(),
            CellTerm::Link { via, test, cost, .. } => {
                program.graph.nodes_in(via).into_iter().chain(cost).chain([test]).collect()
            }
        }
    }

    pub(super) fn lower(&self, context: &Context, lowering: &mut Lowering) -> Lanes {
        match *self {
            CellTerm::Term(ref term) => lowering.term(term),
            CellTerm::Link { via, offset, test, cost } => {
                let Ok(shape) = context.shape(via) else {
                    return lowering.or_fallback(Lanes::valid(Code::FALSE), Code::TRUE);
                };
                let (there, linked) =
                    (Place { cell: offset, owner: [0; 3], offset }, lowering.links(&shape, offset));
                let passes = lowering.all(linked, &[test], &there);
                let Some(cost) = cost else { return passes };
                let free = lowering.code.constant(&Value::from_code(0, context.node(cost).ty));
                let cost = lowering.value(cost, &there);
                let cost = lowering.select(passes.reg, cost, Lanes::valid(free));
                lowering.or_fallback(cost, passes.fallback)
            }
        }
    }

    /// Its value at a fallback lane, by bytecode. Links are left to bytecode whole, or not at all.
    pub(super) fn eval_fallback(&self, context: &Context, index: usize) -> Option<Value> {
        let CellTerm::Term(term) = self else { return None };
        context.world.spend(1).ok()?;
        context.term_at(term, context.world.grid.layout.address_at(index))
    }
}

impl Context<'_> {
    pub(super) fn term_at(&self, term: &Term, cell: Address) -> Option<Value> {
        for &filter in &term.filters {
            if !self.value_at(filter, cell).ok()?.is_true() {
                return Some(identity(term.fold, self.node(term.value).ty));
            }
        }
        self.value_at(term.value, cell).ok()
    }
}

/// Whether so many cells fall back that a plane of each query on a region would be quicker.
pub(super) fn is_worth_a_plane(context: &Context, simd: &SimdCode, fallback: &CellList) -> bool {
    let spare = context.world.tuning.thresholds.region_fallbacks;
    simd.compiled.needs.deferred_regions
        && fallback.len() > context.world.grid.layout.cells() / 256 + spare
}

/// The code of a formula, built anew whenever it no longer fits.
#[derive(Default)]
pub(super) struct TermCode {
    code: Option<SimdCode>,
    wants_planes: bool,
    /// The cells that the last run left to the caller.
    pub fallback: CellList,
}

impl TermCode {
    /// The code as it must be now, and the register of its result.
    pub fn current(&mut self, context: &Context, formula: &CellTerm) -> (&mut SimdCode, Reg) {
        self.code.take_if(|simd| !simd.refresh(context));
        let purpose = || Purpose::CellTerm(formula.clone(), self.wants_planes);
        let simd = self.code.get_or_insert_with(|| SimdCode::new(context, purpose(), &[]));
        let result = simd.compiled.result.reg;
        // No log tells of new draws.
        simd.waker.is_stale |= formula.uses(context.world.program).contains(Uses::DRAW);
        (simd, result)
    }

    pub fn is_valid(&self) -> bool {
        self.code.as_ref().is_some_and(|simd| simd.compiled.result.fallback == Code::FALSE)
    }

    /// Runs the current code, on what has `changed` or else on all, and gives `visit` the valid
    /// lanes. `false` asks the caller to start again from [`TermCode::current`], for better code.
    pub fn run(
        &mut self,
        context: &Context,
        changed: Option<Grain>,
        mut visit: impl FnMut(&Chunk, &Words) + Send,
    ) -> Option<bool> {
        let (simd, fallback) = (self.code.as_mut()?, &mut self.fallback);
        let lanes = simd.compiled.result;
        let work = changed.map_or(Work::All, |grain| simd.wake(context, fallback, grain));
        fallback.clear();
        simd.run_alone(context, context.share(&work), |chunk| {
            visit(chunk, &chunk.valid(lanes.fallback, fallback))
        })?;
        let starts_again = is_worth_a_plane(context, simd, fallback);
        if starts_again {
            (self.code, self.wants_planes) = (None, true);
        }
        Some(!starts_again)
    }
}
