//! What the rules of some phases decide, written out for every kind and every value of what it reads.
//!
//! The tables come from evaluating the rules, and lose each axis that turns out to make no
//! difference. So two files that mean the same get the same tables.

use std::ops::Range;

use super::formula::Formula;
use super::tally::{Ray, Tally, value_at};
use crate::engine::reference::Eval;
use crate::grid::ones;
use crate::plan::{Local, rules_of};
use crate::program::{Move, NodeId, Phase, Rule, Toward, Uses, Value};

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
    /// `rule` is the first that has the same writes as the one followed. Among moves, which
    /// any rule that matches may hold up, the kind may be the cell's own.
    Becomes {
        kind: usize,
        rule: usize,
    },
    /// The cell tries to move by this rule, and to arrive as this kind.
    Moves {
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
}

impl Table {
    pub fn axes(&self) -> impl Iterator<Item = Axis> {
        self.axes.iter().map(|axis| axis.0)
    }

    pub fn axes_with_lengths(&self) -> impl Iterator<Item = (Axis, usize)> {
        self.axes.iter().copied()
    }

    pub fn outcomes(&self) -> &[Outcome] {
        &self.entries
    }

    /// The kinds that a cell may take next, as bits.
    fn successors(&self) -> u64 {
        self.entries.iter().fold(0, |kinds, outcome| match outcome {
            Outcome::Becomes { kind, .. } | Outcome::Moves { kind, .. } => kinds | 1 << kind,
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
    }
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Target {
    /// It counts the one cell that may be moved into.
    pub tally: usize,
    pub alone: bool,
    /// The kind that the mover takes, unless it keeps its own.
    pub kind: Option<usize>,
}

#[derive(Clone, Debug, Default)]
pub(super) struct Decisions {
    /// Some may have turned out not to matter.
    pub tallies: Vec<Tally>,
    /// For each phase, one for each kind.
    pub tables: Vec<Vec<Table>>,
    /// For each kind its `after`s, rising.
    pub waits: Vec<Vec<i64>>,
    /// For each rule that moves, where to. Rules are numbered through all phases.
    pub targets: Vec<Option<Target>>,
}

/// The values that each expression of [`Local::fixed`] takes somewhere; `None` is a run error.
pub(super) type FixedValues<'v> = &'v [Vec<Option<Value>>];

struct Builder<'b, 'a> {
    eval: &'b Eval<'a>,
    rules: Vec<&'b Rule>,
    /// How old the youngest cell that a pass looks at is: 0 if an earlier phase may change it.
    least_age: i64,
    local: &'b Local,
    fixed: FixedValues<'b>,
    /// Each rule's `after`.
    waits: Vec<i64>,
    formula: Formula<'a>,
    tallies: Vec<Tally>,
    /// For each of [`Local::tallies`] that is the same for every owner, its number once known.
    shared: Vec<Option<usize>>,
    targets: Vec<Option<Target>>,
    /// How many more nodes may be evaluated.
    budget: usize,
}

impl Decisions {
    /// Gives up on what no table can hold, and once it has evaluated `budget` nodes.
    pub fn new(
        eval: &Eval,
        phases: &[Phase],
        local: &Local,
        fixed: FixedValues,
        budget: usize,
    ) -> Option<Decisions> {
        let wait = |rule: &Rule| rule.after.map_or(Some(0), |wait| eval.integer(wait).ok());
        let waits = rules_of(phases).map(|rule| wait(rule).filter(|&wait| wait < LONGEST_WAIT));
        let is_input = |node: NodeId| {
            local.tallies.contains(&node) || local.fixed.iter().any(|fixed| fixed.node == node)
        };
        let mut builder = Builder {
            eval,
            rules: rules_of(phases).collect(),
            least_age: i64::from(phases.len() == 1),
            local,
            fixed,
            waits: waits.collect::<Option<_>>()?,
            formula: Formula::new(eval, rules_of(phases).flat_map(tests_of), is_input),
            tallies: Vec::new(),
            shared: vec![None; local.tallies.len()],
            targets: Vec::new(),
            budget,
        };
        builder.find_targets()?;
        let mut decisions =
            Decisions { tables: vec![Vec::new(); phases.len()], ..Decisions::default() };
        for kind in 0..eval.world.program.kinds.len() {
            let (mut waits, mut first) = (builder.waits_of(kind), 0);
            for (phase, tables) in phases.iter().zip(&mut decisions.tables) {
                tables.push(builder.table(first..first + phase.rules.len(), kind, &waits)?);
                first += phase.rules.len();
            }
            if !decisions.axes(kind).any(|axis| axis == Axis::Waits) {
                waits.clear();
            }
            decisions.waits.push(waits);
        }
        (decisions.tallies, decisions.targets) = (builder.tallies, builder.targets);
        let keeps = |ray: &Ray, kind: usize| {
            let later = decisions.with_successors(1 << kind);
            !decisions.may_move(kind) && [0, later].contains(&(later & ray.blockers.0))
        };
        let are_kept =
            decisions.cut_rays().all(|ray| (0..decisions.kinds()).all(|kind| keeps(ray, kind)));
        are_kept.then_some(decisions)
    }

    /// These hold only while no cell begins or ceases to block them.
    pub fn cut_rays(&self) -> impl Iterator<Item = &Ray> {
        self.tallies.iter().flat_map(|tally| &tally.rays).filter(|ray| ray.is_cut)
    }

    pub fn kinds(&self) -> usize {
        self.waits.len()
    }

    /// What bears on a cell of this kind, in any phase.
    pub fn axes(&self, kind: usize) -> impl Iterator<Item = Axis> {
        self.tables.iter().flat_map(move |tables| tables[kind].axes())
    }

    pub fn may_move(&self, kind: usize) -> bool {
        let mut outcomes = self.tables.iter().flat_map(|tables| tables[kind].outcomes());
        outcomes.any(|outcome| matches!(outcome, Outcome::Moves { .. }))
    }

    /// These kinds, as bits, and all that a cell of them may take later.
    pub fn with_successors(&self, kinds: u64) -> u64 {
        let (mut all, mut open) = (kinds, kinds);
        while open != 0 {
            let tables =
                ones(open).flat_map(|kind| self.tables.iter().map(move |tables| &tables[kind]));
            open = tables.fold(0, |next, table| next | table.successors()) & !all;
            all |= open;
        }
        all
    }
}

fn tests_of(rule: &Rule) -> impl Iterator<Item = NodeId> + use<> {
    [rule.subject].into_iter().chain(rule.condition)
}

impl Builder<'_, '_> {
    fn find_targets(&mut self) -> Option<()> {
        for rule in &self.rules {
            self.targets.push(match rule.movement {
                Some(Move { direction, into, alone }) => {
                    let tally = Tally::at(self.eval, into, Toward::Direction(direction), 0)?;
                    let tally = super::number_in(&mut self.tallies, tally);
                    Some(Target { tally, alone, kind: rule.kind.map(|kind| kind.index()) })
                }
                None => None,
            });
        }
        Some(())
    }

    /// Those of these rules that a cell of this kind may follow. It leaves the inputs unknown.
    fn live(&mut self, rules: Range<usize>, kind: usize) -> Vec<usize> {
        self.formula.inputs().to_vec().into_iter().for_each(|input| self.formula.set(input, None));
        self.formula.run(kind);
        rules.filter(|&rule| self.formula.holds(self.rules[rule].subject) != Some(false)).collect()
    }

    fn waits_of(&mut self, kind: usize) -> Vec<i64> {
        let live = self.live(0..self.rules.len(), kind).into_iter();
        let mut waits: Vec<i64> =
            live.map(|rule| self.waits[rule]).filter(|&wait| wait > self.least_age).collect();
        waits.sort_unstable();
        waits.dedup();
        waits
    }

    fn table(&mut self, rules: Range<usize>, kind: usize, waits: &[i64]) -> Option<Table> {
        let has_moves = self.targets[rules.clone()].iter().any(Option::is_some);
        let live = self.live(rules, kind);
        let mut axes = vec![(Axis::Waits, waits.len() + 1)];
        let mut inputs = Vec::new();
        let tests = live.iter().flat_map(|&rule| tests_of(self.rules[rule]));
        for node in self.formula.wanted_by(tests.collect()) {
            let axis = self.axis_of(node, kind)?;
            inputs.push((node, super::number_in(&mut axes, axis)));
        }
        for target in live.iter().filter_map(|&rule| self.targets[rule]) {
            super::number_in(&mut axes, (Axis::Tally(target.tally), 2));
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
            let age = place[0].checked_sub(1).map_or(self.least_age, |last| waits[last]);
            let is_open = |target: Target| {
                axes.iter()
                    .zip(&place)
                    .any(|(axis, &at)| axis.0 == Axis::Tally(target.tally) && at > 0)
            };
            entries.push(match self.first_match(&live, age, is_open) {
                Some((Some(rule), waits)) => self.outcome(rule, kind, waits, has_moves),
                Some((None, waits)) => Outcome::Stays { waits },
                None => Outcome::Fails,
            });
            for (at, axis) in place.iter_mut().zip(&axes) {
                *at = (*at + 1) % axis.1;
                if *at > 0 {
                    break;
                }
            }
        }
        let mut table = Table { axes, entries };
        table.drop_idle_axes();
        Some(table)
    }

    fn axis_of(&mut self, node: NodeId, kind: usize) -> Option<(Axis, usize)> {
        let Some(nth) = self.local.tallies.iter().position(|&tally| tally == node) else {
            let fixed = self.local.fixed.iter().position(|fixed| fixed.node == node)?;
            return Some((Axis::Fixed(fixed), self.fixed.get(fixed)?.len()));
        };
        let tally = match self.shared[nth] {
            Some(tally) => tally,
            None => super::number_in(&mut self.tallies, Tally::of(self.eval, node, kind)?),
        };
        let graph = &self.eval.world.program.graph;
        let reads_owner = |part: NodeId| graph[part].uses.contains(Uses::OWNER);
        if self.shared[nth].is_none() && !graph.below([node]).into_iter().any(reads_owner) {
            self.shared[nth] = Some(tally);
        }
        Some((Axis::Tally(tally), self.tallies[tally].most() + 1))
    }

    /// The rule that a cell follows, and whether an earlier one waits. `None` is a run error.
    fn first_match(
        &self,
        live: &[usize],
        age: i64,
        is_open: impl Fn(Target) -> bool,
    ) -> Option<(Option<usize>, bool)> {
        let mut waits = false;
        'rules: for &rule in live {
            for test in tests_of(self.rules[rule]) {
                if !self.formula.holds(test)? {
                    continue 'rules;
                }
            }
            if self.targets[rule].is_none_or(&is_open) {
                if age >= self.waits[rule] {
                    return Some((Some(rule), waits));
                }
                waits = true;
            }
        }
        Some((None, waits))
    }

    fn outcome(&self, number: usize, own: usize, waits: bool, among_moves: bool) -> Outcome {
        let rule = self.rules[number];
        let kind = rule.kind.map_or(own, |kind| kind.index());
        if rule.movement.is_some() {
            Outcome::Moves { kind, rule: number }
        } else if kind != own || among_moves {
            let first = self.rules.iter().position(|other| other.writes == rule.writes);
            Outcome::Becomes { kind, rule: first.unwrap_or(number) }
        } else if rule.writes.is_empty() {
            Outcome::Stays { waits }
        } else {
            Outcome::Fails
        }
    }
}
