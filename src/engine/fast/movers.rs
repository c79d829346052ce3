//! Rules that move only a few cells, such as a walker. Vector code for a move looks at every rival
//! in every direction, which costs more than asking the reference about the movers alone.

use super::Context;
use super::formula::Formula;
use super::marking::FEW;
use crate::engine::{FastPaths, PlanChoice};
use crate::grid::Pos;
use crate::program::{Rule, Uses};

#[derive(Default)]
pub(super) struct Movers {
    /// Counting too many costs a pass, so each time the next count waits twice as long.
    patience: usize,
    passes_to_wait: usize,
}

impl Movers {
    /// The cells that are some rule's subject, in reading order, if they are few.
    pub fn find(&mut self, context: &Context, rules: &[Rule]) -> Option<Vec<Pos>> {
        let world = context.world;
        let is_wanted =
            context.fast.choice == PlanChoice::Auto && world.tuning.allows(FastPaths::SKIP_CELLS);
        if !is_wanted || self.passes_to_wait > 0 {
            self.passes_to_wait = self.passes_to_wait.saturating_sub(1);
            return None;
        }
        let cells = subjects(context, rules);
        self.patience = if cells.is_some() { 0 } else { 2 * self.patience + 8 };
        self.passes_to_wait = self.patience;
        cells
    }
}

fn subjects(context: &Context, rules: &[Rule]) -> Option<Vec<Pos>> {
    let (world, mut cells) = (context.world, Vec::new());
    for rule in rules {
        let is_plain =
            !context.eval.node(rule.subject).uses.intersects(Uses::CLOCK | Uses::OTHER_CELLS);
        let marking = is_plain.then(|| context.marking(&Formula::of(rule.subject)))??;
        cells.extend(
            marking.few.as_ref()?.iter().map(|&cell| world.grid.layout.position(cell as usize)),
        );
    }
    cells.sort_unstable();
    cells.dedup();
    (cells.len() <= FEW).then_some(cells)
}
