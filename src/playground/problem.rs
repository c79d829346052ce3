//! Errors and warnings, as the page shows them.

use serde_json::{Value, json};

use crate::diagnostic::codes::input::INPUT_ENDS;
use crate::diagnostic::codes::run::MEMORY_LIMIT;
use crate::diagnostic::{Class, Diagnostic, Label, line_and_column};
use crate::library::without_flags;

#[derive(Debug)]
pub(super) struct Problems(pub Vec<Value>);

impl Problems {
    pub fn of(error: &Diagnostic, rules: &str) -> Self {
        Problems(vec![Self::entry(error, rules)])
    }

    /// Places are counted from 1, in characters. One past `rules` is in the expression that is shown.
    pub fn entry(diagnostic: &Diagnostic, rules: &str) -> Value {
        let in_rules = diagnostic.labels.iter().filter(|label| label.span.start <= rules.len());
        let in_rules = in_rules.map(|Label { span, text }| {
            let [start, end] = [span.start, span.end].map(|at| line_and_column(rules, at));
            json!({ "pane": "rules", "start": start, "end": end, "label": text })
        });
        let in_input = diagnostic.excerpt.iter().map(|at| {
            let length = at.text.get(at.mark.clone()).map_or(1, |marked| marked.chars().count());
            let [start, end] = [0, length].map(|past| (at.line, at.column + past));
            json!({ "pane": "input", "start": start, "end": end, "label": at.label })
        });
        json!({
            "severity": if diagnostic.is_warning() { "warning" } else { "error" },
            "code": diagnostic.code.name,
            "message": diagnostic.message,
            "help": help(diagnostic),
            "isInInput": matches!(diagnostic.code.class, Class::Input | Class::Usage)
                || diagnostic.excerpt.is_some(),
            "places": in_input.chain(in_rules).collect::<Value>(),
        })
    }
}

/// The page has no flags, files or pipes to advise.
fn help(diagnostic: &Diagnostic) -> String {
    match diagnostic.code {
        MEMORY_LIMIT => "make the run smaller, or install the command, which may use more".into(),
        INPUT_ENDS if diagnostic.message == "the input is empty" => {
            "type or paste one under Input".into()
        }
        _ => without_flags(diagnostic.help.as_deref().unwrap_or_default()),
    }
}
