//! The BFS plan: each pass visits a frontier, the cells near the last pass's changes.
//!
//! If a cell changes only because a neighbour did, then only the neighbours of the last changes can
//! change next. One wave of the search is one pass, so a run costs in proportion to its changes,
//! and not to its cells times its steps. There are three ways to work a frontier:
//!
//! | Way | Takes | A change costs about |
//! | --- | --- | --- |
//! | [`automaton`] | rules that count kinds of neighbours, with timers | a few table look-ups |
//! | [`by_simd`] | any rules, on a frontier of some hundred cells or more | a gather of its stencil |
//! | [`active_list`] | any rules, on a handful of cells | the bytecode of its neighbours |

mod active_list;
mod automaton;
mod stencil;

pub(super) use active_list::ActiveLists;
pub(super) use automaton::{Automaton, Design};

use super::bytecode::ScalarPass;
use super::context::{Caches, Try};
use super::cost::Made;
use super::incremental::{SimdPass, Work};
use crate::eval::World;
use crate::plan::Method;

/// Gathers the frontier's cells into lanes. `None` if the code has to be rebuilt first.
pub(super) fn by_simd(
    world: &mut World,
    caches: &Caches,
    (simd, scalar): (&mut SimdPass, &mut ScalarPass),
    frontier: &Work,
) -> Try<Option<Made>> {
    simd.run(&caches.on(world), frontier, None)?;
    if !simd.fall_back(world, caches, scalar)? {
        return Ok(None);
    }
    let changed = simd.write_back(world, false)?;
    simd.finish(world, scalar, Method::SimdFrontier, changed).map(Some)
}
