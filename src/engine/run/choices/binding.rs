//! Gives the names of choices their values, and says those in words.

use std::ops::ControlFlow;

use super::{MOST_VALUES, too_many_values};
use crate::diagnostic::Result;
use crate::engine::machine::Machine;
use crate::eval::World;
use crate::eval::locals::Enumerator;
use crate::program::{Choice, Op};

/// So many cells of one choice are named.
const MOST_NAMED: usize = 12;

impl<'p> Machine<'p> {
    /// Takes a choice's next value, if there is one.
    #[inline]
    pub(super) fn bind_next(&mut self, choice: &Choice, values: &mut Enumerator) -> bool {
        let (world, local) = (&mut self.world, choice.clause.local);
        if values.next(world).is_none() {
            return false;
        }
        match world.program.graph[choice.node].op {
            Op::Bound(name) => world.bind(name, world.local(local)),
            Op::Var(var) => world.set_var(var, world.local(local)),
            _ => {}
        }
        true
    }

    /// Calls `visit` with each combination of a step's choices made, and with its number from 0.
    /// It must leave the state as it found it, unless it breaks off.
    pub(super) fn each_fork(
        &mut self,
        mut visit: impl FnMut(&mut Self, u64) -> Result<ControlFlow<()>>,
    ) -> Result<()> {
        let choices: Vec<&Choice> = self.world.program.step_choices().collect();
        let (mut open, mut number) = (vec![self.fork_values(choices[0])?], 0);
        while let (depth, Some(values)) = (open.len(), open.last_mut()) {
            self.world.spend(4)?;
            if !self.bind_next(choices[depth - 1], values) {
                open.pop();
            } else if let Some(next) = choices.get(depth) {
                open.push(self.fork_values(next)?);
            } else if visit(self, number)?.is_break() {
                break;
            } else {
                number += 1;
            }
        }
        Ok(())
    }

    pub(super) fn fork_values(&self, choice: &Choice) -> Result<Enumerator> {
        match self.values_of(choice)? {
            values if values.size() > MOST_VALUES => Err(too_many_values(choice, values.size())),
            values => Ok(values),
        }
    }
}

/// The value that a choice has, such as `up`, `[2, 3]` or `[0, 1] [4, 4]`.
pub(super) fn in_words(world: &World, choice: &Choice) -> String {
    if choice.clause.source.cells().is_none() {
        return world.local(choice.clause.local).to_string();
    }
    let marks = world.marks(choice.clause.local);
    let named = marks.cells.iter().enumerate().map(|(nth, &cell)| match marks.is_set() {
        true => world.show(cell),
        false => format!("{}:{}", world.show(cell), marks.of(nth)),
    });
    let rest = (marks.cells.len() > MOST_NAMED).then(|| "...".to_owned());
    let words: Vec<String> = named.take(MOST_NAMED).chain(rest).collect();
    if words.is_empty() { "no cell".to_owned() } else { words.join(" ") }
}
