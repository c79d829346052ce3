//! Errors and warnings, and their fixes as code actions.

use serde_json::{Value, json};

use super::document::Document;
use crate::diagnostic::codes::rules as code;
use crate::diagnostic::{Diagnostic, Fix, Span};
use crate::syntax::quote;

const ERROR: u8 = 1;
const WARNING: u8 = 2;
/// The tag with which an editor fades text out.
const UNNECESSARY: u8 = 1;

fn place(diagnostic: &Diagnostic) -> Span {
    diagnostic.labels.first().map(|label| label.span).unwrap_or_default()
}

impl Document {
    pub fn diagnostics(&self) -> Value {
        self.outline.diagnostics.iter().map(|each| self.diagnostic(each)).collect()
    }

    fn diagnostic(&self, diagnostic: &Diagnostic) -> Value {
        let help = diagnostic.help.as_ref().map_or(String::new(), |help| format!("\nhelp: {help}"));
        let others = diagnostic.labels.iter().skip(1);
        let related = others
            .map(|label| json!({ "location": self.location(label.span), "message": label.text }));
        json!({
            "range": self.range(place(diagnostic)),
            "severity": if diagnostic.is_warning() { WARNING } else { ERROR },
            "code": diagnostic.code.name,
            "source": "gridrule",
            "message": format!("{}{help}", diagnostic.message),
            "relatedInformation": related.collect::<Value>(),
            "tags": (diagnostic.code == code::UNUSED).then_some(UNNECESSARY).as_slice(),
        })
    }

    /// The fixes for the lines that `span` touches.
    pub fn actions(&self, span: Span) -> Value {
        let line = |offset| self.line_of(offset).0;
        let is_near = |diagnostic: &&Diagnostic| {
            line(place(diagnostic).start) <= line(span.end)
                && line(span.start) <= line(place(diagnostic).end)
        };
        let action = |diagnostic: &Diagnostic| {
            let fix = diagnostic.fix.as_ref()?;
            Some(json!({
                "title": self.title(fix),
                "kind": "quickfix",
                "isPreferred": true,
                "diagnostics": [self.diagnostic(diagnostic)],
                "edit": self.change([fix.span], &fix.text),
            }))
        };
        self.outline.diagnostics.iter().filter(is_near).filter_map(action).collect()
    }

    fn title(&self, fix: &Fix) -> String {
        let (old, new) =
            (quote(&self.text, fix.span), quote(&fix.text, Span::new(0, fix.text.len())));
        match (old.as_str(), new.as_str()) {
            _ if fix.text == "\n" => "Start a new line".to_owned(),
            ("", "") => "Remove the space".to_owned(),
            (_, "") => format!("Remove `{old}`"),
            ("", _) => format!("Insert `{new}`"),
            _ => format!("Change `{old}` to `{new}`"),
        }
    }
}
