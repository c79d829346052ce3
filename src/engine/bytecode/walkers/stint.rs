//! The loop of a stint: steps, phases and passes, as the general path makes them.

use super::board::Board;
use super::link::{Code, Linked, LinkedPhase};
use super::lists::{Lists, MOST_PHASES};
use super::vm::STAYS_ACTIVE;
use super::{Progress, Wakes, Wanted};
use crate::eval::arithmetic;
use crate::grid::{CellSet, KINDS, PlaneSet, SINCE, Sink};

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
    lists: Lists<'a>,
    /// The cells that have left a list in this step.
    visited: Vec<u32>,
    actors: Vec<Actor>,
    effects: Vec<(usize, i64)>,
    pending: Vec<(usize, i64)>,
    changed: PlaneSet,
    /// The journal has grown too long to keep, and holds only the last step.
    is_everywhere: bool,
    progress: Progress,
}

impl<'a> Stint<'a> {
    pub fn new(board: Board<'a>, linked: &'a mut Linked, lists: Lists<'a>) -> Stint<'a> {
        Stint {
            board,
            linked,
            lists,
            visited: Vec::new(),
            actors: Vec::new(),
            effects: Vec::new(),
            pending: Vec::new(),
            changed: PlaneSet::default(),
            is_everywhere: false,
            progress: Progress::default(),
        }
    }

    /// Gives the globals, the planes that may have changed, and where.
    pub fn end(self, wakes: &mut [Wakes]) -> (Vec<i64>, PlaneSet, CellSet) {
        self.lists.give_back(wakes);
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
                for &cell in &self.visited {
                    self.lists.wake(&self.board, cell as usize, u8::MAX);
                }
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
                let changed =
                    !self.lists.cells[number % MOST_PHASES].is_empty() && self.pass(number);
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
        let Stint { board, linked, lists, actors, effects, .. } = self;
        let LinkedPhase { code: Some(code), rules, .. } = &mut linked.phases[number] else {
            return false;
        };
        let (number, mut subjects) = (number % MOST_PHASES, 0);
        let (bit, listed) = (1 << number, lists.cells[number].len());
        // A walker leaves behind it cells that are listed but can no longer match.
        for nth in 0..listed {
            let cell = lists.cells[number][nth];
            self.visited.push(cell);
            lists.listed[cell as usize] &= !bit;
            if lists.matching(board, cell as usize) & bit != 0 {
                (lists.cells[number][subjects], subjects) = (cell, subjects + 1);
            }
        }
        self.progress.cells += subjects as u64;
        board.has_failed |= subjects > MOST_CELLS;
        let (mut staying, mut changed) = (0, PlaneSet::default());
        // A cell with no rival writes straight from the registers.
        let is_alone = subjects == 1 && linked.counters.is_empty();
        for nth in 0..subjects {
            let cell = lists.cells[number][nth] as usize;
            let exit = code.run_inline(board, cell);
            if exit & STAYS_ACTIVE != 0 {
                lists.listed[cell] |= bit;
                (lists.cells[number][staying], staying) = (cell as u32, staying + 1);
            }
            let Some(rule) = rules.get(((exit & !STAYS_ACTIVE) as usize).wrapping_sub(1)) else {
                continue;
            };
            let target = rule.target.map_or(0, |target| code.cell(target));
            let is_younger =
                rule.timed_kind.is_some_and(|kind| code.number(kind) != board.get(KINDS, cell));
            let is_contested = target != 0 && lists.matching(board, target) & bit != 0;
            if is_alone && !is_contested {
                lists.cells[number].truncate(staying);
                for &(plane, value) in &rule.writes {
                    board.put(plane, cell, code.number(value), &mut changed);
                }
                if is_younger {
                    board.put(SINCE, cell, board.time, &mut changed);
                }
                changed = move_and_wake((board, lists), &linked.carried, [cell, target], changed);
                self.changed = self.changed.union(changed);
                return changed.meets(PlaneSet::ALL.without(SINCE));
            }
            let first = effects.len();
            effects.extend(rule.writes.iter().map(|&(plane, value)| (plane, code.number(value))));
            effects.extend(is_younger.then_some((SINCE, board.time)));
            // Rivals for one target, and moves that stay put, are left to the general path.
            board.has_failed |= target != 0 && actors.iter().any(|other| other.target == target);
            if is_contested {
                let exit = code.run(board, target);
                let own = rules.get(((exit & !STAYS_ACTIVE) as usize).wrapping_sub(1));
                let its_target = own.and_then(|rule| rule.target).map(|to| code.cell(to));
                board.has_failed |= target == cell || its_target == Some(target);
                if own.is_some_and(|rule| rule.holds_its_cell) {
                    effects.truncate(first);
                    continue;
                }
            }
            actors.push(Actor { cell, target, end: effects.len() });
        }
        lists.cells[number].truncate(staying);
        !actors.is_empty() && self.act()
    }

    /// Makes the writes that were held back, and says whether they changed the state.
    #[inline(never)]
    fn act(&mut self) -> bool {
        let (mut first, mut changed) = (0, PlaneSet::default());
        for nth in 0..self.actors.len() {
            let (Actor { cell, target, end }, mut written) =
                (self.actors[nth], PlaneSet::default());
            self.count([cell, target], -1);
            for &(plane, bits) in &self.effects[std::mem::replace(&mut first, end)..end] {
                self.board.put(plane, cell, bits, &mut written);
            }
            let (parts, carried) = ((&mut self.board, &mut self.lists), &self.linked.carried);
            changed = changed.union(move_and_wake(parts, carried, [cell, target], written));
            self.count([cell, target], 1);
        }
        self.actors.clear();
        self.effects.clear();
        self.changed = self.changed.union(changed);
        changed.meets(PlaneSet::ALL.without(SINCE))
    }

    /// Takes what some cells add out of each counter, or puts it in.
    #[inline(always)]
    fn count(&mut self, cells: [usize; 2], sign: i64) {
        let (vars, board) = (self.board.program.vars.len(), &mut self.board);
        for (nth, counter) in self.linked.counters.iter_mut().enumerate() {
            for cell in cells.into_iter().filter(|&cell| cell != 0) {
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
}

/// Ends what a cell does, after it has `written` its own planes. Says which planes have changed.
#[inline(always)]
fn move_and_wake(
    (board, lists): (&mut Board, &mut Lists),
    carried: &[usize],
    [cell, target]: [usize; 2],
    written: PlaneSet,
) -> PlaneSet {
    let mut swapped = PlaneSet::default();
    if target != 0 {
        for &plane in carried {
            board.swap(plane, [cell, target], &mut swapped);
        }
        lists.wake_readers(board, target, swapped);
    }
    let changed = written.union(swapped);
    if changed != PlaneSet::default() {
        lists.wake_readers(board, cell, changed);
    }
    changed
}
