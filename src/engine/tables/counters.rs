//! Which cells each count of the stops and `set`s takes in, by their kinds and classes.

use super::Refusal;
use super::classes::Classes;
use crate::engine::bytecode::Formula;
use crate::engine::context::Context;
use crate::grid::minus;
use crate::plan::{Fixed, Local, MOST_COUNTERS, StopInputs};
use crate::program::{Fold, NodeId, Op};

pub(crate) type Counts = [i64; MOST_COUNTERS];

pub(crate) struct Counters {
    /// `all` counts the exceptions.
    pub nodes: Vec<(NodeId, Fold)>,
    /// For each kind and class, the counters that count such a cell, as bits.
    members: Vec<Vec<u8>>,
}

impl Counters {
    /// The counters, and the classes that they and the rules need.
    pub fn with_classes(
        context: &Context,
        local: &Local,
        stop_inputs: &StopInputs,
    ) -> Result<(Counters, Classes), Refusal> {
        if stop_inputs.counters.len() > MOST_COUNTERS {
            return Err("the stops and `set`s count more than 8 things");
        }
        let mut fixed = local.fixed.clone();
        for more in &stop_inputs.fixed {
            if fixed.iter().all(|known| known.node != more.node) {
                fixed.push(*more);
            }
        }
        let unsorted = "a field or a position that is tested has too many values, or missing ones";
        let mut classes = Classes::new(context, &fixed).ok_or(unsorted)?;
        let places = Counters::single_out(context, stop_inputs, &mut classes).ok_or(unsorted)?;
        let counters = Counters::new(context, stop_inputs, (&classes, &fixed), &places);
        Ok((counters.ok_or("a count in a stop or a `set` may fail")?, classes))
    }

    /// Gives the cells that `E[r, c]`s ask about classes of their own, and the place of each digit.
    fn single_out(
        context: &Context,
        stop_inputs: &StopInputs,
        classes: &mut Classes,
    ) -> Option<Vec<Option<usize>>> {
        let (world, origin) = (context.world, [context.world.program.origin; 3]);
        let place = |&counter: &NodeId| match context.node(counter).op {
            Op::Cell(_, at) => {
                let index = world.grid.layout.index(minus(context.position(at).ok()?, origin))?;
                classes.single_out(index).map(Some)
            }
            _ => Some(None),
        };
        stop_inputs.counters.iter().map(place).collect()
    }

    /// `classes` begins with a digit for each of `fixed`.
    fn new(
        context: &Context,
        stop_inputs: &StopInputs,
        (classes, fixed): (&Classes, &[Fixed]),
        places: &[Option<usize>],
    ) -> Option<Counters> {
        let members = vec![vec![0; classes.count()]; context.world.program.kinds.len()];
        let mut counters = Counters { nodes: Vec::new(), members };
        let digit_of = |node| fixed.iter().position(|fixed| fixed.node == node);
        for (bit, (&counter, place)) in stop_inputs.counters.iter().zip(places).enumerate() {
            let (fold, term, filter) = match context.node(counter).op {
                Op::Total { fold, term, filter } => (fold, term, filter),
                Op::Cell(term, _) => (Fold::Any, term, None),
                _ => return None,
            };
            counters.nodes.push((counter, fold));
            let formula = |node| Formula::new(context, node, &|node| digit_of(node).is_some());
            let (mut term, mut filter) = (formula(term), filter.map(formula));
            let is_asked =
                |&class: &usize| place.is_none_or(|place| classes.digit(class, place) == 1);
            for class in (0..classes.count()).filter(is_asked) {
                let input = |node| {
                    let digit = digit_of(node)?;
                    classes.values[digit][classes.digit(class, digit)].clone()
                };
                for (kind, members) in counters.members.iter_mut().enumerate() {
                    let holds =
                        |test: &mut Formula| Some(test.evaluate(context, kind, input)?.is_true());
                    let counts = filter.as_mut().map_or(Some(true), holds)?
                        && holds(&mut term)? != (fold == Fold::All);
                    members[class] |= u8::from(counts) << bit;
                }
            }
        }
        Some(counters)
    }

    pub fn len(&self) -> usize {
        self.nodes.len()
    }

    /// The counters that count a cell, as bits. Digits that its class has gained since do not matter.
    pub fn counting(&self, kind: usize, class: usize) -> u8 {
        self.members[kind][class % self.members[kind].len()]
    }
}
