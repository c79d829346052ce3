//! One per-cell value as vector code, with the cells that it doubts settled by the reference.

use super::Context;
use super::batches::{Chunk, Words};
use super::bits::Found;
use super::kernel::Kernel;
use super::wake::{Grain, Work};
use crate::engine::reference::Place;
use crate::engine::reference::fold::identity;
use crate::engine::vector::{Code, Lanes, Lowering, Reg, Term};
use crate::grid::Pos;
use crate::program::{Fold, NodeId, Program, RangeId, Uses, Value};

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) enum Formula {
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

impl Formula {
    pub fn of(node: NodeId) -> Formula {
        Formula::all(&[], node)
    }

    /// Whether the filters hold, and then the last test.
    pub fn all(filters: &[NodeId], last: NodeId) -> Formula {
        Formula::Term(Term { fold: Fold::Any, value: last, filters: filters.to_vec() })
    }

    pub fn uses(&self, program: &Program) -> Uses {
        match self {
            Formula::Term(term) => program.uses(term.filters.iter().copied().chain([term.value])),
            Formula::Link { via, test, cost, .. } => {
                program.graph[*via].uses | program.uses(cost.iter().copied().chain([*test]))
            }
        }
    }

    fn lower(&self, context: &Context, lowering: &mut Lowering) -> Lanes {
        match *self {
            Formula::Term(ref term) => lowering.term(term),
            Formula::Link { via, offset, test, cost } => {
                let Ok(shape) = context.eval.shape(via) else {
                    return lowering.doubted(Lanes::sure(Code::FALSE), Code::TRUE);
                };
                let (there, linked) =
                    (Place { cell: offset, owner: [0; 3], offset }, lowering.links(&shape, offset));
                let passes = lowering.all(linked, &[test], &there);
                let Some(cost) = cost else { return passes };
                let free = lowering.code.constant(&Value::from_code(0, context.eval.node(cost).ty));
                let cost = lowering.value(cost, &there);
                let cost = lowering.select(passes.reg, cost, Lanes::sure(free));
                lowering.doubted(cost, passes.doubt)
            }
        }
    }

    /// Its value by the reference. Links are left to the reference whole, or not at all.
    pub fn settle(&self, context: &Context, index: usize) -> Option<Value> {
        let Formula::Term(term) = self else { return None };
        let (eval, place) = (context.eval, Place::at(context.world.grid.layout.position(index)));
        context.world.spend(1).ok()?;
        for &filter in &term.filters {
            if !eval.holds(filter, &place).ok()? {
                return Some(identity(term.fold, eval.node(term.value).ty));
            }
        }
        eval.value(term.value, &place).ok()
    }
}

/// Whether so many cells are in doubt that a plane of each query on a region would be quicker.
pub(super) fn is_worth_a_plane(context: &Context, kernel: &Kernel, doubted: &Found) -> bool {
    let spare = if context.world.tuning.eager { 2 } else { 16 };
    kernel.needs.doubted_regions && doubted.len() > context.world.grid.layout.cells() / 256 + spare
}

/// The code of a formula, built anew whenever it no longer fits.
#[derive(Default)]
pub(super) struct Compiled {
    code: Option<(Kernel, Lanes)>,
    wants_planes: bool,
    /// The cells that the last run left to the caller.
    pub doubted: Found,
}

impl Compiled {
    /// The code as it must be now, and the register of its result.
    pub fn current(&mut self, context: &Context, formula: &Formula) -> (&mut Kernel, Reg) {
        self.code.take_if(|code| !code.0.refresh(context));
        let doubts_regions = !self.wants_planes && matches!(formula, Formula::Term(_));
        let (kernel, lanes) = self.code.get_or_insert_with(|| {
            Kernel::new(context, doubts_regions, |lowering| {
                let lanes = formula.lower(context, lowering);
                (lanes, vec![lanes.reg, lanes.doubt])
            })
        });
        // No log tells of new draws.
        kernel.waker.is_stale |= formula.uses(context.world.program).contains(Uses::DRAW);
        (kernel, lanes.reg)
    }

    pub fn is_sure(&self) -> bool {
        self.code.as_ref().is_some_and(|code| code.1.doubt == Code::FALSE)
    }

    /// Runs the current code, on what has `changed` or else on all, and gives `visit` the lanes of which it is sure. `false` asks the
    /// caller to start again from [`Compiled::current`], for better code.
    pub fn run(
        &mut self,
        context: &Context,
        changed: Option<Grain>,
        mut visit: impl FnMut(&Chunk, &Words) + Send,
    ) -> Option<bool> {
        let ((kernel, lanes), doubted) = (self.code.as_mut()?, &mut self.doubted);
        let work = changed.map_or(Work::All, |grain| kernel.wake(context, doubted, grain));
        doubted.clear();
        kernel.run_alone(context, context.share(&work), |chunk| {
            visit(chunk, &chunk.sure(lanes.doubt, doubted))
        })?;
        let starts_again = is_worth_a_plane(context, kernel, doubted);
        if starts_again {
            (self.code, self.wants_planes) = (None, true);
        }
        Some(!starts_again)
    }
}
