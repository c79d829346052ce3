//! `path`: the waves are gone through backwards, so no pair has to keep where it came from.

use rustc_hash::FxHashMap;

use super::frontier::{Frontier, total};
use super::pairs::Pair;
use super::transitions::Row;
use crate::engine::context::{Context, Failure, Try};

impl Frontier {
    /// Marks the cells of all cheapest ways to these pairs, which lie in the first so many waves.
    pub(super) fn trace(
        &mut self,
        context: &Context,
        (mut open, mut waves): (Vec<Pair>, usize),
        is_float: bool,
        is_on_a_way: &mut [bool],
    ) -> Try<()> {
        let (mut on_a_way, mut steps) = (FxHashMap::default(), Vec::new());
        while waves > 0 {
            let log = self.log.as_ref().ok_or(Failure::Error)?;
            let (end, cost) = log.waves[waves - 1];
            waves = log.waves[..waves].partition_point(|wave| wave.1 < cost);
            // The free steps between pairs of this cost, each with its end first.
            let mut free: Vec<(Pair, Pair)> = Vec::new();
            for nth in log.start_of(waves)..end {
                let pair = self.log.as_ref().ok_or(Failure::Error)?.pairs[nth];
                steps.clear();
                context.world.spend(4)?;
                self.transitions.steps(context, pair, Row::ALL, &mut steps)?;
                for &(next, price) in &steps {
                    let total = total(is_float, cost, price)?;
                    if total == Some(cost) {
                        free.push((next, pair));
                    } else if is_on_a_way[next.cell()]
                        && total.is_some_and(|total| on_a_way.get(&next) == Some(&total))
                    {
                        open.push(pair);
                        break;
                    }
                }
                if nth % 1024 == 0 {
                    self.has_room(context, 20 * on_a_way.capacity() + 16 * free.capacity())?;
                }
            }
            free.sort_unstable();
            while let Some(pair) = open.pop() {
                if on_a_way.insert(pair, cost).is_none() {
                    is_on_a_way[pair.cell()] = true;
                    let before = free[free.partition_point(|step| step.0 < pair)..].iter();
                    open.extend(before.take_while(|step| step.0 == pair).map(|step| step.1));
                }
            }
        }
        Ok(())
    }
}
