//! The loop of a stint: steps, phases and passes, as the general path makes them.

use super::board::{Board, MOST_PLANES};
use super::link::{Code, Linked};
use super::vm::STAYS_ACTIVE;
use super::{Progress, Wakes, Wanted};
use crate::engine::bytecode::action::exchange;
use crate::eval::arithmetic;
use crate::grid::{Address, CellSet, KINDS, PlaneSet, SINCE, Sink, ones};

/// More cells in a pass, or passes in a phase, are left to the scheduler and its search for cycles.
const MOST_CELLS: usize = 64;
const MOST_PASSES: usize = 1024;
/// The clock is not read in a stint.
const LONGEST_STINT: i64 = 1 << 14;
/// Once one cell in so many has been written, the log does not list them.
const BUSY: usize = 16;

/// A cell that follows a rule. Its effects end here among [`Stint::effects`].
#[derive(Clone, Copy)]
struct Actor {
    cell: usize,
    /// 0 unless it moves.
    target: usize,
    end: usize,
}

pub(super) struct Stint<'a> {
    board: Board<'a>,
    linked: &'a mut Linked,
    lists: [Vec<u32>; 8],
    listed: &'a mut [u8],
    /// The cells that have left a list in this step.
    visited: Vec<u32>,
    actors: Vec<Actor>,
    effects: Vec<(usize, i64)>,
    pending: Vec<(usize, i64)>,
    /// The planes that this stint, and this pass, have changed.
    changed: PlaneSet,
    just_changed: PlaneSet,
    /// The journal has grown too long to keep, and holds only the last step.
    is_everywhere: bool,
    progress: Progress,
}

fn address(index: u32) -> Address {
    Address { index: index as usize, ..Address::default() }
}

impl<'a> Stint<'a> {
    pub fn new(
        board: Board<'a>,
        linked: &'a mut Linked,
        wakes: &mut [Wakes],
        listed: &'a mut [u8],
    ) -> Stint<'a> {
        let mut lists: [Vec<u32>; 8] = Default::default();
        for (phase, (list, wakes)) in lists.iter_mut().zip(wakes).enumerate() {
            *list = std::mem::take(&mut wakes.cells);
            list.iter().for_each(|&cell| listed[cell as usize] |= 1 << phase);
        }
        Stint {
            board,
            linked,
            lists,
            listed,
            visited: Vec::new(),
            actors: Vec::new(),
            effects: Vec::new(),
            pending: Vec::new(),
            changed: PlaneSet::default(),
            just_changed: PlaneSet::default(),
            is_everywhere: false,
            progress: Progress::default(),
        }
    }

    /// Gives the globals, the planes that may have changed, and where.
    pub fn end(self, wakes: &mut [Wakes]) -> (Vec<i64>, PlaneSet, CellSet) {
        for (list, wakes) in self.lists.into_iter().zip(wakes) {
            list.iter().for_each(|&cell| self.listed[cell as usize] = 0);
            wakes.cells = list;
        }
        let cells = match self.is_everywhere {
            true => CellSet::Everywhere,
            false => CellSet::Cells(self.board.journal.iter().map(|entry| entry.index).collect()),
        };
        (self.board.globals, self.changed, cells)
    }

    /// Makes the steps after the time `start`, and says what time it has reached.
    pub fn run(&mut self, start: i64, wanted: &Wanted) -> (i64, Progress) {
        let (mut time, vars) = (start, &self.board.program.vars);
        let mut before = self.board.globals[..vars.len()].to_vec();
        let until = wanted.until.min(start.saturating_add(LONGEST_STINT));
        let longest_journal = self.board.layout.cells() / BUSY;
        while time < until && self.progress.passes < 16 * LONGEST_STINT as u64 {
            if self.is_everywhere || self.board.journal.len() > longest_journal {
                self.is_everywhere = true;
                self.board.journal.clear();
            }
            let first = self.board.journal.len();
            self.board.time = time + 1;
            self.visited.clear();
            let is_busy = self.step();
            let has_steered = |board: &Board| {
                vars.iter()
                    .zip(before.iter().zip(&board.globals))
                    .any(|(var, (a, b))| var.steers && a != b)
            };
            let is_idle = wanted.minds_idling
                && !(is_busy && (!wanted.minds_undoing || self.board.differs_since(first)))
                && !has_steered(&self.board);
            let stops = self.linked.stops.iter_mut().any(|(code, is_a_time)| {
                let value = code.value(&mut self.board, 0);
                if *is_a_time { time + 1 >= value } else { value != 0 }
            });
            if is_idle || stops || self.board.has_failed {
                self.board.roll_back(first);
                self.board.globals[..vars.len()].copy_from_slice(&before);
                std::mem::take(&mut self.visited)
                    .into_iter()
                    .for_each(|cell| self.wake(cell, u8::MAX));
                break;
            }
            for (old, new) in before.iter_mut().zip(&self.board.globals) {
                *old = *new;
            }
            time += 1;
        }
        self.progress.drew = self.board.drew;
        (time, std::mem::take(&mut self.progress))
    }

    /// Says whether some pass changed the state.
    #[inline(always)]
    fn step(&mut self) -> bool {
        let mut is_busy = false;
        for number in 0..self.linked.phases.len() {
            let phase = &mut self.linked.phases[number];
            if phase
                .condition
                .as_mut()
                .is_some_and(|condition| condition.value(&mut self.board, 0) == 0)
            {
                continue;
            }
            let (repeats, has_sets) = (phase.repeats, !phase.sets.is_empty());
            for passes in 1.. {
                if has_sets {
                    self.evaluate_sets(number);
                }
                self.progress.passes += 1;
                let changed = !self.lists[number % 8].is_empty() && self.pass(number);
                let steered = has_sets && self.write_vars();
                is_busy |= changed;
                self.board.has_failed |= passes == MOST_PASSES;
                if self.board.has_failed {
                    return is_busy;
                } else if !repeats || !(changed || steered) {
                    break;
                }
            }
        }
        is_busy
    }

    #[inline(never)]
    fn evaluate_sets(&mut self, phase: usize) {
        for (var, condition, value) in &mut self.linked.phases[phase].sets {
            if self.pending.iter().all(|write| write.0 != *var)
                && condition
                    .as_mut()
                    .is_none_or(|condition| condition.value(&mut self.board, 0) != 0)
            {
                self.pending.push((*var, value.value(&mut self.board, 0)));
            }
        }
    }

    /// Says whether a var that steers changed.
    fn write_vars(&mut self) -> bool {
        let mut steered = false;
        while let Some((var, bits)) = self.pending.pop() {
            let old = std::mem::replace(&mut self.board.globals[var], bits);
            steered |= old != bits && self.board.program.vars[var].steers;
        }
        steered
    }

    /// Says whether it changed the state.
    #[inline(never)]
    fn pass(&mut self, number: usize) -> bool {
        let (phase, list, bit) =
            (&mut self.linked.phases[number], &mut self.lists[number % 8], 1 << (number % 8));
        let (Some(code), board, of_kind) = (&mut phase.code, &mut self.board, &self.linked.of_kind)
        else {
            return false;
        };
        let is_subject = |board: &Board, cell: u32| {
            of_kind[board.get(KINDS, cell as usize) as u8 as usize] & bit != 0
        };
        self.actors.clear();
        self.effects.clear();
        self.progress.cells += list.len() as u64;
        board.has_failed |= list.len() > MOST_CELLS;
        let mut staying = 0;
        for nth in 0..list.len() {
            let cell = list[nth];
            let exit = if is_subject(board, cell) { code.run(board, cell as usize) } else { 0 };
            self.visited.push(cell);
            if exit & STAYS_ACTIVE == 0 {
                self.listed[cell as usize] &= !bit;
            } else {
                (list[staying], staying) = (cell, staying + 1);
            }
            let Some(rule) = phase.rules.get(((exit & !STAYS_ACTIVE) as usize).wrapping_sub(1))
            else {
                continue;
            };
            for &(plane, value) in &rule.writes {
                self.effects.push((plane, code.numbers[value.at()]));
            }
            if rule
                .timed_kind
                .is_some_and(|kind| code.numbers[kind.at()] != board.get(KINDS, cell as usize))
            {
                self.effects.push((SINCE, board.time));
            }
            let (target, first) = (
                rule.target.map_or(0, |target| code.cells[target.at()] as u32),
                self.actors.last().map_or(0, |last| last.end),
            );
            if target != 0 {
                // Rivals for one target, and moves that stay put, are left to the general path.
                board.has_failed |= target == cell
                    || self.actors.iter().any(|other| other.target == target as usize);
                let exit =
                    if is_subject(board, target) { code.run(board, target as usize) } else { 0 };
                let own = phase.rules.get(((exit & !STAYS_ACTIVE) as usize).wrapping_sub(1));
                let its_target = own.and_then(|rule| rule.target).map(|to| code.cells[to.at()]);
                board.has_failed |= its_target == Some(target as usize);
                if own.is_some_and(|rule| rule.holds_its_cell) {
                    self.effects.truncate(first);
                    continue;
                }
            }
            let (cell, target) = (cell as usize, target as usize);
            self.actors.push(Actor { cell, target, end: self.effects.len() });
        }
        list.truncate(staying);
        if self.actors.is_empty() {
            return false;
        }
        self.just_changed = PlaneSet::default();
        self.act();
        self.changed = self.changed.union(self.just_changed);
        self.just_changed.meets(PlaneSet::ALL.without(SINCE))
    }

    #[inline(always)]
    fn act(&mut self) {
        let (mut first, has_counters) = (0, !self.linked.counters.is_empty());
        for nth in 0..self.actors.len() {
            let Actor { cell, target, end } = self.actors[nth];
            let (cell, target) = (cell as u32, target as u32);
            if has_counters {
                self.count([cell, target], -1);
            }
            let effects = &self.effects[std::mem::replace(&mut first, end)..end];
            if target == 0 {
                let mut changed = PlaneSet::default();
                for &(plane, bits) in effects {
                    self.board.put(plane, cell as usize, bits, &mut changed);
                }
                self.wake_readers(cell, changed);
            } else {
                let [left, entered] = exchange(
                    &mut self.board,
                    &self.linked.carried,
                    effects,
                    [&address(cell), &address(target)],
                );
                self.wake_readers(cell, left);
                self.wake_readers(target, entered);
            }
            if has_counters {
                self.count([cell, target], 1);
            }
        }
    }

    /// Takes what some cells add out of each counter, or puts it in.
    #[inline(never)]
    fn count(&mut self, cells: [u32; 2], sign: i64) {
        let (vars, board) = (self.board.program.vars.len(), &mut self.board);
        for (nth, counter) in self.linked.counters.iter_mut().enumerate() {
            for cell in cells.into_iter().filter(|&cell| cell != 0).map(|cell| cell as usize) {
                if counter
                    .filter
                    .as_mut()
                    .is_none_or(|filter: &mut Code| filter.value(board, cell) != 0)
                {
                    let term = arithmetic::finite(Some(counter.term.value(board, cell)));
                    let total = term.and_then(|term| arithmetic::add(counter.total, sign * term));
                    (counter.total, board.has_failed) =
                        (total.unwrap_or(0), board.has_failed || total.is_err());
                }
            }
            board.globals[vars + nth] =
                if counter.is_any { counter.total.min(1) } else { counter.total };
        }
    }

    #[inline(always)]
    fn wake_readers(&mut self, cell: u32, planes: PlaneSet) {
        if planes == PlaneSet::default() {
            return;
        }
        let (mut own, mut near) = (0, 0);
        for plane in planes.planes() {
            (own, near) = (
                own | self.linked.own[plane % MOST_PLANES],
                near | self.linked.near[plane % MOST_PLANES],
            );
        }
        self.just_changed = self.just_changed.union(planes);
        self.board.check_room(cell as usize);
        self.wake(cell, own);
        if near != 0 {
            self.wake_neighbours(cell, near);
        }
    }

    #[inline(never)]
    fn wake_neighbours(&mut self, cell: u32, phases: u8) {
        for phase in ones(phases.into()) {
            for nth in 0..self.linked.phases[phase].readers.len() {
                let reader = self.board.step(cell as usize, self.linked.phases[phase].readers[nth]);
                if let Some(reader) = reader.filter(|&reader| self.board.is_inside(reader)) {
                    self.wake(reader as u32, 1 << phase);
                }
            }
        }
    }

    /// Lists a cell in those of some phases that may match it.
    #[inline(always)]
    fn wake(&mut self, cell: u32, phases: u8) {
        let (kind, listed) =
            (self.board.get(KINDS, cell as usize) as u8, &mut self.listed[cell as usize]);
        let mut new = phases & self.linked.of_kind[usize::from(kind)] & !*listed;
        *listed |= new;
        while new != 0 {
            self.lists[new.trailing_zeros() as usize % 8].push(cell);
            new &= new - 1;
        }
    }
}
