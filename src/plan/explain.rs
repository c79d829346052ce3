//! The planner's choice, in a user's words.

use super::{Busy, Plan, choose};
use crate::diagnostic::Span;
use crate::program::Program;

/// The line of `text` at which a span starts, with its number.
fn quote(text: &str, span: Span) -> String {
    let before = text.get(..span.start).unwrap_or_default();
    let line = text[before.rfind('\n').map_or(0, |at| at + 1)..].lines().next().unwrap_or_default();
    let shown: String =
        line.trim().chars().map(|c| if c.is_control() { ' ' } else { c }).take(100).collect();
    format!("  line {}: {shown}", before.matches('\n').count() + 1)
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
    lines.join("\n") + "\n"
}
