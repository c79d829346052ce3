//! The loop of a stint: steps, phases and passes, as the general path makes them.

use super::board::Board;
use super::link::{Linked, LinkedPhase};
use super::pass::Passes;
use super::{Progress, Wanted};

/// More passes in a phase are left to the scheduler and its search for cycles.
const MOST_PASSES: usize = 1024;
/// The clock is not read in a stint, so it ends after so many steps, or passes and cells.
const MOST_WORK: u64 = 1 << 19;

struct Stint<'s, 'a> {
    board: &'s mut Board<'a>,
    passes: Passes<'s>,
    passes_made: u64,
    pending: Vec<(usize, i64)>,
}

/// Makes the steps after the time `start`, and says what time it has reached.
#[inline(never)]
pub(super) fn run(
    board: &mut Board,
    linked: &mut Linked,
    start: i64,
    wanted: &Wanted,
) -> (i64, Progress) {
    let Linked { phases, stops, counters, carried_lanes, carried_wide, .. } = linked;
    let mut rules = phases.iter().flat_map(|phase| &phase.rules).flat_map(|rules| &rules.all);
    let passes =
        Passes::new((*carried_lanes, carried_wide), counters, rules.any(|rule| rule.is_wide));
    let until = wanted.until.min(linked.until).min(start.saturating_add(MOST_WORK as i64));
    let (mut time, vars) = (start, &board.program.vars);
    let mut before = board.globals[..vars.len()].to_vec();
    let mut stint = Stint { board, passes, passes_made: 0, pending: Vec::new() };
    while time < until && stint.passes_made + stint.passes.visits < MOST_WORK {
        stint.board.begin_step(time + 1);
        let (is_busy, board) = (stint.step(phases), &mut *stint.board);
        let has_steered = |board: &Board| {
            let mut values = before.iter().zip(&board.globals).zip(vars);
            values.any(|((old, new), var)| var.steers && old != new)
        };
        let is_idle = wanted.minds_idling
            && !(is_busy && (!wanted.minds_undoing || board.differs()))
            && !has_steered(board);
        let stops = stops.iter_mut().any(|(code, is_a_time)| {
            let value = code.global(board);
            if *is_a_time { time + 1 >= value } else { value != 0 }
        });
        if is_idle || stops || board.has_failed {
            board.roll_back();
            board.globals[..vars.len()].copy_from_slice(&before);
            break;
        }
        for (old, new) in before.iter_mut().zip(&board.globals) {
            *old = *new;
        }
        time += 1;
    }
    let Stint { board, passes, passes_made, .. } = stint;
    (time, Progress { passes: passes_made, cells: passes.visits, drew: board.drew })
}

impl Stint<'_, '_> {
    /// Says whether some pass changed the state.
    #[inline(always)]
    fn step(&mut self, phases: &mut [LinkedPhase]) -> bool {
        let mut is_busy = false;
        for phase in phases {
            if phase.condition.as_mut().is_some_and(|condition| condition.global(self.board) == 0) {
                continue;
            }
            let mut passes = 0;
            loop {
                if !phase.sets.is_empty() {
                    self.evaluate_sets(phase);
                }
                let changed =
                    (phase.rules.as_mut()).is_some_and(|rules| self.passes.make(self.board, rules));
                let steered = !self.pending.is_empty() && self.write_vars();
                (is_busy, passes) = (is_busy | changed, passes + 1);
                if !phase.repeats || !(changed || steered) || self.board.has_failed {
                    break;
                }
                self.board.has_failed = passes == MOST_PASSES;
            }
            self.passes_made += passes as u64;
            if self.board.has_failed {
                break;
            }
        }
        is_busy
    }

    #[inline(never)]
    fn evaluate_sets(&mut self, phase: &mut LinkedPhase) {
        for (var, condition, value) in &mut phase.sets {
            if self.pending.iter().all(|write| write.0 != *var)
                && condition.as_mut().is_none_or(|condition| condition.global(self.board) != 0)
            {
                self.pending.push((*var, value.global(self.board)));
            }
        }
    }

    /// Says whether a var that steers changed.
    #[inline(never)]
    fn write_vars(&mut self) -> bool {
        let mut steered = false;
        while let Some((var, bits)) = self.pending.pop() {
            let old = std::mem::replace(&mut self.board.globals[var], bits);
            steered |= old != bits && self.board.program.vars[var].steers;
        }
        steered
    }
}
