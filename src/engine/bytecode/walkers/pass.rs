//! One pass of a stint: all active cells choose their rules, and then they act.

use super::board::Board;
use super::link::{Counter, LinkedRule, Rules};
use super::vm::{Code, STAYS_ACTIVE};
use super::word::{Cell, Word};
use crate::eval::arithmetic;
use crate::grid::SINCE;

/// More cells in a pass, or on the list, are left to the scheduler.
const MOST_CELLS: u64 = 64;
const MOST_LISTED: usize = 256;
/// For Fibonacci hashing.
const GOLDEN_RATIO: Word = 0x9E37_79B9_7F4A_7C15;

/// A cell that follows a rule.
struct Actor {
    cell: usize,
    /// 0 unless it moves.
    target: usize,
    /// The bits that it flips at the two. Two actors never flip the same.
    flips: Word,
    swap: Word,
}

pub(super) struct Passes<'a> {
    carried_lanes: Word,
    carried_wide: &'a [usize],
    counters: &'a mut [Counter],
    /// No counter is kept, and no wide plane is written.
    has_only_lanes: bool,
    actors: Vec<Actor>,
    /// The actors' writes to wide planes: the cell, the plane and the value.
    wide_writes: Vec<(usize, usize, i64)>,
    /// How many cells have been evaluated.
    pub visits: u64,
}

impl<'a> Passes<'a> {
    pub fn new(
        (carried_lanes, carried_wide): (Word, &'a [usize]),
        counters: &'a mut [Counter],
        writes_wide: bool,
    ) -> Passes<'a> {
        Passes {
            carried_lanes,
            carried_wide,
            has_only_lanes: counters.is_empty() && carried_wide.is_empty() && !writes_wide,
            counters,
            actors: Vec::new(),
            wide_writes: Vec::new(),
            visits: 0,
        }
    }

    /// Says whether it changed the state.
    #[inline(never)]
    pub fn make(&mut self, board: &mut Board, rules: &mut Rules) -> bool {
        let (mut nth, most) = (0, self.visits + MOST_CELLS);
        while let Some(&index) = board.list.get(nth) {
            let slot = board.cache.slot(index);
            if slot.phases & rules.phase != 0 {
                slot.phases &= !rules.phase;
                let cell = Cell { index, word: slot.word };
                self.visit(board, rules, cell);
            } else if slot.phases == 0 {
                slot.is_listed = false;
                board.retire(nth);
                continue;
            }
            nth += 1;
        }
        if self.visits > most || nth > MOST_LISTED {
            board.has_failed = true;
        }
        !self.actors.is_empty() && self.act(board)
    }

    /// Rules that read nothing but the cell's word are evaluated once for each word.
    #[inline(always)]
    fn visit(&mut self, board: &mut Board, rules: &mut Rules, cell: Cell) {
        self.visits += 1;
        let Some(memo) = &rules.memo else { return self.evaluate(board, rules, cell) };
        let place = (cell.word.wrapping_mul(GOLDEN_RATIO) >> 56) as usize;
        match memo[place] {
            Some((word, 0)) if word == cell.word => {}
            Some((word, flips)) if word == cell.word => {
                self.actors.push(Actor { cell: cell.index, target: 0, flips, swap: 0 })
            }
            _ => self.memoise(board, rules, cell, place),
        }
    }

    #[inline(never)]
    fn memoise(&mut self, board: &mut Board, rules: &mut Rules, cell: Cell, place: usize) {
        let earlier = self.actors.len();
        self.evaluate(board, rules, cell);
        if let (Some(memo), false) = (&mut rules.memo, board.has_failed) {
            memo[place] =
                Some((cell.word, self.actors.get(earlier).map_or(0, |actor| actor.flips)));
        }
    }

    #[inline(always)]
    fn evaluate(&mut self, board: &mut Board, rules: &mut Rules, cell: Cell) {
        let exit = rules.code.run_inline(board, cell);
        if exit & STAYS_ACTIVE != 0 {
            board.cache.slot(cell.index).phases |= rules.phase;
        }
        let Some(rule) = followed(&rules.all, exit) else { return };
        let mut written = rule.constants;
        for &(shift, value) in &rule.writes {
            let value = rules.code.number(value) as Word;
            if value > 0xff {
                board.has_failed = true;
                return;
            }
            written |= value << shift;
        }
        let flips = (cell.word ^ written) & rule.lanes;
        let mut actor = Actor { cell: cell.index, target: 0, flips, swap: 0 };
        let earlier = self.wide_writes.len();
        if rule.is_wide {
            self.stage_wide(rule, &rules.code, (cell.index, flips), board.time);
        }
        if let Some(target) = rule.target {
            let target = board.registers.cell(target);
            // Rivals for one target are left to the general path.
            if self.actors.iter().any(|other| other.target == target.index) {
                board.has_failed = true;
            }
            if board.phases_of(target.word) & rules.phase != 0
                && is_held(rules, board, cell, target)
            {
                return self.wide_writes.truncate(earlier);
            }
            actor.swap = (cell.word ^ flips ^ target.word) & self.carried_lanes;
            (actor.target, actor.flips) = (target.index, flips ^ actor.swap);
        } else if flips == 0 && !rule.is_wide {
            return;
        }
        self.actors.push(actor);
    }

    #[inline(never)]
    fn stage_wide(
        &mut self,
        rule: &LinkedRule,
        code: &Code,
        (cell, flips): (usize, Word),
        time: i64,
    ) {
        let fields =
            rule.wide_writes.iter().map(|&(plane, value)| (cell, plane, code.number(value)));
        self.wide_writes.extend(fields);
        self.wide_writes.extend((rule.is_timed && flips as u8 != 0).then_some((cell, SINCE, time)));
    }

    /// Makes the writes that were held back, and says whether they changed the state.
    #[inline(always)]
    fn act(&mut self, board: &mut Board) -> bool {
        if !self.has_only_lanes {
            return self.act_on_all_planes(board);
        }
        let mut changed = false;
        for actor in &self.actors {
            changed |= board.flip(actor.target, actor.swap) | board.flip(actor.cell, actor.flips);
        }
        self.actors.clear();
        changed
    }

    #[inline(never)]
    fn act_on_all_planes(&mut self, board: &mut Board) -> bool {
        let mut changed = false;
        for &Actor { cell, target, flips, swap } in self.actors.iter().rev() {
            count(self.counters, board, [cell, target], -1);
            while let Some((_, plane, bits)) = self.wide_writes.pop_if(|write| write.0 == cell) {
                changed |= board.put_wide(plane, cell, bits);
            }
            for &plane in self.carried_wide.iter().filter(|_| target != 0) {
                let (own, other) = (board.wide(plane, cell), board.wide(plane, target));
                changed |= board.put_wide(plane, cell, other) | board.put_wide(plane, target, own);
            }
            changed |= board.flip(target, swap) | board.flip(cell, flips);
            count(self.counters, board, [cell, target], 1);
        }
        self.actors.clear();
        changed
    }
}

#[inline(always)]
fn followed(rules: &[LinkedRule], exit: u32) -> Option<&LinkedRule> {
    rules.get(((exit & !STAYS_ACTIVE) as usize).wrapping_sub(1))
}

/// Whether a mover's target follows a rule that keeps it out.
#[inline(never)]
fn is_held(rules: &mut Rules, board: &mut Board, mover: Cell, target: Cell) -> bool {
    // A mover stays active, and the list keeps a cell that this pass has visited.
    if rules.do_only_movers_hold && !board.cache.slot(target.index).is_listed {
        return false;
    }
    let own = followed(&rules.all, rules.code.run(board, target));
    let its_target = own.and_then(|rule| rule.target).map(|to| board.registers.cell(to).index);
    // Moves that stay put are left to the general path.
    board.has_failed |= target.index == mover.index || its_target == Some(target.index);
    own.is_some_and(|rule| rule.holds_its_cell)
}

/// Takes what some cells add out of each counter, or puts it in.
#[inline(always)]
fn count(counters: &mut [Counter], board: &mut Board, cells: [usize; 2], sign: i64) {
    let vars = board.program.vars.len();
    for (nth, counter) in counters.iter_mut().enumerate() {
        for index in cells.into_iter().filter(|&index| index != 0) {
            let cell = board.cell(index);
            if counter.filter.as_mut().is_none_or(|filter| filter.value(board, cell) != 0) {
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
