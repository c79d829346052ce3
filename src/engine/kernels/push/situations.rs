//! Every situation that a cell can be in, and where each thing that may befall it leads.

use rustc_hash::FxHashMap;

use crate::engine::kernels::decisions::{Axis, Decisions, Outcome};
use crate::engine::kernels::traits::Classes;
use crate::grid::ones;
use crate::plan::MOST_PHASES;

const MOST_TALLIES: usize = 28;

pub(super) type Outcomes = [Outcome; MOST_PHASES];

/// All that bears on a cell's future. Counts that no longer do are 0.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(super) struct Situation {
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

pub(super) struct Situations {
    pub phases: usize,
    /// The turns come first.
    pub inputs: Vec<Input>,
    /// Each with its outcome in each phase.
    pub all: Vec<(Situation, Outcomes)>,
    /// For each situation, a row with the one that follows each input.
    next: Vec<u32>,
    /// For each kind and class, the situation of a new cell with no neighbours.
    pub starts: Vec<Vec<u32>>,
}

struct Explorer<'e> {
    decisions: &'e Decisions,
    classes: &'e Classes,
    /// For each kind, the tallies that it or a later kind reads, as bits.
    needs: Vec<u32>,
    numbers: FxHashMap<Situation, u32>,
    all: Vec<(Situation, Outcomes)>,
}

impl Situations {
    /// Gives up on finding more than `most`.
    pub fn explore(decisions: &Decisions, classes: &Classes, most: usize) -> Option<Situations> {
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

        let mut explorer =
            Explorer { decisions, classes, needs, numbers: FxHashMap::default(), all: Vec::new() };
        let mut start = |kind: usize, class: usize| {
            explorer.number(Situation {
                kind: kind as u8,
                class: class as u8,
                ..Situation::default()
            })
        };
        let starts = (0..decisions.kinds())
            .map(|kind| (0..classes.count()).map(|class| start(kind, class)).collect())
            .collect();
        let (mut next, mut done) = (Vec::new(), 0);
        while let Some(&(situation, outcomes)) = explorer.all.get(done) {
            for &input in &inputs {
                let after = explorer.after(situation, &outcomes, input);
                next.push(after.map_or(done as u32, |after| explorer.number(after)));
            }
            done += 1;
            if explorer.all.len() > most {
                return None;
            }
        }
        Some(Situations { phases, inputs, all: explorer.all, next, starts })
    }

    pub fn next(&self, situation: usize, input: usize) -> usize {
        self.next[situation * self.inputs.len() + input] as usize
    }

    /// For each situation, whether it may lead to a run error.
    pub fn doomed(&self) -> Vec<bool> {
        let mut doomed: Vec<bool> =
            self.all.iter().map(|one| one.1.contains(&Outcome::Fails)).collect();
        let mut spreads = doomed.contains(&true);
        while std::mem::take(&mut spreads) {
            for at in (0..doomed.len()).rev() {
                if !doomed[at] && (0..self.inputs.len()).any(|input| doomed[self.next(at, input)]) {
                    (doomed[at], spreads) = (true, true);
                }
            }
        }
        doomed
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

impl Explorer<'_> {
    /// The number of a situation, once it has forgotten what is of no use and, if the cell is to
    /// change, been listed.
    fn number(&mut self, mut situation: Situation) -> u32 {
        let (kind, classes) = (usize::from(situation.kind), self.classes);
        for (tally, count) in
            situation.counts[..self.decisions.tallies.len()].iter_mut().enumerate()
        {
            *count *= (self.needs[kind] >> tally & 1) as u8;
        }
        let mut outcomes = [Outcome::Stays { waits: false }; MOST_PHASES];
        for (outcome, tables) in outcomes.iter_mut().zip(&self.decisions.tables) {
            *outcome = tables[kind].get(|axis| match axis {
                Axis::Tally(tally) => situation.counts[tally].into(),
                Axis::Fixed(place) => classes.digit(situation.class.into(), place),
                Axis::Waits => situation.waits_over.into(),
            });
            situation.listed |= matches!(outcome, Outcome::Becomes { .. });
        }
        *self.numbers.entry(situation).or_insert_with(|| {
            self.all.push((situation, outcomes));
            self.all.len() as u32 - 1
        })
    }

    /// `None` if the input changes nothing, or cannot come.
    fn after(
        &self,
        mut situation: Situation,
        outcomes: &Outcomes,
        input: Input,
    ) -> Option<Situation> {
        match input {
            Input::Turn(phase) => {
                situation.listed = false;
                if let Outcome::Becomes { kind, .. } = outcomes[phase] {
                    (situation.kind, situation.waits_over) = (kind as u8, 0);
                }
            }
            Input::Gain(tally) => {
                let count = &mut situation.counts[tally];
                let most = self.decisions.tallies[tally].most();
                *count = Some(*count + 1).filter(|&count| usize::from(count) <= most)?;
            }
            Input::Loss(tally) => {
                situation.counts[tally] = situation.counts[tally].checked_sub(1)?
            }
            Input::Alarm { kind, nth } if kind == usize::from(situation.kind) => {
                situation.waits_over = situation.waits_over.max(nth as u8 + 1)
            }
            Input::Alarm { .. } => return None,
        }
        Some(situation)
    }
}
