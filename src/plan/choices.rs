//! What the queries over choices allow to be left out, and how the runs are made, in a user's words.

use crate::diagnostic::Span;
use crate::program::{Fold, Gather, NodeId, Op, Program, StopTest, Survey, Type};

/// Whether a query needs each run's value, since their order matters.
pub(crate) fn keeps_all(survey: &Survey) -> bool {
    matches!(survey.gather, Gather::List(_) | Gather::Fold(Fold::Product))
}

/// Whether a query asks for the run that ends soonest.
pub(crate) fn is_soonest(program: &Program, survey: &Survey) -> bool {
    let is_time = |node: NodeId| program.graph[node].op == Op::Time;
    match &survey.gather {
        Gather::Fold(Fold::Min) => is_time(survey.term),
        Gather::Best(keys) => keys.first().is_some_and(|&key| is_time(key)),
        _ => false,
    }
}

/// Whether a query may have its answer before all runs have ended.
pub(crate) fn may_stop_early(program: &Program, survey: &Survey) -> bool {
    is_soonest(program, survey)
        || match &survey.gather {
            Gather::Best(keys) => keys.is_empty() && !program.forks(),
            gather => matches!(gather, Gather::Fold(Fold::Any | Fold::All)),
        }
}

/// The first query that cannot take equal runs as one, with a count.
fn minds_each_run(program: &Program) -> Option<&Survey> {
    program.surveys.iter().find(|survey| {
        let adds = matches!(survey.gather, Gather::Fold(Fold::Sum | Fold::Mean));
        keeps_all(survey) || adds && program.graph[survey.term].ty == Type::Float
    })
}

pub(crate) fn takes_counts(program: &Program) -> bool {
    minds_each_run(program).is_none()
}

/// The lines that `gridrule plan` adds for a file with choices.
pub(super) fn explain(program: &Program, quote: impl Fn(Span) -> String) -> Vec<String> {
    let mut lines = Vec::new();
    for (is_each_step, title) in [
        (false, "The rest of the set-up, and the steps, are made once for each value of:"),
        (true, "A breadth-first search forks every run in each step, for each value of:"),
    ] {
        let choices = program.choices.iter().filter(|choice| choice.is_each_step == is_each_step);
        let quoted: Vec<String> = choices.map(|choice| quote(choice.span)).collect();
        if !quoted.is_empty() {
            lines.extend([String::new(), title.to_owned()].into_iter().chain(quoted));
        }
    }
    let repeats = program.stops.iter().any(|stop| stop.test == StopTest::Repeated);
    match minds_each_run(program) {
        _ if !program.forks() => {}
        _ if repeats => lines.push("A run ends at a state that has been visited.".into()),
        None => lines.push("Runs that have one state at one time go on as one.".into()),
        Some(survey) => lines.extend([
            "Equal runs are not merged, since this query needs each:".into(),
            quote(survey.span),
        ]),
    }
    match program.surveys.iter().find(|survey| !may_stop_early(program, survey)) {
        Some(survey) => lines
            .extend(["Every run is made to its end, for this query:".into(), quote(survey.span)]),
        None if program.surveys.is_empty() => {}
        None => lines.push("No run goes on once the queries have their answers.".into()),
    }
    lines
}
