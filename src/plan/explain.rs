//! The planner's choice, in a user's words.

use super::kernel::{fits_bit_slices, fits_push_table, is_left_alone};
use super::{Busy, Plan, choose};
use crate::diagnostic::Span;
use crate::program::{Phase, Program};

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
    for phase in program.phases.iter().filter(|phase| !phase.rules.is_empty()) {
        lines.extend(kernel_lines(program, phase, plan, text));
    }
    lines.join("\n") + "\n"
}

/// The kernel that a phase gets, or else the line that keeps it from the nearest one.
fn kernel_lines(program: &Program, phase: &Phase, plan: Plan, text: &str) -> Vec<String> {
    let rules = match &phase.name {
        _ if program.phases.len() == 1 => "The rules".to_owned(),
        Some(name) => format!("The rules of the phase `{name}`"),
        None => format!("The rules of the phase on line {}", line_number(text, phase.span)),
    };
    let slices = fits_bit_slices(program, phase).and_then(|_| is_left_alone(program, phase));
    let Err(push_miss) = fits_push_table(program, phase) else {
        return vec![format!(
            "{rules} fit a push table: a cell that changes tells the neighbours that count it, \
             and each looks up what it does next."
        )];
    };
    let mut lines = Vec::new();
    if slices.is_ok() {
        lines.push(format!(
            "{rules} fit bit slices: while the grid is busy, a circuit of logic gates steps \
             hundreds of cells at once."
        ));
    }
    let (kernel, miss) = match (plan, slices) {
        _ if program.phases.len() > 1 && !phase.until_stable => return lines,
        (Plan::Bfs, _) => ("a push table", push_miss),
        (Plan::Stepwise(Busy::ChangesBack, _), Err(miss)) => ("bit slices", miss),
        _ => return lines,
    };
    lines.push(format!("{rules} would run faster on {kernel}, but {}:", miss.reason));
    lines.push(quote(text, miss.span));
    lines
}
