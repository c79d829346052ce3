//! The transition table: the minimal DFA that behaves as a cell does, with a byte for a state.

use rustc_hash::FxHashMap;

use super::dfa::{Dfa, Input};
use crate::engine::tables::classes::Classes;
use crate::engine::tables::counters::Counters;
use crate::engine::tables::decisions::{Decisions, Outcome};
use crate::engine::tables::number_in;
use crate::plan::MOST_PHASES;

/// The state of all that is not a cell. No input changes it.
pub(super) const HALO: u8 = 255;
/// The first state of a cell that might meet a run error.
pub(super) const MAY_FAIL: u8 = 254;

/// What an input does to each state: the next one, plus [`JOINS`] if the cell joins the queue.
pub(super) type Row = [u16; 256];
pub(super) const JOINS: u16 = 256;

/// What a cell's turn means to others. Changes that mean the same share one.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(super) struct Event {
    /// The rule whose writes are made; `None` if the cell keeps its kind after all.
    pub rule: Option<usize>,
    /// The inputs that go to the neighbours, each with its tally.
    pub pushes: Vec<(usize, usize)>,
    /// The cell is in an odd row, and that matters to a push.
    pub in_odd_row: bool,
    /// The inputs that the cell itself gets after a wait.
    pub alarms: Vec<usize>,
    /// The counters that the cell joins, and those that it leaves, as bits.
    pub counters: [u8; 2],
}

pub(super) struct Transitions {
    pub states: usize,
    pub inputs: Vec<Input>,
    /// One for each input. The first are for a cell's turn in each phase.
    pub rows: Vec<Row>,
    pub kind_of: [u8; 256],
    pub is_listed: [bool; 256],
    /// A rule would match but for its `after`.
    pub is_waiting: [bool; 256],
    /// The counters that count a cell, as bits.
    pub counters_of: [u8; 256],
    /// By phase.
    pub event_of: Vec<[u8; 256]>,
    /// The first is that of a cell that keeps its kind.
    pub events: Vec<Event>,
    /// For each kind, the state that each class starts in.
    pub starts: Vec<[u8; 256]>,
}

/// All that can be seen of a state from outside.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Output {
    kind: u8,
    listed: bool,
    waits: bool,
    counters: u8,
    events: [u16; MOST_PHASES],
}

impl Transitions {
    /// `None` if a byte is too little.
    pub fn new(
        decisions: &Decisions,
        classes: &Classes,
        counters: &Counters,
        found: &Dfa,
    ) -> Option<Transitions> {
        let mut events = vec![Event::default()];
        let outputs = outputs_of(decisions, classes, counters, found, &mut events);
        u8::try_from(events.len()).ok()?;
        let is_sent = |input: usize| {
            events.iter().flat_map(|event| &event.pushes).any(|push| push.0 == input)
        };
        let can_come =
            |&input: &usize| !matches!(found.inputs[input], Input::Loss(_)) || is_sent(input);
        let inputs: Vec<usize> = (0..found.inputs.len()).filter(can_come).collect();

        let may_fail = found.may_fail();
        let starts = found.starts.iter().flatten().map(|&start| start as usize);
        let reached = reach(found, &inputs, starts.filter(|&start| !may_fail[start]).collect());
        let (state_of, states) = minimise(found, &inputs, &reached, &outputs)?;

        let mut table = Transitions {
            states,
            inputs: found.inputs.clone(),
            rows: vec![std::array::from_fn(|state| state as u16); found.inputs.len()],
            kind_of: [0; 256],
            is_listed: [false; 256],
            is_waiting: [false; 256],
            counters_of: [0; 256],
            event_of: vec![[0; 256]; found.phases],
            events,
            starts: Vec::new(),
        };
        for &at in &reached {
            let (state, output) = (usize::from(state_of[at]), outputs[at]);
            table.kind_of[state] = output.kind;
            table.is_listed[state] = output.listed;
            table.is_waiting[state] = output.waits;
            table.counters_of[state] = output.counters;
            for (event_of, event) in table.event_of.iter_mut().zip(output.events) {
                event_of[state] = event as u8;
            }
            for &input in &inputs {
                let next = found.next(at, input);
                let joins = outputs[next].listed && (input < found.phases || !output.listed);
                table.rows[input][state] = u16::from(state_of[next]) + JOINS * u16::from(joins);
            }
        }
        let by_class = |starts: &Vec<u32>| {
            std::array::from_fn(|class| state_of[starts[class.min(starts.len() - 1)] as usize])
        };
        table.starts = found.starts.iter().map(by_class).collect();
        Some(table)
    }

    pub fn phases(&self) -> usize {
        self.event_of.len()
    }

    pub fn next(&self, input: usize, state: usize) -> usize {
        usize::from(self.rows[input][state] % JOINS)
    }
}

fn outputs_of(
    decisions: &Decisions,
    classes: &Classes,
    counters: &Counters,
    found: &Dfa,
    events: &mut Vec<Event>,
) -> Vec<Output> {
    let is_heard = |&(_, input): &(usize, &Input)| match *input {
        Input::Loss(tally) => found.remembers(tally),
        _ => true,
    };
    let heard: Vec<(usize, &Input)> = found.inputs.iter().enumerate().filter(is_heard).collect();
    let event = |from: usize, to: usize, rule: usize, class: usize| {
        let [before, after] = [from, to].map(|kind| counters.counting(kind, class));
        let counters = [after & !before, before & !after];
        let mut event = Event { rule: Some(rule), counters, ..Event::default() };
        for &(number, &input) in &heard {
            let joins = |tally: usize, from, to| {
                let members = decisions.tallies[tally].members;
                members.has(to) && !members.has(from)
            };
            match input {
                Input::Gain(tally) if joins(tally, from, to) => event.pushes.push((number, tally)),
                Input::Loss(tally) if joins(tally, to, from) => event.pushes.push((number, tally)),
                Input::Alarm { kind, .. } if kind == to => event.alarms.push(number),
                _ => {}
            }
        }
        event.in_odd_row = classes.is_in_odd_row(class)
            && event.pushes.iter().any(|push| decisions.tallies[push.1].goes_by_row());
        event
    };
    let mut known = FxHashMap::default();
    let outputs = found.all.iter().map(|&(state, outcomes)| {
        let (from, class) = (state.kind.into(), state.class.into());
        let events = outcomes.map(|outcome| match outcome {
            Outcome::Becomes { kind, rule } => *known
                .entry((from, kind, rule, class))
                .or_insert_with(|| number_in(events, event(from, kind, rule, class)) as u16),
            _ => 0,
        });
        Output {
            kind: state.kind,
            listed: state.listed,
            waits: outcomes.contains(&Outcome::Stays { waits: true }),
            counters: counters.counting(from, class),
            events,
        }
    });
    outputs.collect()
}

/// The states that these inputs lead to from the `open` ones.
fn reach(found: &Dfa, inputs: &[usize], mut open: Vec<usize>) -> Vec<usize> {
    let (mut reached, mut seen) = (Vec::new(), vec![false; found.all.len()]);
    while let Some(at) = open.pop() {
        if !std::mem::replace(&mut seen[at], true) {
            reached.push(at);
            open.extend(inputs.iter().map(|&input| found.next(at, input)));
        }
    }
    reached
}

/// Moore's method: starts from the states that look alike, and splits a group until no input
/// tells its members apart. Gives each state's group, and how many there are.
fn minimise(
    found: &Dfa,
    inputs: &[usize],
    reached: &[usize],
    outputs: &[Output],
) -> Option<(Vec<u8>, usize)> {
    fn grouped<K: std::hash::Hash + Eq>(
        len: usize,
        reached: &[usize],
        key: impl Fn(usize) -> K,
    ) -> Option<(Vec<u8>, usize)> {
        let (mut groups, mut numbers) = (vec![MAY_FAIL; len], FxHashMap::default());
        for &at in reached {
            let fresh = numbers.len() as u8;
            groups[at] =
                Some(*numbers.entry(key(at)).or_insert(fresh)).filter(|&n| n < MAY_FAIL)?;
        }
        Some((groups, numbers.len()))
    }
    let (mut groups, mut count) = grouped(outputs.len(), reached, |at| outputs[at])?;
    loop {
        let before = count;
        for &input in inputs {
            (groups, count) = grouped(outputs.len(), reached, |at| {
                u16::from_le_bytes([groups[at], groups[found.next(at, input)]])
            })?;
        }
        if count == before {
            return Some((groups, count));
        }
    }
}
