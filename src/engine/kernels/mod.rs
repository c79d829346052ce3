//! Kernels that make whole runs of passes, for rules that read only kinds of neighbours.
//!
//! Both start from [`decisions`], the rules written out as tables. [`push`] turns those into a
//! search, whose cost goes with the cells that change, and [`bits`] into a circuit, whose cost goes
//! with the grid's size. Each hands over when it finds that the other would be faster. Either may
//! decline at any call, and does if a run error is possible; the general engine then makes the pass.

mod bits;
mod decisions;
mod formula;
mod gauges;
mod push;
mod tally;
#[cfg(test)]
mod tests;
mod traits;

use super::machine::Burst;
use super::reference::{Eval, Memo};
use super::world::World;
use super::{FastPaths, PlanChoice, Stats};
use crate::diagnostic::{Result, Span};
use crate::plan::{self, Watch};
use crate::program::{Op, Phase, Program};

/// The run loop looks for cycles between bursts, and most periods divide this length.
const BUSY_BURST: i64 = 720;
/// With no more passes to go than this, a cycle would be found too late to help.
const LAST_BUSY_BURST: i64 = 4 * BUSY_BURST;
/// Roughly how many cells the general engine's vector code does in a nanosecond.
const VECTOR_CELLS_PER_NS: u64 = 3;

/// What the kernels keep between bursts.
#[derive(Default)]
pub(super) struct Kernels {
    /// By phase, from its first request on.
    phases: Vec<Option<Candidates>>,
}

/// The kernels that may yet suit a phase.
struct Candidates {
    push: Option<Box<push::Pushing>>,
    bits: Option<Box<bits::Slicing>>,
    /// Bit slices are asked first.
    is_busy: bool,
}

/// The passes that are asked for, and how they may be made.
#[derive(Clone, Copy)]
pub(super) struct Request {
    pub choice: PlanChoice,
    pub threads: usize,
    pub phase: usize,
    pub most: i64,
    pub as_steps: bool,
}

impl Request {
    /// How many passes to make of rules that may never come to rest.
    fn busy_passes(self) -> i64 {
        if self.most <= LAST_BUSY_BURST { self.most } else { BUSY_BURST }
    }

    /// The phases that make one pass each, in turn.
    fn phases(self, program: &Program) -> &[Phase] {
        if self.as_steps {
            &program.phases
        } else {
            std::slice::from_ref(&program.phases[self.phase])
        }
    }
}

enum Answer {
    Made(Burst),
    /// Its rival would be faster from now on.
    Outrun(Option<Burst>),
    NotNow,
    Never,
}

impl Kernels {
    pub fn burst(
        &mut self,
        world: &mut World,
        memo: &Memo,
        stats: &mut Stats,
        request: Request,
    ) -> Result<Option<Burst>> {
        if self.phases.is_empty() {
            self.phases.resize_with(world.program.phases.len(), || None);
        }
        let candidates =
            self.phases[request.phase].get_or_insert_with(|| Candidates::new(world, request));
        // One kernel may decline in favour of the other, and that one hand back.
        for _ in 0..3 {
            match candidates.burst(world, memo, stats, request)? {
                Answer::Made(burst) | Answer::Outrun(Some(burst)) => return Ok(Some(burst)),
                Answer::NotNow => break,
                Answer::Outrun(None) | Answer::Never => {}
            }
        }
        Ok(None)
    }
}

impl Candidates {
    fn new(world: &World, request: Request) -> Candidates {
        let (program, phases) = (world.program, request.phases(world.program));
        let may_use = |path: FastPaths, plan: PlanChoice| {
            world.tuning.allows(path) && [PlanChoice::Auto, plan].contains(&request.choice)
        };
        let watch = if request.as_steps { Watch::of(program).ok() } else { Some(Watch::default()) };
        let push = may_use(FastPaths::PUSH_TABLE, PlanChoice::Bfs)
            .then(|| plan::fits_push_table(program, phases).ok())
            .flatten()
            .map(|local| {
                Box::new(push::Pushing::new(local, watch.clone(), plan::has_cycle(program, phases)))
            });
        let bits = may_use(FastPaths::BIT_SLICES, PlanChoice::Stepwise)
            .then(|| plan::fits_bit_slices(program, phases).ok().zip(watch))
            .flatten()
            .map(|(local, watch)| Box::new(bits::Slicing::new(local, watch)));
        Candidates { is_busy: push.as_ref().is_none_or(|push| push.is_cyclic()), push, bits }
    }

    /// Asks the kernel whose turn it is.
    fn burst(
        &mut self,
        world: &mut World,
        memo: &Memo,
        stats: &mut Stats,
        request: Request,
    ) -> Result<Answer> {
        let bits = self.bits.as_deref_mut().filter(|_| bits::repays(world, request));
        let answer = match (self.push.as_deref_mut(), bits) {
            (push, Some(bits)) if self.is_busy || push.is_none() => {
                let answer = bits.burst(world, memo, stats, request, push.is_some())?;
                self.bits.take_if(|_| matches!(answer, Answer::Never));
                self.is_busy = !matches!(answer, Answer::Outrun(_));
                return Ok(answer);
            }
            (Some(push), Some(bits)) => {
                let answer = push.burst(world, memo, stats, request, Some(bits.pass_ns(world)))?;
                if matches!(answer, Answer::Outrun(_)) {
                    self.is_busy = true;
                    bits.come_back();
                }
                answer
            }
            (Some(push), None) => {
                let may_stay_busy = push.is_cyclic() && request.choice == PlanChoice::Auto;
                let vector_ns = 1000 + world.grid.layout.cells() as u64 / VECTOR_CELLS_PER_NS;
                let answer =
                    push.burst(world, memo, stats, request, may_stay_busy.then_some(vector_ns))?;
                if matches!(answer, Answer::Outrun(_)) {
                    push.take_a_rest();
                }
                answer
            }
            (None, _) => Answer::NotNow,
        };
        self.push.take_if(|_| matches!(answer, Answer::Never));
        Ok(answer)
    }
}

/// Whether anything but an `after` may read a cell's age.
fn shows_ages(world: &World) -> bool {
    world.program.graph.nodes().any(|(_, node)| node.op == Op::Age)
}

fn evaluator<'a>(world: &'a World, memo: &'a Memo) -> Eval<'a> {
    Eval { world, memo, shortcuts: None, statement: Span::default() }
}

/// How many nodes may be evaluated to write out the rules: about as long as a few passes take.
fn table_budget(world: &World) -> usize {
    let cells = if world.tuning.eager { usize::MAX } else { world.grid.layout.cells() };
    cells.clamp(1 << 16, 1 << 22)
}

/// The place of an item in a list, to which it is added if it is new.
fn number_in<T: PartialEq>(items: &mut Vec<T>, item: T) -> usize {
    items.iter().position(|known| *known == item).unwrap_or_else(|| {
        items.push(item);
        items.len() - 1
    })
}
