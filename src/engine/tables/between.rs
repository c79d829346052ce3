//! What a kernel does between two steps: it runs the bytecode of the `set`s, prints and stops, on its
//! own counts of cells.

use fearless_simd::Level;

use super::counters::{Counters, Counts};
use crate::diagnostic::Span;
use crate::engine::bytecode::Formula;
use crate::engine::context::{Caches, Context};
use crate::eval::World;
use crate::grid::{ones, translate, vectorized};
use crate::plan::StopInputs;
use crate::program::{Fold, NodeId, Op, Printed, Value, VarId};

/// A burst ends once so many lines wait to be printed.
const MOST_LINES: usize = 1 << 13;

/// A line that a `print` made after the step with this time, or else a row of the series.
pub(crate) struct Line {
    pub time: i64,
    pub print: Option<Span>,
    pub values: Vec<Value>,
}

struct Print {
    gap: i64,
    span: Option<Span>,
    condition: Option<Formula>,
    items: Vec<Formula>,
}

pub(crate) struct BetweenSteps {
    pub lines: Vec<Line>,
    prints: Vec<Print>,
    pub counts: Counts,
    /// What each count is of. `all` counts the exceptions.
    nodes: Vec<(NodeId, Fold)>,
    /// The counts, as far as the stops can tell them apart, when those were last tested.
    seen: Counts,
    stops: Vec<Formula>,
    /// Each with its condition and its value.
    sets: Vec<(VarId, Option<Formula>, Formula)>,
    /// What the `set`s write in the next step.
    pending: Vec<(VarId, Value)>,
}

impl BetweenSteps {
    pub fn new(context: &Context, stop_inputs: &StopInputs, counters: &Counters) -> BetweenSteps {
        let is_input =
            |node| context.node(node).op == Op::Time || stop_inputs.counters.contains(&node);
        let formula = |node| Formula::new(context, node, &is_input);
        let sets = context.world.program.sets().filter(|_| stop_inputs.has_sets);
        let (program, mut prints) = (context.world.program, Vec::new());
        for every in program.everys.iter().filter(|_| stop_inputs.has_prints) {
            let gap = context.integer(every.gap).unwrap_or(1);
            for print in &every.prints {
                let Printed::Line(items) = &print.what else { continue };
                let (condition, items) =
                    (print.condition.map(formula), items.iter().copied().map(formula).collect());
                prints.push(Print { gap, span: Some(print.span), condition, items });
            }
        }
        if stop_inputs.has_prints && !program.series.is_empty() {
            let items = program.series.iter().copied().map(formula).collect();
            prints.push(Print { gap: 1, span: None, condition: None, items });
        }
        BetweenSteps {
            lines: Vec::new(),
            prints,
            counts: Counts::default(),
            nodes: counters.nodes.clone(),
            seen: Counts::default(),
            stops: stop_inputs.conditions.iter().copied().map(formula).collect(),
            sets: sets
                .map(|set| (set.var, set.condition.map(formula), formula(set.value)))
                .collect(),
            pending: Vec::new(),
        }
    }

    /// With `set`s, a kernel must report every step. It leaves an idle one to the run loop, which
    /// alone can tell whether that proves the state stable.
    #[inline]
    pub fn has_sets(&self) -> bool {
        !self.sets.is_empty()
    }

    pub fn has_prints(&self) -> bool {
        !self.prints.is_empty()
    }

    /// Counts cells by their states, given the counters that each state is in, as bits.
    pub fn count(&mut self, level: Level, counters_of: &[u8; 256], states: &[u8]) {
        let mut buffer = [0; 4096];
        for states in states.chunks(buffer.len()).take_while(|_| !self.nodes.is_empty()) {
            let marks = &mut buffer[..states.len()];
            translate(counters_of, states, marks);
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

    /// Notes that so many cells joined some counters and left others.
    #[inline]
    pub fn shift(&mut self, [joined, left]: [u8; 2], cells: usize) {
        ones(joined.into()).for_each(|counter| self.counts[counter] += cells as i64);
        ones(left.into()).for_each(|counter| self.counts[counter] -= cells as i64);
    }

    /// To be called before a burst. `false` if its first step would fail.
    pub fn begin(&mut self, context: &Context) -> bool {
        self.seen.fill(-1);
        self.prepare(context, context.world.time() + 1).is_some()
    }

    /// To be called after the step with this time. Says whether the burst must end, since a stop
    /// holds or something fails. When the clock alone may make one hold is the run loop's concern.
    #[inline]
    pub fn after(&mut self, world: &mut World, caches: &Caches, time: i64) -> bool {
        let mut is_news = self.has_sets() || self.has_prints();
        for ((&(_, fold), &count), seen) in self.nodes.iter().zip(&self.counts).zip(&mut self.seen)
        {
            let value = if fold == Fold::Count { count } else { count.min(1) };
            is_news |= std::mem::replace(seen, value) != value;
        }
        is_news && self.must_end(world, caches, time)
    }

    #[inline(never)]
    fn must_end(&mut self, world: &mut World, caches: &Caches, time: i64) -> bool {
        self.pending.drain(..).for_each(|(var, value)| world.set_var(var, value));
        let (context, input) = (caches.on(world), inputs(&self.nodes, &self.counts, time));
        self.stops
            .iter_mut()
            .any(|stop| stop.evaluate(&context, 0, &input) != Some(Value::Truth(false)))
            || {
                drop(input);
                self.print(&context, time).is_none() || self.prepare(&context, time + 1).is_none()
            }
    }

    /// `None` if the burst must end. The run loop makes the prints of its last step again.
    fn print(&mut self, context: &Context, time: i64) -> Option<()> {
        let input = inputs(&self.nodes, &self.counts, time);
        for print in self.prints.iter_mut().filter(|print| time % print.gap == 0) {
            let evaluate = |formula: &mut Formula| formula.evaluate(context, 0, &input);
            if print.condition.as_mut().map_or(Some(Value::Truth(true)), evaluate)?.is_true() {
                let values = print.items.iter_mut().map(evaluate).collect::<Option<_>>()?;
                self.lines.push(Line { time, print: print.span, values });
            }
        }
        (self.lines.len() < MOST_LINES).then_some(())
    }

    /// Evaluates the `set`s of the step with this time, which see the grid as it is now.
    fn prepare(&mut self, context: &Context, time: i64) -> Option<()> {
        let input = inputs(&self.nodes, &self.counts, time);
        self.pending.clear();
        for (var, condition, value) in &mut self.sets {
            if self.pending.iter().all(|write| write.0 != *var)
                && condition
                    .as_mut()
                    .map_or(Some(Value::Truth(true)), |test| test.evaluate(context, 0, &input))?
                    .is_true()
            {
                self.pending.push((*var, value.evaluate(context, 0, &input)?));
            }
        }
        Some(())
    }
}

/// The value of each counter's node, and else of `time`.
fn inputs(
    nodes: &[(NodeId, Fold)],
    counts: &Counts,
    time: i64,
) -> impl Fn(NodeId) -> Option<Value> {
    move |node| {
        Some(match nodes.iter().zip(counts).find(|counter| counter.0.0 == node) {
            Some((&(_, Fold::Count), &count)) => Value::Int(count),
            Some((&(_, fold), &count)) => Value::Truth((count > 0) != (fold == Fold::All)),
            None => Value::Int(time),
        })
    }
}
