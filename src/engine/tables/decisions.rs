//! What the rules of some phases decide, written out for every kind and every value of what it reads.
//!
//! The tables come from evaluating the rules, and lose each axis that turns out to make no
//! difference. So two files that mean the same get the same tables.

use std::cell::Cell;
use std::ops::Range;

use super::Refusal;
use super::tally::{Ray, Tally, value_at};
use crate::engine::bytecode::Formula;
use crate::engine::context::Context;
use crate::grid::ones;
use crate::plan::{Local, rules_of};
use crate::program::{Move, NodeId, Phase, Rule, Uses, Value};

/// Longer waits are left to the run loop, which can skip them whole.
const LONGEST_WAIT: i64 = 1 << 40;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Axis {
    Tally(usize),
    /// Which of its values an expression of [`Local::fixed`] has.
    Fixed(usize),
    /// How many of its kind's waits the cell has sat out.
    Waits,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Outcome {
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
pub(crate) struct Table {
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
pub(crate) struct Target {
    /// It counts the one cell that may be moved into.
    pub tally: usize,
    pub alone: bool,
    /// The kind that the mover takes, unless it keeps its own.
    pub kind: Option<usize>,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Decisions {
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
pub(crate) type FixedValues<'v> = &'v [Vec<Option<Value>>];

struct Builder<'b, 'a> {
    context: &'b Context<'a>,
    rules: Vec<&'b Rule>,
    /// How old the youngest cell that a pass looks at is: 0 if an earlier phase may change it.
    least_age: i64,
    local: &'b Local,
    fixed: FixedValues<'b>,
    /// Each rule's `after`.
    waits: Vec<i64>,
    /// Each rule's subject and condition.
    tests: Vec<Vec<Formula>>,
    tallies: Vec<Tally>,
    /// For each of [`Local::tallies`] that is the same for every owner, its number once known.
    shared: Vec<Option<usize>>,
    targets: Vec<Option<Target>>,
    /// How many more instructions may be run.
    budget: usize,
}

impl Decisions {
    /// Gives up on what no table can hold, and once it has run `budget` instructions.
    pub fn new(
        context: &Context,
        phases: &[Phase],
        local: &Local,
        fixed: FixedValues,
        budget: usize,
    ) -> Result<Decisions, Refusal> {
        let wait = |rule: &Rule| rule.after.map_or(Some(0), |wait| context.integer(wait).ok());
        let waits = rules_of(phases).map(|rule| wait(rule).filter(|&wait| wait < LONGEST_WAIT));
        let is_input = |node: NodeId| {
            local.tallies.contains(&node) || local.fixed.iter().any(|fixed| fixed.node == node)
        };
        let mut builder = Builder {
            context,
            rules: rules_of(phases).collect(),
            least_age: i64::from(phases.len() == 1),
            local,
            fixed,
            waits: waits.collect::<Option<_>>().ok_or("an `after` is too long")?,
            tests: rules_of(phases)
                .map(|rule| {
                    tests_of(rule).map(|test| Formula::new(context, test, &is_input)).collect()
                })
                .collect(),
            tallies: Vec::new(),
            shared: vec![None; local.tallies.len()],
            targets: Vec::new(),
            budget,
        };
        builder.find_targets().ok_or("a move may fail")?;
        let mut decisions =
            Decisions { tables: vec![Vec::new(); phases.len()], ..Decisions::default() };
        for kind in 0..context.world.program.kinds.len() {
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
        are_kept.then_some(decisions).ok_or("a rule changes which cells block a ray")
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
            self.targets.push(match rule.movement() {
                Some(Move { toward, into, alone }) => {
                    let tally = Tally::at(self.context, into, toward, 0)?;
                    let tally = super::number_in(&mut self.tallies, tally);
                    Some(Target { tally, alone, kind: rule.kind().map(|kind| kind.index()) })
                }
                None => None,
            });
        }
        Some(())
    }

    /// Those of these rules that a cell of this kind may follow.
    fn live(&self, rules: Range<usize>, kind: usize) -> Vec<usize> {
        let kinds = &self.context.plan().kinds;
        rules.filter(|&rule| kinds.subjects_of([self.rules[rule]]).has(kind as i64)).collect()
    }

    fn waits_of(&mut self, kind: usize) -> Vec<i64> {
        let live = self.live(0..self.rules.len(), kind).into_iter();
        let mut waits: Vec<i64> =
            live.map(|rule| self.waits[rule]).filter(|&wait| wait > self.least_age).collect();
        waits.sort_unstable();
        waits.dedup();
        waits
    }

    /// It starts with no inputs, and starts again with one more whenever the rules ask for it.
    fn table(&mut self, rules: Range<usize>, kind: usize, waits: &[i64]) -> Result<Table, Refusal> {
        let mut wanted: Vec<NodeId> = Vec::new();
        loop {
            let (mut axes, mut inputs) = (vec![(Axis::Waits, waits.len() + 1)], Vec::new());
            for &node in &wanted {
                let axis = self.axis_of(node, kind);
                let axis = axis
                    .ok_or("a range has over 250 cells, a ray is too long, or a count may fail")?;
                inputs.push((node, super::number_in(&mut axes, axis)));
            }
            for target in
                self.live(rules.clone(), kind).into_iter().filter_map(|rule| self.targets[rule])
            {
                super::number_in(&mut axes, (Axis::Tally(target.tally), 2));
            }
            let size = axes.iter().try_fold(1_usize, |size, axis| size.checked_mul(axis.1));
            let cost: usize = self.tests[rules.clone()].iter().flatten().map(Formula::cost).sum();
            let left =
                size.and_then(|size| self.budget.checked_sub(size.checked_mul(1 + cost / 4)?));
            let left = left.ok_or("the rules' table would be too large for a grid of this size")?;
            match self.entries(rules.clone(), (kind, waits), &axes, &inputs) {
                Ok(entries) => {
                    self.budget = left;
                    let mut table = Table { axes, entries };
                    table.drop_idle_axes();
                    return Ok(table);
                }
                Err(node) => wanted.insert(wanted.partition_point(|&other| other < node), node),
            }
        }
    }

    /// `inputs` gives the axis of each. It fails with an input that is needed and has none.
    fn entries(
        &mut self,
        rules: Range<usize>,
        (kind, waits): (usize, &[i64]),
        axes: &[(Axis, usize)],
        inputs: &[(NodeId, usize)],
    ) -> Result<Vec<Outcome>, NodeId> {
        let has_moves = self.targets[rules.clone()].iter().any(Option::is_some);
        let (mut entries, mut place) = (Vec::new(), vec![0; axes.len()]);
        let (context, fixed, lacking) = (self.context, self.fixed, Cell::new(None));
        for _ in 0..axes.iter().map(|axis| axis.1).product() {
            let input = |node: NodeId| match inputs.iter().find(|input| input.0 == node) {
                Some(&(_, axis)) if let Axis::Fixed(nth) = axes[axis].0 => {
                    fixed[nth][place[axis]].clone()
                }
                Some(&(_, axis)) => Some(value_at(context, node, place[axis])),
                None => lacking.replace(Some(node)).and(None),
            };
            let age = place[0].checked_sub(1).map_or(self.least_age, |last| waits[last]);
            let is_open = |target: Target| {
                axes.iter()
                    .zip(&place)
                    .any(|(axis, &at)| axis.0 == Axis::Tally(target.tally) && at > 0)
            };
            entries.push(match self.first_match(rules.clone(), (kind, age), input, is_open) {
                Some((Some(rule), waits)) => self.outcome(rule, kind, waits, has_moves),
                Some((None, waits)) => Outcome::Stays { waits },
                None => lacking.get().map_or(Ok(Outcome::Fails), Err)?,
            });
            for (at, axis) in place.iter_mut().zip(axes) {
                *at = (*at + 1) % axis.1;
                if *at > 0 {
                    break;
                }
            }
        }
        Ok(entries)
    }

    fn axis_of(&mut self, node: NodeId, kind: usize) -> Option<(Axis, usize)> {
        let Some(nth) = self.local.tallies.iter().position(|&tally| tally == node) else {
            let fixed = self.local.fixed.iter().position(|fixed| fixed.node == node)?;
            return Some((Axis::Fixed(fixed), self.fixed.get(fixed)?.len()));
        };
        let tally = match self.shared[nth] {
            Some(tally) => tally,
            None => super::number_in(&mut self.tallies, Tally::of(self.context, node, kind)?),
        };
        let graph = &self.context.world.program.graph;
        let reads_owner = |part: NodeId| graph[part].uses.contains(Uses::OWNER);
        if self.shared[nth].is_none() && !graph.below([node]).into_iter().any(reads_owner) {
            self.shared[nth] = Some(tally);
        }
        Some((Axis::Tally(tally), self.tallies[tally].most() + 1))
    }

    /// The rule that a cell follows, and whether an earlier one waits. `None` is a run error.
    fn first_match(
        &mut self,
        rules: Range<usize>,
        (kind, age): (usize, i64),
        input: impl Fn(NodeId) -> Option<Value>,
        is_open: impl Fn(Target) -> bool,
    ) -> Option<(Option<usize>, bool)> {
        let mut waits = false;
        'rules: for rule in rules {
            for test in &mut self.tests[rule] {
                if !test.evaluate(self.context, kind, &input)?.is_true() {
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
        let kind = rule.kind().map_or(own, |kind| kind.index());
        if rule.movement().is_some() {
            Outcome::Moves { kind, rule: number }
        } else if kind != own || among_moves {
            let first = self.rules.iter().position(|other| other.writes().eq(rule.writes()));
            Outcome::Becomes { kind, rule: first.unwrap_or(number) }
        } else if rule.writes().next().is_none() {
            Outcome::Stays { waits }
        } else {
            Outcome::Fails
        }
    }
}
