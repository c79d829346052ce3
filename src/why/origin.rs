//! What a cell was in the input, and which `start` changed it.

use super::pass_time::State;
use super::phrasing::Phrasing;
use crate::diagnostic::{Result, Span};
use crate::engine::Run;
use crate::grid::Pos;
use crate::input::FirstGrid;
use crate::program::{Action, Program, Setup};

/// Each takes one more set-up.
const MOST_STARTS: usize = 16;

/// Sets up the same case for another program, and gives a cell's state.
pub(crate) type SetUp<'a> = &'a dyn Fn(Program, Pos) -> Result<State>;

/// Such as `weak in the input`, and then a line for each `start` that changed it.
pub(super) fn origin(
    cell: Pos,
    start: &Run,
    set_up: SetUp,
    words: Phrasing,
) -> (String, Vec<String>) {
    let world = start.world();
    if !world.is_inside(cell) {
        return (format!("{}, past the edge", words.value(&start.eval().kind(cell))), Vec::new());
    }
    let starts: Vec<Span> = words.program.starts().map(|rule| rule.span).collect();
    // The set-up is made again with none of them, then with the first, and so on.
    let with_first = |count: usize| {
        let mut program = words.program.clone();
        keep_starts(&mut program.setup, &starts[..count]);
        set_up(program, cell).ok()
    };
    let last = State::of(world, cell);
    // With fewer starts, other choices would be the best.
    let is_repeatable = starts.len() <= MOST_STARTS && words.program.choices.is_empty();
    let states = is_repeatable.then(|| (0..starts.len()).map(with_first).collect());
    let Some(mut states): Option<Vec<State>> = states.flatten() else {
        return (format!("{} after the set-up", words.state(&last)), Vec::new());
    };
    states.push(last);
    let mut lines = Vec::new();
    for (pair, span) in states.windows(2).zip(starts).filter(|(pair, _)| pair[0] != pair[1]) {
        lines.push(format!("set-up: {}", words.difference(&pair[0], &pair[1])));
        lines.push(format!("  {}", words.statement(span)));
    }
    let source = if FirstGrid::of(words.program).is_some() { "in the input" } else { "at first" };
    (format!("{} {source}", words.state(&states[0])), lines)
}

/// Also drops each `require`, which may count on the others.
fn keep_starts(statements: &mut Vec<Setup>, kept: &[Span]) {
    statements.retain_mut(|statement| match &mut statement.action {
        Action::Start(_) => kept.contains(&statement.span),
        Action::Require { .. } => false,
        Action::Repeat { body, .. } => {
            keep_starts(body, kept);
            true
        }
        Action::On(row) => {
            row.iter_mut().for_each(|on| keep_starts(&mut on.body, kept));
            true
        }
        _ => true,
    });
}
