//! The plan, in a user's words.

use super::style::WhyStepwise;
use super::{Declined, Executor, Kernels, Plan, Style};
use crate::diagnostic::{Span, line_and_column};
use crate::program::{Phase, Program};

/// The line of `text` at which a span starts, with its number.
fn quote(text: &str, span: Span) -> String {
    let before = text.get(..span.start).unwrap_or_default();
    let line = text[before.rfind('\n').map_or(0, |at| at + 1)..].lines().next().unwrap_or_default();
    let shown: String =
        line.trim().chars().map(|c| if c.is_control() { ' ' } else { c }).take(100).collect();
    format!("    line {}: {shown}", line_and_column(text, span.start).0)
}

/// What `gridrule plan` prints for a program and the text that it came from.
pub(crate) fn explain(program: &Program, text: &str) -> String {
    let choices = super::choices::explain(program, |span| quote(text, span));
    let searches = super::searches::explain(program);
    searches.into_iter().chain(choices).fold(one_run(program, text), |all, line| all + &line + "\n")
}

fn one_run(program: &Program, text: &str) -> String {
    let plan = Plan::new(program);
    let mut lines = vec![format!("plan: {}", plan.style.name())];
    match plan.style {
        Style::Bfs if program.rules().next().is_none() => {
            lines.push(
                "There are no rules to step through: queries and searches give the answer.".into(),
            );
            return lines.join("\n") + "\n";
        }
        Style::Bfs => lines.push(
            "No cell returns to a kind that it has left, so the work lies along a frontier.".into(),
        ),
        Style::Stepwise(why, span) => {
            let reason = match why {
                WhyStepwise::Draws => "draws for cells however still their neighbours are",
                WhyStepwise::ReadsClock => {
                    "reads the clock, so it may fire where nothing has changed"
                }
                WhyStepwise::Moves => "moves cells about",
                WhyStepwise::TakesTurns => "gives each of its cells a turn in every pass",
                WhyStepwise::WritesElsewhere => "adds to other places for as long as it matches",
                WhyStepwise::ComputesKind => "may give a cell any kind",
                WhyStepwise::ChangesBack => "changes a kind that other rules bring back",
                WhyStepwise::WritesWithoutEnd => "may rewrite a field again and again",
            };
            lines.push(format!("The whole grid may stay busy, since this rule {reason}:"));
            lines.push(quote(text, span));
        }
    }
    lines.push(
        "A run changes plans, and the executors below, as the number of changes rises and falls."
            .into(),
    );
    if let Some(kernels) = plan.kernels(0, true) {
        lines.extend(executors("Each step", Some(kernels), text));
        return lines.join("\n") + "\n";
    }
    for (number, phase) in
        program.phases.iter().enumerate().filter(|phase| !phase.1.rules.is_empty())
    {
        if phase.is_in_turn() {
            let why = "one cell at a time, since each turn sees what the last one left";
            lines.extend([
                String::new(),
                format!("{} runs on:", title(phase, text)),
                format!("  {}: {why}", Executor::Bytecode.name()),
            ]);
            continue;
        }
        lines.extend(executors(&title(phase, text), plan.kernels(number, false), text));
    }
    lines.join("\n") + "\n"
}

fn title(phase: &Phase, text: &str) -> String {
    match &phase.name {
        Some(name) => format!("The phase `{name}`"),
        None => format!("The phase on line {}", line_and_column(text, phase.span.start).0),
    }
}

/// The executors that some phases may use, in the order in which they are tried.
fn executors(title: &str, kernels: Option<&Kernels>, text: &str) -> Vec<String> {
    let (mut lines, mut refusals) =
        (vec![String::new(), format!("{title} may run on:")], Vec::new());
    let mut refuse = |what: String, declined: &Declined| {
        refusals
            .extend([format!("  {what}, since {}:", declined.reason), quote(text, declined.span)]);
    };
    for (kernels, kernel) in kernels.iter().flat_map(|all| all.in_order().map(|one| (all, one))) {
        let how = match kernel {
            Executor::Automaton => "(bfs): a cell that changes tells the neighbours that count it",
            _ => "(stepwise): a circuit steps hundreds of cells at once",
        };
        match (kernels.allows(kernel), &kernels.stop_inputs) {
            (Err(declined), _) => refuse(format!("not {}", kernel.name()), &declined),
            (Ok(()), stop_inputs) => {
                lines.push(format!("  {} {how}", kernel.name()));
                if let Err(declined) = stop_inputs {
                    refuse(format!("{} pauses after each step", kernel.name()), declined);
                }
            }
        }
    }
    lines.push(format!("  {} (either plan): many cells at a time", Executor::Simd.name()));
    lines.push(format!(
        "  {} (either plan): one cell at a time, when few are active",
        Executor::Bytecode.name()
    ));
    lines.extend(refusals);
    lines
}
