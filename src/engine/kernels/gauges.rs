//! Keeps count of the cells that the stops ask about, so that a burst can go on until one holds.

use fearless_simd::Level;

use super::formula::Formula;
use super::traits::Classes;
use crate::engine::reference::Eval;
use crate::grid::{minus, ones, translate, vectorized};
use crate::plan::{Fixed, Local, Watch};
use crate::program::{Fold, NodeId, Op, Program, Value};

/// A state says in one byte which gauges count it.
const MOST_GAUGES: usize = 8;

pub(super) type Counts = [i64; MOST_GAUGES];

#[derive(Default)]
pub(super) struct Gauges {
    conditions: Vec<NodeId>,
    /// `all` counts the exceptions.
    nodes: Vec<(NodeId, Fold)>,
    /// For each kind and class, the gauges that count such a cell, as bits.
    members: Vec<Vec<u8>>,
    pub counts: Counts,
}

/// The stops, ready to be tested.
pub(super) struct Lookout<'p> {
    formula: Formula<'p>,
    clock: Option<NodeId>,
    /// The gauges' values when they were last tested.
    seen: Counts,
}

impl Gauges {
    /// The classes that the rules and the stops need, and the gauges. `None` if there are too many
    /// of either, or a gauge might meet a run error.
    pub fn with_classes(eval: &Eval, local: &Local, watch: &Watch) -> Option<(Gauges, Classes)> {
        let mut fixed = local.fixed.clone();
        for more in &watch.fixed {
            if fixed.iter().all(|known| known.node != more.node) {
                fixed.push(*more);
            }
        }
        let mut classes = Classes::new(eval, &fixed)?;
        let places = Gauges::single_out(eval, watch, &mut classes)?;
        Some((Gauges::new(eval, watch, (&classes, &fixed), &places)?, classes))
    }

    /// Gives the cells that `E[r, c]`s ask about classes of their own, and the place of each digit.
    fn single_out(eval: &Eval, watch: &Watch, classes: &mut Classes) -> Option<Vec<Option<usize>>> {
        let (world, origin) = (eval.world, [eval.world.program.origin; 3]);
        let place = |&gauge: &NodeId| match eval.node(gauge).op {
            Op::Cell(_, at) => {
                let index = world.grid.layout.index(minus(eval.position(at).ok()?, origin))?;
                classes.single_out(index).map(Some)
            }
            _ => Some(None),
        };
        watch.gauges.iter().map(place).collect()
    }

    /// `classes` begins with a digit for each of `fixed`.
    fn new(
        eval: &Eval,
        watch: &Watch,
        (classes, fixed): (&Classes, &[Fixed]),
        places: &[Option<usize>],
    ) -> Option<Gauges> {
        let mut gauges = Gauges {
            conditions: watch.conditions.clone(),
            members: vec![vec![0; classes.count()]; eval.world.program.kinds.len()],
            ..Gauges::default()
        };
        for (bit, (&gauge, place)) in watch.gauges.iter().zip(places).enumerate() {
            let (fold, term, filter) = match eval.node(gauge).op {
                _ if bit == MOST_GAUGES => return None,
                Op::Total { fold, term, filter } => (fold, term, filter),
                Op::Cell(term, _) => (Fold::Any, term, None),
                _ => return None,
            };
            gauges.nodes.push((gauge, fold));
            let is_fixed = |node| fixed.iter().any(|fixed| fixed.node == node);
            let mut formula = Formula::new(eval, filter.into_iter().chain([term]), is_fixed);
            let is_asked =
                |&class: &usize| place.is_none_or(|place| classes.digit(class, place) == 1);
            for class in (0..classes.count()).filter(is_asked) {
                for (place, fixed) in fixed.iter().enumerate() {
                    formula.set(
                        fixed.node,
                        classes.values[place][classes.digit(class, place)].clone(),
                    );
                }
                for (kind, members) in gauges.members.iter_mut().enumerate() {
                    formula.run(kind);
                    let counts = filter.map_or(Some(true), |filter| formula.holds(filter))?
                        && formula.holds(term)? != (fold == Fold::All);
                    members[class] |= u8::from(counts) << bit;
                }
            }
        }
        Some(gauges)
    }

    /// Counts cells by their states.
    pub fn count(&mut self, level: Level, gauges_of: &[u8; 256], states: &[u8]) {
        let mut buffer = [0; 4096];
        for states in states.chunks(buffer.len()).take_while(|_| !self.nodes.is_empty()) {
            let marks = &mut buffer[..states.len()];
            translate(gauges_of, states, marks);
            for (bit, count) in self.counts[..self.nodes.len()].iter_mut().enumerate() {
                *count += i64::from(vectorized(
                    level,
                    #[inline(always)]
                    || {
                        marks
                            .iter()
                            .map(move |mark| u16::from(mark >> bit & 1))
                            .fold(0, u16::wrapping_add)
                    },
                ));
            }
        }
    }

    pub fn len(&self) -> usize {
        self.nodes.len()
    }

    /// The gauges that count a cell, as bits. Digits that its class has gained since do not matter.
    pub fn counting(&self, kind: usize, class: usize) -> u8 {
        self.members[kind][class % self.members[kind].len()]
    }

    /// Notes that so many cells joined some gauges and left others.
    #[inline]
    pub fn shift(&mut self, [joined, left]: [u8; 2], cells: usize) {
        ones(joined.into()).for_each(|gauge| self.counts[gauge] += cells as i64);
        ones(left.into()).for_each(|gauge| self.counts[gauge] -= cells as i64);
    }

    pub fn lookout<'p>(&self, program: &'p Program, eval: &Eval) -> Lookout<'p> {
        let is_clock = |node: NodeId| eval.node(node).op == Op::Time;
        let is_input = |node| is_clock(node) || self.nodes.iter().any(|gauge| gauge.0 == node);
        let formula = Formula::detached(program, eval, self.conditions.iter().copied(), is_input);
        let clock = formula.inputs().iter().copied().find(|&node| is_clock(node));
        Lookout { formula, clock, seen: [-1; MOST_GAUGES] }
    }

    /// Whether a stop holds or fails. The times at which the clock alone may change that are the
    /// run loop's concern.
    #[inline]
    pub fn may_stop(&self, lookout: &mut Lookout, time: i64) -> bool {
        let mut is_news = false;
        for ((&(node, fold), &count), seen) in
            self.nodes.iter().zip(&self.counts).zip(&mut lookout.seen)
        {
            let value = if fold == Fold::Count { count } else { count.min(1) };
            if std::mem::replace(seen, value) != value {
                is_news = true;
                lookout.formula.set(
                    node,
                    Some(match fold {
                        Fold::Count => Value::Int(count),
                        _ => Value::Truth((count > 0) != (fold == Fold::All)),
                    }),
                );
            }
        }
        is_news && lookout.sees_a_stop(&self.conditions, time)
    }
}

impl Lookout<'_> {
    fn sees_a_stop(&mut self, conditions: &[NodeId], time: i64) -> bool {
        self.clock.into_iter().for_each(|clock| self.formula.set(clock, Some(Value::Int(time))));
        self.formula.run(0);
        conditions.iter().any(|&condition| self.formula.holds(condition) != Some(false))
    }
}
