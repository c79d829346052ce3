//! Errors and warnings, and their fixes as code actions.

use gen_lsp_types::DiagnosticSeverity::{Error, Warning};
use gen_lsp_types::{self as lsp, CodeAction, CodeActionKind, DiagnosticTag};

use super::document::Document;
use crate::diagnostic::codes::rules as code;
use crate::diagnostic::{Diagnostic, Fix, Span};
use crate::syntax::quote;

fn place(diagnostic: &Diagnostic) -> Span {
    diagnostic.labels.first().map(|label| label.span).unwrap_or_default()
}

impl Document {
    pub fn diagnostics(&self) -> Vec<lsp::Diagnostic> {
        self.outline.diagnostics.iter().map(|each| self.diagnostic(each)).collect()
    }

    fn diagnostic(&self, diagnostic: &Diagnostic) -> lsp::Diagnostic {
        let help = diagnostic.help.as_ref().map_or(String::new(), |help| format!("\nhelp: {help}"));
        let others = diagnostic.labels.iter().skip(1);
        let related = others.map(|label| lsp::DiagnosticRelatedInformation {
            location: self.location(label.span),
            message: label.text.clone(),
        });
        let is_unused = diagnostic.code == code::UNUSED;
        lsp::Diagnostic {
            range: self.range(place(diagnostic)),
            severity: Some(if diagnostic.is_warning() { Warning } else { Error }),
            code: Some(diagnostic.code.name.into()),
            source: Some("gridrule".into()),
            message: format!("{}{help}", diagnostic.message).into(),
            related_information: Some(related.collect()),
            tags: Some(is_unused.then_some(DiagnosticTag::Unnecessary).into_iter().collect()),
            ..Default::default()
        }
    }

    /// The fixes for the lines that `span` touches.
    pub fn actions(&self, span: Span) -> Vec<CodeAction> {
        let line = |offset| self.line_of(offset).0;
        let is_near = |diagnostic: &&Diagnostic| {
            line(place(diagnostic).start) <= line(span.end)
                && line(span.start) <= line(place(diagnostic).end)
        };
        let action = |diagnostic: &Diagnostic| {
            let fix = diagnostic.fix.as_ref()?;
            Some(CodeAction {
                title: self.title(fix),
                kind: Some(CodeActionKind::QuickFix),
                is_preferred: Some(true),
                diagnostics: Some(vec![self.diagnostic(diagnostic)]),
                edit: Some(self.change([fix.span], &fix.text)),
                ..Default::default()
            })
        };
        self.outline.diagnostics.iter().filter(is_near).filter_map(action).collect()
    }

    pub fn title(&self, fix: &Fix) -> String {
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
