//! Turns the rules' tables into a circuit from the codes of a cell and its neighbours to its next.

use super::coding::Coding;
use super::counting::Counter;
use super::logic::{Network, OFF, ON, Wire};
use super::routine::Routine;
use crate::engine::tables::classes::Classes;
use crate::engine::tables::counters::Counters;
use crate::engine::tables::decisions::{Axis, Decisions, Outcome, Table};
use crate::engine::tables::number_in;
use crate::grid::{Pos, minus, ones};

/// The most bits of counts and digits that one kind's rules may read.
const MOST_INPUTS: usize = 16;
const MOST_GATES: usize = 600;
const HERE: Pos = [0; 3];

/// Its routines read the slices of a code, then one that says whether a cell's row is odd, then
/// the outputs of [`Stage::columns`].
pub(super) struct Circuit {
    pub coding: Coding,
    /// One for each phase.
    pub stages: Vec<Stage>,
    /// Says, for each counter, whether it counts a cell.
    pub counters: Routine,
    /// The bits of a code that no stage changes, or writes.
    fixed: u8,
    pub reads_rows: bool,
    /// How far all the stages together look along each axis.
    pub reach: [usize; 3],
}

pub(super) struct Stage {
    /// Works out the counts that several cells of a row share.
    pub columns: Routine,
    /// Works out the next code and, if there are timers, whether a rule waits.
    pub next: Routine,
    /// For each bit of a code, whether it is read at another cell.
    pub looks_at: Vec<bool>,
}

/// A kind's table as a truth table of some wires. `None` is a case that never arises.
struct Case {
    kind: usize,
    inputs: Vec<Wire>,
    outcomes: Vec<Option<Outcome>>,
}

struct Designer<'d> {
    decisions: &'d Decisions,
    coding: &'d Coding,
    counter: Counter<'d>,
    network: Network,
    cases: Vec<Case>,
    has_moves: bool,
}

impl Circuit {
    /// `None` if it would be too large, or a rule might fail.
    pub fn new(decisions: &Decisions, coding: Coding, counters: Routine) -> Option<Circuit> {
        let stage = |tables: &Vec<Table>| Designer::design(decisions, &coding, tables);
        let mut stages: Vec<Stage> = decisions.tables.iter().map(stage).collect::<Option<_>>()?;
        let is_kept = |&bit: &usize| stages.iter().all(|stage| stage.next.only_copies(bit));
        let fixed: u8 = (0..coding.bits()).filter(is_kept).map(|bit| 1 << bit).sum();
        for stage in &mut stages {
            ones(fixed.into()).for_each(|bit| stage.next.leave_out(bit));
        }
        let (mut reach, mut reads_rows) = ([0; 3], false);
        for stage in &stages {
            let mut farthest = [0; 3];
            for (slice, offset) in stage.columns.reads().chain(stage.next.reads()) {
                if slice == coding.bits() {
                    // That slice has no margins.
                    reads_rows = (offset == HERE).then_some(true)?;
                }
                farthest =
                    std::array::from_fn(|axis| farthest[axis].max(offset[axis].unsigned_abs()));
            }
            reach = std::array::from_fn(|axis| {
                usize::saturating_add(reach[axis], farthest[axis] as usize)
            });
        }
        Some(Circuit { coding, stages, counters, fixed, reads_rows, reach })
    }

    pub fn fixed_bits(&self) -> impl Iterator<Item = usize> + use<> {
        ones(self.fixed.into())
    }

    pub fn is_fixed(&self, bit: usize) -> bool {
        self.fixed >> bit & 1 == 1
    }

    /// How many words it reads and writes for each word of cells.
    pub fn cost(&self) -> usize {
        self.stages.iter().map(|stage| stage.columns.cost() + stage.next.cost()).sum()
    }

    /// The slices that a stage writes.
    pub fn outputs(&self) -> usize {
        self.coding.bits() + usize::from(self.coding.has_ages())
    }

    /// The slices for the columns of a stage, and then for the counters.
    pub fn spare_slices(&self) -> usize {
        self.stages
            .iter()
            .map(|stage| stage.columns.outputs)
            .fold(self.counters.outputs, usize::max)
    }

    /// How many sets of [`Circuit::outputs`] it takes to make a step and compare with the last.
    pub fn buffers(&self) -> usize {
        2 + usize::from(self.stages.len() > 1)
    }

    /// All the slices that a partition keeps.
    pub fn slices(&self) -> usize {
        self.buffers() * self.outputs() + self.spare_slices() + usize::from(self.reads_rows)
    }
}

pub(super) fn counter_routine(coding: &Coding, classes: &Classes, counters: &Counters) -> Routine {
    let (mut network, inputs) = (Network::default(), own(0..coding.age_bits.start));
    let output = |counter: usize| {
        let mut truths = vec![None; 1 << inputs.len()];
        for (kind, class) in ones(coding.kinds.0)
            .flat_map(|kind| (0..classes.count()).map(move |class| (kind, class)))
        {
            let code = coding.code_of[kind] | coding.class_codes[class];
            truths[usize::from(code)] = Some(counters.counting(kind, class) >> counter & 1 == 1);
        }
        network.follow(&truths, &inputs)
    };
    let outputs: Vec<Wire> = (0..counters.len()).map(output).collect();
    Routine::new(&network, &outputs)
}

fn own(bits: impl Iterator<Item = usize>) -> Vec<Wire> {
    bits.map(|bit| Wire::Slice(bit, HERE)).collect()
}

impl Designer<'_> {
    fn design(decisions: &Decisions, coding: &Coding, tables: &[Table]) -> Option<Stage> {
        let mut movers = Vec::new();
        for outcome in ones(coding.kinds.0).flat_map(|kind| tables[kind].outcomes()) {
            match *outcome {
                Outcome::Fails => return None,
                Outcome::Moves { rule, .. } => drop(number_in(&mut movers, rule)),
                _ => {}
            }
        }
        movers.sort_unstable();
        // Moves look at the choices of other rows, whose columns are not at hand.
        let has_moves = !movers.is_empty();
        let counter = Counter::new(coding, !has_moves);
        let mut designer = Designer {
            decisions,
            coding,
            counter,
            network: Network::default(),
            cases: Vec::new(),
            has_moves,
        };
        for kind in ones(coding.kinds.0) {
            let case = designer.case(kind, &tables[kind])?;
            designer.cases.push(case);
        }
        let bit = |bit: usize| {
            designer.wire(|own, outcome| match outcome {
                Outcome::Becomes { kind, .. } => coding.code_of[kind] >> bit & 1 == 1,
                _ => coding.code_of[own] >> bit & 1 == 1,
            })
        };
        let mut outputs: Vec<Wire> = (0..coding.kind_bits).map(bit).collect::<Option<_>>()?;
        designer.add_moves(&movers, &mut outputs)?;
        outputs.extend(own(coding.kind_bits..coding.age_bits.start));
        if coding.has_ages() {
            outputs.extend(designer.next_age()?);
            outputs.push(designer.wire(|_, outcome| outcome == Outcome::Stays { waits: true })?);
        }
        let next = Routine::new(&designer.network, &outputs);
        let columns = designer.counter.columns();
        let is_looked_at = |bit: usize| {
            columns.reads().any(|read| read.0 == bit)
                || next.reads().any(|read| read.0 == bit && read.1 != HERE)
        };
        let looks_at = (0..coding.bits()).map(is_looked_at).collect();
        (next.steps.len() <= MOST_GATES).then_some(Stage { columns, next, looks_at })
    }

    fn case(&mut self, kind: usize, table: &Table) -> Option<Case> {
        let (mut inputs, mut fields) = (Vec::new(), Vec::new());
        for (axis, len) in table.axes_with_lengths() {
            let wires = match axis {
                Axis::Tally(tally) => {
                    self.counter.count(&mut self.network, &self.decisions.tallies[tally])
                }
                Axis::Fixed(place) => own(self.coding.digits[place].clone()),
                Axis::Waits => {
                    let waits = self.decisions.waits[kind].iter();
                    let are_over = waits.map(|&wait| self.has_waited(wait)).collect();
                    self.network.count(are_over)
                }
            };
            fields.push((axis, inputs.len(), wires.len(), len));
            inputs.extend(wires);
        }
        if inputs.len() > MOST_INPUTS {
            return None;
        }
        let outcome = |index: usize| {
            let value =
                |&(_, first, bits, _): &(Axis, usize, usize, usize)| (index >> first) % (1 << bits);
            let place = |axis| fields.iter().find(|field| field.0 == axis).map_or(0, value);
            fields.iter().all(|field| value(field) < field.3).then(|| table.get(place))
        };
        Some(Case { kind, outcomes: (0..1 << inputs.len()).map(outcome).collect(), inputs })
    }

    /// A wire that follows a test of a cell's kind and its outcome.
    fn wire(&mut self, test: impl Fn(usize, Outcome) -> bool) -> Option<Wire> {
        let mut by_code = Vec::new();
        for case in &self.cases {
            let truth = |outcome: &Option<Outcome>| outcome.map(|outcome| test(case.kind, outcome));
            let truths: Vec<Option<bool>> = case.outcomes.iter().map(truth).collect();
            by_code
                .push((self.coding.code_of[case.kind], self.network.follow(&truths, &case.inputs)));
            if self.network.gates.len() > 2 * MOST_GATES {
                return None;
            }
        }
        // A neighbour's choice may be asked for where there is no cell, which has the code 0.
        if self.has_moves && by_code.iter().all(|case| case.0 != 0) {
            by_code.push((0, OFF));
        }
        Some(self.network.by_own_code(&by_code))
    }

    fn has_waited(&mut self, wait: i64) -> Wire {
        let bits = own(self.coding.age_bits.clone());
        let truths: Vec<_> = (0..1 << bits.len()).map(|kept: i64| Some(kept + 1 >= wait)).collect();
        self.network.follow(&truths, &bits)
    }

    /// The count goes up until the kind's longest wait is over, and back to 0 with a new kind.
    fn next_age(&mut self) -> Option<Vec<Wire>> {
        let changes = self.wire(|_, outcome| matches!(outcome, Outcome::Becomes { .. }))?;
        let mut is_oldest = Vec::new();
        for kind in ones(self.coding.kinds.0) {
            let longest = self.decisions.waits[kind].last();
            is_oldest.push((
                self.coding.code_of[kind],
                longest.map_or(ON, |&wait| self.has_waited(wait)),
            ));
        }
        let is_oldest = self.network.by_own_code(&is_oldest);
        let mut carry = self.network.choose(is_oldest, OFF, ON);
        let next = own(self.coding.age_bits.clone()).into_iter().map(|bit| {
            let sum = self.network.count(vec![bit, carry]);
            carry = sum[1];
            self.network.choose(changes, OFF, sum[0])
        });
        Some(next.collect())
    }

    /// Lets the rules with these numbers, rising, swap the kinds of movers and their targets.
    fn add_moves(&mut self, movers: &[usize], kind_bits: &mut [Wire]) -> Option<()> {
        let mut claims = Vec::new();
        for &mover in movers {
            let target = self.decisions.targets[mover]?;
            let tally = &self.decisions.tallies[target.tally];
            let ahead = tally.offsets[0][0];
            let tries = self.wire(
                |_, outcome| matches!(outcome, Outcome::Moves { rule, .. } if rule == mover),
            )?;
            claims.push((
                target,
                tally.members,
                ahead,
                self.network.shifted(tries, minus(HERE, ahead)),
            ));
        }
        for (nth, &(target, into, ahead, claim)) in claims.iter().enumerate() {
            let is_held = self.wire(|kind, outcome| {
                into.has(kind) && !matches!(outcome, Outcome::Stays { .. })
            })?;
            let beats = |&other: &usize| {
                other != nth && (target.alone || other < nth && !claims[other].0.alone)
            };
            let vetoes =
                (0..claims.len()).filter(beats).map(|rival| claims[rival].3).chain([is_held]);
            let arrives =
                vetoes.fold(claim, |arrives, veto| self.network.choose(veto, OFF, arrives));
            let tiers = self.network.shifted(arrives, ahead);
            for (bit, next) in kind_bits.iter_mut().enumerate() {
                let mover = target.kind.map_or(Wire::Slice(bit, minus(HERE, ahead)), |kind| {
                    Wire::Constant(self.coding.code_of[kind] >> bit & 1 == 1)
                });
                *next = self.network.choose(arrives, mover, *next);
                *next = self.network.choose(tiers, Wire::Slice(bit, ahead), *next);
            }
        }
        Some(())
    }
}
