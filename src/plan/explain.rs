//! The planner's choice, in a user's words.

use super::kernel::{fits_bit_slices, fits_push_table, is_left_alone};
use super::local::Miss;
use super::{Busy, Plan, Watch, choose, has_cycle};
use crate::diagnostic::Span;
use crate::program::{Phase, Program};

/// What is said of a kernel.
struct Words {
    name: &'static str,
    how: &'static str,
    when: &'static str,
}

const PUSH_TABLE: Words = Words {
    name: "a push table",
    how: "a cell that changes tells the neighbours that count it, and each looks up what it does next",
    when: "few cells change",
};
const BIT_SLICES: Words = Words {
    name: "bit slices",
    how: "a circuit of logic gates steps hundreds of cells at once",
    when: "the grid is busy",
};

fn line_number(text: &str, span: Span) -> usize {
    text.get(..span.start).unwrap_or_default().matches('\n').count() + 1
}

/// The line of `text` at which a span starts, with its number.
fn quote(text: &str, span: Span) -> String {
    let before = text.get(..span.start).unwrap_or_default();
    let line = text[before.rfind('\n').map_or(0, |at| at + 1)..].lines().next().unwrap_or_default();
    let shown: String =
        line.trim().chars().map(|c| if c.is_control() { ' ' } else { c }).take(100).collect();
    format!("  line {}: {shown}", line_number(text, span))
}

/// What `gridrule plan` prints for a program and the text that it came from.
pub(crate) fn explain(program: &Program, text: &str) -> String {
    let plan = choose(program);
    let mut lines = vec![format!("plan: {}", plan.name())];
    match plan {
        Plan::Bfs if program.rules().next().is_none() => {
            lines.push("There are no rules to step through: the queries and searches give the answer.".to_owned());
        }
        Plan::Bfs => lines.push("No cell returns to a kind that it has left, so only the cells next to a change are visited.".to_owned()),
        Plan::Stepwise(busy, span) => {
            let reason = match busy {
                Busy::Draws => "draws for cells however still their neighbours are",
                Busy::ReadsClock => "reads the clock, so it may fire where nothing has changed",
                Busy::Moves => "moves cells about",
                Busy::ChangesBack => "changes a kind that other rules bring back",
                Busy::WritesWithoutEnd => "may rewrite a field again and again",
            };
            lines.push(format!("Whole rows are worked out at once, since this rule {reason}:"));
            lines.push(quote(text, span));
        }
    }
    let settles = |phase: &&Phase| phase.until_stable && !phase.rules.is_empty();
    for phase in program.phases.iter().filter(settles) {
        let rules = match &phase.name {
            Some(name) => format!("The rules of the phase `{name}`"),
            None => format!("The rules of the phase on line {}", line_number(text, phase.span)),
        };
        lines.extend(kernel_lines(program, std::slice::from_ref(phase), &rules, text));
    }
    if program.rules().next().is_some() && program.phases.iter().all(|phase| !phase.until_stable) {
        lines.extend(kernel_lines(program, &program.phases, "The rules", text));
    }
    for (what, span) in super::slow::slow_places(program) {
        lines.push(format!("The plain reference works out {what}, cell by cell, which is slow:"));
        lines.push(quote(text, span));
    }
    lines.join("\n") + "\n"
}

/// The kernels that some phases get, and the line that keeps them from the best one.
fn kernel_lines(program: &Program, phases: &[Phase], rules: &str, text: &str) -> Vec<String> {
    let are_steps = !phases[0].until_stable;
    let table = fits_push_table(program, phases).map(drop);
    let slices = fits_bit_slices(program, phases)
        .and_then(|_| if are_steps { is_left_alone(program) } else { Ok(()) });
    let moves = super::rules_of(phases).any(|rule| rule.movement.is_some());
    let comes_to_rest = !moves && !has_cycle(program, phases);

    // The first is the one that a run starts on.
    let mut kernels = [(table, PUSH_TABLE), (slices, BIT_SLICES)];
    if !comes_to_rest {
        kernels.reverse();
    }
    let mut fitting = kernels.into_iter().filter(|kernel| kernel.0.is_ok()).map(|kernel| kernel.1);
    let mut lines: Vec<String> = Vec::new();
    lines.extend(
        fitting.next().map(|Words { name, how, .. }| format!("{rules} fit {name}: {how}.")),
    );
    lines.extend(
        fitting.next().map(|Words { name, when, .. }| {
            format!("They also fit {name}, for as long as {when}.")
        }),
    );
    let mut note = |what: &str, miss: Miss| {
        lines.push(format!("{rules} would run faster {what}, but {}:", miss.reason));
        lines.push(quote(text, miss.span));
    };
    match (table, slices, Watch::of(program)) {
        (_, Err(miss), _) if !comes_to_rest => note("on bit slices", miss),
        (Err(miss), ..) if comes_to_rest && choose(program) == Plan::Bfs => {
            note("on a push table", miss)
        }
        (Ok(()), _, Err(miss)) if are_steps => note("if the table could test the stops", miss),
        _ => {}
    }
    lines
}
