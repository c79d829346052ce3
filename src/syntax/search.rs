//! Builds the head of a `search`, and each `go`.

use super::grammar::{Parts, Rule};
use super::parser::Parser;
use super::tree::{FirstState, GoLine, Name, SearchHead};
use crate::diagnostic::Diagnostic;
use crate::diagnostic::codes::rules as code;

impl<'t> Parser<'t> {
    pub(super) fn search_head(&mut self, name: Name, parts: &Parts<'t>) -> SearchHead {
        let from = self.demanded(parts, Rule::kw_from);
        let goal = self.after(parts, Rule::kw_to);
        let state = |parts: Parts<'t>| {
            let first = match parts.find(Rule::pattern) {
                Some(source) => FirstState::Each(self.pattern(source)),
                None => FirstState::Value(self.demanded(&parts, Rule::equals)),
            };
            (self.name(parts.get(Rule::name)), first)
        };
        let states = parts.all(Rule::first_state).map(Parts::of).map(state).collect();
        SearchHead { name, from, goal, states }
    }

    pub(super) fn go_line(&mut self, parts: &Parts<'t>) -> GoLine {
        let way = self.demanded(parts, Rule::kw_go);
        let clauses = parts.all(Rule::name).zip(parts.all(Rule::pattern));
        let clauses =
            clauses.map(|(name, source)| (self.name(name), self.pattern(source))).collect();
        let [into, when, cost, changes] = [
            (Rule::entry, "into", "join the two with `and` or `or`"),
            (Rule::condition, "when", "join the two conditions with `and`"),
            (Rule::price, "cost", "add the two up with `+`"),
            (Rule::changes, "with", "put commas between the states, after one `with`"),
        ]
        .map(|(rule, word, help)| {
            let mut found = parts.all(rule);
            let first = found.next()?;
            if let Some(second) = found.next() {
                let message = format!("this `go` has a second `{word}`");
                let error = Diagnostic::new(code::SAID_TWICE, message)
                    .label(self.span(&second), "the second")
                    .label(self.span(&first), "the first");
                self.report
                    .add(error.help(format!("{help}; another way starts with its own `go`")));
            }
            Some(Parts::of(first))
        });
        let [into, when, cost] =
            [into, when, cost].map(|part| Some(self.expression(part?.get(Rule::expression))));
        let changes = changes.iter().flat_map(|all| all.all(Rule::assignment));
        let changes = changes.map(|change| self.assignment(change)).collect();
        GoLine { way, clauses, into, when, cost, changes }
    }
}
