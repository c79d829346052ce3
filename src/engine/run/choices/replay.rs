//! Makes one run again from its choices, to show it or to say which run failed.

use std::ops::ControlFlow::{Break, Continue};
use std::sync::Arc;

use super::binding::in_words;
use super::{next_choice, set_up_after};
use crate::diagnostic::codes::run as codes;
use crate::diagnostic::{Class, Diagnostic, Result};
use crate::engine::machine::Machine;
use crate::engine::run::Run;
use crate::eval::{Options, World};
use crate::grid::{CellSet, Plane, PlaneSet, plane_of};
use crate::program::{Choice, FieldId, Value};

/// An error names the choices of so many steps, which are the last.
const MOST_STEPS_NAMED: usize = 16;

/// The number of each value that a run has chosen. Runs are in the order of their paths.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(in crate::engine::run) struct Path {
    pub set_up: Vec<u64>,
    /// For each step, the number of its combination of values.
    pub steps: Vec<u64>,
    /// Its last state had been visited.
    pub is_repeat: bool,
}

impl Path {
    pub fn is_cut_off(&self, time: i64) -> bool {
        self.is_repeat && time == self.steps.len() as i64
    }
}

/// What a run is among those of its case.
#[derive(Clone)]
pub(in crate::engine::run) enum Role {
    /// It needs no choices as it goes, and prints as it ends.
    Only,
    /// It is one of many, and prints nothing.
    Trial,
    /// It makes each step's choices as its path says, and prints as it ends.
    Scripted(Arc<Path>),
}

impl Role {
    #[inline(always)]
    pub fn is_scripted(&self) -> bool {
        matches!(self, Role::Scripted(_))
    }
}

impl<'p> Run<'p> {
    /// The run with this path, before its first step.
    pub(super) fn replaying(
        mut machine: Machine<'p>,
        options: &Options,
        path: &Path,
    ) -> Result<Run<'p>> {
        let (program, mut from, mut lines) = (machine.world.program, 0, Vec::new());
        while let Some((place, choice)) = next_choice(program, from) {
            let mut values = machine.values_of(choice)?;
            for _ in 0..=path.set_up[lines.len()] {
                machine.bind_next(choice, &mut values);
            }
            lines.push(format!("{} = {}", choice.name, in_words(&machine.world, choice)));
            (machine, from) = (set_up_after(machine, options, place)?, place + 1);
        }
        let mut run = Run::new(machine, options)?;
        if program.forks() {
            let (values, made) = run.follow(path);
            made?;
            let taken = program.step_choices().zip(values).filter(|(_, values)| !values.is_empty());
            lines.extend(
                taken.map(|(choice, values)| format!("{} = {}", choice.name, values.join(", "))),
            );
            run.role = Role::Scripted(Arc::new(path.clone()));
        }
        run.choices = Some(lines.into());
        Ok(run)
    }

    /// A run that makes no step, and only prints. It stands where the first choice was to be made.
    pub(super) fn spent(mut machine: Machine<'p>, options: &Options) -> Result<Run<'p>> {
        let program = machine.world.program;
        machine.world.write(|grid| {
            for (number, field) in program.fields.iter().enumerate() {
                let plane = &mut grid.planes[plane_of(FieldId::new(number))];
                if !plane.is_used() {
                    *plane = Plane::filled(Value::from_code(0, field.ty), grid.layout.len());
                }
            }
            Ok((PlaneSet::ALL, CellSet::Everywhere))
        })?;
        Run::new(machine, options)
    }

    /// Whether the file has choices, and this is none of their runs.
    pub fn is_spent(&self) -> bool {
        self.choices.is_none()
            && !self.program().choices.is_empty()
            && matches!(self.role, Role::Only)
    }

    /// A line for each choice, with its values in this run.
    pub fn choices(&self) -> &[String] {
        self.choices.as_deref().unwrap_or_default()
    }

    #[inline(never)]
    pub(in crate::engine::run) fn choose_as_scripted(&mut self) -> Result<()> {
        let Role::Scripted(path) = &self.role else { return Ok(()) };
        let wanted = path.steps.get(self.time() as usize - 1).copied().unwrap_or(0);
        self.machine.make_choices(wanted)
    }

    /// Makes the steps of a path on a copy, and gives the values that each choice takes in those.
    fn follow(&self, path: &Path) -> (Vec<Vec<String>>, Result<()>) {
        let program = self.program();
        let mut values = vec![Vec::new(); program.step_choices().count()];
        let mut run = Run { role: Role::Trial, ..self.clone() };
        let made = path.steps.iter().try_for_each(|&wanted| {
            let time = run.time();
            run.machine.world.set_time(time + 1);
            run.machine.make_choices(wanted)?;
            run.machine.world.set_time(time);
            for (choice, values) in program.step_choices().zip(&mut values) {
                values.push(in_words(run.world(), choice));
            }
            let outcome = run.one_step(None)?;
            run.machine.world.set_idle(outcome.is_idle);
            Ok(())
        });
        (values, made)
    }
}

impl Machine<'_> {
    fn make_choices(&mut self, wanted: u64) -> Result<()> {
        self.each_fork(|_, number| Ok(if number == wanted { Break(()) } else { Continue(()) }))
    }
}

/// A limit on time or memory is not the fault of the run that happens to meet it.
fn blames_a_run(error: &Diagnostic) -> bool {
    error.code.class != Class::Limit
        || [codes::ENDLESS_PHASE, codes::STEP_LIMIT].contains(&error.code)
}

/// Names the set-up choices that a failed run had made, up to this place in the set-up.
pub(super) fn with_choices(
    mut error: Box<Diagnostic>,
    world: &World,
    last: usize,
) -> Box<Diagnostic> {
    let mut from = 0;
    while let Some((place, choice)) =
        next_choice(world.program, from).filter(|next| next.0 <= last && blames_a_run(&error))
    {
        (error, from) = (with_values(error, choice, &[in_words(world, choice)]), place + 1);
    }
    error
}

fn with_values(error: Box<Diagnostic>, choice: &Choice, values: &[String]) -> Box<Diagnostic> {
    let skipped = values.len().saturating_sub(MOST_STEPS_NAMED);
    let (dots, last) = (if skipped > 0 { "..., " } else { "" }, values[skipped..].join(", "));
    error.label(choice.span, format!("in the run with {} = {dots}{last}", choice.name))
}

/// Names all choices of a run that a search has found to fail. If a step fails again, that is the
/// error, since a bitboard cannot word one.
pub(super) fn with_path(
    error: Box<Diagnostic>,
    start: &Machine,
    options: &Options,
    path: &Path,
) -> Box<Diagnostic> {
    let program = start.world.program;
    if !blames_a_run(&error) {
        return error;
    }
    let Ok(run) = Run::new(start.clone(), options) else { return error };
    let (values, made) = run.follow(path);
    let error = with_choices(made.err().unwrap_or(error), &start.world, usize::MAX);
    let taken = program.step_choices().zip(values).filter(|(_, values)| !values.is_empty());
    taken.fold(error, |error, (choice, values)| with_values(error, choice, &values))
}
