//! The general fast plans: vector code, run only where something may have changed.
//!
//! Stepwise and BFS differ in what they [`wake`]: whole blocks of memory, or single cells. Beside
//! the passes, this keeps up whatever rules and stops ask of the whole grid: [`totals`],
//! [`regions`], [`paths`] and the planes of large [`ranges`].
//!
//! Nothing here words an error. What fails, or has no fast form, gives `None` and is left to the
//! reference.

mod batches;
mod bits;
mod formula;
mod kept;
mod kernel;
mod links;
mod marking;
mod marks;
mod movers;
mod pass;
mod paths;
mod planes;
mod ranges;
mod regions;
mod second;
mod totals;
mod wake;
mod writes;

use std::cell::{OnceCell, Ref, RefCell};

use rustc_hash::FxHashMap;

pub(super) use pass::Pass;

use super::PlanChoice;
use super::reference::{Eval, Memo, Shortcuts};
use super::vector::{Recipe, Supplier, Uniform};
use super::world::World;
use crate::diagnostic::Span;
use crate::grid::{Bounds, Plane, Pos, Width};
use crate::plan::KindTests;
use crate::program::{KindId, NodeId, Op, Program, RangeId, Type, Value};
use bits::Bits;
use formula::Formula;
use kept::Store;

/// Over fewer cells, the reference answers a query sooner than code for it could be built. Steps
/// count too, since each asks again.
const FEWEST_CELLS: u64 = 100;

/// All that the fast plans keep between passes, but for the passes' own code.
#[derive(Default)]
pub(super) struct Fast {
    choice: PlanChoice,
    threads: usize,
    /// A bit for each place in memory that holds a cell, and the layout that this is true of.
    cells: RefCell<(Bits, (u64, usize))>,
    marks: RefCell<marks::Marks>,
    assumed: RefCell<FxHashMap<Uniform, Bounds>>,
    lasting: OnceCell<Vec<bool>>,
    markings: Store<Formula, marking::Marking>,
    views: Store<Formula, planes::View>,
    derived: Store<Recipe, Plane>,
    totals: Store<NodeId, totals::Partials>,
    regions: Store<RangeId, regions::Regions>,
    answers: Store<NodeId, regions::Answers>,
    searches: Store<NodeId, paths::Searches>,
}

impl Fast {
    pub fn new(choice: PlanChoice, threads: usize) -> Fast {
        Fast { choice, threads, ..Fast::default() }
    }

    /// Whether a fast plan was asked for, and can number the cells in 32 bits.
    pub fn suits(&self, world: &World) -> bool {
        self.choice != PlanChoice::Reference && world.grid.layout.len() < u32::MAX as usize
    }

    pub fn suits_queries(&self, world: &World) -> bool {
        self.suits(world)
            && (world.tuning.eager
                || world.grid.layout.cells() as u64
                    * (1 + world.time().min(FEWEST_CELLS as i64) as u64 / 4)
                    >= FEWEST_CELLS)
    }

    pub fn eval<'a>(&'a self, world: &'a World, memo: &'a Memo) -> Eval<'a> {
        let shortcuts = self.suits_queries(world).then_some::<&dyn Shortcuts>(self);
        Eval { world, memo, shortcuts, statement: Span::default() }
    }

    /// A node's value at every cell, as a plane that holds `blank` elsewhere.
    pub fn plane(&self, eval: &Eval, node: NodeId, blank: Value) -> Option<Plane> {
        let context = self.suits_queries(eval.world).then(|| self.context(eval))?;
        context.evaluate(&mut Default::default(), &Formula::of(node), blank)
    }

    fn context<'a>(&'a self, eval: &Eval<'a>) -> Context<'a> {
        Context { fast: self, eval: *eval, world: eval.world }
    }
}

/// The fast plans' view of a world that stands still.
#[derive(Clone, Copy)]
struct Context<'a> {
    fast: &'a Fast,
    eval: Eval<'a>,
    world: &'a World<'a>,
}

impl<'a> Context<'a> {
    fn cells(&self) -> Ref<'a, Bits> {
        let grid = &self.world.grid;
        let (wanted, had) = ((grid.epoch, grid.layout.len()), self.fast.cells.borrow().1);
        if had != wanted {
            let (cells, layout) = &mut *self.fast.cells.borrow_mut();
            // New tiles leave the old ones where they are.
            let kept = if had.0 == wanted.0 { had.1.saturating_sub(crate::grid::BLOCK) } else { 0 };
            cells.resize(kept);
            cells.resize(wanted.1);
            grid.layout.strips(kept..wanted.1).for_each(|strip| cells.set_all(strip.indices()));
            *layout = wanted;
        }
        Ref::map(self.fast.cells.borrow(), |cells| &cells.0)
    }

    /// Whether so many more bytes for each cell fit in memory.
    fn has_room(&self, bytes: usize) -> Option<()> {
        self.world.allow_per_cell(bytes, "").ok()
    }
}

impl Shortcuts for Fast {
    fn whole_grid(&self, eval: &Eval, node: NodeId) -> Option<Value> {
        let context = self.context(eval);
        match eval.node(node).op {
            Op::Total { fold, term, filter } => context.total(node, fold, term, filter),
            Op::List { term, filter } => context.list(node, term, filter?),
            Op::Regions(range) => Some(Value::Int(context.regions(range)?.count as i64)),
            _ => None,
        }
    }

    fn per_cell(&self, eval: &Eval, node: NodeId, cell: Pos) -> Option<Value> {
        let (context, index) = (self.context(eval), eval.world.grid.layout.index(cell)?);
        match eval.node(node).op {
            Op::Distance(..) | Op::Reached(_) => context.distance_at(node, index),
            _ => context.region_query_at(node, index),
        }
    }
}

impl Supplier for Context<'_> {
    fn derive(&self, recipe: &Recipe) -> Option<(Bounds, Width)> {
        self.derived(recipe).map(|plane| (plane.bounds, plane.cells.width()))
    }

    fn assume(&self, uniform: Uniform, now: Bounds) -> Bounds {
        let least = match uniform {
            Uniform::Time => return times_up_to(now.high),
            Uniform::Node(node) if self.eval.node(node).ty == Type::Direction => Bounds::new(0, 9),
            Uniform::Node(_) => Bounds::default(),
        };
        let mut assumed = self.fast.assumed.borrow_mut();
        let bounds = assumed.entry(uniform).or_insert(least);
        *bounds = bounds.hull(now).rounded();
        *bounds
    }

    fn is_lasting(&self, kind: KindId) -> bool {
        self.fast.lasting.get_or_init(|| lasting_kinds(self.world.program))[kind.index()]
    }
}

/// Bounds for the time that last as long as its width does.
fn times_up_to(time: i64) -> Bounds {
    let (bounds, rounded) = (Bounds::new(0, time), Bounds::new(0, time).rounded());
    if bounds.width() == Width::I64 { rounded } else { Bounds::new(0, bounds.width().limits().1) }
}

fn lasting_kinds(program: &Program) -> Vec<bool> {
    let tests = KindTests::new(program);
    let can_tell = tests.tell_kinds_apart() && program.rules().all(|rule| rule.movement.is_none());
    let mut lasting = vec![can_tell; program.kinds.len()];
    for rule in program.rules().filter(|rule| rule.kind.is_some()) {
        tests
            .subjects(rule)
            .into_iter()
            .chain(rule.kind)
            .for_each(|kind| lasting[kind.index()] = false);
    }
    lasting
}
