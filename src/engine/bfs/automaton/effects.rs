//! What each event of the table does to a grid that is laid out in memory.

use super::dfa::Input;
use super::frontier::{Push, SmallFrontier};
use super::table::{Event, JOINS, Row, Transitions};
use super::timer::{DelayQueue, Timer};
use crate::engine::context::Context;
use crate::engine::tables::tally::Tally;
use crate::eval::World;
use crate::grid::{Layout, Pos, SINCE, plane_of};
use crate::plan::is_time;
use crate::program::{Rule, Type, Value};

/// A value that a cell gets as it changes its kind.
pub(super) struct Stamp {
    pub plane: usize,
    ty: Type,
    /// `None` is the time.
    value: Option<Value>,
}

impl Stamp {
    pub const SINCE: Stamp = Stamp { plane: SINCE, ty: Type::Int, value: None };

    #[inline]
    pub fn apply(&self, world: &mut World, time: i64, cells: &[u32]) {
        let value = self.value.clone().unwrap_or_else(|| Value::from_code(time, self.ty));
        world.fill(self.plane, cells, &value);
    }
}

#[derive(Default)]
pub(super) struct Effect {
    pub pushes: Vec<Push>,
    pub timers: Vec<usize>,
    pub stamps: Vec<Stamp>,
    /// As [`Event::counters`].
    pub counters: [u8; 2],
}

impl Effect {
    /// `None` if a write would be a run error.
    pub fn of(
        event: &Event,
        context: &Context,
        rules: &[&Rule],
        (table, tallies, timers): (&Transitions, &[Tally], &[Timer]),
    ) -> Option<Effect> {
        let mut effect = Effect { counters: event.counters, ..Effect::default() };
        let Some(rule) = event.rule else { return Some(effect) };
        for (field, node) in rules[rule].writes() {
            let is_time = is_time(context.world.program, node);
            let value = if is_time { None } else { Some(context.whole(node).ok()?) };
            effect.stamps.push(Stamp { plane: plane_of(field), ty: context.node(node).ty, value });
            let present =
                |plane| Stamp { plane, ty: Type::Truth, value: Some(Value::Truth(false)) };
            effect.stamps.extend(context.world.grid.mask_of(field).map(present));
        }
        effect
            .timers
            .extend((0..timers.len()).filter(|&n| event.alarms.contains(&timers[n].input)));
        for &(input, tally) in &event.pushes {
            effect.add(
                &context.world.grid.layout,
                table,
                (input, &tallies[tally]),
                event.in_odd_row,
            );
        }
        Some(effect)
    }

    /// Adds the pushes to the cells that count this one: those at the tally's negated offsets.
    fn add(
        &mut self,
        layout: &Layout,
        table: &Transitions,
        (input, tally): (usize, &Tally),
        in_odd_row: bool,
    ) {
        let (row, back) = (&table.rows[input], |offset: &Pos| -layout.shift(*offset));
        let mut shifts: Vec<isize> = Vec::new();
        for (parity, offsets) in tally.offsets.iter().enumerate() {
            let has_owner =
                |offset: &&Pos| (i64::from(in_odd_row) - offset[1]) & 1 == parity as i64;
            shifts.extend(offsets.iter().filter(has_owner).map(back));
        }
        shifts.sort_unstable();
        match self.pushes.iter_mut().find(|push| push.row == *row && push.blockers.is_none()) {
            Some(push) => push.shifts.extend(shifts),
            None if shifts.is_empty() => {}
            None => self.pushes.push(Push { row: *row, shifts, blockers: None }),
        }
        self.pushes.extend(tally.rays.iter().map(|ray| Push {
            row: *row,
            shifts: ray.offsets.iter().map(back).collect(),
            blockers: Some(table.kind_of.map(|kind| ray.blockers.has(kind.into()))),
        }));
    }

    fn only_pushes(&self) -> bool {
        self.timers.is_empty() && self.stamps.is_empty() && self.counters == [0; 2]
    }

    fn is_empty(&self) -> bool {
        self.pushes.is_empty() && self.only_pushes()
    }

    /// How many cells it tells.
    pub fn reach(&self) -> usize {
        self.pushes.iter().map(|push| push.shifts.len()).sum()
    }
}

/// What lets passes run as a plain search: one event that leads only to itself, in cells that
/// nothing can stop once they are listed, and timers whose ends no other cell can feel.
pub(super) struct PlainBfs {
    /// The listed states that may take part.
    pub admits: [bool; 256],
    /// For each timer, what becomes of a cell that is due.
    pub on_expiry: Vec<Row>,
}

impl PlainBfs {
    pub fn of(
        event: usize,
        table: &Transitions,
        effects: &[Effect],
        timers: &[Timer],
    ) -> Option<PlainBfs> {
        let [Push { row, blockers: None, .. }] = &effects[event].pushes[..] else {
            return None;
        };
        let [event_of] = &table.event_of[..] else { return None };
        let pushed = |state: usize| usize::from(row[state] % JOINS);
        let ignores_input = |state: usize| !table.is_listed[state] && pushed(state) == state;
        let is_plain = |state: usize| usize::from(event_of[state]) == event;
        let admits: [bool; 256] = std::array::from_fn(|state| {
            let next = table.next(0, state);
            let later = std::iter::successors(Some(state), |&state| Some(pushed(state)));
            let mut later = later.take(effects[event].pushes[0].shifts.len() * 2 + 1);
            state < table.states
                && ignores_input(next)
                && later.all(|state| is_plain(state) && table.next(0, state) == next)
        });
        if (0..table.states).any(|state| row[state] >= JOINS && !admits[pushed(state)]) {
            return None;
        }
        let expiry = |timer: &Timer| {
            let mut expiry: Row = std::array::from_fn(|state| state as u16);
            let waits = |&state: &usize| {
                usize::from(table.kind_of[state]) == timer.kind && !table.is_listed[state]
            };
            for state in (0..table.states).filter(waits) {
                let due = table.next(timer.input, state);
                let (event, next) = (usize::from(event_of[due]), table.next(0, due));
                if event == 0
                    || !effects[event].is_empty()
                    || !ignores_input(state)
                    || !ignores_input(next)
                {
                    return None;
                }
                expiry[state] = next as u16;
            }
            Some(expiry)
        };
        Some(PlainBfs { admits, on_expiry: timers.iter().map(expiry).collect::<Option<_>>()? })
    }
}

/// With one phase, it takes the turns that change a cell and do not list it again.
pub(super) fn small_frontier_of(table: &Transitions, effects: &[Effect]) -> SmallFrontier {
    SmallFrontier::new(|state| {
        let event = usize::from(table.event_of[0][state]);
        let is_plain = table.phases() == 1 && event != 0 && table.rows[0][state] < JOINS;
        (is_plain && effects[event].only_pushes()).then(|| &effects[event].pushes[..])
    })
}

/// A timer for each alarm of the table.
pub(super) fn timers_of(
    table: &Transitions,
    waits: &[Vec<i64>],
    has_delay_queues: bool,
) -> Vec<Timer> {
    let timer = |(number, input): (usize, &Input)| match *input {
        Input::Alarm { kind, nth } => Some(Timer::new(
            number,
            kind,
            waits[kind][nth],
            delay_queue_of(table, number, kind).filter(|_| has_delay_queues),
        )),
        _ => None,
    };
    table.inputs.iter().enumerate().filter_map(timer).collect()
}

/// The delay queue of an alarm, if all cells of its kind ignore every other input until it comes.
fn delay_queue_of(table: &Transitions, alarm: usize, kind: usize) -> Option<DelayQueue> {
    let own = || (0..table.states).filter(|&state| usize::from(table.kind_of[state]) == kind);
    let waiting = own().find(|&state| !table.is_listed[state])?;
    let due = table.next(alarm, waiting);
    let ignores_input = |state| {
        (1..table.inputs.len()).all(|input| input == alarm || table.next(input, state) == state)
    };
    let (event, after) = (table.event_of[0][due].into(), table.next(0, due));
    let only_waits = table.phases() == 1
        && own().all(|state| [waiting, due].contains(&state) && ignores_input(state))
        && event != 0
        && !table.is_listed[after];
    only_waits.then_some(DelayQueue { waiting: waiting as u8, event, after: after as u8 })
}
