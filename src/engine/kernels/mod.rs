//! Kernels that make whole runs of passes, for rules that read only kinds of neighbours.
//!
//! Both start from [`decisions`], the rules written out as tables. [`push`] turns those into a
//! search for rules that come to rest, and [`bits`] into a circuit for rules that keep a grid busy.
//! Either may decline at any call, and does if a run error is possible; the general engine then
//! makes the pass.

mod bits;
mod decisions;
mod formula;
mod push;
mod tally;
#[cfg(test)]
mod tests;

use super::machine::Burst;
use super::reference::{Eval, Memo};
use super::world::World;
use super::{FastPaths, PlanChoice, Stats};
use crate::diagnostic::{Result, Span};
use crate::plan;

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

enum Answer {
    Made(Burst),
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
        if let Some(push) = &mut candidates.push {
            match push.burst(world, memo, stats, request)? {
                Answer::Made(burst) => return Ok(Some(burst)),
                Answer::NotNow => return Ok(None),
                Answer::Never => candidates.push = None,
            }
        }
        if let Some(bits) = &mut candidates.bits {
            match bits.burst(world, memo, stats, request)? {
                Answer::Made(burst) => return Ok(Some(burst)),
                Answer::NotNow => {}
                Answer::Never => candidates.bits = None,
            }
        }
        Ok(None)
    }
}

impl Candidates {
    fn new(world: &World, request: Request) -> Candidates {
        let (program, phase) = (world.program, &world.program.phases[request.phase]);
        let may_use = |path: FastPaths, plan: PlanChoice| {
            world.tuning.allows(path) && [PlanChoice::Auto, plan].contains(&request.choice)
        };
        let push = may_use(FastPaths::PUSH_TABLE, PlanChoice::Bfs)
            .then(|| plan::fits_push_table(program, phase).map(push::Pushing::new));
        let bits = may_use(FastPaths::BIT_SLICES, PlanChoice::Stepwise)
            .then(|| plan::fits_bit_slices(program, phase).map(bits::Slicing::new));
        Candidates {
            push: push.and_then(|push| push.ok()).map(Box::new),
            bits: bits.and_then(|bits| bits.ok()).map(Box::new),
        }
    }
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
