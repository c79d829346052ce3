//! What a phase's rules decide, written out for every kind and every value of what it reads.
//!
//! The tables come from evaluating the rules, and lose each axis that turns out to make no
//! difference. So two files that mean the same get the same tables.

use super::formula::Formula;
use super::tally::{Tally, value_at};
use crate::engine::reference::Eval;
use crate::plan::Local;
use crate::program::{NodeId, Rule, Uses, Value};

/// Longer waits are left to the run loop, which can skip them whole.
const LONGEST_WAIT: i64 = 1 << 40;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Axis {
    Tally(usize),
    /// Which of its values an expression of [`Local::fixed`] has.
    Fixed(usize),
    /// How many of its kind's waits the cell has sat out.
    Waits,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Outcome {
    Stays {
        waits: bool,
    },
    /// `rule` is the first that has the same writes as the one followed.
    Becomes {
        kind: usize,
        rule: usize,
    },
    /// A run error.
    Fails,
}

#[derive(Clone, Debug)]
pub(super) struct Table {
    /// Each with its length. The first runs fastest.
    axes: Vec<(Axis, usize)>,
    entries: Vec<Outcome>,
    /// The kind's `after`s, rising.
    pub waits: Vec<i64>,
}

impl Table {
    pub fn axes(&self) -> impl Iterator<Item = Axis> {
        self.axes.iter().map(|axis| axis.0)
    }

    pub fn outcomes(&self) -> &[Outcome] {
        &self.entries
    }

    /// The kinds that a cell may take next, as bits.
    pub fn successors(&self) -> u64 {
        self.entries.iter().fold(0, |kinds, outcome| match outcome {
            Outcome::Becomes { kind, .. } => kinds | 1 << kind,
            _ => kinds,
        })
    }

    pub fn get(&self, place: impl Fn(Axis) -> usize) -> Outcome {
        self.entries
            [self.axes.iter().rev().fold(0, |index, &(axis, len)| index * len + place(axis))]
    }

    fn drop_idle_axes(&mut self) {
        let mut stride = 1;
        self.axes.retain(|&(_, len)| {
            let is_flat = |block: &[Outcome]| block[stride..] == block[..block.len() - stride];
            let matters = !self.entries.chunks(stride * len).all(is_flat);
            if matters {
                stride *= len;
            } else {
                let blocks = self.entries.chunks(stride * len);
                self.entries = blocks.flat_map(|block| &block[..stride]).copied().collect();
            }
            matters
        });
        if !self.axes().any(|axis| axis == Axis::Waits) {
            self.waits.clear();
        }
    }
}

#[derive(Clone, Debug, Default)]
pub(super) struct Decisions {
    /// Some may have turned out not to matter.
    pub tallies: Vec<Tally>,
    /// One for each kind.
    pub tables: Vec<Table>,
}

/// The values that each expression of [`Local::fixed`] takes somewhere; `None` is a run error.
pub(super) type FixedValues<'v> = &'v [Vec<Option<Value>>];

struct Builder<'b, 'a> {
    eval: &'b Eval<'a>,
    rules: &'b [Rule],
    local: &'b Local,
    fixed: FixedValues<'b>,
    /// Each rule's `after`.
    waits: Vec<i64>,
    formula: Formula<'a>,
    tallies: Vec<Tally>,
    /// How many more nodes may be evaluated.
    budget: usize,
}

impl Decisions {
    /// Gives up on what no table can hold, and once it has evaluated `budget` nodes.
    pub fn new(
        eval: &Eval,
        rules: &[Rule],
        local: &Local,
        fixed: FixedValues,
        budget: usize,
    ) -> Option<Decisions> {
        let wait = |rule: &Rule| rule.after.map_or(Some(0), |wait| eval.integer(wait).ok());
        let waits = rules.iter().map(|rule| wait(rule).filter(|&wait| wait < LONGEST_WAIT));
        let is_input = |node: NodeId| {
            local.tallies.contains(&node) || local.fixed.iter().any(|fixed| fixed.node == node)
        };
        let mut builder = Builder {
            eval,
            rules,
            local,
            fixed,
            waits: waits.collect::<Option<_>>()?,
            formula: Formula::new(eval, rules.iter().flat_map(tests_of), is_input),
            tallies: Vec::new(),
            budget,
        };
        let kinds = 0..eval.world.program.kinds.len();
        let mut shared = vec![None; local.tallies.len()];
        let tables = kinds.map(|kind| builder.table(kind, &mut shared)).collect::<Option<_>>()?;
        Some(Decisions { tallies: builder.tallies, tables })
    }
}

fn tests_of(rule: &Rule) -> impl Iterator<Item = NodeId> + use<> {
    [rule.subject].into_iter().chain(rule.condition)
}

impl Builder<'_, '_> {
    /// `shared` has the numbers of the tallies that are the same for every owner.
    fn table(&mut self, kind: usize, shared: &mut [Option<usize>]) -> Option<Table> {
        self.formula.inputs().to_vec().into_iter().for_each(|input| self.formula.set(input, None));
        self.formula.run(kind);
        let may_hold = |test: NodeId| self.formula.holds(test) != Some(false);
        let live: Vec<usize> =
            (0..self.rules.len()).filter(|&rule| may_hold(self.rules[rule].subject)).collect();
        // Every cell is at least one step old when a step looks at it.
        let mut waits: Vec<i64> =
            live.iter().map(|&rule| self.waits[rule]).filter(|&wait| wait > 1).collect();
        waits.sort_unstable();
        waits.dedup();

        let mut axes = vec![(Axis::Waits, waits.len() + 1)];
        let mut inputs = Vec::new();
        let tests = live.iter().flat_map(|&rule| tests_of(&self.rules[rule]));
        for node in self.formula.wanted_by(tests.collect()) {
            let axis = self.axis_of(node, kind, shared)?;
            inputs.push((node, super::number_in(&mut axes, axis)));
        }
        let size = axes.iter().try_fold(1_usize, |size, axis| size.checked_mul(axis.1))?;
        self.budget = self.budget.checked_sub(size.checked_mul(self.formula.cost() + 1)?)?;

        let (mut entries, mut place) = (Vec::with_capacity(size), vec![0; axes.len()]);
        for _ in 0..size {
            for &(node, axis) in &inputs {
                let value = match axes[axis].0 {
                    Axis::Fixed(fixed) => self.fixed[fixed][place[axis]].clone(),
                    _ => Some(value_at(self.eval, node, place[axis])),
                };
                self.formula.set(node, value);
            }
            self.formula.run(kind);
            let age = place[0].checked_sub(1).map_or(1, |last| waits[last]);
            entries.push(self.decide(&live, kind, age).unwrap_or(Outcome::Fails));
            for (at, axis) in place.iter_mut().zip(&axes) {
                *at = (*at + 1) % axis.1;
                if *at > 0 {
                    break;
                }
            }
        }
        let mut table = Table { axes, entries, waits };
        table.drop_idle_axes();
        Some(table)
    }

    fn axis_of(
        &mut self,
        node: NodeId,
        kind: usize,
        shared: &mut [Option<usize>],
    ) -> Option<(Axis, usize)> {
        let Some(nth) = self.local.tallies.iter().position(|&tally| tally == node) else {
            let fixed = self.local.fixed.iter().position(|fixed| fixed.node == node)?;
            return Some((Axis::Fixed(fixed), self.fixed.get(fixed)?.len()));
        };
        let tally = match shared[nth] {
            Some(tally) => tally,
            None => super::number_in(&mut self.tallies, Tally::of(self.eval, node, kind)?),
        };
        let graph = &self.eval.world.program.graph;
        let reads_owner = |part: NodeId| graph[part].uses.contains(Uses::OWNER);
        if shared[nth].is_none() && !graph.below([node]).into_iter().any(reads_owner) {
            shared[nth] = Some(tally);
        }
        Some((Axis::Tally(tally), self.tallies[tally].most() + 1))
    }

    fn decide(&self, live: &[usize], kind: usize, age: i64) -> Option<Outcome> {
        let mut waits = false;
        'rules: for &number in live {
            let rule = &self.rules[number];
            for test in tests_of(rule) {
                if !self.formula.holds(test)? {
                    continue 'rules;
                }
            }
            if age < self.waits[number] {
                waits = true;
                continue;
            }
            let Some(next) = rule.kind.filter(|next| next.index() != kind) else {
                return rule.writes.is_empty().then_some(Outcome::Stays { waits });
            };
            let first = self.rules.iter().position(|other| other.writes == rule.writes)?;
            return Some(Outcome::Becomes { kind: next.index(), rule: first });
        }
        Some(Outcome::Stays { waits })
    }
}
