//! The DFA of one cell: every state that it can be in, and where each input leads.

use rustc_hash::FxHashMap;

use crate::engine::tables::classes::Classes;
use crate::engine::tables::decisions::{Axis, Decisions, Outcome};
use crate::grid::ones;
use crate::plan::MOST_PHASES;

const MOST_TALLIES: usize = 28;

pub(super) type Outcomes = [Outcome; MOST_PHASES];

/// All that bears on a cell's future. Counts that no longer do are 0.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(super) struct State {
    pub kind: u8,
    pub class: u8,
    waits_over: u8,
    /// The cell is in the queue for the next pass.
    pub listed: bool,
    pub counts: [u8; MOST_TALLIES],
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Input {
    /// The cell's turn in the queue has come, in this phase.
    Turn(usize),
    /// A neighbour joined or left a tally.
    Gain(usize),
    Loss(usize),
    /// The `nth` wait of a kind is over.
    Alarm {
        kind: usize,
        nth: usize,
    },
}

pub(super) struct Dfa {
    pub phases: usize,
    /// The turns come first.
    pub inputs: Vec<Input>,
    /// Each with its outcome in each phase.
    pub all: Vec<(State, Outcomes)>,
    /// For each state, a row with the one that follows each input.
    next: Vec<u32>,
    /// For each kind and class, the state of a new cell with no neighbours.
    pub starts: Vec<Vec<u32>>,
}

struct DfaBuilder<'e> {
    decisions: &'e Decisions,
    classes: &'e Classes,
    /// For each kind, the tallies that it or a later kind reads, as bits.
    needs: Vec<u32>,
    numbers: FxHashMap<State, u32>,
    all: Vec<(State, Outcomes)>,
}

impl Dfa {
    /// Gives up on finding more than `most`.
    pub fn build(decisions: &Decisions, classes: &Classes, most: usize) -> Option<Dfa> {
        let phases = decisions.tables.len();
        if decisions.tallies.len() > MOST_TALLIES
            || decisions.waits.iter().any(|waits| waits.len() > 64)
        {
            return None;
        }
        let needs = needs_of(decisions);
        let mut inputs: Vec<Input> = (0..phases).map(Input::Turn).collect();
        let is_needed = |tally: &usize| needs.iter().any(|needs| needs >> tally & 1 == 1);
        let needed = (0..decisions.tallies.len()).filter(is_needed);
        inputs.extend(needed.flat_map(|tally| [Input::Gain(tally), Input::Loss(tally)]));
        for (kind, waits) in decisions.waits.iter().enumerate() {
            inputs.extend((0..waits.len()).map(|nth| Input::Alarm { kind, nth }));
        }

        let mut builder = DfaBuilder {
            decisions,
            classes,
            needs,
            numbers: FxHashMap::default(),
            all: Vec::new(),
        };
        let mut start = |kind: usize, class: usize| {
            builder.number(State { kind: kind as u8, class: class as u8, ..State::default() })
        };
        let starts = (0..decisions.kinds())
            .map(|kind| (0..classes.count()).map(|class| start(kind, class)).collect())
            .collect();
        let (mut next, mut done) = (Vec::new(), 0);
        while let Some(&(state, outcomes)) = builder.all.get(done) {
            for &input in &inputs {
                let after = builder.after(state, &outcomes, input);
                next.push(after.map_or(done as u32, |after| builder.number(after)));
            }
            done += 1;
            if builder.all.len() > most {
                return None;
            }
        }
        Some(Dfa { phases, inputs, all: builder.all, next, starts })
    }

    pub fn next(&self, state: usize, input: usize) -> usize {
        self.next[state * self.inputs.len() + input] as usize
    }

    /// For each state, whether it may lead to a run error.
    pub fn may_fail(&self) -> Vec<bool> {
        let mut may_fail: Vec<bool> =
            self.all.iter().map(|one| one.1.contains(&Outcome::Fails)).collect();
        let mut spreads = may_fail.contains(&true);
        while std::mem::take(&mut spreads) {
            for at in (0..may_fail.len()).rev() {
                if !may_fail[at]
                    && (0..self.inputs.len()).any(|input| may_fail[self.next(at, input)])
                {
                    (may_fail[at], spreads) = (true, true);
                }
            }
        }
        may_fail
    }

    /// Whether a cell can sit out a pass with this count above 0, and care about it afterwards.
    /// If not, no cell needs to hear of a neighbour that leaves the tally.
    pub fn remembers(&self, tally: usize) -> bool {
        let keeps = |at, turn| self.all[self.next(at, turn)].0.counts[tally] > 0;
        (0..self.all.len()).any(|at| (0..self.phases).any(|turn| keeps(at, turn)))
    }
}

fn needs_of(decisions: &Decisions) -> Vec<u32> {
    let bit = |axis| if let Axis::Tally(tally) = axis { 1 << tally } else { 0 };
    let needs = |kind: usize| {
        let later = ones(decisions.with_successors(1 << kind));
        later.flat_map(|kind| decisions.axes(kind)).fold(0, |needs, axis| needs | bit(axis))
    };
    (0..decisions.kinds()).map(needs).collect()
}

impl DfaBuilder<'_> {
    /// The number of a state, once it has forgotten what is of no use and, if the cell is to
    /// change, been listed.
    fn number(&mut self, mut state: State) -> u32 {
        let (kind, classes) = (usize::from(state.kind), self.classes);
        for (tally, count) in state.counts[..self.decisions.tallies.len()].iter_mut().enumerate() {
            *count *= (self.needs[kind] >> tally & 1) as u8;
        }
        let mut outcomes = [Outcome::Stays { waits: false }; MOST_PHASES];
        for (outcome, tables) in outcomes.iter_mut().zip(&self.decisions.tables) {
            *outcome = tables[kind].get(|axis| match axis {
                Axis::Tally(tally) => state.counts[tally].into(),
                Axis::Fixed(place) => classes.digit(state.class.into(), place),
                Axis::Waits => state.waits_over.into(),
            });
            state.listed |= matches!(outcome, Outcome::Becomes { .. });
        }
        *self.numbers.entry(state).or_insert_with(|| {
            self.all.push((state, outcomes));
            self.all.len() as u32 - 1
        })
    }

    /// `None` if the input changes nothing, or cannot come.
    fn after(&self, mut state: State, outcomes: &Outcomes, input: Input) -> Option<State> {
        match input {
            Input::Turn(phase) => {
                state.listed = false;
                if let Outcome::Becomes { kind, .. } = outcomes[phase] {
                    (state.kind, state.waits_over) = (kind as u8, 0);
                }
            }
            Input::Gain(tally) => {
                let count = &mut state.counts[tally];
                let most = self.decisions.tallies[tally].most();
                *count = Some(*count + 1).filter(|&count| usize::from(count) <= most)?;
            }
            Input::Loss(tally) => state.counts[tally] = state.counts[tally].checked_sub(1)?,
            Input::Alarm { kind, nth } if kind == usize::from(state.kind) => {
                state.waits_over = state.waits_over.max(nth as u8 + 1)
            }
            Input::Alarm { .. } => return None,
        }
        Some(state)
    }
}
